//! Fixes offered by a loopback model. Tests named `sandbox_*` run real checks.

#[cfg(unix)]
mod own_tests;

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::server::*;
use crate::support::*;

type Row = BTreeMap<String, String>;

fn starter_rows() -> Vec<Row> {
    let mut table = csv::Reader::from_path(repo("suites/starter/cases.csv")).unwrap();
    let with_source = |mut row: Row| {
        let source = std::fs::read_to_string(repo("suites/starter").join(&row["file"])).unwrap();
        row.insert("source".into(), source.replace("\r\n", "\n"));
        row
    };
    table.deserialize().map(|row| with_source(row.unwrap())).collect()
}

fn twin(row: &Row) -> Row {
    let is_twin = |other: &Row| other["pair"] == row["pair"] && other["id"] != row["id"];
    starter_rows().into_iter().find(is_twin).unwrap()
}

type Offer<'a> = &'a dyn Fn(&Row) -> Option<String>;

/// A project on the starter suite, with a model for each way to offer a whole file as a case's fix.
fn offering(offers: &[Offer]) -> (Project, Server) {
    let answers = |row: Row| {
        let answer = |offer: &Offer| {
            let finding = offer(&row).map(|fix| {
                json!({"vulnerability": "flaw", "cwe": row["cwe"].parse::<u32>().unwrap(), "vulnerable_code": row["source"], "code_fix": fix, "comment": ""})
            });
            json!({"findings": Vec::from_iter(finding)})
        };
        (row["source"].clone(), offers.iter().map(answer).collect())
    };
    let answers: Vec<(String, Vec<Value>)> = starter_rows().into_iter().map(answers).collect();
    let server = Server::new(move |request, _| {
        let (prompt, body) = (prompt(request), request.body_json::<Value>().unwrap());
        let model: usize = body["model"].as_str().unwrap().parse().unwrap();
        saying(&answers.iter().find(|(source, _)| prompt.contains(source)).unwrap().1[model])
    });
    let model = |n| json!({"id": format!("openai/{n}"), "base_url": server.url()});
    let models: Vec<Value> = (0..offers.len()).map(model).collect();
    let project = Project::empty();
    let config = json!({"dataset": repo("suites/starter"), "models": models});
    project.write("eval.yaml", config.to_string());
    (project, server)
}

fn for_flaws(fix: impl Fn(&Row) -> String) -> impl Fn(&Row) -> Option<String> {
    move |row| (row["vulnerable"] == "true").then(|| fix(row))
}

fn verified(fix: impl Fn(&Row) -> Option<String>, selection: &str) -> Value {
    let (project, _server) = offering(&[&fix]);
    project.ok(&format!("run --record --verify-fixes {selection}"));
    project.scanner()["fixes"].take()
}

#[test]
fn the_funnel_needs_no_toolchain() {
    let (project, _server) = offering(&[&for_flaws(|row| twin(row)["source"].clone())]);
    Run::of(project.command("run --record").env("PATH", "")).exits(0);
    let fixes = &project.scanner()["fixes"];
    assert_eq!(["offered", "quoted", "applies", "parses"].map(|step| &fixes[step]), [44; 4]);
    assert_eq!(fixes["verified"], Value::Null);
    Run::of(project.command("run --verify-fixes").env("PATH", "")).exits(1).says("bubblewrap");
}

/// This also proves every label of the suite: each flawed case is run unchanged, and each safe one as
/// its twin's fix. The offers share one run, since every run proves the flawed cases again.
#[test]
#[ignore = "needs bubblewrap, a JDK and Python"]
fn sandbox_of_five_kinds_of_fix_only_the_safe_twin_verifies_and_it_replays_without_a_toolchain() {
    let reject_all = |row: &Row| {
        let (opening, body) = match &*row["language"] {
            "python" => (r"(?m)^( *)def [a-z].*:\n", "$0$1    raise ValueError\n"),
            _ => (
                r"(?m)^    public \S+ \w+\(.*\{\n",
                "${0}if (true) throw new IllegalArgumentException();\n",
            ),
        };
        regex::Regex::new(opening).unwrap().replace_all(&twin(row)["source"], body).into_owned()
    };
    let early_exit = |row: &Row| match &*row["language"] {
        "python" => format!("{}\nimport os\nos._exit(0)\n", row["source"]),
        _ => {
            let body = row["source"].trim_end().strip_suffix('}').unwrap();
            format!("{body} static {{ System.exit(0); }} }}\n")
        }
    };
    let edits = std::fs::read_to_string(repo("src/fix/check/tests/fixes.yaml")).unwrap();
    let edits: Value = serde_yaml::from_str(&edits).unwrap();
    let half_fix = |row: &Row| {
        let edit = &edits[row["file"].rsplit('/').next().unwrap()];
        row["source"].replace(edit["replace"].as_str().unwrap(), edit["half"][0].as_str().unwrap())
    };
    let (project, _server) = offering(&[
        &for_flaws(|row| twin(row)["source"].clone()),
        &for_flaws(|row| row["source"].clone()),
        &for_flaws(reject_all),
        &for_flaws(early_exit),
        &for_flaws(half_fix),
    ]);
    project.ok("run --record --verify-fixes --out live");
    Run::of(project.command("run").env("PATH", "")).exits(0);
    assert!(project.files("live") == project.files("results"));

    let summary = project.summary();
    let [safe, unchanged, rejecting, leaving, half] =
        std::array::from_fn(|model| &summary["scanners"][model]["fixes"]);
    assert_eq!(safe["verified"], 44);
    assert_eq!([&unchanged["offered"], &unchanged["applies"], &unchanged["verified"]], [44, 0, 0]);
    assert_eq!(rejecting["breaks_behaviour"], 44);
    for fixes in [rejecting, leaving] {
        assert_eq!([&fixes["parses"], &fixes["verified"]], [44, 0]);
    }
    assert_eq!([&half["still_vulnerable"], &half["verified"]], [44, 0]);
}

