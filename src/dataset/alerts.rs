//! Triage: a scanner's alerts become the targets, and the dataset's labels say which are real.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::Dataset;
use super::projects::withheld::is_withheld;
use crate::case::{self, Case, Finding, Focus, Label, Project, ShownAlert, Subject, Target};
use crate::error::{Error, Result};
use crate::formats::table::Table;
use crate::import::log::{Alert, Ending, KnownPaths, Location, Log};
use crate::import::{CaseFiles, PathPattern};
use crate::note::{Note, NoteCode};
use crate::text::count;

/// One of the scanner's logs, kept so that it can be written again with a model's dismissals.
pub(crate) struct AlertLog {
    pub project: Option<Arc<Project>>,
    pub path: PathBuf,
    pub text: String,
    pub log: Log,
    /// The id of the case that an alert became, by the indexes of its run and its result.
    pub cases: HashMap<(usize, usize), String>,
}

/// Whether an alert is at a label's place and of its weakness.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AlertFit {
    Yes,
    /// It is at the place, but names no weakness.
    Unknown,
    No,
}

type Fits<'a> = &'a dyn Fn(&Label, &Finding) -> AlertFit;

/// Why an alert becomes no case.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum LeftOut {
    Unlabelled,
    Suppressed,
    Unseen,
    Untyped,
}

impl Dataset {
    /// Reads the logs, and drops the projects that have none. `None` if there is no such file.
    pub fn read_logs(&mut self, pattern: PathPattern<'_>) -> Result<Option<Vec<AlertLog>>> {
        let is_one = !pattern.is_for_each_project();
        let found = match &case::projects(&self.targets)[..] {
            [] => vec![(None, if is_one { pattern.files("")? } else { Vec::new() })],
            [_, _, ..] if is_one => {
                let problem = "each project needs its own alerts; put {project} in the path";
                return Err(Error::in_file(&pattern.path(), problem));
            }
            all => pattern.files_of(all)?.into_iter().map(|(p, paths)| (Some(p), paths)).collect(),
        };
        let mut logs = Vec::new();
        for (project, paths) in found {
            match &paths[..] {
                [] => return Ok(None),
                [path] => logs.push(AlertLog::read(path, project)?),
                [path, other, ..] => {
                    let problem = format!("`alerts` matches it and {}; name one", other.display());
                    return Err(Error::in_file(path, problem));
                }
            }
        }
        let logged: HashSet<_> = logs.iter().map(|l| l.project.as_ref().map(|p| &*p.id)).collect();
        self.targets.retain(|target| logged.contains(&target.subject.project_id()));
        Ok(Some(logs).filter(|logs| !logs.is_empty()))
    }

    /// Replaces the targets with one for each alert that their labels can judge. The projects' files
    /// must be read. Unless `reveals_all`, a flow says nothing of its steps in withheld files.
    pub fn take_alerts(
        &mut self,
        logs: &mut [AlertLog],
        fits: Fits<'_>,
        reveals_all: bool,
    ) -> Result<()> {
        let labelled = std::mem::take(&mut self.targets);
        let labels = case::cases(&labelled);
        let by_project =
            labels.iter().into_group_map_by(|it| it.subject().project_id().unwrap_or_default());
        let (mut left_out, mut filtered_out) = (BTreeMap::new(), HashSet::new());
        let (mut targets, mut uses) = (Vec::new(), HashMap::<String, usize>::new());
        for AlertLog { project, path, log, cases, .. } in logs {
            let files = CaseFiles::new(if project.is_none() { &labels } else { &[] });
            match project.as_deref().map(|project| (project, project.tree.get())) {
                None => log.relocate(&files.known),
                Some((project, Some(tree))) => {
                    let paths = tree.files().map(|(path, _)| path);
                    log.relocate(&KnownPaths::new(paths).of_project(&project.id));
                    project.folder.iter().for_each(|folder| log.count_lines_in(folder));
                    // A step's message often quotes its code.
                    let alerts = log.runs.iter_mut().flat_map(|run| &mut run.alerts);
                    (alerts.flat_map(|alert| &mut alert.flow))
                        .filter(|step| !reveals_all && is_withheld(Some(tree), &step.file))
                        .for_each(|step| step.message.clear());
                }
                // It could not be fetched, which the run says.
                Some((_, None)) => continue,
            }
            if log.ending() != Ending::Clean {
                let on = project.as_ref().map(|p| format!(" on {}", p.id)).unwrap_or_default();
                let text = format!("The scanner reports an error{on}, so alerts may be lacking.");
                self.notes.push(NoteCode::ToolFailed.note(text));
            }
            let own_labels = project.as_ref().and_then(|project| by_project.get(&*project.id));
            // An alert that fits no label passes the filter if anything in its project does.
            let is_project_out = match own_labels {
                Some(labels) => labels.iter().all(|label| self.filtered_out.contains(&label.id)),
                None => project.as_ref().is_some_and(|it| self.origins[&it.id].is_filtered_out),
            };
            let alerts = log.runs.iter().flat_map(|run| run.alerts.iter().map(|a| (run.index, a)));
            for (run, alert) in alerts {
                let near: Vec<(&Case, &Location)> = match project {
                    None => files.flagged_by(alert).map_err(|why| Error::in_file(path, why))?,
                    Some(_) => (own_labels.into_iter().flatten())
                        .flat_map(|label| alert.places().iter().map(move |place| (*label, place)))
                        .collect(),
                };
                let (mut target, label) = match target_of(alert, &near, project.as_ref(), fits) {
                    Ok(found) => found,
                    Err(why) => {
                        *left_out.entry(why).or_default() += 1;
                        continue;
                    }
                };
                let uses = uses.entry(target.id.clone()).and_modify(|uses| *uses += 1).or_insert(1);
                if *uses > 1 {
                    target.rename(format!("{}#{uses}", target.id));
                }
                if label.map_or(is_project_out, |label| self.filtered_out.contains(&label.id)) {
                    filtered_out.insert(target.id.clone());
                }
                cases.insert((run, alert.index), target.id.clone());
                targets.push(target);
            }
        }
        self.targets = case::gather(targets);
        self.filtered_out = filtered_out;
        self.notes.extend(left_out.into_iter().map(|(why, alerts)| why.note(alerts)));
        Ok(())
    }
}

