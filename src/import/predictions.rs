//! Plain predictions, as a classifier makes them: `case`, `vulnerable`, and perhaps `confidence`
//! and `cwe`.

use std::collections::HashMap;

use super::entry::outline;
use super::{Entry, Import, ImportOptions};
use crate::case::{Answer, Case, Finding, Label};
use crate::error::{Error, Result};
use crate::formats::table::{Table, TableRow};

pub(super) const COLUMNS: [&str; 2] = ["case", "vulnerable"];

pub(super) fn read(table: &Table, options: ImportOptions<'_>) -> Result<Import> {
    if options.cases.is_empty() {
        let problem = "predictions hold no labels; name them with --labels";
        return Err(Error::in_file(table.path(), problem));
    }
    let cases: HashMap<&str, &Case> = options.cases.iter().map(|case| (&*case.id, case)).collect();
    let (mut entries, mut has_cwes) = (Vec::new(), false);
    table.read(&COLUMNS, |row| {
        let id = row.required("case")?;
        // pandas turns a column of whole numbers into floats as soon as one cell is empty.
        let known = cases.get(id).or_else(|| cases.get(id.strip_suffix(".0")?));
        if known.is_none() && id == "0" && cases.contains_key("1") {
            return Err(row.error(
                "there is no case \"0\", and cases are counted from 1; if `case` is a row's index \
                 in Python, add 1 to it, or every prediction meets the wrong label",
            ));
        }
        let cwes = row.cwes("cwe")?;
        has_cwes |= !cwes.is_empty();
        let mut finding = Finding::of_cwes(&cwes);
        // A prediction is about its case, and so lies where the case does.
        if let Some(place) = known.and_then(|case| case.places.first()) {
            (finding.file, finding.line) = (place.file.clone(), place.lines.map(|lines| lines.0));
        }
        let findings = row.label("vulnerable")?.then_some(finding).into_iter().collect();
        let answer = Answer { confidence: confidence(row)?, ..Answer::answered(findings) };
        let case =
            known.map_or(Label { id: id.to_owned(), ..Label::default() }, |case| outline(case));
        entries.push(Entry::new(case, row.line, answer));
        Ok(())
    })?;
    let name = super::stem(table.path());
    let mut imported = Import { name, entries, is_table: true, ..Import::default() };
    imported.scan.is_yes_or_no = !has_cwes;
    Ok(imported)
}

pub(super) fn confidence(row: &TableRow) -> Result<Option<f64>> {
    let read = |cell: &str| {
        // A spreadsheet that separates cells with semicolons writes 0,9.
        let value = cell.replace(',', ".").parse().ok().filter(|n| (0.0..=1.0).contains(n));
        value.ok_or_else(|| row.invalid("confidence", "how likely the code is flawed, from 0 to 1"))
    };
    row.get("confidence").map(read).transpose()
}
