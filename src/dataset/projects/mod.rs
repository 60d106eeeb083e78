//! Datasets of projects: `projects.csv` beside `cases.csv`, RealVuln's layout, or the user's own [`folders`].
//!
//! An [`Origin`] says where a project's files are. [`trees`] reads them, and holds the labels
//! against them; [`withheld`], [`own`] and the user's [`patterns`] keep some from every scanner.

mod checkouts;
pub(crate) mod folders;
pub(crate) mod own;
pub(crate) mod patterns;
pub(crate) mod realvuln;
pub(crate) mod trees;
pub(crate) mod unseen;
pub(crate) mod withheld;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::{Checkout, Entry, Filter, Layout, Listing, LoadOptions, cases_table, cells, git};
use crate::case::{Place, Project, Subject, plain_path};
use crate::disk::files;
use crate::error::{Error, Result, unknown};
use crate::formats::table::{Table, TableRow, items};

/// A project, and where it is listed and kept.
#[derive(Clone)]
pub(super) struct Origin {
    pub project: Arc<Project>,
    /// The file and line that list it.
    row: (PathBuf, usize),
    store: Store,
    /// Patterns besides those of the config.
    hide: Vec<String>,
    /// Each place of each of its labels, with the start of a message about that label.
    places: Vec<(Place, String)>,
    /// Whether it has no label, and the filter leaves it out.
    pub is_filtered_out: bool,
}

#[derive(Clone)]
enum Store {
    /// A path inside the dataset's folder.
    Folder(String),
    /// A folder that the config itself names, wherever it is.
    Own(PathBuf),
    Commit(Checkout),
}

impl Origin {
    fn new(mut project: Project, row: (PathBuf, usize), store: Store, hide: Vec<String>) -> Self {
        match &store {
            Store::Folder(path) => project.folder = Some(files::folder_of(&row.0).join(path)),
            Store::Own(folder) => project.folder = Some(folder.clone()),
            Store::Commit(commit) => project.revision = Some(commit.rev.clone()),
        }
        let project = Arc::new(project);
        Self { project, row, store, hide, places: Vec::new(), is_filtered_out: false }
    }

    fn error(&self, problem: impl std::fmt::Display) -> Error {
        Error::at(&self.row.0, self.row.1, format!("project {:?}: {problem}", self.project.id))
    }

    /// A project is chosen through its labels. One that has none is judged by its own row.
    pub fn apply_filter(&mut self, filter: &Filter) -> Result<()> {
        let cell = |column: &str| match column {
            "project" => Some(self.project.id.clone()),
            _ => cells::cell(&self.project.free, column).map(str::to_owned),
        };
        if self.places.is_empty() {
            self.is_filtered_out = !filter.passes(cell).map_err(|problem| self.error(problem))?;
        }
        Ok(())
    }
}

/// The origins by project, each with its labels' places.
pub(super) fn with_labels(origins: Vec<Origin>, entries: &[Entry]) -> BTreeMap<String, Origin> {
    let mut origins: BTreeMap<_, _> =
        origins.into_iter().map(|origin| (origin.project.id.clone(), origin)).collect();
    for entry in entries {
        if let Some(origin) = entry.subject.project_id().and_then(|id| origins.get_mut(id)) {
            let about = entry.error("").to_string();
            origin.places.extend(entry.label.places.iter().map(|p| (p.clone(), about.clone())));
        }
    }
    origins
}

/// Whether a folder of this name holds the history of a repository.
fn is_history(name: &str) -> bool {
    [".git", ".hg", ".svn"].contains(&name)
}

