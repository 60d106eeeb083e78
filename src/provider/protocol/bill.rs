//! What a provider may charge for an attempt, answered or not.

use serde_json::Value;

use super::{anthropic, gemini, openai_chat, openai_responses, plain, stream};
use crate::provider::chat::{Protocol, Reply, Usage};
use crate::provider::{ProviderError, Terms};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Bill {
    /// It was never sent, or was turned away before the model ran.
    Nothing,
    Stated(Usage),
    /// The model may have run, and nothing says for how long.
    Unknown,
}

impl Bill {
    pub fn of(reply: &Reply) -> Self {
        let error = &reply.body["error"];
        // Azure bills a prompt that its filter turns down, and does not say how much.
        let has_run = reply.status == 200
            || error["failed_generation"].is_string()
            || error["code"] == "content_filter";
        match Self::in_body(reply.protocol, &reply.body, has_run) {
            Self::Stated(usage) => Self::Stated(on_occasion(usage, reply)),
            other => other,
        }
    }

    pub fn of_attempt(result: &Result<Reply, ProviderError>) -> Self {
        result.as_ref().map_or_else(|error| *error.bill, Self::of)
    }

    /// `None` if it is unknown.
    pub fn cost(&self, price: impl Fn(&Usage) -> Option<f64>) -> Option<f64> {
        match self {
            Self::Nothing => Some(0.0),
            Self::Stated(usage) => price(usage),
            Self::Unknown => None,
        }
    }

    /// What a body states, be it a reply or an error. A count of only the input or only the
    /// output cannot be priced. Nor can the zeros that some gateways send in place of a count.
    pub(in crate::provider) fn in_body(
        protocol: Protocol,
        body: &Value,
        may_have_run: bool,
    ) -> Self {
        let counts = |names: [&str; 2]| names.iter().any(|name| body["usage"][name].is_u64());
        // Gemini leaves out a count of zero.
        let is_whole = protocol == Protocol::Gemini
            || (counts(["input_tokens", "prompt_tokens"])
                && counts(["output_tokens", "completion_tokens"]));
        let may_have_run = may_have_run || body[stream::INTERRUPTED] == true;
        match usage(protocol, body) {
            Some(usage) if usage.cost_usd.is_some() => Self::Stated(usage),
            Some(usage) if usage.has_tokens() && is_whole => Self::Stated(usage),
            Some(usage) if usage.has_tokens() => Self::Unknown,
            _ if may_have_run => Self::Unknown,
            _ => Self::Nothing,
        }
    }
}

/// The tokens that a body states, and the terms on which they are priced.
pub(in crate::provider) fn usage(protocol: Protocol, body: &Value) -> Option<Usage> {
    let usage = match protocol {
        Protocol::OpenaiChat => openai_chat::usage(&body["usage"]),
        Protocol::OpenaiResponses => openai_responses::usage(&body["usage"]),
        Protocol::Anthropic => anthropic::usage(&body["usage"]),
        Protocol::Gemini => gemini::usage(body),
        Protocol::Plain => plain::usage(&body["usage"]),
    };
    Some(Usage { terms: Terms::served(body), ..usage? })
}

/// The same tokens, to be priced as of the day and place at which the reply was made.
pub(super) fn on_occasion(usage: Usage, reply: &Reply) -> Usage {
    Usage { terms: Terms { occasion: reply.occasion, ..usage.terms }, ..usage }
}
