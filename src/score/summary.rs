//! `summary.json`: every figure of a run, as plain values.
//!
//! Rates are fractions, and an undefined value is `None`.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::case::{Setup, Spend};

/// A 95% interval: its low and high end.
pub type Interval = [f64; 2];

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
    /// The result in one plain sentence.
    pub verdict: String,
    /// The cases that were scored.
    pub dataset: DatasetSummary,
    /// One entry a scanner, in the order that they were given.
    pub scanners: Vec<ScannerSummary>,
    /// "always vulnerable" and "never vulnerable".
    pub baselines: Vec<ScannerSummary>,
    /// Leaderboards. Each ranks scanners only on cases that all of them have.
    pub rankings: Vec<Ranking>,
    /// Each two scanners that share cases, under each rule, the headline rule first.
    pub comparisons: Vec<Comparison>,
    /// The config's `expect` gates.
    pub gates: Vec<GateResult>,
    /// Sentences that a reader of these scores should see.
    pub notes: Vec<String>,
}

/// When a finding counts as flagging a case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rule {
    /// Any finding.
    Any,
    /// A finding of the case's weakness or a close relative.
    Typed,
    /// A finding with the case's own CWE.
    Exact,
}

impl Rule {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Any => "any",
            Self::Typed => "typed",
            Self::Exact => "exact",
        }
    }

    /// The rules that apply, the headline first.
    pub(crate) fn all(has_cwes: bool) -> &'static [Self] {
        if has_cwes { &[Self::Typed, Self::Any, Self::Exact] } else { &[Self::Any] }
    }

    fn pick<'a, T>(self, any: &'a T, typed: &'a Option<T>, exact: &'a Option<T>) -> Option<&'a T> {
        match self {
            Self::Any => Some(any),
            Self::Typed => typed.as_ref(),
            Self::Exact => exact.as_ref(),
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
    /// The dataset's name, where a config gives one.
    pub name: Option<String>,
    /// SHA-256 of the cases' ids, labels and shown code, where the code is known.
    pub digest: Option<String>,
    /// `raw` or `blind`, where the code is known.
    pub view: Option<String>,
    /// Whether helper code and settings were shown too.
    pub context: bool,
}

/// One scanner's scores, over all the cases that it has.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct ScannerSummary {
    /// Its name.
    pub name: String,
    /// The cases within its reach.
    pub cases: usize,
    /// Its answers, by status.
    pub status: StatusCounts,
    /// Scores when any finding counts.
    pub any: Scores,
    /// Scores when the finding must be of the case's weakness. `None` without CWEs.
    pub typed: Option<Scores>,
    /// Scores when the finding must have the case's own CWE. `None` without CWEs.
    pub exact: Option<Scores>,
    /// Answers that pass the notebook's fuzzy rule.
    pub fuzzy_type_matches: usize,
    /// Mean findings in an answer. It exposes a scanner that lists everything.
    pub findings_per_case: Option<f64>,
    /// The commonest names of findings that have no CWE and mean no known weakness.
    pub unmatched_names: Vec<NameCount>,
    /// What became of its fixes.
    pub fixes: Fixes,
    /// Tokens and cost.
    pub usage: Spend,
    /// How it was asked, if it is a model.
    pub setup: Option<Setup>,
    /// Sentences that a reader of its scores should see.
    pub notes: Vec<String>,
}

impl ScannerSummary {
    /// Its scores under the headline rule.
    pub fn headline(&self) -> &Scores {
        self.typed.as_ref().unwrap_or(&self.any)
    }

    /// Its scores under a rule, where that rule applies.
    pub fn scores(&self, rule: Rule) -> Option<&Scores> {
        rule.pick(&self.any, &self.typed, &self.exact)
    }
}

/// How many answers ended in each status.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StatusCounts {
    /// A verdict was read.
    pub answered: usize,
    /// The model or provider declined. Scored as no finding.
    pub refused: usize,
    /// The reply was cut off. Scored as no finding.
    pub truncated: usize,
    /// The reply held no verdict. Scored as no finding.
    pub unreadable: usize,
    /// The request failed. Not scored.
    pub failed: usize,
    /// There is no recording. Not scored.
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

