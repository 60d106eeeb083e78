//! From the config's `dataset` to the targets of a run, and its settings.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::Eval;
use crate::case::cwe::Cwe;
use crate::case::{Case, Settings, Target, Task};
use crate::config::Config;
use crate::dataset::projects::folders::Folders;
use crate::dataset::projects::own::OwnPaths;
use crate::dataset::projects::trees::{TreeOptions, TreeScope};
use crate::dataset::{self, Checkout, Dataset, DatasetPath, Layout, LoadOptions, leaks, view};
use crate::disk::files;
use crate::error::Result;
use crate::formats::yaml;
use crate::note::NoteCode;
use crate::progress::Progress;
use crate::text::sentence;

/// Every label of the dataset, fetched if need be.
pub(super) fn dataset(eval: &Eval, progress: &Progress) -> Result<Dataset> {
    let (config, dataset) = (&eval.config, &eval.config.dataset);
    let base = match checkout(eval) {
        Some(checkout) => checkout.folder(|| progress.say("Fetching the dataset, once…"))?,
        None => config.resolve(""),
    };
    let location = match dataset.paths() {
        [] => DatasetPath::One(base),
        paths => {
            DatasetPath::find(&base, paths).map_err(|why| config.error("dataset.path", why))?
        }
    };
    let options = LoadOptions {
        columns: &dataset.columns,
        pairs: dataset.pairs,
        language: dataset.language.as_deref(),
        by: eval.by(),
        show: dataset.show(),
        filter: config.filter.as_deref(),
        weaknesses: &config.weaknesses,
    };
    let labels = dataset.labels.as_ref().map(|path| config.resolve(path));
    let mut loaded = match dataset.projects() {
        [] => dataset::load(&location, options)?,
        written => Folders::find(&config.path, written)
            .map_err(|why| config.error("dataset.projects", why))?
            .load(labels.as_deref(), options)?,
    };
    let has_projects = loaded.targets.iter().any(Target::is_whole_project);
    if has_projects {
        loaded.withhold(own_paths(config));
    }
    let (key, problem) = match has_projects {
        true if dataset.context => ("context", "is for single files; a project has its helpers"),
        false if !dataset.hide().is_empty() => ("hide", "is for projects, and these are files"),
        _ => return Ok(loaded),
    };
    Err(config.error(&format!("dataset.{key}"), format!("`{key}` {problem}")))
}

fn checkout(eval: &Eval) -> Option<Checkout> {
    let dataset = &eval.config.dataset;
    let from_git = dataset.git.as_ref().zip(dataset.rev.as_ref());
    let from_git = from_git.map(|(url, rev)| Checkout::new(url, rev, eval.config.folder()));
    from_git.or(dataset.name.map(|name| name.checkout()))
}

/// Narrows the dataset to the run's cases, reads their projects, and applies the view. Returns
/// the weaknesses that the selection is limited to.
pub(super) fn prepare(
    eval: &Eval,
    dataset: &mut Dataset,
    wanted: TreeScope,
    progress: &Progress,
) -> Result<Vec<Cwe>> {
    let (config, options, total) = (&eval.config, &eval.options, dataset.cases().len());
    let selected_cwes = dataset.selected_cwes(&options.selection);
    dataset.select(&options.selection)?;
    let view = config.view();
    // A result file's fixes are made on the real source, and `build` gets it too.
    let needs_real_source = !config.results.is_empty() || !config.dataset.commands().is_empty();
    if needs_real_source && view != view::View::Raw {
        let files = dataset.targets.iter_mut().filter_map(|target| target.subject.file_mut());
        files.for_each(|file| file.real = Some(file.source.clone()));
    }
    let mut warnings =
        view::apply(&mut dataset.targets, view, config.dataset.context, &dataset.root)?;
    // Under `task: fix` a scanner is told the label, so nothing can give it away.
    let is_label_secret = config.task() != Task::Fix;
    if is_label_secret {
        warnings.extend(leaks::contradictions(&dataset.cases()));
        warnings.extend(leaks::telling_columns(&dataset.cases(), config.dataset.show()));
    } else {
        warnings.clear();
    }
    if let Some(shard) = options.shard {
        dataset.keep_shard(shard);
    }
    dataset.read_trees(tree_options(config, wanted), progress)?;
    if wanted == TreeScope::All && is_label_secret {
        warnings.extend(view::giveaways(&dataset.cases(), view, &config.weaknesses));
    }
    dataset.notes.extend(warnings.iter().map(|text| NoteCode::DatasetWarning.note(sentence(text))));
    progress.warn_all(std::mem::take(&mut dataset.warnings));
    progress.warn_all(warnings);

    let chosen = dataset.cases().len();
    if chosen < total {
        let text = format!("This run has {chosen} of the dataset's {total} cases.");
        dataset.notes.push(NoteCode::CasesSelected.note(text));
    }
    let mut labels = dataset.targets.iter().flat_map(|target| &target.labels);
    if selected_cwes.is_empty() && labels.any(|label| label.is_unselected) {
        dataset.notes.push(NoteCode::LowerBound.note(
            "Only some labels of these projects are chosen, yet every unlabelled finding counts \
             against located precision and F1, whatever its weakness; compare TPR too.",
        ));
    }
    if let Some(files) = dataset.unseen.passed_over().filter(|_| wanted == TreeScope::All) {
        dataset.notes.push(NoteCode::FilesWithheld.note(format!("No model was shown {files}.")));
    }
    Ok(selected_cwes)
}

