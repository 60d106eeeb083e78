mod patches;
mod study;

use std::collections::HashMap;
use std::process::Command;

use super::*;
use crate::case::{Case, Example, Project, Tree};

fn case(language: &str, source: &str) -> Example {
    let (language, source) = (Some(language.into()), source.into());
    Example { id: "x".into(), vulnerable: true, language, source, ..Example::default() }
}

fn seen(case: Case<'_>) -> Sources<'_> {
    Sources { case, are_real: false }
}

/// A flaw in a project with these files.
fn project(tree: Tree) -> Sources<'static> {
    let project = Some(Project { tree: tree.into(), ..Project::default() }.into());
    seen(Example { vulnerable: true, project, ..Example::default() }.case())
}

fn finding(quote: &str, fix: &str) -> Finding {
    Finding { vulnerable_code: quote.into(), code_fix: fix.into(), ..Finding::default() }
}

pub(super) fn quoted_lines(source: &str, quote: &str) -> Option<(usize, usize)> {
    Quotes::new(source).lines(quote, None)
}

/// The [`Assessment`] of a single file.
#[derive(Debug, PartialEq)]
pub(super) struct OneFile {
    pub fix: Fix,
    pub patched: Option<String>,
}

pub(super) fn assess_one(case: &Example, finding: &Finding) -> Option<OneFile> {
    let Assessment { fix, mut files } = assess(seen(case.case()), &[finding])?;
    Some(OneFile { fix, patched: files.remove("").flatten() })
}

fn run(language: &str, source: &str, quote: &str, fix: &str) -> OneFile {
    assess_one(&case(language, source), &finding(quote, fix)).unwrap()
}

/// Each row is a quote, a fix, and the change that should come of them: a sound one.
#[track_caller]
fn assert_changes(language: &str, source: &str, rows: &[(&str, &str, &str, &str)]) {
    for (quote, fix, old, new) in rows {
        let assessed = run(language, source, quote, fix);
        assert_eq!(assessed.patched, Some(source.replacen(old, new, 1)), "{fix}");
        assert_eq!(assessed.fix.parses, Some(true), "{fix}");
    }
}

/// Applies a unified diff strictly: every line and number must be right.
pub(super) fn patched_by(source: &str, patch: &str) -> String {
    let old: Vec<&str> = source.split_inclusive('\n').collect();
    let mut new: Vec<String> = Vec::new();
    let mut done = 0;
    for hunk in patch.split("\n@@ -").skip(1) {
        let (header, body) = hunk.split_once(" @@\n").unwrap();
        let ranges = header.split(' ').map(|range| range.split_once(',').unwrap_or((range, "1")));
        let numbers: Vec<usize> =
            ranges.flat_map(<[_; 2]>::from).map(|n| n.parse().unwrap()).collect();
        let start = numbers[0] - usize::from(numbers[1] > 0);
        new.extend(old[done..start].iter().map(|line| line.to_string()));
        done = start;
        assert_eq!(new.len(), numbers[2] - usize::from(numbers[3] > 0));
        let written = new.len();
        let mut lines = body.lines().peekable();
        while let Some(line) = lines.next() {
            let end =
                if lines.next_if(|next| next.starts_with('\\')).is_some() { "" } else { "\n" };
            let text = format!("{}{end}", &line[1..]);
            if !line.starts_with('+') {
                assert_eq!(old[done], text);
                done += 1;
            }
            new.extend((!line.starts_with('-')).then_some(text));
        }
        assert_eq!((done - start, new.len() - written), (numbers[1], numbers[3]));
    }
    new.concat() + &old[done..].concat()
}

const JAVA: &str = r#"package shop;

import java.io.File;

class Store {
    @Override
    String read(String name) {
        // Was: open(name);
        String path = join(ROOT, name); // the user's
        if (name != null) {
            log("a b");
        } else {
            reopen(name);
        }
        open(name);
        return path;
    }

    void close() {}
}
"#;

const PYTHON: &str = r#""""Reads notes."""
import os

ROOT = "notes"


def size(name):
    return len(name) // 2


