//! Reading a reply under `task: fix`: a list of edits, or a unified diff.

use serde::Deserialize;
use serde_json::Value;

use super::prose::Prose;
use super::{arguments, unanswered};
use crate::case::{Answer, Edit, Patch};
use crate::formats::diff;
use crate::provider::chat::{Content, Finish};

/// A patch that was cut off may still apply, so only a complete reply is read.
pub(crate) fn read_patch(content: &Content) -> Answer {
    let texts = arguments(content).chain([content.text.as_str()]);
    match texts.filter(|_| content.finish == Finish::Complete).find_map(patch_in) {
        Some(patch) => Answer::with_patch(patch),
        None => unanswered(content),
    }
}

fn patch_in(text: &str) -> Option<Patch> {
    let prose = Prose::of(text)?;
    // A diff of a JSON file holds objects too, so a diff is looked for first.
    if !diff::read(prose.text).is_empty() {
        return Some(Patch::Diff(prose.text.to_owned()));
    }
    prose.pieces?.iter().rev().find_map(|piece| {
        let object: Value = serde_json::from_str(piece.text).ok()?;
        let diff = ["patch", "diff"].iter().find_map(|name| object[name].as_str());
        let edits_in = |name: &str| Vec::<Edit>::deserialize(&object[name]).ok().map(Patch::Edits);
        let diff = diff.map(|text| Patch::Diff(text.to_owned()));
        diff.or_else(|| edits_in("edits")).or_else(|| edits_in("findings"))
    })
}

#[test]
fn a_patch_is_read_in_each_of_its_forms() {
    const DIFF: &str = "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-{\"edits\": []}\n+b\n";
    let edit = Edit { file: "f".into(), old_code: "a".into(), new_code: "b".into() };
    let edits = Some(Patch::Edits(vec![edit]));
    for (text, expected) in [
        (
            r#"So: {"comment": "c", "edits": [{"file": "f", "old_code": "a", "new_code": "b"}]}"#,
            edits.clone(),
        ),
        (
            r#"{"findings": [{"file": "f", "cwe": 1, "vulnerable_code": "a", "code_fix": "b"}]}"#,
            edits,
        ),
        (&format!("<think>--- a/g\n+++ b/g\n</think>{DIFF}"), Some(Patch::Diff(DIFF.into()))),
        (&serde_json::json!({"patch": DIFF}).to_string(), Some(Patch::Diff(DIFF.into()))),
        (r#"{"edits": [{"file": "f"}]}"#, None),
        ("Use a prepared statement.", None),
    ] {
        assert_eq!(patch_in(text), expected, "{text}");
    }
    let cut =
        read_patch(&Content { text: DIFF.into(), finish: Finish::Truncated, ..Content::default() });
    assert_eq!((cut.status, cut.patch), (crate::case::Status::Truncated, None));
}
