//! Fitting a provider to one model, so that the model gets a request that it accepts, with room to
//! reason. None of it enters a key.

use serde_json::Value;

use super::chat::{Output, Protocol, Request};
use super::descriptor::{Descriptor, Fit, WireFormat};
use super::price::is_regional;

/// The limit on output where one is needed and none is set. OpenAI advises at least 25,000 tokens
/// for a model that reasons, and Anthropic 64,000 at its highest efforts.
const USUAL_LIMIT: u64 = 32_000;
const HIGH_EFFORT_LIMIT: u64 = 64_000;

/// What the config and the command line say of one model, as far as it decides how it is asked.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct ModelSettings<'a> {
    pub name: &'a str,
    pub base_url: Option<&'a str>,
    pub stream: Option<bool>,
    pub reasoning_effort: Option<&'a str>,
    pub output: Option<Output>,
    pub has_max_tokens: bool,
    pub is_agent: bool,
    /// Whether it has a price and runs under `--max-cost`.
    pub has_budget: bool,
}

impl Descriptor {
    /// This provider as one model uses it.
    pub fn fitted_to(&self, model: ModelSettings<'_>) -> Self {
        let fit = Fit {
            has_budget: model.has_budget && !self.workspace,
            has_max_tokens: model.has_max_tokens,
            is_regional: model.base_url.or(self.base_url.as_deref()).is_some_and(is_regional),
        };
        let mut fitted = Self { stream: model.stream.or(self.stream), fit, ..self.clone() };
        if self.protocol == Some(WireFormat::OpenaiChat) && self.needs_responses(model) {
            fitted.protocol = Some(WireFormat::OpenaiResponses);
            fitted.models.values_mut().for_each(|rule| rule.tool_needs.clear());
        }
        fitted
    }

    /// From GPT-5.6 on, Chat Completions gives a model functions only while it does not reason.
    fn needs_responses(&self, model: ModelSettings<'_>) -> bool {
        let Some(rule) = self.rule(model.name) else { return false };
        let is_wrong_effort = self.effort_for_functions(model.name).is_some_and(|needed| {
            // An agent that is given no effort is asked with the one that is needed.
            model.reasoning_effort.map_or(!model.is_agent, |effort| effort != needed)
        });
        (model.is_agent || model.output == Some(Output::Tool))
            && (rule.functions_need_responses || is_wrong_effort)
    }

    /// Whether a request's `max_tokens` is vulneval's choice, and not the user's.
    pub(super) fn chooses_limit(&self) -> bool {
        !self.fit.has_max_tokens && self.max_tokens.is_none()
    }

    /// The limit on output for a request that has none. It is sent only where it is needed, since
    /// vendors count it against their rate limits and servers against their windows.
    pub(super) fn usual_limit(&self, request: &Request) -> Option<u64> {
        let is_needed = self.wire() == Protocol::Anthropic
            || (self.fit.has_budget && self.output_bound(request).is_none());
        let limit = match request.reasoning_effort.as_deref() {
            Some("high" | "xhigh" | "max") => HIGH_EFFORT_LIMIT,
            _ => USUAL_LIMIT,
        };
        is_needed.then_some(limit.min(self.most_output(&request.model).unwrap_or(limit)))
    }

    /// The limit on the replies to an agent's own program, where the config sets none.
    pub fn usual_max_tokens(&self, model: &str) -> u64 {
        let usual = self.most_output(model).map_or(USUAL_LIMIT, |most| most.min(USUAL_LIMIT));
        self.max_tokens.unwrap_or(usual)
    }

    /// The most tokens that a model can write in one reply, where that is known.
    pub fn most_output(&self, model: &str) -> Option<u64> {
        self.rule(model)?.most_output
    }

    /// Vertex takes Claude's name in the URL, and refuses it in the body.
    pub(super) fn drop_what_the_url_says(&self, body: &mut Value) {
        if self.protocol == Some(WireFormat::VertexAnthropic) {
            body.as_object_mut().map(|fields| fields.shift_remove("model"));
        }
    }

    /// Whether the vendor will write this request's prompt to its cache, if it charges for that.
    pub fn writes_cache(&self, request: &Request) -> bool {
        let body = super::protocol::encode(self, request);
        let is_openai = matches!(self.wire(), Protocol::OpenaiChat | Protocol::OpenaiResponses);
        // OpenAI's models that cache unasked are those whose `single_extra` tells them not to.
        let caches_unasked = is_openai
            && self.rule(&request.model).is_some_and(|rule| !rule.single_extra.is_empty());
        body["cache_control"].is_object()
            || (caches_unasked && body["prompt_cache_options"]["mode"] != "explicit")
    }
}
