//! A project: a tree of files that is asked about once, and what a scanner said of it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::{Answer, Input, Place, SourceTree, Spend, Tree};

#[derive(Debug, Default)]
pub(crate) struct Project {
    pub id: String,
    /// Whether every flaw in it is labelled.
    pub complete: bool,
    /// The columns of its row that vulneval gives no meaning.
    pub free: BTreeMap<String, String>,
    /// The columns that a template may read.
    pub shown: BTreeMap<String, String>,
    /// Where its files are, if it is a folder.
    pub folder: Option<PathBuf>,
    /// Unset where the files were not needed, as when only result files are scored.
    pub tree: OnceLock<Tree>,
}

impl Project {
    /// What a scanner sees of it. A run reads the files of every project that it asks about.
    pub fn input(&self) -> Input<'_> {
        let tree = self.tree.get().expect("a project is read before it is asked about");
        Input::Project(SourceTree { tree, columns: &self.shown })
    }
}

impl PartialEq for Project {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

/// One scanner's whole answer to one sample of one project.
#[derive(Debug, Clone, Default)]
pub(crate) struct ProjectAnswer {
    pub project: Arc<Project>,
    /// Counted from 1.
    pub sample: u32,
    pub answer: Answer,
    /// What became of each finding, in the findings' order. Scoring fills it.
    pub matches: Vec<Matches>,
    /// What the conversation cost, unless an earlier project with the same files shares it.
    pub usage: Spend,
    /// The lines that an agent's functions showed it. `None` for other scanners.
    pub seen: Option<Vec<Place>>,
}

impl ProjectAnswer {
    /// Whether an agent was shown any line of these places. `None` for other scanners.
    pub fn saw(&self, places: &[Place]) -> Option<bool> {
        let seen = self.seen.as_ref()?;
        Some(places.iter().any(|place| seen.iter().any(|seen| seen.overlaps(place))))
    }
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

/// What became of one finding. A number is an index into the list of cases.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Match {
    /// It flags this case: a hit on a flaw, or a false alarm on a safe place.
    Flags(usize),
    /// It fits this case, which another finding flags already.
    Repeats(usize),
    /// It belongs to a label that the run's selection leaves out, so it counts for nothing.
    Unselected,
    #[default]
    Unlabelled,
}
