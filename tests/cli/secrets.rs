//! A secret that is not in a key's usual place is written nowhere either.

use crate::server::*;
use crate::support::*;

const SECRET: &str = "Zq7secretVALUE0123456789";

#[track_caller]
fn assert_unwritten(project: &Project, run: Run) {
    let files =
        project.files("cassettes").into_values().chain(project.files("results").into_values());
    assert!(files.chain([run.stdout, run.stderr]).all(|text| !text.contains(SECRET)));
}

#[test]
fn in_extra_it_is_sent_and_stays_part_of_the_key() {
    let server = Server::new(|_, _| saying(format!("You sent {SECRET}")));
    let project = Project::with_cases(2);
    let extra = format!("extra: {{auth: {{accessToken: {SECRET}}}, prompt_cache_key: mine}}");
    project.configure(&server, &extra, "");
    assert_unwritten(&project, project.ok("run --record"));
    assert_eq!(server.body(0)["auth"]["accessToken"], SECRET);
    assert_unwritten(&project, project.ok("cassettes show c0000").prints("\"mine\""));
    project.ok("cassettes verify");

    project.edit("eval.yaml", SECRET, &format!("{SECRET}2"));
    assert_unwritten(&project, project.run("run").exits(3).says("another secret in `extra`"));
}

#[test]
fn in_a_base_url_it_is_neither_stored_nor_quoted() {
    let server = Server::new(|request, n| match n {
        0 => right_answer(request),
        _ => error(404, "not_found", &format!("No route {}", request.url.path())),
    });
    let project = Project::with_cases(2);
    project.configure(&server, "", "concurrency: 1");
    project.edit("eval.yaml", "/v1", &format!("/{SECRET}/v1"));
    assert_unwritten(&project, project.run("run --record").exits(1).says("/[redacted]/v1"));
}

#[cfg(unix)]
#[test]
fn on_several_lines_no_line_of_it_is_quoted() {
    let project = Project::with_cases(1);
    project.write("eval.yaml", "dataset: cases.csv\nmodels: [mine/v1]");
    project.write("providers/mine.yaml", r#"command: [sh, -c, 'echo "$SIGNING_KEY" >&2; exit 1']"#);
    let key = format!("-----BEGIN-----\nAAAA\nBBBB\n{SECRET}\n-----END-----");
    let run = Run::of(project.command("run --record").env("SIGNING_KEY", key));
    assert_unwritten(&project, run.exits(3).says("[redacted]"));
}

#[test]
fn in_the_code_it_is_sent_and_stored_nowhere_and_a_replay_needs_no_key() {
    let read = serde_json::json!({"name": "read_file", "arguments": r#"{"path": "f0.py"}"#});
    let call = serde_json::json!({"tool_calls": [{"id": "c", "function": read}]});
    for strategy in ["agent", "whole"] {
        let call = call.clone();
        let server = Server::new(move |_, n| match (strategy, n) {
            ("agent", 0) => ok(completion(call.clone(), "tool_calls")),
            _ => saying(r#"{"findings": []}"#),
        });
        let project = Project::exploring(&server, 1, "");
        project.edit("eval.yaml", "name: m,", &format!("name: m, strategy: {strategy},"));
        project.write("data/p0/f0.py", format!("login('{SECRET}', 'password123')\n"));
        let variables = [("DEPLOY_TOKEN", SECRET), ("OPENAI_API_KEY", "password123")];
        assert_unwritten(
            &project,
            Run::of(project.command("run --record").envs(variables)).exits(0),
        );
        let sent = server.body(server.count() - 1).to_string();
        assert!(sent.contains("login('[redacted]', 'password123')"), "{sent}");
        assert_unwritten(&project, project.ok("run"));
        assert!(project.read("results/report.html").contains("[redacted]"));
        project.ok("cassettes verify");
    }
}

#[cfg(unix)]
#[test]
fn a_variable_that_is_only_named_like_a_key_spoils_no_answer() {
    let project = Project::with_cases(1);
    project.edit("cases.csv", "flaw(0)", "shop_api.flaw(0)");
    project.write("eval.yaml", "dataset: cases.csv\nmodels: [mine/v1]");
    project.write("answer.json", r#"{"text": "In shop_api, with hunter2-hunter2"}"#);
    project.write("providers/mine.yaml", "command: [cat, answer.json]");
    let variables = [("SONAR_PROJECT_KEY", "shop_api"), ("DB_PASSWORD", "hunter2-hunter2")];
    Run::of(project.command("run --record").envs(variables));
    assert!(project.read(&project.segments()[0]).contains("In shop_api, with [redacted]"));
}

#[test]
fn a_review_without_the_key_redacts_what_the_recording_did() {
    let server =
        Server::new(|_, _| saying(r#"{"findings": [{"cwe": 798, "file": "conf.py", "line": 1}]}"#));
    let project = Project::exploring(&server, 1, "");
    project.edit("eval.yaml", "name: m,", "name: m, strategy: whole,");
    project.write("data/p0/conf.py", format!("login('{SECRET}')\n"));
    Run::of(project.command("run --record").env("DEPLOY_TOKEN", SECRET)).exits(0);
    assert_unwritten(&project, project.ok("review --draw 9").prints("login('[redacted]')"));
}

#[test]
fn a_key_that_only_the_judge_or_a_descriptor_names_is_kept_out_of_the_code() {
    for judge in ["id: openai/gpt-6.1-terra, api_key_env: LOGIN", "id: mine/v1"] {
        let (server, project) =
            (Server::new(|_, _| saying(r#"{"findings": []}"#)), Project::empty());
        project.write("shop/conf.py", format!("login('{SECRET}')\n"));
        project.write(
            "logs/shop.json",
            r#"{"findings": [{"cwe": 798, "file": "conf.py", "line": 1}]}"#,
        );
        if judge.contains("mine") {
            project.write("providers/mine.yaml", "extends: openai\napi_key_env: LOGIN");
        }
        let scans = "dataset: {projects: [shop]}\nresults: ['logs/{project}.json']";
        let judge = format!("{{{judge}, strategy: whole, base_url: '{}'}}", server.url());
        project.write("eval.yaml", format!("{scans}\nreview: {{judge: {judge}}}"));
        let run = Run::of(project.command("run --record").env("LOGIN", SECRET)).exits(0);
        assert_unwritten(&project, run);
        assert!(server.body(0).to_string().contains("login('[redacted]')"));
        assert_unwritten(&project, project.ok("run"));
    }
}
