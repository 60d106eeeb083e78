//! The columns of the result files, and each one's cell for a row.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use crate::case::cwe::Cwe;
use crate::case::{Answer, Attempt, Case, Finding, Focus, Row, Run, Scan, ShownAlert, Task};
use crate::import::own::columns::{FORMAT, SCORER_PREFIX, free_column, place_text};

/// One row of the result files.
pub(super) struct ResultLine<'a> {
    pub scan: &'a Scan,
    pub case: Case<'a>,
    pub row: &'a Row,
    /// Its attempt, if this is the first row of that. A project's reply is written only there.
    pub attempt: Option<&'a Attempt>,
    /// The row's place in the scan.
    pub index: usize,
    pub has_cwes: bool,
    pub tolerance: u32,
    /// Whether the file also holds the row's findings in full.
    pub has_all_findings: bool,
}

#[derive(serde::Serialize)]
#[serde(untagged)]
pub(super) enum Cell<'a> {
    Text(&'a str),
    Flag(Option<bool>),
    Count(Option<u32>),
    Number(Option<f64>),
    Cwes(Vec<Cwe>),
    List(Vec<String>),
    Fields(Option<&'a Map<String, Value>>),
    Alert(Option<&'a ShownAlert>),
}

type ReadCell = for<'a> fn(&ResultLine<'a>) -> Cell<'a>;

pub(super) enum Column<'a> {
    Ours(ReadCell),
    Scorer(&'a str),
    Free(&'a str),
}

/// What every file starts with, in this order.
const ALWAYS: [(&str, ReadCell); 21] = [
    ("scanner", |line| Cell::Text(&line.scan.name)),
    ("case", |line| Cell::Text(&line.case.label.id)),
    ("sample", |line| Cell::Count(Some(line.row.sample))),
    ("status", |line| Cell::Text(line.row.answer.status.name())),
    ("metadata_vulnerability_exists", |line| Cell::Flag(Some(line.case.vulnerable))),
    ("expected_vuln_type", |line| Cell::Text(&line.case.label.category)),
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
    ("finding_count", |line| Cell::Count(Some(line.row.answer.findings.len() as u32))),
    ("language", |line| Cell::Text(line.case.label.language.as_deref().unwrap_or_default())),
    ("pair", |line| Cell::Text(line.case.label.pair.as_deref().unwrap_or_default())),
    ("reply", |line| Cell::Text(line.answer().map_or("", |answer| &answer.reply))),
    ("format", |_| Cell::Count(Some(FORMAT))),
];

/// This run's columns, by name: those of every run, those that it has a use for, its scorers', and
/// the dataset's own.
pub(super) fn of<'a>(run: &'a Run, cases: &[Case<'a>]) -> Vec<(String, Column<'a>)> {
    let scans = &run.scans;
    let has_places = cases.iter().any(|case| !case.places.is_empty());
    let has_alerts = run.settings.task == Task::Triage;
    let owns_project = has_places || has_alerts;
    let has_projects = owns_project && cases.iter().any(|case| case.subject().is_project());
    let has_extras = scans.iter().flat_map(Scan::answers).any(|answer| answer.extra.is_some());
    let any_row = |has: fn(&Row) -> bool| scans.iter().flat_map(|scan| &scan.rows).any(has);
    let where_used: [(&str, bool, ReadCell); 10] = [
        ("project", has_projects, |line| {
            Cell::Text(line.case.subject().project_id().unwrap_or_default())
        }),
        ("expected_places", has_places, |line| {
            Cell::List(line.case.places.iter().map(place_text).collect())
        }),
        ("tolerance", has_places, |line| Cell::Count(Some(line.tolerance))),
        ("file", has_projects && has_places, |line| line.shown(|finding| &finding.file)),
        ("line", has_places, |line| Cell::Count(line.row.shown().and_then(|shown| shown.line))),
        ("lines_seen", any_row(|row| row.lines_seen.is_some()), |line| {
            Cell::Flag(line.row.lines_seen)
        }),
        ("confidence", any_row(|row| confidence(row, false).is_some()), |line| {
            Cell::Number(confidence(line.row, line.has_all_findings))
        }),
        ("yes_or_no", scans.iter().any(|scan| scan.is_yes_or_no), |line| {
            Cell::Flag(Some(line.scan.is_yes_or_no))
        }),
        ("alert", has_alerts, |line| Cell::Alert(line.case.target.alert().map(|alert| &**alert))),
        ("extra", has_extras, |line| {
            Cell::Fields(line.answer().and_then(|it| it.extra.as_deref()))
        }),
    ];
    let used = where_used.into_iter().filter(|column| column.1).map(|(name, _, cell)| (name, cell));
    let ours = ALWAYS.into_iter().chain(used).map(|(name, cell)| (name.into(), Column::Ours(cell)));

    let scorers: BTreeSet<&String> = scans.iter().flat_map(|scan| scan.scores.keys()).collect();
    let scorers =
        scorers.into_iter().map(|name| (format!("{SCORER_PREFIX}{name}"), Column::Scorer(name)));
    let whole = run.targets.iter().filter(|target| target.focus == Focus::Whole);
    let shared = whole.flat_map(|target| target.subject.free().keys());
    let free: BTreeSet<_> =
        cases.iter().flat_map(|it| it.label.free.keys()).chain(shared).collect();
    let free = free.into_iter().map(|name| (free_column(name, owns_project), Column::Free(name)));
    ours.chain(scorers).chain(free).collect()
}

/// The confidence beside the verdict. Where findings are not given in full, theirs stands in.
fn confidence(row: &Row, has_all_findings: bool) -> Option<f64> {
    let answer = &row.answer;
    let of_findings = || answer.findings.iter().filter_map(|f| f.confidence).reduce(f64::max);
    let stated = answer.confidence.or_else(|| answer.dismissed.as_ref()?.confidence);
    if has_all_findings { stated } else { stated.or_else(of_findings) }
}

impl<'a> ResultLine<'a> {
    pub fn cell(&self, column: &Column<'_>) -> Cell<'a> {
        match column {
            Column::Ours(read) => read(self),
            Column::Scorer(name) => {
                Cell::Number(self.scan.scores.get(*name).and_then(|all| *all.get(self.index)?))
            }
            Column::Free(name) => {
                let cell =
                    self.case.label.free.get(*name).or(self.case.subject().free().get(*name));
                Cell::Text(cell.map_or("", String::as_str))
            }
        }
    }

    /// The whole answer, which only its first row holds.
    fn answer(&self) -> Option<&'a Answer> {
        self.attempt.map(|attempt| &*attempt.answer)
    }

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
