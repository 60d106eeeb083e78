//! From some rulings to each scanner's figures over all candidates.
//!
//! What is ruled is certain. The rest is filled in many times from the [`Posterior`], and every
//! figure is computed on each such world. An interval is the middle 95% of those values, so it has
//! no width once every candidate is ruled.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::posterior::{Kind, Posterior, Sample};
use crate::case::Candidate;

const DRAWS: usize = 1000;

/// The intervals are proved from this many rulings in the sample. Before that, none names a winner.
pub(crate) const LEAST_SAMPLE: usize = 30;

/// How much wider the interval of a difference is. People look after every ruling and stop at a
/// winner, and each look is another chance for a false one. The simulations set this value.
const WIDENING: f64 = 1.25;

/// Who reports a candidate, as [`Candidate::reports`] has it.
type Reports = Vec<(usize, u32)>;

/// What the estimates rest on.
#[derive(Debug, Default)]
pub(crate) struct Evidence {
    pub scanners: usize,
    /// The candidates that no label rules on.
    pub kinds: BTreeMap<Kind, Counts>,
    /// Everything that is ruled, with the candidates that are one flaw joined. `None` is unsure.
    pub ruled: BTreeMap<(Reports, Option<bool>), u32>,
}

/// The candidates of one kind. The arrays count the false, the real and the unsure.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Counts {
    /// Ruled in the seeded order, and so a random sample.
    pub drawn: [u32; 3],
    /// Ruled at the person's choice.
    pub picked: [u32; 3],
    pub unruled: u32,
}

/// A figure of one scanner. It is displayed as its name in `summary.json`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Measure {
    Precision,
    Share,
    #[default]
    F1,
    UniqueFlaws,
    CostPerFlaw,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Estimate {
    /// `None` without a sample. The interval then holds all that the unruled candidates allow.
    pub value: Option<f64>,
    /// `None` if it is endless.
    pub interval: Option<[f64; 2]>,
}

/// One way in which all candidates could be ruled.
#[derive(Debug, Clone)]
struct World {
    flaws: f64,
    /// For each scanner, its real candidates and those that it alone reports.
    found: Vec<[f64; 2]>,
}

#[derive(Debug, Clone)]
pub(crate) struct Estimates {
    /// How many candidates each scanner reports.
    reported: Vec<f64>,
    /// The worlds under each way of settling what is unsure. The first two are all false and all
    /// real. An interval spans them all.
    readings: Vec<Vec<World>>,
    /// What one scan by each scanner costs.
    costs: Vec<Option<f64>>,
    sample: usize,
    unruled: usize,
}

impl World {
    fn add(&mut self, reports: &[(usize, u32)], real: u32) {
        self.flaws += f64::from(real);
        for &(scanner, share) in reports {
            let flaws = f64::from(real) * Candidate::weight(share);
            let [found, unique] = &mut self.found[scanner];
            *found += flaws;
            *unique += if reports.len() == 1 { flaws } else { 0.0 };
        }
    }
}

impl Evidence {
    /// `is_real` settles an unsure candidate by who reports it.
    fn worlds(&self, has_sample: bool, is_real: impl Fn(&[(usize, u32)]) -> bool) -> Vec<World> {
        let mut known = World { flaws: 0.0, found: vec![[0.0; 2]; self.scanners] };
        for ((reports, ruling), count) in &self.ruled {
            if ruling.unwrap_or_else(|| is_real(reports)) {
                known.add(reports, *count);
            }
        }
        let open = || self.kinds.iter().enumerate().filter(|(_, (_, counts))| counts.unruled > 0);
        if !has_sample || open().next().is_none() {
            // With no sample, what is unruled is as unknown as what is unsure.
            for (_, (kind, counts)) in open().filter(|(_, (kind, _))| is_real(&kind.reports)) {
                known.add(&kind.reports, counts.unruled);
            }
            return vec![known];
        }
        let settled = |kind: &Kind, [no, yes, unsure]: [u32; 3]| Sample {
            all: no + yes + unsure,
            real: yes + if is_real(&kind.reports) { unsure } else { 0 },
        };
        let drawn = self.kinds.iter().map(|(kind, counts)| settled(kind, counts.drawn)).collect();
        let mut posterior = Posterior::new(&self.kinds.keys().collect::<Vec<_>>(), drawn);
        let world = |_| {
            posterior.sweep();
            let mut world = known.clone();
            for (index, (kind, counts)) in open() {
                // The sample speaks for the picked candidates too. A person who picks the real
                // ones leaves fewer real ones behind, so those are taken off what it expects.
                let picked = settled(kind, counts.picked);
                let real = posterior.real_among(index, counts.unruled + picked.all);
                world.add(&kind.reports, real.saturating_sub(picked.real).min(counts.unruled));
            }
            world
        };
        (0..DRAWS).map(world).collect()
    }

