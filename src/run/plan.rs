//! Everything that a run reads and checks before it asks or scores anything.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::Eval;
use super::subject::{self, Subject};
use crate::case::{self, Case};
use crate::cassette::{Cassette, Key};
use crate::cwe::Weaknesses;
use crate::dataset::{self, Checkout, Dataset, Reading};
use crate::error::{Error, Result};
use crate::import::{self, Imported, Known};
use crate::progress::Progress;
use crate::scan::Scan;
use crate::summary::DatasetSummary;
use crate::text::sentence;
use crate::{files, view};

pub(crate) struct Plan<'a> {
    pub(super) eval: &'a Eval,
    pub(super) progress: &'a Progress,
    pub(super) weaknesses: Arc<Weaknesses>,
    pub(super) root: PathBuf,
    /// The selected cases, as models see them.
    pub(super) cases: Vec<Case>,
    pub(super) models: Vec<Planned>,
    /// The config's result files.
    pub(super) imported: Vec<Scan>,
    pub(super) notes: Vec<String>,
}

pub(super) struct Planned {
    pub subject: Subject,
    /// For each case, the key of each sample.
    pub keys: Vec<Vec<Key>>,
}

/// A request that has no recording.
#[derive(Debug, Clone, Copy)]
pub(super) struct Job {
    pub case: usize,
    pub sample: u32,
    pub key: Key,
}

impl<'a> Plan<'a> {
    pub fn new(eval: &'a Eval, progress: &'a Progress) -> Result<Self> {
        let (config, options) = (&eval.config, &eval.options);
        let extension = config.weaknesses.as_ref().map(|path| config.resolve(path));
        let weaknesses = Arc::new(Weaknesses::load(extension.as_deref())?);
        let mut subjects = subject::all(eval, &weaknesses)?;
        let Dataset { root, mut cases } = load_dataset(eval, &weaknesses, progress)?;
        subjects.iter().try_for_each(|subject| subject.prompt.check(&cases))?;
        subject::check_distinct(eval, &subjects, &cases[0])?;
        let imported = import_results(eval, &subjects, &cases, &weaknesses)?;

        let total = cases.len();
        options.selection.apply(&mut cases)?;
        let warnings = view::apply(&mut cases, config.dataset.view, config.dataset.context, &root)?;
        let mut notes: Vec<String> = warnings.iter().map(|text| sentence(text)).collect();
        progress.warn_all(warnings);
        cases.retain(|case| options.shard.is_none_or(|shard| shard.holds(case)));
        if cases.len() < total {
            notes.push(format!("This run has {} of the dataset's {total} cases.", cases.len()));
        }

        let is_wanted =
            |subject: &Subject| options.models.iter().any(|name| subject.is_called(name));
        subjects.retain(|subject| options.models.is_empty() || is_wanted(subject));
        let plan =
            |subject: Subject| Ok(Planned { keys: subject.keys(&cases, config.samples)?, subject });
        let models = subjects.into_iter().map(plan).collect::<Result<_>>()?;
        let imported = imported.into_iter().map(|scanner| scanner.into_scan(&cases)).collect();
        Ok(Self { eval, progress, weaknesses, root, cases, models, imported, notes })
    }

    /// Every key that the config uses.
    pub fn keys(&self) -> HashSet<Key> {
        self.models.iter().flat_map(|model| model.keys.iter().flatten()).copied().collect()
    }

    /// A model's cassette as it is now, and the distinct requests that it lacks.
    pub(super) fn open(&self, model: &Planned) -> Result<(Cassette, Vec<Job>)> {
        let mut cassette = Cassette::new(model.subject.folder.clone());
        self.progress.warn_all(cassette.refresh()?);
        let mut jobs: Vec<Job> = (model.keys.iter().enumerate())
            .flat_map(|(case, keys)| {
                keys.iter().zip(1..).map(move |(&key, sample)| Job { case, sample, key })
            })
            .filter(|job| !cassette.has(&job.key))
            .collect();
        if !jobs.is_empty() {
            let lacking = jobs.iter().map(|job| self.cases[job.case].id.as_str()).collect();
            cassette.rule_out_damage(&lacking, &self.keys())?;
        }
        let mut seen = HashSet::new();
        jobs.retain(|job| seen.insert(job.key));
        Ok((cassette, jobs))
    }

