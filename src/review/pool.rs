//! The order in which the pool's candidates are offered, and what the rulings make of them.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::estimate::Evidence;
use super::posterior::Kind;
use super::rulings::{Row, Rulings};
use crate::case::{Basis, Candidate, Pool, Ruling};

/// The candidates that are one flaw. Most flaws have one.
pub(crate) struct Flaw<'a> {
    /// The first of them.
    pub candidate: &'a Candidate,
    /// Who reports any of them, as [`Candidate::reports`] has it.
    pub reports: Vec<(usize, u32)>,
}

impl Flaw<'_> {
    pub fn is_reported_by(&self, scanner: usize) -> bool {
        self.reports.iter().any(|(reporter, _)| *reporter == scanner)
    }
}

impl Pool {
    /// Orders its candidates, and gives them their rulings.
    ///
    /// A candidate's place in the order depends on its id alone. So the order is a random one
    /// whatever else is in the pool, and a new log's candidates take their turns among the others.
    pub fn finish(&mut self, rulings: &Rulings) {
        let Self { candidates, order, indexes, .. } = self;
        order.extend(candidates.iter().positions(|it| !it.is_labelled()));
        order.sort_by_cached_key(|index| {
            Sha256::digest(format!("order {}", candidates[*index].id)).0
        });
        for (index, candidate) in candidates.iter().enumerate() {
            indexes.extend(candidate.detail.ids.iter().map(|id| (id.clone(), index)));
        }
        self.apply(rulings);
        self.remember_mended(rulings);
    }

    /// Keeps the sample's rulings whose code is gone, as evidence.
    fn remember_mended(&mut self, rulings: &Rulings) {
        let is_gone = |row: &&Row| {
            row.is_drawn
                && self.ruled_lines.get(&row.candidate) == Some(&None)
                && !self.indexes.contains_key(&row.candidate)
        };
        let mut mended = BTreeMap::new();
        for row in rulings.rows.iter().filter(is_gone) {
            let reported = |scanner: &usize| {
                row.scanners.split(" + ").any(|name| name == self.scanners[*scanner].name)
            };
            let scanners: Vec<usize> = (0..self.scanners.len()).filter(reported).collect();
            let (_, ruling) = mended.entry(&row.candidate).or_insert((scanners, row.ruling));
            if *ruling != row.ruling {
                *ruling = Ruling::Unsure;
            }
        }
        self.mended = mended.into_values().filter(|(scanners, _)| !scanners.is_empty()).collect();
    }

    pub fn index_of(&self, id: &str) -> Option<usize> {
        self.indexes.get(id).copied()
    }

    /// The indexes of the candidates that await a ruling, in the order.
    pub fn unruled(&self) -> impl Iterator<Item = usize> {
        self.order.iter().copied().filter(|index| self.candidates[*index].ruling.is_none())
    }

    /// How many candidates people have ruled on.
    pub fn ruled(&self) -> usize {
        self.candidates.iter().filter(|c| c.ruling.is_some() && !c.is_labelled()).count()
    }

    /// Gives each candidate its ruling, in place of any that it had. A label's stays.
    pub(super) fn apply(&mut self, rulings: &Rulings) {
        for candidate in self.candidates.iter_mut().filter(|c| !c.is_labelled()) {
            (candidate.ruling, candidate.is_disputed) = (None, false);
        }
        self.lapsed = 0;
        let mut links = self.label_links();
        for row in &rulings.rows {
            let Some(index) = self.index_of(&row.candidate) else {
                self.lapsed +=
                    usize::from(row.project.is_empty() || self.projects.contains(&row.project));
                continue;
            };
            links.extend(self.index_of(&row.same_as).map(|other| (index, other)));
            let candidate = &mut self.candidates[index];
            if !candidate.is_labelled() {
                if candidate.ruling.is_none() {
                    candidate.id.clone_from(&row.candidate);
                    candidate.cwe = row.cwe.or(candidate.cwe);
                }
                add(candidate, row.ruling, if row.is_drawn { Basis::Drawn } else { Basis::Picked });
            }
        }
        self.join(links);
        // Up to the first gap, the order is a random sample, however its rulings came about.
        for index in &self.order {
            let Some((_, basis)) = &mut self.candidates[*index].ruling else { break };
            *basis = Basis::Drawn;
        }
    }

    /// Applies the rulings, and marks those of the sample. They then stay in it when a new log puts
    /// gaps into the order.
    pub(super) fn settle(&mut self, rulings: &mut Rulings) {
        self.apply(rulings);
        for row in &mut rulings.rows {
            let ruling =
                self.index_of(&row.candidate).and_then(|index| self.candidates[index].ruling);
            row.is_drawn |= matches!(ruling, Some((_, Basis::Drawn)));
        }
    }

