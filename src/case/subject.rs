//! The code of a target: a single [`File`] or a [`Project`].
//!
//! Only [`Subject`] tells the two apart. Its methods answer for either, and give a single file the
//! empty path, so that the rest of the crate treats both alike.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use sha2::{Digest, Sha256};

use super::{Tree, plain_path};
use crate::disk::files;
use crate::text::with_lf;

type Columns = BTreeMap<String, String>;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Subject(Kind);

#[derive(Debug, Clone, PartialEq)]
enum Kind {
    File(File),
    Project(Arc<Project>),
}

/// A single file. It is empty where only its label is known.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct File {
    /// The code as a model sees it, with LF line ends.
    pub source: String,
    /// Helper code and settings that are shown after the source. Usually empty.
    pub context: String,
    /// The columns that a template may read.
    pub shown: Columns,
    /// The code as it is on disk, if there is a view and a fix may need it.
    pub real: Option<String>,
}

/// A tree of files that is asked about once.
#[derive(Debug, Default)]
pub(crate) struct Project {
    pub id: String,
    /// Whether every flaw in it is labelled.
    pub complete: bool,
    /// The columns of its row that vulneval gives no meaning.
    pub free: Columns,
    /// The columns that a template may read.
    pub shown: Columns,
    /// Where its files are, if it is a folder.
    pub folder: Option<PathBuf>,
    /// The full hash of its commit, if it is a commit or a checkout.
    pub revision: Option<String>,
    /// Unset where the files were not needed, as when only result files are scored.
    pub tree: OnceLock<Tree>,
    /// The folder that the tree was read from.
    pub checkout: OnceLock<PathBuf>,
}

impl Subject {
    pub fn of_file(file: File) -> Self {
        Self(Kind::File(file))
    }

    pub fn of_project(project: Arc<Project>) -> Self {
        Self(Kind::Project(project))
    }

    /// The one answer to "project or file?", for the few steps that cannot treat both alike.
    pub fn is_project(&self) -> bool {
        matches!(self.0, Kind::Project(_))
    }

    pub(super) fn project(&self) -> Option<&Arc<Project>> {
        if let Kind::Project(project) = &self.0 { Some(project) } else { None }
    }

    pub fn file(&self) -> Option<&File> {
        if let Kind::File(file) = &self.0 { Some(file) } else { None }
    }

    pub fn file_mut(&mut self) -> Option<&mut File> {
        if let Kind::File(file) = &mut self.0 { Some(file) } else { None }
    }

    pub fn project_id(&self) -> Option<&str> {
        self.project().map(|project| &*project.id)
    }

    /// A project's files, once they are read.
    pub fn tree(&self) -> Option<&Tree> {
        self.project()?.tree.get()
    }

    /// Whether it is a project whose files were not read.
    pub fn is_unread(&self) -> bool {
        self.is_project() && self.tree().is_none()
    }

    /// Whether every flaw in it is labelled, so that any other finding is false.
    pub fn is_complete(&self) -> bool {
        self.project().is_some_and(|project| project.complete)
    }

    /// The free columns that all its labels share.
    pub fn free(&self) -> &Columns {
        static NONE: Columns = Columns::new();
        self.project().map_or(&NONE, |project| &project.free)
    }

    /// The columns that a template may read.
    pub fn shown(&self) -> &Columns {
        match &self.0 {
            Kind::File(file) => &file.shown,
            Kind::Project(project) => &project.shown,
        }
    }

    /// A single file's code. Empty in a project, whose tree holds the code.
    pub fn source(&self) -> &str {
        self.file().map_or("", |file| &file.source)
    }

    pub fn context(&self) -> &str {
        self.file().map_or("", |file| &file.context)
    }

    /// The path of the file that a finding names. In a single file, any name means that file.
    pub fn path_of(&self, named: &str) -> String {
        if self.is_project() { plain_path(named) } else { String::new() }
    }

    /// One of its files, as a model sees it.
    pub fn text(&self, path: &str) -> Option<&str> {
        match &self.0 {
            Kind::File(file) => Some(&file.source),
            Kind::Project(project) => project.tree.get()?.text(path),
        }
    }

    /// One of its files as it is on disk, whatever the view and whether or not it is shown.
    pub fn real_text(&self, path: &str) -> Option<Cow<'_, str>> {
        match &self.0 {
            Kind::File(file) => Some(file.real.as_ref().unwrap_or(&file.source).into()),
            Kind::Project(project) => project.real_text(path).map(Cow::from),
        }
    }

    /// All the code that could reach a prompt or a patch.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let own = self.file().map(|it| [it.real.as_ref().unwrap_or(&it.source), &it.context]);
        let in_tree = self.tree().into_iter().flat_map(Tree::files).map(|(_, text)| text);
        own.into_iter().flatten().map(String::as_str).chain(in_tree)
    }

    /// A hash of the code as it is shown. `None` where the code was not read.
    pub(super) fn digest(&self) -> Option<String> {
        let digest = match &self.0 {
            Kind::File(File { source, .. }) if source.is_empty() => return None,
            Kind::File(File { source, context, .. }) => {
                hex::encode(Sha256::new_with_prefix(source).chain_update(context).finalize())
            }
            Kind::Project(project) => project.tree.get()?.digest().to_owned(),
        };
        Some(digest[..16].to_owned())
    }
}

impl Default for Subject {
    fn default() -> Self {
        Self::of_file(File::default())
    }
}

impl Project {
    pub fn real_text(&self, path: &str) -> Option<String> {
        let is_own = self.tree.get()?.exists(path);
        let file = self.checkout.get().filter(|_| is_own)?.join(path);
        file.symlink_metadata().ok().filter(|it| it.is_file() && it.len() <= 64 * files::MIB)?;
        Some(with_lf(files::decode(&std::fs::read(file).ok()?))).filter(|text| !text.contains('\0'))
    }
}

impl PartialEq for Project {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}
