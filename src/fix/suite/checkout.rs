//! A project's real files, all of them: tests, binary files and links too.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use crate::disk::files;
use crate::error::{Error, Result};
use crate::fix::ledger::digest;
use crate::formats::diff;
use crate::text::with_lf;

#[derive(Debug)]
pub(crate) struct Checkout {
    pub(super) folder: Arc<Path>,
    pub(super) paths: BTreeSet<String>,
    digest: OnceLock<String>,
}

impl Checkout {
    /// A commit is known by its hash, and a folder by what its files hold.
    pub fn new(folder: PathBuf, paths: BTreeSet<String>, commit: Option<String>) -> Self {
        Self {
            folder: folder.into(),
            paths,
            digest: commit.map(OnceLock::from).unwrap_or_default(),
        }
    }

    /// A file's bytes or a link's target. `None` for a path that it does not have.
    pub(super) fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        if !self.paths.contains(path) {
            return Ok(None);
        }
        let full = self.folder.join(path);
        let target =
            fs::read_link(&full).map(|target| target.into_os_string().into_encoded_bytes());
        target.or_else(|_| fs::read(&full)).map(Some).map_err(|cause| Error::reading(&full, cause))
    }

    /// How the files that `is_shown` is true for differ in `fixed`, as a diff.
    pub fn diff(&self, fixed: &Self, is_shown: impl Fn(&str) -> bool + Sync) -> Result<String> {
        let paths: Vec<&String> =
            self.paths.union(&fixed.paths).filter(|path| is_shown(path)).collect();
        let of_file = |path: &String| {
            let (old, new) = (self.read(path)?, fixed.read(path)?);
            if old == new {
                return Ok(String::new());
            }
            let [old, new] = [old, new].map(|bytes| Some(with_lf(files::decode(&bytes?))));
            let diff = (old != new).then(|| diff::as_git(path, old.as_deref(), new.as_deref()));
            Ok(diff.unwrap_or_default())
        };
        paths.into_par_iter().map(of_file).collect()
    }

    /// It is the same on every machine, so line ends do not count.
    pub fn digest(&self) -> Result<String> {
        if let Some(known) = self.digest.get() {
            return Ok(known.clone());
        }
        let of_file = |path: &String| {
            let text = String::from_utf8(self.read(path)?.unwrap_or_default());
            let bytes =
                text.map_or_else(|binary| binary.into_bytes(), |text| with_lf(text).into_bytes());
            Ok(digest([path.as_bytes(), &bytes]))
        };
        let files: Vec<String> = self.paths.par_iter().map(of_file).collect::<Result<_>>()?;
        Ok(self.digest.get_or_init(|| digest(files)).clone())
    }
}
