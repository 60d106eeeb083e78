//! Each kind of text gives the same findings.

use super::*;
use crate::formats::table::Table;

fn read(text: impl ToString) -> Result<Log, String> {
    Log::of(&Table::of_text(Path::new("scan"), text.to_string())).map_err(|e| e.to_string())
}

/// Each finding as `file:first-last CWE severity`.
fn found(text: impl ToString) -> Vec<String> {
    let answer =
        read(text.to_string()).unwrap_or_else(|e| panic!("{e}: {}", text.to_string())).answer();
    assert_eq!(answer.status, Status::Answered, "{}", text.to_string());
    let words = |f: &Finding| {
        let (first, last) = f.lines().unwrap_or_default();
        let severity = json!(f.severity).as_str().unwrap_or("-").to_owned();
        format!("{}:{first}-{last} {} {severity}", f.file, f.cwe.map_or(0, |cwe| cwe.0))
    };
    answer.findings.iter().map(words).collect()
}

const FLAW: &str = "db.py:20-22 89 high";

fn sonar_issue(fields: Value) -> Value {
    let mut issue = json!({
        "key": "k", "rule": "py:S1", "status": "OPEN", "component": "org:shop:db.py", "severity": "CRITICAL",
        "textRange": {"startLine": 20, "endLine": 22}, "message": "Bind it",
    });
    json_patch::merge(&mut issue, &fields);
    issue
}

fn github_alert(tool: &str, state: &str) -> Value {
    let rule = json!({"id": "py/sql", "severity": "note", "security_severity_level": "high", "tags": ["external/cwe/cwe-089"]});
    let place = json!({"path": "db.py", "start_line": 20, "end_line": 22});
    let instance = json!({"commit_sha": "abc", "location": place, "message": {"text": "Bind it"}});
    json!({"state": state, "rule": rule, "tool": {"name": tool}, "most_recent_instance": instance})
}

#[test]
fn every_tools_json_gives_the_place_weakness_severity_and_message() {
    let region = json!({"physicalLocation": {"artifactLocation": {"uri": "db.py"}, "region": {"startLine": 20, "endLine": 22}}});
    let rule = json!({"id": "R", "help": {"text": "See CWE-89."}, "properties": {"security-severity": "8.8"}});
    let sarif = json!({"runs": [{"tool": {"driver": {"name": "T", "rules": [rule]}}, "results": [
        {"ruleId": "R", "level": "note", "message": {"text": "Bind it"}, "locations": [region]}]}]});
    let semgrep = json!({"results": [{"check_id": "r", "path": "db.py", "start": {"line": 20}, "end": {"line": 22},
        "extra": {"message": "Bind it", "severity": "ERROR", "metadata": {"cwe": ["CWE-89: SQL"]}}}]});
    let bandit = json!({"results": [{"test_id": "B608", "filename": "./db.py", "line_number": 20,
        "line_range": [20, 21, 22], "issue_cwe": {"id": 89}, "issue_severity": "HIGH", "issue_text": "Bind it"}]});
    let gosec = json!({"Issues": [{"rule_id": "G201", "details": "Bind it", "file": "db.py", "line": "20-22",
        "severity": "HIGH", "cwe": {"id": "89"}, "suppressions": null}]});
    let bearer = json!({"high": [{"id": "sql", "full_filename": "/ci/db.py", "filename": "db.py", "cwe_ids": ["89"],
        "description": "Bind it", "line_number": 20, "sink": {"start": 20, "end": 22}}]});
    let sonar = json!({"issues": [sonar_issue(json!({}))], "rules": {"py:S1": {"htmlDesc": "<a>CWE-89</a>"}}});
    let gitlab = json!({"scan": {"scanner": {"name": "Checker"}}, "vulnerabilities": [{"description": "Bind it",
        "severity": "High", "location": {"file": "db.py", "start_line": 20, "end_line": 22},
        "identifiers": [{"name": "Rule 7", "value": "7"}, {"name": "CWE-89", "value": "89"}]}]});
    for (tool, log) in [
        ("T", sarif),
        ("", semgrep),
        ("Bandit", bandit),
        ("gosec", gosec),
        ("Bearer", bearer),
        ("SonarQube", sonar),
        ("Checker", gitlab),
        ("CodeQL", json!([github_alert("CodeQL", "open")])),
    ] {
        assert_eq!(found(&log), [FLAW], "{log}");
        assert_eq!(found(format!("Scanning...\n{log:#}\nDone.")), [FLAW], "{log}");
        let read = read(&log).unwrap();
        assert_eq!((&*read.runs[0].tool, &*read.answer().findings[0].comment), (tool, "Bind it"));
    }
    let warning = |line| json!({"warning_code": 0, "warning_type": "SQL Injection", "file": "a.rb", "line": line, "confidence": "Weak", "cwe_id": [89]});
    let brakeman = json!({"warnings": [warning(3)], "ignored_warnings": [warning(9)]});
    assert_eq!(found(brakeman), ["a.rb:3-3 89 low"]);
}

