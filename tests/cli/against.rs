//! `--against`: what changed since a revision or an earlier run.

use serde_json::{Value, json};

use crate::server::{Server, prompt, right_answer, saying, verdict};
use crate::support::Project;

const GATE: &str = "prompt: p.jinja\nexpect: [{scanner: m, metric: against.lost, max: 0}]";

/// Asked for "all flaws" it misses case 4 and flags case 3. Asked for "sure flaws" it finds case 4
/// and clears case 3, but misses cases 0 and 2 and flags case 1.
fn model() -> Server {
    Server::new(|request, _| {
        let text = prompt(request);
        let has = |calls: &[&str]| calls.iter().any(|call| text.contains(call));
        match text.contains("sure flaws") {
            true if has(&["flaw(0)", "flaw(2)"]) => saying(verdict("")),
            true if has(&["fine(1)"]) => saying(verdict("flaw(0)")),
            false if has(&["flaw(4)"]) => saying(verdict("")),
            false if has(&["fine(3)"]) => saying(verdict("flaw(2)")),
            _ => right_answer(request),
        }
    })
}

fn commit(project: &Project) {
    project.write(".gitignore", "results\ncache\nold\n");
    for step in ["init -q -b main", "add -A", "commit -qm first"] {
        project.git(".", step);
    }
}

/// Eight cases in files of their own, recorded and committed. Then the prompt changes.
fn with_new_prompt(server: &Server) -> Project {
    let project = Project::empty();
    let mut table = "id,file,lines,vulnerable,cwe\n".to_owned();
    for n in 0..8 {
        project.write(&format!("src/f{n}.py"), format!("{}({n})\n", ["flaw", "fine"][n % 2]));
        table += &format!("c{n},src/f{n}.py,,{},{}\n", n % 2 == 0, [89, 79][n / 2 % 2]);
    }
    project.write("cases.csv", table);
    project.write("p.jinja", "List all flaws as findings.\n{{ code }}");
    project.configure(server, "", "prompt: p.jinja");
    project.ok("run --record --out old");
    commit(&project);
    project.edit("p.jinja", "all flaws", "sure flaws");
    project.configure(server, "", GATE);
    project
}

fn lists(project: &Project) -> Value {
    let changes = project.scanner()["against"].take();
    let kinds = ["lost", "gained", "new_false_alarm", "cleared", "changed"];
    kinds.iter().map(|kind| changes[format!("{kind}_cases")].clone()).collect()
}

#[test]
fn one_screen_names_the_flaws_that_a_new_prompt_lost() {
    let server = model();
    let project = with_new_prompt(&server);
    let run = project.run("run --record --against main").exits(4);
    assert_eq!(server.count(), 16);
    assert_eq!(lists(&project), json!([["c0", "c2"], ["c4"], ["c1"], ["c3"], []]));
    assert!(run.stdout.lines().count() <= 35, "{}", run.stdout);
    let run = run.prints("m: 2 flaws lost, 1 gained; 1 false alarm added, 1 cleared.");
    run.prints("lost          c2 in src/f2.py").prints("text.").prints("against.lost is 2");

    let comment = project.read("results/summary.md");
    assert!(comment.starts_with("## vulneval\n\n### Changes since main ("), "{comment}");
    assert!(comment.contains("- lost: c0 in src/f0.py\n"), "{comment}");
    assert!(project.read("results/report.html").contains("change=lost"));
    assert_eq!(project.git(".", "status --porcelain -uno"), " M eval.yaml\n M p.jinja");
    assert_eq!(project.git(".", "worktree list").lines().count(), 1);

    // An output folder says the same, and outlives the run.
    let (by_revision, old) = (project.scanner()["against"].take(), project.files("old"));
    project.run("run --against old").exits(4);
    assert_eq!(project.scanner()["against"], by_revision);
    project.run("run --against old --out old").exits(4).says("is an input");
    assert_eq!(project.read("old/results.jsonl"), old["results.jsonl"]);
}

