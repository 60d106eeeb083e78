//! The logs are made up, in the shapes that the standard allows and that tools write.

mod kinds;

use serde_json::{Value, json};

use super::*;

fn sarif(run: Value) -> Log {
    Log::parse(&json!({"version": "2.1.0", "runs": [run]}).to_string()).unwrap()
}

fn at(uri: &str) -> Value {
    json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": 7}}})
}

fn cwes(log: &Log) -> Vec<Vec<u32>> {
    log.alerts().map(|alert| alert.cwes.iter().map(|cwe| cwe.0).collect()).collect()
}

fn relocated(logged: &[&str], known: &KnownPaths<'_>) -> Vec<String> {
    let results: Vec<Value> = logged.iter().map(|uri| json!({"locations": [at(uri)]})).collect();
    let mut log = sarif(json!({"results": results}));
    log.relocate(known);
    log.alerts().map(|alert| alert.locations[0].file.clone()).collect()
}

#[test]
fn cwes_are_found_wherever_tools_put_them() {
    let related =
        |kind, id| json!({"target": {"id": id, "toolComponent": {"name": "CWE"}}, "kinds": [kind]});
    let rules = json!([
        {"id": "R", "properties": {"tags": ["CWE:614"]}},
        {"id": "related", "relationships": [related("disjoint", "79"), related("superset", "22")]},
        {"id": "linked", "guid": "g", "helpUri": "https://cwe.mitre.org/data/definitions/91.html"},
    ]);
    let taxonomies = json!([
        {"name": "OWASP", "taxa": [{"id": "1"}]},
        {"name": "CWE", "guid": "c", "taxa": [{"id": "78"}, {"id": "CWE-90", "guid": "t"}]},
    ]);
    let results = json!([
        {"properties": {"cwe": "CWE-327: Old cipher"}},
        {"properties": {"cweIds": [89, "79"]}},
        {"ruleId": "R/sub"},
        {"ruleId": "related", "ruleIndex": 0},
        {"rule": {"guid": "g"}},
        {"taxa": [{"index": 0, "toolComponent": {"index": 1}}]},
        {"taxa": [{"guid": "t"}, {"id": "20", "toolComponent": {"guid": "C"}}]},
        {"taxa": [{"index": 0, "toolComponent": {"index": 0}}]},
    ]);
    let tool = json!({"driver": {"rules": rules}});
    let log = sarif(json!({"tool": tool, "taxonomies": taxonomies, "results": results}));
    let expected: [&[u32]; 8] = [&[327], &[89, 79], &[614], &[22], &[91], &[78], &[90, 20], &[]];
    assert_eq!(cwes(&log), expected);
}

#[test]
fn cppchecks_locations_are_the_steps_to_one_finding() {
    let files = |tool: &str| -> Vec<String> {
        let results = json!([{"locations": [at("caller.c"), at("flaw.c")]}]);
        let log = sarif(json!({"tool": {"driver": {"name": tool}}, "results": results}));
        log.answer().findings.into_iter().map(|finding| finding.file).collect()
    };
    assert_eq!(files("Cppcheck"), ["flaw.c"]);
    assert_eq!(files("mobsfscan"), ["caller.c", "flaw.c"]);
}

#[test]
fn bases_chain_and_messages_are_looked_up() {
    let bases = json!({
        "SRC": {"uri": "src/", "uriBaseId": "ROOT"}, "ROOT": {"uri": "file:///my%20work/"},
        "LOOP": {"uriBaseId": "LOOP"},
    });
    let rules = json!([{"id": "R", "messageStrings": {"m": {"text": "{{{1}}} and {0}, {2}"}}}]);
    let under = |base, uri| json!({"physicalLocation": {"artifactLocation": {"uri": uri, "uriBaseId": base}}});
    let result = json!({
        "ruleId": "R", "message": {"id": "m", "arguments": ["{1}", "b"]},
        "locations": [under("SRC", "a.py"), under("LOOP", "b.py"), under("SRC", "file:///c.py")],
    });
    let tool = json!({"driver": {"rules": rules}});
    let log = sarif(json!({"tool": tool, "originalUriBaseIds": bases, "results": [result]}));
    let findings = log.answer().findings;
    let files: Vec<&str> = findings.iter().map(|finding| &*finding.file).collect();
    assert_eq!(files, ["/my work/src/a.py", "b.py", "/c.py"]);
    assert_eq!(findings[0].comment, "{b} and {1}, {2}");
}

#[test]
fn harmless_departures_cost_nothing() {
    let place = json!({"physicalLocation": {"artifactLocation": {"uri": ".\\a.py"}, "region": {"startLine": "9"}}});
    let odd =
        json!({"ruleId": 2076, "message": "plain", "locations": place, "taxa": null, "rule": null});
    let flow = json!([{"threadFlows": [{"locations": [{"location": at("in.py")}, {"location": at("out.py")}]}]}]);
    let results = json!([null, {"kind": "pass"}, odd, {"locations": null, "codeFlows": flow}]);
    let tool = json!({"driver": {"rules": null}});
    let log = sarif(json!({"tool": tool, "invocations": null, "results": results}));
    let alerts: Vec<_> = (log.alerts())
        .map(|a| (a.index, &*a.rule, &*a.message, &*a.places()[0].file, a.places()[0].line))
        .collect();
    assert_eq!(alerts, [(2, "2076", "plain", "a.py", Some(9)), (3, "", "", "out.py", Some(7))]);
}

