//! Choosing some of the cases. Every choice comes from hashes, so it is the same everywhere.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::str::FromStr;

use sha2::{Digest, Sha256};

use crate::case::Case;
use crate::support::error::{Error, Result, unknown};

#[derive(Debug, Clone, Default)]
pub(crate) struct Selection {
    pub categories: Vec<String>,
    pub cases: Vec<String>,
    pub limit: Option<usize>,
}

impl Selection {
    pub fn apply(&self, cases: &mut Vec<Case>) -> Result<()> {
        let categories: BTreeSet<String> =
            cases.iter().map(|c| c.category.to_lowercase()).collect();
        let wanted: Vec<String> = self.categories.iter().map(|name| name.to_lowercase()).collect();
        if let Some(name) = wanted.iter().find(|name| !categories.contains(*name)) {
            return Err(Error::input(unknown("category", name, &categories)));
        }
        if let Some(id) = self.cases.iter().find(|id| !cases.iter().any(|case| case.id == **id)) {
            return Err(Error::input(unknown("case", id, cases.iter().map(|case| &case.id))));
        }
        cases.retain(|case| {
            (wanted.is_empty() || wanted.contains(&case.category.to_lowercase()))
                && (self.cases.is_empty() || self.cases.contains(&case.id))
        });
        if cases.is_empty() {
            return Err(Error::input("no case matches both --category and --case"));
        }
        if let Some(limit) = self.limit {
            let sample = spread(cases).take(limit).map(|index| cases[index].id.clone());
            let sample: HashSet<String> = sample.collect();
            cases.retain(|case| sample.contains(&case.id));
        }
        Ok(())
    }
}

/// All cases' indexes, in a fixed order whose every beginning is spread over categories and labels:
/// each round takes one case from each category, with labels alternating. Twins come close together.
pub(crate) fn spread(cases: &[Case]) -> impl Iterator<Item = usize> {
    let mut categories: BTreeMap<&str, [Vec<usize>; 2]> = BTreeMap::new();
    for (index, case) in cases.iter().enumerate() {
        categories.entry(&case.category).or_default()[usize::from(case.vulnerable)].push(index);
    }
    let mut order = Vec::new();
    for (category, labels) in categories.into_values().enumerate() {
        for (label, mut group) in labels.into_iter().enumerate() {
            group.sort_by_cached_key(|&n| hash(cases[n].pair.as_ref().unwrap_or(&cases[n].id)));
            let turn = (category + label + 1) % 2;
            order.extend(
                group.into_iter().zip(0..).map(|(case, rank)| ((rank, turn, category), case)),
            );
        }
    }
    order.sort_by_key(|(place, _): &((usize, usize, usize), _)| *place);
    order.into_iter().map(|(_, case)| case)
}

/// `I/N`, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    /// By the code as it is shown, so that cases which share a recording share a shard.
    pub fn holds(self, case: &Case) -> bool {
        hash(&case.source) % self.count + 1 == self.index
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

    fn sample(limit: usize) -> Vec<Case> {
        // Lopsided on purpose: most cases are vulnerable, and most are in one category.
        let case = |n: usize| Case {
            id: n.to_string(),
            category: ["a", "b", "c", "d"][(n % 10).min(3)].to_owned(),
            vulnerable: n >= 30,
            ..Case::default()
        };
        let mut cases = (0..200).map(case).collect();
        Selection { limit: Some(limit), ..Selection::default() }.apply(&mut cases).unwrap();
        cases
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
        let kinds = |cases: Vec<Case>| {
            cases.into_iter().map(|case| (case.category, case.vulnerable)).collect::<BTreeSet<_>>()
        };
        let four = [("a", true), ("b", false), ("c", true), ("d", false)];
        assert_eq!(kinds(sample(4)), four.map(|(c, label)| (c.to_owned(), label)).into());
        assert_eq!(kinds(sample(8)).len(), 8);
    }

    #[test]
    fn shards_are_pinned() {
        // SHA-256("abc") starts ba7816bf8f01cfea, which is 2 modulo 4.
        let case = Case { source: "abc".to_owned(), ..Case::default() };
        let held = ["1/4", "2/4", "3/4", "4/4"].map(|s| s.parse::<Shard>().unwrap().holds(&case));
        assert_eq!(held, [false, false, true, false]);
        assert!(["0/4", "5/4", "1/0", "4"].iter().all(|text| text.parse::<Shard>().is_err()));
    }
}
