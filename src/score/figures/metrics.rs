//! From results to the confusion matrix and the metrics that follow from it.

use super::estimate::{Estimate, Part, Scale};
use super::owasp::owasp_score;
use super::stats::{Level, share, square};
use crate::score::grouping::{CaseResult, is_by_project};
use crate::score::{Interval, Scores};

/// From a case's [`CaseResult::matrix`] to its hits and tries.
pub(crate) type Rate = fn([f64; 4]) -> (f64, f64);

pub(crate) const TPR: Rate = |[tp, _, _, fn_]| (tp, tp + fn_);
pub(crate) const FPR: Rate = |[_, fp, tn, _]| (fp, fp + tn);
pub(crate) const PRECISION: Rate = |[tp, fp, _, _]| (tp, tp + fp);
pub(crate) const ACCURACY: Rate = |[tp, fp, tn, fn_]| (tp + tn, tp + fp + tn + fn_);
pub(crate) const F1: Rate = |[tp, fp, _, fn_]| (2.0 * tp, 2.0 * tp + fp + fn_);

fn matrix(results: &[CaseResult]) -> [f64; 4] {
    std::array::from_fn(|cell| results.iter().map(|result| result.matrix()[cell]).sum())
}

pub(crate) fn scores(results: &[CaseResult], level: Level) -> Scores {
    let [tp, fp, tn, fn_] = matrix(results);
    let rate = |of: Rate| with_interval(results.iter().map(|it| (*it, of(it.matrix()))), level);
    let (tpr, fpr) = (rate(TPR), rate(FPR));
    let informedness = tpr.zip(fpr).map(|(tpr, fpr)| gap(results, tpr, fpr, level));
    let (informedness, informedness_ci) = informedness.unzip();
    let ((tpr, tpr_ci), (fpr, fpr_ci)) = (tpr.unzip(), fpr.unzip());
    let (precision, precision_ci) = rate(PRECISION).unzip();
    let (accuracy, accuracy_ci) = rate(ACCURACY).unzip();
    // F1 is no share, but it rises with one: the Jaccard index J, as 2J / (1 + J).
    let (jaccard, jaccard_ci) = rate(|[tp, fp, _, fn_]| (tp, tp + fp + fn_)).unzip();
    let f1_of = |jaccard: f64| 2.0 * jaccard / (1.0 + jaccard);
    let (mcc, owasp) = (mcc(results), owasp_score(results));
    let (pair_accuracy, pair_accuracy_ci) =
        with_interval(pairs_right(results).into_iter(), level).unzip();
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
        mcc: mcc.as_ref().map(|mcc| mcc.value),
        mcc_ci: mcc.as_ref().map(|it| it.interval(level)),
        owasp_score: owasp.as_ref().map(|score| score.value),
        owasp_score_ci: owasp.as_ref().map(|it| it.interval(level)),
        informedness,
        informedness_ci,
        pair_accuracy,
        pair_accuracy_ci,
        flip_rate: flip_rate(results),
        ..Scores::default()
    }
}

pub(crate) fn rate_estimate(results: &[CaseResult], of: Rate) -> Option<Estimate> {
    Estimate::ratio(results.iter().map(|result| (*result, of(result.matrix()))))
}

/// A share and its interval. Single files count as independent here, twins too.
pub(crate) fn with_interval(
    cases: impl Iterator<Item = (CaseResult, (f64, f64))> + Clone,
    level: Level,
) -> Option<(f64, Interval)> {
    if cases.clone().next()?.0.project.is_none() {
        return share(cases.map(|(_, counts)| counts), level);
    }
    Estimate::ratio(cases).map(|estimate| (estimate.value, estimate.interval(level)))
}

/// TPR − FPR.
pub(crate) fn informedness(results: &[CaseResult]) -> Option<Estimate> {
    Some(gap_estimate(results, &rate_estimate(results, TPR)?, &rate_estimate(results, FPR)?))
}

/// A rate on the flaws, less one on the safe cases.
pub(crate) fn gap_estimate(results: &[CaseResult], hits: &Estimate, alarms: &Estimate) -> Estimate {
    let parts = hits.parts.iter().zip(&alarms.parts).map(|(hit, alarm)| Part {
        unit: hit.unit,
        error: hit.error - alarm.error,
        weight: (hit.weight + alarm.weight) / 2.0,
    });
    Estimate::new(hits.value - alarms.value, Scale::Signed, parts.collect(), is_by_project(results))
}

/// TPR − FPR. On single files it has Newcombe's interval, which is put together from those of the
/// two rates, and so holds where one label is rare.
fn gap(
    results: &[CaseResult],
    tpr: (f64, Interval),
    fpr: (f64, Interval),
    level: Level,
) -> (f64, Interval) {
    if let Some(estimate) = is_by_project(results).then(|| informedness(results)).flatten() {
        return (estimate.value, estimate.interval(level));
    }
    let measured = || Some(rate_estimate(results, TPR)?.correlation(&rate_estimate(results, FPR)?));
    let has_twins = results.iter().any(|result| result.pair.is_some());
    let correlation = has_twins.then(measured).flatten().unwrap_or(0.0);
    let reach = |a: f64, b: f64| (square(a) + square(b) - 2.0 * correlation * a * b).sqrt();
    let ((tpr, [tpr_low, tpr_high]), (fpr, [fpr_low, fpr_high])) = (tpr, fpr);
    let value = tpr - fpr;
    let low = value - reach(tpr - tpr_low, fpr_high - fpr);
    let high = value + reach(tpr_high - tpr, fpr - fpr_low);
    (value, [low.max(-1.0), high.min(1.0)])
}

/// The Matthews correlation, with its errors by the delta method.
pub(crate) fn mcc(results: &[CaseResult]) -> Option<Estimate> {
    let [tp, fp, tn, fn_] = matrix(results);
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
    let part = |result: &CaseResult| {
        let cells @ [tp, fp, tn, fn_] = result.matrix();
        Part {
            unit: result.project,
            error: cells.iter().zip(slopes).map(|(answers, slope)| answers * slope).sum(),
            weight: ((tp + fn_) / vulnerable + (tn + fp) / safe) / 2.0,
        }
    };
    let parts = results.iter().map(part).collect();
    Some(Estimate::of_mean(value, Scale::Signed, parts, is_by_project(results)))
}

/// The hits and tries of each pair. With samples, a pair counts by the chance that one answer to
/// each half is right.
pub(crate) fn pairs_right(results: &[CaseResult]) -> Vec<(CaseResult, (f64, f64))> {
    let mut twins: Vec<&CaseResult> = results.iter().filter(|it| it.pair.is_some()).collect();
    twins.sort_by_key(|result| result.pair);
    let whole = twins.windows(2).filter(|two| two[0].pair == two[1].pair);
    let both_right = |two: &[&CaseResult]| two[0].share_right() * two[1].share_right();
    whole.map(|two| (CaseResult { answers: 1, ..*two[0] }, (both_right(two), 1.0))).collect()
}

fn flip_rate(results: &[CaseResult]) -> Option<f64> {
    let repeated = results.iter().filter(|result| result.answers > 1);
    let flipped = repeated.clone().filter(|m| m.flagged > 0 && m.flagged < m.answers).count();
    let repeated = repeated.count();
    (repeated > 0).then(|| flipped as f64 / repeated as f64)
}
