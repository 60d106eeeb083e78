//! Recording through a provider's batch API: [`submit`] what is missing, then [`collect`] it.
//!
//! Each step is on disk before the next begins (see [`PendingBatch`]), so a run that is killed at
//! any point takes up the same batches again. Files change only under the cassette's lock.

mod collect;
mod submit;

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use super::session::Session;
use crate::cassette::lock::Lock;
use crate::cassette::pending::PendingBatch;
use crate::cassette::{Cassette, Key};
use crate::error::{Error, Result};
use crate::provider::BatchApi;
use crate::provider::secrets::redact_server;
use crate::record::backoff;
use crate::sync::locked;

/// How an attempt to submit ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Submission {
    Accepted,
    TryAgain,
}

struct Batches<'a> {
    session: &'a Session<'a>,
    api: &'a dyn BatchApi,
    cassette: Cassette,
    /// Keys that have had their batch in this run. If it left them unanswered, the next run
    /// submits them again.
    tried: HashSet<Key>,
    failed_submissions: u32,
    /// Since when each unconfirmed batch has been looked for, by its intent.
    sought: HashMap<String, Instant>,
    /// The intents whose submission the provider itself ended, so that it creates nothing more.
    ended: HashSet<String>,
    /// The ids of batches that looked like an unconfirmed one, and turned out to be others.
    lookalikes: HashSet<String>,
    /// Whether the provider has failed a batch for its size. More of that size would fail too.
    is_too_large: bool,
    /// What the request that the last round had no money for could cost.
    unaffordable: Option<f64>,
}

pub(super) async fn record(
    session: &Session<'_>,
    api: &dyn BatchApi,
    cassette: Cassette,
) -> Result<()> {
    let mut batches = Batches {
        session,
        api,
        cassette,
        tried: HashSet::new(),
        failed_submissions: 0,
        sought: HashMap::new(),
        ended: HashSet::new(),
        lookalikes: HashSet::new(),
        is_too_large: false,
        unaffordable: None,
    };
    // A round ends when its batches have. Another follows where a submission was lost, or where
    // `batch_size` or the budget held requests back.
    while let Some(lock) = session.account.acquire(Lock::exclusive).await? {
        let submission = batches.submit_missing().await?;
        let pending = pending(session)?;
        drop(lock);
        if submission == Submission::TryAgain {
            let wait = Duration::from_secs(1) + backoff(batches.failed_submissions);
            session.shared.halt.sleep(wait).await;
        } else if pending.is_empty() {
            break;
        } else {
            batches.wait_for(pending).await?;
        }
    }
    if let Some(usd) = batches.unaffordable {
        session.shared.budget.refuse(usd);
    }
    session.shared.hand_over(session.model, batches.cassette);
    Ok(())
}

/// Counts the batches that earlier runs left against this run's budget.
pub(super) fn count_pending(session: &Session<'_>) {
    // `record` meets the same error, and reports it.
    pending(session).ok();
}

/// The batches at this server that hold any of this model's requests. From here on they count
/// against the budget, whoever submitted them.
fn pending(session: &Session<'_>) -> Result<Vec<PendingBatch>> {
    let Session { model, endpoint, shared, .. } = session;
    let mut batches = PendingBatch::all(&model.folder)?;
    batches
        .retain(|batch| model.first_keys.iter().flatten().any(|key| batch.items.contains_key(key)));
    for batch in &batches {
        let server = redact_server(&batch.server);
        if server != endpoint.server {
            return Err(Error::stopped(format!(
                "a batch is waiting at another server, {server}; collect it there, or delete {} \
                 to give it up",
                batch.path.display()
            )));
        }
        let holds = batch.items.iter().map(|(key, item)| {
            (*key, shared.budget.owe(session.worst_case(&model.request(&item.question), 0)))
        });
        locked(&shared.batch_holds).entry(batch.intent.clone()).or_insert_with(|| holds.collect());
    }
    Ok(batches)
}

impl Batches<'_> {
    /// Deletes a batch's file. What it has not been booked for was never run, and costs nothing.
    fn forget(&self, batch: &PendingBatch) -> Result<()> {
        if let Some(holds) = locked(&self.session.shared.batch_holds).get_mut(&batch.intent) {
            holds.drain().for_each(|(_, hold)| hold.release());
        }
        batch.remove()
    }
}
