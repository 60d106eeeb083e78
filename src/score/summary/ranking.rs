//! Scanners side by side: leaderboards, and comparisons of two.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use serde::Serialize;

use super::disagreement::Disagreement;
use super::metric::{Merit, Metric};
use super::scores::{Interval, Mean, Rule, Scores};

/// Scanners ranked on the cases that all of them have.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Ranking {
    /// The cases in words, such as "all 88 cases" or "the 44 python cases".
    pub scope: String,
    /// How many they are.
    pub cases: usize,
    /// How many projects they lie in. 0 on a dataset of single files.
    pub projects: usize,
    /// The figure that it goes by, such as `typed.owasp_score`.
    pub rank_by: String,
    /// The rule that it goes by.
    pub rule: Rule,
    /// How many of its cases enter that figure.
    pub rests_on: usize,
    /// Best first. The baselines come last.
    pub entries: Vec<Ranked>,
    #[serde(skip)]
    pub(crate) metric: Metric,
    /// The `rests_on` cases in words.
    #[serde(skip)]
    pub(crate) counted_scope: String,
}

impl Ranking {
    /// The figure that an entry is ranked by, were the ranking under this rule.
    pub(crate) fn merit(&self, entry: &Ranked, rule: Rule) -> Option<Merit> {
        self.metric.read(entry.scores(rule)?, &entry.scores)
    }

    /// The scanners without the baselines, best first under this rule.
    pub(crate) fn order(&self, rule: Rule) -> Vec<&Ranked> {
        let mut order: Vec<&Ranked> = self.entries.iter().filter(|entry| !entry.baseline).collect();
        order.sort_by(|a, b| self.compare(a, b, rule));
        order
    }

    /// Sorts the scanners by its own rule. The baselines must stand after them.
    pub(crate) fn sort(&mut self) {
        let mut entries = std::mem::take(&mut self.entries);
        let scanners = entries.partition_point(|entry| !entry.baseline);
        entries[..scanners].sort_by(|a, b| self.compare(a, b, self.rule));
        self.entries = entries;
    }

    fn compare(&self, a: &Ranked, b: &Ranked, rule: Rule) -> Ordering {
        // Adding zero turns −0 into 0, which sorting would tell apart.
        let height = |entry: &Ranked| {
            self.merit(entry, rule).map_or(f64::MIN, |merit| self.metric.sign() * merit.value + 0.0)
        };
        height(b).total_cmp(&height(a)).then_with(|| a.name.cmp(&b.name))
    }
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
    /// What each of the user's scorers gave, by its name.
    pub scores: BTreeMap<String, Mean>,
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
    /// On projects, those where `a` makes fewer mistakes. Twin projects count as one.
    pub projects_a: Option<usize>,
    /// Those where `b` does.
    pub projects_b: Option<usize>,
    /// The exact two-sided McNemar p-value: of those projects, or else of the cases.
    pub p: f64,
    /// The figure that they are compared by, such as `typed.owasp_score`.
    pub rank_by: String,
    /// `a`'s figure less `b`'s.
    pub difference: Option<f64>,
    /// Its interval.
    pub difference_ci: Option<Interval>,
    /// The scanner whose lead is significant, if one's is.
    pub winner: Option<String>,
    /// If none's is, roughly how many more cases like these would make it so.
    pub more_cases: Option<usize>,
    /// `a`'s OWASP score less `b`'s.
    pub owasp_score_difference: Option<f64>,
    /// Its interval.
    pub owasp_score_difference_ci: Option<Interval>,
    /// The ids of the `only_a` cases.
    #[serde(skip)]
    pub only_a_cases: Vec<String>,
    /// The ids of the `only_b` cases.
    #[serde(skip)]
    pub only_b_cases: Vec<String>,
    /// It writes those two lists, which stay empty until [`super::Summary::list_cases`].
    #[serde(flatten)]
    pub(crate) disagreement: Disagreement,
    #[serde(skip)]
    pub(crate) metric: Metric,
}

impl Comparison {
    pub(crate) fn winner(&self) -> Option<&str> {
        self.winner.as_deref()
    }
}
