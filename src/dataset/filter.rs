//! `dataset.where`: a Jinja expression over a row's columns.
//!
//! Every cell is text. So a column is read as what the expression compares it with, such as a date
//! or a number, and a cell that cannot be read so is an error.

use std::collections::{BTreeMap, HashSet};

use minijinja::Value;
use regex::Regex;

use super::{Entry, cells};
use crate::case::cwe::Cwe;
use crate::error::{Error, Result, unknown};
use crate::formats::jinja::Expression;
use crate::text;

#[derive(Debug)]
pub(crate) struct Filter {
    expression: Expression,
    columns: Vec<String>,
    /// One for each column.
    kinds: Vec<CellKind>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum CellKind {
    /// Text that sorts by time, as `2026-06-01` does.
    Date,
    Text,
    Number,
    /// Compared with no literal: a number or a boolean if it reads as one, else text.
    Any,
}

impl Filter {
    /// An error is only the cause: the caller knows the place in the config.
    pub fn compile(source: &str) -> Result<Self, String> {
        let expression = Expression::compile(source)?;
        let columns: Vec<String> = expression.variables.iter().cloned().collect();
        let kinds = columns.iter().map(|column| CellKind::of(column, source)).collect();
        Ok(Self { expression, columns, kinds })
    }

    pub(super) fn columns(&self) -> &[String] {
        &self.columns
    }

    /// The ids of the cases that it leaves out.
    pub(super) fn failing(&self, entries: &[Entry]) -> Result<HashSet<String>> {
        let is_known = |column: &&String| entries.iter().any(|row| lookup(row, column).is_some());
        if let Some(column) = self.columns.iter().find(|column| !is_known(column)) {
            let names = cells::column_names(entries.first().map(|row| (&row.label, &row.subject)));
            let problem = format!("`where`: {}", unknown("column", column, names));
            return Err(Error::in_file(&entries[0].path, problem));
        }
        let mut failing = HashSet::new();
        for row in entries {
            if !self.passes(|column| lookup(row, column)).map_err(|problem| row.error(problem))? {
                failing.insert(row.label.id.clone());
            }
        }
        Ok(failing)
    }

    pub(super) fn passes(&self, cell: impl Fn(&str) -> Option<String>) -> Result<bool, String> {
        let mut values = BTreeMap::new();
        for (column, kind) in self.columns.iter().zip(&self.kinds) {
            let cell = cell(column).unwrap_or_default();
            let value = kind.read(&cell).map_err(|expected| {
                let cell = text::shorten(&cell, 60);
                format!("`where` compares {column:?} with {expected}, but it is {cell:?}")
            })?;
            values.insert(column.clone(), value);
        }
        let value = self.expression.eval(Value::from(values));
        Ok(value.map_err(|cause| format!("`where`: {cause}"))?.is_true())
    }
}

/// A column's cell: the row's own, or what vulneval knows of the case, or its project's.
fn lookup(row: &Entry, column: &str) -> Option<String> {
    let label = &row.label;
    let own = || match &*column.to_lowercase() {
        "id" => Some(label.id.clone()),
        "vulnerable" => Some(label.vulnerable.to_string()),
        "file" => label.file.clone(),
        "pair" => label.pair.clone(),
        _ => cells::own_value(label, &row.subject, column),
    };
    let written = row.cells.get(column);
    // A label such as "safe" is false, though it is text.
    let is_word =
        |cell: &str| cells::is_same_name(column, "vulnerable") && text::boolean(cell).is_none();
    let filled = written.filter(|cell| !cell.is_empty() && !is_word(cell)).cloned();
    let free = || cells::free_value(label, &row.subject, column);
    filled.or_else(own).or_else(free).or(written.cloned())
}

impl CellKind {
    fn of(column: &str, source: &str) -> Self {
        let (name, compare) = (regex::escape(column), r"\s*(?:[=!<>]=?|(?:not\s+)?\bin\b)\s*");
        let is_used =
            |pattern: String| Regex::new(&pattern).is_ok_and(|use_| use_.is_match(source));
        let meets = |after: &str, before: &str| {
            is_used(format!(r"\b{name}{compare}[\[(]?\s*{after}|{before}{compare}{name}\b"))
        };
        let date = r#"["'][0-9]{4}-[0-9]{2}[-0-9T:]*["']"#;
        let text_filters = "lower|upper|trim|length|replace|split|string";
        if meets(date, date) {
            Self::Date
        } else if meets(r#"["']"#, r#"["']"#)
            || is_used(format!(r"\b{name}\s*(?:[.\[]|\|\s*(?:{text_filters}))"))
        {
            Self::Text
        } else if meets("-?[0-9]", r"\b[0-9.]+") {
            Self::Number
        } else {
            Self::Any
        }
    }

    /// The cell's value, or what it should have been.
    fn read(self, cell: &str) -> Result<Value, &'static str> {
        let number = || {
            let decimal = || cell.parse().ok().filter(|n: &f64| n.is_finite()).map(Value::from);
            cell.parse::<i64>().ok().map(Value::from).or_else(decimal)
        };
        let is_date = || cell.get(..10).is_some_and(|day| day.parse::<jiff::civil::Date>().is_ok());
        match self {
            Self::Date if !cell.is_empty() && !is_date() => Err("a date such as 2026-06-01"),
            Self::Date | Self::Text => Ok(cell.into()),
            Self::Number | Self::Any if cell.is_empty() => Ok(Value::from(())),
            Self::Number => number()
                .or_else(|| text::boolean(cell).map(|yes| i64::from(yes).into()))
                .or_else(|| Cwe::parse(cell).map(|cwe| cwe.0.into()))
                .ok_or("a number"),
            Self::Any => {
                Ok(number().or(text::boolean(cell).map(Value::from)).unwrap_or(cell.into()))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(source: &str, cell: &str) -> Result<bool, String> {
        Filter::compile(source)?.passes(|_| Some(cell.to_owned()))
    }

    #[test]
    fn a_cell_is_read_as_what_it_is_compared_with() {
        for (source, cell, expected) in [
            ("x > 9", "10", true),
            ("9 < x", "10.0", true),
            ("x == '007'", "007", true),
            ("x != '1'", "1", false),
            ("x in ['1', '2']", "2", true),
            ("x not in [1, 2]", "2", false),
            ("x == 89", "CWE-89", true),
            ("x == 1", "True", true),
            ("x == true", "1", true),
            ("x", "FALSE", false),
            ("not x", "", true),
            ("x > 3", "", false),
            ("x.startswith('20')", "2026", true),
            ("'fix' in x", "12", false),
            ("x >= '2026-06-01'", "2026-06-01T10:00:00Z", true),
            ("x >= '2026-06-01'", "", false),
        ] {
            assert_eq!(passes(source, cell), Ok(expected), "{source} on {cell:?}");
        }
    }

    #[test]
    fn a_cell_of_another_kind_is_refused() {
        assert!(passes("x > 3", "high").unwrap_err().contains("with a number"));
        // A spreadsheet rewrites dates so, and as text this one is "after" every ISO date.
        assert!(passes("x >= '2026-06-01'", "3/1/2020").unwrap_err().contains("with a date"));
    }
}
