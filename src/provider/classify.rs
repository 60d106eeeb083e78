//! What an error means. The status alone does not say: a 400 can be a bad key, no credit or one
//! long prompt, and a 429 can be a pause or a spent quota.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::error_body::{codes, error_of, inner_error, is_too_long, lower_message, says};
use super::json::items;
use super::{protocol, window};
use crate::provider::chat::Protocol;

/// A response's status and headers.
#[derive(Default)]
pub(super) struct Head {
    pub status: u16,
    pub headers: HeaderMap,
}

impl Head {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn announces_stream(&self) -> bool {
        self.announces("text/event-stream")
    }

    pub fn announces(&self, content_type: &str) -> bool {
        let stated = self.header("content-type").unwrap_or_default().to_ascii_lowercase();
        self.is_success() && stated.starts_with(content_type)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        Some(self.headers.get(name)?.to_str().ok()?.trim())
    }

    /// The wait that the server asks for.
    pub fn retry_after(&self, now: Timestamp) -> Option<Duration> {
        let number = |name: &str, per_second: f64| {
            Duration::try_from_secs_f64(self.header(name)?.parse::<f64>().ok()? / per_second).ok()
        };
        let date = |name: &str| {
            jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(self.header(name)?).ok()
        };
        let until_date = || {
            let left = date("retry-after")?.as_millisecond() - now.as_millisecond();
            Some(Duration::from_millis(left.try_into().unwrap_or(0)))
        };
        // Azure sends 0 ms beside 1 s.
        let precise = number("retry-after-ms", 1000.0).filter(|wait| !wait.is_zero());
        precise.or_else(|| number("retry-after", 1.0)).or_else(until_date)
    }
}

/// Why a request brought no answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    /// This case will never be answered: a filter, or too long. It is recorded.
    TurnedDown,
    Key,
    Model,
    Parameter,
    Money,
    Policy,
    Redirect,
    RateLimited,
    /// A rate limit that this one request exceeds, so that no wait helps.
    OverRateLimit,
    /// The prompt would fit the window, but for `max_tokens`.
    NoRoomToAnswer,
    /// The signed reasoning in this one conversation is not taken back.
    History,
    Transient,
    /// A success that holds neither a reply nor an error.
    NoReply,
    Unknown,
}

/// `None` for a model's reply. Otherwise its class, and the status that the server meant, which
/// for an error inside a 200 is not the one that it sent.
pub(super) fn failure(
    protocol: Protocol,
    head: &Head,
    body: &Value,
    prompt_bytes: usize,
) -> Option<(u16, Class)> {
    if !head.is_success() {
        return Some((head.status, classify(head.status, head, body, prompt_bytes)));
    }
    if body["candidates"][0]["finishReason"] == "PUP_LIMITED_DISABLED" {
        return Some((403, Class::Policy));
    }
    if inner_error(body).is_some() {
        let status = implied_status(body);
        return Some(match (status, classify(status.unwrap_or(400), head, body, prompt_bytes)) {
            // The request was accepted, so its settings were not the cause.
            (None, Class::Unknown | Class::Parameter) => (500, Class::Transient),
            (_, class) => (status.unwrap_or(400), class),
        });
    }
    match protocol::read(protocol, body) {
        Some(_) if !nests_deeper(body, 64) => None,
        _ if body["choices"][0]["finish_reason"].is_string() => Some((500, Class::Transient)),
        _ => Some((head.status, Class::NoReply)),
    }
}

/// A reply that nests too deeply could be stored, but the JSON parser could not read it back.
fn nests_deeper(value: &Value, levels: usize) -> bool {
    let deeper = |inner| levels == 0 || nests_deeper(inner, levels - 1);
    items(value).iter().any(deeper) || value.as_object().is_some_and(|o| o.values().any(deeper))
}

/// The status that goes with an error which came without one.
pub(super) fn implied_status(body: &Value) -> Option<u16> {
    let number = error_of(body)["code"].as_u64().filter(|code| (400..600).contains(code));
    number.map(|code| code as u16).or_else(|| match &codes(body) {
        codes if says!(codes, "rate_limit", "resource_exhausted") => Some(429),
        codes if says!(codes, "server_error", "api_error", "overloaded", "timeout") => Some(500),
        codes if says!(codes, "authentication", "permission") => Some(401),
        codes if says!(codes, "not_found") => Some(404),
        codes if says!(codes, "invalid_request") => Some(400),
        _ => None,
    })
}

