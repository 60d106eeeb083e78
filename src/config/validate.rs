//! What a config must satisfy beyond its types.

use serde_json::Value;

use super::{Config, ModelConfig, Prompts};
use crate::error::Result;
use crate::strategy::prompt::PromptConfig;

/// Canonical JSON holds numbers as doubles, so larger integers could share a cassette key.
const MAX_EXACT: u64 = 1 << 53;

pub(super) fn check(config: &Config) -> Result<()> {
    let require = |holds: bool, at: &str, message: &str| match holds {
        true => Ok(()),
        false => Err(config.error(at, message)),
    };
    let scanners = config.models.len() + config.results.len();
    require(scanners > 0, "models", "there is nothing to score; add `models` or `results`")?;
    require((1..=1000).contains(&config.samples), "samples", "`samples` must be from 1 to 1000")?;
    let concurrency = (1..=4096).contains(&config.concurrency);
    require(concurrency, "concurrency", "`concurrency` must be from 1 to 4096")?;
    require(config.retries <= 1000, "retries", "`retries` must be at most 1000")?;
    require(config.batch_size != Some(0), "batch_size", "`batch_size` must be 1 or more")?;
    let timeout = config.timeout.is_none_or(|seconds| seconds > 0.0 && seconds <= 86_400.0);
    require(timeout, "timeout", "`timeout` is in seconds: more than 0, and at most 86400")?;
    let is_share = config.prevalence.is_none_or(|share| share > 0.0 && share < 1.0);
    require(is_share, "prevalence", "`prevalence` must be between 0 and 1, as 0.01 is for 1%")?;

    for (index, results) in config.results.iter().enumerate() {
        let is_price = results.cost.is_none_or(|usd| usd.is_finite() && usd >= 0.0);
        require(is_price, &format!("results.{index}.cost"), "`cost` is in US dollars: 0 or more")?;
    }

    check_prompts(config, config.prompt.as_ref(), "prompt")?;
    if let Some(judge) = config.judge() {
        check_model(config, judge, "review.judge")?;
        let has_one_prompt = judge.prompt.as_ref().is_none_or(|prompts| prompts.list().len() == 1);
        require(has_one_prompt, "review.judge.prompt", "the judge takes one prompt")?;
    }
    for (index, model) in config.models.iter().enumerate() {
        check_model(config, model, &format!("models.{index}"))?;
    }
    Ok(())
}

/// `at` is the place of the `prompt` key in the config.
fn check_prompts(config: &Config, prompts: Option<&Prompts>, at: &str) -> Result<()> {
    let check = |prompt: &PromptConfig, at: &str| match prompt.problem(config.folder()) {
        Some((key, problem)) => Err(config.error(&format!("{at}.{key}"), problem)),
        None => Ok(()),
    };
    match prompts {
        None => Ok(()),
        Some(Prompts::One(prompt)) => check(prompt, at),
        Some(Prompts::Several(list)) if list.is_empty() => {
            Err(config.error(at, "the list of prompts is empty"))
        }
        Some(Prompts::Several(list)) => list
            .iter()
            .enumerate()
            .try_for_each(|(index, prompt)| check(prompt, &format!("{at}.{index}"))),
    }
}

/// `at` is the model's place in the config.
fn check_model(config: &Config, model: &ModelConfig, at: &str) -> Result<()> {
    let is_variable = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let bad_id = format!("{:?} is not provider/model, as \"openai/gpt-6.1-terra\" is", model.id);
    let (key, problem) = if model.parts().is_none() {
        ("id", bad_id.as_str())
    } else if model.name().trim().is_empty() {
        ("name", "`name` is empty")
    } else if model.temperature.is_some_and(|t| !t.is_finite() || t < 0.0) {
        ("temperature", "`temperature` must be 0 or more")
    } else if model.max_tokens.is_some_and(|limit| !(1..MAX_EXACT).contains(&limit)) {
        ("max_tokens", "`max_tokens` must be 1 or more")
    } else if model.max_turns.is_some_and(|turns| !(2..=1000).contains(&turns)) {
        ("max_turns", "`max_turns` must be from 2 (one to look, one to answer) to 1000")
    } else if !model.api_key_env.as_deref().is_none_or(is_variable) {
        ("api_key_env", "`api_key_env` takes the name of a variable, not the key itself")
    } else if !model.extra.values().all(|value| fits_a_key(value, 32)) {
        ("extra", "`extra` may nest 32 levels deep, and hold integers up to 2^53")
    } else {
        return check_prompts(config, model.prompt.as_ref(), &format!("{at}.prompt"));
    };
    Err(config.error(&format!("{at}.{key}"), problem))
}

fn fits_a_key(value: &Value, depth: usize) -> bool {
    match value {
        Value::Number(number) => {
            number.as_i128().is_none_or(|n| n.unsigned_abs() <= MAX_EXACT.into())
        }
        Value::Array(items) => depth > 0 && items.iter().all(|item| fits_a_key(item, depth - 1)),
        Value::Object(map) => depth > 0 && map.values().all(|item| fits_a_key(item, depth - 1)),
        _ => true,
    }
}
