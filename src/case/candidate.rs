//! Possible flaws, and what is known of them. `review` makes and changes these.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::cwe::Cwe;
use super::{FlowStep, Spend};
use crate::text;

/// What a person says of a candidate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ruling {
    False,
    Real,
    Unsure,
}

impl Ruling {
    pub fn parse(word: &str) -> Option<Self> {
        match &*word.trim().to_lowercase() {
            "real" | "r" => Some(Self::Real),
            "unsure" | "u" | "?" => Some(Self::Unsure),
            "f" => Some(Self::False),
            word => text::boolean(word).map(Self::of),
        }
    }

    pub fn of(is_real: bool) -> Self {
        if is_real { Self::Real } else { Self::False }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::False => "false",
            Self::Real => "real",
            Self::Unsure => "unsure",
        }
    }

    pub fn is_real(self) -> Option<bool> {
        (self != Self::Unsure).then_some(self == Self::Real)
    }
}

/// How a candidate came to be ruled, which decides what its ruling says of the others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Basis {
    /// The dataset's labels rule on it.
    Label,
    /// Its turn came in the seeded order. Only these rulings are extrapolated.
    Drawn,
    /// The person chose it.
    Picked,
}

/// The findings of all scanners that agree on place and weakness.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Candidate {
    pub id: String,
    pub project: String,
    pub file: String,
    /// The first and last line that its findings name.
    pub lines: Option<(u32, u32)>,
    pub cwe: Option<Cwe>,
    /// The weakness in our words, since a scanner's own would give the scanner away.
    pub weakness: String,
    /// Each scanner that reports it, in order, with the share of its samples that do. The share is
    /// out of [`Self::ALWAYS`].
    pub reports: Vec<(usize, u32)>,
    /// Whether its file exists but is shown to no scanner. Then only the page may quote it.
    pub is_withheld: bool,
    /// Whether the judge calls it real.
    pub judged_real: Option<bool>,
    pub ruling: Option<(Ruling, Basis)>,
    /// Whether it is unsure because people differ.
    pub is_disputed: bool,
    /// The index of an earlier candidate that is the same flaw.
    pub same_as: Option<usize>,
    #[serde(skip)]
    pub detail: Detail,
}

/// What it takes to rule on a candidate. A stored run leaves it out.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Detail {
    /// Every id that stands for it: one for each line and weakness among its findings.
    pub ids: Vec<String>,
    /// Its first finding's, which no ruling changes.
    pub first_cwe: Option<Cwe>,
    /// The id of the label that it fits.
    pub label: Option<String>,
    /// Sorted, so that their order says nothing of the scanners.
    pub messages: Vec<String>,
    pub flow: Vec<FlowStep>,
}

impl Candidate {
    /// A whole number that any usual number of samples divides.
    pub const ALWAYS: u32 = 720_720;

    /// How much a candidate counts for a scanner: the share of its samples that report it.
    pub fn weight(share: u32) -> f64 {
        f64::from(share) / f64::from(Self::ALWAYS)
    }

    pub fn line(&self) -> Option<u32> {
        self.lines.map(|(first, _)| first)
    }

    /// `app.py:12`, or the file alone.
    pub fn place(&self) -> String {
        self.line().map_or(self.file.clone(), |line| format!("{}:{line}", self.file))
    }

    /// Its lines of its file's text. Empty if it has no line.
    pub fn code_in(&self, text: &str) -> String {
        let (first, last) = self.lines.unwrap_or((1, 0));
        let lines = text.lines().take(last as usize).skip(first.saturating_sub(1) as usize);
        lines.collect::<Vec<_>>().join("\n")
    }

    pub fn is_labelled(&self) -> bool {
        matches!(self.ruling, Some((_, Basis::Label)))
    }

    /// Whether it is ruled real, and is not another candidate's flaw over again.
    pub fn is_confirmed_flaw(&self) -> bool {
        matches!(self.ruling, Some((Ruling::Real, _))) && self.same_as.is_none()
    }

    /// The messages that may leave the page.
    pub fn public_messages(&self) -> &[String] {
        if self.is_withheld { &[] } else { &self.detail.messages }
    }
}

/// All the candidates of a run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Pool {
    /// Sorted by name, so that the config's order moves no figure.
    pub scanners: Vec<Reporter>,
    /// The projects that all those scanners cover.
    pub projects: BTreeSet<String>,
    /// Sorted by project, file and line.
    pub candidates: Vec<Candidate>,
    /// The rulings on these projects that belong to no candidate now.
    pub lapsed: usize,
    /// Those of them that were in the sample, and whose code is gone, with who reported each.
    /// Mostly the real ones get mended, so the sample would be no fair one without them.
    pub mended: Vec<(Vec<usize>, Ruling)>,
    pub judge: Option<Opinions>,
    /// The indexes of the candidates that no label rules on, in the seeded order.
    #[serde(skip)]
    pub order: Vec<usize>,
    /// Each candidate's index, by each of its ids.
    #[serde(skip)]
    pub indexes: HashMap<String, usize>,
    /// By each id in the rulings, the line that its code is at now. `None` if that code is gone.
    #[serde(skip)]
    pub ruled_lines: HashMap<String, Option<u32>>,
    /// The projects that have rulings, and are left out because a scanner has not answered them.
    #[serde(skip)]
    pub left_out: Vec<String>,
}

impl Pool {
    /// Whether every index in it leads somewhere, as it may not in a damaged file.
    pub fn has_valid_indexes(&self) -> bool {
        self.mended.iter().flat_map(|(scanners, _)| scanners).all(|it| *it < self.scanners.len())
            && self.candidates.iter().enumerate().all(|(index, candidate)| {
                candidate.same_as.is_none_or(|first| first < index)
                    && candidate.reports.iter().all(|(scanner, _)| *scanner < self.scanners.len())
            })
    }
}

/// A scanner that takes part in a review.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reporter {
    pub name: String,
    /// The projects on which its reply was refused, cut off or unreadable.
    pub unanswered: BTreeSet<String>,
}

impl Reporter {
    pub fn called(name: &str) -> Self {
        Self { name: name.to_owned(), unanswered: BTreeSet::new() }
    }
}

/// How the judge's opinions came about.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Opinions {
    /// `provider/model`.
    pub model: String,
    /// The candidates about which it has not been asked, or whose request failed.
    pub missing: usize,
    pub usage: Spend,
}
