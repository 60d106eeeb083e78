//! An output folder holds its run, which scores again to what it gave.

use serde_json::{Value, json};

use crate::server::*;
use crate::support::*;

const SECRET: &str = "tok-4f9a1c77e2";

/// A log with a finding in `a.py` at line 20, and one that quotes `.env`.
fn log() -> String {
    let result = |path: &str, line: u32, text: &str| {
        let extra = json!({"message": text, "lines": text, "metadata": {"cwe": "CWE-89"}});
        json!({"check_id": "r", "path": path, "start": {"line": line}, "extra": extra})
    };
    json!({"results": [result("a.py", 20, "run(q)"), result(".env", 1, SECRET)]}).to_string()
}

/// Two projects with a flaw each, and a scanner `s` that finds both. `top` is more of the config.
fn scanned(top: &str) -> Project {
    let project = Project::empty();
    project.write("data/projects.csv", "id,path,git,rev\np,p,,\nq,q,,\n");
    project.write(
        "data/cases.csv",
        "id,project,file,lines,vulnerable,cwe,team\np1,p,a.py,20,1,89,x\nq1,q,a.py,20,1,89,y\n",
    );
    for id in ["p", "q"] {
        project.write(&format!("data/{id}/a.py"), format!("only_in_the_code_of_{id}\n").repeat(40));
        project.write(&format!("data/{id}/.env"), SECRET);
        project.write(&format!("scans/{id}.json"), log());
    }
    let results = "results: [{name: s, path: 'scans/{project}.json'}]";
    project.write("eval.yaml", format!("dataset: {{path: data, view: raw}}\n{results}\n{top}\n"));
    project
}

#[test]
fn the_folder_and_its_rows_give_the_summary_that_the_run_gave() {
    let server = Server::oracle();
    let project = Project::with_cases(8);
    project.write("own.yaml", "- {cwe: 89, related: [79]}\n");
    let top = "samples: 3\nvote: true\nprevalence: 0.1\nby: [language]\nweaknesses: own.yaml\n\
               scorers: [{name: few, value: answer.findings | length}]\nrank_by: scores.few.mean";
    project.configure(&server, "", top);
    project.ok("run --record");
    assert_eq!(project.summary()["task"], "find");
    for path in ["results", "results/results.jsonl"] {
        project.ok(&format!("score {path} --out again"));
        for file in ["summary.json", "results.jsonl", "run.json"] {
            let [first, again] = ["results", "again"].map(|f| project.read(&format!("{f}/{file}")));
            assert_eq!(first, again, "{file} from {path}");
        }
    }
}

#[test]
fn rows_that_were_edited_or_moved_are_read_as_rows() {
    let project = scanned("rank_by: any.tpr");
    project.ok("run");
    let rows = project.read("results/results.jsonl");
    project.write("baseline.jsonl", &rows);
    assert_eq!(project.ok("score baseline.jsonl --json --out again").json(), project.summary());

    project.write("results/results.jsonl", rows.lines().next().unwrap());
    assert_eq!(project.ok("score results --json --out again").json()["dataset"]["cases"], 1);
}

#[test]
fn a_stored_run_holds_no_code_no_secret_and_no_path_of_this_machine() {
    let project = scanned("");
    project.write(
        "scans/q.csv",
        format!("file,line,cwe,message\n.env,1,,Hardcoded password {SECRET}\n"),
    );
    project.write("scans/p.csv", project.read("scans/q.csv"));
    project.edit("eval.yaml", "results: [", "results: [{name: t, path: 'scans/{project}.csv'}, ");
    project.ok("run");
    let (stored, folder) = (project.read("results/run.json"), project.path(""));
    assert!(stored.contains("\".env\"") && stored.contains("run(q)"), "{stored}");
    assert!(!stored.contains("only_in_the_code") && !stored.contains(folder.to_str().unwrap()));
    for (name, text) in project.files("results") {
        assert!(!text.contains(SECRET), "{name}");
    }
}