#[test]
fn a_log_without_alerts_is_clean_only_if_the_scan_happened() {
    let ending = |log: &Value| read(log).unwrap().ending();
    for log in [
        json!({"results": [], "metrics": {"_totals": {"loc": 9}}}),
        json!({"Issues": null, "Stats": {"files": 2}}),
        json!({"source": "Bearer", "findings": []}),
        json!({"paging": {"total": 0}, "hotspots": []}),
        json!([]),
    ] {
        assert_eq!(ending(&log), Ending::Clean, "{log}");
    }
    for log in [
        json!({"results": [], "metrics": {"_totals": {"loc": 0}}}),
        json!({"results": [], "paths": {"scanned": []}}),
        json!({"runs": [{"results": [], "properties": {"metrics": {"_totals": {"loc": 0}}}}]}),
    ] {
        assert_eq!(ending(&log), Ending::Idle, "{log}");
    }
    let unfinished = json!({"findings": [], "analysis_summary": {"review_completed": false}});
    for (log, why) in [
        (json!({"version": "15", "vulnerabilities": [], "scan": {"status": "failure"}}), ""),
        (json!({"results": [], "error": "timed out"}), "timed out"),
        (json!({"findings": [], "error": {"message": "no key"}}), "no key"),
        (unfinished, "the review was not completed"),
        (json!({"type": "result", "is_error": true, "result": "API Error: 429"}), "API Error: 429"),
    ] {
        assert_eq!(ending(&log), Ending::Failed(why.into()), "{log}");
    }
    let gosec = json!({"Issues": [], "Stats": {"files": 2}, "Golang errors": {"a.go": [{"error": "no import"}]}});
    assert_eq!(ending(&gosec), Ending::WithError("no import".into()));
    let errors = json!([
        {"level": "warn", "type": "Timeout", "path": "a.py", "message": "slow"},
        {"level": "warn", "type": ["PartialParsing", []], "path": "b.py", "message": "odd"},
    ]);
    let log = read(json!({"results": [], "errors": errors})).unwrap();
    assert_eq!(Vec::from_iter(log.unscanned().map(|at| &*at.file)), ["a.py"]);
}

