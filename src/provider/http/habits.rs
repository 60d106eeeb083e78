//! What a run learns about a server from the requests that it turns away. Such a request costs
//! nothing, and is sent again at once in a form that the server takes. Nothing here changes what
//! the config asks for, or any key.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::provider::error_body::{self, says};
use crate::provider::json::{items, leave_out, string};

/// Fields that vulneval adds only to save money.
const CACHE_FIELDS: [&str; 2] = ["cache_control", "prompt_cache_options"];
/// A model's message cannot go back without these.
const NEEDED_FIELDS: [&str; 3] = ["role", "content", "tool_calls"];

#[derive(Default)]
pub(in crate::provider) struct Habits {
    pub(super) cannot_stream: bool,
    pub(super) has_streamed: bool,
    /// The most output tokens that it allows, where that is less than vulneval's own limit.
    pub(super) most_tokens: Option<u64>,
    /// Whether an Ollama server has only its OpenAI-style paths, as behind some gateways.
    pub(super) lacks_native_api: bool,
    /// The context window that Ollama has had to be given.
    pub(super) window: Option<u64>,
    refused_cache_fields: BTreeSet<&'static str>,
    /// Fields that it puts in a model's message, and yet refuses to take back.
    refused_message_fields: BTreeSet<String>,
    /// Whether it refuses the user's words after a result, or after more of the user's words.
    needs_alternation: bool,
}

impl Habits {
    /// Takes out of a request what this server is known to refuse.
    pub(super) fn adapt(&self, sent: &mut Value) {
        leave_out(sent, |name| self.refused_cache_fields.contains(name));
        let Some(messages) = sent.get_mut("messages").and_then(Value::as_array_mut) else { return };
        for said in messages.iter_mut().filter(|message| message["role"] == "assistant") {
            leave_out(said, |name| self.refused_message_fields.contains(name));
        }
        if self.needs_alternation {
            messages.dedup_by(|later, earlier| {
                let is_joined = speaks_out_of_turn(earlier, later);
                if is_joined {
                    let texts = [string(&earlier["content"]), string(&later["content"])];
                    earlier["content"] = texts.join("\n\n").into();
                }
                is_joined
            });
        }
    }

    /// Learns from the error that `sent` got, and says whether [`Self::adapt`] would now change it.
    pub(super) fn learn(&mut self, sent: &Value, error: &Value) -> bool {
        let words = &error_body::lower_message(error);
        let is_unwanted = says!(
            words,
            "unsupported|not (supported|permitted|allowed)|does not support",
            "unknown|unrecognized|unexpected|extra (input|field)|additional propert"
        );
        let is_refused = |field: &str| {
            let mut names = words.split(|c: char| !c.is_alphanumeric() && c != '_');
            is_unwanted && names.any(|name| name == field)
        };
        let messages = items(&sent["messages"]);
        let said = messages.iter().filter(|message| message["role"] == "assistant");
        let fields = said.filter_map(Value::as_object).flat_map(|fields| fields.keys());
        let fields: Vec<&String> = fields
            .filter(|name| !NEEDED_FIELDS.contains(&name.as_str()) && is_refused(name))
            .collect();
        let cache = CACHE_FIELDS.into_iter().find(|name| !sent[name].is_null() && is_refused(name));
        let is_out_of_turn = messages.windows(2).any(|pair| speaks_out_of_turn(&pair[0], &pair[1]))
            && says!(words, "role 'user' after role", "must alternate", "ending with a model turn");

        self.refused_message_fields.extend(fields.iter().map(|name| name.to_string()));
        self.refused_cache_fields.extend(cache);
        self.needs_alternation |= is_out_of_turn;
        !fields.is_empty() || cache.is_some() || is_out_of_turn
    }
}

fn speaks_out_of_turn(earlier: &Value, later: &Value) -> bool {
    (earlier["role"] == "tool" || earlier["role"] == "user")
        && later["role"] == "user"
        && earlier["content"].is_string()
        && later["content"].is_string()
}

/// Whether an error's words are about streaming, and not about an "upstream" or a "stream error".
pub(super) fn blames_streaming(status: u16, body: &Value) -> bool {
    let parameter = error_body::error_of(body)["param"].as_str().unwrap_or_default();
    let words = &error_body::lower_message(body);
    let names_it = says!(words, "(^|[^a-z])stream", "responsestream", "include_usage");
    match status {
        400 | 403 | 406 | 415 | 422 | 501 => names_it || parameter.starts_with("stream"),
        // llama.cpp reports some mistakes in a request as its own.
        500 => names_it && says!(words, "cannot use", "not support", "unsupported"),
        _ => false,
    }
}

/// Whether an error says that the limit on output is more than the model can write.
pub(super) fn blames_high_limit(body: &Value) -> bool {
    let words = &error_body::lower_message(body);
    says!(words, "max_?[a-z]*_?tokens|output tokens")
        && says!(words, "too (large|high)|less than|at most|maximum|range|exceed|<=| > ")
}