@route
def read(name):
    path = os.path.join(ROOT, name)
    if name:
        log(name)
        note = open(path)
    return note
"#;

#[test]
fn a_way_to_say_none_is_no_fix() {
    for fix in ["", " \n", "None", "none.", "N/A", "-", "...", "No fix needed.", "```\n```"] {
        assert_eq!(assess_one(&case("java", JAVA), &finding("open(name);", fix)), None, "{fix}");
    }
    assert!(offered(&finding("", "none = 1")) && offered(&finding("", "return None")));
}

#[test]
fn quotes_are_found_or_made_up() {
    for (quote, lines) in [
        ("open(name);", Some((15, 15))),
        ("Was: open", Some((8, 8))),
        ("```java\r\nopen( name );\r\nreturn path;\r\n```", Some((15, 16))),
        ("`return path;`", Some((16, 16))),
        ("join(ROOT, name);\nif (name != null) {", Some((9, 10))),
        ("return path; // the flaw", Some((16, 16))),
        ("String path = join(...);\n...\nreturn path;", Some((9, 16))),
        ("if (name != null) {\n  // ... logging\n}\nopen(name);", Some((10, 15))),
        ("…\nreturn path;\n…", Some((16, 16))),
        ("return path;\n...\nString path", None),
        ("String path = join(ROOT, name);\nreturn path;", None),
        ("pen(name);", None),
        ("// made up", None),
        ("(...);", None),
        ("null", None),
        ("", None),
    ] {
        assert_eq!(quoted_lines(JAVA, quote), lines, "{quote}");
    }
    assert_eq!(quoted_lines("y = f(x) + 1\nf(x)\nf(x)\n", "f(x)"), Some((2, 2)));
    assert_eq!(run("java", JAVA, "exec(name);", "safe(name);").fix, Fix::default());
    assert!(!run("python", PYTHON, "return len(name) // 3", "return 1").fix.quoted);
}

#[test]
fn seams_are_neither_doubled_nor_cut() {
    let (call, log) = ("join(ROOT, name)", "log(\"a b\");");
    let rows = [
        (call, "safe(name)", call, "safe(name)"),
        (call, "safe(name);", call, "safe(name)"),
        (call, "safe(name) // checked", call, "safe(name)"),
        (call, "String path = safe(name);", call, "safe(name)"),
        (
            call,
            "check(name);\nString path = 1;",
            "String path = join(ROOT, name)",
            "check(name);\n        String path = 1",
        ),
        (
            "reopen(name);",
            "if (a) {\n} else {\n}",
            "reopen(name);",
            "if (a) {\n            } else {\n            }",
        ),
        (call, "Here:\n```java\nsafe(name)\n```\nDone.", call, "safe(name)"),
        ("ROOT, name", "ROOT, base(name)", call, "join(ROOT, base(name))"),
        ("join(...)", "safe(name)", call, "safe(name)"),
        ("join(...)", "safe(...)", "join", "safe"),
        (log, "log(\"ab\");", "a b", "ab"),
        (
            log,
            "if (ok) {\n    log(1);\n}",
            log,
            "if (ok) {\n                log(1);\n            }",
        ),
        (log, "if (name != null) {\n    log(1);\n} else {", "\"a b\"", "1"),
    ];
    assert_changes("java", JAVA, &rows);
}

#[test]
fn dots_in_a_fix_keep_the_code_they_stand_for() {
    let wrapped = "try:\n        path = 1\n        if name:\n            log(name)\n            note = open(path)\n        return 2\n    finally:\n        pass";
    let body = PYTHON[PYTHON.find("path = ").unwrap()..].trim_end();
    let quote = "path = os.path.join(ROOT, name)\n...\nreturn note";
    let rows = [
        (quote, "path = base(name)\n# ...\nreturn note", "os.path.join(ROOT, name)", "base(name)"),
        (quote, "try:\n    path = 1\n    ...\n    return 2\nfinally:\n    pass", body, wrapped),
        (body, &format!("log(0)\n{quote}"), "path =", "log(0)\n    path ="),
        ("log(name)", "...\nlog(1)\n...", "log(name)", "log(1)"),
        ("log(name)", "if name:\n    ...", "log(name)", "..."),
    ];
    assert_changes("python", PYTHON, &rows);
    assert_changes("javascript", "f(a);\n", &[("f(a);", "f(...a, `${b}`);", "a", "...a, `${b}`")]);
}

