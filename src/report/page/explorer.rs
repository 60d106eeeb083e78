//! What the case explorer shows, within limits that keep the page quick to open.
//! `assets/data.js` describes the same shapes.

use rayon::prelude::*;
use serde::Serialize;

use super::lines::{LONGEST_TEXT, Lines, Text};
use crate::case::cwe::Cwe;
use crate::case::{Case, CheckResult, Finding, Input, Row, Scan, Status};
use crate::dataset::select::spread;
use crate::fix;
use crate::provider::chat::{Message, Role};
use crate::run::Outcome;
use crate::support::text::count;

const MOST_ANSWERS: usize = 30_000;
const MOST_BYTES: usize = 32 << 20;
/// Cases are prepared on all cores, this many at a time.
const BATCH: usize = 256;

#[derive(Serialize)]
pub(super) struct Explorer<'a> {
    scanners: Vec<&'a str>,
    cases: Vec<CaseData<'a>>,
    lines: Lines,
    #[serde(skip)]
    pub left_out: Vec<String>,
}

#[derive(Serialize)]
struct CaseData<'a> {
    #[serde(skip)]
    index: usize,
    id: &'a str,
    vulnerable: bool,
    category: &'a str,
    cwes: &'a [Cwe],
    pair: Option<&'a str>,
    source: Text,
    context: Text,
    /// For each scanner; `None` where the case is outside its reach.
    scans: Vec<Option<ScanData<'a>>>,
}

#[derive(Serialize)]
struct ScanData<'a> {
    /// Each message's role, and its text in the parts that stand around the case's code.
    prompt: Vec<(Role, Vec<Text>)>,
    answers: Vec<AnswerData<'a>>,
}

#[derive(Serialize)]
struct AnswerData<'a> {
    status: Status,
    /// 1 for `any`, 2 for `typed` and 4 for `exact`, added up.
    flags: u8,
    /// The one that is scored comes first.
    findings: Vec<FindingData<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reply: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<FixData>,
}

#[derive(Serialize)]
struct FindingData<'a> {
    name: Text,
    cwe: Option<&'a Cwe>,
    quote: Text,
    lines: Option<(usize, usize)>,
    fix: Text,
    comment: Text,
}

#[derive(Serialize)]
struct FixData {
    patch: Text,
    parses: Option<bool>,
    #[serde(rename = "verdict")]
    checked: Option<CheckResult>,
}

/// One scanner's rows for a case, and what takes time to work out from them.
struct Prepared<'a> {
    prompt: Vec<Message>,
    rows: Vec<(&'a Row, Vec<Located<'a>>)>,
}

/// A finding, and the source lines that it quotes.
type Located<'a> = (&'a Finding, Option<(usize, usize)>);

pub(super) fn collect(outcome: &Outcome) -> Explorer<'_> {
    let Outcome { cases, scans, .. } = outcome;
    let all_samples = scans.iter().flat_map(|scan| &scan.rows).map(|row| row.sample).max();
    let all_samples = all_samples.unwrap_or(1) as usize;
    let samples = (MOST_ANSWERS / (cases.len() * scans.len()).max(1)).clamp(1, all_samples.max(1));
    let mut chosen: Vec<usize> = spread(cases).collect();
    chosen.truncate((MOST_ANSWERS / (samples * scans.len()).max(1)).max(1));

    let (mut lines, mut kept) = (Lines::default(), Vec::new());
    for batch in chosen.chunks(BATCH) {
        if lines.bytes > MOST_BYTES {
            break;
        }
        let of_case = |&case: &usize| -> Vec<_> {
            scans.iter().map(|scan| prepare(outcome, scan, case, samples)).collect()
        };
        for (&index, prepared) in
            batch.iter().zip(batch.par_iter().map(of_case).collect::<Vec<_>>())
        {
            if lines.bytes <= MOST_BYTES {
                kept.push(case_data(index, &cases[index], prepared, &mut lines));
            }
        }
    }
    kept.sort_by_key(|case| case.index);

    let mut left_out = Vec::new();
    if kept.len() < cases.len() {
        let (kept, all) = (kept.len(), cases.len());
        left_out.push(format!("{kept} of the {all} cases, spread over categories and labels"));
    }
    if samples < all_samples {
        left_out.push(format!("the first {samples} of each case's {all_samples} samples"));
    }
    if lines.texts_cut > 0 {
        let texts = count(lines.texts_cut, "longer text");
        left_out.push(format!("the first {LONGEST_TEXT} characters of {texts}"));
    }
    Explorer {
        scanners: scans.iter().map(|scan| &*scan.name).collect(),
        cases: kept,
        lines,
        left_out,
    }
}

