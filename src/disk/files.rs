//! Reading text files within a limit, and replacing files without a torn state.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::error::{Error, Result};

pub(crate) const MIB: u64 = 1 << 20;

/// A file of at most `limit` bytes.
pub(crate) fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let unreadable = |cause| Error::reading(path, cause);
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(Error::in_file(path, "it is not a file"));
    }
    if metadata.len() > limit {
        let limit = limit / MIB;
        return Err(Error::in_file(path, format!("it is larger than the limit of {limit} MiB")));
    }
    fs::read(path).map_err(unreadable)
}

/// The first bytes of a file, by which its kind can be told. Empty if it cannot be read.
pub(crate) fn start_of(path: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(4096).read_to_end(&mut start)).ok();
    start
}

/// A text file of at most `limit` bytes. A BOM picks the encoding; otherwise it is UTF-8.
pub(crate) fn read_text(path: &Path, limit: u64) -> Result<String> {
    let bytes = read(path, limit)?;
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    if is_damaged {
        let line = line_at(text.as_bytes(), text.find('\u{fffd}').unwrap_or(0));
        return Err(Error::at(path, line, "the text is not UTF-8; save the file as UTF-8"));
    }
    Ok(text.into_owned())
}

/// Bytes as text, where damage is no error: it becomes U+FFFD. A BOM picks the encoding, and is
/// dropped. The result reaches cassette keys.
pub(crate) fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// What git leaves in place of a large file where git-lfs is not installed.
pub(crate) fn is_lfs_pointer(text: &str) -> bool {
    text.starts_with("version https://git-lfs.github.com/spec/")
}

/// What a folder holds, sorted, without hidden entries. A folder that does not exist is empty.
pub(crate) fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries: io::Result<Vec<_>> = match fs::read_dir(folder) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.and_then(Iterator::collect),
    };
    let mut entries = entries.map_err(|cause| Error::reading(folder, cause))?;
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    Ok(entries.iter().map(fs::DirEntry::path).sorted().collect())
}

/// What a pattern with wildcards matches below `base`. As in a shell, `*` passes over hidden names.
pub(crate) fn glob(base: &Path, pattern: &str) -> Result<glob::Paths, &'static str> {
    let pattern = Path::new(&glob::Pattern::escape(&base.to_string_lossy())).join(pattern);
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    glob::glob_with(&pattern.to_string_lossy(), options).map_err(|cause| cause.msg)
}

/// Makes a folder that git ignores, unless it is there.
pub(crate) fn create_ignored_folder(folder: &Path) -> Result<()> {
    let rules = folder.join(".gitignore");
    if rules.exists() {
        return Ok(());
    }
    let written = fs::create_dir_all(folder).and_then(|()| fs::write(rules, "*\n"));
    written.map_err(|cause| Error::writing(folder, cause))
}

/// A path's last part, as text.
pub(crate) fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The folder that a file is in; `.` for a bare file name.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The line, counted from 1, that holds a byte offset.
pub(crate) fn line_at(text: &[u8], offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text[..offset.min(text.len())]).count() + 1
}

/// Gives the line on which each slice of `text` starts. The slices must come in order, so that the
/// text is read only once.
pub(crate) fn line_counter(text: &str) -> impl FnMut(&str) -> usize {
    let (mut line, mut counted) = (1, 0);
    move |slice| {
        let start = slice.as_ptr().addr() - text.as_ptr().addr();
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..start]).count();
        counted = start;
        line
    }
}

/// Writes a temporary file beside `path` and renames it, so the old file survives any failure.
pub(crate) fn replace(
    path: &Path,
    fill: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<()> {
    let write = || -> io::Result<()> {
        let folder = folder_of(path);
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

/// [`replace`], for what cost money: the new bytes reach the disk before the old ones go.
pub(crate) fn replace_durably(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, |writer| {
        writer.write_all(bytes)?;
        writer.flush()?;
        writer.get_ref().sync_data()
    })
}

/// Says that a path does not exist, and names the nearest one beside it.
pub(crate) fn not_found(path: &Path) -> String {
    let neighbours: Vec<String> =
        list(folder_of(path)).unwrap_or_default().iter().map(|path| name_of(path)).collect();
    let advice = crate::error::nearest(&name_of(path), neighbours.iter().map(String::as_str))
        .map(|name| format!("; did you mean {name:?}?"));
    format!("{} does not exist{}", path.display(), advice.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    #[test]
    fn decoding_is_frozen() {
        let texts: [&[u8]; 5] =
            [b"\xc3\xa9", b"\xef\xbb\xbfa", b"\xff\xfea\0", b"\xfe\xff\0a", b"\xe9a"];
        assert_eq!(texts.map(super::decode), ["é", "a", "a", "a", "\u{fffd}a"]);
    }
}
