//! OpenAI's Chat Completions, which Azure and most other hosts speak too.

use serde_json::{Value, json};

use super::{call, items, results, schema, set, string, tokens, user_message};
use crate::provider::Descriptor;
use crate::provider::chat::{Call, Content, Finish, Output, Request, Schema, Turn, Usage};
use crate::provider::json::items_in;

pub(super) fn encode(descriptor: &Descriptor, request: &Request) -> Value {
    let Schema { name, description, .. } = &*request.schema;
    let opening = request.messages.iter().map(|message| json!(message));
    let messages: Value = opening.chain(request.turns.iter().flat_map(messages_of)).collect();
    let mut body = json!({"model": request.model, "messages": messages});
    match request.output.unwrap_or(Output::JsonSchema) {
        Output::JsonSchema => {
            let schema = schema::strict(descriptor, request);
            let format = json!({"name": name, "schema": schema, "strict": true});
            body["response_format"] = json!({"type": "json_schema", "json_schema": format});
        }
        Output::Tool => {
            let (parameters, strict) = schema::for_function(descriptor, request);
            let mut function =
                json!({"name": name, "description": description, "parameters": parameters});
            set(&mut function, &["strict"], strict.then_some(true));
            body["tools"] = json!([{"type": "function", "function": function}]);
            body["tool_choice"] = json!({"type": "function", "function": {"name": name}});
            set(&mut body, &["tool_choice"], descriptor.tool_choice.as_deref());
        }
        Output::Json => body["response_format"] = json!({"type": "json_object"}),
        Output::Text => {}
    }
    if !request.functions.is_empty() {
        let tool = |function| json!({"type": "function", "function": function});
        body["tools"] = request.functions.iter().map(tool).collect();
        set(&mut body, &["tool_choice"], request.forbids_calls().then_some("none"));
    }
    set(&mut body, &["temperature"], request.temperature);
    set(&mut body, &["reasoning_effort"], request.reasoning_effort.as_deref());
    set(&mut body, &[descriptor.limit_field()], request.max_tokens);
    body
}

/// The model's message, with whatever fields hold its reasoning, then one for each result.
fn messages_of(turn: &Turn) -> impl Iterator<Item = Value> {
    let mut said = turn.reply.body["choices"][0]["message"].clone();
    if turn.follow_up.results.is_empty() {
        // Its call was lost. Servers refuse an empty list of calls, and an empty message.
        let text = Some(string(&said["content"])).filter(|text| !text.trim().is_empty());
        said = text.map_or(Value::Null, |text| json!({"content": text}));
    }
    let calls = items_in(&mut said, "tool_calls").iter_mut();
    for name in calls.filter_map(|call| call.pointer_mut("/function/name")) {
        // vLLM leaves gpt-oss's own tokens in a name, and then cannot parse them in the history.
        if let Some((plain, _)) = string(name).split_once("<|") {
            *name = plain.to_owned().into();
        }
    }
    if said.is_object() {
        said["role"] = "assistant".into();
    }
    let results = results(turn).map(
        |(call, result)| json!({"role": "tool", "tool_call_id": call.id, "content": result.text}),
    );
    let said = Some(said).filter(Value::is_object);
    said.into_iter().chain(results).chain(turn.follow_up.words().map(user_message))
}

/// Puts `{}` in place of each call's arguments that are no JSON object, and says whether there were
/// any. vLLM and llama.cpp parse the history, and would refuse every request after such a call.
pub(in crate::provider) fn blank_broken_arguments(body: &mut Value) -> bool {
    let is_broken = |text: &str| !serde_json::from_str(text).is_ok_and(|v: Value| v.is_object());
    let calls = items_in(body, "messages").iter_mut().flat_map(|said| items_in(said, "tool_calls"));
    let mut has_changed = false;
    for arguments in calls.filter_map(|call| call.pointer_mut("/function/arguments")) {
        if arguments.as_str().is_some_and(is_broken) {
            (*arguments, has_changed) = ("{}".into(), true);
        }
    }
    has_changed
}

