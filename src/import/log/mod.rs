//! The one reader of scanners' findings, whether they come as a result file, as a command's output
//! or as alerts to triage.
//!
//! A [`Log`] has one [`ToolRun`] or more, each a list of [`Alert`]s at [`Location`]s. [`read`] tells
//! what kind a text is: [`sarif`], a tool's own JSON as [`formats`] describes it, a [`table`], an
//! answer, or a review in [`markdown`]. [`Log::relocate`] turns the log's paths into a project's,
//! going by [`KnownPaths`], and [`Log::answer`] makes findings of the alerts.
//!
//! Tools depart from their formats in small ways, so fields are looked up in JSON values: one that
//! is absent, null or of another type is passed over, and costs nothing else.

mod failure;
mod formats;
mod json;
mod markdown;
mod offsets;
mod paths;
mod query;
mod read;
mod rules;
mod sarif;
mod table;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use serde_json::Value;

use crate::case::cwe::Cwe;
use crate::case::{Answer, Finding, FlowStep, Severity, Status};
use crate::error::Error;
use crate::text::shorten;
pub(super) use failure::failure_beside;
use failure::failure_in;
use offsets::Span;
pub(crate) use paths::KnownPaths;
pub(crate) use sarif::is_suppressed;

/// What is read, for a message about a file that is none of it.
pub(crate) const KINDS: &str = "SARIF 2.1.0; the JSON of Semgrep, Bandit, gosec, Brakeman, Bearer, \
    SonarQube, GitLab SAST or GitHub code scanning; a table of `file`, `line` and `cwe`; an answer \
    such as {\"findings\": […]}; a review in Markdown";

#[derive(Debug, Default)]
pub(crate) struct Log {
    pub runs: Vec<ToolRun>,
    /// It is SARIF or Semgrep's JSON, which a user's `verdict` is never asked to read.
    pub is_standard: bool,
    /// If it is a model's answer: what that says beside its findings.
    pub beside: Option<Answer>,
}

#[derive(Debug, Default)]
pub(crate) struct ToolRun {
    /// Its position in SARIF's `runs`, from 0.
    pub index: usize,
    /// Empty where the log does not say, as in Semgrep's JSON, which other tools write too.
    pub tool: String,
    /// In the log's order. Checks that passed, and problems that are gone, are no alerts.
    pub alerts: Vec<Alert>,
    pub ending: Ending,
    /// The files that the tool gave up on, each with its reason as the message.
    pub unscanned: Vec<Location>,
    /// The commits that it says it scanned.
    pub revisions: BTreeSet<String>,
}

