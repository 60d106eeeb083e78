//! Datasets of projects: their tables, their files, and what a model is shown of them.

mod folders;
mod withheld;

use serde_json::json;

use crate::server::{Server, prompt, saying};
use crate::support::{Project, Run, matrix};

const LABELS: &str = "id,project,file,lines,vulnerable,cwe,severity\n\
                      s1,shop,app/db.py,2,true,89,high\n\
                      s2,shop,app/db.py,20-21,false,89,low\n\
                      w1,Wiki,main.py,,true,79,low\n";

/// Two projects in folders, and a model that finds the flaw in `shop`.
fn two_projects(dataset: &str) -> (Project, Server) {
    let server = Server::new(|request, _| {
        let finding = json!({"file": "app/db.py", "line": 2, "cwe": 89, "vulnerability": "SQL"});
        saying(
            json!({"findings": Vec::from_iter(prompt(request).contains("db.py").then_some(finding))}),
        )
    });
    let project = Project::empty();
    project.write("data/projects.csv", "id,path,year\nshop,shop,2025\nwiki,wiki,2026\n");
    project.write("data/cases.csv", LABELS);
    project.write("data/shop/app/db.py", "x = 1\r\n".repeat(30));
    project.write("data/wiki/main.py", "print(page)\n");
    project.configure(&server, "strategy: whole", "");
    project.edit("eval.yaml", "cases.csv", &format!("{{path: data, {dataset}}}"));
    (project, server)
}

/// Turns `shop` into a repository, and returns its commit.
fn commit_shop(project: &Project, init: &str) -> String {
    for arguments in [init, "add .", "commit -m one"] {
        project.git("data/shop", arguments);
    }
    project.git("data/shop", "rev-parse HEAD")
}

#[test]
fn a_project_is_asked_about_once_and_each_label_is_a_row() {
    let (project, server) = two_projects("");
    project.ok("run --record --by year --by severity");
    assert_eq!(server.count(), 2);
    assert_eq!(matrix(&project.scanner()["typed"]), [1, 1, 0, 1]);
    project.ok("cases check").prints("3 cases: 2 vulnerable and 1 safe").prints("2 projects");
    for path in ["data", "data/cases.csv", "data/projects.csv"] {
        project.ok(&format!("cases check {path}")).prints("2 projects, with 2 files");
    }
}

#[test]
fn a_flaw_whose_lines_were_lost_is_named_and_a_labels_word_is_a_boolean() {
    let (project, _server) = two_projects("where: not vulnerable");
    project.edit("data/cases.csv", "2,true", "NaN,bad");
    project.edit("data/cases.csv", "false", "safe");
    (project.ok("cases check"))
        .says("cases.csv:2: case \"s1\": \"lines\" is NaN")
        .prints("1 case: 0 vulnerable and 1 safe");
}

#[test]
fn a_project_column_alone_makes_no_projects() {
    let project = Project::empty();
    project.write("cases.csv", "code,vulnerable,project\nf(),1,linux\ng(),0,linux\n");
    assert!(!project.ok("cases check").stdout.contains("project"));
}

