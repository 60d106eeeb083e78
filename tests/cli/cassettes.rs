//! `vulneval cassettes`, and damaged cassettes.

use crate::server::*;
use crate::support::*;

/// Four recordings in one segment, in the order of their cases; that of `c0001` is unreadable.
fn recorded() -> (Server, Project, String) {
    let server = Server::new(
        |request, n| if n == 1 { saying("Hm.\u{1b}[2J") } else { right_answer(request) },
    );
    let project = Project::with_cases(4);
    project.configure(&server, "", "concurrency: 1");
    project.ok("run --record");
    let segment = project.segments().remove(0);
    (server, project, segment)
}

#[test]
fn list_show_and_verify() {
    let (_server, project, segment) = recorded();
    assert!(segment.starts_with("cassettes/openai/gpt-6.1-terra/"));
    insta::assert_snapshot!(project.ok("cassettes list").stdout);
    project.ok("cassettes verify").prints("Verified 4 recordings.");
    let shown = project.ok("cassettes show c0001").prints("fine(1)").prints("unreadable").stdout;
    assert!(!shown.contains('\u{1b}'));
    let key = shown.split_once("key       ").unwrap().1;
    assert_eq!(project.ok(&format!("cassettes show {key:.8}")).stdout, shown);
    project.run("cassettes show c001").exits(2).says("did you mean");
}

#[test]
fn prune_only_lists_unless_told() {
    let (server, project, _) = recorded();
    project.ok("cassettes prune").prints("There is no unused recording.");
    project.edit("cases.csv", "fine(3)", "fine(33)");
    project.ok("cassettes prune").prints("c0003").prints("Nothing was moved");
    project.ok("cassettes prune --unanswered").prints("c0001").prints("Nothing was moved");
    assert_eq!(project.recordings(), 4);

    project.ok("cassettes prune --yes").prints("Moved 1 unused recording");
    project.ok("cassettes prune --unanswered --yes").prints("Moved 1 unanswered recording");
    assert_eq!(project.recordings(), 2);
    project.ok("run --record");
    assert_eq!((server.count(), &project.scanner()["status"]["answered"]), (6, &4.into()));
}

#[test]
fn what_is_pruned_can_be_restored_but_replaces_no_newer_answer() {
    let (server, project, _) = recorded();
    project.ok("cassettes prune --unanswered --yes");
    project.edit("cases.csv", "fine(3)", "fine(33)");
    project.ok("run --record");
    project.ok("cassettes prune --yes");
    assert_eq!(project.read("cassettes/.pruned/.gitignore"), "*\n");

    project.edit("cases.csv", "fine(33)", "fine(3)");
    project.run("run").exits(3).says("cassettes restore");
    project.run("run --record").exits(2).says("1 recording that prune set aside");
    project.ok("cassettes restore").prints("Restored 1 recording.").prints("again since: 1");
    project.ok("run --record");
    assert_eq!((server.count(), &project.scanner()["status"]["answered"]), (6, &4.into()));
}

#[test]
fn of_two_pruned_replies_the_one_that_replaced_the_other_is_restored() {
    let (server, project, _) = recorded();
    project.ok("cassettes prune --unanswered --yes");
    project.ok("run --record");
    project.edit("cases.csv", "fine(1)", "fine(11)");
    project.ok("cassettes prune --yes");
    project.edit("cases.csv", "fine(11)", "fine(1)");
    project.run("run --record").exits(2).says("1 recording that prune set aside");
    project.ok("cassettes restore").prints("Restored 1 recording.");
    project.ok("run --record");
    assert_eq!((server.count(), &project.scanner()["status"]["answered"]), (5, &4.into()));
}

#[test]
fn pruning_the_unanswered_keeps_an_answer_that_a_merge_has_hidden() {
    let (server, project, segment) = recorded();
    let copy = project.read(&segment);
    project.ok("cassettes prune --unanswered --yes");
    project.ok("run --record");
    project.write(&segment, copy);
    project.ok("cassettes prune --unanswered --yes").prints("Moved 1 unanswered");
    project.ok("run --record");
    assert_eq!((server.count(), &project.scanner()["status"]["answered"]), (5, &4.into()));
}

