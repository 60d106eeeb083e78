//! Who said what in a request or a reply, without the ids, reasoning and markers around it.

use std::borrow::Cow;

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use crate::provider::chat::{Protocol, Reply};
use crate::provider::json::{items, string};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Speaker {
    System,
    User,
    Assistant,
    /// The model calls a function: its name, a space, and its arguments.
    Call,
    /// What a call gave back.
    Result,
}

impl Speaker {
    pub fn is_model(self) -> bool {
        matches!(self, Self::Assistant | Self::Call)
    }
}

pub(in crate::gateway) type Saying<'a> = (Speaker, Cow<'a, str>);

pub(in crate::gateway) fn of_request(body: &Value) -> Vec<Saying<'_>> {
    let mut said = Vec::new();
    for name in ["system", "instructions"] {
        add_content(Speaker::System, &body[name], &mut said);
    }
    add_content(Speaker::System, &body["systemInstruction"]["parts"], &mut said);
    // Responses takes a bare text for its input too.
    said.extend(body["input"].as_str().map(|text| (Speaker::User, text.into())));
    for message in ["messages", "input", "contents"].iter().flat_map(|name| items(&body[name])) {
        add_message(Speaker::User, message, &mut said);
    }
    said
}

pub(in crate::gateway) fn of_reply(Reply { protocol, body, .. }: &Reply) -> Vec<Saying<'_>> {
    let messages = match protocol {
        Protocol::OpenaiResponses => items(&body["output"]),
        Protocol::OpenaiChat => std::slice::from_ref(&body["choices"][0]["message"]),
        Protocol::Gemini => std::slice::from_ref(&body["candidates"][0]["content"]),
        Protocol::Anthropic | Protocol::Plain => std::slice::from_ref(body),
    };
    let mut said = Vec::new();
    messages.iter().for_each(|message| add_message(Speaker::Assistant, message, &mut said));
    said
}

/// `usual` speaks in a message that names no role.
fn add_message<'a>(usual: Speaker, message: &'a Value, said: &mut Vec<Saying<'a>>) {
    let speaker = match string(&message["role"]) {
        "assistant" | "model" => Speaker::Assistant,
        "system" | "developer" => Speaker::System,
        "tool" | "function" => Speaker::Result,
        _ => usual,
    };
    match string(&message["type"]) {
        "reasoning" => {}
        kind if kind.ends_with("_call") => said.push(call(message)),
        kind if kind.ends_with("_output") => said.push(result(&message["output"])),
        _ if speaker == Speaker::Result && message["parts"].is_null() => {
            said.push(result(&message["content"]));
        }
        _ => {
            add_content(speaker, &message["content"], said);
            add_content(speaker, &message["parts"], said);
            said.extend(items(&message["tool_calls"]).iter().map(|c| call(&c[string(&c["type"])])));
        }
    }
}

fn add_content<'a>(speaker: Speaker, content: &'a Value, said: &mut Vec<Saying<'a>>) {
    let words = |words: &'a Value| {
        let words = words.as_str().filter(|words| !words.trim().is_empty());
        words.map(|words| (speaker, words.into()))
    };
    said.extend(words(content));
    for block in items(content).iter().filter(|block| block["thought"] != true) {
        said.extend(match string(&block["type"]) {
            "tool_use" => Some(call(block)),
            "tool_result" => Some(result(&block["content"])),
            _ if block["functionCall"].is_object() => Some(call(&block["functionCall"])),
            _ if block["functionResponse"].is_object() => {
                let response = &block["functionResponse"]["response"];
                Some(result(response.get("output").unwrap_or(response)))
            }
            _ => words(&block["text"]),
        });
    }
}

fn call(call: &Value) -> Saying<'_> {
    let name = call["name"].as_str().unwrap_or(string(&call["type"]));
    let fields = ["arguments", "input", "args", "action", "operation"];
    let arguments = fields.iter().find_map(|field| call.get(field)).unwrap_or(&Value::Null);
    (Speaker::Call, format!("{name} {}", plain(arguments)).into())
}

fn result(output: &Value) -> Saying<'_> {
    let text = match output {
        Value::Array(blocks) => {
            let mut texts = blocks.iter().map(|it| it["text"].as_str().unwrap_or("[no text]"));
            texts.join("\n").into()
        }
        other => plain(other),
    };
    (Speaker::Result, text)
}

fn plain(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        other => other.to_string().into(),
    }
}
