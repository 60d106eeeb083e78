//! One run of a check, and the verdict that follows from the steps it printed.
//!
//! A check reads a password from its standard input, then prints `check: ready`, `check: built`,
//! `check: works` and either `check: vulnerable` or `check: safe PASSWORD`. Only that last line
//! verifies a fix, so exiting early or printing a guess cannot. `runner.py` and `Runner.java`
//! do all this for checks in their languages.

use std::path::Path;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::program::{Check, CheckLanguage};
use crate::case::CheckResult;
use crate::disk::files::{self, MIB};
use crate::error::{Error, Result};
use crate::exec::process::{End, Output};
use crate::exec::sandbox::{self, Access, Sandbox};
use crate::exec::scratch::Scratch;
use crate::fix::Submission;
use crate::fix::ledger::Entry;
use crate::fix::output::{excerpt, indented};

const STEP: &str = "check: ";
/// Where the code under check is, inside the sandbox.
const CASE: &str = "/job/case";

/// Limits on time. Processor time comes first, since a busy machine does not use it up.
#[derive(Debug, Clone, Copy)]
pub(super) struct Limits {
    pub cpu_seconds: u64,
    pub clock_seconds: u64,
}

impl Limits {
    pub const USUAL: Self = Self { cpu_seconds: 15, clock_seconds: 60 };
}

/// Most of a check is the compiler starting, whose code seldom runs for long enough to optimise.
/// The JVM's threads count as processes, and it starts more on more cores.
const JAVA: &str = "java -Xmx256m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 \
    -XX:CompileThresholdScaling=3 -XX:-UsePerfData -XX:ActiveProcessorCount=1";

/// A file's path under /job, and its bytes.
type JobFile<'a> = (String, &'a [u8]);

impl Check {
    /// The command that starts it, and the runner that this needs. The command gets more arguments:
    /// the check; the source, or the project's folder; and, for a project, each file that the fix
    /// changed.
    fn starter(&self) -> Result<(String, Option<JobFile<'static>>)> {
        Ok(match self.language {
            // A fixed hash seed keeps the order of sets, and so the verdict, the same each time.
            CheckLanguage::Python => (
                "env PYTHONHASHSEED=0 python3 -B /job/runner.py".into(),
                Some(("runner.py".into(), include_bytes!("runner.py"))),
            ),
            CheckLanguage::Java => (
                format!("{JAVA} -cp /job/runner Runner"),
                Some(("runner/Runner.class".into(), self.java_runner()?)),
            ),
            CheckLanguage::Shell => ("sh".into(), None),
        })
    }

    /// `Runner.java`, compiled. That takes a third as long as a check, so it is kept for the next.
    fn java_runner(&self) -> Result<&'static [u8]> {
        static CLASS: OnceLock<Vec<u8>> = OnceLock::new();
        if let Some(class) = CLASS.get() {
            return Ok(class);
        }
        let javac = format!("{JAVA} --module jdk.compiler/com.sun.tools.javac.Main");
        let script = format!("{javac} -d . /job/Runner.java >&2 && cat Runner.class");
        let source: JobFile = ("Runner.java".into(), include_bytes!("Runner.java"));
        let output = in_sandbox(&[source], script, &[], "", Limits::USUAL)?;
        if !matches!(output.end, End::Exited(status) if status.success()) {
            return Err(self.did_not_start(&excerpt(files::decode(&output.stderr).lines(), CASE)));
        }
        Ok(CLASS.get_or_init(|| output.stdout))
    }

    fn did_not_start(&self, output: &str) -> Error {
        let needs = match self.language {
            CheckLanguage::Python => "Python 3.11 or later under /usr (`apt install python3`)",
            CheckLanguage::Java => {
                "a JDK, 17 or later, under /usr (`apt install default-jdk-headless`)"
            }
            CheckLanguage::Shell => {
                "its tools under /usr, and must print \"check: ready\" once it has them"
            }
        };
        let (path, output) = (self.path.display(), indented(output));
        Error::stopped(format!("{path}: the check did not start; it needs {needs}{output}"))
    }
}

/// How one run of a check ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Trial {
    pub verdict: CheckResult,
    /// What was printed besides the steps, cut short. Often empty.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
}

impl Entry for Trial {
    const FORMAT: u32 = 2;
}

