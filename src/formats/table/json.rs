//! JSON Lines, or one JSON array that stands alone or under a key of an object.

use std::collections::BTreeMap;

use regex::{Captures, regex};
use serde_json::value::RawValue;

use super::Table;
use super::row::{self, TableRow};
use crate::disk::files::line_counter;
use crate::error::{Error, Result, json_cause};

const FROM_PANDAS: &str = "from pandas, save it with to_json(orient=\"records\")";

pub(super) fn is_json(table: &Table) -> bool {
    let (text, ending) = (table.text.trim_start(), table.path.extension().unwrap_or_default());
    text.strip_prefix('[').map_or(text, str::trim_start).starts_with(['{', ']'])
        || ["json", "jsonl"].iter().any(|json| ending.eq_ignore_ascii_case(json))
}

/// Python writes `NaN` and `Infinity`, which JSON lacks, for a number that is not there.
pub(super) fn mend_python_numbers(text: &mut String) {
    let stands_as_value = |word: &str| {
        let mut places = memchr::memmem::find_iter(text.as_bytes(), word);
        places.any(|at| text[..at].trim_end_matches([' ', '\n', '-']).ends_with([':', ',', '[']))
    };
    if stands_as_value("NaN") || stands_as_value("Infinity") {
        let string_or_word = regex!(r#"("(?:[^"\\]|\\.)*")|NaN|-?Infinity"#);
        let mend = |found: &Captures<'_>| found.get(1).map_or("null", |it| it.as_str()).to_owned();
        *text = string_or_word.replace_all(text, mend).into_owned();
    }
}

type Objects<'a> = Box<dyn Iterator<Item = Result<&'a RawValue>> + 'a>;

/// Each row's JSON, as a slice of the table's text. `columns` tell a row from an object that only
/// holds the rows.
fn objects<'a>(table: &'a Table, columns: &[&str]) -> Result<Objects<'a>> {
    let invalid = |cause: serde_json::Error| {
        let start = table.text.trim_start_matches(|c: char| c.is_whitespace() || "[{".contains(c));
        let advice = match start.starts_with('\'') {
            true => "; it looks as Python prints it, so write it with json.dumps",
            false => "",
        };
        let problem = format!("invalid JSON: {}{advice}", json_cause(&cause));
        Error::at(&table.path, cause.line(), problem)
    };
    if table.text.trim_start().starts_with('[') {
        let rows: Vec<&RawValue> = serde_json::from_str(&table.text).map_err(invalid)?;
        return Ok(Box::new(rows.into_iter().map(Ok)));
    }
    if let Ok(only) = serde_json::from_str(&table.text)
        && let Some(rows) = rows_inside(table, &only, columns)?
    {
        return Ok(Box::new(rows.into_iter().map(Ok)));
    }
    let rows = serde_json::Deserializer::from_str(&table.text).into_iter();
    Ok(Box::new(rows.map(move |row| row.map_err(invalid))))
}

/// The rows under one key of the file's only object, unless that object is a row itself.
fn rows_inside<'a>(
    table: &Table,
    object: &BTreeMap<String, &'a RawValue>,
    columns: &[&str],
) -> Result<Option<Vec<&'a RawValue>>> {
    let is_nested = |value: &&RawValue| value.get().starts_with(['{', '[']);
    let names: Vec<String> = object.keys().map(|name| row::plain(name)).collect();
    let is_flat = !object.values().all(is_nested);
    if is_flat && columns.iter().all(|name| row::position(&names, name).is_some()) {
        return Ok(None);
    }
    let mut lists: Vec<(&String, Vec<&RawValue>)> = (object.iter())
        .filter_map(|(key, value)| Some((key, serde_json::from_str(value.get()).ok()?)))
        .collect();
    lists.retain(|(_, rows)| rows.first().is_some_and(|first| first.get().starts_with('{')));
    let fits = |rows: &[&RawValue]| has_columns(table, rows[0], columns);
    match lists.iter().filter(|(_, rows)| fits(rows)).collect::<Vec<_>>()[..] {
        [(_, rows)] => Ok(Some(rows.clone())),
        [(a, _), (b, _), ..] => {
            let problem =
                format!("it has rows under {a:?} and under {b:?}; save them as two files");
            Err(Error::in_file(&table.path, problem))
        }
        [] if lists.is_empty() && !is_flat && !object.is_empty() => {
            Err(Error::in_file(&table.path, format!("it is not a list of rows; {FROM_PANDAS}")))
        }
        // The longest list is the likeliest, and reading it says which column it lacks.
        [] => Ok(lists.into_iter().map(|(_, rows)| rows).max_by_key(Vec::len)),
    }
}

/// Values other than strings keep their JSON text, so a 39-digit integer loses no digit.
fn row<'a>(table: &'a Table, object: &RawValue, line: usize) -> Result<TableRow<'a>> {
    let invalid = |cause| Error::at(&table.path, line, json_cause(&cause));
    if !object.get().starts_with('{') {
        return Err(Error::at(&table.path, line, format!("a row is not an object; {FROM_PANDAS}")));
    }
    let fields: BTreeMap<String, &RawValue> =
        serde_json::from_str(object.get()).map_err(invalid)?;
    let cell = |value: &&RawValue| match value.get() {
        "null" => Ok(String::new()),
        // The string has been parsed once, so all that can be wrong is what an escape stands for.
        json if json.starts_with('"') => serde_json::from_str(json).map_err(|_| {
            let problem = "a cell holds half a character, such as \\udc80, which Python writes for \
                           a byte that is not UTF-8; read the source with errors=\"replace\"";
            Error::at(&table.path, line, problem)
        }),
        json => Ok(json.to_owned()),
    };
    let names = fields.keys().map(|name| row::plain(name)).collect();
    let cells = fields.values().map(cell).collect::<Result<_>>()?;
    Ok(TableRow { path: &table.path, line, names, cells })
}

fn has_columns(table: &Table, object: &RawValue, columns: &[&str]) -> bool {
    row(table, object, 1).is_ok_and(|row| columns.iter().all(|name| row.has(name)))
}

pub(super) fn has(table: &Table, columns: &[&str]) -> bool {
    let first = objects(table, columns).ok().and_then(|mut rows| rows.next()?.ok());
    first.is_some_and(|first| has_columns(table, first, columns))
}

pub(super) fn read(
    table: &Table,
    columns: &[&str],
    mut each: impl FnMut(&TableRow) -> Result<()>,
) -> Result<()> {
    let mut line_of = line_counter(&table.text);
    for object in objects(table, columns)? {
        let object = object?;
        each(&row(table, object, line_of(object.get()))?)?;
    }
    Ok(())
}
