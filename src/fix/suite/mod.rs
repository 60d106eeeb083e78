//! Judging fixes with a project's own build and tests.
//!
//! A [`Suite`] is one flaw's [`Commands`], with its [`Checkout`] before the maintainer's fix and
//! the one after. Running the tests on both gives a [`Proof`]: which tests prove the fix, and which
//! a fix must keep passing. A patch is then carried back to the real files (`carry`), given the
//! fixed side's tests (`layout`) and run on a [`Bench`], which ends in an [`Outcome`]. Proofs and
//! outcomes are recorded as they end, so that a replay needs no toolchain.

mod bench;
mod carry;
mod checkout;
mod commands;
mod installed;
mod layout;
mod proof;
#[cfg(test)]
mod tests;
mod work_copy;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub(crate) use self::bench::Bench;
use self::bench::{Ending, Steps};
use self::carry::RealPatch;
pub(crate) use self::checkout::Checkout;
pub(crate) use self::commands::{Commands, Limits};
pub(crate) use self::proof::{Cause, Proof};
use super::Submission;
use super::ledger::{Entry, Ledger, digest};
use crate::case::CheckResult;
use crate::error::Result;
use crate::progress::Progress;
use crate::text::{one_line, shorten};

/// How many failed tests an outcome names.
const NAMED: usize = 20;

/// All that it takes to build and test the fixes for one flaw.
#[derive(Debug)]
pub(crate) struct Suite {
    /// The case's id.
    pub case: String,
    pub commands: Arc<Commands>,
    pub flawed: Arc<Checkout>,
    /// The project after the maintainer's fix, or why there is none to take tests from.
    pub fixed: Result<Arc<Checkout>, Cause>,
    /// The case's file, for `{file}`.
    pub file: String,
    /// Its real text, if the case is a single file.
    pub source: Option<String>,
    /// The files that the flaw is in. None of them counts as a test, whatever its name.
    pub places: BTreeSet<String>,
    /// Whether its tests may judge a fix. They may not demand names that the scanner was not told.
    pub tests_count: bool,
}

/// How the build and the tests of one fix ended.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Outcome {
    /// `None` where it builds, and there is no test to judge it by.
    pub verdict: Option<CheckResult>,
    /// `None` where there is no `build`.
    pub builds: Option<bool>,
    /// The first of the kept and proof tests that did not pass.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failed_tests: Vec<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub output: String,
}

impl Entry for Outcome {
    const FORMAT: u32 = 1;
}

/// The suites of a dataset, by case, and their recorded results.
pub(crate) struct Suites {
    suites: BTreeMap<String, Suite>,
    proofs: Ledger<Proof>,
    outcomes: Ledger<Outcome>,
}

/// A fix that its suite can judge.
struct Trial<'a> {
    suite: &'a Suite,
    proof: Proof,
    steps: Steps,
    patch: RealPatch,
    key: String,
}

impl Suites {
    /// `folder` is that of the recorded verdicts.
    pub fn open(suites: Vec<Suite>, folder: &Path) -> Result<Self> {
        let suites = suites.into_iter().map(|suite| (suite.case.clone(), suite)).collect();
        let proofs = Ledger::open(&folder.join("proofs"))?;
        Ok(Self { suites, proofs, outcomes: Ledger::open(&folder.join("trials"))? })
    }

    pub fn get(&self, case: &str) -> Option<&Suite> {
        self.suites.get(case)
    }

    pub fn all(&self) -> impl ExactSizeIterator<Item = &Suite> {
        self.suites.values()
    }

    pub fn proof(&self, suite: &Suite) -> Result<Option<Proof>> {
        Ok(self.proofs.get(&suite.key()?))
    }

    /// Proves these suites afresh, and records the proofs. Returns them by case.
    pub fn prove(
        &self,
        suites: &[&Suite],
        bench: &Bench,
        progress: &Progress,
    ) -> Result<BTreeMap<String, Proof>> {
        // The flaws of one project may share a build.
        let mut by_key = BTreeMap::<String, Vec<&Suite>>::new();
        for suite in suites {
            by_key.entry(suite.key()?).or_default().push(suite);
        }
        let step = progress.counter("Running the unchanged code", by_key.len());
        let prove = |(key, suites): (String, Vec<&Suite>)| {
            let proof = Proof::of(suites[0], bench)?;
            self.proofs.append(key, &suites[0].case, proof.clone())?;
            step();
            Ok(suites.iter().map(|suite| (suite.case.clone(), proof.clone())).collect::<Vec<_>>())
        };
        let proofs: Vec<Vec<_>> = by_key.into_par_iter().map(prove).collect::<Result<_>>()?;
        Ok(proofs.into_iter().flatten().collect())
    }