#[test]
fn a_run_that_lacked_a_project_still_lacks_it() {
    let (server, whole) = (Server::oracle(), scanned(""));
    let project = scanned("");
    project.edit("data/projects.csv", "q,q,,", &format!("q,,absent.git,{}", "1".repeat(40)));
    project.configure(&server, "strategy: whole", "");
    project.edit("eval.yaml", "cases.csv", "{path: data, view: raw}");
    project.run("run --record").exits(3);
    project.write("moved.jsonl", project.read("results/results.jsonl"));
    for path in ["results", "moved.jsonl"] {
        let summary = project.run(&format!("score {path} --json --out again")).exits(3).json();
        assert!(summary["notes"].to_string().contains("could not be fetched: q"), "{summary}");
    }
    // One of these shards has only the project that it lacks, and so has no row.
    for shard in 1..=5 {
        project.run(&format!("run --shard {shard}/5 --out shard-{shard}"));
    }
    project.run("score 'shard-*/results.jsonl' --out again").exits(3);
    whole.copy(&project.path("results"), "old");
    whole.edit("eval.yaml", "results: [", "results: [{path: old}, ");
    whole.run("run").exits(3);
    assert_eq!(whole.scanner()["status"]["missing"], 1);
}

#[test]
fn answers_about_other_code_or_other_labels_are_not_compared() {
    let project = scanned("");
    project.ok("run --out a");
    project.write("data/p/new.py", "pass\n");
    project.ok("run --out b");
    project.ok("score a b").says("other code in 1 project (such as p)");
    let cases = |summary: Value| [0, 1].map(|n| summary["scanners"][n]["cases"].clone());
    assert_eq!(cases(project.summary()), [2, 1]);

    project.write("data/q/new.py", "pass\n");
    project.ok("run --out b");
    project.run("score a b").exits(2).says("all its answers are about other code");

    project.edit("eval.yaml", "raw", "blind");
    project.ok("run --out b");
    project.ok("score a b").says("its view is blind, and theirs raw");

    project.edit("data/cases.csv", "p,a.py,20", "p,a.py,23");
    project.ok("run --out b");
    project.run("score a b").exits(2).says("case \"p1\" has other lines or CWEs");
    project.ok("score a b --labels data");
}

#[test]
fn runs_of_two_tasks_are_not_ranked_together() {
    let (server, project) = (Server::oracle(), scanned(""));
    project.ok("run --out found");
    project.configure(&server, "", "");
    project.edit("eval.yaml", "cases.csv", "{path: data, alerts: 'scans/{project}.json'}");
    project.ok("run --record --out triaged");
    assert_eq!(project.ok("score triaged --json").json()["task"], "triage");
    project.run("score found triaged").exits(2).says("its task is triage");
    project.run("score triaged found").exits(2).says("its task is find");
}

#[test]
fn a_damaged_or_newer_run_is_refused() {
    let project = scanned("");
    project.ok("run --out a");
    let stored = project.read("a/run.json");
    for (text, cause) in [
        (stored[..stored.len() / 2].to_owned(), "delete it to score the rows"),
        (stored.replace("\"target\":1", "\"target\":9"), "answers a case that is not listed"),
        (stored.replacen("\"format\":1", "\"format\":2", 1), "use a newer vulneval"),
    ] {
        project.write("a/run.json", text);
        project.run("score a").exits(2).says("run.json").says(cause);
    }
}

#[test]
fn a_reply_about_a_project_is_not_stored_for_each_label() {
    let reply = "I looked at the code. ".repeat(2_000);
    let said = saying(&reply);
    let (server, project) = (Server::new(move |_, _| said.clone()), scanned(""));
    let labels: String = (0..200).map(|n| format!("c{n},p,a.py,{},1,89\n", n % 40 + 1)).collect();
    project.write("data/projects.csv", "id,path\np,p\n");
    project.write("data/cases.csv", format!("id,project,file,lines,vulnerable,cwe\n{labels}"));
    project.configure(&server, "strategy: whole", "");
    project.edit("eval.yaml", "cases.csv", "data");
    project.run("run --record");
    for (file, copies) in [("run.json", 1), ("results.csv", 1), ("results.jsonl", 2)] {
        assert_eq!(project.read(&format!("results/{file}")).matches(&reply).count(), copies);
    }
}

