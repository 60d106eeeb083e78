//! The layout of a table with one case a row, or one pair.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Entry, Listing, LoadOptions};
use crate::case::{File, Label, Place, Subject, parse_lines};
use crate::error::Result;
use crate::formats::table::{Table, TableRow};
use crate::text;

/// The table's own names for the columns, where they differ.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Columns {
    /// The case's id. Without one, cases are numbered by row.
    id: Option<String>,
    /// The source's path, inside the dataset's folder.
    file: Option<String>,
    /// The source itself.
    code: Option<String>,
    /// The source after its fix. Each row is then a pair, whose `code` is the vulnerable twin.
    fixed_code: Option<String>,
    /// The label: true or false, yes or no, 1 or 0.
    vulnerable: Option<String>,
    /// The flaw's lines, such as `41`, `41-43` or `[16, 19]`. A finding must then be near one.
    lines: Option<String>,
    /// One CWE or several.
    cwe: Option<String>,
    /// The category. Without one, it follows from the first CWE.
    category: Option<String>,
    /// The language. Without one, it follows from the file's ending.
    language: Option<String>,
    /// A name that a vulnerable case shares with its safe twin.
    pair: Option<String>,
    /// The check's path, inside the dataset's folder.
    check: Option<String>,
}

/// How cases are paired where no column says so.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Pairs {
    /// Rows 1 and 2 are a pair, then 3 and 4, and so on.
    Adjacent,
}

