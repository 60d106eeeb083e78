//! Cassettes: one folder of recordings for each model, read through an index of keys.
//!
//! Each line of a segment is a [`Recording`]: a [`Question`], its [`Key`] and the raw reply. The
//! answer is read from the reply at each replay, so a better reader costs nothing. Beside the
//! segments are `batches/`, for batches that are under way, and `.locks/`, which git ignores.

mod fingerprint;
mod key;
pub(crate) mod lock;
mod miss;
mod modules;
pub(crate) mod pending;
mod recording;
#[cfg(test)]
mod tests;
pub(crate) mod upkeep;
mod writer;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use jiff::Timestamp;

use crate::disk::segments::{self, Span};
use crate::error::{Error, Result};
use crate::provider::Occasion;
use crate::provider::chat::Reply;
pub(crate) use fingerprint::{Command, Fingerprint};
pub(crate) use key::{Key, Question};
pub(crate) use recording::{GatewayTurn, LaterTurn, Recording, StoredRequest};
use recording::{IndexFields, ReplayFields};
pub(crate) use writer::Writer;

/// The folder of one model's recordings. Two names may share one, as keys tell them apart.
pub(crate) fn folder(root: &Path, provider: &str, model: &str) -> PathBuf {
    let portable = |name: &str| -> String {
        let kept = |(index, c): (usize, char)| match c {
            '.' if index > 0 && index + 1 < name.len() => c,
            'a'..='z' | 'A'..='Z' | '0'..='9' | '-' => c,
            _ => '_',
        };
        name.char_indices().map(kept).take(200).collect()
    };
    root.join(portable(provider)).join(portable(model))
}

#[derive(Debug, Clone)]
pub(crate) struct Cassette {
    folder: PathBuf,
    /// How far each segment has been read.
    segments: BTreeMap<Arc<Path>, Span>,
    /// A `HashMap` of values this large would take half as much again.
    index: IndexMap<Key, Entry>,
    /// The command that answers, if one does. Recordings that do not fit it stay out of `index`.
    command: Option<Arc<Command>>,
    /// For each key of such a recording, what has changed since it was made.
    outdated: HashMap<Key, String>,
}

#[derive(Debug, Clone)]
struct Entry {
    time: Timestamp,
    segment: Arc<Path>,
    span: Span,
    case: Arc<String>,
    origin: Arc<Origin>,
}

/// What gave a recorded reply.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    pub server: String,
    pub revision: Option<String>,
    pub fingerprint: Option<Fingerprint>,
}

impl Entry {
    /// Of two recordings with one key, the earlier is used. Ties go the same way on every machine.
    fn seniority(&self) -> (Timestamp, &Path, u64) {
        (self.time, &self.segment, self.span.start)
    }

    /// The whole line. It is an error if its key is not that of its request.
    fn recording(&self) -> Result<Recording> {
        let mut recording: Recording = segments::read_at(&self.segment, self.span)?;
        recording
            .check_key()
            .map_err(|problem| Error::at(&self.segment, self.span.line, problem))?;
        recording.reply.occasion = self.occasion();
        Ok(recording)
    }

    fn occasion(&self) -> Occasion {
        Occasion::new(self.time, &self.origin.server)
    }
}

impl Cassette {
    /// An empty index; [`Self::refresh`] fills it. With a `command`, it takes only the recordings
    /// which that command, as it is now, may have made.
    pub fn new(folder: PathBuf, command: Option<Arc<Command>>) -> Self {
        let (segments, index, outdated) = Default::default();
        Self { folder, segments, index, command, outdated }
    }

    /// Indexes what has been appended since the last call. Returns warnings about torn lines.
    pub fn refresh(&mut self) -> Result<Vec<String>> {
        if self.is_stale() {
            *self = Self::new(self.folder.clone(), self.command.take());
        }
        let paths = segments::list(&self.folder)?.into_iter();
        paths.filter_map(|path| self.index_segment(path).transpose()).collect()
    }

