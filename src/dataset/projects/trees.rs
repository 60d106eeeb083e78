//! Reading projects' files into trees. Whatever is read here may be sent to a provider, so no link
//! is followed and no folder outside the dataset's is entered.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use itertools::{Either, Itertools};
use rayon::prelude::*;

use super::own::{self, OwnFiles};
use super::patterns::{self, Patterns};
use super::unseen::Omission;
use super::withheld;
use super::{Origin, Store, is_history};
use crate::case::{self, Tree};
use crate::dataset::view::{self, View};
use crate::dataset::{Dataset, git, sources};
use crate::disk::files::{self, MIB};
use crate::disk::walk::{self, Links};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::sync::{in_order, locked};
use crate::text;

/// A larger file is data or generated code, and is passed over.
const MAX_FILE: u64 = MIB;
const MAX_TREE: u64 = 2048 * MIB;
/// The most files or wrong labels that one message names.
const LISTED: usize = 20;

/// Which projects' files a run wants.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TreeScope {
    /// All, fetched if need be.
    All,
    /// Only the folders. Scores must not depend on what happens to be in the cache.
    Folders,
    /// The commits that are in the cache, to show beside scores that are already made.
    Cached,
}

pub(crate) struct TreeOptions<'a> {
    pub wanted: TreeScope,
    pub hide: &'a [String],
    pub reveal: &'a [String],
    pub view: View,
}

impl TreeOptions<'_> {
    /// For scoring result files, where no scanner is shown anything.
    pub fn for_scoring() -> Self {
        Self { wanted: TreeScope::Folders, hide: &[], reveal: &[], view: View::Raw }
    }
}

/// Every text that a tree holds, so that two commits of one repository cost little more than one.
type Texts = Mutex<foldhash::HashSet<Arc<str>>>;
type Files = BTreeMap<String, Result<Arc<str>, Omission>>;

impl Dataset {
    /// Gives each wanted project its tree, and checks its labels against it.
    pub fn read_trees(&mut self, options: TreeOptions<'_>, progress: &Progress) -> Result<()> {
        let (mut problems, texts) = (Vec::new(), Texts::default());
        let mut folders = Vec::new();
        let projects = case::projects_around(&self.targets);
        for project in projects.iter().filter(|project| project.tree.get().is_none()) {
            let origin = &self.origins[&project.id];
            let folder = match (&origin.store, options.wanted) {
                (Store::Folder(path), TreeScope::All) => Some(origin.folder(&self.root, path)?),
                (Store::Folder(path), TreeScope::Folders) if self.root.join(path).exists() => {
                    Some(origin.folder(&self.root, path)?)
                }
                (Store::Own(folder), _) => Some(folder.clone()),
                (Store::Commit(commit), TreeScope::Cached) => commit.cached(),
                (Store::Commit(commit), TreeScope::All) => commit
                    .folder(|| progress.say(&format!("Fetching {}, once…", project.id)))
                    .inspect_err(|error| {
                        progress.warn(origin.error(format!("left out: {error}")).to_string());
                        self.unfetched.push(project.id.clone());
                    })
                    .ok(),
                _ => None,
            };
            folders.extend(folder.map(|folder| (origin, folder)));
        }
        let trees = folders.par_iter().map(|(it, at)| it.read(at, &options, &self.own, &texts));
        let trees = in_order(trees)?;
        let patterns = options.hide.iter().chain(folders.iter().flat_map(|(o, _)| &o.hide));
        self.warnings
            .extend(patterns::mistaken_lists(patterns, trees.iter().flat_map(Files::keys)));
        for ((origin, folder), files) in folders.iter().zip(trees) {
            problems.extend(origin.check_labels(&files, &mut self.warnings));
            self.unseen.add(&origin.project.id, &files);
            let (seen, unseen) = files.into_iter().partition_map(|(path, text)| match text {
                Ok(text) => Either::Left((path, text)),
                Err(_) => Either::Right(path),
            });
            origin.project.checkout.get_or_init(|| folder.clone());
            origin.project.tree.get_or_init(|| Tree::new(seen, unseen));
        }
        refuse(&problems)?;
        // Triage comes here twice, and reads nothing new the second time.
        let is_news = options.wanted == TreeScope::All && !folders.is_empty();
        if let Some(listing) = self.unseen.listing(LISTED).filter(|_| is_news) {
            progress.say(&listing);
        }
        self.targets
            .retain(|it| self.unfetched.iter().all(|id| it.subject.project_id() != Some(id)));
        Ok(())
    }