#[test]
fn what_cannot_be_read_whole_is_refused_with_its_cause() {
    let external =
        json!({"externalPropertyFileReferences": {"results": [{"location": {"uri": "r"}}]}});
    let external = json!({"runs": [external]}).to_string();
    let one_page = json!({"paging": {"total": 2}, "issues": [sonar_issue(json!({}))]}).to_string();
    let mixed = "No vulnerabilities in a.py. The query at db.py:20 is built from input.";
    for (text, cause) in [
        (&*external, "`results` in an external property file"),
        (&one_page, "1 of the scan's 2"),
        (r#"{"results": [{"test_id": "B1", "filename": "a"}, {"tes"#, "invalid Bandit JSON"),
        (r#"{"results": [{"test_id": "B1", "filename": "a"}, {}]}"#, "result 2 has no"),
        ("{\"findings\": [\n{\"cwe\": 89},]}", "scan:2: invalid JSON"),
        (r#"{"findings": [], "issues": [{"cwe": 89}]}"#, "contradicts"),
        ("{}", "does not show that a scan ran"),
        ("file,line\na.py,soon\n", "scan:2: \"line\" is \"soon\""),
        ("file,line,vulnerable\na.py,3,no\n", "not a result file"),
        ("", "not a result file"),
        ("I could not read the files, so no issues were found.", "not a result file"),
        (mixed, "not a result file"),
        ("No issues.\n{\"findings\": [{\"cwe\": 89", "not a result file"),
    ] {
        let error = read(text).map(drop).expect_err(text);
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn pages_add_up_and_a_persons_decisions_are_kept() {
    let page = |fields| json!({"paging": {"total": 3}, "issues": [sonar_issue(fields)]});
    let pages = [
        json!({"status": "CONFIRMED"}),
        json!({"resolution": "FALSE-POSITIVE"}),
        json!({"resolution": "FIXED"}),
    ];
    let log = read(pages.map(|fields| page(fields).to_string()).join("\n")).unwrap();
    let decided = Vec::from_iter(log.alerts().map(|alert| (alert.is_upheld, alert.is_suppressed)));
    assert_eq!(decided, [(true, false), (false, true)]);

    let first = json!([github_alert("A", "open"), github_alert("A", "fixed")]);
    let second = json!([github_alert("B", "open"), github_alert("A", "dismissed")]);
    for text in [format!("{first}{second}"), json!([first, second]).to_string()] {
        let log = read(&text).unwrap();
        let runs = Vec::from_iter(log.runs.iter().map(|run| (&*run.tool, run.alerts.len())));
        assert_eq!((runs, found(text).len()), (vec![("A", 2), ("B", 1)], 2));
        assert_eq!(Vec::from_iter(&log.runs[0].revisions), ["abc"]);
    }
}

#[test]
fn offsets_become_lines() {
    let lines = |region| {
        let place =
            json!({"physicalLocation": {"artifactLocation": {"uri": "a"}, "region": region}});
        let mut log = sarif(json!({"results": [{"locations": [place]}]}));
        log.count_lines(|_| Some("éé\r\nb\nc\n".to_owned()));
        log.answer().findings[0].lines()
    };
    assert_eq!(lines(json!({"charOffset": 4, "charLength": 3})), Some((2, 3)));
    assert_eq!(lines(json!({"byteOffset": 4, "byteLength": 2})), Some((1, 1)));
    assert_eq!(lines(json!({"charOffset": 99})), None);
}

#[test]
fn tables_and_answers_give_the_same_finding() {
    let answer = json!({"findings": [{"file": "db.py", "line": "20-22", "cwe": 89, "severity": "high", "code_fix": "bind"}]});
    let fenced = format!("I read both files.\n```json\n{answer:#}\n```");
    let last_event = json!({"type": "result", "is_error": false, "result": fenced});
    for text in [
        "file,line,cwe,severity\ndb.py,20-22,89,high\n".to_owned(),
        "Scan of 5 May\n\nPath;Start line;End line;CWE ID;Level\n.\\db.py;20.0;22;CWE-89;Error\n"
            .into(),
        "file,cwe,severity,message\ndb.py:20-22,89,7.5,\"It sends {\"\"findings\"\": []}\"\n"
            .into(),
        "```\nfile,line,cwe,severity\ndb.py,20-22,89,High.\nTotal,20,89,\n```\n".into(),
        answer["findings"][0].to_string(),
        answer.to_string(),
        fenced.clone(),
        json!({"response": fenced, "stats": {"models": {}}}).to_string(),
        format!("{}\n{last_event}", json!({"type": "system"})),
        json!({"result": "Done.", "structured_output": answer}).to_string(),
        json!({"results": [], "findings": answer["findings"]}).to_string(),
    ] {
        assert_eq!(found(&text), [FLAW], "{text}");
    }
    assert_eq!(read(answer).unwrap().answer().findings[0].code_fix, "bind");
    assert_eq!(found("file,line,cwe\n"), [""; 0]);
    assert_eq!(found("file,line,cwe\n,,89\n"), [":0-0 89 -"]);
}

#[test]
fn a_review_in_markdown_gives_each_finding_once() {
    for text in [
        "# Vuln 1: SQL Injection: `db.py:20-22`\n\n* Severity: High\n* Description: Text from app.py:3 (CWE-89).\n",
        "# Security review\n\n## 1. SQL injection (CWE-89)\n\n**File:** `db.py`\n**Lines:** 20-22\n**Severity:** High\n\n- Comes from app.py:3\n",
        "## Findings\n\n### SQL injection\n\n#### Location\ndb.py, lines 20–22\n\n#### Impact\nCWE-89, as at http://shop.example:8080/a\n\n#### Severity\nHigh\n",
        "## High\n\n1. **SQL injection** (CWE-89) at `db.py#L20-L22`\n   - Fix: bind it, as in ok.py:4\n2. `db.py:60` is safe.\n",
        "| File | Line | CWE | Severity |\n|---|---|---|---|\n| db.py | 20-22 | 89 | High |\n",
        "## Summary\n\n| # | Where |\n|---|---|\n| 1 | db.py:20 |\n\n## SQL injection\n\n| | |\n|---|---|\n| Location | db.py:20-22 |\n| CWE | 89 |\n| Severity | High |\n",
        "**1. [HIGH] SQL injection, CWE-89**\n\nOn lines 20-22 of db.py a query is built.\n\n```py\nx = 'other.py:9'\n```\n\n## False positives\n\n- db.py:60\n\n## Files reviewed\n\n- app.py:1-80\n",
    ] {
        assert_eq!(found(text), [FLAW], "{text}");
    }
    assert_eq!(found("## CWE-89\n\n- a.py:1\n- b.py:2\n"), ["a.py:1-1 89 -", "b.py:2-2 89 -"]);
    let with_old_line_ends = "## Findings\r\r- XSS, a.py:1\r- No CSRF token\r";
    assert_eq!(found(with_old_line_ends), ["a.py:1-1 0 -", ":0-0 0 -"]);
    assert_eq!(found("## Vuln 1: Bad results (`a.py`)\n\nText.\n"), ["a.py:0-0 0 -"]);
    assert_eq!(found("## XSS in the report page\n\nFile: a.py (line 3)\n"), ["a.py:3-3 0 -"]);
    assert_eq!(found("## Weak passwords\n\nSeverity: Low\n"), [":0-0 0 low"]);
    let all_clear = "# Review\n\nNo high-confidence security vulnerabilities were found.\n";
    assert_eq!(found(all_clear), [""; 0]);
}

#[test]
fn a_finding_in_markdown_keeps_every_place_that_it_lists() {
    for places in [
        "- Location: `db.py:20`, `db.py:27`",
        "- Location: db.py:20 (get) and db.py:27 (remove), called from app.py:3",
        "- **File:** `db.py`\n- **Lines:** 20, 27 (2 queries)",
        "Severity: unknown\n\nLocations:\n- `db.py:20`\n- `db.py:27`\n\nBind them, as at ok.py:4.",
        "- Location:\n  - db.py:20\n  - db.py:27\n- Fix: as at ok.py:4",
        "| File | Line |\n|-|-|\n| db.py | 20 |\n| db.py | 27 |",
        "1. In get\n   - File: db.py:20\n   - CWE: 89\n2. In remove\n   - File: db.py:27\n   - CWE: 89",
        "Queries are built on lines 20 and 27 of db.py.",
        "Location: db.py:20, 27\n\n## Summary\n\n- SQL injection, db.py:27",
    ] {
        let text = format!("## CWE-89\n\n{places}\n");
        assert_eq!(found(&text), ["db.py:20-20 89 -", "db.py:27-27 89 -"], "{text}");
    }
    assert_eq!(found("## CWE-89 in `db.py`, function remove()\n\nBad.\n"), ["db.py:0-0 89 -"]);
}

#[test]
fn a_row_that_is_set_aside_is_suppressed() {
    for (column, open, closed) in [
        ("status", "open", "False positive"),
        ("Triage state", "confirmed", "won't fix"),
        ("state", "", "dismissed"),
        ("suppressed", "false", "TRUE"),
        ("is_ignored", "0", "1"),
    ] {
        let rows = [(20, open), (60, closed)];
        let csv = rows.map(|(line, word)| format!("a.py,{line},89,{word}\n")).concat();
        let cells = rows.map(|(line, word)| format!("|a.py:{line}|89|{word}|\n")).concat();
        let json =
            rows.map(|(n, word)| json!({"file": "a.py", "line": n, "cwe": 89, column: word}));
        for text in [
            format!("file,line,cwe,{column}\n{csv}"),
            format!("|Location|CWE|{column}|\n|-|-|-|\n{cells}"),
            json!(json).to_string(),
        ] {
            assert_eq!(found(&text), ["a.py:20-20 89 -"], "{text}");
        }
    }
    assert_eq!(found("file,line,status\na.py,3,Fixed\n"), [""; 0]);
}

#[test]
fn a_scan_that_failed_or_gave_up_on_every_file_is_not_clean() {
    for log in [
        json!({"status": "failed", "findings": []}),
        json!({"success": false, "errors": ["crash"], "vulnerabilities": []}),
        json!({"errors": [{"message": "crash"}], "findings": []}),
        json!({"state": "TIMED_OUT", "results": []}),
    ] {
        assert_eq!(read(&log).unwrap().answer().status, Status::Failed, "{log}");
    }
    assert_eq!(found(json!({"status": "ok", "success": true, "findings": []})), [""; 0]);
    let metrics = json!({"_totals": {"loc": 9}, "./a.py": {"loc": 8}, "./b.py": {"loc": 1}});
    for (files, status) in [(&["a.py"][..], Status::Answered), (&["a.py", "b.py"], Status::Refused)]
    {
        let each = |error: fn(&str) -> Value| Vec::from_iter(files.iter().map(|file| error(file)));
        let notices = each(|file| json!({"level": "error", "locations": [at(file)]}));
        for log in [
            json!({"results": [], "metrics": metrics, "errors": each(|f| json!({"filename": f}))}),
            json!({"results": [], "paths": {"scanned": ["a.py", "b.py"]},
                "errors": each(|file| json!({"level": "warn", "path": file}))}),
            json!({"runs": [{"results": [], "properties": {"metrics": metrics},
                "invocations": [{"toolConfigurationNotifications": notices}]}]}),
        ] {
            assert_eq!(read(&log).unwrap().answer().status, status, "{log}");
        }
    }
}
