//! A loopback stand-in for a provider. Its replies are made up for the tests.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::runtime::Runtime;
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

pub struct Server {
    mock: MockServer,
    seen: Arc<Mutex<Vec<Request>>>,
    runtime: Runtime,
}

impl Server {
    /// `respond` also gets the request's number, counted from 0.
    pub fn new(
        respond: impl Fn(&Request, usize) -> ResponseTemplate + Send + Sync + 'static,
    ) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let mock = runtime.block_on(MockServer::builder().disable_request_recording().start());
        let server = Self { mock, seen: Arc::default(), runtime };
        let seen = server.seen.clone();
        server.mount(Mock::given(any()).respond_with(move |request: &Request| {
            let mut seen = seen.lock().unwrap();
            seen.push(request.clone());
            respond(request, seen.len() - 1)
        }));
        server
    }

    /// Answers every case rightly.
    pub fn oracle() -> Self {
        Self::slow(0)
    }

    pub fn slow(millis: u64) -> Self {
        Self::new(move |request, _| right_answer(request).set_delay(Duration::from_millis(millis)))
    }

    pub fn mount(&self, mock: Mock) {
        self.runtime.block_on(mock.mount(&self.mock));
    }

    pub fn origin(&self) -> String {
        self.mock.uri()
    }

    pub fn url(&self) -> String {
        format!("{}/v1", self.origin())
    }

    pub fn count(&self) -> usize {
        self.seen.lock().unwrap().len()
    }

    pub fn requests(&self) -> Vec<Request> {
        self.seen.lock().unwrap().clone()
    }

    pub fn body(&self, number: usize) -> Value {
        self.requests()[number].body_json().unwrap()
    }
}

/// The last message of a chat request.
pub fn prompt(request: &Request) -> String {
    let body: Value = request.body_json().unwrap();
    body["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap().to_owned()
}

pub fn completion(message: Value, finish: &str) -> Value {
    json!({
        "object": "chat.completion",
        "model": "mock-1",
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 20},
    })
}

pub fn ok(body: Value) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_json(body)
}

pub fn saying(text: impl ToString) -> ResponseTemplate {
    ok(completion(json!({"content": text.to_string()}), "stop"))
}

pub fn error(status: u16, code: &str, message: &str) -> ResponseTemplate {
    let error = json!({"message": message, "type": code, "code": code});
    ResponseTemplate::new(status).set_body_json(json!({"error": error}))
}

/// The right findings for a case of `Project::with_cases`.
pub fn verdict(prompt: &str) -> Value {
    let Some((_, rest)) = prompt.split_once("flaw(") else { return json!({"findings": []}) };
    let number: usize = rest.split_once(')').unwrap().0.parse().unwrap();
    let (name, cwe) = [("SQL injection", 89), ("XSS", 79)][number / 2 % 2];
    let (flaw, fix) = (format!("flaw({number})"), format!("fine({number})"));
    json!({"findings": [{"vulnerability": name, "cwe": cwe, "vulnerable_code": flaw, "code_fix": fix, "comment": "c"}]})
}

pub fn right_answer(request: &Request) -> ResponseTemplate {
    saying(verdict(&prompt(request)))
}

/// The API key that a request came with, if any.
pub fn payer(request: &Request) -> String {
    let header = ["authorization", "x-api-key"].iter().find_map(|name| request.headers.get(*name));
    header.map_or("", |key| key.to_str().unwrap()).trim_start_matches("Bearer ").to_owned()
}

/// Lists the files until the conversation has had `turns` requests, then reports nothing.
pub fn exploration(request: &Request, turns: usize) -> Value {
    let body: Value = request.body_json().unwrap();
    let so_far =
        body["messages"].as_array().unwrap().iter().filter(|m| m["role"] == "tool").count();
    let call = json!({"id": "c", "type": "function", "function": {"name": "list_files", "arguments": "{}"}});
    match so_far + 1 < turns {
        true => completion(json!({"role": "assistant", "tool_calls": [call]}), "tool_calls"),
        false => completion(json!({"content": "{\"findings\": []}"}), "stop"),
    }
}
