//! The shape of the source: small folders in one order, and no import circles.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex::{Regex, regex};

/// Each source file's path inside `src`, with its code up to any unit tests and without comments.
fn sources() -> BTreeMap<PathBuf, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let paths = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let inside = paths.map(|path| path.strip_prefix(&root).unwrap().to_owned());
    let is_source = |path: &PathBuf| {
        path.extension().is_some_and(|ending| ending == "rs")
            && !path.to_str().unwrap().contains("tests")
    };
    let code = |path: PathBuf| {
        let text = fs::read_to_string(root.join(&path)).unwrap();
        let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        let code: Vec<&str> = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
        (path, code.join("\n"))
    };
    inside.filter(is_source).map(code).collect()
}

/// The first name of each path that follows `prefix::`, as `a` and `b` in `crate::{a::X, b}`.
fn imported(code: &str, prefix: &str) -> BTreeSet<String> {
    let paths = regex!(r"(?:^|[^:\w])(crate|super)::(\w+|\{[^;]*)").captures_iter(code);
    let first_names = regex!(r"(?:^|[{,])\s*(\w+)");
    let lists = paths.filter(|found| found[1] == *prefix).map(|it| it.get(2).unwrap().as_str());
    lists.flat_map(|list| first_names.captures_iter(list).map(|name| name[1].to_owned())).collect()
}

#[test]
fn a_folder_uses_only_those_above_it() {
    let sources = sources();
    let declared = Regex::new(r"(?m)^(?:pub )?mod (\w+);").unwrap();
    let order: Vec<String> =
        declared.captures_iter(&sources[Path::new("lib.rs")]).map(|m| m[1].to_owned()).collect();
    assert!(order.len() > 10, "{order:?}");
    let mut wrong = Vec::new();
    for (path, code) in sources.iter().filter(|(path, _)| path.components().count() > 1) {
        let own = order.iter().position(|folder| path.starts_with(folder)).unwrap();
        let mut used = imported(code, "crate");
        if path.ends_with(Path::new(&order[own]).join("mod.rs")) {
            used.extend(imported(code, "super"));
        }
        // A name that is no folder is a public one, which could come from anywhere.
        used.retain(|name| !order[..=own].contains(name));
        wrong.extend(used.iter().map(|name| format!("{} uses {name}", path.display())));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn no_modules_of_a_folder_import_each_other() {
    let mut uses = BTreeMap::<PathBuf, BTreeSet<PathBuf>>::new();
    for (path, code) in sources() {
        let module = path.with_extension("");
        let module = if module.ends_with("mod") { module.parent().unwrap() } else { &module };
        let siblings = imported(&code, "super").into_iter().map(|name| module.with_file_name(name));
        uses.insert(module.to_owned(), siblings.collect());
    }
    // Whatever is left after taking away the modules that need no other lies on or above a circle.
    while let Some(free) = uses.keys().find(|m| uses[*m].iter().all(|u| !uses.contains_key(u))) {
        uses.remove(&free.clone());
    }
    assert!(uses.is_empty(), "{:#?}", uses.keys());
}

#[test]
fn no_folder_holds_more_than_16_files() {
    let mut files = BTreeMap::<PathBuf, usize>::new();
    for entry in walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")) {
        let path = entry.unwrap().into_path();
        *files.entry(path.parent().unwrap().to_owned()).or_default() += usize::from(path.is_file());
    }
    assert!(files.len() > 20, "{files:?}");
    files.retain(|_, count| *count > 16);
    assert!(files.is_empty(), "{files:#?}");
}
