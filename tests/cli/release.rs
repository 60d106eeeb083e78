//! What scripts written against a release rely on. `tests/formats/1/contract` lists it, as that
//! release's binary gave it. Those files are never edited.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Project, repo};

fn contract(name: &str) -> String {
    std::fs::read_to_string(repo("tests/formats/1/contract").join(name)).unwrap()
}

/// Each field's path and JSON type. Keys that are the user's own words are left out.
fn fields(value: &Value, path: &str, found: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Null => return,
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(items) => {
            items.iter().for_each(|item| fields(item, &format!("{path}[]"), found));
            "array"
        }
        Value::Object(map) => {
            if ![".categories", ".by", ".parameters"].iter().any(|own| path.ends_with(own)) {
                map.iter().for_each(|(key, item)| fields(item, &format!("{path}.{key}"), found));
            }
            "object"
        }
    };
    found.insert(format!("{path} {kind}"));
}

#[test]
fn every_released_output_field_and_column_is_written() {
    let project = Project::empty();
    project.ok("init");
    let gate = "expect: [{scanner: bandit, metric: typed.tpr, min: 0.1}]\n";
    project.write("eval.yaml", project.read("eval.yaml") + gate);
    project.ok("run --by language");
    let mut found = BTreeSet::new();
    fields(&project.summary(), "summary", &mut found);
    fields(&project.ok("run --dry-run --json").json(), "estimate", &mut found);
    project.rows().iter().for_each(|row| fields(row, "row", &mut found));
    let released = contract("fields.txt");
    assert_eq!(
        released.lines().filter(|field| !found.contains(*field)).collect::<Vec<_>>(),
        [""; 0]
    );

    project.ok("run");
    let stored = std::fs::read_to_string(repo("tests/formats/1/stored/results.csv")).unwrap();
    assert!(project.read("results/results.csv").starts_with(stored.lines().next().unwrap()));
}

/// Panics unless `now` holds all that `then` did, but for sentences, which may be reworded.
fn assert_holds(now: &Value, then: &Value, path: &str) {
    match then {
        _ if path.ends_with(".notes") || path == ".verdict" => {}
        Value::Object(map) => map.iter().for_each(|(key, then)| {
            let path = format!("{path}.{key}");
            assert_holds(now.get(key).unwrap_or_else(|| panic!("{path} is gone")), then, &path);
        }),
        Value::Array(items) => {
            assert_eq!(now.as_array().map(Vec::len), Some(items.len()), "{path}");
            // A ranking's order follows its metric, so entries go by name.
            let is_named =
                |now: &&Value, then: &Value| now["name"].is_string() && now["name"] == then["name"];
            for (index, then) in items.iter().enumerate() {
                let named = now.as_array().unwrap().iter().find(|now| is_named(now, then));
                assert_holds(named.unwrap_or(&now[index]), then, &format!("{path}.{index}"));
            }
        }
        _ => assert_eq!(now, then, "{path}"),
    }
}

#[test]
fn a_released_cassette_gives_the_figures_and_rows_that_it_gave() {
    let project = Project::empty();
    project.copy(&repo("tests/formats/1"), ".");
    project.ok("run");
    let json = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    assert_holds(&project.summary(), &json(&project.read("stored/summary.json")), "");
    let stored = project.read("stored/results.jsonl").lines().map(json).collect();
    assert_holds(&project.rows().into(), &Value::Array(stored), "");
}

#[test]
fn every_released_flag_is_taken() {
    let project = Project::empty();
    for line in contract("flags.txt").lines() {
        let (command, flags) = line.split_once(": ").unwrap();
        let help = project.ok(&format!("{command} --help")).stdout;
        let options = help.split("Examples:").next().unwrap();
        for flag in flags.split(' ') {
            assert!(options.split_whitespace().any(|word| word == flag), "{command} {flag}");
        }
    }
}

#[test]
fn every_released_key_is_taken() {
    let project = Project::empty();
    project.write("eval.yaml", contract("eval.yaml"));
    project.write("providers/own.yaml", contract("own.yaml"));
    project.write("weaknesses.yaml", "[]");
    project.write(
        "cases.csv",
        "a,b,c,d,e,f,g,h,i\none,1.py,f(),1,89,sqli,,,\ntwo,2.py,g(),0,89,sqli,,,\n",
    );
    let at = r#"{"physicalLocation": {"artifactLocation": {"uri": "1.py"}}}"#;
    project.write(
        "lint.sarif",
        format!(r#"{{"version": "2.1.0", "runs": [{{"results": [{{"locations": [{at}]}}]}}]}}"#),
    );
    // Three scanners, two cases and two samples.
    assert_eq!(project.ok("run --dry-run --json").json()["requests"], 12);
}
