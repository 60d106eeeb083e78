//! A figure with each case's part in its error, from which its interval follows, and that of its
//! difference from another scanner's.
//!
//! The errors of a unit (a project, or a pair of twins) are added up before they are squared,
//! because a scanner's luck on them is alike. docs/reference/intervals.md has the formulas.

use foldhash::HashMap;

use super::stats::{Level, Statistic, square, student, wilson};
use crate::score::grouping::CaseResult;
use crate::score::{Figure, Interval};

/// Beyond this many times the cases, "more cases" is no advice.
const MOST_GROWTH: f64 = 1e4;

/// The values that a figure can take.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scale {
    /// From 0 to 1.
    Share,
    /// From −1 to 1.
    Signed,
    /// From 0 up, as a count is.
    Positive,
    Unbounded,
}

/// One case's part in a figure.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Part {
    /// `None` for a case that stands alone.
    pub unit: Option<usize>,
    pub error: f64,
    /// Its share of the figure. The weights add up to 1.
    pub weight: f64,
}

#[derive(Debug, Clone)]
pub(crate) struct Estimate {
    pub value: f64,
    pub scale: Scale,
    pub parts: Vec<Part>,
    /// What it rests on, were nothing alike: cases, and findings where they count too.
    items: f64,
    /// How many units of equal weight it is worth (Kish's effective sample size).
    size: f64,
    by_project: bool,
}

/// How far a figure would vary from one dataset like this to the next.
#[derive(Clone, Copy)]
struct Spread {
    variance: f64,
    items: f64,
    /// How many units of equal weight it is worth: projects, or else cases.
    size: f64,
    by_project: bool,
}

impl Estimate {
    pub fn new(value: f64, scale: Scale, parts: Vec<Part>, by_project: bool) -> Self {
        let items = 1.0 / parts.iter().map(|part| square(part.weight)).sum::<f64>();
        let weights = parts.iter().map(|part| (part.unit.filter(|_| by_project), part.weight));
        Self { value, scale, size: 1.0 / sum_of_squares(weights), parts, items, by_project }
    }

    /// The same, where the errors are measured from a mean of these very cases.
    pub fn of_mean(value: f64, scale: Scale, mut parts: Vec<Part>, by_project: bool) -> Self {
        if by_project {
            allow_for_own_pull(&mut parts);
        }
        Self::new(value, scale, parts, by_project)
    }

    /// All hits over all tries, from each case's. `None` if there are no tries.
    pub fn ratio(cases: impl Iterator<Item = (CaseResult, (f64, f64))> + Clone) -> Option<Self> {
        let (mut all_hits, mut all_tries, mut items, mut by_project) = (0.0, 0.0, 0.0, false);
        for (result, (hits, tries)) in cases.clone() {
            (all_hits, all_tries) = (all_hits + hits, all_tries + tries);
            items += tries / f64::from(result.answers);
            by_project = result.project.is_some();
        }
        if all_tries == 0.0 {
            return None;
        }
        let value = all_hits / all_tries;
        let part = |(result, (hits, tries)): (CaseResult, (f64, f64))| Part {
            unit: result.unit(),
            error: (hits - value * tries) / all_tries,
            weight: tries / all_tries,
        };
        let parts = cases.map(part).collect();
        Some(Self { items, ..Self::of_mean(value, Scale::Share, parts, by_project) })
    }

    pub fn figure(&self, level: Level) -> Figure {
        Figure::new(self.value, self.interval(level))
    }

    /// Infinite where the figure is unbounded and rests on one unit.
    pub fn interval(&self, level: Level) -> Interval {
        let (value, spread) = (self.value, self.spread());
        match self.scale {
            Scale::Unbounded => around(value, spread, level),
            Scale::Positive => around(value, spread, level).map(|end| end.max(0.0)),
            // A difference of two rates can vary less than a share of as many cases would.
            Scale::Signed => signed_interval(value, spread, f64::INFINITY, level),
            Scale::Share => {
                let spread = Spread { variance: 4.0 * spread.variance, ..spread };
                let [low, high] = signed_interval(2.0 * value - 1.0, spread, self.items, level);
                [((low + 1.0) / 2.0).min(value), ((high + 1.0) / 2.0).max(value)]
            }
        }
    }

    /// This figure less another on the same cases.
    pub fn less(&self, other: &Self) -> Difference {
        let errors = self.parts.iter().zip(&other.parts).map(|(a, b)| (a.unit, a.error - b.error));
        let spread = Spread {
            variance: sum_of_squares(errors),
            items: self.items.min(other.items),
            size: self.size.min(other.size),
            by_project: self.by_project,
        };
        Difference { value: self.value - other.value, scale: self.scale.max(other.scale), spread }
    }

