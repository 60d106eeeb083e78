//! Fetching a dataset with git, once, into the user's cache folder.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::support::error::{Error, Result};

pub(crate) struct Checkout {
    pub url: String,
    /// A full commit hash.
    pub rev: String,
    /// The folders to fetch besides the files at the top; all if empty.
    pub only: &'static [&'static str],
}

impl Checkout {
    /// The folder that holds the commit's files. `announce` is called if they must be fetched.
    pub fn folder(&self, announce: impl FnOnce()) -> Result<PathBuf> {
        let cache = (env::var_os("VULNEVAL_CACHE_DIR").map(PathBuf::from))
            .or_else(|| Some(dirs::cache_dir()?.join("vulneval")))
            .ok_or_else(|| Error::stopped("there is no cache folder; set VULNEVAL_CACHE_DIR"))?;
        let part = if self.only.is_empty() { "" } else { "-cases" };
        let folder = cache.join(format!("{}{part}", self.rev));
        if folder.is_dir() {
            return Ok(folder);
        }
        announce();
        let draft = fs::create_dir_all(&cache)
            .and_then(|()| tempfile::tempdir_in(&cache))
            .map_err(|cause| Error::writing(&cache, cause))?;
        self.fetch(draft.path())?;
        // The folder appears whole or not at all. Another process may have been quicker.
        match fs::rename(draft.path(), &folder) {
            Err(cause) if !folder.is_dir() => Err(Error::writing(&folder, cause)),
            _ => Ok(folder),
        }
    }

    fn fetch(&self, folder: &Path) -> Result<()> {
        self.git(folder, &["init", "--quiet"])?;
        self.git(folder, &["remote", "add", "--", "origin", &self.url])?;
        let mut fetch = vec!["fetch", "--quiet", "--depth=1", "origin", &self.rev];
        if !self.only.is_empty() {
            self.git(folder, &[&["sparse-checkout", "set", "--cone"], self.only].concat())?;
            fetch.insert(1, "--filter=blob:none");
        }
        self.git(folder, &fetch)?;
        self.git(folder, &["checkout", "--quiet", "--detach", &self.rev])?;
        fs::remove_dir_all(folder.join(".git")).map_err(|cause| Error::writing(folder, cause))
    }

    fn git(&self, folder: &Path, arguments: &[&str]) -> Result<()> {
        let output = Command::new("git")
            .args(["-c", "core.autocrlf=false", "-c", "protocol.ext.allow=never"])
            .args(["-c", "maintenance.auto=false"])
            .args(arguments)
            .current_dir(folder)
            // A git hook sets these, and they would aim the commands at the user's repository.
            .env_remove("GIT_DIR")
            .env_remove("GIT_WORK_TREE")
            .env_remove("GIT_INDEX_FILE")
            .stdin(Stdio::null())
            .output()
            .map_err(|cause| {
                Error::stopped(format!("cannot run git to fetch the dataset: {cause}"))
            })?;
        if output.status.success() {
            return Ok(());
        }
        let said = String::from_utf8_lossy(&output.stderr);
        Err(Error::input(format!(
            "cannot fetch the dataset at commit {}: {}",
            self.rev,
            said.trim()
        )))
    }
}
