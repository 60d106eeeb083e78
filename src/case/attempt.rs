//! One scanner's answer to one target, and what became of its findings.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Answer, Fix, Place, Spend, Target};

/// One scanner's answer to one sample of one target.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Attempt {
    /// Index into the run's targets.
    pub target: usize,
    /// Index of the only label that it is about, where a table gives a verdict for each case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<usize>,
    /// Counted from 1.
    pub sample: u32,
    pub answer: Arc<Answer>,
    /// What its recordings cost, unless an earlier attempt shares them.
    #[serde(skip_serializing_if = "Spend::is_nothing")]
    pub usage: Spend,
    /// The lines that an agent's functions showed it. `None` for other scanners.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seen: Option<Vec<Place>>,
    /// The files that its findings name, and that the project does not have.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub absent_files: BTreeSet<String>,
    /// From an earlier run. Judging moves them into the rows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assessments: Vec<Assessment>,
    /// What became of each finding, in the findings' order. Judging fills it.
    #[serde(skip)]
    pub matches: Vec<Matches>,
}

impl Attempt {
    pub fn new(target: usize, sample: u32, answer: Answer) -> Self {
        Self { target, sample, answer: answer.into(), ..Self::default() }
    }

    /// Whether it answers for all the labels of a project at once, so that no row holds all of it.
    pub fn is_shared(&self, targets: &[Target]) -> bool {
        self.label.is_none() && targets[self.target].is_whole_project()
    }

    /// Whether an agent was shown any line of these places. `None` for other scanners.
    pub fn saw(&self, places: &[Place]) -> Option<bool> {
        let seen = self.seen.as_ref().filter(|_| !places.is_empty())?;
        Some(places.iter().any(|place| seen.iter().any(|seen| seen.overlaps(place))))
    }
}

/// An earlier run's results for one case of an attempt. They are stored because they cannot be
/// worked out again without the code and the config.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Assessment {
    /// The case's id.
    pub case: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<Box<Fix>>,
    /// What the user's scorers gave it, by their names.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub scores: BTreeMap<String, f64>,
    /// Whether an agent read the case's lines. `results.jsonl` has this in place of `seen`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines_seen: Option<bool>,
    /// Whether `results.csv` says that the case is flagged under `typed`.
    #[serde(skip)]
    pub typed: Option<bool>,
}

/// What became of one finding, under each rule.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Matches {
    pub any: Match,
    pub typed: Match,
    pub exact: Match,
    /// Its file does not exist in the project.
    pub made_up: bool,
}

impl Matches {
    /// A finding that counts under no rule.
    pub const NONE: Self = Self {
        any: Match::Unselected,
        typed: Match::Unselected,
        exact: Match::Unselected,
        made_up: false,
    };
}

/// What became of one finding. A case is given by its index in the list of cases or, in
/// `results.jsonl`, by its id.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Match<Case = usize> {
    /// It flags this case: a hit on a flaw, or a false alarm on a safe place.
    Flags(Case),
    /// It fits this case, which another finding flags already.
    Repeats(Case),
    /// It counts for nothing here, as when it fits a label that the selection leaves out.
    Unselected,
    #[default]
    Unlabelled,
}