impl Columns {
    /// Each column's usual name, and the table's name for it.
    fn all(&self) -> [(&'static str, Option<&str>); 11] {
        [
            ("id", &self.id),
            ("file", &self.file),
            ("code", &self.code),
            ("vulnerable", &self.vulnerable),
            ("cwe", &self.cwe),
            ("category", &self.category),
            ("language", &self.language),
            ("pair", &self.pair),
            ("check", &self.check),
            // These two have no usual name: a table's own `lines` may well mean something else.
            ("", &self.fixed_code),
            ("", &self.lines),
        ]
        .map(|(usual, mapped)| (usual, mapped.as_deref()))
    }

    pub(super) fn name<'a>(&'a self, usual: &'a str) -> &'a str {
        self.all().into_iter().find(|(name, _)| *name == usual).and_then(|c| c.1).unwrap_or(usual)
    }

    pub(super) fn lines(&self) -> Option<&str> {
        self.lines.as_deref()
    }

    /// The names that have a meaning. Every other column is free.
    pub(super) fn known(&self) -> Vec<&str> {
        let names = self.all().into_iter().map(|(usual, mapped)| mapped.unwrap_or(usual));
        names.filter(|name| !name.is_empty()).collect()
    }

    /// Whether a column gives the answer away by its very meaning.
    pub fn is_label(&self, column: &str) -> bool {
        let labels = [Some(self.name("vulnerable")), self.lines(), self.fixed_code.as_deref()];
        labels.into_iter().flatten().any(|label| super::cells::is_same_name(label, column))
    }
}

pub(super) fn list(table: &Table, options: LoadOptions<'_>) -> Result<Listing> {
    let columns = options.columns;
    let (known, code) = (columns.known(), columns.name("code"));
    let header = columns.fixed_code.as_deref().unwrap_or(columns.name("vulnerable"));
    let (mut entries, mut rows, mut lost) = (Vec::new(), 0, None);
    table.read(&[header], |row| {
        if rows == 0 {
            check_columns(row, options)?;
            options.show.iter().try_for_each(|column| row.expect(column))?;
        }
        rows += 1;
        let mut entry = entry(row, rows, &known, options)?;
        let file = |column| {
            let (source, shown) = (source(row, column), row.cells(options.show));
            Subject::of_file(File { source, shown, ..File::default() })
        };
        entry.subject = file(code);
        if let Some(lines) = columns.lines() {
            entry.label.places = places(row, lines, "")?;
            lost = lost.take().or_else(|| lost_lines(row, lines, &entry));
        }
        match columns.fixed_code.as_ref().filter(|_| entry.label.vulnerable) {
            Some(fixed) => entries.extend(twins(entry, file(fixed))),
            None => entries.push(entry),
        }
        Ok(())
    })?;
    if let Some(Pairs::Adjacent) = options.pairs {
        pair_adjacent(&mut entries)?;
    }
    Ok(Listing { cases: entries, warnings: Vec::from_iter(lost), ..Listing::default() })
}

pub(super) fn check_columns(row: &TableRow, options: LoadOptions<'_>) -> Result<()> {
    let mut mapped = options.columns.all().into_iter().filter_map(|(_, mapped)| mapped);
    mapped.try_for_each(|column| row.expect(column))
}

/// What a row says in the columns that single files and projects have in common.
pub(super) fn entry(
    row: &TableRow,
    number: usize,
    known: &[&str],
    options: LoadOptions<'_>,
) -> Result<Entry> {
    let columns = options.columns;
    let cell = |usual| row.get(columns.name(usual)).map(str::to_owned);
    let path =
        |usual| cell(usual).map(|path| path.replace('\\', "/").trim_start_matches("./").to_owned());
    let (id, vulnerable) = (columns.name("id"), columns.name("vulnerable"));
    let is_unlabelled_fix = columns.fixed_code.is_some() && row.get(vulnerable).is_none();
    let label = Label {
        id: if row.has(id) { row.required(id)?.to_owned() } else { number.to_string() },
        vulnerable: is_unlabelled_fix || row.label(vulnerable)?,
        category: cell("category").unwrap_or_default().to_lowercase(),
        cwes: row.cwes(columns.name("cwe"))?,
        language: cell("language"),
        pair: cell("pair"),
        file: path("file"),
        check: path("check"),
        columns: row.cells(options.by),
        free: row.others(known),
        ..Label::default()
    };
    let cells = options.filter.map(|filter| row.cells(filter.columns())).unwrap_or_default();
    Ok(Entry { cells, ..Entry::new(label, row.path(), row.line) })
}

fn source(row: &TableRow, column: &str) -> String {
    text::with_lf(row.get(column).map_or("", |_| row.raw(column)).to_owned())
}

/// The places that a cell of lines names in `file`: the whole file if it names none. So every case
/// of a table has a place or none has, and how a case is shown cannot depend on its label.
pub(super) fn places(row: &TableRow, column: &str, file: &str) -> Result<Vec<Place>> {
    let cell = row.raw(column);
    if let Some((thousands, rest)) = cell.trim().split_once(',')
        && (1..=2).contains(&thousands.len())
        && rest.len() == 3
        && format!("{thousands}{rest}").bytes().all(|byte| byte.is_ascii_digit())
    {
        let expected = format!("{thousands}{rest} for one line, or {thousands};{rest} for two");
        return Err(row.invalid(column, &expected));
    }
    let items = cell.split([',', ';', '[', ']', '(', ')', '"', '\'']).map(str::trim);
    let place = |lines| Place { file: file.to_owned(), lines };
    let mut places = Vec::new();
    for item in items.filter(|item| !["", "nan", "none", "null"].contains(&&*item.to_lowercase())) {
        let expected = "lines counted from 1, such as 41 or 41-43";
        places.push(place(Some(parse_lines(item).ok_or_else(|| row.invalid(column, expected))?)));
    }
    Ok(if places.is_empty() { vec![place(None)] } else { places })
}

/// A warning if a flaw's lines are `NaN`. pandas writes that for an empty cell, and also for one
/// that it could not read as a number, such as `41-43`.
pub(super) fn lost_lines(row: &TableRow, column: &str, entry: &Entry) -> Option<String> {
    let is_lost = entry.label.vulnerable && row.raw(column).trim().eq_ignore_ascii_case("nan");
    let problem = "is NaN, so a finding anywhere in the file counts; in each such row, give the \
                   lines, or empty the cell if the whole file is meant";
    is_lost.then(|| entry.error(format!("{column:?} {problem}")).to_string())
}

/// The two cases of a row that holds the code before and after its fix.
fn twins(mut flawed: Entry, fixed_file: Subject) -> [Entry; 2] {
    let id = std::mem::take(&mut flawed.label.id);
    flawed.label.pair = Some(id.clone());
    let whole_file = flawed.label.places.first().map(|_| Place::default());
    let label = Label {
        id: format!("{id}-after"),
        vulnerable: false,
        // The lines are those of the code before the fix.
        places: whole_file.into_iter().collect(),
        ..flawed.label.clone()
    };
    let fixed = Entry {
        subject: fixed_file,
        cells: flawed.cells.clone(),
        ..Entry::new(label, &flawed.path, flawed.line)
    };
    flawed.label.id = format!("{id}-before");
    // `file` only tells the language here: a twin without code must not be read from it.
    [flawed, fixed].map(|mut twin| {
        if twin.subject.source().is_empty() {
            twin.label.file = None;
        }
        twin
    })
}

pub(super) fn pair_adjacent(entries: &mut [Entry]) -> Result<()> {
    for (twins, number) in entries.chunks_mut(2).zip(1..) {
        if twins.iter().filter(|twin| twin.label.vulnerable).count() != 1 || twins.len() != 2 {
            let problem =
                "`pairs: adjacent` needs the next row to be its twin, with the other label";
            return Err(twins[0].error(problem));
        }
        twins.iter_mut().for_each(|twin| twin.label.pair = Some(number.to_string()));
    }
    Ok(())
}

/// Makes a pair of two cases whose names for it differ only in letter case, and fit no other.
pub(super) fn mend_pair_names(entries: &mut [Entry]) {
    let names = entries.iter_mut().filter_map(|entry| entry.label.pair.as_mut());
    for mut alike in names.into_group_map_by(|name| name.to_lowercase()).into_values() {
        if let [first, second] = &mut alike[..] {
            second.clone_from(first);
        }
    }
}
