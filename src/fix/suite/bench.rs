//! Running a suite's commands in the sandbox, on a whole, writable checkout with no network.

use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{env, fs, io};

use walkdir::WalkDir;

use super::commands::{Commands, FILE, REPORT};
use super::layout::{Content, Layout};
use super::work_copy::WorkCopy;
use super::{Suite, Suites};
use crate::disk::files::{self, MIB};
use crate::error::{Error, Result};
use crate::exec::process::End;
use crate::exec::sandbox::{Access, Host, Sandbox};
use crate::exec::scratch::Scratch;
use crate::fix::output::excerpt;
use crate::formats::junit;
use crate::sync::locked;
use crate::text::{count, one_line, shorten};

/// Where the commands see the checkout and the report. Tests' names may hold these paths.
const CHECKOUT: &str = "/tmp/checkout";
const REPORTS: &str = "/tmp/report";
const REPORT_LIMIT: u64 = 256 * MIB;

pub(crate) struct Bench {
    host: Host,
    /// What holds labels or the maintainers' fixes.
    private: Vec<PathBuf>,
    toolchains: Mutex<Vec<Arc<Toolchain>>>,
    /// The copies that no run is using.
    copies: Mutex<Vec<WorkCopy>>,
}

/// Commands, with a sandbox that has their programs and needs.
pub(super) struct Toolchain {
    commands: Arc<Commands>,
    sandbox: Sandbox,
    /// The two command lines. Each starts with its program's full path, unless that program is in
    /// the checkout.
    build: Vec<String>,
    test: Vec<String>,
    /// The needs that appear in the checkout, each with its path there.
    links: Vec<(String, PathBuf)>,
    /// The programs and needs, all together.
    pub paths: Vec<PathBuf>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Steps {
    pub build: bool,
    pub test: bool,
}

#[derive(Debug, Default)]
pub(super) struct Run {
    pub ending: Ending,
    pub has_built: bool,
    pub tests: junit::Results,
    /// The first and last lines that the last command printed.
    pub output: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) enum Ending {
    #[default]
    Finished,
    BuildFailed,
    TimedOut,
}

impl Bench {
    /// `folder` is the config's. Each suite's programs and needs are looked for at once, so that a
    /// mistake shows before anything is spent.
    pub fn new(folder: &Path, private: Vec<PathBuf>, suites: &Suites) -> Result<Self> {
        let folder = folder.canonicalize().map_err(|cause| Error::reading(folder, cause))?;
        let host = Host::new(folder, &env::var("PATH").unwrap_or_default());
        let bench = Self { host, private, toolchains: Mutex::default(), copies: Mutex::default() };
        suites.all().try_for_each(|suite| bench.toolchain(suite).map(drop))?;
        Ok(bench)
    }

    pub(super) fn toolchain(&self, suite: &Suite) -> Result<Arc<Toolchain>> {
        let mut known = locked(&self.toolchains);
        if let Some(known) = known.iter().find(|known| known.commands == suite.commands) {
            return Ok(known.clone());
        }
        let toolchain = Toolchain::find(suite, &self.host, &self.private)
            .map(Arc::new)
            .map_err(|why| Error::input(format!("case {:?}: {why}", suite.case)))?;
        toolchain.sandbox.try_out().map_err(Error::stopped)?;
        known.push(toolchain.clone());
        Ok(toolchain)
    }

