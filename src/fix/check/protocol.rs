//! One run of a check, and the verdict that follows from the steps it printed.
//!
//! A check reads a password from its standard input, then prints `check: ready`, `check: built`,
//! `check: works` and either `check: vulnerable` or `check: safe PASSWORD`. Only that last line
//! verifies a fix, so exiting early or printing a guess cannot. `runner.py` and `Runner.java`
//! do all this for checks in their languages.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::program::{Check, CheckLanguage};
use crate::case::CheckResult;
use crate::disk::files::{self, MIB};
use crate::error::{Error, Result};
use crate::exec::process::End;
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

/// How the checks of one language are started.
struct Starter {
    /// It gets more arguments: the check; the source, or the project's folder; and, for a
    /// project, each file that the fix changed.
    command: &'static [&'static str],
    runner: Option<(&'static str, &'static str)>,
    needs: &'static str,
}

impl Starter {
    fn of(language: CheckLanguage) -> Self {
        match language {
            CheckLanguage::Python => Self {
                // A fixed hash seed keeps the order of sets, and so the verdict, the same each time.
                command: &["env", "PYTHONHASHSEED=0", "python3", "-B", "/job/runner.py"],
                runner: Some(("runner.py", include_str!("runner.py"))),
                needs: "Python 3.11 or later under /usr (`apt install python3`)",
            },
            CheckLanguage::Java => Self {
                command: &[
                    "java",
                    "-Xmx256m",
                    "-XX:+UseSerialGC",
                    "-XX:TieredStopAtLevel=1",
                    // Most of a check is the compiler starting, whose code seldom runs for long.
                    "-XX:CompileThresholdScaling=3",
                    "-XX:-UsePerfData",
                    // The JVM's threads count as processes, and it starts more on more cores.
                    "-XX:ActiveProcessorCount=1",
                    "/job/Runner.java",
                ],
                runner: Some(("Runner.java", include_str!("Runner.java"))),
                needs: "a JDK, 17 or later, under /usr (`apt install default-jdk-headless`)",
            },
            CheckLanguage::Shell => Self {
                command: &["sh"],
                runner: None,
                needs: "its tools under /usr, and must print \"check: ready\" once it has them",
            },
        }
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
    let launch = Starter::of(check.language);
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
    let mut files: Vec<(String, &[u8])> =
        code.into_iter().map(|(path, text)| (format!("case/{path}"), text.as_bytes())).collect();
    files.extend(check.files().into_iter().map(|(path, bytes)| (format!("check/{path}"), bytes)));
    files.extend(launch.runner.map(|(name, text)| (name.to_owned(), text.as_bytes())));
    let mut command = launch.command.to_vec();
    command.extend(arguments.iter().map(String::as_str));

    let password = uuid::Uuid::new_v4().simple().to_string();
    let (end, printed) = in_sandbox(&files, &command, &password, limits)?;
    let output = excerpt(printed.lines().filter(|line| !line.starts_with(STEP)), CASE);
    match verdict(end, &printed, &password) {
        Some(verdict) => Ok(Trial { verdict, output }),
        None => Err(Error::stopped(format!(
            "{}: the check did not start; it needs {}{}",
            check.path.display(),
            launch.needs,
            indented(&output)
        ))),
    }
}

/// Runs `command` with `files` under /job and the password on its standard input. Returns how it
/// ended, and its standard output and error as one text.
fn in_sandbox(
    files: &[(String, &[u8])],
    command: &[&str],
    password: &str,
    limits: Limits,
) -> Result<(End, String)> {
    let broken = |cause: std::io::Error| Error::stopped(Sandbox::cannot_start(&cause.to_string()));
    let scratch = Scratch::in_tmp().map_err(broken)?;
    for (name, bytes) in files {
        scratch.write(Path::new("job").join(name), bytes).map_err(broken)?;
    }
    let mut sandbox = Sandbox::new(&[]);
    sandbox.mount(&scratch.folder("job").map_err(broken)?, "/job", Access::Read);
    let (memory_bytes, cpu_seconds) = (Some(512 * MIB), Some(limits.cpu_seconds));
    sandbox.limits = sandbox::Limits { memory_bytes, cpu_seconds, is_tight: true };
    let words = ["sh", "-c", r#"exec "$@" 2>&1"#, "sh"].iter().chain(command);
    let words: Vec<String> = words.map(|word| (*word).to_owned()).collect();
    let output =
        sandbox.run(&words, "/tmp", &scratch, &format!("{password}\n"), limits.clock_seconds);
    output.map(|output| (output.end, files::decode(&output.stdout))).map_err(Error::stopped)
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
