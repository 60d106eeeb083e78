//! What a scanner's confidence is worth at every threshold: the ROC curve and the area under it.

use super::estimate::{Estimate, Part, Scale};
use super::tally::ValuesByCase;
use crate::score::grouping::{CaseResult, is_by_project};

/// PrimeVul's VD-S allows one false alarm in this many safe cases.
const SAFE_CASES_PER_ALARM: usize = 200;
/// A curve keeps a point only this far from the last one, which is finer than a chart shows.
const POINT_SPACING: f64 = 0.01;

/// The confidences of the answers to flawed and to safe cases, each sorted from low to high.
pub(crate) struct Curve<'a> {
    results: &'a [CaseResult],
    confidences: &'a ValuesByCase,
    flawed: Vec<f64>,
    safe: Vec<f64>,
}

impl<'a> Curve<'a> {
    /// `None` unless the cases have both labels.
    pub fn of(results: &'a [CaseResult], confidences: &'a ValuesByCase) -> Option<Self> {
        let [flawed, safe] = [true, false].map(|vulnerable| {
            let labelled = results.iter().filter(|result| result.vulnerable == vulnerable);
            let mut values: Vec<f64> =
                labelled.flat_map(|result| confidences.of(result.case)).copied().collect();
            values.sort_by(f64::total_cmp);
            values
        });
        let has_both = !flawed.is_empty() && !safe.is_empty();
        has_both.then_some(Self { results, confidences, flawed, safe })
    }

    /// The chance that a flawed case is rated above a safe one, where a tie counts half. Its
    /// errors are DeLong's.
    pub fn auc(&self) -> Estimate {
        let beaten = self.flawed.iter().map(|value| share_below(&self.safe, *value));
        let auc = beaten.sum::<f64>() / self.flawed.len() as f64;
        let part = |result: &CaseResult| {
            let values = self.confidences.of(result.case);
            let won = |value: &f64| match result.vulnerable {
                true => share_below(&self.safe, *value),
                false => 1.0 - share_below(&self.flawed, *value),
            };
            let peers = if result.vulnerable { self.flawed.len() } else { self.safe.len() } as f64;
            Part {
                unit: result.unit(),
                error: values.iter().map(|value| won(value) - auc).sum::<f64>() / peers,
                weight: values.len() as f64 / peers / 2.0,
            }
        };
        let parts = self.results.iter().map(part).collect();
        Estimate::of_mean(auc, Scale::Share, parts, is_by_project(self.results))
    }

    /// The share of flaws that are missed at the lowest threshold with few enough false alarms.
    pub fn vd_s(&self) -> f64 {
        let allowed = self.safe.len() / SAFE_CASES_PER_ALARM;
        let highest_cleared = self.safe[self.safe.len() - 1 - allowed];
        let missed = self.flawed.partition_point(|value| *value <= highest_cleared);
        missed as f64 / self.flawed.len() as f64
    }

    /// FPR and TPR as the threshold falls.
    pub fn points(&self) -> Vec<[f64; 2]> {
        let mut thresholds = [&self.flawed[..], &self.safe[..]].concat();
        thresholds.sort_by(|a, b| b.total_cmp(a));
        thresholds.dedup();
        let curve = thresholds.into_iter().map(|threshold| {
            [&self.safe, &self.flawed].map(|values| {
                let cleared = values.partition_point(|value| *value < threshold);
                (values.len() - cleared) as f64 / values.len() as f64
            })
        });
        let is_far = |a: [f64; 2], b: [f64; 2]| (b[0] - a[0]) + (b[1] - a[1]) >= POINT_SPACING;
        let mut points = vec![[0.0, 0.0]];
        let mut curve = curve.peekable();
        while let Some(point) = curve.next() {
            // The start of a long stretch is a corner, however near it lies to the last point.
            let is_corner = curve.peek().is_none_or(|next| is_far(point, *next));
            if is_corner || is_far(points[points.len() - 1], point) {
                points.push(point);
            }
        }
        points
    }
}

/// The share of the sorted values that lie below this one, where an equal one counts half.
fn share_below(sorted: &[f64], value: f64) -> f64 {
    let below = sorted.partition_point(|other| *other < value);
    let not_above = sorted.partition_point(|other| *other <= value);
    (below + not_above) as f64 / (2 * sorted.len()) as f64
}
