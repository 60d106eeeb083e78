//! From a log's paths to a dataset's or a project's.
//!
//! A scanner may have run above the project's folder or inside it, so its paths may be longer or
//! shorter than ours. One reading serves all of a tool's paths: the one under which most of them
//! are known. Reading each path by itself would take `tests/b.py` for `b.py`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;

use super::{Location, Log};
use crate::case::{Case, plain_path};

/// Paths that are known to exist: a tree's files, or those that labels name.
pub(crate) struct KnownPaths<'a> {
    /// Each path and each of its ends (`b/c.py` and `c.py` of `a/b/c.py`), with the paths that
    /// end so. A path stands first in its own list.
    ends: HashMap<&'a str, Vec<&'a str>>,
    /// The project's id, which its folder is often named after.
    folder: Option<&'a str>,
    /// Whether they are only the few files of a project that its labels name.
    are_only_labelled: bool,
}

/// How a tool's paths are read.
enum Reading {
    /// They start with this folder, which is empty or ends with a slash.
    Under(String),
    /// The tool ran inside this folder of ours, which ends with a slash.
    Inside(String),
    /// They are the ends of our paths, as bare file names and Java's package paths are.
    Ends,
}

/// A path or a `file:` URI, with forward slashes and no `.` parts. If absolute, it starts with one.
pub(super) fn plain(path: &str) -> String {
    let slash = if is_absolute(path) { "/" } else { "" };
    format!("{slash}{}", plain_path(path.strip_prefix("file:").unwrap_or(path)))
}

pub(super) fn is_absolute(path: &str) -> bool {
    let has_drive = matches!(path.as_bytes(), [_, b':', b'/' | b'\\', ..]);
    has_drive || path.starts_with(['/', '\\']) || path.starts_with("file:/")
}

/// Each way to cut a path into a folder and the rest, the empty folder first.
fn cuts(path: &str) -> impl Iterator<Item = (&str, &str)> {
    let starts = path.match_indices('/').map(|(slash, _)| slash + 1);
    std::iter::once(0).chain(starts).map(|start| path.split_at(start))
}

impl<'a> KnownPaths<'a> {
    pub fn new(paths: impl IntoIterator<Item = &'a str>) -> Self {
        let paths: BTreeSet<&str> = paths.into_iter().collect();
        let mut ends: HashMap<_, _> = paths.iter().map(|path| (*path, vec![*path])).collect();
        for path in paths {
            cuts(path).skip(1).for_each(|(_, end)| ends.entry(end).or_default().push(path));
        }
        Self { ends, folder: None, are_only_labelled: false }
    }

    /// Says that these are paths of one project, which is all that the log is about.
    pub fn of_project(self, id: &'a str) -> Self {
        Self { folder: Some(id), ..self }
    }

