//! Turning security fixes into a dataset: each gives a project before it and one after.
//!
//! A row's `reference`s name commits in a `Repository`, which gives the files that they changed.
//! `FileRole` says which of those are source, and `changes` finds the places in them. `label` makes a
//! [`FixCommit`] of that, which `tables` writes.

mod changes;
mod interface;
mod label;
mod reference;
mod repository;
mod tables;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use self::changes::Change;
pub(crate) use self::repository::Commit;
use self::repository::Repositories;
use self::tables::Tables;
use crate::case::cwe::Cwe;
use crate::disk::files;
use crate::error::{Error, Result};
use crate::formats::spreadsheet;
use crate::formats::table::{Table, TableRow};
use crate::progress::Progress;

/// What a row of the user's table says.
#[derive(Clone, Default)]
struct FixRow {
    line: usize,
    git: String,
    commits: Vec<String>,
    id: Option<String>,
    cwes: Vec<Cwe>,
    /// The row's other columns.
    free: BTreeMap<String, String>,
}

/// One fix, and the label that it gives.
#[derive(Default)]
pub(crate) struct FixCommit {
    pub id: String,
    /// Its first row, with the commits of all its rows as full hashes.
    row: FixRow,
    /// The repository, as `projects.csv` names it.
    git: String,
    /// For a fix in several steps, the first commit with the hash of the last.
    pub commit: Commit,
    pub changes: Vec<Change>,
    /// The paths that would give the answer away.
    pub hidden: BTreeSet<String>,
    /// The other changed files that hold no place, each with the reason.
    pub passed_over: Vec<(String, &'static str)>,
    /// The id of another fix, whose flaw is in the code that this one leaves.
    completed_by: Option<String>,
}

/// What came of a table of commits.
pub(crate) struct FromCommits {
    pub written: Vec<FixCommit>,
    /// How many fixes an earlier run had written. They stay as they are.
    pub kept: usize,
    /// How many rows could not be read. Each has been named on stderr.
    pub failed: usize,
}

/// Reads the commits that `table` lists, and writes `projects.csv` and `cases.csv` in `out`.
pub(crate) fn from_commits(table: &Path, out: &Path, progress: &Progress) -> Result<FromCommits> {
    // Tables that cannot be added to should stop the command before it fetches anything.
    Tables::open(out, &[])?;
    let mut repositories = Repositories::new(files::folder_of(table), out, progress);
    let (mut fixes, mut failed) = (Vec::new(), 0);
    Table::open(table)?.read(&["commit"], |row| {
        let added = FixRow::read(row).and_then(|fix_row| {
            add(fix_row, &mut fixes, &mut repositories).map_err(|error| row.error(error))
        });
        if let Err(error) = added {
            progress.say(&format!("error: {error}"));
            failed += 1;
        }
        Ok(())
    })?;
    drop_false_twins(&mut fixes);

    let (tables, listed) = (Tables::open(out, &fixes)?, fixes.len());
    fixes.retain(|fix| !tables.has_commit(&fix.commit.hash));
    let kept = listed - fixes.len();
    fixes.retain(|fix| {
        let is_taken = tables.has_id(&fix.id);
        let taken =
            "the dataset has it with another commit; delete its rows there to import it anew";
        let points = if is_taken { vec![taken.to_owned()] } else { fix.weak_points() };
        let warning = |words| Error::at(table, fix.row.line, format!("{}: {words}", fix.id));
        progress.warn_all(points.into_iter().map(|words| warning(words).to_string()).collect());
        !is_taken && !fix.changes.is_empty()
    });
    if !fixes.is_empty() {
        tables.write(&fixes)?;
    }
    Ok(FromCommits { written: fixes, kept, failed })
}

impl FixRow {
    fn read(row: &TableRow) -> Result<Self> {
        let references = reference::parse(row.required("commit")?)
            .map_err(|expected| row.invalid("commit", expected))?;
        let git = match references.iter().find_map(|commit| commit.repository.as_deref()) {
            Some(in_address) if row.get("git").is_none() => in_address,
            _ => row.required("git")?,
        };
        // These reach git's arguments, or a table that may be opened in a spreadsheet.
        for (column, cell) in [("git", git), ("id", row.get("id").unwrap_or_default())] {
            if spreadsheet::guard(cell) != cell {
                return Err(row.invalid(column, "a name that starts with none of - + = @"));
            }
        }
        Ok(Self {
            line: row.line,
            git: git.to_owned(),
            commits: references.iter().map(|commit| commit.name.clone()).collect(),
            id: row.get("id").map(str::to_owned),
            cwes: row.cwes("cwe")?,
            free: row.others(&["git", "commit", "id", "cwe"]),
        })
    }
}

/// Adds a row's fix. Where it is a step of a fix that is there, the two become one.
fn add(row: FixRow, fixes: &mut Vec<FixCommit>, repositories: &mut Repositories) -> Result<()> {
    let (mut fix, mut index) = (FixCommit::new(row, repositories)?, 0);
    while let Some(other) = fixes.get(index) {
        let is_namesake = other.id == fix.id;
        if is_namesake && (other.git != fix.git || other.row.commits == fix.row.commits) {
            let problem = format!("{:?} is on line {} already", fix.id, other.row.line);
            return Err(Error::input(problem));
        }
        let are_unnamed = fix.row.id.is_none() && other.row.id.is_none();
        if is_namesake || (are_unnamed && (fix.completes(other) || other.completes(&fix))) {
            let mut row = other.row.clone();
            row.commits.extend(fix.row.commits.iter().cloned());
            row.cwes.extend(fix.cwes().iter().filter(|cwe| !other.cwes().contains(cwe)));
            match FixCommit::new(row, repositories) {
                Ok(whole) => {
                    fixes.remove(index);
                    (fix, index) = (whole, 0);
                    continue;
                }
                Err(error) if is_namesake => return Err(error),
                // They are on different branches, and stay two fixes.
                Err(_) => {}
            }
        }
        index += 1;
    }
    fixes.push(fix);
    Ok(())
}

/// Code that one fix leaves and another mends must not be labelled safe.
fn drop_false_twins(fixes: &mut [FixCommit]) {
    for index in 0..fixes.len() {
        let later = fixes.iter().find(|later| later.completes(&fixes[index]));
        if let Some(id) = later.map(|later| later.id.clone()) {
            fixes[index].changes.iter_mut().for_each(|change| change.after = None);
            fixes[index].completed_by = Some(id);
        }
    }
}

impl FixCommit {
    fn new(mut row: FixRow, repositories: &mut Repositories) -> Result<Self> {
        let (repository, git) = repositories.open(&row.git, &row.commits)?;
        let steps = repository.in_order(&row.commits)?;
        row.commits = steps.iter().map(|step| step.hash.clone()).collect();
        let commit = Commit { hash: steps[steps.len() - 1].hash.clone(), ..steps[0].clone() };
        let by_hash = || format!("{}-{}", repository.name, &steps[0].hash[..7]);
        let id = row.id.clone().unwrap_or_else(by_hash);
        let mut fix = Self { id, row, git, commit, ..Self::default() };
        fix.label(&repository, &steps)?;
        Ok(fix)
    }

    pub fn cwes(&self) -> &[Cwe] {
        &self.row.cwes
    }

    /// Its commits' hashes, in order.
    pub fn steps(&self) -> &[String] {
        &self.row.commits
    }

    /// Whether this fix's flaw is in code that `earlier` calls free of the same weakness.
    fn completes(&self, earlier: &Self) -> bool {
        let (own, other) = (self.cwes(), earlier.cwes());
        let is_alike = own.is_empty() || other.is_empty() || own.iter().any(|c| other.contains(c));
        if !is_alike || self.git != earlier.git || self.id == earlier.id {
            return false;
        }
        let left: HashSet<u64> = earlier.changes.iter().filter_map(|c| c.digests[1]).collect();
        self.changes.iter().filter_map(|change| change.digests[0]).any(|code| left.contains(&code))
    }
}
