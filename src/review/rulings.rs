//! `rulings.csv`: a row for each candidate and person.
//!
//! Each row is one line and stands alone, so git can merge two people's files by keeping the lines
//! of both. The version is a column, since a spreadsheet or a merge would move a line above them.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::case::cwe::Cwe;
use crate::case::{Candidate, Pool, Ruling, parse_lines};
use crate::disk::files;
use crate::error::{Error, Result};
use crate::formats::spreadsheet::{csv, guard, unguard};
use crate::formats::table::{Table, TableRow};
use crate::text::one_line;

const FORMAT: u32 = 1;
const COLUMNS: [&str; 13] = [
    "project",
    "file",
    "line",
    "cwe",
    "candidate",
    "ruling",
    "by",
    "drawn",
    "same_as",
    "note",
    "scanners",
    "edit",
    "format",
];

/// One person's ruling on one candidate. Rows sort by their place.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Row {
    pub project: String,
    pub file: String,
    /// Where the candidate was when it was ruled on. The search for its code starts there.
    pub line: Option<u32>,
    pub cwe: Option<Cwe>,
    pub candidate: String,
    pub by: String,
    pub ruling: Ruling,
    /// Whether it belongs to the random sample.
    pub is_drawn: bool,
    /// The id of a candidate that is the same flaw.
    pub same_as: String,
    pub note: String,
    /// Who reported the candidate, joined by ` + `. It keeps the ruling in the sample once the
    /// code is mended.
    pub scanners: String,
    /// Counts this person's rulings on the candidate. A merge may bring an earlier one back.
    pub edit: u32,
    /// The cells of the columns that the team added.
    pub others: Vec<(String, String)>,
}

impl Row {
    pub fn new(pool: &Pool, index: usize, ruling: Ruling, by: &str, note: &str) -> Self {
        let candidate = &pool.candidates[index];
        Self {
            project: candidate.project.clone(),
            file: candidate.file.clone(),
            line: candidate.line(),
            cwe: candidate.cwe,
            candidate: candidate.id.clone(),
            by: one_line(by),
            ruling,
            is_drawn: false,
            same_as: String::new(),
            note: one_line(note),
            scanners: pool.names_in(&candidate.reports).join(" + "),
            edit: 1,
            others: Vec::new(),
        }
    }

    pub fn is_about(&self, candidate: &Candidate) -> bool {
        candidate.detail.ids.contains(&self.candidate)
    }

    /// `None` for a line that git's merge left: a conflict's marker, or the header again.
    fn read(row: &TableRow<'_>) -> Result<Option<Self>> {
        let text = |column| unguard(row.raw(column).trim()).to_owned();
        let first = row.all().next().map_or("", |(_, cell)| cell);
        let is_marker =
            ["<<<<<<<", "=======", ">>>>>>>", "|||||||"].iter().any(|m| first.starts_with(m));
        if is_marker || text("candidate").eq_ignore_ascii_case("candidate") {
            return Ok(None);
        }
        let number = |column| row.get(column).and_then(parse_lines).map(|(first, _)| first);
        if number("format").is_some_and(|format| format > FORMAT) {
            return Err(row.error("a later vulneval wrote this row; upgrade to read it"));
        }
        let others = row.others(&COLUMNS).into_iter().filter(|(_, cell)| !cell.is_empty());
        Ok(Some(Self {
            project: text("project"),
            file: text("file"),
            line: number("line"),
            cwe: row.get("cwe").and_then(Cwe::parse),
            candidate: row.required("candidate")?.to_lowercase(),
            by: text("by"),
            ruling: ruling_in(row)?
                .ok_or_else(|| row.error("\"ruling\" is empty; rule, or delete the row"))?,
            is_drawn: row.get("drawn").is_some() && row.boolean("drawn")?,
            same_as: text("same_as").to_lowercase(),
            note: text("note"),
            scanners: text("scanners"),
            edit: number("edit").unwrap_or(1),
            others: others.map(|(name, cell)| (name, unguard(&cell).to_owned())).collect(),
        }))
    }

    fn cells(&self, other_columns: &BTreeSet<&str>) -> Vec<String> {
        let number = |number: Option<u32>| number.map(|n| n.to_string()).unwrap_or_default();
        let own = [
            &*self.project,
            &self.file,
            &number(self.line),
            &number(self.cwe.map(|cwe| cwe.0)),
            &self.candidate,
            self.ruling.name(),
            &self.by,
            if self.is_drawn { "yes" } else { "no" },
            &self.same_as,
            &self.note,
            &self.scanners,
            &self.edit.to_string(),
            &FORMAT.to_string(),
        ];
        let other = |column: &&str| {
            self.others.iter().find(|(name, _)| name == column).map_or("", |(_, cell)| cell)
        };
        let cells = own.into_iter().chain(other_columns.iter().map(other));
        cells.map(|cell| guard(&cell.replace(['\r', '\n'], " ")).into_owned()).collect()
    }
}