/// A confusion matrix and what follows from it. Each `_ci` is the interval of its namesake.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are the standard metrics, under their usual names")]
pub struct Scores {
    pub tp: usize,
    pub fp: usize,
    pub tn: usize,
    #[serde(rename = "fn")]
    pub fn_: usize,
    pub tpr: Option<f64>,
    pub tpr_ci: Option<Interval>,
    pub fpr: Option<f64>,
    pub fpr_ci: Option<Interval>,
    pub precision: Option<f64>,
    pub precision_ci: Option<Interval>,
    pub accuracy: Option<f64>,
    pub accuracy_ci: Option<Interval>,
    pub f1: Option<f64>,
    pub f1_ci: Option<Interval>,
    pub mcc: Option<f64>,
    pub mcc_ci: Option<Interval>,
    /// The unweighted mean over categories of TPR − FPR.
    pub owasp_score: Option<f64>,
    pub owasp_score_ci: Option<Interval>,
    /// The share of pairs with both halves right, where cases are paired.
    pub pair_accuracy: Option<f64>,
    pub pair_accuracy_ci: Option<Interval>,
    /// The share of cases whose samples disagree, where there are several samples.
    pub flip_rate: Option<f64>,
    /// The same scores for each category. Empty inside a breakdown.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub categories: BTreeMap<String, Scores>,
    /// The same scores for each value of each `--by` column.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub by: BTreeMap<String, BTreeMap<String, Scores>>,
}

impl Scores {
    pub(crate) fn answers(&self) -> usize {
        self.tp + self.fp + self.tn + self.fn_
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

/// The fix funnel, over answers to vulnerable cases. `None` means that a step was not measured.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fixes {
    /// The scored answers to vulnerable cases: the top of the funnel.
    pub vulnerable: usize,
    /// A fix was offered.
    pub offered: usize,
    /// The code that it replaces really occurs in the source.
    pub quoted: Option<usize>,
    /// It applies and changes something.
    pub applies: Option<usize>,
    /// The result parses.
    pub parses: Option<usize>,
    /// The check shows that the code still works and the flaw is gone.
    pub verified: Option<usize>,
    /// The check could not build the result.
    pub does_not_build: Option<usize>,
    /// The code no longer does its job.
    pub breaks_behaviour: Option<usize>,
    /// The check still finds the flaw.
    pub still_vulnerable: Option<usize>,
    /// The check ran out of time.
    pub timed_out: Option<usize>,
    /// Answers to safe cases whose needless fix no longer passes the check.
    pub safe_broken: Option<usize>,
}

/// Scanners ranked on the cases that all of them have.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Ranking {
    /// The cases in words, such as "all 88 cases" or "the 44 python cases".
    pub scope: String,
    /// How many they are.
    pub cases: usize,
    /// Best first, by the headline rule's OWASP score. The baselines come last.
    pub entries: Vec<Ranked>,
}

/// One line of a [`Ranking`]. Its scores are on the ranking's cases alone.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Ranked {
    /// The scanner's name.
    pub name: String,
    /// Whether it is a baseline.
    pub baseline: bool,
    /// Scores under `any`.
    pub any: Scores,
    /// Scores under `typed`.
    pub typed: Option<Scores>,
    /// Scores under `exact`.
    pub exact: Option<Scores>,
}

impl Ranked {
    /// Its scores under the headline rule.
    pub fn headline(&self) -> &Scores {
        self.typed.as_ref().unwrap_or(&self.any)
    }

    /// Its scores under a rule, where that rule applies.
    pub fn scores(&self, rule: Rule) -> Option<&Scores> {
        rule.pick(&self.any, &self.typed, &self.exact)
    }
}

/// Two scanners, on the cases that both have.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// One scanner's name.
    pub a: String,
    /// The other's.
    pub b: String,
    /// The rule under which they are compared.
    pub rule: Rule,
    /// The cases that both have.
    pub cases: usize,
    /// Cases where only `a` is right (with repeats: right more often).
    pub only_a: usize,
    /// Cases where only `b` is right.
    pub only_b: usize,
    /// The exact two-sided McNemar p-value.
    pub p: f64,
    /// `a`'s OWASP score less `b`'s.
    pub owasp_score_difference: Option<f64>,
    /// Its interval.
    pub owasp_score_difference_ci: Option<Interval>,
    /// The ids of the `only_a` cases.
    pub only_a_cases: Vec<String>,
    /// The ids of the `only_b` cases.
    pub only_b_cases: Vec<String>,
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