    /// Candidates that fit one labelled flaw are that one flaw.
    fn label_links(&self) -> Vec<(usize, usize)> {
        let mut firsts = HashMap::new();
        let is_flaw = |it: &Candidate| it.ruling == Some((Ruling::Real, Basis::Label));
        let link = |index: usize| {
            let Candidate { project, detail, .. } = &self.candidates[index];
            (index, *firsts.entry((project, &detail.label)).or_insert(index))
        };
        self.candidates.iter().positions(is_flaw).map(link).collect()
    }

    /// Makes linked candidates one flaw, with one ruling.
    fn join(&mut self, links: Vec<(usize, usize)>) {
        let candidates = &mut self.candidates;
        candidates.iter_mut().for_each(|candidate| candidate.same_as = None);
        let first = |candidates: &[Candidate], index| {
            let chain = std::iter::successors(Some(index), |at: &usize| candidates[*at].same_as);
            chain.last().unwrap_or(index)
        };
        for (a, b) in links {
            let (a, b) = (first(candidates, a), first(candidates, b));
            if a != b {
                candidates[a.max(b)].same_as = Some(a.min(b));
            }
        }
        let mut flaws = BTreeMap::<usize, Vec<usize>>::new();
        for index in 0..candidates.len() {
            if candidates[index].same_as.is_some() {
                let first = first(candidates, index);
                candidates[index].same_as = Some(first);
                flaws.entry(first).or_insert(vec![first]).push(index);
            }
        }
        for members in flaws.values() {
            let rulings: Vec<Ruling> =
                members.iter().filter_map(|m| Some(candidates[*m].ruling?.0)).collect();
            for member in members {
                let candidate = &mut candidates[*member];
                if !candidate.is_labelled() {
                    rulings.iter().for_each(|ruling| add(candidate, *ruling, Basis::Picked));
                }
            }
        }
    }

    /// The names of the scanners that give these reports.
    pub fn names_in(&self, reports: &[(usize, u32)]) -> Vec<String> {
        reports.iter().map(|(scanner, _)| self.scanners[*scanner].name.clone()).collect()
    }

    pub fn flaws(&self) -> Vec<Flaw<'_>> {
        let mut flaws = BTreeMap::<usize, BTreeMap<usize, u32>>::new();
        for (index, candidate) in self.candidates.iter().enumerate() {
            let reports = flaws.entry(candidate.same_as.unwrap_or(index)).or_default();
            for (scanner, share) in &candidate.reports {
                let most = reports.entry(*scanner).or_default();
                *most = (*most).max(*share);
            }
        }
        let flaw = |(first, reports): (usize, _)| Flaw {
            candidate: &self.candidates[first],
            reports: Vec::from_iter(reports),
        };
        flaws.into_iter().map(flaw).collect()
    }

    /// On the projects that `keep` is true for. `None` while a person has yet to begin.
    pub fn evidence(&self, keep: impl Fn(&str) -> bool) -> Option<Evidence> {
        let has_begun = self.ruled() > 0 || self.candidates.iter().all(Candidate::is_labelled);
        if !has_begun || self.candidates.is_empty() {
            return None;
        }
        let mut evidence = Evidence { scanners: self.scanners.len(), ..Evidence::default() };
        for candidate in self.candidates.iter().filter(|c| !c.is_labelled() && keep(&c.project)) {
            let kind =
                Kind { reports: candidate.reports.clone(), judged_real: candidate.judged_real };
            let counts = evidence.kinds.entry(kind).or_default();
            match candidate.ruling {
                None => counts.unruled += 1,
                Some((ruling, Basis::Drawn)) => counts.drawn[ruling as usize] += 1,
                Some((ruling, _)) => counts.picked[ruling as usize] += 1,
            }
        }
        for (scanners, ruling) in &self.mended {
            let reports = scanners.iter().map(|scanner| (*scanner, Candidate::ALWAYS)).collect();
            let counts = evidence.kinds.entry(Kind { reports, judged_real: None }).or_default();
            counts.drawn[*ruling as usize] += 1;
        }
        for Flaw { candidate, reports } in self.flaws() {
            if let Some((ruling, _)) = candidate.ruling.filter(|_| keep(&candidate.project)) {
                *evidence.ruled.entry((reports, ruling.is_real())).or_default() += 1;
            }
        }
        Some(evidence)
    }
}

/// Adds one more opinion. Where two differ, the candidate is unsure.
fn add(candidate: &mut Candidate, ruling: Ruling, basis: Basis) {
    let (earlier, earlier_basis) = candidate.ruling.unwrap_or((ruling, basis));
    candidate.is_disputed |= earlier != ruling;
    let ruling = if candidate.is_disputed { Ruling::Unsure } else { ruling };
    candidate.ruling = Some((ruling, if basis == Basis::Drawn { basis } else { earlier_basis }));
}
