//! Everything that is known of one scanner.

use std::collections::BTreeMap;

use serde::Serialize;

use super::ReviewScores;
use crate::case::{RealVulnScores, Setup, Spend};
use crate::note::NoteCode;
use crate::score::compare::changes::Changes;
use crate::score::{ByRule, Fixes, Mean, Rule, Scores, TriageScores};

/// One scanner's scores, over all the cases that it has. To compare scanners, read a ranking.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct ScannerSummary {
    /// Its name. A vote's ends in `@vote`.
    pub name: String,
    /// The cases within its reach.
    pub cases: usize,
    /// The projects within its reach. 0 on a dataset of single files.
    pub projects: usize,
    /// The most answers that it has to one case.
    pub samples: usize,
    /// Whether it says only yes or no, and so cannot name a weakness.
    pub yes_or_no: bool,
    /// Its answers, by status. A project has one answer for each sample, whatever its cases.
    pub status: StatusCounts,
    /// Scores when any finding counts.
    pub any: Scores,
    /// Scores when the finding must be of the case's weakness. `None` without CWEs.
    pub typed: Option<Scores>,
    /// Scores when the finding must have the case's own CWE. `None` without CWEs.
    pub exact: Option<Scores>,
    /// Scores by RealVuln's own rule, on that dataset only.
    pub realvuln: Option<RealVulnScores>,
    /// In triage, what it does to the alerts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub triage: Option<TriageScores>,
    /// Its figures from the rulings, where findings are reviewed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<ReviewScores>,
    /// What each of the user's scorers gave, by its name.
    pub scores: BTreeMap<String, Mean>,
    /// For an agent, how many of its true positives and misses are of flaws whose lines it read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flaws_seen: Option<usize>,
    /// Answers that pass the fuzzy rule of LLM_code_scanning_evals: fuzzywuzzy's `partial_ratio` of
    /// the category and the finding's name is over 80. It serves only to reproduce old results.
    pub fuzzy_type_matches: usize,
    /// Mean findings in an answer. It exposes a scanner that lists everything.
    pub findings_per_case: Option<f64>,
    /// The ten commonest names of findings that have no CWE and mean no known weakness.
    pub unmatched_names: Vec<NameCount>,
    /// What became of its fixes.
    pub fixes: Fixes,
    /// What changed since the earlier run, if there is one and it has this scanner.
    pub against: Option<Changes>,
    /// Tokens and cost.
    pub usage: Spend,
    /// How it was asked, if it is a model.
    pub setup: Option<Setup>,
    /// Sentences that a reader of its scores should see.
    pub notes: Vec<String>,
    /// The code of each of those notes, in the same order.
    pub note_codes: Vec<NoteCode>,
}

impl ScannerSummary {
    /// Its scores under the headline rule.
    pub fn headline(&self) -> &Scores {
        self.typed.as_ref().unwrap_or(&self.any)
    }

    /// Its scores under a rule, where that rule applies.
    pub fn scores(&self, rule: Rule) -> Option<&Scores> {
        ByRule([Some(&self.any), self.typed.as_ref(), self.exact.as_ref()])[rule]
    }
}

/// How many answers ended in each status.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StatusCounts {
    /// A verdict was read.
    pub answered: usize,
    /// The model or provider declined. Scored as wrong.
    pub refused: usize,
    /// The reply was cut off. Scored as wrong.
    pub truncated: usize,
    /// The reply held no verdict. Scored as wrong.
    pub unreadable: usize,
    /// The request failed. Not scored.
    pub failed: usize,
    /// There is no recording, or no log. Not scored.
    pub missing: usize,
}

impl StatusCounts {
    /// Replies that hold no verdict.
    pub(crate) fn without_answer(&self) -> usize {
        self.refused + self.truncated + self.unreadable
    }

    pub(crate) fn without_reply(&self) -> usize {
        self.failed + self.missing
    }
}

/// A name, and how often it was given.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct NameCount {
    /// The name as the scanner wrote it.
    pub name: String,
    /// The findings that have it.
    pub count: usize,
}
