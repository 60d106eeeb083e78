//! The neutral request and reply that every provider speaks.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::case::Tree;
use crate::provider::price::{Occasion, Terms};

/// One question to a model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Request {
    /// The model's name at its provider.
    pub model: String,
    /// The rendered prompt.
    pub messages: Vec<Message>,
    /// The shape that the answer should have.
    pub schema: Arc<Schema>,
    /// How to ask for that shape. Always set by the time a provider sees the request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<Output>,
    /// Sampling temperature, if the config sets one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    /// Reasoning effort, if the config sets one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reasoning_effort: Option<String>,
    /// The most tokens that the reply may have, reasoning included.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u64>,
    /// Fields to deep-merge into the request body.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub extra: Map<String, Value>,
    /// Which repeat of the question this is, counted from 1.
    pub sample: u32,
    /// The functions that the model may call. Empty unless it is an agent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) functions: Vec<Schema>,
    /// The digest of the files that the model can look at, beyond what `messages` show.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) tree: Option<String>,
    /// Those files, for a command that runs in a copy of them.
    #[serde(skip)]
    pub(crate) files: Option<Arc<Tree>>,
    /// What has been said since `messages`. Empty in the first request of a conversation.
    #[serde(skip)]
    pub(crate) turns: Vec<Turn>,
    /// Where a workspace command finds the gateway.
    #[serde(skip)]
    pub(crate) door: Option<Box<Door>>,
}

/// One run's way to the gateway.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Door {
    pub address: String,
    /// What a sandbox's bridge must connect that address to. `None` if it is on the machine's own
    /// loopback.
    pub socket: Option<std::path::PathBuf>,
    /// A stand-in for the provider's key.
    pub key: String,
    /// The provider behind the gateway, and the model's name there.
    pub provider: String,
    pub model: String,
}

impl Request {
    /// The bytes of text in its messages and turns.
    pub(crate) fn bytes(&self) -> usize {
        let messages = self.messages.iter().map(|message| message.content.len());
        let turns = self.turns.iter().map(|Turn { reply, follow_up }| {
            let results = follow_up.results.iter().map(|result| result.text.len());
            let closing = follow_up.words().map_or(0, str::len);
            reply.body.to_string().len() + results.sum::<usize>() + closing
        });
        messages.chain(turns).sum()
    }

    /// Whether the model must answer now, and call no more functions.
    pub(crate) fn forbids_calls(&self) -> bool {
        self.turns.last().is_some_and(|turn| turn.follow_up.closing.is_some())
    }
}

/// A reply, and what was sent after it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Turn {
    pub reply: Reply,
    pub follow_up: FollowUp,
}

/// What a later request adds to a conversation. Its JSON enters keys, so its fields are frozen,
/// and sorted as canonical JSON sorts them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FollowUp {
    /// The user's words after the results, in the last request, which also forbids calls.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub closing: Option<String>,
    /// The user's words after a reply whose call was lost, which ask for the call again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reminder: Option<String>,
    /// One for each call in the reply before it, in their order.
    pub results: Vec<CallResult>,
}

impl FollowUp {
    /// What the user says in this turn, if anything.
    pub fn words(&self) -> Option<&str> {
        self.closing.as_deref().or(self.reminder.as_deref())
    }
}

/// What a function gave back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct CallResult {
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_error: bool,
    pub text: String,
}

/// One message of a prompt.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Message {
    /// Who speaks.
    pub role: Role,
    /// What they say.
    pub content: String,
}

/// The speaker of a [`Message`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// Standing instructions.
    System,
    /// The question.
    User,
    /// The answer to a worked example.
    Assistant,
}

/// The shape of an answer, usable as a response format or as a function.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Schema {
    /// The function's or format's name.
    pub name: String,
    /// What the function is for.
    pub description: String,
    /// A JSON Schema. The order of its properties matters: models answer in that order.
    pub parameters: Value,
}

/// How a model is asked to keep to the [`Schema`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Output {
    /// The provider enforces the schema.
    JsonSchema,
    /// A forced function call.
    Tool,
    /// JSON mode, with no schema enforced.
    Json,
    /// Free text that holds the JSON.
    Text,
}

/// What a provider sent back, as it sent it. It is decoded anew at every replay.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// Says how to decode `body`, so that a recording needs no descriptor to be read.
    pub(crate) protocol: Protocol,
    /// The HTTP status: 200, or the one with which this case was turned down for good.
    pub(crate) status: u16,
    pub(crate) body: Value,
    /// Whether it came through a batch API, at the batch price.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) batch: bool,
    /// The `output` that the request was sent with, which a descriptor may have chosen. Unknown in
    /// older recordings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) output: Option<Output>,
    #[serde(default, skip_serializing_if = "Edition::is_first")]
    pub(crate) edition: Edition,
    /// Not stored: it is worked out from the time and the server of the recording.
    #[serde(skip)]
    pub(crate) occasion: Occasion,
}

/// The rules by which the built-in agent answers a reply. Its answer enters the next key, so each
/// reply keeps the edition that it was recorded under, and a better rule needs a new edition.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Edition {
    #[default]
    First,
    /// Mends the slips that servers make in calls.
    Second,
}

impl Edition {
    pub fn is_first(&self) -> bool {
        *self == Self::First
    }
}

impl Reply {
    /// A reply that has just come.
    pub(crate) fn new(protocol: Protocol, status: u16, body: Value) -> Self {
        let (edition, occasion) = Default::default();
        Self { protocol, status, body, batch: false, output: None, edition, occasion }
    }
}

/// A wire format. These names are stored in cassettes, so they never change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Protocol {
    OpenaiChat,
    OpenaiResponses,
    Anthropic,
    Gemini,
    /// Our own, for commands and for providers written in Rust.
    Plain,
}

/// A reply, decoded: the same whatever the protocol.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Content {
    /// The visible text, without reasoning that came in fields of its own. For a refusal, the
    /// model's or the provider's words.
    pub text: String,
    pub calls: Vec<Call>,
    /// What a workspace command changed in its copy of the code.
    pub diff: String,
    /// Whether the server says that the reply ended in a call, even if `calls` is empty.
    pub announces_call: bool,
    pub edition: Edition,
    pub finish: Finish,
    /// Whether the request was turned down because it does not fit the context window.
    pub is_too_long: bool,
    /// Why it may hold no answer and what to do about that, where its text does not say.
    pub remark: Option<&'static str>,
    pub usage: Option<Usage>,
    /// The model version that says it answered.
    pub model: Option<String>,
}

/// A model's call of a function.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Call {
    /// What its result must quote. Empty where the server gave none.
    pub id: String,
    pub name: String,
    /// As JSON text, which may be broken. Empty where there are none.
    pub arguments: String,
}

/// Why the reply ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Finish {
    #[default]
    Complete,
    /// It ran out of tokens.
    Truncated,
    /// The model declined, or the provider turned the case down (a filter, too long).
    Refused,
    /// The provider says that the output is unusable.
    Malformed,
}

/// The tokens of one reply. Every detail is a part of its total.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Usage {
    /// The aliases are OpenAI's names, which a command may pass on.
    #[serde(alias = "prompt_tokens")]
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    pub cache_write_tokens: u64,
    #[serde(alias = "completion_tokens")]
    pub output_tokens: u64,
    pub reasoning_tokens: u64,
    /// The charge, where the provider states it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
    #[serde(skip)]
    pub terms: Terms,
}

impl Usage {
    pub fn has_tokens(&self) -> bool {
        self.input_tokens > 0 || self.output_tokens > 0
    }
}
