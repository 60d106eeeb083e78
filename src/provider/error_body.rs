//! Finding the codes and the words in an error's body, which each vendor shapes differently.

use std::time::Duration;

use serde_json::Value;

use super::json::items;

/// The error that a body states, in any of the places where vendors put one.
pub(super) fn inner_error(body: &Value) -> Option<&Value> {
    let stated = |error: &&Value| {
        error.as_object().is_some_and(|fields| !fields.is_empty())
            || error.as_str().is_some_and(|text| !text.is_empty())
    };
    let places = [&body["error"], &body[0]["error"], &body["choices"][0]["error"]];
    places.into_iter().find(stated).or((body["object"] == "error").then_some(body))
}

pub(super) fn error_of(body: &Value) -> &Value {
    inner_error(body).unwrap_or(body)
}

/// Every machine-readable name that an error carries, in lower case.
pub(super) fn codes(body: &Value) -> String {
    let error = error_of(body);
    let named = [&error["code"], &error["type"], &error["status"], &error["details"]["error_code"]];
    let reasons = items(&error["details"]).iter().map(|detail| &detail["reason"]);
    let codes: Vec<&str> = named.into_iter().chain(reasons).filter_map(Value::as_str).collect();
    codes.join(" ").to_lowercase()
}

/// What the provider said, for people: its message, or else all of it.
pub(super) fn words(body: &Value) -> String {
    message(body).unwrap_or_else(|| error_of(body).to_string())
}

/// An error's own message, in lower case, to look for phrases in. The rest of a body can quote the
/// prompt, so it must not sway the class.
pub(super) fn lower_message(body: &Value) -> String {
    message(body).unwrap_or_default().to_lowercase()
}

fn message(body: &Value) -> Option<String> {
    let error = error_of(body);
    let faults = [&error["detail"], &error["message"]["detail"]].into_iter().flat_map(items);
    let faults: Vec<String> = faults.map(|f| format!("{}: {}", f["loc"], f["msg"])).collect();
    let said = [error, &error["message"], &error["detail"]].into_iter().find_map(Value::as_str);
    match (said, error["metadata"]["raw"].as_str()) {
        // OpenRouter passes on what the model's host said.
        (Some(said), Some(upstream)) => Some(format!("{said}: {upstream}")),
        (Some(said), None) => Some(said.to_owned()),
        (None, _) => (!faults.is_empty()).then(|| faults.join("; ")),
    }
}

/// Gemini puts the wait in the body.
pub(super) fn retry_delay(body: &Value) -> Option<Duration> {
    let delay = items(&error_of(body)["details"]).iter().find_map(|d| d["retryDelay"].as_str())?;
    Duration::try_from_secs_f64(delay.strip_suffix('s')?.parse().ok()?).ok()
}

/// Whether a lower-case text matches a pattern, which is compiled once.
macro_rules! says {
    ($text:expr, $($pattern:literal),+) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new(&[$($pattern),+].join("|")).expect("a valid pattern")
        });
        PATTERN.is_match($text)
    }};
}
pub(super) use says;

/// Whether an error says that the request does not fit the model's context window.
pub(super) fn is_too_long(body: &Value) -> bool {
    let (codes, words) = (&codes(body), &lower_message(body));
    says!(codes, "context_length", "exceed_context", "string_above_max_length")
        || says!(
            words,
            "(prompt|input) (is )?too long",
            "prompt is longer than the context",
            "tokens to keep from the initial prompt is greater than the context",
            "when context (the )?overflows",
            "maximum (context|prompt|model) length",
            "exceed.{0,40}context (length|window|size|limit)",
            "input token count.{0,40}exceeds",
            "reduce the length of the messages",
            "tokens \\+ .max_new_tokens"
        )
}