/// The row's `ruling`, unless that cell is empty.
pub(super) fn ruling_in(row: &TableRow<'_>) -> Result<Option<Ruling>> {
    let read =
        |word| Ruling::parse(word).ok_or_else(|| row.invalid("ruling", "real, false or unsure"));
    row.get("ruling").map(read).transpose()
}

/// The rows of the file, sorted.
#[derive(Debug, Clone, Default)]
pub(crate) struct Rulings {
    pub(super) rows: Vec<Row>,
}

impl Rulings {
    pub(super) fn of_project(&self, project: &str) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(move |row| row.project == project)
    }

    pub(super) fn in_file(&self, project: &str, file: &str) -> impl Iterator<Item = &Row> {
        let start = self.rows.partition_point(|row| (&*row.project, &*row.file) < (project, file));
        self.rows[start..].iter().take_while(move |row| row.project == project && row.file == file)
    }

    /// Takes back what one person said of a candidate.
    pub(super) fn remove(&mut self, candidate: &Candidate, by: &str) -> Option<Row> {
        let by = one_line(by);
        self.rows.extract_if(.., |row| row.by == by && row.is_about(candidate)).last()
    }

    /// Puts a row in place of what its person said of the candidate before.
    pub(super) fn put(&mut self, candidate: &Candidate, mut row: Row) {
        if let Some(earlier) = self.remove(candidate, &row.by) {
            row.is_drawn |= earlier.is_drawn;
            (row.edit, row.others) = (earlier.edit.saturating_add(1), earlier.others);
        }
        self.rows.push(row);
    }

    fn to_csv(&self) -> Vec<u8> {
        let others: BTreeSet<&str> =
            self.rows.iter().flat_map(|row| &row.others).map(|(name, _)| &**name).collect();
        let header = COLUMNS.iter().chain(&others).map(|name| (*name).to_owned()).collect();
        let rows = self.rows.iter().map(|row| row.cells(&others));
        csv(&Vec::from_iter([header].into_iter().chain(rows)))
    }
}

pub(crate) struct RulingsFile(pub PathBuf);

impl RulingsFile {
    /// No file is no rulings.
    pub fn read(&self) -> Result<Rulings> {
        let mut rows: Vec<Row> = Vec::new();
        if self.0.exists() {
            let each = |row: &TableRow<'_>| Row::read(row).map(|row| rows.extend(row));
            Table::open(&self.0)?.read_any(&["candidate", "ruling"], each)?;
        }
        let mut latest = HashMap::<(String, String), u32>::new();
        let whose = |row: &Row| (row.candidate.clone(), row.by.clone());
        for row in &rows {
            let edit = latest.entry(whose(row)).or_default();
            *edit = row.edit.max(*edit);
        }
        rows.retain(|row| row.edit == latest[&whose(row)]);
        rows.sort();
        rows.dedup();
        Ok(Rulings { rows })
    }

    /// Changes the file as it is now, since another process may share it. The change is on disk
    /// when this returns.
    pub(super) fn change(&self, change: impl FnOnce(&mut Rulings)) -> Result<Rulings> {
        let (folder, unwritable) =
            (files::folder_of(&self.0), |cause| Error::writing(&self.0, cause));
        fs::create_dir_all(folder).map_err(unwritable)?;
        // The file itself is replaced, so the lock is on its folder.
        let lock = File::open(folder).map_err(unwritable)?;
        lock.lock().map_err(unwritable)?;
        let mut rulings = self.read()?;
        change(&mut rulings);
        rulings.rows.sort();
        if !self.0.exists() {
            merge_by_union(&self.0).map_err(unwritable)?;
        }
        files::replace_durably(&self.0, &rulings.to_csv())?;
        lock.sync_all().map_err(unwritable)?;
        Ok(rulings)
    }
}

/// Tells git to keep both sides' lines, so that two people's rulings never conflict.
fn merge_by_union(rulings: &Path) -> std::io::Result<()> {
    let path = rulings.with_file_name(".gitattributes");
    let line = format!("\"/{}\" merge=union\n", files::name_of(rulings));
    let there = fs::read(&path).map(|bytes| files::decode(&bytes)).unwrap_or_default();
    if there.contains(&line) {
        return Ok(());
    }
    let gap = if there.is_empty() || there.ends_with('\n') { "" } else { "\n" };
    write!(File::options().append(true).create(true).open(path)?, "{gap}{line}")
}
