//! A model with one prompt: the scanner that a run asks.

use std::path::PathBuf;
use std::sync::Arc;

use super::Eval;
use crate::case::cwe::Weaknesses;
use crate::case::{Case, Input, Setup};
use crate::cassette::{self, Key, Question};
use crate::provider::chat::{Content, Message, Output, Request, Usage};
use crate::provider::{Catalog, Descriptor, Price};
use crate::run::config::{ModelConfig, StrategyName};
use crate::strategy::agent::{Agent, DEFAULT_MAX_TURNS};
use crate::strategy::prompt::{Prompt, PromptConfig, Task};
use crate::strategy::workspace::Workspace;
use crate::strategy::{OnePrompt, Step, Strategy};
use crate::support::error::{Error, Result, unknown};

pub(crate) struct Model {
    pub name: String,
    pub config: ModelConfig,
    pub provider: String,
    pub prompt: Arc<Prompt>,
    /// `None` for a provider written in Rust.
    pub descriptor: Option<Descriptor>,
    pub price: Option<Price>,
    /// Its cassette's folder.
    pub folder: PathBuf,
    model_name: String,
    /// Its index among the config's models, unless it comes from `--model`.
    entry: Option<usize>,
    strategy: Box<dyn Strategy>,
    /// For each of the plan's targets, the first key of each sample; none where the strategy
    /// answers without asking.
    pub(super) first_keys: Vec<Vec<Key>>,
}

/// How this model is asked, given the dataset's task. The error is a key of the model's entry,
/// and what is wrong with it.
fn task_of(
    model: &ModelConfig,
    is_workspace: bool,
    dataset: Task,
) -> Result<Task, (&'static str, &'static str)> {
    let task = match (dataset, model.strategy) {
        (_, Some(_)) if is_workspace => {
            return Err(("strategy", "a workspace command reads the code by itself"));
        }
        (Task::Alert | Task::AlertAgent, _) if is_workspace => {
            return Err(("id", "a workspace command scans code, and cannot triage `alerts`"));
        }
        (_, None) if is_workspace => Task::Workspace,
        (Task::Whole, None | Some(StrategyName::Agent)) => Task::Agent,
        (Task::AlertAgent, Some(StrategyName::Whole)) => Task::Alert,
        (Task::AlertAgent, _) => Task::AlertAgent,
        (_, Some(StrategyName::Agent)) => {
            let problem = "an agent explores a project, and this dataset holds single files";
            return Err(("strategy", problem));
        }
        (task, _) => task,
    };
    if !task.is_agent() && model.max_turns.is_some() {
        Err(("max_turns", "only an agent takes turns, and this model is asked once"))
    } else if task.is_agent() && model.output == Some(Output::Tool) {
        Err(("output", "an agent answers by calling no function, so `output` cannot be `tool`"))
    } else {
        Ok(task)
    }
}

fn strategy(task: Task, model: &ModelConfig, once: OnePrompt) -> Box<dyn Strategy> {
    match task {
        Task::Agent | Task::AlertAgent => {
            let max_turns = model.max_turns.unwrap_or(DEFAULT_MAX_TURNS) as usize;
            let answer_name = once.prompt.schema.name.clone();
            Box::new(Agent { first: Box::new(once), answer_name, max_turns })
        }
        Task::Workspace => Box::new(Workspace(once)),
        _ => Box::new(once),
    }
}

