//! A whole answer about a project, as `results.jsonl` stores it under `project_answers`.
//!
//! A row holds only the findings that flag its case. Repeats and unlabelled findings have no row,
//! and nor has a project without labels, yet the scores need them all.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::columns::{place_from, place_text};
use crate::case::cwe::Cwe;
use crate::case::{Answer, Case, Extra, Finding, Match, Matches, Project, ProjectAnswer};
use crate::case::{RealVulnScores, Spend, Status};

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredAnswer {
    project: String,
    complete: bool,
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
    any: StoredMatch,
    typed: StoredMatch,
    exact: StoredMatch,
}

/// A [`Match`], with its case's id.
#[derive(Default, Serialize)]
#[serde(rename_all = "snake_case")]
enum StoredMatch {
    Flags(String),
    Repeats(String),
    Unselected,
    #[default]
    Unlabelled,
}

#[derive(Serialize, Deserialize)]
struct StoredLabel {
    id: String,
    vulnerable: bool,
    cwes: Vec<Cwe>,
    places: Vec<String>,
}

impl StoredAnswer {
    /// `unselected` holds this project's labels that are not among `cases`.
    pub fn new(whole: &ProjectAnswer, cases: &[Case], unselected: &[&Case]) -> Self {
        let id = |case: usize| cases[case].id.clone();
        let named = |one| match one {
            Match::Flags(case) => StoredMatch::Flags(id(case)),
            Match::Repeats(case) => StoredMatch::Repeats(id(case)),
            Match::Unselected => StoredMatch::Unselected,
            Match::Unlabelled => StoredMatch::Unlabelled,
        };
        let finding = |(finding, &Matches { any, typed, exact, made_up }): (&Finding, _)| {
            let matches =
                StoredMatches { any: named(any), typed: named(typed), exact: named(exact) };
            StoredFinding { finding: finding.clone(), matches, made_up }
        };
        let label = |case: &&Case| StoredLabel {
            id: case.id.clone(),
            vulnerable: case.vulnerable,
            cwes: case.cwes.clone(),
            places: case.places.iter().map(place_text).collect(),
        };
        let ProjectAnswer { project, answer, .. } = whole;
        Self {
            project: project.id.clone(),
            complete: project.complete,
            sample: whole.sample,
            status: answer.status,
            findings: answer.findings.iter().zip(&whole.matches).map(finding).collect(),
            reply: answer.reply.clone(),
            confidence: answer.confidence,
            extra: answer.extra.clone(),
            usage: Some(whole.usage).filter(|usage| *usage != Spend::default()),
            unselected: unselected.iter().map(label).collect(),
            realvuln: None,
        }
    }

    /// The answer, and the labels that its run left out.
    pub(super) fn restore(self) -> (ProjectAnswer, Vec<Case>) {
        let project = Project { id: self.project, complete: self.complete, ..Project::default() };
        let project = Arc::new(project);
        let label = |StoredLabel { id, vulnerable, cwes, places }| {
            let places = places.iter().filter_map(|place| place_from(place, true)).collect();
            Case { id, vulnerable, cwes, places, project: Some(project.clone()), ..Case::default() }
        };
        let unselected = self.unselected.into_iter().map(label).collect();
        let parted = |StoredFinding { finding, made_up, .. }| {
            (finding, Matches { made_up, ..Matches::default() })
        };
        let (findings, matches) = self.findings.into_iter().map(parted).unzip();
        let (confidence, extra) = (self.confidence, self.extra);
        let answer =
            Answer { findings, confidence, extra, ..Answer::with_status(self.status, self.reply) };
        let (sample, usage) = (self.sample, self.usage.unwrap_or_default());
        (ProjectAnswer { project, sample, answer, matches, usage, seen: None }, unselected)
    }
}
