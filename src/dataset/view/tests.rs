//! Pins the views' output, which is part of cassette keys. The samples imitate the style of the
//! OWASP Benchmark.

use proptest::prelude::*;

use super::*;
use crate::case::Example;

pub(super) fn apply(
    cases: &mut [Example],
    view: View,
    context: bool,
    root: &Path,
) -> Result<Vec<String>> {
    Example::rewrite(cases, |targets| super::apply(targets, view, context, root))
}

fn case(language: &str, source: &str) -> Example {
    let language = Some(language.to_owned());
    Example { id: "one".into(), language, source: source.into(), ..Example::default() }
}

fn blind(language: &str, source: &str) -> String {
    let mut cases = [case(language, source)];
    apply(&mut cases, View::Blind, false, Path::new("")).unwrap();
    std::mem::take(&mut cases[0].source)
}

#[test]
fn comments_leave_no_gaps() {
    for (source, expected) in [
        ("/** Licence. */\n\n// More.\nclass A {}\n\n// End.\n", "class A {}\n"),
        ("class A {\n  // Bad.\n\n  int a; // é\n\n  // Bad.\n}\n", "class A {\n  int a;\n}\n"),
        ("int a;\n\n/* x */\n\nint b;\n// x\nint c;", "int a;\n\nint b;\nint c;"),
        ("int/**/a = f(/* x */ 1 /* y */, 2) /* z */ + 3;", "int a = f(1, 2) + 3;"),
        ("f();\n    /* x */ g();", "f();\n    g();"),
        ("  /* x */ void f() {}", "  void f() {}"),
        ("// Only this.\n", ""),
        ("void f( { // Does not parse.\n", "void f( {\n"),
    ] {
        assert_eq!(blind("java", source), expected, "from {source:?}");
    }
}

#[test]
fn code_that_only_looks_like_a_comment_or_the_benchmark_stays() {
    for (language, source) in [
        ("java", "String u = \"http://a/*b*/\";\n\n\nString t = \"\"\"\n  // text\n\n  \"\"\";\n"),
        ("java", "class BenchmarkTest00001 { String user = \"SafeDonna\", rand = \"safe\"; }"),
        ("python", "#!/usr/bin/env python\nq = '''\n# text\n\n'''\nf'{run()}'\nprint('#' 'a')\n"),
        ("python", "def benchmark():\n    return get_safe_value('/hash-00/BenchmarkTest00001')\n"),
        ("javascript", "#!/usr/bin/env node\n'use strict';\nr = /[/*]\\//; t = `\n// text\n`;\n"),
        ("c", "#define ALL \"/tmp/*\"\nchar q = '\"', *u = \"//\", *v = \"*/\";\n"),
    ] {
        assert_eq!(blind(language, source), source);
    }
}

#[test]
fn python_bodies_stay_valid() {
    for (source, expected) in [
        ("'''Module.'''\n\nimport os  # x\n", "import os\n"),
        ("def f():\n    \"\"\"Bad.\"\"\"\n\n    g()\n", "def f():\n    g()\n"),
        ("class E:\n    # x\n    'a'\n    r'b' 'c'\n\nx = 1\n", "class E:\n    pass\n\nx = 1\n"),
        ("def f(): 'a'; return 1\n", "def f(): return 1\n"),
        ("def f(): 'a'\n", "def f(): pass\n"),
        ("if a:\n\tb()\n\t'x'\n# y\nelse:\n\t'z'\n", "if a:\n\tb()\nelse:\n\tpass\n"),
        ("x = [\n    'a',  # x\n    # y\n    'b'\n]\n", "x = [\n    'a',\n    'b'\n]\n"),
    ] {
        assert_eq!(blind("python", source), expected, "from {source:?}");
    }
}

