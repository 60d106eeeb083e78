//! Code with no labels: candidates, rulings, and the figures that follow.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Child;

use serde_json::{Value, json};

use crate::server::*;
use crate::support::*;

/// Function `n` has its query on this line. The even ones are flawed.
fn line_of(n: usize) -> usize {
    3 * n + 2
}

fn source(functions: usize) -> String {
    let function = |n: usize| format!("def f{n}(q):\n    {}(q)\n\n", ["flaw", "fine"][n % 2]);
    (0..functions).map(function).collect()
}

fn log(findings: impl IntoIterator<Item = (&'static str, usize)>) -> String {
    let finding = |(file, line)| json!({"file": file, "line": line, "cwe": 89, "comment": format!("=query in {file}")});
    json!({"findings": findings.into_iter().map(finding).collect::<Vec<_>>()}).to_string()
}

/// Of 100 functions, `sharp` reports 40 flawed and 10 safe ones, and `noisy` 20 flawed, of which 10
/// are its own, and all 50 safe ones.
fn shop() -> Project {
    let project = Project::empty();
    let at = |n| ("db.py", line_of(n));
    project.write("shop/db.py", source(100));
    project.write("sharp/shop.json", log((0..80).filter(|n| n % 2 == 0 || *n < 20).map(at)));
    project.write("noisy/shop.json", log((0..100).filter(|n| n % 2 == 1 || *n >= 60).map(at)));
    project.write(
        "eval.yaml",
        "dataset:\n  projects: [shop]\nresults:\n\
         - {name: sharp, path: 'sharp/{project}.json', cost: 120}\n\
         - {name: noisy, path: 'noisy/{project}.json'}\n",
    );
    project
}

fn drawn(project: &Project, count: usize) -> Vec<Vec<String>> {
    let table = project.ok(&format!("review --draw {count}")).stdout;
    let rows = csv::Reader::from_reader(table.as_bytes()).into_records();
    rows.map(|row| row.unwrap().iter().map(str::to_owned).collect()).collect()
}

fn add(project: &Project, rulings: impl Iterator<Item = (String, &'static str)>, by: &str) -> Run {
    let rows: String = rulings.map(|(id, ruling)| format!("{id},{ruling}\n")).collect();
    project.write("ruled.csv", format!("candidate,ruling\n{rows}"));
    project.ok(&format!("review --add ruled.csv --as {by}"))
}

fn truthful(row: Vec<String>) -> (String, &'static str) {
    (row[0].clone(), if row[6].contains("flaw") { "real" } else { "false" })
}

fn rule(project: &Project, count: usize) {
    add(project, drawn(project, count).into_iter().map(truthful), "one");
}

fn review_of(project: &Project) -> (Value, Value, Value) {
    project.ok("run");
    let summary = project.summary();
    let scanner = |index: usize| summary["scanners"][index]["review"].clone();
    (summary["review"].clone(), scanner(0), scanner(1))
}

#[test]
fn without_rulings_there_are_counts_but_no_figure_and_no_winner() {
    let project = shop();
    insta::assert_snapshot!(project.ok("run").prints("vulneval review").stdout);
    let (all, sharp, noisy) = review_of(&project);
    assert_eq!(
        (&all["candidates"], &all["ruled"], &all["flaws"]),
        (&json!(100), &json!(0), &Value::Null)
    );
    assert_eq!(
        [&sharp["candidates"], &sharp["unique"], &noisy["candidates"], &noisy["unique"]],
        [50, 30, 70, 50]
    );
    assert!(sharp["f1"].is_null() && project.summary()["comparisons"][0]["winner"].is_null());
    assert_eq!(project.summary()["rank_by"], "review.f1");
}

#[test]
fn a_sample_gives_intervals_and_all_rulings_give_exact_figures() {
    let project = shop();
    rule(&project, 40);
    let (all, sharp, _) = review_of(&project);
    let [low, high] = [0, 1].map(|end| sharp["precision_ci"][end].as_f64().unwrap());
    assert!(low < 0.8 && 0.8 < high && all["ruled"] == 40, "{sharp}");

    rule(&project, 1000);
    insta::assert_snapshot!(project.ok("run").stdout);
    let (all, sharp, noisy) = review_of(&project);
    assert_eq!((&all["flaws_ci"], &all["more_rulings"]), (&json!([50.0, 50.0]), &json!(0)));
    assert_eq!(
        ["precision", "share", "f1", "unique_flaws", "cost_per_flaw"].map(|key| &sharp[key]),
        [0.8, 0.8, 0.8, 30.0, 3.0]
    );
    assert_eq!((&noisy["share"], &noisy["f1_ci"]), (&json!(0.4), &json!([1.0 / 3.0, 1.0 / 3.0])));
    assert_eq!(project.summary()["comparisons"][0]["winner"], "sharp");

    let again = project.ok("score results --out again --json").json();
    assert_eq!((&again["review"], &again["scanners"][0]["review"]), (&all, &sharp));
}

#[test]
fn the_figures_gate_and_fail_closed() {
    let project = shop();
    let config = project.read("eval.yaml");
    let gated = |gate: &str| {
        project.write("eval.yaml", format!("{config}expect: [{gate}]\n"));
        project.run("run").code.unwrap()
    };
    let gates = [
        "{scanner: sharp, metric: review.precision, min: 0.7}",
        "{scanner: sharp, not_worse_than: noisy}",
        "{scanner: noisy, not_worse_than: sharp}",
    ];
    assert_eq!(gates.map(gated), [4, 4, 4]);
    rule(&project, 5);
    assert_eq!(gated("{scanner: sharp, metric: review.precision, min: 0}"), 4);
    rule(&project, 100);
    assert_eq!(gates.map(gated), [0, 0, 4]);

    // The other scanner lacks a project, which might have changed everything.
    project.write("wiki/db.py", source(1));
    project.write("sharp/wiki.json", log([("db.py", 2)]));
    project.write(
        "eval.yaml",
        format!("{}expect: [{}]", config.replace("[shop]", "[shop, wiki]"), gates[0]),
    );
    project.run("run").exits(3);
    let summary = project.summary();
    assert!(
        summary["gates"][0]["passed"] == false && summary["comparisons"][0]["winner"].is_null()
    );
}

#[test]
fn a_ruling_outlives_moved_lines_and_other_logs_but_not_its_code() {
    let project = shop();
    rule(&project, 100);
    project.write(
        "shop/db.py",
        format!("import os\n{}", source(100).replacen("flaw(q)", "mended(q)", 1)),
    );
    project.write("sharp/shop.json", log((0..10).map(|n| ("db.py", line_of(n) + 1))));
    // This one now names each function's first line.
    project.write("noisy/shop.json", log((5..15).map(|n| ("db.py", line_of(n)))));
    let (all, ..) = review_of(&project);
    assert_eq!([&all["candidates"], &all["ruled"]], [15, 14]);
    assert_eq!(
        drawn(&project, 9).iter().map(|row| row[6].trim()).collect::<Vec<_>>(),
        ["mended(q)"]
    );
    rule(&project, 1);
    assert_eq!(project.read("rulings.csv").lines().count(), 102);
}

#[test]
fn mending_the_confirmed_flaws_leaves_the_sample_fair() {
    let project = shop();
    let sample = drawn(&project, 50);
    rule(&project, 50);
    let mended = sample.iter().filter(|row| row[6].contains("flaw"));
    let mended: Vec<usize> = mended.map(|row| row[3].parse().unwrap()).collect();
    let mend = |(text, line): (&str, usize)| {
        if mended.contains(&line) { "    pass\n".to_owned() } else { format!("{text}\n") }
    };
    project.write("shop/db.py", source(100).lines().zip(1..).map(mend).collect::<String>());
    for scanner in ["sharp", "noisy"] {
        let path = format!("{scanner}/shop.json");
        let mut log: Value = serde_json::from_str(&project.read(&path)).unwrap();
        let findings = log["findings"].as_array_mut().unwrap();
        findings.retain(|finding| !mended.iter().any(|line| finding["line"] == *line));
        project.write(&path, log.to_string());
    }
    let (all, ..) = review_of(&project);
    let [low, high] = [0, 1].map(|end| all["flaws_ci"][end].as_f64().unwrap());
    assert!((low..=high).contains(&(50.0 - mended.len() as f64)) && low > 10.0, "{all}");
}

#[test]
fn a_correction_outlives_a_merge_that_brings_the_old_row_back() {
    let project = shop();
    let id = drawn(&project, 1)[0][0].clone();
    add(&project, [(id.clone(), "false")].into_iter(), "one");
    let old = project.read("rulings.csv");
    add(&project, [(id, "real")].into_iter(), "one");
    project.write("rulings.csv", project.read("rulings.csv") + &old);
    let (all, ..) = review_of(&project);
    assert_eq!((&all["disputed"], all["confirmed"].as_array().unwrap().len()), (&json!(0), 1));
}

#[test]
fn picked_rulings_name_no_winner() {
    let project = shop();
    let later = drawn(&project, 100).into_iter().skip(1).map(truthful);
    add(&project, later.filter(|(_, ruling)| *ruling == "real"), "one").says("only for their own");
    let (_, sharp, noisy) = review_of(&project);
    assert_eq!([&sharp["precision_ci"][1], &noisy["precision_ci"][1]], [1.0, 1.0]);
    assert!(noisy["precision_ci"][0].as_f64().unwrap() <= 2.0 / 7.0);
    assert!(project.summary()["comparisons"][0]["winner"].is_null());
}

#[test]
fn people_who_differ_leave_a_candidate_unsure() {
    let project = shop();
    let first = drawn(&project, 1).remove(0);
    rule(&project, 100);
    let (id, ruling) = truthful(first);
    add(&project, [(id, if ruling == "real" { "false" } else { "real" })].into_iter(), "other");
    let (all, ..) = review_of(&project);
    let [low, high] = [0, 1].map(|end| all["flaws_ci"][end].as_f64().unwrap());
    assert_eq!((high - low, &all["disputed"]), (1.0, &json!(1)));
    project.ok("run").prints("People differ on 1 candidate");
}

#[test]
fn rulings_survive_a_spreadsheet_and_a_conflict_and_bad_ones_are_named() {
    let project = shop();
    rule(&project, 40);
    let (before, saved) = (review_of(&project), project.read("rulings.csv"));
    let mut lines: Vec<String> =
        saved.lines().map(|l| l.replace(',', ";").replace("false", "FALSE") + ";kept").collect();
    lines[1..].reverse();
    lines.insert(9, "=======".to_owned());
    project.write(
        "rulings.csv",
        format!("\u{feff}Our rulings\r\n\r\n{}\r\n;;;\r\n", lines.join("\r\n")),
    );
    assert_eq!(review_of(&project), before);
    rule(&project, 1);
    assert_eq!(project.read("rulings.csv").matches(",kept").count(), 41);
    assert_eq!(project.read(".gitattributes"), "\"/rulings.csv\" merge=union\n");

    let kept = project.read("rulings.csv");
    let id = &drawn(&project, 1)[0][0];
    project.write("bad.csv", format!("candidate,ruling\n{id},real\nc-000000000000,real\n"));
    project.run("review --add bad.csv").exits(2).says("bad.csv:3");
    project.write("bad.csv", format!("candidate,ruling\n{id},probably\n"));
    project.run("review --add bad.csv").exits(2).says("real, false or unsure");
    assert_eq!(project.read("rulings.csv"), kept);
    project.write("rulings.csv", saved.replace(",1\n", ",2\n"));
    project.run("run").exits(2).says("rulings.csv:2: a later vulneval");
}

#[test]
fn two_candidates_can_be_one_flaw() {
    let project = shop();
    let all = drawn(&project, 100);
    let id = |n: usize| all.iter().find(|row| row[3] == line_of(n).to_string()).unwrap()[0].clone();
    rule(&project, 100);
    project.write("same.csv", format!("candidate,ruling,same_as\n{},real,{}\n", id(0), id(98)));
    project.ok("review --add same.csv --as one");
    let (all, sharp, noisy) = review_of(&project);
    assert_eq!([&all["flaws"], &sharp["unique_flaws"], &noisy["unique_flaws"]], [49.0, 29.0, 9.0]);
}

/// The shop, with a finding that quotes a password in `.env`.
fn shop_with_a_secret() -> Project {
    let project = shop();
    project.write("shop/.env", "OTHER=hunter3\nPASSWORD=hunter2\n");
    let secret = json!({"file": ".env", "line": 2, "cwe": 798, "comment": "hunter2 is hard-coded", "vulnerable_code": "PASSWORD=hunter2"});
    let absent = json!({"file": "ci/.env", "line": 1, "cwe": 798, "comment": "hunter4"});
    project.edit("sharp/shop.json", "[", &format!("[{secret},{absent},"));
    let at = |uri| json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": 2}}});
    let mut step = at(".env");
    step["message"] = json!({"text": "hunter5"});
    let flows = json!([{"threadFlows": [{"locations": [{"location": step}]}]}]);
    let result = json!({"ruleId": "CWE-89", "locations": [at("db.py")], "codeFlows": flows});
    let log = json!({"version": "2.1.0", "runs": [{"results": [result]}]});
    project.write("flows/shop.sarif", log.to_string());
    project.write(
        "eval.yaml",
        project.read("eval.yaml") + "- {name: flows, path: 'flows/{project}.sarif'}\n",
    );
    project
}

#[test]
fn a_judge_is_recorded_narrows_the_intervals_and_sees_no_withheld_file() {
    let server = Server::new(|request, _| {
        let prompt = prompt(request);
        assert!(!prompt.contains("hunter") && !prompt.contains("sharp"));
        let line: usize =
            regex::Regex::new(r"db\.py\D{1,8}(\d+)").unwrap().captures(&prompt).unwrap()[1]
                .parse()
                .unwrap();
        let findings = if (line / 3).is_multiple_of(2) { json!([{"cwe": 89}]) } else { json!([]) };
        ok(completion(json!({"content": json!({"findings": findings}).to_string()}), "stop"))
    });
    let project = shop_with_a_secret();
    rule(&project, 35);
    let width =
        |all: &Value| all["flaws_ci"][1].as_f64().unwrap() - all["flaws_ci"][0].as_f64().unwrap();
    let alone = width(&review_of(&project).0);
    let judge =
        format!("{{id: openai/gpt-6.1-terra, strategy: whole, base_url: '{}'}}", server.url());
    project
        .write("eval.yaml", format!("{}review: {{judge: {judge}}}\n", project.read("eval.yaml")));
    project.run("run").exits(3);
    assert_eq!(project.ok("run --dry-run --json").json()["requests"], 100);
    project.run("run --record --max-cost 0.000001").exits(3);
    assert_eq!(server.count(), 0);
    project.ok("run --record");
    project.ok("cassettes prune --yes");
    project.ok("run --record");
    assert_eq!(server.count(), 100);

    let (all, ..) = review_of(&project);
    assert!(width(&all) < alone && all["judge"]["agreement"] == 1.0, "{all} {alone}");
    let table = project.ok("review --draw 200").stdout;
    rule(&project, 200);
    project.ok("review --export");
    let written = ["results", "cassettes", "reviewed"].map(|folder| project.files(folder));
    for text in written
        .iter()
        .flat_map(|files| files.values())
        .chain([&table, &project.read("rulings.csv")])
    {
        assert!(!text.contains("hunter"));
    }
    assert!(table.contains("'=query") && !table.contains("sharp"));
}

/// A project of one function, with models and a judge at the server. Each entry is a model's name
/// and any further keys.
fn judged(server: &Server, models: &[&str], judge: &str) -> Project {
    let entry = |model: &&str| format!("{{base_url: '{}', id: openai/{model}}}", server.url());
    let (models, judge) = (models.iter().map(entry).collect::<Vec<_>>().join(", "), entry(&judge));
    let project = Project::empty();
    project.write("shop/db.py", source(1));
    project.write(
        "eval.yaml",
        format!("dataset: {{projects: [shop]}}\nmodels: [{models}]\nreview: {{judge: {judge}}}\n"),
    );
    project
}

#[test]
fn a_judge_that_cannot_be_asked_is_refused_before_a_scanner_is_paid() {
    let server = Server::new(|_, _| saying(log([("db.py", 2)])));
    for (judge, flags, words) in [
        ("gpt-6.1-terra, api_key_env: UNSET", "", "set UNSET"),
        ("unpriced", "--max-cost 5", "the price of the judge"),
        ("gpt-6.1-terra", "--batch", "the judge is an agent"),
    ] {
        let project = judged(&server, &["gpt-6.1-terra, strategy: whole"], judge);
        project.run(&format!("run --record {flags}")).exits(2).says(words).says("`review.judge`");
        assert_eq!(server.count(), 0);
    }
    let project = judged(&server, &["gpt-6.1-terra"], "gpt-6.1-terra");
    project.ok("run --record --max-cost 50");
    // With nothing to ask, no key is needed.
    project.edit("eval.yaml", "judge: {", "judge: {api_key_env: UNSET, ");
    project.ok("run --record");
}

#[test]
fn the_judge_waits_for_an_answer_that_would_change_its_question() {
    let server = Server::new(|request, number| {
        let model = request.body_json::<Value>().unwrap()["model"].take();
        match model == "a" && number < 2 {
            true => error(400, "odd", "Not now"),
            false => saying(log([("db.py", 2)]).replace("=query", model.as_str().unwrap())),
        }
    });
    let project = judged(&server, &["a", "b"], "judge");
    project.run("run --record").exits(3).says("1 candidate only once every model has answered");
    project.ok("run --record");
    assert_eq!((server.count(), &server.body(3)["model"]), (4, &json!("judge")));
}

#[test]
fn prune_keeps_the_recordings_of_a_config_whose_only_model_is_its_judge() {
    let (server, project) = (Server::new(|_, _| saying(r#"{"findings": []}"#)), Project::empty());
    project.write("shop/db.py", source(2));
    let judge =
        format!("{{id: openai/gpt-6.1-terra, strategy: whole, base_url: '{}'}}", server.url());
    for n in 0..2 {
        project.write(&format!("logs{n}/shop.json"), log([("db.py", line_of(n))]));
        let scans = format!("dataset: {{projects: [shop]}}\nresults: ['logs{n}/{{project}}.json']");
        project.write(&format!("{n}.yaml"), format!("{scans}\nreview: {{judge: {judge}}}\n"));
        project.ok(&format!("run {n}.yaml --record"));
    }
    project.ok("cassettes prune 0.yaml --yes").prints("1.yaml shares");
    project.write("1.yaml", project.read("1.yaml") + "samples: [2");
    project.run("cassettes prune 0.yaml --yes").exits(2).says("1.yaml shares the cassettes");
    assert_eq!(project.recordings(), 2);
}

#[test]
fn on_labelled_projects_only_unlabelled_findings_are_offered() {
    let project = shop();
    project.write("projects.csv", "id,path\nshop,shop\n");
    let label = |n: usize| format!("shop,db.py,{},{},89\n", line_of(n), n.is_multiple_of(2));
    project.write(
        "cases.csv",
        format!("project,file,lines,vulnerable,cwe\n{}", (0..30).map(label).collect::<String>()),
    );
    project.edit("eval.yaml", "projects: [shop]", "path: .\n  tolerance: 0");
    project.ok("run");
    assert!(project.summary()["review"].is_null());
    assert_eq!(drawn(&project, 100).len(), 70);
    rule(&project, 100);
    assert_eq!(review_of(&project).1["precision"], 0.8);
    assert_eq!(project.summary()["rank_by"], "typed.located.f1");
    assert_eq!(project.scanner()["typed"]["located"]["precision"], 0.3);
}

#[test]
fn the_export_holds_the_confirmed_flaws_and_replays_with_no_miss() {
    let finding = json!({"findings": [{"file": "db.py", "line": 2, "cwe": 89}]}).to_string();
    let server = Server::new(move |_, _| ok(completion(json!({"content": finding}), "stop")));
    let project = shop();
    project.write("shop/README.md", "# A shop\n");
    let model = format!("models: [{{id: openai/gpt-6.1-terra, base_url: '{}'}}]\n", server.url());
    project.write("eval.yaml", project.read("eval.yaml") + &model);
    project.ok("run --record");
    rule(&project, 100);
    project.ok("review --export");
    let sarif: Value = serde_json::from_str(&project.read("reviewed/confirmed.sarif")).unwrap();
    assert_eq!(sarif["runs"][0]["results"].as_array().unwrap().len(), 50);
    let summary = project.ok("run eval.reviewed.yaml --json").json();
    assert_eq!([&summary["dataset"]["cases"], &summary["dataset"]["vulnerable"]], [100, 50]);
    let sharp = &summary["scanners"][1]["typed"];
    assert_eq!((&sharp["tp"], &sharp["fn"], server.count()), (&json!(40), &json!(10), 1));

    project.write("shop/db.py", "\n".repeat(30) + &source(100));
    project.edit("eval.reviewed.yaml", "models:", "old:");
    let config = project.read("eval.reviewed.yaml");
    project.write("eval.reviewed.yaml", config.split("old:").next().unwrap());
    project.run("run eval.reviewed.yaml").exits(2).says("--export");
}

#[test]
fn a_review_inside_its_project_makes_no_recording_miss() {
    let server = Server::new(|_, _| saying(log([("db.py", 2)])));
    let project = Project::empty();
    let model = format!("{{id: openai/gpt-6.1-terra, base_url: '{}'}}", server.url());
    project.write("shop/db.py", source(1));
    project.write("shop/eval.yaml", format!("dataset: {{projects: [.]}}\nmodels: [{model}]\n"));
    project.ok("run shop/eval.yaml --record");
    let table = project.ok("review shop/eval.yaml --draw 1").stdout;
    let id = table.lines().nth(1).unwrap().split(',').next().unwrap();
    project.write("ruled.csv", format!("candidate,ruling\n{id},real\n"));
    project.ok("review shop/eval.yaml --add ruled.csv --as one");
    project.ok("review shop/eval.yaml --export");
    project.ok("run shop/eval.yaml");
    project.ok("run shop/eval.reviewed.yaml");
}

#[test]
fn an_export_keeps_no_label_that_was_taken_back() {
    let project = shop();
    rule(&project, 4);
    project.ok("review --export");
    assert_eq!(project.read("reviewed/cases.csv").lines().count(), 5);
    let unsure = project.read("rulings.csv").replace(",real,", ",unsure,");
    project.write("rulings.csv", unsure.replace(",false,", ",unsure,"));
    project.ok("review --export").says("No ruling makes a label");
    assert_eq!(project.read("reviewed/cases.csv").lines().count(), 1);
}

#[test]
fn exported_labels_count_as_their_rulings_did() {
    let project = shop();
    let real = drawn(&project, 40).into_iter().filter(|row| row[6].contains("flaw")).count();
    rule(&project, 40);
    let before = review_of(&project);
    project.ok("review --export");
    project.write("eval.yaml", project.read("eval.reviewed.yaml"));
    let after = review_of(&project);
    assert_eq!((&after.0["ruled"], &after.1, &after.2), (&json!(40), &before.1, &before.2));
    // `noisy` reports every safe function, though each lies three lines from a flaw.
    let noisy = &project.summary()["scanners"][1]["typed"];
    assert_eq!((&noisy["fp"], &noisy["tn"]), (&json!(40 - real), &json!(0)));

    project.write("shop/db.py", format!("# One line more\n{}", source(100)));
    project.run("run").exits(2).says("--export");
    // They are as wrong where a scanner has yet to answer about the new code.
    project.write("wiki/db.py", source(1));
    project.edit("eval.yaml", "- shop", "- shop\n  - wiki");
    std::fs::rename(project.path("noisy/shop.json"), project.path("noisy/wiki.json")).unwrap();
    project.run("run").exits(2).says("--export");
}

#[test]
fn a_label_is_not_stale_because_a_later_log_reports_an_earlier_line() {
    let project = shop();
    project.write("sharp/shop.json", log([("db.py", 2)]));
    project.write("noisy/shop.json", log([]));
    rule(&project, 1);
    project.write("noisy/shop.json", log([("db.py", 1)]));
    project.ok("review --export");
    let summary = project.ok("run eval.reviewed.yaml --json").json();
    assert_eq!([0, 1].map(|n| &summary["scanners"][n]["typed"]["tp"]), [1, 1]);
}

#[test]
fn an_export_drops_no_project_that_has_rulings() {
    let project = shop();
    rule(&project, 10);
    project.ok("review --export");
    let labels = project.read("reviewed/cases.csv");
    project.write("wiki/db.py", source(1));
    project.edit("eval.yaml", "[shop]", "[shop, wiki]");
    project.write("sharp/wiki.json", log([("db.py", 2)]));
    std::fs::rename(project.path("noisy/shop.json"), project.path("noisy/wiki.json")).unwrap();
    project.run("review --export").exits(2).says("no answer about shop");
    assert_eq!(project.read("reviewed/cases.csv"), labels);
}

#[test]
fn a_comparison_without_labels_says_how_to_get_them() {
    let project = shop();
    project.ok("run --out before");
    project.ok("run --against before").says("`vulneval review --export` makes");
}

#[test]
fn the_users_own_key_is_not_drawn() {
    let project = shop();
    project.edit("shop/db.py", "flaw(q)", &format!("flaw('{KEY}')"));
    let drawn = Run::of(project.command("review --draw 100").env("OPENAI_API_KEY", KEY));
    assert!(!drawn.exits(0).prints("flaw(").stdout.contains(KEY));
}

#[test]
fn a_log_of_another_revision_is_refused() {
    let project = shop();
    let git = |arguments| project.git("shop", arguments);
    let [.., head] = ["init", "add .", "commit -m one", "rev-parse HEAD"].map(git);
    let run_with = |revision: &str| {
        let run = json!({"results": [], "versionControlProvenance": [{"revisionId": revision}]});
        project.write("noisy/shop.json", json!({"version": "2.1.0", "runs": [run]}).to_string());
        project.run("run")
    };
    run_with(&head).exits(0);
    run_with(&"a".repeat(40)).exits(2).says("noisy/shop.json: it is a scan of revision aaaa");
}

#[test]
fn the_example_needs_no_key() {
    let project = Project::empty();
    project.ok("init --example review");
    let run = project.ok("run").prints("vulneval review");
    assert_eq!(run.stderr, "");
    assert!(drawn(&project, 100).len() > 30);
}

struct Page {
    server: Child,
    host: String,
    token: String,
}

impl Page {
    fn open(project: &Project) -> Self {
        let (mut server, mut address) = (project.start("review --as one"), String::new());
        BufReader::new(server.stdout.as_mut().unwrap()).read_line(&mut address).unwrap();
        let (host, token) =
            address.trim().strip_prefix("http://").unwrap().split_once("/?").unwrap();
        Self { host: host.to_owned(), token: token.to_owned(), server }
    }

    /// The status and the body.
    fn send(&self, start: &str, headers: &str, body: &str) -> (u16, String) {
        let (mut stream, mut reply) = (TcpStream::connect(&self.host).unwrap(), String::new());
        let length = body.len();
        write!(stream, "{start} HTTP/1.1\r\n{headers}\r\ncontent-type: application/json\r\ncontent-length: {length}\r\nconnection: close\r\n\r\n{body}").unwrap();
        stream.read_to_string(&mut reply).unwrap();
        (reply[9..12].parse().unwrap(), reply.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    fn ask(&self, start: &str, body: &str) -> (u16, String) {
        self.send(&format!("{start}&{}", self.token), &format!("host: {}", self.host), body)
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).unwrap();
    }
}

#[test]
fn the_page_needs_its_token_and_serves_only_what_a_scanner_may_see() {
    let project = shop_with_a_secret();
    let all = drawn(&project, 200);
    let page = Page::open(&project);
    let (own, start) = (format!("host: {}", page.host), format!("GET /candidate?{}", page.token));
    assert!(page.host.starts_with("127.0.0.1:"));
    assert_eq!(page.send("GET /", &own, "").0, 403);
    assert_eq!(page.send("GET /candidate?token=", &own, "").0, 403);
    assert_eq!(page.send(&start, "host: localhost.example", "").0, 403);
    assert_eq!(page.send(&start, &format!("{own}\r\norigin: http://site.example"), "").0, 403);
    let file = |file| page.ask(&format!("GET /file?project=shop&file={file}"), "").0;
    assert_eq!(["db.py", ".env", "../eval.yaml"].map(file), [200, 404, 404]);
    assert_eq!(page.ask("GET /files?project=shop", "").1, r#"["db.py"]"#);

    let id = &all.iter().find(|row| row[2] == ".env").unwrap()[0];
    let shown = page.ask(&format!("GET /candidate?id={id}"), "").1;
    assert!(
        shown.contains("PASSWORD=hunter2")
            && !shown.contains("hunter3")
            && !shown.contains("sharp")
    );
    let ruled = page
        .ask("POST /ruling?", &json!({"id": id, "ruling": "real", "note": "=1+1"}).to_string())
        .1;
    assert!(ruled.contains("sharp"));
    assert!(
        project
            .read("rulings.csv")
            .ends_with(&format!("shop,.env,2,798,{id},real,one,no,,'=1+1,sharp,1,1\n"))
    );
}
