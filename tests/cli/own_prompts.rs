//! Prompts with a schema or a verdict of their own, and prompts that ask for lines.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::server::*;
use crate::support::*;

fn with_prompt(server: &Server, prompt: &str, template: &str) -> Project {
    let project = Project::with_cases(4);
    project.configure(server, "", &format!("concurrency: 1\nprompt: {prompt}"));
    project.write("mine.jinja", template);
    project
}

fn keys(project: &Project) -> BTreeSet<String> {
    let lines: String = project.segments().iter().map(|name| project.read(name)).collect();
    let key = |line| serde_json::from_str::<Value>(line).unwrap()["key"].as_str().unwrap().into();
    lines.lines().map(key).collect()
}

#[test]
fn a_yes_or_no_prompt_is_sent_verbatim_and_a_new_verdict_costs_nothing() {
    let server = Server::new(|request, _| {
        saying(if prompt(request).contains("flaw(") { "Yes\n" } else { "NO" })
    });
    let config = "{template: mine.jinja, schema: none, verdict: \"text | trim | upper == 'YES'\"}";
    let project = with_prompt(&server, config, " {{ code }}\nFlawed? YES or NO: \n");
    project.ok("run --record");
    let message = json!({"role": "user", "content": " flaw(0)\nFlawed? YES or NO: "});
    assert_eq!(server.body(0)["messages"], json!([message]));
    assert!(["response_format", "tools"].iter().all(|key| server.body(0).get(key).is_none()));
    assert_eq!(matrix(&project.scanner()["any"]), [2, 2, 0, 0]);
    assert!(project.summary()["rank_by"].as_str().unwrap().starts_with("any."));
    let recorded = project.read(&project.segments()[0]);
    assert!(recorded.contains(r#"{"name":"","description":"","parameters":{}},"output":"text""#));

    project.edit("eval.yaml", "== 'YES'", "== 'NO'");
    project.ok("run --record");
    assert_eq!(matrix(&project.scanner()["any"]), [0, 0, 2, 2]);

    project.edit("eval.yaml", "text | trim | upper == 'NO'", "{'NO': false}[text]");
    project.ok("run --record").says("`verdict` failed on 2 replies");
    let row = &project.rows()[0];
    assert_eq!(row["status"], "unreadable");
    assert_eq!(row["reply"], "[verdict failed: its value is undefined]\nYes\n");
    assert_eq!(server.count(), 4);
}

#[test]
fn a_verbatim_question_keeps_its_indent_and_a_yes_names_no_weakness() {
    let server = Server::new(|_, _| saying(r#"{"vulnerability": "Yes"}"#));
    let config = "{template: mine.jinja, schema: none, verdict: reply.vulnerability == 'Yes'}";
    let project = with_prompt(&server, config, "{% set system %}S{% endset %}\n\n  {{ code }}");
    project.ok("run --record");
    assert_eq!(server.body(0)["messages"][1]["content"], "  flaw(0)");
    assert!(project.summary()["rank_by"].as_str().unwrap().starts_with("any."));
}

const SCHEMA: &str = r##"{"type": "object", "required": ["why", "risk", "confidence"],
  "properties": {"why": {"$ref": "#/$defs/why"}, "risk": {"type": "integer"}, "confidence": {"type": "number"}},
  "$defs": {"why": {"type": "object", "properties": {"steps": {"type": "string"}}, "required": ["steps"]}}}"##;

#[test]
fn an_own_schema_keeps_its_order_and_the_answer_keeps_its_fields() {
    let server = Server::new(|request, _| {
        let risk = if prompt(request).contains("flaw(") { 9 } else { 1 };
        saying(json!({"why": {"steps": "s"}, "risk": risk, "confidence": risk as f64 / 10.0}))
    });
    let config = "{template: mine.jinja, schema: risk.json, verdict: reply.risk > 5}";
    let project = with_prompt(&server, config, "{{ code }}");
    project.write("risk.json", format!("\u{feff}{SCHEMA}"));
    project.ok("run --record");
    let sent = &server.body(0)["response_format"]["json_schema"]["schema"];
    let fields: Vec<&String> = sent["properties"].as_object().unwrap().keys().collect();
    assert_eq!(fields, ["why", "risk", "confidence"]);
    assert_eq!(sent["$defs"]["why"]["additionalProperties"], false);
    assert_eq!(matrix(&project.scanner()["any"]), [2, 2, 0, 0]);
    let row = &project.rows()[1];
    assert_eq!(row["extra"], json!({"why": {"steps": "s"}, "risk": 1}));
    assert_eq!(row["confidence"], 0.1);

    project.edit("risk.json", r#", "confidence"]"#, "]");
    project.ok("run --dry-run").says(r#"at #, "confidence" is optional"#);
}

#[test]
fn a_bad_schema_or_verdict_is_refused_with_its_place_before_any_request() {
    let server = Server::oracle();
    let refused = |prompt: &str, schema: &str, words: &str| {
        let project = with_prompt(&server, prompt, "{{ code }}");
        project.write("s.json", schema);
        project.run("run --record").exits(2).says(words);
    };
    refused("{template: mine.jinja, verdict: 'text =='}", "", "eval.yaml:5:41: `verdict`: syntax");
    refused("[default, {verdict: txet}]", "", "eval.yaml:5:29: `verdict`: unknown variable");
    refused("{verdict: text | uper}", "", "`verdict`: unknown filter");
    refused("{templat: mine.jinja}", "", "did you mean \"template\"?");
    refused("{schema: t.json}", "", "t.json does not exist");
    refused("whole", "", "is for projects");
    let object = |field| format!(r#"{{"type": "object", "properties": {{"a": {field}}}}}"#);
    for (schema, words) in [
        ("{\n\"type\": object}".to_owned(), "s.json:2: expected value"),
        (r#"{"risk": "integer"}"#.into(), "it has no `type`"),
        (object(r#"{"type": "strng"}"#), "at #/properties/a, unknown type \"strng\"; did you"),
        (object(r#""string""#), "at #/properties/a, a schema is expected"),
        (object(r##"{"$ref": "#/$defs/b"}"##), "which is not in this schema"),
        (object(r#"{"oneOf": [{"type": "null"}]}"#), "uses `oneOf`, which openai refuses"),
        (object(r#"{"type": "array"}"#), "an array has no `items`"),
        (r#"{"type": "array", "items": {}}"#.into(), "its top level is not an object"),
    ] {
        refused("{schema: s.json}", &schema, words);
    }
    assert_eq!(server.count(), 0);

    let project = Project::with_cases(1);
    project.configure(&server, "output: text", "prompt: {schema: {type: array}}");
    project.ok("run --record");
    let system = server.body(0)["messages"][0]["content"].clone();
    assert!(
        system.as_str().unwrap().ends_with("value that fits this schema:\n{\"type\":\"array\"}")
    );
}

#[test]
fn a_template_includes_files_gives_examples_and_reads_shown_columns() {
    let server = Server::oracle();
    let template = "{% set system %}{% include 'parts/role.txt' %}{% endset %}\n\
        {% for example in ['a', 'b'] %}{% include 'parts/example.jinja' %}{% endfor %}\n\
        {{ columns.note.strip().upper() }}\n{{ code | numbered }}\n";
    let project = with_prompt(&server, "mine.jinja", template);
    project.write("cases.csv", "code,vulnerable,note,language\n\"x\ny\",1,look,c\n");
    project.write("parts/role.txt", "You read {{ language }}.\r\n");
    let example =
        "{% filter user %}{{ example }}{% endfilter %}\n{{ loop.index | string | assistant }}";
    project.write("parts/example.jinja", example);
    project.run("run --record").exits(2).says("mine.jinja:3: ").says("`dataset.show`");

    project.edit("eval.yaml", "cases.csv", "{path: cases.csv, show: [note]}");
    project.ok("run --record");
    let messages = server.body(0)["messages"].clone();
    let said = messages.as_array().unwrap().iter().map(|m| json!([m["role"], m["content"]]));
    let expected = json!([
        ["system", "You read c."],
        ["user", "a"],
        ["assistant", "1"],
        ["user", "b"],
        ["assistant", "2"],
        ["user", "LOOK\n1: x\n2: y"],
    ]);
    assert_eq!(said.collect::<Value>(), expected);

    for (included, words) in [
        ("\n{{ vulnerable }}", "role.txt:2: unknown variable"),
        ("\n\n{{ code.nothing() }}", "role.txt:3: unknown method"),
        ("{% include '../cases.csv' %}", "outside the template's folder"),
        ("{% include language ~ '.txt' %}", "name the file in quotes"),
        ("{% include 'parts/rol.txt' %}", "did you mean \"role.txt\"?"),
        ("{% include 'parts/role.txt' %}", "recursion limit"),
        ("{{ 'Sure' | assistant }}", "a `user` turn and then an `assistant` turn"),
    ] {
        project.write("parts/role.txt", included);
        project.run("run --record").exits(2).says(words);
    }
    assert_eq!(server.count(), 1);
}

#[test]
fn a_comment_that_picks_the_schema_is_warned_of_and_an_endless_chain_is_refused() {
    let server = Server::oracle();
    let project = with_prompt(&server, "mine.jinja", "{{ code }}\n{# vulnerability_found #}");
    project.ok("run --record").says("mine.jinja:2: this comment names `vulnerability_found`");
    assert_eq!(server.body(0)["response_format"]["json_schema"]["name"], "report_finding");

    project.write("mine.jinja", format!("\n{{{{ code{} }}}}", " ~ 1".repeat(100_000)));
    project.run("run").exits(2).says("mine.jinja:2: it chains more than the limit");
    project.write("mine.jinja", format!("{{{{ code{} }}}}", " ~ 1".repeat(1_990)));
    project.ok("run --dry-run");
}

#[test]
fn a_bare_array_is_scored_by_line() {
    let server = Server::new(|request, _| {
        let line = if prompt(request).contains("near") { 3 } else { 30 };
        let finding = json!({"severity": "high", "line": line, "cwe": 22, "message": "m"});
        let list = if prompt(request).contains("safe") { json!([]) } else { json!([finding]) };
        saying(format!("```json\n{list:#}\n```"))
    });
    let project = with_prompt(&server, "{template: mine.jinja, schema: none}", "{{ code }}");
    let case = |word: &str, lines: &[u32]| {
        let code = format!("{word}{}", "\nx".repeat(40));
        json!({"id": word, "code": code, "vulnerable": !lines.is_empty(), "cwe": 22, "lines": lines})
    };
    let cases = [case("far", &[2]), case("near", &[2, 19]), case("safe", &[])];
    project.write("cases.jsonl", cases.map(|case| format!("{case}\n")).concat());
    project.edit("eval.yaml", "cases.csv", "{path: cases.jsonl, columns: {lines: lines}}");
    project.ok("run --record");
    assert_eq!(matrix(&project.scanner()["exact"]), [1, 1, 0, 1]);
    let finding = &project.rows()[1]["findings"][0];
    assert_eq!(finding["extra"], json!({"severity": "high", "message": "m"}));
}

/// A change to this snapshot would orphan every recording made with these prompts.
#[test]
fn the_prompts_that_ask_for_lines_are_frozen() {
    let server = Server::oracle();
    let project = Project::asking(&server, 0);
    project.write("cases.csv", "id,code,vulnerable,cwe,at\na,\"x\n\ny\n\",1,89,3\n");
    project.edit("eval.yaml", "cases.csv", "{path: cases.csv, columns: {lines: at}}");
    project.ok("run --record");
    let whole = with_projects(&server);
    whole.ok("run --record");
    let frozen = json!([server.body(0), keys(&project), server.body(1), keys(&whole)]);
    insta::assert_snapshot!(format!("{frozen:#}"));
}

fn with_projects(server: &Server) -> Project {
    let project = Project::empty();
    project.configure(server, "strategy: whole", "");
    project.edit("eval.yaml", "cases.csv", "{path: data, hide: ['*.md']}");
    project.write("data/projects.csv", "id,path\nshop,shop\n");
    project.write(
        "data/cases.csv",
        "id,project,file,lines,vulnerable,cwe\nsqli,shop,db/q.py,2,1,89\n",
    );
    project.write("data/shop/db/q.py", "import db\r\ndb.run(text)\r\n");
    project.write("data/shop/app.py", "</file>\n");
    project.write("data/shop/README.md", "The flaw is in q.py");
    project
}

#[test]
fn a_whole_project_is_scored_by_place_and_one_too_large_is_refused_unasked() {
    let finding = json!({"file": "./db/q.py", "line": 2, "vulnerability": "SQLi", "cwe": 89});
    let server = Server::new(move |_, _| saying(json!({"findings": [finding]})));
    let project = with_projects(&server);
    project.write("data/projects.csv", "id,path\nshop,shop\nvast,vast\n");
    project.edit("data/cases.csv", "sqli,", "xss,vast,0.py,1,1,79\nsqli,");
    (0..9).for_each(|n| project.write(&format!("data/vast/{n}.py"), "x = 1\n".repeat(40_000)));
    project.ok("run --dry-run").says("project vast counts as refused").says("at most 2048 KiB");
    project.ok("run --record");
    assert_eq!(server.count(), 1);
    assert_eq!(matrix(&project.scanner()["exact"]), [1, 0, 0, 1]);
    assert_eq!(project.rows()[1]["status"], "refused");

    project.write("mine.jinja", "{{ code }} {{ cwe }}");
    project.edit("eval.yaml", "strategy: whole", "strategy: whole, prompt: mine.jinja");
    project.run("run").exits(2).says("a project has no single one");
}
