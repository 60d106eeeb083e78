//! From a fix's commits to its label: which files hold places, which are hidden, and how sure it is.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use super::FixCommit;
use super::changes::{self, Certainty, Change};
use super::interface::{self, Additions};
use super::repository::{ChangedFile, Commit, Repository};
use crate::case::FileRole;
use crate::error::Result;
use crate::formats::spreadsheet::guard;
use crate::formats::table;
use crate::text::count;

/// A label with places in more files than this is weak: the commit probably does other things too.
const MANY_FILES: usize = 3;
/// So is one with a place of more lines than this, where almost any finding would fit.
const MANY_LINES: u32 = 200;

impl FixCommit {
    /// Sorts the changed files into places, hidden files and the rest. `steps` are the fix's commits.
    pub(super) fn label(&mut self, repository: &Repository, steps: &[Commit]) -> Result<()> {
        for rev in [&self.commit.parent, &self.commit.hash] {
            let paths = repository.paths(rev)?.into_iter();
            self.hidden.extend(paths.filter(|path| FileRole::of(path) == FileRole::Changelog));
        }
        let (mut found, own) = (Vec::new(), changed_by(repository, steps)?);
        let files = repository.changed_files(&self.commit)?;
        for file in &files {
            let functions = own.as_ref().and_then(|own| own.get(file.path()));
            match FileRole::of(file.path()) {
                FileRole::Test | FileRole::Changelog | FileRole::Docs => {
                    self.hidden.extend(file.sides().map(|side| side.path.clone()));
                }
                // It was changed only by other commits, between those of the fix.
                _ if own.is_some() && functions.is_none() => {}
                FileRole::Manifest => self.pass_over(file, "manifest"),
                FileRole::Generated => self.pass_over(file, "generated"),
                _ if file.before.is_none() => self.pass_over(file, "new file"),
                role => match changes_in(repository, file)? {
                    Some(mut changes) => {
                        changes.retain(|it| functions.is_none_or(|own| own.contains(&it.function)));
                        found.push((file, role, changes));
                    }
                    None => self.pass_over(file, "binary, huge or a link"),
                },
            }
        }
        // Only the likeliest kind of place is kept: any in source goes before any elsewhere.
        let rank = |role: FileRole, change: &Change| (role == FileRole::Source, change.certainty);
        let ranks = found.iter().flat_map(|(_, role, all)| all.iter().map(|c| rank(*role, c)));
        let best = ranks.max();
        for (file, role, mut changes) in found {
            let likeliest = changes.iter().map(|change| change.certainty).max();
            changes.retain(|change| Some(rank(role, change)) == best);
            match likeliest {
                _ if !changes.is_empty() => self.changes.append(&mut changes),
                None => self.pass_over(file, "only layout, comments or a version"),
                Some(_) if role != FileRole::Source => self.pass_over(file, "not source"),
                Some(Certainty::Imports) => self.pass_over(file, "only imports"),
                Some(_) => self.pass_over(file, "only new code"),
            }
        }
        // A file may have moved into the tests, and a place must stay visible.
        for change in &self.changes {
            self.hidden.remove(&change.before.file);
        }
        self.add_interface(repository, &files)
    }

    /// Fills the `interface` column, unless the user's table has.
    fn add_interface(&mut self, repository: &Repository, files: &[ChangedFile]) -> Result<()> {
        let (mut source, mut tests) = (Additions::default(), Additions::default());
        for file in files {
            let additions = match FileRole::of(file.path()) {
                FileRole::Source => &mut source,
                FileRole::Test => &mut tests,
                _ => continue,
            };
            let [before, after] = [&file.before, &file.after]
                .map(|side| side.as_ref().map_or(Ok(None), |it| repository.text(it)));
            additions.add(&before?.unwrap_or_default(), &after?.unwrap_or_default());
        }
        let is_known = |word: &str| repository.has_word(&self.commit.parent, word);
        let items = Vec::from_iter(interface::of(&source, &tests, is_known));
        let plain = items.join(";");
        // A spreadsheet would take a cell that starts with `=` or `-` for a formula.
        let is_plain = guard(&plain) == plain && table::items(&plain) == items;
        let cell = if is_plain { plain } else { serde_json::Value::from(items).to_string() };
        let is_unfilled = self.row.free.get("interface").is_none_or(|own| own.trim().is_empty());
        if is_unfilled && !cell.is_empty() {
            self.row.free.insert("interface".to_owned(), cell);
        }
        Ok(())
    }

