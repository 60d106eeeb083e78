//! Findings that fit no label. Those that several scanners share are the likeliest missing labels.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::fit::Judge;
use crate::case::cwe::Cwe;
use crate::case::{Finding, Match, Scan};
use crate::score::grouping::Grouping;
use crate::text::shorten;

const MOST_LISTED: usize = 1000;

/// Findings of one weakness at one place that fit no label: a false alarm, or a missing label.
/// Findings of related weaknesses within the tolerance of each other are one, under the headline rule.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Unlabelled {
    /// The project's id or, for a single file, the case's.
    pub project: String,
    /// The path inside the project.
    pub file: String,
    /// The first of their lines.
    pub line: Option<u32>,
    /// The first one's CWE.
    pub cwe: Option<u32>,
    /// The first one's name for the flaw.
    pub vulnerability: String,
    /// Whether the project has no such file. These come last.
    pub made_up: bool,
    /// The scanners that report it.
    pub scanners: Vec<String>,
}

/// A finding, and whatever the caller wants to know of where it came from.
type WithSource<'a, T> = (T, &'a Finding);

/// Under the headline rule. Those that most scanners share come first.
pub(crate) fn shared_first(
    grouping: &Grouping,
    scans: &[Scan],
    judge: &Judge<'_>,
) -> Vec<Unlabelled> {
    if !grouping.is_placed {
        return Vec::new();
    }
    let rule = grouping.headline();
    // Each finding's source is its scanner's name, and whether its file is made up.
    let mut by_target = BTreeMap::<&str, Vec<WithSource<'_, (&str, bool)>>>::new();
    for scan in scans.iter().filter(|scan| !scan.is_vote) {
        for attempt in &scan.attempts {
            let all = attempt.answer.findings.iter().zip(&attempt.matches);
            let left = all.filter(|(_, matches)| matches.under(rule) == Match::Unlabelled);
            let left = left.map(|(finding, matches)| ((&*scan.name, matches.made_up), finding));
            by_target.entry(&grouping.targets[attempt.target].id).or_default().extend(left);
        }
    }
    let groups = by_target.into_par_iter().flat_map_iter(|(project, findings)| {
        alike(judge, findings).into_iter().map(move |group| {
            let scanners = group.iter().map(|((name, _), _)| *name);
            (project, group[0], scanners.sorted_unstable().dedup().collect_vec())
        })
    });
    let mut groups: Vec<_> = groups.collect();
    groups.sort_by_key(|(_, ((_, made_up), _), scanners)| (*made_up, Reverse(scanners.len())));
    let listed = groups.into_iter().take(MOST_LISTED);
    listed
        .map(|(project, ((_, made_up), first), scanners)| Unlabelled {
            project: project.to_owned(),
            file: first.file.clone(),
            line: first.line,
            cwe: first.cwe.map(|cwe| cwe.0),
            vulnerability: shorten(&first.vulnerability, 200).into_owned(),
            made_up,
            scanners: scanners.into_iter().map(str::to_owned).collect(),
        })
        .collect()
}

/// Groups one target's findings by file, by weakness, and by lying within the tolerance of the
/// group's first.
pub(super) fn alike<'a, T>(
    judge: &Judge<'_>,
    mut findings: Vec<WithSource<'a, T>>,
) -> Vec<Vec<WithSource<'a, T>>> {
    findings.sort_by_key(|(_, finding)| (&finding.file, finding.line, finding.cwe));
    let mut groups: Vec<(Vec<Cwe>, Vec<WithSource<'a, T>>)> = Vec::new();
    for (source, finding) in findings {
        let cwes = judge.counted_cwes(finding);
        let is_near = |first: &Finding| {
            let apart = first.line.zip(finding.line).map(|(first, line)| line.abs_diff(first));
            first.file == finding.file
                && apart.map_or(first.line == finding.line, |lines| lines <= judge.tolerance)
        };
        let mut open = groups.iter_mut().rev().take_while(|(_, members)| is_near(members[0].1));
        match open.find(|(theirs, _)| judge.weaknesses.are_alike(theirs, &cwes)) {
            Some((_, members)) => members.push((source, finding)),
            None => groups.push((cwes, vec![(source, finding)])),
        }
    }
    groups.into_iter().map(|(_, members)| members).collect()
}
