//! From the config's entries to models: each with its prompt and its strategy.

use std::sync::Arc;

use super::{Model, via};
use crate::case::{Target, Task};
use crate::cassette::{self, Command, Key};
use crate::config::{ModelConfig, StrategyName};
use crate::error::{Error, Result, unknown};
use crate::gateway::Upstream;
use crate::provider::chat::Output;
use crate::provider::{Descriptor, ModelSettings};
use crate::run::Eval;
use crate::strategy::agent::{Agent, DEFAULT_MAX_TURNS};
use crate::strategy::prompt::{Access, Mode, Prompt, PromptConfig};
use crate::strategy::workspace::Workspace;
use crate::strategy::{OnePrompt, Strategy};

/// How this model is asked, given the `usual` mode for the dataset. The error is a key of the
/// model's entry, and what is wrong with it.
fn mode_of(
    model: &ModelConfig,
    is_workspace: bool,
    has_gateway: bool,
    usual: Mode,
) -> Result<Mode, (&'static str, &'static str)> {
    let access = match (usual.access, model.strategy) {
        (_, Some(_)) if is_workspace => {
            return Err(("strategy", "a workspace command reads the code by itself"));
        }
        // An alert in a single file is shown to a command as it is to a model.
        (Access::File, None) if usual.task == Task::Triage => Access::File,
        _ if is_workspace => Access::Workspace,
        (Access::Agent, Some(StrategyName::Whole)) => Access::Whole,
        (Access::File | Access::Lines, Some(StrategyName::Agent)) => {
            let problem = "an agent explores a project, and this dataset holds single files";
            return Err(("strategy", problem));
        }
        (access, _) => access,
    };
    if access != Access::Agent && !has_gateway && model.max_turns.is_some() {
        Err(("max_turns", "only an agent takes turns, and this model is asked once"))
    } else if access == Access::Agent && model.output == Some(Output::Tool) {
        Err(("output", "an agent answers by calling no function, so `output` cannot be `tool`"))
    } else {
        Ok(Mode { access, ..usual })
    }
}

/// Every model of the config with each of its prompts, and those that `--model` adds.
pub(in crate::run) fn all(eval: &Eval, usual: Mode) -> Result<Vec<Model>> {
    let mut models = Vec::new();
    for (index, model) in eval.config.models.iter().enumerate() {
        models.extend(with_each_prompt(eval, model, Some(index), usual)?);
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
        models.extend(with_each_prompt(eval, &model, None, usual)?);
    }
    Ok(models)
}

/// `entry` is the model's index in the config, unless it comes from `--model`.
fn with_each_prompt(
    eval: &Eval,
    model: &ModelConfig,
    entry: Option<usize>,
    usual: Mode,
) -> Result<Vec<Model>> {
    let (config, catalog) = (&eval.config, &eval.config.providers);
    let (provider, model_name) = model.parts().unwrap_or_default();
    let is_registered = eval.providers.contains_key(provider);
    let descriptor = catalog.get(provider).filter(|_| !is_registered);
    let is_workspace = descriptor.is_some_and(|descriptor| descriptor.workspace);
    let refuse = |problem| super::error_about(eval, entry, &model.id, problem);
    let upstream = via::upstream(model, descriptor, catalog).map_err(refuse)?;
    let mode =
        mode_of(model, is_workspace, upstream.is_some(), usual).map_err(|(key, problem)| {
            config.error(&format!("models.{}.{key}", entry.unwrap_or_default()), problem)
        })?;
    // A scanner that ignores its prompt must not run again because the models' prompt changed.
    let prompts = match descriptor.is_none_or(Descriptor::reads_prompt) {
        true => config.prompts(model),
        false if mode.task == Task::Triage => {
            let id = &model.id;
            let problem = format!("{id} ignores its prompt, so it cannot triage `alerts`");
            return Err(refuse(problem));
        }
        false => vec![PromptConfig::default()],
    };
    let command = descriptor.map(|descriptor| Command::of(descriptor, config.folder()));
    let command = command.transpose()?.flatten().map(Arc::new);
    let price = model.price.clone().or_else(|| descriptor?.price(model_name));
    let settings = ModelSettings {
        name: model_name,
        base_url: model.base_url.as_deref(),
        stream: model.stream,
        reasoning_effort: model.reasoning_effort.as_deref(),
        output: model.output,
        has_max_tokens: model.max_tokens.is_some(),
        is_agent: mode.access == Access::Agent,
        has_budget: eval.options.max_cost.is_some() && price.as_ref().is_some_and(|p| !p.is_free()),
    };
    let upstream =
        upstream.map(|it| Upstream { descriptor: it.descriptor.fitted_to(settings), ..it });
    let folder = cassette::folder(&config.cassettes(), provider, model_name);
    // What another program's provider recorded can be replayed without that program.
    if descriptor.is_none() && !is_registered && !folder.is_dir() {
        return Err(refuse(unknown("provider", provider, catalog.names())));
    }
    let mut models = Vec::new();
    for choice in &prompts {
        let prompt = Arc::new(Prompt::load(choice, config.folder(), mode)?);
        let once = OnePrompt { prompt: prompt.clone(), weaknesses: config.weaknesses.clone() };
        let strategy: Arc<dyn Strategy> = match mode.access {
            Access::Agent => {
                let max_turns = model.max_turns.unwrap_or(DEFAULT_MAX_TURNS) as usize;
                Arc::new(Agent { once, max_turns })
            }
            _ if is_workspace => Arc::new(Workspace(once)),
            _ => Arc::new(once),
        };
        let suffix = if prompts.len() > 1 { format!("@{}", prompt.name) } else { String::new() };
        models.push(Model {
            name: format!("{}{suffix}", model.name()),
            config: model.clone(),
            provider: provider.to_owned(),
            prompt,
            descriptor: descriptor.map(|descriptor| descriptor.fitted_to(settings)),
            price: match &upstream {
                Some(upstream) => upstream.price_of(&upstream.model),
                None => price.clone(),
            },
            upstream: upstream.clone(),
            folder: folder.clone(),
            command: command.clone(),
            model_name: model_name.to_owned(),
            reveal: config.dataset.reveal().to_vec(),
            entry,
            strategy,
            first_keys: Vec::new(),
        });
    }
    Ok(models)
}

/// Refuses models that reports could not tell apart, or that would get each other's answers.
pub(in crate::run) fn check_distinct(eval: &Eval, models: &[Model], target: &Target) -> Result<()> {
    let keys = models.iter().map(|model| Ok(model.first_question(target, 1)?.map(|q| q.key())));
    let keys: Vec<Option<Key>> = keys.collect::<Result<_>>()?;
    let server = |model: &Model| {
        let usual = || model.descriptor.as_ref()?.base_url.as_ref();
        let url = model.config.base_url.as_ref().or_else(usual);
        url.map(|url| url.trim_end_matches('/').to_owned())
    };
    for (index, model) in models.iter().enumerate() {
        for (earlier, key) in models[..index].iter().zip(&keys) {
            let is_same_question = key.is_some() && *key == keys[index];
            let problem = if is_same_question && server(earlier) != server(model) {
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