    pub(super) fn describe_dataset(&self) -> DatasetSummary {
        let dataset = &self.eval.config.dataset;
        let mut digest = Sha256::new();
        for case in &self.cases {
            let cwes: Vec<String> = case.cwes.iter().map(ToString::to_string).collect();
            let label = format!("{} {} {}", case.vulnerable, case.category, cwes.join(" "));
            for part in [&case.id, &label, &case.source, &case.context] {
                digest.update(format!("{}:", part.len()));
                digest.update(part);
            }
        }
        let path = dataset.git.as_ref().map(PathBuf::from).or_else(|| dataset.path.clone());
        let name = dataset.name.map(|edition| format!("owasp-{}", edition.language()));
        DatasetSummary {
            name: name.or(path.map(|path| files::name_of(&path))).filter(|name| !name.is_empty()),
            digest: Some(hex::encode(digest.finalize())),
            view: Some(dataset.view.name().to_owned()),
            context: dataset.context,
            ..DatasetSummary::default()
        }
    }
}

fn load_dataset(eval: &Eval, weaknesses: &Weaknesses, progress: &Progress) -> Result<Dataset> {
    let (config, dataset) = (&eval.config, &eval.config.dataset);
    let from_git = dataset.git.as_ref().zip(dataset.rev.as_ref()).map(|(url, rev)| {
        // git runs in the cache folder, so a local repository needs its full path.
        let local = config.resolve(url).canonicalize().ok();
        let url = local.map_or(url.clone(), |path| path.to_string_lossy().into_owned());
        Checkout { url, rev: rev.to_lowercase(), only: &[] }
    });
    let inside = dataset.path.clone().unwrap_or_default();
    let path = match from_git.or(dataset.name.map(|edition| edition.checkout())) {
        Some(checkout) => {
            checkout.folder(|| progress.say("Fetching the dataset, once…"))?.join(inside)
        }
        None => config.resolve(inside),
    };
    if !path.exists() {
        return Err(config.error("dataset.path", files::not_found(&path)));
    }
    let (columns, language) = (&dataset.columns, dataset.language.as_deref());
    let by = &eval.options.by;
    dataset::load(&path, Reading { columns, pairs: dataset.pairs, language, by, weaknesses })
}

/// Reads the config's result files, and checks the gates now that every scanner has a name.
fn import_results(
    eval: &Eval,
    subjects: &[Subject],
    cases: &[Case],
    weaknesses: &Weaknesses,
) -> Result<Vec<Imported>> {
    let config = &eval.config;
    let mut names: Vec<String> = subjects.iter().map(|subject| subject.name.clone()).collect();
    let mut imported = Vec::new();
    for (index, results) in config.results.iter().enumerate() {
        let refuse =
            |problem: String| -> Error { config.error(&format!("results.{index}"), problem) };
        let path = config.resolve(&results.path);
        if !path.exists() {
            return Err(refuse(files::not_found(&path)));
        }
        let language = results.language.as_deref().map(case::language_named);
        let known = Known { cases, weaknesses, by: &[], language: language.as_deref() };
        let scanners = import::read(&path, known)?;
        let is_alone = scanners.len() == 1;
        for mut scanner in scanners {
            if let Some(name) = &results.name {
                scanner.name =
                    if is_alone { name.clone() } else { format!("{name}/{}", scanner.name) };
            }
            if names.contains(&scanner.name) {
                let name = scanner.name;
                return Err(refuse(format!(
                    "two scanners are called {name:?}; give each its own `name`"
                )));
            }
            names.push(scanner.name.clone());
            imported.push(scanner);
        }
    }
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    for (index, gate) in config.expect.iter().enumerate() {
        gate.validate(&names)
            .map_err(|problem| config.error(&format!("expect.{index}"), problem))?;
    }
    Ok(imported)
}
