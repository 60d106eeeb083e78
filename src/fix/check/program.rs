//! What goes into the sandbox: a check with the `lib` folder beside it, and the code to judge.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::case::Case;
use crate::disk::files::{self, MIB};
use crate::disk::walk::{self, Links};
use crate::error::{Error, Result};
use crate::fix::Submission;
use crate::fix::ledger::digest;
use crate::text::with_lf;

const MAX_SIZE: u64 = 16 * MIB;

impl Submission<'_> {
    /// The text of a case that is a single file.
    pub(super) fn source(&self) -> String {
        let patched = self.files.get("").and_then(Option::as_deref);
        with_lf(patched.unwrap_or(self.case.subject().source()).to_owned())
    }
}

/// The language that a check is written in.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum CheckLanguage {
    Python,
    Java,
    Shell,
}

#[derive(Debug)]
pub(super) struct Check {
    /// Where it was read, for messages.
    pub path: PathBuf,
    pub language: CheckLanguage,
    /// Its file name.
    pub name: String,
    content: Vec<u8>,
    lib: Arc<Lib>,
}

/// The files of a `lib` folder, which all the checks beside it share.
#[derive(Debug)]
struct Lib {
    /// Each path starts with `lib/`.
    files: BTreeMap<String, Vec<u8>>,
    size: u64,
    digest: String,
}

impl Check {
    /// The check and its `lib`, by path from the check's folder.
    pub fn files(&self) -> BTreeMap<&str, &[u8]> {
        let all = self.lib.files.iter().chain([(&self.name, &self.content)]);
        all.map(|(name, bytes)| (name.as_str(), bytes.as_slice())).collect()
    }

    /// The name that the source of a single-file case has in the sandbox.
    pub fn source_name(&self, case: &Case) -> String {
        match (&case.file, self.language) {
            (Some(file), _) => files::name_of(Path::new(file)),
            (None, CheckLanguage::Python) => "source.py".to_owned(),
            (None, CheckLanguage::Java) => "source.java".to_owned(),
            (None, CheckLanguage::Shell) => "source".to_owned(),
        }
    }

    /// The SHA-256 of all that decides a verdict. Changing how it is made orphans recorded ones.
    pub fn key(&self, fix: &Submission<'_>) -> String {
        let code = match fix.case.subject().tree() {
            None => digest([self.source_name(fix.case), fix.source()]),
            Some(tree) => {
                // No text holds a NUL, so one can stand for a file that is deleted.
                let changes = fix
                    .files
                    .iter()
                    .flat_map(|(path, text)| [&**path, text.as_deref().unwrap_or("\0")]);
                digest([tree.digest()].into_iter().chain(changes))
            }
        };
        let texts = ["vulneval verdict 2", &self.lib.digest, &code, &self.name];
        digest(texts.map(str::as_bytes).into_iter().chain([&self.content[..]]))
    }

    /// The key that a verdict of format 1 has. It hashes the whole `lib` again for each fix.
    pub fn format_1_key(&self, fix: &Submission<'_>) -> String {
        let (name, source) = (self.source_name(fix.case), fix.source());
        let files = self.files().into_iter().flat_map(|(name, bytes)| [name.as_bytes(), bytes]);
        let start = ["vulneval verdict 1".as_bytes()].into_iter();
        digest(start.chain(files).chain([name.as_bytes(), source.as_bytes()]))
    }
}

/// Reads checks from a dataset's folder, and each `lib` once.
pub(super) struct CheckReader<'a> {
    root: &'a Path,
    libs: HashMap<PathBuf, Arc<Lib>>,
}

impl<'a> CheckReader<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, libs: HashMap::new() }
    }

    pub fn read(&mut self, path: &str) -> Result<Check> {
        let path = self.root.join(path);
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        let language = match ending.to_str() {
            Some("py") => CheckLanguage::Python,
            Some("java") => CheckLanguage::Java,
            Some("sh") => CheckLanguage::Shell,
            _ => return Err(Error::in_file(&path, "a check must be a .py, .java or .sh file")),
        };
        let folder = path.with_file_name("lib");
        if !self.libs.contains_key(&folder) {
            let lib = self.lib(&folder)?;
            self.libs.insert(folder.clone(), Arc::new(lib));
        }
        let lib = self.libs[&folder].clone();
        let content = self.content(&path, lib.size)?;
        Ok(Check { name: files::name_of(&path), path, language, content, lib })
    }

    fn lib(&self, folder: &Path) -> Result<Lib> {
        let (mut files, mut size) = (BTreeMap::new(), 0);
        if folder.is_dir() {
            for name in walk::files(folder, Links::Follow, is_litter) {
                let name = name?;
                let bytes = self.content(&folder.join(&name), size)?;
                size += bytes.len() as u64;
                files.insert(format!("lib/{name}"), bytes);
            }
        }
        let digest = digest(files.iter().flat_map(|(name, bytes)| [name.as_bytes(), &bytes[..]]));
        Ok(Lib { files, size, digest })
    }

    /// A file's bytes; text loses its BOM and gets LF line ends. `used` bytes of the limit are
    /// taken already.
    fn content(&self, path: &Path, used: u64) -> Result<Vec<u8>> {
        let unreadable = |cause| Error::reading(path, cause);
        let root = Path::new(".").join(self.root).canonicalize().map_err(unreadable)?;
        if !path.canonicalize().map_err(unreadable)?.starts_with(root) {
            return Err(Error::in_file(path, "it lies outside the dataset's folder"));
        }
        let metadata = fs::metadata(path).map_err(unreadable)?;
        if !metadata.is_file() {
            return Err(Error::in_file(path, "it is not a file"));
        }
        if used + metadata.len() > MAX_SIZE {
            let limit = MAX_SIZE / MIB;
            let problem = format!("a check and its lib folder are limited to {limit} MiB");
            return Err(Error::in_file(path, problem));
        }
        Ok(match String::from_utf8(fs::read(path).map_err(unreadable)?) {
            Ok(text) => with_lf(text).trim_start_matches('\u{feff}').into(),
            Err(binary) => binary.into_bytes(),
        })
    }
}

/// What editors and interpreters drop into a folder.
fn is_litter(name: &str) -> bool {
    walk::is_hidden(name) || name.ends_with('~') || name == "__pycache__"
}
