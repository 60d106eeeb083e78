//! The keys of an entry under `results`, and what follows from them.

use std::path::PathBuf;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Config;
use crate::case::Severity;
use crate::dataset::view::View;
use crate::import::PathPattern;
use crate::import::own::{results_at, stored};

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ResultsConfig {
    /// A scanner's log, a table of findings or predictions, a review in Markdown, or vulneval's
    /// own results. It may hold `{project}`, `{dataset}` and wildcards.
    pub path: PathBuf,
    /// The name in reports. Defaults to the one that the file gives.
    pub name: Option<String>,
    /// Score it only on cases in this language.
    pub language: Option<String>,
    /// Leave out findings that are less grave. Those without a severity are kept.
    pub min_severity: Option<Severity>,
    /// What one scan of every project costs, in US dollars.
    pub cost: Option<f64>,
    /// It is meant to leave some projects or cases out. Otherwise those are missing, which makes
    /// the run incomplete and fails its gates.
    #[serde(default)]
    pub partial: bool,
}

impl From<String> for ResultsConfig {
    fn from(path: String) -> Self {
        Self { path: path.into(), ..Self::default() }
    }
}

impl Config {
    /// Without models, the view of the earlier runs that it scores, if they share one. Only under
    /// that view does a digest show that the code has changed since.
    pub(super) fn view_of_results(&self) -> Option<View> {
        if !self.models.is_empty() {
            return None;
        }
        let folder = &self.resolve("");
        let mut files = Vec::new();
        for written in self.results.iter().map(|results| &results.path) {
            files.extend(PathPattern { written, folder, dataset: folder }.files("").ok()?);
        }
        let mut views = files.into_iter().filter_map(|file| stored::view_beside(&results_at(file)));
        serde_json::from_value(views.all_equal_value().ok()?.into()).ok()
    }
}