    pub fn estimates(&self) -> Estimates {
        let total = |part: fn(&Counts) -> u32| self.kinds.values().map(part).sum::<u32>() as usize;
        let (sample, unruled) = (total(|c| c.drawn.iter().sum()), total(|c| c.unruled));
        let mut reported = vec![0.0; self.scanners];
        let ruled = self.ruled.iter().map(|((reports, _), count)| (reports, *count));
        let open = self.kinds.iter().map(|(kind, counts)| (&kind.reports, counts.unruled));
        for (reports, count) in ruled.chain(open) {
            reports.iter().for_each(|r| reported[r.0] += f64::from(count) * Candidate::weight(r.1));
        }
        let mut readings = vec![self.worlds(sample > 0, |_| false)];
        let has_unsure = total(|counts| counts.drawn[2]) > 0;
        if sample == 0 || has_unsure || self.ruled.keys().any(|(_, ruling)| ruling.is_none()) {
            readings.push(self.worlds(sample > 0, |_| true));
            // Each scanner's best and worst: only its own unsure ones are real, or only the others'.
            for (scanner, is_lucky) in (0..self.scanners).flat_map(|s| [(s, true), (s, false)]) {
                let is_real =
                    |reports: &[(usize, u32)]| reports.iter().any(|r| r.0 == scanner) == is_lucky;
                readings.push(self.worlds(sample > 0, is_real));
            }
        }
        Estimates { costs: vec![None; reported.len()], reported, readings, sample, unruled }
    }
}

impl Estimates {
    /// The same, with what one scan by each scanner costs.
    pub fn at(self, costs: &[Option<f64>]) -> Self {
        Self { costs: costs.to_vec(), ..self }
    }

    /// `None` for the precision of a scanner that reports nothing, and for an unknown cost.
    pub fn of(&self, scanner: usize, measure: Measure) -> Option<Estimate> {
        self.is_defined(scanner, measure)
            .then(|| self.over(1.0, |w| self.value(w, scanner, measure)))
    }

    /// The real candidates that anyone found.
    pub fn flaws(&self) -> Estimate {
        self.over(1.0, |world| world.flaws)
    }

    /// By how much `a` leads `b`, widened for repeated looks and for the number of scanners.
    pub fn lead(&self, a: usize, b: usize, measure: Measure) -> Option<Estimate> {
        let value = self.of(a, measure)?.value? - self.of(b, measure)?.value?;
        let widening = WIDENING + 0.1 * (self.reported.len() as f64 / 2.0).ln();
        let lead = self.over(widening, |w| self.value(w, a, measure) - self.value(w, b, measure));
        let [least, most] = match measure {
            Measure::UniqueFlaws => [-self.reported[b], self.reported[a]],
            Measure::CostPerFlaw => [f64::MIN, f64::MAX],
            _ => [-1.0, 1.0],
        };
        let is_early = self.sample < LEAST_SAMPLE && self.unruled > 0;
        // The interval reaches 0 while it is too early to name a winner.
        let held = if is_early { 0.0 } else { value };
        let ends = |[low, high]: [f64; 2]| {
            [low.min(value).min(held).max(least), high.max(value).max(held).min(most)]
        };
        Some(Estimate { value: Some(value), interval: lead.interval.map(ends) })
    }