#[test]
fn line_breaks_that_mean_something_stay() {
    for (language, source, expected) in [
        ("javascript", "function f() { return /* x\n */ 1 }", "function f() { return\n1 }"),
        ("javascript", "t = `${a /* x */}`; // y", "t = `${a }`;"),
        ("c", "#define N 8 // Too small.\nint a;\n", "#define N 8\nint a;\n"),
        ("c", "#define A 1 \\\n  /* x */\nint a;\n", "#define A 1 \\\n\nint a;\n"),
        ("c", "#define A 1 /* x\n */ + \\\n  /* y */ 2\n", "#define A 1 + \\\n  2\n"),
        ("c", "// x \\\nstill x\nint a = 1'000; /* it's */\n", "int a = 1'000;\n"),
    ] {
        assert_eq!(blind(language, source), expected, "from {source:?}");
    }
}

#[test]
fn a_java_case_is_disguised() {
    let source = r#"/** A header that names the OWASP Benchmark. */
package org.owasp.benchmark.testcode;

@WebServlet("/weakrand-07/BenchmarkTest09001")
public class BenchmarkTest09001 extends HttpServlet {
    void doPost() {
        String param = scr.getTheValue("BenchmarkTest09001"); // A safe source.
        String testCaseNumber = name.substring("BenchmarkTest".length());
        String user = "SafeZoe";
        log("alsosafe", "safe", "safe!", "moresafe", "bob", "bob's your uncle", "bobs_your_uncle");
        log("barbarians_at_the_gate", "This_should_always_happen", "This should never happen");
        log("a_Value", " SafeStuff", "anything", "does_not_matter", "echo+Injection");
        log("'x' and secure flag set to: true", "insecureCmd.sh", "benchmark.properties", "BenchmarkDB");
        org.owasp
                .benchmark
                .helpers.Utils.getInsecureOSCommandString(org.owasp.esapi.ESAPI.encoder());
        try {
            Random secureRandomGenerator = SecureRandom.getInstance("SHA1PRNG");
            double rand = getNextNumber(numGen, generator, randomBytes, barray);
            rememberMe.setDomain(host());
        } catch (Exception e) {
            System.out.println(
                    "Problem executing crypto - TestCase");
        } finally {
            response.getWriter()
                    .println("Weak Randomness Test of some kind executed");
        }
    }
}
"#;
    let expected = r#"package com.example.portal.web;

@WebServlet("/pages/PortalHandler00000")
public class PortalHandler00000 extends HttpServlet {
    void doPost() {
        String param = wrapped.getTheValue("PortalHandler00000");
        String handlerId = name.substring("PortalHandler".length());
        String user = "Alex";
        log("", "sample", "sample", "sample", "sample", "sample", "sample");
        log("sample", "sample", "sample");
        log("a-Value", " MoreStuff", "whatever", "whatever", "echo+hello");
        log("'x'", "script.sh", "portal.properties", "PortalDB");
        com.example.portal
                .helpers.Utils.getScriptCommandString(org.owasp.esapi.ESAPI.encoder());
        try {
            Random random = SecureRandom.getInstance("SHA1PRNG");
            double value = doSomething(random, random, bytes, bytes);
        } catch (Exception e) {
            System.out.println("Request ended");
        }
        response.getWriter().println("Request ended");
    }
}
"#;
    assert_eq!(blind("java", source), expected);
}

