//! Intervals and tests.
//!
//! They use only arithmetic and square roots, which give the same bits on every machine.

#[cfg(test)]
mod tests;

/// The 97.5th percentile of the normal distribution.
const Z: f64 = 1.959_963_984_540_054;

/// An estimate of something that lies between −1 and 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Estimate {
    pub value: f64,
    pub variance: f64,
    /// How many observations of equal weight it is worth (Kish's effective sample size).
    pub size: f64,
}

impl Estimate {
    /// Wilson's 95% interval, with the measured variance in place of the binomial one.
    ///
    /// Unlike value ± z·√variance, it keeps a width when every observation is the same.
    pub fn interval(self) -> [f64; 2] {
        let Self { value, variance, size } = self;
        let reach = Z * (size * size * variance + Z * Z).sqrt();
        let end = |reach: f64| (value * size + reach) / (size + Z * Z);
        // Rounding must not leave the value outside.
        [end(-reach).min(value).max(-1.0), end(reach).max(value).min(1.0)]
    }
}

/// The share of hits and its 95% interval, from each independent unit's hits and tries.
///
/// With one try a unit this is the Wilson interval. `None` if there are no tries.
pub(crate) fn share(units: impl Iterator<Item = (f64, f64)> + Clone) -> Option<(f64, [f64; 2])> {
    let (hits, tries) =
        units.clone().fold((0.0, 0.0), |sum, unit| (sum.0 + unit.0, sum.1 + unit.1));
    if tries == 0.0 {
        return None;
    }
    let share = hits / tries;
    let (spread, weights) = units.fold((0.0, 0.0), |sum, (hits, tries)| {
        (sum.0 + square(hits - share * tries), sum.1 + square(tries))
    });
    let estimate = Estimate {
        value: 2.0 * share - 1.0,
        variance: 4.0 * spread / square(tries),
        size: square(tries) / weights,
    };
    let [low, high] = estimate.interval().map(|end| (end + 1.0) / 2.0);
    Some((share, [low.min(share), high.max(share)]))
}

/// The exact two-sided McNemar p-value, from the cases that only one side or the other gets right.
/// It is never 0: what is too small for a float comes out as the smallest one.
pub(crate) fn mcnemar(only_a: usize, only_b: usize) -> f64 {
    let (n, k) = (only_a + only_b, only_a.min(only_b));
    // The binomial tail is C(n, k) / 2ⁿ times a quickly falling series. Halving while C(n, k)
    // grows keeps it from overflowing.
    let (mut last, mut halvings) = (1.0, n);
    for i in 1..=k {
        last = last * (n - k + i) as f64 / i as f64;
        while last > 1.0 {
            (last, halvings) = (last / 2.0, halvings - 1);
        }
    }
    let (mut term, mut tail) = (last, last);
    for i in (1..=k).rev() {
        term = term * i as f64 / (n - i + 1) as f64;
        tail += term;
    }
    (0..halvings).fold(2.0 * tail, |p, _| p / 2.0).clamp(f64::MIN_POSITIVE, 1.0)
}

/// `powi` may round differently from one platform to the next.
pub(crate) fn square(x: f64) -> f64 {
    x * x
}
