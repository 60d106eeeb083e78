//! What a scanner sees. No type here holds a label, nor an id or a path that might tell one.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::cwe::Cwe;
use super::{ShownAlert, Tree};

/// What a scanner is asked about, once for each sample.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Input<'a> {
    File(SourceFile<'a>),
    Project(SourceTree<'a>),
    Alert(SourceAlert<'a>),
}

impl<'a> Input<'a> {
    /// The files around it that an agent may look at.
    pub fn tree(&self) -> Option<&'a Tree> {
        match self {
            Self::File(_) => None,
            Self::Project(project) => Some(project.tree),
            Self::Alert(alert) => alert.tree,
        }
    }
}

/// One piece of code, as the dataset's view shows it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SourceFile<'a> {
    pub source: &'a str,
    /// Helper code and settings. Usually empty.
    pub context: &'a str,
    pub language: Option<&'a str>,
    /// The weakness to look for, which a vulnerable case shares with its safe twin.
    pub cwe: Option<Cwe>,
    pub category: &'a str,
    /// The columns under `dataset.show`.
    pub columns: &'a BTreeMap<String, String>,
}

/// A whole project, as the dataset's view shows it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SourceTree<'a> {
    pub tree: &'a Tree,
    /// The columns under `dataset.show`.
    pub columns: &'a BTreeMap<String, String>,
}

/// Another scanner's alert, with the file that it is in.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SourceAlert<'a> {
    pub alert: &'a ShownAlert,
    pub file: SourceFile<'a>,
    /// The project around that file, if there is one.
    pub tree: Option<&'a Tree>,
}

impl<'a> SourceFile<'a> {
    /// What a prompt shows: the source, then any context.
    pub fn code(&self) -> Cow<'a, str> {
        match self.context {
            "" => self.source.into(),
            context => format!("{}\n\n{context}", self.source.trim_end()).into(),
        }
    }
}
