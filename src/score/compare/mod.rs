//! Scanners side by side: who is ranked together, by what, and whose lead is significant.

pub(crate) mod baselines;
pub(crate) mod changes;
mod disagreement;
pub(crate) mod metric;
pub(crate) mod pairs;
pub(crate) mod rank;
pub(crate) mod rank_by;
