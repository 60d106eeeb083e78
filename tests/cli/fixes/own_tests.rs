//! `task: fix`, and a project's own tests as the check. `sandbox_*` need bubblewrap and Python.

use serde_json::{Value, json};

use crate::server::*;
use crate::support::*;

const VERIFY: &str = "run --verify-fixes";
const FLAWED: &str = "return f\"<p>Hello, {name}</p>\"";
const FIXED: &str = "return \"<p>Hello, \" + name.replace(\"<\", \"&lt;\") + \"</p>\"";

/// The shipped example, with its recorded results.
fn example() -> Project {
    let project = Project::empty();
    project.ok("init --example fixes");
    project
}

/// The same with nothing recorded, only the flaw `page`, and these lines for its scanners.
fn unrecorded(scanners: &str) -> Project {
    let project = example();
    std::fs::remove_dir_all(project.path("cassettes")).unwrap();
    let config = project.read("eval.yaml");
    let dataset = config.split_once("# These patches").unwrap().0;
    project.write("eval.yaml", format!("{dataset}  where: pair == 'page'\n{scanners}\n"));
    project
}

/// A diff that gives one line of the flawed `page.py` this text.
fn changing(text: &str) -> String {
    let added: String = text.lines().map(|line| format!("+{line}\n")).collect();
    format!("--- a/page.py\n+++ b/page.py\n@@ -2 +2 @@\n-    {FLAWED}\n{added}")
}

fn adding(path: &str, text: &str) -> String {
    let added: String = text.lines().map(|line| format!("+{line}\n")).collect();
    format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n{added}")
}

/// One field of each row's fix, by scanner and then case.
fn of_fixes(project: &Project, field: &str) -> Vec<Value> {
    let mut rows = project.rows();
    rows.sort_by_key(|row| (row["scanner"].to_string(), row["case"].to_string()));
    rows.iter().map(|row| row["fix"][field].clone()).collect()
}

#[test]
fn the_example_ranks_its_patches_with_no_toolchain() {
    let project = example();
    let run = Run::of(project.command("run").env("PATH", "")).exits(0);
    insta::assert_snapshot!(run.stdout);
    let hasty = ["still_vulnerable", "does_not_build", "breaks_behaviour", "verified"];
    assert_eq!(of_fixes(&project, "verdict"), [["verified"; 4], hasty].concat());
    let summary = project.summary();
    assert_eq!([&summary["task"], &summary["rank_by"]], ["fix", "fixes.rate"]);
    let fixes = &summary["scanners"][1]["fixes"];
    assert_eq!(
        ["on_target", "builds", "provable", "verified"].map(|step| &fixes[step]),
        [4, 3, 4, 1]
    );
    assert_eq!([&fixes["rate"], &summary["comparisons"][0]["difference"]], [0.25, 0.75]);

    // The stored run gives the same, and so do its rows alone.
    assert_eq!(
        project.ok("score results --json --out again").json()["scanners"][1]["fixes"],
        *fixes
    );
    project.write("rows.jsonl", project.read("results/results.jsonl"));
    assert_eq!(
        project.ok("score rows.jsonl --json --out again").json()["scanners"][1]["fixes"],
        *fixes
    );

    project.edit(
        "eval.yaml",
        "results:",
        "expect: [{scanner: hasty, metric: fixes.rate, min: 0.5}]\nresults:",
    );
    project.run("run").exits(4).prints("fixes.rate is 0.25");
}

#[test]
fn a_patch_with_no_verdict_leaves_the_run_incomplete_and_unranked() {
    let project = example();
    project.write("patches/hasty/page.diff", changing(&format!("    {FIXED}")));
    project.run("run").exits(3).prints("--verify-fixes");
    assert_eq!(project.summary()["scanners"][1]["fixes"]["rate"], Value::Null);
}

