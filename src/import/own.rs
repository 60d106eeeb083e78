//! Our own `results.csv` and `results.jsonl`. Only answers and labels are read; every judgement
//! is made again.

use serde::de::DeserializeOwned;

use super::{ImportOptions, Imported, ImportedRow};
use crate::case::{Answer, Case, Finding, Status};
use crate::support::error::{Result, json_cause, unknown};
use crate::support::spreadsheet;
use crate::support::table::{Table, TableRow};

/// The newest layout of a row that this release reads and writes.
pub(crate) const FORMAT: u32 = 1;

pub(super) const COLUMNS: [&str; 6] = [
    "scanner",
    "case",
    "status",
    "metadata_vulnerability_exists",
    "expected_vuln_type",
    "vulnerability_found",
];

pub(super) fn read(table: &Table, options: ImportOptions<'_>) -> Result<Vec<Imported>> {
    let mut scanners: Vec<Imported> = Vec::new();
    table.read(&COLUMNS, |row| {
        if row.get("format").is_some_and(|format| format.parse().is_ok_and(|n: u32| n > FORMAT)) {
            return Err(row.error("the row is in a newer format; use a newer vulneval"));
        }
        let cells = Cells { row, is_verbatim: row.has("findings") };
        let name = cells.required("scanner")?;
        let index = scanners.iter().position(|scanner| scanner.name == name).unwrap_or_else(|| {
            scanners.push(Imported { name, ..Imported::default() });
            scanners.len() - 1
        });
        scanners[index].scan.fixes_assessed |= row.has("fix");
        scanners[index].entries.push(cells.entry(options)?);
        Ok(())
    })?;
    Ok(scanners)
}

struct Cells<'a> {
    row: &'a TableRow<'a>,
    /// JSON Lines holds text as it was; in CSV it is guarded against spreadsheets.
    is_verbatim: bool,
}

impl Cells<'_> {
    fn text(&self, column: &str) -> String {
        let cell = self.row.raw(column);
        if self.is_verbatim { cell } else { spreadsheet::unguard(cell) }.to_owned()
    }

    fn optional(&self, column: &str) -> Option<String> {
        self.row.get(column).map(|_| self.text(column).trim().to_owned())
    }

    fn required(&self, column: &str) -> Result<String> {
        self.row.required(column).map(|_| self.text(column).trim().to_owned())
    }

    fn json<T: DeserializeOwned>(&self, column: &str) -> Result<Option<T>> {
        let parsed = self.row.get(column).map(serde_json::from_str).transpose();
        parsed.map_err(|cause| self.row.error(format!("{column:?}: {}", json_cause(&cause))))
    }

    fn entry(&self, options: ImportOptions<'_>) -> Result<ImportedRow> {
        let row = self.row;
        let case = Case {
            id: self.required("case")?,
            vulnerable: row.boolean("metadata_vulnerability_exists")?,
            category: self.required("expected_vuln_type")?,
            cwes: row.cwes("expected_cwe")?,
            language: self.optional("language"),
            pair: self.optional("pair"),
            columns: row.cells(options.by),
            ..Case::default()
        };
        let sample = row.get("sample").map_or(Ok(1), |n| n.trim_end_matches(".0").parse());
        let sample = sample.map_err(|_| row.invalid("sample", "a whole number"))?;
        Ok(ImportedRow {
            case: case.into(),
            line: row.line,
            sample,
            answer: self.answer()?,
            fix: self.json("fix")?,
        })
    }

    fn answer(&self) -> Result<Answer> {
        let name = self.row.required("status")?.to_lowercase();
        let Some(status) = Status::ALL.into_iter().find(|status| status.name() == name) else {
            return Err(self.row.error(unknown("status", &name, Status::ALL.map(Status::name))));
        };
        if status != Status::Answered {
            return Ok(Answer::with_status(status, self.text("reply")));
        }
        let findings: Vec<Finding> = self.json("findings")?.unwrap_or_default();
        if !findings.is_empty() {
            return Ok(Answer::answered(findings));
        }
        let fields = Finding::from_fields(self.row.cwes("cwe")?, |column| self.text(column));
        Ok(Answer::single(self.row.boolean("vulnerability_found")?, fields))
    }
}
