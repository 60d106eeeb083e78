//! Folders of append-only JSON Lines files. Each writer appends to a segment of its own, so
//! copying two folders together merges them, and a torn line can only be a segment's last.

mod appender;

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::disk::files::MIB;
use crate::error::{Error, Result};
pub(crate) use appender::{Appender, unique_name};

const MAX_LINE: u64 = 128 * MIB;

/// A kind of line. Every line states its own `format`.
pub(crate) trait Versioned: DeserializeOwned {
    /// The newest format that this release reads.
    const FORMAT: u32;
    fn format(&self) -> u32;
}

/// Where a line is in its segment.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Span {
    /// Counted from 1.
    pub line: usize,
    pub start: u64,
    /// Past the line feed.
    pub end: u64,
}

/// The segments in a folder, sorted. A folder that does not exist has none.
pub(crate) fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = crate::disk::files::list(folder)?;
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "jsonl"));
    Ok(paths)
}

/// Hands each line after `last` to `each`, and moves `last` along; start with the default span.
/// Returns a warning if the last line is torn. Any other damage is an error.
pub(crate) fn read<T: Versioned>(
    path: &Path,
    last: &mut Span,
    mut each: impl FnMut(T, Span) -> Result<()>,
) -> Result<Option<String>> {
    let unreadable = |cause| Error::reading(path, cause);
    let mut reader = BufReader::with_capacity(1 << 16, File::open(path).map_err(unreadable)?);
    reader.seek(SeekFrom::Start(last.end)).map_err(unreadable)?;
    let mut bytes = Vec::new();
    loop {
        bytes.clear();
        let size =
            (&mut reader).take(MAX_LINE).read_until(b'\n', &mut bytes).map_err(unreadable)?;
        let span = Span { line: last.line + 1, start: last.end, end: last.end + size as u64 };
        if size == 0 {
            return Ok(None);
        }
        if size as u64 == MAX_LINE {
            let problem = format!("the line is longer than the limit of {} MiB", MAX_LINE / MIB);
            return Err(Error::at(path, span.line, problem));
        }
        let text = trimmed(&bytes);
        if !text.is_empty() {
            match serde_json::from_slice::<T>(text) {
                Ok(value) if (1..=T::FORMAT).contains(&value.format()) => each(value, span)?,
                Ok(value) => return Err(Error::at(path, span.line, other_format(value.format()))),
                Err(cause) => {
                    let unended = !bytes.ends_with(b"\n");
                    let is_last = unended || reader.fill_buf().map_err(unreadable)?.is_empty();
                    if is_last && (cause.is_eof() || (unended && cause.is_syntax())) {
                        let place = format!("{}:{}", path.display(), span.line);
                        return Ok(Some(format!("{place}: the last line is torn; it is skipped")));
                    }
                    return Err(Error::at(path, span.line, damage(text, T::FORMAT, &cause)));
                }
            }
        }
        *last = span;
    }
}

/// Parses one line that [`read`] has been over.
pub(crate) fn read_at<T: DeserializeOwned>(path: &Path, span: Span) -> Result<T> {
    let mut bytes = vec![0; (span.end - span.start) as usize];
    let unreadable = |cause| Error::reading(path, cause);
    let mut file = File::open(path).map_err(unreadable)?;
    file.seek(SeekFrom::Start(span.start)).map_err(unreadable)?;
    file.read_exact(&mut bytes).map_err(unreadable)?;
    let text = trimmed(&bytes);
    serde_json::from_slice(text).map_err(|e| Error::at(path, span.line, damage(text, u32::MAX, &e)))
}

fn trimmed(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}

fn other_format(format: u32) -> String {
    format!("the line has format {format}, which this release cannot read; use a newer vulneval")
}

fn damage(text: &[u8], newest: u32, cause: &serde_json::Error) -> String {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    match serde_json::from_slice(text) {
        Ok(Version { format }) if format > newest => other_format(format),
        _ => format!(
            "the line is damaged ({}); restore the file, or delete that line",
            crate::error::json_cause(cause)
        ),
    }
}
