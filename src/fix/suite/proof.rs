//! Testing the tests: which of them tell the flawed side of a pair from the fixed side.

use serde::{Deserialize, Serialize};

use super::bench::{Bench, Ending, Run, Steps};
use super::carry::RealPatch;
use super::{Checkout, Suite, installed};
use crate::case::FileRole;
use crate::error::{Error, Result};
use crate::fix::indented;
use crate::fix::ledger::Entry;

/// How often each side is tested. A test that does not end alike each time is flaky.
const ROUNDS: usize = 2;

/// What the unchanged code showed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Proof {
    /// Whether the flawed side builds. If it does not, no fix is blamed for failing to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub builds: Option<bool>,
    /// They fail before the maintainer's fix, and pass after it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub proof_tests: Vec<String>,
    /// They pass on both sides.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kept_tests: Vec<String>,
    /// Why there is a `test` and no proof test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// What the command that failed printed, and any advice. It may name paths of the machine, so
    /// it is not recorded.
    #[serde(skip)]
    pub details: String,
}

/// Why a flaw's tests cannot judge a fix. Their names are recorded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cause {
    NoFixedSide,
    SharedFix,
    NoTestChanged,
    RunnerFailed,
    InstalledCopy,
    NoDifference,
}

impl Cause {
    pub fn words(self) -> &'static str {
        match self {
            Self::NoFixedSide => "it has no safe twin in another project to take tests from",
            Self::SharedFix => "its pair of projects fixes other flaws too, so no test is its own",
            Self::NoTestChanged => "no test changed",
            Self::RunnerFailed => "the runner failed",
            Self::InstalledCopy => {
                "an editable install, or another installed copy, made both sides import the same code"
            }
            Self::NoDifference => "no test fails before the fix and passes after it",
        }
    }
}

impl Entry for Proof {
    const FORMAT: u32 = 1;

    /// A machine that lacks a tool must not undo what another has proved.
    fn replaces(&self, earlier: &Self) -> bool {
        let reach = |proof: &Self| (proof.is_proved(), proof.builds);
        let stored = Self { details: earlier.details.clone(), ..self.clone() };
        stored != *earlier && reach(self) >= reach(earlier)
    }
}

impl Proof {
    pub fn is_proved(&self) -> bool {
        !self.proof_tests.is_empty()
    }

    /// Whether it failed for a cause that installing something may have mended since.
    pub(super) fn may_change(&self) -> bool {
        use Cause::{InstalledCopy, NoDifference, RunnerFailed};
        self.builds == Some(false)
            || matches!(self.cause, Some(RunnerFailed | InstalledCopy | NoDifference))
    }

    pub(super) fn of(suite: &Suite, bench: &Bench) -> Result<Self> {
        let mut proof = Self::default();
        if !suite.commands.build.is_empty() {
            let run = build_unchanged(suite, bench)?;
            proof.builds = Some(run.has_built);
            if !run.has_built {
                proof.details = failure(&run, suite, bench);
                proof.cause = suite.has_tests().then_some(Cause::RunnerFailed);
                return Ok(proof);
            }
        }
        match &suite.fixed {
            _ if !suite.has_tests() => {}
            Ok(fixed) => proof.compare_sides(suite, fixed, bench)?,
            Err(cause) => proof.cause = Some(*cause),
        }
        Ok(proof)
    }

    fn compare_sides(&mut self, suite: &Suite, fixed: &Checkout, bench: &Bench) -> Result<()> {
        let steps = Steps { build: self.builds.is_some(), test: true };
        let no_patch = RealPatch::new();
        let mut flawed = suite.flawed_layout(&no_patch);
        suite.put_back_tests(&mut flawed);
        for round in 0..ROUNDS {
            let after = bench.run(suite, &fixed.layout(), steps)?;
            let (passed, failed): (Vec<&String>, Vec<&String>) =
                after.tests.keys().partition(|test| after.has_passed(test));
            if round == 0 && passed.is_empty() {
                self.details = failure(&after, suite, bench);
                return self.give_up(Cause::RunnerFailed, suite, bench);
            }
            let before = bench.run(suite, &flawed, steps)?;
            if round == 0 {
                self.proof_tests = passed.into_iter().cloned().collect();
                self.kept_tests.clone_from(&self.proof_tests);
            }
            self.proof_tests.retain(|test| after.has_passed(test) && !before.has_passed(test));
            self.kept_tests.retain(|test| after.has_passed(test) && before.has_passed(test));
            if self.proof_tests.is_empty() {
                if !any_test_changed(&suite.flawed, fixed)? {
                    self.kept_tests.clear();
                    self.cause = Some(Cause::NoTestChanged);
                    return Ok(());
                }
                self.details = after.explain(&failed);
                return self.give_up(Cause::NoDifference, suite, bench);
            }
        }
        Ok(())
    }

    /// An installed copy of the project explains more than the symptom does.
    fn give_up(&mut self, symptom: Cause, suite: &Suite, bench: &Bench) -> Result<()> {
        self.kept_tests.clear();
        self.cause = Some(symptom);
        if let Some(advice) = installed::advice(&suite.places, &bench.toolchain(suite)?.paths) {
            self.cause = Some(Cause::InstalledCopy);
            self.details = format!("{advice}\n{}", self.details).trim_end().to_owned();
        }
        Ok(())
    }

    /// Makes sure that a proof from another day holds on this machine. If it does not, every fix
    /// would fail, and be recorded as failing.
    pub(super) fn confirm(&self, suite: &Suite, steps: Steps, bench: &Bench) -> Result<()> {
        let (run, tests) = match &suite.fixed {
            Ok(fixed) if steps.test => (
                bench.run(suite, &fixed.layout(), steps)?,
                [&self.proof_tests[..], &self.kept_tests].concat(),
            ),
            _ => (build_unchanged(suite, bench)?, Vec::new()),
        };
        let failed = run.not_passed(&tests);
        let details = match run.ending {
            Ending::Finished if failed.is_empty() => return Ok(()),
            Ending::Finished => run.explain(&failed),
            _ => failure(&run, suite, bench),
        };
        Err(Error::input(format!(
            "case {:?}: the maintainer's own code no longer passes here as it did when it was \
             proved, so no fix can be judged; mend the installation, or prove it again with \
             `vulneval cases check --prove`{}",
            suite.case,
            indented(&details)
        )))
    }
}

fn build_unchanged(suite: &Suite, bench: &Bench) -> Result<Run> {
    bench.run(suite, &suite.flawed_layout(&RealPatch::new()), Steps { build: true, test: false })
}

/// What a run printed, after a line that says what went wrong and what might mend it.
fn failure(run: &Run, suite: &Suite, bench: &Bench) -> String {
    let problem = match run.ending {
        Ending::TimedOut => "It ran out of time; raise `limits.seconds`",
        Ending::BuildFailed => "`build` failed",
        Ending::Finished if run.tests.is_empty() => "`test` wrote no test's result to {report}",
        Ending::Finished => "No test passed",
    };
    let advice = bench.advice(suite, &run.output).map(|advice| format!("; {advice}"));
    format!("{problem}{}.\n{}", advice.unwrap_or_default(), run.output).trim_end().to_owned()
}

fn any_test_changed(flawed: &Checkout, fixed: &Checkout) -> Result<bool> {
    for path in fixed.paths.iter().filter(|path| FileRole::of(path) == FileRole::Test) {
        if flawed.read(path)? != fixed.read(path)? {
            return Ok(true);
        }
    }
    Ok(false)
}