    /// Runs each fix that has no recorded outcome, and first whatever proof is lacking. Returns the
    /// proofs that it made.
    pub fn record(
        &self,
        fixes: &[&Submission<'_>],
        bench: &Bench,
        progress: &Progress,
    ) -> Result<BTreeMap<String, Proof>> {
        // A flaw that has tests counts in the rate, even if nobody offers a fix for it.
        let offered: BTreeSet<&str> = fixes.iter().map(|fix| &*fix.case.id).collect();
        let mut unproved = Vec::new();
        for suite in self.all().filter(|it| it.has_tests() || offered.contains(&*it.case)) {
            if self.proof(suite)?.is_none_or(|proof| proof.may_change()) {
                unproved.push(suite);
            }
        }
        let fresh = self.prove(&unproved, bench, progress)?;

        let trials: Vec<Option<Trial>> =
            fixes.par_iter().map(|fix| self.trial(fix)).collect::<Result<_>>()?;
        let mut trials: Vec<Trial> = trials.into_iter().flatten().collect();
        trials.retain(|trial| self.outcomes.get(&trial.key).is_none());
        // In the order of cases, so that a copy of a checkout serves several fixes in a row.
        trials.sort_by(|a, b| (&a.suite.case, &a.key).cmp(&(&b.suite.case, &b.key)));
        trials.dedup_by(|a, b| a.key == b.key);
        // A proof that was not made just now is confirmed first, once for each case.
        let controls = trials.chunk_by(|a, b| a.suite.case == b.suite.case).map(|same| &same[0]);
        let controls: Vec<&Trial> =
            controls.filter(|it| fresh.get(&it.suite.case) != Some(&it.proof)).collect();

        let step = progress.counter("Testing fixes", controls.len() + trials.len());
        controls
            .par_iter()
            .try_for_each(|it| it.proof.confirm(it.suite, it.steps, bench).map(|()| step()))?;
        trials.par_iter().try_for_each(|trial| {
            self.outcomes.append(trial.key.clone(), &trial.suite.case, trial.run(bench)?)?;
            step();
            Ok(())
        })?;
        Ok(fresh)
    }

    /// The recorded outcome of a fix. Nothing is run.
    pub fn recorded(&self, fix: &Submission<'_>) -> Result<Option<Outcome>> {
        Ok(self.trial(fix)?.and_then(|trial| self.outcomes.get(&trial.key)))
    }

    fn trial(&self, fix: &Submission<'_>) -> Result<Option<Trial<'_>>> {
        let Some(suite) = self.get(&fix.case.id) else { return Ok(None) };
        let suite_key = suite.key()?;
        let Some(proof) = self.proofs.get(&suite_key) else { return Ok(None) };
        let build = proof.builds == Some(true);
        let steps = Steps { build, test: suite.tests_count && proof.is_proved() };
        if !steps.build && !steps.test {
            return Ok(None);
        }
        let patch = carry::back(fix, suite)?;
        let changes = patch
            .iter()
            .map(|(path, bytes)| digest([path.as_bytes()].into_iter().chain(bytes.as_deref())));
        let tests = steps.test.then(|| [digest(&proof.proof_tests), digest(&proof.kept_tests)]);
        let start = ["vulneval trial 1".to_owned(), suite_key, steps.build.to_string()];
        let key = digest(start.into_iter().chain(tests.into_iter().flatten()).chain(changes));
        Ok(Some(Trial { suite, proof, steps, patch, key }))
    }
}

impl Suite {
    pub fn has_tests(&self) -> bool {
        !self.commands.test.is_empty()
    }

    /// The SHA-256 of all that decides its proof. Changing how it is made orphans recorded ones.
    fn key(&self) -> Result<String> {
        let commands = serde_json::json!(self.commands).to_string();
        let mut parts =
            vec!["vulneval proof 1".to_owned(), digest([commands]), self.flawed.digest()?];
        parts.extend(self.commands.mention(commands::FILE).then(|| self.file.clone()));
        parts.extend(self.source.clone());
        if self.has_tests() {
            parts.push(match &self.fixed {
                Ok(fixed) => fixed.digest()?,
                Err(cause) => serde_json::json!(cause).to_string(),
            });
            parts.extend(self.places.iter().cloned());
        }
        Ok(digest(parts))
    }
}

impl Trial<'_> {
    fn run(&self, bench: &Bench) -> Result<Outcome> {
        let Self { suite, proof, steps, patch, .. } = self;
        let mut layout = suite.flawed_layout(patch);
        if steps.test {
            suite.put_back_tests(&mut layout);
        }
        let run = bench.run(suite, &layout, *steps)?;
        let builds = steps.build.then_some(run.has_built);
        let ended = |verdict, output| Outcome { verdict, builds, failed_tests: Vec::new(), output };
        match run.ending {
            Ending::TimedOut => return Ok(ended(Some(CheckResult::TimedOut), run.output)),
            Ending::BuildFailed => return Ok(ended(Some(CheckResult::DoesNotBuild), run.output)),
            Ending::Finished if !steps.test => return Ok(ended(None, String::new())),
            Ending::Finished => {}
        }
        let (broken, unmet) =
            (run.not_passed(&proof.kept_tests), run.not_passed(&proof.proof_tests));
        let verdict = match (broken.is_empty(), unmet.is_empty()) {
            (false, _) => CheckResult::BreaksBehaviour,
            (true, false) => CheckResult::StillVulnerable,
            (true, true) => return Ok(ended(Some(CheckResult::Verified), String::new())),
        };
        let failed: Vec<&String> = broken.into_iter().chain(unmet).collect();
        let failed_tests =
            failed.iter().take(NAMED).map(|name| one_line(&shorten(name, 200))).collect();
        Ok(Outcome { failed_tests, ..ended(Some(verdict), run.explain(&failed)) })
    }
}
