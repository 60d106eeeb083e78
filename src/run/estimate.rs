//! `--dry-run`: what recording would ask for, and roughly what it would cost.

use std::collections::HashSet;

use serde::Serialize;

use super::Plan;
use super::driver::{Conversation, Coverage, Miss};
use super::model::Model;
use super::receipt::spend;
use crate::case::Spend;
use crate::cassette::Key;
use crate::cassette::pending::PendingBatch;
use crate::error::Result;
use crate::provider;
use crate::provider::chat::{Request, Usage};

/// What is assumed until the model's own recordings say better.
const BYTES_PER_TOKEN: f64 = 4.0;
const REPLY_TOKENS: f64 = 400.0;
/// How many recordings are enough to learn both from.
const CALIBRATION: usize = 200;

#[derive(Debug, Serialize)]
pub(crate) struct Forecast {
    pub name: String,
    /// Distinct requests that are neither recorded nor waiting in a batch.
    pub requests: usize,
    pub recorded: usize,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cost_usd: Option<f64>,
    /// Whether the token figures come from this model's recordings.
    pub calibrated: bool,
    /// Whether it counts only one turn of an agent, built in or a command, that has finished no
    /// conversation yet.
    pub lower_bound: bool,
    /// What the gateway's limits allow, for an agent behind it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub most_requests: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub most_cost_usd: Option<f64>,
}

/// How far one of an agent's conversations has come.
struct SoFar {
    /// `None` once it has ended.
    awaits: Option<Key>,
    spent: Spend,
}

/// The bytes of text that a request makes the model read.
pub(super) fn size(request: &Request) -> u64 {
    let schemas = request.functions.iter().chain([&*request.schema]);
    let schemas = schemas.map(|s| s.description.len() + s.parameters.to_string().len());
    let extra = serde_json::Value::from(request.extra.clone()).to_string();
    (request.bytes() + schemas.sum::<usize>() + extra.len()) as u64
}

impl Forecast {
    /// Expects each unfinished conversation to come to the mean of the finished ones.
    fn add_later_turns(&mut self, conversations: &[SoFar], misses: &[Miss]) {
        let ended = conversations.iter().filter(|c| c.awaits.is_none());
        let finished: Vec<&Spend> = ended.map(|c| &c.spent).filter(|it| it.turns > 0).collect();
        self.lower_bound = finished.is_empty();
        if self.lower_bound {
            return;
        }
        let mut keys: HashSet<Key> = misses.iter().map(|miss| miss.key).collect();
        let unfinished = conversations.iter().filter(|c| c.awaits.is_some_and(|k| keys.remove(&k)));
        let unfinished: Vec<&Spend> = unfinished.map(|c| &c.spent).collect();
        // `None` if no finished conversation tells.
        let left = |part: fn(&Spend) -> Option<f64>| -> Option<f64> {
            let known: Vec<f64> = finished.iter().filter_map(|spent| part(spent)).collect();
            let mean = known.iter().sum::<f64>() / known.len() as f64;
            let each = unfinished.iter().map(|spent| (mean - part(spent).unwrap_or(0.0)).max(0.0));
            (!known.is_empty()).then(|| each.sum())
        };
        let count = |part| left(part).unwrap_or(0.0).round() as u64;
        self.requests = self.requests.max(count(|s| Some(s.turns as f64)) as usize);
        self.input_tokens = self.input_tokens.max(count(|s| Some(s.input_tokens as f64)));
        self.output_tokens = self.output_tokens.max(count(|s| Some(s.output_tokens as f64)));
        self.cost_usd = left(|s| s.cost_usd).map(|usd| usd.max(self.cost_usd.unwrap_or(0.0)));
        self.calibrated |= self.cost_usd.is_some();
    }
}

