//! Finding a case's cell in a column that the user names, as under `--by` and `where`.

use std::collections::BTreeMap;

use crate::case::{Label, Subject, Target};
use crate::error::{Error, Result, unknown};

/// Cells by the name of their column.
pub(super) type Cells = BTreeMap<String, String>;

/// Gives every label a value for each `--by` column.
pub(crate) fn fill_columns(targets: &mut [Target], by: &[String]) -> Result<()> {
    for column in by {
        let mut is_known = false;
        for Target { labels, subject, .. } in targets.iter_mut() {
            for label in labels {
                let value = own_value(label, subject, column)
                    .or_else(|| label.columns.get(column).cloned())
                    .or_else(|| free_value(label, subject, column));
                is_known |= value.is_some();
                label.columns.insert(column.clone(), value.unwrap_or_default());
            }
        }
        if !is_known {
            let first = targets.iter().find_map(|t| Some((t.labels.first()?, &t.subject)));
            let problem = unknown("column", column, column_names(first));
            return Err(Error::input(format!("--by: {problem}")));
        }
    }
    Ok(())
}

/// A column that cases have in every layout, whatever their table holds.
pub(super) fn own_value(label: &Label, subject: &Subject, column: &str) -> Option<String> {
    Some(match &*column.to_lowercase() {
        "language" => label.language.clone().unwrap_or_default(),
        "category" => label.category.clone(),
        "cwe" => label.cwes.first().map(ToString::to_string).unwrap_or_default(),
        "project" => subject.project_id()?.to_owned(),
        _ => return None,
    })
}

/// A free column of the case's row, or else of its project's.
pub(super) fn free_value(label: &Label, subject: &Subject, column: &str) -> Option<String> {
    cell(&label.free, column).or(cell(subject.free(), column)).map(str::to_owned)
}

/// The columns to suggest in place of an unknown one.
pub(super) fn column_names<'a>(row: Option<(&'a Label, &'a Subject)>) -> Vec<&'a str> {
    let free = row.into_iter().flat_map(|(label, subject)| label.free.iter().chain(subject.free()));
    ["language", "category", "cwe"].into_iter().chain(free.map(|(name, _)| name.as_str())).collect()
}

/// Letter case does not matter in a column's name, and a space or hyphen is an underscore.
pub(super) fn is_same_name(a: &str, b: &str) -> bool {
    let fold = |name: &str| name.trim().to_lowercase().replace([' ', '-'], "_");
    fold(a) == fold(b)
}

pub(super) fn cell<'a>(cells: &'a Cells, column: &str) -> Option<&'a str> {
    let alike = || cells.iter().find(|(name, _)| is_same_name(name, column)).map(|(_, cell)| cell);
    cells.get(column).or_else(alike).map(String::as_str)
}
