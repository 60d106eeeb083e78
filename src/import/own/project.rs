//! A whole answer about a project, as `results.jsonl` stores it under `project_answers`.
//!
//! A row holds only the findings that flag its case. Repeats and unlabelled findings have no row,
//! and nor has a project without labels, yet the scores need them all.

use serde::{Deserialize, Serialize};

use super::columns::{place_from, place_text};
use crate::case::cwe::Cwe;
use crate::case::{Answer, Attempt, Case, Extra, Finding, Label, Match, Matches, Project, Target};
use crate::case::{RealVulnScores, Spend, Status};

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredAnswer {
    project: String,
    complete: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    lines: Option<usize>,
    sample: u32,
    status: Status,
    findings: Vec<StoredFinding>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    reply: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    confidence: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extra: Extra,
    #[serde(skip_serializing_if = "Option::is_none")]
    usage: Option<Spend>,
    /// The project's labels that the run left out. Findings that fit them count for nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unselected: Vec<StoredLabel>,
    /// In a scanner's first answer. It cannot be worked out again from sorted findings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub realvuln: Option<StoredRealVuln>,
}

/// A scanner's scores under RealVuln's rule, and how many answers and cases they are about.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoredRealVuln {
    pub answers: usize,
    pub cases: usize,
    pub scores: RealVulnScores,
}

#[derive(Serialize, Deserialize)]
struct StoredFinding {
    #[serde(flatten)]
    finding: Finding,
    /// For people and their scripts: matches are always made again.
    #[serde(skip_deserializing)]
    matches: StoredMatches,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    made_up: bool,
}

#[derive(Default, Serialize)]
struct StoredMatches {
    any: Match<String>,
    typed: Match<String>,
    exact: Match<String>,
}

#[derive(Serialize, Deserialize)]
struct StoredLabel {
    id: String,
    vulnerable: bool,
    cwes: Vec<Cwe>,
    places: Vec<String>,
}

impl StoredAnswer {
    pub fn new(whole: &Attempt, project: &Target, cases: &[Case]) -> Self {
        let id = |case: usize| cases[case].id.clone();
        let named = |one| match one {
            Match::Flags(case) => Match::Flags(id(case)),
            Match::Repeats(case) => Match::Repeats(id(case)),
            Match::Unselected => Match::Unselected,
            Match::Unlabelled => Match::Unlabelled,
        };
        let finding = |(finding, &Matches { any, typed, exact, made_up }): (&Finding, _)| {
            let matches =
                StoredMatches { any: named(any), typed: named(typed), exact: named(exact) };
            StoredFinding { finding: finding.clone(), matches, made_up }
        };
        let label = |case: &Label| StoredLabel {
            id: case.id.clone(),
            vulnerable: case.vulnerable,
            cwes: case.cwes.clone(),
            places: case.places.iter().map(place_text).collect(),
        };
        let answer = &whole.answer;
        let unselected = project.labels.iter().filter(|label| label.is_unselected);
        Self {
            project: project.id.clone(),
            complete: project.subject.is_complete(),
            lines: project.lines,
            sample: whole.sample,
            status: answer.status,
            findings: answer.findings.iter().zip(&whole.matches).map(finding).collect(),
            reply: answer.reply.clone(),
            confidence: answer.confidence,
            extra: answer.extra.clone(),
            usage: Some(whole.usage).filter(|usage| !usage.is_nothing()),
            unselected: unselected.map(label).collect(),
            realvuln: None,
        }
    }

    /// The attempt, and its project with only the labels that its run left out.
    pub(super) fn restore(self) -> (Attempt, Target) {
        let project = Project { id: self.project, complete: self.complete, ..Project::default() };
        let label = |StoredLabel { id, vulnerable, cwes, places }| {
            let places = places.iter().filter_map(|place| place_from(place, true)).collect();
            Label { id, vulnerable, cwes, places, is_unselected: true, ..Label::default() }
        };
        let labels = self.unselected.into_iter().map(label).collect();
        let made_up = self.findings.iter().filter(|stored| stored.made_up);
        let absent_files = made_up.map(|stored| stored.finding.file.clone()).collect();
        let findings = self.findings.into_iter().map(|stored| stored.finding).collect();
        let (confidence, extra, usage) =
            (self.confidence, self.extra, self.usage.unwrap_or_default());
        let answer =
            Answer { findings, confidence, extra, ..Answer::with_status(self.status, self.reply) };
        let attempt = Attempt { usage, absent_files, ..Attempt::new(0, self.sample, answer) };
        (attempt, Target { labels, lines: self.lines, ..Target::of_project(project.into()) })
    }
}
