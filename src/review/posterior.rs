//! How likely each kind of candidate is to be real, given a random sample of rulings.
//!
//! The model is a logistic regression on who reported a candidate and what the judge said. Every
//! kind also has an effect of its own, so the rulings overrule the regression where it is wrong.
//! Metropolis sampling gives its posterior: a normal approximation is too narrow on few rulings,
//! and has no width when they all agree.

use std::collections::BTreeMap;

use fastrand::Rng;

/// Sweeps before the first draw, while the sampler finds its way from zero.
const WARM_UP: usize = 100;

/// What is known of a candidate before a person looks at it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Kind {
    /// Each scanner that reports it, in order, with the share of its samples that do.
    pub reports: Vec<(usize, u32)>,
    /// Whether the judge calls it real.
    pub judged_real: Option<bool>,
}

/// A term of the regression.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Term<'a> {
    Base,
    Agreement,
    Scanner(usize),
    Alone(usize),
    Judge,
    Reporters(&'a [(usize, u32)]),
    Kind(&'a Kind),
}

impl<'a> Term<'a> {
    /// The terms of a kind, each with its factor.
    fn of(kind: &'a Kind) -> Vec<(Self, f64)> {
        let mut terms = vec![(Self::Base, 1.0), (Self::Reporters(&kind.reports), 1.0)];
        terms.extend(kind.reports.iter().map(|(scanner, _)| (Self::Scanner(*scanner), 1.0)));
        terms.push(match kind.reports[..] {
            [(scanner, _)] => (Self::Alone(scanner), 1.0),
            _ => (Self::Agreement, (kind.reports.len() as f64).ln()),
        });
        if let Some(is_real) = kind.judged_real {
            terms.push((Self::Judge, if is_real { 1.0 } else { -1.0 }));
            terms.push((Self::Kind(kind), 1.0));
        }
        terms
    }

    /// The prior's standard deviation, in log odds. Its mean is 0: nothing is assumed of any
    /// scanner, of agreement, or of the judge.
    fn spread(&self) -> f64 {
        match self {
            Self::Base => 1.5,
            Self::Agreement => 2.0,
            Self::Scanner(_) => 1.1,
            Self::Alone(_) => 2.3,
            Self::Judge => 1.5,
            Self::Reporters(_) => 1.0,
            Self::Kind(_) => 0.5,
        }
    }
}

/// One term's current value, and the kinds that it moves.
struct Effect {
    value: f64,
    spread: f64,
    kinds: Vec<(usize, f64)>,
    /// Those of them that have a ruling.
    ruled: Vec<(usize, f64)>,
    /// How far a proposal goes.
    step: f64,
}

/// The sample's rulings on one kind.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Sample {
    pub all: u32,
    pub real: u32,
}

impl Sample {
    fn log_likelihood(self, log_odds: f64) -> f64 {
        f64::from(self.real) * log_odds - f64::from(self.all) * log_odds.exp().ln_1p()
    }
}

pub(super) struct Posterior {
    effects: Vec<Effect>,
    rulings: Vec<Sample>,
    log_odds: Vec<f64>,
    /// Of each kind's rulings, at those odds. Working these out is most of a sweep.
    likelihoods: Vec<f64>,
    /// Seeded, so that the same rulings give the same figures.
    random: Rng,
}

impl Posterior {
    pub fn new(kinds: &[&Kind], rulings: Vec<Sample>) -> Self {
        let mut terms = BTreeMap::<Term<'_>, Vec<(usize, f64)>>::new();
        for (index, kind) in kinds.iter().enumerate() {
            for (term, factor) in Term::of(kind) {
                terms.entry(term).or_default().push((index, factor));
            }
        }
        let effect = |(term, kinds): (Term<'_>, Vec<(usize, f64)>)| {
            let ruled: Vec<_> =
                kinds.iter().copied().filter(|(k, _)| rulings[*k].all > 0).collect();
            let seen: f64 = ruled.iter().map(|(k, x)| f64::from(rulings[*k].all) * x * x).sum();
            let step = 4.0 / (term.spread().powi(-2) + 0.1 * seen).sqrt();
            Effect { value: 0.0, spread: term.spread(), kinds, ruled, step }
        };
        let effects = terms.into_iter().map(effect).collect();
        let log_odds = vec![0.0; kinds.len()];
        let likelihoods = rulings.iter().map(|sample| sample.log_likelihood(0.0)).collect();
        let random = Rng::with_seed(1);
        let mut posterior = Self { effects, rulings, log_odds, likelihoods, random };
        (0..WARM_UP).for_each(|_| posterior.sweep());
        posterior
    }

    /// Moves to the next draw.
    pub fn sweep(&mut self) {
        let Self { effects, rulings, log_odds, likelihoods, random } = self;
        let mut proposed = likelihoods.clone();
        for effect in effects {
            let change = if effect.ruled.is_empty() {
                effect.spread * normal(random) - effect.value
            } else {
                let change = effect.step * (2.0 * random.f64() - 1.0);
                let mut gain = -change * (effect.value + change / 2.0) / effect.spread.powi(2);
                for &(kind, factor) in &effect.ruled {
                    proposed[kind] = rulings[kind].log_likelihood(log_odds[kind] + factor * change);
                    gain += proposed[kind] - likelihoods[kind];
                }
                if gain < random.f64().ln() {
                    continue;
                }
                effect.ruled.iter().for_each(|&(kind, _)| likelihoods[kind] = proposed[kind]);
                change
            };
            effect.value += change;
            for &(kind, factor) in &effect.kinds {
                log_odds[kind] += factor * change;
            }
        }
    }

    /// How many of `count` candidates of a kind are real, in this draw.
    pub fn real_among(&mut self, kind: usize, count: u32) -> u32 {
        let chance = 1.0 / (1.0 + (-self.log_odds[kind]).exp());
        if count <= 30 {
            return (0..count).filter(|_| self.random.f64() < chance).count() as u32;
        }
        let mean = f64::from(count) * chance;
        let drawn = mean + normal(&mut self.random) * (mean * (1.0 - chance)).sqrt();
        (drawn.round() as u32).min(count)
    }
}

/// A standard normal number, by Box and Muller.
fn normal(random: &mut Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}
