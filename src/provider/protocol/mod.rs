//! The wire formats. Each only maps a request to a body and a body to its content, with no I/O.
//!
//! Bodies are read as loose JSON, because vendors add fields and values all the time. In a
//! conversation, each of the model's turns goes back exactly as it came: vendors sign or encrypt
//! the reasoning in it, and refuse a history that has changed.

mod anthropic;
mod bill;
mod bound;
pub(super) mod continuation;
mod gemini;
pub(super) mod ollama;
mod openai_chat;
mod openai_responses;
pub(super) mod plain;
mod schema;
pub(crate) mod stream;

use serde_json::{Value, json};

pub(crate) use self::bill::Bill;
pub(super) use self::bill::usage;
pub(super) use self::openai_chat::blank_broken_arguments;
use super::json::{items, string};
use super::{Descriptor, error_body};
use crate::provider::chat::{
    Call, CallResult, Content, Finish, Message, Protocol, Reply, Request, Role, Turn,
};

/// The body of a request: the protocol's own fields, the descriptor's `extra`, then the config's.
pub(super) fn encode(descriptor: &Descriptor, request: &Request) -> Value {
    let mut body = match descriptor.wire() {
        Protocol::OpenaiChat => openai_chat::encode(descriptor, request),
        Protocol::OpenaiResponses => openai_responses::encode(descriptor, request),
        Protocol::Anthropic => anthropic::encode(descriptor, request),
        Protocol::Gemini => gemini::encode(descriptor, request),
        Protocol::Plain => return plain::encode(descriptor, request),
    };
    if let Some(rule) = descriptor.rule(&request.model) {
        let fields =
            if request.functions.is_empty() { &rule.single_extra } else { &rule.agent_extra };
        let is_unset =
            |name: &str| !descriptor.extra.contains_key(name) && !request.extra.contains_key(name);
        for (name, value) in fields.iter().filter(|(name, _)| is_unset(name)) {
            body[name] = value.clone();
        }
    }
    descriptor.add_extra(&mut body, &request.extra);
    body
}

/// What a reply says. A case that was turned down with an error status used no tokens,
/// unless it says so.
pub(crate) fn decode(reply: &Reply) -> Content {
    let Reply { protocol, status, ref body, edition, .. } = *reply;
    let usage = bill::usage(protocol, body).map(|usage| bill::on_occasion(usage, reply));
    if status == 200 {
        let malformed = || Content { finish: Finish::Malformed, ..Content::default() };
        return Content { usage, edition, ..read(protocol, body).unwrap_or_else(malformed) };
    }
    let (text, finish) = match body["error"]["failed_generation"].as_str() {
        Some(generated) => (generated.to_owned(), Finish::Malformed),
        None => (error_body::words(body), Finish::Refused),
    };
    let is_too_long = status == 413 || error_body::is_too_long(body);
    let usage = Some(usage.unwrap_or_default());
    Content { text, finish, is_too_long, edition, usage, ..Content::default() }
}

/// All but the usage. `None` where the body is not a finished reply in this protocol.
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

/// A call, whether its arguments came as JSON text or as an object.
fn call(id: &Value, name: &Value, arguments: &Value) -> Option<Call> {
    let arguments = match arguments {
        Value::Null if name.is_null() => return None,
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        _ => arguments.to_string(),
    };
    Some(Call { id: string(id).to_owned(), name: string(name).to_owned(), arguments })
}

/// Each call of a turn, with its result.
fn results(turn: &Turn) -> impl Iterator<Item = (Call, &CallResult)> {
    decode(&turn.reply).calls.into_iter().zip(&turn.follow_up.results)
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

/// The other messages: any worked examples, then the question.
fn dialogue(request: &Request) -> impl Iterator<Item = &Message> {
    request.messages.iter().filter(|message| message.role != Role::System)
}

fn user_message(text: &str) -> Value {
    json!({"role": "user", "content": text})
}
