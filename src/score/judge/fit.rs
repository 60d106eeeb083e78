//! Holding a finding against a label: is it of the right weakness, and in the right place?

use std::cell::LazyCell;
use std::ops::Range;

use crate::case::cwe::{Cwe, Weaknesses};
use crate::case::{Finding, LONGEST_REGION, Label, Place, Run};
use crate::fix::Quotes;
use crate::score::Rule;

/// MITRE's pillars, with input validation and injection. Tools list these before the weakness that
/// they mean, as SonarQube tags an SQL injection 20 and 89.
const UMBRELLAS: [u32; 12] = [20, 74, 284, 435, 664, 682, 691, 693, 697, 703, 707, 710];

/// How well a finding fits a case's weakness, worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    Other,
    Relative,
    Exact,
}

impl Fit {
    pub fn passes(self, rule: Rule) -> bool {
        match rule {
            Rule::Any => true,
            Rule::Typed => self >= Self::Relative,
            Rule::Exact => self == Self::Exact,
        }
    }
}

/// What it takes to tell whether a finding fits a case.
#[derive(Clone, Copy)]
pub(crate) struct Judge<'a> {
    pub weaknesses: &'a Weaknesses,
    /// The lines by which a finding may miss a place.
    pub tolerance: u32,
}

impl<'a> Judge<'a> {
    pub fn of(run: &'a Run) -> Self {
        Self { weaknesses: &run.weaknesses, tolerance: run.settings.tolerance }
    }

    pub fn fits(&self, label: &Label, finding: &Finding, rule: Rule) -> bool {
        if label.places.is_empty() {
            return self.fit_of(label, &self.cwes_anywhere(finding)).passes(rule);
        }
        label.places.iter().any(|place| self.distance(place, finding).is_some())
            && self.fit_of(label, &self.counted_cwes(finding)).passes(rule)
    }

    /// Whether an alert to triage is at a label, and of its weakness by any of its CWEs. The log is
    /// not being scored, so it gains nothing by listing many.
    pub fn is_about(&self, label: &Label, alert: &Finding) -> bool {
        self.fits(label, alert, Rule::Any)
            && self.fit_of(label, &self.cwes(alert)).passes(Rule::Typed)
    }

    /// By how many lines a finding's first line misses a place. `None` unless that is within the
    /// tolerance, or the finding's region reaches into the place.
    pub(super) fn distance(&self, place: &Place, finding: &Finding) -> Option<u32> {
        let is_in_file = place.file.is_empty() || place.file == finding.file;
        let both = place.lines.zip(region(finding));
        let overlaps = both.is_some_and(|(a, b)| a.0 <= b.1 && b.0 <= a.1);
        let counts = |lines: &u32| is_in_file && (overlaps || *lines <= self.tolerance);
        distance(place, finding.line).filter(counts)
    }

    /// Which of a project's sorted findings could be near a place. In a single file, all could.
    pub(super) fn around(&self, place: &Place, findings: &[Finding]) -> Range<usize> {
        if place.file.is_empty() {
            return 0..findings.len();
        }
        let first =
            place.lines.map(|(first, _)| first.saturating_sub(self.tolerance.max(LONGEST_REGION)));
        let last = place.lines.map_or(u32::MAX, |(_, last)| last.saturating_add(self.tolerance));
        let start = findings.partition_point(|f| (&f.file, f.line) < (&place.file, first));
        start..findings.partition_point(|f| (&f.file, f.line) <= (&place.file, Some(last)))
    }

    pub(crate) fn fit_of(&self, label: &Label, found: &[Cwe]) -> Fit {
        if label.cwes.is_empty() || found.iter().any(|cwe| label.cwes.contains(cwe)) {
            Fit::Exact
        } else if self.weaknesses.are_alike(found, &label.cwes) {
            Fit::Relative
        } else {
            Fit::Other
        }
    }

    /// What a finding stands for where labels have places: one weakness, or a scanner that lists
    /// several would fit whatever is near. Only a name may mean two, since "Authentication bypass
    /// by SQL injection" is one claim.
    pub(crate) fn counted_cwes(&self, finding: &Finding) -> Vec<Cwe> {
        let mut cwes = self.cwes(finding);
        let is_prose =
            finding.cwe.is_none() && !finding.vulnerability.to_uppercase().contains("CWE");
        if cwes.len() > 1 + usize::from(is_prose) {
            let is_specific = |cwe: &Cwe| !UMBRELLAS.contains(&cwe.0);
            cwes = vec![cwes.iter().copied().find(is_specific).unwrap_or(cwes[0])];
        }
        cwes
    }

    /// What it stands for in a file whose label has no place. There a name that lists weaknesses is
    /// read as so many findings, each of which also flags the safe cases of its kind.
    pub(super) fn cwes_anywhere(&self, finding: &Finding) -> Vec<Cwe> {
        if finding.cwe.is_some() { self.counted_cwes(finding) } else { self.cwes(finding) }
    }

    /// The weaknesses that a finding gives or names.
    pub fn cwes(&self, finding: &Finding) -> Vec<Cwe> {
        let given: Vec<Cwe> = given_cwes(finding).collect();
        if given.is_empty() { self.weaknesses.mentioned_in(&finding.vulnerability) } else { given }
    }
}

/// The CWEs that a finding gives as numbers. Only without them does its name count.
pub(crate) fn given_cwes(finding: &Finding) -> impl Iterator<Item = Cwe> {
    finding.cwe.iter().chain(&finding.other_cwes).copied()
}

/// The lines of a finding that count. A region from the top of a file, or a very long one, points
/// at no place, so only its first line does.
pub(super) fn region(finding: &Finding) -> Option<(u32, u32)> {
    let (first, last) = finding.lines()?;
    Some((first, if first > 1 && last - first < LONGEST_REGION { last } else { first }))
}

/// By how many lines a finding in a place's file misses it. `None` if it needs a line and has none.
pub(crate) fn distance(place: &Place, line: Option<u32>) -> Option<u32> {
    match place.lines {
        None => Some(0),
        Some((first, last)) => line.map(|line| line.abs_diff(line.clamp(first, last))),
    }
}

/// Gives each finding the line of its quote, because models quote better than they count.
/// A line that lies within the quote is kept: it is the more precise of the two. So is a line from
/// a log, because tools count better than they quote.
pub(crate) fn follow_quotes(source: &str, findings: &mut [Finding]) {
    let quotes = LazyCell::new(|| Quotes::new(source));
    let is_settled = |finding: &Finding| finding.is_line_settled && finding.line.is_some();
    for finding in findings.iter_mut().filter(|f| !f.vulnerable_code.is_empty() && !is_settled(f)) {
        if let Some((first, last)) = quotes.lines(&finding.vulnerable_code, finding.line) {
            let within = finding.line.filter(|line| (first..=last).contains(&(*line as usize)));
            if within.is_none() {
                // Where the first line was wrong, the last cannot be trusted either.
                (finding.line, finding.end_line) = (Some(first as u32), None);
            }
        }
    }
}
