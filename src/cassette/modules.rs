//! The code beside the config that a command runs without giving its path: the `scan` of
//! `python3 -m scan`, and what a script imports or runs.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use regex::regex;

use crate::case::{language_of, plain_path};
use crate::exec::sandbox::is_python_environment;

/// A script or a Python package.
pub(super) struct Module {
    /// Its path from the config's folder.
    pub name: String,
    /// Whether a shell script names it, which may write it as well as run it.
    pub may_be_output: bool,
}

/// The modules in `folder` that these words of a command lead to.
pub(super) fn behind<'a>(words: impl Iterator<Item = &'a str>, folder: &Path) -> Vec<Module> {
    let words = words.filter(|word| Path::new(word).is_relative());
    let names = words.flat_map(|word| named_by(word, "", folder));
    let mut open: Vec<Module> = names.map(|name| Module { name, may_be_output: false }).collect();
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    while let Some(Module { name, may_be_output }) = open.pop() {
        let path = folder.join(&name);
        if !seen.insert(path.canonicalize().ok()) {
            continue;
        }
        let modules = files_of(&path, true).flat_map(|file| {
            let code = fs::read_to_string(&file).unwrap_or_default();
            if file.extension().is_some_and(|it| it == "sh") {
                run_by(&code)
            } else {
                imports(&code)
            }
        });
        for module in modules.unique() {
            // Python looks in the folder of the first script, which may lie above this one.
            let mut folders = name.rmatch_indices('/').map(|(at, _)| &name[..at]).chain([""]);
            let next = folders.find_map(|beside| named_by(&module, beside, folder));
            open.extend(
                next.map(|next| Module { name: next, may_be_output: name.ends_with(".sh") }),
            );
        }
        found.push(Module { name, may_be_output });
    }
    found
}

/// The file itself, or a folder's files as a fresh clone would have them, in order.
pub(super) fn files_of(path: &Path, only_scripts: bool) -> impl Iterator<Item = PathBuf> + use<> {
    let mut walk = ignore::WalkBuilder::new(path);
    walk.ignore(false).git_global(false).git_exclude(false).parents(false).require_git(false);
    walk.follow_links(true)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(|entry| entry.file_name() != "__pycache__" && !is_environment(entry.path()));
    let files = walk.build().flatten().map(ignore::DirEntry::into_path).filter(|it| it.is_file());
    files.filter(move |file| !only_scripts || is_script(&file.to_string_lossy()))
}

/// A folder that a package manager fills, differently on each machine.
pub(super) fn is_environment(folder: &Path) -> bool {
    folder.ends_with("node_modules") || is_python_environment(folder)
}

pub(super) fn is_script(path: &str) -> bool {
    language_of(path).is_some() || path.ends_with(".sh")
}

/// The names of the scripts that a shell script may run or source.
fn run_by(code: &str) -> Vec<String> {
    // A variable before a path, as in `$HERE/lib.sh`, usually is the script's own folder.
    let path = regex!(r"(?:\$\w+/)?([\w.][\w./-]*\.\w+)");
    let commands = code.lines().filter(|line| !line.trim_start().starts_with('#'));
    commands.flat_map(|line| path.captures_iter(line)).map(|it| it[1].to_owned()).collect()
}

/// The names of the modules that some code may import.
fn imports(code: &str) -> Vec<String> {
    let single = regex!(r#"\b(?:import|from|require|require_relative)[ ("']+([\w./-]+)"#);
    let mut modules: Vec<String> = single.captures_iter(code).map(|it| it[1].to_owned()).collect();
    // In Python's `import a, b` and `from lib import (a, b)`, each name may be a module.
    let list = regex!(r"\b(?:from +([\w.]+) +)?import +(\([^)]*|(?:[\w., ]|\\\r?\n)+)");
    for import in list.captures_iter(code) {
        let parent =
            import.get(1).map(|parent| format!("{}.", parent.as_str())).unwrap_or_default();
        let items = import[2].split(['(', ',', '\n']);
        let names = items.filter_map(|item| item.split_whitespace().next());
        modules.extend(names.map(|name| format!("{parent}{name}")));
    }
    modules
}

/// The script or Python package that a module's name stands for, in `beside`.
fn named_by(module: &str, beside: &str, folder: &Path) -> Option<String> {
    let path = |name: &str| plain_path(&format!("{beside}/{name}"));
    let parts: Vec<&str> = module.split('.').take_while(|part| !part.is_empty()).collect();
    let mut packages = (1..=parts.len()).map(|count| path(&parts[..count].join("/")));
    let is_package = |name: &String| {
        ["__init__.py", "__main__.py"].iter().any(|mark| folder.join(name).join(mark).is_file())
    };
    let endings = ["", ".js", ".mjs", ".cjs", ".ts", ".rb"].map(|end| format!("{module}{end}"));
    let scripts = endings.into_iter().chain([module.replace('.', "/") + ".py"]).map(|it| path(&it));
    let mut scripts = scripts.filter(|it| is_script(it) && folder.join(it).is_file());
    packages.find(is_package).or_else(|| scripts.next())
}

#[test]
fn modules_and_their_imports_are_found() {
    let folder = tempfile::tempdir().unwrap();
    for (name, code) in [
        ("scan.py", "import os\nfrom rules.sql import RULES\nimport helper"),
        ("helper.py", "import scan"),
        ("rules/__init__.py", ""),
        ("js/main.js", "const a = require('./lib')"),
        ("js/lib.js", ""),
        ("results/results.json", ""),
        ("list.py", "import os, sys as system, \\\n  helper"),
        ("plain.py", "from lib import (  # It has no __init__.py.\n  first,\n  inner,\n)"),
        ("lib/first.py", "import lib.second"),
        ("lib/second.py", ""),
        ("lib/inner/__init__.py", ""),
        ("package/__main__.py", "import lib.second"),
        ("bin/run.sh", "# Not plain.py\n. \"$(dirname \"$0\")/env.sh\"\ncat results/results.json"),
        ("bin/env.sh", "python3 $ROOT/lib/second.py"),
    ] {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, code).unwrap();
    }
    let found = |words: &str| {
        behind(words.split(' '), folder.path()).into_iter().map(|it| it.name).sorted().collect_vec()
    };
    assert_eq!(found("-m scan results.json"), ["helper.py", "rules", "scan.py"]);
    assert_eq!(found("js/main"), ["js/lib.js", "js/main.js"]);
    assert_eq!(found("list.py"), ["helper.py", "list.py", "rules", "scan.py"]);
    assert_eq!(found("plain.py"), ["lib/first.py", "lib/inner", "lib/second.py", "plain.py"]);
    assert_eq!(found("bin/run.sh"), ["bin/env.sh", "bin/run.sh", "lib/second.py"]);
    assert_eq!(found("-m package"), ["lib/second.py", "package"]);
}