/// How a tool says that its run went. The text is the tool's own, and may be empty.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum Ending {
    #[default]
    Clean,
    /// It reports an error, so alerts may be lacking.
    WithError(String),
    /// It failed and has no alerts, which is not the same as finding nothing.
    Failed(String),
    /// It ran well, but found no file that it can read. Running it again would not help.
    Idle,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Alert {
    /// Its position in its run's `results`, from 0.
    pub index: usize,
    /// The rule's id.
    pub rule: String,
    /// The rule's short description or name. May be empty.
    pub title: String,
    pub message: String,
    /// Those that it states. They reach a triage prompt, and so its key.
    pub cwes: Vec<Cwe>,
    /// Those that only its rule's help names. A finding gets them if there are no others.
    pub cwes_in_help: Vec<Cwe>,
    pub severity: Option<Severity>,
    /// Usually one. Use [`Alert::places`], since some tools give only a flow.
    pub locations: Vec<Location>,
    /// The steps from source to sink, of the first flow that the log gives.
    pub flow: Vec<Location>,
    pub is_suppressed: bool,
    /// A person has refused to suppress it, or is deciding. Triage then leaves it as it is.
    pub is_upheld: bool,
    /// The finding as a model gave it, with its fix and its other fields.
    pub original: Option<Box<Finding>>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Location {
    /// With forward slashes. An absolute path starts with one.
    pub file: String,
    /// The first line, counted from 1.
    pub line: Option<u32>,
    pub end_line: Option<u32>,
    /// Its region, where the log gives only offsets. [`Log::count_lines`] turns them into lines.
    pub span: Option<Span>,
    /// The code that the log quotes. May be empty.
    pub code: String,
    /// What the log says of this step of a flow. May be empty.
    pub message: String,
    /// [`Log::relocate`] found several known paths that `file` could be.
    pub is_ambiguous: bool,
}

/// Why a text gives no [`Log`].
#[derive(Debug, PartialEq)]
pub(crate) enum LogError {
    /// It is something else, such as a table or a model's answer.
    NotALog,
    Invalid {
        line: Option<usize>,
        problem: String,
    },
}

impl LogError {
    pub fn in_file(self, path: &Path) -> Error {
        match self {
            Self::NotALog => Error::in_file(
                path,
                format!("it is not a result file\nFindings are read from {KINDS}."),
            ),
            Self::Invalid { line: Some(line), problem } => Error::at(path, line, problem),
            Self::Invalid { line: None, problem } => Error::in_file(path, problem),
        }
    }

    fn invalid(problem: impl Into<String>) -> Self {
        Self::Invalid { line: None, problem: problem.into() }
    }
}

impl Log {
    pub fn alerts(&self) -> impl Iterator<Item = &Alert> {
        self.runs.iter().flat_map(|run| &run.alerts)
    }

    /// How its runs went, taken together: it failed, or was idle, only if all of them were.
    pub fn ending(&self) -> Ending {
        let endings = self.runs.iter().map(|run| &run.ending);
        let mut active = endings.filter(|ending| **ending != Ending::Idle).peekable();
        if active.peek().is_none() {
            return Ending::Idle;
        }
        let all_failed = active.clone().all(|ending| matches!(ending, Ending::Failed(_)));
        match active.find(|ending| **ending != Ending::Clean) {
            Some(Ending::Failed(why)) if !all_failed => Ending::WithError(why.clone()),
            ending => ending.cloned().unwrap_or_default(),
        }
    }

    /// The answer for code that the tool never looked at, if it looked at none.
    pub fn unanswered(&self) -> Option<Answer> {
        match self.ending() {
            Ending::Failed(why) => Some(Answer::with_status(Status::Failed, why)),
            Ending::Idle => Some(Answer::with_status(Status::Refused, "It scanned no file.")),
            Ending::Clean | Ending::WithError(_) => None,
        }
    }

    pub fn unscanned(&self) -> impl Iterator<Item = &Location> {
        self.runs.iter().flat_map(|run| &run.unscanned)
    }

    /// A finding for each place of each alert that is not suppressed, in the log's order.
    pub fn answer(&self) -> Answer {
        if let Some(answer) = self.unanswered() {
            return answer;
        }
        let mut findings = Vec::new();
        for alert in self.alerts().filter(|alert| !alert.is_suppressed) {
            let mut seen = HashSet::new();
            let places = alert.places().iter().filter(|at| seen.insert((&at.file, at.line)));
            findings.extend(places.map(|place| alert.finding(place)));
            if alert.places().is_empty() {
                findings.push(alert.finding(&Location::default()));
            }
        }
        let Answer { dismissed, confidence, extra, .. } = self.beside.clone().unwrap_or_default();
        Answer { dismissed, confidence, extra, ..Answer::answered(findings) }
    }
}

impl Ending {
    /// A run that failed but has alerts counts as one with an error.
    fn new(has_failed: bool, error: Option<String>, alerts: &[Alert]) -> Self {
        // After its first line, Semgrep's error quotes the code, which may be a withheld file's.
        let gist = |error: String| {
            shorten(error.trim().lines().next().unwrap_or_default(), 200).into_owned()
        };
        match error.map(gist) {
            error if has_failed && alerts.is_empty() => Self::Failed(error.unwrap_or_default()),
            None if !has_failed => Self::Clean,
            error => Self::WithError(error.unwrap_or_default()),
        }
    }

    fn unless_idle(self, scanned_nothing: bool, alerts: &[Alert]) -> Self {
        let is_idle = scanned_nothing && alerts.is_empty() && !matches!(self, Self::Failed(_));
        if is_idle { Self::Idle } else { self }
    }
}

impl Alert {
    /// Its locations or, without any, the end of its flow. The first is where the alert is.
    pub fn places(&self) -> &[Location] {
        match &self.locations[..] {
            [] => &self.flow[self.flow.len().saturating_sub(1)..],
            locations => locations,
        }
    }

    pub fn finding(&self, at: &Location) -> Finding {
        if let Some(original) = &self.original {
            return Finding { file: at.file.clone(), ..Finding::clone(original) };
        }
        let (rule, title) = (&self.rule, &self.title);
        let cwes = if self.cwes.is_empty() { &self.cwes_in_help } else { &self.cwes };
        let vulnerability = if title.is_empty() && rule.is_empty() {
            shorten(&self.message, 200).into_owned()
        } else if title.is_empty() {
            rule.clone()
        } else if cwes.is_empty() && !title.contains(rule) {
            // The weakness will be read from this name, and often only the id tells it.
            format!("{rule}: {title}")
        } else {
            title.clone()
        };
        Finding {
            vulnerability,
            vulnerable_code: at.code.clone(),
            comment: self.message.clone(),
            file: at.file.clone(),
            line: at.line,
            end_line: at.end_line.filter(|last| at.line.is_some_and(|first| first < *last)),
            is_line_settled: true,
            rule: rule.clone(),
            severity: self.severity,
            flow: self.flow.iter().map(Location::step).collect(),
            ..Finding::of_cwes(cwes)
        }
    }
}

impl Location {
    /// A whole file, from its path as a log writes it.
    fn in_file(path: &str) -> Self {
        Self { file: paths::plain(path), ..Self::default() }
    }

    pub fn step(&self) -> FlowStep {
        FlowStep { file: self.file.clone(), line: self.line, message: self.message.clone() }
    }
}

/// Whether a field says that a person has set its finding aside, as `status: false positive` does.
fn sets_aside(name: &str, value: &str) -> bool {
    let dismissal = regex::regex!(
        "^(is)?(falsepositive|fp|dismissed|suppressed|ignored|muted|wontfix|willnotfix|rejected|\
         riskaccepted|acceptedrisk|notanissue|notexploitable|notvulnerable|notapplicable|safe)$"
    );
    let (name, word) = (letters(name), letters(value));
    (is_state(&name) && dismissal.is_match(&word))
        || (dismissal.is_match(&name) && crate::text::boolean(value) == Some(true))
}

/// Whether a field of this name says what has become of its finding.
fn is_state(name: &str) -> bool {
    regex::regex!("(status|state|resolution|verdict|triage|disposition)$").is_match(&letters(name))
}

fn letters(words: &str) -> String {
    words.to_lowercase().replace(|c: char| !c.is_alphabetic(), "")
}

/// A string, or a number where a string is due. Anything else is empty.
fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        _ => String::new(),
    }
}

/// A list's items, or the one value that stands where a list is due.
fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

fn line(value: &Value) -> Option<u32> {
    crate::case::parse_lines(&text(value)).map(|(first, _)| first)
}

/// The CWEs among the `tags` of SARIF's `properties` or Semgrep's `metadata`, and under a key such
/// as `cwe` or `cweIds`.
fn cwes_in(properties: &Value) -> Vec<Cwe> {
    let tags = items(&properties["tags"]).iter().filter_map(Value::as_str).flat_map(Cwe::named_in);
    let is_for_cwes = |key: &str| {
        let key = key.to_ascii_lowercase().replace(['_', '-'], "");
        ["cwe", "cwes", "cweid", "cweids"].contains(&&*key)
    };
    let fields = properties.as_object().into_iter().flatten().filter(|(key, _)| is_for_cwes(key));
    let listed = fields.flat_map(|(_, field)| items(field)).flat_map(|item| match item {
        Value::Object(_) => Cwe::listed_in(&text(&item["id"])),
        _ => Cwe::listed_in(&text(item)),
    });
    Cwe::distinct(tags.chain(listed))
}
