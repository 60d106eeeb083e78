//! The figures that one scanner gets under one rule, as `summary.json` holds them.

use std::collections::BTreeMap;

use serde::Serialize;

use super::stats::square;
use crate::score::{ByRule, Rule, TriageScores};

/// A 95% interval: its low and high end.
pub type Interval = [f64; 2];

/// A measured value, with its interval where it has one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Figure {
    pub value: f64,
    pub interval: Option<Interval>,
}

impl Figure {
    /// An endless interval counts as none.
    pub fn new(value: f64, interval: Interval) -> Self {
        Self { value, interval: interval.iter().all(|end| end.is_finite()).then_some(interval) }
    }

    /// The one test of significance.
    pub fn leaves_out_zero(&self) -> bool {
        self.interval.is_some_and(|[low, high]| low > 0.0 || high < 0.0)
    }

    pub fn negated(self) -> Self {
        // Taking from zero gives no −0.
        let interval = self.interval.map(|[low, high]| [0.0 - high, 0.0 - low]);
        Self { value: 0.0 - self.value, interval }
    }

    /// This figure less another, as if the two were independent (Newcombe's interval).
    pub fn less(self, other: Self) -> Option<Self> {
        let ([low, high], [other_low, other_high]) = (self.interval?, other.interval?);
        let reach = |a: f64, b: f64| (square(self.value - a) + square(other.value - b)).sqrt();
        let value = self.value - other.value;
        Some(Self::new(value, [value - reach(low, other_high), value + reach(high, other_low)]))
    }
}

/// A confusion matrix and what follows from it. It counts each case once for each sample. A value
/// is undefined where it would divide by zero, as precision does with no finding.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Scores {
    /// Flaws that it flags.
    pub tp: usize,
    /// Safe cases that it flags, or gives no verdict on.
    pub fp: usize,
    /// Safe cases that it clears.
    pub tn: usize,
    /// Flaws that it misses, or gives no verdict on.
    #[serde(rename = "fn")]
    pub fn_: usize,
    /// TP / (TP + FN): the share of flaws that it finds, also called recall.
    pub tpr: Option<f64>,
    /// Its interval.
    pub tpr_ci: Option<Interval>,
    /// FP / (FP + TN).
    pub fpr: Option<f64>,
    /// Its interval.
    pub fpr_ci: Option<Interval>,
    /// TP / (TP + FP).
    pub precision: Option<f64>,
    /// Its interval.
    pub precision_ci: Option<Interval>,
    /// The share of answers that are right.
    pub accuracy: Option<f64>,
    /// Its interval.
    pub accuracy_ci: Option<Interval>,
    /// 2 TP / (2 TP + FP + FN).
    pub f1: Option<f64>,
    /// Its interval.
    pub f1_ci: Option<Interval>,
    /// The Matthews correlation.
    pub mcc: Option<f64>,
    /// Its interval.
    pub mcc_ci: Option<Interval>,
    /// The unweighted mean of TPR − FPR over the categories that have both labels.
    pub owasp_score: Option<f64>,
    /// Its interval.
    pub owasp_score_ci: Option<Interval>,
    /// TPR − FPR, pooled over all categories.
    pub informedness: Option<f64>,
    /// Its interval.
    pub informedness_ci: Option<Interval>,
    /// What became of every finding, where labels have places. `None` for a baseline other than
    /// the sprayer, and for a breakdown that splits a project.
    pub located: Option<Located>,
    /// The area under the ROC curve, where answers give a confidence. A tie counts half. Where an
    /// answer gives none, its verdict stands in as 1 or 0.
    pub auc: Option<f64>,
    /// Its interval.
    pub auc_ci: Option<Interval>,
    /// The lowest miss rate of a threshold on the confidence whose FPR is at most 0.5%
    /// (PrimeVul's VD-S).
    pub vd_s: Option<f64>,
    /// The ROC curve as FPR and TPR, from (0, 0) to (1, 1), thinned to about 200 points. Empty
    /// without confidences, and inside a breakdown.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub roc: Vec<[f64; 2]>,
    /// The precision on code of which the share `prevalence` is flawed. Its interval joins the
    /// worst and the best ends of the two rates' intervals.
    pub precision_at_prevalence: Option<f64>,
    /// Its interval.
    pub precision_at_prevalence_ci: Option<Interval>,
    /// On such code, the false alarms to read for each true finding.
    pub false_alarms_per_true_finding: Option<f64>,
    /// US dollars for each true positive. `None` on a part of the scanner's cases.
    pub cost_per_true_finding: Option<f64>,
    /// The share of pairs with both halves right. A pair is one vulnerable and one safe case.
    pub pair_accuracy: Option<f64>,
    /// Its interval.
    pub pair_accuracy_ci: Option<Interval>,
    /// The share of cases whose samples disagree, where there are several samples.
    pub flip_rate: Option<f64>,
    /// The same scores for each category. Empty inside a breakdown.
    /// With over 100 categories, `summary.json` gives them only under `scanners`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub categories: BTreeMap<String, Scores>,
    /// The same scores for each value of each `--by` column. Cases with no value are `(none)`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub by: BTreeMap<String, BTreeMap<String, Scores>>,
}

