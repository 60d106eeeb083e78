//! Tables as people really save them: CSV with any usual separator, JSON Lines, a JSON array, or
//! one under a key of a JSON object. Every cell is text, so that all of them read alike.

mod delimited;
mod json;
mod row;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use crate::disk::files::{self, MIB};
use crate::error::{Error, Result, unknown};
pub(crate) use row::TableRow;

const MAX_FILE: u64 = 4096 * MIB;

pub(crate) struct Table {
    path: PathBuf,
    text: String,
}

impl Table {
    pub fn open(path: &Path) -> Result<Self> {
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        if ["xlsx", "xls", "ods", "parquet", "gz", "zip"].iter().any(|binary| ending == *binary) {
            let problem = "it is not a text table; save it as CSV or JSON Lines";
            return Err(Error::in_file(path, problem));
        }
        check_room(path)?;
        let mut table = Self { path: path.to_owned(), text: files::read_text(path, MAX_FILE)? };
        if files::is_lfs_pointer(&table.text) {
            return Err(Error::in_file(path, "it is a git-lfs pointer; run `git lfs pull`"));
        }
        remove_fence(&mut table.text);
        if json::is_json(&table) {
            json::mend_python_numbers(&mut table.text);
        }
        Ok(table)
    }

    /// A text that is in no file of its own. `path` names it in messages.
    pub fn of_text(path: &Path, text: String) -> Self {
        Self { path: path.to_owned(), text }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether the table has all these columns.
    pub fn has(&self, columns: &[&str]) -> bool {
        match json::is_json(self) {
            true => json::has(self, columns),
            false => delimited::header(&self.text, columns).is_some(),
        }
    }

    /// The file with more rows, under the columns that `names` gives them. Its own text, separator
    /// and order of columns stay. The header is the first row that has `column`.
    pub fn with_rows(
        &self,
        column: &str,
        names: &[String],
        rows: &[Vec<String>],
    ) -> Result<Vec<u8>> {
        let header = delimited::header(&self.text, &[column]).filter(|_| !json::is_json(self));
        let problem =
            || Error::in_file(&self.path, format!("it is no CSV with a column {column:?}"));
        Ok(delimited::with_rows(&self.text, header.ok_or_else(problem)?, names, rows))
    }

    /// Hands over each row that is not empty. The header is the first row that has `columns`.
    pub fn read(
        &self,
        columns: &[&str],
        mut each: impl FnMut(&TableRow) -> Result<()>,
    ) -> Result<()> {
        let mut has_rows = false;
        self.read_any(columns, |row| {
            has_rows = true;
            each(row)
        })?;
        if has_rows { Ok(()) } else { Err(Error::in_file(&self.path, "it holds no rows")) }
    }

    /// The same for a table that may have no rows.
    pub fn read_any(
        &self,
        columns: &[&str],
        each: impl FnMut(&TableRow) -> Result<()>,
    ) -> Result<()> {
        if json::is_json(self) {
            return json::read(self, columns, each);
        }
        if let Some(header) = delimited::header(&self.text, columns) {
            return delimited::read(self, header, each);
        }
        let Some(widest) = delimited::widest(&self.text) else { return Ok(()) };
        let absent = columns.iter().find(|name| row::position(&widest.names, name).is_none());
        Err(Error::at(&self.path, widest.line, no_column(absent.unwrap_or(&""), &widest.names)))
    }
}

/// A table that was copied from a chat or a README may stand in a Markdown code block. Its lines
/// keep their numbers.
fn remove_fence(text: &mut String) {
    let (start, end) = (text.len() - text.trim_start().len(), text.trim_end().len());
    let opening = text[start..].lines().next().map_or(0, str::len);
    if text[start..].starts_with("```") {
        if end > start + opening && text[..end].ends_with("\n```") {
            text.truncate(end - 3);
        }
        text.replace_range(start..start + opening, "");
    }
}

/// A table is in memory twice, as text and as what is read from it. Running out on the way would
/// end the program with no word of which file was too large.
fn check_room(path: &Path) -> Result<()> {
    let size = path.metadata().map_or(0, |file| file.len());
    let needed = usize::try_from(size.saturating_mul(2)).unwrap_or(usize::MAX);
    let mut probe = Vec::<u8>::new();
    if size > MAX_FILE || probe.try_reserve_exact(needed).is_ok() {
        // The compiler may leave out an allocation that nothing uses.
        std::hint::black_box(probe);
        return Ok(());
    }
    let (size, needed) = (size / MIB, size * 2 / MIB);
    let problem = format!("its {size} MiB need about {needed} MiB of memory, more than there is");
    Err(Error::in_file(path, format!("{problem}; split the file, or leave out unused columns")))
}

fn no_column(name: &str, names: &[String]) -> String {
    let names = names.iter().filter(|name| !name.is_empty()).map(|n| crate::text::shorten(n, 40));
    let text = unknown("column", name, names).replacen("unknown column", "there is no column", 1);
    text.replacen("expected one of", "the columns are", 1)
}

/// A cell's items: separated by `;`, or a JSON list.
pub(crate) fn items(cell: &str) -> Vec<String> {
    let split = |_| cell.split(';').map(|item| item.trim().to_owned()).collect();
    let mut items: Vec<String> = serde_json::from_str(cell).unwrap_or_else(split);
    items.retain(|item| !item.is_empty());
    items
}
