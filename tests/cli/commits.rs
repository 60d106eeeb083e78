//! `cases from-commits`, on repositories that the tests make.

use std::collections::BTreeMap;

use serde_json::json;

use crate::server::*;
use crate::support::*;

const FLAWED: &str = "import os\n\n\ndef ping(host):\n    os.system('ping ' + host)\n";
const FIXED: &str =
    "import os\nimport shlex\n\n\ndef ping(host):\n    os.system('ping ' + shlex.quote(host))\n";

fn git(project: &Project, arguments: &str) -> String {
    let mut git = project.program("git");
    git.args(["-c", "user.name=t", "-c", "user.email=t@localhost", "-C", "shop"]);
    git.env("GIT_CONFIG_GLOBAL", project.path("none")).args(arguments.split(' '));
    git.env("GIT_AUTHOR_DATE", "2026-06-01T23:30:00-0500");
    git.env("GIT_COMMITTER_DATE", "2026-07-01T12:00:00Z");
    Run::of(&mut git).exits(0).stdout.trim().to_owned()
}

fn commit(project: &Project, files: &[(&str, &str)]) -> String {
    files.iter().for_each(|(path, text)| project.write(&format!("shop/{path}"), text));
    git(project, "add --all");
    git(project, "commit --message ==Change");
    git(project, "rev-parse HEAD")
}

/// A repository with a root commit, and that commit's hash.
fn shop() -> (Project, String) {
    let project = Project::empty();
    project.write("shop/CHANGELOG.md", "Nothing yet.\n");
    git(&project, "init --initial-branch main");
    let root = commit(&project, &[("net.py", FLAWED), ("tests/test_old.py", "kept = 1\n")]);
    (project, root)
}

fn table(project: &Project, name: &str) -> Vec<BTreeMap<String, String>> {
    let mut reader = csv::Reader::from_path(project.path(name)).unwrap();
    reader.deserialize().map(Result::unwrap).collect()
}

/// Each case as `id file:lines also`.
fn places(project: &Project) -> Vec<String> {
    let place = |row: BTreeMap<String, String>| {
        format!("{} {}:{} {}", row["id"], row["file"], row["lines"], row["also"]).trim().to_owned()
    };
    table(project, "out/cases.csv").into_iter().map(place).collect()
}

#[test]
fn a_fix_becomes_a_pair_that_a_model_is_scored_on() {
    let (project, root) = shop();
    let fix = commit(
        &project,
        &[
            ("net.py", &format!("# giveaway\n{FIXED}")),
            ("CHANGELOG.md", "giveaway\n"),
            ("tests/test_[a];b.py", "giveaway = 1\n"),
            ("package.json", "{}"),
            ("logo.png", "\0"),
        ],
    );
    project.write("fixes.csv", format!("git;commit;id;cwe;Team\nshop;{};ping;78;web\n", &fix[..8]));
    let untouched = git(&project, "status --porcelain --branch") + &git(&project, "count-objects");
    let run = project.ok("cases from-commits fixes.csv --out out");
    assert_eq!(
        run.stdout,
        "ping  2026-06-01  CWE-78  ==Change\n  place    net.py:4-5 → 6-7  ping\n  \
         hidden   CHANGELOG.md\n  hidden   tests/test_[a];b.py\n  \
         ignored  logo.png (new file)\n  ignored  package.json (manifest)\n\n"
    );
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
    assert_eq!(
        project.read("out/cases.csv"),
        "id,project,vulnerable,cwe,file,lines,also,pair,date,subject,team\n\
         ping-before,ping-before,true,CWE-78,net.py,4-5,,ping,2026-06-01,'==Change,web\n\
         ping-after,ping-after,false,CWE-78,net.py,6-7,,ping,2026-06-01,'==Change,web\n"
    );
    let projects = table(&project, "out/projects.csv");
    let cells = [&projects[0]["git"], &projects[0]["rev"], &projects[1]["rev"]];
    assert_eq!(cells, ["../shop", &root, &fix]);

    // The model reports the same line on both sides: a hit, and a false alarm.
    let server = Server::new(|request, _| {
        let prompt = prompt(request);
        assert!(prompt.contains("kept = 1") && !prompt.contains("giveaway"), "{prompt}");
        saying(json!({"findings": [{"cwe": 78, "file": "net.py", "line": 5}]}))
    });
    project.configure(&server, "strategy: whole", "");
    let dataset = "{path: out, view: blind, where: 'date >= \"2026-06-01\"'}";
    project.edit("eval.yaml", "cases.csv", dataset);
    project.ok("run --record");
    assert_eq!(matrix(&project.scanner()["typed"]), [1, 0, 1, 0]);
    assert_eq!(
        git(&project, "status --porcelain --branch") + &git(&project, "count-objects"),
        untouched
    );
}

