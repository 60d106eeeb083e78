//! Streamed replies. A [`Fold`] takes a stream's bytes and gives the body that the server would
//! have sent unstreamed, so that cassettes and decoders know only one form of a reply.

mod anthropic;
mod gemini;
mod openai_chat;
mod openai_responses;

use std::num::NonZeroUsize;

use serde_json::{Map, Value, json};
use sse_core::{MessageEvent, SseDecoder, SseEvent};

use super::ollama;
use crate::provider::chat::Protocol;
use crate::provider::error_body::inner_error;
use crate::provider::{REPLY_LIMIT, json as loose};

/// The field that is added to an error which broke into a stream. The model had started, so the
/// attempt may be billed.
pub(super) const INTERRUPTED: &str = "interrupted";

/// Makes a request's body ask for a stream that states its usage. Gemini is asked by the URL.
pub(crate) fn ask_for_stream(protocol: Protocol, body: &mut Value) {
    match protocol {
        Protocol::OpenaiChat => {
            let asked = json!({"stream": true, "stream_options": {"include_usage": true}});
            json_patch::merge(body, &asked);
        }
        Protocol::OpenaiResponses | Protocol::Anthropic => body["stream"] = true.into(),
        Protocol::Gemini | Protocol::Plain => {}
    }
}

/// What a stream came to.
#[derive(Debug, PartialEq)]
pub(crate) enum Ending {
    /// The ordinary body: a whole reply, or the error that the stream ended with.
    Body(Value),
    /// The protocol's ending never came, or an event was damaged. The cost is unknown.
    Cut,
    /// Cut as well, but with one of the two parts of an ending: the reason why the model stopped,
    /// or the last event. Some servers end every stream like this.
    HalfEnded,
    /// The reply is larger than any may be.
    TooLarge,
    /// There was no event at all, so the bytes may be an ordinary body.
    NoEvents,
}

/// One protocol's reply, as far as its events have come.
trait Draft: Send {
    fn add(&mut self, event: Value);

    /// Whether the event that closes a stream has come.
    fn is_closed(&self) -> bool {
        false
    }

    /// The body so far.
    fn body(&self) -> &Value;

    /// `is_done` tells whether the stream ended with `[DONE]`, or with Ollama's `done`.
    fn finish(self: Box<Self>, is_done: bool) -> Ending;
}

/// Folds server-sent events into an ordinary body. It does no I/O, and its result does not depend
/// on where the bytes are split.
pub(crate) struct Fold {
    decoder: SseDecoder,
    draft: Box<dyn Draft>,
    /// Ollama's own API has one bare JSON object on each line, the last of which is `done`.
    is_from_ollama: bool,
    events: usize,
    /// The bytes of events since the draft's size was last looked at.
    unmeasured: usize,
    is_done: bool,
    /// Set by whatever ends the stream early.
    ending: Option<Ending>,
}

impl Fold {
    pub fn new(protocol: Protocol) -> Self {
        let draft: Box<dyn Draft> = match protocol {
            Protocol::OpenaiChat | Protocol::Plain => Box::<openai_chat::Completion>::default(),
            Protocol::OpenaiResponses => Box::<openai_responses::Response>::default(),
            Protocol::Anthropic => Box::<anthropic::Message>::default(),
            Protocol::Gemini => Box::<gemini::Response>::default(),
        };
        let decoder = SseDecoder::with_limit(NonZeroUsize::new(REPLY_LIMIT).expect("it is not 0"));
        Self {
            decoder,
            draft,
            is_from_ollama: false,
            events: 0,
            unmeasured: 0,
            is_done: false,
            ending: None,
        }
    }

    /// For a stream of Ollama's own API. Its body is one of Chat Completions.
    pub fn of_ollama_lines() -> Self {
        let mut fold = Self { is_from_ollama: true, ..Self::new(Protocol::OpenaiChat) };
        fold.decode(b"data:");
        fold
    }

