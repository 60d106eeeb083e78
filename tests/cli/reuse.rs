//! A recording answers only the question that was asked, and none is paid for twice.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::server::*;
use crate::support::*;
use crate::vendors::{Script, Vendor};

/// Counts its runs in `calls`, and finds nothing.
const SCRIPT: &str = "#!/bin/sh\ncat >/dev/null\necho >>calls\necho '{\"findings\": []}'\n";

fn commanding(descriptor: &str) -> Project {
    let project = Project::with_cases(2);
    project.write("eval.yaml", "dataset: cases.csv\nmodels: [{id: mine/v1, name: m}]\n");
    project.write("providers/mine.yaml", descriptor);
    install(&project, "scan.sh");
    project.write("rules/sql.txt", "execute(\n");
    project
}

fn install(project: &Project, name: &str) {
    project.write(name, SCRIPT);
    std::fs::set_permissions(project.path(name), PermissionsExt::from_mode(0o755)).unwrap();
}

fn calls(project: &Project) -> usize {
    project.read("calls").len()
}

#[test]
fn a_changed_command_misses_until_the_change_is_undone() {
    for command in
        ["sh, scan.sh, rules, -v", "./scan.sh, --rules=rules, -v", "sh, -c, 'sh scan.sh rules -v'"]
    {
        let project = commanding(&format!("command: [{command}]"));
        project.ok("run --record");
        for (file, from, to, cause) in [
            ("scan.sh", "cat", "cat -u", "scan.sh has changed"),
            ("rules/sql.txt", "execute", "query", "rules has changed"),
            ("providers/mine.yaml", "-v", "-q", "descriptor has changed"),
        ] {
            project.edit(file, from, to);
            project.run("run").exits(3).says("m lacks 2 recordings").says(cause);
            project.edit(file, to, from);
            project.ok("run --record");
        }
        assert_eq!(calls(&project), 2);
    }
}

#[test]
fn a_changed_module_misses_though_the_command_gives_no_path_to_it() {
    let project = commanding("command: [sh, scan.sh, -m, scan]");
    project.write("scan.py", "import helper\n");
    project.write("helper.py", "import re\n");
    project.ok("run --record");
    for file in ["scan.py", "helper.py"] {
        project.edit(file, "import ", "import  ");
        project.run("run").exits(3).says(&format!("{file} has changed"));
        project.edit(file, "import  ", "import ");
        project.ok("run");
    }
}

#[test]
fn a_source_file_that_a_shell_script_writes_is_no_part_of_the_command() {
    let project = commanding("command: [sh, scan.sh]");
    project.edit("scan.sh", "cat >/dev/null", "cat >snippet.py; . ./lib.sh");
    project.write("snippet.py", "# Left by an earlier run.\n");
    project.write("lib.sh", "level=1\n");
    // The clock of files is coarse, so a quick rewrite could keep the same time.
    let snippet = std::fs::File::open(project.path("snippet.py")).unwrap();
    snippet.set_modified(std::time::UNIX_EPOCH).unwrap();
    project.ok("run --record");
    project.ok("run --record");
    assert_eq!(calls(&project), 2);
    project.edit("lib.sh", "1", "2");
    project.run("run").exits(3).says("lib.sh has changed");
}