#[test]
fn python_lines_move_to_their_place() {
    let (old, new) = ("note = open(path)", "if bad(path):\n            raise E\n        note = 1");
    let rows = [
        "if bad(path):\n    raise E\nnote = 1",
        "if bad(path):\n\traise E\nnote = 1",
        "if bad(path):\n            raise E\n        note = 1",
        "        if bad(path):\n            raise E\n        note = 1",
    ];
    assert_changes("python", PYTHON, &rows.map(|fix| (old, fix, old, new)));
    let tabs = |text: &str| text.replace("    ", "\t");
    assert_changes("python", &tabs(PYTHON), &rows.map(|fix| (old, fix, old, &*tabs(new).leak())));
    let two_lines = "note = open(path)\n    return note";
    let nested = "note = 1\n        if bad:\n            return note";
    let rows = [
        (old, "note = '''a\n b'''\nlog(1)", old, "note = '''a\n b'''\n        log(1)"),
        ("note = open(path)\nreturn note", "note = 1\nreturn note", old, "note = 1"),
        (two_lines, "note = 1\n    return 2", two_lines, "note = 1\n    return 2"),
        (old, "note = 1\nif bad:\n    return note", old, nested),
        ("open(path)", "check(1)\nnote = 1", old, "check(1)\n        note = 1"),
        ("open(path)", "# Safe\nsafe(path)", "open(path)", "safe(path)"),
    ];
    assert_changes("python", PYTHON, &rows);
}

#[test]
fn imports_go_to_the_top_once() {
    let fix = "import java.io.File;\nimport java.nio.Path;\n\nreturn Path.of(path);";
    let expected = JAVA.replace("import", "import java.nio.Path;\nimport");
    let expected = expected.replace("return path", "return Path.of(path)");
    assert_eq!(run("java", JAVA, "return path;", fix).patched, Some(expected));
    let expected = PYTHON.replace("import", "import io\nimport").replace("open", "io.open");
    let fix = "import os\nimport io\nio.open(path)";
    assert_eq!(run("python", PYTHON, "open(path)", fix).patched, Some(expected));
}

#[test]
fn a_whole_file_replaces_the_source_whatever_the_quote() {
    let c = "#include <stdio.h>\n\nstatic char *name(char *to) {\n    return gets(to);\n}\n";
    let script =
        "const cp = require('cp');\nconst run = (x) => cp.exec(x);\nmodule.exports = { run };\n";
    for (language, source, old, new) in [
        ("java", JAVA, "return path;", "return null;"),
        ("python", PYTHON, "open(path)", "safe(path)"),
        (
            "python",
            "import os\n\ndef f(x):\n    os.system(x)\n",
            "os\n\ndef f(x):\n    os.system",
            "re\n\ndef f(x):\n    re.escape",
        ),
        ("python", "x = input()\ny = eval(x)\nprint(y)\nprint(x)\n", "eval", "int"),
        ("c", c, "gets(to)", "fgets(to, 9, stdin)"),
        ("javascript", script, "cp.exec(x)", "cp.execFile('ls', [x])"),
        ("ruby", "require 'a'\nx = gets\neval(x)\nputs x\n", "eval", "Integer"),
    ] {
        let twin = source.replace(old, new);
        for (quote, quoted) in [(old, true), (source, true), ("made_up()", false), ("", false)] {
            let OneFile { fix, patched } = run(language, source, quote, &twin);
            assert_eq!((fix.quoted, patched.as_ref()), (quoted, Some(&twin)), "{quote}");
            assert_eq!(fix.parses, (language != "ruby").then_some(true));
        }
    }
}

