//! Telling what kind of text holds a scanner's findings. A result file, a command's output and the
//! alerts to triage all come through here.

use serde_json::Value;

use super::{Alert, Ending, Location, Log, LogError, ToolRun, failure_in, json, markdown, table};
use crate::case::{Answer, Finding};
use crate::error::{Error, Result, json_cause};
use crate::formats::table::Table;
use crate::import::answer;

impl Log {
    /// The findings in a text of any kind.
    pub fn of(source: &Table) -> Result<Self> {
        let log = match Self::parse(source.text()) {
            Err(LogError::NotALog) => Self::of_reviewer(source)?,
            log => Some(log.map_err(|cause| cause.in_file(source.path()))?),
        };
        log.ok_or_else(|| LogError::NotALog.in_file(source.path()))
    }

    /// A tool's log, which is told by its keys and cannot be mistaken for anything else.
    pub fn parse(text: &str) -> Result<Self, LogError> {
        json::read(text)
    }

    /// The looser kinds: an answer, a table of findings, or Markdown.
    pub fn of_reviewer(source: &Table) -> Result<Option<Self>> {
        let outer = outer_json(source.text());
        if outer == serde_json::json!({}) {
            let problem = "it holds only {}, which does not show that a scan ran; have Bearer \
                           write `--format jsonv2` or `sarif`";
            return Err(Error::in_file(source.path(), problem));
        }
        let inner = final_message(&outer).map(|text| Table::of_text(source.path(), text));
        let source = inner.as_ref().unwrap_or(source);
        let text = source.text();
        let is_json = text.trim_start().starts_with(['{', '[']);
        // A table goes first, since a cell may quote JSON. Rows of JSON are an answer.
        let is_table = !is_json && !markdown::has_table(text);
        let found = if let Some(columns) = is_table.then(|| table::columns(source)).flatten() {
            Some(Self::of_alerts(table::alerts(source, columns)?))
        } else if let Some(answer) = answer::in_text(text) {
            Some(Self::of_answer(answer))
        } else if is_json && text.contains("\"findings\"") && failure_in(&outer).is_none() {
            if let Err(cause) = serde_json::from_str::<Value>(text) {
                let problem = format!("invalid JSON: {}", json_cause(&cause));
                return Err(Error::at(source.path(), cause.line(), problem));
            }
            let problem = "its `findings` are unclear, or another of its fields contradicts them";
            return Err(Error::in_file(source.path(), problem));
        } else if is_json || answer::is_attempted(text) {
            None
        } else {
            markdown::alerts(text).map(Self::of_alerts)
        };
        let beside = || super::failure_beside(found.as_ref()?.beside.as_ref()?);
        let Some(why) = failure_in(&outer).or_else(beside) else {
            return Ok(found);
        };
        let mut log = found.unwrap_or_else(|| Self::of_alerts(Vec::new()));
        log.runs[0].ending = Ending::new(true, Some(why), &log.runs[0].alerts);
        Ok(Some(log))
    }

    fn of_alerts(mut alerts: Vec<Alert>) -> Self {
        alerts.iter_mut().zip(0..).for_each(|(alert, index)| alert.index = index);
        Self { runs: vec![ToolRun { alerts, ..ToolRun::default() }], ..Self::default() }
    }

    fn of_answer(mut answer: Answer) -> Self {
        let alerts = std::mem::take(&mut answer.findings).into_iter().map(Alert::of_finding);
        Self { beside: Some(answer), ..Self::of_alerts(alerts.collect()) }
    }
}

impl Alert {
    fn of_finding(finding: Finding) -> Self {
        let Finding { ref file, line, end_line, .. } = finding;
        let place = Location { line, end_line, ..Location::in_file(file) };
        let text_of = |key: &str| finding.extra.as_ref()?.get(key)?.as_str();
        let said = text_of("description").or_else(|| text_of("message"));
        let comment = Some(&*finding.comment).filter(|comment| !comment.is_empty());
        let mut fields = finding.extra.iter().flat_map(|fields| fields.iter());
        let is_suppressed = fields
            .any(|(name, value)| super::sets_aside(name, value.to_string().trim_matches('"')));
        Self {
            is_suppressed,
            title: finding.vulnerability.clone(),
            message: comment.or(said).unwrap_or_default().to_owned(),
            cwes: finding.cwe.iter().chain(&finding.other_cwes).copied().collect(),
            severity: finding.severity,
            locations: Vec::from_iter((!file.is_empty() || line.is_some()).then_some(place)),
            original: Some(Box::new(finding)),
            ..Self::default()
        }
    }
}

/// The JSON that a text is, or that ends a stream of an agent's events. Else null.
fn outer_json(text: &str) -> Value {
    let last_event = || {
        let last: Value = serde_json::from_str(text.trim_end().rsplit_once('\n')?.1).ok()?;
        (last["type"] == "result").then_some(last)
    };
    serde_json::from_str(text).ok().or_else(last_event).unwrap_or_default()
}

/// What an agent said last, where its program wraps that in JSON with its own statistics.
fn final_message(outer: &Value) -> Option<String> {
    if let Some(answer) = outer.get("structured_output").filter(|answer| !answer.is_null()) {
        return Some(answer.to_string());
    }
    let message = ["result", "response"].iter().find_map(|key| outer[key].as_str())?;
    // An answer may have a field of that name too.
    answer::in_text(&outer.to_string()).is_none().then(|| message.to_owned())
}