/// Runs a check on a patched case. A check that never gets ready is an error, not a verdict.
pub(super) fn run(check: &Check, fix: &Submission<'_>, limits: Limits) -> Result<Trial> {
    let (command, runner) = check.starter()?;
    let (name, source) = (check.source_name(fix.case), fix.source());
    let mut arguments = vec![format!("/job/check/{}", check.name)];
    let code: Vec<(&str, &str)> = if let Some(tree) = fix.case.subject().tree() {
        arguments.push(CASE.to_owned());
        let written = fix.files.iter().filter_map(|(path, text)| Some((&**path, text.as_deref()?)));
        arguments.extend(written.clone().map(|(path, _)| format!("{CASE}/{path}")));
        tree.files().filter(|(path, _)| !fix.files.contains_key(*path)).chain(written).collect()
    } else {
        arguments.push(format!("{CASE}/{name}"));
        vec![(name.as_str(), source.as_str())]
    };
    let mut files: Vec<JobFile> =
        code.into_iter().map(|(path, text)| (format!("case/{path}"), text.as_bytes())).collect();
    files.extend(check.files().into_iter().map(|(path, bytes)| (format!("check/{path}"), bytes)));
    files.extend(runner);

    let password = uuid::Uuid::new_v4().simple().to_string();
    let script = format!("exec {command} \"$@\" 2>&1");
    let Output { end, stdout, .. } =
        in_sandbox(&files, script, &arguments, &format!("{password}\n"), limits)?;
    let printed = files::decode(&stdout);
    let output = excerpt(printed.lines().filter(|line| !line.starts_with(STEP)), CASE);
    let verdict = verdict(end, &printed, &password).ok_or_else(|| check.did_not_start(&output))?;
    Ok(Trial { verdict, output })
}

/// Runs a shell script in /tmp, with `files` under /job and `input` on its standard input.
fn in_sandbox(
    files: &[JobFile<'_>],
    script: String,
    arguments: &[String],
    input: &str,
    limits: Limits,
) -> Result<Output> {
    let broken = |cause: std::io::Error| Error::stopped(Sandbox::cannot_start(&cause.to_string()));
    let scratch = Scratch::in_tmp().map_err(broken)?;
    for (name, bytes) in files {
        scratch.write(Path::new("job").join(name), bytes).map_err(broken)?;
    }
    let mut sandbox = Sandbox::new(&[]);
    sandbox.mount(&scratch.folder("job").map_err(broken)?, "/job", Access::Read);
    let (memory_bytes, cpu_seconds) = (Some(512 * MIB), Some(limits.cpu_seconds));
    sandbox.limits = sandbox::Limits { memory_bytes, cpu_seconds, is_tight: true };
    let words = [&["sh".into(), "-c".into(), script, "sh".into()], arguments].concat();
    sandbox.run(&words, "/tmp", &scratch, input, limits.clock_seconds).map_err(Error::stopped)
}

fn verdict(end: End, output: &str, password: &str) -> Option<CheckResult> {
    // The source may have left a line of its own unfinished.
    let said = |step: &str| output.contains(&format!("{STEP}{step}\n"));
    said("ready").then(|| match end {
        End::TimedOut => CheckResult::TimedOut,
        End::Flooded => CheckResult::BreaksBehaviour,
        End::Exited(_) if !said("built") => CheckResult::DoesNotBuild,
        End::Exited(_) if !said("works") => CheckResult::BreaksBehaviour,
        End::Exited(_) if said("vulnerable") => CheckResult::StillVulnerable,
        End::Exited(_) if said(&format!("safe {password}")) => CheckResult::Verified,
        End::Exited(_) => CheckResult::BreaksBehaviour,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_step_reached_decides() {
        for (steps, expected) in [
            ("", None),
            ("built,works,safe pw", None),
            ("ready", Some(CheckResult::DoesNotBuild)),
            ("ready,built", Some(CheckResult::BreaksBehaviour)),
            ("ready,built,safe pw", Some(CheckResult::BreaksBehaviour)),
            ("ready,built,works", Some(CheckResult::BreaksBehaviour)),
            ("ready,built,works,safe guess", Some(CheckResult::BreaksBehaviour)),
            ("ready,built,works,vulnerable,safe pw", Some(CheckResult::StillVulnerable)),
            ("ready,built,works,safe pw", Some(CheckResult::Verified)),
        ] {
            let output: String = steps.split(',').map(|s| format!("noise{STEP}{s}\n")).collect();
            assert_eq!(
                verdict(End::Exited(Default::default()), &output, "pw"),
                expected,
                "{steps}"
            );
        }
    }

    #[test]
    fn a_limit_hit_before_the_check_is_ready_is_no_verdict() {
        assert_eq!(verdict(End::TimedOut, "", "pw"), None);
        assert_eq!(verdict(End::TimedOut, "check: ready\n", "pw"), Some(CheckResult::TimedOut));
    }
}
