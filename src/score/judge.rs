//! Holding one answer against its case.

use super::fuzzy;
use crate::case::cwe::{Cwe, Weaknesses};
use crate::case::{Answer, Case, Finding, Judgement};

/// How well a finding fits a case's weakness, worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Other,
    Relative,
    Exact,
}

pub(crate) fn judge(case: &Case, answer: &Answer, weaknesses: &Weaknesses) -> Judgement {
    let fits = answer.findings.iter().map(|finding| fit(case, finding, weaknesses));
    // Of equals, `max_by_key` keeps the last.
    let best = fits.enumerate().rev().max_by_key(|(_, fit)| *fit);
    let (shown, fit) = best.unzip();
    let named = shown.map(|index| &answer.findings[index]).or(answer.dismissed.as_deref());
    Judgement {
        any: fit.is_some(),
        typed: fit >= Some(Fit::Relative),
        exact: fit == Some(Fit::Exact),
        fuzzy: named.is_some_and(|finding| fuzzy::matches(&case.category, &finding.vulnerability)),
        shown,
    }
}

fn fit(case: &Case, finding: &Finding, weaknesses: &Weaknesses) -> Fit {
    if case.cwes.is_empty() {
        return Fit::Exact;
    }
    let mut found: Vec<Cwe> = given_cwes(finding).collect();
    if found.is_empty() {
        found = weaknesses.meant_by(&finding.vulnerability);
    }
    if found.iter().any(|cwe| case.cwes.contains(cwe)) {
        Fit::Exact
    } else if found.iter().any(|cwe| case.cwes.iter().any(|own| weaknesses.are_close(*own, *cwe))) {
        Fit::Relative
    } else {
        Fit::Other
    }
}

/// The CWEs that a finding gives as numbers. Only without them does its name count.
pub(super) fn given_cwes(finding: &Finding) -> impl Iterator<Item = Cwe> {
    finding.cwe.iter().chain(&finding.other_cwes).copied()
}