#[test]
fn a_case_whose_code_or_label_changed_is_listed_apart() {
    let server = model();
    let project = with_new_prompt(&server);
    project.write("src/f0.py", "flaw(0)\nmore()\n");
    project.edit("cases.csv", "f2.py,,true,79", "f2.py,,true,78");
    project.edit("cases.csv", "c7,src/f7.py,,false,79\n", "");
    project.edit("eval.yaml", "prompt:", "against: HEAD\nprompt:");
    project.ok("run --record").prints("1 case removed");
    assert_eq!(lists(&project), json!([[], ["c4"], ["c1"], ["c3"], ["c0", "c2"]]));
}

#[test]
fn a_gate_fails_where_there_is_nothing_to_compare() {
    let server = model();
    let project = with_new_prompt(&server);
    project.edit("p.jinja", "sure flaws", "all flaws");
    project.ok("run --against main").prints("m: no change on 8 cases.");
    let fails = |arguments: &str, why: &str| {
        project.run(arguments).exits(4);
        let gate = project.summary()["gates"][0].to_string();
        assert!(gate.contains(why), "{gate}");
    };
    fails("run", "no earlier run");
    project.write("new.yaml", project.read("eval.yaml"));
    fails("run new.yaml --against main", "the config is not in that revision");

    // The last commit has a prompt that nobody recorded.
    project.edit("p.jinja", "all flaws", "any flaws");
    project.git(".", "commit -qam second");
    project.edit("p.jinja", "any flaws", "all flaws");
    fails("run --against main", "8 cases");
    project.edit("eval.yaml", ": m,", ": n,");
    fails("run --against main~", "n is not in the earlier run");

    project.edit("p.jinja", "all flaws", "new flaws");
    project.run("run --record --against nowhere").exits(2).says("nor a revision");
    assert_eq!(server.count(), 8);
}

#[test]
fn in_a_complete_project_a_new_finding_that_fits_no_label_is_a_false_alarm() {
    let project = Project::empty();
    project.write("data/shop/a.py", "pass\n".repeat(99));
    project.write("data/projects.csv", "id,path,complete\nshop,shop,true\n");
    project.write("data/cases.csv", "id,project,file,lines,vulnerable,cwe\nx,shop,a.py,10,1,89\n");
    project.write("eval/eval.yaml", "dataset: ../data\nresults: [{name: s, path: log.csv}]\n");
    project.write("eval/log.csv", "file,line,cwe\na.py,10,89\na.py,40,22\na.py,60,79\n");
    // The dataset is not in git, so the one on disk serves both runs.
    project.write("data/.gitignore", "*\n");
    commit(&project);
    project.write("eval/log.csv", "file,line,cwe\na.py,42,22\na.py,80,78\n");
    project.ok("run eval/eval.yaml --against main").prints("x in shop a.py:10");
    assert_eq!(lists(&project), json!([["x"], [], ["shop:a.py:80:78"], ["shop:a.py:60:79"], []]));
}

#[test]
fn an_edit_elsewhere_in_a_project_hides_no_lost_flaw() {
    let at = |file| json!({"vulnerability": "SQL injection", "cwe": 89, "file": file, "line": 1});
    let server = Server::new(move |request, _| match prompt(request).contains("edited") {
        true => saying(json!({"findings": []})),
        false => saying(json!({"findings": [at("a.py"), at("b.py")]})),
    });
    let project = Project::empty();
    project.write("data/shop/a.py", "run(a)\n");
    project.write("data/shop/b.py", "run(b)\n");
    project.write("data/projects.csv", "id,path\nshop,shop\n");
    let labels = "id,project,file,lines,vulnerable,cwe\na,shop,a.py,1,1,89\nb,shop,b.py,1,1,89\n";
    project.write("data/cases.csv", labels);
    project.configure(&server, "strategy: whole", "");
    project.edit("eval.yaml", "cases.csv", "data");
    project.ok("run --record --out old");
    commit(&project);
    project.write("data/shop/b.py", "run(b)\nedited()\n");
    for earlier in ["main", "old"] {
        project.ok(&format!("run --record --against {earlier}"));
        assert_eq!(lists(&project), json!([["a"], [], [], [], ["b"]]), "{earlier}");
    }
}

