//! Where a dataset is: at one path, or in a list or glob of tables.

use std::path::{Component, Path, PathBuf};

use super::{Listing, LoadOptions, cases_table};
use crate::disk::files;
use crate::error::Result;
use crate::formats::table::Table;

pub(crate) enum DatasetPath {
    /// A table or a folder.
    One(PathBuf),
    /// Tables of single files, below `root`.
    Tables { root: PathBuf, paths: Vec<PathBuf> },
}

impl DatasetPath {
    /// What these paths and globs name below `base`. An error says which of them names nothing.
    pub fn find(base: &Path, patterns: &[String]) -> Result<Self, String> {
        if let [only] = patterns
            && base.join(only).exists()
        {
            return Ok(Self::One(base.join(only)));
        }
        let (mut paths, mut folders) = (Vec::new(), Vec::new());
        for pattern in patterns {
            let (folder, found) = matches(base, pattern)?;
            folders.push(folder);
            paths.extend(found);
        }
        paths.sort();
        paths.dedup();
        // The root comes from the patterns, so that one more matching file changes no id.
        let is_shared = |root: &&Path| folders.iter().all(|folder| folder.starts_with(root));
        let root = folders.first().ok_or("the list of paths is empty")?.ancestors().find(is_shared);
        let root = root.ok_or("the paths must be all relative or all absolute")?.to_owned();
        Ok(Self::Tables { root, paths })
    }

    pub(super) fn root(&self) -> &Path {
        match self {
            Self::One(path) if path.is_dir() => path,
            Self::One(path) => files::folder_of(path),
            Self::Tables { root, .. } if root.as_os_str().is_empty() => Path::new("."),
            Self::Tables { root, .. } => root,
        }
    }
}

/// The folder that a pattern starts from, and the files that it matches.
fn matches(base: &Path, pattern: &str) -> Result<(PathBuf, Vec<PathBuf>), String> {
    let plain = |path: &Path| -> PathBuf {
        path.components().filter(|part| *part != Component::CurDir).collect()
    };
    let path = plain(&base.join(pattern));
    let folder_of = |path: &Path| path.parent().unwrap_or(path).to_owned();
    if path.is_dir() {
        return Err(format!("{} is a folder, and a list holds only tables", path.display()));
    }
    if path.exists() {
        return Ok((folder_of(&path), vec![path]));
    }
    let Some(wild) = pattern.find(['*', '?', '[']) else {
        return Err(files::not_found(&base.join(pattern)));
    };
    let found =
        files::glob(base, pattern).map_err(|why| format!("{pattern:?} is not a glob: {why}"))?;
    let found = found.map(|path| path.map(|path| plain(&path)).map_err(|error| error.to_string()));
    let mut found: Vec<PathBuf> = found.collect::<Result<_, _>>()?;
    found.retain(|path| path.is_file());
    if found.is_empty() {
        return Err(format!("no file matches {}", path.display()));
    }
    Ok((folder_of(&plain(&base.join(&pattern[..=wild]))), found))
}

/// The rows of all tables. Ids and pairs that are only row numbers get their table's name in front.
pub(super) fn list(root: &Path, paths: &[PathBuf], options: LoadOptions<'_>) -> Result<Listing> {
    let mut all = Listing::default();
    for path in paths {
        let table = Table::open(path)?;
        let inside = path.strip_prefix(root).unwrap_or(path);
        let slashed = |path: &Path| path.to_string_lossy().replace('\\', "/");
        let name = slashed(&inside.with_extension(""));
        let has_ids = table.has(&[options.columns.name("id")]);
        let has_pairs = options.pairs.is_none() && table.has(&[options.columns.name("pair")]);
        let listing = cases_table::list(&table, options)?;
        all.warnings.extend(listing.warnings);
        for mut entry in listing.cases {
            let (has_code, label) = (!entry.subject.source().is_empty(), &mut entry.label);
            if !has_ids {
                label.id = format!("{name}:{}", label.id);
            }
            if !has_pairs {
                label.pair = label.pair.take().map(|pair| format!("{name}:{pair}"));
            }
            let file = label.file.as_mut().filter(|_| !has_code);
            for path in file.into_iter().chain(&mut label.check) {
                *path = slashed(&inside.with_file_name(&*path));
            }
            all.cases.push(entry);
        }
    }
    Ok(all)
}

#[test]
fn a_table_in_a_list_keeps_its_warnings() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.csv");
    std::fs::write(&path, "code,vulnerable,at\nx,true,NaN\n").unwrap();
    let options = LoadOptions {
        columns: &serde_yaml::from_str("lines: at").unwrap(),
        pairs: None,
        language: None,
        by: &[],
        show: &[],
        filter: None,
        weaknesses: &Default::default(),
    };
    let warnings = list(folder.path(), &[path], options).unwrap().warnings;
    assert!(warnings[0].contains("\"at\" is NaN"), "{warnings:?}");
}
