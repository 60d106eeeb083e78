//! A whole reply as server-sent events, for an agent that asked for a stream.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::provider::chat::{Protocol, Reply};
use crate::provider::json::{items, items_in, string};

pub(in crate::gateway) fn of(Reply { protocol, body, .. }: &Reply) -> String {
    let events = match protocol {
        Protocol::Anthropic => anthropic(body),
        Protocol::OpenaiResponses => responses(body),
        Protocol::OpenaiChat => chat(body),
        Protocol::Gemini | Protocol::Plain => vec![body.clone()],
    };
    let mut stream = String::new();
    for event in events {
        let name = event["type"].as_str().map(|name| format!("event: {name}\n"));
        write!(stream, "{}data: {event}\n\n", name.unwrap_or_default()).expect("it has room");
    }
    stream + if *protocol == Protocol::OpenaiChat { "data: [DONE]\n\n" } else { "" }
}

/// An object with some fields replaced. A null takes its field out.
fn with(object: &Value, changes: Value) -> Value {
    let mut fields = object.as_object().cloned().unwrap_or_default();
    for (name, value) in changes.as_object().into_iter().flatten() {
        match value {
            Value::Null => fields.shift_remove(name),
            _ => fields.insert(name.clone(), value.clone()),
        };
    }
    fields.into()
}

fn anthropic(body: &Value) -> Vec<Value> {
    let mut start = with(body, json!({"content": []}));
    let end = ["stop_reason", "stop_sequence", "stop_details"].into_iter();
    let end: Value = end.filter_map(|name| Some((name, start.get_mut(name)?.take()))).collect();
    let mut events = vec![json!({"type": "message_start", "message": start})];
    for (index, block) in items(&body["content"]).iter().enumerate() {
        let mut empty = block.clone();
        let mut delta = |kind: &str, field: &str| {
            empty[field] = "".into();
            json!({"type": kind, field: string(&block[field])})
        };
        let deltas = match string(&block["type"]) {
            "text" => vec![delta("text_delta", "text")],
            "thinking" => {
                vec![delta("thinking_delta", "thinking"), delta("signature_delta", "signature")]
            }
            "tool_use" => {
                empty["input"] = json!({});
                let input = block["input"].to_string();
                vec![json!({"type": "input_json_delta", "partial_json": input})]
            }
            _ => Vec::new(),
        };
        events.push(json!({"type": "content_block_start", "index": index, "content_block": empty}));
        let event = |delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
        events.extend(deltas.into_iter().map(event));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.push(json!({"type": "message_delta", "delta": end, "usage": body["usage"]}));
    events.push(json!({"type": "message_stop"}));
    events
}

fn responses(body: &Value) -> Vec<Value> {
    let start = with(body, json!({"status": "in_progress", "output": [], "usage": null}));
    let mut events = vec![json!({"type": "response.created", "response": start})];
    for (index, item) in items(&body["output"]).iter().enumerate() {
        let event = |kind: &str, fields: Value| {
            with(&fields, json!({"type": format!("response.{kind}"), "output_index": index}))
        };
        let empty = match string(&item["type"]) {
            "message" => with(item, json!({"content": []})),
            "function_call" => with(item, json!({"arguments": ""})),
            _ => item.clone(),
        };
        events.push(event("output_item.added", json!({"item": empty})));
        if item["type"] == "function_call" {
            let delta = json!({"item_id": item["id"], "delta": item["arguments"]});
            events.push(event("function_call_arguments.delta", delta));
        }
        let parts = items(&item["content"]).iter().enumerate();
        for (at, part) in parts.filter(|(_, part)| part["type"] == "output_text") {
            let place = json!({"item_id": item["id"], "content_index": at});
            let blank = with(part, json!({"text": ""}));
            events.push(event("content_part.added", with(&place, json!({"part": blank}))));
            events.push(event("output_text.delta", with(&place, json!({"delta": part["text"]}))));
            events.push(event("content_part.done", with(&place, json!({"part": part}))));
        }
        events.push(event("output_item.done", json!({"item": item})));
    }
    let end = if body["status"] == "incomplete" { "incomplete" } else { "completed" };
    events.push(json!({"type": format!("response.{end}"), "response": body}));
    let numbered = |(event, number)| with(&event, json!({"sequence_number": number}));
    events.into_iter().zip(0..).map(numbered).collect()
}

fn chat(body: &Value) -> Vec<Value> {
    let chunk = with(body, json!({"object": "chat.completion.chunk", "choices": []}));
    let choices = items(&body["choices"]).iter().map(|choice| {
        let mut delta = with(&choice["message"], json!({"role": "assistant"}));
        for (index, call) in items_in(&mut delta, "tool_calls").iter_mut().enumerate() {
            *call = with(call, json!({"index": index}));
        }
        with(choice, json!({"message": null, "delta": delta}))
    });
    vec![with(&chunk, json!({"choices": Value::from_iter(choices), "usage": null})), chunk]
}
