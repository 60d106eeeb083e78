//! RealVuln's labels and four scanners' published outputs, by Kolega.

use serde_json::{Value, json};

use crate::support::{Project, assert_near, outside, repo};

/// A copy of the data, so that a test may change it, and the config of `init --example realvuln`.
fn published() -> Project {
    let project = Project::empty();
    project.copy(outside("VULNEVAL_DATA", "realvuln").as_ref(), "data");
    let config = std::fs::read_to_string(repo("examples/init/realvuln.yaml")).unwrap();
    project.write("eval.yaml", config.replace("name: realvuln", "path: data"));
    project
}

fn counts<const N: usize>(scores: &Value, keys: [&str; N]) -> [u64; N] {
    keys.map(|key| scores[key].as_u64().unwrap())
}

/// The authors' figures are from their reports, and those of our rule from a scorer in Python.
#[test]
#[ignore = "needs VULNEVAL_DATA"]
fn shared_data_realvuln_gives_the_published_figures() {
    let project = published();
    project.ok("run");
    let summary = project.summary();
    assert_eq!(summary["rank_by"], "typed.located.f1");
    assert_eq!(counts(&summary["dataset"], ["projects", "cases", "vulnerable"]), [26, 796, 676]);
    let expected = [
        ([118, 457, 538, 111], [18.2, 17.7], [117, 539], [580, 401]),
        ([399, 89, 276, 120], [60.8, 60.8], [1157, 810], [1400, 209]),
        ([337, 92, 280, 106], [56.3, 51.7], [903, 742], [1118, 203]),
        ([332, 97, 293, 107], [54.8, 51.0], [979, 896], [1184, 177]),
    ];
    for (index, (theirs, [f3, strict_f3], ours, located)) in expected.into_iter().enumerate() {
        let Value::Object(scanner) = &summary["scanners"][index] else { panic!() };
        assert_eq!(counts(&scanner["realvuln"], ["tp", "fp", "fn", "tn"]), theirs);
        assert_near(&scanner["realvuln"]["f3"], f3, 0.05);
        assert_near(&scanner["realvuln"]["strict_f3"], strict_f3, 0.05);
        assert_eq!(counts(&scanner["exact"], ["tp", "fn"]), ours);
        assert_eq!(counts(&scanner["exact"]["located"], ["findings", "unlabelled"]), located);
    }
}

/// RealVuln's own rule takes findings in the order of the file, so its figures are left out.
#[test]
#[ignore = "needs VULNEVAL_DATA"]
fn shared_data_shuffling_realvulns_findings_changes_nothing_of_ours() {
    let project = published();
    let own_rule = regex::Regex::new(r#"(?s)"realvuln": ?\{.*?\}"#).unwrap();
    let run = || {
        project.ok("run");
        let files = ["summary.json", "results.jsonl", "results.csv"];
        files.map(|file| {
            own_rule.replace_all(&project.read(&format!("results/{file}")), "").into_owned()
        })
    };
    let before = run();
    let mut rng = fastrand::Rng::with_seed(1);
    for (name, text) in project.files("data/scan-results") {
        let mut log: Value = serde_json::from_str(&text).unwrap();
        rng.shuffle(log["results"].as_array_mut().unwrap());
        project.write(&format!("data/scan-results/{name}"), log.to_string());
    }
    assert!(run() == before);
}

#[test]
#[ignore = "needs VULNEVAL_DATA"]
fn shared_data_a_vote_on_realvuln_rescores_to_the_same_figures() {
    let project = published();
    project.write("eval.yaml", project.read("eval.yaml") + "\nvote: true\n");
    let figures = |command: &str| {
        let summary = project.ok(command).json();
        let mut scanners = summary["scanners"].as_array().unwrap().iter();
        let vote = scanners.find(|scanner| scanner["name"] == "gpt-5.5@vote").unwrap();
        ["any", "typed", "exact"]
            .map(|rule| (vote[rule]["tp"].clone(), vote[rule]["located"].clone()))
    };
    assert_eq!(figures("run --json"), figures("score results/results.jsonl --json"));
}

#[test]
fn figures_stored_for_some_labels_are_not_reused_for_all() {
    let project = Project::empty();
    let label = |id: &str, line: u32| json!({"id": id, "is_vulnerable": true, "file": "a.py", "primary_cwe": "CWE-89", "location": {"start_line": line}});
    let labels = json!({"repo_url": "gone", "commit_sha": "0".repeat(40), "findings": [label("a", 1), label("b", 50)]});
    project.write("data/ground-truth/p/ground-truth.json", labels.to_string());
    let result = |line: u32| json!({"check_id": "r", "path": "a.py", "start": {"line": line}, "extra": {"metadata": {"cwe": "CWE-89"}}});
    project.write("p.json", json!({"results": [result(1), result(50)]}).to_string());
    let hits = |results: &str, flags: &str| {
        project.write("eval.yaml", format!("dataset: data\nresults: ['{results}']"));
        project.ok(&format!("run --json {flags}")).json()["scanners"][0]["realvuln"]["tp"].clone()
    };
    assert_eq!(hits("{project}.json", "--case a --out some"), 1);
    assert_eq!(hits("some/results.jsonl", ""), 2);
}

#[test]
#[ignore = "needs VULNEVAL_DATA"]
fn shared_data_joined_shards_of_realvuln_give_the_published_figures() {
    let project = published();
    project.ok("run --shard 1/2 --out shard-1");
    project.ok("run --shard 2/2 --out shard-2");
    let summary = project.ok("score 'shard-*/results.jsonl' --json").json();
    let theirs = &summary["scanners"][2]["realvuln"];
    assert_eq!(counts(theirs, ["tp", "fp", "fn", "tn"]), [337, 92, 280, 106]);
    assert_near(&theirs["strict_f3"], 51.74, 0.005);
}
