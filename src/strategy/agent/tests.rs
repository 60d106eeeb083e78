use serde_json::{Value, json};

use super::*;
use crate::case::{SourceTree, Task};
use crate::strategy::prompt::{Access, Mode, Prompt, PromptConfig};

fn call(name: &str, arguments: impl ToString) -> Call {
    Call { id: "id".to_owned(), name: name.to_owned(), arguments: arguments.to_string() }
}

fn result(tree: &Tree, name: &str, arguments: Value) -> String {
    run_calls(tree, &[call(name, arguments)], Edition::First).0.remove(0).text
}

/// A project that is past every limit.
fn large_tree() -> Tree {
    let mut files = vec![
        ("app/db.py".to_owned(), "import sqlite3\n\ndef find(é):\n\trun(q + é)".to_owned()),
        ("app/empty.py".to_owned(), String::new()),
        ("app.min.js".to_owned(), format!("{}eval(x){}", "é;".repeat(900), "b".repeat(900))),
        ("long.txt".to_owned(), (1..=1200).map(|n| format!("line {n}\n")).collect()),
        ("wide.txt".to_owned(), format!("{}\n", "w".repeat(1000)).repeat(100)),
    ];
    files.extend((0..600).map(|n| (format!("many/{n:03}.c"), "x\n".to_owned())));
    files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect()
}

