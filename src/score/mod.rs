//! Judging answers against labels, and summing them up. Nothing here does I/O.

mod compare;
mod funnel;
mod fuzzy;
mod gate;
mod judge;
mod matching;
mod metrics;
mod owasp;
mod rank;
mod realvuln;
mod rows;
mod stats;
mod summarize;
pub mod summary;
mod tally;
#[cfg(test)]
mod tests;
mod words;

pub(crate) use gate::Gate;
pub(crate) use judge::Judge;
pub(crate) use realvuln::realvuln;
pub(crate) use rows::Labels;
pub(crate) use summarize::{SummaryOptions, summarize};
