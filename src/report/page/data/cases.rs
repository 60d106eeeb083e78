//! The cases: the marks of every answer, and the texts of as many as the page has room for.

use rayon::prelude::*;
use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};

use super::details::{DetailData, detail_data, prepare, rows_of};
use super::lines::{Lines, MOST_BYTES};
use super::marks;
use crate::case::cwe::Cwe;
use crate::case::{Case, Row, Scan};
use crate::dataset::select::spread;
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

/// Writes the cases in an order that spreads them over categories and labels, so that any limit
/// leaves a fair sample. Returns what the page then has to say it left out.
pub(super) fn write<S: Serializer>(
    outcome: &Outcome,
    lines: &mut Lines,
    out: S,
) -> Result<Vec<String>, S::Error> {
    let (cases, scans) = (&outcome.run.cases(), &outcome.run.scans);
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
        let prepared: Vec<_> =
            wanted.par_iter().map(|&n| prepare(outcome, cases[n], n, samples)).collect();
        let mut prepared = prepared.into_iter();
        for &index in batch {
            let prepared = prepared.next().filter(|_| has_room(lines, answers_shown));
            answers_shown +=
                prepared.iter().flatten().map(|scan| scan.answers.len()).sum::<usize>();
            detailed += usize::from(prepared.is_some());
            let detail =
                prepared.map(|prepared| detail_data(outcome, cases[index], prepared, lines));
            list.serialize_element(&case_data(outcome, cases[index], index, detail))?;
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

fn case_data<'a>(
    outcome: &'a Outcome,
    case: Case<'a>,
    index: usize,
    detail: Option<DetailData<'a>>,
) -> CaseData<'a> {
    let (project, case) = (case.subject().project_id(), case.label);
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
        project,
        places: case.places.iter().map(|place| (&*place.file, place.lines)).collect(),
        parts: case.columns.iter().map(|(column, value)| part_name(column, value)).collect(),
        marks: outcome.run.scans.iter().map(marks_of).collect(),
        detail,
    }
}
