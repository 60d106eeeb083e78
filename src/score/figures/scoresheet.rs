//! All of one scanner's figures on some cases: under each rule, overall and broken down.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::confidence::Curve;
use super::estimate::{Estimate, Scale};
use super::flaws::triage_scores;
use super::located::located;
use super::metrics::scores;
use super::stats::Level;
use super::tally::{Leftovers, Tally, ValuesByCase};
use crate::case::Task;
use crate::score::grouping::{CaseResult, Grouping, by_category};
use crate::score::{Figure, Mean, Ranked, Rule, Scores};

/// The breakdown of cases that have no value in a `--by` column.
const NO_VALUE: &str = "(none)";

/// What one scanner did on some cases, under one rule: all that a figure is computed from.
#[derive(Clone)]
pub(crate) struct Evidence<'a> {
    pub grouping: &'a Grouping<'a>,
    pub tally: &'a Tally<'a>,
    pub rule: Rule,
    pub results: Vec<CaseResult>,
    /// A stand-in for each project with no label, whose findings count all the same.
    unlabelled_projects: Vec<CaseResult>,
    /// Indexed by case.
    pub leftovers: Cow<'a, [Leftovers]>,
}

impl<'a> Evidence<'a> {
    /// On the scanner's scored cases that `keep` is true for.
    pub fn new(grouping: &'a Grouping, tally: &'a Tally, rule: Rule, keep: &[bool]) -> Self {
        Self {
            grouping,
            tally,
            rule,
            results: tally.results(grouping, rule, keep),
            unlabelled_projects: tally.unlabelled_projects(grouping, keep),
            leftovers: Cow::Borrowed(&tally.under(rule).leftovers),
        }
    }

    /// The results, with those of the projects that have no label.
    pub fn of_all_projects(&self) -> Vec<CaseResult> {
        [&self.results[..], &self.unlabelled_projects].concat()
    }

    /// Two scanners' evidence on the same cases, without the answers that hold no verdict, and
    /// without the cases to which either then has no answer.
    pub fn answered_by_both([a, b]: [&Self; 2]) -> [Self; 2] {
        let answered = |own: &[CaseResult], other: &[CaseResult]| {
            let both = own.iter().zip(other).map(|(own, other)| [own.answered(), other.answered()]);
            both.filter(|both| both.iter().all(|it| it.answers > 0)).map(|[own, _]| own).collect()
        };
        [(a, b), (b, a)].map(|(own, other)| Self {
            results: answered(&own.results, &other.results),
            unlabelled_projects: answered(&own.unlabelled_projects, &other.unlabelled_projects),
            leftovers: own.leftovers.clone(),
            ..*own
        })
    }

    /// Whether one of its unlabelled findings may be a flaw that lacks a label.
    pub fn may_hold_new_flaws(&self) -> bool {
        let mut all = self.results.iter().chain(&self.unlabelled_projects);
        all.any(|result| self.leftovers.get(result.case).is_some_and(|left| left.may_be_true))
    }

    /// Without the unlabelled findings that may be true.
    pub fn on_labels_alone(&self) -> Self {
        let known = |left: &Leftovers| match left.may_be_true {
            true => Leftovers { unlabelled: left.made_up, ..*left },
            false => *left,
        };
        Self { leftovers: self.leftovers.iter().map(known).collect(), ..self.clone() }
    }
}

/// Scores the cases that `keep` is true for. `prevalence` is the share of real code that is flawed.
pub(crate) fn figures(
    grouping: &Grouping,
    tally: &Tally,
    keep: &[bool],
    prevalence: Option<f64>,
    level: Level,
) -> Ranked {
    let under = |rule: Rule| {
        let of = || rule_scores(&Evidence::new(grouping, tally, rule, keep), prevalence, level);
        grouping.rules.contains(&rule).then(of)
    };
    let results = &tally.results(grouping, Rule::Any, keep);
    let means = tally.values.iter().map(|(name, values)| {
        let (categories, by) = breakdowns(grouping, results, |part| mean(part, values, level));
        ((*name).to_owned(), Mean { categories, by, ..mean(results, values, level) })
    });
    Ranked {
        name: tally.name.to_owned(),
        baseline: tally.is_baseline,
        any: under(Rule::Any).unwrap_or_default(),
        typed: under(Rule::Typed),
        exact: under(Rule::Exact),
        scores: means.collect(),
        triage: (grouping.task == Task::Triage).then(|| triage_scores(results, level)),
        ..Ranked::default()
    }
}