#[test]
fn a_python_case_is_disguised() {
    let source = r#"'''
A header that names the OWASP Benchmark.
'''

@app.route('/benchmark/xpathi-03/BenchmarkTest09002')
def BenchmarkTest09002_post():
	page = render_template('web/xpathi-03/BenchmarkTest09002.html')
	num = 'BenchmarkTest09002'[13:]
	user = f'SafeZoe{num}'
	bar = scr.get_safe_value("This should never happen")
	if 'should' not in bar:
		log("Ifnot case passed", 'bob\'s your uncle', 'SomeOKString', "no pickles to be seen here")
	log("Employee ID must be a number", "Eval argument must be short", "Exec argument must be short")
	log("Invalid Path.", 'Invalid URL.', 'Error parsing URL.', 'File name must not hold \'../\'')
	log('Unpickling failed!', "There was an error loading the configuration", 'a+safe+b')
	log('The value of the x parameter is now in a custom header.', "Problem executing cmdi")
	return f'{user} was remembered with cookie:' f'{bar} and secure flag set to false.'
"#;
    let expected = r#"@app.route('/portal/pages/PortalHandler00000')
def PortalHandler00000_post():
	page = render_template('web/pages/PortalHandler00000.html')
	num = 'PortalHandler00000'[13:]
	user = f'Alex{num}'
	bar = wrapped.get_value("sample")
	if "sample" not in bar:
		log("sample", "sample", "sample", "sample")
	log("Request ended", "Request ended", "Request ended")
	log("Request ended", "Request ended", "Request ended", "Request ended")
	log("Request ended", "Request ended", 'a+some+b')
	log("Request ended", "Request ended")
	return f'{user} was remembered with cookie: ' f'{bar}.'
"#;
    assert_eq!(blind("python", source), expected);
}

#[test]
fn raw_warns_only_of_cases_that_name_their_own_category() {
    let mut cases = [
        "h = crypto.hash(x) // Hash it.\nget('/hash/', '/api/hash-file/', '/sqli-00/') // CWE-3280",
        "route('/hash-00/one')",
        "// CWE-328: a weak hash.",
    ]
    .map(|source| Example {
        category: "hash".into(),
        cwes: vec![Cwe(328)],
        ..case("javascript", source)
    });
    let before = cases.clone();
    let warnings = |cases: &mut [Example], view| apply(cases, view, false, Path::new("")).unwrap();
    assert_eq!(warnings(&mut cases[..1], View::Raw), [""; 0]);
    assert_eq!(
        warnings(&mut cases, View::Raw),
        ["the source names its own category in 2 cases, such as one; set `view: stripped` under \
          `dataset`, so that a model must read the code"]
    );
    assert_eq!(cases, before);
    assert!(warnings(&mut cases, View::Blind)[0].contains("category in 1 case, such as one;"));
}

#[test]
fn blind_says_what_it_could_not_read() {
    let mut cases = [case("ruby", "x # Unsafe."), case("c", "x")];
    let warnings = apply(&mut cases, View::Blind, false, Path::new("")).unwrap();
    assert!(warnings[0].starts_with("`view: blind` left the source as it is in 1 case"));
    assert_eq!(cases[0].source, "x # Unsafe.");
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn broken_code_never_panics(
        source in r#"(/\*|\*/|//|#|'''|["'\\;:(){}é \t\n]|def f|from é import |import |a\.B){0,30}"#
    ) {
        let root = tempfile::tempdir().unwrap();
        std::fs::write(root.path().join("B.java"), &source).unwrap();
        std::fs::write(root.path().join("a.py"), &source).unwrap();
        let source = format!("import a\nB.f\n{source}");
        let mut cases = ["java", "python", "c", "javascript"].map(|name| case(name, &source));
        prop_assert!(apply(&mut cases, View::Blind, true, root.path()).is_ok());
    }
}

#[test]
fn stripped_reads_what_blind_leaves() {
    for (language, file, source, expected) in [
        (Some("go"), None, "// Bad.\nfunc f() {\n\t// Bad.\n\tg()\n}\n", "func f() {\n\tg()\n}\n"),
        (Some("php"), None, "<?php\n# Bad.\necho $a; // Bad.\n", "<?php\necho $a;\n"),
        (None, Some("a.swift"), "/* Bad. */\nrun(a)\n", "run(a)\n"),
        (
            None,
            None,
            "#!/usr/bin/env python3\nrun(a)  # Bad.\n",
            "#!/usr/bin/env python3\nrun(a)\n",
        ),
        (None, None, "// Bad.\nrun(a)\n", "run(a)\n"),
    ] {
        let (language, file) = (language.map(str::to_owned), file.map(str::to_owned));
        let mut cases = [Example { language, file, ..case("", source) }];
        assert_eq!(apply(&mut cases, View::Stripped, false, Path::new("")).unwrap(), [""; 0]);
        assert_eq!(cases[0].source, expected);
    }
    let mut unknown = [case("cobol", "run(a) // Bad.\n")];
    let warnings = apply(&mut unknown, View::Stripped, false, Path::new("")).unwrap();
    assert!(warnings[0].starts_with("comments may be left"), "{warnings:?}");
}