#[test]
fn very_many_categories_are_summed_up_once_for_each_scanner() {
    let project = Project::empty();
    let rows = |row: fn(usize) -> String| (0..400).map(row).collect::<String>();
    let cases = rows(|n| format!("{n},x,{},89,kind-{}\n", n % 2, n / 2));
    project.write("cases.csv", format!("id,code,vulnerable,cwe,category\n{cases}"));
    project.write("a.csv", format!("case,vulnerable\n{}", rows(|n| format!("{n},1\n"))));
    project.ok("score a.csv --labels cases.csv");
    assert_eq!(project.scanner()["any"]["categories"]["kind-7"]["tp"], 1);
    assert_eq!(project.read("results/summary.json").matches("\"kind-7\"").count(), 3);
}

#[test]
fn a_run_in_format_1_opens_whole() {
    let project = Project::empty();
    project.copy(&repo("tests/formats/run-1"), "old");
    let summary = project.ok("score old/run.json --json").json();
    let (scanner, by) = (&summary["scanners"][0], &summary["scanners"][0]["typed"]["by"]["team"]);
    assert_eq!([&summary["rank_by"], &summary["dataset"]["view"]], ["scores.few.mean", "raw"]);
    assert_eq!([matrix(&by["x"]), matrix(&by["y"])], [[1, 0, 0, 0], [0, 0, 1, 0]]);
    assert_eq!(scanner["typed"]["located"]["made_up"], 1);
    assert_eq!([&scanner["fixes"]["offered"], &scanner["scores"]["few"]["answers"]], [0, 2]);
}

#[test]
fn a_table_that_is_judged_otherwise_than_it_says_is_pointed_out() {
    let project = Project::empty();
    project.write("cases.csv", "id,code,vulnerable,cwe\na,x,1,89\nb,y,0,89\n");
    project.write("tool.csv", "case,vulnerable,cwe\na,1,79\nb,0,\n");
    project.write("own.yaml", "- {cwe: 89, related: [79]}\n");
    project.ok("score tool.csv --labels cases.csv --weaknesses own.yaml");
    project.ok("score results/results.csv --out again").says("otherwise in 1 row of tool");
    assert_eq!(
        project.ok("score results/results.csv --weaknesses own.yaml --out again").stderr,
        ""
    );
}

/// What each scanner of a summary has at this path.
fn of_each(summary: &Value, pointer: &str) -> Value {
    let scanners = summary["scanners"].as_array().unwrap().iter();
    scanners.map(|scanner| scanner.pointer(pointer).cloned()).collect()
}

#[test]
fn a_wildcard_does_not_make_two_scanners_samples_of_one() {
    let project = scanned("");
    project.ok("run --out run-1");
    project.edit("eval.yaml", "name: s", "name: t");
    project.ok("run --out run-2");
    let summary = project.ok("score 'run-*/results.jsonl' --json").json();
    assert_eq!(of_each(&summary, "/name"), json!(["s", "t"]));

    project.write("cases.csv", "id,code,vulnerable,cwe\na,x,1,89\n");
    for (file, tool) in [("one", "one"), ("two", "two"), ("two-again", "two")] {
        let place = json!({"physicalLocation": {"artifactLocation": {"uri": "a.py"}}});
        let result = json!({"ruleId": "sqli", "locations": [place]});
        let run = json!({"tool": {"driver": {"name": tool}}, "results": [result]});
        let log = json!({"version": "2.1.0", "runs": [run]});
        project.write(&format!("{file}.sarif"), log.to_string());
    }
    let summary = project.ok("score '*.sarif' --labels cases.csv --json").json();
    assert_eq!(of_each(&summary, "/samples"), json!([1, 2]));
}

#[test]
fn joined_runs_count_the_weaknesses_that_any_of_them_chose() {
    let project = scanned("");
    project.edit("data/cases.csv", "q1,", "p2,p,a.py,30,1,79,x\nq1,");
    project.write("scans/p.csv", "file,line,cwe\na.py,20,89\na.py,2,79\na.py,9,22\n");
    project.write("scans/q.csv", "file,line,cwe\na.py,20,89\n");
    project.edit("eval.yaml", ".json", ".csv");
    project.ok("run --out all");
    project.ok("run --category sqli --out sqli");
    project.ok("run --category xss --out xss");
    for (runs, count) in [("sqli all", 2), ("all sqli", 2), ("sqli xss", 1), ("xss sqli", 1)] {
        let summary = project.ok(&format!("score {runs} --json")).json();
        assert_eq!(of_each(&summary, "/typed/located/unlabelled"), json!([count, count]), "{runs}");
    }
}