#[test]
fn prune_keeps_what_any_config_uses_and_the_models_that_none_names() {
    let (_server, project, _) = recorded();
    let (config, elsewhere) = (project.read("eval.yaml"), Project::empty());
    let at = |temperature| config.replace("name: m", &format!("temperature: {temperature}"));
    let away = |config: String, from: &str| {
        config.replace("cases.csv", &format!("{from}/cases.csv"))
            + &format!("cassettes: {from}/cassettes\n")
    };
    project.write("warm.YML", at(1));
    project.write(".ci/nightly/eval.yaml", away(at(2), "../.."));
    elsewhere.write("eval.yaml", away(at(3), project.path("").to_str().unwrap()));
    project.write("gone.yaml", config.replace("terra", "luna"));
    project.write("outdated.yaml", at(4));
    for config in ["warm.YML", ".ci/nightly/eval.yaml", "gone.yaml", "outdated.yaml"] {
        project.ok(&format!("run {config} --record"));
    }
    elsewhere.ok("run --record");
    // Neither of these names the folder any more.
    project.write("gone.yaml", "jobs: [dataset, models]");
    project.write("outdated.yaml", at(4) + "cassettes: others");

    let pruned = project.ok("cassettes prune --yes").prints("Moved 4 unused recordings");
    pruned.prints("warm.YML shares").prints("No config names openai/gpt-6.1-luna");
    assert_eq!(project.recordings(), 20);
    project.ok("run warm.YML");
    project.ok("run .ci/nightly/eval.yaml");
    elsewhere.ok("run");

    for slip in ["sampels: 2", "samples: [2"] {
        project.write("warm.YML", at(1) + slip);
        project.run("cassettes prune --yes").exits(2).says("warm.YML shares the cassettes");
    }
    for broken in [r#"{"dataset": "cases.csv", "models": [a/b]"#, "dataset cases.csv\n models: []"]
    {
        project.write("warm.YML", broken);
        project.run("cassettes prune --yes").exits(2).says("warm.YML shares the cassettes");
    }
    assert_eq!(project.recordings(), 20);
}

#[test]
fn a_torn_last_line_is_a_warning_and_is_asked_again() {
    let (server, project, segment) = recorded();
    let whole = project.read(&segment);
    project.write(&segment, &whole[..whole.len() - 50]);
    project.ok("run --record").says(&format!("{segment}:4: the last line is torn"));
    assert_eq!(server.count(), 5);
}

#[test]
fn other_damage_is_an_error_before_any_request() {
    let (server, project, segment) = recorded();
    let whole = project.read(&segment);
    let second = whole.lines().nth(1).unwrap();
    let key = &second[second.find("\"key\":\"").unwrap() + 7..][..64];
    for (damaged, cause) in [
        (second[..200].to_owned(), "damaged"),
        ("<<<<<<< HEAD".to_owned(), "damaged"),
        (second.replace("\"reply\"", "\"replay\""), "reply"),
        (second.replace(key, &"0".repeat(64)), "its key is not the hash of its request"),
        (second.replace("\"format\":1", "\"format\":4"), "use a newer vulneval"),
        ("{\"format\":4,\"other\":true}".to_owned(), "use a newer vulneval"),
    ] {
        project.write(&segment, whole.replace(second, &damaged));
        let before = project.files("");
        for command in ["run", "run --record", "cassettes verify", "cassettes prune --yes"] {
            project.run(command).exits(2).says(&format!("{segment}:2: ")).says(cause);
        }
        assert_eq!(project.files(""), before);
    }
    assert_eq!(server.count(), 4);
}

/// `tests/formats` holds what each released format looked like. It is only ever added to.
#[test]
fn stored_files_of_every_format_still_open() {
    for (format, cases) in [(1, 2), (2, 1)] {
        let project = Project::empty();
        project.copy(&repo(&format!("tests/formats/{format}")), ".");
        project.ok("cassettes verify");
        let scores = |arguments| {
            let scanner = project.ok(arguments).json()["scanners"][0].take();
            ["status", "any", "typed"].map(|field| without_cost(&scanner[field]))
        };
        let replayed = scores("run --json");
        assert_eq!(matrix(&replayed[1]).iter().sum::<u64>(), cases);
        assert_eq!(scores("score stored/results.jsonl --json"), replayed);
        // Format 2's run is on a project, whose unlabelled findings no table holds.
        if format == 1 {
            assert_eq!(scores("score stored/results.csv --json"), replayed);
        }
    }
}
