//! Submitting batches, so that none is submitted twice.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};

use super::{Batches, Submission, pending};
use crate::cassette::Key;
use crate::cassette::pending::{PendingBatch, PendingRequest};
use crate::error::{Error, Result};
use crate::provider::{Bill, Fault, ProviderError};
use crate::record::Hold;
use crate::run::record::session::Session;
use crate::sync::locked;
use crate::text::count;

/// For how long an unconfirmed batch is looked for: the provider may still be creating it.
const SEARCH_TIME: Duration = Duration::from_secs(10);
/// An unconfirmed batch of this age would be listed by now, so one look is enough.
const OLD: SignedDuration = SignedDuration::from_hours(1);

/// A batch that is being put together.
#[derive(Default)]
struct Draft {
    items: BTreeMap<Key, PendingRequest>,
    holds: HashMap<Key, Hold>,
    lines: Vec<String>,
    bytes: usize,
}

impl Batches<'_> {
    /// Submits the requests that are neither recorded nor in a batch, as far as the budget and
    /// `batch_size` allow.
    pub(super) async fn submit_missing(&mut self) -> Result<Submission> {
        if self.find_lost().await? == Submission::TryAgain {
            return Ok(Submission::TryAgain);
        }
        let Session { plan, model, shared, .. } = self.session;
        let batch_size = plan.eval.config.batch_size;
        if self.is_too_large || (batch_size.is_some() && !pending(self.session)?.is_empty()) {
            return Ok(Submission::Accepted);
        }
        let waiting = PendingBatch::keys(&model.folder)?;
        let (coverage, ()) = plan.drive(model, self.cassette.clone(), |_| ())?;
        self.cassette = coverage.cassette;
        let mut misses = coverage.misses;
        misses.retain(|miss| !waiting.contains(&miss.key) && !self.tried.contains(&miss.key));
        misses.truncate(batch_size.map_or(usize::MAX, |size| size as usize));

        self.unaffordable = None;
        let (limits, mut draft) = (self.api.limits(), Draft::default());
        for miss in misses {
            let mut question = plan.question(model, &self.cassette, miss)?;
            shared.own_keys.scrub_request(&mut question.request);
            let request = model.request(&question);
            let line = self.api.line(&miss.key.to_string(), &request);
            let is_full =
                draft.lines.len() == limits.requests || draft.bytes + line.len() > limits.bytes;
            if is_full && self.submit(std::mem::take(&mut draft)).await? == Submission::TryAgain {
                return Ok(Submission::TryAgain);
            }
            let worst_case = self.session.worst_case(&request, 0);
            let Some(hold) = shared.budget.try_hold(worst_case) else {
                self.unaffordable = Some(worst_case);
                break;
            };
            draft.holds.insert(miss.key, hold);
            let item = PendingRequest::new(plan.id(miss.target), question, request.output);
            draft.items.insert(miss.key, item);
            draft.bytes += line.len();
            draft.lines.push(line);
        }
        self.submit(draft).await
    }

    async fn submit(&mut self, draft: Draft) -> Result<Submission> {
        let Session { plan, model, endpoint, shared, .. } = self.session;
        let Draft { items, holds, lines, .. } = draft;
        if lines.is_empty() {
            return Ok(Submission::Accepted);
        }
        if shared.halt.reason().is_some() {
            holds.into_values().for_each(Hold::release);
            return Ok(Submission::TryAgain);
        }
        let mut batch = PendingBatch::new(&model.folder, &endpoint.server, items);
        locked(&shared.batch_holds).insert(batch.intent.clone(), holds);
        batch.save()?;
        match self.api.submit(&batch.intent, &lines).await {
            Ok(id) => {
                let requests = count(lines.len(), "request");
                plan.progress.say(&format!("{}: submitted batch {id} with {requests}", model.name));
                self.tried.extend(batch.items.keys());
                self.failed_submissions = 0;
                batch.ids = vec![id];
                batch.save().map(|()| Submission::Accepted)
            }
            // The batch may exist all the same; its file stays, so that it is looked for.
            Err(error) if error.fault == Fault::Cut => {
                if *error.bill == Bill::Nothing {
                    self.ended.insert(batch.intent);
                }
                self.after_fault(error)
            }
            Err(error) => {
                self.forget(&batch)?;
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
        let mut submission = Submission::Accepted;
        for mut batch in pending(self.session)?.into_iter().filter(|batch| batch.ids.is_empty()) {
            let since = *self.sought.entry(batch.intent.clone()).or_insert_with(Instant::now);
            let is_old = Timestamp::now().duration_since(batch.created) >= OLD;
            let is_last_look = since.elapsed() >= SEARCH_TIME;
            batch.ids = match self.api.find(&batch.intent, batch.items.len(), batch.created).await {
                Ok(ids) => ids,
                Err(error) => return self.after_fault(error),
            };
            batch.ids.retain(|id| !self.lookalikes.contains(id));
            if !batch.ids.is_empty() {
                batch.save()?;
            } else if is_old || (is_last_look && self.ended.contains(&batch.intent)) {
                self.forget(&batch)?;
            } else if is_last_look {
                return Err(Error::stopped(format!(
                    "a batch was sent but not confirmed, and the provider does not list it yet. \
                     Run again later: it is collected once it appears, and submitted again if it \
                     has not within an hour. To submit it again at once, delete {}",
                    batch.path.display()
                )));
            } else {
                submission = Submission::TryAgain;
            }
        }
        Ok(submission)
    }
}
