//! Other scanners' result files, and our own, as scans.
//!
//! [`read`] finds the files that a [`PathPattern`] names, recognises each by its content, and gives
//! an [`Import`] for each scanner in them. Whether from a table, a [`log`] or a stored run,
//! each answer is an `Entry`. Once a run has chosen its targets, an [`Import`] becomes a `Scan`.

mod alerts;
pub(crate) mod answer;
mod case_files;
mod entry;
mod join;
pub(crate) mod log;
mod names;
mod notebook;
pub(crate) mod owasp;
pub(crate) mod own;
mod patches;
mod pattern;
mod predictions;
mod remarks;
mod scan;
mod scanner;
mod scorecard;
mod terms;

use std::path::Path;
use std::sync::Arc;

use crate::case::cwe::Weaknesses;
use crate::case::{Case, Project, Target, Task};
use crate::error::{Error, Result};
use crate::formats::table::Table;
pub(crate) use case_files::CaseFiles;
use entry::Entry;
pub(crate) use join::{settings_of, targets_of};
use log::{KINDS, Log, LogError};
pub(crate) use names::tell_apart;
pub(crate) use pattern::PathPattern;
pub(crate) use scanner::Import;

/// What is known before a file is read.
#[derive(Clone, Copy)]
pub(crate) struct ImportOptions<'a> {
    pub task: Task,
    /// The dataset's targets; empty where the files' own labels are all there is.
    pub targets: &'a [Target],
    /// The dataset's cases, sorted by id; empty where the files' own labels are all there is.
    pub cases: &'a [Case<'a>],
    /// The dataset's projects, sorted by id; empty for single files.
    pub projects: &'a [Arc<Project>],
    pub weaknesses: &'a Weaknesses,
    /// The columns to keep for breaking scores down.
    pub by: &'a [String],
    /// The only language that the scanner reads.
    pub language: Option<&'a str>,
    /// The name that the config gives the scanner.
    pub name: Option<&'a str>,
}

/// The scanners in the files that a path names, or `None` if there is no such file. Where a
/// wildcard matches several files, each is a sample.
pub(crate) fn read(
    pattern: PathPattern<'_>,
    options: ImportOptions<'_>,
) -> Result<Option<Vec<Import>>> {
    let is_patches = options.task == Task::Fix && pattern.is_for_each_project();
    let mut scanners = if pattern.is_for_each_case() || is_patches {
        vec![patches::of_cases(pattern, options)?]
    } else if pattern.is_for_each_project() {
        alerts::of_projects(pattern, options)?
    } else {
        read_files(pattern, options)?
    };
    for scanner in &mut scanners {
        scanner.limit_to_language(options)?;
    }
    Ok(Some(scanners).filter(|scanners| !scanners.is_empty()))
}

/// Files that are each about the whole dataset, or a shard of it.
fn read_files(pattern: PathPattern<'_>, options: ImportOptions<'_>) -> Result<Vec<Import>> {
    let mut paths: Vec<_> = pattern.files("")?.into_iter().map(own::results_at).collect();
    if !paths.iter().all(|path| own::is_of_empty_run(path)) {
        paths.retain(|path| !own::is_of_empty_run(path));
    }
    let mut scanners: Vec<Import> = Vec::new();
    for path in paths {
        let found = read_file(&path, options)?;
        // A lone scanner is often named after its file, so samples of it may differ in name.
        let are_one =
            matches!((&scanners[..], &found[..]), ([a], [b]) if !(a.is_named && b.is_named));
        for mut scanner in found {
            scanner.path.clone_from(&path);
            scanner.scan.files.push(path.clone());
            scanner.check_against(options)?;
            match scanners.iter_mut().find(|other| are_one || other.name == scanner.name) {
                Some(earlier) => earlier.add_samples(scanner)?,
                None => scanners.push(scanner),
            }
        }
    }
    Ok(scanners)
}

fn read_file(path: &Path, options: ImportOptions<'_>) -> Result<Vec<Import>> {
    if let Some(scanners) = patches::of_file(path, options)? {
        return Ok(scanners);
    }
    if let Some(scanners) = own::stored::scanners(path)? {
        return Ok(scanners);
    }
    let table = Table::open(path)?;
    let not_a_log = match Log::parse(table.text()) {
        Ok(log) => return read_log(log, path, options),
        Err(cause) => cause,
    };
    if table.has(&own::COLUMNS) {
        return own::read(&table);
    } else if table.has(&notebook::COLUMNS) {
        return Ok(vec![notebook::read(&table, options)?]);
    } else if table.has(&scorecard::COLUMNS) {
        return Ok(vec![scorecard::read(&table)?]);
    } else if table.has(&predictions::COLUMNS) {
        return Ok(vec![predictions::read(&table, options)?]);
    } else if not_a_log != LogError::NotALog {
        return Err(not_a_log.in_file(path));
    }
    // Predictions that lack their `case` would otherwise read as one answer.
    if (!table.has(&["vulnerable"]) || table.has(&["findings"]))
        && let Some(log) = Log::of_reviewer(&table)?
    {
        return read_log(log, path, options);
    }
    Err(not_a_result_file(&table))
}

/// Names the column that a table lacks for the kind that it is nearest to.
fn not_a_result_file(table: &Table) -> Error {
    let kinds: [&[&str]; 4] =
        [&predictions::COLUMNS, &own::COLUMNS, &notebook::COLUMNS, &scorecard::COLUMNS];
    let nearest =
        kinds.into_iter().max_by_key(|kind| kind.iter().filter(|c| table.has(&[c])).count());
    let lacking = nearest.unwrap_or_default();
    let cause = table.read(lacking, |row| lacking.iter().try_for_each(|column| row.expect(column)));
    // Another tool's JSON or XML is no table that lacks a column.
    let is_foreign = !table.text().trim().is_empty() && !lacking.iter().any(|c| table.has(&[c]));
    let cause = cause.err().filter(|_| !is_foreign);
    let cause = cause.unwrap_or_else(|| Error::in_file(table.path(), "it is not a result file"));
    Error::input(format!(
        "{cause}\nA result file is {KINDS}; an OWASP scorecard, the notebook's CSV, \
         predictions (`case` and `vulnerable`), or vulneval's results.csv, results.jsonl or output folder."
    ))
}

fn read_log(log: Log, path: &Path, options: ImportOptions<'_>) -> Result<Vec<Import>> {
    let refuse = |problem| Err(Error::in_file(path, problem));
    match options.projects {
        _ if options.targets.is_empty() => refuse("a log holds no labels; name them with --labels"),
        [] => alerts::of_files(log, path, options),
        [only] => alerts::of_project(only, log, path, options),
        _ => refuse(
            "a log is about one project, and the dataset has several; put {project} in the path, \
             as in scans/{project}.sarif",
        ),
    }
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