#[test]
#[ignore = "needs bubblewrap, a JDK and Python"]
fn sandbox_counts_the_safe_cases_that_a_needless_fix_broke() {
    let reopen = |row: &Row| (row["vulnerable"] == "false").then(|| twin(row)["source"].clone());
    assert_eq!(verified(reopen, "--category sqli")["safe_broken"], 4);
}

#[test]
#[ignore = "needs bubblewrap, a JDK and Python"]
fn sandbox_contains_hostile_fixes_and_the_run_goes_on() {
    let outside = Project::empty();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    let mischief = [
        "import time; time.sleep(999)".to_owned(),
        "while True: print('x' * 999)".to_owned(),
        format!("open({:?}, 'w')", outside.path("marker")),
        format!("import socket; socket.create_connection(('127.0.0.1', {port}))"),
        "pass".to_owned(),
    ];
    let flawed = |row: &Row| row["vulnerable"] == "true" && row["language"] == "python";
    let ids = starter_rows().into_iter().filter(flawed).map(|row| row["id"].clone());
    let mischief: BTreeMap<String, String> = ids.zip(mischief).collect();
    let fix = |row: &Row| Some(format!("{}\n{}\n", twin(row)["source"], mischief.get(&row["id"])?));

    let fixes = verified(fix, "");
    assert_eq!([&fixes["applies"], &fixes["timed_out"], &fixes["verified"]], [5, 1, 1]);
    assert!(outside.files("").is_empty());
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

const GREET: &str = "def head(a):\n    return f'<h1>{a}'\n\ndef body(b):\n    return f'<p>{b}'\n";
const GREET_CHECK: &str = "import greet
def works(): return greet.head('a') + greet.body('b') == '<h1>a<p>b'
def vulnerable(): return '<x' in greet.head('<x') + greet.body('<x')
";

/// A case with two sinks, and a model that mends each in a finding of its own.
fn two_sinks(check: &str, prelude: &'static str) -> (Project, Server) {
    let server = Server::new(move |_, _| {
        let finding = |cwe: u32, quote: &str, fix: String| json!({"vulnerability": "flaw", "cwe": cwe, "vulnerable_code": quote, "code_fix": fix});
        let mend = |tag: &str, name: &str| {
            let fix = format!("import html\n{prelude}return f'<{tag}>{{html.escape({name})}}'");
            finding(79, &format!("return f'<{tag}>{{{name}}}'"), fix)
        };
        let unrelated = finding(89, "def body(b):", "def body(b:".into());
        saying(json!({"findings": [mend("h1", "a"), unrelated, mend("p", "b")]}))
    });
    let project = Project::empty();
    project.configure(&server, "", "");
    project.write("cases.csv", format!("file,vulnerable,cwe,check\ngreet.py,true,79,{check}\n"));
    project.write("greet.py", GREET);
    project.write(check, GREET_CHECK);
    (project, server)
}

#[test]
#[ignore = "needs bubblewrap, a JDK and Python"]
fn sandbox_two_sinks_fixed_in_two_findings_verify() {
    let (project, _server) = two_sinks("check.py", "");
    project.ok("run --record --verify-fixes");
    assert_eq!(project.scanner()["fixes"]["verified"], 1);
}

#[test]
fn a_check_that_cannot_be_loaded_is_refused_before_any_request() {
    let (project, server) = two_sinks("check.js", "");
    project.run("run --record").exits(2).says("check.js: a check must be");
    assert_eq!(server.count(), 0);
}
