//! A scanner's answers boiled down to one mark a case, which is the unit of every statistic.

use std::collections::BTreeMap;

use crate::case::{Case, Judgement, Scan};
use crate::score::summary::Rule;

/// How often a scanner flagged one case, under one rule.
///
/// Lists of marks are sorted by category, label and case, and hold only scored cases.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Mark {
    /// Index into the list of cases.
    pub case: usize,
    /// The same number for cases of the same category.
    pub category: usize,
    pub vulnerable: bool,
    /// The same number for a case and its twin.
    pub pair: Option<usize>,
    pub answers: u32,
    pub flagged: u32,
}

impl Mark {
    pub fn right(&self) -> u32 {
        if self.vulnerable { self.flagged } else { self.answers - self.flagged }
    }

    pub fn share_right(&self) -> f64 {
        f64::from(self.right()) / f64::from(self.answers)
    }
}

/// The marks of each category in turn.
pub(super) fn by_category(marks: &[Mark]) -> impl Iterator<Item = &[Mark]> {
    marks.chunk_by(|a, b| a.category == b.category)
}

/// The marks of the cases that `keep`, indexed by case, is true for.
pub(super) fn within(marks: &[Mark], keep: &[bool]) -> Vec<Mark> {
    marks.iter().filter(|mark| keep[mark.case]).copied().collect()
}

/// The cases, and how scores on them are grouped.
pub(super) struct Grouping<'a> {
    pub cases: &'a [Case],
    /// The columns to break scores down by.
    pub by: &'a [String],
    /// The rules that apply, the headline first.
    pub rules: &'static [Rule],
    /// A mark with no answers for each case.
    pub blanks: Vec<Mark>,
    /// Names of pairs that several cases have, but not as one vulnerable and one safe case.
    pub false_pairs: Vec<&'a str>,
}

impl<'a> Grouping<'a> {
    pub fn new(cases: &'a [Case], by: &'a [String]) -> Self {
        let mut categories = BTreeMap::<&str, Vec<usize>>::new();
        let mut pairs = BTreeMap::<&str, Vec<usize>>::new();
        for (index, case) in cases.iter().enumerate() {
            categories.entry(&case.category).or_default().push(index);
            if let Some(pair) = &case.pair {
                pairs.entry(pair).or_default().push(index);
            }
        }
        let mut pair_of = vec![None; cases.len()];
        let mut false_pairs = Vec::new();
        for (name, members) in pairs {
            match members[..] {
                [a, b] if cases[a].vulnerable != cases[b].vulnerable => {
                    (pair_of[a], pair_of[b]) = (Some(a), Some(a));
                }
                // A selection of cases may hold half a pair.
                [_] => {}
                _ => false_pairs.push(name),
            }
        }
        let mut blanks = Vec::with_capacity(cases.len());
        for (category, mut members) in categories.into_values().enumerate() {
            members.sort_by_key(|case| cases[*case].vulnerable);
            blanks.extend(members.into_iter().map(|case| {
                let (vulnerable, pair) = (cases[case].vulnerable, pair_of[case]);
                Mark { case, category, vulnerable, pair, answers: 0, flagged: 0 }
            }));
        }
        let rules = Rule::all(cases.iter().any(|case| !case.cwes.is_empty()));
        Self { cases, by, rules, blanks, false_pairs }
    }

    pub fn headline(&self) -> Rule {
        self.rules[0]
    }
}

/// One scanner's marks.
pub(super) struct Tally<'a> {
    pub name: &'a str,
    /// For each case, whether it has a scored answer.
    pub scored: Vec<bool>,
    /// One list for each of the grouping's rules.
    pub marks: Vec<Vec<Mark>>,
}

impl<'a> Tally<'a> {
    pub fn of_scan(grouping: &Grouping, scan: &'a Scan) -> Self {
        let count = |counts: &dyn Fn(Judgement) -> bool| {
            let mut by_case = vec![0; grouping.cases.len()];
            for row in scan.rows.iter().filter(|row| row.answer.status.is_scored()) {
                by_case[row.case] += u32::from(counts(row.judgement));
            }
            by_case
        };
        let answers = count(&|_| true);
        let under = |rule: &Rule| {
            let flagged = count(&|judgement| match rule {
                Rule::Any => judgement.any,
                Rule::Typed => judgement.typed,
                Rule::Exact => judgement.exact,
            });
            let scored = grouping.blanks.iter().filter(|blank| answers[blank.case] > 0);
            scored
                .map(|o| Mark { answers: answers[o.case], flagged: flagged[o.case], ..*o })
                .collect()
        };
        let marks = grouping.rules.iter().map(under).collect();
        Self { name: &scan.name, scored: answers.iter().map(|n| *n > 0).collect(), marks }
    }

    /// A scanner that gives every case the same verdict, and always names the right weakness.
    pub fn of_baseline(grouping: &Grouping, flags: bool) -> Self {
        let answer = |blank: &Mark| Mark { answers: 1, flagged: flags.into(), ..*blank };
        Self {
            name: if flags { "always vulnerable" } else { "never vulnerable" },
            scored: vec![true; grouping.cases.len()],
            marks: vec![grouping.blanks.iter().map(answer).collect(); grouping.rules.len()],
        }
    }

    /// The marks under the headline rule.
    pub fn headline(&self) -> &[Mark] {
        &self.marks[0]
    }
}
