//! What a run has spent. Under `--max-cost`, each request first sets aside the most that it could
//! cost, so that the limit holds whatever is in flight.

use tokio::sync::watch;

use super::Stop;
use crate::support::error::{Error, Result};
use crate::support::text::dollars;

pub(super) struct Budget {
    limit: Option<f64>,
    ledger: watch::Sender<Ledger>,
}

#[derive(Default)]
struct Ledger {
    spent: f64,
    /// Set aside for requests in flight.
    held: f64,
    holders: usize,
    /// Requests that may have been billed for an unknown sum count in full.
    doubtful: f64,
}

/// Money set aside, until this is dropped.
pub(super) struct Hold<'a> {
    budget: &'a Budget,
    amount: f64,
}

impl Budget {
    pub fn new(limit: Option<f64>) -> Result<Self> {
        if limit.is_some_and(|usd| !usd.is_finite() || usd < 0.0) {
            return Err(Error::input("--max-cost must be a sum in US dollars, 0 or more"));
        }
        Ok(Self { limit, ledger: watch::Sender::default() })
    }

    pub fn spent(&self) -> f64 {
        self.ledger.borrow().spent
    }

    pub fn spend(&self, usd: f64) {
        self.ledger.send_modify(|ledger| ledger.spent += usd);
    }

    /// Sets a sum aside, if it fits now.
    pub fn try_hold(&self, amount: f64) -> Option<Hold<'_>> {
        let fits = self.ledger.send_if_modified(|ledger| {
            let total = ledger.spent + ledger.doubtful + ledger.held + amount;
            let fits = amount == 0.0 || self.limit.is_none_or(|limit| total <= limit);
            if fits {
                ledger.held += amount;
                ledger.holders += 1;
            }
            fits
        });
        fits.then(|| Hold { budget: self, amount })
    }

    /// Sets a sum aside, waiting while requests in flight may yet leave room for it.
    pub async fn hold(&self, amount: f64) -> Result<Hold<'_>, Stop> {
        let mut changes = self.ledger.subscribe();
        loop {
            let is_idle = changes.borrow_and_update().holders == 0;
            if let Some(hold) = self.try_hold(amount) {
                return Ok(hold);
            }
            if is_idle || changes.changed().await.is_err() {
                return Err(self.exhausted(amount));
            }
        }
    }

    pub fn exhausted(&self, amount: f64) -> Stop {
        Stop::Budget(format!(
            "--max-cost {} is reached: the next request could cost up to {}",
            dollars(self.limit.unwrap_or_default()),
            dollars(amount)
        ))
    }
}

impl Hold<'_> {
    /// Books what the request cost; where that is unknown, all that it could have.
    pub fn settle(self, cost: Option<f64>) {
        self.budget.ledger.send_modify(|ledger| match cost {
            Some(usd) => ledger.spent += usd,
            None => ledger.doubtful += self.amount,
        });
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        self.budget.ledger.send_modify(|ledger| {
            ledger.held -= self.amount;
            ledger.holders -= 1;
        });
    }
}
