//! The files of a project, as a scanner sees them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use sha2::{Digest, Sha256};

/// Text files by path, after `hide` and the view. Paths have forward slashes and texts have LF
/// line ends, so a tree is the same on every machine. Trees share the texts that they have in
/// common, as the two sides of a fix do.
#[derive(Debug, Clone, Default)]
pub(crate) struct Tree {
    files: BTreeMap<String, Arc<str>>,
    /// Files that exist but that no scanner is shown: hidden, binary or huge ones, and links.
    unseen: BTreeSet<String>,
    digest: OnceLock<String>,
}

impl Tree {
    pub fn new(files: BTreeMap<String, Arc<str>>, unseen: BTreeSet<String>) -> Self {
        Self { files, unseen, digest: OnceLock::new() }
    }

    /// Each path with its text, sorted by path.
    pub fn files(&self) -> impl ExactSizeIterator<Item = (&str, &str)> + Clone {
        self.files.iter().map(|(path, text)| (path.as_str(), &**text))
    }

    pub fn text(&self, path: &str) -> Option<&str> {
        self.files.get(path).map(|text| &**text)
    }

    /// Whether the project has this file, seen or not. It is for scoring, never for a prompt.
    pub fn exists(&self, path: &str) -> bool {
        self.files.contains_key(path) || self.unseen.contains(path)
    }

    /// The SHA-256 of the visible paths and texts. It reaches keys, so its layout is frozen.
    pub fn digest(&self) -> &str {
        if let Some(digest) = self.digest.get() {
            return digest;
        }
        // Hashed before the cell is entered: a thread that waits on others takes over their work,
        // which may ask for this digest again.
        let texts: Vec<_> = self.files.par_iter().map(|(_, t)| Sha256::digest(&**t)).collect();
        let mut hash = Sha256::new();
        for (path, text) in self.files.keys().zip(texts) {
            hash.update((path.len() as u64).to_be_bytes());
            hash.update(path);
            hash.update(text);
        }
        self.digest.get_or_init(|| hex::encode(hash.finalize()))
    }
}

impl PartialEq for Tree {
    fn eq(&self, other: &Self) -> bool {
        self.digest() == other.digest()
    }
}

impl<'a> FromIterator<(&'a str, &'a str)> for Tree {
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a str)>>(files: I) -> Self {
        let files = files.into_iter().map(|(path, text)| (path.to_owned(), text.into()));
        Self::new(files.collect(), BTreeSet::new())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected digest was computed in Python.
    #[test]
    fn the_digest_is_pinned() {
        let tree = Tree::from_iter([("b/c.py", "é\n"), ("a.py", "")]);
        assert_eq!(
            tree.digest(),
            "9b2ede63fc809fdeb2c1efaa20f1494ac4791bcb2b6e855a4c1367d554c44688"
        );
    }
}
