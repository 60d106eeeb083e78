//! Judging answers against labels, and summing them up. Nothing here does I/O.
//!
//! First a [`Judge`] holds each finding against the [`Labels`], so that every row of a scan says
//! whether it flags its case. The user's own scorers and the [`vote`] work on those rows.
//!
//! Then [`summarize`] boils each scan down to a `Tally`, which gives a `Mark` for each case. Every
//! figure is computed from marks, and an `Estimate` adds its interval. The figures, rankings and
//! comparisons end in the plain values of [`summary`], which a [`Gate`] can check.

// Judging.
mod fuzzy;
mod judge;
mod matching;
mod own;
mod realvuln;
mod rows;
mod scorer;
mod triage;
mod unlabelled;
mod vote;

// Figures of one scanner.
mod confidence;
mod estimate;
mod figures;
mod funnel;
mod grouping;
mod located;
mod metrics;
mod owasp;
mod stats;
mod tally;

// Scanners side by side, and the whole.
mod compare;
mod gate;
mod notes;
mod paths;
mod rank;
mod rank_by;
mod summarize;
pub mod summary;
mod verdict;

#[cfg(test)]
mod tests;

pub(crate) use gate::Gate;
pub(crate) use judge::Judge;
pub(crate) use own::{OwnScorer, ScorerConfig, apply_scorers};
pub(crate) use rank_by::RankBy;
pub(crate) use realvuln::add_realvuln;
pub(crate) use rows::Labels;
pub use scorer::{ScoredAnswer, ScoredCase, ScoredFinding, Scorer};
pub(crate) use summarize::{SummaryOptions, summarize};
pub(crate) use verdict::{telling_ranking, without_verdicts};
pub(crate) use vote::{vote, vote_name};
