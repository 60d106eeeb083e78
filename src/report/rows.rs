//! `results.csv` and `results.jsonl`: one row for each scanner, case and sample.

use std::io::{self, Write};

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::case::cwe::Cwe;
use crate::case::{Case, Finding, Row, Scan};
use crate::import::RESULTS_FORMAT;
use crate::run::Outcome;
use crate::support::spreadsheet;

/// Reads one column of a row.
type ReadCell = for<'a> fn(&ResultLine<'a>) -> Cell<'a>;

const COLUMNS: [(&str, ReadCell); 21] = [
    ("scanner", |line| Cell::Text(&line.scan.name)),
    ("case", |line| Cell::Text(&line.case.id)),
    ("sample", |line| Cell::Number(line.row.sample)),
    ("status", |line| Cell::Text(line.row.answer.status.name())),
    ("metadata_vulnerability_exists", |line| Cell::Flag(Some(line.case.vulnerable))),
    ("expected_vuln_type", |line| Cell::Text(&line.case.category)),
    ("vulnerability_found", |line| line.judged(line.row.judgement.any)),
    ("vulnerability", |line| line.shown(|finding| &finding.vulnerability)),
    ("vulnerable_code", |line| line.shown(|finding| &finding.vulnerable_code)),
    ("code_fix", |line| line.shown(|finding| &finding.code_fix)),
    ("comment", |line| line.shown(|finding| &finding.comment)),
    ("vulnerability_type_matches", |line| line.judged(line.row.judgement.fuzzy)),
    ("cwe", |line| {
        let cwes =
            |finding: &Finding| finding.cwe.iter().chain(&finding.other_cwes).copied().collect();
        Cell::Cwes(line.row.shown().map(cwes).unwrap_or_default())
    }),
    ("expected_cwe", |line| Cell::Cwes(line.case.cwes.clone())),
    ("typed_match", |line| line.judged_by_cwe(line.row.judgement.typed)),
    ("exact_match", |line| line.judged_by_cwe(line.row.judgement.exact)),
    ("finding_count", |line| Cell::Number(line.row.answer.findings.len() as u32)),
    ("language", |line| Cell::Text(line.case.language.as_deref().unwrap_or_default())),
    ("pair", |line| Cell::Text(line.case.pair.as_deref().unwrap_or_default())),
    ("reply", |line| Cell::Text(&line.row.answer.reply)),
    ("format", |_| Cell::Number(RESULTS_FORMAT)),
];

#[derive(serde::Serialize)]
#[serde(untagged)]
enum Cell<'a> {
    Text(&'a str),
    Flag(Option<bool>),
    Number(u32),
    Cwes(Vec<Cwe>),
}

struct ResultLine<'a> {
    scan: &'a Scan,
    case: &'a Case,
    row: &'a Row,
    has_cwes: bool,
}

impl<'a> ResultLine<'a> {
    /// Empty where there was no reply, so that the notebook's formulas leave the row out too.
    fn judged(&self, value: bool) -> Cell<'a> {
        Cell::Flag(self.row.answer.status.is_scored().then_some(value))
    }

    fn judged_by_cwe(&self, value: bool) -> Cell<'a> {
        if self.has_cwes { self.judged(value) } else { Cell::Flag(None) }
    }

    fn shown(&self, field: fn(&Finding) -> &String) -> Cell<'a> {
        Cell::Text(self.row.shown().map_or("", |finding| field(finding)))
    }
}

impl Serialize for ResultLine<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        COLUMNS.iter().try_for_each(|(name, cell)| map.serialize_entry(name, &cell(self)))?;
        map.serialize_entry("findings", &self.row.answer.findings)?;
        if self.scan.fixes_assessed {
            map.serialize_entry("fix", &self.row.fix)?;
        }
        map.end()
    }
}

fn lines(outcome: &Outcome) -> impl Iterator<Item = ResultLine<'_>> {
    let has_cwes = outcome.cases.iter().any(|case| !case.cwes.is_empty());
    let mut scans: Vec<&Scan> = outcome.scans.iter().collect();
    scans.sort_by_key(|scan| &scan.name);
    scans.into_iter().flat_map(move |scan| {
        scan.rows.iter().map(move |row| ResultLine {
            scan,
            case: &outcome.cases[row.case],
            row,
            has_cwes,
        })
    })
}

pub(super) fn jsonl(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let mut bytes = Vec::new();
    lines(outcome).try_for_each(|line| {
        bytes.clear();
        serde_json::to_writer(&mut bytes, &line)?;
        bytes.push(b'\n');
        out.write_all(&bytes)
    })
}

pub(super) fn csv(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(COLUMNS.map(|(name, _)| name))?;
    for line in lines(outcome) {
        for (_, cell) in COLUMNS {
            match cell(&line) {
                Cell::Text(text) => writer.write_field(&*spreadsheet::guard(text)),
                Cell::Flag(flag) => {
                    writer.write_field(flag.map_or("", |f| if f { "True" } else { "False" }))
                }
                Cell::Number(number) => writer.write_field(number.to_string()),
                Cell::Cwes(cwes) => writer.write_field(
                    cwes.iter().map(|cwe| cwe.0.to_string()).collect::<Vec<_>>().join(" "),
                ),
            }?;
        }
        writer.write_record(None::<&[u8]>)?;
    }
    writer.flush()
}
