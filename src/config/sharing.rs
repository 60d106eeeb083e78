//! Finding the other configs that keep their recordings in the same folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::{Config, default_cassettes};
use crate::disk::files;
use crate::error::{Error, Result};
use crate::formats::yaml;

/// How deep to look below the search's top. It keeps the search short where that is a home folder.
const DEPTH: usize = 6;

/// The folder, among the cassettes, where a config that the search would miss leaves its path.
const NOTES: &str = ".configs";

impl Config {
    /// The paths of the other configs with this folder of cassettes: those in the same git
    /// repository or near the folder, and those that have recorded into it from elsewhere.
    pub fn sharers(&self) -> Result<Vec<PathBuf>> {
        let Ok(cassettes) = self.cassettes().canonicalize() else { return Ok(Vec::new()) };
        let mut paths = files::list(self.folder())?;
        paths.retain(|path| is_yaml(path));
        paths.extend(yaml_files_near(&cassettes));
        for note in files::list(&cassettes.join(NOTES))? {
            paths.push(files::read_text(&note, files::MIB)?.into());
        }
        let sharing =
            paths.into_iter().filter(|path| folder_named_by(path).as_ref() == Some(&cassettes));
        // Reversed, so that of two spellings of a path, the first and shorter one stays.
        let mut by_real_path: BTreeMap<PathBuf, PathBuf> =
            sharing.rev().filter_map(|path| Some((path.canonicalize().ok()?, path))).collect();
        by_real_path.remove(&self.path.canonicalize().unwrap_or_default());
        Ok(by_real_path.into_values().collect())
    }

    /// Lets [`Self::sharers`] find this config, if it is too far from its cassettes to be found.
    pub fn leave_note(&self) -> Result<()> {
        let cassettes = self.cassettes();
        fs::create_dir_all(&cassettes).map_err(|cause| Error::writing(&cassettes, cause))?;
        let (Ok(path), Ok(cassettes)) = (self.path.canonicalize(), cassettes.canonicalize()) else {
            return Ok(());
        };
        let below_top = path.strip_prefix(top_of_search(&cassettes));
        if is_yaml(&path) && below_top.is_ok_and(|below| below.iter().count() <= DEPTH) {
            return Ok(());
        }
        let (notes, path) = (cassettes.join(NOTES), path.to_string_lossy());
        files::create_ignored_folder(&notes)?;
        files::replace_durably(&notes.join(hex::encode(Sha256::digest(&*path))), path.as_bytes())
    }
}

/// The git repository that holds the cassettes, or else the folder that does.
fn top_of_search(cassettes: &Path) -> &Path {
    let parent = cassettes.parent().unwrap_or(cassettes);
    parent.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(parent)
}

fn yaml_files_near(cassettes: &Path) -> impl Iterator<Item = PathBuf> {
    let walk = WalkDir::new(top_of_search(cassettes)).max_depth(DEPTH).into_iter();
    let entries = walk.filter_entry(|entry| entry.file_name() != ".git").flatten();
    entries.map(walkdir::DirEntry::into_path).filter(|path| is_yaml(path))
}

fn is_yaml(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    ending.eq_ignore_ascii_case("yaml") || ending.eq_ignore_ascii_case("yml")
}

/// The real path of a config's cassettes. `None` for a file that is no config with models or a
/// judge.
fn folder_named_by(path: &Path) -> Option<PathBuf> {
    #[derive(Deserialize)]
    struct Keys {
        #[serde(rename = "dataset")]
        _dataset: serde::de::IgnoredAny,
        models: Option<serde::de::IgnoredAny>,
        #[serde(default)]
        review: serde_yaml::Value,
        cassettes: Option<PathBuf>,
    }
    let text = yaml::read_text(path).ok().filter(|text| text.contains("dataset"))?;
    let has_key = |key| text.lines().any(|line| line.starts_with(key));
    let is_broken = || yaml::parse::<serde::de::IgnoredAny>(path, &text).is_err();
    let written = match yaml::parse::<Keys>(path, &text) {
        Ok(keys) if keys.models.is_some() || !keys.review["judge"].is_null() => keys.cassettes,
        // A config with a slip in it still uses its recordings.
        Err(_)
            if (has_key("dataset:") && (has_key("models:") || has_key("review:")))
                || ((text.contains("models") || text.contains("judge")) && is_broken()) =>
        {
            let named = regex::regex!(r#"(?m)^[^#\n]*?\bcassettes["']? *: *["']?([^"',}#\n]+)"#);
            named.captures(&text).map(|found| found[1].trim().into())
        }
        _ => return None,
    };
    fs::canonicalize(files::folder_of(path).join(written.unwrap_or_else(default_cassettes))).ok()
}