fn rule_scores(evidence: &Evidence, prevalence: Option<f64>, level: Level) -> Scores {
    let Evidence { grouping, tally, rule, results, leftovers, .. } = evidence;
    let confidences = tally.under(*rule).confidences.as_ref();
    let of = |results: &[CaseResult], is_part: bool| {
        let mut scores = scores(results, level);
        scores.located = match is_part {
            _ if leftovers.is_empty() => None,
            // An unlabelled finding belongs to its project, and to no one category in it.
            true if grouping.splits_a_project(results) => None,
            true => located(results, leftovers, level),
            false => located(&evidence.of_all_projects(), leftovers, level),
        };
        if let Some(curve) = confidences.and_then(|all| Curve::of(results, all)) {
            let auc = curve.auc();
            (scores.auc, scores.auc_ci) = (Some(auc.value), Some(auc.interval(level)));
            scores.vd_s = Some(curve.vd_s());
            scores.roc = if is_part { Vec::new() } else { curve.points() };
        }
        if let Some(prevalence) = prevalence {
            at_prevalence(&mut scores, prevalence);
        }
        scores
    };
    let (categories, by) = breakdowns(grouping, results, |part| of(part, true));
    Scores { categories, by, ..of(results, false) }
}

/// The precision on code of which the share `prevalence` is flawed.
pub(crate) fn precision_at(evidence: &Evidence, prevalence: f64, level: Level) -> Option<Figure> {
    let mut scores = scores(&evidence.results, level);
    at_prevalence(&mut scores, prevalence)?;
    Some(Figure::new(scores.precision_at_prevalence?, scores.precision_at_prevalence_ci?))
}

/// Adds what the rates mean on code where flaws are as rare as `prevalence`, if they are known.
fn at_prevalence(scores: &mut Scores, prevalence: f64) -> Option<()> {
    let shares = |tpr: f64, fpr: f64| (tpr * prevalence, fpr * (1.0 - prevalence));
    let precision =
        |(hits, alarms): (f64, f64)| (hits + alarms > 0.0).then(|| hits / (hits + alarms));
    let (hits, alarms) = shares(scores.tpr?, scores.fpr?);
    scores.precision_at_prevalence = Some(precision((hits, alarms))?);
    scores.false_alarms_per_true_finding = (hits > 0.0).then(|| alarms / hits);
    // No false alarm in a few safe cases gives a precision of 1, which only the interval corrects.
    let ([tpr_low, tpr_high], [fpr_low, fpr_high]) = (scores.tpr_ci?, scores.fpr_ci?);
    let ends = [precision(shares(tpr_low, fpr_high))?, precision(shares(tpr_high, fpr_low))?];
    scores.precision_at_prevalence_ci = Some(ends);
    Some(())
}

/// The mean of a scorer's values.
pub(crate) fn mean_estimate(results: &[CaseResult], values: &ValuesByCase) -> Option<Estimate> {
    let mut estimate = Estimate::ratio(results.iter().map(|result| {
        let values = values.of(result.case);
        (*result, (values.iter().sum(), values.len() as f64))
    }))?;
    if !values.are_shares {
        let has_negatives = results.iter().flat_map(|it| values.of(it.case)).any(|it| *it < 0.0);
        estimate.scale = if has_negatives { Scale::Unbounded } else { Scale::Positive };
    }
    Some(estimate)
}

fn mean(results: &[CaseResult], values: &ValuesByCase, level: Level) -> Mean {
    let figure = mean_estimate(results, values).map(|estimate| estimate.figure(level));
    Mean {
        answers: results.iter().map(|result| values.of(result.case).len()).sum(),
        mean: figure.map(|figure| figure.value),
        mean_ci: figure.and_then(|figure| figure.interval),
        ..Mean::default()
    }
}

type Breakdown<T> = BTreeMap<String, T>;

/// A figure for each category, and for each value of each `--by` column.
fn breakdowns<T>(
    grouping: &Grouping,
    results: &[CaseResult],
    figure: impl Fn(&[CaseResult]) -> T,
) -> (Breakdown<T>, BTreeMap<String, Breakdown<T>>) {
    let categories = by_category(results)
        .map(|category| (grouping.cases[category[0].case].category.clone(), figure(category)));
    let by_values = |column: &String| {
        let mut groups = BTreeMap::<&str, Vec<CaseResult>>::new();
        for result in results {
            let value = grouping.cases[result.case].columns.get(column).filter(|v| !v.is_empty());
            groups.entry(value.map_or(NO_VALUE, String::as_str)).or_default().push(*result);
        }
        groups.into_iter().map(|(value, group)| (value.to_owned(), figure(&group))).collect()
    };
    let by = grouping.by.iter().map(|column| (column.clone(), by_values(column)));
    (categories.collect(), by.collect())
}
