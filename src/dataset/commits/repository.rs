//! Reading commits with git. A local repository is only read; a remote one is fetched into a
//! draft in the cache.

use std::collections::HashMap;
use std::path::{self, Path, PathBuf};
use std::rc::Rc;

use crate::dataset::git::{self, Draft};
use crate::disk::files::{self, MIB};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::text::with_lf;

/// A project's tree passes over larger files, so they can hold no place.
const MAX_FILE: u64 = MIB;

#[derive(Clone, Default)]
pub(crate) struct Commit {
    pub hash: String,
    /// The first parent: for a merge, the branch that received the fix.
    pub parent: String,
    /// As `2026-06-01`.
    pub date: String,
    pub subject: String,
}

/// A file that a commit adds, deletes, changes or renames.
pub(super) struct ChangedFile {
    pub before: Option<Blob>,
    pub after: Option<Blob>,
}

/// One version of a file.
pub(super) struct Blob {
    pub path: String,
    hash: String,
    /// False for a link or a submodule.
    is_file: bool,
}

impl ChangedFile {
    /// The versions that exist: before the commit, then after it.
    pub fn sides(&self) -> impl Iterator<Item = &Blob> {
        self.before.iter().chain(&self.after)
    }

    /// The latest of its paths.
    pub fn path(&self) -> &str {
        self.sides().last().map_or("", |side| &side.path)
    }
}

/// Opens the repositories that a table names.
pub(super) struct Repositories<'a> {
    /// Where the table is, and where the dataset goes: local paths start from these.
    base: &'a Path,
    out: &'a Path,
    /// Whole clones, by URL.
    clones: HashMap<String, Rc<Repository>>,
    progress: &'a Progress,
}

impl<'a> Repositories<'a> {
    pub fn new(base: &'a Path, out: &'a Path, progress: &'a Progress) -> Self {
        Self { base, out, clones: HashMap::new(), progress }
    }

    /// The repository that should hold some commits, and what `projects.csv` must call it.
    pub fn open(&mut self, cell: &str, commits: &[String]) -> Result<(Rc<Repository>, String)> {
        if let Ok(folder) = self.base.join(cell).canonicalize() {
            let repository = Repository::new(&folder.to_string_lossy(), folder.clone(), None);
            repository.run(&["rev-parse", "--git-dir"]).map_err(|error| error.about(cell))?;
            let path =
                if Path::new(cell).is_absolute() { folder } else { self.path_from_out(&folder) };
            return Ok((Rc::new(repository), path.to_string_lossy().into_owned()));
        }
        if !cell.contains(':') {
            return Err(Error::input(files::not_found(&self.base.join(cell))));
        }
        if let Some(clone) = self.clones.get(cell) {
            return Ok((clone.clone(), cell.to_owned()));
        }
        let (scratch, commit) = (Draft::new()?, &commits.join(" "));
        let repository = Rc::new(Repository::new(cell, scratch.path().to_owned(), Some(scratch)));
        self.progress.say(&format!("Fetching {}…", repository.name));
        let unreachable = |error| Error::input(format!("cannot fetch commit {commit}: {error}"));
        if git::is_commit(commit) {
            repository.run(&["init", "--bare", git::object_format(commit)])?;
            let fetch = ["fetch", "--quiet", "--depth=2", "--", cell, commit];
            repository.run(&fetch).map_err(unreachable)?;
        } else {
            // A server gives out a single commit only by its full hash, and putting several in
            // order takes their history.
            let clone = ["clone", "--quiet", "--bare", "--template=", "--", cell, "."];
            repository.run(&clone).map_err(unreachable)?;
            self.clones.insert(cell.to_owned(), repository.clone());
        }
        Ok((repository, cell.to_owned()))
    }

    /// A folder's path from the dataset's, so that the two can be moved together.
    fn path_from_out(&self, folder: &Path) -> PathBuf {
        // The dataset's folder may not exist yet, but some folder above it does.
        let out = path::absolute(self.out).unwrap_or_default();
        let real =
            |above: &Path| Some(above.canonicalize().ok()?.join(out.strip_prefix(above).ok()?));
        let out = out.ancestors().find_map(real).unwrap_or_default();
        let shared = out.iter().zip(folder).take_while(|(a, b)| a == b).count();
        let up = out.iter().skip(shared).map(|_| "..".as_ref());
        let path: PathBuf = up.chain(folder.iter().skip(shared)).collect();
        if path.starts_with("..") { path } else { Path::new(".").join(path) }
    }
}

pub(super) struct Repository {
    /// The last part of its URL or path, in letters that are safe in an id.
    pub name: String,
    folder: PathBuf,
    /// Keeps a fetched repository's folder until it is no longer needed.
    _scratch: Option<Draft>,
}

impl Repository {
    fn new(address: &str, folder: PathBuf, _scratch: Option<Draft>) -> Self {
        let address = address.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/');
        let last = address.rsplit(['/', '\\', ':', '@']).next().unwrap_or_default();
        let words = last.split(|c: char| !c.is_alphanumeric() && !"._".contains(c));
        let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        Self { name: if name.is_empty() { "fix".to_owned() } else { name }, folder, _scratch }
    }

    /// The commits of one fix, each once and after those that it builds on.
    pub fn in_order(&self, names: &[String]) -> Result<Vec<Commit>> {
        let leads_to = |earlier: &Commit, later: &Commit| {
            self.run(&["merge-base", "--is-ancestor", &earlier.hash, &later.hash]).is_ok()
        };
        let mut steps: Vec<Commit> = Vec::new();
        for name in names {
            let commit = self.commit(name)?;
            let at = steps.partition_point(|step| leads_to(step, &commit));
            if let Some(next) = steps.get(at).filter(|next| !leads_to(&commit, next)) {
                return Err(Error::input(format!(
                    "{name} and {} are on different branches, as backports are; keep one, or give \
                     each a row and an id of its own",
                    &next.hash[..7]
                )));
            }
            steps.insert(at, commit);
        }
        steps.dedup_by(|a, b| a.hash == b.hash);
        Ok(steps)
    }

