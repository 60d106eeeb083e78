//! What the gateway must know of the vendors' protocols. Nothing here does I/O.
//!
//! An [`AgentRequest`] is a request as an agent wrote it. [`screen`] takes out of it whatever would
//! reach beyond the model, [`history`] reads who said what in it, and [`events`] turns a recorded
//! reply back into the stream that the agent expects.

pub(super) mod events;
pub(super) mod history;
pub(super) mod screen;

use serde_json::{Map, Value, json};

use crate::provider::chat::Protocol;
use crate::provider::json::merge;

pub(super) struct AgentRequest {
    pub protocol: Protocol,
    pub model: String,
    pub is_streamed: bool,
    /// Always an object.
    pub body: Value,
}

/// What a model's entry in the config sets for the requests to that model.
#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub temperature: Option<f64>,
    pub reasoning_effort: Option<String>,
    pub extra: Map<String, Value>,
}

impl AgentRequest {
    /// `None` unless it asks for a conversation's next turn. Clients differ on what goes before
    /// the vendor's own path, so only its end counts.
    pub fn parse(path: &str, body: &[u8]) -> Option<Self> {
        let body: Value = serde_json::from_slice(body).ok().filter(Value::is_object)?;
        let gemini = path.split_once("/models/").and_then(|(_, rest)| rest.rsplit_once(':'));
        let (protocol, model, is_streamed) = match gemini {
            Some((model, "generateContent")) => (Protocol::Gemini, model, false),
            Some((model, "streamGenerateContent")) => (Protocol::Gemini, model, true),
            _ => {
                let paths = [
                    ("/chat/completions", Protocol::OpenaiChat),
                    ("/responses", Protocol::OpenaiResponses),
                    ("/messages", Protocol::Anthropic),
                ];
                let (_, protocol) = paths.into_iter().find(|(end, _)| path.ends_with(end))?;
                (protocol, body["model"].as_str()?, body["stream"] == true)
            }
        };
        let model = model.to_owned();
        Some(Self { protocol, model, is_streamed, body })
    }

    pub fn apply(&mut self, settings: &Settings) {
        let effort = settings.reasoning_effort.as_deref();
        let fields = match (self.protocol, effort) {
            (_, None) => json!({}),
            (Protocol::OpenaiResponses, _) => json!({"reasoning": {"effort": effort}}),
            (Protocol::Anthropic, _) => json!({"output_config": {"effort": effort}}),
            (Protocol::Gemini, Some(effort)) => {
                let (budget, level) = match effort {
                    "none" => (Some(0), None),
                    level => (None, Some(level.to_uppercase())),
                };
                let thinking = json!({"thinkingBudget": budget, "thinkingLevel": level});
                json!({"generationConfig": {"thinkingConfig": thinking}})
            }
            _ => json!({"reasoning_effort": effort}),
        };
        json_patch::merge(&mut self.body, &fields);
        if let Some(temperature) = settings.temperature {
            self.options()["temperature"] = temperature.into();
        }
        merge(&mut self.body, &settings.extra);
    }

    /// Limits the reply to `most` tokens, or to the agent's own limit if that is lower. Returns the
    /// tokens that can then be billed. `chat_field` is the provider's name for that limit.
    pub fn limit_output(&mut self, most: u64, chat_field: &str) -> u64 {
        let (field, others): (_, &[&str]) = match self.protocol {
            Protocol::OpenaiResponses => ("max_output_tokens", &[]),
            Protocol::Anthropic => ("max_tokens", &[]),
            Protocol::Gemini => ("maxOutputTokens", &["max_output_tokens"]),
            _ => (chat_field, &["max_tokens", "max_completion_tokens"]),
        };
        let options = self.options().as_object_mut().expect("it is an object");
        let stated = others.iter().chain([&field]).filter_map(|name| options.shift_remove(*name));
        // Some servers read 0 and -1 as "no limit".
        let stated = stated.filter_map(|limit| limit.as_u64()).filter(|limit| *limit > 0);
        let limit = stated.fold(most, u64::min);
        options.insert(field.to_owned(), limit.into());
        let answers = ["n", "candidateCount", "candidate_count"].map(|name| options.get(name));
        // Some servers read 8.0 and "8" as 8.
        let number = |n: &Value| n.as_f64().or_else(|| n.as_str()?.trim().parse().ok());
        let answers =
            answers.into_iter().flatten().filter_map(number).fold(1.0, f64::max).ceil() as u64;
        // Anthropic refuses a budget for thinking that leaves no room to answer.
        let thinking = self.body.pointer_mut("/thinking/budget_tokens");
        if let Some(budget) = thinking.filter(|budget| budget.as_u64() >= Some(limit)) {
            *budget = (limit - 1).into();
        }
        limit.saturating_mul(answers)
    }

    /// The object that holds the sampling options.
    fn options(&mut self) -> &mut Value {
        if self.protocol != Protocol::Gemini {
            return &mut self.body;
        }
        let fields = self.body.as_object_mut().expect("it is an object");
        let names = ["generationConfig", "generation_config"];
        let stated = names.map(|name| fields.shift_remove(name)).into_iter().flatten();
        let options = { stated }.find(Value::is_object).unwrap_or_else(|| json!({}));
        fields.entry(names[0]).or_insert(options)
    }
}

/// An error in a shape that every vendor's client can read.
pub(super) fn error_body(message: &str) -> Value {
    let error = json!({"type": "invalid_request_error", "code": 400, "message": message});
    json!({"type": "error", "error": error})
}

#[cfg(test)]
mod tests;
