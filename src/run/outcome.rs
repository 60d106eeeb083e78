//! What a run ends with.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;

use super::driver::Conversation;
use super::model::Model;
use super::transcript::{self, Entry};
use crate::case::{Attempt, Run, Scan};
use crate::cassette::{Cassette, Key, Question};
use crate::dataset::alerts::AlertLog;
use crate::provider::chat::{Message, Output};
use crate::provider::secrets::OwnKeys;
use crate::record::Stop;
use crate::score::Rule;
use crate::summary::Summary;
use crate::sync::locked;

/// The scores of a run, and everything that its reports are made from.
pub struct Outcome {
    pub(crate) summary: Summary,
    /// Judged, and with its scans in the order of `summary.scanners`.
    pub(crate) run: Run,
    /// In triage, the logs that the targets come from.
    pub(crate) alert_logs: Vec<AlertLog>,
    pub(crate) stop: Option<Stop>,
    /// The rows of the earlier run that it was held against.
    pub(crate) baseline: Option<PathBuf>,
    /// What no report may show.
    pub(crate) own_keys: OwnKeys,
    pub(super) models: Vec<(Model, Replay)>,
    pub(super) warnings: Vec<String>,
}

/// What a replay needs to know of the recording before it.
#[derive(Debug, Default)]
pub(crate) struct Recap {
    /// If so, the replay does not explain why recordings are missing.
    pub was_live: bool,
    /// Why each failed request failed, in the provider's words.
    pub failed: HashMap<Key, String>,
    pub stop: Option<Stop>,
    /// By model name, the cassettes as far as the recording has indexed them.
    pub(super) cassettes: Mutex<HashMap<String, Cassette>>,
}

impl Recap {
    /// A model's cassette, with as much of its index as is made already.
    pub(super) fn cassette(&self, model: &Model) -> Cassette {
        let indexed = locked(&self.cassettes).remove(&model.name);
        indexed.unwrap_or_else(|| model.cassette())
    }
}

/// What is kept of a model's replay, for showing what the model was sent.
pub(super) struct Replay {
    pub cassette: Cassette,
    /// For each target, the `output` that its first sample was recorded with, if that is known.
    pub outputs: Vec<Option<Output>>,
}

impl Outcome {
    /// Whether recording could add an answer, which it cannot to a result file.
    pub(crate) fn lacks_recordings(&self) -> bool {
        let mut scanners = self.summary.scanners.iter();
        let is_model = |name: &String| self.models.iter().any(|(model, _)| model.name == *name);
        scanners.any(|scanner| scanner.status.without_reply() > 0 && is_model(&scanner.name))
            || !(self.models.is_empty() || self.run.settings.unfetched.is_empty())
    }

    /// The figures, as `summary.json` holds them.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The ids of the cases that a scanner flags under the headline rule, once for each sample
    /// that does. It is empty for a name that is not among the summary's scanners.
    pub fn flagged(&self, scanner: &str) -> Vec<&str> {
        let (cases, scans) = (self.run.cases(), self.run.scans.iter());
        let rule = |scan: &Scan| if scan.is_yes_or_no { Rule::Any } else { self.summary.headline };
        let rows = scans
            .filter(|scan| scan.name == scanner)
            .flat_map(|scan| scan.rows.iter().filter(move |row| row.judgement.flags(rule(scan))));
        rows.map(|row| cases[row.case].label.id.as_str()).collect()
    }

    /// What the command prints as warnings, such as why a recording is missing.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Why recording stopped early, if it did: a refused key, a spent budget and the like.
    pub fn stopped(&self) -> Option<&str> {
        self.stop.as_ref().map(Stop::reason)
    }

    /// The messages that a scanner was sent about a target. `None` for a result file.
    pub(crate) fn prompt(&self, scanner: &str, target: usize) -> Option<Vec<Message>> {
        let (model, replay) = self.models.iter().find(|(model, _)| model.name == scanner)?;
        let question = model.first_question(&self.run.targets[target], 1);
        Some(as_sent(model, question.ok()??, *replay.outputs.get(target)?))
    }

    /// The conversation behind an attempt, as far as it is recorded. It is read from the cassette
    /// now. `None` for a result file.
    pub(crate) fn transcript(&self, scanner: &str, attempt: &Attempt) -> Option<Vec<Entry>> {
        let (model, Replay { cassette, .. }) =
            self.models.iter().find(|(model, _)| model.name == scanner)?;
        let &Attempt { target, sample, .. } = attempt;
        let question = model.first_question(&self.run.targets[target], sample).ok()??;
        let conversation =
            Conversation::resume(model, cassette, &self.run.targets, target, sample).ok()?;
        let prompt = as_sent(model, question, conversation.output());
        Some(transcript::of(prompt, conversation, cassette))
    }
}

/// The messages that brought a reply. They depend on `output`, which a descriptor may have chosen
/// otherwise than it would today.
fn as_sent(model: &Model, mut question: Question, then: Option<Output>) -> Vec<Message> {
    question.request.output = then.or(question.request.output);
    model.request(&question).messages
}
