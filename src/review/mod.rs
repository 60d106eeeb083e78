//! Ranking scanners on code that has no labels.
//!
//! The findings of all scanners are [`merge`]d into [`Candidate`]s, which make up the [`Pool`]. A
//! person rules on some of them, in the [`page`] or in a [`table`], and the [`Rulings`] are kept in
//! a file. The pool offers candidates in a seeded order, so that those rulings are a random sample,
//! from which [`Estimates`] follow for all.

mod estimate;
pub(crate) mod export;
pub(crate) mod merge;
pub(crate) mod page;
mod pool;
mod posterior;
mod rulings;
#[cfg(test)]
mod simulations;
mod site;
pub(crate) mod table;

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::case::{Candidate, Pool, Project, Tree};
pub(crate) use estimate::{Estimate, Estimates, LEAST_SAMPLE, Measure};
pub(crate) use pool::Flaw;
pub(crate) use rulings::{Rulings, RulingsFile};

/// A pool with its code and its file of rulings: all that it takes to rule.
pub(crate) struct Review {
    pub pool: Pool,
    pub projects: BTreeMap<String, Arc<Project>>,
    pub file: RulingsFile,
}

impl Review {
    fn tree(&self, project: &str) -> Option<&Tree> {
        self.projects.get(project)?.tree.get()
    }

    /// Whether a scanner may see a candidate's lines, and they exist.
    fn shows(&self, candidate: &Candidate) -> bool {
        let last = candidate.lines.map_or(0, |(_, last)| last as usize);
        self.text(&candidate.project, &candidate.file)
            .is_some_and(|text| last <= text.lines().count())
    }

    /// A file's text, if a scanner may see it.
    fn text(&self, project: &str, file: &str) -> Option<&str> {
        self.tree(project)?.text(file)
    }
}
