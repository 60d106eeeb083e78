//! The texts of one case: its code, and each scanner's prompt and answers.

use std::cell::LazyCell;
use std::ops::Range;

use serde::Serialize;

use super::answers::{AnswerData, FieldsData, LineSpan, field, fields};
use super::lines::{Lines, Text};
use crate::case::{Case, Finding, Focus, Input, Row, Scan, ShownAlert, SourceFile};
use crate::fix::Quotes;
use crate::provider::chat::{Message, Role};
use crate::run::Outcome;

#[derive(Serialize)]
pub(super) struct DetailData<'a> {
    source: Text,
    context: Text,
    fields: FieldsData,
    #[serde(skip_serializing_if = "Option::is_none")]
    alert: Option<&'a ShownAlert>,
    /// The maintainer's own patch.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reference: Text,
    scans: Vec<ScanData<'a>>,
}

#[derive(Serialize)]
struct ScanData<'a> {
    /// Each message's role, and its text in the parts that stand around the case's code.
    prompt: Vec<(Role, Vec<Text>)>,
    answers: Vec<AnswerData<'a>>,
}

/// What takes time to work out about one scanner's answers to a case.
pub(super) struct PreparedScan<'a> {
    scan: &'a Scan,
    prompt: Vec<Message>,
    pub answers: Vec<PreparedAnswer<'a>>,
}

pub(super) struct PreparedAnswer<'a> {
    /// Its index among the scan's rows.
    row: usize,
    /// Each with the lines of its quote. The one that is scored comes first.
    findings: Vec<(&'a Finding, Option<LineSpan>)>,
}

/// Where a case's rows are among a scan's.
pub(super) fn rows_of(scan: &Scan, case: usize) -> Range<usize> {
    let start = scan.rows.partition_point(|row| row.case < case);
    start..start + scan.rows[start..].iter().take_while(|row| row.case == case).count()
}

/// The one file that a case is asked about with. `None` where its whole project is.
fn file_of(case: Case<'_>) -> Option<SourceFile<'_>> {
    match (!case.subject().is_unread()).then(|| case.target.input())? {
        Input::File(file) => Some(file),
        Input::Alert(alert) => Some(alert.file),
        Input::Flaw(flaw) => Some(flaw.file),
        Input::Project(_) => None,
    }
}

pub(super) fn prepare<'a>(
    outcome: &'a Outcome,
    case: Case<'a>,
    index: usize,
    samples: usize,
) -> Vec<PreparedScan<'a>> {
    let file = file_of(case);
    let source = file.map_or("", |file| file.source);
    let quotes = LazyCell::new(|| Quotes::new(source));
    let findings_of = |row: &'a Row| {
        let (findings, shown) = (&row.answer.findings, row.judgement.shown);
        let others = (0..findings.len()).filter(|index| Some(*index) != shown);
        let locate = |index: usize| {
            let finding = &findings[index];
            let quoted = match &row.fix {
                Some(fix) if Some(index) == shown => fix.lines,
                _ if finding.vulnerable_code.is_empty() || source.is_empty() => None,
                _ if finding.is_line_settled && !case.places.is_empty() => None,
                _ => quotes.lines(&finding.vulnerable_code, finding.line),
            };
            (finding, quoted)
        };
        shown.into_iter().chain(others).map(locate).collect()
    };
    let of_scan = |scan: &'a Scan| {
        // A project's prompt is shown once, in its transcript.
        let first = rows_of(scan, index).next().filter(|_| file.is_some());
        let target = first.map(|row| scan.attempts[scan.rows[row].attempt].target);
        let prompt = target.and_then(|n| outcome.prompt(&scan.name, n)).unwrap_or_default();
        let answer = |row: usize| PreparedAnswer { row, findings: findings_of(&scan.rows[row]) };
        let answers = rows_of(scan, index).take(samples).map(answer).collect();
        PreparedScan { scan, prompt, answers }
    };
    outcome.run.scans.iter().map(of_scan).collect()
}

pub(super) fn detail_data<'a>(
    outcome: &'a Outcome,
    case: Case<'a>,
    prepared: Vec<PreparedScan<'a>>,
    lines: &mut Lines,
) -> DetailData<'a> {
    let file = file_of(case);
    let code = file.map(|file| file.code()).unwrap_or_default();
    let free = case.free.iter().filter(|(name, _)| !case.columns.contains_key(*name));
    let scan_data = |PreparedScan { scan, prompt, answers }: PreparedScan<'a>| {
        let message_data = |message: &Message| {
            let parts = around(&message.content, &code);
            (message.role, parts.into_iter().map(|part| lines.add(part)).collect())
        };
        let prompt = prompt.iter().map(message_data).collect();
        let answers = answers.into_iter().map(|answer| answer_data(outcome, scan, answer, lines));
        ScanData { prompt, answers: answers.collect() }
    };
    DetailData {
        scans: prepared.into_iter().map(scan_data).collect(),
        source: lines.add(file.map_or("", |file| file.source)),
        context: lines.add(case.subject().context()),
        fields: fields(free.chain(&case.columns), lines),
        alert: case.target.alert().map(|alert| &**alert),
        reference: lines.add(case.maintainers_patch.as_deref().unwrap_or_default()),
    }
}

fn answer_data<'a>(
    outcome: &Outcome,
    scan: &Scan,
    prepared: PreparedAnswer<'a>,
    lines: &mut Lines,
) -> AnswerData<'a> {
    let row = &scan.rows[prepared.row];
    let mut answer = AnswerData::new(&row.answer, prepared.findings.into_iter(), lines);
    if let Some(fix) = &row.fix {
        answer.patch = lines.add(fix.patch.as_deref().unwrap_or_default());
        answer.output = lines.add(&fix.output);
        answer.failed = lines.add(&fix.failed_tests.join("\n"));
    }
    for (name, values) in &scan.scores {
        let value = values[prepared.row].map(|value| field(name, &value.to_string(), lines));
        answer.fields.extend(value);
    }
    // Only an agent that triages or fixes takes several turns over one case.
    let attempt = &scan.attempts[row.attempt];
    let target = &outcome.run.targets[attempt.target];
    if target.focus != Focus::Whole && target.subject.is_project() {
        answer.add_transcript(outcome.transcript(&scan.name, attempt), lines);
    }
    answer
}

/// The text before and after the code in a message, or the whole message if it lacks the code.
fn around<'a>(message: &'a str, code: &str) -> Vec<&'a str> {
    // Searching for its start is much quicker than preparing a search for all of it.
    let start = &code.as_bytes()[..code.len().min(32)];
    let mut starts = memchr::memmem::find_iter(message.as_bytes(), start).take(8);
    match starts.find(|at| message.as_bytes()[*at..].starts_with(code.as_bytes())) {
        Some(at) => vec![&message[..at], &message[at + code.len()..]],
        None => vec![message],
    }
}
