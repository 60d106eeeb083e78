//! CSV, whose separator and header row are whichever yield the columns that the caller needs.

use csv::{Reader, ReaderBuilder, StringRecord};

use super::Table;
use super::row::{self, TableRow};
use crate::disk::files::{decode, line_at, line_counter};
use crate::error::{Error, Result};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// How many rows of titles and notes may stand above the header.
const MAX_TITLE_ROWS: usize = 30;

pub(super) struct Header {
    pub names: Vec<String>,
    pub line: usize,
    separator: u8,
    /// Where the rows start.
    end: usize,
}

fn reader(text: &str, separator: u8) -> Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

/// The next record's place in the text, without the empty lines before it.
fn next(
    reader: &mut Reader<&[u8]>,
    record: &mut StringRecord,
    text: &str,
) -> Option<std::ops::Range<usize>> {
    let from = reader.position().byte() as usize;
    // A flexible reader over a `str` has no way to fail.
    reader.read_record(record).ok().filter(|more| *more)?;
    let start = text.len() - text[from..].trim_start_matches(['\r', '\n']).len();
    Some(start..reader.position().byte() as usize)
}

fn candidates(text: &str) -> impl Iterator<Item = Header> {
    SEPARATORS.into_iter().flat_map(move |separator| {
        let (mut reader, mut record) = (reader(text, separator), StringRecord::new());
        let header = move || {
            let place = next(&mut reader, &mut record, text)?;
            let names = record.iter().map(row::plain).collect();
            let line = line_at(text.as_bytes(), place.start);
            Some(Header { names, line, separator, end: place.end })
        };
        std::iter::from_fn(header).take(MAX_TITLE_ROWS)
    })
}

pub(super) fn header(text: &str, columns: &[&str]) -> Option<Header> {
    candidates(text)
        .find(|row| columns.iter().all(|name| row::position(&row.names, name).is_some()))
}

/// The likeliest header, for a message about what it lacks: the first row of several cells.
pub(super) fn widest(text: &str) -> Option<Header> {
    candidates(text).min_by_key(|header| {
        let named = header.names.iter().filter(|name| !name.is_empty()).count();
        (named < 2, header.line, usize::MAX - named)
    })
}

pub(super) fn read(
    table: &Table,
    header: Header,
    mut each: impl FnMut(&TableRow) -> Result<()>,
) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    if let Some(name) = header.names.iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
        return Err(Error::at(&table.path, header.line, format!("two columns are named {name:?}")));
    }
    let text = &table.text[header.end..];
    let (mut reader, mut record) = (reader(text, header.separator), StringRecord::new());
    let mut row = TableRow { path: &table.path, line: 0, names: header.names, cells: Vec::new() };
    let mut line_of = line_counter(&table.text);
    while let Some(place) = next(&mut reader, &mut record, text) {
        row.line = line_of(&text[place.start..]);
        // An open quote would swallow the rows after it without a word.
        let source = text[place.clone()].trim_end();
        let may_be_open = source.contains('\n') || place.end == text.len();
        if may_be_open && source.matches('"').count() % 2 == 1 {
            return Err(row.error("a quote opens in this row and never closes; was the file cut?"));
        }
        if record.iter().skip(row.names.len()).any(|cell| !cell.trim().is_empty()) {
            let (cells, columns) = (record.len(), row.names.len());
            return Err(row.error(format!(
                "the row has {cells} cells but the header has {columns}; quote any cell that \
                 holds the separator"
            )));
        }
        let is_unsplit = record.len() == 1 && row.names.len() > 1 && !source.trim().is_empty();
        if is_unsplit && record[0].bytes().any(|byte| SEPARATORS.contains(&byte)) {
            let separator = char::from(header.separator);
            let problem = format!("the row does not use the header's separator, {separator:?}");
            return Err(row.error(problem));
        }
        // A Markdown table has a rule under its header.
        let is_rule =
            header.separator == b'|' && source.bytes().all(|byte| b"|-: ".contains(&byte));
        if record.iter().any(|cell| !cell.trim().is_empty()) && !is_rule {
            row.cells = record.iter().map(str::to_owned).collect();
            each(&row).map_err(|error| cause_of(&row).map_or(error, |cause| row.error(cause)))?;
        }
    }
    Ok(())
}

/// Why a row that could not be read may be no row at all.
fn cause_of(row: &TableRow) -> Option<&'static str> {
    let first = row.cells.iter().map(|cell| cell.trim()).find(|cell| !cell.is_empty())?;
    match first.trim_matches([':', '*']).to_lowercase().as_str() {
        "total" | "totals" | "grand total" | "subtotal" | "sum" => {
            Some("this is a row of totals; delete it")
        }
        "```" => Some("this is the fence of a Markdown code block; keep only the table inside it"),
        _ => None,
    }
}

pub(super) fn with_rows(
    text: &str,
    header: Header,
    names: &[String],
    rows: &[Vec<String>],
) -> Vec<u8> {
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let line = |cells: Vec<&str>| {
        let mut writer =
            csv::WriterBuilder::new().delimiter(header.separator).from_writer(Vec::new());
        writer.write_record(cells).expect("the row goes to memory");
        let bytes = writer.into_inner().expect("the row goes to memory");
        decode(&bytes[..bytes.len() - 1])
    };
    let is_lacking = |(index, name): &(usize, &String)| {
        row::position(&header.names, name).is_none()
            && rows.iter().any(|row| !row[*index].is_empty())
    };
    let added: Vec<_> = names.iter().enumerate().filter(is_lacking).collect();
    let (top, rest) = text.split_at(text[..header.end].trim_end_matches(['\r', '\n']).len());
    // A spreadsheet reads UTF-8 as such only after a byte order mark.
    let mut text = format!("{}{top}", if text.is_ascii() { "" } else { "\u{feff}" });
    if !added.is_empty() {
        text +=
            &line([""].into_iter().chain(added.iter().map(|(_, name)| name.as_str())).collect());
    }
    text += rest.trim_end_matches(['\r', '\n']);
    let own = header.names.iter().map(|name| row::position(names, name));
    let indexes: Vec<_> = own.chain(added.iter().map(|(index, _)| Some(*index))).collect();
    for row in rows {
        text += line_end;
        text += &line(indexes.iter().map(|index| index.map_or("", |index| &row[index])).collect());
    }
    (text + line_end).into_bytes()
}
