//! Judging a scan: finding where each finding lies, and which label it flags.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::fit::{Judge, follow_quotes};
use super::labels::{Entry, Labels};
use super::matching::match_findings;
use super::paths::Paths;
use super::rows::make_rows;
use crate::case::cwe::Cwe;
use crate::case::{Attempt, Finding, Focus, Match, Matches, Scan, Target};
use crate::dataset::projects::withheld::is_withheld;

impl Judge<'_> {
    /// Fills each attempt's `matches`, and makes the scan's rows.
    pub fn scan(&self, scan: &mut Scan, labels: &Labels<'_>) {
        scan.attempts.par_iter_mut().for_each(|attempt| {
            locate(self, attempt, &labels.targets[attempt.target]);
            attempt.matches = match_findings(self, labels.of(attempt), &attempt.answer.findings);
            for (finding, matches) in attempt.answer.findings.iter().zip(&mut attempt.matches) {
                matches.made_up = matches.any == Match::Unlabelled
                    && attempt.absent_files.contains(&finding.file);
            }
        });
        for attempts in same_answers_to_one_file(&mut scan.attempts, labels.targets) {
            self.match_together(attempts, labels);
        }
        make_rows(scan, labels);
    }

    /// Of a judged scan's unlabelled findings, only those of these weaknesses still count. An empty
    /// list stands for all.
    pub fn keep_weaknesses(&self, scan: &mut Scan, cwes: &[Cwe]) {
        if cwes.is_empty() {
            return;
        }
        for attempt in &mut scan.attempts {
            for (finding, matches) in attempt.answer.findings.iter().zip(&mut attempt.matches) {
                if !self.is_among(cwes, finding) {
                    let all = [&mut matches.any, &mut matches.typed, &mut matches.exact];
                    let unlabelled = all.into_iter().filter(|it| **it == Match::Unlabelled);
                    unlabelled.for_each(|it| *it = Match::Unselected);
                    matches.made_up = false;
                }
            }
        }
    }

    /// Whether a finding is of one of these weaknesses. An empty list stands for all.
    pub fn is_among(&self, cwes: &[Cwe], finding: &Finding) -> bool {
        cwes.is_empty() || self.weaknesses.are_alike(cwes, &self.cwes_anywhere(finding))
    }

    /// Matches one answer to the labels of all its attempts at once, just as in a project. Each
    /// attempt keeps the matches of its own label, and the first keeps the unlabelled findings too.
    fn match_together(&self, attempts: Vec<&mut Attempt>, labels: &Labels<'_>) {
        let all: Vec<Entry<'_>> = attempts.iter().flat_map(|a| labels.of(a)).copied().collect();
        let matches = match_findings(self, &all, &attempts[0].answer.findings);
        for (index, attempt) in attempts.into_iter().enumerate() {
            let own = |outcome: Match| match outcome {
                Match::Flags(case) | Match::Repeats(case) if Some(case) == all[index].case => {
                    outcome
                }
                Match::Unlabelled if index == 0 => outcome,
                _ => Match::Unselected,
            };
            let own = |m: &Matches| {
                let [any, typed, exact] = [m.any, m.typed, m.exact].map(own);
                Matches { any, typed, exact, ..*m }
            };
            attempt.matches = matches.iter().map(own).collect();
        }
    }
}

/// A table may give one file several rows, each with its own lines. Each is a target, since a
/// prompt may depend on its row. Usually none does, and then they all get the same answer.
fn same_answers_to_one_file<'a>(
    attempts: &'a mut [Attempt],
    targets: &[Target],
) -> Vec<Vec<&'a mut Attempt>> {
    let mut by_file = HashMap::<_, Vec<Vec<&mut Attempt>>>::new();
    for attempt in attempts.iter_mut().filter(|a| a.label.is_none() && !a.matches.is_empty()) {
        let Target { focus, labels, digest, .. } = &targets[attempt.target];
        let placed = labels.first().filter(|it| *focus == Focus::Whole && !it.places.is_empty());
        let file = placed.and_then(|label| label.file.as_ref());
        let Some(file) = file.filter(|_| !attempt.is_shared(targets)) else { continue };
        let groups = by_file.entry((file, digest, attempt.sample)).or_default();
        match groups.iter_mut().find(|group| group[0].answer.findings == attempt.answer.findings) {
            Some(group) => group.push(attempt),
            None => groups.push(vec![attempt]),
        }
    }
    by_file.into_values().flatten().filter(|group| group.len() > 1).collect()
}

/// Gives each finding the file and the line that it means, where places count, and sorts them.
fn locate(judge: &Judge<'_>, attempt: &mut Attempt, target: &Target) {
    if !target.has_places() || attempt.answer.findings.is_empty() {
        return;
    }
    let findings = &mut Arc::make_mut(&mut attempt.answer).findings;
    if let Some(file) = target.subject.file() {
        follow_quotes(&file.source, findings);
    } else {
        let tree = target.subject.tree();
        let paths = Paths::new(tree);
        findings.iter_mut().for_each(|finding| finding.file = paths.meant_by(finding));
        // If the files were not read, `absent_files` stays as an earlier run stored it.
        if let Some(tree) = tree {
            attempt.absent_files.clear();
            findings.sort_by(|a, b| a.file.cmp(&b.file));
            for in_file in findings.chunk_by_mut(|a, b| a.file == b.file) {
                let path = &in_file[0].file;
                if let Some(source) = tree.text(path) {
                    follow_quotes(source, in_file);
                } else if !tree.exists(path) && !path.is_empty() {
                    attempt.absent_files.insert(path.clone());
                }
            }
        }
        for finding in findings.iter_mut() {
            if is_withheld(tree, &finding.file) {
                finding.withhold(judge.counted_cwes(finding).first().copied());
            }
            let steps = finding.flow.iter_mut().filter(|step| is_withheld(tree, &step.file));
            steps.for_each(|step| step.message.clear());
        }
    }
    findings.sort_by(order);
}

/// By file, line and CWE, and then by all else, so that the scanner's own order shows nowhere.
pub(crate) fn order(a: &Finding, b: &Finding) -> Ordering {
    let whole = |finding: &Finding| serde_json::to_string(finding).unwrap_or_default();
    let by_place = (&a.file, a.line, a.cwe).cmp(&(&b.file, b.line, b.cwe));
    by_place.then_with(|| if a == b { Ordering::Equal } else { whole(a).cmp(&whole(b)) })
}
