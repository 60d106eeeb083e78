//! A scanner whose program asks its model through the gateway.

use serde_json::json;

use crate::cassette::{Key, Question};
use crate::config::ModelConfig;
use crate::dataset::projects::patterns::Patterns;
use crate::dataset::projects::withheld::is_agent_setting;
use crate::error::unknown;
use crate::gateway::{DEFAULT_MAX_TURNS, Settings, Upstream};
use crate::provider::{Catalog, Descriptor};

/// The field of a question's `extra` that puts the gateway's settings into its key.
const FIELD: &str = "gateway";

/// What lies behind the gateway, if the model or its descriptor has a `via`.
pub(super) fn upstream(
    model: &ModelConfig,
    descriptor: Option<&Descriptor>,
    catalog: &Catalog,
) -> Result<Option<Upstream>, String> {
    let Some(descriptor) = descriptor.filter(|descriptor| descriptor.workspace) else {
        let problem = "`via` is only for a command with `workspace: true`";
        return if model.via.is_some() { Err(problem.to_owned()) } else { Ok(None) };
    };
    let (command, name) = model.parts().unwrap_or_default();
    let (usual, name) = match descriptor.via.as_deref() {
        Some("{provider}") => {
            let parts = name.split_once('/').filter(|(_, name)| !name.is_empty());
            let parts = parts.ok_or_else(|| format!("expected {command}/PROVIDER/MODEL"))?;
            (Some(parts.0), parts.1)
        }
        usual => (usual, name),
    };
    let Some(via) = model.via.as_deref().or(usual) else { return Ok(None) };
    let provider = catalog.get(via).ok_or_else(|| unknown("provider", via, catalog.names()))?;
    if !provider.command.is_empty() {
        return Err(format!("`via` must name a server, and {via} is a command"));
    }
    Ok(Some(Upstream {
        descriptor: provider.clone(),
        model: name.to_owned(),
        price: model.price.clone(),
        settings: Settings {
            temperature: model.temperature,
            reasoning_effort: model.reasoning_effort.clone(),
            extra: model.extra.clone(),
        },
        max_tokens: model.max_tokens,
        max_turns: model.max_turns.unwrap_or(DEFAULT_MAX_TURNS),
        max_cost: descriptor.max_cost,
        is_sealed: descriptor.is_sealed(),
    }))
}

/// A run's limits decide its answer, so they are part of its question.
pub(super) fn add_limits(question: &mut Question, upstream: &Upstream) {
    let mut limits = json!({"via": upstream.descriptor.name, "max_turns": upstream.max_turns});
    if let Some(usd) = upstream.max_cost {
        limits["max_cost"] = usd.into();
    }
    question.request.extra.insert(FIELD.to_owned(), limits);
}

/// The digest of the files covers a project's settings for agents whether or not the agent gets
/// them, so the question also names those that `reveal` lets through.
pub(super) fn add_revealed_settings(question: &mut Question, reveal: &[String]) {
    let Ok(reveal) = Patterns::new(reveal) else { return };
    let paths = question.request.files.iter().flat_map(|tree| tree.files()).map(|(path, _)| path);
    let paths: Vec<&str> =
        paths.filter(|path| reveal.matches(path) && is_agent_setting(path)).collect();
    if !paths.is_empty() {
        question.request.extra.insert("agent_settings".to_owned(), json!(paths));
    }
}

/// What a question's turns are recorded under. It leaves the limits out, so that a run goes on from
/// its turns when one is raised.
pub(in crate::run) fn run_key(question: &Question) -> Key {
    let mut question = question.clone();
    question.request.turns.clear();
    if let Some(limits) = question.request.extra.get_mut(FIELD) {
        *limits = limits["via"].take();
    }
    question.key()
}
