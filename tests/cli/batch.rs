//! `--batch`, against made-up batch services that follow the vendors' contracts.

use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};
use wiremock::{Request, ResponseTemplate};

use crate::server::*;
use crate::support::*;

const PROVIDERS: [&str; 2] = ["openai/gpt-6.1-terra", "anthropic/claude-sonnet-5-5"];

#[derive(Default)]
struct State {
    uploaded: Vec<Value>,
    /// Each batch's items and metadata.
    batches: Vec<(Vec<Value>, Value)>,
    polls: usize,
    is_running: bool,
    loses_next_confirmation: bool,
    /// How many items of the first batch expire.
    expired: usize,
}

struct Service {
    server: Server,
    state: Arc<Mutex<State>>,
}

impl Service {
    fn start(id: &str, cases: usize, state: State) -> (Self, Project) {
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

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn sizes(&self) -> Vec<usize> {
        self.state().batches.iter().map(|(items, _)| items.len()).collect()
    }
}

impl State {
    fn respond(&mut self, request: &Request) -> ResponseTemplate {
        let path: Vec<&str> = request.url.path().split('/').skip(2).collect();
        let is_anthropic = path[0] == "messages";
        match (request.method.as_str(), &path[usize::from(is_anthropic)..]) {
            ("POST", ["files"]) => {
                let form = String::from_utf8_lossy(&request.body);
                self.uploaded =
                    form.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
                ok(json!({"id": "upload"}))
            }
            ("POST", ["batches"]) => {
                let body: Value = request.body_json().unwrap();
                let items = body["requests"].as_array().unwrap_or(&self.uploaded).clone();
                self.batches.push((items, body["metadata"].clone()));
                if std::mem::take(&mut self.loses_next_confirmation) {
                    return ResponseTemplate::new(502);
                }
                ok(self.describe(self.batches.len() - 1, request))
            }
            ("GET", ["batches"]) => {
                let all: Vec<Value> =
                    (0..self.batches.len()).rev().map(|n| self.describe(n, request)).collect();
                ok(json!({"data": all, "has_more": false}))
            }
            ("GET", ["batches", id]) => {
                self.polls += 1;
                ok(self.describe(id.parse().unwrap(), request))
            }
            ("GET", ["files", id, "content"] | ["batches", id, "results"]) => {
                let number: usize = id.parse().unwrap();
                let line = |(index, item)| result(item, number == 0 && index < self.expired);
                let lines: Vec<String> =
                    self.batches[number].0.iter().enumerate().rev().map(line).collect();
                ResponseTemplate::new(200).set_body_string(lines.join("\n"))
            }
            _ => error(404, "not_found", "Only batches are served"),
        }
    }

    /// Both vendors' fields at once.
    fn describe(&self, number: usize, request: &Request) -> Value {
        let ((items, metadata), now) = (&self.batches[number], jiff::Timestamp::now());
        let is_anthropic = request.url.path().contains("messages");
        let host = request.headers["host"].to_str().unwrap();
        json!({
            "id": number.to_string(),
            "metadata": metadata,
            "created_at": if is_anthropic { json!(now) } else { json!(now.as_second()) },
            "status": if self.is_running { "in_progress" } else { "completed" },
            "processing_status": if self.is_running { "in_progress" } else { "ended" },
            "request_counts": {"processing": items.len(), "succeeded": 0, "errored": 0, "canceled": 0, "expired": 0},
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

#[test]
fn a_run_killed_while_waiting_resumes_without_submitting_again() {
    for id in PROVIDERS {
        let (service, project) =
            Service::start(id, 8, State { is_running: true, ..State::default() });
        let mut child = project.start("run --record --batch");
        wait_until(|| service.state().polls > 0);
        child.kill().unwrap();
        child.wait().unwrap();

        // Nor does a live run pay for what the batch will bring.
        let before = service.server.requests().iter().filter(|r| r.method == "POST").count();
        project.run("run --record").exits(3).says("8 requests in a batch");
        assert_eq!(project.ok("run --dry-run --json").json()["requests"], 0);
        service.state().is_running = false;
        project.ok("run --record --batch --out batch");
        assert_eq!(service.server.requests().iter().filter(|r| r.method == "POST").count(), before);
        assert_eq!(service.sizes(), [8]);

        project.ok("run");
        assert_eq!(project.files("batch"), project.files("results"));
        assert_eq!(matrix(&project.scanner()["typed"]), [4, 4, 0, 0]);
        assert_eq!(project.scanner()["usage"]["cost_usd"], 0.08, "half of 8 × $0.02");
    }
}

#[test]
fn a_batch_whose_confirmation_was_lost_is_found_again() {
    for id in PROVIDERS {
        let (service, project) =
            Service::start(id, 4, State { loses_next_confirmation: true, ..State::default() });
        project.ok("run --record --batch");
        assert_eq!(service.sizes(), [4]);
    }
}

#[test]
fn only_what_expired_is_submitted_again() {
    for id in PROVIDERS {
        let (service, project) = Service::start(id, 8, State { expired: 3, ..State::default() });
        project.run("run --record --batch").exits(3);
        assert_eq!(project.scanner()["status"]["failed"], 3);
        project.ok("run --record --batch");
        assert_eq!(service.sizes(), [8, 3]);
    }
}

#[test]
#[ignore = "slow: 50,001 requests"]
fn slow_a_run_past_the_vendors_limit_is_split() {
    let (service, project) = Service::start(PROVIDERS[0], 50_001, State::default());
    project.ok("run --record --batch");
    assert_eq!(service.sizes(), [50_000, 1]);
}

#[test]
fn a_batch_stays_within_the_budget() {
    let (service, project) = Service::start(PROVIDERS[0], 8, State::default());
    project.run("run --record --batch --max-cost 0.055").exits(3).says("--max-cost");
    assert_eq!(service.sizes(), [5]);
}

#[test]
fn a_provider_without_batches_is_refused() {
    let (service, project) = Service::start("ollama/x", 1, State::default());
    project.run("run --record --batch").exits(2).says("has no batch API");
    project.run("run --batch").exits(2).says("--record");
    assert_eq!(service.server.count(), 0);
}
