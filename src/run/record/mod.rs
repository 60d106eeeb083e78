//! Filling the cassettes. Everything that could refuse the run is checked before any request.

mod batch;
mod budget;
mod halt;
mod health;
mod live;
mod pace;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use futures_util::future::join_all;

use super::driver::Coverage;
use super::model::Model;
use super::{Plan, estimate};
use crate::cassette::Key;
use crate::cassette::lock::Lock;
use crate::provider::chat::Request;
use crate::provider::{Connection, Endpoint, Env};
use crate::support::error::Result;
use crate::support::sync::locked;
use crate::support::text::{count, dollars, shorten};
use budget::Budget;
pub(crate) use halt::{Halt, Stop};

/// How many failures are told one by one.
const TOLD: usize = 5;

/// What a replay needs to know of the recording before it.
#[derive(Debug, Default)]
pub(crate) struct Recorded {
    pub was_live: bool,
    /// Why each failed request failed, in the provider's words.
    pub failed: HashMap<Key, String>,
    pub stop: Option<Stop>,
}

/// What all models of a run share.
struct Shared<'a> {
    halt: &'a Halt,
    budget: Budget,
    failed: Mutex<HashMap<Key, String>>,
}

/// One model with requests to make, and what it needs for them.
struct Session<'a> {
    plan: &'a Plan<'a>,
    model: &'a Model,
    endpoint: Endpoint,
    shared: &'a Shared<'a>,
}

impl Plan<'_> {
    pub async fn record(&self, halt: &Halt) -> Result<Recorded> {
        let options = &self.eval.options;
        let shared =
            Shared { halt, budget: Budget::new(options.max_cost)?, failed: Mutex::default() };
        let env = Env::load(self.eval.config.folder())?;
        // One model's prompts take turns, as `concurrency` and rate limits are per model.
        let mut queues: BTreeMap<(&Path, String), Vec<Session<'_>>> = BTreeMap::new();
        for model in &self.models {
            let coverage = self.coverage(model)?;
            let endpoint = self.connect(model, &env);
            if let Ok(endpoint) = &endpoint {
                self.warn_of_other_servers(model, &coverage, &endpoint.server);
            }
            // With nothing to ask, no key is needed.
            let Some(miss) = coverage.misses.first() else { continue };
            let session = Session { plan: self, model, endpoint: endpoint?, shared: &shared };
            session.check(&model.request(&self.question(model, &coverage.cassette, *miss)?))?;
            let queue = (model.folder.as_path(), session.endpoint.server.clone());
            queues.entry(queue).or_default().push(session);
        }

        if options.batch {
            join_all(queues.values().flatten().map(Session::run)).await;
        } else {
            join_all(queues.values().map(|queue| Session::run_in_turn(queue))).await;
        }
        if shared.budget.spent() > 0.0 {
            self.progress.say(&format!("This run spent {}.", dollars(shared.budget.spent())));
        }
        let failed = locked(&shared.failed).clone();
        Ok(Recorded { was_live: true, failed, stop: halt.reason() })
    }

    fn connect(&self, model: &Model, env: &Env) -> Result<Endpoint> {
        let eval = self.eval;
        if let Some(provider) = eval.providers.get(&model.provider) {
            return Ok(Endpoint {
                provider: provider.clone(),
                server: "library".to_owned(),
                batch: None,
            });
        }
        let Some(descriptor) = &model.descriptor else {
            let problem = format!(
                "provider {:?} has no descriptor, so it can only be replayed",
                model.provider
            );
            return Err(model.error(eval, problem));
        };
        let connection = Connection {
            base_url: model.config.base_url.as_deref(),
            api_key_env: model.config.api_key_env.as_deref(),
            timeout: Duration::from_secs_f64(eval.config.timeout),
            env,
        };
        let endpoint = match descriptor.workspace {
            true => descriptor.connect_workspace(&connection, self.surroundings()),
            false => descriptor.connect(&connection),
        };
        endpoint.map_err(|problem| model.error(eval, problem))
    }

    fn warn_of_other_servers(&self, model: &Model, coverage: &Coverage, server: &str) {
        let servers = coverage.visited.iter().filter_map(|key| coverage.cassette.server(key));
        for other in servers.filter(|other| *other != server).collect::<BTreeSet<_>>() {
            self.progress.warn(format!(
                "{} reuses recordings from another server ({other}, not {server}). If a \
                 different model answers here, set `revision`.",
                model.name
            ));
        }
    }
}

