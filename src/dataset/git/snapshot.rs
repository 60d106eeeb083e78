//! The files of the user's own repository, as they were at some revision.

use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{init, output};
use crate::disk::files;
use crate::error::{Error, Result};

/// A commit of the repository around a folder.
pub(crate) struct Revision {
    pub commit: String,
    /// The repository's store of objects.
    objects: PathBuf,
    /// The way from the top of the repository to the folder.
    prefix: PathBuf,
}

/// A temporary checkout. It is removed when dropped.
pub(crate) struct Snapshot {
    pub top: TempDir,
    /// The folder that the revision was looked up from, as it lies in the checkout.
    pub folder: PathBuf,
}

impl Revision {
    /// `name` is anything that git takes for a commit, such as `main` or `HEAD~2`.
    pub fn find(name: &str, folder: &Path) -> Result<Self> {
        let ask = |what: &[&str]| output(folder, &[&["rev-parse"], what].concat());
        let (objects, prefix) = (ask(&["--git-path", "objects"])?, ask(&["--show-prefix"])?);
        let commit = ask(&["--verify", "--end-of-options", &format!("{name}^{{commit}}")])
            .map_err(|_| Error::input("git has no such commit; in CI, fetch it first"))?;
        let objects = folder.join(objects);
        let objects = objects.canonicalize().map_err(|cause| Error::reading(&objects, cause))?;
        Ok(Self { commit, objects, prefix: prefix.into() })
    }

    /// The checkout is a repository of its own that borrows the objects. So nothing in the user's
    /// changes, and git still says which of a project's files are tracked.
    pub fn check_out(&self) -> Result<Snapshot> {
        let top =
            tempfile::tempdir().map_err(|cause| Error::writing(&std::env::temp_dir(), cause))?;
        init(top.path(), &self.commit)?;
        let alternates = top.path().join(".git/objects/info/alternates");
        let objects = self.objects.as_os_str().as_encoded_bytes();
        files::replace(&alternates, |file| file.write_all(objects))?;
        output(top.path(), &["read-tree", "--reset", "-u", &self.commit])?;
        Ok(Snapshot { folder: top.path().join(&self.prefix), top })
    }
}
