//! The ledger of a run. Every attempt, live or batched, first sets aside the most that it could
//! cost, so that `--max-cost` holds whatever is in flight, and is then booked.
//!
//! Conversations are served in order, and each may use only what the earlier ones will not need.
//! So when the money runs out, some are finished, and not all left half done.

use std::collections::BTreeMap;

use tokio::sync::watch;

use super::halt::Stop;
use crate::error::{Error, Result};
use crate::text::dollars;

/// Billionths of a dollar. Twenty times $0.05 in floating point would not fit into $1.
type Nanos = u128;

fn nanos(usd: f64) -> Nanos {
    Nanos::from((usd * 1e9).round() as u64)
}

fn shown(amount: Nanos) -> String {
    dollars(amount as f64 / 1e9)
}

#[derive(Clone)]
pub(crate) struct Budget {
    limit: Option<Nanos>,
    ledger: watch::Sender<Ledger>,
}

#[derive(Default)]
struct Ledger {
    spent: Nanos,
    /// The most that the attempts of unknown cost can have been billed.
    doubtful: Nanos,
    /// Set aside for attempts in flight.
    held: Nanos,
    /// What each open conversation may still need.
    queue: BTreeMap<Rank, Nanos>,
    tickets: u64,
    /// The first sum that did not fit.
    refused: Option<Nanos>,
}

/// Conversations that an earlier run began come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Resumed(u64),
    New(u64),
}

/// A conversation's place in the queue, until it is dropped.
pub(crate) struct Ticket {
    budget: Budget,
    rank: Rank,
    has_begun: bool,
}

/// Money set aside. If it is dropped without being settled, all of it counts.
pub(crate) struct Hold {
    budget: Budget,
    amount: Nanos,
    cost: Option<Nanos>,
}

impl Budget {
    pub fn new(limit: Option<f64>) -> Result<Self> {
        if limit.is_some_and(|usd| !usd.is_finite() || usd < 0.0) {
            return Err(Error::input("--max-cost must be a sum in US dollars, 0 or more"));
        }
        Ok(Self { limit: limit.map(nanos), ledger: watch::Sender::default() })
    }

    pub fn ticket(&self, is_resumed: bool) -> Ticket {
        let mut number = 0;
        self.quietly(|ledger| {
            ledger.tickets += 1;
            number = ledger.tickets;
        });
        let rank = if is_resumed { Rank::Resumed(number) } else { Rank::New(number) };
        Ticket { budget: self.clone(), rank, has_begun: is_resumed }
    }

    /// Sets a sum aside, if it fits now.
    pub fn try_hold(&self, usd: f64) -> Option<Hold> {
        (nanos(usd) <= self.room()).then(|| self.owe(usd))
    }

    /// Sets a sum aside whether it fits or not, for a request that is already under way.
    pub fn owe(&self, usd: f64) -> Hold {
        let amount = nanos(usd);
        self.quietly(|ledger| ledger.held += amount);
        Hold { budget: self.clone(), amount, cost: None }
    }

    /// Notes that a request goes unasked for lack of money. No new conversation starts after it.
    pub fn refuse(&self, usd: f64) {
        self.ledger.send_modify(|ledger| ledger.refused = ledger.refused.or(Some(nanos(usd))));
    }

    /// Why the run is incomplete, once some request has been refused.
    pub fn reached(&self) -> Option<Stop> {
        let (limit, next) = (self.limit?, self.ledger.borrow().refused?);
        // The same command would then stop at the same request.
        let advice = if next > limit { ", so it needs a higher limit" } else { "" };
        let (limit, next) = (shown(limit), shown(next));
        let why = format!(
            "--max-cost {limit} is reached: the next request could cost up to {next}{advice}"
        );
        Some(Stop::Budget(why))
    }

    pub fn is_limited(&self) -> bool {
        self.limit.is_some()
    }

    /// What the run has cost, unless that is nothing.
    pub fn statement(&self) -> Option<String> {
        let ledger = self.ledger.borrow();
        let spent = format!("This run spent {}", shown(ledger.spent));
        match ledger.doubtful + ledger.held {
            0 => (ledger.spent > 0).then(|| format!("{spent}.")),
            open => {
                Some(format!("{spent}, and up to {} on requests of unknown cost.", shown(open)))
            }
        }
    }

