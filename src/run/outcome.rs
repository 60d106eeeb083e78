//! What a run ends with.

use std::sync::Arc;

use super::model::Model;
use super::record::Stop;
use crate::case::{Case, Project, Scan};
use crate::provider::chat::Message;
use crate::score::summary::Summary;

/// The scores of a run, and everything that its reports are made from.
pub struct Outcome {
    pub(crate) summary: Summary,
    /// Sorted by id.
    pub(crate) cases: Vec<Case>,
    /// Sorted by id. Empty on a dataset of single files.
    pub(crate) projects: Vec<Arc<Project>>,
    /// In the order of `summary.scanners`.
    pub(crate) scans: Vec<Scan>,
    pub(crate) stop: Option<Stop>,
    pub(super) models: Vec<Model>,
    pub(super) warnings: Vec<String>,
}

impl Outcome {
    /// The figures, as `summary.json` holds them.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// What the command prints as warnings, such as why a recording is missing.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Why recording stopped early, if it did: a refused key, a spent budget and the like.
    pub fn stopped(&self) -> Option<&str> {
        self.stop.as_ref().map(Stop::reason)
    }

    /// The messages that a scanner was sent about a case. `None` for a result file.
    pub(crate) fn prompt(&self, scanner: &str, case: &Case) -> Option<Vec<Message>> {
        let model = self.models.iter().find(|model| model.name == scanner)?;
        Some(model.request(&model.first_question(&case.id, case.input(), 1).ok()??).messages)
    }
}