    /// The scanner with the highest F1.
    pub fn leader(&self) -> Option<usize> {
        let f1 = |scanner| self.of(scanner, Measure::F1).and_then(|f1| f1.value).unwrap_or(0.0);
        (0..self.reported.len()).map(f1).position_max_by(f64::total_cmp)
    }

    /// About how many more rulings would tell the leader from every other scanner, if the leads
    /// stay as they look. A variance falls with 1/n - 1/N, for n rulings of N candidates.
    pub fn more_rulings(&self) -> usize {
        let Some(leader) = self.leader().filter(|_| self.unruled > 0) else { return 0 };
        let (now, all) = (self.sample as f64, (self.sample + self.unruled) as f64);
        let others = (0..self.reported.len()).filter(|other| *other != leader);
        if self.sample < LEAST_SAMPLE {
            return (LEAST_SAMPLE - self.sample).min(self.unruled);
        }
        let leads = others.filter_map(|other| self.lead(leader, other, Measure::F1));
        let leads = leads.filter_map(|lead| Some((lead.value?, lead.interval?[0])));
        let needed = leads.filter(|(_, low)| *low <= 0.0).map(|(lead, low)| {
            let shrink = (lead / (lead - low).max(1e-9)).powi(2);
            let enough = 1.0 / (1.0 / all + (1.0 / now - 1.0 / all) * shrink);
            ((enough - now).ceil() as usize).max(1)
        });
        needed.max().unwrap_or(0).min(self.unruled)
    }

    fn is_defined(&self, scanner: usize, measure: Measure) -> bool {
        match measure {
            Measure::Precision => self.reported[scanner] > 0.0,
            Measure::CostPerFlaw => self.costs[scanner].is_some(),
            _ => true,
        }
    }

    fn value(&self, world: &World, scanner: usize, measure: Measure) -> f64 {
        let ([found, unique], reported) = (world.found[scanner], self.reported[scanner]);
        let share_of = |whole: f64| if whole > 0.0 { (found / whole).min(1.0) } else { 0.0 };
        match measure {
            Measure::Precision => share_of(reported),
            Measure::Share => share_of(world.flaws),
            Measure::F1 => share_of((reported + world.flaws) / 2.0),
            Measure::CostPerFlaw => self.costs[scanner].unwrap_or_default() / found,
            Measure::UniqueFlaws => unique,
        }
    }

    /// A figure's median over the worlds, and its interval, with each arm `widening` times as long.
    fn over(&self, widening: f64, figure: impl Fn(&World) -> f64) -> Estimate {
        let (mut medians, mut interval) = (Vec::new(), [f64::INFINITY, f64::NEG_INFINITY]);
        let mut is_finite = true;
        for worlds in &self.readings {
            let mut values: Vec<f64> = worlds.iter().map(&figure).collect();
            values.sort_unstable_by(f64::total_cmp);
            // 1.5% and not 2.5% a side, since the prior pulls a scanner with few rulings towards the rest.
            let (tail, median) = (values.len() * 15 / 1000, values[values.len() / 2]);
            let arm = |end: f64| end + (end - median) * (widening - 1.0);
            let (low, high) = (arm(values[tail]), arm(values[values.len() - 1 - tail]));
            is_finite &= low.is_finite() && high.is_finite();
            interval = [interval[0].min(low), interval[1].max(high)];
            medians.push(median);
        }
        medians.truncate(2);
        let value = medians.iter().sum::<f64>() / medians.len() as f64;
        let has_value = value.is_finite() && (self.sample > 0 || self.unruled == 0);
        Estimate { value: has_value.then_some(value), interval: is_finite.then_some(interval) }
    }
}
