//! A fix that comes whole, as a diff or as a list of edits. All of it applies, or none does.
//!
//! Nothing is written here. The result is each changed file's new text, by a path that stays inside
//! the project.

use std::borrow::Cow;

use itertools::Itertools;

use super::code::Code;
use super::locate::{Hints, Quotes};
use super::markup::unfence;
use super::sources::{PatchedFiles, Sources};
use crate::case::{Edit, plain_path};
use crate::formats::diff::{self, FileDiff, Kind};
use crate::text::{one_line, shorten};

/// A case's files, with the changes made so far.
struct Draft<'a> {
    sources: Sources<'a>,
    files: PatchedFiles,
}

/// The files that a diff changes, or why it does not apply.
pub(super) fn from_diff(sources: Sources<'_>, text: &str) -> Result<PatchedFiles, String> {
    let mut diffs = diff::read(text);
    if diffs.is_empty() {
        return Err("it is no unified diff".to_owned());
    }
    // These are caches and the like, which came along with `git add --all`.
    diffs.retain(|file| file.kind != Kind::Binary);
    if !sources.case.subject().is_project() {
        let own =
            own_diff(&diffs, &sources.name_of("")).ok_or("it does not change the case's file")?;
        let new = own.apply(&sources.text("").unwrap_or_default());
        return Ok([(String::new(), Some(new.map_err(|hunk| misfit(hunk, "the file"))?))].into());
    }
    let mut draft = Draft { sources, files: PatchedFiles::new() };
    diffs.iter().try_for_each(|file| draft.take(file))?;
    Ok(draft.files)
}

/// The files that a list of edits changes, or why one does not apply.
pub(super) fn from_edits(sources: Sources<'_>, edits: &[Edit]) -> Result<PatchedFiles, String> {
    let mut draft = Draft { sources, files: PatchedFiles::new() };
    for (edit, number) in edits.iter().zip(1..) {
        let path = match edit.file.trim() {
            _ if !sources.case.subject().is_project() => String::new(),
            "" => sources.case.file.clone().unwrap_or_default(),
            named => inner_path(named)?,
        };
        if sources.is_out_of_sight(&path) {
            continue;
        }
        let new = if edit.old_code.trim().is_empty() {
            // A whole file may have fences of its own, so only one that opens it is Markdown.
            Some(unfence(&edit.new_code, "```"))
        } else {
            let place = sources.case.places.iter().find(|place| place.file == path);
            let near = place.and_then(|place| Some(place.lines?.0));
            draft.text(&path).and_then(|old| edited(sources.code(&path, &old), edit, near))
        };
        let name = shown(&sources.name_of(&path));
        let new =
            new.ok_or_else(|| format!("the code that edit {number} quotes is not in {name}"))?;
        draft.files.insert(path, Some(new));
    }
    Ok(draft.files)
}

/// The text with one edit made. A quote that is exact and occurs once is simply replaced. Any other
/// is looked for as a finding's is.
fn edited(source: Code<'_>, edit: &Edit, near: Option<u32>) -> Option<String> {
    let (text, quote) = (source.text, unfence(&edit.old_code, source.text));
    if text.matches(&quote).count() == 1 {
        return Some(text.replacen(&quote, &unfence(&edit.new_code, text), 1));
    }
    let quotes = Quotes::of(source);
    let found = quotes.find(&quote, Hints { near, taken: &[] })?;
    let new = super::rewrite(&quotes.source, Some(&found), &quote, &edit.new_code);
    Some(new.unwrap_or_else(|| text.to_owned()))
}

impl Draft<'_> {
    fn text(&self, path: &str) -> Option<Cow<'_, str>> {
        match self.files.get(path) {
            Some(changed) => changed.as_deref().map(Cow::from),
            None => self.sources.text(path),
        }
    }

    fn take(&mut self, file: &FileDiff) -> Result<(), String> {
        let path =
            |name: &Option<String>| name.as_deref().map(|name| self.path_of(name)).transpose();
        let (mut old, mut new) = (path(&file.old)?, path(&file.new)?);
        // A scanner may add a test whose name a hidden one has. The hidden one stays.
        if old.iter().chain(&new).any(|path| self.sources.is_out_of_sight(path)) {
            return Ok(());
        }
        let name = shown(new.as_ref().or(old.as_ref()).ok_or("it names no file")?);
        if file.kind == Kind::Link {
            return Err(format!("{name} is a link, which a fix may not make or change"));
        }
        if file.kind == Kind::Edit && old.is_some() && new.is_some() {
            old = new.clone().filter(|path| self.text(path).is_some()).or(old);
            new.clone_from(&old);
        }
        let text = match old.as_ref().map(|path| self.text(path)) {
            Some(Some(text)) => text,
            // `diff -N` names a new file on both sides.
            Some(None) if file.has_hunks() && file.apply("").is_ok() => "".into(),
            Some(None) => return Err(format!("there is no text file {name}")),
            None if new.as_ref().is_some_and(|path| self.text(path).is_some()) => {
                return Err(format!("it adds {name}, which is there already"));
            }
            None => "".into(),
        };
        let text = file.apply(&text).map_err(|hunk| misfit(hunk, &name))?;
        self.files.extend(old.filter(|_| file.kind != Kind::Copy).map(|path| (path, None)));
        self.files.extend(new.map(|path| (path, Some(text))));
        Ok(())
    }

    /// A diff of two folders starts each path with one's name, which `patch -p1` would take off.
    fn path_of(&self, name: &str) -> Result<String, String> {
        let path = inner_path(name)?;
        let rest = path.split_once('/').filter(|(top, _)| !self.sources.has_folder(top));
        let is_inside = |rest: &&str| {
            let in_folder =
                rest.split_once('/').is_some_and(|(top, _)| self.sources.has_folder(top));
            self.text(rest).is_some()
                || (in_folder && ["a/", "b/"].iter().any(|side| path.starts_with(side)))
        };
        Ok(rest.map(|(_, rest)| rest).filter(is_inside).unwrap_or(&path).to_owned())
    }
}

/// The part of a diff that is about a single file: the one with its name, or else the only source
/// file that is changed, since a workspace command knows it by another name.
fn own_diff<'a>(diffs: &'a [FileDiff], name: &str) -> Option<&'a FileDiff> {
    let last_part = |path: &str| path.rsplit('/').next().map(str::to_owned);
    let changed = || diffs.iter().filter(|file| file.old.is_some() && file.new.is_some());
    let named = changed().find(|file| file.new.as_deref().and_then(last_part) == last_part(name));
    let others = changed().filter(|file| file.new.as_deref() != Some("context.txt"));
    named.or_else(|| others.exactly_one().ok())
}

/// A path as trees hold it, unless it leads out of the project or into its history.
fn inner_path(name: &str) -> Result<String, String> {
    let path = plain_path(name);
    let is_barred =
        |part: &str| part == ".." || part.eq_ignore_ascii_case(".git") || part.len() > 255;
    let is_odd = path.is_empty() || path.len() > 1024 || path.contains('\0');
    if is_odd || name.trim().starts_with(['/', '\\']) || path.split('/').any(is_barred) {
        return Err(format!("{} is not a path inside the project", shown(name)));
    }
    Ok(path)
}

fn misfit(hunk: usize, file: &str) -> String {
    format!("the lines of hunk {hunk} are not in {file}")
}

fn shown(path: &str) -> String {
    one_line(&shorten(path, 200))
}
