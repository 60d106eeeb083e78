//! Weaknesses: their numbers, relatives and names.
//!
//! A [`Cwe`] is a number. [`Weaknesses`] says which numbers are close and what a name means, from
//! our own list in `weaknesses.yaml`, the user's additions and MITRE's catalogue.

mod catalogue;
mod id;
mod names;
#[cfg(test)]
mod tests;
mod weaknesses;

pub(crate) use id::Cwe;
pub(crate) use weaknesses::Weaknesses;
