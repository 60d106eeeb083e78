//! Patches that the user already has, under `task: fix`: a diff for each case, or SWE-bench's file
//! of predictions.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::Value;

use super::{Entry, Import, ImportOptions, PathPattern, own};
use crate::case::{Answer, Case, Patch, Task};
use crate::disk::files::{self, MIB};
use crate::error::{Error, Result, json_cause};
use crate::formats::diff;
use crate::formats::table::Table;
use crate::note::NoteCode;
use crate::text::{count, with_lf};

const DIFF_LIMIT: u64 = 64 * MIB;
const NEEDS_TASK: &str = "these are patches, which need `task: fix` in a config";
const KINDS: &str = "under `task: fix`, a result is a diff for each case, as in patches/{case}.diff, \
    or SWE-bench's predictions, or the output of another such run";

/// The diffs that a path with `{case}` names. Where a wildcard matches several, each is a sample.
pub(super) fn of_cases(pattern: PathPattern<'_>, options: ImportOptions<'_>) -> Result<Import> {
    let is_fix = options.task == Task::Fix;
    if !is_fix || !pattern.is_for_each_case() {
        return Err(Error::in_file(pattern.written, if is_fix { KINDS } else { NEEDS_TASK }));
    }
    let mut imported = Import { name: pattern.name(), path: pattern.path(), ..Import::default() };
    let mut first_files = HashMap::new();
    for (id, paths) in pattern.files_of_ids(names_of(options.cases).into_iter())? {
        // One file may be named after the case, and another after its pair.
        if let Some(other) = first_files.insert(id, paths[0].clone()) {
            let problem = format!("it and {} are both for case {id:?}; keep one", other.display());
            return Err(Error::in_file(&paths[0], problem));
        }
        for (path, sample) in paths.into_iter().zip(1..) {
            // The lines of a diff are in the encoding of the file that they came from.
            let text = files::decode(&files::read(&path, DIFF_LIMIT)?);
            if !text.trim().is_empty() && diff::read(&text).is_empty() {
                let problem = "it is not a unified diff, such as `git diff` writes";
                return Err(Error::at(&path, 1, problem));
            }
            imported.entries.push(Entry::of_log(id, sample, answer(text)));
            imported.scan.files.push(path);
        }
    }
    if imported.entries.is_empty() {
        let first = pattern.path().to_string_lossy().replace("{case}", &options.cases[0].id);
        let problem = format!("no case has such a file; the first one's would be {first}");
        return Err(Error::input(problem));
    }
    Ok(imported)
}

/// The scanners in a file of patches. `None` for a file that another reader should take.
pub(super) fn of_file(path: &Path, options: ImportOptions<'_>) -> Result<Option<Vec<Import>>> {
    if options.task != Task::Fix {
        // Reading all of it twice would slow every other kind of file.
        let start = files::decode(&files::start_of(path));
        let is_predictions = start.contains("\"instance_id\"") && start.contains("\"model_patch\"");
        return if is_predictions { Err(Error::in_file(path, NEEDS_TASK)) } else { Ok(None) };
    }
    if [own::stored::ROWS, own::stored::RUN].iter().any(|name| path.ends_with(name)) {
        return Ok(None);
    }
    let table = Table::open(path)?;
    match table.text() {
        _ if table.has(&own::COLUMNS) => Ok(None),
        text if text.contains("\"model_patch\"") => of_predictions(path, text, options).map(Some),
        _ => Err(Error::in_file(path, KINDS)),
    }
}

/// The scanners in a file of SWE-bench's predictions: JSON Lines, a list, or an object by instance.
fn of_predictions(path: &Path, text: &str, options: ImportOptions<'_>) -> Result<Vec<Import>> {
    let ids = names_of(options.cases);
    let mut scanners = IndexMap::<String, Import>::new();
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let (mut line, mut counted) = (1, 0);
    while let Some(value) = values.next() {
        let value = value.map_err(|cause| Error::at(path, cause.line(), json_cause(&cause)))?;
        line += text[counted..values.byte_offset()].matches('\n').count();
        counted = values.byte_offset();
        let predictions: Vec<(Option<&String>, &Value)> = match &value {
            Value::Array(list) => list.iter().map(|item| (None, item)).collect(),
            Value::Object(all) if all.values().all(Value::is_object) => {
                all.iter().map(|(id, item)| (Some(id), item)).collect()
            }
            one => vec![(None, one)],
        };
        for (key, prediction) in predictions {
            let id = prediction["instance_id"].as_str().or(key.map(String::as_str));
            let patch =
                prediction.get("model_patch").filter(|patch| patch.is_string() || patch.is_null());
            let (Some(id), Some(patch)) = (id.map(str::trim), patch) else {
                let problem = "each prediction needs an `instance_id` and a `model_patch`, as text";
                return Err(Error::at(path, line, problem));
            };
            let name = prediction["model_name_or_path"].as_str().unwrap_or_default().trim();
            let is_named = !name.is_empty() && options.name.is_none();
            let name = if name.is_empty() { super::stem(path) } else { name.to_owned() };
            let diff = patch.as_str().unwrap_or_default().to_owned();
            let row = Entry::of_log(ids.get(id).unwrap_or(&id), 1, answer(diff));
            let scanner = scanners.entry(name.to_lowercase());
            let scanner = scanner.or_insert_with(|| Import { name, is_named, ..Import::default() });
            scanner.entries.push(Entry { line, ..row });
        }
    }
    Ok(scanners.into_values().collect())
}

/// A tool that gives up on a flaw often writes nothing. Leaving that flaw out would raise its rate,
/// so it counts as an answer with no fix.
pub(super) fn fill_gaps(imported: &mut Import, cases: &[Case<'_>]) {
    let samples = imported.entries.iter().map(|entry| entry.attempt.sample).max().unwrap_or(1);
    let given: HashSet<(&str, u32)> =
        imported.entries.iter().map(|it| (&*it.target.id, it.attempt.sample)).collect();
    let wanted = cases.iter().map(|case| &*case.id).cartesian_product(1..=samples);
    let lacking: Vec<(&str, u32)> = wanted.filter(|it| !given.contains(it)).collect();
    if let Some((first, _)) = lacking.first() {
        let flaws = count(lacking.iter().map(|(id, _)| id).unique().count(), "flaw");
        let words =
            format!("A patch is lacking for {flaws} (such as {first}), which counts as no fix.");
        imported.scan.notes.push(NoteCode::ResultsFormat.note(words));
    }
    let no_fix = |(id, sample)| Entry::of_log(id, sample, answer(String::new()));
    imported.entries.extend(lacking.into_iter().map(no_fix));
}

/// Each name that a case may go by, with its id. `from-commits` gives the user's own name to the
/// pair.
fn names_of<'a>(cases: &'a [Case<'a>]) -> IndexMap<&'a str, &'a str> {
    let mut names: IndexMap<&str, &str> =
        cases.iter().map(|case| (&*case.label.id, &*case.label.id)).collect();
    for case in cases {
        case.label.pair.iter().for_each(|pair| _ = names.entry(pair).or_insert(&case.label.id));
    }
    names
}

fn answer(diff: String) -> Answer {
    Answer::with_patch(Patch::Diff(with_lf(diff)))
}
