//! A figure of the user's own, and what it may read of a case and of an answer.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::case::{Answer, Case, Finding, Row};

/// Gives each answer a number, whose mean stands in the summary under `scores`.
///
/// Register it with [`Eval::scorer`](crate::Eval::scorer).
pub trait Scorer: Send + Sync {
    /// `None` leaves the answer out of the mean. Failed and missing answers are never passed in.
    fn score(&self, case: &ScoredCase<'_>, answer: &ScoredAnswer<'_>) -> Option<f64>;
}

/// A case, as a [`Scorer`] sees it.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct ScoredCase<'a> {
    /// Its id.
    pub id: &'a str,
    /// Its label.
    pub vulnerable: bool,
    /// Its category.
    pub category: &'a str,
    /// The weaknesses that its label is about.
    pub cwes: Vec<u32>,
    /// Its language, in lower case.
    pub language: Option<&'a str>,
    /// The name that it shares with its twin.
    pub pair: Option<&'a str>,
    /// The id of the project that it lies in.
    pub project: Option<&'a str>,
    /// Its file's path.
    pub file: Option<&'a str>,
    /// The code that a model is shown. Empty in a project.
    pub code: &'a str,
    /// The dataset's free columns: its project's and its own.
    pub columns: BTreeMap<&'a str, &'a str>,
}

/// One sample's answer to a case, as a [`Scorer`] sees it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ScoredAnswer<'a> {
    /// `answered`, `refused`, `truncated` or `unreadable`.
    pub status: &'static str,
    /// Its findings. In a project, those that flag this case.
    pub findings: Vec<ScoredFinding<'a>>,
    /// Whether it flags the case under the rule `any`.
    pub vulnerability_found: bool,
    /// Whether it does under `typed`.
    pub typed_match: bool,
    /// Whether it does under `exact`.
    pub exact_match: bool,
    /// The confidence that stands beside the verdict.
    pub confidence: Option<f64>,
    /// The fields that vulneval gives no meaning.
    pub extra: &'a Map<String, Value>,
}

/// A finding, as a [`Scorer`] sees it. Text is empty where none was given.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ScoredFinding<'a> {
    /// The scanner's name for the flaw.
    pub vulnerability: &'a str,
    /// The first CWE that it gives.
    pub cwe: Option<u32>,
    /// The path inside the project.
    pub file: &'a str,
    /// Its first line, counted from 1.
    pub line: Option<u32>,
    /// The code that it quotes.
    pub vulnerable_code: &'a str,
    /// What should stand there instead.
    pub code_fix: &'a str,
    /// The scanner's reasons.
    pub comment: &'a str,
    /// How likely the code is flawed, from 0 to 1.
    pub confidence: Option<f64>,
    /// The fields that vulneval gives no meaning.
    pub extra: &'a Map<String, Value>,
}

static NO_FIELDS: LazyLock<Map<String, Value>> = LazyLock::new(Map::new);

impl<'a> ScoredCase<'a> {
    pub(crate) fn of(case: Case<'a>) -> Self {
        let (subject, case) = (case.subject(), case.label);
        let columns = subject.free().iter().chain(&case.free);
        Self {
            id: &case.id,
            vulnerable: case.vulnerable,
            category: &case.category,
            cwes: case.cwes.iter().map(|cwe| cwe.0).collect(),
            language: case.language.as_deref(),
            pair: case.pair.as_deref(),
            project: subject.project_id(),
            file: case.file.as_deref(),
            code: subject.source(),
            columns: columns.map(|(name, value)| (name.as_str(), value.as_str())).collect(),
        }
    }
}

impl<'a> ScoredAnswer<'a> {
    /// `whole` is the answer that the row is a part of.
    pub(crate) fn of(Row { answer, judgement, .. }: &'a Row, whole: &'a Answer) -> Self {
        Self {
            status: answer.status.name(),
            findings: answer.findings.iter().map(ScoredFinding::of).collect(),
            vulnerability_found: judgement.any,
            typed_match: judgement.typed,
            exact_match: judgement.exact,
            confidence: answer.confidence,
            extra: whole.extra.as_deref().unwrap_or(&NO_FIELDS),
        }
    }
}

impl<'a> ScoredFinding<'a> {
    fn of(finding: &'a Finding) -> Self {
        Self {
            vulnerability: &finding.vulnerability,
            cwe: finding.cwe.map(|cwe| cwe.0),
            file: &finding.file,
            line: finding.line,
            vulnerable_code: &finding.vulnerable_code,
            code_fix: &finding.code_fix,
            comment: &finding.comment,
            confidence: finding.confidence,
            extra: finding.extra.as_deref().unwrap_or(&NO_FIELDS),
        }
    }
}
