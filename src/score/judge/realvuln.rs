//! RealVuln's own rule, by which its published figures reproduce.
//!
//! It differs from ours: each CWE of a result is a finding of its own, a repeat is a false
//! positive, and findings claim labels in the order of the file. So it must see an answer before
//! matching sorts it.

use rayon::prelude::*;

use super::fit::{distance, given_cwes};
use super::labels::{Entry, Labels};
use crate::case::{Attempt, Finding, Place, RealVulnScores, Scan, plain_path};

const TOLERANCE: u32 = 10;

/// Scores each scan that is not yet judged. Earlier results bring their scores along, and joined
/// shards their counts.
pub(crate) fn add_realvuln(scans: &mut [Scan], labels: &Labels<'_>) {
    let lacks_f3 = |scan: &Scan| scan.realvuln.as_ref().is_none_or(|it| it.f3.is_none());
    let due = scans.par_iter_mut().filter(|scan| lacks_f3(scan) && !scan.is_vote);
    due.for_each(|scan| scan.realvuln = scores(scan, labels));
}

/// `None` for a scan that has no scored answer to a whole project.
fn scores(scan: &Scan, labels: &Labels<'_>) -> Option<RealVulnScores> {
    let is_due = |attempt: &&Attempt| attempt.label.is_none() && attempt.answer.status.is_scored();
    let scored: Vec<&Attempt> = scan.attempts.iter().filter(is_due).collect();
    let mut total = [0; 4];
    let mut uncovered = labels.cases.iter().filter(|case| case.vulnerable).count();
    for runs in scored.chunk_by(|a, b| a.target == b.target) {
        let labels = labels.of(runs[0]);
        let counts: Vec<_> = runs.iter().map(|run| counts(&run.answer.findings, labels)).collect();
        for (cell, total) in total.iter_mut().enumerate() {
            let sum: usize = counts.iter().map(|run| run[cell]).sum();
            *total += (sum as f64 / runs.len() as f64).round_ties_even() as usize;
        }
        uncovered -= labels.iter().filter(|l| l.case.is_some() && l.label.vulnerable).count();
    }
    let [tp, fp, fn_, tn] =
        scan.realvuln.as_ref().map_or(total, |it| [it.tp, it.fp, it.fn_, it.tn]);
    let f3 = |misses: usize| {
        let all = 10 * tp + 9 * misses + fp;
        (all > 0).then(|| 100.0 * (10 * tp) as f64 / all as f64)
    };
    let (f3, strict_f3) = (f3(fn_), f3(fn_ + uncovered));
    (!scored.is_empty()).then_some(RealVulnScores { tp, fp, fn_, tn, f3, strict_f3 })
}

/// One run's TP, FP, FN and TN.
fn counts(findings: &[Finding], labels: &[Entry<'_>]) -> [usize; 4] {
    let mut claimed = vec![false; labels.len()];
    let mut unclaimed_findings = 0;
    for finding in findings {
        let file = plain_path(&finding.file);
        let is_at = |place: &Place| {
            place.file == file && distance(place, finding.line).is_none_or(|d| d <= TOLERANCE)
        };
        for cwe in given_cwes(finding) {
            let fitting = labels.iter().enumerate().filter(|(index, Entry { label, .. })| {
                !claimed[*index] && label.cwes.contains(&cwe) && label.places.iter().any(is_at)
            });
            match fitting.min_by_key(|(_, entry)| !entry.label.vulnerable) {
                Some((index, _)) => claimed[index] = true,
                None => unclaimed_findings += 1,
            }
        }
    }
    let count = |vulnerable: bool, is_claimed: bool| {
        let selected = labels.iter().zip(&claimed).filter(|(entry, _)| entry.case.is_some());
        selected.filter(|(l, c)| l.label.vulnerable == vulnerable && **c == is_claimed).count()
    };
    let false_alarms = count(false, true) + unclaimed_findings;
    [count(true, true), false_alarms, count(true, false), count(false, false)]
}
