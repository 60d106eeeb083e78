//! The OWASP Benchmark: the layout of a checkout, and the two pinned editions.

use std::collections::HashMap;
use std::path::Path;

use super::{Checkout, Entry, Layout, Listing, sources};
use crate::case;
use crate::error::Result;
use crate::formats::table::Table;
use crate::import::owasp::{self, COLUMNS, Edition};

const SOURCE_FOLDERS: [&str; 2] = ["src/main/java/org/owasp/benchmark/testcode", "testcode"];

impl Edition {
    pub fn checkout(self) -> Checkout {
        let (repository, rev, only): (_, _, &[&str]) = match self {
            Self::Java => (
                "BenchmarkJava",
                "79b9bd6177e07991a9c11dc19e457c840e229931",
                &["src/main/java", "src/main/resources"],
            ),
            Self::Python => (
                "BenchmarkPython",
                "7cf0674b9a33788ac3105e4c4a75a7fdce4c44bd",
                &["testcode", "helpers"],
            ),
        };
        let url = format!("https://github.com/OWASP-Benchmark/{repository}.git");
        Checkout { url, rev: rev.to_owned(), only }
    }
}

pub(super) fn is_labels_name(name: &str) -> bool {
    let name = name.to_lowercase();
    name.starts_with("expectedresults-") && name.ends_with(".csv")
}

pub(super) fn list(table: &Table) -> Result<Listing> {
    let mut entries = Vec::new();
    table.read(&COLUMNS, |row| {
        entries.extend(owasp::case(row)?.map(|label| Entry::new(label, table.path(), row.line)));
        Ok(())
    })?;
    entries.sort_by(|a, b| a.label.id.cmp(&b.label.id));
    let language = Edition::of(entries.iter().map(|entry| &entry.label)).map(Edition::language);
    entries.iter_mut().for_each(|entry| entry.label.language = language.map(str::to_owned));
    Ok(Listing { layout: Layout::Owasp, cases: entries, ..Listing::default() })
}

/// Finds each case's file: the source that is named after it.
pub(super) fn find_sources(root: &Path, entries: &mut [Entry]) -> Result<()> {
    let folder = SOURCE_FOLDERS.into_iter().find(|folder| root.join(folder).is_dir()).unwrap_or("");
    let files = sources::walk(root, folder)?;
    let by_stem: HashMap<&str, &String> = (files.iter())
        .filter(|file| case::language_of(file).is_some())
        .filter_map(|file| Some((Path::new(file).file_stem()?.to_str()?, file)))
        .collect();
    for entry in entries {
        let Some(file) = by_stem.get(entry.label.id.as_str()) else {
            let folder = root.join(folder);
            return Err(entry.error(format!("its source is missing from {}", folder.display())));
        };
        entry.label.file = Some((*file).clone());
    }
    Ok(())
}