#[test]
fn each_safe_twin_of_the_starter_suite_goes_in_whole() {
    let suite = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("suites/starter");
    let mut table = csv::Reader::from_path(suite.join("cases.csv")).unwrap();
    let rows: Vec<HashMap<String, String>> = table.deserialize().map(Result::unwrap).collect();
    let read = |file: &str| std::fs::read_to_string(suite.join(file)).unwrap();
    let (flawed, safe): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row["vulnerable"] == "true");
    assert!(!flawed.is_empty());
    for row in flawed {
        let twin = read(&safe.iter().find(|twin| twin["pair"] == row["pair"]).unwrap()["file"]);
        let source = read(&row["file"]);
        let line = source.lines().rfind(|line| !twin.contains(line)).unwrap_or_default();
        for quote in [&source, line, ""] {
            let OneFile { fix, patched } = run(&row["language"], &source, quote, &twin);
            assert_eq!((patched.as_ref(), fix.parses), (Some(&twin), Some(true)), "{}", row["id"]);
        }
    }
}

#[test]
fn a_whole_function_replaces_its_namesake() {
    let method = &JAVA[JAVA.find("String read").unwrap()..JAVA.find("\n\n    void").unwrap()];
    let fix = "String read(String name) {\n    return null;\n}";
    assert_changes("java", JAVA, &[("open(name);", fix, method, &fix.replace('\n', "\n    "))]);
    let function = PYTHON[PYTHON.find("def read").unwrap()..].trim_end();
    let fix = "def read(name):\n    return 1";
    let (header, checked) = ("def read(name):", "def read(name):\n    check(name)");
    let helper = "def tidy(x):\n    return x\nlog(tidy(name))";
    let rows = [
        ("open(path)", fix, function, fix),
        (header, checked, header, checked),
        ("log(name)", helper, "log(name)", &helper.replace('\n', "\n        ")),
    ];
    assert_changes("python", PYTHON, &rows);
}

#[test]
fn layout_and_comments_are_no_change() {
    for fix in ["open(name);", "open(\n  name\n);", "// Validate first\nopen(name);", JAVA] {
        let expected = Fix { quoted: true, lines: Some((15, 15)), ..Fix::default() };
        assert_eq!(run("java", JAVA, "open(name);", fix), OneFile { fix: expected, patched: None });
    }
    assert!(run("java", JAVA, "Was: open(name);", "Gone").fix.applies);
    let quote = "if name:\n    log(name)\n    note = open(path)";
    assert!(!run("python", PYTHON, quote, &quote.replace("    ", "  ")).fix.applies);
    assert!(run("python", PYTHON, quote, &quote.replace("    note", "note")).fix.applies);
}

#[test]
fn broken_code_stays_broken() {
    for fix in [
        "open(base(name))",
        "open(name));",
        "try {\nopen(1);",
        "else open;",
        "Validate the name first.",
        "name + 1;",
        "open(1);\nimport a.B;",
        "open(\"a\nb\");",
        "open(\"\\.\");",
        "open('ab');",
        "private int a = 1;",
        "open(1);\n...\nopen(2);",
        "open(1);\nvoid helper() {}",
    ] {
        assert_eq!(run("java", JAVA, "open(name);", fix).fix.parses, Some(false), "{fix}");
    }
    for fix in [
        "if name:",
        "if name:\nlog(1)",
        "if name:\n    # nothing",
        "log(1)\n  log(2)",
        "if name:\n    log(1)\n  log(2)",
        "try:\n    log(1)",
        "log(1)\nelse:\n    log(2)",
        "x = 1 +\n2",
        "print name",
        "log(a=1, name)",
        "log('a\nb')",
    ] {
        assert_eq!(run("python", PYTHON, "return note", fix).fix.parses, Some(false), "{fix}");
    }
    assert_eq!(run("python", PYTHON, "return len(name) // 2", "# Gone").fix.parses, Some(false));
}

#[test]
fn the_sources_own_faults_are_not_held_against_a_fix() {
    let c = "void f(char *s) {\n    int n = va_arg(ap, struct a *) + CAST(int *, 1 2);\n    g();\n\n    gets(s);\n}\n";
    let parses = |quote, fix| run("c", c, quote, fix).fix.parses;
    assert_eq!(parses("gets(s);", "fgets(s, 9, stdin);"), Some(true));
    assert_eq!(parses("gets(s);", "fgets(s, 9, stdin;"), Some(false));
    assert_eq!(parses("CAST(int *, 1 2)", "CAST(long, if 3 4 5)"), None);
    let method = "public void f() {\n    g(a);\n}\n";
    assert_changes("java", method, &[("g(a);", "h(a);", "g(a)", "h(a)")]);
}

