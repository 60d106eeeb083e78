//! Tables of cases as they come: several files, twins in a row, lines, `where` and `show`.

use crate::server::{Server, prompt, saying};
use crate::support::{Project, matrix};

/// A project whose model finds nothing.
fn with_dataset(dataset: &str) -> (Project, Server) {
    let (project, server) = (Project::empty(), Server::new(|_, _| saying(r#"{"findings": []}"#)));
    project.configure(&server, "", "");
    project.edit("eval.yaml", "cases.csv", dataset);
    (project, server)
}

fn ids(project: &Project) -> Vec<String> {
    project.rows().iter().map(|row| row["case"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_glob_of_tables_whose_rows_hold_both_twins() {
    let columns = "columns: {code: before, fixed_code: after, cwe: kind, file: name}";
    let (project, server) = with_dataset(&format!("{{path: 'data/*/*.jsonl', {columns}}}"));
    let row = |n| {
        format!(r#"{{"before": "f({n})", "after": "g({n})", "kind": "cwe-089", "name": "x/a.py"}}"#)
    };
    project.write("data/train/a.jsonl", format!("{}\n{}\n", row(1), row(2)));
    project.write("data/val/a.jsonl", row(3));
    project.ok("run --record");
    assert_eq!(ids(&project)[..3], ["train/a:1-after", "train/a:1-before", "train/a:2-after"]);
    assert_eq!(matrix(&project.scanner()["typed"]), [0, 3, 0, 3]);
    assert!(prompt(&server.requests()[0]).contains("python"));
    project.ok("cases check").prints("3 pairs");

    project.edit("eval.yaml", "'data/*/*.jsonl'", "[data/val/a.jsonl, data/train/a.jsonl]");
    project.ok("run");
    assert_eq!(ids(&project).len(), 6);
    project.edit("eval.yaml", "val/a.jsonl", "test/*");
    project.run("run").exits(2).says("eval.yaml:1:").says("no file matches data/test/*");
}

#[test]
fn a_row_that_is_labelled_safe_is_no_pair() {
    let columns = "columns: {code: before, fixed_code: after, vulnerable: vul}";
    let (project, _server) = with_dataset(&format!("{{path: cases.csv, {columns}}}"));
    project.write("cases.csv", "before,after,vul\nf(1),g(1),1\nf(2),f(2),0\n");
    project.ok("cases check").prints("3 cases: 1 vulnerable and 2 safe, with 1 pair");
}

#[test]
fn where_selects_after_rows_are_numbered_and_paired() {
    let (project, _server) = with_dataset(
        "{path: c.csv, pairs: adjacent, where: 'split == \"test\" and date >= \"2026-06-01\"'}",
    );
    let rows = "code,vulnerable,Split,date\na,1,train,2026-07-01\nb,0,train,2026-07-01\n\
                c,1,test,2026-07-01\nd,0,test,2026-07-01\ne,1,test,2026-01-01\nf,0,test,\n";
    project.write("c.csv", rows);
    project.ok("run --record");
    assert_eq!(ids(&project), ["3", "4"]);

    project.write("c.csv", rows.replace("2026-01-01", "3/1/2026"));
    project.run("run").exits(2).says("c.csv:6").says("with a date such as 2026-06-01");
    project.write("c.csv", rows.replace("Split", "splits"));
    project.run("run").exits(2).says("unknown column \"split\"; did you mean \"splits\"?");
    project.write("c.csv", rows.replace("test", "val"));
    project.run("run").exits(2).says("`where` is true of no case");
    project.edit("eval.yaml", "split ==", "split = =");
    project.run("run").exits(2).says("eval.yaml:1:");
}

#[test]
fn a_template_reads_the_shown_columns_and_never_the_label() {
    let (project, server) = with_dataset("{path: c.csv, show: [message]}\nprompt: p.jinja");
    project.write("p.jinja", "{{ columns.message }} {{ code }}");
    project.write("c.csv", "code,vulnerable,message\na,1,fix one\nb,1,fix two\nc,0,one\nd,0,two\n");
    project.ok("run --record").says("\"message\" predicts the label: it holds \"fix\" in 100%");
    assert!(server.requests().iter().any(|request| prompt(request) == "fix two b"));
    project.edit("eval.yaml", "[message]", "[Vulnerable]");
    project.run("run").exits(2).says("is the label");
    project.edit("eval.yaml", "[Vulnerable]", "[massage]");
    project.run("run").exits(2).says("did you mean \"message\"?");
}

#[test]
fn a_row_without_code_is_skipped_and_contradicting_rows_are_named() {
    let (project, _server) = with_dataset("c.csv");
    project.write("c.csv", "code,vulnerable\na,1\n,1\nb,1\nb,0\n");
    let run = project.ok("run --record").says("c.csv:3: case \"2\": its code is empty");
    run.says("labelled both vulnerable and safe, 1 time: 3 and 4");
    assert_eq!(ids(&project), ["1", "3", "4"]);
}

#[test]
fn what_is_no_source_or_no_dataset_is_told_with_its_cause() {
    let (project, _server) = with_dataset("{path: c.csv, columns: {lines: at}}");
    project.write("c.csv", "file,vulnerable,at\na.py,1,\"[1, 3]\"\n");
    project.write("a.py", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n");
    project.run("run").exits(2).says("c.csv:2").says("git-lfs pointer");
    project.write("a.py", "one\ntwo\n");
    project.run("run").exits(2).says("it names line 3, but its source has 2 lines");
    project.write("eval.yaml", "dataset: [a.csv, b.csv]\nmodels: [openai/x]");
    project.run("run").exits(2).says("`dataset` is one dataset, not a list");
}

#[test]
fn a_sample_of_one_case_a_category_still_has_a_headline_score() {
    let (project, _server) = with_dataset("c.csv");
    let rows: String = (0..100).map(|n| format!("f({n}),{},k{}\n", n % 2, n / 4)).collect();
    project.write("c.csv", format!("code,vulnerable,category\n{rows}"));
    project.ok("run --record --limit 20");
    assert_eq!(project.summary()["rank_by"], "any.informedness");
    assert_eq!(project.scanner()["any"]["informedness"], 0.0);
}

#[test]
fn letter_case_does_not_part_a_pair() {
    let project = Project::empty();
    let rows = "a,1,Login\nb,0,login\nc,1,aB\nd,0,aB\ne,1,Ab\nf,0,Ab\n";
    project.write("cases.csv", format!("code,vulnerable,pair\n{rows}"));
    project.ok("cases check").prints("with 3 pairs.");
}
