//! Ruling elsewhere: the next candidates as a table, and that table back.

use std::collections::BTreeMap;
use std::path::Path;

use super::Review;
use super::rulings::{Row, ruling_in};
use crate::case::Basis;
use crate::error::{Error, Result};
use crate::formats::spreadsheet::{csv, guard, unguard};
use crate::formats::table::Table;
use crate::text::{printable, shorten};

/// The most characters in a cell. Spreadsheets cut one at 32,767.
const LONGEST_CELL: usize = 4000;

/// What came of a table of rulings.
#[derive(Debug, Default)]
pub(crate) struct Addition {
    pub rulings: usize,
    /// Those that come after a gap in the order, and so count only for their own candidates.
    pub picked: usize,
}

impl Review {
    /// The next candidates as CSV. It says neither who reported one, nor what the judge thinks.
    pub fn draw(&self, count: usize) -> Vec<u8> {
        let header =
            ["candidate", "project", "file", "line", "cwe", "message", "code", "ruling", "note"];
        let mut rows = vec![header.map(str::to_owned).to_vec()];
        for candidate in self.pool.unruled().take(count).map(|index| &self.pool.candidates[index]) {
            let number = |number: Option<u32>| number.map(|n| n.to_string()).unwrap_or_default();
            let text = self.text(&candidate.project, &candidate.file).unwrap_or_default();
            let cells = [
                &*candidate.id,
                &candidate.project,
                &candidate.file,
                &number(candidate.line()),
                &number(candidate.cwe.map(|cwe| cwe.0)),
                &candidate.public_messages().join("\n"),
                &candidate.code_in(text),
                "",
                "",
            ];
            let safe = |cell| guard(&printable(&shorten(cell, LONGEST_CELL))).into_owned();
            rows.push(cells.map(safe).to_vec());
        }
        csv(&rows)
    }

    /// Takes the rulings in a table. One faulty row refuses them all.
    pub fn add(&mut self, path: &Path, by: &str) -> Result<Addition> {
        let mut rows = BTreeMap::<usize, Row>::new();
        Table::open(path)?.read(&["candidate", "ruling"], |row| {
            let Some(ruling) = ruling_in(row)? else { return Ok(()) };
            let index = self.pool.index_of(&row.required("candidate")?.to_lowercase());
            let expected =
                "an id that `--draw` gave; if its code has changed since, delete the row";
            let index = index.ok_or_else(|| row.invalid("candidate", expected))?;
            let mut new = Row::new(&self.pool, index, ruling, by, unguard(row.raw("note").trim()));
            new.same_as = row.get("same_as").unwrap_or_default().to_lowercase();
            if !new.same_as.is_empty() && self.pool.index_of(&new.same_as).is_none() {
                return Err(row.invalid("same_as", "another candidate's id"));
            }
            if let Some(earlier) = rows.insert(index, new).filter(|it| it.ruling != ruling) {
                let name = earlier.ruling.name();
                return Err(row.error(format!("an earlier row calls this candidate {name}")));
            }
            Ok(())
        })?;
        if rows.is_empty() {
            return Err(Error::in_file(path, "no row has a `ruling`; write real, false or unsure"));
        }
        let (pool, indexes) = (&mut self.pool, Vec::from_iter(rows.keys().copied()));
        self.file.change(|rulings| {
            rows.into_iter().for_each(|(index, row)| rulings.put(&pool.candidates[index], row));
            pool.settle(rulings);
        })?;
        let is_picked =
            |index: &&usize| matches!(pool.candidates[**index].ruling, Some((_, Basis::Picked)));
        Ok(Addition { rulings: indexes.len(), picked: indexes.iter().filter(is_picked).count() })
    }
}
