//! Letting a replay redact the keys that the recording did, although their variables are not set.
//!
//! For each of the user's keys that the code holds, recording leaves an empty file among the
//! cassettes, named by the key's length and 32 bits of its hash. That finds the key in the code
//! again, and is far too little to work it out.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::PathBuf;

use sha2::{Digest, Sha256};

use crate::case::Target;
use crate::disk::files;
use crate::error::{Error, Result};
use crate::provider::secrets::OwnKeys;
use crate::run::Eval;

impl Eval {
    /// Leaves a mark for each of the user's keys that the targets' code holds.
    pub(in crate::run) fn mark_keys_in(&self, targets: &[Target]) -> Result<()> {
        let (keys, folder) = (self.own_keys(), self.marks());
        let found = code_of(targets).into_iter().flat_map(|text| keys.found_in(text));
        for path in found.map(|key| folder.join(mark(key))).collect::<BTreeSet<_>>() {
            let written = fs::create_dir_all(&folder).and_then(|()| fs::write(&path, ""));
            written.map_err(|cause| Error::writing(&path, cause))?;
        }
        Ok(())
    }

    /// The keys among the user's variables, and the marked ones in the targets' code.
    pub(in crate::run) fn keys_to_redact(&self, targets: &[Target]) -> Result<OwnKeys> {
        let marks = files::list(&self.marks())?;
        let marks: HashSet<String> = marks.iter().map(|path| files::name_of(path)).collect();
        let lengths = marks.iter().filter_map(|mark| mark.split_once('-')?.0.parse().ok());
        let mut found = BTreeSet::<&str>::new();
        for length in lengths.collect::<BTreeSet<usize>>() {
            let stretches = code_of(targets).into_iter().flat_map(|text| stretches(text, length));
            found.extend(stretches.filter(|stretch| marks.contains(&mark(stretch))));
        }
        Ok(self.own_keys().and(OwnKeys::of(found.into_iter().collect())))
    }

    fn marks(&self) -> PathBuf {
        self.config.cassettes().join(".redacted")
    }
}

fn mark(key: &str) -> String {
    format!("{}-{}", key.len(), hex::encode(&Sha256::digest(key)[..4]))
}

/// The parts of a text that could be a key of this length: they have no space, and do not both
/// begin and end inside a word.
fn stretches(text: &str, length: usize) -> impl Iterator<Item = &str> {
    text.split_whitespace().flat_map(move |word| {
        let is_edge =
            move |at: usize| !word.as_bytes().get(at).is_some_and(u8::is_ascii_alphanumeric);
        let starts = 0..(word.len() + 1).saturating_sub(length);
        let starts = starts.filter(move |at| *at == 0 || is_edge(at - 1) || is_edge(at + length));
        starts.filter_map(move |at| word.get(at..at + length))
    })
}

/// All the text of the targets. A project's is there once, however many targets lie in it.
fn code_of(targets: &[Target]) -> Vec<&str> {
    let (subjects, mut seen) = (targets.iter().map(|target| &target.subject), HashSet::new());
    let distinct = subjects.filter(|it| it.project_id().is_none_or(|id| seen.insert(id)));
    distinct.flat_map(|subject| subject.texts()).collect()
}
