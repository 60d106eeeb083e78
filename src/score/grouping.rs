//! The cases, sorted into categories, pairs and projects.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Rule;
use crate::case::{Case, Run, Scan, Target, Task};

/// With fewer independent projects than this, even a clean sweep is no significant McNemar test.
pub(crate) const FEW_PROJECTS: usize = 6;

/// How one scanner did on one case, under one rule.
///
/// Lists of results are sorted by category, label and case, and hold only scored cases.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct CaseResult {
    /// Index into the list of cases.
    pub case: usize,
    /// The same number for cases of the same category.
    pub category: usize,
    pub vulnerable: bool,
    /// The same number for a case and its twin.
    pub pair: Option<usize>,
    /// The same number for the cases of a project and of its twin projects.
    pub project: Option<usize>,
    /// The same number for the alerts on one flaw. Any other case has one of its own.
    pub flaw: usize,
    pub answers: u32,
    /// An answer with no verdict is never right, so on a safe case it counts among these.
    pub flagged: u32,
    /// The answers with no verdict: refused, cut off or unreadable.
    pub silent: u32,
}

impl CaseResult {
    /// The answers that really hold a finding.
    pub fn found(&self) -> u32 {
        if self.vulnerable { self.flagged } else { self.flagged - self.silent }
    }

    /// Without the answers that hold no verdict.
    pub fn answered(&self) -> Self {
        Self { answers: self.answers - self.silent, flagged: self.found(), silent: 0, ..*self }
    }

    pub fn right(&self) -> u32 {
        if self.vulnerable { self.flagged } else { self.answers - self.flagged }
    }

    pub fn share_right(&self) -> f64 {
        f64::from(self.right()) / f64::from(self.answers)
    }

    /// Its answers, as true and false positives, then true and false negatives.
    pub fn matrix(&self) -> [f64; 4] {
        let (yes, no) = (f64::from(self.flagged), f64::from(self.answers - self.flagged));
        if self.vulnerable { [yes, 0.0, 0.0, no] } else { [0.0, yes, no, 0.0] }
    }

    /// Shared by cases on which a scanner's luck is alike. `None` for a case that stands alone.
    pub fn unit(&self) -> Option<usize> {
        self.project.or(self.pair)
    }
}

/// The results of each category in turn.
pub(crate) fn by_category(results: &[CaseResult]) -> impl Iterator<Item = &[CaseResult]> {
    results.chunk_by(|a, b| a.category == b.category)
}

/// Whether the results of one category have both labels, as TPR − FPR needs.
pub(crate) fn has_both_labels(category: &[CaseResult]) -> bool {
    category.first().map(|result| result.vulnerable)
        != category.last().map(|result| result.vulnerable)
}

pub(crate) fn is_by_project(results: &[CaseResult]) -> bool {
    results.first().is_some_and(|result| result.project.is_some())
}

/// The cases, and how scores on them are grouped.
#[derive(Default)]
pub(crate) struct Grouping<'a> {
    pub task: Task,
    pub targets: &'a [Target],
    pub cases: &'a [Case<'a>],
    /// The columns to break scores down by.
    pub by: &'a [String],
    /// The rules that apply, the headline first.
    pub rules: &'static [Rule],
    /// Whether labels have places.
    pub is_placed: bool,
    /// Each project's cases, by its id. A project with no label has one of [`Self::slots`].
    pub projects: BTreeMap<&'a str, Vec<usize>>,
    unlabelled_projects: usize,
    /// A result with no answers for each case.
    pub blanks: Vec<CaseResult>,
    /// Names of pairs that several cases have, but not as one vulnerable and one safe case.
    pub false_pairs: Vec<&'a str>,
}

