//! Filling the cassettes. Everything that could refuse the run is checked before any request.
//!
//! Each model that has requests to make gets a [`Session`], which asks [`live`] or through a
//! [`batch`]. Paying, pacing and writing are the job of [`crate::record`].

mod batch;
mod live;
mod session;
mod workspace;

use std::collections::BTreeMap;
use std::path::Path;

use futures_util::future::join_all;

use super::Plan;
use super::against::Baseline;
use super::driver::Coverage;
use super::outcome::Recap;
use crate::case::Pool;
use crate::error::Result;
use crate::exec::process;
use crate::provider::Env;
use crate::record::{Budget, Halt};
use crate::sync::locked;
use session::{RunState, Session};

/// The sessions of one model at one server, each with what it lacks. They take turns, because
/// `concurrency` and a vendor's limits are per model and not per prompt.
type Queue<'a> = Vec<(Session<'a>, Coverage)>;

impl Plan<'_> {
    pub async fn record(&self, halt: &Halt) -> Result<Recap> {
        // A slip in `against` is best known before anything is spent.
        Baseline::of(self.eval)?;
        let budget = Budget::new(self.eval.options.max_cost)?;
        let shared = RunState::new(halt, budget, self.eval.own_keys());
        self.record_round(&shared).await?;
        if shared.stop().is_none()
            && let Some(round) = self.settled_judges_round()?
        {
            round.record_round(&shared).await?;
        }

        shared.budget.statement().iter().for_each(|statement| self.progress.say(statement));
        let failed = std::mem::take(&mut *locked(&shared.failed));
        Ok(Recap { was_live: true, failed, stop: shared.stop(), cassettes: shared.cassettes })
    }

    async fn record_round(&self, shared: &RunState) -> Result<()> {
        let (config, options) = (&self.eval.config, &self.eval.options);
        let queues = self.queues(shared)?;
        if !queues.is_empty() {
            self.check_judge(shared).map_err(|error| error.about("`review.judge`"))?;
        }
        if options.batch {
            // What is owed for any model's batches counts before anything more is submitted.
            queues.iter().flatten().for_each(|(session, _)| batch::count_pending(session));
        }
        let concurrency = if options.batch { 1 } else { self.concurrency(&queues) };
        let run_in_turn = |queue| run_in_turn(queue, concurrency);
        if options.batch && config.batch_size.is_none() {
            join_all(queues.into_iter().flatten().map(|one| vec![one]).map(run_in_turn)).await;
        } else {
            join_all(queues.into_iter().map(run_in_turn)).await;
        }
        Ok(())
    }

    /// The judge is asked last, but what it lacks must be known before the scanners are paid.
    fn check_judge(&self, shared: &RunState) -> Result<()> {
        let Some(round) = self.round_on(&self.run, &Pool::default())? else { return Ok(()) };
        let (judge, env) = (&round.models[0], Env::load(self.eval.config.folder())?);
        let session = Session::connect(&round, judge, shared, &env, None)?;
        let (coverage, ()) = round.drive(judge, judge.cassette(), |_| ())?;
        round.check_origin(judge, &coverage, &session.endpoint.server)?;
        session.check(&judge.blank_request())
    }

    fn queues<'a>(&'a self, shared: &'a RunState) -> Result<Vec<Queue<'a>>> {
        let env = Env::load(self.eval.config.folder())?;
        let mut queues: BTreeMap<(&Path, String), Queue<'a>> = BTreeMap::new();
        for model in &self.models {
            let (coverage, ()) = self.drive(model, model.cassette(), |_| ())?;
            // What is paid for already, and only out of reach, must not be paid for again.
            if let Some(why) = self.missed_by_default(model, &coverage) {
                return Err(self.eval.config.error("dataset", format!("{why} Nothing was sent.")));
            }
            if let Some(why) = self.missed_by_pruning(model, &coverage)? {
                return Err(model.error(self.eval, format!("{why} Nothing was sent.")));
            }
            let first = coverage.misses.first();
            let first = first.map(|miss| self.question(model, &coverage.cassette, *miss));
            let first = first.transpose()?.map(|question| model.request(&question));
            let session = Session::connect(self, model, shared, &env, first.as_ref());
            if let Ok(session) = &session {
                self.check_origin(model, &coverage, &session.endpoint.server)?;
            }
            // With nothing to ask, no key is needed.
            let Some(first) = first else {
                shared.hand_over(model, coverage.cassette);
                continue;
            };
            let session = session?;
            session.check(&first)?;
            let queue = (model.folder.as_path(), session.endpoint.server.clone());
            queues.entry(queue).or_default().push((session, coverage));
        }
        if !self.models.is_empty() {
            self.eval.config.leave_note()?;
            self.eval.mark_keys_in(&self.run.targets)?;
        }
        Ok(queues.into_values().collect())
    }

    /// The config's `concurrency`, or as much of it as the system lets us open files for.
    fn concurrency(&self, queues: &[Queue<'_>]) -> usize {
        const SPARE_FILES: usize = 64;
        let wanted = self.eval.config.concurrency as usize;
        let each: usize = queues.iter().map(|queue| queue[0].0.files_per_request()).sum();
        let limit = process::allow_open_files(SPARE_FILES + wanted * each);
        let possible = (limit.saturating_sub(SPARE_FILES) / each.max(1)).max(1);
        if possible < wanted {
            self.progress.warn(format!(
                "the limit of {limit} open files (`ulimit -n`) allows a concurrency of only {possible}"
            ));
        }
        possible.min(wanted)
    }
}

/// Any error, such as a full disk, stops the spending of every model.
async fn run_in_turn(queue: Queue<'_>, concurrency: usize) {
    for (session, coverage) in queue {
        let result = match &session.endpoint.batch {
            Some(api) if session.plan.eval.options.batch => {
                batch::record(&session, api.as_ref(), coverage.cassette).await
            }
            _ => live::record(&session, coverage, concurrency).await,
        };
        if let Err(error) = result {
            session.account.abort(error);
        }
    }
}
