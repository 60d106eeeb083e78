//! An answer: a reply or a result file, understood.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use strum::{IntoStaticStr, VariantArray};

use super::cwe::Cwe;
use super::{FlowStep, Patch, Severity};

/// How the question about one target ended.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Status {
    Answered,
    Refused,
    Truncated,
    Unreadable,
    Failed,
    #[default]
    Missing,
}

impl Status {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether there was a reply, and so a place in the confusion matrix.
    pub fn is_scored(self) -> bool {
        !matches!(self, Self::Failed | Self::Missing)
    }
}

/// One flaw that a scanner reports. Text is verbatim, and empty where none was given.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Finding {
    pub vulnerability: String,
    pub cwe: Option<Cwe>,
    /// Further CWEs, from scanners that give several for one finding.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_cwes: Vec<Cwe>,
    pub vulnerable_code: String,
    pub code_fix: String,
    /// What the scanner says of it: a model's comment, or a tool's message.
    pub comment: String,
    /// That comment, once it is withheld. Only the review page shows it.
    #[serde(skip)]
    pub withheld_comment: String,
    /// The path inside the project.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub file: String,
    /// Its first line, counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// Its last line, where its region has several. [`Finding::lines`] gives both ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_line: Option<u32>,
    /// Whether no quote may move those lines: a tool counted them, or an earlier run settled them.
    #[serde(skip, default = "settled_by_earlier_run")]
    pub is_line_settled: bool,
    /// The id of the tool's rule. A model has none.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub rule: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    /// The steps from source to sink, where the scanner gives them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flow: Vec<FlowStep>,
    /// How likely the code is flawed, from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extra: Extra,
}

/// A finding that is read back from a run's results had its lines settled by that run.
fn settled_by_earlier_run() -> bool {
    true
}

/// The fields that vulneval gives no meaning. They are boxed because most answers have none.
pub(crate) type Extra = Option<Box<Map<String, Value>>>;

impl Finding {
    /// The first and last line of its region.
    pub fn lines(&self) -> Option<(u32, u32)> {
        self.line.map(|first| (first, self.end_line.unwrap_or(first).max(first)))
    }

    /// Drops all that could quote its file. A scanner's log may reach a file that no model is
    /// shown, and a secret in it must not end up in the reports.
    ///
    /// Its name goes too, since some logs have only a message for that. `meant` is the weakness that
    /// the name stood for.
    pub fn withhold(&mut self, meant: Option<Cwe>) {
        (self.cwe, self.vulnerability) = (self.cwe.or(meant), self.rule.clone());
        self.withheld_comment += &self.comment;
        (self.vulnerable_code, self.code_fix, self.comment) = Default::default();
        (self.flow, self.extra) = Default::default();
    }

    /// One that has these CWEs, and nothing else.
    pub fn of_cwes(cwes: &[Cwe]) -> Self {
        let other_cwes = cwes.iter().skip(1).copied().collect();
        Self { cwe: cwes.first().copied(), other_cwes, ..Self::default() }
    }
}

/// A reply, understood.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Answer {
    pub status: Status,
    /// Empty for safe code, and unless the status is `Answered`.
    pub findings: Vec<Finding>,
    /// The fields that came with a "No" verdict. They are no finding, but the notebook shows
    /// them and applies its fuzzy rule to them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dismissed: Option<Box<Finding>>,
    /// Its fix under `task: fix`, or whatever a workspace command changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<Box<Patch>>,
    /// What the model or provider said, kept only where no answer could be read.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reply: String,
    /// How likely the code is flawed, from 0 to 1, where that stands beside the findings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extra: Extra,
}

impl Answer {
    pub fn answered(mut findings: Vec<Finding>) -> Self {
        // A run may hold very many answers.
        findings.shrink_to_fit();
        Self { status: Status::Answered, findings, ..Self::default() }
    }

    /// A yes or no, with one finding's fields beside it.
    pub fn single(found: bool, fields: Finding) -> Self {
        if found {
            return Self::answered(vec![fields]);
        }
        let dismissed = (fields != Finding::default()).then(|| Box::new(fields));
        Self { dismissed, ..Self::answered(Vec::new()) }
    }

    /// The same answer with other findings.
    pub fn with_findings(&self, findings: Vec<Finding>) -> Self {
        let (dismissed, reply) = (self.dismissed.clone(), self.reply.clone());
        let (patch, extra) = (self.patch.clone(), self.extra.clone());
        Self { findings, dismissed, patch, reply, extra, ..*self }
    }

    /// An answer under `task: fix`. An empty patch offers no fix.
    pub fn with_patch(patch: Patch) -> Self {
        let is_empty = match &patch {
            Patch::Diff(text) => text.trim().is_empty(),
            Patch::Edits(edits) => edits.is_empty(),
        };
        Self { patch: (!is_empty).then(|| patch.into()), ..Self::answered(Vec::new()) }
    }

    pub fn with_status(status: Status, reply: impl Into<String>) -> Self {
        Self { status, reply: reply.into(), ..Self::default() }
    }
}