impl<'a> Grouping<'a> {
    /// `cases` are the run's.
    pub fn new(run: &'a Run, cases: &'a [Case<'a>]) -> Self {
        let (task, targets) = (run.settings.task, &run.targets[..]);
        let mut grouping = Self { targets, by: &run.settings.by, ..Self::of_cases(task, cases) };
        for attempt in run.scans.iter().flat_map(|scan| &scan.attempts) {
            let (target, slot) = (&targets[attempt.target], grouping.slots());
            if target.cases().next().is_none() && !grouping.projects.contains_key(&*target.id) {
                grouping.projects.insert(&target.id, vec![slot]);
                grouping.unlabelled_projects += 1;
            }
        }
        grouping
    }

    /// What follows from the cases alone.
    pub fn of_cases(task: Task, cases: &'a [Case<'a>]) -> Self {
        let mut pair_of = vec![None; cases.len()];
        let mut false_pairs = Vec::new();
        for (name, members) in members_by(cases, |case| case.pair.as_deref()) {
            match members[..] {
                [a, b] if cases[a].vulnerable != cases[b].vulnerable => {
                    (pair_of[a], pair_of[b]) = (Some(a), Some(a));
                }
                // A selection of cases may hold half a pair.
                [_] => {}
                _ => false_pairs.push(name),
            }
        }
        let projects = members_by(cases, |case| case.subject().project_id());
        // Few projects say nothing of others. But each alert is a question of its own, so the
        // alerts can speak for more of their kind in these projects.
        let unit_of = match task == Task::Triage && are_few(&projects) {
            true => vec![None; cases.len()],
            false => project_units(&projects, &pair_of),
        };
        let mut flaw_of: Vec<usize> = (0..cases.len()).collect();
        for alerts in members_by(cases, |case| case.label.flaw.as_deref()).values() {
            alerts.iter().for_each(|alert| flaw_of[*alert] = alerts[0]);
        }
        let mut blanks = Vec::with_capacity(cases.len());
        let categories = members_by(cases, |case| Some(&case.category));
        for (category, mut members) in categories.into_values().enumerate() {
            members.sort_by_key(|case| cases[*case].vulnerable);
            blanks.extend(members.into_iter().map(|case| CaseResult {
                case,
                category,
                vulnerable: cases[case].vulnerable,
                pair: pair_of[case],
                project: unit_of[case],
                flaw: flaw_of[case],
                ..CaseResult::default()
            }));
        }
        let has_cwes = task != Task::Fix && cases.iter().any(|case| !case.cwes.is_empty());
        let rules: &[Rule] = if has_cwes { &Rule::ALL } else { &[Rule::Any] };
        let is_placed = task != Task::Fix && cases.iter().any(|case| !case.places.is_empty());
        Self { task, cases, rules, is_placed, projects, blanks, false_pairs, ..Self::default() }
    }

    pub fn headline(&self) -> Rule {
        self.rules[0]
    }

    /// The length of a list that has an entry for each case, and after those one for each project
    /// with no label, to which that project's findings are booked.
    pub fn slots(&self) -> usize {
        self.cases.len() + self.unlabelled_projects
    }

    /// For each attempt, the slot to which its unlabelled findings are booked: its first case's.
    pub fn slots_of(&self, scan: &Scan) -> Vec<usize> {
        let mut first = vec![None; scan.attempts.len()];
        scan.rows.iter().rev().for_each(|row| first[row.attempt] = Some(row.case));
        let own = |target: usize| self.projects[&*self.targets[target].id][0];
        let attempts = scan.attempts.iter().zip(first);
        attempts.map(|(attempt, case)| case.unwrap_or_else(|| own(attempt.target))).collect()
    }

    /// How many cases `keep` is true for.
    pub fn cases_in(&self, keep: &[bool]) -> usize {
        keep[..self.cases.len()].iter().filter(|kept| **kept).count()
    }

    /// How many projects have a case that `keep` is true for.
    pub fn projects_in(&self, keep: &[bool]) -> usize {
        self.projects.values().filter(|cases| cases.iter().any(|case| keep[*case])).count()
    }

    /// Whether the results hold some of a project's cases but not all.
    pub fn splits_a_project(&self, results: &[CaseResult]) -> bool {
        let ids = results.iter().filter_map(|it| self.cases[it.case].subject().project_id());
        ids.counts().into_iter().any(|(id, count)| count < self.projects[id].len())
    }
}

/// Whether they are few, or so uneven that they are worth fewer than three of equal size.
fn are_few(projects: &BTreeMap<&str, Vec<usize>>) -> bool {
    let sizes = || projects.values().map(Vec::len);
    let squares: usize = sizes().map(|size| size * size).sum();
    projects.len() < FEW_PROJECTS || sizes().sum::<usize>().pow(2) < 3 * squares
}

fn members_by<'a>(
    cases: &'a [Case<'a>],
    key: impl Fn(&'a Case<'a>) -> Option<&'a str>,
) -> BTreeMap<&'a str, Vec<usize>> {
    let mut members = BTreeMap::<&str, Vec<usize>>::new();
    for (index, case) in cases.iter().enumerate() {
        if let Some(key) = key(case) {
            members.entry(key).or_default().push(index);
        }
    }
    members
}

/// A number for each case's project. Projects that share a pair get the same one: they are nearly
/// the same code.
fn project_units(
    projects: &BTreeMap<&str, Vec<usize>>,
    pair_of: &[Option<usize>],
) -> Vec<Option<usize>> {
    let mut project_of = vec![None; pair_of.len()];
    for (project, cases) in projects.values().enumerate() {
        cases.iter().for_each(|case| project_of[*case] = Some(project));
    }
    // A union-find: each project points towards the one that stands for its unit.
    let mut leader: Vec<usize> = (0..projects.len()).collect();
    let find = |leader: &mut [usize], mut project: usize| {
        while leader[project] != project {
            leader[project] = leader[leader[project]];
            project = leader[project];
        }
        project
    };
    for (own, twin) in project_of.iter().zip(pair_of) {
        if let Some((own, other)) = own.zip(twin.and_then(|twin| project_of[twin])) {
            let (own, other) = (find(&mut leader, own), find(&mut leader, other));
            leader[own] = other;
        }
    }
    project_of.into_iter().map(|project| Some(find(&mut leader, project?))).collect()
}
