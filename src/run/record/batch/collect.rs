//! Waiting for batches, and recording their replies. A batch is given up only once the provider
//! has handed over every result that it counts.

use std::collections::HashMap;
use std::fmt::Display;
use std::time::Duration;

use super::Batches;
use crate::cassette::Recording;
use crate::cassette::lock::Lock;
use crate::cassette::pending::PendingBatch;
use crate::disk::segments::Appender;
use crate::error::{Error, Result};
use crate::provider::chat::Reply;
use crate::provider::cut::unless_cut;
use crate::provider::{BatchEnd, BatchState, Bill, Fault, ProviderError};
use crate::run::record::session::Session;
use crate::sync::locked;
use crate::text::count;

const LONGEST_POLL: Duration = Duration::from_secs(60);
/// Polls may fail this often in a row, which is over half an hour, before the wait is given up.
const FAILED_POLLS: u32 = 40;
/// How often an ended batch is asked for results that it still lacks.
const SHORT_POLLS: u32 = 7;

/// By the key's text.
type Replies = HashMap<String, Result<Reply, ProviderError>>;

/// What came of collecting an ended batch.
enum Collection {
    Done,
    /// This many results are still to come.
    Short(usize),
}

/// A batch that is being waited for.
struct Wait {
    batch: PendingBatch,
    failed_polls: u32,
    short_polls: u32,
}

