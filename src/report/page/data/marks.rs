//! An answer to a case as one number, with a bit for each tag that the page's filters know.

use crate::case::{CheckResult, Fix, Row, Scan, Status};
use crate::score::figures::funnel::{offers_fix, verdict_of};

type Test = fn(&Row, &Scan) -> bool;

/// At most 31, since JavaScript's operators on bits work on signed 32-bit numbers.
pub(super) const TAGS: [(&str, Test); 28] = [
    ("answered", |row, _| row.answer.status == Status::Answered),
    ("scored", |row, _| row.answer.status.is_scored()),
    ("any", |row, _| row.judgement.any),
    ("typed", |row, _| row.judgement.typed),
    ("exact", |row, _| row.judgement.exact),
    ("fuzzy", |row, _| row.judgement.fuzzy),
    ("unanswered", |row, _| row.answer.status != Status::Answered),
    ("refused", |row, _| row.answer.status == Status::Refused),
    ("truncated", |row, _| row.answer.status == Status::Truncated),
    ("unreadable", |row, _| row.answer.status == Status::Unreadable),
    ("failed", |row, _| row.answer.status == Status::Failed),
    ("missing", |row, _| row.answer.status == Status::Missing),
    ("saw", |row, _| row.lines_seen == Some(true) && row.answer.status.is_scored()),
    ("unseen", |row, _| row.lines_seen == Some(false) && row.answer.status.is_scored()),
    ("offered", |row, scan| match scan.fixes_assessed {
        true => row.fix.is_some(),
        false => offers_fix(row),
    }),
    ("quoted", |row, _| has_fix(row, |fix| fix.quoted)),
    ("applies", |row, _| has_fix(row, |fix| fix.applies)),
    ("unapplied", |row, _| has_fix(row, |fix| !fix.applies)),
    ("on_target", |row, _| row.fix_on_target().is_some()),
    ("builds", |row, _| has_fix(row, |fix| fix.builds == Some(true))),
    ("parses", |row, _| has_fix(row, |fix| fix.parses == Some(true))),
    ("unparsed", |row, _| has_fix(row, |fix| fix.parses == Some(false))),
    ("verified", |row, _| verdict_of(row) == Some(CheckResult::Verified)),
    ("fails", |row, _| verdict_of(row).is_some_and(|result| result != CheckResult::Verified)),
    ("does_not_build", |row, _| verdict_of(row) == Some(CheckResult::DoesNotBuild)),
    ("breaks_behaviour", |row, _| verdict_of(row) == Some(CheckResult::BreaksBehaviour)),
    ("still_vulnerable", |row, _| verdict_of(row) == Some(CheckResult::StillVulnerable)),
    ("timed_out", |row, _| verdict_of(row) == Some(CheckResult::TimedOut)),
];

pub(super) fn of(row: &Row, scan: &Scan) -> u32 {
    TAGS.iter().rev().fold(0, |mark, (_, test)| mark << 1 | u32::from(test(row, scan)))
}

fn has_fix(row: &Row, test: fn(&Fix) -> bool) -> bool {
    row.fix.as_deref().is_some_and(test)
}
