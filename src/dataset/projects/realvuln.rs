//! RealVuln's layout: `ground-truth/PROJECT/ground-truth.json`, each with a commit and its labels.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::{Origin, Store};
use crate::case::cwe::Cwe;
use crate::case::{Label, Place, Project, Subject, plain_path};
use crate::dataset::{Checkout, Entry, Layout, Listing, LoadOptions, cells, git};
use crate::disk::files::{self, MIB};
use crate::error::{Error, Result, json_cause, unknown};

const FOLDER: &str = "ground-truth";
const LABELS: &str = "ground-truth.json";

/// Version 1.0, with the scanners' results that its authors published.
pub(crate) fn checkout() -> Checkout {
    Checkout {
        url: "https://github.com/kolega-ai/Real-Vuln-Benchmark.git".to_owned(),
        rev: "cf263ea5acb8065e0bae61c19a3b232fa059fa0b".to_owned(),
        only: &[FOLDER, "scan-results"],
    }
}

pub(in crate::dataset) fn is_checkout(path: &Path) -> bool {
    let folders = files::list(&path.join(FOLDER)).unwrap_or_default();
    folders.iter().any(|folder| folder.join(LABELS).is_file())
}

#[derive(Deserialize)]
struct LabelFile<'a> {
    repo_url: String,
    commit_sha: String,
    language: Option<String>,
    framework: Option<String>,
    #[serde(borrow)]
    findings: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct GroundTruth {
    id: String,
    is_vulnerable: bool,
    file: String,
    #[serde(default)]
    location: LabelLines,
    primary_cwe: String,
    #[serde(default)]
    acceptable_cwes: Vec<String>,
    vulnerability_class: Option<String>,
    severity: Option<String>,
    expected_category: Option<String>,
    /// These two belong to later versions, whose rule differs.
    acceptable_locations: Option<IgnoredAny>,
    scoring: Option<String>,
}

#[derive(Default, Deserialize)]
struct LabelLines {
    start_line: Option<u32>,
    end_line: Option<u32>,
}

pub(in crate::dataset) fn list(root: &Path, options: LoadOptions<'_>) -> Result<Listing> {
    let mut listing = Listing { layout: Layout::RealVuln, ..Listing::default() };
    for folder in files::list(&root.join(FOLDER))? {
        let path = folder.join(LABELS);
        if !path.is_file() {
            continue;
        }
        let text = files::read_text(&path, 64 * MIB)?;
        let file: LabelFile<'_> = serde_json::from_str(&text)
            .map_err(|cause| Error::at(&path, cause.line(), json_cause(&cause)))?;
        if !git::is_commit(&file.commit_sha) {
            return Err(Error::in_file(&path, "`commit_sha` is not a full commit hash"));
        }
        let free = columns([("framework", file.framework)]);
        let shown = |column: &String| match cells::cell(&free, column) {
            Some(cell) => Ok((column.clone(), cell.to_owned())),
            None => Err(Error::in_file(&path, unknown("column", column, free.keys()))),
        };
        let shown = options.show.iter().map(shown).collect::<Result<_>>()?;
        let project = Project { id: files::name_of(&folder), free, shown, ..Project::default() };
        let store = Store::Commit(Checkout::new(&file.repo_url, &file.commit_sha, root));
        let origin = Origin::new(project, (path.clone(), 1), store, Vec::new());

        let mut line_of = files::line_counter(&text);
        for json in file.findings {
            let line = line_of(json.get());
            let label = label(json).map_err(|cause| Error::at(&path, line, cause))?;
            let entry = Entry::new(Label { language: file.language.clone(), ..label }, &path, line);
            let subject = Subject::of_project(origin.project.clone());
            listing.cases.push(Entry { subject, ..entry });
        }
        listing.projects.push(origin);
    }
    Ok(listing)
}

fn columns<const N: usize>(named: [(&str, Option<String>); N]) -> BTreeMap<String, String> {
    named.map(|(name, cell)| (name.to_owned(), cell.unwrap_or_default())).into()
}

fn label(json: &RawValue) -> Result<Label, String> {
    let label: GroundTruth = serde_json::from_str(json.get()).map_err(|why| json_cause(&why))?;
    if label.acceptable_locations.is_some() || label.scoring.is_some_and(|s| s == "non_scoring") {
        return Err("this label is of a later RealVuln, whose rule vulneval does not have; \
                    use `name: realvuln`"
            .to_owned());
    }
    let cwe = |name: &String| Cwe::parse(name).ok_or_else(|| format!("{name:?} is not a CWE"));
    let names = [&label.primary_cwe].into_iter().chain(&label.acceptable_cwes);
    let cwes = Cwe::distinct(names.map(cwe).collect::<Result<Vec<_>, _>>()?);
    let LabelLines { start_line, end_line } = label.location;
    let lines = start_line.map(|first| (first, end_line.unwrap_or(first)));
    if lines.is_some_and(|(first, last)| first == 0 || last < first) {
        return Err("`start_line` must be from 1 to `end_line`".to_owned());
    }
    let file = plain_path(&label.file);
    Ok(Label {
        id: label.id,
        vulnerable: label.is_vulnerable,
        category: label.vulnerability_class.unwrap_or_default().to_lowercase(),
        cwes,
        places: vec![Place { file: file.clone(), lines }],
        file: Some(file),
        free: columns([
            ("severity", label.severity),
            ("expected_category", label.expected_category),
        ]),
        ..Label::default()
    })
}
