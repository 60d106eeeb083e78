//! A CWE number, and the ways people write one.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Cwe(pub u32);

impl Cwe {
    /// Reads `89`, `89.0`, `CWE-89`, `cwe 089` and the like. CWEs count from 1.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_ascii_lowercase();
        let number = match text.strip_prefix("cwe") {
            Some(rest) => rest.trim_start_matches(['-', '_', ':', ' ']),
            None => text.strip_suffix(".0").unwrap_or(&text),
        };
        number.parse().ok().filter(|number| *number > 0).map(Self)
    }
}

impl fmt::Display for Cwe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CWE-{}", self.0)
    }
}