/// Every model of the config with each of its prompts, and those that `--model` adds.
pub(super) fn all(eval: &Eval, weaknesses: &Arc<Weaknesses>, task: Task) -> Result<Vec<Model>> {
    let config = &eval.config;
    let catalog = Catalog::load(config.folder())?;
    let mut models = Vec::new();
    let add = |models: &mut Vec<Model>, model: &ModelConfig, entry: Option<usize>| {
        let (provider, model_name) = model.parts().unwrap_or_default();
        let is_registered = eval.providers.contains_key(provider);
        let descriptor = catalog.get(provider).filter(|_| !is_registered);
        let is_workspace = descriptor.is_some_and(|descriptor| descriptor.workspace);
        let task = task_of(model, is_workspace, task).map_err(|(key, problem)| {
            config.error(&format!("models.{}.{key}", entry.unwrap_or_default()), problem)
        })?;
        // A scanner that ignores its prompt must not run again because the models' prompt changed.
        let prompts = match descriptor.is_none_or(Descriptor::reads_prompt) {
            true => config.prompts(model),
            false => vec![PromptConfig::default()],
        };
        for choice in &prompts {
            let prompt = Arc::new(Prompt::load(choice, config.folder(), task)?);
            let suffix =
                if prompts.len() > 1 { format!("@{}", prompt.name) } else { String::new() };
            let added = Model {
                name: format!("{}{suffix}", model.name()),
                config: model.clone(),
                provider: provider.to_owned(),
                prompt: prompt.clone(),
                descriptor: descriptor.cloned(),
                price: model.price.clone().or_else(|| descriptor?.price(model_name)),
                folder: cassette::folder(&config.cassettes(), provider, model_name),
                model_name: model_name.to_owned(),
                entry,
                strategy: strategy(
                    task,
                    model,
                    OnePrompt { prompt, weaknesses: weaknesses.clone() },
                ),
                first_keys: Vec::new(),
            };
            // What another program's provider recorded can be replayed without that program.
            if descriptor.is_none() && !is_registered && !added.folder.is_dir() {
                return Err(added.error(eval, unknown("provider", provider, catalog.names())));
            }
            models.push(added);
        }
        Ok(())
    };
    for (index, model) in config.models.iter().enumerate() {
        add(&mut models, model, Some(index))?;
    }
    for wanted in &eval.options.models {
        let model = ModelConfig::from(wanted.clone());
        if models.iter().any(|model| model.is_called(wanted)) {
            continue;
        }
        if model.parts().is_none() {
            let names = models.iter().map(|model| &model.name);
            return Err(Error::input(format!("--model: {}", unknown("model", wanted, names))));
        }
        add(&mut models, &model, None)?;
    }
    Ok(models)
}

/// Refuses models that reports could not tell apart, or that would get each other's answers.
pub(super) fn check_distinct(
    eval: &Eval,
    models: &[Model],
    id: &str,
    input: Input<'_>,
) -> Result<()> {
    let keys = models.iter().map(|model| Ok(model.first_question(id, input, 1)?.map(|q| q.key())));
    let keys: Vec<Option<Key>> = keys.collect::<Result<_>>()?;
    let server = |model: &Model| {
        let usual = || model.descriptor.as_ref()?.default_base_url();
        model
            .config
            .base_url
            .as_deref()
            .or_else(usual)
            .map(|url| url.trim_end_matches('/').to_owned())
    };
    for (index, model) in models.iter().enumerate() {
        for (earlier, key) in models[..index].iter().zip(&keys) {
            let problem = if key.is_some()
                && *key == keys[index]
                && server(earlier) != server(model)
            {
                format!(
                    "{:?} and {:?} differ only in their server, so they would share recordings; \
                     give each its own `revision`",
                    earlier.name, model.name
                )
            } else if earlier.name == model.name {
                format!("two scanners are called {:?}; give each its own `name`", model.name)
            } else {
                continue;
            };
            return Err(model.error(eval, problem));
        }
    }
    Ok(())
}

impl Model {
    pub fn is_called(&self, name: &str) -> bool {
        [&self.name, self.config.name(), &self.config.id].contains(&name)
    }

    /// An error about where this model is named.
    pub fn error(&self, eval: &Eval, problem: impl std::fmt::Display) -> Error {
        match self.entry {
            Some(index) => eval.config.error(&format!("models.{index}"), problem),
            None => Error::input(format!("--model {}: {problem}", self.config.id)),
        }
    }

    /// Refuses a prompt that does not suit these cases or this provider. Returns warnings.
    pub fn check_prompt(&self, cases: &[Case]) -> Result<Vec<String>> {
        let mut warnings = self.prompt.check(cases)?;
        if self.descriptor.as_ref().is_some_and(Descriptor::enforces_schemas) {
            let output = self.request(&self.ask(Vec::new(), 1)).output.unwrap_or(Output::Text);
            warnings.extend(self.prompt.check_schema(&self.provider, output)?);
        }
        Ok(warnings)
    }

    /// The strategy's next step on the input that is called `id`.
    pub fn step(&self, id: &str, input: Input<'_>, replies: &[Content]) -> Result<Step> {
        self.strategy.next(input, replies).map_err(|error| error.about(format!("case {id:?}")))
    }

    /// `None` where the strategy answers without asking.
    pub fn first_question(
        &self,
        id: &str,
        input: Input<'_>,
        sample: u32,
    ) -> Result<Option<Question>> {
        let Step::Ask(messages) = self.step(id, input, &[])? else { return Ok(None) };
        let mut question = self.ask(messages, sample);
        let request = &mut question.request;
        request.files = self.strategy.copies(input);
        let tree = request.files.as_deref().or(self.strategy.explores(input));
        request.tree = tree.map(|tree| tree.digest().to_owned());
        Ok(Some(question))
    }

    pub fn is_agent(&self) -> bool {
        !self.strategy.functions().is_empty()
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
            prompt_names_weakness: self.prompt.names_weakness,
            parameters: self.ask(Vec::new(), 1).parameters(),
            versions,
        }
    }
}
