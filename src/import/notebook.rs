//! The notebook's CSVs. They have no id column: row N is case N, which holds only while the
//! file is neither sorted nor cut. So the order of their labels is checked before it is trusted.

use super::{Entry, Import, ImportOptions};
use crate::case::{Answer, Case, Finding, Label};
use crate::error::{Error, Result};
use crate::formats::table::Table;
use crate::import::owasp::Edition;
use crate::note::NoteCode;
use crate::text::count;

pub(super) const COLUMNS: [&str; 4] =
    ["vulnerability_found", "metadata_vulnerability_exists", "expected_vuln_type", "vulnerability"];

pub(super) const CANNOT_MATCH: &str = "it has no id column and is not the benchmark's 2,740 rows \
    in order (was it sorted or cut?), so its rows cannot be matched to the other file's cases; \
    score it alone, or give --labels if it is only the first rows";

pub(super) fn read(table: &Table, options: ImportOptions<'_>) -> Result<Import> {
    let mut entries = Vec::new();
    table.read(&COLUMNS, |row| {
        let category = row.required("expected_vuln_type")?.to_lowercase();
        let case = Label {
            vulnerable: row.boolean("metadata_vulnerability_exists")?,
            cwes: options.weaknesses.cwe_of_category(&category).into_iter().collect(),
            category,
            columns: row.cells(options.by),
            ..Label::default()
        };
        let fields = Finding {
            vulnerability: row.raw("vulnerability").to_owned(),
            vulnerable_code: row.raw("vulnerable code").to_owned(),
            code_fix: row.raw("code fix").to_owned(),
            comment: row.raw("comment").to_owned(),
            ..Finding::default()
        };
        let answer = Answer::single(row.boolean("vulnerability_found")?, fields);
        entries.push(Entry::new(case, row.line, answer));
        Ok(())
    })?;

    let mut imported = Import { name: name(table), is_table: true, ..Import::default() };
    let rows = count(entries.len(), "row");
    if Edition::of(entries.iter().map(Entry::label)) == Some(Edition::Java) {
        for (entry, number) in entries.iter_mut().zip(1..) {
            entry.target_mut().rename(format!("BenchmarkTest{number:05}"));
            entry.target_mut().labels[0].language = Some(Edition::Java.language().to_owned());
        }
    } else if options.cases.is_empty() {
        for (entry, number) in entries.iter_mut().zip(1..) {
            entry.target_mut().rename(format!("row-{number:05}"));
        }
        imported.lacks_ids = true;
        imported.scan.notes.push(NoteCode::ResultsDoubtful.note(format!(
            "Its {rows} are not the benchmark's 2,740 in order (sorted or cut?), so cases are \
             named and compared by row number."
        )));
    } else {
        match_in_order(table, &mut entries, options.cases)?;
        let words = format!("It has no id column; its {rows} are taken as the first cases.");
        imported.scan.notes.push(NoteCode::ResultsDoubtful.note(words));
    }
    Ok(Import { entries, ..imported })
}

fn match_in_order(table: &Table, entries: &mut [Entry], cases: &[Case]) -> Result<()> {
    for (index, entry) in entries.iter_mut().enumerate() {
        let agrees = |case: &&Case| {
            case.vulnerable == entry.label().vulnerable && case.category == entry.label().category
        };
        let Some(case) = cases.get(index).filter(agrees) else {
            let problem = format!(
                "row {} does not have the labels of case number {0}; the file has no id column, \
                 so it must not be sorted or cut",
                index + 1
            );
            return Err(Error::at(table.path(), entry.line, problem));
        };
        entry.target_mut().rename(case.id.clone());
    }
    Ok(())
}

/// The model's part of `results-<model>-temp….csv`.
fn name(table: &Table) -> String {
    let stem = super::stem(table.path());
    let model = stem.strip_prefix("results-").and_then(|rest| rest.split_once("-temp"));
    model.map_or(&*stem, |(model, _)| model).to_owned()
}