#[test]
fn a_safe_case_is_patched_but_not_parsed() {
    let safe =
        Example { vulnerable: false, file: Some("src/Store.java".into()), ..case("java", JAVA) };
    let fix = assess_one(&safe, &finding("package shop;", "package (;")).unwrap().fix;
    let patch = "--- a/src/Store.java\n+++ b/src/Store.java\n@@ -1,4 +1,4 @@\n-package shop;\n+package (;\n \n import java.io.File;\n \n";
    assert_eq!((fix.applies, fix.parses, fix.patch.as_deref()), (true, None, Some(patch)));
}

#[test]
fn git_applies_the_patches() {
    let long = "a\n".repeat(12);
    for (path, file, old, new) in [
        ("a.py", "a.py", PYTHON, &*format!("x\n{PYTHON}y")),
        ("my notes.c", "my notes.c", "a\nb", "a\nc"),
        ("/../é\n+++ \"b", "é_n+++ _b", &*long, &*"a\n".repeat(13)),
        ("", "_", "", "a\n"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(file), old).unwrap();
        std::fs::write(folder.path().join("patch"), diff::unified(path, old, new)).unwrap();
        let mut git = Command::new("git");
        git.args(["-c", "core.autocrlf=false", "apply", "patch"]).current_dir(&folder);
        assert!(git.env("GIT_DIR", "absent").status().unwrap().success(), "{path}");
        assert_eq!(std::fs::read_to_string(folder.path().join(file)).unwrap(), new);
    }
}

#[test]
fn huge_and_repetitive_answers_end() {
    let source = "f(a);\n".repeat(5_000);
    assert_eq!(quoted_lines(&source, &("f(a); ... ".repeat(20_000) + "g")), None);
    assert_eq!(quoted_lines(&source, &("f(a); ... ".repeat(30) + "g")), None);
    assert!(!run("java", JAVA, "open(name);", &"g();\n".repeat(100_000)).fix.applies);
    for language in ["java", "python", "c", "javascript"] {
        for junk in ["(", "{a ", "a<", "x;\n...\n"] {
            let fix = run(language, "f(a);\n", "f(a);", &(junk.repeat(2_000) + "?")).fix;
            assert_eq!(fix.parses, Some(false), "{language} {junk}");
        }
    }
}

#[test]
fn any_answer_gives_a_consistent_result() {
    const BITS: [&str; 24] = [
        "\n", "\n    ", "\t", " ", "...", "…", "é", "(", ")", "{", "}", ";", ":", "\"", "'''",
        "//", "/*", "# ", "```", "\\", "import a", "else ", "g(1);", "if (a) ",
    ];
    let mut random = fastrand::Rng::with_seed(5);
    let mut verdicts = [0, 0];
    for round in 0..4_000 {
        let language = ["java", "python", "java", "javascript", "c", "ruby"][round % 6];
        let source = if language == "python" { PYTHON } else { JAVA };
        let mut slice = || {
            let start = random.usize(..source.len());
            &source[start..random.usize(start..=source.len().min(start + 120))]
        };
        let (quote, other) = (slice(), slice());
        let mut fix = [quote, quote, other, source][random.usize(..4)].to_owned();
        for _ in 0..random.usize(1..4) {
            let at = fix.floor_char_boundary(random.usize(..=fix.len()));
            fix.insert_str(at, BITS[random.usize(..BITS.len())]);
        }
        let quote = if random.u8(..4) == 0 { &format!("{quote} ... {other}") } else { quote };
        let Some(assessed) = assess_one(&case(language, source), &finding(quote, &fix)) else {
            continue;
        };
        assert_eq!(assessed.fix.applies, assessed.patched.is_some());
        let Some(text) = assessed.patched else { continue };
        assert_eq!(patched_by(source, &assessed.fix.patch.unwrap()), text);
        assessed.fix.parses.inspect(|&parses| verdicts[usize::from(parses)] += 1);
    }
    assert!(verdicts.iter().all(|&count| count > 100), "{verdicts:?}");
}

