//! A descriptor: what differs between providers, as its YAML file states it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use regex::regex;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::json::merge;
use super::{Price, Terms};
use crate::provider::chat::{Output, Protocol, Request};

/// One provider. `docs/reference/descriptors.md` explains each key.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Descriptor {
    pub(super) extends: Option<String>,
    pub(super) protocol: Option<WireFormat>,
    pub command: Vec<String>,
    /// Whether the command runs in a copy of the code. The keys up to `max_cost` need it.
    pub workspace: bool,
    pub(super) ok_exit: Option<Vec<i32>>,
    pub(super) isolate: Option<bool>,
    /// Files, folders and programs that the command may use, besides its own installation.
    pub needs: Vec<PathBuf>,
    /// Its variables. `${NAME}` is one of yours, and `${NAME:-}` one that may be unset.
    pub(super) env: BTreeMap<String, String>,
    /// Files to write into its empty home, by their path there.
    pub(super) files: BTreeMap<String, String>,
    /// Whether it may use the network.
    pub network: bool,
    pub(super) reads_prompt: Option<bool>,
    /// The provider that the gateway passes the command's requests to.
    pub via: Option<String>,
    /// How to install the program, for the error when it is missing.
    pub(super) install: Option<String>,
    /// The most US dollars that one run of the command spends.
    pub max_cost: Option<f64>,
    pub base_url: Option<String>,
    pub(super) base_url_env: Option<String>,
    /// The vendor's own domains, besides the host of `base_url`.
    pub(super) domains: Vec<String>,
    #[serde(deserialize_with = "one_or_several")]
    pub(super) api_key_env: Vec<String>,
    pub(super) api_key_header: Option<String>,
    pub(super) api_key_optional: bool,
    pub(super) bearer_token_env: Option<String>,
    /// A program that prints a bearer token, for when no variable holds a key.
    pub(super) token_command: Vec<String>,
    pub(super) headers: BTreeMap<String, String>,
    pub extra: Map<String, Value>,
    /// The modes that may be picked unasked, best first.
    pub(super) outputs: Vec<Output>,
    pub(super) models: BTreeMap<String, ModelRule>,
    pub(super) max_tokens: Option<u64>,
    pub(super) max_tokens_field: Option<String>,
    pub reasoning_is_unbounded: bool,
    pub(super) tool_choice: Option<String>,
    pub(super) spaces_in_tool_fields: bool,
    pub(super) drop_schema_keywords: Vec<String>,
    pub(super) batch: bool,
    pub(super) stream: Option<bool>,
    pub(super) retries_after_timeout: Option<u32>,
    pub(super) prices: BTreeMap<String, Price>,

    #[serde(skip)]
    pub name: String,
    /// The keys as its files state them, for a command's fingerprint.
    #[serde(skip)]
    pub stated: Map<String, Value>,
    /// The config's folder, where a command runs.
    #[serde(skip)]
    pub(super) folder: PathBuf,
    /// The server that the key belongs to. An override that changes only `base_url` leaves this
    /// as it is, so that the key is not sent to the new address.
    #[serde(skip)]
    pub(super) home: Option<String>,
    /// The domain and name of each built-in vendor.
    #[serde(skip)]
    pub(super) vendors: Arc<[(String, String)]>,
    #[serde(skip)]
    pub(super) fit: Fit,
}

/// A wire format, with the way in which its URLs are made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum WireFormat {
    OpenaiChat,
    OpenaiResponses,
    Azure,
    AzureResponses,
    Anthropic,
    Gemini,
    VertexAnthropic,
    VertexGemini,
    Ollama,
}

/// How some models differ from the rest of their provider's.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ModelRule {
    outputs: Vec<Output>,
    /// Fields without which the model refuses a forced function call.
    pub tool_needs: Map<String, Value>,
    /// Whether it takes functions only through OpenAI's Responses.
    pub functions_need_responses: bool,
    /// The most tokens that it can write in one reply.
    pub most_output: Option<u64>,
    /// Fields for a request that is asked once, and for each turn of an agent. The config's `extra`
    /// replaces a field whole.
    pub single_extra: Map<String, Value>,
    pub agent_extra: Map<String, Value>,
}

/// What is known of the one model that a descriptor has been fitted to.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Fit {
    pub has_budget: bool,
    pub has_max_tokens: bool,
    pub is_regional: bool,
}

impl Descriptor {
    /// Fills in the defaults, which stay out of the cassette key.
    pub fn complete(&self, request: &mut Request, prefer_tool: bool) {
        request.max_tokens =
            request.max_tokens.or(self.max_tokens).or_else(|| self.usual_limit(request));
        if !request.functions.is_empty() && request.reasoning_effort.is_none() {
            request.reasoning_effort = self.effort_for_functions(&request.model).map(str::to_owned);
        }
        if self.workspace {
            request.output = Some(Output::Text);
        }
        if request.output.is_some() {
            return;
        }
        let rule = self.rule(&request.model);
        let outputs = rule.map(|rule| &rule.outputs).filter(|outputs| !outputs.is_empty());
        let usable = |output: &Output| *output != Output::Tool || self.takes_tool(request, rule);
        let mut outputs = outputs.unwrap_or(&self.outputs).iter().copied().filter(usable);
        let tool = outputs.clone().find(|output| prefer_tool && *output == Output::Tool);
        request.output = tool.or(outputs.next()).or(Some(Output::JsonSchema));
    }

