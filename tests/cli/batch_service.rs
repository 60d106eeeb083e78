//! A made-up batch service that follows both vendors' contracts. Each answer costs $0.01.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde_json::{Value, json};
use wiremock::{Request, ResponseTemplate};

use crate::server::*;
use crate::support::*;

pub const PROVIDERS: [&str; 2] = ["openai/gpt-6.1-terra", "anthropic/claude-sonnet-5-5"];

#[derive(Default)]
pub struct State {
    pub uploaded: Vec<Value>,
    pub batches: Vec<Batch>,
    pub polls: usize,
    pub listings: usize,
    pub is_running: bool,
    pub loses_next_confirmation: bool,
    pub creation_seconds: u64,
    /// How many listings do not show the newest batch yet.
    pub early_listings: usize,
    /// How many items of the first batch expire.
    pub expired: usize,
    /// How many lines each of the next downloads is cut to, the last first.
    pub short_downloads: Vec<usize>,
    pub hides_usage: bool,
    /// A batch fails if it takes the requests that are not yet downloaded past this.
    pub most_queued: Option<usize>,
    pub queued: usize,
    /// If there are dice, they bring on faults of every kind.
    pub dice: Option<fastrand::Rng>,
}

pub struct Batch {
    pub items: Vec<Value>,
    /// How many of the first items expire, and so cost nothing.
    pub expired: usize,
    /// The API key that it was created with.
    pub payer: String,
    metadata: Value,
    has_failed: bool,
}

pub struct Service {
    pub server: Server,
    state: Arc<Mutex<State>>,
}

impl Service {
    pub fn start(id: &str, cases: usize, state: State) -> (Self, Project) {
        let state = Arc::new(Mutex::new(state));
        let shared = state.clone();
        let server = Server::new(move |request, _| shared.lock().unwrap().respond(request));
        let base = if id.starts_with("openai") { server.url() } else { server.origin() };
        let project = Project::with_cases(cases);
        let model = format!(
            "{{id: {id}, base_url: '{base}', max_tokens: 20, price: {{input: 0, output: 1000}}}}"
        );
        project.write("eval.yaml", format!("dataset: cases.csv\nmodels: [{model}]"));
        (Self { server, state }, project)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn sizes(&self) -> Vec<usize> {
        self.state().batches.iter().map(|batch| batch.items.len()).collect()
    }
}

impl State {
    fn by_chance(&mut self, one_in: u32) -> bool {
        self.dice.as_mut().is_some_and(|dice| dice.u32(..one_in) == 0)
    }

    fn respond(&mut self, request: &Request) -> ResponseTemplate {
        if self.by_chance(12) {
            return error(429, "rate_limit_exceeded", "Slow down");
        } else if self.by_chance(16) {
            return error(500, "server_error", "Oops");
        }
        let path: Vec<&str> = request.url.path().split('/').skip(2).collect();
        let is_anthropic = path[0] == "messages";
        match (request.method.as_str(), &path[usize::from(is_anthropic)..]) {
            ("POST", ["files"]) => {
                let form = String::from_utf8_lossy(&request.body);
                self.uploaded =
                    form.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
                ok(json!({"id": "upload"}))
            }
            ("POST", ["batches"]) => self.create(request),
            ("GET", ["batches"]) => {
                self.listings += 1;
                let hidden = usize::from(self.listings <= self.early_listings);
                let shown = self.batches.len().saturating_sub(hidden);
                let all: Vec<Value> = (0..shown).rev().map(|n| self.describe(n, request)).collect();
                ok(json!({"data": all, "has_more": false}))
            }
            ("GET", ["batches", id]) => {
                self.polls += 1;
                ok(self.describe(id.parse().unwrap(), request))
            }
            ("GET", ["files", id, "content"] | ["batches", id, "results"]) => {
                self.download(id.parse().unwrap())
            }
            _ => error(404, "not_found", "Only batches are served"),
        }
    }

    fn create(&mut self, request: &Request) -> ResponseTemplate {
        let body: Value = request.body_json().unwrap();
        let items = body["requests"].as_array().unwrap_or(&self.uploaded).clone();
        let has_failed = self.most_queued.is_some_and(|most| self.queued + items.len() > most);
        self.queued += if has_failed { 0 } else { items.len() };
        let expired = std::mem::take(&mut self.expired) + usize::from(self.by_chance(3));
        let (metadata, payer) = (body["metadata"].clone(), payer(request));
        self.batches.push(Batch { items, expired, payer, metadata, has_failed });
        if std::mem::take(&mut self.loses_next_confirmation) || self.by_chance(4) {
            return ResponseTemplate::new(502);
        }
        let delay = Duration::from_secs(self.creation_seconds);
        ok(self.describe(self.batches.len() - 1, request)).set_delay(delay)
    }

    fn download(&mut self, number: usize) -> ResponseTemplate {
        let by_chance = self.by_chance(4).then_some(1);
        let kept = self.short_downloads.pop().or(by_chance).unwrap_or(usize::MAX);
        let Batch { items, expired, .. } = &self.batches[number];
        self.queued = self.queued.saturating_sub(items.len());
        let line = |(index, item)| result(item, index < *expired);
        let lines: Vec<String> = items.iter().enumerate().rev().map(line).take(kept).collect();
        let usage = if self.hides_usage { "\"other\"" } else { "\"usage\"" };
        ResponseTemplate::new(200).set_body_string(lines.join("\n").replace("\"usage\"", usage))
    }

    /// Both vendors' fields at once.
    fn describe(&mut self, number: usize, request: &Request) -> Value {
        let is_running = self.is_running || self.by_chance(3);
        let Batch { items, expired, metadata, has_failed, .. } = &self.batches[number];
        if *has_failed {
            let errors = [json!({"code": "token_limit_exceeded", "message": "Too many queued"})];
            return json!({"id": number.to_string(), "status": "failed", "errors": {"data": errors}});
        }
        let (now, answered) = (jiff::Timestamp::now(), items.len() - expired);
        let is_anthropic = request.url.path().contains("messages");
        let host = request.headers["host"].to_str().unwrap();
        json!({
            "id": number.to_string(),
            "metadata": metadata,
            "created_at": if is_anthropic { json!(now) } else { json!(now.as_second()) },
            "status": if is_running { "in_progress" } else { "completed" },
            "processing_status": if is_running { "in_progress" } else { "ended" },
            "request_counts": match (is_running, is_anthropic) {
                (true, _) => json!({"processing": items.len()}),
                (false, true) => json!({"succeeded": answered, "expired": expired}),
                (false, false) => json!({"completed": answered, "failed": expired}),
            },
            "output_file_id": number.to_string(),
            "results_url": format!("http://{host}/v1/messages/batches/{number}/results"),
        })
    }
}

fn result(item: &Value, has_expired: bool) -> String {
    let (id, text) = (&item["custom_id"], verdict(&item.to_string()).to_string());
    let message = json!({
        "type": "message", "model": "mock-1", "stop_reason": "end_turn",
        "content": [{"type": "text", "text": text}], "usage": {"input_tokens": 100, "output_tokens": 20},
    });
    let response =
        json!({"status_code": 200, "body": completion(json!({"content": text}), "stop")});
    match (item.get("params").is_some(), has_expired) {
        (true, false) => json!({"custom_id": id, "result": {"type": "succeeded", "message": message}}),
        (true, true) => json!({"custom_id": id, "result": {"type": "expired"}}),
        (false, false) => json!({"custom_id": id, "response": response, "error": null}),
        (false, true) => json!({"custom_id": id, "response": null, "error": {"code": "batch_expired", "message": "Expired"}}),
    }
    .to_string()
}
