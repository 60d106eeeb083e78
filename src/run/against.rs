//! `against`: finding the earlier run that this one is held against.

use std::path::{Path, PathBuf};

use super::files::{FileOptions, score_files};
use super::outcome::Recap;
use super::{Eval, Options, Plan};
use crate::case::Run;
use crate::config::Config;
use crate::dataset::Revision;
use crate::error::{Error, Result};
use crate::import::own::results_at;
use crate::progress::Progress;
use crate::summary::{self, Summary};

/// Where an earlier run comes from.
pub(super) struct Baseline {
    /// As the user wrote it.
    name: String,
    source: Source,
}

enum Source {
    /// The rows in an output folder.
    Results(PathBuf),
    Revision(Revision),
}

impl Baseline {
    /// `None` unless `--against` or the config asks for one.
    pub fn of(eval: &Eval) -> Result<Option<Self>> {
        let config = &eval.config;
        let (name, path) = match (&eval.options.against, &config.against) {
            (Some(name), _) => (name, PathBuf::from(name)),
            (None, Some(name)) => (name, config.resolve(name)),
            (None, None) => return Ok(None),
        };
        // A folder called `main` that holds no results does not hide the branch.
        let source = match Some(results_at(path)).filter(|rows| rows.is_file()) {
            Some(rows) => Source::Results(rows),
            None => Source::Revision(Revision::find(name, config.folder()).map_err(|cause| {
                let problem = format!("{name:?} is neither a run's output folder nor a revision");
                match eval.options.against {
                    Some(_) => Error::input(format!("--against: {problem}: {cause}")),
                    None => config.error("against", format!("{problem}: {cause}")),
                }
            })?),
        };
        Ok(Some(Self { name: name.clone(), source }))
    }

    /// The file that the output must not replace.
    pub fn file(&self) -> Option<PathBuf> {
        match &self.source {
            Source::Results(rows) => Some(rows.clone()),
            Source::Revision(_) => None,
        }
    }

    /// Adds what changed to the summary. A revision that cannot be replayed is no error, or the
    /// change that adds or mends a config could never be run. The gates on it fail.
    pub fn compare(&self, plan: &Plan, run: &Run, summary: &mut Summary) -> Result<()> {
        let quiet = Progress::new(false);
        let (commit, earlier) = match &self.source {
            Source::Results(rows) => {
                let outcome =
                    score_files(std::slice::from_ref(rows), FileOptions::default(), &quiet)?;
                (None, Ok(outcome.run))
            }
            Source::Revision(revision) => {
                (Some(revision.commit.clone()), self.replay(plan.eval, revision, &quiet)?)
            }
        };
        summary::add_changes(summary, run, &plan.scoring.rank_by, &self.name, commit, earlier);
        if let Some(why) = summary.against.as_ref().and_then(|against| against.problem.as_ref()) {
            plan.progress.warn(format!("nothing is compared with {}: {why}", self.name));
        }
        Ok(())
    }

    /// The run of the config as it was, or why there is none.
    fn replay(&self, eval: &Eval, revision: &Revision, quiet: &Progress) -> Result<EarlierRun> {
        let snapshot = revision.check_out()?;
        let path = snapshot.folder.join(eval.config.path.file_name().unwrap_or_default());
        if !path.is_file() {
            return Ok(Err("the config is not in that revision".to_owned()));
        }
        let run = earlier_eval(eval, &path)
            .and_then(|eval| Ok(Plan::new(&eval, quiet)?.replay(Recap::default())?.run));
        let top = format!("{}{}", snapshot.top.path().display(), std::path::MAIN_SEPARATOR);
        Ok(run.map_err(|error| error.to_string().replace(&top, &format!("{}:", self.name))))
    }
}

type EarlierRun = Result<Run, String>;

/// The earlier config, for the same choice of cases.
fn earlier_eval(eval: &Eval, path: &Path) -> Result<Eval> {
    let mut config = Config::load(path)?;
    (config.against, config.expect) = (None, Vec::new());
    // A log outside the repository is today's, and would hide whatever changed.
    config.results.retain(|results| results.path.is_relative());
    config.borrow_untracked(eval.config.folder());
    let Options { selection, shard, .. } = eval.options.clone();
    let options = Options { selection, shard, skips_absent_results: true, ..Options::default() };
    Ok(eval.with(config, options))
}
