//! Reading text files within a limit, and replacing files without a torn state.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use crate::error::{Error, Result};

pub(crate) const MIB: u64 = 1 << 20;

/// Opens a text file of at most `limit` bytes. A BOM picks the encoding; otherwise it is UTF-8.
pub(crate) fn open_text(path: &Path, limit: u64) -> Result<impl Read + use<>> {
    let unreadable = |cause: io::Error| Error::in_file(path, format!("cannot read it: {cause}"));
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(Error::in_file(path, "it is not a file"));
    }
    if metadata.len() > limit {
        let limit = limit / MIB;
        return Err(Error::in_file(path, format!("it is larger than the limit of {limit} MiB")));
    }
    let file = File::open(path).map_err(unreadable)?;
    Ok(encoding_rs_io::DecodeReaderBytesBuilder::new()
        .strip_bom(true)
        .utf8_passthru(true)
        .build(file))
}

/// The whole of a text file; see [`open_text`].
pub(crate) fn read_text(path: &Path, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    open_text(path, limit)?.read_to_end(&mut bytes).map_err(|e| Error::in_file(path, e))?;
    String::from_utf8(bytes).map_err(|e| {
        let valid = &e.as_bytes()[..e.utf8_error().valid_up_to()];
        Error::at(path, line_at(valid, valid.len()), NOT_UTF8)
    })
}

pub(crate) const NOT_UTF8: &str = "the text is not UTF-8; save the file as UTF-8";

/// The line, counted from 1, that holds a byte offset.
pub(crate) fn line_at(text: &[u8], offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text[..offset.min(text.len())]).count() + 1
}

/// Writes a temporary file beside `path` and renames it, so the old file survives any failure.
pub(crate) fn replace(
    path: &Path,
    fill: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<()> {
    let write = || -> io::Result<()> {
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        // `File::create_new` gives the usual permissions; tempfile's own are owner-only.
        let draft = tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))?;
        let mut writer = BufWriter::with_capacity(1 << 16, draft.as_file());
        fill(&mut writer)?;
        writer.flush()?;
        drop(writer);
        draft.persist(path)?;
        Ok(())
    };
    write().map_err(|cause| Error::writing(path, cause))
}
