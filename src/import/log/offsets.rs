//! SARIF regions that are given as offsets into a file (3.30.9 to 3.30.12), and have no lines.

use std::path::{Component, Path};

use serde_json::Value;

use super::Log;
use crate::disk::files;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Span {
    start: usize,
    length: usize,
    /// Otherwise it counts characters.
    counts_bytes: bool,
}

impl Span {
    pub(super) fn of(region: &Value) -> Option<Self> {
        let number = |key: &str| usize::try_from(region[key].as_u64()?).ok();
        let span = |start, length, counts_bytes| {
            Some(Self { start: number(start)?, length: number(length).unwrap_or(0), counts_bytes })
        };
        span("charOffset", "charLength", false).or_else(|| span("byteOffset", "byteLength", true))
    }

    /// Its first and last line. `None` if it starts beyond the text's end.
    fn lines(self, text: &str) -> Option<(u32, u32)> {
        let line_at = |offset: usize| {
            let byte = match self.counts_bytes {
                true => Some(offset).filter(|offset| *offset < text.len())?,
                false => text.char_indices().nth(offset)?.0,
            };
            u32::try_from(files::line_at(text.as_bytes(), byte)).ok()
        };
        let first = line_at(self.start)?;
        Some((first, line_at(self.start.saturating_add(self.length.max(1) - 1)).unwrap_or(first)))
    }
}

impl Log {
    /// Gives lines to the alerts that have only offsets. `text_of` gives a file as it was scanned.
    pub fn count_lines(&mut self, text_of: impl Fn(&str) -> Option<String>) {
        let alerts = self.runs.iter_mut().flat_map(|run| &mut run.alerts);
        for place in alerts.flat_map(|alert| &mut alert.locations) {
            let lines = place.span.and_then(|span| span.lines(&text_of(&place.file)?));
            if let Some((first, last)) = lines {
                (place.line, place.end_line) = (Some(first), Some(last));
            }
        }
    }

    /// The same, for the files in a project's folder. Their line ends count, so they are read raw.
    pub fn count_lines_in(&mut self, folder: &Path) {
        self.count_lines(|file| {
            let is_inside =
                Path::new(file).components().all(|it| matches!(it, Component::Normal(_)));
            let path = Some(folder.join(file)).filter(|path| is_inside && path.is_file())?;
            std::fs::read_to_string(path).ok()
        });
    }
}
