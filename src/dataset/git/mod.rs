//! Fetching a dataset or a project with git, once, into the user's cache folder.

mod cache;
pub(super) mod snapshot;

use std::collections::HashSet;
use std::fs;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use reqwest::Url;

use crate::disk::files;
use crate::error::{Error, Result};
pub(super) use cache::{Draft, cache_folder, is_fetched};

#[derive(Clone)]
pub(crate) struct Checkout {
    pub url: String,
    /// A full commit hash.
    pub rev: String,
    /// The folders to fetch besides the files at the top; all if empty.
    pub only: &'static [&'static str],
}

/// Whether this is a full commit hash, of SHA-1 or SHA-256.
pub(crate) fn is_commit(rev: &str) -> bool {
    [40, 64].contains(&rev.len()) && hex::decode(rev).is_ok()
}

/// git, to be run in a folder and on no other repository.
pub(super) fn command(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.args(["-c", "core.autocrlf=false", "-c", "protocol.ext.allow=never"])
        .args(["-c", "maintenance.auto=false"])
        // No program that a repository or the user's settings name may run on fetched code.
        .args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"])
        .current_dir(folder)
        // A git hook sets these, and they would aim the commands at the user's repository.
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .env_remove("GIT_INDEX_FILE")
        // A repository that is gone makes git ask for a password, and no one may be there.
        .envs((!std::io::stdin().is_terminal()).then_some(("GIT_TERMINAL_PROMPT", "0")))
        .stdin(Stdio::null());
    git
}

/// What a git command prints. The error of one that fails is git's own complaint.
pub(super) fn run(git: &mut Command) -> Result<String> {
    let output =
        git.output().map_err(|cause| Error::stopped(format!("cannot run git: {cause}")))?;
    match output.status.success() {
        true => Ok(files::decode(&output.stdout)),
        false => Err(Error::input(complaint(&output.stderr))),
    }
}

fn complaint(stderr: &[u8]) -> String {
    let said = files::decode(stderr);
    let Some((_, rest)) = said.split_once("git config --global --add safe.directory ") else {
        let lines = said.lines().map(|line| line.trim_start_matches("fatal: ").trim());
        return lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("; ");
    };
    // git wants to be told of the folder to read a repository, and of its `.git` to fetch from it.
    let words = shell_words::split(rest.lines().next().unwrap_or_default()).unwrap_or_default();
    let folder = words.join(" ");
    let folder = folder.trim_end_matches("/.git");
    let trust = [folder.to_owned(), format!("{folder}/.git")].map(|path| {
        format!("git config --global --add safe.directory {}", shell_words::quote(&path))
    });
    format!("{folder} belongs to another user; if you trust it, run `{}`", trust.join(" && "))
}

/// What git prints in a folder, without the last line end.
fn output(folder: &Path, arguments: &[&str]) -> Result<String> {
    Ok(run(command(folder).args(arguments))?.trim_end_matches(['\r', '\n']).to_owned())
}

/// The flag of `git init` for a repository that is to hold this commit.
pub(super) fn object_format(commit: &str) -> &'static str {
    if commit.len() == 64 { "--object-format=sha256" } else { "--object-format=sha1" }
}

/// Makes an empty repository to check a commit out in.
fn init(folder: &Path, commit: &str) -> Result<()> {
    output(folder, &["init", "--quiet", "--template=", object_format(commit)])?;
    // The commit's `.gitattributes` could name any of the user's filters, which are programs.
    files::replace(&folder.join(".git/info/attributes"), |file| file.write_all(b"* -filter\n"))
}

/// The files below a working folder that git tracks. None, if it is in no repository.
pub(super) fn tracked(folder: &Path) -> HashSet<String> {
    let listed = output(folder, &["ls-files", "-z"]).unwrap_or_default();
    listed.split_terminator('\0').map(str::to_owned).collect()
}

/// The commit that a checkout is at. A folder inside a repository has none: it may be a copy of
/// another repository's files.
pub(super) fn revision(folder: &Path) -> Option<String> {
    folder.join(".git").exists().then(|| output(folder, &["rev-parse", "--verify", "HEAD"]))?.ok()
}

/// Whether the repository around a folder ignores it.
pub(super) fn ignores(folder: &Path) -> bool {
    output(folder, &["check-ignore", "--quiet", "."]).is_ok()
}