    /// The only `reasoning_effort` with which this model takes functions, if it has such a limit.
    pub fn effort_for_functions(&self, model: &str) -> Option<&str> {
        self.rule(model)?.tool_needs.get("reasoning_effort")?.as_str()
    }

    pub(super) fn rule(&self, model: &str) -> Option<&ModelRule> {
        for_model(&self.models, model)
    }

    /// Merges the descriptor's `extra` into a body, and then the config's.
    pub(super) fn add_extra(&self, body: &mut Value, extra: &Map<String, Value>) {
        merge(body, &self.extra);
        merge(body, extra);
    }

    fn takes_tool(&self, request: &Request, rule: Option<&ModelRule>) -> bool {
        let mut settings = json!({"reasoning_effort": request.reasoning_effort});
        self.add_extra(&mut settings, &request.extra);
        if self.wire() == Protocol::Anthropic && settings["thinking"]["type"] == "enabled" {
            return false;
        }
        rule.is_none_or(|rule| rule.tool_needs.iter().all(|(name, need)| settings[name] == *need))
    }

    pub fn price(&self, model: &str) -> Option<Price> {
        for_model(&self.prices, model).map(Price::in_table)
    }

    /// The dearest terms that a request with the config's `extra` asks for.
    pub fn terms(&self, extra: &Map<String, Value>) -> Terms {
        let mut body = json!({});
        self.add_extra(&mut body, extra);
        self.terms_in(&body)
    }

    /// The dearest terms that these fields of a request's body ask for.
    pub fn terms_in(&self, body: &Value) -> Terms {
        Terms::asked(body, self.fit.is_regional)
    }

    /// How often a request may time out and still be tried again, if not as often as usual. One
    /// run of a workspace command can cost as much as hundreds of requests.
    pub fn retries_after_timeout(&self) -> Option<u32> {
        self.retries_after_timeout.or(self.workspace.then_some(0))
    }

    /// Whether it is a server, and not a command. Only a server enforces a schema, or is shown an
    /// agent's functions and earlier turns.
    pub fn is_server(&self) -> bool {
        self.protocol.is_some()
    }

    /// Whether a workspace command can reach nothing outside its sandbox.
    pub fn is_sealed(&self) -> bool {
        self.isolate.unwrap_or(true) && !self.network
    }

    pub fn reads_prompt(&self) -> bool {
        self.reads_prompt.unwrap_or(true)
    }

    pub fn streams(&self) -> bool {
        self.stream.unwrap_or(true)
    }

    pub fn has_batch(&self) -> bool {
        use WireFormat::{Anthropic, OpenaiChat, OpenaiResponses};
        self.batch && matches!(self.protocol, Some(OpenaiChat | OpenaiResponses | Anthropic))
    }

    pub(super) fn wire(&self) -> Protocol {
        let Some(format) = self.protocol else { return Protocol::Plain };
        match format {
            WireFormat::OpenaiChat | WireFormat::Azure | WireFormat::Ollama => Protocol::OpenaiChat,
            WireFormat::OpenaiResponses | WireFormat::AzureResponses => Protocol::OpenaiResponses,
            WireFormat::Anthropic | WireFormat::VertexAnthropic => Protocol::Anthropic,
            WireFormat::Gemini | WireFormat::VertexGemini => Protocol::Gemini,
        }
    }

    pub fn limit_field(&self) -> &str {
        self.max_tokens_field.as_deref().unwrap_or("max_tokens")
    }
}

/// The entry for a model's own name, else for its name without a date, else the longest `prefix*`.
/// A cloud's name for a model, such as `anthropic.claude-…` or `claude-…@20251001`, counts too.
fn for_model<'a, T>(table: &'a BTreeMap<String, T>, model: &str) -> Option<&'a T> {
    let at_vendor = model.split_once("anthropic.").map_or(model, |(_, name)| name);
    let at_vendor = at_vendor.split('@').next().unwrap_or(at_vendor).trim_end_matches("-v1:0");
    for_name(table, model).or_else(|| for_name(table, at_vendor))
}

fn for_name<'a, T>(table: &'a BTreeMap<String, T>, model: &str) -> Option<&'a T> {
    let undated = || regex!("-([0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{8})$").replace(model, "");
    let fits = |pattern: &str| pattern.strip_suffix('*').is_some_and(|p| model.starts_with(p));
    table.get(model).or_else(|| table.get(&*undated())).or_else(|| {
        let fitting = table.iter().filter(|(pattern, _)| fits(pattern));
        fitting.max_by_key(|(pattern, _)| pattern.len()).map(|(_, entry)| entry)
    })
}

fn one_or_several<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a variable's name, or a list of them")]
    enum Variables {
        One(String),
        Several(Vec<String>),
    }
    Ok(match Variables::deserialize(from)? {
        Variables::One(name) => vec![name],
        Variables::Several(names) => names,
    })
}
