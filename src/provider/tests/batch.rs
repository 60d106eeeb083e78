//! The batch wire calls.

use wiremock::matchers::{method, path, query_param, query_param_is_missing};

use super::*;

impl Rig {
    fn batch(&self) -> &dyn BatchApi {
        self.endpoint.batch.as_deref().unwrap()
    }

    async fn on(&self, verb: &str, at: &str, response: ResponseTemplate) {
        Mock::given(method(verb)).and(path(at)).respond_with(response).mount(&self.server).await;
    }

    async fn ended(&self) -> (Vec<(String, Result<Finish, Fault>)>, Option<String>) {
        let state = self.batch().poll("b").await.unwrap();
        let BatchState::Ended(BatchEnd { results, problem, .. }) = state else {
            panic!("still running")
        };
        assert!(results.iter().flat_map(|(_, result)| result).all(|reply| reply.batch));
        assert!(!format!("{results:?}").contains(KEY));
        (results.iter().map(|(id, result)| (id.clone(), outcome(result))).collect(), problem)
    }
}

fn jsonl(lines: &[Value]) -> ResponseTemplate {
    raw(200, lines.iter().map(|line| format!("{line}\n")).collect::<String>())
}

/// An answer, a prompt that is too long, a server's fault, and a request that was never run.
fn four_endings() -> Vec<(String, Result<Finish, Fault>)> {
    let again = Err(Fault::Transient(None));
    let endings = [Ok(Finish::Complete), Ok(Finish::Refused), again, again];
    ["a", "b", "c", "d"].map(String::from).into_iter().zip(endings).collect()
}

#[tokio::test]
async fn openai_uploads_creates_polls_and_downloads() {
    for (name, url) in [("openai", "/v1/chat/completions"), ("openai-responses", "/v1/responses")] {
        let rig = Rig::new(name).await;
        let line = rig.batch().line("a", &request());
        let body = protocol::encode(&built_in(name), &request());
        let expected = json!({"custom_id": "a", "method": "POST", "url": url, "body": body});
        assert_eq!(line, expected.to_string());
        rig.on("POST", "/files", respond(200, &json!({"id": "in"}))).await;
        rig.on("POST", "/batches", respond(200, &json!({"id": "b"}))).await;
        assert_eq!(rig.batch().submit("why", &[line.clone(), line.clone()]).await.unwrap(), "b");
        let sent = rig.server.received_requests().await.unwrap();
        let upload = String::from_utf8_lossy(&sent[0].body);
        assert!(upload.contains(&format!("{line}\n{line}\n")) && upload.contains("\nbatch\r"));
        let expected = json!({
            "input_file_id": "in", "endpoint": url, "completion_window": "24h",
            "metadata": {"vulneval_intent": "why"},
        });
        assert_eq!(sent[1].body_json::<Value>().unwrap(), expected);

        let running =
            json!({"status": "finalizing", "request_counts": {"completed": 2, "failed": 1}});
        rig.on("GET", "/batches/b", respond(200, &running)).await;
        assert!(matches!(rig.batch().poll("b").await, Ok(BatchState::Running { done: 3 })));

        rig.server.reset().await;
        let expired = json!({"status": "expired", "output_file_id": "out", "error_file_id": "err"});
        let line = |id, status, body| json!({"custom_id": id, "response": {"status_code": status, "body": body}});
        let errors = [
            line("b", 400, json!({"error": {"code": "context_length_exceeded"}})),
            line("c", 500, json!({"error": {"message": KEY}})),
            json!({"custom_id": "d", "response": null, "error": {"code": "batch_expired"}}),
        ];
        rig.on("GET", "/batches/b", respond(200, &expired)).await;
        let answers = [line("a", 200, reply(name, KEY, Finish::Complete))];
        rig.on("GET", "/files/out/content", jsonl(&answers)).await;
        rig.on("GET", "/files/err/content", jsonl(&errors)).await;
        assert_eq!(rig.ended().await, (four_endings(), Some("expired".into())));
    }
}