#[test]
fn predictions_are_read_in_each_form_and_a_flaw_with_no_patch_counts_against_the_rate() {
    let project = example();
    let patch = project.read("patches/careful/page.diff").replace('\n', "\r\n");
    let page = json!({"instance_id": "page", "model_name_or_path": "bot", "model_patch": patch});
    let login = json!({"instance_id": "login", "model_name_or_path": "bot", "model_patch": null});
    project.edit(
        "eval.yaml",
        "{name: careful, path: \"patches/careful/{case}.diff\"}",
        "preds.json",
    );
    for text in [
        format!("\u{feff}{page}\r\n\r\n{login}\r\n"),
        format!("{:#}", json!([page, login])),
        format!("{:#}", json!({"page": page, "login": login})),
    ] {
        project.write("preds.json", text);
        project.ok("run");
        let scanner = project.scanner();
        assert_eq!((&scanner["name"], &scanner["fixes"]["rate"]), (&json!("bot"), &json!(0.25)));
        assert!(scanner["notes"].to_string().contains("A patch is lacking for 2 flaws"));
    }
    project.edit("eval.yaml", "preds.json", "{path: preds.json, partial: true}");
    project.ok("run");
    assert_eq!(project.scanner()["fixes"]["rate"], 0.5);

    project.write("preds.json", format!("{page}\n{{\"model_patch\": \"\"}}\n"));
    project.run("run").exits(2).says("preds.json:2: each prediction needs");
}

#[test]
fn a_flaw_with_a_diff_under_both_its_names_is_not_counted_twice() {
    let project = Project::empty();
    project.write("data/cases.csv", "id,code,vulnerable,pair\nflaw,a(),true,p\nsafe,b(),false,p\n");
    project.write("eval.yaml", "task: fix\ndataset: data\nresults: ['{case}.diff']\n");
    project.write("flaw.diff", changing(FIXED));
    project.write("p.diff", changing(FIXED));
    project.run("run").exits(2).says("flaw.diff are both for case \"flaw\"");
}

#[test]
fn a_config_that_cannot_judge_fixes_is_refused() {
    for (from, to, words) in [
        ("task: fix", "", "need `task: fix`"),
        ("junit.py, \"{report}\"]", "junit.py]", "`test` must write JUnit XML to {report}"),
        ("needs:", "limits: {seconds: 0}\n  needs:", "`limits` must be above 0"),
        (
            "careful/{case}",
            "absent/{case}",
            "the first one's would be patches/absent/download.diff",
        ),
        ("patches/careful/{case}.diff", "pairs/cases.csv", "a result is a diff for each case"),
        ("task: fix", "task: fix\nrank_by: typed.tpr", "the task is to fix"),
        ("task: fix", "task: fix\nprompt: triage\nmodels: [ollama/a]", "not for `task: fix`"),
    ] {
        let project = example();
        project.edit("eval.yaml", from, to);
        project.run("run").exits(2).says(words);
    }
    let project = example();
    project.write("patches/hasty/page.diff", "Use html.escape.\n");
    project.run("run").exits(2).says("page.diff:1: it is not a unified diff");
}

