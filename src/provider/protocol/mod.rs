//! The wire formats. Each only maps a request to a body and a body to its content, with no I/O.
//!
//! Bodies are read as loose JSON, because vendors add fields and values all the time.

mod anthropic;
mod bound;
mod gemini;
mod openai_chat;
mod openai_responses;
pub(super) mod plain;
mod schema;

use serde_json::{Value, json};

use super::json::{items, merge, string};
use super::{Descriptor, error_body};
use crate::provider::chat::{Content, Finish, Protocol, Reply, Request, Role, Usage};

/// The body of a request: the protocol's own fields, the descriptor's `extra`, then the config's.
pub(super) fn encode(descriptor: &Descriptor, request: &Request) -> Value {
    let mut body = match descriptor.wire() {
        Protocol::OpenaiChat => openai_chat::encode(descriptor, request),
        Protocol::OpenaiResponses => openai_responses::encode(descriptor, request),
        Protocol::Anthropic => anthropic::encode(descriptor, request),
        Protocol::Gemini => gemini::encode(descriptor, request),
        Protocol::Plain => return plain::encode(descriptor, request),
    };
    merge(&mut body, &descriptor.extra);
    merge(&mut body, &request.extra);
    body
}

/// What a reply says. A case that was turned down with an error status used no tokens.
pub(crate) fn decode(reply: &Reply) -> Content {
    let Reply { protocol, status, body, .. } = reply;
    if *status == 200 {
        let malformed = || Content { finish: Finish::Malformed, ..Content::default() };
        return read(*protocol, body).unwrap_or_else(malformed);
    }
    let (text, finish) = match body["error"]["failed_generation"].as_str() {
        Some(generated) => (generated.to_owned(), Finish::Malformed),
        None => (error_body::words(body), Finish::Refused),
    };
    Content { text, finish, usage: Some(Usage::default()), ..Content::default() }
}

/// `None` where the body is not a finished reply in this protocol.
pub(super) fn read(protocol: Protocol, body: &Value) -> Option<Content> {
    match protocol {
        Protocol::OpenaiChat => openai_chat::read(body),
        Protocol::OpenaiResponses => openai_responses::read(body),
        Protocol::Anthropic => anthropic::read(body),
        Protocol::Gemini => gemini::read(body),
        Protocol::Plain => plain::read(body),
    }
}

fn tokens(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

/// A call's arguments as JSON text, whether they came as that or as an object.
fn arguments(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        _ => Some(value.to_string()),
    }
}

/// Sets a field, unless there is nothing to set it to.
fn set(body: &mut Value, path: &[&str], value: Option<impl Into<Value>>) {
    if let Some(value) = value {
        *path.iter().fold(body, |inner, name| &mut inner[*name]) = value.into();
    }
}

/// The system messages as one text, for protocols that keep them apart.
fn instructions(request: &Request) -> Option<String> {
    let system = request.messages.iter().filter(|message| message.role == Role::System);
    let texts: Vec<&str> = system.map(|message| message.content.as_str()).collect();
    (!texts.is_empty()).then(|| texts.join("\n\n"))
}

fn questions(request: &Request) -> impl Iterator<Item = &str> {
    let user = request.messages.iter().filter(|message| message.role == Role::User);
    user.map(|message| message.content.as_str())
}

fn user_messages(request: &Request) -> Value {
    questions(request).map(|text| json!({"role": "user", "content": text})).collect()
}
