//! Two scanners, case by case, on the cases that both have.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::owasp::OwaspScore;
use super::tally::{Grouping, Tally, within};
use crate::score::stats::mcnemar;
use crate::score::summary::{Comparison, Metric, Rule};

/// Each two scanners that share a case, under the headline rule and then under each other one.
pub(super) fn compare_all(grouping: &Grouping, tallies: &[Tally]) -> Vec<Comparison> {
    let mut wanted = Vec::new();
    for rule in 0..grouping.rules.len() {
        for (index, a) in tallies.iter().enumerate() {
            wanted.extend(tallies[index + 1..].iter().map(|b| (rule, a, b)));
        }
    }
    wanted.into_par_iter().filter_map(|(rule, a, b)| compare(grouping, rule, a, b)).collect()
}

fn compare(grouping: &Grouping, rule: usize, a: &Tally, b: &Tally) -> Option<Comparison> {
    let (of_a, of_b) = (within(&a.marks[rule], &b.scored), within(&b.marks[rule], &a.scored));
    if of_a.is_empty() {
        return None;
    }
    let ids_where = |order: Ordering| -> Vec<String> {
        let both = of_a.iter().zip(&of_b);
        let differing = both.filter(|(a, b)| a.share_right().total_cmp(&b.share_right()) == order);
        let mut cases: Vec<usize> = differing.map(|(a, _)| a.case).collect();
        cases.sort_unstable();
        cases.into_iter().map(|case| grouping.cases[case].id.clone()).collect()
    };
    let (only_a_cases, only_b_cases) = (ids_where(Ordering::Greater), ids_where(Ordering::Less));
    let scores = OwaspScore::of(&of_a).zip(OwaspScore::of(&of_b));
    let (difference, interval) = scores.map(|(a, b)| a.less(&b)).unzip();
    let mut comparison = Comparison {
        a: a.name.to_owned(),
        b: b.name.to_owned(),
        rule: grouping.rules[rule],
        cases: of_a.len(),
        only_a: only_a_cases.len(),
        only_b: only_b_cases.len(),
        p: mcnemar(only_a_cases.len(), only_b_cases.len()),
        owasp_score_difference: difference,
        owasp_score_difference_ci: interval,
        only_a_cases,
        only_b_cases,
        projects_a: None,
        projects_b: None,
        rank_by: Metric::OwaspScore.path(grouping.rules[rule]),
        difference,
        difference_ci: interval,
        winner: None,
        more_cases: None,
        metric: Metric::OwaspScore,
    };
    comparison.winner = comparison.leader().map(str::to_owned);
    Some(comparison)
}

/// The comparison of two scanners under a rule, whichever of them is its `a`.
pub(super) fn between<'a>(
    comparisons: &'a [Comparison],
    rule: Rule,
    names: [&str; 2],
) -> Option<&'a Comparison> {
    comparisons.iter().find(|c| c.rule == rule && names.contains(&&*c.a) && names.contains(&&*c.b))
}

impl Comparison {
    /// The scanner that is significantly better, if one is.
    ///
    /// The interval of the difference in OWASP score decides. So does McNemar's test, unless
    /// that difference points the other way: where most cases are safe, silence is mostly right.
    fn leader(&self) -> Option<&str> {
        let difference = self.owasp_score_difference;
        match self.owasp_score_difference_ci {
            Some([low, _]) if low > 0.0 => Some(&self.a),
            Some([_, high]) if high < 0.0 => Some(&self.b),
            _ if self.p >= 0.05 => None,
            _ if self.only_a > self.only_b => difference.is_none_or(|d| d > 0.0).then_some(&self.a),
            _ => difference.is_none_or(|d| d < 0.0).then_some(&self.b),
        }
    }
}
