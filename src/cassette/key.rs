//! The key of a recording: a hash of everything that decides the reply, and of nothing else.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use crate::chat::{Message, Output, Request};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Key(#[serde(with = "hex")] [u8; 32]);

/// A request as the config states it, before a descriptor's defaults, and whom it is for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Question {
    pub provider: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    pub request: Request,
}

/// What is hashed. It is spelled out, so that no change to [`Request`] moves a key by accident.
#[derive(Serialize)]
struct Hashed<'a> {
    version: u32,
    provider: &'a str,
    model: &'a str,
    messages: &'a [Message],
    /// JSON text, because canonical JSON would sort away the order of the fields.
    schema: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<Output>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_effort: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    extra: &'a Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    revision: Option<&'a str>,
    sample: u32,
}

impl Question {
    pub fn key(&self) -> Key {
        const VALID: &str = "a request holds only JSON values, and the config refuses NaN";
        let request = &self.request;
        let hashed = Hashed {
            version: 1,
            provider: &self.provider,
            model: &request.model,
            messages: &request.messages,
            schema: serde_json::to_string(&request.schema).expect(VALID),
            output: request.output,
            temperature: request.temperature,
            reasoning_effort: request.reasoning_effort.as_deref(),
            max_tokens: request.max_tokens,
            extra: &request.extra,
            revision: self.revision.as_deref(),
            sample: request.sample,
        };
        Key(Sha256::digest(serde_json_canonicalizer::to_vec(&hashed).expect(VALID)).into())
    }

    /// The keys of this question's samples, from 1 to `samples`.
    pub fn keys(mut self, samples: u32) -> Vec<Key> {
        let key = |sample| {
            self.request.sample = sample;
            self.key()
        };
        (1..=samples).map(key).collect()
    }

    /// The settings that the config gives, by their names there.
    pub fn parameters(&self) -> Map<String, Value> {
        let request = &self.request;
        let all = serde_json::json!({
            "temperature": request.temperature,
            "reasoning_effort": request.reasoning_effort,
            "max_tokens": request.max_tokens,
            "output": request.output,
            "revision": self.revision,
            "extra": Some(&request.extra).filter(|extra| !extra.is_empty()),
        });
        let set = all.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        set.map(|(name, value)| (name.clone(), value.clone())).collect()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.0))
    }
}
