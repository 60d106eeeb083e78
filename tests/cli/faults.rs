//! Servers that fail, refuse or leak.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use wiremock::{Mock, Request, ResponseTemplate};

use crate::server::*;
use crate::support::*;

#[test]
fn a_run_with_three_in_ten_attempts_failing_ends_like_a_clean_one() {
    let oracle = Server::oracle();
    let clean = Project::asking(&oracle, 2740);
    clean.ok("run --record");

    let dice = Arc::new(Mutex::new(fastrand::Rng::with_seed(1)));
    let rolls = dice.clone();
    let server = Server::new(move |request, _| match rolls.lock().unwrap().u32(0..94) {
        0..6 => error(429, "rate_limit_exceeded", "Slow down"),
        6..12 => error(500, "server_error", "Oops"),
        12..18 => ResponseTemplate::new(503).set_body_string("<html>Busy</html>"),
        18..24 => {
            ResponseTemplate::new(200).set_body_string("{\"choices\": [{\"message\": {\"cont")
        }
        _ => right_answer(request),
    });
    let resets = Arc::new(AtomicUsize::new(0));
    let counter = resets.clone();
    let reset = Mock::given(move |_: &Request| dice.lock().unwrap().u32(0..100) < 6)
        .respond_with_err(move |_: &Request| {
            counter.fetch_add(1, Ordering::Relaxed);
            std::io::Error::from(std::io::ErrorKind::ConnectionReset)
        });
    server.mount(reset.with_priority(1));
    let project = Project::with_cases(2740);
    project.configure(&server, "", "concurrency: 256");
    project.ok("run --record");

    let attempts = server.count() + resets.load(Ordering::Relaxed);
    assert!((3750..4100).contains(&attempts), "{attempts}");
    assert_eq!(project.files("results"), clean.files("results"));
}

#[test]
fn a_time_out_is_retried() {
    let server = Server::new(|request, n| {
        right_answer(request).set_delay(Duration::from_secs(if n == 0 { 600 } else { 0 }))
    });
    let project = Project::with_cases(1);
    project.configure(&server, "", "timeout: 1");
    project.ok("run --record");
    assert!(server.count() >= 2);
}

#[test]
fn retry_after_holds_back_the_whole_model() {
    let times = Arc::new(Mutex::new(Vec::new()));
    let log = times.clone();
    let server = Server::new(move |request, n| {
        log.lock().unwrap().push(Instant::now());
        let limited =
            error(429, "rate_limit_exceeded", "Slow down").insert_header("retry-after", "1");
        if n == 0 { limited } else { right_answer(request) }
    });
    // With no retry, the next request is another case's.
    let project = Project::with_cases(2);
    project.configure(&server, "", "concurrency: 1\nretries: 0");
    project.run("run --record").exits(3);
    let times = times.lock().unwrap();
    assert!(times[1] - times[0] >= Duration::from_secs(1));
}

#[test]
fn what_no_retry_can_mend_stops_the_run_in_the_providers_words() {
    for (status, code) in [
        (401, "invalid_api_key"),
        (404, "model_not_found"),
        (400, "unsupported_parameter"),
        (429, "insufficient_quota"),
        (400, "cyber_policy"),
    ] {
        let server = Server::new(move |_, _| error(status, code, "Its own words"));
        let project = Project::asking(&server, 200);
        let run = project.run("run --record").exits(1);
        assert_eq!(run.stderr.matches("Its own words").count(), 1, "{}", run.stderr);
        assert!(server.count() <= 16, "{code}: {}", server.count());
        assert_eq!((project.recordings(), &project.summary()["complete"]), (0, &false.into()));
    }
}

#[test]
fn a_set_up_that_fails_every_case_is_given_up_early() {
    let server = Server::new(|_, _| error(400, "odd", "Nobody knows"));
    Project::asking(&server, 200)
        .run("run --record")
        .exits(1)
        .says("failed in a row")
        .says("Nobody knows");
    assert!(server.count() <= 30, "{}", server.count());
}

#[test]
fn what_was_answered_before_a_stop_is_kept_and_scored() {
    let server = Server::new(|request, n| {
        if n < 5 { right_answer(request) } else { error(429, "insufficient_quota", "Spent") }
    });
    let project = Project::asking(&server, 50);
    project.run("run --record").exits(1);
    assert_eq!(project.scanner()["status"]["answered"], 5);
}

#[test]
fn a_dead_server_stops_the_run() {
    // Bound but not listening, so connections are refused and no other test can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap().to_string();
    let project = Project::with_cases(500);
    project.write("eval.yaml", format!("dataset: cases.csv\nretries: 1000\nmodels: [{{id: ollama/x, base_url: 'http://{address}/v1'}}]"));
    project.run("run --record").exits(1).says(&address);
}

#[test]
fn an_echoed_key_reaches_no_file_and_no_message() {
    let server = Server::new(|request, _| match prompt(request) {
        p if p.contains("(0)") => saying(format!("Your key is {KEY}")),
        p if p.contains("(1)") => {
            error(400, "context_length_exceeded", &format!("Too long for {KEY}"))
        }
        _ => error(401, "invalid_api_key", &format!("Bad key {KEY}")),
    });
    let project = Project::with_cases(3);
    project.configure(&server, "", "concurrency: 1");
    let run = Run::of(project.command("run --record").env("OPENAI_API_KEY", KEY))
        .exits(1)
        .says("Bad key");
    assert_eq!(project.recordings(), 2);
    assert!(
        project
            .files("")
            .into_values()
            .chain([run.stdout, run.stderr])
            .all(|text| !text.contains(KEY))
    );
}

#[test]
fn a_missing_key_is_found_before_any_model_is_asked() {
    let server = Server::oracle();
    let project = Project::with_cases(2);
    let second =
        format!("  - {{id: openai/other, base_url: '{}', api_key_env: MY_KEY}}", server.url());
    project.configure(&server, "", &second);
    project.run("run --record").exits(2).says("eval.yaml:4").says("MY_KEY");
    assert_eq!(server.count(), 0);
}

#[test]
fn a_request_that_keeps_timing_out_is_sent_three_times() {
    let server =
        Server::new(|request, _| right_answer(request).set_delay(Duration::from_secs(600)));
    let project = Project::with_cases(1);
    project.configure(&server, "", "timeout: 1");
    project.run("run --record").exits(3).says("raise timeout");
    assert_eq!(server.count(), 3);
}

#[test]
fn a_case_that_a_safety_system_blocks_is_asked_once_and_the_cause_is_told() {
    let server = Server::new(|_, _| error(403, "misalignment_policy_violation", "Its own words"));
    let project = Project::asking(&server, 2);
    project.ok("run --record").says("Its own words");
    assert_eq!((server.count(), &project.scanner()["status"]["refused"]), (2, &2.into()));
}
