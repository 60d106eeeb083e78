//! The parts that need no sandbox. `tests/cli/fix_tests.rs` runs real suites.

use std::fs;
use std::os::unix::fs::symlink;

use proptest::prelude::*;

use super::layout::{Content, Layout};
use super::work_copy::WorkCopy;
use super::*;
use crate::code::syntax::Grammar;
use crate::disk::walk::{self, Links};
use crate::exec::scratch::Scratch;
use crate::fix::code::Code;

#[test]
fn a_fix_is_carried_back_around_comments_and_line_ends() {
    let (real, seen) = ("/* a\n\n b */\nx(); // c\ny();\nz(); // d\n", "\n\n\nx();\ny();\nz();\n");
    for (new, expected) in [
        ("\n\n\nx();\nY();\nz();\n", "/* a\n\n b */\nx(); // c\nY();\nz(); // d\n"),
        ("i;\n\n\n\nx();\ny();\nz();\n", "i;\n/* a\n\n b */\nx(); // c\ny();\nz(); // d\n"),
        // In the real file, these would land inside the comment or cut it in half.
        ("\ni;\n\n\nx();\ny();\nz();\n", "\ni;\n\n\nx();\ny();\nz(); // d\n"),
        ("\nx();\ny();\nz();\n", "\nx();\ny();\nz(); // d\n"),
    ] {
        assert_eq!(carry::by_lines(real.as_bytes(), seen, new), expected.as_bytes(), "{new}");
    }
    let carried = carry::by_lines(b"\xe9\r\na\r\n", "\u{fffd}\na\n", "\u{fffd}\nb\n");
    assert_eq!(carried, b"\xe9\r\nb\r\n");
}

#[test]
fn a_single_file_gets_back_the_names_that_the_view_changed() {
    let real = "package org.bench; // a\nclass Test7 { int f() { return org.bench.U.g(); } }";
    let seen = "package com.site;\nclass Page { int f() { return com.site.U.g(); } }";
    let [real_code, seen_code] = [real, seen].map(|text| Code::new(text, Some(Grammar::Java)));
    let new = seen.replace("g()", "h(Page.class)");
    let expected = real.replace(" // a", "").replace("g()", "h(Test7.class)");
    assert_eq!(carry::with_real_names(&real_code, &seen_code, &new), expected);
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn without_a_view_a_fix_is_carried_back_as_it_is(old in "([ab ]?\n){0,12}a?", new in "([ab ]?\n){0,12}b?") {
        prop_assert_eq!(carry::by_lines(old.as_bytes(), &old, &new), new.as_bytes());
    }
}

#[test]
fn a_copy_is_put_right_and_nothing_is_written_through_a_link() {
    let (source, outside) = (Scratch::new().unwrap(), Scratch::new().unwrap());
    for name in ["a", "b", "d/c", "e/f"] {
        source.write(name, name).unwrap();
    }
    symlink(outside.path(), source.path().join("link")).unwrap();
    let paths = ["a", "b", "d/c", "e/f", "link"].map(String::from);
    let checkout = Checkout::new(source.path().to_owned(), paths.clone().into(), None);
    let bytes = || Content::Bytes(b"new"[..].into(), source.path().into());
    let mut patched: Layout = checkout.layout();
    patched.extend([("a", bytes()), ("link/x", bytes()), ("g/h", bytes())]);

    let mut copy = WorkCopy::new().unwrap();
    let top = copy.lay_out(&patched).unwrap();
    assert_eq!(fs::read(top.join("a")).unwrap(), b"new");
    // What a run may do.
    fs::write(top.join("b"), "changed").unwrap();
    fs::write(top.join("e/left"), "").unwrap();
    fs::remove_dir_all(top.join("d")).unwrap();
    symlink(outside.path(), top.join("d")).unwrap();

    copy.lay_out(&checkout.layout()).unwrap();
    let mut found: Vec<String> =
        walk::files(&top, Links::List, |_| false).map(Result::unwrap).collect();
    found.sort();
    assert_eq!(found, paths);
    assert!(paths[..4].iter().all(|name| fs::read_to_string(top.join(name)).unwrap() == *name));
    assert!(!top.join("g").exists());
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 0);
}

#[test]
fn a_projects_row_may_have_its_own_commands() {
    let config =
        Commands { build: vec!["make".into()], needs: vec!["a".into()], ..Commands::default() };
    let with = |cells: &[(&'static str, &'static str)]| {
        config.with_columns(|column| cells.iter().find(|cell| cell.0 == column).map(|cell| cell.1))
    };
    let typed =
        with(&[("test", "run 'a b' {report}"), ("needs", "b; c"), ("env", "A=1;B=x=y")]).unwrap();
    let json = [
        ("test", r#"["run","a b","{report}"]"#),
        ("needs", r#"["b","c"]"#),
        ("env", r#"{"A":"1","B":"x=y"}"#),
    ];
    assert_eq!(with(&json).as_ref(), Ok(&typed));
    assert_eq!([&typed.test, &typed.build, &typed.needs].map(Vec::len), [3, 1, 3]);
    assert_eq!(typed.env["B"], "x=y");
    for (cell, words) in [
        (("test", "pytest"), "{report}"),
        (("test", "'a"), "no command line"),
        (("env", "A"), "NAME=value"),
    ] {
        assert!(with(&[cell]).unwrap_err().contains(words), "{cell:?}");
    }
}

/// A change to this would orphan every recorded proof and outcome. The key was computed in Python.
#[test]
fn a_proofs_key_is_pinned() {
    let side =
        |commit: &str| Arc::new(Checkout::new("".into(), BTreeSet::new(), Some(commit.into())));
    let test = vec!["t".into(), "{report}".into()];
    let suite = Suite {
        case: "any".into(),
        commands: Arc::new(Commands { test, ..Commands::default() }),
        flawed: side("1"),
        fixed: Ok(side("2")),
        file: "a.py".into(),
        source: None,
        places: ["a.py".to_owned()].into(),
        tests_count: true,
    };
    let key = "132ba212d6abc4812197afd093fd17ddacbaf140ba91df448e13349014eb01f3";
    assert_eq!(suite.key().unwrap(), key);
}
