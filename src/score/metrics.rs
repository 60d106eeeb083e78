//! From marks to the confusion matrix and the metrics that follow from it.

use std::collections::BTreeMap;

use super::owasp::OwaspScore;
use super::tally::{Grouping, Mark, Tally, by_category, within};
use crate::score::stats::{Statistic, share, square};
use crate::score::summary::{Interval, Rule, Scores};

/// The breakdown of cases that have no value in a `--by` column.
const NO_VALUE: &str = "(none)";

/// A scanner's scores under each rule.
pub(super) struct RuleScores {
    pub any: Scores,
    pub typed: Option<Scores>,
    pub exact: Option<Scores>,
}

impl RuleScores {
    /// Scores the cases that `keep` is true for.
    pub fn of(grouping: &Grouping, tally: &Tally, keep: &[bool]) -> Self {
        let under = |rule: Rule| {
            let index = grouping.rules.iter().position(|applied| *applied == rule)?;
            Some(with_breakdowns(grouping, &within(&tally.marks[index], keep)))
        };
        let any = under(Rule::Any).unwrap_or_default();
        Self { any, typed: under(Rule::Typed), exact: under(Rule::Exact) }
    }
}

fn with_breakdowns(grouping: &Grouping, marks: &[Mark]) -> Scores {
    let categories = by_category(marks)
        .map(|category| (grouping.cases[category[0].case].category.clone(), scores(category)));
    let by_values = |column: &String| {
        let mut groups = BTreeMap::<&str, Vec<Mark>>::new();
        for mark in marks {
            let value = grouping.cases[mark.case].columns.get(column).filter(|v| !v.is_empty());
            groups.entry(value.map_or(NO_VALUE, String::as_str)).or_default().push(*mark);
        }
        groups.into_iter().map(|(value, group)| (value.to_owned(), scores(&group))).collect()
    };
    Scores {
        categories: categories.collect(),
        by: grouping.by.iter().map(|column| (column.clone(), by_values(column))).collect(),
        ..scores(marks)
    }
}

/// One case's answers, as true and false positives, then true and false negatives.
fn matrix(mark: &Mark) -> [f64; 4] {
    let (yes, no) = (f64::from(mark.flagged), f64::from(mark.answers - mark.flagged));
    if mark.vulnerable { [yes, 0.0, 0.0, no] } else { [0.0, yes, no, 0.0] }
}

pub(super) fn scores(marks: &[Mark]) -> Scores {
    let cases: Vec<[f64; 4]> = marks.iter().map(matrix).collect();
    let total: [f64; 4] = std::array::from_fn(|cell| cases.iter().map(|case| case[cell]).sum());
    let [tp, fp, tn, fn_] = total;
    let rate = |of: fn([f64; 4]) -> (f64, f64)| share(cases.iter().copied().map(of)).unzip();
    let (tpr, tpr_ci) = rate(|[tp, _, _, fn_]| (tp, tp + fn_));
    let (fpr, fpr_ci) = rate(|[_, fp, tn, _]| (fp, fp + tn));
    let (precision, precision_ci) = rate(|[tp, fp, _, _]| (tp, tp + fp));
    let (accuracy, accuracy_ci) = rate(|[tp, fp, tn, fn_]| (tp + tn, tp + fp + tn + fn_));
    // F1 is no share, but it rises with one: the Jaccard index J, as 2J / (1 + J).
    let (jaccard, jaccard_ci) = rate(|[tp, fp, _, fn_]| (tp, tp + fp + fn_));
    let f1_of = |jaccard: f64| 2.0 * jaccard / (1.0 + jaccard);
    let (mcc, mcc_ci) = mcc(&cases, total).unzip();
    let owasp = OwaspScore::of(marks);
    let (pair_accuracy, pair_accuracy_ci) = pair_accuracy(marks).unzip();
    Scores {
        tp: tp as usize,
        fp: fp as usize,
        tn: tn as usize,
        fn_: fn_ as usize,
        tpr,
        tpr_ci,
        fpr,
        fpr_ci,
        precision,
        precision_ci,
        accuracy,
        accuracy_ci,
        f1: jaccard.map(|_| 2.0 * tp / (2.0 * tp + fp + fn_)),
        f1_ci: jaccard_ci.map(|ends| ends.map(f1_of)),
        mcc,
        mcc_ci,
        owasp_score: owasp.as_ref().map(|score| score.value),
        owasp_score_ci: owasp.as_ref().map(OwaspScore::interval),
        pair_accuracy,
        pair_accuracy_ci,
        flip_rate: flip_rate(marks),
        ..Scores::default()
    }
}

/// The Matthews correlation, with a variance by the delta method.
fn mcc(cases: &[[f64; 4]], [tp, fp, tn, fn_]: [f64; 4]) -> Option<(f64, Interval)> {
    let (flagged, cleared, vulnerable, safe) = (tp + fp, tn + fn_, tp + fn_, tn + fp);
    let scale = ((flagged * cleared) * (vulnerable * safe)).sqrt();
    if scale == 0.0 {
        return None;
    }
    let value = ((tp * tn - fp * fn_) / scale).clamp(-1.0, 1.0);
    // How much one more answer in each cell of the matrix would move the value.
    let slope = |across: f64, verdicts: f64, labels: f64| {
        across / scale - value / 2.0 * (1.0 / verdicts + 1.0 / labels)
    };
    let slopes = [
        slope(tn, flagged, vulnerable),
        slope(-fn_, flagged, safe),
        slope(tp, cleared, safe),
        slope(-fp, cleared, vulnerable),
    ];
    let error = |case: &[f64; 4]| case.iter().zip(slopes).map(|(n, slope)| n * slope).sum();
    let weight = |[tp, fp, tn, fn_]: &[f64; 4]| ((tp + fn_) / vulnerable + (tn + fp) / safe) / 2.0;
    let variance = cases.iter().map(error).map(square).sum();
    let size = 1.0 / cases.iter().map(weight).map(square).sum::<f64>();
    Some((value, Statistic { value, variance, size }.interval()))
}

/// With repeats, a pair counts by the chance that one answer to each half is right.
fn pair_accuracy(marks: &[Mark]) -> Option<(f64, Interval)> {
    let mut twins: Vec<(usize, f64)> =
        marks.iter().filter_map(|o| Some((o.pair?, o.share_right()))).collect();
    twins.sort_by_key(|(pair, _)| *pair);
    let whole = twins.windows(2).filter(|two| two[0].0 == two[1].0);
    share(whole.map(|two| (two[0].1 * two[1].1, 1.0)))
}

fn flip_rate(marks: &[Mark]) -> Option<f64> {
    let repeated = marks.iter().filter(|mark| mark.answers > 1);
    let flipped = repeated.clone().filter(|o| o.flagged > 0 && o.flagged < o.answers).count();
    let repeated = repeated.count();
    (repeated > 0).then(|| flipped as f64 / repeated as f64)
}
