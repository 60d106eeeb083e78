//! The page's texts, with each distinct line stored once. Benchmark cases and the answers to
//! them repeat most of their lines.

use indexmap::IndexSet;
use serde::Serialize;

use crate::support::text::shorten;

/// A longer text is cut, with an ellipsis.
pub(super) const LONGEST_TEXT: usize = 200_000;

/// A text, as the indexes of its lines. An empty text has none.
pub(super) type Text = Vec<usize>;

#[derive(Default, Serialize)]
#[serde(transparent)]
pub(super) struct Lines {
    distinct: IndexSet<Box<str>, foldhash::fast::RandomState>,
    /// SummaryOptions what the lines and the texts add to the page.
    #[serde(skip)]
    pub bytes: usize,
    #[serde(skip)]
    pub texts_cut: usize,
}

impl Lines {
    pub fn add(&mut self, text: &str) -> Text {
        if text.is_empty() {
            return Text::new();
        }
        let kept =
            if text.len() > LONGEST_TEXT { shorten(text, LONGEST_TEXT) } else { text.into() };
        self.texts_cut += usize::from(kept != text);
        let index_of = |line: &str| {
            self.bytes += 6;
            self.distinct.get_index_of(line).unwrap_or_else(|| {
                self.bytes += line.len();
                self.distinct.insert_full(line.into()).0
            })
        };
        kept.split('\n').map(index_of).collect()
    }
}
