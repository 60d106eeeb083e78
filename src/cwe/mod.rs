//! Weaknesses: their numbers, relatives and names.

mod id;

pub(crate) use id::Cwe;
