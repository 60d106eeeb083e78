//! Recording through a provider's batch API.
//!
//! Each step is on disk before the next begins (see [`PendingBatch`]), so a run that is killed at
//! any point takes up the same batches again. Files change only under the cassette's lock.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use super::budget::Hold;
use super::{Session, Stop, pace};
use crate::cassette::lock::Lock;
use crate::cassette::pending::{Item, PendingBatch};
use crate::cassette::{Cassette, Key, Recording};
use crate::provider::chat::Reply;
use crate::provider::{BatchApi, BatchState, Fault, ProviderError};
use crate::run::driver::Coverage;
use crate::support::error::{Error, Result};
use crate::support::segments::Appender;
use crate::support::text::count;

const LONGEST_POLL: Duration = Duration::from_secs(60);
/// Polls may fail this often in a row, which is over half an hour, before the wait is given up.
const PATIENCE: u32 = 40;

type Results = Vec<(String, Result<Reply, ProviderError>)>;

/// How an attempt to submit ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Submission {
    Accepted,
    TryAgain,
}

/// Whose batch an ended one turned out to be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Ours,
    /// It only looked like a batch whose id was lost.
    Another,
}

struct Batches<'a> {
    session: &'a Session<'a>,
    api: &'a dyn BatchApi,
    /// Keys that this run has seen a batch end without; the next run submits them again.
    given_up: HashSet<Key>,
    holds: Vec<Hold<'a>>,
    /// Set once the budget has no room; batches that are under way are still collected.
    out_of_money: Option<Stop>,
    failed_submissions: u32,
}

pub(super) async fn record(session: &Session<'_>, api: &dyn BatchApi) -> Result<()> {
    let (given_up, holds) = Default::default();
    let mut batches =
        Batches { session, api, given_up, holds, out_of_money: None, failed_submissions: 0 };
    // More than one round is needed where a submission was lost, or the budget held some back.
    while let Some(lock) = session.acquire(Lock::exclusive).await? {
        let submission = batches.submit_missing().await?;
        let pending = batches.pending()?;
        drop(lock);
        if submission == Submission::TryAgain {
            session
                .shared
                .halt
                .sleep(Duration::from_secs(1) + pace::backoff(batches.failed_submissions))
                .await;
        } else if pending.is_empty() {
            break;
        } else {
            batches.wait_for(pending).await?;
        }
    }
    if let Some(stop) = batches.out_of_money {
        session.plan.progress.warn(stop.reason().to_owned());
    }
    Ok(())
}

impl<'a> Batches<'a> {
    /// The batches at this server that hold any of this model's requests.
    fn pending(&self) -> Result<Vec<PendingBatch>> {
        let Session { model, endpoint, .. } = self.session;
        let mut batches = PendingBatch::all(&model.folder)?;
        batches.retain(|batch| {
            model.first_keys.iter().flatten().any(|key| batch.items.contains_key(key))
        });
        match batches.iter().find(|batch| batch.server != endpoint.server) {
            None => Ok(batches),
            Some(batch) => Err(Error::stopped(format!(
                "a batch is waiting at another server, {}; collect it there, or delete {} to give it up",
                batch.server,
                batch.path.display()
            ))),
        }
    }

    /// Submits every request that is neither recorded nor in a batch.
    async fn submit_missing(&mut self) -> Result<Submission> {
        if self.find_lost().await? == Submission::TryAgain {
            return Ok(Submission::TryAgain);
        }
        let Session { plan, model, shared, .. } = self.session;
        let limits = self.api.limits();
        let pending = PendingBatch::keys(&model.folder)?;
        let Coverage { cassette, mut misses, .. } = plan.coverage(model)?;
        misses.retain(|miss| !pending.contains(&miss.key) && !self.given_up.contains(&miss.key));

        self.out_of_money = None;
        let (mut items, mut lines, mut bytes) = (BTreeMap::new(), Vec::new(), 0);
        for miss in misses {
            let question = plan.question(model, &cassette, miss)?;
            let request = model.request(&question);
            let worst_case = self.session.worst_case(&request).unwrap_or_default();
            let Some(hold) = shared.budget.try_hold(worst_case) else {
                self.out_of_money = Some(shared.budget.exhausted(worst_case));
                break;
            };
            let line = self.api.line(&miss.key.to_string(), &request);
            if !lines.is_empty()
                && (lines.len() == limits.requests || bytes + line.len() > limits.bytes)
            {
                if self.submit(std::mem::take(&mut items), &lines).await? == Submission::TryAgain {
                    return Ok(Submission::TryAgain);
                }
                (lines, bytes) = (Vec::new(), 0);
            }
            self.holds.push(hold);
            bytes += line.len();
            lines.push(line);
            items.insert(miss.key, Item { case: plan.id(miss.target).to_owned(), question });
        }
        if lines.is_empty() { Ok(Submission::Accepted) } else { self.submit(items, &lines).await }
    }

