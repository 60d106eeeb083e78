//! Measures how well language models find and fix security flaws in code.
//!
//! An [`Eval`] is an `eval.yaml`, loaded. Recording asks its models for whatever their cassettes
//! lack; replaying scores from the cassettes alone.
//!
//! ```
//! let outcome = vulneval::Eval::load("eval.yaml")?.replay()?;
//! assert!(outcome.summary().complete);
//! println!("{}", outcome.summary().verdict);
//! # Ok::<(), vulneval::Error>(())
//! ```
//!
//! To score a model or scanner of your own, implement [`Provider`].

mod answer;
mod case;
mod cassette;
mod chat;
mod check;
mod cli;
mod config;
mod cwe;
mod dataset;
mod error;
mod files;
mod fix;
mod import;
mod progress;
mod prompt;
mod provider;
mod report;
mod run;
mod scan;
mod score;
mod segments;
mod spreadsheet;
mod stats;
pub mod summary;
mod syntax;
mod table;
#[cfg(test)]
mod testing;
mod text;
mod view;
mod yaml;

/// The attribute that an implementation of [`Provider`] needs.
pub use async_trait::async_trait;
pub use chat::{Message, Output, Reply, Request, Role, Schema};
pub use cli::run_command_line;
pub use error::{Error, Result};
pub use provider::{Provider, ProviderError};
pub use run::{Eval, Outcome};
pub use scan::{Setup, Spend};
