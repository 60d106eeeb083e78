//! Getting one request answered: each attempt is budgeted, paced and booked, and tried again if
//! that can help.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::account::Account;
use super::budget::Ticket;
use super::health::Health;
use super::pace::{self, Pace};
use crate::cassette::lock::Lock;
use crate::cassette::{Cassette, Recording, Writer};
use crate::error::{Error, Result};
use crate::provider::chat::{Reply, Usage};
use crate::provider::{Bill, Fault, ProviderError};
use crate::sync::locked;

/// A provider that asks for a longer wait is better left until later.
const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);
/// An attempt that may be billed and fails after this long is taken for a time-out, whatever the
/// proxy in between calls it.
const SLOW_FAILURE: Duration = Duration::from_secs(20);

/// One request. Sums are in US dollars.
pub(crate) trait Call {
    /// The most that one attempt can cost.
    fn bound(&self) -> f64;
    /// What the rest of its conversation may cost.
    fn later(&self) -> f64;
    fn price(&self, usage: &Usage) -> Option<f64>;
    async fn attempt(&self) -> Result<Reply, ProviderError>;
}

pub(crate) struct Limits {
    pub concurrency: usize,
    pub retries: u32,
    /// Fewer, because each attempt that timed out may be billed and the next may take as long.
    pub retries_after_timeout: u32,
}

pub(crate) struct Recorder {
    pub account: Arc<Account>,
    limits: Limits,
    pace: Pace,
    health: Mutex<Health>,
    writer: Mutex<Writer>,
}

pub(crate) struct Success {
    pub reply: Reply,
    pub latency_ms: u64,
    /// What the ledger booked for it.
    pub usd: f64,
}

/// Why a request has no reply.
pub(crate) enum Failure {
    /// The run is stopping, or out of money.
    Stopped,
    Provider(ProviderError),
    /// A fault on our side, such as a full disk. It stops the run.
    Own(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Own(error)
    }
}

impl Recorder {
    /// `has_worked` says whether an earlier run got replies. `None` if the run stops first.
    pub async fn open(
        account: Arc<Account>,
        cassette: Cassette,
        limits: Limits,
        has_worked: bool,
    ) -> Result<Option<Self>> {
        let Some(lock) = account.acquire(Lock::shared).await? else { return Ok(None) };
        let writer = Mutex::new(Writer::open(cassette, lock)?);
        let (pace, health) = (Pace::new(limits.concurrency), Mutex::new(Health::new(has_worked)));
        Ok(Some(Self { account, limits, pace, health, writer }))
    }

    /// Asks until there is a reply, or no reason to go on. A request that has gone out is always
    /// waited for: it is paid for.
    pub async fn ask(&self, call: &impl Call, ticket: &mut Ticket) -> Result<Success, Failure> {
        let (account, halt) = (&self.account, &self.account.halt);
        let (bound, mut attempt, mut timeouts) = (call.bound(), 0, 0);
        loop {
            // Money first: a request that waited for it in a slot could block those ahead of it.
            let hold = halt.unless_stopped(ticket.hold(account.worst_case(bound), call.later()));
            let hold = hold.await.flatten().ok_or(Failure::Stopped)?;
            // A reply that came meanwhile may have shown that requests cost more than their bound.
            if account.worst_case(0.0) > hold.usd() + 1e-9 {
                hold.release();
                continue;
            }
            let Some(slot) = halt.unless_stopped(self.pace.slot()).await else {
                hold.release();
                return Err(Failure::Stopped);
            };
            let sent = Instant::now();
            let result = call.attempt().await;
            let bill = Bill::of_attempt(&result);
            let usd = account.book(hold, &bill, |usage| call.price(usage));
            let mut error = match result {
                Ok(reply) => {
                    slot.answered();
                    locked(&self.health).replied(attempt);
                    let latency_ms = sent.elapsed().as_millis() as u64;
                    return Ok(Success { reply, latency_ms, usd });
                }
                Err(error) => error,
            };

            let wait = match error.fault {
                Fault::RateLimited(wait) | Fault::Transient(wait) => wait,
                _ => None,
            };
            let may_pass = matches!(error.fault, Fault::Cut | Fault::Transient(_));
            if may_pass && bill != Bill::Nothing && sent.elapsed() >= SLOW_FAILURE {
                error.fault = Fault::TimedOut;
            }
            timeouts += u32::from(error.fault == Fault::TimedOut);
            let is_last =
                attempt == self.limits.retries || timeouts > self.limits.retries_after_timeout;
            if let Some(reason) = self.reason_to_stop(&error, wait, is_last) {
                account.abort(reason);
                return Err(Failure::Provider(error));
            }
            if let Fault::RateLimited(_) = error.fault {
                slot.rate_limited(wait);
            }
            if is_last || error.fault == Fault::FailCase {
                return Err(Failure::Provider(error));
            }
            drop(slot);
            halt.sleep(pace::backoff(attempt).max(wait.unwrap_or_default())).await;
            attempt += 1;
        }
    }

    /// Why no other request would fare better than this one, if that is so.
    fn reason_to_stop(
        &self,
        error: &ProviderError,
        wait: Option<Duration>,
        is_last: bool,
    ) -> Option<String> {
        let is_dead = locked(&self.health).is_dead_after(error.fault, is_last);
        if is_dead || error.fault == Fault::StopRun {
            return Some(error.to_string());
        }
        let minutes = wait.filter(|wait| *wait > LONGEST_WAIT)?.as_secs() / 60;
        Some(format!("the provider asks for a wait of {minutes} minutes: {error}"))
    }

    /// Notes that a conversation was given up, and stops the run after too many in a row.
    pub fn give_up(&self, error: &ProviderError) {
        if let Some(failed) = locked(&self.health).note_failure() {
            self.account.abort(format!("{failed} requests failed in a row; the last: {error}"));
        }
    }

    /// Whether a request that failed so deserves another round. Where faults come and go, a few of
    /// many requests lose every attempt by chance alone.
    pub fn was_unlucky(&self, error: &ProviderError) -> bool {
        locked(&self.health).faults_pass
            && self.account.halt.reason().is_none()
            && !matches!(error.fault, Fault::FailCase | Fault::TimedOut)
    }

    pub fn store(&self, recording: Recording) -> Result<()> {
        locked(&self.writer).record(recording)
    }

    /// Reads from the cassette, with all that any process has recorded by now.
    pub fn read<T>(&self, read: impl FnMut(&Cassette) -> Result<T>) -> Result<T> {
        locked(&self.writer).read(read)
    }

    /// Waits until every line is on the disk.
    pub fn close(self) -> Result<Cassette> {
        self.writer.into_inner().unwrap_or_else(PoisonError::into_inner).close()
    }
}
