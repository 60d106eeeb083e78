//! `--dry-run`, `--max-cost`, and the cost in reports.

use serde_json::json;

use crate::server::*;
use crate::support::*;

#[test]
fn a_dry_run_counts_what_is_missing_and_learns_from_a_trial() {
    let server = Server::oracle();
    let project = Project::asking(&server, 10);
    assert_eq!(project.ok("run --dry-run --json").json()["models"][0]["calibrated"], false);
    project.ok("run --record --limit 4");
    let estimate = project.ok("run --dry-run --json").json();
    assert_eq!(estimate["requests"], 6);
    // Six replies like the trial's: 100 tokens in at $1 a million, and 20 out at $5.
    assert_near(&estimate["cost_usd"], 0.0012, 0.00001);
    assert_near(&project.ok("run --dry-run --batch --json").json()["cost_usd"], 0.0006, 0.00001);
    project.ok("run --dry-run").prints("6 requests, for roughly $0.0012");
    assert_eq!(server.count(), 4);
}

#[test]
fn cached_and_reasoning_tokens_count_once() {
    let server = Server::new(|_, _| {
        let mut body = completion(json!({"content": "{\"findings\": []}"}), "stop");
        body["usage"] = json!({
            "prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 400},
            "completion_tokens": 300, "completion_tokens_details": {"reasoning_tokens": 200},
        });
        ok(body)
    });
    let project = Project::with_cases(2);
    project.configure(&server, "price: {input: 10, cached_input: 1, output: 100}", "");
    project.ok("run --record").says("This run spent $0.0728");
    let usage = json!({"input_tokens": 2000, "cached_input_tokens": 800, "output_tokens": 600, "reasoning_tokens": 400, "cost_usd": 0.0728});
    assert_eq!(project.scanner()["usage"], usage);
}

#[test]
fn the_limit_holds_with_many_in_flight() {
    // Every reply uses its whole bound, and costs $0.02.
    let server = Server::slow(30);
    let project = Project::with_cases(100);
    project.configure(
        &server,
        "max_tokens: 20, price: {input: 0, output: 1000}",
        "concurrency: 64",
    );
    project.run("run --record --max-cost 0.25").exits(3).says("--max-cost $0.25 is reached");
    assert_eq!((server.count(), project.recordings()), (12, 12));
}

#[test]
fn room_that_cheap_replies_leave_is_used() {
    let server = Server::slow(10);
    let project = Project::with_cases(20);
    project.configure(&server, "max_tokens: 200, price: {input: 0, output: 1000}", "");
    project.ok("run --record --max-cost 0.7");
}

#[test]
fn a_limit_that_cannot_be_kept_is_refused() {
    let server = Server::oracle();
    let project = Project::asking(&server, 2);
    project.run("run --record --max-cost 5").exits(2).says("set `max_tokens`");
    project.run("run --record --max-cost nan").exits(2).says("--max-cost must be");
    project.edit("eval.yaml", "gpt-6.1-terra", "unheard-of, max_tokens: 5");
    project.run("run --record --max-cost 5").exits(2).says("set `price");
    assert_eq!(server.count(), 0);
    project.ok("run --record");
    assert_eq!(project.scanner()["usage"]["cost_usd"], json!(null));
}