/// The paths of a project's submodules whose files are not there, from its `.gitmodules`.
pub(super) fn absent_submodules(folder: &Path, listed: &str) -> Vec<String> {
    let settings = listed.lines().filter_map(|line| line.split_once('='));
    let paths = settings.filter(|(key, _)| key.trim() == "path").map(|(_, path)| path.trim());
    let is_empty =
        |path: &&str| fs::read_dir(folder.join(path)).is_ok_and(|mut f| f.next().is_none());
    paths.filter(is_empty).map(str::to_owned).collect()
}

impl Checkout {
    /// A commit of the repository at `url`, which may also be a path from `base`.
    pub fn new(url: &str, rev: &str, base: &Path) -> Self {
        // git runs in the cache folder, so a local repository needs its full path.
        let local = base.join(url).canonicalize().ok();
        let url = local.map_or(url.to_owned(), |path| path.to_string_lossy().into_owned());
        Self { url, rev: rev.to_lowercase(), only: &[] }
    }

    /// The repository's folder, if it is on this machine.
    pub fn local(&self) -> Option<PathBuf> {
        let in_url = Url::parse(&self.url).ok().filter(|url| url.scheme() == "file");
        let path = in_url.and_then(|url| url.to_file_path().ok());
        let path = path.unwrap_or_else(|| PathBuf::from(&self.url)).canonicalize().ok()?;
        // The files beside a `.git` folder are the repository's too.
        Some(if path.ends_with(".git") { path.parent()?.to_owned() } else { path })
    }

    /// The folder that holds the commit's files, if they have been fetched.
    pub fn cached(&self) -> Option<PathBuf> {
        self.place().ok().filter(|folder| folder.is_dir())
    }

    fn place(&self) -> Result<PathBuf> {
        let part = if self.only.is_empty() { "" } else { "-cases" };
        Ok(cache_folder()?.join(format!("{}{part}", self.rev)))
    }

    /// The folder that holds the commit's files. `announce` is called if they must be fetched.
    pub fn folder(&self, announce: impl FnOnce()) -> Result<PathBuf> {
        let folder = self.place()?;
        if folder.is_dir() {
            return Ok(folder);
        }
        announce();
        let draft = Draft::new()?;
        self.fetch(draft.path()).map_err(|error| self.explain(error))?;
        cache::share_files(draft.path())?;
        // The folder appears whole or not at all. Another process may have been quicker.
        match fs::rename(draft.path(), &folder) {
            Err(cause) if !folder.is_dir() => Err(Error::writing(&folder, cause)),
            _ => Ok(folder),
        }
    }

    fn fetch(&self, folder: &Path) -> Result<()> {
        init(folder, &self.rev)?;
        output(folder, &["remote", "add", "--", "origin", &self.url])?;
        let mut fetch = vec!["fetch", "--quiet", "--depth=1", "origin", &self.rev];
        if !self.only.is_empty() {
            output(folder, &[&["sparse-checkout", "set", "--cone"], self.only].concat())?;
            fetch.insert(1, "--filter=blob:none");
        }
        output(folder, &fetch)?;
        output(folder, &["checkout", "--quiet", "--detach", &self.rev])?;
        fs::remove_dir_all(folder.join(".git")).map_err(|cause| Error::writing(folder, cause))
    }

    /// Says which commit git's complaint is about. An error that is not git's own stays as it is.
    fn explain(&self, error: Error) -> Error {
        if error.exit_code() != 2 {
            return error;
        }
        let too_long = " (a `rev` of 64 digits needs a repository that hashes with SHA-256; most \
                        commits have 40)";
        let hint = if self.rev.len() == 64 { too_long } else { "" };
        Error::input(format!("cannot fetch commit {}{hint}: {error}", self.rev))
    }
}

#[test]
fn the_remedy_for_another_users_repository_is_whole() {
    let said = "fatal: detected dubious ownership in repository at '/a b/.git'\nTo add an exception \
                for this directory, call:\n\n\tgit config --global --add safe.directory '/a b/.git'\n";
    let add = "git config --global --add safe.directory";
    assert!(complaint(said.as_bytes()).ends_with(&format!("{add} '/a b' && {add} '/a b/.git'`")));
}

#[test]
fn a_local_repository_is_known_however_it_is_named() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().canonicalize().unwrap().join("my shop");
    std::fs::create_dir_all(folder.join(".git")).unwrap();
    for url in ["my shop", "my shop/.git", Url::from_file_path(&folder).unwrap().as_str()] {
        assert_eq!(Checkout::new(url, "", scratch.path()).local(), Some(folder.clone()), "{url}");
    }
}
