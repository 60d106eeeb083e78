//! vulneval's own files, which no scanner sees: they hold labels and answers, and change with every
//! run. Which files are shown reaches cassette keys, so these lists are frozen once released.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::regex;

use super::patterns::Patterns;
use super::withheld::built_in;
use crate::dataset::Dataset;
use crate::import::PathPattern;

/// Some configs in one folder, and the files and folders that they name.
pub(crate) struct OwnPaths {
    pub plain: Vec<PathBuf>,
    /// The paths of results, alerts and descriptors as they are written, with wildcards and placeholders.
    pub patterns: Vec<PathBuf>,
    /// The folder that `patterns` start from.
    pub folder: PathBuf,
}

impl Dataset {
    /// Withholds those of these paths that exist. It takes every project of the dataset and any name
    /// for a case, since what a scanner is shown must not depend on the run's selection.
    pub fn withhold(&mut self, OwnPaths { plain: mut found, patterns, folder }: OwnPaths) {
        for written in &patterns {
            let written = PathBuf::from(written.to_string_lossy().replace("{case}", "*"));
            let pattern = PathPattern { written: &written, folder: &folder, dataset: &self.root };
            // A bad pattern is reported where the logs are read.
            if pattern.is_for_each_project() {
                let files = pattern.files_of_ids(self.origins.keys().map(|id| (id.as_str(), ())));
                found.extend(files.unwrap_or_default().into_iter().flat_map(|(_, paths)| paths));
            } else {
                found.extend(pattern.files("").unwrap_or_default());
            }
        }
        self.own = found.iter().filter_map(|path| path.canonicalize().ok()).collect();
    }
}

/// The own files and folders inside one project, by their paths there.
pub(super) struct OwnFiles(Vec<String>);

impl OwnFiles {
    /// `named` is what [`Dataset::withhold`] found.
    pub fn new(folder: &Path, paths: &[String], named: &BTreeSet<PathBuf>) -> Self {
        let inside =
            named.range(folder.to_owned()..).map_while(|path| path.strip_prefix(folder).ok());
        let slashed = |path: &Path| path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let mut own: Vec<String> = inside.map(slashed).collect();
        // An output folder is known by what it holds, since the next command may name another.
        for start in paths.iter().filter_map(|path| path.strip_suffix("results.jsonl")) {
            if !paths.contains(&format!("{start}summary.json")) {
                continue;
            }
            // Only what a run writes, or the folder's other files would vanish after the first run.
            own.extend(OUTPUTS.split(' ').map(|name| format!("{start}{name}")));
            let charts = format!("{start}chart-");
            let is_chart = |path: &&String| path.starts_with(&charts) && path.ends_with(".svg");
            own.extend(paths.iter().filter(is_chart).cloned());
        }
        Self(own)
    }

    pub fn holds(&self, path: &str) -> bool {
        let is_in = |own: &String| {
            path.strip_prefix(own).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.0.iter().any(is_in)
    }
}

/// Whether a file's name says that it is vulneval's, or a scanner's log.
pub(super) fn is_own_name(path: &str) -> bool {
    static NAMES: LazyLock<Patterns> = LazyLock::new(|| {
        built_in("eval.schema.json rulings.csv *.sarif 2???????T??????-????????????.{json,jsonl}")
    });
    NAMES.matches(path)
}

/// Whether a file that no config names is vulneval's all the same, as a drawn table is, or a copy
/// of a summary. The user chooses such a file's name, so it is known by what it holds.
pub(super) fn is_own_text(path: &str, text: &str) -> bool {
    let has_column = |name: &str| {
        let mut cells = text.lines().next().unwrap_or_default().split([',', ';', '\t']);
        cells.any(|cell| cell.trim_matches(['"', ' ']).eq_ignore_ascii_case(name))
    };
    match path.rsplit('.').next().unwrap_or_default() {
        "csv" | "tsv" => [["candidate", "ruling"], ["file", "vulnerable"]]
            .iter()
            .any(|columns| columns.iter().all(|name| has_column(name))),
        "yaml" | "yml" => {
            regex!("(?m)^dataset:").is_match(text)
                && regex!("(?m)^(models|results):").is_match(text)
        }
        "json" => regex!(r#"\A\{\s*"format": ?\d+,\s*"version":[^,]*,\s*"task":"#).is_match(text),
        "md" => text.starts_with("## vulneval\n"),
        "svg" => text.starts_with("<svg data-vulneval="),
        _ => false,
    }
}

/// Whether a file may be about to get this command's output: for `review --draw 50 > next.csv`, the
/// shell makes an empty file before the project is read.
pub(super) fn awaits_output(path: &str, text: &str) -> bool {
    text.is_empty() && (path.ends_with(".csv") || path.ends_with(".json"))
}

/// What a run writes into its output folder, besides the charts.
const OUTPUTS: &str = "results.jsonl results.csv summary.json summary.md report.html scorecard.svg \
                       run.json run.jsonl triaged kept leaderboard.csv leaderboard.tex";