#[cfg(unix)]
#[test]
fn hidden_files_links_secrets_and_binaries_reach_no_model() {
    let (project, server) = two_projects("hide: ['*.md']");
    project.write("data/projects.csv", "id,path,hide\nshop,shop,tests; /NEWS\nwiki,wiki,\n");
    for file in ["docs/a.md", "tests/t.py", "NEWS", ".env", ".git/config"] {
        project.write(&format!("data/shop/{file}"), "TELLTALE");
    }
    project.write("data/shop/logo.png", "TELLTALE\0");
    project.write("data/shop/dump.sql", "TELLTALE".repeat(200_000));
    project.write("data/shop/model.bin", "version https://git-lfs.github.com/spec/v1\nTELLTALE");
    project.write("data/shop/old.c", b"/* \xa9 */ latin();");
    project.write("private/key", "TELLTALE");
    for (link, to) in [("key", "private/key"), ("folder", "private")] {
        std::os::unix::fs::symlink(project.path(to), project.path(&format!("data/shop/{link}")))
            .unwrap();
    }
    project.ok("run --record");
    let sent: String = server.requests().iter().map(prompt).collect();
    assert!(
        !sent.contains("TELLTALE") && !sent.contains('\r') && sent.contains("latin()"),
        "{sent}"
    );
    let note = "No model was shown 3 hidden files, 2 binary files, 1 huge file, 2 links.";
    assert!(project.summary()["notes"].as_array().unwrap().contains(&note.into()));

    std::os::unix::fs::symlink(project.path("private"), project.path("data/out")).unwrap();
    for (path, problem) in
        [("out", "leads out"), ("../private", "without \"..\""), (".", "holds the labels")]
    {
        project.write("data/projects.csv", format!("id,path\nshop,{path}\nwiki,wiki\n"));
        project.run("run").exits(2).says("projects.csv:2").says(problem);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_whose_name_is_not_utf8_is_passed_over() {
    use std::os::unix::ffi::OsStrExt;
    let (project, _server) = two_projects("");
    let name = std::ffi::OsStr::from_bytes(b"caf\xe9.txt");
    std::fs::write(project.path("data/shop").join(name), "").unwrap();
    project.ok("run --record --verbose").prints("No model was shown 1 oddly named file.");
}

#[test]
fn a_wrong_label_is_refused_with_its_row() {
    let (project, server) = two_projects("");
    for (from, to, problem) in [
        (
            "app/db.py,2,",
            "db.py,2,",
            "cases.csv:2: case \"s1\": project \"shop\" has no file \"db.py\"; did you mean \"app/db.py\"?",
        ),
        (
            "20-21",
            "20-31",
            "cases.csv:3: case \"s2\": it names line 31, but app/db.py has 30 lines",
        ),
        ("20-21", "21-20", "cases.csv:3: \"lines\" is \"21-20\""),
        (
            "w1,Wiki",
            "w1,wikki",
            "cases.csv:4: case \"w1\": unknown project \"wikki\"; did you mean \"wiki\"?",
        ),
        ("20-21", "\"1,200\"", "expected 1200 for one line, or 1;200 for two"),
        ("main.py", "", "cases.csv:4: \"file\" is empty"),
    ] {
        project.write("data/cases.csv", LABELS.replace(from, to));
        project.run("cases check data").exits(2).says(problem);
        project.run("run --record").exits(2).says(problem);
    }
    project.write(
        "data/cases.csv",
        "project,file,vulnerable,also\nshop,app/db.py,1,app/db.py:9;b.py:3\n",
    );
    project.run("cases check").exits(2).says("no file \"b.py\"");
    assert_eq!(server.count(), 0);
}

#[test]
fn a_commit_is_fetched_once_and_only_when_its_files_are_needed() {
    for init in ["init", "init --object-format=sha256"] {
        let (project, _server) = two_projects("");
        let rev = commit_shop(&project, init);
        project.write(
            "data/projects.csv",
            format!("id,path,git,rev\nshop,,shop,{rev}\nwiki,wiki,,\n"),
        );
        project.write("scans/shop.json", r#"{"results": []}"#);
        project.write(
            "files.yaml",
            "dataset: data\nresults: [{path: 'scans/{project}.json', partial: true}]",
        );
        project.ok("run files.yaml --out before");
        assert!(!project.path("cache").exists());

        project.ok("run --record").says("Fetching shop");
        std::fs::remove_dir_all(project.path("data/shop")).unwrap();
        project.ok("run");
        assert_eq!(matrix(&project.scanner()["typed"]), [1, 1, 0, 1]);
        project.ok("run files.yaml --out after");
        assert_eq!(project.read("before/summary.json"), project.read("after/summary.json"));
    }
}

#[test]
fn a_project_that_cannot_be_fetched_is_named_and_its_recordings_are_kept() {
    let (project, _server) = two_projects("");
    let rev = commit_shop(&project, "init");
    project.write("data/projects.csv", format!("id,path,git,rev\nshop,,shop,{rev}\nwiki,wiki,,\n"));
    project.ok("run --record");
    for gone in ["data/shop", "cache"] {
        std::fs::remove_dir_all(project.path(gone)).unwrap();
    }

    project.run("run").exits(3).says("projects.csv:2: project \"shop\": left out");
    assert_eq!(project.summary()["complete"], false);
    assert_eq!(matrix(&project.scanner()["typed"]), [0, 0, 0, 1]);
    project.run("cases check").exits(3);
    project.run("cassettes prune --yes").exits(1).says("\"shop\" cannot be fetched");
    assert_eq!(project.recordings(), 2);
}

#[test]
fn selections_take_whole_projects_and_prune_ignores_where() {
    let (project, _server) = two_projects("where: 'true'");
    project.ok("run --record");
    let cases = |arguments: &str| {
        project.ok(arguments);
        project.summary()["dataset"]["cases"].as_u64().unwrap()
    };
    assert_eq!(
        [cases("run --case shop"), cases("run --case s2"), cases("run --limit 2")],
        [2, 1, 3]
    );
    assert!(cases("run --limit 1") < 3);
    assert_eq!(cases("run --shard 1/2") + cases("run --shard 2/2"), 3);

    project.edit("eval.yaml", "'true'", "year == 2025 and severity == 'low'");
    assert_eq!(cases("run"), 1);
    // The finding belongs to the label that is left out, so it is not an unlabelled one.
    assert_eq!(project.scanner()["typed"]["located"]["unlabelled"], 0);
    assert!(project.summary()["notes"].to_string().contains("Only some labels"));
    project.ok("cassettes prune").prints("There is no unused recording");
}

#[test]
fn each_example_is_a_config_that_loads() {
    let project = Project::empty();
    project.ok("init suite --example projects");
    assert_eq!(project.ok("run suite/eval.yaml --dry-run --json").json()["requests"], 3);
    project.ok("init agents --example agents");
    let models = project.ok("run agents/eval.yaml --dry-run --json").json()["models"].take();
    assert!(
        [0, 1]
            .iter()
            .all(|at| models[at]["most_requests"] == 150 && models[at]["most_cost_usd"].is_f64())
    );
    for example in ["owasp", "realvuln"] {
        project.ok(&format!("init {example} --example {example}"));
        // With no protocol allowed, git fails before it reaches for the network.
        let mut run = project.command(&format!("run {example}/eval.yaml"));
        Run::of(run.env("GIT_ALLOW_PROTOCOL", "none")).exits(2).says("cannot fetch commit");
    }
}

/// Bandit quotes a later line where a call spans several.
#[test]
fn a_line_from_a_log_stands_whatever_the_log_quotes() {
    let (project, _server) = two_projects("");
    project.write("data/shop/app/db.py", String::from_iter((1..=30).map(|n| format!("f({n})\n"))));
    let region = json!({"startLine": 2, "snippet": {"text": "f(20)\n"}});
    let at = json!({"artifactLocation": {"uri": "app/db.py"}, "region": region});
    let result = json!({"ruleId": "CWE-89", "locations": [{"physicalLocation": at}]});
    let log = json!({"version": "2.1.0", "runs": [{"results": [result]}]});
    project.write("shop.sarif", log.to_string());
    for results in ["{path: '{project}.sarif', partial: true}", "results/results.jsonl"] {
        project.write("eval.yaml", format!("dataset: data\nresults: [{results}]"));
        let summary = project.ok("run --json").json();
        assert_eq!(matrix(&summary["scanners"][0]["typed"]), [1, 1, 0, 0]);
    }
}

#[test]
fn labels_in_one_file_share_out_its_findings() {
    let found = |line| json!({"line": line, "cwe": 89, "vulnerability": "SQL"});
    let server = Server::new(move |_, _| saying(json!({"findings": ([10, 50, 90].map(found))})));
    let project = Project::empty();
    project.write("a.py", "x = 1\n".repeat(100));
    let labels = "file,at,vulnerable,cwe\na.py,10,1,89\na.py,12,0,89\na.py,50,1,89\na.py,52,1,89\n";
    project.write("cases.csv", labels);
    project.configure(&server, "", "");
    project.edit("eval.yaml", "cases.csv", "{path: cases.csv, columns: {lines: at}}");
    for command in ["run --record", "score results/results.jsonl --out again"] {
        let typed = &project.ok(&format!("{command} --json")).json()["scanners"][0]["typed"];
        assert_eq!(matrix(typed), [2, 1, 0, 1]);
        assert_eq!([&typed["located"]["findings"], &typed["located"]["unlabelled"]], [3, 1]);
    }
}

#[test]
fn a_finding_in_a_namesake_of_a_labelled_file_is_no_hit() {
    let (project, _server) = two_projects("");
    project.write("eval.yaml", "dataset: data\nresults: [{path: '{project}.json', partial: true}]");
    project.write("data/shop/old/app/db.py", "x = 1\n".repeat(30));
    project.write("data/shop/db.py", "x = 1\n".repeat(30));
    for (path, hits) in [("old/app/db.py", 0), ("db.py", 0), ("/ci/app/db.py", 1)] {
        let result = json!({"check_id": "CWE-89", "path": path, "start": {"line": 2}});
        project.write("shop.json", json!({"results": [result]}).to_string());
        project.ok("run");
        assert_eq!(project.scanner()["typed"]["tp"], hits, "{path}");
    }
}

#[test]
fn no_shard_loses_the_findings_in_a_project_without_labels() {
    let (project, _server) = two_projects("");
    project.write("eval.yaml", "dataset: data\nresults: [{name: s, path: '{project}.json'}]");
    let ids = ["shop", "wiki", "a", "b", "c", "d"];
    project.write(
        "data/projects.csv",
        ids.iter().fold("id,path\n".to_owned(), |table, id| {
            table + &format!("{id},{}\n", if *id == "shop" { "shop" } else { "wiki" })
        }),
    );
    let log = json!({"results": [{"check_id": "CWE-22", "path": "main.py", "start": {"line": 1}}]});
    ids.iter().for_each(|id| project.write(&format!("{id}.json"), log.to_string()));
    let unlabelled = |shard: u32| {
        let summary = project.ok(&format!("run --shard {shard}/5 --json")).json();
        summary["scanners"][0]["typed"]["located"]["unlabelled"].as_u64().unwrap_or(0)
    };
    assert_eq!((1..=5).map(unlabelled).sum::<u64>(), 6);
}

#[test]
fn a_models_path_counts_however_it_is_spelt_if_it_can_mean_only_one_file() {
    for (file, quote, hits) in [
        ("App\\DB.py", "", 1),
        ("/work/shop/app/db.py", "", 1),
        ("file:///C:/work/app/d%62.py", "", 1),
        ("app/db.py:2:25", "", 1),
        ("db.py", "", 1),
        ("shop/app/db.py", "run(q)", 1),
        ("tests/app/db.py", "other(q)", 0),
        ("/work/old/app/db.py", "run(q)", 0),
    ] {
        let line = (!file.ends_with('5')).then_some(2);
        let finding = json!({"file": file, "line": line, "cwe": 89, "vulnerable_code": quote});
        let server = Server::new(move |_, _| saying(json!({"findings": [finding]})));
        let (project, old) = two_projects("");
        project.edit("eval.yaml", &old.url(), &server.url());
        let code = format!("q = 1\nrun(q)\n{}", "pass\n".repeat(30));
        project.write("data/shop/app/db.py", &code);
        if file.contains("old") {
            project.write("data/shop/old/app/db.py", &code);
        }
        for command in ["run --record --case shop", "score results/results.jsonl --out again"] {
            let summary = project.ok(&format!("{command} --json")).json();
            assert_eq!(summary["scanners"][0]["typed"]["tp"], hits, "{file}");
        }
    }
}

#[test]
fn the_results_of_shards_join_even_if_one_is_empty() {
    let (project, _server) = two_projects("where: severity == 'low'");
    project.ok("run --record");
    for shard in 1..=9 {
        project.ok(&format!("run --shard {shard}/9 --out shard-{shard}"));
    }
    // Whichever shard comes first, the finding at the label that is left out counts for nothing.
    for pattern in ["shard-*", "[sz]*"] {
        let joined = project.ok(&format!("score '{pattern}/results.jsonl' --out all --json"));
        assert_eq!(joined.json()["scanners"][0]["typed"], project.scanner()["typed"]);
        assert!(!project.read("all/results.jsonl").contains("\"sample\":2"));
        let holds_shop = |n: &u32| {
            let rows = project.path(&format!("shard-{n}/results.jsonl"));
            std::fs::read_to_string(rows).is_ok_and(|rows| rows.contains("s2"))
        };
        if let Some(shard) = (1..=9).find(holds_shop) {
            std::fs::rename(project.path(&format!("shard-{shard}")), project.path("z")).unwrap();
        }
    }
    project.write("none/results.jsonl", "");
    project.write("none/results.csv", "scanner,case\n");
    project.ok("score none/results.jsonl none/results.csv z/results.jsonl").says("is passed over");
    project.run("score none/results.jsonl").exits(2).says("no rows");
}

#[test]
fn a_scorer_reads_the_extra_fields_of_a_vote_too() {
    let server = Server::new(|_, _| saying(json!({"findings": [], "steps": 4})));
    let top = "samples: 3\nvote: true\nscorers: [{name: steps, value: answer.extra.steps}]";
    let project = Project::exploring(&server, 2, top);
    let summary = project.ok("run --record --json").json();
    assert_eq!(summary["scanners"][1]["scores"]["steps"]["mean"], 4.0);
}

#[test]
fn results_for_some_labels_do_not_say_what_was_read_or_fixed_at_the_others() {
    let (project, _server) = two_projects("");
    project.edit("eval.yaml", "strategy: whole", "");
    project.edit("data/cases.csv", "20-21,false", "20-21,true");
    project.ok("run --record --case s1");
    assert_eq!(project.scanner()["flaws_seen"], 0);
    project.write("rows.jsonl", project.read("results/results.jsonl"));
    // Only the stored run knows every line that the agent was shown.
    for (path, seen) in [("rows.jsonl", json!(null)), ("results", json!(0))] {
        let all = project.ok(&format!("score {path} --labels data --out all --json")).json();
        assert_eq!(all["scanners"][0]["flaws_seen"], seen);
    }
}

/// The project after one fix is often the project before the next.
#[test]
fn projects_with_the_same_files_cost_once_when_scored_again() {
    let server = Server::new(|_, _| saying(json!({"findings": []})));
    let project = Project::exploring(&server, 1, "");
    project.write("data/projects.csv", "id,path\np0,p0\nsame,p0\n");
    for command in ["run --record", "score results/results.jsonl --out again"] {
        let summary = project.ok(&format!("{command} --json")).json();
        assert_eq!(summary["scanners"][0]["usage"]["cost_usd"], 0.02);
    }
}

#[test]
fn slips_that_would_raise_a_score_get_a_warning() {
    let (project, _server) = two_projects("hide: ['*.md, tests', 'my notes']");
    project.write("data/shop/my notes", "the flaw is in db.py");
    project.edit("data/cases.csv", "lines", "start_line");
    let run = project.ok("run --dry-run").says("\"*.md, tests\" hides nothing");
    assert!(!run.says("did you mean \"start_line\"").stderr.contains("my notes"));
}
