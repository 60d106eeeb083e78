//! One run of a check, and the verdict that follows from the steps it printed.
//!
//! A check reads a password from its standard input, then prints `check: ready`, `check: built`,
//! `check: works` and either `check: vulnerable` or `check: safe PASSWORD`. Only that last line
//! verifies a fix, so exiting early or printing a guess cannot. `runner.py` and `Runner.java`
//! do all this for checks in their languages.

use super::program::{Check, CheckLanguage};
use crate::case::{Case, CheckResult};
use crate::support::error::{Error, Result};
use crate::support::sandbox::{self, End, Limits};
use crate::support::text::{printable, shorten, with_lf};

const STEP: &str = "check: ";

/// How a kind of check is started.
struct Launch {
    /// Gets the paths of the check and of the source as two more arguments.
    command: &'static [&'static str],
    runner: Option<(&'static str, &'static str)>,
    needs: &'static str,
}

impl Launch {
    fn of(kind: CheckLanguage) -> Self {
        match kind {
            CheckLanguage::Python => Self {
                // A fixed hash seed keeps the order of sets, and so the verdict, the same each time.
                command: &["env", "PYTHONHASHSEED=0", "python3", "-B", "/patched/runner.py"],
                runner: Some(("runner.py", include_str!("runner.py"))),
                needs: "Python 3.11 or later under /usr (`apt install python3`)",
            },
            CheckLanguage::Java => Self {
                command: &[
                    "java",
                    "-Xmx256m",
                    "-XX:+UseSerialGC",
                    "-XX:TieredStopAtLevel=1",
                    "-XX:-UsePerfData",
                    // The JVM's threads count as processes, and it starts more on more cores.
                    "-XX:ActiveProcessorCount=1",
                    "/patched/Runner.java",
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

#[derive(Debug)]
pub(super) struct Trial {
    pub verdict: CheckResult,
    /// What else the check printed, ready to end a message with. Often empty.
    pub printed: String,
}

/// Runs a check on a source. A check that never gets ready is an error, not a verdict.
pub(super) fn run(check: &Check, case: &Case, source: &str, limits: Limits) -> Result<Trial> {
    let launch = Launch::of(check.kind);
    let source = with_lf(source.to_owned());
    let source_path = format!("case/{}", check.source_name(case));
    let mut files = vec![(source_path.clone(), source.as_bytes())];
    files.extend(check.files.iter().map(|(name, bytes)| (format!("check/{name}"), &bytes[..])));
    files.extend(launch.runner.map(|(name, text)| (name.to_owned(), text.as_bytes())));
    let paths = [format!("/patched/check/{}", check.name), format!("/patched/{source_path}")];
    let command = [launch.command, &[&paths[0], &paths[1]]].concat();

    let password = uuid::Uuid::new_v4().simple().to_string();
    let (end, output) = sandbox::run(&files, &command, &password, limits)?;
    let printed = excerpt(&output);
    match verdict(end, &output, &password) {
        Some(verdict) => Ok(Trial { verdict, printed }),
        None => Err(Error::stopped(format!(
            "{}: the check did not start; it needs {}{printed}",
            check.path.display(),
            launch.needs
        ))),
    }
}

fn verdict(end: End, output: &str, password: &str) -> Option<CheckResult> {
    // The source may have left a line of its own unfinished.
    let said = |step: &str| output.contains(&format!("{STEP}{step}\n"));
    said("ready").then(|| match end {
        End::TimedOut => CheckResult::TimedOut,
        End::Flooded => CheckResult::BreaksBehaviour,
        End::Exited if !said("built") => CheckResult::DoesNotBuild,
        End::Exited if !said("works") => CheckResult::BreaksBehaviour,
        End::Exited if said("vulnerable") => CheckResult::StillVulnerable,
        End::Exited if said(&format!("safe {password}")) => CheckResult::Verified,
        End::Exited => CheckResult::BreaksBehaviour,
    })
}

/// The last lines that are not steps, indented.
fn excerpt(output: &str) -> String {
    let lines: Vec<&str> = output.lines().filter(|line| !line.starts_with(STEP)).collect();
    let last = &lines[lines.len().saturating_sub(20)..];
    last.iter().map(|line| format!("\n  {}", printable(&shorten(line.trim(), 200)))).collect()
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
            assert_eq!(verdict(End::Exited, &output, "pw"), expected, "{steps}");
        }
    }

    #[test]
    fn a_limit_hit_before_the_check_is_ready_is_no_verdict() {
        assert_eq!(verdict(End::TimedOut, "", "pw"), None);
        assert_eq!(verdict(End::TimedOut, "check: ready\n", "pw"), Some(CheckResult::TimedOut));
    }
}