#[test]
fn a_failed_scan_is_not_a_clean_one() {
    let error = json!([{"toolExecutionNotifications": [{"level": "error", "message": {"text": "no memory"}}]}]);
    assert_eq!(sarif(json!({"results": []})).ending(), Ending::Clean);
    assert_eq!(sarif(json!({"results": null})).answer().status, Status::Failed);
    let troubled = sarif(json!({"results": [], "invocations": error}));
    assert_eq!(troubled.ending(), Ending::WithError("no memory".into()));
    let semgrep = |level| json!({"results": [], "errors": [{"level": level, "message": "bad"}]});
    let ending = |level| Log::parse(&semgrep(level).to_string()).unwrap().ending();
    assert_eq!(ending("warn"), Ending::WithError("bad".into()));
    assert_eq!(ending("error"), Ending::Failed("bad".into()));
}

#[test]
fn semgreps_json_gives_the_same_alerts() {
    let span = |line| json!({"path": "./a.py", "start": {"line": line}});
    let trace = json!({
        "taint_sink": ["CliLoc", [span(9), "run(x)"]],
        "taint_source": ["CliLoc", [span(2), "input()"]],
        "intermediate_vars": [{"location": span(5), "content": "x"}],
    });
    let extra = json!({"lines": "requires login", "metadata": {"cwe": "CWE-78: OS"}, "dataflow_trace": trace});
    let result = json!({"check_id": "r", "path": "a.py", "start": {"line": 9}, "extra": extra});
    let log = Log::parse(&json!({"results": [result]}).to_string()).unwrap();
    let flow: Vec<_> = log.runs[0].alerts[0].flow.iter().filter_map(|step| step.line).collect();
    assert_eq!(flow, [2, 5, 9]);
    let (vulnerability, file) = ("r".to_owned(), "a.py".to_owned());
    let expected =
        Finding { vulnerability, file, cwe: Some(Cwe(78)), line: Some(9), ..Finding::default() };
    let (rule, flow) =
        ("r".to_owned(), log.runs[0].alerts[0].flow.iter().map(Location::step).collect());
    assert_eq!(log.answer().findings, [Finding { is_line_settled: true, rule, flow, ..expected }]);
}

#[test]
fn other_json_is_no_log() {
    for text in
        ["a,b", "[]", r#"{"findings": []}"#, r#"{"results": [{"cwe": 89}]}"#, r#"{"runs": "3"}"#]
    {
        assert_eq!(Log::parse(text).unwrap_err(), LogError::NotALog, "{text}");
    }
    let cut = Log::parse("{\n\"runs\": [{").unwrap_err();
    assert!(matches!(cut, LogError::Invalid { line: Some(2), .. }), "{cut:?}");
}

#[test]
fn one_reading_serves_all_of_a_logs_paths() {
    let known = KnownPaths::new(["a.py", "b.py", "x/c.py", "y/d.py", "z/d.py"]);
    for (logged, expected) in [
        (&["a.py", "tests/b.py"][..], &["a.py", "tests/b.py"][..]),
        (&["file:///C:/r/a.py", "C:\\r\\tests\\b.py"], &["a.py", "tests/b.py"]),
        (&["/r/a.py", "/r/x/c.py", "b.py"], &["a.py", "x/c.py", "b.py"]),
        (&["s/a.py", "s/x/c.py", "b.py"], &["a.py", "x/c.py", "../b.py"]),
        (&["a.py", "c.py"], &["a.py", "c.py"]),
        (&["c.py", "d.py"], &["x/c.py", "d.py"]),
    ] {
        assert_eq!(relocated(logged, &known), expected);
    }
    let parts =
        KnownPaths::new(["api/src/db.py", "api/src/auth.py", "api/a.py", "web/src/db.py", "a.py"]);
    let inside = relocated(&["src/db.py", "src/auth.py", "a.py"], &parts);
    assert_eq!(inside, ["api/src/db.py", "api/src/auth.py", "api/a.py"]);
    assert_eq!(relocated(&["src/db.py"], &parts), ["src/db.py"]);
    let project = known.of_project("shop");
    assert_eq!(relocated(&["run.py", "venv/a.py"], &project), ["run.py", "venv/a.py"]);
    assert_eq!(relocated(&["/ci/shop/run.py"], &project), ["run.py"]);
}

#[test]
fn labels_alone_do_not_make_a_subfolder_the_projects_folder() {
    use crate::case::{Example, Place, Project};
    let project = Some(Project { id: "shop".into(), ..Project::default() }.into());
    let places = ["app.py", "db.py", "x/c.py"].map(|file| Place::parse(file).unwrap()).into();
    let cases = [Example { project, places, ..Example::default() }.case()];
    let known = &KnownPaths::of_projects(&cases)["shop"];
    for (logged, expected) in [
        (&["tests/app.py", "tests/util.py"][..], "tests/app.py"),
        (&["/ci/shop/tests/app.py"], "tests/app.py"),
        (&["/ci/work/app.py"], "app.py"),
        (&["shop/app.py"], "app.py"),
        (&["work/app.py", "work/db.py"], "app.py"),
        (&["work/x/c.py"], "x/c.py"),
    ] {
        assert_eq!(relocated(logged, known)[0], expected);
    }
}
