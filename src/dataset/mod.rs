//! Loading targets and their labels.
//!
//! A [`Dataset`] comes from one of five [`Layout`]s. Three hold single files, whose sources are
//! read with the labels. Two hold [`projects`], whose files are read later, and only if needed.
//! A [`Filter`] and [`select`] choose some of the cases, and [`view`] decides what a model sees.
//! For triage, a scanner's [`alerts`] take the labels' place as the targets.

pub(crate) mod alerts;
mod cases_table;
mod cells;
pub(crate) mod commits;
mod filter;
mod flaws;
pub(crate) mod generate;
mod git;
pub(crate) mod leaks;
mod owasp;
pub(crate) mod projects;
pub(crate) mod select;
mod sources;
mod tables;
pub(crate) mod view;
mod xml;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::case::cwe::Weaknesses;
use crate::case::{self, Case, Focus, Label, Subject, Target};
use crate::disk::files;
use crate::error::{Error, Result};
use crate::formats::table::Table;
use crate::note::Note;
pub(crate) use cases_table::{Columns, Pairs};
pub(crate) use cells::fill_columns;
pub(crate) use filter::Filter;
pub(crate) use git::snapshot::Revision;
pub(crate) use git::{Checkout, is_commit};
use projects::{Origin, realvuln, unseen::UnseenFiles};
pub(crate) use tables::DatasetPath;

/// How to read a dataset.
#[derive(Clone, Copy)]
pub(crate) struct LoadOptions<'a> {
    pub columns: &'a Columns,
    pub pairs: Option<Pairs>,
    /// For cases whose language neither a column nor a file name gives.
    pub language: Option<&'a str>,
    /// The columns to keep for breaking scores down.
    pub by: &'a [String],
    /// The columns that a template may read.
    pub show: &'a [String],
    pub filter: Option<&'a Filter>,
    pub weaknesses: &'a Weaknesses,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Layout {
    Owasp,
    Xml,
    #[default]
    Table,
    /// `projects.csv` beside `cases.csv`.
    Projects,
    RealVuln,
}

impl Layout {
    /// The lines by which a finding may miss its case, unless the config says otherwise.
    pub fn tolerance(self) -> u32 {
        if self == Self::RealVuln { 10 } else { case::USUAL_TOLERANCE }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Dataset {
    /// The folder that the cases' paths are relative to.
    pub root: PathBuf,
    pub layout: Layout,
    /// Sorted by id.
    pub targets: Vec<Target>,
    /// These name paths of this machine, so they are printed and stay out of the reports.
    pub warnings: Vec<String>,
    /// What a reader of the scores should know about the data.
    pub notes: Vec<Note>,
    /// The projects that could not be fetched, which are no longer among the targets.
    pub unfetched: Vec<String>,
    pub unseen: UnseenFiles,
    /// Where each project's files are, by its id.
    origins: BTreeMap<String, Origin>,
    /// Where vulneval's own files and folders really are. No scanner sees them.
    own: BTreeSet<PathBuf>,
    /// The ids of the cases that fail the filter.
    filtered_out: HashSet<String>,
}

impl Dataset {
    pub fn cases(&self) -> Vec<Case<'_>> {
        case::cases(&self.targets)
    }

    /// Hands the targets over to a run, each with the digest of its code. The projects stay known
    /// here too, so that their files can still be read.
    pub fn take_targets(&mut self) -> Vec<Target> {
        let projects = case::projects(&self.targets).into_iter().map(Target::of_project).collect();
        let mut targets = std::mem::replace(&mut self.targets, projects);
        targets.par_iter_mut().for_each(Target::measure);
        targets
    }
}

/// A label with its code, and where it is listed.
#[derive(Default)]
struct Entry {
    label: Label,
    subject: Subject,
    path: PathBuf,
    line: usize,
    /// Its row's cells in the columns that the filter reads.
    cells: cells::Cells,
}

impl Entry {
    fn new(label: Label, path: &Path, line: usize) -> Self {
        Self { label, path: path.to_owned(), line, ..Self::default() }
    }