pub(super) fn classify(status: u16, head: &Head, body: &Value, prompt_bytes: usize) -> Class {
    let (codes, words) = (&codes(body), &lower_message(body));
    let class = match status {
        _ if says!(codes, "cyber_policy", "organization_on_hold", "account_deactivated") => {
            return Class::Policy;
        }
        _ if says!(codes, "misalignment_policy") => return Class::TurnedDown,
        _ if says!(codes, "data_residency_mismatch") => return Class::Model,
        _ if says!(codes, "insufficient_quota", "billing_", "credit_balance", "spend_limit") => {
            return Class::Money;
        }
        300..=399 => Class::Redirect,
        401 | 407 => Class::Key,
        402 if head.header("retry-after").is_some() => Class::RateLimited,
        402 => Class::Money,
        404 | 405 | 410 => Class::Model,
        429 => rate_limit(body, words, prompt_bytes),
        // Groq's form of a request that is over the limit per minute.
        413 if codes.contains("rate_limit") => Class::OverRateLimit,
        413 => Class::TurnedDown,
        // llama.cpp reports some mistakes in a request as its own.
        500 if says!(words, "requires --", "unsupported param") => Class::Parameter,
        501 => Class::Parameter,
        408 | 409 | 500.. => Class::Transient,
        _ => bad_request(status, body, codes, words),
    };
    match (class, head.header("x-should-retry")) {
        (Class::Transient | Class::RateLimited, Some("false")) => Class::Unknown,
        (Class::Unknown, Some("true")) => Class::Transient,
        _ => class,
    }
}

/// Gemini words a limit per minute as "exceeded your current quota", so that phrase proves nothing.
fn rate_limit(body: &Value, words: &str, prompt_bytes: usize) -> Class {
    // Tokens of code are seldom this long, so a request that might fit is retried.
    const BYTES_PER_TOKEN: usize = 6;
    let details = items(&error_of(body)["details"]);
    let quotas = || details.iter().flat_map(|detail| items(&detail["violations"]));
    let is = |quota: &Value, kind| quota["quotaId"].as_str().is_some_and(|id| id.contains(kind));
    let too_small = |quota: &Value| {
        let tokens = quota["quotaValue"].as_str().and_then(|value| value.parse().ok());
        is(quota, "InputTokens") && tokens.is_some_and(|n| prompt_bytes / BYTES_PER_TOKEN > n)
    };
    if quotas().any(|quota| is(quota, "PerDay"))
        || says!(words, "limit: 0,", "credits are depleted")
    {
        Class::Money
    } else if words.starts_with("request too large") || quotas().any(too_small) {
        Class::OverRateLimit
    } else {
        Class::RateLimited
    }
}

/// A fault that is not recognised fails its case alone: recording it would count it against the
/// model, and stopping would let one odd case block all the others.
fn bad_request(status: u16, body: &Value, codes: &str, words: &str) -> Class {
    let error = error_of(body);
    let too_long = is_too_long(body);
    let filtered = says!(codes, "content_filter", "content_policy", "invalid_prompt", "bio_policy")
        || says!(words, "content (management|filtering) policy", "content exists risk")
        || (status == 403
            && (error["metadata"]["reasons"].is_array() || words.contains("input was flagged")));
    let parameter = error["param"].as_str().unwrap_or_default();
    if too_long && window::prompt_would_fit(words) {
        Class::NoRoomToAnswer
    } else if too_long || filtered || error["failed_generation"].is_string() {
        Class::TurnedDown
    } else if codes.contains("invalid_encrypted_content")
        || says!(words, "signature.{0,20}thinking", "thought.?signature", "bound to a different")
    {
        Class::History
    } else if says!(words, "credit balance", "usage limits", "billing", "insufficient (bal|cred)") {
        Class::Money
    } else if says!(words, "organization (has been|is) (disabled|suspended|on hold)") {
        Class::Policy
    } else if status == 403 || codes.contains("api_key") || says!(words, "api[ _-]?key") {
        Class::Key
    } else if says!(codes, "model_not_found", "invalid_model", "model_decommissioned")
        || says!(
            words,
            "(invalid|unknown|unsupported|no such|not a valid) model",
            "model.{0,80}(not (be )?found|not exist)",
            "supported (api )?model names"
        )
    {
        Class::Model
    } else if status == 422
        || !(parameter.is_empty() || says!(parameter, "^(messages|input|prompt)"))
        || says!(codes, "(unsupported|unknown)_(parameter|value)")
        || says!(
            words,
            "temperature|top_[pk]|effort|thinking|max_?[a-z]*_?tokens|schema",
            "tools|tool.?choice|tool.(use|calling|call.parser)",
            "response_format|output_config|generation_?config|api.version|anthropic-",
            "(unsupported|unknown|unrecognized|invalid) (param|field|name|request argument)",
            "not supported|does not support|is unsupported|extra inputs"
        )
    {
        Class::Parameter
    } else {
        Class::Unknown
    }
}