    /// How alike the errors of two figures are, from −1 to 1. A positive one narrows the interval
    /// of their difference, so it is shrunk where the units are few (Newcombe's correction).
    pub fn correlation(&self, other: &Self) -> f64 {
        let (own, others, both) = (self.spread(), other.spread(), self.less(other).spread);
        let scale = 2.0 * (own.variance * others.variance).sqrt();
        if scale < 1e-18 {
            return 0.0;
        }
        let measured = ((own.variance + others.variance - both.variance) / scale).clamp(-1.0, 1.0);
        if measured > 0.0 { (measured - 2.0 / both.size).max(0.0) } else { measured }
    }

    fn spread(&self) -> Spread {
        let variance = sum_of_squares(self.parts.iter().map(|part| (part.unit, part.error)));
        Spread { variance, items: self.items, size: self.size, by_project: self.by_project }
    }
}

/// One scanner's figure less another's.
pub(crate) struct Difference {
    value: f64,
    scale: Scale,
    spread: Spread,
}

impl Difference {
    pub fn figure(&self, level: Level) -> Figure {
        Figure::new(self.value, self.interval_on(1.0, level))
    }

    /// How many times the cases it would take for the interval to leave out 0, if the difference
    /// stayed as it is.
    pub fn growth_needed(&self, level: Level) -> Option<f64> {
        let is_enough = |growth: &f64| {
            let [low, high] = self.interval_on(*growth, level);
            low > 0.0 || high < 0.0
        };
        let growths = std::iter::successors(Some(1.02), |growth| Some(growth * 1.02));
        growths.take_while(|growth| *growth < MOST_GROWTH).find(is_enough)
    }

    /// The interval, were there `growth` times as many cases.
    fn interval_on(&self, growth: f64, level: Level) -> Interval {
        let Spread { variance, items, size, by_project } = self.spread;
        let (variance, items, size) = (variance / growth, items * growth, size * growth);
        let widest = match self.scale {
            Scale::Share => 1.0,
            Scale::Signed => 2.0,
            Scale::Positive | Scale::Unbounded => {
                return around(self.value, Spread { variance, items, size, by_project }, level);
            }
        };
        if by_project {
            // The padding keeps a width where the projects all show the same difference.
            let variance = variance + square(widest) / (items * size);
            let ends = around(self.value, Spread { variance, items, size, by_project }, level);
            return ends.map(|end| end.clamp(-widest, widest));
        }
        let (value, variance) = (self.value / widest, variance / square(widest));
        Statistic { value, variance, size }.paired_interval(level).map(|end| widest * end)
    }
}

/// Student's interval.
fn around(value: f64, Spread { variance, size, by_project, .. }: Spread, level: Level) -> Interval {
    if size < 1.0 + 1e-9 {
        return [f64::NEG_INFINITY, f64::INFINITY];
    }
    // The errors of projects have had this correction already, each by its own weight.
    let bessel = if by_project { 1.0 } else { size / (size - 1.0) };
    let reach = student(size - 1.0, level) * (variance * bessel).sqrt();
    [value - reach, value + reach]
}

/// On projects, Wilson's interval for as many independent cases as would vary this much, up to
/// `most` (Korn and Graubard's method). The padding makes a perfect score count as one case a project.
fn signed_interval(value: f64, spread: Spread, most: f64, level: Level) -> Interval {
    let Spread { variance, items, size, by_project } = spread;
    if !by_project {
        return Statistic { value, variance, size }.interval(level);
    }
    let padding = 1.0 / items;
    let cases = ((1.0 - square(value) + padding) / (variance + padding / size)).min(most);
    wilson(value, cases * square(level.z / student(size - 1.0, level)), level)
}

/// A heavy project pulls the mean towards itself, and so lies nearer to it than to the truth.
/// This scales each project's errors up to match. For equal weights it is Bessel's correction.
pub(crate) fn allow_for_own_pull(parts: &mut [Part]) {
    let mut weights = HashMap::<Option<usize>, f64>::default();
    parts.iter().for_each(|part| *weights.entry(part.unit).or_default() += part.weight);
    let total: f64 = parts.iter().map(|part| part.weight).sum();
    for part in parts {
        let others = 1.0 - weights[&part.unit] / total;
        if others > 1e-9 {
            part.error /= others.sqrt();
        }
    }
}

/// Adds up each unit's values, and then their squares.
fn sum_of_squares(values: impl Iterator<Item = (Option<usize>, f64)>) -> f64 {
    let (mut alone, mut by_unit) = (0.0, Vec::new());
    for (unit, value) in values {
        match unit {
            Some(unit) => by_unit.push((unit, value)),
            None => alone += square(value),
        }
    }
    by_unit.sort_by_key(|(unit, _)| *unit);
    let units = by_unit.chunk_by(|a, b| a.0 == b.0);
    alone + units.map(|unit| square(unit.iter().map(|(_, value)| value).sum())).sum::<f64>()
}
