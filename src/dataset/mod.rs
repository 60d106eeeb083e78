//! Loading cases and their labels, from any of the three layouts.

mod cases_table;
mod git;
mod owasp;
pub(crate) mod select;
mod sources;
pub(crate) mod view;
mod xml;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::case::cwe::Weaknesses;
use crate::case::{self, Case};
use crate::support::error::{Error, Result, unknown};
use crate::support::files;
use crate::support::table::Table;
pub(crate) use cases_table::{Columns, Pairs};
pub(crate) use git::Checkout;

/// How to read a dataset.
#[derive(Clone, Copy)]
pub(crate) struct LoadOptions<'a> {
    pub columns: &'a Columns,
    pub pairs: Option<Pairs>,
    /// For cases whose language neither a column nor a file name gives.
    pub language: Option<&'a str>,
    /// The columns to keep for breaking scores down.
    pub by: &'a [String],
    pub weaknesses: &'a Weaknesses,
}

pub(crate) struct Dataset {
    /// The folder that the cases' paths are relative to.
    pub root: PathBuf,
    /// Sorted by id.
    pub cases: Vec<Case>,
}

/// A case, and where it is listed.
struct Listed {
    case: Case,
    path: PathBuf,
    line: usize,
}

impl Listed {
    fn error(&self, problem: impl std::fmt::Display) -> Error {
        Error::at(&self.path, self.line, format!("case {:?}: {problem}", self.case.id))
    }
}

pub(crate) fn load(path: &Path, options: LoadOptions<'_>) -> Result<Dataset> {
    let root = if path.is_dir() { path } else { files::folder_of(path) };
    let (layout, mut listed) = list(path, options)?;
    if layout == Layout::Owasp {
        owasp::find_sources(root, &mut listed)?;
    }
    sources::read(root, &mut listed)?;
    Ok(Dataset { cases: finish(listed, options)?, root: root.to_owned() })
}

/// The cases without their sources, which need not be there.
pub(crate) fn labels(path: &Path, options: LoadOptions<'_>) -> Result<Vec<Case>> {
    let (_, mut listed) = list(path, options)?;
    listed.iter_mut().for_each(|listed| listed.case.source = String::new());
    finish(listed, options)
}

#[derive(PartialEq)]
enum Layout {
    Owasp,
    Xml,
    Table,
}

fn list(path: &Path, options: LoadOptions<'_>) -> Result<(Layout, Vec<Listed>)> {
    let labels = if path.is_dir() { labels_in(path)? } else { Some(path.to_owned()) };
    let Some(labels) = labels else {
        return Ok((Layout::Xml, xml::list(path)?));
    };
    let table = Table::open(&labels)?;
    if owasp::is_labels_name(&files::name_of(&labels)) || table.has(&crate::import::owasp::COLUMNS)
    {
        return Ok((Layout::Owasp, owasp::list(&table)?));
    }
    Ok((Layout::Table, cases_table::list(&table, options)?))
}

fn labels_in(folder: &Path) -> Result<Option<PathBuf>> {
    let entries = files::list(folder)?;
    let is_table = |name: &str| ["cases.csv", "cases.jsonl"].contains(&&*name.to_lowercase());
    for is_labels in [owasp::is_labels_name, is_table] {
        let names: Vec<String> = entries
            .iter()
            .map(|path| files::name_of(path))
            .filter(|name| is_labels(name))
            .collect();
        match names.as_slice() {
            [] => {}
            [name] => return Ok(Some(folder.join(name))),
            _ => {
                let problem = format!("it holds {}; name the one to use", names.join(" and "));
                return Err(Error::in_file(folder, problem));
            }
        }
    }
    Ok(None)
}

/// Refuses duplicate ids, and fills in what follows from the rest.
fn finish(listed: Vec<Listed>, options: LoadOptions<'_>) -> Result<Vec<Case>> {
    if listed.is_empty() {
        return Err(Error::input("the dataset holds no cases"));
    }
    let mut seen = HashMap::new();
    for this in &listed {
        if let Some(first) = seen.insert(&this.case.id, this) {
            let first = format!("{}:{}", files::name_of(&first.path), first.line);
            return Err(this.error(format!("duplicate id; it is first used at {first}")));
        }
    }
    let mut cases: Vec<Case> = listed.into_iter().map(|listed| listed.case).collect();
    for case in &mut cases {
        let from_file = || case.file.as_deref().and_then(case::language_of);
        let language = case.language.as_deref().or_else(from_file).or(options.language);
        case.language = language.map(case::language_named);
        if case.category.is_empty() {
            case.category = case.cwes.first().map_or(case::UNCATEGORISED.to_owned(), |cwe| {
                options.weaknesses.category_of(*cwe).map_or(cwe.to_string(), str::to_owned)
            });
        }
    }
    fill_columns(&mut cases, options.by)?;
    case::sort(&mut cases);
    Ok(cases)
}

/// Gives every case a value for each `--by` column: its own field, or the table's cell.
pub(crate) fn fill_columns(cases: &mut [Case], by: &[String]) -> Result<()> {
    for column in by {
        if !is_own_column(column) && !cases.iter().any(|case| case.columns.contains_key(column)) {
            return Err(Error::input(format!("--by: {}", unknown("column", column, OWN_COLUMNS))));
        }
        for case in cases.iter_mut() {
            let value = match &*column.to_lowercase() {
                "language" => case.language.clone(),
                "category" => Some(case.category.clone()),
                "cwe" => case.cwes.first().map(ToString::to_string),
                _ => case.columns.remove(column),
            };
            case.columns.insert(column.clone(), value.unwrap_or_default());
        }
    }
    Ok(())
}

const OWN_COLUMNS: [&str; 3] = ["language", "category", "cwe"];

/// Whether cases have this column in every layout.
fn is_own_column(column: &str) -> bool {
    OWN_COLUMNS.iter().any(|own| own.eq_ignore_ascii_case(column))
}
