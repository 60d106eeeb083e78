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
