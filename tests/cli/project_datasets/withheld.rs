//! What a project keeps from scanners under default settings, and what fetching it may do.

use super::{commit_shop, two_projects};
use crate::server::{Server, prompt};
use crate::support::{Project, Run};

/// Writes files into `shop` whose text names them.
fn plant(project: &Project, names: &str) {
    for name in names.split(' ') {
        project.write(&format!("data/shop/{name}"), format!("TELLTALE({name})\n"));
    }
}

/// The planted files that the model was sent.
fn sent(server: &Server) -> String {
    let text: String = server.requests().iter().map(prompt).collect();
    let names = text.split("TELLTALE(").skip(1).filter_map(|rest| rest.split(')').next());
    names.collect::<Vec<_>>().join(" ")
}

fn fetch_shop(project: &Project) {
    let rev = commit_shop(project, "init");
    project.write("data/projects.csv", format!("id,path,git,rev\nshop,,shop,{rev}\nwiki,wiki,,\n"));
}

#[test]
fn secrets_and_prose_are_withheld_and_listed_unless_labelled_or_revealed() {
    let (project, server) = two_projects("reveal: NEWS");
    plant(&project, "local.py build/a/b.js app/x.tmp .npmrc .netrc README.md NEWS kept.py");
    project.write("data/shop/.gitignore", "local.py\n/build\n");
    project.write("data/shop/app/.gitignore", "*.tmp\n");
    project.write("data/shop/deploy", "-----BEGIN OPENSSH PRIVATE KEY-----\nTELLTALE(deploy)");
    project.write("data/shop/app/page.php", "<?php echo $a; // TELLTALE(comment)\n");
    project
        .write("data/cases.csv", project.read("data/cases.csv") + "s3,shop,.npmrc,1,true,798,\n");
    project
        .ok("run --record")
        .says("2 credential files: shop/.netrc, shop/deploy\n  1 document: shop/README.md")
        .says("3 git-ignored files: shop/app/x.tmp, shop/build/, shop/local.py");
    assert_eq!(sent(&server), ".npmrc NEWS kept.py");
}

#[test]
fn revealing_everything_in_the_raw_view_keeps_back_only_a_folders_dotenv() {
    let (project, server) = two_projects("view: raw, reveal: '*'");
    plant(&project, ".env .env.example .npmrc README.md local.py");
    project.write("data/shop/.gitignore", "local.py\n");
    project.ok("run --record");
    assert_eq!(sent(&server), ".npmrc README.md local.py");
}

#[test]
fn a_repository_ignores_by_all_its_rules_but_never_a_tracked_file() {
    let (project, server) = two_projects("");
    plant(&project, "tracked.cfg");
    project.git(".", "init");
    project.git(".", "add data");
    plant(&project, "local.cfg mine.py");
    project.write(".gitignore", "*.cfg\n");
    project.write(".git/info/exclude", "mine.py\n");
    project.ok("run --record");
    assert_eq!(sent(&server), "tracked.cfg");

    // Rules that ignore the whole dataset say nothing about its files.
    project.git(".", "rm -r --cached data");
    project.write(".gitignore", "*\n");
    project.ok("cases check").prints("with 5 files");
}

#[test]
fn a_commit_keeps_its_credentials_back_and_counts_its_submodules() {
    let (project, server) = two_projects("");
    plant(&project, ".env .env.example");
    project.write("data/shop/.gitmodules", "[submodule \"a\"]\n\tpath = lib/a\n");
    project.git("data/shop", "init");
    std::fs::create_dir_all(project.path("data/shop/lib/a")).unwrap();
    let link = format!("update-index --add --cacheinfo 160000,{},lib/a", "1".repeat(40));
    project.git("data/shop", &link);
    fetch_shop(&project);
    project.ok("run --record --verbose").says("1 credential file: shop/.env").prints("1 submodule");
    assert_eq!(sent(&server), ".env.example");
}

#[test]
fn a_run_inside_its_own_project_shows_no_labels_and_pays_once() {
    let (project, server) = two_projects("");
    let config = project.read("eval.yaml").replace("path: data", "path: ..");
    project.write("data/shop/eval.yaml", config);
    for out in ["data/shop/results", "data/shop/app", "data/shop", "elsewhere"] {
        project.ok(&format!("run data/shop/eval.yaml --record --out {out}"));
    }
    assert_eq!(server.count(), 2);
    assert!(server.requests().iter().all(|request| !prompt(request).contains("eval.yaml")));
}

#[cfg(unix)]
#[test]
fn fetching_runs_no_hook_or_filter_and_clears_what_a_killed_fetch_left() {
    use std::os::unix::fs::PermissionsExt;
    let (project, _server) = two_projects("");
    let touch = format!("touch {}", project.path("ran").display());
    let hook = "data/shop/hooks/post-checkout";
    project.write(hook, format!("#!/bin/sh\n{touch}\n"));
    std::fs::set_permissions(project.path(hook), PermissionsExt::from_mode(0o755)).unwrap();
    project.write("data/shop/.gitattributes", "*.py filter=mine\n");
    fetch_shop(&project);
    let settings = format!("[core]\nhooksPath = hooks\n[filter \"mine\"]\nsmudge = {touch}\n");
    project.write("home/.gitconfig", settings);
    project.write("cache/drafts/killed/a.py", "");
    Run::of(project.command("cases check").env("HOME", project.path("home"))).exits(0);
    assert!(!project.path("ran").exists());
    assert_eq!(project.files("cache/drafts").len(), 0);
}

#[test]
fn results_inside_a_project_are_withheld_however_their_path_is_written() {
    for (path, file) in [
        ("scans/*.json", "scans/1.json"),
        ("scans/{project}-*.json", "scans/shop-1.json"),
        ("scans/{project}.json", "scans/wiki.json"),
        ("{dataset}/scans/{project}.json", "scans/shop.json"),
        ("scans/{case}.diff", "scans/s1.diff"),
    ] {
        let project = Project::empty();
        for name in ["shop/a.py", "shop/scans/run.py", "wiki/b.py", &format!("shop/{file}")] {
            project.write(name, "x = 1\n");
        }
        let results = format!("results: [{{name: s, path: '{path}'}}]");
        project.write("shop/eval.yaml", format!("dataset: {{projects: [., ../wiki]}}\n{results}"));
        (project.ok("cases check shop/eval.yaml"))
            .says(&format!("2 evaluation files: shop/eval.yaml, shop/{file}"))
            .prints("with 3 files to show");
    }
}
