//! Recorded results of checks and tests: a folder of segments, with one result a line.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::disk::segments::{self, Appender, Span, Versioned};
use crate::error::{Error, Result};
use crate::sync::locked;

/// What a ledger holds.
pub(super) trait Entry: Serialize + DeserializeOwned + Clone {
    /// The format that is written, and the newest that is read.
    const FORMAT: u32;

    /// Whether it takes the place of an earlier entry with its key.
    fn replaces(&self, _earlier: &Self) -> bool {
        false
    }
}

#[derive(Serialize, Deserialize)]
struct Line<T> {
    format: u32,
    key: String,
    /// For whoever reads the file. Only the key is matched.
    case: String,
    #[serde(flatten)]
    entry: T,
}

impl<T: Entry> Versioned for Line<T> {
    const FORMAT: u32 = T::FORMAT;

    fn format(&self) -> u32 {
        self.format
    }
}

pub(super) struct Ledger<T> {
    folder: PathBuf,
    /// The lowest format of any line.
    pub oldest_format: u32,
    entries: Mutex<HashMap<String, T>>,
    /// Made at the first new entry, so that a replay writes nothing.
    segment: Mutex<Option<Appender>>,
}

impl<T: Entry> Ledger<T> {
    pub fn open(folder: &Path) -> Result<Self> {
        let (entries, segment) = Default::default();
        let mut ledger =
            Self { folder: folder.to_owned(), oldest_format: T::FORMAT, entries, segment };
        for path in segments::list(folder)? {
            // A torn last line needs no warning: its result is missing, and free to get again.
            segments::read(&path, &mut Span::default(), |line: Line<T>, _| {
                ledger.oldest_format = ledger.oldest_format.min(line.format);
                ledger.take(&line.key, &line.entry);
                Ok(())
            })?;
        }
        Ok(ledger)
    }

    pub fn get(&self, key: &str) -> Option<T> {
        locked(&self.entries).get(key).cloned()
    }

    /// Writes a line at once, unless an earlier one would win over it.
    pub fn append(&self, key: String, case: &str, entry: T) -> Result<()> {
        if !self.take(&key, &entry) {
            return Ok(());
        }
        let line = Line { format: T::FORMAT, key, case: case.to_owned(), entry };
        let json =
            serde_json::to_string(&line).map_err(|cause| Error::writing(&self.folder, cause))?;
        match &mut *locked(&self.segment) {
            Some(segment) => segment.append(&json),
            none => none.insert(Appender::create(&self.folder)?).append(&json),
        }
    }

    /// Keeps the entry in memory, unless an earlier one wins over it. Returns whether it is kept.
    fn take(&self, key: &str, entry: &T) -> bool {
        let mut entries = locked(&self.entries);
        let counts = entries.get(key).is_none_or(|earlier| entry.replaces(earlier));
        if counts {
            entries.insert(key.to_owned(), entry.clone());
        }
        counts
    }
}

/// A key. Each part's length goes before it, so that no two lists of parts hash alike.
pub(super) fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.as_ref().len() as u64).to_be_bytes());
        hash.update(part);
    }
    hex::encode(hash.finalize())
}
