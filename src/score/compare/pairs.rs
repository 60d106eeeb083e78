//! Two scanners, case by case, on the cases that both have.
//!
//! There is one rule of significance: the interval of the difference leaves out 0. It must do so
//! as measured, and again with each [`Unknown`] set aside.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::disagreement::Disagreement;
use super::rank_by::RankBy;
use crate::score::figures::estimate::Estimate;
use crate::score::figures::scoresheet::{Evidence, precision_at};
use crate::score::figures::stats::{Level, mcnemar};
use crate::score::figures::tally::Tally;
use crate::score::grouping::{Grouping, is_by_project};
use crate::score::{Figure, Interval, Metric, Rule};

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
    /// Cases where only `a` is right (with samples: right more often).
    pub only_a: usize,
    /// Cases where only `b` is right.
    pub only_b: usize,
    /// On projects, those where `a` makes fewer mistakes: wrong cases and, by a located figure,
    /// unlabelled findings. Twin projects count as one.
    pub projects_a: Option<usize>,
    /// Those where `b` does.
    pub projects_b: Option<usize>,
    /// The exact two-sided McNemar p-value: of those projects, or else of the cases. It counts
    /// right answers, which is not the ranked figure, so it names no winner.
    pub p: f64,
    /// The figure that they are compared by, such as `typed.owasp_score`.
    pub rank_by: String,
    /// `a`'s figure less `b`'s.
    pub difference: Option<f64>,
    /// Its interval, widened so that those of all the run's pairs hold at once in 95% of runs.
    pub difference_ci: Option<Interval>,
    /// The scanner whose lead is significant, whatever is made of the unknowns.
    pub winner: Option<String>,
    /// What keeps a winner from being named, where that is not too few cases.
    pub depends_on: Option<Unknown>,
    /// Where the cases are too few, roughly how many more like these would give a winner.
    pub more_cases: Option<usize>,
    /// The ids of the cases where only one is right: `only_a_cases` and `only_b_cases`.
    #[serde(flatten)]
    pub(crate) disagreement: Disagreement,
    #[serde(skip)]
    pub(crate) metric: Metric,
    /// The difference with each unknown that the two have set aside. `None` if nothing is left.
    #[serde(skip)]
    pub(crate) without: Vec<(Unknown, Option<Figure>)>,
}

/// Something that the figures count as wrong, though nobody knows that it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Unknown {
    /// Answers that were refused, cut off or unreadable.
    Unanswered,
    /// Findings that fit no label, in projects that are not `complete`.
    Unlabelled,
}

impl Comparison {
    /// Names the winner, given `a`'s figure less `b`'s. The counts of cases are left at 0.
    pub(crate) fn new(
        [a, b]: [&str; 2],
        metric: Metric,
        rule: Rule,
        difference: Option<Figure>,
        without: Vec<(Unknown, Option<Figure>)>,
    ) -> Self {
        let leader = |difference: Option<Figure>| {
            let difference = difference.filter(Figure::leaves_out_zero)?;
            Some(if metric.sign() * difference.value > 0.0 { a } else { b })
        };
        let dissent = without.iter().find(|(_, other)| leader(*other) != leader(difference));
        Self {
            a: a.to_owned(),
            b: b.to_owned(),
            rule,
            cases: 0,
            only_a: 0,
            only_b: 0,
            projects_a: None,
            projects_b: None,
            p: 1.0,
            rank_by: metric.path(rule),
            difference: difference.map(|difference| difference.value),
            difference_ci: difference.and_then(|difference| difference.interval),
            winner: leader(difference).filter(|_| dissent.is_none()).map(str::to_owned),
            depends_on: dissent.map(|(unknown, _)| *unknown),
            more_cases: None,
            disagreement: Disagreement::default(),
            metric,
            without,
        }
    }

    /// The ids of the cases where only `a` is right.
    pub fn only_a_cases(&self) -> Vec<&str> {
        self.disagreement.cases(Ordering::Greater).collect()
    }

    /// The ids of the cases where only `b` is right.
    pub fn only_b_cases(&self) -> Vec<&str> {
        self.disagreement.cases(Ordering::Less).collect()
    }

    pub(crate) fn winner(&self) -> Option<&str> {
        self.winner.as_deref()
    }

    /// A difference as this scanner's lead over the other, also where lower is better.
    pub(crate) fn as_lead_of(&self, name: &str, difference: Figure) -> Figure {
        let is_as_given = (self.a == name) == (self.metric.sign() > 0.0);
        if is_as_given { difference } else { difference.negated() }
    }

    /// This scanner's lead over the other, as measured.
    pub(crate) fn lead_of(&self, name: &str) -> Option<Figure> {
        let difference = Figure { value: self.difference?, interval: self.difference_ci };
        Some(self.as_lead_of(name, difference))
    }
}

/// What a comparison needs to know of one scanner, on some cases and under one rule.
struct Side<'a> {
    evidence: Evidence<'a>,
    /// For each case, the share of its answers that are right. NaN if it is left out.
    right: Arc<[f32]>,
    /// For each project, its mistakes in a mean sample. Empty on single files.
    mistakes: BTreeMap<usize, f64>,
    metric: Metric,
    estimate: Option<Estimate>,
}

