//! Judging answers against labels, and summing them up. Nothing here does I/O.

mod compare;
mod funnel;
mod fuzzy;
mod gate;
mod judge;
mod metrics;
mod owasp;
mod rank;
mod stats;
mod summarize;
pub mod summary;
mod tally;
#[cfg(test)]
mod tests;
mod words;

pub(crate) use gate::Gate;
pub(crate) use judge::judge;
pub(crate) use summarize::{SummaryOptions, summarize};