#[test]
fn merges_renames_deletions_and_urls_work() {
    let (project, _) = shop();
    let padding: String = (0..20).map(|n| format!("n{n} = {n}\n")).collect();
    commit(&project, &[("net.py", &format!("{FLAWED}{padding}")), ("=old.py", "eval(x)\n")]);
    git(&project, "switch --create side");
    git(&project, "mv net.py ping.py");
    commit(&project, &[("ping.py", &format!("{FIXED}{padding}"))]);
    git(&project, "switch main");
    commit(&project, &[("other.py", "a = 1\n")]);
    git(&project, "merge side --message Merge");
    let merge = git(&project, "rev-parse HEAD");
    git(&project, "rm =old.py");
    commit(&project, &[]);
    git(&project, "tag v2");
    let url = format!("file://{}", project.path("shop").display());
    project.write("fixes.csv", format!("git,commit,id\n{url},{merge},a\n{url},v2,b\n"));
    project.ok("cases from-commits fixes.csv --out out").says("no CWE").says("has no safe twin");
    assert_eq!(
        places(&project),
        ["a-before net.py:4-5", "a-after ping.py:5-6", "b-before ./=old.py:"]
    );
    project.ok("cases check out");
}

#[test]
fn weak_labels_are_warned_of() {
    let (project, _) = shop();
    let all = |text| ["a.py", "b.py", "c.py", "d.py", "app.conf"].map(|path| (path, text));
    commit(&project, &all("a = 1\n"));
    let commits = [
        commit(&project, &all("a = 2\n")),
        commit(&project, &[("app.conf", "a = 3\n"), ("a.py", "a  =  2  # Safe.\n")]),
        commit(&project, &[("README.md", "Safe.\n")]),
    ];
    let rows: String =
        commits.iter().zip(["a", "b", "c"]).map(|(c, id)| format!("shop,{c},{id},78\n")).collect();
    project.write("fixes.csv", format!("git,commit,id,cwe\n{rows}"));
    (project.ok("cases from-commits fixes.csv --out out"))
        .says("fixes.csv:2: a: its places are in 4 files")
        .says("fixes.csv:3: b: no source changed, so")
        .says("fixes.csv:4: c: no source changed that the flaw could have been in");
    let expected =
        ["a-after a.py:1 b.py:1;c.py:1;d.py:1", "b-before app.conf:1", "b-after app.conf:1"];
    assert_eq!(places(&project)[1..], expected);
}

#[test]
fn each_bad_row_is_named_and_the_others_are_written() {
    let (project, root) = shop();
    let fix = commit(&project, &[("net.py", FIXED)]);
    git(&project, &format!("clone --depth=1 file://{} ../shallow", project.path("shop").display()));
    let gone = format!("file://{}", project.path("gone").display());
    let rows = [
        ("shop", &*fix, ""),
        ("shop", &"1".repeat(40), "the repository has no commit"),
        ("shop", &root, &format!("{root} is a root commit")),
        ("shallow", &fix, &format!("the parent of {fix} is missing: this is a shallow clone")),
        ("shallow", &root, &format!("the repository has no commit \"{root}\": this is a shallow")),
        (&gone, &fix, "cannot fetch commit"),
        ("shoq", &fix, "./shoq does not exist; did you mean \"shop\"?"),
        ("shop/tests", &fix, "not a git repository"),
        ("--upload-pack=touch marker:", &fix, "\"git\" is"),
        ("shop", "--output=marker", "\"commit\" is"),
        ("shop", "main", &format!("\"shop-{}\" is on line 2 already", &fix[..7])),
    ];
    let lines: String = rows.iter().map(|(git, commit, _)| format!("{git},{commit}\n")).collect();
    project.write("fixes.csv", format!("git,commit\n{lines}"));
    let mut run = project.run("cases from-commits fixes.csv --out out").exits(3);
    for ((.., cause), line) in rows.iter().zip(2..).skip(1) {
        run = run.says(&format!("error: fixes.csv:{line}: {cause}"));
    }
    assert_eq!(places(&project).len(), 2);
    assert!(!project.path("marker").exists() && !project.path("shop/marker").exists());
}

#[test]
fn only_tables_that_nobody_edited_are_replaced() {
    let (project, _) = shop();
    commit(&project, &[("net.py", FIXED)]);
    for id in ["first", "second"] {
        project.write("fixes.csv", format!("git,commit,id\nshop,main,{id}\n"));
        project.ok("cases from-commits fixes.csv --out out");
        assert!(places(&project)[0].starts_with(id));
    }
    project.edit("out/cases.csv", "4-5", "5");
    let edited = project.files("out");
    let run = project.run("cases from-commits fixes.csv --out out");
    run.exits(2).says("cases.csv: it has been edited");
    assert_eq!(project.files("out"), edited);
}
