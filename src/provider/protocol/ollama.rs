//! Ollama's own chat API, translated from and to Chat Completions, in which its replies are stored.

use serde_json::{Value, json};

use super::{items, set, string};

/// The fields of Chat Completions that are `options` here, with their names there.
const OPTIONS: [(&str, &str); 7] = [
    ("max_tokens", "num_predict"),
    ("temperature", "temperature"),
    ("top_p", "top_p"),
    ("seed", "seed"),
    ("stop", "stop"),
    ("frequency_penalty", "frequency_penalty"),
    ("presence_penalty", "presence_penalty"),
];

/// The request for a body of Chat Completions. Ollama's own fields, from `extra`, pass through.
pub(in crate::provider) fn request(chat: &Value, is_streamed: bool) -> Value {
    // These are the defaults of its OpenAI-style path, so that a key means the same sampling.
    let options = json!({"temperature": 1, "top_p": 1});
    let mut body = json!({"options": options, "truncate": false, "shift": false});
    let mut rest = chat.as_object().cloned().unwrap_or_default();
    let mut take = |name: &str| rest.shift_remove(name).unwrap_or_default();
    for (name, option) in OPTIONS {
        let value = take(name);
        let value = if value.is_string() { json!([value]) } else { value };
        set(&mut body, &["options", option], Some(value).filter(|value| !value.is_null()));
    }
    let format = take("response_format");
    match string(&format["type"]) {
        "json_schema" => body["format"] = format["json_schema"]["schema"].clone(),
        "json_object" => body["format"] = "json".into(),
        _ => {}
    }
    let (reasoning, effort) = (take("reasoning"), take("reasoning_effort"));
    let think = reasoning["effort"].as_str().or(effort.as_str()).map(|effort| match effort {
        "none" => json!(false),
        "minimal" => json!("low"),
        "xhigh" | "ultra" => json!("max"),
        level => json!(level),
    });
    set(&mut body, &["think"], think);
    // Ollama has no way to force or forbid a call.
    take("tool_choice");
    let messages = take("messages");
    let messages = items(&messages);
    body["messages"] =
        (0..messages.len()).map(|at| message(&messages[at], &messages[..at])).collect();
    body["stream"] = is_streamed.into();
    for (name, value) in rest {
        // A merge would take the nulls out of a schema.
        match name.as_str() {
            "options" => json_patch::merge(&mut body["options"], &value),
            _ => body[name] = value,
        }
    }
    body
}

fn message(chat: &Value, earlier: &[Value]) -> Value {
    let mut message = json!({"role": chat["role"], "content": string(&chat["content"])});
    set(&mut message, &["thinking"], chat["reasoning"].as_str());
    let call = |call: &Value| {
        let arguments = serde_json::from_str(string(&call["function"]["arguments"])).ok();
        let arguments = arguments.filter(Value::is_object).unwrap_or_else(|| json!({}));
        json!({"id": call["id"], "function": {"name": call["function"]["name"], "arguments": arguments}})
    };
    let calls: Vec<Value> = items(&chat["tool_calls"]).iter().map(call).collect();
    set(&mut message, &["tool_calls"], Some(calls).filter(|calls| !calls.is_empty()));
    if chat["role"] == "tool" {
        // Results follow their calls in order, and older servers give calls no ids.
        let mut before = earlier.iter().rev().enumerate();
        let caller = before.find(|(_, message)| message["role"] != "tool");
        let name =
            caller.map(|(at, message)| message["tool_calls"][at]["function"]["name"].clone());
        set(&mut message, &["tool_name"], name);
        message["tool_call_id"] = chat["tool_call_id"].clone();
    }
    message
}

/// A line of a stream, or a whole reply, in Chat Completions. Its message goes in `field`.
pub(in crate::provider) fn chunk(native: &Value, field: &str) -> Value {
    let said = &native["message"];
    let mut message = json!({"role": "assistant", "content": said["content"]});
    set(&mut message, &["reasoning"], said["thinking"].as_str());
    let call = |call: &Value| {
        let arguments = call["function"]["arguments"].to_string();
        let function = json!({"name": call["function"]["name"], "arguments": arguments});
        json!({"id": string(&call["id"]), "type": "function", "function": function})
    };
    let calls = said["tool_calls"].as_array().map(|calls| Value::from_iter(calls.iter().map(call)));
    set(&mut message, &["tool_calls"], calls);
    let mut chunk = json!({"model": native["model"], "choices": [{"index": 0, field: message}]});
    if native["done"] == true {
        let count = |name: &str| native[name].as_u64().unwrap_or(0);
        chunk["choices"][0]["finish_reason"] =
            native["done_reason"].as_str().unwrap_or("stop").into();
        chunk["usage"] = json!({"prompt_tokens": count("prompt_eval_count"), "completion_tokens": count("eval_count")});
    }
    chunk
}
