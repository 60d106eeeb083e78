//! Finding a copy of the project in a Python environment. Tests that import that copy get the same
//! code on both sides of a pair, whatever the checkout holds.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::disk::files;

/// What to tell the user, if there is such a copy. `sources` are some of the project's files, and
/// `tools` the programs and needs of its commands.
pub(super) fn advice(sources: &BTreeSet<String>, tools: &[PathBuf]) -> Option<String> {
    let environments = tools.iter().flat_map(|path| path.ancestors().take(3));
    let versions = environments.flat_map(|top| files::list(&top.join("lib")).unwrap_or_default());
    let packages = versions.map(|version| version.join("site-packages")).filter(|at| at.is_dir());
    packages.flat_map(|at| import_folders(&at)).find_map(|folder| {
        let sources = sources.iter().filter(|path| path.ends_with(".py"));
        // The package starts at the top of the checkout, or in a folder such as `src`.
        let mut splits =
            sources.flat_map(|path| path.split_once('/').into_iter().chain([(".", &**path)]));
        let (own_folder, _) = splits.find(|(_, module)| folder.join(module).is_file())?;
        Some(format!(
            "Python finds the project in {}. Add `env: {{PYTHONPATH: {own_folder}}}` under \
             `dataset`, or uninstall the project from that environment.",
            folder.display()
        ))
    })
}

/// `site-packages`, and the folders that editable installs add to it.
fn import_folders(packages: &Path) -> Vec<PathBuf> {
    let mut folders = vec![packages.to_owned()];
    for file in files::list(packages).unwrap_or_default() {
        let name = files::name_of(&file);
        let text = || fs::read_to_string(&file).unwrap_or_default();
        if name.ends_with(".pth") || name.ends_with(".egg-link") {
            folders.extend(text().lines().filter(|line| line.starts_with('/')).map(PathBuf::from));
        } else if name.starts_with("__editable__") {
            // setuptools' import hook maps each package to its folder, in quotes.
            let text = text();
            let paths = text.split('\'').filter(|piece| piece.starts_with('/'));
            folders.extend(paths.map(|package| files::folder_of(Path::new(package)).to_owned()));
        }
    }
    folders
}
