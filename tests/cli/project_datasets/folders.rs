//! `dataset.projects`: folders and checkouts with no labels.

use super::{commit_shop, two_projects};
use crate::server::{Server, prompt};
use crate::support::Project;

#[test]
fn folders_with_no_labels_are_asked_about_as_they_are_without_their_secrets() {
    let (project, server) = two_projects("");
    let rev = commit_shop(&project, "init");
    project.write("data/shop/README.md", "Our shop.");
    project.write("data/shop/.npmrc", "TELLTALE");
    let config = project.read("eval.yaml");
    project.write("evals/eval.yaml", config.replace("path: data", "projects: '../data/*'"));
    (project.ok("cases check evals/eval.yaml"))
        .prints(&format!("shop is at commit {rev}."))
        .prints("2 projects with no labels, with 3 files");
    project.ok("run evals/eval.yaml --record").says("1 credential file: shop/.npmrc");
    let sent: String = server.requests().iter().map(prompt).collect();
    assert!(
        sent.contains("Our shop.") && sent.contains("print(page)") && !sent.contains("TELLTALE")
    );

    // A config may lie in the project that it names.
    project.write("data/wiki/eval.yaml", config.replace("path: data", "projects: ."));
    project.ok("run data/wiki/eval.yaml --record --case wiki");
    project.ok("run data/wiki/eval.yaml --record");
    assert_eq!(server.count(), 3);
}

#[test]
fn a_table_labels_the_folders_and_no_scanner_sees_it() {
    let (project, server) = two_projects("");
    project.write("data/shop/labels.csv", super::LABELS.replace(",79,", ",\"1,321\","));
    project.write("data/shop/README.md", "TELLTALE");
    let dataset = "projects: [data/shop, data/wiki], labels: data/shop/labels.csv";
    project.edit("eval.yaml", "path: data", dataset);
    project.ok("run --record");
    assert_eq!(crate::support::matrix(&project.scanner()["typed"]), [1, 1, 0, 1]);
    project.ok("cases check").prints("CWE-1321");
    let sent: String = server.requests().iter().map(prompt).collect();
    assert!(!sent.contains("TELLTALE") && !sent.contains("labels.csv"), "{sent}");
}

#[test]
fn a_list_of_folders_that_cannot_work_says_why() {
    let (project, _server) = two_projects("");
    project.write("other/shop/a.py", "");
    for (dataset, problem) in [
        ("projects: data/shoq", "did you mean \"shop\"?"),
        ("projects: data/cases.csv", "is a file"),
        ("projects: 'none/*'", "no folder matches"),
        ("projects: 'https://example.com/a.git'", "clone it"),
        ("projects: [data/shop, other/shop]", "two folders are called \"shop\""),
        ("path: data, labels: a.csv", "`labels` goes with `projects`"),
        ("projects: data/shop, path: data", "exactly one of"),
        ("projects: data/shop, where: 'year > 1'", "`where` needs a table"),
    ] {
        project.write("eval.yaml", format!("dataset: {{{dataset}}}\n"));
        project.run("cases check").exits(2).says("eval.yaml:1").says(problem);
    }
}

/// `shop`, with its config inside it. `dataset` has further keys.
fn evaluated_in_place(dataset: &str) -> (Project, Server) {
    let (project, server) = two_projects(dataset);
    let config = project.read("eval.yaml").replace("path: data", "projects: .");
    project.write("data/shop/eval.yaml", config);
    (project, server)
}

#[test]
fn an_output_folder_keeps_showing_the_files_that_it_had() {
    let (project, server) = evaluated_in_place("");
    project.write("data/shop/reports/.gitkeep", "");
    for _ in 0..2 {
        project.ok("run data/shop/eval.yaml --record --out data/shop/reports");
    }
    assert_eq!(server.count(), 1);
}

#[test]
fn a_review_inside_its_project_shows_no_ruling_and_pays_once() {
    let (project, server) = evaluated_in_place("");
    let write = |name: &str, text: &str| project.write(&format!("data/shop/{name}"), text);
    let summary = project.ok("run data/shop/eval.yaml --record --json").stdout;
    write("last.json", &summary);
    write("last.md", &project.read("results/summary.md"));
    write("docs/card.svg", &project.read("results/scorecard.svg"));
    write("next.csv", "");
    let drawn = project.ok("review data/shop/eval.yaml --draw 5").stdout;
    write("next.csv", &drawn.replace(",,", ",real,"));
    project.ok("review data/shop/eval.yaml --add data/shop/next.csv --as one");
    project.ok("review data/shop/eval.yaml --export");
    project.ok("run data/shop/eval.reviewed.yaml --record");

    std::fs::remove_file(project.path("data/shop/eval.reviewed.yaml")).unwrap();
    write("logs.yaml", "dataset: {projects: .}\nresults: ['scans/{project}.json']");
    write("scans/shop.json", r#"{"findings": []}"#);
    write("evals/deep.yaml", "dataset: {projects: ..}\nmodels: [mine/m]");
    write("providers/mine.yaml", "command: [cat]");
    project.ok("run data/shop/eval.yaml --record");
    assert_eq!(server.count(), 1);

    write("train.yaml", "dataset: mnist");
    write("votes.csv", "candidate,votes\n");
    project.ok("cases check data/shop/eval.yaml").prints("with 3 files");
}

#[test]
fn a_wildcard_reveals_none_of_the_evaluations_own_files() {
    let (project, server) = evaluated_in_place("reveal: ['*', eval.yaml]");
    for _ in 0..2 {
        project.ok("run data/shop/eval.yaml --record --out data/shop/results");
    }
    assert_eq!(server.count(), 1);
    assert!(prompt(&server.requests()[0]).contains("eval.yaml"));
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs bubblewrap"]
fn sandbox_a_verdict_that_is_stored_inside_its_project_is_found_again() {
    let project = Project::empty();
    project.write("a.py", "run(q)\n");
    project.write("labels.csv", "id,project,file,lines,vulnerable,cwe\nx,shop,a.py,1,true,89\n");
    project.write("patches/x.diff", "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-run(q)\n+safe(q)\n");
    std::os::unix::fs::symlink(project.path(""), project.path("shop")).unwrap();
    project.write(
        "eval.yaml",
        "task: fix\ndataset: {projects: shop, labels: labels.csv, build: ['true']}\n\
         results: ['patches/{case}.diff']",
    );
    for command in ["run --verify-fixes", "run"] {
        project.ok(command);
        assert_eq!(project.scanner()["fixes"]["builds"], 1, "{command}");
    }
}
