//! A scanner's answers boiled down to a few numbers a case, from which every statistic follows.

use std::collections::BTreeMap;

use super::funnel::verified_by_case;
use crate::case::{Case, Match, Row, Scan, Status, Task};
use crate::score::grouping::{CaseResult, Grouping};
use crate::score::judge::fit::Judge;
use crate::score::{ByRule, Rule};

/// One scanner's numbers. Each list is indexed by case, or by [`Grouping::slots`].
#[derive(Default)]
pub(crate) struct Tally<'a> {
    pub name: &'a str,
    pub is_baseline: bool,
    pub is_yes_or_no: bool,
    /// Whether a case has a scored answer.
    pub scored: Vec<bool>,
    answers: Vec<u32>,
    /// Those of them that hold no verdict.
    silent: Vec<u32>,
    rules: ByRule<RuleTally>,
    /// The verified fixes of each case. `None` unless all that can be judged have been.
    pub verified: Option<Vec<u32>>,
    /// What each of the user's scorers gave, by its name.
    pub values: BTreeMap<&'a str, ValuesByCase>,
}

#[derive(Default)]
pub(crate) struct RuleTally {
    flagged: Vec<u32>,
    /// Empty unless labels have places and the scanner has findings of its own.
    pub leftovers: Vec<Leftovers>,
    /// `None` unless some answer gives a confidence.
    pub confidences: Option<ValuesByCase>,
}

/// The findings that flag no case. A project's unlabelled ones are booked to its first case.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Leftovers {
    pub repeats: u32,
    pub unlabelled: u32,
    pub made_up: u32,
    /// Whether an unlabelled one may be a flaw that lacks a label.
    pub may_be_true: bool,
}

/// A number for each answer that has one, in one allocation.
pub(crate) struct ValuesByCase {
    values: Vec<f64>,
    /// Where each case's values start, and where the last case's end.
    starts: Vec<usize>,
    /// Whether all lie between 0 and 1, as a scorer's yes or no does.
    pub are_shares: bool,
}

impl ValuesByCase {
    /// `values` holds a case and a value each, sorted by case.
    fn new(cases: usize, values: impl Iterator<Item = (usize, f64)>) -> Self {
        let starts = Vec::with_capacity(cases + 1);
        let mut all = Self { values: Vec::new(), starts, are_shares: true };
        for (case, value) in values {
            all.starts.resize(case + 1, all.values.len());
            all.values.push(value);
            all.are_shares &= (0.0..=1.0).contains(&value);
        }
        all.starts.resize(cases + 1, all.values.len());
        all
    }

    pub fn of(&self, case: usize) -> &[f64] {
        &self.values[self.starts[case]..self.starts[case + 1]]
    }
}

impl<'a> Tally<'a> {
    pub fn of_scan(grouping: &Grouping, scan: &'a Scan, judge: &Judge<'_>) -> Self {
        let cases = grouping.cases;
        // Under `task: fix`, a flaw that nothing can judge is neither won nor lost.
        let is_by_proof = grouping.task == Task::Fix && cases.iter().any(|case| case.is_provable);
        let counts = |row: &&Row| {
            row.answer.status.is_scored() && (!is_by_proof || cases[row.case].is_provable)
        };
        let rows = || scan.rows.iter().filter(counts);
        let count = |counts: &dyn Fn(&Row) -> bool| {
            let mut by_case = vec![0; grouping.slots()];
            rows().for_each(|row| by_case[row.case] += u32::from(counts(row)));
            by_case
        };
        let is_silent = |row: &Row| row.answer.status != Status::Answered;
        let (mut answers, mut silent) = (count(&|_| true), count(&is_silent));
        let slots = grouping.slots_of(scan);
        // A project with no label has no rows, so its answers are counted from the attempts.
        for (attempt, &slot) in scan.attempts.iter().zip(&slots) {
            if slot >= cases.len() && attempt.answer.status.is_scored() {
                answers[slot] += 1;
                silent[slot] += u32::from(attempt.answer.status != Status::Answered);
            }
        }
        let mut rules = ByRule::default();
        // On a scale from 1 to 10, only the lowest rating would be read, and as the highest.
        let off_scale = rows().filter(|row| rates_on_another_scale(row)).count();
        let has_confidence = rows().filter(|row| gives_confidence(row)).count() > off_scale;
        for &rule in grouping.rules {
            let rated =
                rows().map(|row| (row.case, confidence(judge, &cases[row.case], row, rule)));
            let is_flagged = |row: &Row| match is_silent(row) {
                true => !cases[row.case].vulnerable,
                false => row.judgement.flags(rule),
            };
            rules[rule] = RuleTally {
                flagged: count(&is_flagged),
                leftovers: leftovers(grouping, scan, &slots, rule),
                confidences: has_confidence.then(|| ValuesByCase::new(cases.len(), rated)),
            };
        }
        let values = scan.scores.iter().map(|(name, values)| {
            let given = scan.rows.iter().zip(values).filter_map(|(row, v)| Some((row.case, (*v)?)));
            (name.as_str(), ValuesByCase::new(cases.len(), given))
        });
        Self {
            name: &scan.name,
            is_baseline: false,
            is_yes_or_no: scan.is_yes_or_no,
            scored: answers.iter().map(|answers| *answers > 0).collect(),
            answers,
            silent,
            rules,
            verified: verified_by_case(cases, scan),
            values: values.collect(),
        }
    }

