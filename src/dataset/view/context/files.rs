//! The files in a dataset's folder that a case can refer to, each read at most once.
//!
//! Only files found by a walk that follows no links are ever opened, so nothing that a case names
//! can lead out of the folder.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use regex::Regex;

use super::outline::Outline;
use super::words;
use crate::code::syntax::Grammar;
use crate::dataset::view::pattern;
use crate::disk::files::{MIB, read_text};
use crate::disk::walk::{self, Links};
use crate::error::Result;
use crate::text::with_lf;

const EXTENSIONS: [&str; 5] = ["java", "py", "properties", "ini", "sh"];

/// Paths are relative to the folder, with forward slashes.
pub(in crate::dataset::view) struct HelperFiles {
    root: PathBuf,
    files: HashMap<String, File>,
    /// The paths of each file name, with `.java` left off.
    named: HashMap<String, Vec<String>>,
}

#[derive(Default)]
struct File {
    text: OnceLock<Result<String>>,
    outline: OnceLock<Outline>,
}

/// A helper file and the name by which code knows it. The path is never shown, since a folder may
/// be called `safe`.
pub(super) struct Reference<'a> {
    pub path: &'a str,
    pub name: String,
}

impl HelperFiles {
    pub fn index(root: &Path) -> Self {
        let root = Path::new(".").join(root);
        let (mut files, mut named) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for path in walk::files(&root, Links::Skip, walk::is_hidden).flatten() {
            if path.rsplit_once('.').is_some_and(|(_, end)| EXTENSIONS.contains(&end)) {
                let name = split(&path).1.trim_end_matches(".java");
                named.entry(name.to_owned()).or_default().push(path.clone());
                files.insert(path, File::default());
            }
        }
        Self { root, files, named }
    }

    pub(super) fn has_class(&self, name: &str) -> bool {
        self.named.contains_key(name)
    }

    /// The Java classes that code in `file` names: in full, by an import, or in its own folder.
    pub(super) fn classes(&self, file: &str, code: &str, imports: &[&str]) -> Vec<Reference<'_>> {
        static QUALIFIED: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"\b(?:[a-z]\w*\s*\.\s*)+(?:[A-Z]\w*|\*)"));
        let mut classes: Vec<&str> = Vec::new();
        let mut declared = Vec::new();
        let mut previous = "";
        for word in words(code) {
            if matches!(previous, "class" | "interface" | "enum" | "record") {
                declared.push(word);
            } else if self.has_class(word) && !classes.contains(&word) {
                classes.push(word);
            }
            previous = word;
        }
        classes.retain(|class| !declared.contains(class));
        if classes.is_empty() {
            return Vec::new();
        }
        let texts = imports.iter().copied().chain([code]);
        let qualified: Vec<&str> =
            texts.flat_map(|text| QUALIFIED.find_iter(text)).map(|name| name.as_str()).collect();
        let find = |class: &str| {
            let in_full =
                qualified.iter().filter(|name| name.ends_with(class) || name.ends_with('*'));
            let mut in_full =
                in_full.map(|name| name.replace('*', class).split_whitespace().collect());
            let elsewhere = in_full.find_map(|name: String| {
                let wanted = format!("/{}.java", name.replace('.', "/"));
                // The dataset's folder may lie above the top package, or inside it.
                let fits = |path: &str| {
                    let path = format!("/{path}");
                    path.ends_with(&wanted) || (path[1..].contains('/') && wanted.ends_with(&path))
                };
                Some(Reference { path: self.nearest(file, class, fits)?, name })
            });
            elsewhere.or_else(|| {
                let path = self.nearest(file, class, |path| split(path).0 == split(file).0)?;
                Some(Reference { path, name: class.to_owned() })
            })
        };
        classes.into_iter().filter_map(find).collect()
    }

    /// The Python modules that `file` imports, from its own folder or one above it.
    pub(super) fn modules(&self, file: &str, imports: &[&str]) -> Vec<Reference<'_>> {
        let mut names = Vec::new();
        for import in imports {
            let (from, list) = import.split_at(import.find(" import ").map_or(0, |at| at + 1));
            let package = from.trim_start_matches("from ").trim().trim_start_matches('.');
            names.push(package.to_owned());
            for item in list.trim_start_matches("import ").split([',', '(', ')']) {
                let item = item.split_whitespace().next().unwrap_or_default();
                names.push(format!("{package}.{item}").trim_matches('.').to_owned());
            }
        }
        let find = |name: String| {
            let module = name.replace('.', "/");
            let folders = file.rmatch_indices('/').map(|(at, _)| &file[..=at]).chain([""]);
            let endings = [".py", "/__init__.py"];
            let mut paths = folders.flat_map(|at| endings.map(|end| [at, &module, end].concat()));
            let (path, _) = paths.find_map(|path| self.files.get_key_value(&path))?;
            Some(Reference { path, name })
        };
        names.into_iter().filter_map(find).collect()
    }

    /// The text of the file of this name that is nearest to `file`.
    pub(super) fn settings(&self, file: &str, name: &str) -> Result<Option<&str>> {
        self.nearest(file, name, |_| true).map(|path| self.text(path)).transpose()
    }

    pub(super) fn outline(&self, path: &str, grammar: Grammar) -> Result<&Outline> {
        let text = self.text(path)?;
        Ok(self.files[path].outline.get_or_init(|| Outline::of(text, grammar)))
    }

    fn text(&self, path: &str) -> Result<&str> {
        let read = || read_text(&self.root.join(path), MIB).map(with_lf);
        self.files[path].text.get_or_init(read).as_deref().map_err(Clone::clone)
    }

    /// The file of this name that shares the most folders with `file`. That picks the source over
    /// a build's copy of it under `target`.
    fn nearest(&self, file: &str, name: &str, fits: impl Fn(&str) -> bool) -> Option<&str> {
        let shared =
            |path: &str| path.split('/').zip(file.split('/')).take_while(|(a, b)| a == b).count();
        let paths = self.named.get(name)?.iter().map(String::as_str);
        paths.filter(|path| fits(path)).min_by_key(|path| (Reverse(shared(path)), *path))
    }
}

/// A path's folder and file name.
fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}