impl Session<'_> {
    /// Refuses flags that this model cannot honour.
    fn check(&self, request: &Request) -> Result<()> {
        let (model, eval) = (self.model, self.plan.eval);
        let problem = if eval.options.batch && self.endpoint.batch.is_none() {
            format!("--batch: provider {:?} has no batch API", model.provider)
        } else if eval.options.max_cost.is_none() || self.worst_case(request).is_some() {
            return Ok(());
        } else if model.descriptor.as_ref().is_some_and(|descriptor| descriptor.workspace) {
            let file = format!("providers/{}.yaml", model.provider);
            format!("--max-cost needs the most that one run can cost; set `max_cost` in {file}")
        } else if model.price.is_none() {
            format!(
                "--max-cost needs the price of {}; set `price: {{input: …, output: …}}`",
                model.name
            )
        } else {
            format!("--max-cost needs a bound on the replies of {}; set `max_tokens`", model.name)
        };
        Err(model.error(eval, problem))
    }

    /// The most that a request can cost. No token is shorter than a byte.
    fn worst_case(&self, request: &Request) -> Option<f64> {
        /// For what a provider wraps around messages and tools.
        const FRAMING_TOKENS: u64 = 1000;
        let (model, batch) = (self.model, self.plan.eval.options.batch);
        if let Some(cap) = model.descriptor.as_ref().and_then(|d| d.max_cost) {
            return Some(cap);
        }
        let price = model.price.as_ref()?;
        let bound =
            model.descriptor.as_ref().map_or(request.max_tokens, |d| d.output_bound(request));
        let output = bound.or((price.worst_case(0, 1, batch) == 0.0).then_some(0))?;
        Some(price.worst_case(estimate::size(request) + FRAMING_TOKENS, output, batch))
    }

    async fn run_in_turn(queue: &[Self]) {
        for session in queue {
            session.run().await;
        }
    }

    /// Any error, such as a full disk, stops the spending of every model.
    async fn run(&self) {
        let result = match &self.endpoint.batch {
            Some(api) if self.plan.eval.options.batch => batch::record(self, api.as_ref()).await,
            _ => live::record(self).await,
        };
        if let Err(error) = result {
            self.abort(error);
        }
    }

    fn abort(&self, reason: impl std::fmt::Display) {
        self.shared.halt.stop(Stop::Fatal(format!("{}: {reason}", self.model.name)));
    }

    fn fail(&self, key: Key, case: &str, reason: &str) {
        let mut failed = locked(&self.shared.failed);
        failed.insert(key, shorten(reason, 2000).into_owned());
        let name = &self.model.name;
        self.plan.progress.warn(if failed.len() <= TOLD {
            format!("{name}: case {case} failed: {}", shorten(reason, 500))
        } else {
            format!("more than {} failed; the rest are only counted", count(TOLD, "request"))
        });
    }

    /// Waits for a lock that another process may hold. `None` if the run stops first.
    async fn acquire(&self, take: impl Fn(&Path) -> Result<Option<Lock>>) -> Result<Option<Lock>> {
        let halt = self.shared.halt;
        while halt.reason().is_none() {
            if let Some(lock) = take(&self.model.folder)? {
                return Ok(Some(lock));
            }
            halt.sleep(Duration::from_millis(50)).await;
        }
        Ok(None)
    }

    fn spent(&self) -> String {
        let spent = self.shared.budget.spent();
        if spent > 0.0 { format!("{} spent", dollars(spent)) } else { String::new() }
    }
}