fn prepare<'a>(outcome: &Outcome, scan: &'a Scan, index: usize, samples: usize) -> Prepared<'a> {
    let case = &outcome.cases[index];
    let rows = &scan.rows[scan.rows.partition_point(|row| row.case < index)..];
    let located = |row: &'a Row| {
        let (findings, shown) = (&row.answer.findings, row.judgement.shown);
        let others = (0..findings.len()).filter(|index| Some(*index) != shown);
        let locate = |index: usize| match &row.fix {
            Some(fix) if Some(index) == shown => (&findings[index], fix.lines),
            _ => (
                &findings[index],
                fix::quoted_lines(&case.source, &findings[index].vulnerable_code),
            ),
        };
        (row, shown.into_iter().chain(others).map(locate).collect())
    };
    Prepared {
        prompt: outcome.prompt(&scan.name, case).unwrap_or_default(),
        rows: rows.iter().take_while(|row| row.case == index).take(samples).map(located).collect(),
    }
}

fn case_data<'a>(
    index: usize,
    case: &'a Case,
    prepared: Vec<Prepared<'a>>,
    lines: &mut Lines,
) -> CaseData<'a> {
    let code = match case.project.is_none().then(|| case.input()) {
        Some(Input::File(file)) => file.code(),
        _ => "".into(),
    };
    let (source, context) = (lines.add(&case.source), lines.add(&case.context));
    let scan_data = |Prepared { prompt, rows }: Prepared<'a>| {
        let message = |message: &Message| {
            let parts = match position(&message.content, &code) {
                Some(at) => vec![&message.content[..at], &message.content[at + code.len()..]],
                None => vec![&*message.content],
            };
            (message.role, parts.into_iter().map(|part| lines.add(part)).collect())
        };
        let prompt = prompt.iter().map(message).collect();
        let answers: Vec<_> =
            rows.into_iter().map(|(row, findings)| answer_data(row, findings, lines)).collect();
        (!answers.is_empty()).then_some(ScanData { prompt, answers })
    };
    CaseData {
        index,
        id: &case.id,
        vulnerable: case.vulnerable,
        category: &case.category,
        cwes: &case.cwes,
        pair: case.pair.as_deref(),
        source,
        context,
        scans: prepared.into_iter().map(scan_data).collect(),
    }
}

fn answer_data<'a>(row: &Row, findings: Vec<Located<'a>>, lines: &mut Lines) -> AnswerData<'a> {
    let finding_data = |(finding, quoted): Located<'a>| {
        // Its field names, which no text accounts for.
        lines.bytes += 70;
        FindingData {
            name: lines.add(&finding.vulnerability),
            cwe: finding.cwe.as_ref(),
            quote: lines.add(&finding.vulnerable_code),
            lines: quoted,
            fix: lines.add(if fix::offered(finding) { &finding.code_fix } else { "" }),
            comment: lines.add(&finding.comment),
        }
    };
    let judged = row.judgement;
    AnswerData {
        status: row.answer.status,
        flags: u8::from(judged.any) | u8::from(judged.typed) << 1 | u8::from(judged.exact) << 2,
        findings: findings.into_iter().map(finding_data).collect(),
        reply: lines.add(&row.answer.reply),
        fix: row.fix.as_ref().map(|fix| FixData {
            patch: lines.add(fix.patch.as_deref().unwrap_or_default()),
            parses: fix.parses,
            checked: fix.checked,
        }),
    }
}

/// Where the code stands in a message. Preparing a search for all of it would take far longer.
fn position(message: &str, code: &str) -> Option<usize> {
    let (message, code) = (message.as_bytes(), code.as_bytes());
    let starts = memchr::memmem::find_iter(message, &code[..code.len().min(32)]);
    starts.take(8).find(|at| message[*at..].starts_with(code))
}
