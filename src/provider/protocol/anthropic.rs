//! Anthropic's Messages.

use serde_json::{Value, json};

use super::{call, dialogue, instructions, items, results, schema, set, string, tokens};
use crate::provider::Descriptor;
use crate::provider::chat::{Content, Finish, Output, Request, Schema, Turn, Usage};

pub(super) fn encode(descriptor: &Descriptor, request: &Request) -> Value {
    let opening = dialogue(request).map(|message| json!(message));
    let messages: Value = opening.chain(request.turns.iter().flat_map(messages_of)).collect();
    let mut body = json!({"model": request.model, "messages": messages});
    match request.output.unwrap_or(Output::JsonSchema) {
        Output::JsonSchema => {
            let schema = schema::strict(descriptor, request);
            body["output_config"]["format"] = json!({"type": "json_schema", "schema": schema});
        }
        Output::Tool => {
            let mut tool = tool(&request.schema, &schema::strict(descriptor, request));
            tool["strict"] = true.into();
            body["tools"] = json!([tool]);
            body["tool_choice"] = json!({"type": "tool", "name": request.schema.name});
        }
        // There is no JSON mode without a schema, so the prompt alone asks for it.
        Output::Json | Output::Text => {}
    }
    if !request.functions.is_empty() {
        body["tools"] = request.functions.iter().map(|f| tool(f, &f.parameters)).collect();
        set(&mut body, &["tool_choice", "type"], request.forbids_calls().then_some("none"));
        // Each request repeats the one before it, and nothing is cached unasked. A ban on calls
        // makes the cache miss, and no request follows it, so a write would be paid for in vain.
        if !request.forbids_calls() {
            body["cache_control"] = json!({"type": "ephemeral"});
        }
    }
    set(&mut body, &["system"], instructions(request));
    set(&mut body, &["temperature"], request.temperature);
    set(&mut body, &["output_config", "effort"], request.reasoning_effort.as_deref());
    set(&mut body, &["max_tokens"], request.max_tokens);
    body
}

fn tool(Schema { name, description, .. }: &Schema, parameters: &Value) -> Value {
    json!({"name": name, "description": description, "input_schema": parameters})
}

/// The model's message, then one that holds all the results.
fn messages_of(turn: &Turn) -> impl Iterator<Item = Value> {
    let said = &turn.reply.body["content"];
    let results = results(turn).map(|(call, result)| {
        let mut block =
            json!({"type": "tool_result", "tool_use_id": call.id, "content": result.text});
        set(&mut block, &["is_error"], result.is_error.then_some(true));
        block
    });
    let text = turn.follow_up.words().map(|text| json!({"type": "text", "text": text}));
    let blocks: Value = results.chain(text).collect();
    // A reply whose call was lost may be empty, and an empty message is refused.
    let said = (!items(said).is_empty()).then(|| json!({"role": "assistant", "content": said}));
    said.into_iter().chain([json!({"role": "user", "content": blocks})])
}

pub(super) fn read(body: &Value) -> Option<Content> {
    let blocks = body["content"].as_array()?;
    let of_type = |kind: &'static str| blocks.iter().filter(move |block| block["type"] == kind);
    let finish = match string(&body["stop_reason"]) {
        "" if blocks.is_empty() => return None,
        "max_tokens" | "model_context_window_exceeded" => Finish::Truncated,
        "refusal" => Finish::Refused,
        "schema_enforcement_failed" => Finish::Malformed,
        _ => Finish::Complete,
    };
    let text = match body["stop_details"]["explanation"].as_str() {
        Some(explanation) if finish == Finish::Refused => explanation.to_owned(),
        _ => of_type("text").map(|block| string(&block["text"])).collect(),
    };
    let calls = of_type("tool_use").filter_map(|c| call(&c["id"], &c["name"], &c["input"]));
    Some(Content {
        text,
        calls: calls.collect(),
        finish,
        announces_call: body["stop_reason"] == "tool_use",
        model: body["model"].as_str().map(str::to_owned),
        ..Content::default()
    })
}

pub(super) fn usage(usage: &Value) -> Option<Usage> {
    let uncached = usage["input_tokens"].as_u64()?;
    let cached = tokens(&usage["cache_read_input_tokens"]);
    let written = tokens(&usage["cache_creation_input_tokens"]);
    Some(Usage {
        input_tokens: uncached.saturating_add(cached).saturating_add(written),
        cached_input_tokens: cached,
        cache_write_tokens: written,
        output_tokens: tokens(&usage["output_tokens"]),
        reasoning_tokens: tokens(&usage["output_tokens_details"]["thinking_tokens"]),
        ..Usage::default()
    })
}