#[test]
fn a_shard_with_no_finding_does_not_decide_whether_a_scanner_names_weaknesses() {
    let server = Server::new(|request, _| saying(prompt(request).contains("flaw(")));
    let project = Project::with_cases(2);
    project.write("p.jinja", "{{ code }}");
    let prompt = "prompt: {template: p.jinja, schema: none, verdict: text == 'true'}";
    project.configure(&server, "", prompt);
    project.ok("run --record --case c0001 --out part-1");
    project.ok("run --record --case c0000 --out part-2");
    project.ok("score 'part-*/results.jsonl'");
    assert_eq!(project.scanner()["yes_or_no"], true);
    assert_eq!(project.summary()["rank_by"], "any.owasp_score");
}

#[test]
fn a_vote_stays_with_its_scanner_beside_a_run_that_has_no_vote() {
    let server = Server::oracle();
    let project = Project::asking(&server, 2);
    project.ok("run --record --out once");
    project.configure(&server, "", "samples: 3\nvote: true");
    project.ok("run --record --out thrice");
    let summary = project.ok("score once thrice --json").json();
    assert_eq!(of_each(&summary, "/name"), json!(["once/m", "thrice/m", "thrice/m@vote"]));
}

#[test]
fn rows_of_triage_count_a_flaw_once_or_say_that_they_cannot() {
    let keeps =
        |text: String| json!({"comment": "", "vulnerability_found": text.contains("keep me")});
    let server = Server::new(move |request, _| saying(keeps(prompt(request))));
    let project = scanned("");
    project.write("cases.csv", "id,file,vulnerable,cwe\na,a.py,1,89\n");
    project.write("a.py", "run(q)\nrun(q + q)\n");
    project
        .write("log.csv", "file,line,cwe,message\na.py,1,89,keep me\na.py,2,89,x\na.py,2,89,y\n");
    project.configure(&server, "", "");
    project.edit("eval.yaml", "cases.csv", "{path: cases.csv, alerts: log.csv}");
    project.ok("run --record");
    let summary = project.ok("score results/results.csv --json --out again").json();
    assert_eq!(summary["scanners"][0]["triage"]["flaws_lost"], 0.0);

    project.configure(&server, "", "");
    project.edit("eval.yaml", "cases.csv", "{path: data, alerts: 'scans/{project}.json'}");
    project.ok("run --record");
    project.ok("score results/results.csv --out again").says("score the output folder");
    assert_eq!(project.ok("score results --out again").stderr, "");
}

#[test]
fn joined_runs_say_that_their_reviews_are_left_out() {
    let project = scanned("review: {}");
    project.ok("run --out a");
    project.ok("run --out b");
    project.ok("score a b").says("a review holds only for its own run");
    assert_eq!(project.ok("score a").stderr, "");
}

#[test]
fn a_tools_error_quotes_no_code() {
    let project = scanned("");
    let message = format!("Syntax error at line .env:1:\n `{SECRET}` was unexpected");
    let mut log: Value = serde_json::from_str(&log()).unwrap();
    log["errors"] = json!([{"level": "warn", "path": ".env", "message": message}]);
    project.write("scans/p.json", log.to_string());
    project.ok("run");
    assert!(project.scanner()["notes"].to_string().contains("Syntax error at line .env:1"));
    assert!(!project.read("results/run.json").contains(SECRET));
}

#[test]
fn a_config_that_only_scores_an_earlier_run_sees_that_its_code_changed() {
    let project = scanned("");
    project.edit("eval.yaml", "raw", "stripped");
    project.ok("run --out old");
    project.write("again.yaml", "dataset: data\nresults: [old]");
    assert_eq!(project.ok("run again.yaml --json").json()["scanners"][0]["cases"], 2);
    project.write("data/p/new.py", "pass\n");
    project.ok("run again.yaml").says("other code in 1 project (such as p)");
    assert_eq!(project.scanner()["cases"], 1);
}
