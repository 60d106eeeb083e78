//! What tokens cost.

mod terms;

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use self::terms::Tier;
pub(super) use self::terms::is_regional;
pub(crate) use self::terms::{Occasion, Terms};
use super::chat::Usage;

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
    /// For input tokens written to a cache that lasts an hour or longer.
    long_cache_write: Option<Dollars>,
    /// Higher prices for long prompts.
    long_context: Option<LongContext>,
    /// By how much each service tier multiplies the price.
    #[serde(default)]
    tiers: BTreeMap<Tier, Dollars>,
    /// Other prices from a day on, such as `2027-01-01`, in UTC. A recording has those of its day.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, PriceChange>")]
    from: BTreeMap<Date, PriceChange>,
    /// A descriptor's table gives only the prices that it lists. A price in the config is the
    /// user's word on what this model costs, on whatever terms it is served.
    #[serde(skip)]
    is_from_table: bool,
}

/// The prices that hold from one day on.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PriceChange {
    /// For input tokens.
    input: Dollars,
    /// For output tokens, reasoning included.
    output: Dollars,
    /// For input tokens read from the provider's cache. Defaults to `input`.
    cached_input: Option<Dollars>,
    /// For input tokens written to the provider's cache. Defaults to `input`.
    cache_write: Option<Dollars>,
    /// For input tokens written to a cache that lasts an hour or longer.
    long_cache_write: Option<Dollars>,
}

/// What all of a request's tokens cost once its prompt is long.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct LongContext {
    /// It applies to prompts of more tokens than this.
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
    /// Added to a bound on input, for what a provider wraps around messages and tools.
    pub const FRAMING_TOKENS: u64 = 1000;

    pub(super) fn in_table(&self) -> Self {
        Self { is_from_table: true, ..self.clone() }
    }

    pub fn is_free(&self) -> bool {
        self.from.is_empty() && self.worst_case(1, 1, Terms::default(), false) == Some(0.0)
    }

    /// The prices that hold on the day of these terms.
    fn on_day_of(&self, terms: Terms) -> PriceChange {
        let Self { input, output, cached_input, cache_write, long_cache_write, .. } = *self;
        let first = PriceChange { input, output, cached_input, cache_write, long_cache_write };
        let day =
            || Offset::UTC.to_datetime(terms.occasion.time.unwrap_or_else(Timestamp::now)).date();
        self.from.iter().rfind(|(start, _)| **start <= day()).map_or(first, |(_, change)| *change)
    }

    /// What one reply cost, if its terms have a price. `usage.cost_usd` plays no part.
    pub fn cost(&self, usage: &Usage, batch: bool) -> Option<f64> {
        if usage.terms.is_waived {
            return Some(0.0);
        }
        let price = self.on_day_of(usage.terms);
        let cached = usage.cached_input_tokens.min(usage.input_tokens);
        let written = usage.cache_write_tokens.min(usage.input_tokens - cached);
        let kept_long = usage.terms.long_cache_write_tokens.min(written);
        let input = (usage.input_tokens - cached - written) as f64 * price.input.0
            + cached as f64 * price.cached_input.unwrap_or(price.input).0
            + (written - kept_long) as f64 * price.cache_write.unwrap_or(price.input).0
            + kept_long as f64 * self.long_write_rate(price, usage.terms)?;
        let output = usage.output_tokens as f64 * price.output.0;
        Some(self.total(usage.input_tokens, input, output, batch) * self.times(usage.terms)?)
    }

    /// The most that a reply can cost. A provider may write the whole prompt to its cache unasked,
    /// and may serve a cheaper tier's request at the standard price.
    pub fn worst_case(&self, input: u64, output: u64, terms: Terms, batch: bool) -> Option<f64> {
        let price = self.on_day_of(terms);
        let rates = [price.cached_input, price.cache_write].into_iter().flatten();
        let dearest = rates.fold(price.input.0, |dearest, rate| dearest.max(rate.0));
        let dearest = dearest.max(self.long_write_rate(price, terms)?);
        let total =
            self.total(input, input as f64 * dearest, output as f64 * price.output.0, batch);
        Some(total * self.times(terms)?.max(1.0))
    }

    fn long_write_rate(&self, price: PriceChange, terms: Terms) -> Option<f64> {
        if terms.long_cache_write_tokens == 0 {
            return Some(0.0);
        }
        let usual = price.cache_write.unwrap_or(price.input);
        Some(price.long_cache_write.or((!self.is_from_table).then_some(usual))?.0)
    }

    fn times(&self, terms: Terms) -> Option<f64> {
        let covers_all = !self.is_from_table && self.tiers.is_empty();
        let times = |tier| self.tiers.get(&tier).map(|times| times.0).or(covers_all.then_some(1.0));
        let regional = self.tiers.get(&Tier::Regional).filter(|_| terms.occasion.is_regional);
        let tiers = terms.tier.into_iter().chain(terms.in_us.then_some(Tier::Us));
        tiers.map(times).chain(regional.map(|times| Some(times.0))).product()
    }

    /// `input` and `output` are in millionths of a dollar.
    fn total(&self, input_tokens: u64, input: f64, output: f64, batch: bool) -> f64 {
        let micro_dollars = match &self.long_context {
            Some(long) if input_tokens > long.above => {
                input * long.input_times.0 + output * long.output_times.0
            }
            _ => input + output,
        };
        micro_dollars / if batch { 2e6 } else { 1e6 }
    }
}
