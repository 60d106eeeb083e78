//! What lies behind the gateway for one scanner: the provider, its prices, and the limits on a run.

use super::wire::{AgentRequest, Settings};
use crate::provider::chat::Usage;
use crate::provider::{Descriptor, Price, Terms};

/// High enough that it only ends a run which goes round in circles.
pub(crate) const DEFAULT_MAX_TURNS: u32 = 500;

#[derive(Clone)]
pub(crate) struct Upstream {
    pub descriptor: Descriptor,
    /// The scanner's own model, by its name at the provider.
    pub model: String,
    /// The config's price for that model.
    pub price: Option<Price>,
    pub settings: Settings,
    pub max_tokens: Option<u64>,
    pub max_turns: u32,
    /// The most US dollars that one run may spend.
    pub max_cost: Option<f64>,
    pub is_sealed: bool,
}

impl Upstream {
    pub fn price_of(&self, model: &str) -> Option<Price> {
        self.price.clone().filter(|_| model == self.model).or_else(|| self.descriptor.price(model))
    }

    /// By the config's price, else the provider's own figure, else its table.
    pub(super) fn cost(&self, model: &str, usage: &Usage) -> Option<f64> {
        let is_repriced = model == self.model && self.price.is_some() && usage.has_tokens();
        let stated = usage.cost_usd.filter(|_| !is_repriced);
        stated.or_else(|| self.price_of(model)?.cost(usage, false))
    }

    /// Makes a request what the provider is to get. Returns its body, and the most that it can cost
    /// if that is known.
    pub(super) fn prepare(&self, request: &mut AgentRequest) -> (String, Option<f64>) {
        self.descriptor.complete_relayed(request.protocol, &mut request.body, request.is_streamed);
        if request.model == self.model {
            request.apply(&self.settings);
        }
        let most = self.max_tokens_of(&request.model);
        let output = request.limit_output(most, self.descriptor.limit_field());
        let (mut terms, sent) = (self.descriptor.terms_in(&request.body), request.body.to_string());
        // Any block of a message may ask for the dearer cache.
        if sent.contains(r#""ttl":"1h""#) {
            terms.long_cache_write_tokens = u64::MAX;
        }
        let bound = self.bound(&request.model, sent.len(), output, terms);
        (sent, bound)
    }

    /// Whether the config or the descriptor puts this field into requests.
    pub(super) fn adds_field(&self, name: &str) -> bool {
        self.settings.extra.contains_key(name) || self.descriptor.extra.contains_key(name)
    }

    /// The most that one run can cost, at the price of the scanner's own model. `None` if that
    /// model's requests have no bound, so that no limit in dollars can be kept.
    pub fn worst_run(&self) -> Option<f64> {
        /// The largest context window that a built-in model has.
        const WINDOW_TOKENS: usize = 1_050_000;
        let output = self.max_tokens_of(&self.model);
        let terms = self.descriptor.terms(&self.settings.extra);
        let turn = self.bound(&self.model, WINDOW_TOKENS, output, terms)?;
        Some((turn * f64::from(self.max_turns)).min(self.max_cost.unwrap_or(f64::INFINITY)))
    }

    fn max_tokens_of(&self, model: &str) -> u64 {
        self.max_tokens.unwrap_or_else(|| self.descriptor.usual_max_tokens(model))
    }

    /// No token is shorter than a byte.
    fn bound(&self, model: &str, bytes: usize, output: u64, terms: Terms) -> Option<f64> {
        let price = self.price_of(model)?;
        let output = match self.descriptor.reasoning_is_unbounded && !price.is_free() {
            true => self.descriptor.most_output(model)?,
            false => output,
        };
        price.worst_case(bytes as u64 + Price::FRAMING_TOKENS, output, terms, false)
    }
}
