//! Judging answers against labels, and summing them up. Nothing here does I/O.

mod compare;
mod funnel;
mod fuzzy;
mod gate;
mod judge;
mod metrics;
mod outcome;
mod owasp;
mod rank;
mod summarize;
#[cfg(test)]
mod tests;
mod words;

pub(crate) use gate::Gate;
pub(crate) use judge::judge;
pub(crate) use summarize::{About, summarize};