    /// A commit by its hash, whole or short, or by a tag or branch.
    fn commit(&self, name: &str) -> Result<Commit> {
        let shallow = "this is a shallow clone; run `git fetch --unshallow` in it";
        let wanted = format!("{name}^{{commit}}");
        let Ok(hash) = self.line(&["rev-parse", "--verify", "--end-of-options", &wanted]) else {
            let is_shallow = self.line(&["rev-parse", "--is-shallow-repository"])? == "true";
            let advice = if is_shallow { format!(": {shallow}") } else { String::new() };
            return Err(Error::input(format!("the repository has no commit {name:?}{advice}")));
        };
        // The object itself names the parents even where a shallow clone hides them.
        let object = self.line(&["cat-file", "commit", &hash])?;
        let (header, message) = object.split_once("\n\n").unwrap_or((&object, ""));
        let field = |name: &str| header.lines().find_map(|line| line.strip_prefix(name));
        let Some(parent) = field("parent ").filter(|parent| git::is_commit(parent)) else {
            let problem = format!("{name} is a root commit, so no code came before it");
            return Err(Error::input(problem));
        };
        if self.run(&["cat-file", "-e", parent]).is_err() {
            return Err(Error::input(format!("the parent of {name} is missing: {shallow}")));
        }
        // A rebased fix may have been public since it was written, so the earlier date counts.
        let date = ["author ", "committer "].into_iter().filter_map(|name| day(field(name)?)).min();
        let subject = message.lines().next().unwrap_or_default().to_owned();
        Ok(Commit { hash, parent: parent.to_owned(), date: date.unwrap_or_default(), subject })
    }

    /// The path of every file in a commit.
    pub fn paths(&self, hash: &str) -> Result<Vec<String>> {
        let listed = self.line(&["ls-tree", "-r", "-z", "--name-only", hash])?;
        Ok(listed.split_terminator('\0').map(str::to_owned).collect())
    }

    /// Whether any file of a commit holds this word.
    pub fn has_word(&self, hash: &str, word: &str) -> bool {
        self.run(&["grep", "--quiet", "--word-regexp", "--fixed-strings", "-e", word, hash]).is_ok()
    }

    pub fn changed_files(&self, commit: &Commit) -> Result<Vec<ChangedFile>> {
        let listed = self.line(&["diff-tree", "-r", "-z", "-M", &commit.parent, &commit.hash])?;
        // Each entry is `:MODE MODE HASH HASH STATUS`, a path, and a second path for a rename.
        let mut fields = listed.split_terminator('\0');
        let mut files = Vec::new();
        while let Some((entry, old_path)) = fields.next().zip(fields.next()) {
            let words: Vec<&str> = entry.trim_start_matches(':').split(' ').collect();
            let [old_mode, new_mode, old, new, status] = words[..] else { continue };
            let new_path = if status.starts_with('R') { fields.next() } else { None };
            let blob = |mode: &str, hash: &str, path: &str| {
                let (path, hash, is_file) = (path.into(), hash.into(), mode.starts_with("100"));
                (mode != "000000").then_some(Blob { path, hash, is_file })
            };
            let after = blob(new_mode, new, new_path.unwrap_or(old_path));
            files.push(ChangedFile { before: blob(old_mode, old, old_path), after });
        }
        Ok(files)
    }

    /// A file's text, with LF line ends. `None` if it is binary or huge, or is no file.
    pub fn text(&self, blob: &Blob) -> Result<Option<String>> {
        if !blob.is_file {
            return Ok(None);
        }
        let size = self.line(&["cat-file", "-s", &blob.hash])?;
        if !size.parse().is_ok_and(|size: u64| size <= MAX_FILE) {
            return Ok(None);
        }
        let text = self.run(&["cat-file", "blob", &blob.hash])?;
        Ok((!text.contains('\0')).then(|| with_lf(text)))
    }

    fn line(&self, arguments: &[&str]) -> Result<String> {
        Ok(self.run(arguments)?.trim_end_matches('\n').to_owned())
    }

    /// What git prints, or its complaint.
    fn run(&self, arguments: &[&str]) -> Result<String> {
        let is_bare = self.folder.join("HEAD").is_file() && !self.folder.join(".git").exists();
        let mut git = git::command(&self.folder);
        git
            // Under `safe.bareRepository=explicit`, git uses a bare repository only if it is named.
            .args(is_bare.then_some("--git-dir=."))
            // A folder that is no repository must not be taken for the one above it.
            .env("GIT_CEILING_DIRECTORIES", files::folder_of(&self.folder))
            // A partial clone would otherwise fetch what it lacks, and so be changed.
            .env("GIT_NO_LAZY_FETCH", "1")
            .arg("--no-replace-objects")
            .args(arguments);
        git::run(&mut git)
    }
}

/// The day, in its own time zone, of a line that ends as `1700000000 +0100` does.
fn day(signature: &str) -> Option<String> {
    let mut words = signature.rsplit(' ').map(|word| word.parse::<i64>().ok());
    let (zone, seconds) = (words.next()?? % 10_000, words.next()??);
    let local = seconds.checked_add(zone / 100 * 3600 + zone % 100 * 60)?;
    Some(jiff::Timestamp::from_second(local).ok()?.strftime("%Y-%m-%d").to_string())
}
