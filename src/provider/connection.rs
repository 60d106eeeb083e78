//! What a config says about reaching a model.

use std::time::Duration;

use super::Env;

/// What a model's entry in the config says about reaching it.
#[derive(Clone, Copy)]
pub(crate) struct Connection<'a> {
    pub base_url: Option<&'a str>,
    pub api_key_env: Option<&'a str>,
    /// For one attempt.
    pub timeout: Duration,
    pub env: &'a Env,
    /// Those in the model's `extra`, which a server may echo.
    pub secrets: &'a [String],
}

/// A key, and the variable that it came from.
#[derive(Clone, Copy)]
pub(super) struct ApiKey<'a> {
    pub variable: &'a str,
    pub value: &'a str,
}