    /// Takes the next bytes. Those after the stream's end are ignored.
    pub fn push(&mut self, bytes: &[u8]) {
        if !self.is_from_ollama {
            return self.decode(bytes);
        }
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.decode(piece);
            if piece.ends_with(b"\n") {
                self.decode(b"\ndata:");
            }
        }
    }

    fn decode(&mut self, mut bytes: &[u8]) {
        while !self.has_ended()
            && let Some(event) = self.decoder.next(&mut bytes)
        {
            match event {
                Ok(SseEvent::Message(event)) => self.add(&event),
                Ok(SseEvent::Retry(_)) => {}
                Err(_) => self.ending = Some(Ending::TooLarge),
            }
        }
    }

    /// Whether there has been an event, which shows that the bytes are a stream.
    pub fn has_begun(&self) -> bool {
        self.events > 0
    }

    /// Whether more bytes would change nothing. Gemini's streams end only with their connection.
    pub fn has_ended(&self) -> bool {
        self.ending.is_some() || self.is_done || self.draft.is_closed()
    }

    /// Call it when no more bytes will come, for whatever reason.
    pub fn finish(mut self) -> Ending {
        // Some servers leave out the blank line after their last event.
        self.push(b"\n\n");
        match self.ending {
            Some(ending) => ending,
            None if self.events == 0 => Ending::NoEvents,
            None if self.is_too_large() => Ending::TooLarge,
            None => self.draft.finish(self.is_done),
        }
    }

    fn add(&mut self, MessageEvent { event: name, data, .. }: &MessageEvent) {
        self.events += 1;
        let data = data.trim();
        match loose::parse(data) {
            _ if data == "[DONE]" && !self.is_from_ollama => self.is_done = true,
            Some(event) if inner_error(&event).is_some() && event.is_object() => self.fail(event),
            Some(event) if name == "error" || event["type"] == "error" => {
                self.fail(json!({"error": event}));
            }
            Some(line) if line.is_object() && self.is_from_ollama => {
                self.is_done = line["done"] == true;
                self.draft.add(ollama::chunk(&line, "delta"));
            }
            Some(event) if event.is_object() => self.draft.add(event),
            None if name == "error" => self.fail(json!({"error": data})),
            // To skip it would leave a hole in the answer.
            None if data.starts_with('{') => self.ending = Some(Ending::Cut),
            _ => {}
        }
        // Events are many times the size of what they add, so it is the draft that is measured.
        self.unmeasured += data.len();
        if self.unmeasured > REPLY_LIMIT / 4 {
            self.unmeasured = 0;
            if self.is_too_large() {
                self.ending = Some(Ending::TooLarge);
            }
        }
    }

    fn fail(&mut self, mut error: Value) {
        if self.events > 1 {
            error[INTERRUPTED] = true.into();
        }
        self.ending = Some(Ending::Body(error));
    }

    fn is_too_large(&self) -> bool {
        self.draft.body().to_string().len() > REPLY_LIMIT
    }
}

/// The ending of a stream whose protocol has both a reason for stopping and a closing event.
fn ending(body: Value, has_reason: bool, is_closed: bool) -> Ending {
    match (has_reason, is_closed) {
        (true, true) => Ending::Body(body),
        (false, false) => Ending::Cut,
        _ => Ending::HalfEnded,
    }
}

/// The fields of an object; none for anything else.
fn fields(value: Value) -> Map<String, Value> {
    match value {
        Value::Object(fields) => fields,
        _ => Map::new(),
    }
}

/// The items of an array; none for anything else.
fn entries(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        _ => Vec::new(),
    }
}

/// A field of `object`, which is made an object first if a server sent something else.
fn slot<'a>(object: &'a mut Value, name: &str) -> &'a mut Value {
    if !object.is_object() {
        *object = json!({});
    }
    &mut object[name]
}

/// `value` as an array, which it is made first if it is none.
fn list(value: &mut Value) -> &mut Vec<Value> {
    if !value.is_array() {
        *value = json!([]);
    }
    value.as_array_mut().expect("it is an array")
}

/// The entry with the same `index` as `piece`. Indexes need not start at 0, or be there at all.
fn same_index<'a>(all: &'a mut Value, piece: &Value) -> &'a mut Value {
    let index = |entry: &Value| entry["index"].as_u64().unwrap_or(0);
    let all = list(all);
    let at = all.iter().position(|entry| index(entry) == index(piece)).unwrap_or(all.len());
    if at == all.len() {
        all.push(json!({}));
    }
    &mut all[at]
}

/// Takes the newer value, unless it is one of the blanks with which servers fill their events.
fn update(old: &mut Value, new: Value) {
    if old.is_null() || !(new.is_null() || new == "") {
        *old = new;
    }
}

/// Adds the next piece of a text or a list.
fn append(whole: &mut Value, piece: Value) {
    match (whole, piece) {
        (Value::String(text), Value::String(more)) => text.push_str(&more),
        (Value::Array(items), Value::Array(more)) => items.extend(more),
        (whole, piece) => update(whole, piece),
    }
}
