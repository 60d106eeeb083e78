//! Choosing some of the cases. Every choice comes from hashes, so it is the same everywhere.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::str::FromStr;

use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::Dataset;
use crate::case::cwe::Cwe;
use crate::case::{self, Case, Label, Target};
use crate::error::{Error, Result, unknown};

#[derive(Debug, Clone, Default)]
pub(crate) struct Selection {
    pub categories: Vec<String>,
    /// The ids of cases, or of projects.
    pub cases: Vec<String>,
    /// A number of cases, or of projects on a dataset of projects.
    pub limit: Option<usize>,
}

impl Dataset {
    /// The weaknesses that are kept, if `--category` or `where` chooses cases by their weakness.
    /// Otherwise none. Ask before [`Self::select`].
    pub fn selected_cwes(&self, selection: &Selection) -> Vec<Cwe> {
        let is_wanted = |case: &Case| {
            !self.filtered_out.contains(&case.id) && selection.has_category(&case.category)
        };
        let (kept, others): (Vec<Case>, Vec<Case>) = self.cases().into_iter().partition(is_wanted);
        let categories: HashSet<&str> = kept.iter().map(|case| case.category.as_str()).collect();
        // A `where` that takes some of a category's cases and not others is about something else.
        let is_split = others.iter().any(|case| categories.contains(&*case.category));
        let is_by_weakness = !selection.categories.is_empty() || !(others.is_empty() || is_split);
        // Any finding fits a label with no CWE.
        let is_typed = kept.iter().all(|case| !case.cwes.is_empty());
        let cwes = kept.iter().filter(|_| is_by_weakness && is_typed).flat_map(|case| &case.cwes);
        BTreeSet::from_iter(cwes.copied()).into_iter().collect()
    }

    /// Keeps the targets that have a label which passes `where` and the selection. Their other
    /// labels stay, unselected, since findings may still match them.
    pub fn select(&mut self, selection: &Selection) -> Result<()> {
        selection.check(self)?;
        let mut labels = self.targets.iter().flat_map(|target| &target.labels);
        let fails = |label: &Label| self.filtered_out.contains(&label.id);
        if !self.filtered_out.is_empty() && labels.all(fails) {
            return Err(Error::input("`where` is true of no case"));
        }
        self.targets.retain_mut(|Target { id, labels, subject, .. }| {
            let is_named =
                |id: &str| selection.cases.is_empty() || selection.cases.iter().any(|it| it == id);
            let in_named = subject.project_id().is_some_and(is_named);
            for label in labels.iter_mut() {
                label.is_unselected = self.filtered_out.contains(&label.id)
                    || !selection.has_category(&label.category)
                    || !(in_named || is_named(&label.id));
            }
            if labels.is_empty() {
                return in_named
                    && selection.categories.is_empty()
                    && !self.origins[id].is_filtered_out;
            }
            labels.iter().any(|label| !label.is_unselected)
        });
        if self.targets.is_empty() {
            let condition = if self.filtered_out.is_empty() { "both" } else { "`where`," };
            return Err(Error::input(format!("no case matches {condition} --category and --case")));
        }
        match selection.limit {
            Some(limit) if self.targets[0].is_whole_project() => {
                let lots = self.targets.iter().map(lot).sorted().collect_vec();
                let last = lots[limit.min(lots.len()) - 1];
                self.targets.retain(|project| lot(project) <= last);
            }
            Some(limit) => keep_sample(&mut self.targets, limit),
            None => {}
        }
        Ok(())
    }

    pub fn keep_shard(&mut self, shard: Shard) {
        // A project with no label goes with one that has some, so that every shard which has
        // answers also has rows of results.
        let lots = self.targets.drain(..).map(|target| (lot(&target), target)).collect_vec();
        let labelled = lots.iter().filter(|(_, target)| !target.labels.is_empty());
        let labelled: BTreeSet<u64> = labelled.map(|(lot, _)| *lot).collect();
        let host = |lot: u64| *labelled.range(lot..).next().or(labelled.first()).unwrap_or(&lot);
        let held = lots.into_iter().filter(|(lot, _)| shard.holds(host(*lot)));
        self.targets.extend(held.map(|(_, target)| target));
    }
}

/// The number that decides a target's shard, and its place in a sample of projects.
fn lot(target: &Target) -> u64 {
    hash(&target.lot())
}

