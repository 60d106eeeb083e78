//! The `review` key.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Config, ModelConfig, Short};
use crate::error::{Error, Result};
use crate::formats::yaml;

/// How findings that no label judges are ruled on.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReviewConfig {
    /// The file that holds the rulings. The default is `rulings.csv`.
    pub rulings: Option<PathBuf>,
    /// A model that gives its opinion of every candidate, to narrow the intervals. It takes what
    /// an entry of `models` takes.
    pub judge: Option<Short<ModelConfig>>,
}

impl Config {
    pub fn rulings(&self) -> PathBuf {
        let named = self.review.as_ref().and_then(|review| review.rulings.clone());
        self.resolve(named.unwrap_or("rulings.csv".into()))
    }

    pub fn judge(&self) -> Option<&Short<ModelConfig>> {
        self.review.as_ref()?.judge.as_ref()
    }

    /// A config whose only model is the judge. The scanners' prompt and samples are not the judge's.
    pub fn of_judge(&self) -> Option<Self> {
        let mut judge = self.judge()?.clone();
        judge.0.name = Some("the judge".to_owned());
        Some(Self {
            models: vec![judge],
            prompt: None,
            samples: 1,
            review: None,
            // Its `models` are not those of the file, so an error can give no line.
            text: String::new(),
            ..self.clone()
        })
    }

    /// This config's text with a table of labels for its `projects`, and with the view that its
    /// recordings were made in. `None` if it has labels already.
    pub fn with_labels(&self, table: &str) -> Result<Option<String>> {
        if self.dataset.has_labels() {
            return Ok(None);
        }
        let mut config: serde_yaml::Value = yaml::parse(&self.path, &self.text)?;
        config["dataset"]["labels"] = table.into();
        config["dataset"]["view"] = self.view().name().into();
        // A ruling is about its candidate's lines, and says nothing of the candidates beside them.
        config["dataset"]["tolerance"] = self.dataset.tolerance.unwrap_or(0).into();
        serde_yaml::to_string(&config).map(Some).map_err(|cause| Error::in_file(&self.path, cause))
    }
}