    /// Whether a segment has lost lines since it was indexed, as it does when it is pruned.
    pub fn is_stale(&self) -> bool {
        let length = |path| fs::metadata(path).map_or(0, |file| file.len());
        self.segments.iter().any(|(path, last)| length(path) < last.end)
    }

    fn index_segment(&mut self, path: PathBuf) -> Result<Option<String>> {
        let segment: Arc<Path> = path.into();
        let last = self.segments.entry(segment.clone()).or_default();
        if fs::metadata(&segment).is_ok_and(|file| file.len() <= last.end) {
            return Ok(None);
        }
        // Many recordings have one case, and nearly all one origin.
        let (mut cases, mut origins) = (HashSet::new(), HashSet::new());
        let read = segments::read(&segment, last, |head: IndexFields, span| {
            let IndexFields { key, case, time, server, revision, fingerprint, .. } = head;
            let then_and_now = fingerprint.as_ref().zip(self.command.as_ref());
            if let Some(change) = then_and_now.and_then(|(then, now)| now.change_since(then)) {
                self.outdated.insert(key, change.to_owned());
                return Ok(());
            }
            let origin = shared(&mut origins, Origin { server, revision, fingerprint });
            let case = shared(&mut cases, case);
            let entry = Entry { time, segment: segment.clone(), span, case, origin };
            // A recording without a fingerprint may be from an older command, so one with it wins.
            let is_unproven = |e: &Entry| self.command.is_some() && e.origin.fingerprint.is_none();
            let wins_over = |known: &Entry| {
                (is_unproven(&entry), entry.seniority()) < (is_unproven(known), known.seniority())
            };
            if self.index.get(&key).is_none_or(wins_over) {
                self.index.insert(key, entry);
            }
            Ok(())
        });
        // Another process removes its segment again if it recorded nothing.
        if read.is_err() && fs::symlink_metadata(&segment).is_err() { Ok(None) } else { read }
    }

    pub fn has(&self, key: &Key) -> bool {
        self.index.contains_key(key)
    }

    /// The ids of the cases that have some recording.
    pub fn cases(&self) -> HashSet<&str> {
        self.index.values().map(|entry| entry.case.as_str()).collect()
    }

    pub fn server(&self, key: &Key) -> Option<&str> {
        self.origin(key).map(|origin| origin.server.as_str())
    }

    /// When the recording that is used for this key was made.
    pub fn time(&self, key: &Key) -> Option<Timestamp> {
        self.index.get(key).map(|entry| entry.time)
    }

    pub fn origin(&self, key: &Key) -> Option<&Origin> {
        self.index.get(key).map(|entry| &*entry.origin)
    }

    /// The origin of each recording.
    pub fn origins(&self) -> impl Iterator<Item = &Origin> {
        self.index.values().map(|entry| &*entry.origin)
    }

    /// A whole line, where [`Self::reply`] is not enough.
    pub fn recording(&self, key: &Key) -> Result<Option<Recording>> {
        self.index.get(key).map(Entry::recording).transpose()
    }

    /// Every key that it has.
    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.index.keys()
    }

    pub fn reply(&self, key: &Key) -> Result<Option<Reply>> {
        let Some(entry) = self.index.get(key) else { return Ok(None) };
        let line: ReplayFields = segments::read_at(&entry.segment, entry.span)?;
        if line.key != *key {
            let segment = entry.segment.display();
            return Err(Error::stopped(format!("{segment} changed while it was read; run again")));
        }
        Ok(Some(Reply { occasion: entry.occasion(), ..line.reply }))
    }
}

/// Shares one allocation among equal values.
fn shared<T: Eq + std::hash::Hash>(known: &mut HashSet<Arc<T>>, value: T) -> Arc<T> {
    known.get(&value).cloned().unwrap_or_else(|| {
        let value = Arc::new(value);
        known.insert(value.clone());
        value
    })
}
