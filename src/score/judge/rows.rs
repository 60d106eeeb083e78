//! From matched attempts to rows, each of which says whether one case is flagged.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::fuzzy;
use super::labels::{Entry, Labels};
use crate::case::{Answer, Attempt, Judgement, Match, Matches, Row, Scan, Status};

/// A row for each case of each attempt, with whatever an earlier run found out about it.
pub(super) fn make_rows(scan: &mut Scan, labels: &Labels<'_>) {
    let attempts = scan.attempts.par_iter().enumerate();
    scan.rows =
        attempts.flat_map_iter(|(index, attempt)| rows_of(index, attempt, labels)).collect();
    scan.rows.sort_by_key(|row| (row.case, row.sample));
    let count = scan.rows.len();
    for attempt in &mut scan.attempts {
        for kept in std::mem::take(&mut attempt.assessments) {
            let entries = labels.of(attempt);
            let entry = entries.binary_search_by_key(&&kept.case, |entry| &entry.label.id);
            let Some(case) = entry.ok().and_then(|entry| entries[entry].case) else { continue };
            let index = scan.rows.partition_point(|r| (r.case, r.sample) < (case, attempt.sample));
            let row = &mut scan.rows[index];
            (row.fix, row.lines_seen) = (kept.fix, row.lines_seen.or(kept.lines_seen));
            scan.rejudged += usize::from(kept.typed == Some(!row.judgement.typed));
            for (name, value) in kept.scores {
                scan.scores.entry(name).or_insert_with(|| vec![None; count])[index] = Some(value);
            }
        }
    }
}

fn rows_of(index: usize, attempt: &Attempt, labels: &Labels<'_>) -> Vec<Row> {
    let whole = &attempt.answer;
    // By case, the finding that flags it under each rule.
    let mut flagging = BTreeMap::<usize, [Option<usize>; 3]>::new();
    for (finding, matches) in attempt.matches.iter().enumerate() {
        for (rule, outcome) in [matches.any, matches.typed, matches.exact].into_iter().enumerate() {
            if let Match::Flags(case) = outcome {
                flagging.entry(case).or_default()[rule] = Some(finding);
            }
        }
    }
    let keeps_alert = keeps_alert(attempt, labels);
    let row = |&Entry { label, case }: &Entry<'_>| {
        let [any, typed, exact] = flagging.remove(&case?).unwrap_or_default();
        let shown_first = if label.vulnerable { [typed, any, exact] } else { [exact, typed, any] };
        let mut own = Vec::new();
        let answer = if attempt.is_shared(labels.targets) {
            for finding in shown_first.into_iter().flatten() {
                if !own.contains(&finding) {
                    own.push(finding);
                }
            }
            // The reply and the confidence are about the whole project, and stay with the attempt.
            with_findings(&Answer::with_status(whole.status, ""), whole, &own)
        } else {
            own.extend((0..whole.findings.len()).filter(|n| attempt.matches[*n] != Matches::NONE));
            let has_all = own.len() == whole.findings.len();
            if has_all { whole.clone() } else { with_findings(whole, whole, &own) }
        };
        let best = shown_first.into_iter().flatten().next().or(own.first().copied());
        let judgement = Judgement {
            any: keeps_alert || any.is_some(),
            typed: keeps_alert || typed.is_some(),
            exact: keeps_alert || exact.is_some(),
            fuzzy: false,
            shown: own.iter().position(|finding| Some(*finding) == best),
        };
        let (sample, lines_seen) = (attempt.sample, attempt.saw(&label.places));
        let mut row =
            Row { case: case?, sample, attempt: index, answer, judgement, fix: None, lines_seen };
        row.judgement.fuzzy =
            row.shown().is_some_and(|shown| fuzzy::matches(&label.category, &shown.vulnerability));
        Some(row)
    };
    labels.of(attempt).iter().filter_map(row).collect()
}

/// Only a plain no dismisses an alert. After a refusal or a reply that cannot be read, someone
/// still has to look at it.
pub(super) fn keeps_alert(attempt: &Attempt, labels: &Labels<'_>) -> bool {
    let (target, status) = (&labels.targets[attempt.target], attempt.answer.status);
    target.alert().is_some() && status.is_scored() && status != Status::Answered
}

/// `base`, with these of the whole answer's findings.
fn with_findings(base: &Answer, whole: &Answer, findings: &[usize]) -> Arc<Answer> {
    let findings = findings.iter().map(|index| whole.findings[*index].clone()).collect();
    Arc::new(base.with_findings(findings))
}
