//! JSON Lines or one JSON array, whichever of the two the file's name suggests.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::Table;
use super::row::{self, TableRow};
use crate::support::error::{Error, Result, json_cause};
use crate::support::files::line_at;

pub(super) fn is_json(table: &Table) -> bool {
    let (text, ending) = (table.text.trim_start(), table.path.extension().unwrap_or_default());
    text.strip_prefix('[').map_or(text, str::trim_start).starts_with(['{', ']'])
        || ["json", "jsonl"].iter().any(|json| ending.eq_ignore_ascii_case(json))
}

/// Each row's JSON, as a slice of the table's text.
fn objects(table: &Table) -> Box<dyn Iterator<Item = Result<&RawValue>> + '_> {
    let invalid = |cause: serde_json::Error| {
        Error::at(&table.path, cause.line(), format!("invalid JSON: {}", json_cause(&cause)))
    };
    if table.text.trim_start().starts_with('[') {
        return match serde_json::from_str::<Vec<&RawValue>>(&table.text) {
            Ok(rows) => Box::new(rows.into_iter().map(Ok)),
            Err(cause) => Box::new(std::iter::once(Err(invalid(cause)))),
        };
    }
    let rows = serde_json::Deserializer::from_str(&table.text).into_iter();
    Box::new(rows.map(move |row| row.map_err(invalid)))
}

/// Values other than strings keep their JSON text, so a 39-digit integer loses no digit.
fn row<'a>(table: &'a Table, object: &RawValue, line: usize) -> Result<TableRow<'a>> {
    let invalid = |cause| Error::at(&table.path, line, json_cause(&cause));
    let fields: BTreeMap<String, &RawValue> =
        serde_json::from_str(object.get()).map_err(invalid)?;
    let cell = |value: &&RawValue| match value.get() {
        "null" => Ok(String::new()),
        json if json.starts_with('"') => serde_json::from_str(json).map_err(invalid),
        json => Ok(json.to_owned()),
    };
    let names = fields.keys().map(|name| row::plain(name)).collect();
    Ok(TableRow {
        path: &table.path,
        line,
        names,
        cells: fields.values().map(cell).collect::<Result<_>>()?,
    })
}

pub(super) fn first_row(table: &Table) -> Result<TableRow<'_>> {
    let first =
        objects(table).next().ok_or_else(|| Error::in_file(&table.path, "it holds no rows"));
    row(table, first??, 1)
}

pub(super) fn read(table: &Table, each: &mut dyn FnMut(&TableRow) -> Result<()>) -> Result<()> {
    let (mut line, mut counted) = (1, 0);
    for object in objects(table) {
        let object = object?;
        let start = object.get().as_ptr().addr() - table.text.as_ptr().addr();
        line += line_at(&table.text.as_bytes()[counted..], start - counted) - 1;
        counted = start;
        each(&row(table, object, line)?)?;
    }
    Ok(())
}
