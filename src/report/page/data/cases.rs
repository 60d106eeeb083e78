//! The cases: the marks of every answer, and the texts of as many as the page has room for.

use std::cell::LazyCell;
use std::ops::Range;

use rayon::prelude::*;
use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};

use super::answers::{AnswerData, FieldsData, LineSpan, field, fields};
use super::lines::{Lines, MOST_BYTES, Text};
use super::marks;
use crate::case::cwe::Cwe;
use crate::case::{Case, Finding, Row, Scan};
use crate::dataset::select::spread;
use crate::fix::Quotes;
use crate::provider::chat::{Message, Role};
use crate::report::link::part_name;
use crate::run::Outcome;

const MOST_CASES: usize = 100_000;
const MOST_MARKS: usize = 2_000_000;
/// How many answers have their texts in the page.
const MOST_ANSWERS: usize = 30_000;
/// Cases are prepared on all cores, this many at a time.
const BATCH: usize = 256;

#[derive(Serialize)]
struct CaseData<'a> {
    index: usize,
    id: &'a str,
    vulnerable: bool,
    category: &'a str,
    cwes: &'a [Cwe],
    #[serde(skip_serializing_if = "Option::is_none")]
    pair: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    project: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    places: Vec<(&'a str, Option<(u32, u32)>)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    parts: Vec<String>,
    marks: Vec<Vec<u32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<DetailData<'a>>,
}

#[derive(Serialize)]
struct DetailData<'a> {
    source: Text,
    context: Text,
    fields: FieldsData,
    alert: FieldsData,
    scans: Vec<ScanData<'a>>,
}

#[derive(Serialize)]
struct ScanData<'a> {
    /// Each message's role, and its text in the parts that stand around the case's code.
    prompt: Vec<(Role, Vec<Text>)>,
    answers: Vec<AnswerData<'a>>,
}

/// What takes time to work out about one scanner's answers to a case.
struct PreparedScan<'a> {
    scan: &'a Scan,
    prompt: Vec<Message>,
    /// Each row's index, and its findings with their quotes' lines, the scored one first.
    rows: Vec<(usize, Vec<(&'a Finding, Option<LineSpan>)>)>,
}

/// Writes the cases in an order that spreads them over categories and labels, so that any limit
/// leaves a fair sample. Returns what the page then has to say it left out.
pub(super) fn write<S: Serializer>(
    outcome: &Outcome,
    lines: &mut Lines,
    out: S,
) -> Result<Vec<String>, S::Error> {
    let Outcome { cases, scans, .. } = outcome;
    let answers: usize = scans.iter().map(|scan| scan.rows.len()).sum();
    let of_cases = scans.iter().flat_map(|scan| scan.rows.chunk_by(|a, b| a.case == b.case));
    let all_samples = of_cases.map(<[Row]>::len).fold(1, usize::max);
    let samples = (MOST_ANSWERS * all_samples / answers.max(1)).clamp(1, all_samples);
    let listed = MOST_CASES.min(MOST_MARKS * cases.len() / answers.max(1)).max(1);
    let listed: Vec<usize> = spread(cases).take(listed).collect();

    let (mut list, mut detailed, mut answers_shown) = (out.serialize_seq(None)?, 0, 0);
    let has_room = |lines: &Lines, shown: usize| lines.bytes <= MOST_BYTES && shown < MOST_ANSWERS;
    for batch in listed.chunks(BATCH) {
        let wanted = if has_room(lines, answers_shown) { batch } else { &[] };
        let prepared: Vec<_> = wanted.par_iter().map(|&n| prepare(outcome, n, samples)).collect();
        let mut prepared = prepared.into_iter();
        for &index in batch {
            let prepared = prepared.next().filter(|_| has_room(lines, answers_shown));
            answers_shown += prepared.iter().flatten().map(|scan| scan.rows.len()).sum::<usize>();
            detailed += usize::from(prepared.is_some());
            let detail = prepared.map(|prepared| detail_data(&cases[index], prepared, lines));
            list.serialize_element(&case_data(outcome, index, detail))?;
        }
    }
    list.end()?;

    let (listed, all) = (listed.len(), cases.len());
    let left_out = [
        (listed < all).then(|| format!("lists {listed} of the {all} cases")),
        (detailed < listed).then(|| format!("holds the texts of {detailed} cases")),
        (samples < all_samples)
            .then(|| format!("holds the texts of {samples} of {all_samples} samples")),
    ];
    Ok(left_out.into_iter().flatten().collect())
}

/// Where a case's rows are among a scan's.
fn rows_of(scan: &Scan, case: usize) -> Range<usize> {
    let start = scan.rows.partition_point(|row| row.case < case);
    start..start + scan.rows[start..].iter().take_while(|row| row.case == case).count()
}

fn case_data<'a>(
    outcome: &'a Outcome,
    index: usize,
    detail: Option<DetailData<'a>>,
) -> CaseData<'a> {
    let case = &outcome.cases[index];
    let marks_of = |scan: &Scan| {
        scan.rows[rows_of(scan, index)].iter().map(|row| marks::of(row, scan)).collect()
    };
    CaseData {
        index,
        id: &case.id,
        vulnerable: case.vulnerable,
        category: &case.category,
        cwes: &case.cwes,
        pair: case.pair.as_deref(),
        project: case.project.as_ref().map(|project| &*project.id),
        places: case.places.iter().map(|place| (&*place.file, place.lines)).collect(),
        parts: case.columns.iter().map(|(column, value)| part_name(column, value)).collect(),
        marks: outcome.scans.iter().map(marks_of).collect(),
        detail,
    }
}