impl AlertLog {
    fn read(path: &Path, project: Option<Arc<Project>>) -> Result<Self> {
        let source = Table::open(path)?;
        let (log, text) = (Log::of(&source)?, source.text().to_owned());
        Ok(Self { project, path: path.to_owned(), text, log, cases: HashMap::new() })
    }
}

impl LeftOut {
    fn note(self, alerts: usize) -> Note {
        let add_names = " List the scanner's rule ids under `names` in a `weaknesses` file.";
        let (why, advice) = match self {
            Self::Unlabelled => ("fitting no label", ""),
            Self::Suppressed => ("suppressed already", ""),
            Self::Unseen => ("lying in no file that a model may see", ""),
            Self::Untyped => ("lying at a flaw but naming no weakness", add_names),
        };
        let alerts = count(alerts, "alert");
        NoteCode::AlertsLeftOut.note(format!("Left out as {why}: {alerts}.{advice}"))
    }
}

/// The target for an alert, and the label of those `near` it that it fits best. The target has no
/// CWE of its own: keeping an alert counts, whatever weakness the answer names.
fn target_of<'a>(
    alert: &Alert,
    near: &[(&Case<'a>, &Location)],
    project: Option<&Arc<Project>>,
    fits: Fits<'_>,
) -> Result<(Target, Option<&'a Label>), LeftOut> {
    let fitting = |fit: AlertFit| {
        near.iter().copied().filter(move |(case, at)| fits(case, &alert.finding(at)) == fit)
    };
    let (best, at) = fitting(AlertFit::Yes).min_by_key(|(case, _)| !case.vulnerable).unzip();
    if best.is_none() && fitting(AlertFit::Unknown).any(|(case, _)| case.vulnerable) {
        // It may well be real, so not even a complete project can call it false.
        return Err(LeftOut::Untyped);
    } else if alert.is_suppressed {
        return Err(LeftOut::Suppressed);
    } else if best.is_none() && !project.is_some_and(|project| project.complete) {
        return Err(LeftOut::Unlabelled);
    }
    let tree = project.and_then(|project| project.tree.get());
    let is_seen = |at: &&Location| tree.is_none_or(|tree| tree.text(&at.file).is_some());
    let at = at.or(alert.places().first()).filter(is_seen).ok_or(LeftOut::Unseen)?;

    let subject = best.map(|case| case.subject().clone());
    let subject = subject.or(project.cloned().map(Subject::of_project)).unwrap_or_default();
    let blank = Label::default();
    let label = best.map_or(&blank, |case| case.label);
    let rule = [&alert.rule, &alert.title].into_iter().find(|name| !name.is_empty());
    let rule = rule.map_or(case::UNCATEGORISED, String::as_str);
    let start = project.map_or(label.id.clone(), |project| format!("{}:{}", project.id, at.file));
    // A line that vulneval worked out from an offset is not shown, since that would change keys.
    let stated_line = at.line.filter(|_| at.span.is_none());
    let line = at.line.map(|line| format!(":{line}")).unwrap_or_default();
    let shown = ShownAlert {
        rule: rule.to_owned(),
        message: alert.message.clone(),
        file: at.file.clone(),
        line: stated_line,
        cwes: alert.cwes.clone(),
        flow: alert.flow.iter().map(Location::step).collect(),
    };
    // On a project only real alerts may have a label, so nothing of it may decide what is shown.
    let language = match project {
        Some(_) => case::language_of(&at.file).map(str::to_owned),
        None => label.language.clone(),
    };
    let label = Label {
        id: format!("{start}{line}:{rule}"),
        vulnerable: label.vulnerable,
        flaw: label.vulnerable.then(|| label.id.clone()),
        category: rule.to_owned(),
        language,
        file: label.file.clone().filter(|_| project.is_none()),
        columns: label.columns.clone(),
        free: label.free.clone(),
        ..Label::default()
    };
    Ok((Target::of_label(label, subject, Focus::Alert(shown.into())), best.map(|case| case.label)))
}