#[test]
fn each_version_of_a_script_has_its_own_answers() {
    let project = commanding("command: [sh, scan.sh]");
    let found = || matrix(&project.ok("run --json").json()["scanners"][0]["any"])[0];
    project.ok("run --record");
    project.edit("scan.sh", "[]", r#"[{"cwe": 89, "vulnerability": "SQL injection"}]"#);
    project.ok("run --record");
    assert_eq!((calls(&project), found()), (4, 1));

    project.ok("cassettes prune --yes").prints("Moved 2 unused");
    assert_eq!(found(), 1);
    project.ok("cassettes restore").prints("Restored 2 recordings");
    assert!(!project.ok("cassettes verify").stdout.contains("repeat"));
    project.write("scan.sh", SCRIPT);
    assert_eq!(found(), 0);
}

#[test]
fn what_cannot_change_an_answer_makes_nothing_miss() {
    let project = commanding("command: [sh, scan.sh, rules, ., --log=calls]");
    project.write("calls", "");
    project.ok("run --record");
    project.write(
        "providers/mine.yaml",
        "# Mine.\nretries_after_timeout: 1\ncommand:\n- sh\n- scan.sh\n- rules\n- .\n- --log=calls",
    );
    project.write("rules/sql.txt", "execute(\r\n");
    project.write("rules/__pycache__/a.pyc", "");
    project.write("rules/.DS_Store", "");
    project.ok("run --record");
    assert_eq!(calls(&project), 2);
    // This pins the digests, which stored recordings rely on.
    let line = project.read(&project.segments()[0]);
    let line: serde_json::Value = serde_json::from_str(line.lines().next().unwrap()).unwrap();
    let pinned = json!({"rules": "d48764d99fcc36ac", "scan.sh": "bd64dc566e9d0394"});
    assert_eq!(line["fingerprint"]["files"], pinned);
    assert_eq!(line["fingerprint"]["descriptor"], "93fc0e7eea74f51a");
}

#[test]
fn a_log_that_is_a_commands_only_argument_makes_nothing_miss() {
    let project = commanding("command: [./scan.sh, --log, calls]");
    project.ok("run --record --case c0000");
    project.ok("run --record");
    project.ok("run --record");
    assert_eq!(calls(&project), 2);
}

#[test]
fn changed_code_misses_though_the_command_writes_into_its_folder() {
    let project = commanding("command: [sh, -c, 'cd tool && sh main.sh']");
    project.write("tool/main.sh", SCRIPT);
    project.ok("run --record");
    project.ok("run");
    project.edit("tool/main.sh", "cat", "cat -u");
    project.run("run").exits(3).says("tool/* has changed");
}

#[test]
fn a_changed_program_still_replays_but_records_only_once_the_config_chooses() {
    let pip = "env/lib/python3.13/site-packages/scan-1.0.dist-info";
    let npm = "node_modules/scan/package.json";
    let rewrite = |project: &Project| project.edit("env/bin/scan", "cat", "cat -u");
    let pip_upgrade = |project: &Project| {
        std::fs::rename(project.path(pip), project.path(&pip.replace("1.0", "2.0"))).unwrap();
    };
    let npm_upgrade = |project: &Project| project.edit(npm, "1.0", "2.0");
    type Upgrade<'a> = &'a dyn Fn(&Project);
    let upgrades: [(&str, &str, Upgrade<'_>); 3] = [
        ("env/bin/scan", "other", &rewrite),
        ("env/bin/scan", "scan", &pip_upgrade),
        ("node_modules/scan/bin/scan", "other", &npm_upgrade),
    ];
    for (program, launcher, upgrade) in upgrades {
        let project = commanding(&format!("command: [{program}]"));
        install(&project, program);
        project.write("env/pyvenv.cfg", "");
        project.write(&format!("{pip}/RECORD"), format!("../../../bin/{launcher},,\n"));
        project.write(npm, r#"{"name": "scan", "version": "1.0"}"#);
        project.ok("run --record --case c0000");
        upgrade(&project);
        project.ok("run --case c0000");
        project.run("run --record").exits(2).says(&format!("another version of {program}"));
        assert_eq!(calls(&project), 1);

        project.edit("eval.yaml", "name: m", "keep_recordings: true");
        project.ok("run --record");
        assert_eq!(calls(&project), 2);
        project.edit("eval.yaml", "keep_recordings: true", "revision: two");
        project.ok("run --record");
        assert_eq!(calls(&project), 4);
        std::fs::remove_file(project.path(program)).unwrap();
        project.ok("run");
    }
}

#[test]
fn another_server_is_asked_only_once_the_config_chooses() {
    let (server, other) = (Server::oracle(), Server::oracle());
    let project = Project::asking(&server, 4);
    project.ok("run --record --case c0000");
    project.configure(&other, "", "");
    project.ok("run --case c0000");
    for cases in ["", "--case c0000", "--case c0001"] {
        let run = project.run(&format!("run --record {cases}")).exits(2);
        run.says("eval.yaml:3").says("another server").says("keep_recordings").says("revision");
    }
    assert_eq!(other.count(), 0);
    project.configure(&other, "keep_recordings: true", "");
    project.ok("run --record");
    assert_eq!(other.count(), 3);
    project.configure(&other, "revision: two", "");
    project.ok("run --record");
    assert_eq!(other.count(), 7);
}

/// An agent's recording of a project with a comment and credentials, as releases showed it. The
/// config is left with these keys of `dataset`.
fn explored_as_released(keys: &str) -> (Server, Project) {
    let calls = [
        ("read_file", json!({"path": "./secrets.yml"})),
        ("read_file", json!({"path": ".netrc"})),
        ("search", json!({"pattern": "token"})),
        ("list_files", json!({})),
    ];
    let turns = vec![calls.to_vec(), vec![("read_file", json!({"path": "deploy"}))]];
    let script = Script { turns, answer: json!({"findings": []}) };
    let server = Server::new(move |request, _| Vendor::Chat.respond(&script, request));
    let project = Project::exploring(&server, 1, "");
    project.write("data/p0/f0.py", "flaw(0) # Injection.\n");
    project.write("data/p0/secrets.yml", "PASSWORD=decoy\n");
    project.write("data/p0/ci/.npmrc", "token=decoy\n");
    project.write("data/p0/.pypirc", "never read\n");
    project.write("data/p0/deploy", "-----BEGIN RSA PRIVATE KEY-----\ndecoy\n");
    let released = "view: raw, reveal: '*'";
    project.edit("eval.yaml", "dataset: data", &format!("dataset: {{path: data, {released}}}"));
    project.ok("run --record");
    project.edit("eval.yaml", released, keys);
    (server, project)
}

#[test]
fn an_agent_is_asked_again_under_a_new_default_only_once_the_config_chooses() {
    let (server, project) = explored_as_released("");
    project.run("run").exits(3).says("`view: raw` and `reveal: \"*\"`");
    project.run("run --record").exits(2).says("`view: stripped` and `reveal: []`");
    project.edit("eval.yaml", "path: data", "path: data, view: raw");
    let said = project.run("run --record").exits(2).says("`reveal: []`").stderr;
    assert!(!said.contains("view"), "{said}");
    project.ok("cassettes prune").prints("There is no unused");
    assert_eq!(server.count(), 3);

    project.edit("eval.yaml", "path: data", "path: data, reveal: []");
    project.ok("run --record");
    project.ok("cassettes prune --yes").prints("Moved 3 unused");
    assert!(!project.ok("cassettes verify").stdout.contains("Credential"));
}

#[test]
fn a_miss_with_another_cause_is_not_blamed_on_a_default() {
    let (server, project) = explored_as_released("");
    project.edit("data/p0/f0.py", "flaw(0)", "flaw(1)");
    project.run("run").exits(3).says("differs in the project's files");
    project.ok("run --record");
    assert_eq!(server.count(), 6);
}

#[test]
fn verify_names_the_credentials_that_an_agent_was_shown() {
    let (_server, project) = explored_as_released("");
    let verified = project.ok("cassettes verify").prints("in 2 recordings");
    verified.prints(":2: ci/.npmrc, secrets.yml (of p0)").prints(":3: a private key (of p0)");
}