    /// The folders from which a command could learn the labels, or read what is withheld.
    pub fn private_folders(&self) -> Vec<PathBuf> {
        let stores = self.origins.values().map(|origin| &origin.store);
        let mut folders = BTreeSet::from_iter(git::cache_folder().ok());
        folders.extend(stores.clone().filter_map(|store| match store {
            Store::Commit(commit) => commit.local(),
            Store::Own(folder) => Some(folder.clone()),
            Store::Folder(_) => None,
        }));
        if !stores.clone().any(|store| matches!(store, Store::Own(_))) {
            folders.insert(self.root.clone());
        }
        folders.into_iter().collect()
    }
}

/// One error for all wrong labels, so that they can be mended in one go.
fn refuse(problems: &[String]) -> Result<()> {
    let mut listed = problems[..problems.len().min(LISTED)].join("\n");
    if problems.len() > LISTED {
        listed += &format!("\n… and {} more", problems.len() - LISTED);
    }
    if problems.is_empty() { Ok(()) } else { Err(Error::input(listed)) }
}

impl Origin {
    pub(super) fn folder(&self, root: &Path, path: &str) -> Result<PathBuf> {
        let folder = root.join(path);
        let real = folder.canonicalize().map_err(|_| self.error(files::not_found(&folder)))?;
        let real_root = root.canonicalize().map_err(|cause| Error::reading(root, cause))?;
        let problem = match real.strip_prefix(real_root) {
            Err(_) => "leads out of the dataset's folder",
            Ok(_) if !real.is_dir() => "is not a folder",
            Ok(inside) if inside.as_os_str().is_empty() => {
                "holds the labels, which a scanner would then see; move the code to a folder in it"
            }
            Ok(inside) if inside.iter().any(|part| walk::is_hidden(&part.to_string_lossy())) => {
                "is a hidden folder; those are never read"
            }
            Ok(_) => return Ok(real),
        };
        Err(self.error(format!("{} {problem}", folder.display())))
    }

    fn read(
        &self,
        folder: &Path,
        options: &TreeOptions<'_>,
        own: &BTreeSet<PathBuf>,
        texts: &Texts,
    ) -> Result<Files> {
        let paths: Vec<String> =
            walk::files(folder, Links::List, is_history).collect::<Result<_>>()?;
        let visibility = Visibility::new(self, folder, &paths, options, own)?;
        let size = |path: &String| {
            let full = folder.join(path);
            let metadata = match full.symlink_metadata() {
                Err(_) if path.contains('\u{fffd}') => return Ok(Err(Omission::OddName)),
                found => found.map_err(|cause| Error::reading(&full, cause))?,
            };
            Ok(match (visibility.keeps_back(path), metadata.len()) {
                (Some(why), _) => Err(why),
                _ if metadata.is_symlink() => Err(Omission::Link),
                (_, size) if size > MAX_FILE => Err(Omission::Huge),
                (_, size) => Ok(size),
            })
        };
        let sizes: Vec<_> = paths.par_iter().map(size).collect::<Result<_>>()?;
        if sizes.iter().flatten().sum::<u64>() > MAX_TREE {
            let limit = MAX_TREE / MIB;
            return Err(self.error(format!("its files pass the limit of {limit} MiB; `hide` some")));
        }
        let read = |(path, size): (&String, Result<u64, Omission>)| {
            let text = match size {
                Ok(_) => text_of(&folder.join(path))?.ok_or(Omission::Binary),
                Err(why) => Err(why),
            };
            let shown = text.and_then(|text| {
                if let Some(why) = visibility.keeps_back_text(path, &text) {
                    return Err(why);
                }
                Ok(share(&view::in_place(options.view, path, &text), texts))
            });
            Ok((path.clone(), shown))
        };
        let mut files: Files = paths.par_iter().zip(sizes).map(read).collect::<Result<_>>()?;
        if let Some(Ok(listed)) = files.get(".gitmodules") {
            let absent = git::absent_submodules(folder, listed);
            files.extend(absent.into_iter().map(|path| (path, Err(Omission::Submodule))));
        }
        Ok(files)
    }

