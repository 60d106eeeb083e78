//! The address of the cases behind a count: the page's filters, as a URL's fragment.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

/// The default lists every case. `page/assets/filter.js` reads the names.
#[derive(Clone, Default, Serialize)]
#[serde(transparent)]
pub(super) struct Link(String);

impl Link {
    pub fn to_scanner(name: &str) -> Self {
        Self::default().with("scanner", name)
    }

    pub fn with(&self, name: &str, value: &str) -> Self {
        let joint = if self.0.is_empty() { "" } else { "&" };
        Self(format!("{}{joint}{name}={}", self.0, utf8_percent_encode(value, NON_ALPHANUMERIC)))
    }

    /// Narrows it to one category or, given a `--by` column, to one of that column's values.
    pub fn with_part(&self, column: Option<&str>, value: &str) -> Self {
        match column {
            None => self.with("category", value),
            Some(column) => self.with("part", &part_name(column, value)),
        }
    }
}

pub(super) fn part_name(column: &str, value: &str) -> String {
    format!("{column}: {value}")
}