    async fn submit(&mut self, items: BTreeMap<Key, Item>, lines: &[String]) -> Result<Submission> {
        let Session { plan, model, endpoint, shared } = self.session;
        if shared.halt.reason().is_some() {
            return Ok(Submission::TryAgain);
        }
        let mut batch = PendingBatch::new(&model.folder, &endpoint.server, items);
        batch.save()?;
        match self.api.submit(&batch.intent, lines).await {
            Ok(id) => {
                let requests = count(lines.len(), "request");
                plan.progress.say(&format!("{}: submitted batch {id} with {requests}", model.name));
                batch.ids = vec![id];
                batch.save().map(|()| Submission::Accepted)
            }
            // The batch may exist all the same; its file stays, so that it is looked for.
            Err(error) if error.fault == Fault::Cut => self.after_fault(error),
            Err(error) => {
                batch.remove()?;
                self.holds.truncate(self.holds.len() - lines.len());
                self.after_fault(error)
            }
        }
    }

    /// An error once a fault is not worth another try.
    fn after_fault(&mut self, error: ProviderError) -> Result<Submission> {
        self.failed_submissions += 1;
        let is_final = matches!(error.fault, Fault::StopRun | Fault::FailCase);
        if is_final || self.failed_submissions > self.session.plan.eval.config.retries {
            return Err(Error::stopped(format!("cannot submit a batch: {error}")));
        }
        Ok(Submission::TryAgain)
    }

    /// Asks the provider about batches whose submission was never confirmed.
    async fn find_lost(&mut self) -> Result<Submission> {
        for mut batch in self.pending()?.into_iter().filter(|batch| batch.ids.is_empty()) {
            batch.ids = match self.api.find(&batch.intent, batch.items.len(), batch.created).await {
                Ok(ids) => ids,
                Err(error) => return self.after_fault(error),
            };
            if batch.ids.is_empty() { batch.remove()? } else { batch.save()? }
        }
        Ok(Submission::Accepted)
    }

    async fn wait_for(&mut self, mut pending: Vec<PendingBatch>) -> Result<()> {
        let Session { plan, model, shared, .. } = self.session;
        let total = pending.iter().map(|batch| batch.items.len()).sum();
        let bar = plan.progress.bar(&model.name, total);
        let (mut interval, mut faults) = (Duration::from_millis(500), 0);
        while !pending.is_empty() {
            let mut left = 0;
            for batch in &mut pending {
                for id in batch.ids.clone() {
                    let Some(state) = shared.halt.unless_stopped(self.api.poll(&id)).await else {
                        return Ok(());
                    };
                    faults = if state.is_ok() { 0 } else { faults + 1 };
                    match state {
                        Ok(BatchState::Running { done }) => {
                            left += batch.items.len().saturating_sub(done)
                        }
                        Ok(BatchState::Ended { results, problem }) => {
                            if self.collect(batch, &id, results, problem).await? == Owner::Ours {
                                break;
                            }
                        }
                        Err(error) if error.fault != Fault::StopRun && faults < PATIENCE => {
                            left += batch.items.len()
                        }
                        Err(error) => {
                            return Err(Error::stopped(format!(
                                "cannot collect batch {id}: {error}\nRun again to keep waiting, or \
                                 delete {} to give the batch up",
                                batch.path.display()
                            )));
                        }
                    }
                }
            }
            pending.retain(|batch| !batch.ids.is_empty());
            bar.set(
                total.saturating_sub(left),
                format!("waiting for the batch {}", self.session.spent()),
            );
            if !pending.is_empty() {
                shared.halt.sleep(interval).await;
                interval = interval.mul_f64(1.5).min(LONGEST_POLL);
            }
        }
        self.holds.clear();
        Ok(())
    }

    /// Records an ended batch's replies.
    async fn collect(
        &mut self,
        batch: &mut PendingBatch,
        id: &str,
        results: Results,
        problem: Option<String>,
    ) -> Result<Owner> {
        let Session { plan, model, endpoint, shared } = self.session;
        let Some(_lock) = self.session.acquire(Lock::exclusive).await? else {
            return Ok(Owner::Ours);
        };
        let mut results: BTreeMap<String, _> = results.into_iter().collect();
        let is_ours = results.is_empty()
            || batch.items.keys().any(|key| results.contains_key(&key.to_string()));
        batch.ids.retain(|other| other != id && !is_ours);
        if is_ours {
            let mut cassette = Cassette::new(model.folder.clone());
            cassette.refresh()?;
            let mut segment = Appender::create(&model.folder)?;
            let problem = problem.map(|problem| format!("batch {id}: {problem}"));
            plan.progress.warn_all(problem.iter().cloned().collect());
            for (key, item) in batch.items.iter().filter(|(key, _)| !cassette.has(key)) {
                let absent = || Err(ProviderError::fail_case("the batch ended without its reply"));
                let line =
                    results.remove(&key.to_string()).unwrap_or_else(absent).and_then(|reply| {
                        let recording = Recording::new(
                            &item.case,
                            item.question.clone(),
                            &endpoint.server,
                            reply,
                        );
                        shared
                            .budget
                            .spend(model.cost(recording.usage.as_ref(), true).unwrap_or_default());
                        recording.line().map_err(ProviderError::fail_case)
                    });
                match line {
                    Ok(line) => segment.append(&line)?,
                    Err(error) => {
                        self.given_up.insert(*key);
                        self.session.fail(*key, &item.case, &error.message);
                    }
                }
            }
            segment.sync()?;
        }
        // Another process may have collected it meanwhile.
        if batch.path.exists() {
            if batch.ids.is_empty() { batch.remove()? } else { batch.save()? }
        }
        Ok(if is_ours { Owner::Ours } else { Owner::Another })
    }
}
