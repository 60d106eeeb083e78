//! A table with a row for each finding: its file, and its line or CWE.

use super::{Alert, Location, is_state, letters, sets_aside};
use crate::case::{Place, Severity, parse_lines};
use crate::error::Result;
use crate::formats::table::{Table, TableRow};

// The names that each column goes by.
const FILE: [&str; 6] = ["file", "path", "file_path", "filepath", "file_name", "filename"];
const LINE: [&str; 4] = ["line", "lines", "line_number", "start_line"];
const CWE: [&str; 5] = ["cwe", "cwe_id", "cwes", "cwe_ids", "issue_cwe"];
const END_LINE: [&str; 2] = ["end_line", "line_end"];
const RULE: [&str; 4] = ["rule", "rule_id", "check_id", "test_id"];
const TITLE: [&str; 5] = ["vulnerability", "title", "name", "weakness", "test_name"];
const MESSAGE: [&str; 4] = ["message", "comment", "description", "issue_text"];
const SEVERITY: [&str; 3] = ["severity", "level", "issue_severity"];

/// The two columns that make it a table of findings. One of labels lists safe code too.
pub(super) fn columns(table: &Table) -> Option<[&'static str; 2]> {
    let file = FILE.into_iter().find(|file| table.has(&[file]))?;
    let other = LINE.into_iter().chain(CWE).find(|other| table.has(&[file, other]))?;
    (!table.has(&[file, "vulnerable"])).then_some([file, other])
}

/// A header without rows is a scan that found nothing.
pub(super) fn alerts(table: &Table, columns: [&str; 2]) -> Result<Vec<Alert>> {
    let mut alerts = Vec::new();
    table.read_any(&columns, |row| {
        // A spreadsheet's last row may add up the others, and a chat puts a table in a fence.
        let first = row.all().next().map_or("", |(_, cell)| cell.trim()).to_lowercase();
        if !["total", "totals", "grand total", "sum", "```"].contains(&first.trim_end_matches(':'))
        {
            alerts.push(alert(row)?);
        }
        Ok(())
    })?;
    Ok(alerts)
}

fn alert(row: &TableRow<'_>) -> Result<Alert> {
    let filled =
        |names: &[&'static str]| names.iter().copied().find(|name| row.get(name).is_some());
    let cell = |names| filled(names).and_then(|name| row.get(name)).unwrap_or_default();
    let lines_in = |names| {
        let read = |name| {
            let lines = parse_lines(cell(names));
            lines.ok_or_else(|| row.invalid(name, "a line, or a range such as 41-43"))
        };
        // Tools write 0 for a finding about a whole file.
        filled(names).filter(|_| cell(names) != "0").map(read).transpose()
    };
    let written = cell(&FILE);
    let in_path = Place::parse(written).and_then(|place| place.lines);
    let file = written.rsplit_once(':').filter(|_| in_path.is_some()).map_or(written, |it| it.0);
    let (line, last) = lines_in(&LINE)?.or(in_path).unzip();
    let end_line = lines_in(&END_LINE)?.map(|(_, last)| last).or(last);
    let place = Location { line, end_line, ..Location::in_file(file) };
    let is_closed = |name: &str, cell: &str| {
        is_state(name) && ["fixed", "resolved", "closed"].contains(&&*letters(cell))
    };
    Ok(Alert {
        is_suppressed: row.all().any(|(name, it)| sets_aside(name, it) || is_closed(name, it)),
        rule: cell(&RULE).to_owned(),
        title: cell(&TITLE).to_owned(),
        message: cell(&MESSAGE).to_owned(),
        cwes: filled(&CWE).map(|name| row.cwes(name)).transpose()?.unwrap_or_default(),
        severity: Severity::parse(cell(&SEVERITY)),
        locations: Vec::from_iter((!file.is_empty()).then_some(place)),
        ..Alert::default()
    })
}
