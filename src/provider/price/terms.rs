//! The terms on which a request is served, where they change the price of its tokens.

use jiff::Timestamp;
use regex::regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

/// The default is the standard price.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Terms {
    pub tier: Option<Tier>,
    /// Whether the model had to run in the United States.
    pub in_us: bool,
    /// The part of the cache writes that is kept for an hour or longer.
    pub long_cache_write_tokens: u64,
    /// Whether the vendor counts the tokens and yet does not charge for them.
    pub is_waived: bool,
    pub occasion: Occasion,
}

/// When and where a request is served, which its body does not say.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Occasion {
    /// `None` is now.
    pub time: Option<Timestamp>,
    pub is_regional: bool,
}

impl Occasion {
    pub fn new(time: Timestamp, server: &str) -> Self {
        Self { time: Some(time), is_regional: is_regional(server) }
    }
}

/// Whether a server keeps requests within one region, for which OpenAI, Bedrock and Vertex charge.
pub(in crate::provider) fn is_regional(server: &str) -> bool {
    let hosts = regex!(
        r"(?x) ^https://(?: [a-z]{2}\.api\.openai\.com
                          | bedrock-mantle\.[^/]+
                          | [a-z0-9-]+-aiplatform\.googleapis\.com
                          | aiplatform\.[a-z]+\.rep\.googleapis\.com )(?:/|$)"
    );
    hosts.is_match(server)
}

/// A kind of service with a price of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Tier {
    Flex,
    Priority,
    Fast,
    Ultrafast,
    /// It multiplies the price of any other tier.
    Us,
    /// For a regional server. It multiplies the price too, and is 1 where it is not listed.
    Regional,
    /// Any that a vendor has added since.
    Other,
}

impl Terms {
    /// The terms that a reply's body states.
    pub fn served(body: &Value) -> Self {
        let stated = |name: &str| {
            let places = [body, &body["usage"], &body["usageMetadata"]];
            places.into_iter().find_map(|place| place[name].as_str()).map(str::to_lowercase)
        };
        let tier = |name: &str| match stated(name)?.as_str() {
            "" | "auto" | "batch" | "default" | "on_demand" | "standard" | "standard_only"
            | "unspecified" => None,
            word => Some(serde_json::from_value(word.into()).unwrap_or(Tier::Other)),
        };
        let usage = &body["usage"];
        let kept_long = [
            &usage["cache_creation"]["ephemeral_1h_input_tokens"],
            &usage["input_tokens_details"]["cache_write_tokens_details"]["ttl_12h_tokens"],
        ];
        // Anthropic bills a refusal before any output only in these categories.
        let billed = ["bio", "frontier_llm", "reasoning_extraction"];
        let is_waived = body["stop_details"]["type"] == "refusal"
            && body["content"].as_array().is_some_and(Vec::is_empty)
            && usage["output_tokens"] == 0
            && !billed.iter().any(|category| body["stop_details"]["category"] == *category);
        Self {
            is_waived,
            occasion: Occasion::default(),
            tier: ["service_tier", "serviceTier", "speed"].into_iter().find_map(tier),
            in_us: stated("inference_geo").is_some_and(|place| place == "us"),
            long_cache_write_tokens: kept_long.into_iter().find_map(Value::as_u64).unwrap_or(0),
        }
    }

    /// The dearest terms that a request with these `extra` fields asks for.
    pub fn asked(extra: &Value, is_regional: bool) -> Self {
        let lives = [&extra["cache_control"]["ttl"], &extra["prompt_cache_options"]["ttl"]];
        let is_long = lives.iter().any(|ttl| ttl.as_str().is_some_and(|ttl| ttl.ends_with('h')));
        let long_cache_write_tokens = if is_long { u64::MAX } else { 0 };
        let occasion = Occasion { time: None, is_regional };
        Self { long_cache_write_tokens, occasion, ..Self::served(extra) }
    }
}
