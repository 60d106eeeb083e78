//! What the provider tests share. Every body written in these tests is synthetic, built from the
//! vendors' contracts; only `recorded` reads bodies that real servers sent.

mod access;
mod batch;
#[cfg(unix)]
mod command;
mod conformance;
mod descriptors;
mod keys;
mod quirks;
mod recorded;
mod streams;

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, ResponseTemplate};

use super::*;
use crate::provider::chat::{Content, Finish, Message, Output, Role, Usage};

const KEY: &str = "sk-live-0a1b2c3d/4e5f+6a7b8c9dwxyz";
const ANSWER: &str = r#"{"findings":[]}"#;
/// One provider for each protocol.
const PROVIDERS: [&str; 5] = ["openai", "azure", "openai-responses", "anthropic", "gemini"];

fn built_ins() -> Catalog {
    Catalog::load(Path::new("no-such-folder")).unwrap()
}

fn built_in(name: &str) -> Descriptor {
    built_ins().get(name).unwrap().clone()
}

/// A config folder that holds these descriptor files.
fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("providers")).unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join("providers").join(name), text).unwrap();
    }
    folder
}

fn request() -> Request {
    let finding = json!({
        "type": "object",
        "properties": {"vulnerability": {"type": "string"}, "cwe": {"type": ["integer", "null"]}},
        "required": ["vulnerability", "cwe"],
        "additionalProperties": false,
    });
    let parameters = json!({
        "type": "object",
        "properties": {"findings": {"type": "array", "items": finding, "maxItems": 8}},
        "required": ["findings"],
        "additionalProperties": false,
    });
    let request = json!({
        "model": "m",
        "messages": [{"role": "system", "content": "Review."}, {"role": "user", "content": "code()"}],
        "schema": {"name": "report", "description": "d", "parameters": parameters},
        "sample": 1,
    });
    serde_json::from_value(request).unwrap()
}

fn object(value: Value) -> serde_json::Map<String, Value> {
    value.as_object().unwrap().clone()
}

fn env(pairs: &[(&str, &str)]) -> Env {
    pairs.iter().copied().collect()
}

fn connection<'a>(base_url: Option<&'a str>, env: &'a Env) -> Connection<'a> {
    Connection { base_url, api_key_env: None, timeout: Duration::from_secs(60), env, secrets: &[] }
}

fn endpoint(name: &str, base_url: &str, key: &str) -> Endpoint {
    let env = env(&[("MY_KEY", key)]);
    let c = Connection { api_key_env: Some("MY_KEY"), ..connection(Some(base_url), &env) };
    built_in(name).connect(&c).unwrap()
}

/// A provider and the mock server that it talks to.
struct Rig {
    server: MockServer,
    endpoint: Endpoint,
}

impl Rig {
    async fn new(name: &str) -> Self {
        Self::with_key(name, KEY).await
    }

    async fn with_key(name: &str, key: &str) -> Self {
        let server = MockServer::start().await;
        Self { endpoint: endpoint(name, &server.uri(), key), server }
    }

    async fn send(
        &self,
        request: &Request,
        response: ResponseTemplate,
    ) -> Result<Reply, ProviderError> {
        self.server.reset().await;
        Mock::given(any()).respond_with(response).mount(&self.server).await;
        self.endpoint.provider.ask(request).await
    }

    async fn ask(&self, response: ResponseTemplate) -> Result<Reply, ProviderError> {
        self.send(&request(), response).await
    }

    async fn received(&self) -> wiremock::Request {
        self.server.received_requests().await.unwrap().pop().unwrap()
    }
}

fn respond(status: u16, body: &Value) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_json(body)
}

/// An error's body that has only a message.
fn said(message: &str) -> Value {
    json!({"error": {"message": message}})
}

fn refusal(message: &str) -> ResponseTemplate {
    respond(400, &said(message))
}

fn raw(status: u16, body: impl Into<String>) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_string(body)
}

fn outcome(result: &Result<Reply, ProviderError>) -> Result<Finish, Fault> {
    result.as_ref().map(|reply| decode(reply).finish).map_err(|error| error.fault)
}

/// A reply in a provider's protocol, with reasoning beside the text. It used 100 input tokens (30
/// of them cached) and 50 output tokens (20 of them reasoning).
fn reply(provider: &str, text: &str, finish: Finish) -> Value {
    let pick = |[complete, truncated, refused]: [&'static str; 3]| match finish {
        Finish::Truncated => truncated,
        Finish::Refused => refused,
        _ => complete,
    };
    match provider {
        "openai-responses" => json!({
            "status": pick(["completed", "incomplete", "incomplete"]),
            "incomplete_details": {"reason": pick(["", "max_output_tokens", "content_filter"])},
            "error": null,
            "model": "m-1",
            "output": [
                {"type": "reasoning", "content": [{"type": "output_text", "text": "draft"}]},
                {"type": "message", "content": [{"type": "output_text", "text": text}]},
            ],
            "usage": {
                "input_tokens": 100, "input_tokens_details": {"cached_tokens": 30},
                "output_tokens": 50, "output_tokens_details": {"reasoning_tokens": 20},
            },
        }),
        "anthropic" => json!({
            "stop_reason": pick(["end_turn", "max_tokens", "refusal"]),
            "model": "m-1",
            "content": [{"type": "thinking", "thinking": "draft"}, {"type": "text", "text": text}],
            "usage": {
                "input_tokens": 70, "cache_read_input_tokens": 30,
                "output_tokens": 50, "output_tokens_details": {"thinking_tokens": 20},
            },
        }),
        "gemini" => json!({
            "candidates": [{
                "finishReason": pick(["STOP", "MAX_TOKENS", "SAFETY"]),
                "content": {"parts": [{"text": "draft", "thought": true}, {"text": text}]},
            }],
            "modelVersion": "m-1",
            "usageMetadata": {
                "promptTokenCount": 100, "cachedContentTokenCount": 30,
                "candidatesTokenCount": 30, "thoughtsTokenCount": 20,
            },
        }),
        _ => json!({
            "choices": [{
                "finish_reason": pick(["stop", "length", "content_filter"]),
                "message": {"content": text, "reasoning_content": "draft", "refusal": null},
            }],
            "model": "m-1",
            "usage": {
                "prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 30},
                "completion_tokens": 50, "completion_tokens_details": {"reasoning_tokens": 20},
                "total_tokens": 150,
            },
        }),
    }
}

fn answer(provider: &str) -> ResponseTemplate {
    respond(200, &reply(provider, ANSWER, Finish::Complete))
}