/// All of this enters cassette keys. If this test fails, every agent's recordings are lost.
#[test]
fn the_wording_is_frozen() {
    let tree = large_tree();
    let calls = [
        ("list_files", ""),
        ("list_files", r#"{"path": "./app/"}"#),
        ("list_files", r#"{"path": "app/db.py"}"#),
        ("list_files", r#"{"path": "many"}"#),
        ("list_files", r#"{"path": "many", "offset": 598}"#),
        ("list_files", r#"{"path": "many", "offset": 600}"#),
        ("list_files", r#"{"path": "ap"}"#),
        ("list_files", r#"{"path": ["app"]}"#),
        ("read_file", r#"{"path": "/app/db.py", "start_line": null, "end_line": -1}"#),
        ("read_file", r#"{"path": "app\\db.py", "start_line": "3", "end_line": 3.0}"#),
        ("read_file", r#"{"path": "app/empty.py"}"#),
        ("read_file", r#"{"path": "long.txt"}"#),
        ("read_file", r#"{"path": "wide.txt"}"#),
        ("read_file", r#"{"path": "app.min.js"}"#),
        ("read_file", r#"{"path": "app"}"#),
        ("read_file", r#"{"path": "../cases.csv"}"#),
        ("read_file", r#"{"path": "app/db.py", "start_line": 5}"#),
        ("read_file", r#"{"path": "app/db.py", "start_line": 3, "end_line": 2}"#),
        ("read_file", r#"{"path": "app/db.py", "start_line": "top"}"#),
        ("read_file", "{}"),
        ("read_file", r#"{"path": "app"#),
        ("search", r#"{"pattern": "(?i)^IMPORT|é\\)$", "path": ""}"#),
        ("search", r#"{"pattern": "eval\\("}"#),
        ("search", r#"{"pattern": "line", "path": "long.txt"}"#),
        ("search", r#"{"pattern": "sqlite3\\s+def"}"#),
        ("search", r#"{"pattern": "eval("}"#),
        ("run_shell", "{}"),
    ];
    let mut shown = format!("{:#}\n\n{ANSWER_NOW}\n", json!(*functions::SCHEMAS));
    for (name, arguments) in calls {
        let CallResult { text, is_error } =
            run_calls(&tree, &[call(name, arguments)], Edition::First).0.remove(0);
        assert_eq!(is_error, text.starts_with("Error: "));
        let ends = |line: &str| match line.char_indices().nth_back(70).filter(|_| line.len() > 200)
        {
            Some((end, _)) => format!("{line:.20}<{} bytes in all>{}", line.len(), &line[end..]),
            None => line.to_owned(),
        };
        let mut lines: Vec<String> = text.lines().map(ends).collect();
        if lines.len() > 8 {
            let count = lines.len();
            lines.splice(1..count - 2, [format!("<{count} lines in all>")]);
        }
        shown += &format!("\n> {name} {arguments}\n{}\n", lines.join("\n"));
    }
    let (results, _) = run_calls(&tree, &vec![call("list_files", ""); 33], Edition::First);
    assert!(!results[31].is_error);
    insta::assert_snapshot!(format!("{shown}\n> the 33rd call\n{}\n", results[32].text));
}

#[test]
fn following_the_advice_after_each_cut_gives_everything_once() {
    let tree = large_tree();
    let all = |name: &str, mut arguments: Value| {
        let mut lines = Vec::new();
        loop {
            let text = result(&tree, name, arguments.clone());
            assert!(text.len() < 40_200);
            let (page, advice) = text.rsplit_once("\n[Cut").unwrap_or((&text, ""));
            lines.extend(page.lines().map(str::to_owned));
            let Some((_, advice)) = advice.split_once("set ") else { return lines };
            let words: Vec<&str> = advice.split([' ', ',', '.']).collect();
            arguments[words[0]] = words[2].parse::<u32>().unwrap().into();
        }
    };
    for path in ["long.txt", "wide.txt"] {
        let lines = || tree.text(path).unwrap().lines().zip(1..);
        let numbered: Vec<String> = lines().map(|(line, n)| format!("{n}: {line}")).collect();
        assert_eq!(all("read_file", json!({"path": path})), numbered);
    }
    let each = |after: &str| (0..600).map(|n| format!("many/{n:03}.c{after}")).collect::<Vec<_>>();
    assert_eq!(all("list_files", json!({"path": "many"})), each(" (2 bytes)"));
    assert_eq!(all("search", json!({"pattern": "^x$"})), each(":1: x"));
}

#[test]
fn an_offset_skips_matches_across_files_and_may_be_past_them_all() {
    let tree = Tree::from_iter([("a", "x\nx\n"), ("b", "y\n"), ("c", "x\ny\nx\n"), ("d", "x")]);
    let from = |offset: u32| result(&tree, "search", json!({"pattern": "x", "offset": offset}));
    assert_eq!([3, 4, 999_999_999].map(from), ["c:3: x\nd:1: x", "d:1: x", "No matches."]);
}

#[test]
fn a_file_is_found_by_its_listed_name_and_by_way_of_another_folder() {
    let tree = Tree::from_iter([(" a.py", "1"), (r"b\c.py", "2"), ("lib/db.js", "日本")]);
    let read = |path| result(&tree, "read_file", json!({"path": path}));
    assert_eq!([" a.py", r"b\c.py", "routes/../lib/db.js"].map(read), ["1: 1", "1: 2", "1: 日本"]);
    for outside in ["../lib/db.js", "lib/../../lib/db.js", "../../lib/db.js"] {
        assert!(read(outside).starts_with("Error: no such file"));
    }
    let lines: Tree = [("a.py", "x\ny\nx\n")].into_iter().collect();
    assert_eq!(result(&lines, "search", json!({"pattern": r"\Ay\z"})), "a.py:2: y");
    assert_eq!(result(&tree, "search", json!({"pattern": r"\p{Han}"})), "lib/db.js:1: 日本");
}

#[test]
fn only_lines_that_a_result_holds_count_as_shown() {
    let calls = [
        call("list_files", "{}"),
        call("read_file", json!({"path": "long.txt", "start_line": 11})),
        call("search", json!({"pattern": "run"})),
        call("search", json!({"pattern": "line 5", "offset": 9})),
    ];
    let shown: Vec<String> =
        run_calls(&large_tree(), &calls, Edition::First).1.iter().map(Place::to_string).collect();
    assert_eq!(shown[..3], ["long.txt:11-1010", "app/db.py:4", "long.txt:58"]);
    assert_eq!((shown.len(), shown.last().unwrap().as_str()), (102, "long.txt:597"));
}

#[test]
fn each_kind_of_reply_ends_the_loop_or_goes_on() {
    const SAFE: &str = r#"{"findings": []}"#;
    let (tree, columns) = (Tree::from_iter([("a.py", "x")]), Default::default());
    let mode = Mode { task: Task::Find, access: Access::Agent };
    let prompt = Prompt::load(&PromptConfig::default(), ".".as_ref(), mode).unwrap().into();
    let agent = Agent { once: OnePrompt { prompt, weaknesses: Default::default() }, max_turns: 3 };
    let after = |turn: usize, last: &Content| {
        let looks = Content { calls: vec![call("list_files", "{}")], ..Content::default() };
        let replies = [vec![looks; turn - 1], vec![last.clone()]].concat();
        match agent.next(Input::Project(SourceTree { tree: &tree, columns: &columns }), &replies) {
            Ok(Step::Done(answer)) => answer.status.name(),
            Ok(Step::Continue(FollowUp { closing: None, .. }, _)) => "goes on",
            Ok(Step::Continue(..)) => "closes",
            _ => panic!(),
        }
    };
    let reply = |text: &str, name: Option<&str>, finish| Content {
        text: text.to_owned(),
        calls: name.map(|name| call(name, SAFE)).into_iter().collect(),
        finish,
        ..Content::default()
    };
    let too_long = Content { is_too_long: true, ..reply("too long", None, Finish::Refused) };
    for (last, expected) in [
        (reply(SAFE, None, Finish::Complete), ["answered"; 3]),
        (reply("", Some("report_findings"), Finish::Complete), ["answered"; 3]),
        (reply("Hm.", None, Finish::Complete), ["unreadable"; 3]),
        (reply("", Some("search"), Finish::Complete), ["goes on", "closes", "unreadable"]),
        (reply(SAFE, Some("made_up"), Finish::Complete), ["goes on", "closes", "answered"]),
        (reply("", Some("search"), Finish::Truncated), ["truncated"; 3]),
        (reply("", Some("search"), Finish::Malformed), ["unreadable"; 3]),
        (reply("No.", None, Finish::Refused), ["refused"; 3]),
        (too_long, ["refused", "truncated", "truncated"]),
    ] {
        assert_eq!([1, 2, 3].map(|turn| after(turn, &last)), expected, "{last:?}");
    }
}

#[test]
fn slips_are_mended_only_in_the_second_edition() {
    let tree = Tree::from_iter([("a.py", "x\ny\nz\nw\n")]);
    let all = "1: x\n2: y\n3: z\n4: w";
    let unknown = "Error: no such function. There are list_files, read_file and search.";
    let ignored = "a.py:2: y\n[Ignored, since search has no such argument: context]";
    let no_path = "Error: `path` is required.";
    let no_object = "Error: the arguments are not a JSON object.";
    for (name, arguments, first, second) in [
        ("read_file<|channel|>commentary", json!({"path": "a.py"}), unknown, all),
        ("functions.Read_File", json!({"path": "a.py"}), unknown, all),
        ("read_file", json!({"path": "a.py", "offset": 2, "limit": "2"}), all, "2: y\n3: z"),
        ("read_file", json!({"file_path": "a.py", "line_start": 4}), no_path, "4: w"),
        ("read_file", json!(r#"{"path": "a.py"}"#), no_object, all),
        ("search", json!({"pattern": "y", "context": 2, "glob": null}), "a.py:2: y", ignored),
    ] {
        let result =
            |edition| run_calls(&tree, &[call(name, &arguments)], edition).0.remove(0).text;
        assert_eq!([Edition::First, Edition::Second].map(result), [first, second]);
    }
}
