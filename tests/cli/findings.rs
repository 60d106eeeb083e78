//! Findings of any kind, as a result file, a command's output or alerts to triage.

use serde_json::{Value, json};

use crate::server::{Server, saying};
use crate::support::{Project, assert_near, matrix};

/// Two projects, each with a flaw at `db.py:20` and a safe place at `db.py:60`.
fn shops(results: &str) -> Project {
    let project = Project::empty();
    project.write("data/projects.csv", "id,path\na,a\nb,b\n");
    let labels = ["a", "b"]
        .map(|id| format!("{id},db.py,20,Vulnerable,89\n{id},db.py,60,false positive,89\n"));
    project
        .write("data/cases.csv", format!("project,file,lines,vulnerable,cwe\n{}", labels.concat()));
    for id in ["a", "b"] {
        project.write(&format!("data/{id}/db.py"), format!("run({id})\n").repeat(80));
    }
    project.write("eval.yaml", format!("dataset: data\nresults: [{results}]"));
    project
}

fn bandit(file: &str, line: u32, severity: &str) -> Value {
    json!({"test_id": "B608", "filename": file, "line_number": line, "issue_cwe": {"id": 89}, "issue_severity": severity})
}

fn notes(project: &Project) -> String {
    project.scanner()["notes"].to_string()
}

#[test]
fn every_route_reads_every_kind_alike() {
    let server = Server::new(|_, _| saying(json!({"vulnerability_found": false})));
    for text in [
        json!({"results": [bandit("./db.py", 20, "HIGH")]}).to_string(),
        json!({"findings": [{"file": "db.py", "line": 20, "cwe": 89}]}).to_string(),
        "file,line,cwe\ndb.py,20,89\n".to_owned(),
        "## SQL injection at `db.py:20`\n".to_owned(),
    ] {
        let project = shops("'{project}.out'");
        ["a.out", "b.out"].into_iter().for_each(|name| project.write(name, &text));
        project.ok("run");
        assert_eq!(matrix(&project.scanner()["typed"]), [2, 2, 0, 0], "{text}");

        project.configure(&server, "", "");
        project.edit("eval.yaml", "cases.csv", "{path: data, alerts: '{project}.out'}");
        project.ok("run --record");
        assert_eq!(matrix(&project.scanner()["any"]), [0, 0, 0, 2], "{text}");
        assert!(project.read("results/triaged/m/a.sarif").contains("\"startLine\": 20"));

        if cfg!(unix) {
            let command =
                "{command: [cat, a.out], needs: [a.out], workspace: true, isolate: false}";
            project.write("providers/tool.yaml", command);
            project.write("eval.yaml", "dataset: data\nmodels: [tool/1]");
            project.ok("run --record");
            assert_eq!(matrix(&project.scanner()["typed"]), [2, 2, 0, 0], "{text}");
        }
    }
}

#[test]
fn a_least_severity_and_a_cost_apply_to_an_entry() {
    let project = shops("{path: '{project}.json', min_severity: medium, cost: 120}");
    let log =
        |severity| json!({"results": [bandit("db.py", 20, severity), bandit("db.py", 60, "LOW")]});
    project.write("a.json", log("MEDIUM").to_string());
    project.write("b.json", log("UNDEFINED").to_string());
    project.ok("run");
    assert_eq!(matrix(&project.scanner()["typed"]), [2, 2, 0, 0]);
    assert!(notes(&project).contains("below `min_severity`: 2 findings"), "{}", notes(&project));
    assert!(notes(&project).contains("having no severity: 1 finding"));
    assert_near(&project.scanner()["usage"]["cost_usd"], 120.0, 1e-9);
    project.ok("run --case a");
    assert_near(&project.scanner()["usage"]["cost_usd"], 60.0, 1e-9);

    project.edit("eval.yaml", "120", "-1");
    project.run("run").exits(2).says("`cost` is in US dollars");
    project.edit("eval.yaml", "medium", "grave");
    project.run("run").exits(2).says("grave").says("critical");
}

#[test]
fn a_table_that_is_scored_on_one_language_keeps_its_whole_cost() {
    let project = shops("{path: said.csv, language: python, cost: 120}");
    project.write("data/b/Db.java", "run();\n");
    let labels = "id,project,file,lines,vulnerable,cwe\nx,a,db.py,20,1,89\ny,b,Db.java,1,1,89\n";
    project.write("data/cases.csv", labels);
    project.write("said.csv", "case,vulnerable\nx,1\ny,1\n");
    project.ok("run");
    assert_eq!(project.scanner()["cases"], 1);
    assert_near(&project.scanner()["usage"]["cost_usd"], 120.0, 1e-9);
}

#[test]
fn what_cannot_be_placed_is_counted_and_an_empty_list_is_the_same_tools() {
    let project = shops("'{project}.json'");
    let alert = |path| {
        let instance = json!({"location": {"path": path, "start_line": 20}});
        json!({"tool": {"name": "CodeQL"}, "rule": {"tags": ["cwe-089"]}, "most_recent_instance": instance})
    };
    project.write("a.json", json!([alert("db.py"), alert("gone.py"), alert("")]).to_string());
    project.write("b.json", "[]");
    project.ok("run");
    assert_eq!(project.summary()["scanners"].as_array().unwrap().len(), 1);
    assert_eq!(matrix(&project.scanner()["typed"]), [1, 2, 0, 1]);
    assert_eq!(project.scanner()["typed"]["located"]["findings"], 3);
    assert!(notes(&project).contains("2 results cannot be placed"), "{}", notes(&project));
}

#[test]
fn code_that_was_not_scanned_is_never_called_safe() {
    let project = shops("'{project}.json'");
    project.write("a.json", json!({"results": [], "paths": {"scanned": []}}).to_string());
    project.write("b.json", json!({"results": [], "paths": {"scanned": ["db.py"]}}).to_string());
    project.run("run");
    let status = |project: &Project| {
        ["answered", "refused"].map(|it| project.scanner()["status"][it].clone())
    };
    assert_eq!(status(&project), [1, 1]);
    assert!(notes(&project).contains("scanned no file on a"), "{}", notes(&project));

    project.write("files.csv", "id,file,vulnerable,cwe\nx,x.py,1,89\ny,y.py,0,89\nz,z.py,0,89\n");
    let errors = json!([{"filename": "/ci/y.py", "reason": "syntax error"}]);
    project.write(
        "x.json",
        json!({"results": [bandit("/ci/x.py", 1, "LOW")], "errors": errors}).to_string(),
    );
    project.run("score x.json --labels files.csv");
    assert_eq!(status(&project), [2, 1]);
    assert_eq!(project.rows()[1]["reply"], "syntax error");
}

#[test]
fn offsets_are_counted_in_the_projects_files() {
    let project = shops("'{project}.sarif'");
    // Each line has seven characters.
    let place = json!({"artifactLocation": {"uri": "db.py"}, "region": {"charOffset": 19 * 7}});
    let result = json!({"properties": {"cwe": 89}, "locations": [{"physicalLocation": place}]});
    for name in ["a.sarif", "b.sarif"] {
        project.write(name, json!({"runs": [{"results": [result]}]}).to_string());
    }
    project.ok("run");
    assert_eq!(matrix(&project.scanner()["typed"]), [2, 2, 0, 0]);
}