    fn room(&self) -> Nanos {
        let ledger = self.ledger.borrow();
        let committed = ledger.spent + ledger.doubtful + ledger.held;
        self.limit.map_or(Nanos::MAX, |limit| limit.saturating_sub(committed))
    }

    /// Changes the ledger without waking those that wait: for a change that frees no money.
    fn quietly(&self, change: impl FnOnce(&mut Ledger)) {
        self.ledger.send_if_modified(|ledger| {
            change(ledger);
            false
        });
    }
}

impl Ticket {
    /// Sets aside `usd` for the next request, and keeps `later` from the conversations behind.
    /// It waits while those before it, or attempts in flight, may yet leave room. `None` if the
    /// limit is reached.
    pub async fn hold(&mut self, usd: f64, later: f64) -> Option<Hold> {
        let (budget, amount) = (&self.budget, nanos(usd));
        if budget.limit.is_none() || amount == 0 {
            return Some(budget.owe(usd));
        }
        self.need(amount + nanos(later));
        let mut changes = budget.ledger.subscribe();
        loop {
            let room = budget.room().checked_sub(amount);
            let (fits, can_wait) = {
                let ledger = changes.borrow_and_update();
                if ledger.refused.is_some() && !self.has_begun {
                    return None;
                }
                let before = || ledger.queue.range(..self.rank).map(|(_, need)| *need);
                let left = room.and_then(|room| before().try_fold(room, Nanos::checked_sub));
                (left.is_some(), ledger.held > 0 || before().next().is_some())
            };
            if fits {
                let hold = budget.owe(usd);
                self.need(nanos(later));
                self.has_begun = true;
                return Some(hold);
            }
            if !can_wait || changes.changed().await.is_err() {
                budget.refuse(usd);
                return None;
            }
        }
    }

    /// States what this conversation may still need. If that is less than before, it wakes those
    /// that wait behind it.
    fn need(&self, amount: Nanos) {
        self.budget.ledger.send_if_modified(|ledger| {
            let before = match amount {
                0 => ledger.queue.remove(&self.rank),
                _ => ledger.queue.insert(self.rank, amount),
            };
            before.is_some_and(|before| before > amount)
        });
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.need(0);
    }
}

impl Hold {
    pub fn usd(&self) -> f64 {
        self.amount as f64 / 1e9
    }

    /// Books what the attempt cost; where that is unknown, all that it could have.
    pub fn settle(mut self, usd: Option<f64>) {
        self.cost = usd.map(nanos);
    }

    /// Gives the money back, for a request that was never run.
    pub fn release(self) {
        self.settle(Some(0.0));
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.budget.ledger.send_modify(|ledger| {
            ledger.held -= self.amount;
            match self.cost {
                Some(cost) => ledger.spent += cost,
                None => ledger.doubtful += self.amount,
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn a_conversation_waits_for_what_those_before_it_may_need() {
        let budget = Budget::new(Some(1.0)).unwrap();
        let (mut second, mut first) = (budget.ticket(false), budget.ticket(true));
        first.hold(0.25, 0.75).now_or_never().flatten().unwrap().settle(Some(0.25));
        assert!(second.hold(0.25, 0.75).now_or_never().is_none());
        drop(first);
        drop(second.hold(0.5, 0.0).now_or_never().flatten().unwrap());
        assert!(budget.reached().is_none());

        // Once one is refused, only a conversation that has begun may use the rest.
        assert!(matches!(budget.ticket(false).hold(0.5, 0.0).now_or_never(), Some(None)));
        assert!(matches!(budget.ticket(false).hold(0.25, 0.0).now_or_never(), Some(None)));
        second.hold(0.25, 0.0).now_or_never().flatten().unwrap().release();
        let expected = "This run spent $0.25, and up to $0.50 on requests of unknown cost.";
        assert_eq!(budget.statement().unwrap(), expected);
    }
}