impl Scores {
    pub(crate) fn answers(&self) -> usize {
        self.tp + self.fp + self.tn + self.fn_
    }
}

/// Scores that count every finding, and not only those at a label.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Located {
    /// True and false positives, repeats and unlabelled findings together.
    pub findings: usize,
    /// Findings at a case that another one flags already. They neither help nor hurt.
    pub repeats: usize,
    /// Findings that fit no label.
    pub unlabelled: usize,
    /// The unlabelled findings in a file that the project lacks, where its files were read.
    pub made_up: usize,
    /// TP / (TP + FP + unlabelled).
    pub precision: Option<f64>,
    /// Its interval.
    pub precision_ci: Option<Interval>,
    /// 2 TP / (2 TP + FP + unlabelled + FN).
    pub f1: Option<f64>,
    /// Its interval.
    pub f1_ci: Option<Interval>,
    /// Whether an unlabelled finding may be a true one, as it may unless its project is `complete`.
    pub lower_bound: bool,
}

/// What one of the user's scorers gave.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Mean {
    /// The answers that it gave a value.
    pub answers: usize,
    /// The mean of those values.
    pub mean: Option<f64>,
    /// Its interval.
    pub mean_ci: Option<Interval>,
    /// The same for each category. Empty inside a breakdown.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub categories: BTreeMap<String, Mean>,
    /// The same for each value of each `--by` column.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub by: BTreeMap<String, BTreeMap<String, Mean>>,
}

/// One line of a ranking. Its scores are on the ranking's cases alone. Their intervals are widened
/// for the number of scanners, so the leader's holds although it was picked for being the highest.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Ranked {
    /// The scanner's name.
    pub name: String,
    /// Whether it is a baseline.
    pub baseline: bool,
    /// The figure that it is ranked by.
    pub value: Option<f64>,
    /// Its interval.
    pub value_ci: Option<Interval>,
    /// Scores under `any`.
    pub any: Scores,
    /// Scores under `typed`.
    pub typed: Option<Scores>,
    /// Scores under `exact`.
    pub exact: Option<Scores>,
    /// What each of the user's scorers gave, by its name.
    pub scores: BTreeMap<String, Mean>,
    /// The figure that it is ranked by, were the ranking under each rule.
    #[serde(skip)]
    pub(crate) figures: ByRule<Option<Figure>>,
    #[serde(skip)]
    pub(crate) triage: Option<TriageScores>,
}

impl Ranked {
    /// Its scores under the headline rule.
    pub fn headline(&self) -> &Scores {
        self.typed.as_ref().unwrap_or(&self.any)
    }

    /// Its scores under a rule, where that rule applies.
    pub fn scores(&self, rule: Rule) -> Option<&Scores> {
        ByRule([Some(&self.any), self.typed.as_ref(), self.exact.as_ref()])[rule]
    }
}
