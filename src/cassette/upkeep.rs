//! All the cassettes in a folder, line by line: what `vulneval cassettes` works with.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::lock::Lock;
use super::{Cassette, Fingerprint, Key, Recording};
use crate::disk::files;
use crate::disk::segments::{self, Span};
use crate::error::{Error, Result};

/// The folder of each cassette.
pub(crate) fn cassettes(root: &Path) -> Result<Vec<PathBuf>> {
    let mut folders = Vec::new();
    for provider in files::list(root)?.iter().filter(|path| path.is_dir()) {
        folders.extend(files::list(provider)?.into_iter().filter(|path| path.is_dir()));
    }
    Ok(folders)
}

/// Hands over each recording of a cassette with its place. Returns warnings about torn lines.
pub(crate) fn visit(
    cassette: &Path,
    mut each: impl FnMut(Recording, &Path, Span) -> Result<()>,
) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    for path in segments::list(cassette)? {
        let each = |recording, span| each(recording, &path, span);
        warnings.extend(segments::read(&path, &mut Span::default(), each)?);
    }
    Ok(warnings)
}

/// Where `prune` puts recordings. It is laid out as the cassettes are, and git ignores it.
pub(crate) fn pruned(root: &Path) -> PathBuf {
    root.join(".pruned")
}

/// Moves the chosen recordings of a cassette to [`pruned`].
pub(crate) fn set_aside(
    root: &Path,
    cassette: &Path,
    chosen: impl Fn(&Recording) -> bool,
) -> Result<()> {
    let _lock = lock(cassette, "prune")?;
    files::create_ignored_folder(&pruned(root))?;
    // What these recordings replaced is older, and would win if it were restored with them.
    let (aside, leaving) = (namesake(cassette, &pruned(root)), identities(cassette, &chosen)?);
    let replaced = namesake(cassette, &pruned(root).join(".replaced"));
    move_lines(&aside, &replaced, |recording| leaving.contains(&recording.identity()))?;
    move_lines(cassette, &aside, chosen)
}

fn identities(
    cassette: &Path,
    chosen: impl Fn(&Recording) -> bool,
) -> Result<HashSet<(Key, Option<Fingerprint>)>> {
    let mut identities = HashSet::new();
    visit(cassette, |recording, _, _| {
        identities.extend(chosen(&recording).then(|| recording.identity()));
        Ok(())
    })?;
    Ok(identities)
}

/// What came of [`restore`].
#[derive(Default)]
pub(crate) struct Restoration {
    pub restored: usize,
    /// Recordings that stay aside, because their question has been answered again. Being older,
    /// they would replace the new answers.
    pub superseded: usize,
}

/// Moves what was set aside back to its cassette.
pub(crate) fn restore(root: &Path) -> Result<Restoration> {
    let mut outcome = Restoration::default();
    for aside in cassettes(&pruned(root))? {
        let cassette = namesake(&aside, root);
        let _lock = lock(&cassette, "restore")?;
        let present = identities(&cassette, |_| true)?;
        move_lines(&aside, &cassette, |recording| {
            let is_absent = !present.contains(&recording.identity());
            *(if is_absent { &mut outcome.restored } else { &mut outcome.superseded }) += 1;
            is_absent
        })?;
    }
    Ok(outcome)
}

impl Cassette {
    /// The cassette as [`restore`] would leave it. `None` if nothing of it is set aside.
    pub fn as_restored(&self, root: &Path) -> Result<Option<Self>> {
        let mut aside = Self::new(namesake(&self.folder, &pruned(root)), self.command.clone());
        aside.refresh()?;
        Ok((!aside.index.is_empty()).then(|| {
            aside.index.extend(self.index.clone());
            aside
        }))
    }
}

/// The folder of the same provider and model under another root.
fn namesake(cassette: &Path, root: &Path) -> PathBuf {
    root.join(files::name_of(files::folder_of(cassette))).join(files::name_of(cassette))
}

fn lock(cassette: &Path, verb: &str) -> Result<Lock> {
    Lock::exclusive(cassette)?.ok_or_else(|| {
        Error::stopped(format!("{} is being recorded into; {verb} it later", cassette.display()))
    })
}

/// Lines reach the disk in their new folder before they leave the old, so a kill loses nothing.
fn move_lines(from: &Path, to: &Path, mut chosen: impl FnMut(&Recording) -> bool) -> Result<()> {
    for path in segments::list(from)? {
        let mut numbers = HashSet::new();
        segments::read(&path, &mut Span::default(), |recording: Recording, span| {
            numbers.extend(chosen(&recording).then_some(span.line));
            Ok(())
        })?;
        if numbers.is_empty() {
            continue;
        }
        let bytes = fs::read(&path).map_err(|cause| Error::reading(&path, cause))?;
        let (mut moved, mut kept) = (Vec::new(), Vec::new());
        for (line, number) in bytes.split_inclusive(|byte| *byte == b'\n').zip(1..) {
            (if numbers.contains(&number) { &mut moved } else { &mut kept }).extend(line);
        }
        files::replace_durably(&to.join(segments::unique_name() + ".jsonl"), &moved)?;
        if kept.is_empty() {
            fs::remove_file(&path).map_err(|cause| Error::writing(&path, cause))?;
        } else {
            files::replace_durably(&path, &kept)?;
        }
    }
    Ok(())
}
