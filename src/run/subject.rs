//! One model with one prompt: the scanner that a run asks, and the questions it is asked.

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::Eval;
use crate::case::Case;
use crate::cassette::{self, Key, Question};
use crate::chat::{Message, Output, Request, Usage};
use crate::config::ModelConfig;
use crate::cwe::Weaknesses;
use crate::error::{Error, Result, unknown};
use crate::prompt::Prompt;
use crate::provider::{Catalog, Descriptor, Price};
use crate::scan::Setup;

#[derive(Clone)]
pub(crate) struct Subject {
    pub name: String,
    pub model: ModelConfig,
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
    weaknesses: Arc<Weaknesses>,
}

/// Every model of the config with each of its prompts, and those that `--model` adds.
pub(super) fn all(eval: &Eval, weaknesses: &Arc<Weaknesses>) -> Result<Vec<Subject>> {
    let config = &eval.config;
    let catalog = Catalog::load(config.folder())?;
    let mut subjects = Vec::new();
    let add = |subjects: &mut Vec<Subject>, model: &ModelConfig, entry: Option<usize>| {
        let (provider, model_name) = model.parts().unwrap_or_default();
        let is_registered = eval.providers.contains_key(provider);
        let descriptor = catalog.get(provider).filter(|_| !is_registered);
        let prompts = config.prompts(model);
        for choice in &prompts {
            let prompt = Prompt::load(choice, config.folder())?;
            let suffix =
                if prompts.len() > 1 { format!("@{}", prompt.name) } else { String::new() };
            let subject = Subject {
                name: format!("{}{suffix}", model.name()),
                model: model.clone(),
                provider: provider.to_owned(),
                prompt: Arc::new(prompt),
                descriptor: descriptor.cloned(),
                price: model.price.clone().or_else(|| descriptor?.price(model_name)),
                folder: cassette::folder(&config.cassettes(), provider, model_name),
                model_name: model_name.to_owned(),
                entry,
                weaknesses: weaknesses.clone(),
            };
            // What another program's provider recorded can be replayed without that program.
            if descriptor.is_none() && !is_registered && !subject.folder.is_dir() {
                return Err(subject.error(eval, unknown("provider", provider, catalog.names())));
            }
            subjects.push(subject);
        }
        Ok(())
    };
    for (index, model) in config.models.iter().enumerate() {
        add(&mut subjects, model, Some(index))?;
    }
    for wanted in &eval.options.models {
        let model = ModelConfig::from(wanted.clone());
        if subjects.iter().any(|subject| subject.is_called(wanted)) {
            continue;
        }
        if model.parts().is_none() {
            let names = subjects.iter().map(|subject| &subject.name);
            return Err(Error::input(format!("--model: {}", unknown("model", wanted, names))));
        }
        add(&mut subjects, &model, None)?;
    }
    Ok(subjects)
}

/// Refuses subjects that reports could not tell apart, or that would get each other's answers.
pub(super) fn check_distinct(eval: &Eval, subjects: &[Subject], case: &Case) -> Result<()> {
    let keys = subjects.iter().map(|subject| Ok(subject.question(case, 1)?.key()));
    let keys: Vec<Key> = keys.collect::<Result<_>>()?;
    let server = |subject: &Subject| {
        let usual = || subject.descriptor.as_ref()?.default_base_url();
        subject
            .model
            .base_url
            .as_deref()
            .or_else(usual)
            .map(|url| url.trim_end_matches('/').to_owned())
    };
    for (index, subject) in subjects.iter().enumerate() {
        for (earlier, key) in subjects[..index].iter().zip(&keys) {
            let problem = if *key == keys[index] && server(earlier) != server(subject) {
                format!(
                    "{:?} and {:?} differ only in their server, so they would share recordings; \
                     give each its own `revision`",
                    earlier.name, subject.name
                )
            } else if earlier.name == subject.name {
                format!("two scanners are called {:?}; give each its own `name`", subject.name)
            } else {
                continue;
            };
            return Err(subject.error(eval, problem));
        }
    }
    Ok(())
}

impl Subject {
    pub fn is_called(&self, name: &str) -> bool {
        [&self.name, self.model.name(), &self.model.id].contains(&name)
    }

    /// An error about where this model is named.
    pub fn error(&self, eval: &Eval, problem: impl std::fmt::Display) -> Error {
        match self.entry {
            Some(index) => eval.config.error(&format!("models.{index}"), problem),
            None => Error::input(format!("--model {}: {problem}", self.model.id)),
        }
    }

    pub fn question(&self, case: &Case, sample: u32) -> Result<Question> {
        Ok(self.ask(self.prompt.render(case, &self.weaknesses)?, sample))
    }

    fn ask(&self, messages: Vec<Message>, sample: u32) -> Question {
        let model = &self.model;
        let request = Request {
            model: self.model_name.clone(),
            messages,
            schema: self.prompt.schema.clone(),
            output: model.output,
            temperature: model.temperature,
            reasoning_effort: model.reasoning_effort.clone(),
            max_tokens: model.max_tokens,
            extra: model.extra.clone(),
            sample,
        };
        Question { provider: self.provider.clone(), revision: model.revision.clone(), request }
    }

    /// The request that is sent: the question, with the defaults that stay out of its key.
    pub fn request(&self, question: &Question) -> Request {
        let mut request = question.request.clone();
        if let Some(descriptor) = &self.descriptor {
            descriptor.complete(&mut request, self.prompt.prefers_tool());
        }
        request.output.get_or_insert(Output::JsonSchema);
        self.prompt.describe_answer(&mut request);
        request
    }

    /// For each case, the key of each sample.
    pub fn keys(&self, cases: &[Case], samples: u32) -> Result<Vec<Vec<Key>>> {
        let keys_of = |case| Ok(self.question(case, 1)?.keys(samples));
        cases.par_iter().map(keys_of).collect::<Vec<_>>().into_iter().collect()
    }

    /// What a reply cost: by the config's price, else the provider's own figure, else its table.
    pub fn cost(&self, usage: Option<&Usage>, batch: bool) -> Option<f64> {
        let stated = usage.and_then(|usage| usage.cost_usd).filter(|_| self.model.price.is_none());
        stated.or_else(|| {
            let price = self.price.as_ref()?;
            let is_free = price.worst_case(1, 1, batch) == 0.0;
            if is_free { Some(0.0) } else { Some(price.cost(usage?, batch)) }
        })
    }

    pub fn setup(&self, versions: Vec<String>) -> Setup {
        Setup {
            id: self.model.id.clone(),
            prompt: self.prompt.name.clone(),
            prompt_names_weakness: self.prompt.names_weakness,
            parameters: self.ask(Vec::new(), 1).parameters(),
            versions,
        }
    }
}
