//! Fixes that come whole.

use super::*;

/// What a diff or some edits make of a small project, or why they do not apply.
fn whole(patch: Patch) -> Result<Vec<(String, Option<String>)>, String> {
    let files = [("a.py", "x = 1\ny = 1\n"), ("src/b.py", "b = 1\n")];
    let files = files.map(|(path, text)| (path.into(), text.into()));
    let tree = Tree::new(files.into(), ["test_a.py".into()].into());
    let Assessment { fix, files } = assess_patch(project(tree), &patch);
    if fix.applies { Ok(files.into_iter().collect()) } else { Err(fix.output) }
}

fn files(expected: &[(&str, Option<&str>)]) -> Result<Vec<(String, Option<String>)>, String> {
    Ok(expected.iter().map(|(path, text)| (path.to_string(), text.map(str::to_owned))).collect())
}

#[test]
fn a_diff_may_add_delete_and_rename_files() {
    let (hunk, changed) = ("@@ -1 +1 @@\n-b = 1\n+b = 2\n", [("src/b.py", Some("b = 2\n"))]);
    let rename = "diff --git a/src/b.py b/c.py\nrename from src/b.py\nrename to c.py\n";
    let hidden_test = diff::as_git("test_a.py", None, Some("t\n"));
    let new_file = diff::as_git("src/n.py", None, Some("n\n"));
    for (text, expected) in [
        (new_file + &hidden_test, &[("src/n.py", Some("n\n"))][..]),
        (diff::as_git("src/b.py", Some("b = 1\n"), None), &[("src/b.py", None)]),
        (
            format!("{rename}--- a/src/b.py\n+++ b/c.py\n{hunk}"),
            &[("c.py", Some("b = 2\n")), ("src/b.py", None)],
        ),
        (format!("--- old/src/b.py\n+++ new/src/b.py\n{hunk}"), &changed),
        (format!("--- src/b.py.orig\n+++ src/b.py\n{hunk}"), &changed),
    ] {
        assert_eq!(whole(Patch::Diff(text.clone())), files(expected), "{text}");
    }
}

#[test]
fn a_patch_that_leaves_the_project_or_fits_only_in_part_does_not_apply() {
    let good = diff::as_git("src/b.py", Some("b = 1\n"), Some("b = 2\n"));
    let add = |path: &str| format!("--- /dev/null\n+++ {path}\n@@ -0,0 +1 @@\n+x\n");
    for (bad, why) in [
        (add("b/../x"), "not a path inside the project"),
        (add("b/src/..\\..\\x"), "not a path inside the project"),
        (add("/tmp/x"), "not a path inside the project"),
        (add("b/.GIT/hooks/x"), "not a path inside the project"),
        (format!("diff --git a/l b/l\nnew file mode 120000\n{}", add("b/l")), "l is a link"),
        (add("b/a.py"), "there already"),
        (diff::as_git("a.py", Some("z\n"), Some("x\n")), "hunk 1 are not in a.py"),
        (diff::as_git("no.py", Some("z\n"), Some("x\n")), "there is no text file no.py"),
    ] {
        let found = whole(Patch::Diff(format!("{good}{bad}")));
        assert!(found.as_ref().is_err_and(|found| found.contains(why)), "{bad}: {found:?}");
    }
    let comment = diff::as_git("src/b.py", Some("b = 1\n"), Some("b = 1  # safe\n"));
    assert_eq!(whole(Patch::Diff(comment)).unwrap_err(), "it changes no code");
}

#[test]
fn edits_are_made_in_order_and_may_delete_code_or_write_a_file() {
    let edits = |all: &[[&str; 3]]| {
        let edit = |[file, old, new]: &[&str; 3]| crate::case::Edit {
            file: file.to_string(),
            old_code: old.to_string(),
            new_code: new.to_string(),
        };
        whole(Patch::Edits(all.iter().map(edit).collect()))
    };
    let made = edits(&[["a.py", "x = 1\n", ""], ["./a.py", "y=1", "y = 2"], ["n.py", "", "n\n"]]);
    assert_eq!(made, files(&[("a.py", Some("y = 2\n")), ("n.py", Some("n\n"))]));
    let misquoted = edits(&[["a.py", "x = 1", "x = 2"], ["a.py", "z", "y"]]);
    assert_eq!(misquoted.unwrap_err(), "the code that edit 2 quotes is not in a.py");
    assert!(edits(&[["../n.py", "", "n"]]).unwrap_err().contains("not a path inside"));
}
