//! Reading the cases' source files. Whatever is read here may be sent to a provider, so a
//! dataset reaches nothing outside its own folder, and nothing hidden inside it.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use rayon::prelude::*;

use super::{Entry, Listing, cases_table};
use crate::case::{File, Place, Subject};
use crate::disk::files::{self, MIB};
use crate::disk::walk::{self, Links};
use crate::error::{Error, Result};
use crate::text::{self, count};

const MAX_SOURCE: u64 = 4 * MIB;

pub(super) fn read(root: &Path, listing: &mut Listing) -> Result<()> {
    cases_table::skip_empty(listing);
    let real_root = root.canonicalize().map_err(|cause| Error::reading(root, cause))?;
    let new_reader = || Reader { root, real_root: &real_root, folders: HashMap::new() };
    let results = listing.cases.par_iter_mut().map_init(new_reader, Reader::fill);
    results.find_map_first(Result::err).map_or(Ok(()), Err)
}

struct Reader<'a> {
    root: &'a Path,
    real_root: &'a Path,
    /// Where each folder really is. Resolving links costs more than reading a source.
    folders: HashMap<PathBuf, PathBuf>,
}

impl Reader<'_> {
    fn fill(&mut self, listed: &mut Entry) -> Result<()> {
        if let Some(check) = &listed.label.check {
            self.confined(check).map_err(|problem| listed.error(problem))?;
        }
        // A project's files are read later, and only if they are needed.
        let Some(File { source, .. }) = listed.subject.file() else { return Ok(()) };
        if source.is_empty() {
            let Some(file) = &listed.label.file else {
                return Err(listed.error(
                    "it has no source: a case needs a `file` or its `code` (`dataset.columns` maps \
                     other column names)",
                ));
            };
            let path = self.confined(file).map_err(|problem| listed.error(problem))?;
            let source = files::read_text(&path, MAX_SOURCE).map_err(|why| listed.error(why))?;
            let (source, shown) = (text::with_lf(source), listed.subject.shown().clone());
            listed.subject = Subject::of_file(File { source, shown, ..File::default() });
        }
        let source = listed.subject.source();
        if source.len() as u64 > MAX_SOURCE {
            let limit = MAX_SOURCE / MIB;
            return Err(listed.error(format!("its code is larger than the limit of {limit} MiB")));
        }
        if source.trim().is_empty() {
            return Err(listed.error("its source is empty"));
        }
        if files::is_lfs_pointer(source) {
            let problem = "its source is a git-lfs pointer, not code; run `git lfs pull`";
            return Err(listed.error(problem));
        }
        let past_end = listed.label.places.iter().find_map(|p| past_end(p, source));
        past_end.map_or(Ok(()), |problem| Err(listed.error(problem)))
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
