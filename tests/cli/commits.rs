//! `cases from-commits`, on repositories that the tests make.

use std::collections::BTreeMap;

use serde_json::json;

use crate::server::*;
use crate::support::*;

const FLAWED: &str = "import os\n\n\ndef ping(host):\n    os.system('ping ' + host)\n";
const FIXED: &str =
    "import os\nimport shlex\n\n\ndef ping(host):\n    os.system('ping ' + shlex.quote(host))\n";

fn commit(project: &Project, files: &[(&str, &str)]) -> String {
    files.iter().for_each(|(path, text)| project.write(&format!("shop/{path}"), text));
    project.git("shop", "add --all");
    project.git("shop", "commit --message ==Change");
    project.git("shop", "rev-parse HEAD")
}

/// A repository with a root commit, and that commit's hash.
fn shop() -> (Project, String) {
    let project = Project::empty();
    project.write("shop/CHANGELOG.md", "Nothing yet.\n");
    project.git("shop", "init --initial-branch main");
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
    let untouched =
        project.git("shop", "status --porcelain --branch") + &project.git("shop", "count-objects");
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
        project.git("shop", "status --porcelain --branch") + &project.git("shop", "count-objects"),
        untouched
    );
}

#[test]
fn merges_renames_deletions_and_urls_work() {
    let (project, _) = shop();
    let padding: String = (0..20).map(|n| format!("n{n} = {n}\n")).collect();
    commit(&project, &[("net.py", &format!("{FLAWED}{padding}")), ("=old.py", "eval(x)\n")]);
    project.git("shop", "switch --create side");
    project.git("shop", "mv net.py ping.py");
    commit(&project, &[("ping.py", &format!("{FIXED}{padding}"))]);
    project.git("shop", "switch main");
    commit(&project, &[("other.py", "a = 1\n")]);
    project.git("shop", "merge side --message Merge");
    let merge = project.git("shop", "rev-parse HEAD");
    project.git("shop", "rm =old.py");
    commit(&project, &[]);
    project.git("shop", "tag v2");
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
    project.git(
        "shop",
        &format!("clone --depth=1 file://{} ../shallow", project.path("shop").display()),
    );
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
fn tables_that_nobody_edited_are_replaced() {
    let (project, _) = shop();
    commit(&project, &[("net.py", FIXED)]);
    for id in ["first", "second"] {
        project.write("fixes.csv", format!("git,commit,id\nshop,main,{id}\n"));
        project.ok("cases from-commits fixes.csv --out out");
        assert!(places(&project)[0].starts_with(id));
    }
}

#[test]
fn new_fixes_are_added_to_corrected_tables_and_deleted_ones_stay_away() {
    let (project, _) = shop();
    commit(&project, &[("b.py", FLAWED), ("c.py", FLAWED)]);
    let row = |id| format!("shop,{},{id}\n", commit(&project, &[(&format!("{id}.py"), FIXED)]));
    let [net, b, c] = ["net", "b", "c"].map(row);
    // A second table adds to the first, though nobody has corrected it.
    for rows in [&net, &b] {
        project.write("fixes.csv", format!("git,commit,id\n{rows}"));
        project.ok("cases from-commits fixes.csv --out out");
    }
    assert_eq!(places(&project).len(), 4);

    let corrected = "Our fixes\r\nProject;ID;File;Lines;Vulnerable;Note\r\n\
                     net-before;n;net.py;5;yes;mine\r\n";
    project.write("out/cases.csv", corrected);
    let projects = project.read("out/projects.csv");
    project.write("out/projects.csv", &projects[..projects.find("b-before").unwrap()]);
    project.write("fixes.csv", format!("git,commit,id\n{net}{b}{c}"));
    project.ok("cases from-commits fixes.csv --out out").says("2 fixes imported before");
    let expected = corrected.replace("Note", "Note;pair;date;subject")
        + "c-before;c-before;c.py;4-5;true;;c;2026-06-01;'==Change\r\n\
           c-after;c-after;c.py;5-6;false;;c;2026-06-01;'==Change\r\n";
    assert_eq!(project.read("out/cases.csv"), expected);
    project.ok("cases check out").prints("3 cases").prints("4 projects");

    let before = project.files("out");
    project.ok("cases from-commits fixes.csv --out out").says("nothing was written");
    assert_eq!(project.files("out"), before);
}

#[test]
fn a_fix_in_steps_is_one_pair_and_its_middle_is_never_safe() {
    let (project, _) = shop();
    let other = |n| format!("\n\ndef other():\n    return {n}\n");
    let half = FLAWED.replace("+ host", "+ host.strip()");
    let root = commit(&project, &[("net.py", &(FLAWED.to_owned() + &other(1)))]);
    let first = commit(&project, &[("net.py", &(half.clone() + &other(1)))]);
    commit(&project, &[("net.py", &(half + &other(2)))]);
    let last = commit(&project, &[("net.py", &(FIXED.to_owned() + &other(2)))]);
    project.git("shop", &format!("switch --detach {root}"));
    let backport = commit(&project, &[("net.py", FIXED)]);
    let import = |rows: String| {
        std::fs::remove_dir_all(project.path("out")).ok();
        project.write("fixes.csv", format!("git,commit,id,cwe\n{rows}"));
        project.run("cases from-commits fixes.csv --out out")
    };
    for rows in [
        format!("shop,{last},,78\nshop,{first},,78\n"),
        format!("shop,{first},a,78\nshop,{last},a,78\n"),
        format!("shop,{last} {first},,78\n"),
    ] {
        import(rows).exits(0).prints(&format!("commits  {} {}", &first[..7], &last[..7]));
        let revs: Vec<_> =
            table(&project, "out/projects.csv").iter().map(|p| p["rev"].clone()).collect();
        assert_eq!(revs, [&*root, &*last]);
        // `other` changed between the steps, and is no part of the fix.
        assert!(places(&project)[0].ends_with("-before net.py:4-5"), "{:?}", places(&project));
    }
    import(format!("shop,{first},a,78\nshop,{last},b,78\n")).exits(0).says("b fixes the code that");
    assert_eq!(
        places(&project),
        ["a-before net.py:4-5", "b-before net.py:4-5", "b-after net.py:5-6"]
    );
    import(format!("shop,{last} {backport},a,78\n")).exits(3).says("on different branches");
}

#[cfg(unix)]
#[test]
fn an_address_is_enough_and_both_sides_share_their_files_in_the_cache() {
    use std::os::unix::fs::MetadataExt;
    let (project, root) = shop();
    let fix = commit(&project, &[("net.py", FIXED)]);
    project.write("home/.gitconfig", "[safe]\nbareRepository = explicit\n");
    let url = format!("file://{}", project.path("shop").display());
    for hash in [&fix, &fix[..8]] {
        project.write("fixes.csv", format!("commit,cwe\n{url}/commit/{hash}.patch,78\n"));
        for command in ["cases from-commits fixes.csv --out out", "cases check out"] {
            Run::of(project.command(command).env("HOME", project.path("home"))).exits(0);
        }
    }
    let inode = |rev, file| project.path(&format!("cache/{rev}/{file}")).metadata().unwrap().ino();
    assert_eq!(inode(&root, "CHANGELOG.md"), inode(&fix, "CHANGELOG.md"));
    assert_eq!(project.read(&format!("cache/{fix}/net.py")), FIXED);
}
