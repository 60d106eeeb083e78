//! Listing a project's real files, all of them, to build and test it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::own::OwnFiles;
use super::{Store, is_history, withheld};
use crate::case::language_of;
use crate::dataset::{Dataset, git};
use crate::disk::walk::{self, Links};
use crate::error::Result;
use crate::fix::suite::Checkout;
use crate::progress::Progress;

impl Dataset {
    /// The project with this id, fetched if need be. It need not be among the targets.
    pub fn checkout_of(&self, project: &str, progress: &Progress) -> Result<Checkout> {
        let origin = &self.origins[project];
        let (folder, commit) = match &origin.store {
            Store::Folder(path) => (origin.folder(&self.root, path)?, None),
            Store::Own(folder) => (folder.clone(), None),
            Store::Commit(commit) => {
                let folder = commit.folder(|| progress.say(&format!("Fetching {project}, once…")));
                (folder.map_err(|error| origin.error(error))?, Some(commit.rev.clone()))
            }
        };
        let mut paths = files_in(&folder, is_history)?;
        if let Store::Own(_) = origin.store {
            // A verdict is stored by the checkout's digest, which storing it must not change.
            let own = OwnFiles::new(&folder, &Vec::from_iter(paths.iter().cloned()), &self.own);
            paths.retain(|path| !own.holds(path));
        }
        Ok(Checkout::new(folder, paths, commit))
    }

    /// What lies around single files: the source files in the dataset's folder. Its other files are
    /// labels, recordings and results.
    pub fn checkout_of_files(&self, needs: &[PathBuf]) -> Result<Checkout> {
        let folder = Path::new(".").join(&self.root);
        let mut paths = files_in(&folder, |name| walk::is_hidden(name) || name == "node_modules")?;
        let is_needed =
            |path: &String| needs.iter().any(|need| folder.join(path).starts_with(need));
        paths.retain(|path| language_of(path).is_some() && !is_needed(path));
        Ok(Checkout::new(folder, paths, None))
    }
}

/// Of a working folder, what git ignores is left out: it would differ from one machine to the next.
fn files_in(folder: &Path, skipped: impl Fn(&str) -> bool) -> Result<BTreeSet<String>> {
    let mut paths: Vec<String> =
        walk::files(folder, Links::List, skipped).collect::<Result<_>>()?;
    paths.retain(|path| !path.contains('\u{fffd}'));
    if git::is_fetched(folder) {
        return Ok(paths.into_iter().collect());
    }
    let ignored = withheld::ignored(folder, &paths);
    let is_own = |path: &str| withheld::is_dotenv(path) || path.contains("__pycache__/");
    let is_kept = |path: &&String| !ignored.contains(path.as_str()) && !is_own(path);
    Ok(paths.iter().filter(is_kept).cloned().collect())
}
