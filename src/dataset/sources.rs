//! Reading the cases' source files. Whatever is read here may be sent to a provider, so a
//! dataset reaches nothing outside its own folder, and nothing hidden inside it.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use rayon::prelude::*;

use super::{Entry, Listing};
use crate::case::{File, Place};
use crate::disk::files::{self, MIB};
use crate::disk::walk::{self, Links};
use crate::error::{Error, Result};
use crate::text::{self, count};

const MAX_SOURCE: u64 = 4 * MIB;

pub(super) fn read(root: &Path, listing: &mut Listing) -> Result<()> {
    skip_empty(listing);
    let real_root = root.canonicalize().map_err(|cause| Error::reading(root, cause))?;
    let new_reader = || Reader { root, real_root: &real_root, folders: HashMap::new() };
    let results = listing.cases.par_iter_mut().map_init(new_reader, |reader, entry| {
        reader.fill(entry).map_err(|problem| entry.error(problem))
    });
    results.find_map_first(Result::err).map_or(Ok(()), Err)
}

/// Leaves out the rows that have neither code nor a file, where other rows do have code.
fn skip_empty(Listing { cases, warnings, .. }: &mut Listing) {
    let has_code = |entry: &Entry| !entry.subject.source().is_empty();
    let is_empty = |entry: &Entry| !has_code(entry) && entry.label.file.is_none();
    let mut empty = cases.iter().filter(|entry| is_empty(entry));
    if let Some(first) = empty.next().filter(|_| cases.iter().any(has_code)) {
        let skipped = count(1 + empty.count(), "case");
        let warning = first.error(format!("its code is empty; left out {skipped} with no code"));
        warnings.push(warning.to_string());
        cases.retain(|entry| !is_empty(entry));
    }
}

struct Reader<'a> {
    root: &'a Path,
    real_root: &'a Path,
    /// Where each folder really is. Resolving links costs more than reading a source.
    folders: HashMap<PathBuf, PathBuf>,
}

impl Reader<'_> {
    /// An error is only the cause: the caller knows the row.
    fn fill(&mut self, Entry { label, subject, .. }: &mut Entry) -> Result<(), String> {
        if let Some(check) = &label.check {
            self.confined(check)?;
        }
        // A project's files are read later, and only if they are needed.
        let Some(File { source, .. }) = subject.file_mut() else { return Ok(()) };
        if source.is_empty() {
            let file = label.file.as_ref().ok_or(
                "it has no source: a case needs a `file` or its `code` (`dataset.columns` maps \
                 other column names)",
            )?;
            let read = files::read_text(&self.confined(file)?, MAX_SOURCE);
            *source = text::with_lf(read.map_err(|error| error.to_string())?);
        }
        if source.len() as u64 > MAX_SOURCE {
            return Err(format!("its code is larger than the limit of {} MiB", MAX_SOURCE / MIB));
        }
        if source.trim().is_empty() {
            return Err("its source is empty".into());
        }
        if files::is_lfs_pointer(source) {
            return Err("its source is a git-lfs pointer, not code; run `git lfs pull`".into());
        }
        label.places.iter().find_map(|place| past_end(place, source)).map_or(Ok(()), Err)
    }

    fn confined(&mut self, file: &str) -> Result<PathBuf, String> {
        let outside = || format!("{file:?} is outside the dataset's folder");
        let is_plain = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if !Path::new(file).components().all(is_plain) {
            return Err(format!("{}; give a path inside it, without \"..\"", outside()));
        }
        let path = self.root.join(file);
        let unreadable = |cause| format!("cannot read {file:?} in the dataset's folder: {cause}");
        let real = self.resolve(&path).map_err(unreadable)?;
        let inside = real.strip_prefix(self.real_root).map_err(|_| outside())?;
        if inside.iter().any(|part| part.as_encoded_bytes().starts_with(b".")) {
            return Err(format!("{file:?} is a hidden file, as .env is; those are never read"));
        }
        Ok(path)
    }

    fn resolve(&mut self, path: &Path) -> std::io::Result<PathBuf> {
        if path.symlink_metadata()?.is_symlink() {
            return path.canonicalize();
        }
        let folder = files::folder_of(path);
        if !self.folders.contains_key(folder) {
            self.folders.insert(folder.to_owned(), folder.canonicalize()?);
        }
        Ok(self.folders[folder].join(path.file_name().unwrap_or_default()))
    }
}

/// What is wrong with a place whose lines the text does not have.
pub(super) fn past_end(place: &Place, text: &str) -> Option<String> {
    let (last, lines) = (place.lines?.1 as usize, text.lines().count());
    let file = if place.file.is_empty() { "its source" } else { &place.file };
    (last > lines).then(|| format!("it names line {last}, but {file} has {}", count(lines, "line")))
}

/// Every file below `folder` that is not hidden, as a path from `root` with forward slashes.
pub(super) fn walk(root: &Path, folder: &str) -> Result<Vec<String>> {
    let from_root = |path| if folder.is_empty() { path } else { format!("{folder}/{path}") };
    let folder = Path::new(".").join(root).join(folder);
    let found = walk::files(&folder, Links::List, walk::is_hidden).map(|path| path.map(from_root));
    let mut found: Vec<String> = found.collect::<Result<_>>()?;
    found.sort();
    Ok(found)
}
