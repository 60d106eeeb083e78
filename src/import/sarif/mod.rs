//! SARIF 2.1.0: giving each result to the case whose file it is about.

mod log;

use std::collections::{BTreeSet, HashMap};

use super::{ImportOptions, Imported, ImportedRow};
use crate::case::{self, Answer, Case, Finding};
use crate::support::error::{Error, Result, json_cause};
use crate::support::table::Table;
use crate::support::text::count;

pub(super) fn is_sarif(table: &Table) -> bool {
    table.text().trim_start().starts_with('{') && table.text().contains("\"runs\"")
}

pub(super) fn read(table: &Table, options: ImportOptions<'_>) -> Result<Imported> {
    let refuse = |problem: String| Error::in_file(table.path(), problem);
    let log: log::Log = serde_json::from_str(table.text()).map_err(|cause| {
        Error::at(table.path(), cause.line(), format!("invalid SARIF: {}", json_cause(&cause)))
    })?;
    if !log.version.starts_with("2.1") {
        return Err(refuse(format!("it is SARIF {}; only 2.1.0 is read", log.version)));
    }
    if options.cases.is_empty() {
        return Err(refuse("SARIF holds no labels; name them with --labels FILE".to_owned()));
    }

    let files = Files::new(options.cases);
    let mut findings: Vec<Vec<Finding>> = vec![Vec::new(); options.cases.len()];
    let (mut suppressed, mut strays, mut languages) = (0, Vec::new(), BTreeSet::new());
    for run in &log.runs {
        for hit in run.results.iter().flatten().filter(|hit| hit.is_problem()) {
            let file = run.file(hit).unwrap_or_default();
            let Some(index) = files.case_of(&file).map_err(refuse)? else {
                strays.push(file);
                continue;
            };
            languages.insert(options.cases[index].language.as_deref());
            if hit.is_suppressed() {
                suppressed += 1;
            } else {
                findings[index].push(run.finding(hit));
            }
        }
    }
    if languages.is_empty() {
        let case = &options.cases[0];
        let example = case.file.as_ref().unwrap_or(&case.id);
        let language =
            case.language.as_deref().map(|name| format!(" ({name})")).unwrap_or_default();
        return Err(refuse(match strays.first().map(|file| file.trim_start_matches('/')) {
            Some(file) => format!(
                "it matches no case: it names files such as {file:?}, and the cases are such as {example:?}{language}"
            ),
            None => "it matches no case: it holds no results".to_owned(),
        }));
    }

    let mut notes = Vec::new();
    if suppressed > 0 {
        notes.push(format!("Left out as suppressed: {}.", count(suppressed, "result")));
    }
    if !strays.is_empty() {
        notes.push(format!("Left out as belonging to no case: {}.", count(strays.len(), "result")));
    }
    if log
        .runs
        .iter()
        .flat_map(|run| &run.invocations)
        .any(|i| i.execution_successful == Some(false))
    {
        notes.push("The tool reports that its run failed, so results may be lacking.".to_owned());
    }
    if let (None, 1, Some(Some(only))) = (options.language, languages.len(), languages.first())
        && options.cases.iter().any(|case| case.language.as_deref() != Some(only))
    {
        notes.push(format!(
            "It has results only for {only} cases, yet is scored on all. If it reads nothing \
             else, limit it to that `language`."
        ));
    }
    let entry = |(case, findings): (&Case, _)| {
        let (id, category) = (case.id.clone(), case.category.clone());
        let label = Case { id, category, vulnerable: case.vulnerable, ..Case::default() };
        ImportedRow::new(label, 0, Answer::answered(findings))
    };
    let tool = log.runs.iter().map(|run| &run.tool.driver.name).find(|name| !name.is_empty());
    Ok(Imported {
        name: tool.cloned().unwrap_or_else(|| super::stem(table.path())),
        entries: options.cases.iter().zip(findings).map(entry).collect(),
        notes,
        ..Imported::default()
    })
}

/// The cases by the name of their file, or by their id where they have no file.
struct Files<'a> {
    cases: &'a [Case],
    by_name: HashMap<&'a str, Vec<usize>>,
}

/// A path's parts, from the file's name outwards.
fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.rsplit('/').filter(|part| !["", "."].contains(part))
}

impl<'a> Files<'a> {
    fn new(cases: &'a [Case]) -> Self {
        let mut by_name: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, case) in cases.iter().enumerate() {
            let name = case.file.as_deref().and_then(|file| parts(file).next());
            by_name.entry(name.unwrap_or(&case.id)).or_default().push(index);
        }
        Self { cases, by_name }
    }

    /// The scanner may have run above the dataset's folder or inside it, so either path may be
    /// the end of the other. The longest agreement wins.
    fn case_of(&self, file: &str) -> Result<Option<usize>, String> {
        let name = parts(file).next().unwrap_or_default();
        let Some(namesakes) = self.by_name.get(name) else {
            return Ok(self.named_after(name));
        };
        let agreement = |index: &usize| {
            let own = self.cases[*index].file.as_deref().unwrap_or(name);
            let shared = parts(own).zip(parts(file));
            shared.map(|(a, b)| (a == b).then_some(1)).sum::<Option<usize>>()
        };
        let Some(best) = namesakes.iter().filter_map(agreement).max() else { return Ok(None) };
        let tied: Vec<usize> =
            namesakes.iter().copied().filter(|i| agreement(i) == Some(best)).collect();
        match tied[..] {
            [a, b, ..] => Err(format!(
                "{:?} could be case {:?} or {:?}; run the scanner from the dataset's folder",
                file.trim_start_matches('/'),
                self.cases[a].id,
                self.cases[b].id
            )),
            _ => Ok(tied.first().copied()),
        }
    }

    /// The OWASP editions share their ids, so the language must fit as well.
    fn named_after(&self, name: &str) -> Option<usize> {
        let index = *self.by_name.get(name.rsplit_once('.')?.0)?.first()?;
        let language = case::language_of(name)?;
        self.cases[index].language.as_deref().is_none_or(|own| own == language).then_some(index)
    }
}
