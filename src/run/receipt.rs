//! What recordings tell besides their answers: what they cost, and what went wrong unseen.

use std::collections::HashSet;

use itertools::Itertools;

use super::driver::{Conversation, Position};
use super::model::Model;
use crate::case::{Answer, Attempt, Spend, Status};
use crate::cassette::Key;
use crate::provider::Bill;
use crate::provider::chat::{Finish, Output, Protocol, Turn, Usage};
use crate::strategy::workspace::SCANNER_ERROR;

/// One recorded turn.
pub(super) struct Receipt {
    key: Key,
    usage: Option<Usage>,
    batch: bool,
    /// Whether the model ran at all: a request that was turned down is seldom billed.
    billed: bool,
    /// Whether `usage` is too little to price: half a count, or a gateway's zeros.
    is_partial: bool,
    /// Whether an agent asked another model than the scanner's own, whose price then says nothing.
    is_of_other_model: bool,
    pub version: Option<String>,
}

impl Conversation<'_> {
    pub fn receipts(&self) -> Vec<Receipt> {
        if let Some(log) = &self.log {
            let receipts = log.turns.iter().map(|turn| Receipt {
                key: turn.key,
                usage: turn.usage,
                batch: false,
                billed: true,
                is_partial: false,
                is_of_other_model: turn.model.is_some(),
                version: log.client.clone(),
            });
            return receipts.collect();
        }
        let turns = self.keys.iter().zip(&self.turns).zip(&self.contents);
        let receipts = turns.map(|((key, Turn { reply, .. }), content)| {
            let bill = Bill::of(reply);
            // A command that states no tokens at all means it.
            let is_meant =
                reply.protocol == Protocol::Plain && !content.usage.is_some_and(|u| u.has_tokens());
            Receipt {
                key: *key,
                usage: content.usage,
                batch: reply.batch,
                billed: bill != Bill::Nothing,
                is_partial: bill == Bill::Unknown && !is_meant,
                is_of_other_model: false,
                version: content.model.clone(),
            }
        });
        receipts.collect()
    }

    /// The `output` that the first request was sent with, if its recording tells.
    pub fn output(&self) -> Option<Output> {
        // An older recording does not state it, but a call gives it away.
        let has_called = !self.contents.first()?.calls.is_empty();
        self.turns.first()?.reply.output.or(has_called.then_some(Output::Tool))
    }

    /// What kept the model from doing its best, where the answer's status does not say.
    pub fn remark(&self) -> Option<&'static str> {
        let last = self.contents.last()?;
        match &self.position {
            Position::Ended(Answer { status: Status::Failed, .. }) => Some(
                "the token counts show that the server cut the prompt; raise its context window, \
                 run `vulneval cassettes prune --unanswered` and record again",
            ),
            Position::Ended(Answer { extra: Some(extra), .. })
                if extra.contains_key(SCANNER_ERROR) =>
            {
                Some(
                    "the scanner reports an error, so it may have passed over some code; see \
                     `extra.scanner_error` in results.jsonl",
                )
            }
            Position::Ended(answer) if answer.status == Status::Answered => None,
            _ if last.finish == Finish::Truncated && self.model.upstream.is_some() => Some(
                "the run was stopped at `max_turns` or `max_cost`; raise that, and --record goes on \
                 from its turns",
            ),
            _ if last.is_too_long && self.contents.len() > 1 => Some(
                "the context window filled before the model answered; a lower `max_turns` asks \
                 for the answer sooner",
            ),
            _ => last.remark,
        }
    }
}

/// What these recordings cost. Each counts once.
pub(super) fn spend<'a>(model: &Model, receipts: impl Iterator<Item = &'a Receipt>) -> Spend {
    let of_turn = |receipt: &&Receipt| {
        let usage = receipt.usage.unwrap_or_default();
        let priced = receipt.usage.as_ref().filter(|_| !receipt.is_partial);
        Spend {
            turns: 1,
            input_tokens: usage.input_tokens,
            cached_input_tokens: usage.cached_input_tokens,
            output_tokens: usage.output_tokens,
            reasoning_tokens: usage.reasoning_tokens,
            cost_usd: match receipt.is_of_other_model {
                true => usage.cost_usd,
                false => model.cost(priced, receipt.batch),
            },
        }
    };
    let receipts: Vec<&Receipt> = receipts.unique_by(|receipt| receipt.key).collect();
    let mut total = Spend::total(receipts.iter().filter(|receipt| receipt.billed).map(of_turn));
    if total.turns == 0 {
        // Nothing was billed, which costs 0 if the model has a price.
        total.cost_usd = model.cost(Some(&Usage::default()), false);
    }
    Spend { turns: receipts.len() as u64, ..total }
}

/// Gives each attempt its own cost. A recording that several share counts for the first.
pub(super) fn assign_costs<'a>(
    model: &Model,
    attempts: impl Iterator<Item = (&'a mut Attempt, &'a [Receipt])>,
) {
    let mut seen = HashSet::new();
    for (attempt, receipts) in attempts {
        let own = spend(model, receipts.iter().filter(|receipt| seen.insert(receipt.key)));
        attempt.usage = if own.turns > 0 { own } else { Spend::default() };
    }
}
