//! `summary.json`: every figure of a run, as plain values.
//!
//! Rates are fractions, and an undefined value is `None`.

mod disagreement;
mod metric;
mod ranking;
mod scanner;
mod scores;

use std::cmp::Ordering;

use serde::Serialize;

pub use crate::case::RealVulnScores;
pub(crate) use disagreement::Disagreement;
pub(crate) use metric::{Merit, Metric};
pub use ranking::{Comparison, Ranked, Ranking};
pub use scanner::{Fixes, NameCount, ScannerSummary, StatusCounts, TriageScores};
pub use scores::{Interval, Located, Mean, Rule, Scores};

/// The scores of a run.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The version of this layout.
    pub format: u32,
    /// False if any answer is failed or missing.
    pub complete: bool,
    /// The rule that leads: `typed`, or `any` on a dataset with no CWEs.
    pub headline: Rule,
    /// The figure that the verdict goes by, such as `typed.owasp_score`.
    pub rank_by: String,
    /// The result in plain words.
    pub verdict: String,
    /// The result under each rule. The first is the one that `verdict` repeats.
    pub verdicts: Vec<RuleVerdict>,
    /// The share of flawed code that `precision_at_prevalence` assumes.
    pub prevalence: Option<f64>,
    /// The cases that were scored.
    pub dataset: DatasetSummary,
    /// One entry a scanner, in the order that they were given.
    pub scanners: Vec<ScannerSummary>,
    /// "always vulnerable" and "never vulnerable". In triage: "keep all", "dismiss all" and
    /// "the rule alone".
    pub baselines: Vec<ScannerSummary>,
    /// Leaderboards. Each ranks scanners only on cases that all of them have.
    pub rankings: Vec<Ranking>,
    /// Each two scanners that share cases, under each rule, the headline rule first.
    pub comparisons: Vec<Comparison>,
    /// Up to 1,000 findings that fit no label, those that most scanners share first.
    pub unlabelled: Vec<Unlabelled>,
    /// The config's `expect` gates.
    pub gates: Vec<GateResult>,
    /// Sentences that a reader of these scores should see.
    pub notes: Vec<String>,
}

impl Summary {
    /// Fills each comparison's lists of cases, for a caller that reads them as values.
    pub(crate) fn list_cases(&mut self) {
        for comparison in &mut self.comparisons {
            let list = |order| comparison.disagreement.cases(order).cloned().collect();
            (comparison.only_a_cases, comparison.only_b_cases) =
                (list(Ordering::Greater), list(Ordering::Less));
        }
    }
}

/// The cases that were scored.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct DatasetSummary {
    /// How many.
    pub cases: usize,
    /// How many of them are vulnerable.
    pub vulnerable: usize,
    /// How many projects they lie in. 0 on a dataset of single files.
    pub projects: usize,
    /// Where the cases are a scanner's alerts to triage, the file name of its log.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alerts: Option<String>,
    /// The dataset's name, where a config gives one.
    pub name: Option<String>,
    /// SHA-256 of the cases' ids, labels and shown code, where the code is known.
    pub digest: Option<String>,
    /// `raw` or `blind`, where the code is known.
    pub view: Option<String>,
    /// Whether helper code and settings were shown too.
    pub context: bool,
}

/// The result of a run, were it judged by one rule.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RuleVerdict {
    /// The rule.
    pub rule: Rule,
    /// The result in plain words.
    pub verdict: String,
    /// The notes that depend on the rule. Those of the first verdict are among the scanners' too.
    pub notes: Vec<String>,
}

/// Findings of one weakness at one place that fit no label: a false alarm, or a missing label.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Unlabelled {
    /// The project's id or, for a single file, the case's.
    pub project: String,
    /// The path inside the project.
    pub file: String,
    /// The first of their lines.
    pub line: Option<u32>,
    /// The first one's CWE.
    pub cwe: Option<u32>,
    /// The first one's name for the flaw.
    pub vulnerability: String,
    /// Whether the project has no such file.
    pub made_up: bool,
    /// The scanners that report it.
    pub scanners: Vec<String>,
}

/// One `expect` gate.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct GateResult {
    /// The scanner that it is about.
    pub scanner: String,
    /// Whether it held.
    pub passed: bool,
    /// What was expected and what was found.
    pub detail: String,
}
