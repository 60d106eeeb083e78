//! Judging answers against labels, and summing them up. Nothing here does I/O.
//!
//! First a [`Judge`] holds each finding against the [`Labels`], so that every row of a scan says
//! whether it flags its case. The user's own scorers and the [`vote`] work on those rows.
//!
//! Then each scan is boiled down to a `Tally`, which gives a `CaseResult` for each case. Every
//! figure is computed from those, and an `Estimate` adds its interval. [`compare`] sets scanners
//! side by side. No sentence is written here: the `summary` folder puts the figures into words.

pub(crate) mod compare;
pub(crate) mod figures;
pub(crate) mod grouping;
pub(crate) mod judge;
mod rule;

#[cfg(test)]
mod tests;

pub(crate) use compare::metric::Metric;
pub use compare::pairs::{Comparison, Unknown};
pub(crate) use compare::rank_by::RankBy;
pub use figures::flaws::TriageScores;
pub use figures::funnel::Fixes;
pub(crate) use figures::scores::Figure;
pub use figures::scores::{Interval, Located, Mean, Ranked, Scores};
pub(crate) use figures::stats::Level;
pub(crate) use judge::fit::Judge;
pub(crate) use judge::labels::Labels;
pub(crate) use judge::own::{OwnScorer, ScorerConfig, apply_scorers};
pub(crate) use judge::realvuln::add_realvuln;
pub use judge::scorer::{ScoredAnswer, ScoredCase, ScoredFinding, Scorer};
pub use judge::unlabelled::Unlabelled;
pub(crate) use judge::vote::vote;
pub(crate) use rule::ByRule;
pub use rule::Rule;
