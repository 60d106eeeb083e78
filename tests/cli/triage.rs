//! Triage: a model keeps or dismisses another scanner's alerts.

use serde_json::{Value, json};

use crate::server::{Server, completion, ok, prompt, saying};
use crate::support::{Project, assert_near, matrix, outside};

fn decision(keeps: bool) -> Value {
    json!({"comment": "it is <b>escaped</b>", "vulnerability_found": keeps})
}

fn alert(rule: &str, cwe: u32, file: &str, line: u32) -> Value {
    let at = |line| json!({"physicalLocation": {"artifactLocation": {"uri": file}, "region": {"startLine": line}}});
    json!({
        "ruleId": rule,
        "message": {"text": format!("look at {line}")},
        "properties": {"tags": [format!("CWE-{cwe}")]},
        "locations": [at(line)],
        "codeFlows": [{"threadFlows": [{"locations": [{"location": at(2)}, {"location": at(line)}]}]}],
    })
}

fn log(alerts: &[Value]) -> String {
    let run = json!({"tool": {"driver": {"name": "Lint"}}, "results": alerts});
    json!({"version": "2.1.0", "runs": [run]}).to_string()
}

/// Two real alerts in `a.py`, a false one in `b.py`, and one of another weakness.
fn on_files(server: &Server, top: &str) -> Project {
    let project = Project::empty();
    project.write("cases.csv", "id,file,vulnerable,cwe\na,a.py,1,89\nb,b.py,0,89\n");
    project.write("a.py", "# the flaw\nq = given()\nrun(q)\nrun(q + q)\n");
    project.write("b.py", "# safe\nq = clean()\nrun(q)\n");
    let alerts = [
        ("sql", 89, "a.py", 3),
        ("sql", 89, "a.py", 4),
        ("sql", 89, "b.py", 3),
        ("xss", 79, "b.py", 3),
    ];
    project.write(
        "lint.sarif",
        log(&alerts.map(|(rule, cwe, file, line)| alert(rule, cwe, file, line))),
    );
    project.configure(server, "", top);
    project.edit("eval.yaml", "cases.csv", "{path: cases.csv, alerts: lint.sarif, view: blind}");
    project
}