#[test]
fn projects_that_git_does_not_hold_are_taken_as_they_are_today() {
    let finding = json!({"findings": [{"file": "a.py", "line": 1, "cwe": 89}]});
    for (projects, is_submodule) in [("repos/*", false), ("repos/shop", false), ("repos/*", true)] {
        let project = Project::empty();
        project.write("repos/shop/a.py", "flaw(0)\n");
        project.write("cases.csv", "id,project,file,lines,vulnerable,cwe\nc,shop,a.py,1,1,89\n");
        project.write("shop.json", finding.to_string());
        let dataset = format!("dataset: {{projects: '{projects}', labels: cases.csv}}\n");
        project.write("eval.yaml", dataset + "results: [{name: s, path: shop.json}]");
        match is_submodule {
            true => drop(["init", "add .", "commit -m a"].map(|it| project.git("repos/shop", it))),
            false => project.write("repos/.gitignore", "*"),
        }
        commit(&project);
        project.write("shop.json", r#"{"findings": []}"#);
        project.ok("run --against main").prints("s: 1 flaw lost");
    }
}

#[test]
fn a_flaw_is_lost_with_its_verified_fix_and_one_that_nothing_can_judge_is_left_out() {
    let project = Project::empty();
    project.ok("init --example fixes");
    // Every project but `users` keeps the commands whose results the example has recorded.
    project.edit("eval.yaml", "  build:", "  # build:");
    project.edit("eval.yaml", "  test:", "  # test:");
    let with_commands = |row: &str| match row {
        "id,path" => "id,path,build,test\n".to_owned(),
        _ if row.starts_with("users") => format!("{row},,\n"),
        _ => format!("{row},python3 -m py_compile {{file}},python3 junit.py {{report}}\n"),
    };
    let projects: String = project.read("pairs/projects.csv").lines().map(with_commands).collect();
    project.write("pairs/projects.csv", projects);
    project.ok("run --out old");
    commit(&project);

    let gate = "expect: [{scanner: careful, metric: against.lost, max: 0}]\nresults:";
    project.edit("eval.yaml", "results:", gate);
    project.ok("run --against main").prints("careful: no change on 3 cases.\n");

    let [careful, hasty] = ["patches/careful/page.diff", "patches/hasty/page.diff"];
    let (good, bad) = (project.read(careful), project.read(hasty));
    project.write(careful, bad);
    project.write(hasty, good);
    for earlier in ["main", "old"] {
        let run = project.run(&format!("run --against {earlier}")).exits(4);
        run.prints("against.lost is 1").prints("hasty: 0 flaws lost, 1 gained");
        assert_eq!(lists(&project), json!([["page"], [], [], [], []]), "{earlier}");
    }
}

#[test]
fn in_triage_a_flaw_is_lost_with_its_last_alert_and_a_tie_keeps_an_alert() {
    let server = Server::new(|request, number| {
        let text = prompt(request);
        let keeps = match text.lines().next().unwrap() {
            "keep all" => true,
            "keep one" => text.contains("second alert"),
            "waver" => number % 2 == 0,
            _ => false,
        };
        saying(json!({"comment": "", "vulnerability_found": keeps}))
    });
    let project = Project::empty();
    project.write("cases.csv", "id,file,vulnerable,cwe\na,a.py,1,89\nb,b.py,0,89\n");
    project.write("a.py", "run(q)\nrun(q + q)\n");
    project.write("b.py", "run(1)\n");
    let alert = |(file, line, message)| {
        let place = json!({"artifactLocation": {"uri": file}, "region": {"startLine": line}});
        json!({
            "ruleId": "sql",
            "message": {"text": message},
            "properties": {"tags": ["CWE-89"]},
            "locations": [{"physicalLocation": place}],
        })
    };
    let alerts = [("a.py", 1, "first alert"), ("a.py", 2, "second alert"), ("b.py", 1, "third")];
    let run = json!({"tool": {"driver": {"name": "Lint"}}, "results": alerts.map(alert)});
    project.write("lint.sarif", json!({"version": "2.1.0", "runs": [run]}).to_string());
    project.configure(&server, "", "prompt: p.jinja\nsamples: 2\nconcurrency: 1");
    project.edit("eval.yaml", "cases.csv", "{path: cases.csv, alerts: lint.sarif}");
    let ask = |order: &str| {
        project.write("p.jinja", format!("{order}\n{{{{ alert.message }}}}\n{{{{ code }}}}"));
    };
    ask("keep all");
    project.ok("run --record --out old");
    commit(&project);

    for (order, lost, cleared) in [("keep one", 0, 1), ("keep none", 1, 1), ("waver", 0, 0)] {
        ask(order);
        for earlier in ["main", "old"] {
            project.ok(&format!("run --record --against {earlier}"));
            let changes = project.scanner()["against"].take();
            let counts = ["compared", "lost", "cleared"].map(|count| &changes[count]);
            assert_eq!(counts, [3, lost, cleared], "{order}, against {earlier}");
        }
    }
}

#[test]
fn a_gate_on_a_vote_fails_where_its_scanner_lacks_answers() {
    let (server, project) = (Server::oracle(), Project::with_cases(4));
    let gates = "[{scanner: m@vote, metric: any.tpr, min: 0}, \
                 {scanner: m@vote, metric: against.lost, max: 0}]";
    project.configure(&server, "", &format!("samples: 3\nvote: true\nexpect: {gates}"));
    let passed = |command: &str| {
        project.run(command);
        [0, 1].map(|gate| project.summary()["gates"][gate]["passed"].clone())
    };
    project.run("run --record --limit 2");
    assert_eq!(passed("run"), [false, false]);
    project.copy(&project.path("results"), "part");
    assert_eq!(passed("run --record --against part"), [true, false]);
    project.copy(&project.path("results"), "whole");
    assert_eq!(passed("run --against whole"), [true, true]);
}

/// A complete project with two flaws, scored into `old`. The log has a false alarm in each file.
fn with_false_alarms() -> Project {
    let project = Project::empty();
    project.write("data/shop/a.py", "pass\n".repeat(99));
    project.write("data/shop/b.py", "pass\n".repeat(99));
    project.write("data/projects.csv", "id,path,complete\nshop,shop,true\n");
    let labels = "id,project,file,lines,vulnerable,cwe\nx,shop,a.py,10,1,89\ny,shop,a.py,25,1,79\n";
    project.write("data/cases.csv", labels);
    project.write("eval.yaml", "dataset: data\nresults: [{name: s, path: log.csv}]\n");
    project.write("log.csv", "file,line,cwe\na.py,10,89\na.py,40,22\nb.py,60,79\n");
    project.ok("run --out old");
    project
}

#[test]
fn a_choice_of_weaknesses_neither_adds_nor_clears_a_false_alarm() {
    let project = with_false_alarms();
    project.ok("run --category sqli --out sqli");
    for arguments in ["--against old --category sqli", "--against sqli"] {
        project.ok(&format!("run {arguments}"));
        assert_eq!(lists(&project), json!([[], [], [], [], []]), "{arguments}");
    }
}

#[test]
fn a_false_alarm_that_an_edit_moved_is_not_new() {
    let project = with_false_alarms();
    project.edit("log.csv", "b.py,60,79", "b.py,69,79\nb.py,5,78");
    project.ok("run --against old");
    let new = ["shop:b.py:5:78", "shop:b.py:69:79"];
    assert_eq!(lists(&project), json!([[], [], new, ["shop:b.py:60:79"], []]));

    project.write("data/shop/b.py", "more()\n".repeat(9) + &"pass\n".repeat(99));
    project.ok("run --against old");
    assert_eq!(lists(&project), json!([[], [], ["shop:b.py:5:78"], [], []]));
}
