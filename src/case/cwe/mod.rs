//! Weaknesses: their numbers, relatives and names.

mod id;
mod names;
#[cfg(test)]
mod tests;
mod weaknesses;

pub(crate) use id::Cwe;
pub(crate) use weaknesses::Weaknesses;
