//! Everything that a run reads and checks before it asks or scores anything.

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::model::{self, Model};
use super::{Eval, gates, load, results};
use crate::case::cwe::Weaknesses;
use crate::case::{Case, Input, Project, Scan};
use crate::cassette::Key;
use crate::dataset::{Dataset, view};
use crate::fix::check::Checks;
use crate::strategy::prompt::Task;
use crate::support::error::Result;
use crate::support::progress::Progress;
use crate::support::text::sentence;

pub(crate) struct Plan<'a> {
    pub(super) eval: &'a Eval,
    pub(super) progress: &'a Progress,
    pub(super) weaknesses: Arc<Weaknesses>,
    pub(super) root: PathBuf,
    /// The selected cases, as models see them.
    pub(super) cases: Vec<Case>,
    /// The selected projects, sorted by id. Empty on a dataset of single files.
    pub(super) projects: Vec<Arc<Project>>,
    /// The labels of those projects that the selection leaves out. Findings may still match them.
    pub(super) unselected: Vec<Case>,
    pub(super) checks: Checks,
    pub(super) models: Vec<Model>,
    /// The config's result files.
    pub(super) imported: Vec<Scan>,
    pub(super) notes: Vec<String>,
}

impl<'a> Plan<'a> {
    pub fn new(eval: &'a Eval, progress: &'a Progress) -> Result<Self> {
        let (config, options) = (&eval.config, &eval.options);
        let extension = config.weaknesses.as_ref().map(|path| config.resolve(path));
        let weaknesses = Arc::new(Weaknesses::load(extension.as_deref())?);
        let Dataset { root, mut cases } = load::dataset(eval, &weaknesses, progress)?;
        let mut models = model::all(eval, &weaknesses, Task::of(&cases))?;
        for model in &models {
            progress.warn_all(model.check_prompt(&cases)?);
        }
        model::check_distinct(eval, &models, &cases[0].id, cases[0].input())?;
        let imported = results::import(eval, &models, (&root, &cases, &[]), &weaknesses, progress)?;
        let names = models.iter().map(|m| &*m.name).chain(imported.iter().map(|i| &*i.name));
        gates::validate(config, &names.collect::<Vec<_>>())?;

        let total = cases.len();
        options.selection.apply(&mut cases)?;
        let warnings = view::apply(&mut cases, config.dataset.view, config.dataset.context, &root)?;
        let mut notes: Vec<String> = warnings.iter().map(|text| sentence(text)).collect();
        progress.warn_all(warnings);
        cases.retain(|case| options.shard.is_none_or(|shard| shard.holds(case)));
        if cases.len() < total {
            notes.push(format!("This run has {} of the dataset's {total} cases.", cases.len()));
        }

        let is_wanted = |model: &Model| options.models.iter().any(|name| model.is_called(name));
        models.retain(|model| options.models.is_empty() || is_wanted(model));
        let imported = imported.into_iter().map(|scanner| scanner.into_scan(&cases, &[])).collect();
        let mut plan = Self {
            eval,
            progress,
            weaknesses,
            checks: Checks::load(&cases, &root)?,
            root,
            cases,
            projects: Vec::new(),
            unselected: Vec::new(),
            models: Vec::new(),
            imported,
            notes,
        };
        for mut model in models {
            model.first_keys = plan.first_keys(&model)?;
            plan.models.push(model);
        }
        Ok(plan)
    }

    /// How many inputs a model is asked about: one for each project, or else for each case.
    fn targets(&self) -> usize {
        if self.projects.is_empty() { self.cases.len() } else { self.projects.len() }
    }

    /// A target's name, as recordings and messages give it.
    pub(super) fn id(&self, target: usize) -> &str {
        self.projects.get(target).map_or_else(|| &self.cases[target].id, |project| &project.id)
    }

    pub(super) fn input(&self, target: usize) -> Input<'_> {
        self.projects.get(target).map_or_else(|| self.cases[target].input(), |p| p.input())
    }

    /// Renders every first question now, so that a faulty template is found before any spending.
    fn first_keys(&self, model: &Model) -> Result<Vec<Vec<Key>>> {
        let keys_of = |target| {
            let question = model.first_question(self.id(target), self.input(target), 1)?;
            Ok(question.map_or(Vec::new(), |question| question.keys(self.eval.config.samples)))
        };
        // Collected twice, so that the error is the first target's and not the fastest thread's.
        (0..self.targets()).into_par_iter().map(keys_of).collect::<Vec<_>>().into_iter().collect()
    }
}
