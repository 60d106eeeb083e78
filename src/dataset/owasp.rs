//! The OWASP Benchmark: the layout of a checkout, and the two pinned editions.

use std::collections::HashMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::{Checkout, Listed, sources};
use crate::case::{self, Case};
use crate::error::Result;
use crate::table::{Row, Table};

pub(crate) const COLUMNS: [&str; 3] = ["test name", "category", "real vulnerability"];
const SOURCE_FOLDERS: [&str; 2] = ["src/main/java/org/owasp/benchmark/testcode", "testcode"];

/// A dataset that is fetched with git, once, at a fixed commit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
pub(crate) enum Edition {
    /// OWASP BenchmarkJava 1.2: 2,740 cases, GPL-2.
    #[serde(rename = "owasp-java")]
    Java,
    /// OWASP BenchmarkPython 0.1: 1,243 cases, GPL-3.
    #[serde(rename = "owasp-python")]
    Python,
}

impl Edition {
    pub fn language(self) -> &'static str {
        match self {
            Self::Java => "java",
            Self::Python => "python",
        }
    }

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

    /// The edition whose cases these are, all of them and in order, going by a hash of their
    /// categories and labels. It identifies files that name neither their cases nor their language.
    pub fn of<'a>(cases: impl IntoIterator<Item = &'a Case>) -> Option<Self> {
        let mut labels = Sha256::new();
        for case in cases {
            labels.update(format!("{},{}\n", case.category, case.vulnerable));
        }
        match hex::encode(labels.finalize()).as_str() {
            "879bb179b3202f50caf27a9a1804e200fde1b4bea9e01b390bdb22954f32aa08" => Some(Self::Java),
            "fd40d0d473fc3b620d341ba0831cbbb61841c2d70c691bd03809e6f047fbf1b1" => {
                Some(Self::Python)
            }
            _ => None,
        }
    }
}

pub(super) fn is_labels_name(name: &str) -> bool {
    let name = name.to_lowercase();
    name.starts_with("expectedresults-") && name.ends_with(".csv")
}

/// The case in a row of `expectedresults-*.csv` or of a scorecard; `None` for a comment.
pub(crate) fn case(row: &Row) -> Result<Option<Case>> {
    let id = row.required("test name")?;
    if id.starts_with('#') {
        return Ok(None);
    }
    Ok(Some(Case {
        id: id.to_owned(),
        category: row.required("category")?.to_lowercase(),
        vulnerable: row.boolean("real vulnerability")?,
        cwes: row.required("cwe").and_then(|_| row.cwes("cwe"))?,
        ..Case::default()
    }))
}

pub(super) fn list(table: &Table) -> Result<Vec<Listed>> {
    let mut listed = Vec::new();
    table.read(&COLUMNS, |row| {
        let (path, line) = (table.path().to_owned(), row.line);
        listed.extend(case(row)?.map(|case| Listed { case, path, line }));
        Ok(())
    })?;
    listed.sort_by(|a, b| a.case.id.cmp(&b.case.id));
    let language = Edition::of(listed.iter().map(|listed| &listed.case)).map(Edition::language);
    listed.iter_mut().for_each(|listed| listed.case.language = language.map(str::to_owned));
    Ok(listed)
}

/// Finds each case's file: the source that is named after it.
pub(super) fn find_sources(root: &Path, listed: &mut [Listed]) -> Result<()> {
    let folder = SOURCE_FOLDERS.into_iter().find(|folder| root.join(folder).is_dir()).unwrap_or("");
    let files = sources::walk(root, folder)?;
    let by_stem: HashMap<&str, &String> = (files.iter())
        .filter(|file| case::language_of(file).is_some())
        .filter_map(|file| Some((Path::new(file).file_stem()?.to_str()?, file)))
        .collect();
    for listed in listed {
        let Some(file) = by_stem.get(listed.case.id.as_str()) else {
            let folder = root.join(folder);
            return Err(listed.error(format!("its source is missing from {}", folder.display())));
        };
        listed.case.file = Some((*file).clone());
    }
    Ok(())
}