impl Batches<'_> {
    pub(super) async fn wait_for(&mut self, pending: Vec<PendingBatch>) -> Result<()> {
        let Session { plan, model, shared, account, .. } = self.session;
        let total = pending.iter().map(|batch| batch.items.len()).sum();
        let bar = plan.progress.bar(&model.name, total);
        let wait = |batch| Wait { batch, failed_polls: 0, short_polls: 0 };
        let mut pending: Vec<Wait> = pending.into_iter().map(wait).collect();
        let mut interval = Duration::from_millis(500);
        while shared.halt.reason().is_none() {
            let mut left = 0;
            for wait in &mut pending {
                left += self.poll(wait).await?;
            }
            pending.retain(|wait| !wait.batch.ids.is_empty());
            if pending.is_empty() {
                break;
            }
            let detail = format!("waiting for the batch {}", account.so_far());
            bar.set(total.saturating_sub(left), detail);
            shared.halt.sleep(interval).await;
            pending.iter_mut().try_for_each(|wait| wait.batch.keep_in_place())?;
            interval = interval.mul_f64(1.5).min(LONGEST_POLL);
        }
        Ok(())
    }

    /// Collects the batch if it has ended. Returns how many of its requests are not yet done.
    async fn poll(&mut self, wait: &mut Wait) -> Result<usize> {
        let Wait { batch, failed_polls, short_polls } = wait;
        let mut left = batch.items.len();
        for id in batch.ids.clone() {
            let state = self.session.shared.halt.unless_stopped(self.api.poll(&id)).await;
            let Some(state) = state else { break };
            *failed_polls = if state.is_ok() { 0 } else { *failed_polls + 1 };
            match state {
                Ok(BatchState::Running { done }) => left = batch.items.len().saturating_sub(done),
                Ok(BatchState::Ended(ended)) => match self.collect(batch, &id, ended).await? {
                    Collection::Done if batch.ids.is_empty() => return Ok(0),
                    Collection::Done => {}
                    Collection::Short(_) if *short_polls < SHORT_POLLS => *short_polls += 1,
                    Collection::Short(lacking) => {
                        let cause = format!("its results lack {}", count(lacking, "request"));
                        return Err(cannot_collect(batch, &id, cause));
                    }
                },
                Err(error) if error.fault != Fault::StopRun && *failed_polls < FAILED_POLLS => {}
                Err(error) => return Err(cannot_collect(batch, &id, error)),
            }
        }
        Ok(left)
    }

    /// Records an ended batch's replies, and takes `id` off the batch if they are all there.
    async fn collect(
        &mut self,
        batch: &mut PendingBatch,
        id: &str,
        ended: BatchEnd,
    ) -> Result<Collection> {
        let Some(_lock) = self.session.account.acquire(Lock::exclusive).await? else {
            return Ok(Collection::Done);
        };
        let BatchEnd { results, lacking, problem, is_too_large } = ended;
        let mut results: Replies = results.into_iter().collect();
        let keys = batch.items.keys();
        let ours = keys.filter(|key| results.contains_key(&key.to_string())).count();
        // After a lost confirmation, a batch may only have looked like ours.
        let is_ours = ours > 0 || results.is_empty();
        let unanswered = if problem.is_none() { batch.items.len() - ours } else { 0 };
        let lacking = if is_ours { lacking.unwrap_or(unanswered) } else { 0 };
        if batch.ids.len() > 1 {
            // An earlier batch of ours may have failed requests that the lost one will answer.
            results.retain(|_, result| result.is_ok());
        }
        self.store(batch, results)?;
        let is_complete = batch.items.keys().all(|key| self.cassette.has(key));
        if lacking > 0 && !is_complete {
            return Ok(Collection::Short(lacking));
        }

        batch.ids.retain(|other| other != id && !is_complete);
        if !is_ours {
            self.lookalikes.insert(id.to_owned());
        }
        // With no id left, ours is looked for again: it may have been listed only since.
        if !batch.ids.is_empty() || !(is_ours || is_complete) {
            // If the file is gone, another process has finished with the batch.
            if batch.path.exists() {
                batch.save()?;
            }
            return Ok(Collection::Done);
        }
        if is_ours {
            self.is_too_large |= is_too_large;
            self.give_up_the_rest(batch, id, problem);
        }
        self.forget(batch).map(|()| Collection::Done)
    }

    /// Books each result once, and records the replies that the cassette lacks.
    fn store(&mut self, batch: &PendingBatch, mut results: Replies) -> Result<()> {
        let Session { model, endpoint, shared, account, .. } = self.session;
        self.cassette.refresh()?;
        let mut segment = Appender::create(&model.folder)?;
        for (key, item) in &batch.items {
            let Some(result) = results.remove(&key.to_string()) else { continue };
            let hold =
                locked(&shared.batch_holds).get_mut(&batch.intent).and_then(|h| h.remove(key));
            if let Some(hold) = hold {
                let bill = Bill::of_attempt(&result);
                account.book(hold, &bill, |usage| model.cost(Some(usage), true));
            }
            match result.and_then(|reply| unless_cut(&item.question.request, reply)) {
                _ if self.cassette.has(key) => {}
                Ok(reply) => {
                    let (question, reply) =
                        (item.question.clone(), Reply { output: item.output, ..reply });
                    let mut recording =
                        Recording::new(&item.case, question, &endpoint.server, reply);
                    // The stored question lacks any secret that its key was made with.
                    recording.key = *key;
                    let line = recording.line();
                    segment.append(&line.map_err(|cause| Error::writing(&model.folder, cause))?)?;
                }
                Err(error) => self.session.fail(*key, &item.case, &error.message),
            }
        }
        segment.sync()?;
        drop(segment);
        self.cassette.refresh().map(drop)
    }

    /// Fails the requests that the batch ended without.
    fn give_up_the_rest(&mut self, batch: &PendingBatch, id: &str, problem: Option<String>) {
        let Session { plan, shared, .. } = self.session;
        let mut problem = problem.map(|problem| format!("batch {id}: {problem}"));
        if let Some(problem) = problem.as_mut().filter(|_| self.is_too_large) {
            let smaller = (batch.items.len() / 2).max(1);
            *problem += &format!(
                " (more tokens than the account may queue; set `batch_size: {smaller}` or less in \
                 the config, and smaller batches go in turn)"
            );
        }
        plan.progress.warn_all(problem.iter().cloned().collect());
        self.tried.extend(batch.items.keys());
        let reason = problem.unwrap_or_else(|| "the batch ended without its reply".to_owned());
        for (key, item) in batch.items.iter().filter(|(key, _)| !self.cassette.has(key)) {
            let has_reason = locked(&shared.failed).contains_key(key);
            if !has_reason {
                self.session.fail(*key, &item.case, &reason);
            }
        }
    }
}

fn cannot_collect(batch: &PendingBatch, id: &str, cause: impl Display) -> Error {
    Error::stopped(format!(
        "cannot collect batch {id}: {cause}\nRun again to keep waiting, or delete {} to give the \
         batch up",
        batch.path.display()
    ))
}
