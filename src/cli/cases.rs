//! `vulneval cases`: checking datasets, and making them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::Subcommand;

use super::generate::{self, GenerateArgs};
use super::{Exit, commits, print, table};
use crate::case::{self, Project};
use crate::dataset::Dataset;
use crate::error::{Error, Result};
use crate::fix::check::{self, Proof};
use crate::fix::{indented, suite};
use crate::progress::Progress;
use crate::run::{Inspection, inspect};
use crate::text::{count, one_line};

#[derive(Debug, Subcommand)]
pub(super) enum CasesCommand {
    /// Load a dataset, check that its labels fit its files, and count its cases
    #[command(after_help = "\
Examples:
  vulneval cases check                  The dataset of eval.yaml
  vulneval cases check my-cases --prove")]
    Check {
        /// A dataset's table or folder, or a config [default: eval.yaml, or else this folder]
        path: Option<PathBuf>,
        /// Also run the checks and tests in a sandbox, and say what proves each label
        #[arg(long)]
        prove: bool,
    },
    /// Turn security fixes into pairs of projects, before and after, with labels to correct
    #[command(after_help = "Example:\n  vulneval cases from-commits fixes.csv --out past-fixes")]
    FromCommits {
        /// A table with `commit` (hashes or addresses), `git` (a URL or a path) unless the address
        /// tells it, and optionally `id` and `cwe`
        table: PathBuf,
        /// Where to write projects.csv and cases.csv, or add to them
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Make fresh pairs of programs from a seed, with checks that prove their labels
    #[command(after_help = "\
Examples:
  vulneval cases generate --seed \"$(openssl rand -hex 16)\" --pairs 200 --out fresh
  vulneval cases generate --seed trial --pairs 50 --depth 8 --files 6 --out deep")]
    Generate(GenerateArgs),
}

pub(super) fn run(command: CasesCommand, progress: &Progress) -> Result<Exit> {
    match command {
        CasesCommand::Check { path, prove } => {
            let usual = if Path::new("eval.yaml").exists() { "eval.yaml" } else { "." };
            check(path.as_deref().unwrap_or(Path::new(usual)), prove, progress)
        }
        CasesCommand::FromCommits { table, out } => commits::from_commits(&table, &out, progress),
        CasesCommand::Generate(args) => generate::run(&args, progress),
    }
}

fn check(path: &Path, prove: bool, progress: &Progress) -> Result<Exit> {
    let Inspection { dataset, proofs } = &inspect(path, prove, progress)?;
    let has_labels = dataset.targets.iter().any(|target| !target.labels.is_empty());
    print(if has_labels { describe(dataset) } else { describe_unlabelled(dataset) })?;
    let has_checks = dataset.cases().iter().any(|it| it.check.is_some());
    print(proofs.iter().map(|(case, proof)| describe_proof(case, proof)).collect::<String>())?;
    if prove && (has_checks || proofs.is_empty()) {
        self::prove(dataset, progress)?;
    }
    let are_proved = proofs.values().all(|it| it.cause.is_none() && it.builds != Some(false));
    Ok(if dataset.unfetched.is_empty() && are_proved { Exit::Complete } else { Exit::Incomplete })
}

fn prove(dataset: &Dataset, progress: &Progress) -> Result<()> {
    let cases = &dataset.cases();
    let Proof { proved, unchecked, wrong } = check::prove(cases, &dataset.root, progress)?;
    if unchecked == cases.len() {
        return Err(Error::input(
            "--prove has nothing to run: no case has a `check`, and `dataset` has no `test` or `build`",
        ));
    }
    let unchecked = if unchecked > 0 { format!("; {unchecked} have no check") } else { "".into() };
    print(format!("Proved {}{unchecked}.\n", count(proved, "label")))?;
    wrong.iter().for_each(|problem| progress.say(&problem.to_string()));
    match wrong.len() {
        0 => Ok(()),
        n => Err(Error::input(format!("the checks disagree with {}", count(n, "label")))),
    }
}

/// Which tests prove a flaw, or why none does.
fn describe_proof(case: &str, proof: &suite::Proof) -> String {
    const LISTED: usize = 10;
    let (tests, kept) = (&proof.proof_tests, count(proof.kept_tests.len(), "kept test"));
    let mut lines: Vec<String> = tests.iter().take(LISTED).map(|name| one_line(name)).collect();
    lines.extend((tests.len() > LISTED).then(|| format!("… and {} more", tests.len() - LISTED)));
    lines.push(proof.details.clone());
    let result = match (proof.builds, proof.cause) {
        (Some(false), _) => "its unchanged code does not build".to_owned(),
        (_, Some(cause)) => format!("not proved: {}", cause.words()),
        _ if tests.is_empty() => "it builds".to_owned(),
        _ => format!("{} and {kept}", count(tests.len(), "proof test")),
    };
    format!("{}: {result}.{}\n", one_line(case), indented(&lines.join("\n")))
}

fn describe_unlabelled(dataset: &Dataset) -> String {
    let projects = case::projects(&dataset.targets);
    let at = |project: &Project| {
        Some(format!("{} is at commit {}.\n", one_line(&project.id), project.revision.as_ref()?))
    };
    let revisions: String = projects.iter().filter_map(|project| at(project)).collect();
    format!("{revisions}{} with no labels, {}", count(projects.len(), "project"), shown(dataset))
}

fn shown(dataset: &Dataset) -> String {
    let projects = case::projects(&dataset.targets);
    let files = projects.iter().filter_map(|it| it.tree.get()).map(|it| it.files().len()).sum();
    let unseen = dataset.unseen.passed_over().map(|files| format!(" Passed over: {files}."));
    format!("with {} to show.{}\n", count(files, "file"), unseen.unwrap_or_default())
}

fn describe(dataset: &Dataset) -> String {
    let cases = &dataset.cases();
    let mut categories = BTreeMap::<&str, [usize; 2]>::new();
    for case in cases {
        categories.entry(&case.category).or_default()[usize::from(case.vulnerable)] += 1;
    }
    let row = |(name, [safe, flawed]): (&str, [usize; 2])| {
        [name.to_owned(), flawed.to_string(), safe.to_string()]
    };
    let rows = categories.into_iter().map(row).collect();
    let flawed = cases.iter().filter(|case| case.vulnerable).count();
    let mut labels_of_pair = BTreeMap::<&str, [usize; 2]>::new();
    for (case, pair) in cases.iter().filter_map(|case| Some((case, case.pair.as_deref()?))) {
        labels_of_pair.entry(pair).or_default()[usize::from(case.vulnerable)] += 1;
    }
    let (pairs, false_pairs): (Vec<_>, Vec<_>) =
        labels_of_pair.into_iter().partition(|(_, labels)| *labels == [1, 1]);
    let checks = match cases.iter().filter(|case| case.check.is_some()).count() {
        0 => String::new(),
        labels => format!(" and {} that a check can prove", count(labels, "label")),
    };
    let mut text = format!(
        "{}\n{}: {flawed} vulnerable and {} safe, with {}{checks}.\n",
        table(["Category", "Vulnerable", "Safe"], rows, 1),
        count(cases.len(), "case"),
        cases.len() - flawed,
        count(pairs.len(), "pair"),
    );
    if let Some((first, _)) = false_pairs.first() {
        text += &format!(
            "Not one vulnerable and one safe case: {} under `pair`, such as {first:?}.\n",
            count(false_pairs.len(), "name")
        );
    }
    if let projects @ 1.. = case::projects(&dataset.targets).len() {
        text += &format!("{}, {}", count(projects, "project"), shown(dataset));
    }
    text
}
