//! A scanner's alert, as a model that triages it sees it.

use serde::{Deserialize, Serialize};

use super::cwe::Cwe;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ShownAlert {
    pub rule: String,
    pub message: String,
    /// The path inside the project, or inside the dataset's folder.
    pub file: String,
    /// Counted from 1.
    pub line: Option<u32>,
    /// The weaknesses that the scanner names.
    pub cwes: Vec<Cwe>,
    /// The way from source to sink, where the scanner gives one.
    pub flow: Vec<FlowStep>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FlowStep {
    pub file: String,
    pub line: Option<u32>,
    /// What the scanner says of this step. May be empty.
    pub message: String,
}