    /// The paths that these cases name, by the id of their project.
    pub fn of_projects(cases: &'a [Case]) -> HashMap<&'a str, Self> {
        let mut paths: HashMap<&str, Vec<&str>> = HashMap::new();
        for (case, id) in cases.iter().filter_map(|it| Some((it, it.subject().project_id()?))) {
            paths.entry(id).or_default().extend(case.places.iter().map(|at| &*at.file));
        }
        let known = |id, paths| Self { are_only_labelled: true, ..Self::new(paths).of_project(id) };
        paths.into_iter().map(|(id, paths)| (id, known(id, paths))).collect()
    }

    /// The known paths that end with this one.
    pub fn ending_with(&self, end: &str) -> &[&'a str] {
        self.ends.get(end).map_or(&[], Vec::as_slice)
    }

    pub fn has(&self, path: &str) -> bool {
        self.ending_with(path).first() == Some(&path)
    }

    /// The reading under which most of these paths are known.
    fn reading(&self, logged: &BTreeSet<&str>) -> Reading {
        let mut votes: BTreeMap<&str, usize> = BTreeMap::new();
        for (folder, _) in logged.iter().flat_map(|path| cuts(path)).filter(|c| self.has(c.1)) {
            *votes.entry(folder).or_default() += 1;
        }
        if self.folder.is_some() {
            // Labels name few of a project's files, so `venv/flask/app.py` could win a vote as
            // `app.py`. But the project's own folder holds nearly all that its log names.
            let held = logged.iter().flat_map(|path| cuts(path)).counts_by(|(folder, _)| folder);
            votes.retain(|folder, _| held[folder] * 10 >= logged.len() * 9);
        }
        if self.are_only_labelled {
            votes.retain(|folder, _| folder.is_empty() || self.may_be_top(folder, logged));
        }
        let best = votes.into_iter().max_by_key(|(folder, votes)| (*votes, Reverse(folder.len())));
        let is_an_end = |path: &&&str| !self.has(path) && !self.ending_with(path).is_empty();
        let (ends, most) = (logged.iter().filter(is_an_end).count(), best.map_or(0, |it| it.1));
        if let Some((folder, votes)) = self.subfolder(logged).filter(|_| ends > 0)
            && votes > most
            && votes >= ends
        {
            return Reading::Inside(folder.to_owned());
        }
        if ends > most {
            return Reading::Ends;
        }
        let named_after_project = || {
            let name = format!("/{}/", self.folder?);
            let path = logged.first().filter(|path| is_absolute(path))?;
            Some(&path[..path.find(&name)? + name.len()])
        };
        let folder = best.map(|(folder, _)| folder).or_else(named_after_project);
        Reading::Under(folder.unwrap_or_default().to_owned())
    }

    /// The one folder of ours in which most of these paths are known, and how many are.
    fn subfolder(&self, logged: &BTreeSet<&str>) -> Option<(&'a str, usize)> {
        let mut votes: HashMap<&str, usize> = HashMap::new();
        for end in logged {
            for &path in self.ending_with(end).iter().filter(|path| *path != end) {
                *votes.entry(&path[..path.len() - end.len()]).or_default() += 1;
            }
        }
        votes.into_iter().max_set_by_key(|(_, votes)| *votes).into_iter().exactly_one().ok()
    }

    /// Whether this is the project's folder rather than one inside it, as far as labels can tell.
    fn may_be_top(&self, folder: &str, logged: &BTreeSet<&str>) -> bool {
        let mut parts = folder.split_terminator('/');
        if parts.next_back() == self.folder {
            return true;
        }
        let known = logged.iter().filter_map(|p| p.strip_prefix(folder)).filter(|p| self.has(p));
        // One bare name, such as `app.py`, may well occur again in a subfolder.
        let is_telling = known.flat_map(|path| path.split('/')).count() > 1;
        match is_absolute(folder) {
            true => is_telling || !parts.any(|part| Some(part) == self.folder),
            false => is_telling && !logged.iter().any(|path| self.has(path)),
        }
    }

    /// A path that may be a labelled file under a prefix, in a relocated log that names no such file.
    pub fn doubtful<'l>(&self, log: &'l Log) -> Option<&'l str> {
        let paths = || log.alerts().flat_map(|alert| &alert.locations).map(|place| &*place.file);
        if !self.are_only_labelled || paths().any(|path| self.has(path)) {
            return None;
        }
        paths().filter(|path| cuts(path).any(|(_, end)| self.has(end))).min()
    }

    fn apply(&self, reading: &Reading, place: &mut Location) {
        let path = &place.file;
        match reading {
            Reading::Inside(folder) if self.has(&format!("{folder}{path}")) => {
                place.file.insert_str(0, folder);
            }
            Reading::Ends | Reading::Inside(_) => match self.ending_with(path) {
                [only] => place.file = (*only).to_owned(),
                paths => place.is_ambiguous = paths.len() > 1 && !self.has(path),
            },
            Reading::Under(folder) => match path.strip_prefix(folder) {
                Some(rest) => place.file = rest.to_owned(),
                // A tool that writes absolute paths may write some from the project's folder.
                None if is_absolute(path) || is_absolute(folder) => {}
                None => place.file = "../".repeat(folder.matches('/').count()) + path,
            },
        }
    }
}

impl Log {
    /// Rewrites every path as the project's own. One outside the project's folder is left absolute
    /// or starts with `../`, and one that could be several known paths is left as it is.
    pub fn relocate(&mut self, known: &KnownPaths<'_>) {
        let tools: BTreeSet<String> = self.runs.iter().map(|run| run.tool.clone()).collect();
        for tool in tools {
            let runs = self.runs.iter().filter(|run| run.tool == tool);
            let places =
                runs.flat_map(|run| &run.alerts).flat_map(|alert| match alert.locations[..] {
                    [] => &alert.flow,
                    _ => &alert.locations,
                });
            // A log without alerts may still name the files that it gave up on.
            let has_alerts = places.clone().next().is_some();
            let unscanned = self.runs.iter().filter(|run| run.tool == tool && !has_alerts);
            let places = places.chain(unscanned.flat_map(|run| &run.unscanned));
            let logged = places.map(|place| &*place.file).filter(|file| !file.is_empty());
            let reading = known.reading(&logged.collect());
            for run in self.runs.iter_mut().filter(|run| run.tool == tool) {
                let alerts = run.alerts.iter_mut();
                let places = alerts.flat_map(|it| it.locations.iter_mut().chain(&mut it.flow));
                let places = places.chain(&mut run.unscanned).filter(|it| !it.file.is_empty());
                places.for_each(|place| known.apply(&reading, place));
            }
        }
    }
}
