//! A CWE number, and the ways people write one.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::support::error::Result;
use crate::support::table::TableRow;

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

impl TableRow<'_> {
    /// `89`, `CWE-89`, `["CWE-89", "CWE-20"]` and so on. NVD's placeholders are no CWE.
    pub fn cwes(&self, column: &str) -> Result<Vec<Cwe>> {
        let cell = self.raw(column).to_ascii_lowercase().replace("cwe ", "cwe-");
        let is_none = |item: &str| {
            ["", "none", "null", "nan", "n/a", "na", "-", "0", "unknown"].contains(&item)
                || item.starts_with("nvd-cwe-")
        };
        cell.split(|c: char| c.is_whitespace() || "[]\"',;|".contains(c))
            .filter(|item| !is_none(item))
            .map(|item| {
                Cwe::parse(item).ok_or_else(|| self.invalid(column, "CWEs, such as CWE-89"))
            })
            .collect()
    }
}

impl fmt::Display for Cwe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CWE-{}", self.0)
    }
}
