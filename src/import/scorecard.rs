//! The OWASP Benchmark's scorecard CSVs.

use super::{Entry, Import};
use crate::case::{Answer, Finding, Scan};
use crate::error::Result;
use crate::formats::table::Table;
use crate::import::owasp::{self, Edition};
use crate::note::NoteCode;

pub(super) const COLUMNS: [&str; 3] = ["test name", "real vulnerability", "identified by tool"];

pub(super) fn read(table: &Table) -> Result<Import> {
    let mut entries = Vec::new();
    table.read(&COLUMNS, |row| {
        if let Some(case) = owasp::case(row)? {
            let (vulnerability, cwe) = (case.category.clone(), case.cwes.first().copied());
            let finding = Finding { vulnerability, cwe, ..Finding::default() };
            let findings = row.boolean("identified by tool")?.then_some(finding);
            entries.push(Entry::new(case, row.line, Answer::answered(Vec::from_iter(findings))));
        }
        Ok(())
    })?;
    entries.sort_by(|a, b| a.label().id.cmp(&b.label().id));
    let language = Edition::of(entries.iter().map(Entry::label)).map(Edition::language);
    for entry in &mut entries {
        entry.target_mut().labels[0].language = language.map(str::to_owned);
    }

    let stem = super::stem(table.path());
    let tool = stem.split_once("Scorecard_for_").map(|(_, tool)| tool);
    let note = "A scorecard lists only findings of the case's own CWE, so all three rules agree.";
    Ok(Import {
        name: tool.unwrap_or(&stem).to_owned(),
        is_named: tool.is_some(),
        scan: Scan { notes: vec![NoteCode::ResultsFormat.note(note)], ..Scan::default() },
        entries,
        is_table: true,
        ..Import::default()
    })
}
