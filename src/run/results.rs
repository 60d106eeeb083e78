//! Reading the result files that a config names.

use std::sync::Arc;

use super::Eval;
use super::model::Model;
use crate::case::{self, Project};
use crate::dataset::Dataset;
use crate::error::{Error, Result};
use crate::import::{self, Import, ImportOptions, PathPattern};
use crate::progress::Progress;
use crate::text::shorten;

pub(super) fn import(
    eval: &Eval,
    models: &[Model],
    Dataset { root: dataset, targets, .. }: &Dataset,
    progress: &Progress,
) -> Result<Vec<Import>> {
    let (config, cases, projects) = (&eval.config, &case::cases(targets), &case::projects(targets));
    let mut names: Vec<String> = models.iter().map(|model| model.name.clone()).collect();
    let (folder, task, weaknesses) = (config.resolve(""), config.task(), &*config.weaknesses);
    let mut imported = Vec::new();
    for (index, results) in config.results.iter().enumerate() {
        let refuse = |problem: String| config.error(&format!("results.{index}"), problem);
        let pattern = PathPattern { written: &results.path, folder: &folder, dataset };
        let language = results.language.as_deref().map(case::language_named);
        let (language, name) = (language.as_deref(), results.name.as_deref());
        let options =
            ImportOptions { task, targets, cases, projects, weaknesses, by: &[], language, name };
        let scanners = import::read(pattern, options)?;
        if scanners.is_none() && eval.options.skips_absent_results {
            continue;
        }
        let scanners = scanners.ok_or_else(|| refuse(pattern.not_found(projects)))?;
        let is_alone = scanners.len() == 1;
        for mut scanner in scanners {
            if let Some(name) = &results.name {
                scanner.name =
                    if is_alone { name.clone() } else { format!("{name}/{}", scanner.name) };
            }
            if names.contains(&scanner.name) {
                let problem = format!("two scanners are called {:?}", scanner.name);
                return Err(refuse(format!("{problem}; give each its own `name`")));
            }
            if let Some(least) = results.min_severity {
                scanner.drop_below(least).map_err(|problem| refuse(problem.to_owned()))?;
            }
            if let Some(usd) = results.cost {
                if !is_alone {
                    return Err(refuse("`cost` is for one scanner, and this holds several".into()));
                }
                scanner.charge(usd, targets);
            }
            scanner.settle_gaps(targets, results.partial);
            if eval.is_reviewed(targets) {
                check_revisions(&scanner, projects)?;
            }
            scanner.warn_if_untyped(options, progress);
            names.push(scanner.name.clone());
            imported.push(scanner);
        }
    }
    Ok(imported)
}

/// The lines of a log of another commit would put the wrong code before the person who rules.
fn check_revisions(scanner: &Import, projects: &[Arc<Project>]) -> Result<()> {
    for stated in &scanner.revisions {
        let project = projects.iter().find(|project| project.id == stated.project);
        let Some(own) = project.and_then(|project| project.revision.as_ref()) else { continue };
        let theirs = stated.commit.trim().to_lowercase();
        // A branch's name says nothing of the commit.
        if theirs.bytes().all(|byte| byte.is_ascii_hexdigit()) && !own.starts_with(&theirs) {
            let (project, theirs) = (&stated.project, shorten(&theirs, 64));
            let problem = format!(
                "it is a scan of revision {theirs}, but {project} is at {own}; check that revision out, or scan again"
            );
            return Err(Error::in_file(&stated.log, problem));
        }
    }
    Ok(())
}
