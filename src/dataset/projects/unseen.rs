//! Why no scanner is shown a file, and how a run says so.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use itertools::Itertools;

use crate::text::{count, one_line};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Omission {
    /// `hide` names it.
    Hidden,
    Binary,
    Huge,
    Link,
    /// Its name is not UTF-8, so no model could ask for it.
    OddName,
    /// A commit names it, but its files are in another repository.
    Submodule,
    Credential,
    /// A README or the like, under the `stripped` view.
    Document,
    /// git ignores it.
    Ignored,
    /// A config, cassette, ruling or result of vulneval's, or a scanner's log.
    Own,
}

impl Omission {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Hidden => "hidden file",
            Self::Binary => "binary file",
            Self::Huge => "huge file",
            Self::Link => "link",
            Self::OddName => "oddly named file",
            Self::Submodule => "submodule",
            Self::Credential => "credential file",
            Self::Document => "document",
            Self::Ignored => "git-ignored file",
            Self::Own => "evaluation file",
        }
    }

    /// Whether vulneval chose to keep it back, so that `reveal` would show it.
    fn is_withheld(self) -> bool {
        matches!(self, Self::Credential | Self::Document | Self::Ignored | Self::Own)
    }
}

/// The files that no scanner is shown, in all the projects that were read.
#[derive(Debug, Clone, Default)]
pub(crate) struct UnseenFiles {
    counts: BTreeMap<Omission, usize>,
    /// Each withheld file's project and path. Where a folder shows no file, only it is named.
    withheld: BTreeMap<Omission, Vec<(String, String)>>,
}

impl UnseenFiles {
    /// Adds one project, whose files come sorted by path.
    pub(super) fn add<T>(&mut self, project: &str, files: &BTreeMap<String, Result<T, Omission>>) {
        fn folders(path: &str) -> impl Iterator<Item = &str> {
            path.match_indices('/').map(|(at, _)| &path[..=at])
        }
        let seen = files.iter().filter(|(_, file)| file.is_ok());
        let open: HashSet<&str> = seen.flat_map(|(path, _)| folders(path)).collect();
        for (path, file) in files {
            let Err(why) = file else { continue };
            *self.counts.entry(*why).or_default() += 1;
            if why.is_withheld() {
                let name = folders(path).find(|folder| !open.contains(folder)).unwrap_or(path);
                let listed = self.withheld.entry(*why).or_default();
                if listed.last().is_none_or(|(id, last)| id != project || last != name) {
                    listed.push((project.to_owned(), name.to_owned()));
                }
            }
        }
    }

    /// "2 binary files, 1 link", or nothing. Reports hold this, so it leaves out the withheld
    /// files, which differ from one machine or run to the next.
    pub fn passed_over(&self) -> Option<String> {
        let counts = self.counts.iter().filter(|(why, _)| !why.is_withheld());
        let counts: Vec<_> = counts.map(|(why, n)| count(*n, why.noun())).collect();
        (!counts.is_empty()).then(|| counts.join(", "))
    }

    /// A line for each kind of withheld file, with at most `limit` names on it.
    pub fn listing(&self, limit: usize) -> Option<String> {
        let mut text =
            "Withheld from every scanner, unless `dataset.reveal` names them:".to_owned();
        for (why, listed) in &self.withheld {
            let names = listed.iter().map(|(id, path)| one_line(&format!("{id}/{path}")));
            let names = names.take(limit).join(", ");
            let more = if listed.len() > limit { ", …" } else { "" };
            write!(text, "\n  {}: {names}{more}", count(self.counts[why], why.noun())).ok()?;
        }
        (!self.withheld.is_empty()).then_some(text)
    }
}
