//! The one HTTP client behind every built-in provider.
//!
//! An [`Http`] is one model's server. [`ask`] makes an attempt, [`receive`] reads what comes back,
//! and this file turns that into a reply or an error that holds no secret.

mod ask;
mod habits;
mod network;
mod ollama;
mod receive;
mod relay;
mod token;
mod url;

use std::sync::Mutex;
use std::time::Duration;

use jiff::Timestamp;
use reqwest::{Client, Url};
use serde_json::Value;

use self::habits::Habits;
pub(super) use self::network::{Network, is_loopback};
pub(crate) use self::relay::{Forward, Relay};
pub(super) use self::token::TokenCommand;
pub(super) use self::url::move_to_vertex_location;
use super::classify::{self, Class, Head};
use super::price::is_regional;
use super::secrets::Secrets;
use super::{Bill, Descriptor, Fault, ProviderError};
use crate::provider::chat::{Edition, Reply, Request};
use crate::provider::error_body;

/// What comes of a call to a server.
pub(super) type Result<T> = std::result::Result<T, ProviderError>;

/// A server that speaks one of the built-in protocols.
pub(super) struct Http {
    pub client: Client,
    /// For a request that has none of its own.
    pub timeout: Duration,
    pub descriptor: Descriptor,
    pub base: Url,
    /// `base` without its secrets, for messages and recordings.
    pub server: String,
    /// `OPENAI_API_VERSION`. If it is set, Azure is asked at its dated URLs.
    pub api_version: Option<String>,
    pub key_variable: Option<String>,
    pub secrets: Secrets,
    /// Gives the token, where no variable holds a key.
    pub token: Option<TokenCommand>,
    pub proxy_variable: Option<&'static str>,
    pub habits: Mutex<Habits>,
}

impl Http {
    /// A reply to record, or the reason why this is none. A batch's results have no `request`.
    pub fn judge(&self, head: &Head, mut body: Value, request: Option<&Request>) -> Result<Reply> {
        let protocol = self.descriptor.wire();
        let (mut status, prompt_bytes) = (200, request.map_or(0, Request::bytes));
        if let Some((meant, class)) = classify::failure(protocol, head, &body, prompt_bytes) {
            // Mid-conversation it is recorded as the end: a lower `max_tokens` would change every
            // key, and the earlier turns would be paid for again.
            let is_later = request.is_some_and(|request| !request.turns.is_empty());
            let is_full = class == Class::NoRoomToAnswer && is_later;
            // The settings passed in the first turn, so the fault is this conversation's alone.
            let class = if class == Class::Parameter && is_later { Class::Unknown } else { class };
            if class != Class::TurnedDown && !is_full {
                return Err(self.error(class, head, &body));
            }
            status = meant;
            // OpenRouter names the account, and cassettes are made to be published.
            body.as_object_mut().map(|fields| fields.shift_remove("user_id"));
        }
        self.secrets.scrub(&mut body);
        self.token.iter().for_each(|token| token.scrub(&mut body));
        let mut reply = Reply::new(protocol, status, body);
        reply.occasion.is_regional = is_regional(&self.server);
        if request.is_some_and(|request| !request.functions.is_empty()) {
            reply.edition = Edition::Second;
        }
        Ok(reply)
    }

    /// A server's words as they may stand in an error.
    pub fn quote(&self, said: &str) -> String {
        // A token is taken out first, since a quote is cut short, perhaps inside the token.
        let mut said = Value::from(said);
        self.token.iter().for_each(|token| token.scrub(&mut said));
        self.secrets.quote(said.as_str().unwrap_or_default())
    }

    /// The provider's own words, then the fix.
    pub fn error(&self, class: Class, head: &Head, body: &Value) -> ProviderError {
        let after = head.retry_after(Timestamp::now()).or_else(|| error_body::retry_delay(body));
        let key_advice = match &self.key_variable {
            _ if head.status == 407 => {
                let variable = self.proxy_variable.unwrap_or("HTTPS_PROXY");
                format!("The proxy wants a user and password in {variable}.")
            }
            _ if self.token.is_some() => {
                "Check the account that token_command logs in as.".to_owned()
            }
            Some(variable) => format!("Check the key in {variable}."),
            None => match self.descriptor.api_key_env.first() {
                Some(usual) => format!(
                    "No key was sent: set {usual} or another variable, and name it with api_key_env."
                ),
                None => "No key was sent: name its variable with api_key_env.".to_owned(),
            },
        };
        let (fault, advice) = match class {
            Class::Key => (Fault::StopRun, key_advice.as_str()),
            Class::Model => (Fault::StopRun, "Check the model's id, and base_url."),
            Class::Redirect => (Fault::StopRun, "Redirects are not followed: correct base_url."),
            Class::Parameter if error_body::words(body).contains("/v1/responses") => {
                (Fault::StopRun, "Use the provider openai-responses or azure-responses.")
            }
            Class::Parameter => (
                Fault::StopRun,
                "Change or remove the setting in the model's entry (temperature, reasoning_effort, \
                 max_tokens, output or extra).",
            ),
            Class::Money => (
                Fault::StopRun,
                "The account's credit or quota is spent; run again once it is raised or renewed.",
            ),
            Class::Policy => (
                Fault::StopRun,
                "The vendor has restricted this account, which security prompts can cause; take it \
                 up with them before sending more.",
            ),
            Class::RateLimited => (Fault::RateLimited(after), ""),
            Class::Transient if matches!(head.status, 504 | 524) => (Fault::TimedOut, ""),
            Class::Transient => (Fault::Transient(after), ""),
            Class::NoReply => {
                (Fault::Transient(after), "That is no model's reply: check base_url.")
            }
            Class::OverRateLimit => {
                (Fault::FailCase, "This one request is larger than the account's rate limit.")
            }
            Class::NoRoomToAnswer => (Fault::FailCase, "Lower max_tokens to make room."),
            Class::History => (
                Fault::FailCase,
                "Only the account that began a conversation may be able to go on with it. To begin \
                 this one again, delete the lines that `vulneval cassettes show` lists for it.",
            ),
            Class::TurnedDown | Class::Unknown => (Fault::FailCase, ""),
        };
        let said = self.quote(&error_body::words(body));
        let said = if said.is_empty() { said } else { format!(": \"{said}\"") };
        let message = format!("{} answered {}{said}. {advice}", self.server, head.status);
        // A gateway that gives up waiting does not stop the model behind it.
        let may_have_run = (head.is_success() && class != Class::RateLimited)
            || matches!(head.status, 408 | 502 | 504 | 520 | 524);
        let bill = Bill::in_body(self.descriptor.wire(), body, may_have_run);
        ProviderError::new(fault, message.trim_end()).billed(bill)
    }
}
