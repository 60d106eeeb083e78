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
use crate::chat::Reply;
use crate::error::{Error, Result};
use crate::provider::{BatchApi, BatchState, Fault, ProviderError};
use crate::segments::Appender;
use crate::text::count;

const LONGEST_POLL: Duration = Duration::from_secs(60);
/// Polls may fail this often in a row, which is over half an hour, before the wait is given up.
const PATIENCE: u32 = 40;

type Results = Vec<(String, Result<Reply, ProviderError>)>;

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
        let is_settled = batches.submit_missing().await?;
        let pending = batches.pending()?;
        drop(lock);
        if !is_settled {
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
        let mut batches = PendingBatch::all(&model.subject.folder)?;
        batches
            .retain(|batch| model.keys.iter().flatten().any(|key| batch.items.contains_key(key)));
        match batches.iter().find(|batch| batch.server != endpoint.server) {
            None => Ok(batches),
            Some(batch) => Err(Error::stopped(format!(
                "a batch is waiting at another server, {}; collect it there, or delete {} to give it up",
                batch.server,
                batch.path.display()
            ))),
        }
    }

    /// Submits every request that is neither recorded nor in a batch. False after a passing fault.
    async fn submit_missing(&mut self) -> Result<bool> {
        if let Err(error) = self.find_lost().await? {
            return self.passing(error);
        }
        let Session { plan, model, shared, .. } = self.session;
        let (subject, limits) = (&model.subject, self.api.limits());
        let pending = PendingBatch::keys(&subject.folder)?;
        let (_, mut jobs) = plan.open(model)?;
        jobs.retain(|job| !pending.contains(&job.key) && !self.given_up.contains(&job.key));

        self.out_of_money = None;
        let (mut items, mut lines, mut bytes) = (BTreeMap::new(), Vec::new(), 0);
        for job in jobs {
            let case = &plan.cases[job.case];
            let question = subject.question(case, job.sample)?;
            let request = subject.request(&question);
            let worst_case = self.session.worst_case(&request).unwrap_or_default();
            let Some(hold) = shared.budget.try_hold(worst_case) else {
                self.out_of_money = Some(shared.budget.exhausted(worst_case));
                break;
            };
            let line = self.api.line(&job.key.to_string(), &request);
            if !lines.is_empty()
                && (lines.len() == limits.requests || bytes + line.len() > limits.bytes)
            {
                if !self.submit(std::mem::take(&mut items), &lines).await? {
                    return Ok(false);
                }
                (lines, bytes) = (Vec::new(), 0);
            }
            self.holds.push(hold);
            bytes += line.len();
            lines.push(line);
            items.insert(job.key, Item { case: case.id.clone(), question });
        }
        Ok(lines.is_empty() || self.submit(items, &lines).await?)
    }

    async fn submit(&mut self, items: BTreeMap<Key, Item>, lines: &[String]) -> Result<bool> {
        let Session { plan, model, endpoint, shared } = self.session;
        if shared.halt.reason().is_some() {
            return Ok(false);
        }
        let mut batch = PendingBatch::new(&model.subject.folder, &endpoint.server, items);
        batch.save()?;
        match self.api.submit(&batch.intent, lines).await {
            Ok(id) => {
                let requests = count(lines.len(), "request");
                plan.progress
                    .say(&format!("{}: submitted batch {id} with {requests}", model.subject.name));
                batch.ids = vec![id];
                batch.save().map(|()| true)
            }
            // The batch may exist all the same; its file stays, so that it is looked for.
            Err(error) if error.fault == Fault::Cut => self.passing(error),
            Err(error) => {
                batch.remove()?;
                self.holds.truncate(self.holds.len() - lines.len());
                self.passing(error)
            }
        }
    }

    /// `Ok(false)` while a fault is worth another try.
    fn passing(&mut self, error: ProviderError) -> Result<bool> {
        self.failed_submissions += 1;
        let is_final = matches!(error.fault, Fault::StopRun | Fault::FailCase);
        if is_final || self.failed_submissions > self.session.plan.eval.config.retries {
            return Err(Error::stopped(format!("cannot submit a batch: {error}")));
        }
        Ok(false)
    }

    /// Asks the provider about batches whose submission was never confirmed.
    async fn find_lost(&self) -> Result<Result<(), ProviderError>> {
        for mut batch in self.pending()?.into_iter().filter(|batch| batch.ids.is_empty()) {
            batch.ids = match self.api.find(&batch.intent, batch.items.len(), batch.created).await {
                Ok(ids) => ids,
                Err(error) => return Ok(Err(error)),
            };
            if batch.ids.is_empty() { batch.remove()? } else { batch.save()? }
        }
        Ok(Ok(()))
    }

    async fn wait_for(&mut self, mut pending: Vec<PendingBatch>) -> Result<()> {
        let Session { plan, model, shared, .. } = self.session;
        let total = pending.iter().map(|batch| batch.items.len()).sum();
        let bar = plan.progress.bar(&model.subject.name, total);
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
                            if self.collect(batch, &id, results, problem).await? {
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

    /// Records an ended batch's replies. False if it was only a look-alike of a lost batch.
    async fn collect(
        &mut self,
        batch: &mut PendingBatch,
        id: &str,
        results: Results,
        problem: Option<String>,
    ) -> Result<bool> {
        let Session { plan, model, endpoint, shared } = self.session;
        let Some(_lock) = self.session.acquire(Lock::exclusive).await? else { return Ok(true) };
        let mut results: BTreeMap<String, _> = results.into_iter().collect();
        let is_ours = results.is_empty()
            || batch.items.keys().any(|key| results.contains_key(&key.to_string()));
        batch.ids.retain(|other| other != id && !is_ours);
        if is_ours {
            let mut cassette = Cassette::new(model.subject.folder.clone());
            cassette.refresh()?;
            let mut segment = Appender::create(&model.subject.folder)?;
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
                        shared.budget.spend(
                            model.subject.cost(recording.usage.as_ref(), true).unwrap_or_default(),
                        );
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
        Ok(is_ours)
    }
}
