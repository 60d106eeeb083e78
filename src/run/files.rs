//! Scoring result files on their own, with no config, key or cassette.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Outcome;
use super::scoring::Scoring;
use crate::case::cwe::Weaknesses;
use crate::case::{self, Run, Settings, Target, Task};
use crate::dataset::projects::trees::TreeOptions;
use crate::dataset::{self, Columns, Layout, LoadOptions};
use crate::disk::files;
use crate::error::{Error, Result};
use crate::import::own::{is_of_empty_run, results_at};
use crate::import::{self, Import, ImportOptions, PathPattern};
use crate::note::NoteCode;
use crate::progress::Progress;
use crate::provider::Env;
use crate::provider::secrets::OwnKeys;
use crate::score::Rule;
use crate::text::sentence;

#[derive(Default)]
pub(crate) struct FileOptions {
    pub labels: Option<PathBuf>,
    pub weaknesses: Option<PathBuf>,
    pub language: Option<String>,
    pub by: Vec<String>,
    pub rule: Option<Rule>,
    pub rank_by: Option<String>,
    pub is_partial: bool,
}

pub(crate) fn score_files(
    paths: &[PathBuf],
    options: FileOptions,
    progress: &Progress,
) -> Result<Outcome> {
    if let Some(path) = options.labels.iter().find(|path| !path.exists()) {
        return Err(Error::input(files::not_found(path)));
    }
    let labels = options.labels.clone().unwrap_or_default();
    let dataset = if labels.is_dir() { &labels } else { files::folder_of(&labels) };
    let (weaknesses, by) = (&Weaknesses::load(options.weaknesses.as_deref())?, &options.by);
    let load_options = LoadOptions {
        columns: &Columns::default(),
        pairs: None,
        language: None,
        by,
        show: &[],
        filter: None,
        weaknesses,
    };
    let (mut targets, mut layout) = (Vec::new(), None);
    if let Some(path) = &options.labels {
        let mut labels = dataset::labels(path, load_options)?;
        labels.read_trees(TreeOptions::for_scoring(), progress)?;
        (targets, layout) = (labels.take_targets(), Some(labels.layout));
    }

    let (cases, projects) = (&case::cases(&targets), &case::projects(&targets));
    let language = options.language.as_deref().map(case::language_named);
    let known = ImportOptions {
        task: Task::Find,
        targets: &targets,
        cases,
        projects,
        weaknesses,
        by,
        language: language.as_deref(),
        name: None,
    };
    let mut scanners = Vec::new();
    let is_empty = |path: &PathBuf| is_of_empty_run(&results_at(path.clone()));
    let are_all_empty = paths.iter().all(is_empty);
    for path in paths {
        if is_empty(path) && !are_all_empty {
            progress.warn(format!("{} holds no rows, and is passed over", path.display()));
            continue;
        }
        let pattern = PathPattern { written: path, folder: Path::new(""), dataset };
        let found = import::read(pattern, known)?;
        scanners.extend(found.ok_or_else(|| Error::input(pattern.not_found(projects)))?);
    }
    import::tell_apart(&mut scanners)?;
    for scanner in &mut scanners {
        scanner.settle_gaps(&targets, options.is_partial);
        scanner.warn_if_untyped(known, progress);
    }

    let mut settings = settings(&scanners, layout);
    settings.weaknesses = weaknesses.extension.clone().or(settings.weaknesses);
    // Labels from `--labels` lack the columns that the stored run was broken down by.
    if layout.is_some() || !by.is_empty() {
        settings.by.clone_from(by);
    }
    if settings.task == Task::Triage {
        settings.alerts.get_or_insert_with(|| files::name_of(&paths[0]));
    }
    if layout.is_none() {
        targets = import::targets_of(&scanners)?;
        if !targets.is_empty() {
            dataset::fill_columns(&mut targets, &settings.by)?;
        }
    }
    if lack_their_flaws(&targets) {
        let warning = "rows do not say which of a project's alerts are on one flaw, so each counts \
                       as a flaw of its own; score the output folder";
        let note = NoteCode::ResultsDoubtful.note(sentence(warning));
        if !settings.notes.contains(&note) {
            settings.notes.push(note);
        }
        progress.warn(warning.to_owned());
    }
    if let Some(language) = language {
        keep_language(&mut targets, &language)?;
        settings.digest = None;
    }
    // The first file that saw a target's code says what the others must have seen.
    let digests: HashMap<&str, &String> =
        scanners.iter().rev().flat_map(|scanner| scanner.digests(&settings)).collect();
    for target in &mut targets {
        target.digest = digests.get(&*target.id).copied().cloned().or(target.digest.take());
    }
    settings.unfetched.retain(|id| targets.iter().all(|target| target.id != *id));

    let weaknesses = Weaknesses::with(&paths[0], settings.weaknesses.clone())?.into();
    let mut run = Run { settings, weaknesses, targets, ..Run::default() };
    // A review holds only for its own run, with its own labels.
    if let ([path], None) = (paths, layout)
        && scanners[0].path == results_at(path.clone())
    {
        run.pool = scanners[0].pool.take();
    }
    if scanners.iter().any(|scanner| scanner.pool.is_some()) && layout.is_none() {
        let advice = "to review joined runs, name them under `results` in a config";
        progress.warn(format!("a review holds only for its own run, and is left out; {advice}"));
    }
    let scans = scanners.into_iter().map(|scanner| scanner.into_scan(&run, progress));
    run.scans = scans.collect::<Result<_>>()?;
    let scoring = Scoring::of_stored(&run, options.rule, options.rank_by)?;
    let summary = scoring.score(&mut run, progress, |_| Ok(()))?;
    let (alert_logs, models, warnings) = Default::default();
    let own_keys = OwnKeys::new(&Env::load(Path::new(".")).unwrap_or_default(), &[]);
    Ok(Outcome { summary, run, own_keys, alert_logs, stop: None, baseline: None, models, warnings })
}

/// Those of the files' own runs, if they have any. `layout` is that of `--labels`.
fn settings(scanners: &[Import], layout: Option<Layout>) -> Settings {
    let tolerance = layout.map_or(case::USUAL_TOLERANCE, Layout::tolerance);
    let own =
        import::settings_of(scanners).unwrap_or(Settings { tolerance, ..Settings::default() });
    match layout {
        None => own,
        Some(layout) => Settings {
            is_realvuln: layout == Layout::RealVuln,
            tolerance: own.tolerance,
            rank_by: own.rank_by,
            prevalence: own.prevalence,
            weaknesses: own.weaknesses,
            view: own.view,
            context: own.context,
            unfetched: own.unfetched,
            ..Settings::default()
        },
    }
}

/// Whether several real alerts are not known by the flaw that they fit.
fn lack_their_flaws(targets: &[Target]) -> bool {
    let alerts = targets.iter().filter(|target| target.alert().is_some()).flat_map(Target::cases);
    alerts.filter(|alert| alert.vulnerable && alert.flaw.is_none()).count() > 1
}

fn keep_language(targets: &mut Vec<Target>, language: &str) -> Result<()> {
    for label in targets.iter_mut().flat_map(|target| &mut target.labels) {
        label.is_unselected |= label.language.as_deref() != Some(language);
    }
    targets.retain(|target| target.cases().next().is_some());
    match targets.is_empty() {
        true => Err(Error::input(format!("--language: no case is in {language}"))),
        false => Ok(()),
    }
}