pub(super) fn read(body: &Value) -> Option<Content> {
    let choice = &body["choices"][0];
    let (message, reason) = (&choice["message"], string(&choice["finish_reason"]));
    let mut text = match &message["content"] {
        Value::Array(parts) => {
            parts.iter().filter(|p| p["type"] == "text").map(|p| string(&p["text"])).collect()
        }
        text => string(text).to_owned(),
    };
    let calls = items(&message["tool_calls"]).iter().map(|call| (&call["id"], &call["function"]));
    let calls: Vec<Call> = (calls.chain([(&Value::Null, &message["function_call"])]))
        .filter_map(|(id, function)| call(id, &function["name"], &function["arguments"]))
        .collect();
    let refusal = string(&message["refusal"]);
    let mut finish = match reason {
        "error" | "abort" | "insufficient_system_resource" => return None,
        _ if !refusal.is_empty() => Finish::Refused,
        // The others are Claude's and Bedrock's words, which gateways pass on.
        "content_filter" | "refusal" | "content_filtered" | "guardrail_intervened" => {
            Finish::Refused
        }
        "length" | "model_length" | "max_tokens" | "model_context_window_exceeded" => {
            Finish::Truncated
        }
        "" if text.is_empty() && calls.is_empty() => return None,
        _ if !message.is_object() => return None,
        _ => Finish::Complete,
    };
    // A server whose reasoning parser does not fit the model takes the whole reply for reasoning.
    let reasoning = ["reasoning", "reasoning_content"].map(|name| string(&message[name]).trim());
    let is_empty = finish == Finish::Complete && text.trim().is_empty() && calls.is_empty();
    let mut remark = None;
    if let Some(reasoning) = reasoning.into_iter().find(|text| is_empty && !text.is_empty()) {
        text = reasoning.to_owned();
        // JSON among other thoughts may be a draft. JSON alone can only be the answer.
        let unfenced = reasoning.trim_start_matches("```json").trim_matches('`');
        if serde_json::from_str::<Value>(unfenced).is_err() {
            finish = Finish::Malformed;
            remark = Some(
                "the server sent reasoning and no content; check that its reasoning parser fits \
                 the model",
            );
        }
    }
    Some(Content {
        text: if refusal.is_empty() { text } else { refusal.to_owned() },
        calls,
        finish,
        announces_call: matches!(reason, "tool_calls" | "function_call" | "tool_use"),
        remark,
        model: body["model"].as_str().map(str::to_owned),
        ..Content::default()
    })
}

pub(super) fn usage(usage: &Value) -> Option<Usage> {
    let input_tokens = usage["prompt_tokens"].as_u64()?;
    let completion = tokens(&usage["completion_tokens"]);
    let reasoning_tokens = tokens(&usage["completion_tokens_details"]["reasoning_tokens"]);
    // xAI leaves reasoning out of the completion count, which shows in the total.
    let with_reasoning = completion.saturating_add(reasoning_tokens);
    let apart = usage["total_tokens"] == input_tokens.saturating_add(with_reasoning);
    let details = &usage["prompt_tokens_details"];
    let cached = [&details["cached_tokens"], &usage["prompt_cache_hit_tokens"]];
    // With the user's own upstream key, OpenRouter's `cost` is only its fee.
    let upstream = usage["cost_details"]["upstream_inference_cost"].as_f64();
    let upstream = upstream.filter(|_| usage["is_byok"] == true).unwrap_or(0.0);
    Some(Usage {
        input_tokens,
        cached_input_tokens: cached.into_iter().find_map(Value::as_u64).unwrap_or(0),
        cache_write_tokens: tokens(&details["cache_write_tokens"]),
        output_tokens: if apart { with_reasoning } else { completion },
        reasoning_tokens,
        cost_usd: usage["cost"].as_f64().map(|cost| cost + upstream).filter(|cost| *cost >= 0.0),
        ..Usage::default()
    })
}
