//! A run's fixes: what can judge them, and the verdicts.
//!
//! [`Verifiers`] holds the cases' checks and the projects' suites. [`assess`] takes each answer's fix
//! through the funnel and hands those that apply to them.

pub(super) mod assess;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;

use super::Eval;
use crate::case::{Case, FileRole, Label, Target, Task};
use crate::dataset::Dataset;
use crate::error::{Error, Result};
use crate::fix::check::Checks;
use crate::fix::suite::{Cause, Checkout, Commands, Suite, Suites};
use crate::progress::Progress;

pub(crate) struct Verifiers {
    pub checks: Checks,
    pub suites: Suites,
    /// The folder of the recorded verdicts.
    pub folder: PathBuf,
}

/// How many flaws each pair of projects fixes, by the ids of the two.
pub(super) type FlawsByPair = HashMap<(String, String), usize>;

/// Links each flaw to its fixed side, and under `task: fix` makes it a target. It must come before
/// any selection.
pub(super) fn take_flaws(dataset: &mut Dataset, task: Task) -> Result<FlawsByPair> {
    dataset.link_flaws();
    let flaws = dataset.cases().into_iter().filter_map(sides).counts();
    if task == Task::Fix {
        dataset.keep_flaws()?;
    }
    Ok(flaws)
}

fn sides(case: Case<'_>) -> Option<(String, String)> {
    Some((case.subject().project_id()?.to_owned(), case.fixed_in.clone()?))
}

/// Whether the run's fixes need the files of every project, even if no model is asked.
pub(super) fn need_files(eval: &Eval, dataset: &Dataset) -> bool {
    let has_commands = |case: &Case<'_>| commands_of(eval, *case).is_ok_and(|own| !own.is_empty());
    eval.config.task() == Task::Fix || dataset.cases().iter().any(has_commands)
}

fn commands_of(eval: &Eval, case: Case<'_>) -> Result<Commands> {
    let config = eval.config.dataset.commands();
    let (id, columns) = (case.subject().project_id().unwrap_or_default(), case.subject().free());
    let wrong = |problem: String| Error::input(format!("projects.csv: project {id:?}: {problem}"));
    let cell = |column: &str| columns.iter().find(|(name, _)| name.eq_ignore_ascii_case(column));
    let own = config.with_columns(|column| Some(cell(column)?.1)).map_err(wrong)?;
    // What its tests print is recorded, so a stranger's table must not choose what they can read.
    let is_fetched = eval.config.dataset.git.is_some();
    match own.needs.iter().find(|need| is_fetched && !config.needs.contains(need)) {
        Some(need) => {
            Err(wrong(format!("it needs {need:?}; to allow that, list it under `dataset.needs`")))
        }
        None => Ok(own),
    }
}

impl Verifiers {
    /// For the dataset's chosen cases, whose projects are read. It also gives each flaw that has a
    /// fixed side the maintainer's patch.
    pub fn load(
        eval: &Eval,
        dataset: &mut Dataset,
        pairs: &FlawsByPair,
        progress: &Progress,
    ) -> Result<Self> {
        let (task, folder) = (eval.config.task(), eval.config.cassettes().join("verdicts"));
        let needs = eval.config.dataset.commands().needs;
        let needs = Vec::from_iter(needs.iter().map(|need| eval.config.folder().join(need)));
        let mut checkouts = HashMap::<Option<String>, Arc<Checkout>>::new();
        let mut checkout = |project: Option<&str>| -> Result<Arc<Checkout>> {
            if let Some(known) = checkouts.get(&project.map(str::to_owned)) {
                return Ok(known.clone());
            }
            let listed = match project {
                Some(id) => dataset.checkout_of(id, progress)?,
                None => dataset.checkout_of_files(&needs)?,
            };
            Ok(checkouts.entry(project.map(str::to_owned)).or_insert(Arc::new(listed)).clone())
        };

        let (mut suites, mut patches) = (Vec::new(), BTreeMap::new());
        let is_fixable = |case: &Case<'_>| case.vulnerable && task != Task::Triage;
        for case in dataset.cases().into_iter().filter(is_fixable) {
            let mut commands = commands_of(eval, case)?;
            if case.check.is_some() {
                commands.test.clear();
            }
            let project = case.subject().project_id();
            let fixed =
                case.fixed_in.as_ref().filter(|_| task == Task::Fix || !commands.test.is_empty());
            let fixed = fixed.map(|id| checkout(Some(id))).transpose()?;
            if let (Some(fixed), Some(tree)) = (&fixed, case.subject().tree()) {
                let is_new_source =
                    |path: &str| !tree.exists(path) && FileRole::of(path) == FileRole::Source;
                let is_shown = |path: &str| {
                    tree.text(path).is_some() && FileRole::of(path) != FileRole::Test
                        || is_new_source(path)
                };
                patches.insert(case.id.clone(), checkout(project)?.diff(fixed, is_shown)?);
            }
            if commands.is_empty() {
                continue;
            }
            suites.push(Suite {
                case: case.id.clone(),
                commands: Arc::new(commands),
                flawed: checkout(project)?,
                fixed: match sides(case).and_then(|pair| pairs.get(&pair)) {
                    Some(2..) => Err(Cause::SharedFix),
                    _ => fixed.ok_or(Cause::NoFixedSide),
                },
                file: match (&case.file, case.target.input().file()) {
                    (Some(file), _) => file.clone(),
                    (None, inline) => inline.map(|file| file.name()).unwrap_or_default(),
                },
                source: case.subject().real_text("").map(Into::into),
                places: case.places.iter().map(|place| place.file.clone()).collect(),
                tests_count: is_fair(case.label, task),
            });
        }
        let checks = Checks::load(&dataset.cases(), &dataset.root)?;
        labels(&mut dataset.targets)
            .for_each(|label| label.maintainers_patch = patches.remove(&label.id));
        Ok(Self { checks, suites: Suites::open(suites, &folder)?, folder })
    }
}

/// Only under `task: fix` is a scanner told the names that a flaw's tests demand.
fn is_fair(label: &Label, task: Task) -> bool {
    task == Task::Fix || label.interface.is_empty()
}

fn labels(targets: &mut [Target]) -> impl Iterator<Item = &mut Label> {
    targets.iter_mut().flat_map(|target| &mut target.labels)
}
