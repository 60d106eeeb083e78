//! The keys of an entry under `models`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::prompts::Prompts;
use crate::provider::Price;
use crate::provider::chat::Output;

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModelConfig {
    /// `provider/model`.
    pub id: String,
    /// The name in reports. Defaults to the id.
    pub name: Option<String>,
    /// Sent only when set: many reasoning models refuse it.
    pub temperature: Option<f64>,
    /// How hard the model reasons, such as `low` or `high`. Sent only when set.
    pub reasoning_effort: Option<String>,
    /// The most tokens that a reply may have. Where Anthropic or `--max-cost` needs a limit, it
    /// defaults to 32,000, or 64,000 from `reasoning_effort: high` up.
    pub max_tokens: Option<u64>,
    /// How the answer's shape is asked for. Defaults to the best that the model has.
    pub output: Option<Output>,
    /// Overrides the top-level `prompt`.
    pub prompt: Option<Prompts>,
    /// How it is asked about a project. Defaults to `agent`.
    pub strategy: Option<StrategyName>,
    /// The most requests in an agent's conversation. Defaults to 30, and to 500 behind the gateway.
    pub max_turns: Option<u32>,
    /// The provider that the gateway passes a sealed agent's requests to. Overrides its descriptor's.
    pub via: Option<String>,
    /// Whether replies are streamed. Defaults to true. Recordings are the same either way.
    pub stream: Option<bool>,
    /// Another server that speaks the provider's protocol.
    pub base_url: Option<String>,
    /// The name of the environment variable that holds the key.
    pub api_key_env: Option<String>,
    /// A label in the cassette key, for when the id alone does not say what answers.
    pub revision: Option<String>,
    /// Lets `--record` go on with the recordings of another server, or of another version of a
    /// command's program. To ask again instead, set a new `revision`.
    #[serde(default)]
    pub keep_recordings: bool,
    /// Deep-merged into the request body.
    #[serde(default)]
    pub extra: Map<String, Value>,
    /// USD per million tokens. Overrides the provider's table.
    pub price: Option<Price>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum StrategyName {
    /// The model lists, reads and searches the files, then answers.
    Agent,
    /// Every file is in one prompt.
    Whole,
}

impl ModelConfig {
    /// The provider's name and the model's, which may hold slashes of its own.
    pub fn parts(&self) -> Option<(&str, &str)> {
        let (provider, model) = self.id.split_once('/')?;
        (!provider.is_empty() && !model.is_empty()).then_some((provider, model))
    }

    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }
}

impl From<String> for ModelConfig {
    fn from(id: String) -> Self {
        Self { id, ..Self::default() }
    }
}
