//! The scanner's log after triage. In `triaged/NAME.sarif` the alerts that a model dismissed are
//! suppressed. `kept/NAME.sarif` leaves them out, because GitHub's code scanning ignores
//! suppressions and would show them as open.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde_json::{Value, json};

use crate::case::{Row, Scan, Severity, Status};
use crate::dataset::alerts::AlertLog;
use crate::error::Result;
use crate::import::log::{Alert, Location, Log, ToolRun, is_suppressed};
use crate::run::Outcome;

/// On projects, each project also gets `NAME/PROJECT.sarif`, which is what can be scored.
pub(super) fn write(outcome: &Outcome, folder: &Path) -> Result<()> {
    if outcome.alert_logs.is_empty() {
        return Ok(());
    }
    let mut taken = HashSet::new();
    for scan in &outcome.run.scans {
        let mut name = file_name(&scan.name);
        while !taken.insert(name.to_lowercase()) {
            name.push('_');
        }
        let dismissed = dismissed(outcome, scan);
        let mut whole: Option<Value> = None;
        for log in &outcome.alert_logs {
            let mut sarif = triaged(log, &dismissed);
            if let Some(project) = &log.project {
                let parts: Vec<String> = project.id.split('/').map(folder_name).collect();
                save(outcome, folder, &format!("{name}/{}.sarif", parts.join("/")), sarif.clone())?;
            }
            match whole.as_mut().and_then(|whole| whole["runs"].as_array_mut()) {
                Some(all) => all.extend(runs(&mut sarif).map(Value::take)),
                None => whole = Some(sarif),
            }
        }
        save(outcome, folder, &format!("{name}.sarif"), whole.unwrap_or_default())?;
    }
    Ok(())
}

fn runs(sarif: &mut Value) -> impl Iterator<Item = &mut Value> {
    let runs = sarif.get_mut("runs").and_then(Value::as_array_mut);
    runs.into_iter().flatten().filter(|run| run.is_object())
}

fn file_name(name: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "._-@+".contains(c);
    folder_name(&name.replace(|c| !is_plain(c), "-"))
}

/// A part of a path that cannot lead anywhere else.
fn folder_name(part: &str) -> String {
    if part.trim_matches('.').is_empty() { format!("_{part}") } else { part.replace('\\', "-") }
}

fn save(outcome: &Outcome, folder: &Path, name: &str, mut sarif: Value) -> Result<()> {
    tell_runs_apart(&mut sarif);
    let write = |kind: &str, sarif: &Value| {
        outcome.save(&folder.join(kind).join(name), |out| writeln!(out, "{sarif:#}"))
    };
    write("triaged", &sarif)?;
    for results in runs(&mut sarif).filter_map(|run| run.get_mut("results")?.as_array_mut()) {
        results.retain(|result| !is_suppressed(result));
    }
    write("kept", &sarif)
}

/// GitHub refuses a log in which one tool has two runs of one category, which is the part of
/// `automationDetails.id` before its last slash. The first run keeps its own.
fn tell_runs_apart(sarif: &mut Value) {
    let mut seen = HashSet::new();
    for (run, number) in runs(sarif).zip(1..) {
        let id = run["automationDetails"]["id"].as_str().unwrap_or_default();
        let (category, instance) = id.split_at(id.rfind('/').map_or(0, |slash| slash + 1));
        if !seen.insert((run["tool"]["driver"]["name"].to_string(), category.to_owned())) {
            let id =
                json!({"automationDetails": {"id": format!("{category}run-{number}/{instance}")}});
            json_patch::merge(run, &id);
        }
    }
}