    fn error(&self, problem: impl std::fmt::Display) -> Error {
        Error::at(&self.path, self.line, format!("case {:?}: {problem}", self.label.id))
    }
}

/// What a layout's files of labels say.
#[derive(Default)]
struct Listing {
    layout: Layout,
    cases: Vec<Entry>,
    projects: Vec<Origin>,
    warnings: Vec<String>,
}

/// The labels, with the sources of single files.
pub(crate) fn load(location: &DatasetPath, options: LoadOptions<'_>) -> Result<Dataset> {
    let (root, mut listing) = (location.root(), list(location, options)?);
    if listing.layout == Layout::Owasp {
        owasp::find_sources(root, &mut listing.cases)?;
    }
    sources::read(root, &mut listing)?;
    finish(root, listing, options)
}

/// The labels alone. The sources need not be there.
pub(crate) fn labels(path: &Path, options: LoadOptions<'_>) -> Result<Dataset> {
    let location = DatasetPath::One(path.to_owned());
    finish(location.root(), list(&location, options)?, options)
}

fn list(location: &DatasetPath, options: LoadOptions<'_>) -> Result<Listing> {
    let path = match location {
        DatasetPath::One(path) => path,
        DatasetPath::Tables { root, paths } => return tables::list(root, paths, options),
    };
    if realvuln::is_checkout(path) {
        return realvuln::list(path, options);
    }
    let root = location.root();
    let labels = if path.is_dir() {
        let Some(labels) = labels_in(root)? else { return xml::list(root) };
        labels
    } else if is_named(&files::name_of(path), "projects") {
        // Its labels are in the table beside it.
        labels_in(root)?.unwrap_or_else(|| path.clone())
    } else {
        path.clone()
    };
    let (table, name) = (Table::open(&labels)?, files::name_of(&labels));
    if is_named(&name, "cases")
        && table.has(&["project"])
        && let Some(projects) = only_file(root, |name| is_named(name, "projects"))?
    {
        return projects::list(projects::origins(&projects, options)?, &table, options);
    }
    // A table that is merely called projects.csv is a table of cases like any other.
    let table = if path.is_dir() || *path == labels { table } else { Table::open(path)? };
    if owasp::is_labels_name(&files::name_of(table.path()))
        || table.has(&crate::import::owasp::COLUMNS)
    {
        return owasp::list(&table);
    }
    cases_table::list(&table, options)
}

/// Whether a file is the table called `stem`, in either of its forms.
fn is_named(name: &str, stem: &str) -> bool {
    name.to_lowercase().strip_prefix(stem).is_some_and(|end| [".csv", ".jsonl"].contains(&end))
}

fn labels_in(folder: &Path) -> Result<Option<PathBuf>> {
    match only_file(folder, owasp::is_labels_name)? {
        None => only_file(folder, |name| is_named(name, "cases")),
        found => Ok(found),
    }
}

fn only_file(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Option<PathBuf>> {
    let mut names: Vec<String> = files::list(folder)?.iter().map(|p| files::name_of(p)).collect();
    names.retain(|name| is_wanted(name));
    if names.len() > 1 {
        let problem = format!("it holds {}; name the one to use", names.join(" and "));
        return Err(Error::in_file(folder, problem));
    }
    Ok(names.first().map(|name| folder.join(name)))
}

/// Refuses duplicate ids, and fills in what follows from the rest.
fn finish(root: &Path, listing: Listing, options: LoadOptions) -> Result<Dataset> {
    let Listing { layout, cases: mut entries, projects: origins, warnings } = listing;
    if entries.is_empty() {
        return Err(Error::input("the dataset holds no cases"));
    }
    let mut seen = HashMap::new();
    for entry in &entries {
        if let Some(first) = seen.insert(&entry.label.id, entry) {
            let first = format!("{}:{}", files::name_of(&first.path), first.line);
            return Err(entry.error(format!("duplicate id; it is first used at {first}")));
        }
    }
    for Entry { label, .. } in &mut entries {
        let from_file = || label.file.as_deref().and_then(case::language_of);
        let language = label.language.as_deref().or_else(from_file).or(options.language);
        label.language = language.map(case::language_named);
        if label.category.is_empty() {
            label.category = label.cwes.first().map_or(case::UNCATEGORISED.to_owned(), |cwe| {
                options.weaknesses.category_of(*cwe).map_or(cwe.to_string(), str::to_owned)
            });
        }
    }
    cases_table::mend_pair_names(&mut entries);
    if !options.show.is_empty() && matches!(layout, Layout::Owasp | Layout::Xml) {
        return Err(Error::in_file(root, "`show` needs a table of cases, and this has none"));
    }
    let (mut origins, mut filtered_out) =
        (projects::with_labels(origins, &entries), HashSet::new());
    if let Some(filter) = options.filter {
        filtered_out = filter.failing(&entries)?;
        origins.values_mut().try_for_each(|origin| origin.apply_filter(filter))?;
    }
    let projects = origins.values().map(|origin| Target::of_project(origin.project.clone()));
    let rows = entries.into_iter().map(|it| Target::of_label(it.label, it.subject, Focus::Whole));
    let mut targets = case::gather(projects.chain(rows));
    fill_columns(&mut targets, options.by)?;
    let root = root.to_owned();
    Ok(Dataset { root, layout, targets, warnings, origins, filtered_out, ..Dataset::default() })
}
