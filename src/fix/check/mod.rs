//! Running a case's check in the sandbox, to judge a fix or to prove a label.
//!
//! [`Checks`] holds the checks of a dataset. Each takes a [`Submission`], and its run ends in a
//! [`Trial`], which a `Ledger` keeps for replays. [`prove`] runs them on the unchanged code.

mod program;
mod protocol;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::Path;

use rayon::prelude::*;

use self::program::{Check, CheckReader};
use self::protocol::Limits;
pub(crate) use self::protocol::Trial;
use super::ledger::Ledger;
use super::{PatchedFiles, Submission, indented};
use crate::case::{Case, CheckResult};
use crate::error::{Error, Result};
use crate::progress::Progress;

/// What the checks make of a dataset's labels.
#[derive(Debug)]
pub(crate) struct Proof {
    /// The flawed cases that were exploited, and the safe ones that withstood their check.
    pub proved: usize,
    /// The cases that have no check.
    pub unchecked: usize,
    /// For each other case, how it and its check disagree.
    pub wrong: Vec<Error>,
}

/// Runs each case's check on its unchanged code. The files of the cases' projects must be read.
pub(crate) fn prove(cases: &[Case], root: &Path, progress: &Progress) -> Result<Proof> {
    let checked: Vec<&Case> = cases.iter().filter(|case| case.check.is_some()).collect();
    let checks = Checks::load(cases, root)?;
    let wrong = checks.disprove(&checked, &progress.counter("Proving labels", checked.len()))?;
    Ok(Proof { proved: checked.len() - wrong.len(), unchecked: cases.len() - checked.len(), wrong })
}

/// The checks of some cases, by path. Each is read once, so that what runs is what was hashed.
#[derive(Debug)]
pub(crate) struct Checks(BTreeMap<String, Check>);

impl Checks {
    pub fn load(cases: &[Case], root: &Path) -> Result<Self> {
        let (mut checks, mut reader) = (BTreeMap::new(), CheckReader::new(root));
        for path in cases.iter().filter_map(|case| case.check.as_ref()) {
            if let Entry::Vacant(entry) = checks.entry(path.clone()) {
                entry.insert(reader.read(path)?);
            }
        }
        Ok(Self(checks))
    }

    fn of(&self, case: &Case) -> &Check {
        &self.0[case.check.as_ref().expect("only cases that have a check are checked")]
    }

    /// The verdict on each fix that the folder `store` holds. Nothing is run.
    pub fn recorded(&self, fixes: &[&Submission<'_>], store: &Path) -> Result<Vec<Option<Trial>>> {
        let store = Ledger::open(store)?;
        Ok(fixes.par_iter().map(|fix| self.look_up(fix, &store)).collect())
    }

    fn look_up(&self, fix: &Submission<'_>, store: &Ledger<Trial>) -> Option<Trial> {
        let check = self.of(fix.case);
        // A key of format 1 is slow to make, so it is made only if some line may have one.
        let may_be_older = store.oldest_format == 1 && !fix.case.subject().is_project();
        store
            .get(&check.key(fix))
            .or_else(|| store.get(&may_be_older.then(|| check.format_1_key(fix))?))
    }

    /// Runs each fix that has no verdict in `store`, and records it there.
    pub fn record(
        &self,
        fixes: &[&Submission<'_>],
        store: &Path,
        progress: &Progress,
    ) -> Result<()> {
        let store = Ledger::open(store)?;
        let new: Vec<&Submission> =
            fixes.par_iter().copied().filter(|fix| self.look_up(fix, &store).is_none()).collect();
        let cases: BTreeMap<&str, &Case> =
            new.iter().map(|fix| (&*fix.case.id, fix.case)).collect();
        let cases: Vec<&Case> = cases.into_values().collect();
        let new: BTreeMap<String, &Submission> =
            new.into_iter().map(|fix| (self.of(fix.case).key(fix), fix)).collect();

        let step = progress.counter("Checking fixes", cases.len() + new.len());
        // A check that cannot find the flaw in the original would verify every fix.
        if let Some(wrong) = self.disprove(&cases, &step)?.into_iter().next() {
            return Err(wrong);
        }
        new.into_par_iter().try_for_each(|(key, fix)| {
            let mut trial = protocol::run(self.of(fix.case), fix, Limits::USUAL)?;
            if trial.verdict == CheckResult::Verified {
                trial.output.clear();
            }
            step();
            store.append(key, &fix.case.id, trial)
        })
    }

    /// An error for each case whose check, on the unchanged code, disagrees with its label.
    fn disprove(&self, cases: &[&Case], step: &(impl Fn() + Sync)) -> Result<Vec<Error>> {
        let disprove = |case: &&Case| {
            let (check, unchanged) =
                (self.of(case), Submission { case, files: PatchedFiles::new(), is_real: false });
            let checked = protocol::run(check, &unchanged, Limits::USUAL)?;
            step();
            Ok(disagreement(checked.verdict, case.vulnerable).map(|problem| {
                let (id, output) = (&case.id, indented(&checked.output));
                let advice = format!("correct the case or its check{output}");
                Error::in_file(&check.path, format!("case {id:?}, unchanged, {problem}; {advice}"))
            }))
        };
        let found: Vec<Option<Error>> = cases.par_iter().map(disprove).collect::<Result<_>>()?;
        Ok(found.into_iter().flatten().collect())
    }
}

fn disagreement(verdict: CheckResult, vulnerable: bool) -> Option<&'static str> {
    Some(match (verdict, vulnerable) {
        (CheckResult::StillVulnerable, true) | (CheckResult::Verified, false) => return None,
        (CheckResult::StillVulnerable, false) => "is labelled safe, but the check finds a flaw",
        (CheckResult::Verified, true) => "is labelled vulnerable, but the check finds no flaw",
        (CheckResult::DoesNotBuild, _) => "does not build with the check",
        (CheckResult::BreaksBehaviour, _) => "does not do its job, or the check ends early",
        (CheckResult::TimedOut, _) => "makes the check run out of time",
    })
}
