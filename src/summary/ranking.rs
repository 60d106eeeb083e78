//! A leaderboard.

use std::cmp::Ordering;

use serde::Serialize;

use crate::score::compare::rank::Contest;
use crate::score::grouping::Grouping;
use crate::score::{Metric, Ranked, Rule};
use crate::text::count;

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
}

impl Ranking {
    pub(super) fn new(grouping: &Grouping, contest: Contest, entries: Vec<Ranked>) -> Self {
        let Contest { shared, rests_on, metric, rule, .. } = contest;
        Self {
            scope: scope(grouping, &shared),
            cases: grouping.cases_in(&shared),
            projects: grouping.projects_in(&shared),
            rank_by: metric.path(rule),
            rule,
            rests_on,
            entries,
            metric,
        }
        .sorted()
    }

    /// Gives the entries their values, and sorts the scanners by those. The baselines must stand
    /// after the scanners.
    pub(super) fn sorted(mut self) -> Self {
        let Self { entries, metric, rule, .. } = &mut self;
        for entry in entries.iter_mut() {
            entry.value = entry.figures[*rule].map(|figure| figure.value);
            entry.value_ci = entry.figures[*rule].and_then(|figure| figure.interval);
        }
        let scanners = entries.partition_point(|entry| !entry.baseline);
        entries[..scanners].sort_by(|a, b| compare(metric, *rule, [a, b]));
        self
    }

    /// The scanners without the baselines, best first under this rule.
    pub(crate) fn order(&self, rule: Rule) -> Vec<&Ranked> {
        let mut order: Vec<&Ranked> = self.entries.iter().filter(|entry| !entry.baseline).collect();
        order.sort_by(|a, b| compare(&self.metric, rule, [a, b]));
        order
    }

    /// Whether it has more than one scanner.
    pub(crate) fn is_contest(&self) -> bool {
        self.entries.iter().filter(|entry| !entry.baseline).count() > 1
    }
}

fn compare(metric: &Metric, rule: Rule, [a, b]: [&Ranked; 2]) -> Ordering {
    // Adding zero turns −0 into 0, which sorting would tell apart.
    let height = |entry: &Ranked| {
        entry.figures[rule].map_or(f64::MIN, |figure| metric.sign() * figure.value + 0.0)
    };
    height(b).total_cmp(&height(a)).then_with(|| a.name.cmp(&b.name))
}

/// "all 88 cases", "the 44 python cases", "43 of the 44 python cases" or "85 of the 88 cases".
/// On projects, "all 796 cases in 26 projects".
fn scope(grouping: &Grouping, shared: &[bool]) -> String {
    let (cases, size) = (grouping.cases, grouping.cases_in(shared));
    let whole = match (size, cases.len()) {
        (1, 1) => Some("the 1 case".to_owned()),
        (size, all) => (size == all).then(|| format!("all {size} cases")),
    };
    let part = format!("{size} of the {} cases", cases.len());
    if !grouping.projects.is_empty() {
        let projects = count(grouping.projects_in(shared), "project");
        return format!("{} in {projects}", whole.unwrap_or(part));
    }
    let mut languages =
        cases.iter().zip(shared).filter(|(_, kept)| **kept).map(|(c, _)| &c.language);
    let first = languages.next().unwrap_or(&None);
    let peers = cases.iter().filter(|case| case.language == *first).count();
    match first {
        Some(language) if peers < cases.len() && languages.all(|other| other == first) => {
            let whole = format!("the {}", count(peers, &format!("{language} case")));
            if size == peers { whole } else { format!("{size} of {whole}") }
        }
        _ => whole.unwrap_or(part),
    }
}
