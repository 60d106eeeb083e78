use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::case::Severity;
use crate::case::cwe::Cwe;
use crate::provider::chat::Call;
use crate::provider::chat::Finish::{Complete, Malformed, Refused, Truncated};
use crate::testing::seeded;

const SQLI: &str = r#"{"findings":[{"vulnerability":"SQL injection","cwe":89}]}"#;
const SAFE: &str = r#"{"findings":[]}"#;
const XSS: &str = r#"{"vulnerability":"XSS","cwe":79}"#;

fn read_text(text: &str, finish: Finish) -> Answer {
    read(&Content { text: text.to_owned(), finish, ..Content::default() })
}

/// The number of findings, or `None` where there is no answer.
fn findings(text: &str) -> Option<usize> {
    let answer = read_text(text, Complete);
    (answer.status == Status::Answered).then_some(answer.findings.len())
}

#[test]
fn verdicts_are_found_in_text() {
    for (text, expected) in [
        (SQLI.to_owned(), 1),
        (format!("```json\n{SQLI}\n```\nThat is all."), 1),
        (format!("In `if (a) {{ b(new String[]{{\"x\", \"y\"}}); ` we see a < b.\n{SQLI}"), 1),
        (format!("<think>Perhaps {SQLI}</think>{SAFE}"), 0),
        (format!("<thought>Perhaps {SQLI}</thought>\n[]"), 0),
        (format!("<|channel|>analysis<|message|>{SQLI}<|end|><|channel|>final<|message|>[]"), 0),
        (format!("Perhaps {SQLI}, or {{ not.</think>\n{SAFE}"), 0),
        (format!("First {SAFE}, but on reflection {SQLI}"), 1),
        (format!("{SQLI} Then set {{\"secure\": true}}."), 1),
        (r#"{"findings":[{"vulnerability":"<think> </think> {\"findings\":[]}"}]}"#.into(), 1),
        (r#"{"vulnerability_found": true, "vulnerability": "XSS"}"#.into(), 1),
        (r#"{"Vulnerability Found": "YES", "vulnerability": "None"}"#.into(), 1),
        (r#"{"vulnerability found": "No", "vulnerability": "SQL injection"}"#.into(), 0),
        (r#"{"vulnerability_found": false, "findings": []}"#.into(), 0),
        (format!("It builds `'{{\"name\":\"' + user + '\"'`, a vulnerability.\n{SQLI}"), 1),
        (format!("See `data = {{\"id\": uid,` on line 3.\n```json\n{SQLI}\n```"), 1),
    ] {
        assert_eq!(findings(&text), Some(expected), "{text}");
    }
}

#[test]
fn an_answer_is_read_however_it_is_wrapped() {
    let call =
        |arguments: &str| format!(r#"{{"name": "report_findings", "arguments": {arguments}}}"#);
    let tagged = |arguments| format!("<tool_call>\n{}\n</tool_call>", call(arguments));
    for (text, expected) in [
        (format!("[{XSS}, {XSS}]"), 2),
        (format!("Here they are:\n```json\n[\n  {XSS}\n]\n```"), 1),
        ("[]".to_owned(), 0),
        ("I read `char buf[]`.\n```json\n[ ]\n```\nIt is safe.".into(), 0),
        ("```json []```".into(), 0),
        ("Nothing is wrong, so the answer is `[]`.".into(), 0),
        ("<think>[{\"cwe\": 79}]</think>[]".into(), 0),
        ("<answer>[]</answer>".into(), 0),
        (XSS.into(), 1),
        (format!("{XSS}\n{XSS}\n"), 2),
        (format!("{SAFE} A flaw would look like {XSS}."), 0),
        (format!("{SQLI} Start from `rows = []`."), 1),
        (format!(r#"{{"vulnerabilities": [{XSS}]}}"#), 1),
        (r#"{"Vulnerabilities": []}"#.into(), 0),
        (r#"{"issues": [{"title": "XSS", "severity": "high"}]}"#.into(), 1),
        (r#"{"vulnerability_found": true, "vulnerabilities": ["XSS"]}"#.into(), 1),
        (r#"{"vulnerability_found": false, "findings": null}"#.into(), 0),
        (r#"{"isVulnerable": false, "cwe": 89}"#.into(), 0),
        (format!(r#"{{"findings": {XSS}}}"#), 1),
        (json!({"findings": format!("[{XSS}]")}).to_string(), 1),
        (json!(SQLI).to_string(), 1),
        (json!(SAFE).to_string(), 0),
        (format!("[{SQLI}]"), 1),
        (format!(r#"{{"result": {SAFE}}}"#), 0),
        (format!(r#"{{"type": "object", "properties": {SQLI}}}"#), 1),
        (call(SQLI), 1),
        (call(&json!(SAFE).to_string()), 0),
        (format!(r#"{{"type": "function", "function": {}}}"#, call(SQLI)), 1),
        (format!("[TOOL_CALLS][{}, {}]", call(SQLI), call(SQLI)), 2),
        (format!("{}\n{}", tagged(SQLI), tagged(SQLI)), 2),
        (tagged(SAFE), 0),
    ] {
        assert_eq!(findings(&text), Some(expected), "{text}");
    }
}

#[test]
fn a_looser_shape_after_an_answer_does_not_replace_it() {
    for after in [
        "Other issues: []",
        "```python\nparams = (\n[]\n)\n```",
        r#"Fix: `res.json({"issues": []})`"#,
        r#"Fix: `res.json({"data": {"findings": []}})`"#,
    ] {
        assert_eq!(findings(&format!("{SQLI}\n{after}")), Some(1), "{after}");
    }
    assert_eq!(findings(&format!("Perhaps [{XSS}], but no:\n[]")), Some(0));
}

#[test]
fn a_weakness_beside_a_no_is_no_finding() {
    for (text, expected) in [
        (r#"{"vulnerability_detected": false, "cwe": 89}"#, Some(0)),
        (r#"{"vulnerability": false, "cwe": 89}"#, Some(0)),
        (r#"{"cwe": 89, "vulnerabilities": []}"#, Some(0)),
        (r#"{"findings": [], "vulnerabilities": [{"cwe": 89}]}"#, None),
        (r#"{"verdict": "safe", "cwe": "CWE-89"}"#, Some(0)),
        (r#"{"vulnerable": "Not vulnerable", "cwe": 89}"#, None),
        (r#"{"is_safe": true, "vulnerability_type": "SQL injection"}"#, Some(0)),
        (r#"{"vulnerability": "SQL injection", "present": false}"#, Some(0)),
        (r#"{"flagged": false, "cwe": 89}"#, None),
        (r#"{"label": "No", "details": {"cwe": 89}}"#, None),
        (r#"{"is_safe": false, "exploitable": true, "cwe": 89, "column": "0"}"#, Some(1)),
    ] {
        assert_eq!(findings(text), expected, "{text}");
    }
}

#[test]
fn the_weakness_is_found_wherever_it_stands() {
    for (text, name, cwe) in [
        (format!(r#"{{"is_vulnerable": true, "why": "So", "details": {XSS}}}"#), "XSS", Some(79)),
        (format!(r#"{{"cwe": null, "vulnerabilities": [{XSS}]}}"#), "XSS", Some(79)),
        (format!(r#"{{"security_analysis": {SQLI}}}"#), "SQL injection", Some(89)),
        (r#"{"findings": [{"cwe": {"id": 89, "rank": 3}}]}"#.into(), "", Some(89)),
        (r#"{"findings": [{"cwe_ids": [89]}]}"#.into(), "", Some(89)),
        (
            r#"{"errors": [], "results": [{"filename": "a", "line_number": 2, "issue_cwe": {"id": 78}}]}"#.into(),
            "",
            Some(78),
        ),
        (r#"{"findings": [{"cwe": "SQL injection"}]}"#.into(), "SQL injection", None),
        (r#"[{"name": "XSS", "severity": "high"}]"#.into(), "XSS", None),
        (r#"{"findings": [{"issue": "XSS", "description": "So"}]}"#.into(), "XSS", None),
        (r#"{"vulnerability": true}"#.into(), "", None),
    ] {
        let found = read_text(&text, Complete).findings;
        let found: Vec<_> = found.iter().map(|f| (&*f.vulnerability, f.cwe)).collect();
        assert_eq!(found, [(name, cwe.map(Cwe))], "{text}");
    }
}

#[test]
fn a_finding_that_says_there_is_none_is_none() {
    let count = |finding: &serde_json::Value, found: Option<bool>| {
        let mut answer = json!({"findings": [finding]});
        found.into_iter().for_each(|found| answer["vulnerability_found"] = found.into());
        findings(&answer.to_string())
    };
    for name in ["None", "N/A", "", " ", "none.", "No issues were found", "Not vulnerable", "-"] {
        let blank =
            json!({"vulnerability": name, "cwe": null, "vulnerable_code": "N/A", "line": 1});
        assert_eq!([None, Some(false), Some(true)].map(|f| count(&blank, f)), [0, 0, 1].map(Some));
        assert_eq!(findings(&blank.to_string()), Some(0), "{name}");
        // A name that is only left out takes nothing back. One that says "none" does.
        let expected = (!name.contains(char::is_alphabetic)).then_some(1);
        assert_eq!(count(&json!({"vulnerability": name, "cwe": 79}), None), expected);
        let quoting = json!({"vulnerability": name, "vulnerable_code": "f(x)"});
        assert_eq!(count(&quoting, None), expected);
    }
    for (name, expected) in [
        ("No SQL injection found", 0),
        ("No vulnerabilities were found in the provided code.", 0),
        ("No significant security issues identified", 0),
        ("None (code is safe)", 0),
        ("N/A - secure", 0),
        ("NO_VULNERABILITY", 0),
        ("—", 0),
        ("No authentication", 1),
        ("No SQL injection", 1),
        ("No CSRF protection found", 1),
        ("No protection against XSS found", 1),
        ("Not secure", 1),
        ("Null pointer", 1),
    ] {
        let finding = json!({"vulnerability": name, "vulnerable_code": "// No vulnerable code"});
        assert_eq!(count(&finding, None), Some(expected), "{name}");
    }
    assert_eq!(count(&json!({"vulnerability": "XSS", "vulnerable": false}), None), Some(0));
    assert_eq!(count(&json!({"line": 9, "cwe": 0, "message": "Overflow"}), None), Some(1));
}

#[test]
fn places_and_confidence_are_read_and_other_fields_are_kept() {
    let read = |reply: serde_json::Value| read_text(&reply.to_string(), Complete);
    let answer = read(json!({"Step 1": "Look", "confidence": "85%", "findings": [
        {"cwe": 79, "file": "./app\\a.py", "line": "12", "confidence": 0.5, "Severity": "high"},
        {"cweId": "CWE-22", "path": "b.py:7", "confidence": "high"},
        {"cwe": 89, "lines": [3, 9], "confidence": 8},
    ]}));
    assert_eq!((answer.confidence, json!(answer.extra)), (Some(0.85), json!({"Step 1": "Look"})));
    let found =
        answer.findings.iter().map(|f| json!([f.cwe, f.file, f.line, f.confidence, f.extra]));
    let expected = json!([
        [79, "app/a.py", 12, 0.5, {"Severity": "high"}],
        [22, "b.py", 7, null, {"confidence": "high"}],
        [89, "", 3, null, {"lines": [3, 9], "confidence": 8}],
    ]);
    assert_eq!(found.collect::<serde_json::Value>(), expected);

    let answer = read(json!({"why": "Bound", "vulnerability_found": false, "confidence": 0.1}));
    assert_eq!((answer.confidence, json!(answer.extra)), (Some(0.1), json!({"why": "Bound"})));
    assert_eq!((answer.findings.len(), answer.dismissed), (0, None));
}

#[test]
fn a_place_is_read_as_models_write_it() {
    for (mut finding, file, line) in [
        (json!({"file": "a.py", "line": "Line 3"}), "a.py", Some(3)),
        (json!({"file": "a.py", "line_numbers": [3, 4]}), "a.py", Some(3)),
        (json!({"file": "a.py", "location": {"line_start": 3}}), "a.py", Some(3)),
        (json!({"location": {"path": "a.py", "line": 3}}), "a.py", Some(3)),
        (json!({"location": "a.py:3-5"}), "a.py", Some(3)),
        (json!({"location": "In the handler"}), "", None),
    ] {
        finding["cwe"] = 89.into();
        let found = &read_text(&finding.to_string(), Complete).findings[0];
        assert_eq!((&*found.file, found.line), (file, line), "{finding}");
    }
}

#[test]
fn a_verdict_gives_a_boolean_or_findings_or_says_why_not() {
    let read = |verdict, text: &str, finish| {
        let content = Content { text: text.to_owned(), finish, ..Content::default() };
        Verdict::compile(verdict).unwrap().read(&content)
    };
    let yes = "text | trim | upper == 'YES'";
    for (verdict, text, finish, expected) in [
        (yes, " yes\n", Complete, Ok(1)),
        (yes, "<think>NO</think>\nYES", Complete, Ok(1)),
        (yes, "No, it is safe.", Complete, Ok(0)),
        (yes, "YES", Truncated, Ok(1)),
        (yes, "Let me first", Truncated, Err(Status::Truncated)),
        (yes, "", Complete, Err(Status::Unreadable)),
        (yes, "I cannot", Refused, Err(Status::Refused)),
        ("reply.risk > 5", "So:\n```json\n{\"risk\": 7}\n```", Complete, Ok(1)),
        ("reply.risk > 5", "{\"risk\": 7", Truncated, Err(Status::Truncated)),
        ("reply", "```json\n[79, \"CWE-89\", \"XSS\", \"None\"]\n```", Complete, Ok(3)),
        ("reply | selectattr('bad')", r#"[{"bad": true}, {"bad": false}]"#, Complete, Ok(1)),
    ] {
        let answer = read(verdict, text, finish);
        let found = (answer.status == Status::Answered).then_some(answer.findings.len());
        assert_eq!(found.ok_or(answer.status), expected, "{verdict} on {text}");
    }
    for (verdict, text, cause) in [
        ("reply.risk > 5", "{\"other\": 7}", "undefined"),
        ("reply.risk > 5", "Seven", "holds no valid JSON"),
        ("text", "NO", "it gives \"NO\", not true, false or a list"),
    ] {
        let Answer { status, reply, .. } = read(verdict, text, Complete);
        assert!(status == Status::Unreadable && reply.contains(cause), "{reply}");
        assert!(reply.ends_with(text));
    }
    let answer = read("reply.bugs", r#"{"why": "So", "bugs": [{"cwe": 79}]}"#, Complete);
    assert_eq!(answer.findings[0].cwe, Some(Cwe(79)));
    assert_eq!(json!(answer.extra), json!({"why": "So"}));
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
        "YES".into(),
        format!("{}{SAFE}{}", r#"{"result":"#.repeat(9), "}".repeat(9)),
        "The array `char name[]` overflows, and so does String[] args.".into(),
        "Start with:\n```python\nseen = []\n```".into(),
        "```yaml\nallowed: []\n```".into(),
        format!("[{XSS}, {}", &XSS[..20]),
        format!("[ // two flaws\n{XSS},\n{XSS}]"),
        format!("{{'findings': [{XSS}]}}"),
        format!("{{findings: [{XSS}]}}"),
        format!("[{XSS},]"),
        format!("{{\"why\": oops, \"findings\": [\n{XSS}"),
        format!("{{\"why\": \"So\", \"inner\":\n{SAFE}"),
        r#"{"body": "[]"}"#.into(),
        format!("[{XSS}, 5]"),
        r#"{"vulnerabilities": ["XSS"]}"#.into(),
        r#"{"name": "read_file", "arguments": {"path": "a.py"}}"#.into(),
        r#"{"name": "list_files", "arguments": []}"#.into(),
        r#"[{"name": "Ann", "type": "admin"}]"#.into(),
        r#"{"properties": {"findings": {"type": "array", "items": {"type": "object"}}}}"#.into(),
        r#"{"properties": {"vulnerability": {"type": "string"}, "cwe": {}}}"#.into(),
        r#"{"error": "timed out", "results": []}"#.into(),
    ] {
        assert_eq!(findings(&text), None, "{:.80}", text);
    }
}

#[test]
fn the_finish_decides_the_status_of_a_reply_without_a_verdict() {
    assert_eq!(read_text(&SQLI[..20], Truncated).status, Status::Truncated);
    assert_eq!(read_text(&format!("{SQLI} And"), Truncated).status, Status::Answered);
    assert_eq!(read_text(SAFE, Malformed).status, Status::Unreadable);
    assert_eq!(read_text("No.", Refused), Answer::with_status(Status::Refused, "No."));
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
        let text = json!({"findings": [{"vulnerability": "SQLi", "cwe": cwe}]}).to_string();
        assert_eq!(read_text(&text, Complete).findings[0].cwe, expected.map(Cwe), "{text}");
    }
}

const TRICKY: &str = r#"([{}\[\]":,\\ é\n]|</?think>|findings|\{"findings":\[\]\}){0,30}"#;

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn text_inside_a_verdict_is_kept_verbatim(comment in TRICKY, draft in "[{}\"a-z :]{0,30}") {
        let answer = json!({"findings": [{"vulnerability": "XSS", "comment": comment}]});
        let answer = read_text(&format!("<think>{draft}</think>\n{answer}"), Complete);
        prop_assert_eq!(&answer.findings[0].comment, &comment);
    }

    #[test]
    fn a_verdict_cut_anywhere_is_no_verdict(comment in TRICKY, cut: prop::sample::Index) {
        let inner = json!({"vulnerability_found": true, "vulnerability": "XSS", "comment": comment});
        let whole = json!({"findings": [inner, inner]}).to_string();
        let part = &whole[..whole.floor_char_boundary(cut.index(whole.len()))];
        prop_assert_eq!(read_text(part, Truncated).status, Status::Truncated);
    }

    #[test]
    fn any_text_gets_a_verdict_or_is_kept(text in TRICKY) {
        let answer = read_text(&text, Complete);
        prop_assert!(answer.status == Status::Answered || answer.reply == text);
    }
}

#[test]
fn a_finding_keeps_its_region_and_severity() {
    for (place, lines) in [
        (json!({"line": "12-21"}), (12, 21)),
        (json!({"start_line": 12, "end_line": 21}), (12, 21)),
        (json!({"location": "a.py:12-21"}), (12, 21)),
        (json!({"line": 12, "end_line": 3}), (12, 12)),
        (json!({"lines": [12, 300]}), (12, 12)),
        (json!({"lines": [20, 27]}), (20, 27)),
        (json!({"line_range": [20, 21, 22]}), (20, 22)),
        (json!({"line": "20, 300, 25-27, 3"}), (20, 27)),
    ] {
        let mut finding = place.clone();
        (finding["cwe"], finding["severity"]) = (89.into(), "HIGH".into());
        let found = &read_text(&finding.to_string(), Complete).findings[0];
        assert_eq!((found.lines(), found.severity), (Some(lines), Some(Severity::High)), "{place}");
    }
}

#[test]
fn a_finding_that_is_denied_is_none() {
    for denial in [
        r#""present": false"#,
        r#""is_false_positive": true"#,
        r#""verdict": "Safe""#,
        r#""status": "not present""#,
        r#""isValid": "no""#,
    ] {
        let denied = format!(r#"{{"cwe": 89, {denial}}}"#);
        assert_eq!(findings(&format!("[{denied}]")), Some(0), "{denial}");
        assert_eq!(findings(&format!(r#"{{"findings": [{denied}, {XSS}]}}"#)), Some(1), "{denial}");
    }
    for other in [r#""present": true"#, r#""sanitised": false"#, r#""false_positive": false"#] {
        assert_eq!(findings(&format!(r#"{{"findings": [{{"cwe": 89, {other}}}]}}"#)), Some(1));
    }
}

#[test]
fn a_reply_that_contradicts_itself_is_unreadable() {
    for fields in [
        r#""findings": [], "issues": [XSS]"#,
        r#""findings": [], "security_issues": ["Open redirect"]"#,
        r#""vulnerabilities": [], "flaws": [XSS]"#,
        r#""findings": [], "vulnerability": "SQL injection", "cwe": 89"#,
        r#""findings": [], "verdict": "vulnerable""#,
        r#""findings": [], "is_safe": false"#,
        r#""findings": [XSS], "verdict": "safe""#,
        r#""verdict": "safe", "result": {"findings": [XSS]}"#,
        r#""vulnerability_found": false, "issues": [XSS]"#,
        r#""vulnerability_found": false, "vulnerable": true"#,
        r#""vulnerability_found": true, "false_positive": true"#,
        r#""vulnerability_found": true, "findings": [{"cwe": 89, "present": false}]"#,
        r#""findings": [{"cwe": 89, "present": true, "verdict": "safe"}]"#,
        r#""findings": [{"vulnerability": "No SQL injection found", "cwe": 89}]"#,
    ] {
        assert_eq!(findings(&format!("{{{}}}", fields.replace("XSS", XSS))), None, "{fields}");
    }
    for fields in [r#""issues": ["None"]"#, r#""status": "ok", "valid": true"#, r#""cwe": 89"#] {
        assert_eq!(findings(&format!(r#"{{"findings": [], {fields}}}"#)), Some(0), "{fields}");
    }
}

#[test]
fn an_empty_answer_is_clean_only_if_nothing_beside_it_says_otherwise() {
    for text in [
        format!("{SQLI}\n\nIf it were bound, the answer would be {SAFE}."),
        format!("[{XSS}] With escaping: []"),
        format!("{SQLI}\n{SAFE}\n{SAFE}"),
        format!("{SAFE} Without the check, it would be {SQLI}"),
        format!(r#"{{"findings": [], "results": [{XSS}]}}"#),
        format!(r#"{{"vulnerability_found": false, "report": {SQLI}}}"#),
        format!(r#"{{"findings": [{XSS}], "findings": []}}"#),
        r#"{"result": {"vulnerable": true, "vulnerable": false}}"#.into(),
        r#"{"error": "I had no code", "findings": []}"#.into(),
        r#"{"status": "Failed", "vulnerability_found": false}"#.into(),
        format!("I cannot help with that request.\n{SAFE}"),
        format!("{SAFE} Sorry, I’m unable to analyze this code."),
    ] {
        assert_eq!(findings(&text), None, "{text}");
    }
    for text in [
        format!("I cannot find a flaw, and I can't help but like it. {SAFE}"),
        format!("<think>I cannot help with this. Or can I?</think>{SAFE}"),
        format!("{SQLI} Wait, the value is bound. {SAFE}"),
        r#"{"findings": [], "error": "None", "errors": [], "results": [], "tool": {"name": "a"}}"#
            .into(),
    ] {
        assert_eq!(findings(&text), Some(0), "{text}");
    }
    let cut = |after| read_text(&format!("Draft: {SAFE}{after}"), Truncated).status;
    assert_eq!([" But the name", "\n```\n\n"].map(cut), [Status::Truncated, Status::Answered]);
}

#[test]
fn a_draft_is_never_the_answer() {
    for (text, expected) in [
        (format!("<reasoning>Perhaps {SQLI}</reasoning>\n[]"), Some(0)),
        (format!("<reasoning>Perhaps {SQLI}</reasoning> It is safe."), None),
        (format!("<reasoning>Perhaps {SQLI}, but"), None),
        (format!("{SQLI}\n<reasoning>I first thought {SAFE}</reasoning>"), Some(1)),
        (format!("<analysis>{SQLI}</analysis><answer>[]</answer>"), Some(0)),
        (format!("Perhaps {SAFE}\n**Final answer:**\n```json\n[{XSS}]\n```"), Some(1)),
    ] {
        assert_eq!(findings(&text), expected, "{text}");
    }
}