/// Lets the page show the sources of projects that were fetched earlier.
pub(super) fn attach_cached(config: &Config, dataset: &mut Dataset, progress: &Progress) {
    if let Err(error) = dataset.read_trees(tree_options(config, TreeScope::Cached), progress) {
        progress.warn(error.to_string());
    }
}

pub(super) fn tree_options(config: &Config, wanted: TreeScope) -> TreeOptions<'_> {
    let dataset = &config.dataset;
    TreeOptions { wanted, hide: dataset.hide(), reveal: dataset.reveal(), view: config.view() }
}

/// The configs beside this one count too. They may share its recordings, so all must see one tree.
fn own_paths(config: &Config) -> OwnPaths {
    let paths = files::list(config.folder()).unwrap_or_default().into_iter();
    let paths = paths.filter(|path| yaml::has_ending(path));
    let read = |path: PathBuf| {
        let mut other: Config = yaml::read(&path).ok()?;
        other.path = path;
        // Other tools have a `dataset` key too.
        (!other.models.is_empty() || !other.results.is_empty()).then_some(other)
    };
    let others: Vec<Config> = paths.filter_map(read).collect();
    let mut patterns: Vec<PathBuf> = vec!["providers/*.yaml".into(), "providers/*.yml".into()];
    let mut plain = Vec::new();
    for config in others.iter().chain([config]) {
        // The first ruling adds a line to this file.
        let attributes = config.rulings().with_file_name(".gitattributes");
        plain.extend([config.path.clone(), config.cassettes(), config.rulings(), attributes]);
        plain.extend(config.dataset.labels.iter().map(|path| config.resolve(path)));
        patterns.extend(config.results.iter().map(|results| results.path.clone()));
        patterns.extend(config.dataset.alerts.clone());
    }
    OwnPaths { plain, patterns, folder: config.resolve("") }
}

/// How a run on the chosen targets is scored, and what it is about.
pub(super) fn settings(eval: &Eval, chosen: &Dataset) -> Settings {
    let (config, dataset) = (&eval.config, &eval.config.dataset);
    let path = dataset.git.as_ref().or(dataset.paths().first()).map(Path::new);
    let name = dataset.name.map(|name| name.name().to_owned());
    Settings {
        task: config.task(),
        tolerance: dataset.tolerance.unwrap_or(chosen.layout.tolerance()),
        is_realvuln: chosen.layout == Layout::RealVuln,
        by: eval.by().to_vec(),
        rank_by: config.rank_by.clone(),
        prevalence: config.prevalence,
        dataset: name.or(path.map(files::name_of)).filter(|name| !name.is_empty()),
        digest: Some(digest(&chosen.cases())),
        view: Some(config.view().name().to_owned()),
        context: dataset.context,
        alerts: dataset.alerts.as_deref().map(files::name_of),
        weaknesses: config.weaknesses.extension.clone(),
        unfetched: chosen.unfetched.clone(),
        notes: chosen.notes.clone(),
        ..Settings::default()
    }
}

fn digest(cases: &[Case]) -> String {
    let mut digest = Sha256::new();
    let mut add = |part: &str| {
        digest.update(format!("{}:", part.len()));
        digest.update(part);
    };
    for case in cases {
        let cwes: Vec<String> = case.cwes.iter().map(ToString::to_string).collect();
        let label = format!("{} {} {}", case.vulnerable, case.category, cwes.join(" "));
        let code = case.subject();
        let parts = [&case.id, &label, code.source(), code.context()];
        parts.into_iter().chain(code.project_id()).for_each(&mut add);
        case.places.iter().for_each(|place| add(&place.to_string()));
    }
    hex::encode(digest.finalize())
}

/// The folders from which a command could learn the labels or earlier answers.
pub(super) fn private_folders(eval: &Eval, dataset: &Dataset) -> Vec<PathBuf> {
    let mut folders = dataset.private_folders();
    folders.extend(eval.config.dataset.labels.iter().map(|path| eval.config.resolve(path)));
    folders.extend(checkout(eval).and_then(|checkout| checkout.local()));
    folders.extend([eval.config.folder().to_owned(), eval.config.cassettes()]);
    folders
}
