//! Where config, dataset, prompt, provider and cassette meet.
//!
//! An [`Eval`] is a loaded config. A [`Plan`] adds its cases and models, all checked. The
//! [`driver`] steps each model through its cassette, and a replay ends in an [`Outcome`].
//!
//! Recording only fills cassettes. Scores always come from replaying them, which is why a live
//! run and a replay give the same bytes, and why a replay holds nothing that could spend.

mod against;
mod driver;
pub(crate) mod estimate;
mod files;
mod fixes;
mod inspect;
mod load;
mod model;
mod outcome;
mod plan;
mod receipt;
mod record;
mod replay;
mod results;
pub(crate) mod reuse;
mod review;
mod scoring;
mod transcript;
mod triage;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::config::{Config, DatasetConfig};
use crate::dataset::select::{Selection, Shard};
use crate::error::Result;
use crate::progress::Progress;
use crate::provider::secrets::OwnKeys;
use crate::provider::{Env, Provider};
use crate::record::Halt;
use crate::score::Scorer;
pub(crate) use files::{FileOptions, score_files};
pub(crate) use inspect::{Inspection, inspect};
pub use outcome::Outcome;
pub(crate) use outcome::Recap;
pub(crate) use plan::Plan;
pub(crate) use transcript::{Entry, Speaker};

/// An evaluation, as an `eval.yaml` describes it.
pub struct Eval {
    pub(crate) config: Config,
    pub(crate) options: Options,
    providers: BTreeMap<String, Arc<dyn Provider>>,
    scorers: Vec<(String, Arc<dyn Scorer>)>,
}

/// What the command line adds to the config.
#[derive(Debug, Clone, Default)]
pub(crate) struct Options {
    pub models: Vec<String>,
    pub selection: Selection,
    pub shard: Option<Shard>,
    pub by: Vec<String>,
    pub batch: bool,
    pub max_cost: Option<f64>,
    pub verify_fixes: bool,
    pub against: Option<String>,
    /// For an earlier revision, which may lack logs that git ignores.
    pub skips_absent_results: bool,
    /// The output folder.
    pub out: Option<PathBuf>,
}

impl Eval {
    /// Reads and checks a config.
    pub fn load(config: impl AsRef<Path>) -> Result<Self> {
        Config::load(config.as_ref()).map(Self::of)
    }

    fn of(config: Config) -> Self {
        Self {
            config,
            options: Options::default(),
            providers: BTreeMap::new(),
            scorers: Vec::new(),
        }
    }

    /// Another evaluation, with the providers and scorers that are registered for this one.
    fn with(&self, config: Config, options: Options) -> Self {
        Self { config, options, providers: self.providers.clone(), scorers: self.scorers.clone() }
    }

    /// The same evaluation of another dataset.
    fn with_dataset(&self, dataset: DatasetConfig) -> Self {
        let mut config = self.config.clone();
        config.dataset.0 = dataset;
        self.with(config, self.options.clone())
    }

    /// The columns to break the scores down by.
    fn by(&self) -> &[String] {
        if self.options.by.is_empty() { &self.config.by } else { &self.options.by }
    }

    /// The keys among the user's variables. A faulty `.env` is an error only when recording.
    fn own_keys(&self) -> OwnKeys {
        let config = &self.config;
        let models = config.models.iter().chain(config.judge());
        let named = models.filter_map(|model| model.api_key_env.as_deref());
        let named: Vec<&str> = named.chain(config.providers.unusual_key_variables()).collect();
        OwnKeys::new(&Env::load(config.folder()).unwrap_or_default(), &named)
    }

    /// Registers a provider, which then answers for the models whose id starts with `name/`.
    #[must_use]
    pub fn provider(mut self, name: &str, provider: impl Provider + 'static) -> Self {
        self.providers.insert(name.to_owned(), Arc::new(provider));
        self
    }

    /// Registers a scorer, whose mean is then `scores.NAME.mean` for gates and `rank_by` too.
    #[must_use]
    pub fn scorer(mut self, name: &str, scorer: impl Scorer + 'static) -> Self {
        self.scorers.push((name.to_owned(), Arc::new(scorer)));
        self
    }

    /// Keeps [`Self::record`] from spending more than this many US dollars, as `--max-cost` does.
    #[must_use]
    pub fn max_cost(mut self, usd: f64) -> Self {
        self.options.max_cost = Some(usd);
        self
    }

    /// Scores from the cassettes alone. No provider is asked.
    pub fn replay(&self) -> Result<Outcome> {
        let progress = Progress::new(false);
        Plan::new(self, &progress)?.replay(Recap::default())
    }

    /// Asks for what the cassettes lack, then scores. It needs a Tokio runtime.
    ///
    /// A run that stops midway still has an outcome; see [`Outcome::stopped`].
    pub async fn record(&self) -> Result<Outcome> {
        let progress = Progress::new(false);
        let plan = Plan::new(self, &progress)?;
        let recap = plan.record(&Halt::default()).await?;
        plan.replay(recap)
    }
}