impl Plan<'_> {
    pub fn estimate(&self) -> Result<Vec<Forecast>> {
        let mut counted = HashSet::new();
        let estimate = |model: &Model| {
            let so_far = |conversation: Conversation<'_>| SoFar {
                awaits: conversation.miss().map(|miss| miss.key),
                spent: spend(model, conversation.receipts().iter()),
            };
            let (mut coverage, conversations): (_, Vec<SoFar>) =
                self.drive(model, model.cassette(), so_far)?;
            // A model that has never been recorded needs no explanation.
            if !coverage.cassette.cases().is_empty() {
                self.explain(model, &coverage)?;
            }
            counted.extend(PendingBatch::keys(&model.folder)?);
            coverage.misses.retain(|miss| counted.insert(miss.key));
            let mut estimate = self.estimate_misses(model, &coverage)?;
            if (model.is_agent() || model.is_agent_command()) && !coverage.misses.is_empty() {
                model.check_batch(self.eval)?;
                estimate.add_later_turns(&conversations, &coverage.misses);
            }
            // Until its recordings say more, all that is known of a command's cost is its bound.
            let bound = model.descriptor.as_ref().and_then(|descriptor| descriptor.max_cost);
            if let Some(usd) = bound.filter(|_| estimate.cost_usd.is_none()) {
                estimate.cost_usd = Some(usd * coverage.misses.len() as f64);
                estimate.lower_bound = false;
            }
            Ok(estimate)
        };
        let mut estimates: Vec<Forecast> =
            self.models.iter().map(estimate).collect::<Result<_>>()?;
        if let Some(round) = self.judges_round()? {
            // What the scanners have yet to answer will bring it more candidates.
            let is_early = estimates.iter().any(|estimate| estimate.requests > 0);
            let judge =
                |own: Forecast| Forecast { lower_bound: own.lower_bound || is_early, ..own };
            estimates.extend(round.estimate()?.into_iter().map(judge));
        }
        Ok(estimates)
    }

    fn estimate_misses(&self, model: &Model, coverage: &Coverage) -> Result<Forecast> {
        let Coverage { cassette, visited, misses } = coverage;
        let (mut bytes, mut input, mut output, mut replies) = (0.0, 0.0, 0.0, 0.0);
        let recorded = (model.first_keys.iter().enumerate())
            .filter_map(|(target, keys)| Some((target, keys.first().filter(|k| cassette.has(k))?)));
        for (target, key) in recorded.take(CALIBRATION) {
            let usage = cassette.reply(key)?.and_then(|reply| provider::decode(&reply).usage);
            if let Some(usage) = usage.filter(|usage| usage.input_tokens > 0)
                && let Some(first) = model.first_question(&self.run.targets[target], 1)?
            {
                bytes += size(&model.request(&first)) as f64;
                input += usage.input_tokens as f64;
                output += usage.output_tokens as f64;
                replies += 1.0;
            }
        }
        let calibrated = replies > 0.0;
        let (per_token, reply) = if calibrated {
            (bytes / input, output / replies)
        } else {
            (BYTES_PER_TOKEN, REPLY_TOKENS)
        };

        let upstream = model.upstream.as_ref().filter(|_| !misses.is_empty());
        let mut estimate = Forecast {
            name: model.name.clone(),
            requests: misses.len(),
            recorded: visited.len(),
            input_tokens: 0,
            output_tokens: 0,
            cost_usd: Some(0.0),
            calibrated,
            lower_bound: false,
            most_requests: upstream.map(|it| u64::from(it.max_turns) * misses.len() as u64),
            most_cost_usd: upstream.and_then(|it| Some(it.worst_run()? * misses.len() as f64)),
        };
        for miss in misses {
            let request = model.request(&self.question(model, cassette, *miss)?);
            let input_tokens = (size(&request) as f64 / per_token).ceil() as u64;
            let writes_cache = model.descriptor.as_ref().is_some_and(|d| d.writes_cache(&request));
            let usage = Usage {
                input_tokens,
                cache_write_tokens: if writes_cache { input_tokens } else { 0 },
                output_tokens: (reply.ceil() as u64).min(request.max_tokens.unwrap_or(u64::MAX)),
                terms: model
                    .descriptor
                    .as_ref()
                    .map(|d| d.terms(&request.extra))
                    .unwrap_or_default(),
                ..Usage::default()
            };
            // A scanner such as Bandit reads no prompt, and writes no tokens.
            let usage = if model.reads_prompt() { usage } else { Usage::default() };
            estimate.input_tokens = estimate.input_tokens.saturating_add(usage.input_tokens);
            estimate.output_tokens = estimate.output_tokens.saturating_add(usage.output_tokens);
            let cost = model.cost(Some(&usage), self.eval.options.batch);
            estimate.cost_usd = estimate.cost_usd.zip(cost).map(|(total, cost)| total + cost);
        }
        Ok(estimate)
    }
}