    pub(super) fn run(&self, suite: &Suite, layout: &Layout<'_>, steps: Steps) -> Result<Run> {
        let toolchain = self.toolchain(suite)?;
        let mut layout = layout.clone();
        for (path, target) in &toolchain.links {
            let is_own = |own: &String| Path::new(own).starts_with(path);
            if !suite.flawed.paths.iter().any(is_own) {
                layout.insert(path, Content::Link(target.clone()));
            }
        }
        let broken = |cause: io::Error| {
            Error::stopped(format!("cannot copy the files of case {:?}: {cause}", suite.case))
        };
        let mut copy = self.take_copy(suite).map_err(broken)?;
        // The last run may have left something that cannot be removed as it is.
        let folder = copy.lay_out(&layout).or_else(|_| {
            copy = WorkCopy::new()?;
            copy.lay_out(&layout)
        });
        let (folder, scratch) = (folder.map_err(broken)?, Scratch::new().map_err(broken)?);
        let reports = scratch.folder("report").map_err(broken)?;

        let mut sandbox = toolchain.sandbox.clone();
        sandbox.mount(&scratch.folder("tmp").map_err(broken)?, "/tmp", Access::Write);
        sandbox.mount(&folder, CHECKOUT, Access::Write);
        sandbox.mount(&reports, REPORTS, Access::Write);
        let fill = |text: &str| {
            text.replace(REPORT, &format!("{REPORTS}/junit.xml")).replace(FILE, &suite.file)
        };
        let variables = suite.commands.env.iter().map(|(name, value)| (name.clone(), fill(value)));
        sandbox.variables.extend(variables);

        let mut is_reusable = true;
        let mut step = |words: &[String]| -> Result<(Option<i32>, String)> {
            let words = words.iter().map(|word| self.in_home(fill(word))).collect();
            let (code, output) = execute(&sandbox, words, &scratch, suite.commands.limits.seconds)?;
            // After a signal, some of its processes may have outlived it for a moment.
            is_reusable &= code.is_some_and(|code| code < 128);
            Ok((code, output))
        };
        let mut run = Run::default();
        if steps.build {
            let (code, output) = step(&toolchain.build)?;
            run.output = output;
            match code {
                None => run.ending = Ending::TimedOut,
                Some(1..) => run.ending = Ending::BuildFailed,
                Some(_) => run.has_built = true,
            }
        }
        if steps.test && run.ending == Ending::Finished {
            let (code, output) = step(&toolchain.test)?;
            run.output = output;
            match code {
                None => run.ending = Ending::TimedOut,
                Some(_) => run.tests = read_reports(&reports),
            }
        }
        if is_reusable {
            copy.source = suite.flawed.folder.to_path_buf();
            locked(&self.copies).push(copy);
        }
        Ok(run)
    }

    /// What to add to `needs`, for a command that failed on the unchanged code and printed this.
    pub(super) fn advice(&self, suite: &Suite, printed: &str) -> Option<String> {
        self.toolchain(suite).ok()?.sandbox.missing_need(printed, &self.host)
    }

    fn take_copy(&self, suite: &Suite) -> io::Result<WorkCopy> {
        let mut copies = locked(&self.copies);
        let same = copies.iter().position(|copy| *copy.source == *suite.flawed.folder);
        same.map(|at| copies.remove(at)).or_else(|| copies.pop()).map_or_else(WorkCopy::new, Ok)
    }

