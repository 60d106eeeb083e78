//! Asking one request at a time, many at once, and appending each reply as it arrives.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::{StreamExt, stream};

use super::Session;
use super::health::Health;
use super::pace::{self, Pace};
use crate::cassette::lock::Lock;
use crate::cassette::pending::PendingBatch;
use crate::cassette::{Cassette, Recording};
use crate::provider::chat::{Reply, Request};
use crate::provider::{self, Fault, ProviderError};
use crate::run::driver::{Conversation, Coverage, Miss};
use crate::support::error::{Error, Result};
use crate::support::progress::Bar;
use crate::support::segments::Appender;
use crate::support::sync::locked;
use crate::support::text::count;

/// A provider that asks for a longer wait is better left until later.
const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);

struct Live<'a> {
    session: &'a Session<'a>,
    pace: Pace,
    health: Mutex<Health>,
    cassette: Mutex<Cassette>,
    segment: Mutex<Appender>,
    done: AtomicUsize,
    bar: Bar<'a>,
}

/// Why a conversation did not reach its end.
enum Unanswered {
    Stopped,
    Failed(ProviderError),
    /// A fault on our side, such as a full disk. It stops the run.
    Broken(Error),
}

impl From<Error> for Unanswered {
    fn from(error: Error) -> Self {
        Self::Broken(error)
    }
}

pub(super) async fn record(session: &Session<'_>) -> Result<()> {
    let (plan, model) = (session.plan, session.model);
    let Some(_lock) = session.acquire(Lock::shared).await? else { return Ok(()) };
    let Coverage { cassette, visited, misses } = plan.coverage(model)?;
    let pending = PendingBatch::keys(&model.folder)?;
    let (waiting, misses): (Vec<Miss>, Vec<Miss>) =
        misses.iter().partition(|miss| pending.contains(&miss.key));
    if !waiting.is_empty() {
        let (name, waiting) = (&model.name, count(waiting.len(), "request"));
        plan.progress
            .warn(format!("{name} has {waiting} in a batch; --record --batch collects them"));
    }

    let has_worked = !visited.is_empty();
    let live = Live {
        session,
        pace: Pace::new(plan.eval.config.concurrency),
        health: Mutex::new(Health::new(has_worked)),
        cassette: Mutex::new(cassette),
        segment: Mutex::new(Appender::create(&model.folder)?),
        done: AtomicUsize::new(0),
        bar: plan.progress.bar(&model.name, misses.len()),
    };
    let mut failed = live.pass(misses).await;
    // Where faults are common, a few of many requests lose every attempt by chance alone.
    if locked(&live.health).faults_pass && session.shared.halt.reason().is_none() {
        let (unlucky, hopeless): (Vec<_>, _) =
            failed.into_iter().partition(|(_, error)| error.fault != Fault::FailCase);
        failed = hopeless;
        failed.extend(live.pass(unlucky.into_iter().map(|(miss, _)| miss).collect()).await);
    }
    for (miss, error) in failed {
        session.fail(miss.key, plan.id(miss.target), &error.message);
    }
    locked(&live.segment).sync()
}

