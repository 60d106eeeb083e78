//! Running a case's check on a patched source, in a sandbox, and recording the verdict.

mod program;
mod protocol;
mod store;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::Path;
use std::sync::Mutex;

use rayon::prelude::*;

use self::program::Check;
use self::store::Store;
use crate::case::{Case, CheckResult};
use crate::support::error::{Error, Result};
use crate::support::sandbox::Limits;
use crate::support::sync::locked;

/// A fix to judge.
#[derive(Debug)]
pub(crate) struct Patched<'a> {
    /// A case that has a check.
    pub case: &'a Case,
    /// The whole source, with the fix applied.
    pub source: String,
}

/// Each patched's verdict. One that is not recorded in `store` is `None`, unless `execute` is set:
/// then its case is proved, and the patched is run and recorded.
///
/// `progress` gets the sandbox runs done and their total, proofs included.
pub(crate) fn verdicts(
    all: &[Patched<'_>],
    root: &Path,
    store: &Path,
    execute: bool,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Vec<Option<CheckResult>>> {
    let checks = Checks::load(all.iter().map(|patched| patched.case), root)?;
    let keys: Vec<String> = all
        .par_iter()
        .map(|patched| checks.of(patched.case).key(patched.case, &patched.source))
        .collect();
    let mut store = Store::open(store)?;
    let new: Vec<(&String, &Patched)> =
        keys.iter().zip(all).filter(|(key, _)| store.get(key).is_none()).collect();

    if execute && !new.is_empty() {
        let cases: BTreeMap<&str, &Case> =
            new.iter().map(|(_, patched)| (patched.case.id.as_str(), patched.case)).collect();
        let cases: Vec<&Case> = cases.into_values().collect();
        let new: BTreeMap<&String, &Patched> = new.into_iter().collect();
        let total = cases.len() + new.len();
        let done = Mutex::new(0);
        let step = || {
            let mut done = locked(&done);
            *done += 1;
            progress(*done, total);
        };
        progress(0, total);
        checks.prove(&cases, &step)?;
        let store = Mutex::new(&mut store);
        new.par_iter().try_for_each(|(key, patched)| {
            let trial = protocol::run(
                checks.of(patched.case),
                patched.case,
                &patched.source,
                Limits::USUAL,
            )?;
            locked(&store).append(key, &patched.case.id, trial.verdict).inspect(|()| step())
        })?;
    }
    Ok(keys.iter().map(|key| store.get(key)).collect())
}

/// Fails unless each case's check agrees with its label on the unchanged source.
#[cfg(test)]
fn prove(cases: &[&Case], root: &Path) -> Result<()> {
    Checks::load(cases.iter().copied(), root)?.prove(cases, &|| ())
}

/// The checks of some cases, each read once, so that what runs is what was hashed.
struct Checks<'a>(BTreeMap<&'a Option<String>, Check>);

impl<'a> Checks<'a> {
    fn load(cases: impl Iterator<Item = &'a Case>, root: &Path) -> Result<Self> {
        let mut checks = BTreeMap::new();
        for case in cases {
            if let Entry::Vacant(entry) = checks.entry(&case.check) {
                entry.insert(Check::load(case, root)?);
            }
        }
        Ok(Self(checks))
    }

    fn of(&self, case: &'a Case) -> &Check {
        &self.0[&case.check]
    }

    /// A check that cannot find the flaw in the original would verify every fix.
    fn prove(&self, cases: &[&'a Case], step: &(dyn Fn() + Sync)) -> Result<()> {
        let prove_one = |case: &'a Case| {
            let check = self.of(case);
            let trial = protocol::run(check, case, &case.source, Limits::USUAL)?;
            step();
            let problem = match (trial.verdict, case.vulnerable) {
                (CheckResult::StillVulnerable, true) | (CheckResult::Verified, false) => {
                    return Ok(());
                }
                (CheckResult::StillVulnerable, false) => {
                    "is labelled safe, but the check finds a flaw"
                }
                (CheckResult::Verified, true) => {
                    "is labelled vulnerable, but the check finds no flaw"
                }
                (CheckResult::DoesNotBuild, _) => "does not build with the check",
                (CheckResult::BreaksBehaviour, _) => {
                    "does not do its patched, or the check ends early"
                }
                (CheckResult::TimedOut, _) => "makes the check run out of time",
            };
            let (id, printed) = (&case.id, trial.printed);
            let problem =
                format!("case {id:?}, unchanged, {problem}; correct one of them{printed}");
            Err(Error::in_file(&check.path, problem))
        };
        cases.par_iter().find_map_first(|case| prove_one(case).err()).map_or(Ok(()), Err)
    }
}
