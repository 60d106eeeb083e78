//! The files that a fix is held against.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::code::Code;
use crate::case::{Case, Tree, language_of};
use crate::code::syntax::Grammar;

/// The new text of each file that a fix changes, or `None` if it deletes the file. The key is the
/// path in the project. A case that is a single file has the empty path.
pub(crate) type PatchedFiles = BTreeMap<String, Option<String>>;

/// A case's files, as the author of a fix saw them.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sources<'a> {
    pub case: Case<'a>,
    /// A result file is about the real files. A model saw them through the view.
    pub are_real: bool,
}

/// A case with a fix applied, to be run.
#[derive(Debug)]
pub(crate) struct Submission<'a> {
    pub case: &'a Case<'a>,
    pub files: PatchedFiles,
    /// Whether the fix was made on the real files, and not on the view of them.
    pub is_real: bool,
}

impl<'a> Submission<'a> {
    pub(super) fn sources(&self) -> Sources<'a> {
        Sources { case: *self.case, are_real: self.is_real }
    }
}

impl<'a> Sources<'a> {
    fn tree(self) -> Option<&'a Tree> {
        self.case.subject().tree()
    }

    pub(super) fn text(self, path: &str) -> Option<Cow<'a, str>> {
        let subject = self.case.subject();
        if self.are_real { subject.real_text(path) } else { subject.text(path).map(Cow::from) }
    }

    /// Whether models are shown this file, through the view.
    pub(super) fn is_shown(self, path: &str) -> bool {
        self.case.subject().text(path).is_some()
    }

    /// Whether the project has this file, and the author did not see it.
    pub(super) fn is_out_of_sight(self, path: &str) -> bool {
        !self.are_real && !self.is_shown(path) && self.tree().is_some_and(|tree| tree.exists(path))
    }

    pub(super) fn has_folder(self, name: &str) -> bool {
        let is_in = |path: &str| path.strip_prefix(name).is_some_and(|rest| rest.starts_with('/'));
        self.tree().is_some_and(|tree| tree.files().any(|(path, _)| is_in(path)))
    }

    /// What a patch calls a file.
    pub(super) fn name_of(self, path: &str) -> String {
        let own = self.case.file.as_ref().unwrap_or(&self.case.id);
        if path.is_empty() { own.clone() } else { path.to_owned() }
    }

    /// A text in the language of one of the files.
    pub(super) fn code<'t>(self, path: &str, text: &'t str) -> Code<'t> {
        let own = self.case.label.language.as_deref();
        let language = if path.is_empty() { own } else { language_of(path) };
        Code::new(text, Grammar::of(language))
    }
}