const TWO_SINKS: &str = "import os\n\ndef f(a, b):\n    run(a)\n    log(a, b)\n    run(b)\n";

fn merged(source: &str, edits: &[(&str, &str)]) -> String {
    let findings: Vec<Finding> = edits.iter().map(|(quote, fix)| finding(quote, fix)).collect();
    let assessed = assess(seen(case("python", source).case()), &Vec::from_iter(&findings)).unwrap();
    let text = assessed.files[""].clone().unwrap();
    assert_eq!(patched_by(source, &assessed.fix.patch.unwrap()), text);
    text
}

#[test]
fn the_fixes_of_several_findings_are_all_applied() {
    let (first, second) = (("run(a)", "run(q(a))"), ("run(b)", "run(q(b))"));
    let only = |(old, new)| TWO_SINKS.replace::<&str>(old, new);
    let both = only(first).replace(second.0, second.1);
    assert_eq!(merged(TWO_SINKS, &[first, second]), both);
    assert_eq!(merged(TWO_SINKS, &[("made_up()", "x()"), second, ("log", "N/A"), first]), both);
    // Whole files that each mend one sink, or both.
    assert_eq!(merged(TWO_SINKS, &[("run(a)", &only(first)), ("run(b)", &only(second))]), both);
    assert_eq!(merged(TWO_SINKS, &[("run(a)", &both), second]), both);
    let imports = [("run(a)", "import q\nrun(q(a))"), ("run(b)", "import q\nrun(q(b))")];
    assert_eq!(merged(TWO_SINKS, &imports), format!("import q\n{both}"));

    assert_eq!(merged("f(é) + g(ê)\n", &[("f(é)", "f(è)"), ("g(ê)", "g(ë)")]), "f(è) + g(ë)\n");
    assert_eq!(merged("run(a)\nx()\nrun(a)\n", &[first, first]), "run(q(a))\nx()\nrun(q(a))\n");
}

#[test]
fn of_two_fixes_for_the_same_code_the_first_is_applied() {
    let alternatives = [("run(a)", "run(q(a))"), ("run(a)", "safe_run(a)")];
    assert_eq!(merged(TWO_SINKS, &alternatives), TWO_SINKS.replace("run(a)", "run(q(a))"));
}

#[test]
fn the_occurrence_nearest_to_the_findings_line_is_taken() {
    let source = "f(a);\ng();\ng();\n".repeat(100);
    let quotes = Quotes::new(&source);
    let lines = [None, Some(5), Some(6), Some(9_999)].map(|near| quotes.lines("f(a)", near));
    assert_eq!(lines, [1, 4, 7, 298].map(|line| Some((line, line))));
}

#[test]
fn a_projects_fix_may_change_several_files() {
    let go = "package b\n\nfunc f() {\n\trun(a)\n}\n";
    let sources = project(Tree::from_iter([("a.py", "run(a)\nrun(a)\n"), ("b/b.go", go)]));
    let at =
        |file: &str, fix| Finding { file: file.into(), line: Some(2), ..finding("run(a)", fix) };

    let Assessment { fix, files } =
        assess(sources, &[&at("./a.py", "log(a)"), &at("b/b.go", "log(a)")]).unwrap();
    assert_eq!((fix.lines, fix.parses), (Some((2, 2)), Some(true)));
    let texts = Vec::from_iter(files.values().flatten());
    assert_eq!(texts, ["run(a)\nlog(a)\n", &go.replace("run", "log")]);
    let patch = fix.patch.unwrap();
    assert!(patch.starts_with("--- a/a.py\n") && patch.contains("\n--- a/b/b.go\n"), "{patch}");

    assert_eq!(assess(sources, &[&at("b/b.go", "log(a")]).unwrap().fix.parses, Some(false));
    assert_eq!(assess(sources, &[&at("absent.py", "log(a)")]), Some(Assessment::default()));
}
