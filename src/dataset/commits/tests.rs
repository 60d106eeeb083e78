//! Which files and lines become places. The command's own tests use real repositories.

use super::changes::{Change, between};
use crate::case::FileRole;

/// Each change as `certainty function before>after`.
fn changes(path: &str, before: &str, edits: &[(&str, &str)]) -> Vec<String> {
    let after = edits.iter().fold(before.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replacen(old, new, 1)
    });
    let describe = |Change { before, after, function, certainty, .. }| {
        let (before, after) = (before.lines_text(), after.unwrap().lines_text());
        format!("{certainty:?} {function} {before}>{after}")
    };
    between((path, before), (path, &after)).into_iter().map(describe).collect()
}

const PYTHON: &str = "\
import os
__version__ = '1.0'
NAME = 'a+'

class Shop:
    @route
    def find(self, a):
        '''Finds.'''
        if a:
            log(a)
        run(a, 'b c')

def other():
    return 1
";

#[test]
fn a_place_is_the_changed_function_or_else_the_changed_lines() {
    let check = |edit, expected: &[&str]| assert_eq!(changes("a.py", PYTHON, &[edit]), expected);
    check(("run(a,", "run(q(a),"), &["Changed Shop.find 6-11>6-11"]);
    check(("'b c'", "'bc'"), &["Changed Shop.find 6-11>6-11"]);
    check(("        run", "            run"), &["Changed Shop.find 6-11>6-11"]);
    check(("    @route", "    @login\n    @route"), &["Changed Shop.find 6-11>6-12"]);
    check(("'b c')\n", "'b c')\n        close()\n"), &["Changed Shop.find 6-11>6-12"]);
    check(("other():", "renamed(b):"), &["Changed other 13-14>13-14"]);
    check(("def other():\n    return 1\n", ""), &["Changed other 13-14>11"]);
    check(("'a+'", "'a'"), &["Changed  3>3"]);
    check(("def other", "def helper():\n    pass\ndef other"), &["Added helper 13>13-14"]);
    check(("import os", "import safe_os as os"), &["Imports  1>1"]);
}

#[test]
fn layout_comments_moves_and_version_numbers_are_no_change() {
    let other = "def other():\n    return 1\n";
    for edits in [
        &[("run(a, ", "# Safe.\n        run(\n    a,\n    ")][..],
        &[("Finds.", "Finds\nsafely."), ("'1.0'", "'1.0.1'"), ("return 1", "return  1  # x")],
        &[(other, ""), ("class", &format!("{other}class"))],
        &[(PYTHON, &PYTHON.replace("    ", "\t"))],
    ] {
        assert_eq!(changes("a.py", PYTHON, edits), [""; 0], "{edits:?}");
    }
    assert_eq!(changes("a.h", "#define A_MINOR 1\n", &[("1", "2")]), [""; 0]);
    assert_eq!(changes("a.sh", "rm /tmp/*\nrun $1\n", &[("run", "# x\n  run")]), [""; 0]);
}

#[test]
fn a_release_is_no_change_but_an_address_a_size_or_a_protocol_is() {
    for (path, source, is_change) in [
        ("a.py", "version_info = (1, 2, 3)\n", false),
        ("a.rb", "module A\n  PATCH = 3\n  VERSION = '1.3'.freeze\nend\n", false),
        ("a.h", "#define A_VERNUM 0x1230\n#define A_VER_REVISION 3\n", false),
        ("A.java", "class A {\n String agent() {\n  return \"a/1.2.3-rc3\";\n }\n}", false),
        ("a.cs", "[assembly: AssemblyVersion(\"1.2.3.0\")]\n", false),
        ("Chart.yaml", "version: 1.3\n", false),
        ("a.py", "HOST = '10.3.0.1'\n", true),
        ("a.c", "char version[3];\n", true),
        ("a.py", "MIN_TLS_VERSION = '1.3'\n", true),
    ] {
        let found = changes(path, source, &[(source, &source.replace('3', "4"))]);
        assert_eq!(!found.is_empty(), is_change, "{source}");
    }
}