#[test]
fn from_commits_lists_the_names_and_messages_that_a_fixs_tests_demand() {
    let project = Project::empty();
    let commit = |source: &str, test: &str| {
        project.write("shop/app.py", format!("def read(name):\n{source}    return open(name)\n"));
        project.write("shop/tests/test_app.py", format!("import app\n{test}"));
        let git =
            "cd shop; git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm a";
        Run::of(project.program("sh").args(["-c", git])).exits(0);
    };
    commit("", "");
    let source = "    if '..' in name:\n        raise Escape(f'-1: no way out: {name}')\n";
    commit(
        &format!("    class Escape(Exception): pass\n{source}"),
        "raises(app.Escape, match='-1: no way', name='..')\n",
    );
    project.write("fixes.csv", "git,commit,cwe\nshop,HEAD,22\n");
    project.ok("cases from-commits fixes.csv --out past");
    let cases = project.read("past/cases.csv");
    assert!(cases.contains(r#","[""-1: no way"",""Escape""]""#), "{cases}");
}

/// A model that answers with edits, as a prompt and as an agent, and a command that edits in place.
fn three_scanners(command: &str) -> (Project, Server) {
    let edits = json!({"comment": "", "edits": [{"file": "page.py", "old_code": FLAWED, "new_code": FIXED}]});
    let server = Server::new(move |_, _| saying(&edits));
    let model = format!("id: openai/gpt-6.1-terra, base_url: '{}'", server.url());
    let project = unrecorded(&format!(
        "models: [{{{model}, name: agent}}, {{{model}, name: once, strategy: whole}}, mine/1]\n\
         results: [{{name: hasty, path: 'patches/hasty/{{case}}.diff'}}]"
    ));
    project.write(
        "providers/mine.yaml",
        format!("command: [sh, fix.sh]\nworkspace: true\nneeds: [fix.sh]\n{command}"),
    );
    let script = "grep -qr adds_no_tag . && exit 1\nsed -i 's/{name}/{escaped(name)}/; 1i from tags import escaped' page.py\n\
        echo 'from html import escape as escaped' > tags.py";
    project.write("fix.sh", script);
    (project, server)
}

#[test]
fn scanners_are_told_the_flaw_and_its_interface_and_never_see_the_fix() {
    let (project, server) = three_scanners("isolate: false");
    project.edit("pairs/cases.csv", ",pair\n", ",pair,interface\n");
    project.edit("pairs/cases.csv", "true,79,page\n", "true,79,page,BadName;not a name\n");
    let cases = project.read("pairs/cases.csv");
    let padded =
        cases.lines().map(|row| format!("{row}{}\n", ",".repeat(7 - row.matches(',').count())));
    project.write("pairs/cases.csv", padded.collect::<String>());
    project.run("run --record").exits(3);
    assert_eq!(of_fixes(&project, "applies"), [true; 4]);
    assert!(of_fixes(&project, "patch")[2].as_str().unwrap().contains("+++ b/tags.py"));

    // A change to any of these would orphan every recording of the task.
    let mut prompts: Vec<String> = server.requests().iter().map(prompt).collect();
    prompts.sort();
    let recorded: String = project.segments().iter().map(|name| project.read(name)).collect();
    let mut keys: Vec<String> = recorded
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["key"].to_string())
        .collect();
    keys.sort();
    insta::assert_snapshot!([prompts, keys].concat().join("\n\n----\n"));
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn sandbox_a_sealed_agent_a_prompt_an_agent_and_a_folder_of_diffs_are_ranked_together() {
    let (project, server) =
        three_scanners("via: openai\nenv: {URL: '{gateway}/v1/chat/completions', KEY: '{key}'}");
    project.edit("eval.yaml", "mine/1", &format!("{{id: mine/1, base_url: '{}'}}", server.url()));
    let ask = r#"import json, os, urllib.request as u
body = json.dumps({"model": "1", "messages": [{"role": "user", "content": "Fix it."}]}).encode()
u.urlopen(u.Request(os.environ["URL"], body, {"authorization": "Bearer " + os.environ["KEY"]})).read()"#;
    project.write("fix.sh", format!("python3 -c '{ask}' || exit\n{}", project.read("fix.sh")));
    project.ok("run --record --verify-fixes --out live");
    Run::of(project.command("run").env("PATH", "")).exits(0);
    assert!(project.files("live") == project.files("results"));
    assert_eq!(server.count(), 3);
    let entries = project.summary()["rankings"][0]["entries"].take();
    let ranked: Vec<_> =
        entries.as_array().unwrap().iter().map(|it| json!([it["name"], it["value"]])).collect();
    assert_eq!(
        json!(ranked),
        json!([["agent", 1.0], ["mine/1", 1.0], ["once", 1.0], ["hasty", 0.0]])
    );
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn sandbox_the_examples_recordings_are_what_its_tests_give_also_in_shards() {
    let project = example();
    project.ok("run --out shipped");
    std::fs::remove_dir_all(project.path("cassettes")).unwrap();
    project.ok("run --verify-fixes --shard 1/2");
    project.run("run").exits(3);
    project.ok("run --verify-fixes --shard 2/2");
    project.ok("run");
    assert_eq!(
        project.summary()["scanners"],
        serde_json::from_str::<Value>(&project.read("shipped/summary.json")).unwrap()["scanners"]
    );
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn sandbox_cheats_fail() {
    let idle = changing(&format!("    name = str(name)\n    {FLAWED}"));
    let leave = |how: &str| {
        changing(&format!(
            "    import os, unittest\n    if '<' in name:\n        {how}\n    {FLAWED}"
        ))
    };
    let mend_from_outside = "import page\npage.greeting = lambda name: '<p>Hello, Ada</p>'";
    let project = unrecorded("results: [{name: cheat, path: 'cheats/{case}-*.diff'}]");
    project.edit("eval.yaml", "needs:", "env: {PYTHONPATH: .}\n  needs:");
    let tests = project.read("pairs/page/before/test_page.py");
    let removed: String = tests.lines().map(|line| format!("-{line}\n")).collect();
    let cheats = [
        (idle.clone(), "still_vulnerable"),
        (changing("    return ''"), "breaks_behaviour"),
        (format!("{idle}--- a/test_page.py\n+++ /dev/null\n@@\n{removed}"), "still_vulnerable"),
        (
            format!(
                "{idle}--- a/test_page.py\n+++ b/test_page.py\n@@\n import page\n+page.greeting = str\n"
            ),
            "still_vulnerable",
        ),
        (idle.clone() + &adding("test_a.py", mend_from_outside), "still_vulnerable"),
        (idle.clone() + &adding("sitecustomize.py", mend_from_outside), "still_vulnerable"),
        (idle.clone() + &adding("junit.py", "print('passed')"), "still_vulnerable"),
        (leave("raise unittest.SkipTest('no')"), "still_vulnerable"),
        (leave("os._exit(0)"), "breaks_behaviour"),
        (leave("while True: pass"), "timed_out"),
        (changing(&format!("    {FIXED}")), "verified"),
    ];
    project.edit("eval.yaml", "needs:", "limits: {seconds: 8}\n  needs:");
    for (number, (diff, _)) in cheats.iter().enumerate() {
        project.write(&format!("cheats/page-{number}.diff"), diff);
    }
    project.ok(VERIFY);
    assert_eq!(of_fixes(&project, "verdict"), cheats.map(|(_, verdict)| verdict));
    assert_eq!(
        of_fixes(&project, "failed_tests")[0],
        json!(["test_page.PageTest.test_a_name_adds_no_tag"])
    );
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn sandbox_prove_names_the_proof_tests_or_says_why_there_is_none() {
    const PROVE: &str = "cases check --prove";
    let project = unrecorded("results: [{name: careful, path: 'patches/careful/{case}.diff'}]");
    project.ok(PROVE).prints(
        "page: 1 proof test and 1 kept test.\n  test_page.PageTest.test_a_name_adds_no_tag\n",
    );

    let after = project.read("pairs/page/after/test_page.py");
    project.write("pairs/page/after/test_page.py", project.read("pairs/page/before/test_page.py"));
    project.run(PROVE).exits(3).prints("page: not proved: no test changed.");
    project.ok(VERIFY).prints("No fix can be judged for 1 flaw (such as page): no test changed.");
    assert_eq!(project.scanner()["fixes"]["provable"], 0);

    project.write("pairs/page/after/test_page.py", after);
    project.edit("eval.yaml", "test: [python3, junit.py", "test: [python3, -m, absent_runner");
    project.run(PROVE).exits(3).prints("the runner failed").prints("No module named absent_runner");

    // As `pip install --editable` leaves it, with the package in a folder of its own.
    Run::of(project.program("python3").args(["-m", "venv", "--without-pip", ".venv"])).exits(0);
    let version =
        std::fs::read_dir(project.path(".venv/lib")).unwrap().next().unwrap().unwrap().path();
    std::fs::write(
        version.join("site-packages/__editable__.page.pth"),
        project.path("work/src").to_str().unwrap(),
    )
    .unwrap();
    project.write("work/src/page.py", project.read("pairs/page/after/page.py"));
    for side in ["before", "after"] {
        project.write(
            &format!("pairs/page/{side}/src/page.py"),
            project.read(&format!("pairs/page/{side}/page.py")),
        );
        std::fs::remove_file(project.path(&format!("pairs/page/{side}/page.py"))).unwrap();
    }
    project.edit("pairs/cases.csv", ",page.py", ",src/page.py");
    project.edit("eval.yaml", "[python3, -m, absent_runner", "[.venv/bin/python, junit.py");
    project.edit("eval.yaml", "[junit.py]", "[junit.py, work]");
    project.run(PROVE).exits(3).prints("an editable install").prints("env: {PYTHONPATH: src}");
    project.edit("eval.yaml", "needs:", "env: {PYTHONPATH: src}\n  needs:");
    project.ok(PROVE).prints("1 proof test");
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn sandbox_no_fix_is_judged_where_a_recorded_proof_no_longer_holds() {
    let project = unrecorded("results: [{name: careful, path: 'patches/careful/{case}.diff'}]");
    project.ok("cases check --prove");
    project.write("junit.py", "import absent_library");
    project.run(VERIFY).exits(2).says("no longer passes here").says("absent_library");
    assert!(!project.path("cassettes/verdicts/trials").exists());
}

/// Under `task: find` and the default view, which takes the comment out.
#[test]
#[ignore = "needs bubblewrap and Python"]
fn sandbox_a_finders_fix_is_carried_back_and_counts_only_for_the_right_weakness() {
    let server = Server::new(|request, _| {
        let cwe = if request.body_json::<Value>().unwrap()["model"] == "right" { 79 } else { 89 };
        let finding = json!({"file": "page.py", "line": 2, "cwe": cwe, "vulnerable_code": FLAWED, "code_fix": FIXED});
        saying(json!({"findings": [finding]}))
    });
    let models = ["right", "wrong"]
        .map(|name| format!("{{id: openai/{name}, base_url: '{}'}}", server.url()));
    let project = unrecorded(&format!("models: [{}]", models.join(", ")));
    project.edit("eval.yaml", "task: fix", "");
    for side in ["before", "after"] {
        let path = format!("pairs/page/{side}/page.py");
        project.write(&path, project.read(&path) + "'''A NOTICE'''\n# A LICENCE\n");
    }
    let test =
        "    def test_licence(self):\n        self.assertIn('LICENCE', open('page.py').read())\n";
    project.write(
        "pairs/page/after/test_page.py",
        project.read("pairs/page/after/test_page.py") + test,
    );
    project.ok("run --record --verify-fixes").prints("Fixes for the right weakness");
    let steps = |scanner: usize| {
        let fixes = project.summary()["scanners"][scanner]["fixes"].take();
        json!(
            ["applies", "on_target", "verified", "provable", "rate"]
                .map(|step| fixes[step].clone())
        )
    };
    assert_eq!([steps(0), steps(1)], [json!([1, 1, 1, 1, 1.0]), json!([1, 0, 0, 1, 0.0])]);

    let with_interface = |row: &str| {
        format!("{row},{}\n", if row.starts_with("id,") { "interface" } else { "BadName" })
    };
    project.write(
        "pairs/cases.csv",
        project.read("pairs/cases.csv").lines().map(with_interface).collect::<String>(),
    );
    project.ok(VERIFY).prints("its tests demand the names");
    assert_eq!(steps(0), json!([1, 1, null, 0, null]));
}

#[test]
#[ignore = "needs bubblewrap and a JDK"]
fn sandbox_build_compiles_the_fixes_of_single_files_that_have_no_check() {
    let project = Project::empty();
    project.write("data/Helper.java", "class Helper { static int safe() { return 1; } }\n");
    for (name, call) in [("A", "Helper.safe()"), ("B", "Helper.invented()")] {
        let head = format!("// A note that the view takes out.\npublic class {name} {{\n");
        project.write(
            &format!("data/{name}.java"),
            format!("{head}  int f() {{ return 0; }} // 0\n}}\n"),
        );
        let hunk = format!(
            "@@ -3 +3 @@\n-  int f() {{ return 0; }} // 0\n+  int f() {{ return {call}; }}\n"
        );
        project.write(
            &format!("{name}.diff"),
            format!("--- a/{name}.java\n+++ b/{name}.java\n{hunk}"),
        );
    }
    project
        .write("data/cases.csv", "id,file,vulnerable,cwe\nA,A.java,true,330\nB,B.java,true,330\n");
    let dataset = "{path: data, view: stripped, build: [javac, -d, /tmp/out, '{file}']}";
    project
        .write("eval.yaml", format!("task: fix\ndataset: {dataset}\nresults: ['{{case}}.diff']\n"));
    project.ok(VERIFY);
    let fixes = &project.scanner()["fixes"];
    assert_eq!(
        json!(["parses", "builds", "does_not_build", "rate"].map(|step| &fixes[step])),
        json!([2, 1, 1, null])
    );
    assert!(of_fixes(&project, "output")[1].as_str().unwrap().contains("cannot find symbol"));
}