fn suppressions(project: &Project, file: &str) -> Vec<Value> {
    let log: Value =
        serde_json::from_str(&project.read(&format!("results/triaged/{file}"))).unwrap();
    log["runs"][0]["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|r| r["suppressions"].clone())
        .collect()
}

#[test]
fn each_alert_is_a_question_and_the_triaged_log_scores_as_a_scanner() {
    let server = Server::new(|request, _| saying(decision(!prompt(request).contains("clean()"))));
    let gate = "expect: [{scanner: m, metric: triage.flaws_lost, max: 0}]";
    let project = on_files(&server, &format!("concurrency: 1\n{gate}"));
    project.ok("run --record");
    assert_eq!(server.count(), 3);
    insta::assert_snapshot!("the_triage_prompt_is_frozen", prompt(&server.requests()[0]));
    assert_eq!(matrix(&project.scanner()["any"]), [2, 1, 0, 0]);
    assert_eq!(project.rows()[0]["expected_vuln_type"], "sql");
    assert!(project.summary()["notes"].to_string().contains("fitting no label: 1 alert."));

    let dismissed = json!([{"kind": "external", "status": "accepted", "justification": "m: it is <b>escaped</b>"}]);
    assert_eq!(suppressions(&project, "m.sarif"), [json!([]), json!([]), dismissed, json!([])]);
    let both =
        project.ok("score lint.sarif results/triaged/m.sarif --labels . --out both --json").json();
    let scored = |index: usize| matrix(&both["scanners"][index]["typed"]);
    assert_eq!([scored(0), scored(1)], [[1, 0, 1, 0], [1, 1, 0, 0]]);
}

#[test]
fn an_alert_is_dismissed_only_by_a_plain_no_from_most_samples() {
    let server = Server::new(|request, number| match prompt(request).contains("clean()") {
        true => saying(decision(number % 2 == 0)),
        false => saying("Hard to tell."),
    });
    let project = on_files(&server, "samples: 2\nconcurrency: 1");
    project.ok("run --record");
    assert_eq!(matrix(&project.scanner()["any"]), [0, 1, 1, 4]);
    assert_eq!(project.scanner()["triage"]["flaws_lost"], 0.0);
    assert_eq!(suppressions(&project, "m.sarif"), vec![json!([]); 4]);
    let rescored = project.ok("score results/results.csv --out again --json").json();
    assert_eq!(matrix(&rescored["scanners"][0]["any"]), [0, 1, 1, 4]);
}

#[test]
fn a_tied_vote_keeps_the_alert() {
    let server = Server::new(|_, number| saying(decision(number % 2 == 0)));
    let project = on_files(&server, "samples: 2\nvote: true\nconcurrency: 1");
    project.ok("run --record");
    let summary = project.summary();
    let mut scanners = summary["scanners"].as_array().unwrap().iter();
    let vote = scanners.find(|scanner| scanner["name"] == "m@vote").unwrap();
    assert_eq!(matrix(&project.scanner()["any"])[0], 2, "the samples must disagree");
    assert_eq!(matrix(&vote["any"]), [2, 0, 1, 0]);
    assert_eq!(suppressions(&project, "m@vote.sarif"), vec![json!([]); 4]);
}

#[test]
fn a_persons_decision_stays_and_the_log_to_upload_holds_only_open_alerts() {
    let server = Server::new(|_, _| saying(decision(false)));
    let project = on_files(&server, "");
    let mut alerts = [1, 2, 3].map(|line| alert("sql", 89, "a.py", line));
    let decided = |status| json!([{"kind": "external", "status": status, "justification": "Real"}]);
    alerts[0]["suppressions"] = decided("rejected");
    alerts[1]["suppressions"] = decided("underReview");
    let mut sarif: Value = serde_json::from_str(&log(&alerts)).unwrap();
    let again = json!({"tool": sarif["runs"][0]["tool"], "results": []});
    sarif["runs"].as_array_mut().unwrap().push(again);
    project.write("lint.sarif", sarif.to_string());
    project.ok("run --record");
    let after = suppressions(&project, "m.sarif");
    assert_eq!(after[..2], [decided("rejected"), decided("underReview")]);
    assert_eq!(after[2][0]["status"], "accepted");

    let kept: Value = serde_json::from_str(&project.read("results/kept/m.sarif")).unwrap();
    assert_eq!(kept["runs"][0]["results"], json!(alerts[..2]));
    let ids = [0, 1].map(|run| kept["runs"][run]["automationDetails"]["id"].as_str());
    assert_eq!(ids, [None, Some("run-2/")]);
}

#[test]
fn on_projects_an_agent_reads_on_and_a_complete_project_judges_every_alert() {
    let server = Server::new(|request, _| match prompt(request) {
        first if first.contains("<alert>") => {
            let function = json!({"name": "read_file", "arguments": r#"{"path": "clean.py"}"#});
            let calls = json!([{"id": "c1", "type": "function", "function": function}]);
            ok(completion(json!({"content": null, "tool_calls": calls}), "tool_calls"))
        }
        read => saying(decision(!read.contains("escape"))),
    });
    let project = Project::empty();
    project.write("projects.csv", "id,path,complete\nopen,open,no\nsure,sure,yes\n");
    project.write("cases.csv", "project,file,lines,vulnerable,cwe\nopen,a.py,3,1,89\n");
    for (id, defence) in [("open", "pass"), ("sure", "escape")] {
        project.write(&format!("{id}/a.py"), "run(q)\n".repeat(500));
        project.write(&format!("{id}/clean.py"), defence);
    }
    project.write("open.json", log(&[alert("sql", 89, "a.py", 4), alert("sql", 89, "a.py", 40)]));
    let result = json!({"check_id": "sql", "path": "/ci/work/a.py", "start": {"line": 300}, "extra": {"message": "m", "metadata": {"cwe": "CWE-89"}}});
    project.write("sure.json", json!({"results": [result]}).to_string());
    project.configure(&server, "", "concurrency: 1");
    project.edit("eval.yaml", "cases.csv", "{path: ., alerts: '{project}.json'}");

    project.write("sure/logo.png", b"\0");
    project.ok("run --record --limit 5");
    assert!(project.summary()["notes"].to_string().contains("No model was shown 1 binary file."));
    assert_eq!((server.count(), matrix(&project.scanner()["any"])), (4, [1, 1, 0, 0]));
    let first = server.requests().iter().map(prompt).find(|p| p.contains("Line: 300")).unwrap();
    assert!(first.contains("[earlier lines are left out]\n100: run(q)"), "{first}");
    insta::assert_snapshot!("the_triage_agents_prompt_is_frozen", first.replace("run(q)\n", ""));
    assert_eq!(suppressions(&project, "m/sure.sarif")[0][0]["kind"], "external");
    assert_eq!(suppressions(&project, "m.sarif").len(), 2);
    // Without its project, an alert would count as independent, and intervals would shrink.
    for file in ["results.jsonl", "results.csv"] {
        let again = project.ok(&format!("score results/{file} --out again --json")).json();
        assert_eq!(again["dataset"]["projects"], 2);
        assert_eq!(again["verdict"], project.summary()["verdict"]);
    }
}

#[test]
fn a_flow_quotes_no_withheld_file_unless_all_is_revealed() {
    let server = Server::new(|_, _| saying(decision(true)));
    let project = Project::empty();
    project.write("labels.csv", "project,file,lines,vulnerable,cwe\nshop,a.py,1,1,89\n");
    project.write("shop/a.py", "run(q)\n");
    project.write("shop/secrets.yml", "password: hunter2\n");
    let step = |file, text| {
        let mut at = alert("sql", 89, file, 1)["locations"][0].take();
        at["message"] = json!({"text": text});
        json!({"location": at})
    };
    let steps = [step("secrets.yml", "hunter2"), step("a.py", "the sink")];
    let mut result = alert("sql", 89, "a.py", 1);
    result["codeFlows"] = json!([{"threadFlows": [{"locations": steps}]}]);
    project.write("log.sarif", log(&[result]));
    project.configure(&server, "", "");
    project.edit(
        "eval.yaml",
        "cases.csv",
        "{projects: shop, labels: labels.csv, alerts: log.sarif}",
    );
    project.ok("run --record");
    let sent = prompt(&server.requests()[0]);
    assert!(sent.contains("the sink") && !sent.contains("hunter2"), "{sent}");
    assert!(!project.read("results/run.json").contains("hunter2"));

    project.edit("eval.yaml", "alerts:", "reveal: '*', hide: secrets.yml, alerts:");
    project.ok("run --record");
    assert!(prompt(&server.requests()[1]).contains("hunter2"));
}

#[test]
fn an_alert_at_a_flaw_is_never_called_false_for_naming_no_weakness() {
    let (project, server) = (Project::empty(), Server::new(|_, _| saying(decision(true))));
    project.write("projects.csv", "id,path,complete\np,p,yes\nunscanned,p,yes\n");
    project.write("cases.csv", "project,file,lines,vulnerable,cwe\np,a.py,3,1,89\n");
    project.write("p/a.py", "run(q)\n".repeat(50));
    let alerts = [3, 40].map(|line| alert("S3649", 89, "a.py", line));
    project.write("p.json", log(&alerts).replace("CWE-89", "security"));
    project.configure(&server, "", "");
    project.edit("eval.yaml", "cases.csv", "{path: ., alerts: '{project}.json'}");
    project.ok("run --record");
    assert_eq!(matrix(&project.scanner()["any"]), [0, 0, 1, 0]);
    let notes = project.summary()["notes"].to_string();
    assert!(notes.contains("no weakness: 1 alert.") && notes.contains("no log: 1 project."));

    project.write("rules.yaml", "- {cwe: 89, names: [S3649]}");
    project.edit("eval.yaml", "dataset:", "weaknesses: rules.yaml\ndataset:");
    project.ok("run --record");
    assert_eq!(matrix(&project.scanner()["any"]), [1, 0, 1, 0]);
}

#[test]
fn a_model_is_held_against_switching_off_the_noisy_rule() {
    // Of rule a's 30 alerts, 27 are real. Of rule b's 30, three are. Rule c has one, a false one.
    let is_real = |n: usize| (3..33).contains(&n);
    let rule = |n: usize| ["a", "b", "c"][n / 30];
    let project = Project::empty();
    let rows = (0..61).map(|n| format!("c{n},{n}.py,f({n}),{},89\n", is_real(n)));
    project.write("cases.csv", format!("id,file,code,vulnerable,cwe\n{}", String::from_iter(rows)));
    project.write(
        "lint.sarif",
        log(&Vec::from_iter((0..61).map(|n| alert(rule(n), 89, &format!("{n}.py"), 1)))),
    );
    let server = Server::new(move |request, _| {
        let n =
            prompt(request).split("f(").nth(1).unwrap().split(')').next().unwrap().parse().unwrap();
        let reads = request.body_json::<Value>().unwrap()["model"] == "reads";
        saying(decision(if reads { is_real(n) } else { rule(n) == "a" }))
    });
    let model = |name| {
        format!(
            "{{id: openai/{name}, base_url: '{}', price: {{input: 10, output: 0}}}}",
            server.url()
        )
    };
    let models = format!("[{}, {}]", model("reads"), model("skims"));
    project.write(
        "eval.yaml",
        format!("dataset: {{path: cases.csv, alerts: lint.sarif}}\nmodels: {models}"),
    );
    project.ok("run --record").prints("Flaws lost").prints("the rule alone");

    let summary = project.summary();
    let baseline = |index: usize| {
        (
            summary["baselines"][index]["name"].as_str().unwrap(),
            matrix(&summary["baselines"][index]["any"]),
        )
    };
    let expected = [
        ("keep all", [30, 0, 31, 0]),
        ("dismiss all", [0, 31, 0, 30]),
        ("the rule alone", [27, 27, 4, 3]),
    ];
    assert_eq!([0, 1, 2].map(baseline), expected);
    let [reads, skims] = [0, 1].map(|index| &summary["scanners"][index]["triage"]);
    assert_eq!([&reads["beats_rule_alone"], &skims["beats_rule_alone"]], [true, false]);
    assert_near(&skims["flaws_lost"], 0.1, 1e-9);
    assert_near(&skims["alarms_removed"], 28.0 / 31.0, 1e-9);
    assert_near(&skims["cost_per_alert"], 0.001, 1e-9);
    let words = "openai/reads removes 100% (86 to 100) of the false alarms and loses 0% (0 to 14) of the real flaws, which beats";
    assert!(summary["verdict"].as_str().unwrap().starts_with(words), "{}", summary["verdict"]);
}

#[test]
fn on_one_project_the_intervals_speak_for_its_alerts() {
    let (project, server) = (Project::empty(), Server::new(|_, _| saying(decision(false))));
    project.write("projects.csv", "id,path,complete\np,p,yes\n");
    project.write("cases.csv", "project,file,lines,vulnerable,cwe\np,a.py,99,1,89\n");
    project.write("p/a.py", "run(q)\n".repeat(99));
    project.write("p.json", log(&Vec::from_iter((1..=31).map(|n| alert("sql", 89, "a.py", n)))));
    project.configure(&server, "", "");
    project.edit("eval.yaml", "cases.csv", "{path: ., alerts: p.json}");
    project.ok("run --record --case p");
    // Wilson's lower end for 31 of 31 is 31 / (31 + 1.96²).
    assert_near(&project.scanner()["triage"]["alarms_removed_ci"][0], 0.8897, 1e-4);
    assert!(project.summary()["notes"].to_string().contains("take the alert as their unit"));
}

#[test]
fn the_example_has_alerts_to_triage() {
    let project = Project::empty();
    project.ok("init --example triage").says("vulneval run --dry-run");
    assert!(project.ok("run --dry-run --json").json()["requests"].as_u64().unwrap() > 10);
}

/// The sources are not among the shared data, so each case gets a stand-in.
#[test]
#[ignore = "needs VULNEVAL_DATA"]
fn shared_data_keeping_all_of_bandits_alerts_leaves_its_score() {
    let (project, server) = (Project::empty(), Server::new(|_, _| saying(decision(true))));
    let data = |name: &str| outside("VULNEVAL_DATA", &format!("owasp-python/{name}"));
    let (labels, bandit) = (data("expectedresults-0.1.csv"), data("BenchmarkPython-Bandit.sarif"));
    project.write("owasp/expectedresults-0.1.csv", std::fs::read(&labels).unwrap());
    (1..=1243).for_each(|n| {
        project.write(&format!("owasp/testcode/BenchmarkTest{n:05}.py"), format!("{n}"))
    });
    project.configure(&server, "", "");
    project.edit("eval.yaml", "cases.csv", &format!("{{path: owasp, alerts: '{bandit}'}}"));
    project.ok("run --record");
    assert_eq!(matrix(&project.scanner()["any"]), [210, 0, 71, 0]);

    let both = project
        .ok(&format!("score '{bandit}' results/triaged/m.sarif --labels owasp --out both --json"))
        .json();
    assert_eq!(matrix(&both["scanners"][1]["typed"]), [190, 739, 47, 267]);
    assert_eq!(both["scanners"][0]["typed"], both["scanners"][1]["typed"]);
}
