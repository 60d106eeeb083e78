//! Matching the findings of one answer to the labels of its target, one to one. Files,
//! projects and alerts are all matched here.
//!
//! The strictest rule goes first, and each looser one only adds to its matches. So a flaw that is
//! found under `exact` is found under `typed`, and one found under `typed` is found under `any`.

use std::cmp::Reverse;
use std::collections::{HashSet, VecDeque};

use itertools::izip;

use super::fit::{Fit, Judge, region};
use super::labels::Entry;
use crate::case::{Finding, Match, Matches};
use crate::score::Rule;

/// A finding that is near enough to a label. The closest fits sort first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// A label of a whole file takes only what labels with lines leave over.
    is_whole_file: bool,
    distance: u32,
    finding: usize,
    label: usize,
    fit: Fit,
}

/// What becomes of each finding. Where labels name files, the findings must be sorted by file and line.
pub(crate) fn match_findings(
    judge: &Judge<'_>,
    labels: &[Entry<'_>],
    findings: &[Finding],
) -> Vec<Matches> {
    if findings.is_empty() {
        return Vec::new();
    }
    let candidates = candidates(judge, labels, findings);
    let is_copy = copies(judge, findings);
    let mut pairing =
        Pairing { finding_of: vec![None; labels.len()], label_of: vec![None; findings.len()] };
    let [exact, typed, any] = [Rule::Exact, Rule::Typed, Rule::Any].map(|rule| {
        let passing = candidates.iter().filter(|candidate| candidate.fit.passes(rule));
        let of_flaws = passing.clone().filter(|candidate| labels[candidate.label].label.vulnerable);
        pairing.extend(of_flaws.filter(|candidate| !is_copy[candidate.finding]));
        settle(labels, &pairing, passing)
    });
    let matches = |(any, typed, exact)| Matches { any, typed, exact, made_up: false };
    izip!(any, typed, exact).map(matches).collect()
}

fn candidates(judge: &Judge<'_>, labels: &[Entry<'_>], findings: &[Finding]) -> Vec<Candidate> {
    let mut cwes = vec![None; findings.len()];
    let mut candidates = Vec::new();
    for (index, Entry { label, .. }) in labels.iter().enumerate() {
        let mut add = |is_whole_file, distance, finding, cwes: &[_]| {
            let fit = judge.fit_of(label, cwes);
            candidates.push(Candidate { is_whole_file, distance, finding, label: index, fit });
        };
        if label.places.is_empty() {
            (0..findings.len()).for_each(|n| add(true, 0, n, &judge.cwes_anywhere(&findings[n])));
        }
        for place in &label.places {
            for n in judge.around(place, findings) {
                if let Some(distance) = judge.distance(place, &findings[n]) {
                    let cwes = cwes[n].get_or_insert_with(|| judge.counted_cwes(&findings[n]));
                    add(place.lines.is_none(), distance, n, cwes);
                }
            }
        }
    }
    candidates.sort_unstable();
    candidates
}

/// For each finding, whether another reports the same weakness at the same line. A copy is paired
/// with no flaw, or a finding between two flaws would find both by being printed twice.
fn copies(judge: &Judge<'_>, findings: &[Finding]) -> Vec<bool> {
    let mut is_copy = vec![false; findings.len()];
    if findings.len() < 2 {
        return is_copy;
    }
    let mut widest_first: Vec<usize> = (0..findings.len()).collect();
    widest_first.sort_by_key(|index| Reverse(region(&findings[*index])));
    let mut seen = HashSet::new();
    for index in widest_first {
        let finding @ Finding { file, line, vulnerable_code, vulnerability, .. } = &findings[index];
        // With no line, its words are all that tell one finding from another.
        let words = line.is_none().then_some((vulnerable_code, vulnerability));
        is_copy[index] = !seen.insert((file, line, words, judge.counted_cwes(finding)));
    }
    is_copy
}

/// Which finding flags which flaw.
struct Pairing {
    finding_of: Vec<Option<usize>>,
    label_of: Vec<Option<usize>>,
}

impl Pairing {
    /// Pairs the closest first, then as many more as possible. No flaw loses its finding.
    fn extend<'a>(&mut self, candidates: impl Iterator<Item = &'a Candidate>) {
        let mut choices = vec![Vec::new(); self.finding_of.len()];
        for &Candidate { finding, label, .. } in candidates {
            choices[label].push(finding);
            if self.finding_of[label].is_none() && self.label_of[finding].is_none() {
                (self.finding_of[label], self.label_of[finding]) = (Some(finding), Some(label));
            }
        }
        let mut wanted_by = vec![None; self.label_of.len()];
        for label in 0..choices.len() {
            if self.finding_of[label].is_none() {
                self.make_room(label, &choices, &mut wanted_by);
            }
        }
    }

    /// Looks for a chain of flaws that can each move on to another finding, ending at a free one
    /// (an augmenting path). `wanted_by` holds the flaw from which each finding was reached. A
    /// search that fails leaves its entries, since no later one could get anywhere through them.
    fn make_room(&mut self, label: usize, choices: &[Vec<usize>], wanted_by: &mut [Option<usize>]) {
        let mut queue = VecDeque::from([label]);
        let mut reached = Vec::new();
        while let Some(label) = queue.pop_front() {
            for &finding in &choices[label] {
                if wanted_by[finding].is_some() {
                    continue;
                }
                wanted_by[finding] = Some(label);
                reached.push(finding);
                if let Some(holder) = self.label_of[finding] {
                    queue.push_back(holder);
                    continue;
                }
                let mut free = Some(finding);
                while let Some((finding, label)) = free.and_then(|f| Some((f, wanted_by[f]?))) {
                    self.label_of[finding] = Some(label);
                    free = self.finding_of[label].replace(finding);
                }
                reached.into_iter().for_each(|finding| wanted_by[finding] = None);
                return;
            }
        }
    }
}

/// A finding that flags no flaw repeats a case that is flagged, or else flags a safe one.
fn settle<'a>(
    labels: &[Entry<'_>],
    pairing: &Pairing,
    candidates: impl Iterator<Item = &'a Candidate>,
) -> Vec<Match> {
    let outcome =
        |label: usize, kind: fn(usize) -> Match| labels[label].case.map_or(Match::Unselected, kind);
    let paired = |label: &Option<usize>| label.map(|label| outcome(label, Match::Flags));
    let mut matches: Vec<Match> =
        pairing.label_of.iter().map(|label| paired(label).unwrap_or_default()).collect();

    let mut flagged: Vec<bool> = pairing.finding_of.iter().map(Option::is_some).collect();
    let mut left: Vec<&Candidate> =
        candidates.filter(|candidate| pairing.label_of[candidate.finding].is_none()).collect();
    left.sort_by_key(|candidate| candidate.finding);
    for fits in left.chunk_by(|a, b| a.finding == b.finding) {
        matches[fits[0].finding] = match fits.iter().find(|fit| flagged[fit.label]) {
            Some(fit) => outcome(fit.label, Match::Repeats),
            None => {
                flagged[fits[0].label] = true;
                outcome(fits[0].label, Match::Flags)
            }
        };
    }
    matches
}