/// Each two scanners that share a case, under the headline rule and then under each other one.
/// `level` is that of the differences' intervals.
pub(crate) fn compare_all(
    grouping: &Grouping,
    tallies: &[&Tally<'_>],
    rank_by: &RankBy,
    level: Level,
) -> Vec<Comparison> {
    if tallies.len() < 2 {
        return Vec::new();
    }
    let ids: Arc<[String]> = grouping.cases.iter().map(|case| case.id.clone()).collect();
    let pairs: Vec<[usize; 2]> = (0..tallies.len()).array_combinations().collect();
    let mut comparisons = Vec::new();
    for &rule in grouping.rules {
        let side = |index: usize, other: usize| {
            let evidence = Evidence::new(grouping, tallies[index], rule, &tallies[other].scored);
            Side::new(evidence, rank_by)
        };
        let own: Vec<Side<'_>> = (0..tallies.len()).into_par_iter().map(|i| side(i, i)).collect();
        comparisons.par_extend(pairs.par_iter().filter_map(|&[a, b]| {
            let right = [own[a].right.clone(), own[b].right.clone()];
            let cases = Disagreement { ids: ids.clone(), right };
            match tallies[a].scored == tallies[b].scored {
                true => compare([&own[a], &own[b]], cases, level),
                false => compare([&side(a, b), &side(b, a)], cases, level),
            }
        }));
    }
    comparisons
}

impl<'a> Side<'a> {
    fn new(evidence: Evidence<'a>, rank_by: &RankBy) -> Self {
        let Evidence { grouping, results, leftovers, .. } = &evidence;
        let mut right = vec![f32::NAN; grouping.cases.len()];
        results.iter().for_each(|result| right[result.case] = result.share_right() as f32);
        let metric = rank_by.metric(grouping, results);
        let mut mistakes = BTreeMap::new();
        for result in evidence.of_all_projects() {
            let Some(project) = result.project else { continue };
            let left = leftovers.get(result.case).filter(|_| metric.counts_unlabelled());
            let wrong = result.answers - result.right() + left.map_or(0, |left| left.unlabelled);
            *mistakes.entry(project).or_default() += f64::from(wrong) / f64::from(result.answers);
        }
        let estimate = metric.estimate(&evidence);
        Self { evidence, right: right.into(), mistakes, metric, estimate }
    }
}

fn compare([a, b]: [&Side<'_>; 2], disagreement: Disagreement, level: Level) -> Option<Comparison> {
    let (cases, metric, both) = (a.evidence.results.len(), &a.metric, [&a.evidence, &b.evidence]);
    if cases == 0 {
        return None;
    }
    let paired = a.estimate.as_ref().zip(b.estimate.as_ref()).map(|(a, b)| a.less(b));
    let measured = paired.as_ref().map(|it| it.figure(level));
    let measured = measured.or_else(|| difference(metric, both, level));

    let mut without = Vec::new();
    if both.iter().any(|side| side.results.iter().any(|result| result.silent > 0)) {
        let [a, b] = Evidence::answered_by_both(both);
        without.push((Unknown::Unanswered, difference(metric, [&a, &b], level)));
    }
    if metric.counts_unlabelled() && both.iter().any(|side| side.may_hold_new_flaws()) {
        let [a, b] = both.map(Evidence::on_labels_alone);
        without.push((Unknown::Unlabelled, difference(metric, [&a, &b], level)));
    }
    let names = both.map(|side| side.tally.name);
    let decided = Comparison::new(names, metric.clone(), a.evidence.rule, measured, without);

    let lacks_cases = decided.winner.is_none() && decided.depends_on.is_none();
    let growth = paired.filter(|_| lacks_cases).and_then(|it| it.growth_needed(level));
    let [only_a, only_b] =
        [Ordering::Greater, Ordering::Less].map(|order| disagreement.cases(order).count());
    let projects = is_by_project(&a.evidence.results).then(|| projects_won([a, b]));
    let [wins, losses] = projects.unwrap_or([only_a, only_b]);
    Some(Comparison {
        cases,
        only_a,
        only_b,
        projects_a: projects.map(|_| wins),
        projects_b: projects.map(|_| losses),
        p: mcnemar(wins, losses),
        more_cases: growth.map(|growth| roughly(cases as f64 * (growth - 1.0))),
        disagreement,
        ..decided
    })
}

/// The first scanner's figure less the second's.
fn difference(metric: &Metric, [a, b]: [&Evidence; 2], level: Level) -> Option<Figure> {
    if let Metric::PrecisionAtPrevalence(share) = *metric {
        return precision_at(a, share, level)?.less(precision_at(b, share, level)?);
    }
    Some(metric.estimate(a)?.less(&metric.estimate(b)?).figure(level))
}

/// In how many projects each scanner makes fewer mistakes than the other.
fn projects_won([a, b]: [&Side<'_>; 2]) -> [usize; 2] {
    let leads = || a.mistakes.values().zip(b.mistakes.values()).map(|(a, b)| b - a);
    [1.0, -1.0].map(|sign| leads().filter(|lead| sign * lead > 1e-9).count())
}

/// Rounds up to two significant digits.
fn roughly(number: f64) -> usize {
    let whole = (number.ceil() as usize).max(1);
    let step = 10_usize.pow(whole.ilog10().saturating_sub(1));
    whole.next_multiple_of(step)
}

/// The comparison of two scanners under a rule, whichever of them is its `a`.
pub(crate) fn between<'a>(
    comparisons: &'a [Comparison],
    rule: Rule,
    names: [&str; 2],
) -> Option<&'a Comparison> {
    comparisons.iter().find(|c| c.rule == rule && names.contains(&&*c.a) && names.contains(&&*c.b))
}