fn prepare<'a>(outcome: &'a Outcome, index: usize, samples: usize) -> Vec<PreparedScan<'a>> {
    let case = &outcome.cases[index];
    let quotes = LazyCell::new(|| Quotes::new(&case.source));
    let findings_of = |row: &'a Row| {
        let (findings, shown) = (&row.answer.findings, row.judgement.shown);
        let others = (0..findings.len()).filter(|index| Some(*index) != shown);
        let locate = |index: usize| {
            let finding = &findings[index];
            let quoted = match &row.fix {
                Some(fix) if Some(index) == shown => fix.lines,
                _ if finding.vulnerable_code.is_empty() || case.source.is_empty() => None,
                _ => quotes.lines(&finding.vulnerable_code, finding.line),
            };
            (finding, quoted)
        };
        shown.into_iter().chain(others).map(locate).collect()
    };
    let of_scan = |scan: &'a Scan| {
        // A project is asked about once, so its prompt is in its transcript.
        let prompt = outcome.projects.is_empty().then(|| outcome.prompt(&scan.name, case));
        let rows = rows_of(scan, index).take(samples).map(|n| (n, findings_of(&scan.rows[n])));
        PreparedScan { scan, prompt: prompt.flatten().unwrap_or_default(), rows: rows.collect() }
    };
    outcome.scans.iter().map(of_scan).collect()
}

fn detail_data<'a>(
    case: &Case,
    prepared: Vec<PreparedScan<'a>>,
    lines: &mut Lines,
) -> DetailData<'a> {
    DetailData {
        source: lines.add(&case.source),
        context: lines.add(&case.context),
        fields: fields(
            case.free
                .iter()
                .filter(|(name, _)| !case.columns.contains_key(*name))
                .chain(&case.columns),
            lines,
        ),
        alert: Vec::new(),
        scans: prepared.into_iter().map(|scan| scan_data(case, scan, lines)).collect(),
    }
}

fn scan_data<'a>(case: &Case, prepared: PreparedScan<'a>, lines: &mut Lines) -> ScanData<'a> {
    let PreparedScan { scan, prompt, rows } = prepared;
    let message_data = |message: &Message| {
        let parts = around_code(&message.content, case);
        (message.role, parts.into_iter().map(|part| lines.add(part)).collect())
    };
    let prompt = prompt.iter().map(message_data).collect();
    let answer_data = |(index, findings): (usize, Vec<_>)| {
        let row = &scan.rows[index];
        let mut answer = AnswerData::new(&row.answer, findings.into_iter(), lines);
        if let Some(fix) = &row.fix {
            answer.patch = lines.add(fix.patch.as_deref().unwrap_or_default());
            answer.output = lines.add(&fix.output);
        }
        for (name, values) in &scan.scores {
            answer.fields.extend(values[index].map(|value| field(name, &value.to_string(), lines)));
        }
        answer
    };
    ScanData { prompt, answers: rows.into_iter().map(answer_data).collect() }
}

/// The text before and after the case's code in a message, or the whole message if it lacks it.
fn around_code<'a>(message: &'a str, case: &Case) -> Vec<&'a str> {
    let code = match &*case.context {
        "" => std::borrow::Cow::from(&case.source),
        context => format!("{}\n\n{context}", case.source.trim_end()).into(),
    };
    // Searching for its start is much quicker than preparing a search for all of it.
    let start = &code.as_bytes()[..code.len().min(32)];
    let mut starts = memchr::memmem::find_iter(message.as_bytes(), start).take(8);
    match starts.find(|at| message.as_bytes()[*at..].starts_with(code.as_bytes())) {
        Some(at) => vec![&message[..at], &message[at + code.len()..]],
        None => vec![message],
    }
}
