//! What any program needs. Nothing here knows of cases or models.
//!
//! Every failure is an [`error::Error`], whose message says where it is and what to do next.
//! [`files`], [`yaml`] and [`table`] read what users write, and [`segments`] holds what we store.
//! [`progress::Progress`] is the only way to stderr.

pub(crate) mod error;
pub(crate) mod files;
pub(crate) mod jinja;
pub(crate) mod lexer;
pub(crate) mod process;
pub(crate) mod progress;
pub(crate) mod sandbox;
pub(crate) mod segments;
pub(crate) mod shelf;
pub(crate) mod spreadsheet;
pub(crate) mod sync;
pub(crate) mod syntax;
pub(crate) mod table;
#[cfg(test)]
pub(crate) mod testing;
pub(crate) mod text;
pub(crate) mod time;
pub(crate) mod walk;
pub(crate) mod yaml;
