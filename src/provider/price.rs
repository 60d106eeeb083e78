//! What tokens cost.

use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::provider::chat::Usage;

/// US dollars per million tokens.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Price {
    /// For input tokens.
    input: Dollars,
    /// For output tokens, reasoning included.
    output: Dollars,
    /// For input tokens read from the provider's cache. Defaults to `input`.
    cached_input: Option<Dollars>,
    /// For input tokens written to the provider's cache. Defaults to `input`.
    cache_write: Option<Dollars>,
    /// A dearer tier for long prompts.
    long_context: Option<LongContext>,
}

/// What all of a request's tokens cost once its prompt is long.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct LongContext {
    /// The tier applies to prompts of more tokens than this.
    above: u64,
    /// Multiplies the prices of input, cached or not.
    input_times: Dollars,
    /// Multiplies the price of output.
    output_times: Dollars,
}

#[derive(Debug, Clone, Copy, PartialEq, JsonSchema)]
#[schemars(inline)]
struct Dollars(#[schemars(range(min = 0))] f64);

impl<'de> Deserialize<'de> for Dollars {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match f64::deserialize(deserializer)? {
            amount if amount.is_finite() && amount >= 0.0 => Ok(Self(amount.abs())),
            amount => Err(D::Error::custom(format!("a price must be 0 or more, not {amount}"))),
        }
    }
}

impl Price {
    /// What one reply cost by this price. `usage.cost_usd` plays no part.
    pub fn cost(&self, usage: &Usage, batch: bool) -> f64 {
        let cached = usage.cached_input_tokens.min(usage.input_tokens);
        let written = usage.cache_write_tokens.min(usage.input_tokens - cached);
        let input = (usage.input_tokens - cached - written) as f64 * self.input.0
            + cached as f64 * self.cached_input.unwrap_or(self.input).0
            + written as f64 * self.cache_write.unwrap_or(self.input).0;
        self.total(usage.input_tokens, input, usage.output_tokens, batch)
    }

    /// The most that a reply can cost: a provider may write the whole prompt to its cache unasked.
    pub fn worst_case(&self, input_tokens: u64, output_tokens: u64, batch: bool) -> f64 {
        let rates = [self.cached_input, self.cache_write].into_iter().flatten();
        let dearest = rates.fold(self.input.0, |dearest, rate| dearest.max(rate.0));
        self.total(input_tokens, input_tokens as f64 * dearest, output_tokens, batch)
    }

    fn total(&self, input_tokens: u64, input: f64, output_tokens: u64, batch: bool) -> f64 {
        let output = output_tokens as f64 * self.output.0;
        let micro_dollars = match &self.long_context {
            Some(long) if input_tokens > long.above => {
                input * long.input_times.0 + output * long.output_times.0
            }
            _ => input + output,
        };
        micro_dollars / if batch { 2e6 } else { 1e6 }
    }
}
