//! A check as the sandbox sees it: its own file and the `lib` folder beside it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::case::Case;
use crate::support::error::{Error, Result};
use crate::support::files::{self, MIB};
use crate::support::text::with_lf;
use crate::support::walk::{self, Links};

/// Changing this, or how a key is made, orphans every recorded verdict.
const KEY_VERSION: &str = "vulneval verdict 1";
const MAX_SIZE: u64 = 16 * MIB;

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
    pub kind: CheckLanguage,
    /// Its file name, which is one of `files`.
    pub name: String,
    /// Everything that it can see, by path from its folder.
    pub files: BTreeMap<String, Vec<u8>>,
    hash: Sha256,
}

impl Check {
    pub fn load(case: &Case, root: &Path) -> Result<Self> {
        let no_check = || Error::input(format!("case {:?} has no check", case.id));
        let path = root.join(case.check.as_ref().ok_or_else(no_check)?);
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        let kind = match ending.to_str() {
            Some("py") => CheckLanguage::Python,
            Some("java") => CheckLanguage::Java,
            Some("sh") => CheckLanguage::Shell,
            _ => return Err(Error::in_file(&path, "a check must be a .py, .java or .sh file")),
        };

        let root = Path::new(".").join(root);
        let root = root.canonicalize().map_err(|cause| Error::reading(&root, cause))?;
        let mut room = MAX_SIZE;
        let name = files::name_of(&path);
        let mut files = BTreeMap::from([(name.clone(), content(&path, &root, &mut room)?)]);
        let lib = path.with_file_name("lib");
        if lib.is_dir() {
            for name in walk::files(&lib, Links::Follow, is_litter) {
                let name = name?;
                files.insert(format!("lib/{name}"), content(&lib.join(name), &root, &mut room)?);
            }
        }

        let mut hash = Sha256::new();
        add(&mut hash, KEY_VERSION.as_bytes());
        for (name, bytes) in &files {
            add(&mut hash, name.as_bytes());
            add(&mut hash, bytes);
        }
        Ok(Self { path, kind, name, files, hash })
    }

    /// The file name that a case's source has in the sandbox.
    pub fn source_name(&self, case: &Case) -> String {
        match (&case.file, self.kind) {
            (Some(file), _) => files::name_of(Path::new(file)),
            (None, CheckLanguage::Python) => "source.py".to_owned(),
            (None, CheckLanguage::Java) => "source.java".to_owned(),
            (None, CheckLanguage::Shell) => "source".to_owned(),
        }
    }

    /// The SHA-256 of all that decides a verdict.
    pub fn key(&self, case: &Case, source: &str) -> String {
        let mut hash = self.hash.clone();
        add(&mut hash, self.source_name(case).as_bytes());
        add(&mut hash, with_lf(source.to_owned()).as_bytes());
        hex::encode(hash.finalize())
    }
}

/// The length goes first, so that no two lists of parts hash alike.
fn add(hash: &mut Sha256, part: &[u8]) {
    hash.update((part.len() as u64).to_be_bytes());
    hash.update(part);
}

/// What editors and interpreters drop into a folder.
fn is_litter(name: &str) -> bool {
    walk::is_hidden(name) || name.ends_with('~') || name == "__pycache__"
}

/// A file's bytes; text loses its BOM and gets LF line ends. Its size is taken from `room`.
fn content(path: &Path, root: &Path, room: &mut u64) -> Result<Vec<u8>> {
    let unreadable = |cause| Error::reading(path, cause);
    if !path.canonicalize().map_err(unreadable)?.starts_with(root) {
        return Err(Error::in_file(path, "it lies outside the dataset's folder"));
    }
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(Error::in_file(path, "it is not a file"));
    }
    *room = room.checked_sub(metadata.len()).ok_or_else(|| {
        let limit = MAX_SIZE / MIB;
        Error::in_file(path, format!("a check and its lib folder are limited to {limit} MiB"))
    })?;
    Ok(match String::from_utf8(fs::read(path).map_err(unreadable)?) {
        Ok(text) => with_lf(text).trim_start_matches('\u{feff}').into(),
        Err(binary) => binary.into_bytes(),
    })
}
