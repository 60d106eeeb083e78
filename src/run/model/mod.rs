//! A model with one prompt: the scanner that a run asks.

mod load;
mod sealing;
mod via;

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

pub(super) use self::load::{all, check_distinct};
pub(super) use self::via::run_key;
use super::Eval;
use crate::case::{Case, Setup, Target};
use crate::cassette::{Cassette, Command, Key, Question};
use crate::config::ModelConfig;
use crate::error::{Error, Result};
use crate::gateway::Upstream;
use crate::provider::chat::{Content, Message, Output, Request, Usage};
use crate::provider::{Descriptor, Price};
use crate::strategy::prompt::Prompt;
use crate::strategy::{Step, Strategy};

pub(crate) struct Model {
    pub name: String,
    pub config: ModelConfig,
    pub provider: String,
    pub prompt: Arc<Prompt>,
    /// `None` for a provider written in Rust.
    pub descriptor: Option<Descriptor>,
    /// For a command whose requests go through the gateway.
    pub upstream: Option<Upstream>,
    pub price: Option<Price>,
    /// Its cassette's folder.
    pub folder: PathBuf,
    /// `None` unless a command answers for it.
    pub command: Option<Arc<Command>>,
    model_name: String,
    /// The dataset's `reveal`.
    reveal: Vec<String>,
    /// Its index among the config's models, unless it comes from `--model`.
    entry: Option<usize>,
    pub(super) strategy: Arc<dyn Strategy>,
    /// For each of the plan's targets, the first key of each sample; none where the strategy
    /// answers without asking.
    pub(super) first_keys: Vec<Vec<Key>>,
}

impl Model {
    pub fn is_called(&self, name: &str) -> bool {
        [&self.name, self.config.name(), &self.config.id].contains(&name)
    }

    /// Its cassette, not yet indexed.
    pub fn cassette(&self) -> Cassette {
        Cassette::new(self.folder.clone(), self.command.clone())
    }

    /// An error about where this model is named.
    pub fn error(&self, eval: &Eval, problem: impl Display) -> Error {
        error_about(eval, self.entry, &self.config.id, problem)
    }

    /// Refuses a prompt that does not suit these cases or this provider. Returns warnings.
    pub fn check_prompt(&self, cases: &[Case]) -> Result<Vec<String>> {
        let mut warnings = self.prompt.check(cases)?;
        if self.descriptor.as_ref().is_some_and(Descriptor::is_server) {
            let output = self.blank_request().output.unwrap_or(Output::Text);
            warnings.extend(self.prompt.check_schema(&self.provider, output)?);
        }
        Ok(warnings)
    }

    pub fn step(&self, target: &Target, replies: &[Content]) -> Result<Step> {
        let step = self.strategy.next(target.input(), replies);
        step.map_err(|error| error.about(format!("case {:?}", target.id)))
    }

    /// `None` where the strategy answers without asking.
    pub fn first_question(&self, target: &Target, sample: u32) -> Result<Option<Question>> {
        let Step::Ask(messages) = self.step(target, &[])? else { return Ok(None) };
        let mut question = self.ask(messages, sample);
        let (request, input) = (&mut question.request, target.input());
        request.files = self.strategy.copies(input);
        let tree = request.files.as_deref().or(input.tree().filter(|_| self.is_agent()));
        request.tree = tree.map(|tree| tree.digest().to_owned());
        if let Some(upstream) = &self.upstream {
            via::add_limits(&mut question, upstream);
            via::add_revealed_settings(&mut question, &self.reveal);
        }
        Ok(Some(question))
    }

    /// Refuses an agent under `--batch`.
    pub fn check_batch(&self, eval: &Eval) -> Result<()> {
        if !(self.is_agent() && eval.options.batch) {
            return Ok(());
        }
        let problem = format!(
            "--batch: {} is an agent, and each of its turns would wait for a batch; record it live, \
             or set `strategy: whole`",
            self.name
        );
        Err(self.error(eval, problem))
    }

    pub fn is_agent(&self) -> bool {
        !self.strategy.functions().is_empty()
    }

    /// Whether it is a command that runs in a copy of the code.
    pub fn is_workspace(&self) -> bool {
        self.descriptor.as_ref().is_some_and(|descriptor| descriptor.workspace)
    }

    /// False for a scanner such as Bandit.
    pub fn reads_prompt(&self) -> bool {
        self.descriptor.as_ref().is_none_or(Descriptor::reads_prompt)
    }

    /// Whether it is a command that may be an agent of its own, such as Codex.
    pub fn is_agent_command(&self) -> bool {
        self.is_workspace() && self.reads_prompt()
    }

    fn ask(&self, messages: Vec<Message>, sample: u32) -> Question {
        let model = &self.config;
        let request = Request {
            model: self.model_name.clone(),
            messages,
            schema: self.prompt.schema.clone(),
            output: self.prompt.output(model.output),
            temperature: model.temperature,
            reasoning_effort: model.reasoning_effort.clone(),
            max_tokens: model.max_tokens,
            extra: model.extra.clone(),
            sample,
            functions: self.strategy.functions().to_vec(),
            tree: None,
            files: None,
            turns: Vec::new(),
            door: None,
        };
        Question { provider: self.provider.clone(), revision: model.revision.clone(), request }
    }

    /// The request that is sent: the question, with the defaults that stay out of its key.
    pub fn request(&self, question: &Question) -> Request {
        let mut request = question.request.clone();
        // Many servers refuse a schema beside functions, or hold every reply to it, calls included.
        if self.is_agent() {
            request.output.get_or_insert(Output::Text);
        }
        if let Some(descriptor) = &self.descriptor {
            descriptor.complete(&mut request, self.prompt.prefers_tool());
        }
        request.output.get_or_insert(Output::JsonSchema);
        self.prompt.describe_answer(&mut request);
        request
    }

    /// What all of its requests have in common.
    pub fn blank_request(&self) -> Request {
        self.request(&self.ask(Vec::new(), 1))
    }

    /// What a reply cost: by the config's price, else the provider's own figure, else its table.
    pub fn cost(&self, usage: Option<&Usage>, batch: bool) -> Option<f64> {
        let is_repriced = |usage: &Usage| self.config.price.is_some() && usage.has_tokens();
        let stated = usage.filter(|usage| !is_repriced(usage)).and_then(|usage| usage.cost_usd);
        stated.or_else(|| {
            let price = self.price.as_ref()?;
            if price.is_free() { Some(0.0) } else { price.cost(usage?, batch) }
        })
    }

    pub fn setup(&self, versions: Vec<String>) -> Setup {
        Setup {
            id: self.config.id.clone(),
            prompt: self.prompt.name.clone(),
            prompt_digest: self.prompt.digest(),
            prompt_names_weakness: self.prompt.names_weakness,
            parameters: self.ask(Vec::new(), 1).parameters(),
            versions,
        }
    }
}

/// An error at a model's entry in the config, or else about the `--model` that adds it.
fn error_about(eval: &Eval, entry: Option<usize>, id: &str, problem: impl Display) -> Error {
    match entry {
        Some(index) => eval.config.error(&format!("models.{index}"), problem),
        None => Error::input(format!("--model {id}: {problem}")),
    }
}
