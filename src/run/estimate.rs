//! `--dry-run`: what recording would ask for, and roughly what it would cost.

use std::collections::HashSet;

use serde::Serialize;

use super::plan::{Job, Plan, Planned};
use crate::cassette::Cassette;
use crate::cassette::pending::PendingBatch;
use crate::chat::{Request, Usage};
use crate::error::Result;
use crate::provider;

/// What is assumed until the model's own recordings say better.
const BYTES_PER_TOKEN: f64 = 4.0;
const REPLY_TOKENS: f64 = 400.0;
/// How many recordings are enough to learn both from.
const CALIBRATION: usize = 200;

#[derive(Debug, Serialize)]
pub(crate) struct Estimate {
    pub name: String,
    /// Distinct requests that are neither recorded nor waiting in a batch.
    pub requests: usize,
    pub recorded: usize,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cost_usd: Option<f64>,
    /// Whether the token figures come from this model's recordings.
    pub calibrated: bool,
}

/// The bytes of text that a request makes the model read.
pub(super) fn size(request: &Request) -> u64 {
    let messages: usize = request.messages.iter().map(|message| message.content.len()).sum();
    let (schema, extra) = (&request.schema, serde_json::Value::from(request.extra.clone()));
    (messages + schema.description.len() + format!("{}{extra}", schema.parameters).len()) as u64
}

impl Plan<'_> {
    pub fn estimate(&self) -> Result<Vec<Estimate>> {
        let mut counted = HashSet::new();
        let estimate = |model: &Planned| {
            let (cassette, mut jobs) = self.open(model)?;
            // That a new model has no recordings is no news.
            if !cassette.cases().is_empty() {
                self.explain(model, &cassette, &jobs)?;
            }
            counted.extend(PendingBatch::keys(&model.subject.folder)?);
            jobs.retain(|job| counted.insert(job.key));
            self.estimate_jobs(model, &cassette, &jobs)
        };
        self.models.iter().map(estimate).collect()
    }

    fn estimate_jobs(
        &self,
        model: &Planned,
        cassette: &Cassette,
        jobs: &[Job],
    ) -> Result<Estimate> {
        let subject = &model.subject;
        let request = |case: usize| Ok(subject.request(&subject.question(&self.cases[case], 1)?));
        let (mut bytes, mut input, mut output, mut replies) = (0.0, 0.0, 0.0, 0.0);
        let recorded = model.keys.iter().enumerate().filter(|(_, keys)| cassette.has(&keys[0]));
        for (case, keys) in recorded.take(CALIBRATION) {
            let usage = cassette.reply(&keys[0])?.and_then(|reply| provider::decode(&reply).usage);
            if let Some(usage) = usage.filter(|usage| usage.input_tokens > 0) {
                bytes += size(&request(case)?) as f64;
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

        let mut estimate = Estimate {
            name: subject.name.clone(),
            requests: jobs.len(),
            recorded: model.keys.iter().flatten().filter(|key| cassette.has(key)).count(),
            input_tokens: 0,
            output_tokens: 0,
            cost_usd: Some(0.0),
            calibrated,
        };
        for job in jobs {
            let request = request(job.case)?;
            let usage = Usage {
                input_tokens: (size(&request) as f64 / per_token).ceil() as u64,
                output_tokens: (reply.ceil() as u64).min(request.max_tokens.unwrap_or(u64::MAX)),
                ..Usage::default()
            };
            estimate.input_tokens = estimate.input_tokens.saturating_add(usage.input_tokens);
            estimate.output_tokens = estimate.output_tokens.saturating_add(usage.output_tokens);
            let cost = subject.cost(Some(&usage), self.eval.options.batch);
            estimate.cost_usd = estimate.cost_usd.zip(cost).map(|(total, cost)| total + cost);
        }
        Ok(estimate)
    }
}