    fn in_home(&self, word: String) -> String {
        let is_in_home = word.starts_with("~/");
        if is_in_home { self.host.resolve(Path::new(&word)).display().to_string() } else { word }
    }
}

impl Toolchain {
    fn find(suite: &Suite, host: &Host, private: &[PathBuf]) -> Result<Self, String> {
        let (commands, mut sandbox) = (suite.commands.clone(), Sandbox::new(private));
        sandbox.limits.memory_bytes = Some(u64::from(commands.limits.memory_mib) * MIB);
        let (mut links, mut paths) = (Vec::new(), Vec::new());
        for need in commands.needs.iter().map(Path::new) {
            let path = sandbox.add_need(need, host).map_err(|why| format!("`needs`: {why}"))?;
            if let Some(private) = sandbox.private_within(&path) {
                return Err(format!(
                    "`needs` would show {}, which holds the labels or the fixes; name only what the commands use",
                    private.display()
                ));
            }
            // Node looks for its modules in the checkout, and a command line may name any need.
            let parts = need.components().filter(|part| *part != Component::CurDir);
            let name: PathBuf = parts.collect();
            if need.ends_with("node_modules") {
                links.push(("node_modules".to_owned(), path.clone()));
            } else if name.components().all(|part| matches!(part, Component::Normal(_)))
                && !name.starts_with("~")
                && host.resolve(need).exists()
            {
                links.push((name.display().to_string(), path.clone()));
            }
            paths.push(path);
        }
        let is_in_checkout = |name: &str| {
            name.contains('/') && suite.flawed.paths.contains(name.trim_start_matches("./"))
        };
        let (mut build, mut test) = (commands.build.clone(), commands.test.clone());
        for (key, words) in [("build", &mut build), ("test", &mut test)] {
            let Some(name) = words.first_mut().filter(|name| !is_in_checkout(name)) else {
                continue;
            };
            let program = sandbox.add_program(name, host).ok_or_else(|| {
                format!(
                    "`{key}`: there is no program {name:?} on PATH, beside the config or in the \
                     project"
                )
            })?;
            *name = program.display().to_string();
            paths.push(program);
        }
        Ok(Self { commands, sandbox, build, test, links, paths })
    }
}

/// Returns the exit status, or `None` if time ran out, and an excerpt of the output.
fn execute(
    sandbox: &Sandbox,
    words: Vec<String>,
    scratch: &Scratch,
    seconds: u32,
) -> Result<(Option<i32>, String)> {
    // All goes to stderr, of which only the end is kept, so that no amount of output is too much.
    let words = [["sh", "-c", r#"exec "$@" >&2"#, "sh"].map(String::from).to_vec(), words].concat();
    let output =
        sandbox.run(&words, CHECKOUT, scratch, "", seconds.into()).map_err(Error::stopped)?;
    let printed = excerpt(files::decode(&output.stderr).lines(), CHECKOUT);
    Ok(match output.end {
        End::Exited(status) => (status.code(), printed),
        End::TimedOut | End::Flooded => (None, printed),
    })
}

/// Maven and Gradle write a folder of reports. What cannot be read holds no test that passed.
fn read_reports(folder: &Path) -> junit::Results {
    let mut results = junit::Results::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().flatten() {
        let is_small =
            entry.metadata().is_ok_and(|file| file.is_file() && file.len() <= REPORT_LIMIT);
        if is_small && entry.path().extension().is_some_and(|ending| ending == "xml") {
            junit::read(&files::decode(&fs::read(entry.path()).unwrap_or_default()), &mut results)
                .ok();
        }
    }
    results
}

impl Run {
    /// A test that is absent or was skipped has not passed.
    pub fn has_passed(&self, test: &str) -> bool {
        self.tests.get(test).is_some_and(Result::is_ok)
    }

    pub fn not_passed<'a>(&self, tests: &'a [String]) -> Vec<&'a String> {
        tests.iter().filter(|test| !self.has_passed(test)).collect()
    }

    /// What the report says of the first of these tests, and the runner's output if some never ran.
    pub fn explain(&self, failed: &[&String]) -> String {
        const EXPLAINED: usize = 5;
        let (ran, absent): (Vec<&String>, Vec<_>) =
            failed.iter().partition(|test| self.tests.contains_key(**test));
        let line = |test: &&String| {
            let why = self.tests[*test].clone().err().unwrap_or_default();
            one_line(&format!("{}: {}", shorten(test, 200), shorten(&why, 400)))
        };
        let mut lines: Vec<String> = ran.iter().take(EXPLAINED).map(line).collect();
        if ran.len() > EXPLAINED {
            lines.push(format!("… and {} more", ran.len() - EXPLAINED));
        }
        if !absent.is_empty() {
            lines.push(format!("{} did not run.\n{}", count(absent.len(), "test"), self.output));
        }
        lines.join("\n").trim_end().to_owned()
    }
}
