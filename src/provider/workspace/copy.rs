//! A command's own copy of the code, and what it changed there.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use walkdir::{DirEntry, WalkDir};

use super::FOLDER;
use crate::case::{FileRole, Tree};
use crate::disk::files::{self, MIB};
use crate::exec::scratch::Scratch;
use crate::formats::diff;

/// What tools leave behind, in the form of a `.gitignore`. It only concerns new files.
const LITTER: &str = ".git .hg node_modules __pycache__ *.py[co] *.egg-info .eggs .venv .tox .nox \
    .*_cache .cache .hypothesis .coverage .coverage.* htmlcov .nyc_output .gradle .next .aider* \
    *.class *.o *.log *.orig *.rej *.bak *.swp *~ .DS_Store nohup.out";
/// Folders of build output, where they are new and stand at the top or beside a manifest.
const BUILD_FOLDERS: [&str; 7] = ["_build", "build", "coverage", "dist", "obj", "out", "target"];
/// Files that mark their folder as a cache or as a virtual environment.
const CACHE_MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];
/// A new file that is larger was not written by hand. Nor were new files beyond four times this.
const NEW_FILE_LIMIT: u64 = MIB;

/// Writes the files into `scratch`, and returns their folder.
pub(super) async fn write(tree: &Tree, scratch: &Scratch) -> io::Result<PathBuf> {
    let folder = scratch.folder(files::name_of(Path::new(FOLDER)))?;
    for (index, (path, text)) in tree.files().enumerate() {
        let path = scratch.write(folder.join(path), text)?;
        // A tree has no modes. An agent may run a script, and Semgrep reads one that has no ending
        // only if it is executable.
        #[cfg(unix)]
        if text.starts_with("#!") {
            fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        }
        // Another thread would go on writing after Ctrl-C, into a folder that was just removed.
        if index % 64 == 63 {
            tokio::task::yield_now().await;
        }
    }
    Ok(folder)
}

/// How the text files in `folder` differ from the tree, as a diff. Links are never followed, since
/// the command may have pointed one at a file that it could not read itself.
pub(super) fn changes(tree: &Tree, folder: &Path) -> String {
    let ignored = IgnoreRules::of(tree);
    let path_of = |entry: &DirEntry| {
        let parts = entry.path().strip_prefix(folder).ok()?.iter().map(|part| part.to_str());
        Some(parts.collect::<Option<Vec<_>>>()?.join("/"))
    };
    let old_folders: HashSet<&Path> =
        tree.files().flat_map(|(path, _)| Path::new(path).ancestors().skip(1)).collect();
    let manifests = tree.files().filter(|(path, _)| FileRole::of(path) == FileRole::Manifest);
    let roots = manifests.filter_map(|(path, _)| Path::new(path).parent()).chain([Path::new("")]);
    let roots: HashSet<&Path> = roots.collect();
    let is_wanted = |entry: &DirEntry| {
        let Some(path) = path_of(entry) else { return false };
        let is_folder = entry.file_type().is_dir();
        let is_output = || {
            let is_at_root = Path::new(&path).parent().is_some_and(|it| roots.contains(it));
            (is_at_root && BUILD_FOLDERS.iter().any(|name| entry.file_name() == *name))
                || CACHE_MARKS.iter().any(|mark| entry.path().join(mark).exists())
        };
        old_folders.contains(Path::new(&path))
            || tree.text(&path).is_some()
            || !(ignored.matches(&path, is_folder) || (is_folder && is_output()))
    };

    let (mut patch, mut room) = (String::new(), 4 * NEW_FILE_LIMIT);
    let mut gone: BTreeMap<&str, &str> = tree.files().collect();
    let walk = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_wanted);
    for entry in walk.flatten().filter(|entry| entry.file_type().is_file()) {
        let Some(path) = path_of(&entry) else { continue };
        let old = gone.remove(path.as_str());
        let size = entry.metadata().map_or(u64::MAX, |file| file.len());
        let limit =
            old.map_or(room.min(NEW_FILE_LIMIT), |old| 2 * old.len() as u64 + NEW_FILE_LIMIT);
        let new = (size <= limit).then(|| fs::read_to_string(entry.path()).ok()).flatten();
        if let Some(new) = new.filter(|new| Some(&**new) != old && !new.contains('\0')) {
            room -= if old.is_none() { size } else { 0 };
            patch += &diff::as_git(&path, old, Some(&new));
        }
    }
    patch.extend(gone.into_iter().map(|(path, old)| diff::as_git(path, Some(old), None)));
    patch
}

/// [`LITTER`] and the project's own `.gitignore` files, each with its folder, the deepest first.
struct IgnoreRules<'a>(Vec<(&'a str, Gitignore)>);

impl<'a> IgnoreRules<'a> {
    fn of(tree: &'a Tree) -> Self {
        let litter = LITTER.split_whitespace().collect::<Vec<_>>().join("\n");
        let own =
            tree.files().filter_map(|(path, text)| Some((path.strip_suffix(".gitignore")?, text)));
        let own = own.filter(|(folder, _)| folder.is_empty() || folder.ends_with('/'));
        let mut rules: Vec<(&str, Gitignore)> = own.map(|(at, text)| (at, parse(text))).collect();
        rules.sort_by_key(|(folder, _)| std::cmp::Reverse(folder.len()));
        rules.push(("", parse(&litter)));
        Self(rules)
    }

    fn matches(&self, path: &str, is_folder: bool) -> bool {
        let mut verdicts = self.0.iter().filter_map(|(folder, rules)| {
            Some(rules.matched_path_or_any_parents(path.strip_prefix(folder)?, is_folder))
        });
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

/// Like git, it passes over a line that is no valid pattern.
fn parse(lines: &str) -> Gitignore {
    let mut rules = GitignoreBuilder::new("");
    lines.lines().for_each(|line| _ = rules.add_line(None, line));
    rules.build().unwrap_or_else(|_| Gitignore::empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_package_called_build_is_no_build_output() {
        let tree = Tree::from_iter([("app/web.py", ""), ("ui/package.json", "")]);
        let folder = tempfile::tempdir().unwrap();
        for path in ["app/build/safe.py", "build/a.py", "ui/dist/b.js"] {
            fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
            fs::write(folder.path().join(path), "x\n").unwrap();
        }
        let diff = changes(&tree, folder.path());
        let is_shown = ["safe.py", "a.py", "b.js"].map(|name| diff.contains(name));
        assert_eq!(is_shown, [true, false, false]);
    }
}