    /// The labels that name no real place. One that no scanner can see is only a warning.
    fn check_labels(&self, files: &Files, warnings: &mut Vec<String>) -> Vec<String> {
        let mut problems = Vec::new();
        for (place, about) in &self.places {
            let (file, project) = (&place.file, &self.project.id);
            let problem = match files.get(file) {
                Some(Ok(text)) => sources::past_end(place, text),
                Some(Err(why)) => {
                    let noun = why.noun();
                    warnings.push(format!("{about}{file} is a {noun}, which no model sees"));
                    None
                }
                None => {
                    let alike = files.keys().find(|path| {
                        path.eq_ignore_ascii_case(file) || path.ends_with(&format!("/{file}"))
                    });
                    let advice = alike.map(|path| format!("; did you mean {path:?}?"));
                    let advice = advice.unwrap_or_default();
                    Some(format!("project {project:?} has no file {file:?}{advice}"))
                }
            };
            problems.extend(problem.map(|problem| format!("{about}{problem}")));
        }
        problems
    }
}

/// Decides whether one of a project's files is shown.
struct Visibility<'a> {
    hide: Patterns,
    reveal: Patterns,
    view: View,
    labelled: HashSet<&'a str>,
    ignored: HashSet<&'a str>,
    own: OwnFiles,
    is_folder: bool,
    /// Whether `dataset.projects` names it.
    is_users: bool,
}

impl<'a> Visibility<'a> {
    fn new(
        origin: &'a Origin,
        folder: &Path,
        paths: &'a [String],
        options: &TreeOptions<'_>,
        own: &BTreeSet<PathBuf>,
    ) -> Result<Self> {
        Ok(Self {
            hide: Patterns::new(options.hide.iter().chain(&origin.hide)).map_err(Error::input)?,
            reveal: Patterns::new(options.reveal).map_err(Error::input)?,
            view: options.view,
            labelled: origin.places.iter().map(|(place, _)| &*place.file).collect(),
            // git ignores no file of a commit, whatever the commit's `.gitignore` says.
            ignored: match git::is_fetched(folder) {
                true => HashSet::new(),
                false => withheld::ignored(folder, paths),
            },
            own: OwnFiles::new(folder, paths, own),
            is_folder: !matches!(origin.store, Store::Commit(_)),
            is_users: matches!(origin.store, Store::Own(_)),
        })
    }

    fn keeps_back(&self, path: &str) -> Option<Omission> {
        Some(match path {
            _ if self.hide.matches(path) => Omission::Hidden,
            _ if self.own.holds(path) && !self.must_show_own(path) => Omission::Own,
            _ if self.must_show(path) => return None,
            _ if own::is_own_name(path) => Omission::Own,
            _ if self.ignored.contains(path) => Omission::Ignored,
            _ if self.is_users_dotenv(path) || withheld::is_credential(path) => {
                Omission::Credential
            }
            _ if self.view == View::Stripped && view::is_document(path) => Omission::Document,
            _ => return None,
        })
    }

    /// For a file that its path does not keep back.
    fn keeps_back_text(&self, path: &str, text: &str) -> Option<Omission> {
        let is_own =
            own::is_own_text(path, text) || (self.is_folder && own::awaits_output(path, text));
        if is_own && !self.must_show_own(path) {
            return Some(Omission::Own);
        }
        (withheld::is_private_key(text) && !self.must_show(path)).then_some(Omission::Credential)
    }

    fn must_show(&self, path: &str) -> bool {
        // The user's own keys are too much to give away by a wildcard.
        let is_meant = |pattern: &str| !self.is_users_dotenv(path) || pattern.contains(".env");
        self.labelled.contains(path) || self.reveal.matching(path).is_some_and(is_meant)
    }

    /// `*.md` is meant for the docs, and not for a summary that changes with every run. In a
    /// dataset's projects a wildcard does reach these files, since `*` gives the released keys.
    fn must_show_own(&self, path: &str) -> bool {
        let is_meant = |pattern: &str| !self.is_users || !pattern.contains('*');
        self.labelled.contains(path) || self.reveal.matching(path).is_some_and(is_meant)
    }

    fn is_users_dotenv(&self, path: &str) -> bool {
        self.is_folder && withheld::is_dotenv(path)
    }
}

/// A file's text, or `None` if it is not text.
fn text_of(file: &Path) -> Result<Option<String>> {
    let text = files::decode(&fs::read(file).map_err(|cause| Error::reading(file, cause))?);
    let is_text = !text.contains('\0') && !files::is_lfs_pointer(&text);
    Ok(is_text.then(|| text::with_lf(text)))
}

fn share(text: &str, texts: &Texts) -> Arc<str> {
    let mut texts = locked(texts);
    texts.get(text).cloned().unwrap_or_else(|| {
        let text: Arc<str> = text.into();
        texts.insert(text.clone());
        text
    })
}
