//! Recorded verdicts: a folder of segments, one verdict a line.

use std::collections::HashMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::case::CheckResult;
use crate::support::error::{Error, Result};
use crate::support::segments::{self, Appender, Span, Versioned};

#[derive(Debug, Serialize, Deserialize)]
struct StoredResult {
    format: u32,
    key: String,
    /// For whoever reads the file. Only the key is matched.
    case: String,
    verdict: CheckResult,
}

impl Versioned for StoredResult {
    const FORMAT: u32 = 1;

    fn format(&self) -> u32 {
        self.format
    }
}

#[derive(Debug)]
pub(super) struct Store<'a> {
    folder: &'a Path,
    verdicts: HashMap<String, CheckResult>,
    /// Made at the first new verdict, so that a replay writes nothing.
    segment: Option<Appender>,
}

impl<'a> Store<'a> {
    /// Of two lines with one key, the earlier wins.
    pub fn open(folder: &'a Path) -> Result<Self> {
        let mut verdicts = HashMap::new();
        for path in segments::list(folder)? {
            // A torn last line needs no warning: its verdict is missing, and free to get again.
            segments::read(&path, &mut Span::default(), |line: StoredResult, _| {
                verdicts.entry(line.key).or_insert(line.verdict);
                Ok(())
            })?;
        }
        Ok(Self { folder, verdicts, segment: None })
    }

    pub fn get(&self, key: &str) -> Option<CheckResult> {
        self.verdicts.get(key).copied()
    }

    pub fn append(&mut self, key: &str, case: &str, verdict: CheckResult) -> Result<()> {
        let line = StoredResult {
            format: StoredResult::FORMAT,
            key: key.into(),
            case: case.into(),
            verdict,
        };
        let json = serde_json::to_string(&line).map_err(|e| Error::writing(self.folder, e))?;
        let segment = match &mut self.segment {
            Some(segment) => segment,
            none => none.insert(Appender::create(self.folder)?),
        };
        segment.append(&json)?;
        self.verdicts.insert(line.key, verdict);
        Ok(())
    }
}