    /// A scanner that reads no code, and always names the right weakness.
    pub fn of_baseline(grouping: &Grouping, name: &'a str, flags: impl Fn(&Case) -> bool) -> Self {
        let cases = grouping.cases.len();
        let flagged = || grouping.cases.iter().map(|case| flags(case).into()).collect();
        let rule = |_| RuleTally { flagged: flagged(), ..RuleTally::default() };
        Self {
            name,
            is_baseline: true,
            scored: vec![true; grouping.slots()],
            answers: vec![1; cases],
            silent: vec![0; cases],
            rules: ByRule::from_fn(rule),
            ..Self::default()
        }
    }

    pub fn into_baseline(self) -> Self {
        Self { is_baseline: true, ..self }
    }

    pub fn under(&self, rule: Rule) -> &RuleTally {
        &self.rules[rule]
    }

    /// The results of its scored cases that `keep` is true for.
    pub fn results(&self, grouping: &Grouping, rule: Rule, keep: &[bool]) -> Vec<CaseResult> {
        let flagged = &self.under(rule).flagged;
        let kept = grouping.blanks.iter().filter(|b| keep[b.case] && self.scored[b.case]);
        let mut results = Vec::with_capacity(grouping.blanks.len());
        results.extend(kept.map(|blank| CaseResult {
            answers: self.answers[blank.case],
            flagged: flagged[blank.case],
            silent: self.silent[blank.case],
            ..*blank
        }));
        results
    }

    /// A result for each project with no label, whose findings count all the same.
    pub fn unlabelled_projects(&self, grouping: &Grouping, keep: &[bool]) -> Vec<CaseResult> {
        let slots =
            (grouping.cases.len()..self.answers.len()).filter(|s| keep[*s] && self.scored[*s]);
        let result = |slot: usize| CaseResult {
            case: slot,
            // The numbers of the other projects are all lower.
            project: Some(grouping.projects.len() + slot),
            answers: self.answers[slot],
            flagged: self.silent[slot],
            silent: self.silent[slot],
            ..CaseResult::default()
        };
        slots.map(result).collect()
    }
}

fn leftovers(grouping: &Grouping, scan: &Scan, slots: &[usize], rule: Rule) -> Vec<Leftovers> {
    if !grouping.is_placed {
        return Vec::new();
    }
    let mut by_case = vec![Leftovers::default(); grouping.slots()];
    for (attempt, &first) in scan.attempts.iter().zip(slots) {
        for matches in &attempt.matches {
            match matches.under(rule) {
                Match::Repeats(case) => by_case[case].repeats += 1,
                Match::Unlabelled => {
                    let left = &mut by_case[first];
                    left.unlabelled += 1;
                    left.made_up += u32::from(matches.made_up);
                    left.may_be_true |=
                        !matches.made_up && !grouping.targets[attempt.target].subject.is_complete();
                }
                Match::Flags(_) | Match::Unselected => {}
            }
        }
    }
    by_case
}

pub(crate) fn gives_confidence(row: &Row) -> bool {
    let mut findings = row.answer.findings.iter().chain(row.answer.dismissed.as_deref());
    row.answer.confidence.is_some() || findings.any(|finding| finding.confidence.is_some())
}

/// Whether its only `confidence` is not from 0 to 1, and so was kept under `extra`.
pub(crate) fn rates_on_another_scale(row: &Row) -> bool {
    let extras =
        row.answer.findings.iter().map(|finding| &finding.extra).chain([&row.answer.extra]);
    let mut fields = extras.flatten().flat_map(|extra| extra.iter());
    fields.any(|(name, value)| name.eq_ignore_ascii_case("confidence") && !value.is_null())
        && !gives_confidence(row)
}

/// How likely the answer holds the case to be flawed. Where it does not say, its verdict stands
/// in as 1 or 0, so that a scanner cannot improve its curve by keeping quiet on hard cases.
fn confidence(judge: &Judge<'_>, case: &Case, row: &Row, rule: Rule) -> f64 {
    let answer = &row.answer;
    if answer.status != Status::Answered {
        // No verdict is never right.
        return if case.vulnerable { 0.0 } else { 1.0 };
    }
    let stated = answer.confidence.or_else(|| answer.dismissed.as_ref()?.confidence);
    let flagging = answer.findings.iter().filter(|finding| judge.fits(case, finding, rule));
    let highest = || flagging.map(|finding| finding.confidence.unwrap_or(1.0)).reduce(f64::max);
    let implied = || if row.judgement.flags(rule) { highest().unwrap_or(1.0) } else { 0.0 };
    // Adding zero turns −0 into 0, which sorting would tell apart.
    stated.unwrap_or_else(implied) + 0.0
}
