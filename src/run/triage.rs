//! Triage in a run: making targets of the alerts.

use super::{Eval, load};
use crate::case::{self, Finding, Label};
use crate::dataset::alerts::{AlertFit, AlertLog};
use crate::dataset::projects::trees::TreeScope;
use crate::dataset::{self, Dataset};
use crate::error::Result;
use crate::import::PathPattern;
use crate::note::NoteCode;
use crate::progress::Progress;
use crate::score::{Judge, Rule};
use crate::text::count;

/// Returns the logs, of which there are none without `dataset.alerts`.
pub(super) fn take_alerts(
    eval: &Eval,
    dataset: &mut Dataset,
    progress: &Progress,
) -> Result<Vec<AlertLog>> {
    let config = &eval.config;
    let Some(written) = &config.dataset.alerts else { return Ok(Vec::new()) };
    let (folder, root) = (config.resolve(""), dataset.root.clone());
    let pattern = PathPattern { written, folder: &folder, dataset: &root };
    let not_found =
        config.error("dataset.alerts", pattern.not_found(&case::projects(&dataset.targets)));
    let projects = dataset.targets.len();
    let mut logs = dataset.read_logs(pattern)?.ok_or(not_found)?;
    let unlogged = projects - dataset.targets.len();
    dataset.read_trees(load::tree_options(config, TreeScope::All), progress)?;

    let tolerance = config.dataset.tolerance.unwrap_or(dataset.layout.tolerance());
    let judge = Judge { weaknesses: &config.weaknesses, tolerance };
    let fits = |label: &Label, finding: &Finding| {
        if judge.is_about(label, finding) {
            AlertFit::Yes
        } else if judge.fits(label, finding, Rule::Any) && judge.cwes(finding).is_empty() {
            AlertFit::Unknown
        } else {
            AlertFit::No
        }
    };
    // This setting gives the released prompts, which kept every step's message.
    let reveals_all = config.dataset.reveal().iter().any(|pattern| pattern == "*");
    dataset.take_alerts(&mut logs, &fits, reveals_all)?;
    if unlogged > 0 {
        let words = format!("Left out as having no log: {}.", count(unlogged, "project"));
        dataset.notes.push(NoteCode::LogsMissing.note(words));
    }
    if dataset.targets.is_empty() {
        let why: Vec<&str> = dataset.notes.iter().map(|note| &*note.text).collect();
        let problem = format!("there is no alert to triage. {}", why.join(" "));
        return Err(config.error("dataset.alerts", problem.trim_end()));
    }
    dataset::fill_columns(&mut dataset.targets, eval.by())?;
    Ok(logs)
}