impl Selection {
    fn check(&self, dataset: &Dataset) -> Result<()> {
        let cases = dataset.cases();
        let categories: BTreeSet<&str> = cases.iter().map(|case| &*case.category).collect();
        let is_known = |name: &&String| categories.iter().any(|known| is_same(known, name));
        if let Some(name) = self.categories.iter().find(|name| !is_known(name)) {
            let known = categories.iter().map(|name| name.to_lowercase());
            return Err(Error::input(unknown("category", &name.to_lowercase(), known)));
        }
        let projects = case::projects_around(&dataset.targets);
        let ids = || cases.iter().map(|case| &case.id).chain(projects.iter().map(|p| &p.id));
        match self.cases.iter().find(|id| !ids().any(|known| known == *id)) {
            Some(id) => Err(Error::input(unknown("case", id, ids()))),
            None => Ok(()),
        }
    }

    fn has_category(&self, category: &str) -> bool {
        self.categories.is_empty() || self.categories.iter().any(|own| is_same(own, category))
    }
}

fn is_same(category: &str, other: &str) -> bool {
    category.to_lowercase() == other.to_lowercase()
}

fn keep_sample(targets: &mut Vec<Target>, limit: usize) {
    let cases = case::cases(targets);
    let sample = spread(&cases).take(limit).map(|index| cases[index].target.id.clone());
    let sample: HashSet<String> = sample.collect();
    targets.retain(|target| sample.contains(&target.id));
}

/// All cases' indexes, in a fixed order whose every beginning is spread over categories and labels:
/// each round takes one case from each category, with labels alternating. Twins come close together.
pub(crate) fn spread(cases: &[Case]) -> impl Iterator<Item = usize> + use<> {
    let mut categories: BTreeMap<&str, [Vec<usize>; 2]> = BTreeMap::new();
    for (index, case) in cases.iter().enumerate() {
        categories.entry(&case.category).or_default()[usize::from(case.vulnerable)].push(index);
    }
    let mut order = Vec::new();
    for (category, labels) in categories.into_values().enumerate() {
        for (label, mut group) in labels.into_iter().enumerate() {
            group.sort_by_cached_key(|&n| hash(cases[n].pair.as_ref().unwrap_or(&cases[n].id)));
            let turn = (category + label + 1) % 2;
            let ranked = group.into_iter().enumerate();
            order.extend(ranked.map(|(rank, case)| ((rank, turn, category), case)));
        }
    }
    order.into_iter().sorted().map(|(_, case)| case)
}

/// `I/N`, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    fn holds(self, hash: u64) -> bool {
        hash % self.count + 1 == self.index
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (index, count) = text.split_once('/')?;
            Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
        };
        let is_valid = |shard: &Self| (1..=shard.count).contains(&shard.index);
        parse().filter(is_valid).ok_or("expected I/N with I from 1 to N, such as 1/4")
    }
}

fn hash(text: &str) -> u64 {
    Sha256::digest(text)[..8].iter().fold(0, |number, byte| number << 8 | u64::from(*byte))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::{File, Focus, Subject};

    fn sample(limit: usize) -> Vec<Label> {
        // Lopsided on purpose: most cases are vulnerable, and most are in one category.
        let case = |n: usize| Label {
            id: n.to_string(),
            category: ["a", "b", "c", "d"][(n % 10).min(3)].to_owned(),
            vulnerable: n >= 30,
            ..Label::default()
        };
        let mut targets =
            (0..200).map(|n| Target::of_label(case(n), Subject::default(), Focus::Whole)).collect();
        keep_sample(&mut targets, limit);
        targets.into_iter().flat_map(|target| target.labels).collect()
    }

    #[test]
    fn a_smaller_sample_lies_inside_a_larger() {
        for limit in 1..200 {
            let (small, large) = (sample(limit), sample(limit + 1));
            assert_eq!(small.len(), limit);
            assert!(small.iter().all(|case| large.contains(case)));
        }
    }

    #[test]
    fn a_sample_is_spread_over_categories_and_labels() {
        let kinds = |cases: Vec<Label>| {
            cases.into_iter().map(|case| (case.category, case.vulnerable)).collect::<BTreeSet<_>>()
        };
        let four = [("a", true), ("b", false), ("c", true), ("d", false)];
        assert_eq!(kinds(sample(4)), four.map(|(c, label)| (c.to_owned(), label)).into());
        assert_eq!(kinds(sample(8)).len(), 8);
    }

    #[test]
    fn shards_are_pinned() {
        // SHA-256("abc") starts ba7816bf8f01cfea, which is 2 modulo 4.
        let file = File { source: "abc".to_owned(), ..File::default() };
        let lot = lot(&Target::of_label(Label::default(), Subject::of_file(file), Focus::Whole));
        let held = ["1/4", "2/4", "3/4", "4/4"].map(|s| s.parse::<Shard>().unwrap().holds(lot));
        assert_eq!(held, [false, false, true, false]);
        assert!(["0/4", "5/4", "1/0", "4"].iter().all(|text| text.parse::<Shard>().is_err()));
    }
}
