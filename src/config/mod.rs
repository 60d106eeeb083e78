//! `eval.yaml`: its keys, and what each means. The doc comments become the JSON Schema.
//!
//! [`Config::load`] gives one checked value, with the weaknesses, the descriptors and `where`
//! already read, so asking it for a setting cannot fail. Only what depends on the dataset's cases,
//! such as whether a prompt suits them, is checked later, by the plan.

mod dataset;
mod model;
mod prompts;
mod results;
mod review;
mod sharing;
mod shorthand;
mod validate;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::case::Task;
use crate::case::cwe::Weaknesses;
use crate::dataset::Filter;
use crate::disk::files;
use crate::error::{Error, Result};
use crate::formats::yaml;
use crate::provider::Catalog;
use crate::score::ScorerConfig;
use crate::strategy::prompt::PromptConfig;
use crate::summary::Gate;
pub(crate) use dataset::DatasetConfig;
pub(crate) use model::{ModelConfig, StrategyName};
use prompts::Prompts;
pub(crate) use results::ResultsConfig;
use review::ReviewConfig;
use shorthand::Short;

/// A vulneval evaluation. Paths are relative to this file.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {
    /// What scanners are asked to do. `dataset.alerts` makes it triage.
    task: Option<TaskName>,
    /// The cases. A bare string is a path.
    #[serde(deserialize_with = "shorthand::one_dataset")]
    pub dataset: Short<DatasetConfig>,
    /// A built-in prompt's name, a template's path, or a mapping. A list runs each model with each.
    pub prompt: Option<Prompts>,
    /// The models to ask. A bare string is an id.
    #[serde(default)]
    pub models: Vec<Short<ModelConfig>>,
    /// Other scanners' result files, scored beside the models. A bare string is a path.
    #[serde(default)]
    pub results: Vec<Short<ResultsConfig>>,
    /// Answers per case.
    #[serde(default = "number::<1>")]
    pub samples: u32,
    /// Requests in flight per model.
    #[serde(default = "number::<16>")]
    pub concurrency: u32,
    /// Under `--batch`, the most requests in one batch. Batches then go one at a time.
    pub batch_size: Option<u32>,
    /// Seconds to wait for a reply, or for the next part of a streamed one. By default 600, or more
    /// where `max_tokens` needs it.
    pub timeout: Option<f64>,
    /// How often a request is tried again after a passing fault.
    #[serde(default = "number::<6>")]
    pub retries: u32,
    /// The folder of recordings.
    #[serde(default = "default_cassettes")]
    cassettes: PathBuf,
    /// A YAML file of further weaknesses, relatives and names.
    #[serde(rename = "weaknesses")]
    weaknesses_file: Option<PathBuf>,
    /// With several samples, also score their majority as `NAME@vote`. A tie is no finding,
    /// but in triage it keeps the alert.
    #[serde(default)]
    pub vote: bool,
    /// The share of your own code that is flawed, such as 0.01. It gives the precision to expect.
    pub prevalence: Option<f64>,
    /// Figures of your own.
    #[serde(default)]
    pub scorers: Vec<ScorerConfig>,
    /// The figure to rank by: any that has an interval, such as `any.f1`, `typed.located.precision`
    /// or `scores.NAME.mean`. By default, the one that suits the dataset.
    pub rank_by: Option<String>,
    /// Columns to break the scores down by, unless `--by` names others.
    #[serde(default)]
    pub by: Vec<String>,
    /// A git revision, such as `main`, or an earlier run's output folder. The reports then list
    /// what changed since, unless `--against` names another.
    pub against: Option<String>,
    /// How findings that no label judges are ruled on.
    pub review: Option<ReviewConfig>,
    /// Gates for CI. One that fails gives exit code 4.
    #[serde(default)]
    pub expect: Vec<Gate>,
    #[serde(skip)]
    pub path: PathBuf,
    #[serde(skip)]
    text: String,
    /// The built-in weaknesses, with those of `weaknesses_file`.
    #[serde(skip)]
    pub weaknesses: Arc<Weaknesses>,
    /// `dataset.where`, compiled.
    #[serde(skip)]
    pub filter: Option<Arc<Filter>>,
    /// The built-in descriptors, with those beside the config.
    #[serde(skip)]
    pub providers: Catalog,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum TaskName {
    /// Report the flaws in the code. This is the default.
    Find,
    /// Fix each labelled flaw, given its place and weakness.
    Fix,
}

fn number<const N: u32>() -> u32 {
    N
}

fn default_cassettes() -> PathBuf {
    "cassettes".into()
}

impl Config {
    pub fn load(path: &Path) -> Result<Self> {
        let mut config = Self::load_dataset(path)?;
        validate::check(&config)?;
        config.dataset.0.view = config.dataset.view.or_else(|| config.view_of_results());
        Ok(Self { providers: Catalog::load(config.folder())?, ..config })
    }

    /// A config of which only `dataset` is checked, as it may not name a scanner yet.
    pub fn load_dataset(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Err(Error::in_file(path, "there is no such file; `vulneval init` writes one"));
        }
        if path.is_dir() {
            let config = path.join("eval.yaml");
            let problem = format!("it is a folder; name a config, such as {}", config.display());
            return Err(Error::in_file(path, problem));
        }
        let text = yaml::read_text(path)?;
        let config = Self { path: path.to_owned(), ..yaml::parse(path, &text)? };
        Self { text, ..config }.with_dataset_checked()
    }

    /// A config in the current folder that names this dataset and nothing else.
    pub fn of_dataset(path: &Path) -> Result<Self> {
        let config = serde_json::json!({"dataset": path.to_string_lossy()});
        let config: Self = serde_json::from_value(config).map_err(|e| Error::in_file(path, e))?;
        config.with_dataset_checked()
    }

    fn with_dataset_checked(self) -> Result<Self> {
        self.check_dataset()?;
        let filter = self.dataset.condition.as_deref().map(Filter::compile).transpose();
        let filter =
            filter.map_err(|cause| self.error("dataset.where", format!("`where`: {cause}")))?;
        let extension = self.weaknesses_file.as_ref().map(|path| self.resolve(path));
        let weaknesses = Arc::new(Weaknesses::load(extension.as_deref())?);
        Ok(Self { filter: filter.map(Arc::new), weaknesses, ..self })
    }

    pub fn task(&self) -> Task {
        match self.task {
            _ if self.dataset.alerts.is_some() => Task::Triage,
            Some(TaskName::Fix) => Task::Fix,
            Some(TaskName::Find) | None => Task::Find,
        }
    }

    pub fn folder(&self) -> &Path {
        files::folder_of(&self.path)
    }

    /// Where a path in the config points, in the form that messages should show.
    pub fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        self.path.with_file_name("").join(path)
    }

    pub fn cassettes(&self) -> PathBuf {
        self.resolve(&self.cassettes)
    }

    /// The prompts that a model is run with.
    pub fn prompts(&self, model: &ModelConfig) -> Vec<PromptConfig> {
        let chosen = model.prompt.as_ref().or(self.prompt.as_ref());
        chosen.map_or(vec![PromptConfig::default()], Prompts::list)
    }

    /// An error about the value at a dotted path such as `models.1.id`.
    pub fn error(&self, at: &str, message: impl Display) -> Error {
        yaml::error_at(&self.path, &self.text, at, message)
    }

    /// The JSON Schema that editors use.
    pub fn schema() -> Value {
        let settings = schemars::generate::SchemaSettings::draft07();
        settings.into_generator().into_root_schema_for::<Self>().to_value()
    }
}
