//! Batches that are paid for but not yet collected. Each is a file in the cassette's `batches`
//! folder, written before the batch is submitted and removed once its replies are recorded.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Key, Question};
use crate::disk::{files, segments};
use crate::error::{Error, Result, json_cause};
use crate::provider::chat::Output;
use crate::provider::secrets::redact_extra;

const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct PendingBatch {
    format: u32,
    /// Our own name for the batch, by which it is found if the provider's reply is lost.
    pub intent: String,
    pub server: String,
    pub created: Timestamp,
    /// Empty until the provider names the batch. After a lost reply, every batch that may be it.
    pub ids: Vec<String>,
    /// The whole questions, so that replies are recorded even if the config changes meanwhile.
    pub items: BTreeMap<Key, PendingRequest>,
    #[serde(skip)]
    pub path: PathBuf,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct PendingRequest {
    pub case: String,
    pub question: Question,
    /// How the answer was asked for, which a descriptor may have decided.
    #[serde(default)]
    pub output: Option<Output>,
}

impl PendingRequest {
    pub fn new(case: &str, mut question: Question, output: Option<Output>) -> Self {
        redact_extra(&mut question.request.extra);
        Self { case: case.to_owned(), question, output }
    }
}

impl PendingBatch {
    pub fn new(cassette: &Path, server: &str, items: BTreeMap<Key, PendingRequest>) -> Self {
        let intent = segments::unique_name();
        let path = cassette.join("batches").join(format!("{intent}.json"));
        let (server, created) = (server.to_owned(), Timestamp::now());
        Self { format: FORMAT, intent, server, created, ids: Vec::new(), items, path }
    }

    pub fn all(cassette: &Path) -> Result<Vec<Self>> {
        files::list(&cassette.join("batches"))?.into_iter().map(Self::load).collect()
    }

    /// The keys that some batch will answer.
    pub fn keys(cassette: &Path) -> Result<HashSet<Key>> {
        Ok(Self::all(cassette)?.into_iter().flat_map(|batch| batch.items.into_keys()).collect())
    }

    fn load(path: PathBuf) -> Result<Self> {
        let batch: Self = serde_json::from_str(&files::read_text(&path, 1024 * files::MIB)?)
            .map_err(|cause| Error::at(&path, cause.line(), json_cause(&cause)))?;
        if batch.format > FORMAT {
            return Err(Error::in_file(&path, "it is in a newer format; use a newer vulneval"));
        }
        Ok(Self { path, ..batch })
    }

    pub fn save(&self) -> Result<()> {
        let json = serde_json::to_vec(self).map_err(|cause| Error::writing(&self.path, cause))?;
        files::replace_durably(&self.path, &json)
    }

    /// `git stash` and `git clean` take the file away, and without it the batch would be paid for
    /// again. It comes back under a new name, because `git stash pop` needs the old one.
    pub fn keep_in_place(&mut self) -> Result<()> {
        if self.path.exists() {
            return Ok(());
        }
        self.path.set_file_name(format!("{}.json", segments::unique_name()));
        self.save()
    }

    /// It is no error if another process has removed the file already.
    pub fn remove(&self) -> Result<()> {
        match fs::remove_file(&self.path) {
            Err(cause) if self.path.exists() => Err(Error::writing(&self.path, cause)),
            _ => Ok(()),
        }
    }
}
