//! One row of a table, and the ways in which people write its values.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use crate::error::{Error, Result};
use crate::text;

pub(crate) struct TableRow<'a> {
    pub(super) path: &'a Path,
    /// Where the row starts in the file, counted from 1.
    pub line: usize,
    pub(super) names: Vec<String>,
    pub(super) cells: Vec<String>,
}

/// A column's name as it is compared: no case, outer spaces or leading `#`.
pub(super) fn plain(name: &str) -> String {
    name.trim().trim_start_matches('#').trim_start().to_lowercase()
}

/// A space in a name stands for an underscore, unless both spellings are there, as they are in
/// the notebook's files.
pub(super) fn position(names: &[String], wanted: &str) -> Option<usize> {
    let fold =
        |byte: u8| if matches!(byte, b' ' | b'-') { b'_' } else { byte.to_ascii_lowercase() };
    let alike = |name: &String| {
        name.len() == wanted.len() && name.bytes().map(fold).eq(wanted.bytes().map(fold))
    };
    names.iter().position(|name| name == wanted).or_else(|| names.iter().position(alike))
}

impl TableRow<'_> {
    pub fn has(&self, column: &str) -> bool {
        position(&self.names, column).is_some()
    }

    /// An error unless the row has the column; the cell may be empty.
    pub fn expect(&self, column: &str) -> Result<()> {
        if self.has(column) {
            Ok(())
        } else {
            Err(self.error(super::no_column(column, &self.names)))
        }
    }

    /// The cell verbatim; empty if there is none.
    pub fn raw(&self, column: &str) -> &str {
        let cell = position(&self.names, column).and_then(|index| self.cells.get(index));
        cell.map_or("", String::as_str)
    }

    /// The cell without outer spaces, unless it is empty or Python's or R's word for a missing value.
    pub fn get(&self, column: &str) -> Option<&str> {
        Some(self.raw(column).trim())
            .filter(|cell| !["", "nan", "NaN", "<NA>", "NA"].contains(cell))
    }

    /// The cells of those of these columns that the row has.
    pub fn cells(&self, columns: &[String]) -> BTreeMap<String, String> {
        let present = columns.iter().filter(|column| self.has(column));
        present.map(|column| (column.clone(), self.raw(column).trim().to_owned())).collect()
    }

    /// The cells of every named column but these.
    pub fn others(&self, known: &[&str]) -> BTreeMap<String, String> {
        let known: Vec<usize> = known.iter().filter_map(|c| position(&self.names, c)).collect();
        let is_known = |name: &str| known.iter().any(|index| self.names[*index] == name);
        let others = self.all().filter(|(name, _)| !is_known(name));
        others.map(|(name, cell)| (name.to_owned(), cell.trim().to_owned())).collect()
    }

    pub fn path(&self) -> &Path {
        self.path
    }

    /// Each named column, with its cell verbatim.
    pub fn all(&self) -> impl Iterator<Item = (&str, &str)> {
        let cells = self.cells.iter().map(String::as_str).chain(std::iter::repeat(""));
        self.names.iter().map(String::as_str).zip(cells).filter(|(name, _)| !name.is_empty())
    }

    pub fn required(&self, column: &str) -> Result<&str> {
        self.expect(column)?;
        let cell = Some(self.raw(column).trim()).filter(|cell| !cell.is_empty());
        cell.ok_or_else(|| self.error(format!("{column:?} is empty")))
    }

    pub fn boolean(&self, column: &str) -> Result<bool> {
        text::boolean(self.required(column)?)
            .ok_or_else(|| self.invalid(column, "true or false (or yes, no, 1, 0)"))
    }

    /// Whether a label calls its code flawed, in the words that label files use.
    pub fn label(&self, column: &str) -> Result<bool> {
        let word = self.required(column)?.to_lowercase().replace([' ', '_', '-'], "");
        match word.as_str() {
            "vulnerable" | "vuln" | "flawed" | "unsafe" | "insecure" | "bad" | "positive"
            | "real" | "truepositive" | "tp" | "t" => Ok(true),
            "safe" | "secure" | "benign" | "clean" | "fixed" | "patched" | "good" | "negative"
            | "notvulnerable" | "nonvulnerable" | "falsepositive" | "fp" | "f" => Ok(false),
            _ => self.boolean(column),
        }
    }

    pub fn invalid(&self, column: &str, expected: &str) -> Error {
        let cell = text::shorten(self.raw(column).trim(), 60);
        self.error(format!("{column:?} is {cell:?}; expected {expected}"))
    }

    pub fn error(&self, message: impl Display) -> Error {
        Error::at(self.path, self.line, message)
    }
}
