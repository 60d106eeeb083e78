//! What the terminal shows.

use std::path::Path;

use crate::summary::Summary;

/// The scores, for 80 columns. `folder` is where the reports were written.
pub(crate) fn render(summary: &Summary, folder: &Path, _colour: bool) -> String {
    crate::text::printable(&format!("{}\nResults: {}\n", summary.verdict, folder.display()))
}
