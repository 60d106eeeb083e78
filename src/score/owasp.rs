//! The OWASP score, the difference of two, and how sure one can be of them.
//!
//! Count a right answer as 1 and a wrong one as −1. The score is then the mean over cells (a
//! category's safe cases, or its vulnerable ones) of each cell's mean. Its variance comes from
//! how far each case lies from its cell's mean. Twins are added up before squaring, because a
//! scanner tends to give both the same verdict.

use super::tally::{Mark, by_category};
use crate::score::stats::{Statistic, square};
use crate::score::summary::Interval;

pub(super) struct OwaspScore {
    pub value: f64,
    size: f64,
    /// For each case in the mean, its pair and its part in the score's error.
    errors: Vec<(Option<usize>, f64)>,
}

/// Whether the marks of one category have both labels, as TPR − FPR needs.
pub(super) fn has_both_labels(category: &[Mark]) -> bool {
    category.first().map(|o| o.vulnerable) != category.last().map(|o| o.vulnerable)
}

impl OwaspScore {
    /// `None` if no category has both vulnerable and safe cases.
    pub fn of(marks: &[Mark]) -> Option<Self> {
        let total = |cell: &[Mark], count: fn(&Mark) -> u32| -> f64 {
            cell.iter().map(|mark| f64::from(count(mark))).sum()
        };
        let flag_rate = |cell| total(cell, |o| o.flagged) / total(cell, |o| o.answers);
        let categories: Vec<(&[Mark], &[Mark])> = by_category(marks)
            .filter(|category| has_both_labels(category))
            .map(|category| category.split_at(category.partition_point(|o| !o.vulnerable)))
            .collect();
        if categories.is_empty() {
            return None;
        }
        let count = categories.len() as f64;
        let gaps = categories.iter().map(|(safe, flawed)| flag_rate(flawed) - flag_rate(safe));
        let value = gaps.sum::<f64>() / count;

        let mut errors = Vec::with_capacity(marks.len());
        let mut squared_weights = 0.0;
        for cell in categories.iter().flat_map(|(safe, flawed)| [*safe, *flawed]) {
            let (cases, answers) = (cell.len() as f64, total(cell, |o| o.answers));
            // Bessel's correction doubles the variance of a cell of two. A lone case says nothing
            // of its cell's spread, so it is measured against the whole score.
            let (mean, correction) = match cell {
                [_] => (value, 1.0),
                _ => (2.0 * total(cell, Mark::right) / answers - 1.0, cases / (cases - 1.0)),
            };
            for mark in cell {
                let weight = f64::from(mark.answers) / (answers * 2.0 * count);
                let distance = 2.0 * mark.share_right() - 1.0 - mean;
                errors.push((mark.pair, weight * distance * correction.sqrt()));
                squared_weights += square(weight);
            }
        }
        Some(Self { value, size: 1.0 / squared_weights, errors })
    }

    pub fn interval(&self) -> Interval {
        let variance = variance(self.errors.iter().copied());
        Statistic { value: self.value, variance, size: self.size }.interval()
    }

    /// This score less another on the same cases, and the interval of that.
    pub fn less(&self, other: &Self) -> (f64, Interval) {
        let difference = self.value - other.value;
        let errors = self.errors.iter().zip(&other.errors).map(|(a, b)| (a.0, a.1 - b.1));
        // Half the difference lies between −1 and 1.
        let half = Statistic {
            value: difference / 2.0,
            variance: variance(errors) / 4.0,
            size: self.size.min(other.size),
        };
        (difference, half.paired_interval().map(|end| 2.0 * end))
    }
}

fn variance(errors: impl Iterator<Item = (Option<usize>, f64)>) -> f64 {
    let mut twins = Vec::new();
    let mut variance = 0.0;
    for (pair, error) in errors {
        match pair {
            Some(pair) => twins.push((pair, error)),
            None => variance += square(error),
        }
    }
    twins.sort_by_key(|(pair, _)| *pair);
    let pairs = twins.chunk_by(|a, b| a.0 == b.0);
    variance + pairs.map(|pair| square(pair.iter().map(|twin| twin.1).sum())).sum::<f64>()
}
