//! Tables as people really save them: CSV with any usual separator, JSON Lines or a JSON array.
//! Every cell is text, so that all three read alike.

mod delimited;
mod json;
mod row;

use std::path::{Path, PathBuf};

use crate::support::error::{Error, Result, unknown};
use crate::support::files::{self, MIB};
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
            return Err(Error::in_file(
                path,
                "it is not a text table; save it as CSV or JSON Lines",
            ));
        }
        Ok(Self { path: path.to_owned(), text: files::read_text(path, MAX_FILE)? })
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
            true => json::first_row(self).is_ok_and(|row| columns.iter().all(|name| row.has(name))),
            false => delimited::header(&self.text, columns).is_some(),
        }
    }

    /// Hands over each row that is not empty. The header is the first row that has `columns`.
    pub fn read(
        &self,
        columns: &[&str],
        mut each: impl FnMut(&TableRow) -> Result<()>,
    ) -> Result<()> {
        let mut rows = 0;
        let mut counted = |row: &TableRow| {
            rows += 1;
            each(row)
        };
        if json::is_json(self) {
            json::read(self, &mut counted)?;
        } else if let Some(header) = delimited::header(&self.text, columns) {
            delimited::read(self, header, &mut counted)?;
        } else if let Some(widest) = delimited::widest(&self.text) {
            let absent = columns.iter().find(|name| row::position(&widest.names, name).is_none());
            let problem = no_column(absent.unwrap_or(&""), &widest.names);
            return Err(Error::at(&self.path, widest.line, problem));
        }
        if rows == 0 { Err(Error::in_file(&self.path, "it holds no rows")) } else { Ok(()) }
    }
}

fn no_column(name: &str, names: &[String]) -> String {
    let names =
        names.iter().filter(|name| !name.is_empty()).map(|n| crate::support::text::shorten(n, 40));
    unknown("column", name, names).replacen("unknown column", "there is no column", 1).replacen(
        "expected one of",
        "the columns are",
        1,
    )
}
