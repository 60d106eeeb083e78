//! A writable copy of a checkout that serves one run after another.
//!
//! Copying thousands of files takes longer than many test suites. So between two runs only what
//! differs is put right: what the patch changes, and whatever the last run changed or left.

use std::collections::{HashMap, HashSet};
use std::fs::{self, Metadata};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use super::layout::{Content, Layout};
use crate::exec::scratch::Scratch;

/// Any change to a file changes its stamp. Unlike the time of modification, it cannot be set back.
type Stamp = (u64, i64, i64, u64);

pub(super) struct WorkCopy {
    scratch: Scratch,
    /// Each file as it was written.
    files: HashMap<String, (Content, Stamp)>,
    /// The checkout that it last held.
    pub source: PathBuf,
}

impl WorkCopy {
    pub fn new() -> io::Result<Self> {
        Ok(Self { scratch: Scratch::new()?, files: HashMap::new(), source: PathBuf::new() })
    }

    /// Makes the copy hold exactly these files, and returns its folder. No link is ever followed,
    /// so nothing is written outside it.
    pub fn lay_out(&mut self, layout: &Layout<'_>) -> io::Result<PathBuf> {
        let top = self.scratch.folder("checkout")?;
        // A file cannot lie inside another, nor be written through a link.
        let is_blocked = |path: &str| folders_of(path).any(|folder| layout.contains_key(folder));
        let mut wanted = layout.clone();
        wanted.retain(|path, _| !is_blocked(path));
        let folders: HashSet<&str> = wanted.keys().flat_map(|path| folders_of(path)).collect();

        let mut known = std::mem::take(&mut self.files);
        let mut unvisited = vec![String::new()];
        while let Some(folder) = unvisited.pop() {
            allow_changes(&top.join(&folder))?;
            for entry in fs::read_dir(top.join(&folder))? {
                let entry = entry?;
                let path = format!("{folder}{}", entry.file_name().to_string_lossy());
                let metadata = entry.metadata()?;
                let is_intact = |(content, stamp): &(Content, Stamp)| {
                    *stamp == stamp_of(&metadata) && wanted.get(&*path) == Some(content)
                };
                if metadata.is_dir() && folders.contains(&*path) {
                    unvisited.push(path + "/");
                } else if metadata.is_dir() {
                    fs::remove_dir_all(entry.path())?;
                } else if let Some(intact) = known.remove(&path).filter(is_intact) {
                    self.files.insert(path, intact);
                } else {
                    fs::remove_file(entry.path())?;
                }
            }
        }

        folders.iter().try_for_each(|folder| fs::create_dir_all(top.join(folder)))?;
        for (path, content) in wanted {
            if !self.files.contains_key(path) {
                let file = top.join(path);
                write(&file, path, &content)?;
                self.files.insert(path.to_owned(), (content, stamp_of(&file.symlink_metadata()?)));
            }
        }
        Ok(top)
    }
}

/// Makes `file`, which is not there yet. `path` is its path in the checkout.
fn write(file: &Path, path: &str, content: &Content) -> io::Result<()> {
    match content {
        Content::Link(target) => symlink(target, file),
        Content::Copy(folder) => match fs::read_link(folder.join(path)) {
            Ok(target) => symlink(&target, file),
            Err(_) => fs::copy(folder.join(path), file).map(drop),
        },
        Content::Bytes(bytes, folder) => {
            fs::write(file, bytes)?;
            match folder.join(path).symlink_metadata().ok().filter(Metadata::is_file) {
                Some(original) => fs::set_permissions(file, original.permissions()),
                // A new script can be run, as in a workspace.
                None if bytes.starts_with(b"#!") => allow_changes(file),
                None => Ok(()),
            }
        }
    }
}

/// `a` and `a/b`, for `a/b/c`.
fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at])
}

#[cfg(unix)]
fn stamp_of(file: &Metadata) -> Stamp {
    (file.ino(), file.ctime(), file.ctime_nsec(), file.size())
}

#[cfg(unix)]
fn allow_changes(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, fs::Permissions::from_mode(0o755))
}

#[cfg(not(unix))]
use elsewhere::{allow_changes, stamp_of, symlink};

/// The sandbox needs Linux, and says so before any copy is made.
#[cfg(not(unix))]
mod elsewhere {
    use super::*;

    pub fn stamp_of(_: &Metadata) -> Stamp {
        Stamp::default()
    }

    pub fn symlink(_: &Path, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn allow_changes(_: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
