//! Everything that a run reads and checks before it asks or scores anything.

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::fixes::{self, Verifiers};
use super::model::{self, Model};
use super::scoring::Scoring;
use super::{Eval, load, results, triage};
use crate::case::{Pool, Run, Settings};
use crate::cassette::Key;
use crate::dataset::Dataset;
use crate::dataset::alerts::AlertLog;
use crate::dataset::projects::trees::TreeScope;
use crate::error::Result;
use crate::fix::suite::Bench;
use crate::progress::Progress;
use crate::strategy::prompt::Mode;
use crate::sync::in_order;

pub(crate) struct Plan<'a> {
    pub(super) eval: &'a Eval,
    pub(super) progress: &'a Progress,
    /// The selected targets as models see them, with the scans of the config's result files.
    pub(super) run: Run,
    pub(super) verifiers: Arc<Verifiers>,
    /// Under `--verify-fixes`, where the projects are built and tested.
    pub(super) bench: Option<Bench>,
    /// The folders from which a command could learn the labels or earlier answers.
    pub(super) private: Vec<PathBuf>,
    /// What is left of the dataset once its targets are taken: where its projects' files are.
    pub(super) dataset: Dataset,
    /// In triage, the logs that the cases come from.
    pub(super) alert_logs: Vec<AlertLog>,
    pub(super) scoring: Scoring,
    pub(super) models: Vec<Model>,
    /// Whether the findings become candidates to rule on.
    pub(super) is_reviewed: bool,
    /// The evaluation in which the review's judge is asked.
    pub(super) judge: Option<Eval>,
}

impl<'a> Plan<'a> {
    pub fn new(eval: &'a Eval, progress: &'a Progress) -> Result<Self> {
        let (config, options) = (&eval.config, &eval.options);
        let mut dataset = load::dataset(eval, progress)?;
        let alert_logs = triage::take_alerts(eval, &mut dataset, progress)?;
        let pairs = fixes::take_flaws(&mut dataset, config.task())?;
        let models = model::all(eval, Mode::of(config.task(), &dataset.targets))?;
        let cases = dataset.cases();
        for model in &models {
            progress.warn_all(model.check_prompt(&cases)?);
        }
        let imported = results::import(eval, &models, &dataset, progress)?;
        let names = models.iter().map(|m| &*m.name).chain(imported.iter().map(|i| &*i.name));
        let scoring = Scoring::new(eval, &dataset.targets)?;
        scoring.validate_gates(config, &names.collect::<Vec<_>>())?;

        let is_reviewed = eval.is_reviewed(&dataset.targets);
        let needs_files = !models.is_empty() || is_reviewed || fixes::need_files(eval, &dataset);
        let wanted = if needs_files { TreeScope::All } else { TreeScope::Folders };
        let selected_cwes = load::prepare(eval, &mut dataset, wanted, progress)?;
        let settings = Settings { selected_cwes, ..load::settings(eval, &dataset) };
        let verifiers = Verifiers::load(eval, &mut dataset, &pairs, progress)?;
        let private = load::private_folders(eval, &dataset);
        let bench = || Bench::new(config.folder(), private.clone(), &verifiers.suites);
        let bench = options.verify_fixes.then(bench).transpose()?;
        let (weaknesses, targets) = (config.weaknesses.clone(), dataset.take_targets());
        let mut run = Run { settings, weaknesses, targets, ..Run::default() };
        let scans = imported.into_iter().map(|scanner| scanner.into_scan(&run, progress));
        run.scans = scans.collect::<Result<_>>()?;
        let plan = Self {
            eval,
            progress,
            run,
            verifiers: verifiers.into(),
            bench,
            alert_logs,
            private,
            dataset,
            scoring,
            models: Vec::new(),
            is_reviewed,
            judge: eval.of_judge().filter(|_| is_reviewed),
        };
        // A judge that cannot be asked is refused before any scanner is paid.
        plan.round_on(&plan.run, &Pool::default())?;
        plan.with_models(models)
    }

    /// A plan for other targets in the same projects, still without models.
    pub(super) fn on_targets<'b>(&'b self, eval: &'b Eval, run: Run) -> Plan<'b> {
        Plan {
            eval,
            progress: self.progress,
            run,
            verifiers: self.verifiers.clone(),
            bench: None,
            private: self.private.clone(),
            dataset: self.dataset.clone(),
            alert_logs: Vec::new(),
            scoring: Scoring::default(),
            models: Vec::new(),
            is_reviewed: false,
            judge: None,
        }
    }

    /// Adds those of the models that the options choose, each with its first questions' keys.
    pub(super) fn with_models(mut self, models: Vec<Model>) -> Result<Self> {
        if let Some(target) = self.run.targets.first() {
            model::check_distinct(self.eval, &models, target)?;
        }
        let chosen = &self.eval.options.models;
        for mut model in models {
            if chosen.is_empty() || chosen.iter().any(|name| model.is_called(name)) {
                model.first_keys = self.first_keys(&model)?;
                self.warn_of_refusals(&model);
                self.models.push(model);
            }
        }
        Ok(self)
    }

    /// A target's name, as recordings and messages give it.
    pub(super) fn id(&self, target: usize) -> &str {
        &self.run.targets[target].id
    }

    fn warn_of_refusals(&self, model: &Model) {
        for target in &self.run.targets {
            if let Some(refusal) = model.prompt.refusal(target.input()) {
                let (name, id, why) = (&model.name, &target.id, refusal.reply);
                self.progress.warn(format!("{name}: project {id} counts as refused: {why}"));
            }
        }
    }

    /// Renders every first question now, so that a faulty template is found before any spending.
    fn first_keys(&self, model: &Model) -> Result<Vec<Vec<Key>>> {
        let keys_of = |target| {
            let question = model.first_question(target, 1)?;
            Ok(question.map_or(Vec::new(), |question| question.keys(self.eval.config.samples)))
        };
        in_order(self.run.targets.par_iter().map(keys_of))
    }
}
