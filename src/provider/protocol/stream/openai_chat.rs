//! Chat Completions: chunks that each hold a `delta` of the message.

use serde_json::{Value, json};

use super::{Draft, Ending, append, ending, entries, fields, list, same_index, slot, update};
use crate::provider::json::{items, items_in, string};

#[derive(Default)]
pub(super) struct Completion(Value);

impl Draft for Completion {
    fn add(&mut self, chunk: Value) {
        for (name, value) in fields(chunk) {
            match name.as_str() {
                "choices" => {
                    for piece in entries(value) {
                        add_choice(same_index(slot(&mut self.0, "choices"), &piece), piece);
                    }
                }
                "object" => *slot(&mut self.0, "object") = "chat.completion".into(),
                // Padding, which hides the length of each chunk.
                "obfuscation" => {}
                _ => update(slot(&mut self.0, &name), value),
            }
        }
    }

    fn body(&self) -> &Value {
        &self.0
    }

    fn finish(self: Box<Self>, is_done: bool) -> Ending {
        let mut body = self.0;
        // Groq and Moonshot have their own places for the usage.
        let places = [&body["usage"], &body["x_groq"]["usage"], &body["choices"][0]["usage"]];
        let usage = places.into_iter().find(|usage| usage.is_object()).cloned();
        if let Some(usage) = usage {
            body["usage"] = usage;
        }
        for choice in list(slot(&mut body, "choices")) {
            let message = slot(choice, "message");
            update(slot(message, "role"), "assistant".into());
            update(slot(message, "content"), Value::Null);
            let calls = items_in(message, "tool_calls").iter_mut();
            for call in calls.filter_map(Value::as_object_mut) {
                call.shift_remove("index");
                call.entry("type").or_insert_with(|| "function".into());
            }
        }
        let choices = items(&body["choices"]);
        let has_stopped = |choice: &Value| !string(&choice["finish_reason"]).is_empty();
        let has_reason = !choices.is_empty() && choices.iter().all(has_stopped);
        ending(body, has_reason, is_done)
    }
}

fn add_choice(choice: &mut Value, piece: Value) {
    let has_delta = piece["delta"].is_object();
    for (name, value) in fields(piece) {
        match name.as_str() {
            "delta" => add_delta(slot(choice, "message"), value),
            "message" if has_delta => {}
            "logprobs" => {
                for (kind, tokens) in fields(value) {
                    append(slot(slot(choice, "logprobs"), &kind), tokens);
                }
            }
            _ => update(slot(choice, &name), value),
        }
    }
}

fn add_delta(message: &mut Value, delta: Value) {
    for (name, value) in fields(delta) {
        match name.as_str() {
            "content" => add_content(slot(message, "content"), value),
            "tool_calls" => {
                for piece in entries(value) {
                    add_call(list(slot(message, "tool_calls")), piece);
                }
            }
            "function_call" if value.is_object() => add_function(slot(message, &name), value),
            "reasoning_details" | "thinking_blocks" => {
                for part in entries(value) {
                    add_part(list(slot(message, &name)), part);
                }
            }
            "refusal" | "reasoning" | "reasoning_content" | "reasoning_text" | "annotations" => {
                append(slot(message, &name), value);
            }
            // These describe one chunk, and a server would refuse them in a message.
            "index" | "channel" | "token_id" => {}
            _ => update(slot(message, &name), value),
        }
    }
}

/// Mistral sends its reasoning as parts, and then the answer as plain text.
fn add_content(content: &mut Value, piece: Value) {
    if !content.is_array() && !piece.is_array() {
        return append(content, piece);
    }
    let as_parts = |value: Value| match value {
        Value::String(text) if !text.is_empty() => vec![json!({"type": "text", "text": text})],
        other => entries(other),
    };
    let mut parts = as_parts(content.take());
    as_parts(piece).into_iter().for_each(|part| add_part(&mut parts, part));
    *content = parts.into();
}

/// Joins the pieces of one part. A signature covers the whole text before it, and so ends its part.
fn add_part(parts: &mut Vec<Value>, piece: Value) {
    let goes_on = |last: &&mut Value| {
        let is_alike = last["type"] == piece["type"] && last["index"] == piece["index"];
        let is_sealed = !string(&last["signature"]).is_empty() || last["data"].is_string();
        is_alike && !is_sealed
    };
    let Some(last) = parts.last_mut().filter(goes_on) else { return parts.push(piece) };
    for (name, value) in fields(piece) {
        match name.as_str() {
            "thinking" if value.is_array() => {
                entries(value).into_iter().for_each(|p| add_part(list(slot(last, &name)), p));
            }
            "text" | "summary" | "thinking" => append(slot(last, &name), value),
            _ => update(slot(last, &name), value),
        }
    }
}

/// Ollama has given every call the index 0, and Gemini none, so a name also starts a new call
/// where the last one has another id or is complete.
fn add_call(calls: &mut Vec<Value>, piece: Value) {
    let (id, name) = (string(&piece["id"]), string(&piece["function"]["name"]));
    let goes_on = |call: &Value| {
        let (known_id, function) = (string(&call["id"]), &call["function"]);
        if name.is_empty() || string(&function["name"]).is_empty() {
            true
        } else if id.is_empty() || known_id.is_empty() {
            let is_whole = |text| serde_json::from_str::<Value>(text).is_ok();
            let arguments = string(&piece["function"]["arguments"]);
            !(is_whole(string(&function["arguments"])) && is_whole(arguments))
        } else {
            id == known_id
        }
    };
    let fits = |call: &Value| piece["index"].is_null() || call["index"] == piece["index"];
    let at = calls.iter().rposition(fits).filter(|at| goes_on(&calls[*at])).unwrap_or(calls.len());
    if at == calls.len() {
        calls.push(json!({}));
    }
    for (name, value) in fields(piece) {
        match name.as_str() {
            "function" => add_function(slot(&mut calls[at], "function"), value),
            _ if value.is_null() => {}
            "id" if !string(&calls[at]["id"]).is_empty() => {}
            _ => update(slot(&mut calls[at], &name), value),
        }
    }
}

fn add_function(function: &mut Value, piece: Value) {
    for (name, value) in fields(piece) {
        match name.as_str() {
            // Some servers repeat the name in every chunk.
            "name" if function["name"] == value => {}
            "name" | "arguments" => append(slot(function, &name), value),
            _ => update(slot(function, &name), value),
        }
    }
}
