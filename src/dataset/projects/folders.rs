//! `dataset.projects`: the user's own folders and checkouts, which need no labels.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Origin, Store};
use crate::case::{self, Project, Target};
use crate::dataset::{Dataset, Layout, LoadOptions, finish, git};
use crate::disk::files;
use crate::error::Result;
use crate::formats::table::Table;

pub(crate) struct Folders {
    root: PathBuf,
    origins: BTreeMap<String, Origin>,
}

impl Folders {
    /// One project for each folder that `written` names, by a path or a glob from the config.
    /// An error is only the cause: the caller knows the place in the config.
    pub fn find(config: &Path, written: &[String]) -> Result<Self, String> {
        let (base, mut origins) = (config.with_file_name(""), BTreeMap::new());
        for path in written {
            for folder in folders(&base, path)? {
                let real = folder.canonicalize().map_err(|_| files::not_found(&folder))?;
                // `.` and `..` have no name of their own, and a link's is the one the user chose.
                let id = files::name_of(if folder.file_name().is_some() { &folder } else { &real });
                let revision = git::revision(&real);
                let project = Project { id: id.clone(), revision, ..Project::default() };
                let origin = Origin::new(project, (config.into(), 1), Store::Own(real), Vec::new());
                if origins.insert(id.clone(), origin).is_some() {
                    return Err(format!(
                        "two folders are called {id:?}, and a project's id is its folder's name; \
                         rename one, or name a link to it"
                    ));
                }
            }
        }
        Ok(Self { root: files::folder_of(config).to_owned(), origins })
    }

    /// The projects, with the labels of a table of cases if there is one.
    pub fn load(self, labels: Option<&Path>, options: LoadOptions<'_>) -> Result<Dataset> {
        let Self { root, origins } = self;
        if let Some(path) = labels {
            let listing =
                super::list(origins.into_values().collect(), &Table::open(path)?, options)?;
            return finish(&root, listing, options);
        }
        let of_project = |origin: &Origin| Target::of_project(origin.project.clone());
        let targets = case::gather(origins.values().map(of_project));
        Ok(Dataset { root, layout: Layout::Projects, targets, origins, ..Dataset::default() })
    }
}

fn folders(base: &Path, written: &str) -> Result<Vec<PathBuf>, String> {
    let home = written.strip_prefix("~/").and_then(|rest| Some((dirs::home_dir()?, rest)));
    let (base, rest) = home.unwrap_or((base.to_owned(), written));
    let path = base.join(rest);
    if path.is_dir() {
        return Ok(vec![path]);
    }
    if written.contains("://") || written.starts_with("git@") {
        return Err(format!("{written} is no folder; clone it, and name the checkout"));
    }
    if !rest.contains(['*', '?', '[']) {
        let is_file = format!("{} is a file; name the project's folder", path.display());
        return Err(if path.exists() { is_file } else { files::not_found(&path) });
    }
    let found =
        files::glob(&base, rest).map_err(|why| format!("{written:?} is not a pattern: {why}"))?;
    let found: Vec<PathBuf> = found.flatten().filter(|path| path.is_dir()).collect();
    if found.is_empty() { Err(format!("no folder matches {written:?}")) } else { Ok(found) }
}
