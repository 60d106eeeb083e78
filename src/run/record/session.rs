//! One model's part in a recording: its server, and what its requests can cost.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::cassette::{Cassette, Key, Question};
use crate::error::Result;
use crate::gateway::Upstream;
use crate::provider::chat::Request;
use crate::provider::secrets::{OwnKeys, redact_extra};
use crate::provider::{Connection, Descriptor, Endpoint, Env, Price, Terms};
use crate::record::{Account, Budget, Halt, Hold, Stop};
use crate::run::model::Model;
use crate::run::{Plan, estimate};
use crate::sync::locked;
use crate::text::{count, shorten};

/// How many failures get a warning of their own.
const TOLD: usize = 5;
/// The usual time-out of a workspace command, which may be an agent's whole conversation.
const WORKSPACE_SECONDS: f64 = 3600.0;

/// What all models of a run share.
pub(super) struct RunState {
    pub halt: Halt,
    pub budget: Budget,
    /// What is set aside for each request of each batch, by the batch's intent.
    pub batch_holds: Mutex<HashMap<String, HashMap<Key, Hold>>>,
    pub failed: Mutex<HashMap<Key, String>>,
    /// By model name, the cassettes as far as they are indexed, for the replay.
    pub cassettes: Mutex<HashMap<String, Cassette>>,
    pub own_keys: OwnKeys,
}

impl RunState {
    pub fn new(halt: &Halt, budget: Budget, own_keys: OwnKeys) -> Self {
        let (batch_holds, failed, cassettes) = Default::default();
        Self { halt: halt.clone(), budget, batch_holds, failed, cassettes, own_keys }
    }

    /// Why the recording has stopped early, if it has.
    pub fn stop(&self) -> Option<Stop> {
        self.halt.reason().or_else(|| self.budget.reached())
    }

    pub fn hand_over(&self, model: &Model, cassette: Cassette) {
        locked(&self.cassettes).insert(model.name.clone(), cassette);
    }
}

pub(super) struct Session<'a> {
    pub plan: &'a Plan<'a>,
    pub model: &'a Model,
    pub shared: &'a RunState,
    pub endpoint: Endpoint,
    /// For one attempt.
    pub timeout: Duration,
    pub account: Arc<Account>,
}

impl<'a> Session<'a> {
    /// Sends nothing. `example` is one of the requests to be made.
    pub fn connect(
        plan: &'a Plan<'a>,
        model: &'a Model,
        shared: &'a RunState,
        env: &Env,
        example: Option<&Request>,
    ) -> Result<Self> {
        let eval = plan.eval;
        let usual = || match model.is_workspace() {
            true => WORKSPACE_SECONDS,
            false => usual_timeout(example.and_then(|request| output_bound(model, request))),
        };
        let timeout = Duration::from_secs_f64(eval.config.timeout.unwrap_or_else(usual));
        let endpoint = match (eval.providers.get(&model.provider), &model.descriptor) {
            (Some(provider), _) => Endpoint::local(provider.clone(), "library"),
            (None, Some(descriptor)) => {
                let connection = Connection {
                    base_url: model.config.base_url.as_deref(),
                    api_key_env: model.config.api_key_env.as_deref(),
                    timeout,
                    env,
                    secrets: &redact_extra(&mut model.config.extra.clone()),
                };
                let endpoint = match (&model.upstream, descriptor.workspace) {
                    (Some(upstream), _) => {
                        connect_behind_gateway(plan, descriptor, upstream, connection)
                    }
                    (None, true) => descriptor.connect_workspace(&connection, plan.surroundings()),
                    (None, false) => descriptor.connect(&connection),
                };
                endpoint.map_err(|problem| model.error(eval, problem))?
            }
            (None, None) => {
                let name = &model.provider;
                let problem =
                    format!("provider {name:?} has no descriptor, so it can only be replayed");
                return Err(model.error(eval, problem));
            }
        };
        let (halt, budget) = (shared.halt.clone(), shared.budget.clone());
        let account = Account::new(&model.name, &model.folder, halt, budget, plan.progress.clone());
        Ok(Self { plan, model, shared, endpoint, timeout, account: Arc::new(account) })
    }

    /// What is sent for a question about a target.
    pub fn request(&self, target: usize, question: &Question) -> Request {
        let mut request = self.model.request(question);
        if self.model.is_agent_command()
            && let Some(files) = &mut request.files
        {
            self.plan.leave_out_agent_settings(target, files);
        }
        self.shared.own_keys.scrub_request(&mut request);
        request
    }

