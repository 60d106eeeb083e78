//! The layout of a table with one case a row.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Listed, LoadOptions};
use crate::case::Case;
use crate::support::error::Result;
use crate::support::table::{Table, TableRow};
use crate::support::text;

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
    /// The label: true or false, yes or no, 1 or 0.
    vulnerable: Option<String>,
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

pub(super) fn list(table: &Table, options: LoadOptions<'_>) -> Result<Vec<Listed>> {
    let mut listed: Vec<Listed> = Vec::new();
    table.read(&[options.columns.vulnerable.as_deref().unwrap_or("vulnerable")], |row| {
        if listed.is_empty() {
            check_columns(row, options)?;
        }
        let case = case(row, listed.len() + 1, options)?;
        listed.push(Listed { case, path: table.path().to_owned(), line: row.line });
        Ok(())
    })?;
    if let Some(Pairs::Adjacent) = options.pairs {
        pair_adjacent(&mut listed)?;
    }
    Ok(listed)
}

fn check_columns(row: &TableRow, options: LoadOptions<'_>) -> Result<()> {
    let Columns { id, file, code, vulnerable, cwe, category, language, pair, check } =
        options.columns;
    let mapped = [id, file, code, vulnerable, cwe, category, language, pair, check];
    let broken_down = options.by.iter().filter(|column| !super::is_own_column(column));
    mapped.into_iter().flatten().chain(broken_down).try_for_each(|column| row.expect(column))
}

fn case(row: &TableRow, number: usize, options: LoadOptions<'_>) -> Result<Case> {
    let columns = options.columns;
    fn name<'a>(mapped: &'a Option<String>, usual: &'a str) -> &'a str {
        mapped.as_deref().unwrap_or(usual)
    }
    let cell = |mapped, usual| row.get(name(mapped, usual)).map(str::to_owned);
    let path = |mapped, usual| {
        cell(mapped, usual).map(|path| path.replace('\\', "/").trim_start_matches("./").to_owned())
    };
    let id = name(&columns.id, "id");
    let code = name(&columns.code, "code");
    Ok(Case {
        id: if row.has(id) { row.required(id)?.to_owned() } else { number.to_string() },
        vulnerable: row.boolean(name(&columns.vulnerable, "vulnerable"))?,
        category: cell(&columns.category, "category").unwrap_or_default().to_lowercase(),
        cwes: row.cwes(name(&columns.cwe, "cwe"))?,
        language: cell(&columns.language, "language"),
        pair: cell(&columns.pair, "pair"),
        file: path(&columns.file, "file"),
        check: path(&columns.check, "check"),
        columns: row.cells(options.by),
        source: text::with_lf(row.get(code).map_or("", |_| row.raw(code)).to_owned()),
        ..Case::default()
    })
}

fn pair_adjacent(listed: &mut [Listed]) -> Result<()> {
    for (twins, number) in listed.chunks_mut(2).zip(1..) {
        if twins.iter().filter(|twin| twin.case.vulnerable).count() != 1 || twins.len() != 2 {
            let problem =
                "`pairs: adjacent` needs the next row to be its twin, with the other label";
            return Err(twins[0].error(problem));
        }
        twins.iter_mut().for_each(|twin| twin.case.pair = Some(number.to_string()));
    }
    Ok(())
}