    fn pass_over(&mut self, file: &ChangedFile, reason: &'static str) {
        self.passed_over.push((file.path().to_owned(), reason));
    }

    /// Why a person should look at this label.
    pub(super) fn weak_points(&self) -> Vec<String> {
        let places = || self.changes.iter().map(|change| &change.before);
        let files: BTreeSet<&str> = places().map(|place| place.file.as_str()).collect();
        if files.is_empty() {
            let words = "no source changed that the flaw could have been in, so it is left out";
            let ignored = self.passed_over.iter().map(|(path, why)| format!("{path} ({why})"));
            let hidden = self.hidden.iter().filter(|p| FileRole::of(p) != FileRole::Changelog);
            let files = ignored.chain(hidden.map(|path| format!("{path} (a test or docs)")));
            let first = files.take(MANY_FILES).join(", ");
            let changed = if first.is_empty() { "" } else { "; its changes include " };
            return vec![format!("{words}{changed}{first}")];
        }
        let mut points = Vec::new();
        let mut warn = |words: &str| points.push(words.to_owned());
        if self.cwes().is_empty() {
            warn("it has no CWE, so any finding at its places is a hit; add one");
        }
        if files.iter().all(|file| FileRole::of(file) != FileRole::Source) {
            warn("no source changed, so its places are in other files; check them");
        }
        if files.len() > MANY_FILES {
            let many = count(files.len(), "file");
            warn(&format!("its places are in {many}; keep only those that hold the flaw"));
        }
        if self.changes.iter().all(|change| change.certainty < Certainty::Changed) {
            let problem = "the fix changes no code but imports or additions";
            warn(&format!("{problem}, so its places are a guess; check them"));
        }
        if let Some(later) = &self.completed_by {
            warn(&format!("{later} fixes the code that it leaves, so it has no safe twin"));
        } else if self.changes.iter().all(|change| change.after.is_none()) {
            warn("the fix only deletes files, so the flaw has no safe twin");
        }
        for place in places().filter(|it| it.lines.is_some_and(|(a, b)| b - a >= MANY_LINES)) {
            warn(&format!("{place} is over {MANY_LINES} lines long; narrow it to the flaw"));
        }
        points
    }
}

/// The names of the functions that these commits change, by file. `None` if no other commit lies
/// between them, so that every change is theirs.
fn changed_by(
    repository: &Repository,
    steps: &[Commit],
) -> Result<Option<HashMap<String, HashSet<String>>>> {
    if steps.is_sorted_by(|earlier, later| later.parent == earlier.hash) {
        return Ok(None);
    }
    let mut changed = HashMap::<_, HashSet<_>>::new();
    for step in steps {
        for file in repository.changed_files(step)? {
            let changes = changes_in(repository, &file)?.unwrap_or_default();
            let functions = changes.into_iter().map(|change| change.function);
            changed.entry(file.path().to_owned()).or_default().extend(functions);
        }
    }
    Ok(Some(changed))
}

/// What changed in a file that was there before the fix. `None` unless it is text on both sides.
fn changes_in(repository: &Repository, file: &ChangedFile) -> Result<Option<Vec<Change>>> {
    let mut sides = Vec::new();
    for side in file.sides() {
        let Some(text) = repository.text(side)? else { return Ok(None) };
        sides.push((&side.path, text));
    }
    Ok(Some(match &sides[..] {
        [(old_path, old), (new_path, new)] => changes::between((old_path, old), (new_path, new)),
        _ => vec![Change::deleted_file(file.path())],
    }))
}
