//! SARIF from other scanners. The logs are made up, in the shapes that those scanners write.

use serde_json::{Value, json};

use crate::support::*;

fn project(run: Value) -> Project {
    let project = Project::empty();
    project.write("cases.csv", "id,file,vulnerable,cwe\na,x/app.py,1,79\nb,y/app.py,0,79\nc,my dir/Main.java,1,89\nd,z/Main.java,0,89\n");
    project.write("scan.sarif", format!("{:#}", json!({"version": "2.1.0", "runs": [run]})));
    project
}

fn hit(uri: &str, mut fields: Value) -> Value {
    fields["locations"] =
        json!([{"physicalLocation": {"artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"}}}]);
    fields
}

fn semgrep(results: Vec<Value>) -> Value {
    let rules = json!([{"id": "other"}, {"id": "r", "properties": {"tags": ["security", "CWE-79: Improper Neutralization"]}}]);
    json!({"tool": {"driver": {"name": "Semgrep", "rules": rules}}, "results": results})
}

const SCORE: &str = "score scan.sarif --labels cases.csv";

#[test]
fn what_is_left_out_is_counted_aloud() {
    let project = project(semgrep(vec![
        hit(
            "repo/suite/x/app.py",
            json!({"ruleId": "r", "suppressions": [{"kind": "external", "status": "rejected"}]}),
        ),
        hit("repo/suite/y/app.py", json!({"ruleId": "r", "suppressions": [{"kind": "inSource"}]})),
        hit("repo/suite/y/app.py", json!({"ruleId": "r", "kind": "pass"})),
        hit("tools/app.py", json!({"ruleId": "r"})),
        json!({"ruleId": "r"}),
    ]));
    project.ok(SCORE);
    let scanner = project.scanner();
    assert_eq!(matrix(&scanner["exact"]), [1, 2, 0, 1]);
    let notes = scanner["notes"].to_string();
    for note in ["suppressed: 1 result", "no case: 2 results", "only for python cases"] {
        assert!(notes.contains(note), "{notes}");
    }
    project.ok(&format!("{SCORE} --language Python"));
    assert_eq!(matrix(&project.scanner()["exact"]), [1, 1, 0, 0]);
}

#[test]
fn codeql_keeps_its_rules_under_extensions() {
    let rule = json!({"id": "java/sql", "properties": {"tags": ["external/cwe/cwe-564", "external/cwe/cwe-089"]}});
    let tool = json!({"driver": {"name": "CodeQL"}, "extensions": [{"name": "empty"}, {"name": "java", "rules": [rule]}]});
    let reference = json!({"rule": {"index": 0, "toolComponent": {"index": 1}}});
    let project = project(
        json!({"tool": tool, "results": [hit("file:///C:/work/my%20dir/Main.java", reference)]}),
    );
    project.ok(SCORE);
    assert_eq!(matrix(&project.scanner()["exact"]), [1, 2, 0, 1]);
    assert_eq!(project.rows()[2]["cwe"], json!([564, 89]));
}

#[test]
fn a_log_that_cannot_be_tied_to_the_cases_is_an_error_and_never_a_zero() {
    let found_in = |uri| project(semgrep(vec![hit(uri, json!({"ruleId": "r"}))]));
    found_in("elsewhere.py").run(SCORE).exits(2).says("matches no case").says("elsewhere.py");
    found_in("app.py").run(SCORE).exits(2).says("could be case \"a\" or \"b\"");
    found_in("x/app.py").run("score scan.sarif").exits(2).says("--labels");
    project(semgrep(Vec::new())).run(SCORE).exits(2).says("matches no case");
    let cut = found_in("x/app.py");
    cut.write("scan.sarif", &cut.read("scan.sarif")[..200]);
    cut.run(SCORE).exits(2).says("invalid SARIF");
}