impl Live<'_> {
    /// Returns the misses that failed.
    async fn pass(&self, misses: Vec<Miss>) -> Vec<(Miss, ProviderError)> {
        let concurrency = self.session.plan.eval.config.concurrency as usize;
        let failures =
            stream::iter(misses).map(|miss| self.attend(miss)).buffer_unordered(concurrency);
        let mut failures: Vec<_> = failures.filter_map(std::future::ready).collect().await;
        failures.sort_by_key(|(miss, _)| (miss.target, miss.sample));
        failures
    }

    async fn attend(&self, mut miss: Miss) -> Option<(Miss, ProviderError)> {
        match self.finish(&mut miss).await {
            Ok(()) => {
                self.bar.set(self.done.fetch_add(1, Ordering::Relaxed) + 1, self.session.spent())
            }
            Err(Unanswered::Stopped) => {}
            Err(Unanswered::Failed(error)) => {
                if let Some(failed) = locked(&self.health).is_hopeless_after_failure() {
                    self.session
                        .abort(format!("{failed} requests failed in a row; the last: {error}"));
                }
                return Some((miss, error));
            }
            Err(Unanswered::Broken(error)) => self.session.abort(error),
        }
        None
    }

    /// Takes a conversation from its miss to its end. On an error, `miss` is where it stands.
    async fn finish(&self, miss: &mut Miss) -> Result<(), Unanswered> {
        let Session { plan, model, .. } = self.session;
        let mut conversation =
            plan.conversation(model, &locked(&self.cassette), miss.target, miss.sample)?;
        while let Some(next) = conversation.miss() {
            *miss = next;
            self.fill(&conversation, next).await?;
            let mut cassette = locked(&self.cassette);
            cassette.refresh()?;
            conversation.advance(&cassette)?;
            if conversation.miss().is_some_and(|still| still.key == next.key) {
                let folder = model.folder.display();
                return Err(
                    Error::stopped(format!("a recording has vanished from {folder}")).into()
                );
            }
        }
        Ok(())
    }

    async fn fill(&self, conversation: &Conversation<'_>, miss: Miss) -> Result<(), Unanswered> {
        let Session { plan, model, endpoint, .. } = self.session;
        let claim = self.session.acquire(|folder| Lock::claim(folder, &miss.key)).await?;
        let claim = claim.ok_or(Unanswered::Stopped)?;
        // Whoever held the claim before may have recorded it.
        let is_recorded = {
            let mut cassette = locked(&self.cassette);
            cassette.refresh()?;
            cassette.has(&miss.key)
        };
        if !is_recorded {
            let question = conversation.question()?;
            let (reply, latency) = self.ask(&model.request(&question)).await?;
            let mut recording =
                Recording::new(plan.id(miss.target), question, &endpoint.server, reply);
            recording.latency_ms = Some(latency.as_millis() as u64);
            let line = (recording.line())
                .map_err(|cause| Unanswered::Failed(ProviderError::fail_case(cause)))?;
            locked(&self.segment).append(&line)?;
        }
        claim.settle();
        Ok(())
    }

    /// Asks until there is a reply, or no reason to go on. A request that has gone out is always
    /// waited for, because it is paid for.
    async fn ask(&self, request: &Request) -> Result<(Reply, Duration), Unanswered> {
        let Session { plan, model, endpoint, shared } = self.session;
        let (config, halt) = (&plan.eval.config, shared.halt);
        let worst_case = self.session.worst_case(request).unwrap_or_default();
        let mut attempt = 0;
        loop {
            let admission =
                async { (self.pace.turn().await, shared.budget.hold(worst_case).await) };
            let (turn, hold) = halt.unless_stopped(admission).await.ok_or(Unanswered::Stopped)?;
            let hold = hold.map_err(|stop| {
                halt.stop(stop);
                Unanswered::Stopped
            })?;
            let sent = std::time::Instant::now();
            // The built-in providers time out first, with more to say. This is for the others.
            let limit = Duration::from_secs_f64(config.timeout + 1.0);
            let result = tokio::time::timeout(limit, endpoint.provider.ask(request)).await;
            let error =
                match result.unwrap_or_else(|_| Err(ProviderError::new(Fault::Cut, "timed out"))) {
                    Ok(reply) => {
                        let usage = provider::decode(&reply).usage;
                        let is_billed = reply.status == 200;
                        hold.settle(if is_billed {
                            model.cost(usage.as_ref(), false)
                        } else {
                            Some(0.0)
                        });
                        turn.answered();
                        locked(&self.health).replied(attempt);
                        return Ok((reply, sent.elapsed()));
                    }
                    Err(error) => error,
                };

            hold.settle((!matches!(error.fault, Fault::Cut | Fault::TimedOut)).then_some(0.0));
            let is_last = attempt == config.retries;
            let wait = match error.fault {
                Fault::RateLimited(wait) | Fault::Transient(wait) => wait,
                _ => None,
            };
            if error.fault == Fault::StopRun
                || locked(&self.health).is_dead_after(error.fault, is_last)
            {
                self.session.abort(&error);
                return Err(Unanswered::Failed(error));
            }
            if let Some(wait) = wait.filter(|wait| *wait > LONGEST_WAIT) {
                let minutes = wait.as_secs() / 60;
                self.session
                    .abort(format!("the provider asks for a wait of {minutes} minutes: {error}"));
                return Err(Unanswered::Failed(error));
            }
            if let Fault::RateLimited(_) = error.fault {
                turn.rate_limited(wait);
            }
            if is_last || error.fault == Fault::FailCase {
                return Err(Unanswered::Failed(error));
            }
            drop(turn);
            halt.sleep(pace::backoff(attempt).max(wait.unwrap_or_default())).await;
            attempt += 1;
        }
    }
}
