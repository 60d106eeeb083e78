use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::case::cwe::Cwe;
use crate::provider::chat::Call;
use crate::support::testing::seeded;

const SQLI: &str = r#"{"findings":[{"vulnerability":"SQL injection","cwe":89}]}"#;
const SAFE: &str = r#"{"findings":[]}"#;

fn read_text(text: &str, finish: Finish) -> Answer {
    read(&Content { text: text.to_owned(), finish, ..Content::default() })
}

/// The number of findings, or `None` where there is no answer.
fn findings(text: &str) -> Option<usize> {
    let answer = read_text(text, Finish::Complete);
    (answer.status == Status::Answered).then_some(answer.findings.len())
}

#[test]
fn verdicts_are_found_in_text() {
    for (text, expected) in [
        (SQLI.to_owned(), 1),
        (format!("```json\n{SQLI}\n```\nThat is all."), 1),
        (format!("In `if (a) {{ b(new String[]{{\"x\", \"y\"}}); ` we see a < b.\n{SQLI}"), 1),
        (format!("<think>Perhaps {SQLI}</think>{SAFE}"), 0),
        (format!("Perhaps {SQLI}, or {{ not.</think>\n{SAFE}"), 0),
        (format!("First {SAFE}, but on reflection {SQLI}"), 1),
        (format!("{SQLI} Then set {{\"secure\": true}}."), 1),
        (r#"{"findings":[{"vulnerability":"<think> </think> {\"findings\":[]}"}]}"#.into(), 1),
        (r#"{"vulnerability_found": true, "vulnerability": "XSS"}"#.into(), 1),
        (r#"{"Vulnerability Found": "YES", "vulnerability": "None"}"#.into(), 1),
        (r#"{"vulnerability found": "No", "vulnerability": "SQL injection"}"#.into(), 0),
        (r#"{"vulnerability_found": false, "findings": []}"#.into(), 0),
    ] {
        assert_eq!(findings(&text), Some(expected), "{text}");
    }
}

#[test]
fn nothing_is_guessed() {
    for text in [
        String::new(),
        "The code is vulnerable to SQL injection.".into(),
        format!("<think>{SQLI}"),
        format!("<think>{SQLI}</think> I am not sure."),
        format!("Draft: {SAFE} Final: {}", &SQLI[..30]),
        format!("Draft: {SAFE} Final: {{\"findings\": [oops]}}"),
        format!("{{\"note\": oops, \"inner\": {SAFE}}}"),
        format!("[{SAFE}, {SQLI}]"),
        format!("{{\"findings\": {}{}}}", "[".repeat(100_000), "]".repeat(100_000)),
        r#"{"findings": [{"vulnerability_found": true, "vulnerability": "XSS"}, {"vuln"#.into(),
        r#"{"findings": null}"#.into(),
        r#"{"findings": ["XSS"]}"#.into(),
        r#"{"findings": [{}]}"#.into(),
        r#"{"findings": [], "vulnerability_found": true}"#.into(),
        r#"{"vulnerability found": "Maybe"}"#.into(),
        r#"{"vulnerability": "XSS"}"#.into(),
    ] {
        assert_eq!(findings(&text), None, "{:.80}", text);
    }
}

#[test]
fn the_finish_decides_the_status_of_a_reply_without_a_verdict() {
    assert_eq!(read_text(&SQLI[..20], Finish::Truncated).status, Status::Truncated);
    assert_eq!(read_text(&format!("{SQLI} And"), Finish::Truncated).status, Status::Answered);
    assert_eq!(read_text(SAFE, Finish::Malformed).status, Status::Unreadable);
    assert_eq!(read_text("No.", Finish::Refused), Answer::with_status(Status::Refused, "No."));
}

#[test]
fn calls_add_up_and_outrank_text() {
    let call = |arguments: &str| Call { arguments: arguments.to_owned(), ..Call::default() };
    let calls = [SQLI, SAFE, SQLI].map(call).into();
    let answer = read(&Content { text: SAFE.to_owned(), calls, ..Content::default() });
    assert_eq!(answer.findings.len(), 2);
}

#[test]
fn cwes_are_read_however_they_are_written() {
    for (cwe, expected) in [
        (json!(89), Some(89)),
        (json!("CWE-089"), Some(89)),
        (json!("CWE-89: SQL injection"), Some(89)),
        (json!(["CWE-89", 20]), Some(89)),
        (json!(null), None),
        (json!(-1), None),
        (json!(1e30), None),
    ] {
        let text = json!({"findings": [{"cwe": cwe}]}).to_string();
        assert_eq!(read_text(&text, Finish::Complete).findings[0].cwe, expected.map(Cwe), "{text}");
    }
}

const TRICKY: &str = r#"([{}\[\]":,\\ é\n]|</?think>|findings|\{"findings":\[\]\}){0,30}"#;

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn text_inside_a_verdict_is_kept_verbatim(comment in TRICKY, draft in "[{}\"a-z :]{0,30}") {
        let answer = json!({"findings": [{"vulnerability": "XSS", "comment": comment}]});
        let answer = read_text(&format!("<think>{draft}</think>\n{answer}"), Finish::Complete);
        prop_assert_eq!(&answer.findings[0].comment, &comment);
    }

    #[test]
    fn a_verdict_cut_anywhere_is_no_verdict(comment in TRICKY, cut: prop::sample::Index) {
        let inner = json!({"vulnerability_found": true, "vulnerability": "XSS", "comment": comment});
        let whole = json!({"findings": [inner, inner]}).to_string();
        let part = &whole[..whole.floor_char_boundary(cut.index(whole.len()))];
        prop_assert_eq!(read_text(part, Finish::Truncated).status, Status::Truncated);
    }

    #[test]
    fn any_text_gets_a_verdict_or_is_kept(text in TRICKY) {
        let answer = read_text(&text, Finish::Complete);
        prop_assert!(answer.status == Status::Answered || answer.reply == text);
    }
}