pub(super) fn list(origins: Vec<Origin>, cases: &Table, options: LoadOptions) -> Result<Listing> {
    let by_id: HashMap<&str, _> = origins.iter().map(|o| (&*o.project.id, &o.project)).collect();
    let columns = options.columns;
    let lines = columns.lines().unwrap_or("lines");
    let known = [columns.known(), vec!["project", "also", lines]].concat();
    let (mut entries, mut warnings, mut lost) = (Vec::<Entry>::new(), Vec::new(), None);
    cases.read(&["project", columns.name("vulnerable")], |row| {
        if entries.is_empty() {
            cases_table::check_columns(row, options)?;
            let alike = row.others(&known).into_keys().find(|name| name.contains("line"));
            warnings.extend(alike.filter(|_| !row.has(lines)).map(|alike| {
                format!(
                    "{}: there is no column \"lines\", so a finding anywhere in a label's file \
                     counts; did you mean {alike:?} to be it?",
                    cases.path().display()
                )
            }));
        }
        let mut entry = cases_table::entry(row, entries.len() + 1, &known, options)?;
        let id = row.required("project")?;
        let ids = origins.iter().map(|origin| &origin.project.id);
        let alike = by_id.iter().filter(|(known, _)| known.eq_ignore_ascii_case(id));
        let project = by_id.get(id).or_else(|| Some(alike.exactly_one().ok()?.1));
        let project = project.ok_or_else(|| entry.error(unknown("project", id, ids)))?;
        let file = inner_path(row, columns.name("file"), row.required(columns.name("file"))?)?;
        entry.subject = Subject::of_project(Arc::clone(project));
        entry.label.places = [cases_table::places(row, lines, &file)?, also(row)?].concat();
        entry.label.file = Some(file);
        lost = lost.take().or_else(|| cases_table::lost_lines(row, lines, &entry));
        entries.push(entry);
        Ok(())
    })?;
    if options.pairs.is_some() {
        cases_table::pair_adjacent(&mut entries)?;
    }
    warnings.extend(lost);
    Ok(Listing { layout: Layout::Projects, cases: entries, projects: origins, warnings })
}

fn also(row: &TableRow) -> Result<Vec<Place>> {
    let place = |item: &str| {
        let invalid = || row.invalid("also", "places such as a.py:9;b.py:20-24");
        let place = Place::parse(item).ok_or_else(invalid)?;
        inner_path(row, "also", &place.file).map(|_| place)
    };
    items(row.raw("also")).iter().map(|item| place(item)).collect()
}

/// A path that stays inside its folder, as trees hold it.
fn inner_path(row: &TableRow, column: &str, path: &str) -> Result<String> {
    let plain = plain_path(path);
    if Path::new(path).is_absolute() || plain.split('/').any(|part| part == "..") {
        return Err(row.invalid(column, "a relative path, without \"..\""));
    }
    Ok(plain)
}

pub(super) fn origins(path: &Path, options: LoadOptions<'_>) -> Result<Vec<Origin>> {
    const KNOWN: [&str; 6] = ["id", "path", "git", "rev", "complete", "hide"];
    let (mut origins, mut lines) = (Vec::new(), HashMap::new());
    Table::open(path)?.read(&["id"], |row| {
        let id = row.required("id")?.to_owned();
        if let Some(first) = lines.insert(id.clone(), row.line) {
            return Err(row.error(format!("project {id:?}: duplicate id; see line {first}")));
        }
        if origins.is_empty() {
            let expect = |column: &String| row.expect(column);
            options.show.iter().try_for_each(expect).map_err(|error| error.about("`show`"))?;
        }
        let store = match (row.get("path"), row.get("git"), row.get("rev")) {
            (Some(folder), None, None) => Store::Folder(inner_path(row, "path", folder)?),
            (None, Some(url), Some(rev)) if git::is_commit(rev) => {
                Store::Commit(Checkout::new(url, rev, files::folder_of(path)))
            }
            (None, Some(_), _) => return Err(row.invalid("rev", "a full commit hash")),
            _ => return Err(row.error("a project needs either a `path`, or `git` with `rev`")),
        };
        let hide = items(row.raw("hide"));
        patterns::Patterns::new(&hide).map_err(|why| row.error(format!("`hide`: {why}")))?;
        let project = Project {
            id,
            complete: row.get("complete").is_some() && row.boolean("complete")?,
            free: row.others(&KNOWN),
            shown: row.cells(options.show),
            ..Project::default()
        };
        origins.push(Origin::new(project, (path.to_owned(), row.line), store, hide));
        Ok(())
    })?;
    Ok(origins)
}
