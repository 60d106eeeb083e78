//! The reports. `tests/browser` drives the page itself.

use serde_json::{Value, json};

use crate::server::*;
use crate::support::*;

const HOSTILE: &str =
    "=cmd|' /C calc'!A0 </script><img src=x onerror=alert(1)> [a](http://x) @b \u{1b}[2J\u{202e}";

/// The text is the model's name and version, a category, a case's id and code, and each answer.
fn hostile_project() -> (Project, Run) {
    let server = Server::new(|_, number| {
        let finding = json!({"vulnerability": HOSTILE, "vulnerable_code": HOSTILE, "code_fix": HOSTILE, "comment": HOSTILE});
        let text = [json!({"findings": [finding]}).to_string(), HOSTILE.to_owned()];
        let mut body = completion(json!({"content": text[number % 2]}), "stop");
        body["model"] = json!(format!("{HOSTILE}{number}"));
        ok(body)
    });
    let case = |n: usize| {
        let text = format!("{HOSTILE}{n}");
        json!({"id": text, "code": text, "vulnerable": n == 0, "cwe": 79, "category": HOSTILE})
    };
    let project = Project::empty();
    project.write("cases.jsonl", format!("{}\n{}\n", case(0), case(1)));
    let model = json!({"id": "openai/x", "name": HOSTILE, "base_url": server.url()});
    project.write("eval.yaml", json!({"dataset": "cases.jsonl", "models": [model]}).to_string());
    let run = project.ok("run --record");
    (project, run)
}

fn page_data(project: &Project) -> Value {
    let page = project.read("results/report.html");
    let (_, data) = page.split_once("id=\"data\">").unwrap();
    serde_json::from_str(data.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn outside_text_stays_text_in_every_output() {
    let (project, run) = hostile_project();
    let output = |name: &str| project.read(&format!("results/{name}"));
    for text in [run.stdout, run.stderr, output("summary.md"), output("scorecard.svg")] {
        assert!(!text.contains(['\u{1b}', '\u{202e}']), "{text}");
    }
    let page = output("report.html");
    assert_eq!(page.matches("</script>").count(), 2);
    assert!(!page.contains("<img") && !output("scorecard.svg").contains("<img"));
    assert!(page_data(&project)["lines"].as_array().unwrap().contains(&json!(HOSTILE)));

    let markdown = output("summary.md");
    let outside_code: String = markdown.split('`').step_by(2).collect();
    assert!(markdown.contains("`[a](http://x)`"), "{markdown}");
    assert!(["<img", "</script", "](", "@b"].iter().all(|markup| !outside_code.contains(markup)));

    let table = output("results.csv");
    let rows: Vec<_> = csv::Reader::from_reader(table.as_bytes()).into_records().collect();
    assert_eq!(rows.len(), 2);
    assert!(rows.iter().flatten().flatten().all(|cell| !cell.starts_with('=')));
    assert!(project.rows().iter().any(|row| row["comment"] == HOSTILE));
}

#[test]
fn the_terminal_gets_80_columns_and_colour_only_where_it_is_wanted() {
    let (project, run) = hostile_project();
    assert!(run.stdout.lines().all(|line| line.chars().count() <= 80), "{}", run.stdout);
    assert!(run.stdout.ends_with("Report: results/report.html\n"));
    Run::of(project.command("run").env("CLICOLOR_FORCE", "1")).prints("\u{1b}[1m");
}

#[test]
fn many_scanners_and_failed_gates_still_fit_one_screen() {
    let server = Server::oracle();
    let project = Project::with_cases(8);
    let name = |n: usize| format!("{}{n:02}", "long-name-".repeat(n % 9));
    let model = |n: usize| json!({"id": "openai/x", "name": name(n), "base_url": server.url()});
    let gate = |n: usize| json!({"scanner": name(n), "metric": "any.tp", "min": 5});
    let (models, gates): (Vec<_>, Vec<_>) = (0..30).map(|n| (model(n), gate(n))).unzip();
    let config = json!({"dataset": "cases.csv", "models": models, "expect": gates});
    project.write("eval.yaml", config.to_string());
    let run = project.run("run --record").exits(4).prints("more scanners.").prints("FAIL");
    assert!(run.stdout.starts_with("On all 8 cases"), "{}", run.stdout);
    assert!(run.stdout.lines().count() <= 35, "{}", run.stdout);
    run.prints("more notes.").prints("Report: results/report.html");
    assert_eq!(project.run("run --verbose").stdout.matches("FAIL").count(), 30);
    project.ok("score results/results.jsonl --verbose").prints("By category");
}

#[test]
fn summary_md_of_a_small_run() {
    let server = Server::oracle();
    let project = Project::asking(&server, 8);
    project.ok("run --record");
    insta::assert_snapshot!(project.read("results/summary.md"));
}

#[test]
fn an_incomplete_run_says_so_on_every_output() {
    let server = Server::oracle();
    let project = Project::asking(&server, 8);
    project.ok("run --record --limit 4");
    project.run("run").exits(3).prints("Incomplete run");
    for name in ["report.html", "summary.md", "scorecard.svg"] {
        assert!(project.read(&format!("results/{name}")).contains("Incomplete run"), "{name}");
    }
}

#[test]
fn a_huge_run_lists_every_case_and_says_which_texts_it_left_out() {
    let project = Project::with_cases(31_000);
    project.write("eval.yaml", "dataset: cases.csv\nmodels: [ollama/x]\nsamples: 2");
    project.run("run").exits(3);
    let data = page_data(&project);
    let left_out = ["holds the texts of 30000 cases", "holds the texts of 1 of 2 samples"];
    assert_eq!(data["leftOut"], json!(left_out));
    let cases = data["cases"].as_array().unwrap();
    assert!(cases.iter().all(|case| case["marks"][0].as_array().unwrap().len() == 2));
    let flawed = cases.iter().filter(|c| c["vulnerable"] == true && c["detail"].is_object());
    assert_eq!((cases.len(), flawed.count()), (31_000, 15_000));
}