#[tokio::test]
async fn a_failed_batch_says_why_and_a_torn_download_is_tried_again() {
    let rig = Rig::new("openai").await;
    let errors = json!({"data": [{"code": "token_limit_exceeded", "message": "Too many queued"}]});
    rig.on("GET", "/batches/b", respond(200, &json!({"status": "failed", "errors": errors}))).await;
    assert_eq!(rig.ended().await, (vec![], Some("failed: Too many queued".into())));
    let done = json!({"status": "completed", "output_file_id": "out"});
    rig.on("GET", "/batches/torn", respond(200, &done)).await;
    rig.on("GET", "/files/out/content", raw(200, r#"{"custom_id": "a", "resp"#)).await;
    assert_eq!(rig.batch().poll("torn").await.unwrap_err().fault, Fault::Transient(None));
    assert_eq!(rig.batch().poll("unknown").await.unwrap_err().fault, Fault::StopRun);
}

#[tokio::test]
async fn anthropic_creates_polls_and_keeps_its_key_from_another_origin() {
    let (rig, elsewhere) = (Rig::new("anthropic").await, MockServer::start().await);
    rig.on("POST", "/v1/messages/batches", respond(200, &json!({"id": "b"}))).await;
    let lines = ["a", "b"].map(|id| rig.batch().line(id, &request()));
    assert_eq!(rig.batch().submit("why", &lines).await.unwrap(), "b");
    let params = protocol::encode(&built_in("anthropic"), &request());
    let sent = rig.received().await;
    let body: Value = sent.body_json().unwrap();
    assert_eq!(body["requests"][1], json!({"custom_id": "b", "params": params}));
    assert_eq!(sent.headers["anthropic-version"], "2023-06-01");

    let counts = json!({"succeeded": 1, "errored": 2, "expired": 1});
    let ended = json!({"processing_status": "ended", "request_counts": counts, "results_url": elsewhere.uri()});
    rig.on("GET", "/v1/messages/batches/b", respond(200, &ended)).await;
    let errored = |id, kind, message| {
        let error = json!({"type": "error", "error": {"type": kind, "message": message}});
        json!({"custom_id": id, "result": {"type": "errored", "error": error}})
    };
    let message = reply("anthropic", KEY, Finish::Complete);
    let results = jsonl(&[
        json!({"custom_id": "a", "result": {"type": "succeeded", "message": message}}),
        errored("b", "invalid_request_error", "prompt is too long"),
        errored("c", "overloaded_error", KEY),
        json!({"custom_id": "d", "result": {"type": "expired"}}),
    ]);
    rig.on("GET", "/v1/messages/batches/b/results", results).await;
    assert_eq!(rig.ended().await, (four_endings(), Some("expired".into())));
    assert!(elsewhere.received_requests().await.unwrap().is_empty());
}

#[tokio::test]
async fn only_a_submission_that_may_have_gone_through_is_cut() {
    let rig = Rig::new("openai").await;
    let file = || respond(200, &json!({"id": "in"}));
    for (upload, creation, expected) in [
        (raw(200, "{"), file(), Fault::Transient(None)),
        (file(), raw(200, "{"), Fault::Cut),
        (file(), raw(502, ""), Fault::Cut),
        (file(), raw(429, ""), Fault::RateLimited(None)),
        (file(), raw(413, ""), Fault::StopRun),
    ] {
        rig.server.reset().await;
        rig.on("POST", "/files", upload).await;
        rig.on("POST", "/batches", creation).await;
        assert_eq!(rig.batch().submit("why", &[]).await.unwrap_err().fault, expected);
    }
}

#[tokio::test]
async fn a_lost_batch_is_found_across_pages() {
    let since: jiff::Timestamp = "2026-12-25T12:00:00Z".parse().unwrap();
    for (name, cursor) in [("openai", "after"), ("anthropic", "after_id")] {
        let batch = |id: &str, ours: bool, created: &str| {
            let seconds = created.parse::<jiff::Timestamp>().unwrap().as_second();
            let (intent, processing) = if ours { ("why", 2) } else { ("other", 5) };
            let counts = json!({"processing": processing, "errored": 1});
            let metadata = json!({"vulneval_intent": intent});
            match name {
                "openai" => json!({"id": id, "created_at": seconds, "metadata": metadata}),
                _ => json!({"id": id, "created_at": created, "request_counts": counts}),
            }
        };
        let page = |data: &[Value]| respond(200, &json!({"data": data, "has_more": true}));
        let first = page(&[batch("other", false, "2026-12-25T13:00:00Z")]);
        let second = page(&[
            batch("ours", true, "2026-12-25T11:59:30Z"),
            batch("old", true, "2026-12-01T00:00:00Z"),
        ]);
        let rig = Rig::new(name).await;
        Mock::given(query_param_is_missing(cursor)).respond_with(first).mount(&rig.server).await;
        Mock::given(query_param(cursor, "other")).respond_with(second).mount(&rig.server).await;
        assert_eq!(rig.batch().find("why", 3, since).await.unwrap(), ["ours"], "{name}");
    }
}