    /// Refuses flags that this model cannot honour.
    pub fn check(&self, request: &Request) -> Result<()> {
        let (model, eval, name) = (self.model, self.plan.eval, &self.model.name);
        model.check_batch(eval)?;
        let problem = if eval.options.batch && self.endpoint.batch.is_none() {
            format!("--batch: provider {:?} has no batch API", model.provider)
        } else if model.is_agent() && !model.descriptor.as_ref().is_some_and(Descriptor::is_server)
        {
            format!(
                "provider {:?} cannot call functions, so {name} cannot be an agent; set `strategy: \
                 whole`, or `workspace: true` in a command's descriptor",
                model.provider
            )
        } else if let Some(upstream) = &model.upstream {
            let has_limit = eval.options.max_cost.or(upstream.max_cost).is_some();
            if !has_limit || upstream.worst_run().is_some() {
                return Ok(());
            }
            format!(
                "a limit in dollars needs the price of {name}, at a provider that bounds its \
                 reasoning; set `price: {{input: …, output: …}}`"
            )
        } else if eval.options.max_cost.is_none() || self.bound(request, 0).is_some() {
            return Ok(());
        } else if model.is_workspace() {
            let file = format!("providers/{}.yaml", model.provider);
            format!("--max-cost needs the most that one run can cost; set `max_cost` in {file}")
        } else if model.price.is_none() || output_bound(model, request).is_some() {
            format!("--max-cost needs the price of {name}; set `price: {{input: …, output: …}}`")
        } else {
            format!("--max-cost needs a bound on the replies of {name}; set `max_tokens`")
        };
        Err(model.error(eval, problem))
    }

    /// The most that a request can cost, with `more_input` tokens added to it. Without a price
    /// that is nothing, since [`Self::check`] has then made sure that there is no limit.
    pub fn worst_case(&self, request: &Request, more_input: u64) -> f64 {
        self.bound(request, more_input).map_or(0.0, |usd| self.account.worst_case(usd))
    }

    pub fn is_free(&self) -> bool {
        self.fixed_bound() == Some(0.0)
    }

    /// Whether the bound is only a guess: a workspace command reads and writes what it likes.
    pub fn is_unbounded(&self) -> bool {
        self.model.is_workspace() && self.fixed_bound().is_none()
    }

    /// A bound that holds for a request of any size.
    fn fixed_bound(&self) -> Option<f64> {
        let stated = self.model.descriptor.as_ref().and_then(|descriptor| descriptor.max_cost);
        stated.or(self.model.price.as_ref().filter(|price| price.is_free()).map(|_| 0.0))
    }

    /// The most that a request can cost, if that is known. It counts each byte as a token, since no
    /// token is shorter.
    fn bound(&self, request: &Request, more_input: u64) -> Option<f64> {
        let (model, batch) = (self.model, self.plan.eval.options.batch);
        if let Some(usd) = self.fixed_bound() {
            return Some(usd);
        }
        let price = model.price.as_ref()?;
        let terms = model.descriptor.as_ref().map_or(Terms::default(), |d| d.terms(&request.extra));
        let is_output_free = price.worst_case(0, 1, terms, batch) == Some(0.0);
        let output = output_bound(model, request).or(is_output_free.then_some(0))?;
        let input = estimate::size(request) + Price::FRAMING_TOKENS + more_input;
        price.worst_case(input, output, terms, batch)
    }

    /// How many files a request keeps open: its claim, and then a connection or two for a server,
    /// three pipes and a process for a command, or all of these behind the gateway.
    pub fn files_per_request(&self) -> usize {
        match self.model.upstream {
            Some(_) => 16,
            None if self.endpoint.server.starts_with("http") => 3,
            None => 6,
        }
    }

    pub fn fail(&self, key: Key, case: &str, reason: &str) {
        let mut failed = locked(&self.shared.failed);
        failed.insert(key, shorten(reason, 2000).into_owned());
        // What stopped the run is told once, at its end.
        if matches!(self.shared.halt.reason(), Some(Stop::Fatal(why)) if why.contains(reason)) {
            return;
        }
        let name = &self.model.name;
        self.plan.progress.warn(if failed.len() <= TOLD {
            format!("{name}: case {case} failed: {}", shorten(reason, 500))
        } else {
            format!("more than {} failed; the rest are only counted", count(TOLD, "request"))
        });
    }
}

/// The command is asked, but only the relay knows the key. Recordings name the relay's server.
fn connect_behind_gateway(
    plan: &Plan<'_>,
    command: &Descriptor,
    upstream: &Upstream,
    connection: Connection<'_>,
) -> Result<Endpoint> {
    let keyless = Connection { api_key_env: None, ..connection };
    let command = command.behind_gateway_to(&upstream.descriptor);
    let endpoint = command.connect_workspace(&keyless, plan.surroundings())?;
    // The config's time-out is for the whole run.
    let timeout =
        connection.timeout.min(Duration::from_secs_f64(usual_timeout(upstream.max_tokens)));
    let (relay, server) =
        upstream.descriptor.connect_relay(&Connection { timeout, ..connection })?;
    Ok(Endpoint { relay, server, ..endpoint })
}

fn output_bound(model: &Model, request: &Request) -> Option<u64> {
    model.descriptor.as_ref().map_or(request.max_tokens, |d| d.output_bound(request))
}

/// Seconds for a reply of this many tokens. Anthropic's SDK reckons with an hour for 128,000,
/// and both it and OpenAI's wait ten minutes.
fn usual_timeout(tokens: Option<u64>) -> f64 {
    let writing = tokens.unwrap_or(0) as f64 * 3600.0 / 128_000.0;
    (writing + 150.0).clamp(600.0, 86_400.0)
}

#[test]
fn the_usual_timeout_fits_the_longest_reply() {
    let seconds = [None, Some(16_000), Some(128_000), Some(u64::MAX)].map(usual_timeout);
    assert_eq!(seconds, [600.0, 600.0, 3750.0, 86_400.0]);
}
