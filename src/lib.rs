//! Measures how well language models find and fix security flaws in code.

mod case;
mod chat;
mod check;
mod cwe;
mod error;
mod files;
mod fix;
mod provider;
mod scan;
mod score;
mod segments;
mod stats;
pub mod summary;
mod syntax;
mod text;
mod view;
mod yaml;

pub use chat::{Message, Output, Reply, Request, Role, Schema};
pub use error::{Error, Result};
pub use provider::{Provider, ProviderError};
pub use scan::{Setup, Spend};