/// The reason for each alert that most of the samples dismiss, by its case's id.
fn dismissed<'a>(outcome: &'a Outcome, scan: &Scan) -> HashMap<&'a str, String> {
    let dismisses = |row: &&Row| row.answer.status == Status::Answered && !row.judgement.any;
    let reason = |samples: &[Row]| {
        let first = samples.iter().find(dismisses)?;
        let said = first.shown().map(|finding| finding.comment.trim()).filter(|s| !s.is_empty());
        let reason = format!("{}: {}", scan.name, said.unwrap_or("it gave no reason"));
        let is_majority = 2 * samples.iter().filter(dismisses).count() > samples.len();
        is_majority
            .then(|| (outcome.run.targets[scan.attempts[first.attempt].target].id.as_str(), reason))
    };
    scan.rows.chunk_by(|a, b| a.case == b.case).filter_map(reason).collect()
}

fn triaged(log: &AlertLog, dismissed: &HashMap<&str, String>) -> Value {
    // A banner may stand before the log, and a summary after it.
    let text = &log.text;
    let starts = [Some(0), text.find("\n{")].into_iter().flatten();
    let first_json =
        |start| serde_json::Deserializer::from_str(&text[start..]).into_iter().next()?.ok();
    let mut sarif: Value = starts.filter_map(first_json).find(Value::is_object).unwrap_or_default();
    let is_sarif = sarif["runs"].is_array();
    if !is_sarif {
        sarif = json!({"version": "2.1.0", "runs": log.log.runs.iter().map(|it| run(it, &log.log)).collect::<Vec<_>>()});
    }
    for run in &log.log.runs {
        let Some(Value::Array(results)) = sarif["runs"][run.index].get_mut("results") else {
            continue;
        };
        // SARIF wants `suppressions` on every result of a run, or on none.
        let lacks_them = |it: &&mut Value| it.is_object() && !it["suppressions"].is_array();
        for result in results.iter_mut().filter(lacks_them) {
            result["suppressions"] = json!([]);
        }
        for (position, alert) in run.alerts.iter().enumerate() {
            let reason =
                log.cases.get(&(run.index, alert.index)).and_then(|id| dismissed.get(&**id));
            if let Some(reason) = reason.filter(|_| !alert.is_upheld) {
                results[if is_sarif { alert.index } else { position }]["suppressions"] =
                    json!([{"kind": "external", "status": "accepted", "justification": reason}]);
            }
        }
    }
    sarif
}

/// A run of a log in another format, as SARIF.
fn run(run: &ToolRun, log: &Log) -> Value {
    let unnamed = if log.is_standard { "Semgrep" } else { "Scanner" };
    let name = if run.tool.is_empty() { unnamed } else { &run.tool };
    json!({"tool": {"driver": {"name": name}}, "results": Vec::from_iter(run.alerts.iter().map(result))})
}

fn result(alert: &Alert) -> Value {
    let finding = alert.finding(&Location::default());
    let cwes = finding.cwe.iter().chain(&finding.other_cwes);
    let mut result = json!({
        "ruleId": if alert.rule.is_empty() { &finding.vulnerability } else { &alert.rule },
        "message": {"text": if alert.message.is_empty() { &finding.vulnerability } else { &alert.message }},
        "locations": Vec::from_iter(alert.places().iter().map(location)),
        "properties": {"tags": Vec::from_iter(cwes.map(ToString::to_string))},
        "suppressions": Vec::from_iter(alert.is_suppressed.then(|| json!({"kind": "inSource"}))),
    });
    if let Some(severity) = alert.severity {
        result["properties"]["issue_severity"] = json!(severity);
        result["level"] = json!(match severity {
            Severity::Info | Severity::Low => "note",
            Severity::Medium => "warning",
            Severity::High | Severity::Critical => "error",
        });
    }
    if !alert.flow.is_empty() {
        let steps = alert.flow.iter().map(|step| json!({"location": location(step)}));
        result["codeFlows"] = json!([{"threadFlows": [{"locations": Vec::from_iter(steps)}]}]);
    }
    result
}

fn location(at: &Location) -> Value {
    let uri = crate::formats::uri::of_path(&at.file);
    let mut physical = json!({"artifactLocation": {"uri": uri}});
    if let Some(first) = at.line {
        physical["region"] =
            json!({"startLine": first, "endLine": at.end_line.unwrap_or(first).max(first)});
    }
    json!({"physicalLocation": physical})
}