#[test]
fn each_of_many_renamed_functions_has_its_own_twin() {
    let source = |prefix: &str| -> String {
        (0..300).map(|n| format!("int {prefix}{n}(int x) {{ return {prefix}(x); }}\n")).collect()
    };
    let expected: Vec<_> = (0..300).map(|n| format!("Changed a{n} {0}>{0}", n + 1)).collect();
    let found = changes("a.c", &source("a"), &[(&source("a"), &source("b"))]);
    assert_eq!(found, expected);
}

#[test]
fn deeply_nested_functions_count_as_the_one_around_them() {
    let source = format!("{}g(1)\n{}", "function f() {\n".repeat(500), "}\n".repeat(500));
    let found = changes("a.js", &source, &[("g(1)", "g(2)")]);
    assert_eq!(found, [format!("Changed {}f 16-986>16-986", "f.".repeat(15))]);
}

#[test]
fn each_language_has_its_functions() {
    for (path, source, expected) in [
        ("A.java", "class A {\n void f() {\n }\n void f(int a) {\n  run(a);\n }\n}", "A.f 4-6>4-6"),
        ("a.c", "char * API\nf(a)\nint a;\n{\n  EACH(b) {\n run(a); }\n}\n", "f 2-7>2-7"),
        (
            "a.c",
            "f() {\n#if A\n if (a) {\n#else\n if (b) {\n#endif\n }\n}\ng() {\n run(a);\n}",
            "g 9-11>9-11",
        ),
        ("a.cpp", "namespace n {\nvoid A::f() const {\n  run(a);\n}\n}", "A::f 2-4>2-4"),
        (
            "a.ts",
            "class A {\n  f(a: B): C<D> {\n    all(async (b) => {\n run(a)\n })\n  }\n}",
            "f 2-6>2-6",
        ),
        ("a.ts", "const f = async (a: B) => {\n  if (a) {\n    run(a)\n  }\n}", "f 1-5>1-5"),
        ("a.go", "package a\nfunc (s *S) f() {\n\trun(a)\n}\n", "f 2-4>2-4"),
        ("a.js", "x.f = () => {\n  all(b => {\n    run(a)\n  })\n}\n", "x.f 1-5>1-5"),
        ("a.js", "(function () {\nget(() => {\n  run(a)\n})\n})()\n", " 2-4>2-4"),
        ("a.inc", "#define A run(a)\n", " 1>1"),
        ("a.rb", "def f\n  run(a)\nend\n", " 2>2"),
        ("a.sh", "rm /tmp/*\nrun(a)\n", " 2>2"),
    ] {
        let found = changes(path, source, &[("run(a)", "run(q(a))")]);
        assert_eq!(found, [format!("Changed {expected}")], "{source}");
    }
}

#[test]
fn a_path_tells_a_files_role() {
    use FileRole::*;
    for (role, paths) in [
        (Test, "test.c a/bits_test.go src/test/a.zip a/test_b.py a.spec.ts A.Tests/b.cs"),
        (Test, "a/ZipTest.java benchmarks/redos.py poc/crash.c"),
        (Changelog, "CHANGELOG History.md docs/release-notes.rst ChangeLog CHANGES.txt"),
        (Manifest, "package.json yarn.lock .travis.yml a/pom.xml requirements-dev.txt setup.py"),
        (Docs, "README.md LICENSE docs/conf.py zlib.3 .changeset/a.md"),
        (Changelog, "src/changes/changes.xml CHANGELOG.html"),
        (Docs, "changelog/13.security changelog.d/9.bugfix releasenotes/notes/sqli.yaml"),
        (Source, "news/views.py news/list.html a.html lock.go"),
        (Generated, "dist/a.js a.min.js"),
        (Source, "latest.py a/Contest.java KeySpec.java com/example/A.java history.js"),
        (Other, "nginx.conf Dockerfile settings.yaml"),
    ] {
        paths.split(' ').for_each(|path| assert_eq!(FileRole::of(path), role, "{path}"));
    }
}
