//! Judging answers against labels, and summing them up.
