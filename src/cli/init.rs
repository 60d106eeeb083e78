//! `vulneval init`: a working set-up, from inside the binary.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use include_dir::{Dir, DirEntry, include_dir};

use super::Exit;
use crate::config::Config;
use crate::dataset::generate::{self, Recipe};
use crate::disk::files;
use crate::error::{Error, Result};
use crate::progress::Progress;

static SUITE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/suites/starter");
static PROJECTS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/suites/projects");
static FIXES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/examples/fixes");
static SCANS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/examples/review/scans");
static RECORDINGS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/cassettes/ollama");
static VERDICTS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/cassettes/verdicts");

#[derive(Debug, Clone, Copy, ValueEnum)]
pub(super) enum Example {
    /// Small pairs of files, with two recorded models and Bandit
    Starter,
    /// The OWASP Benchmark for Java, ready for a model of yours
    Owasp,
    /// RealVuln's whole projects, with four published scanners
    Realvuln,
    /// Three small projects, for an agent of yours to explore
    Projects,
    /// The same projects, for Codex and Claude Code, sealed and metered
    Agents,
    /// Four flaws with their tests, and two folders of patches to rank
    Fixes,
    /// Cases generated from a random seed, which no model has seen
    Fresh,
    /// Bandit's alerts on the starter suite, for a model of yours to keep or dismiss
    Triage,
    /// Code with no labels and two scanners' logs, for you to rule on
    Review,
}

/// What an example writes.
struct Kit {
    config: &'static str,
    /// Each embedded folder, with its place beside the config.
    folders: Vec<(&'static Dir<'static>, &'static str)>,
    /// What is written besides the config, in words.
    extras: &'static str,
    /// The arguments of the command to try first.
    next: &'static str,
}

impl Example {
    fn kit(self) -> Kit {
        let bare = |config| Kit { config, folders: Vec::new(), extras: "", next: "run" };
        match self {
            Self::Starter => Kit {
                folders: vec![
                    (&SUITE, "suites/starter"),
                    (&RECORDINGS, "cassettes/ollama"),
                    (&VERDICTS, "cassettes/verdicts"),
                ],
                extras: ", the starter suite and its cassettes",
                ..bare(include_str!("../../eval.yaml"))
            },
            Self::Owasp => Kit {
                next: "run --dry-run",
                ..bare(include_str!("../../examples/init/owasp.yaml"))
            },
            Self::Realvuln => bare(include_str!("../../examples/init/realvuln.yaml")),
            Self::Projects => Kit {
                folders: vec![(&PROJECTS, "suites/projects")],
                extras: " and a suite of projects",
                next: "run --dry-run",
                ..bare(include_str!("../../examples/init/projects.yaml"))
            },
            Self::Agents => Kit {
                config: include_str!("../../examples/init/agents.yaml"),
                ..Self::Projects.kit()
            },
            Self::Fixes => Kit {
                folders: vec![(&FIXES, "")],
                extras: ", four pairs of projects and some patches",
                ..bare(include_str!("../../examples/fixes/eval.yaml"))
            },
            Self::Fresh => Kit {
                extras: " and cases from a new random seed",
                next: "run --dry-run",
                ..bare(include_str!("../../examples/init/fresh.yaml"))
            },
            Self::Review => Kit {
                folders: vec![
                    (&PROJECTS, "suites/projects"),
                    (&SUITE, "suites/starter"),
                    (&SCANS, "scans"),
                ],
                extras: ", some code and two scanners' logs",
                ..bare(include_str!("../../examples/init/review.yaml"))
            },
            Self::Triage => Kit {
                folders: vec![(&SUITE, "suites/starter")],
                extras: " and the starter suite",
                next: "run --dry-run",
                ..bare(include_str!("../../examples/init/triage.yaml"))
            },
        }
    }
}

pub(super) fn init(folder: &Path, example: Example, progress: &Progress) -> Result<Exit> {
    let Kit { config, folders, extras, next } = example.kit();
    let schema = format!("{:#}\n", Config::schema());
    let mut wanted: Vec<(PathBuf, &[u8])> =
        vec![(folder.join("eval.schema.json"), schema.as_bytes())];
    for (embedded, place) in folders {
        collect(embedded, &folder.join(place), &mut wanted);
    }
    wanted.push((folder.join("eval.yaml"), config.as_bytes()));

    let differs =
        |(path, bytes): &&(PathBuf, &[u8])| fs::read(path).is_ok_and(|there| there != *bytes);
    if let Some((path, _)) = wanted.iter().rev().find(differs) {
        let problem = "it already exists, so nothing was written; name a new folder";
        return Err(Error::in_file(path, problem));
    }
    if let Example::Fresh = example {
        generate::write(&Recipe::private(), &folder.join("fresh"), progress)?;
    }
    let ignore = folder.join(".gitignore");
    wanted.extend((!ignore.exists()).then_some((ignore, &b".env\n/results\n"[..])));
    for (path, bytes) in wanted {
        files::replace(&path, |file| file.write_all(bytes))?;
    }
    let folder = shell_words::quote(&folder.to_string_lossy()).into_owned();
    let enter = if folder == "." { String::new() } else { format!("cd {folder} && ") };
    progress.say(&format!("Wrote eval.yaml{extras}.\nNext: {enter}vulneval {next}"));
    Ok(Exit::Complete)
}

/// Leaves out what tools drop into a checkout, such as locks and caches.
fn collect(embedded: &Dir<'static>, into: &Path, found: &mut Vec<(PathBuf, &[u8])>) {
    for entry in embedded.entries() {
        let name = files::name_of(entry.path());
        match entry {
            _ if name.starts_with('.') || name == "__pycache__" => {}
            DirEntry::Dir(inner) => collect(inner, into, found),
            DirEntry::File(file) => found.push((into.join(file.path()), file.contents())),
        }
    }
}
