//! Takes keys out of what a server or command sends back, before anything else sees it.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::support::error::{Error, Result};
use crate::support::text;

const REDACTED: &str = "[redacted]";

/// A key with its middle left out, as vendors quote it: `sk-proj-****abcd`.
static MASKED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"([A-Za-z0-9_-]*)(?:\*{3,}|\.{3}|…)([A-Za-z0-9_-]{2,})").expect("a valid pattern")
});

/// The secrets that one provider is given. It has no `Debug`, on purpose.
pub(super) struct Secrets(Vec<Secret>);

struct Secret {
    value: String,
    in_replies: Regex,
    in_errors: Regex,
}

impl Secrets {
    pub fn new<S: Into<String>>(values: impl IntoIterator<Item = S>) -> Result<Self> {
        let mut values: Vec<String> = values.into_iter().map(Into::into).collect();
        values.retain(|value| !value.is_empty());
        // One secret may hold another.
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        let secrets: Option<_> = values.into_iter().map(Secret::new).collect();
        secrets.map(Self).ok_or_else(|| Error::input("a key in the environment is too long"))
    }

    /// Redacts every string in a reply.
    pub fn scrub(&self, value: &mut Value) {
        match value {
            _ if self.0.is_empty() => {}
            Value::String(text) => *text = self.redact(text, |secret| &secret.in_replies),
            Value::Array(items) => items.iter_mut().for_each(|item| self.scrub(item)),
            Value::Object(fields) => {
                for (name, mut field) in std::mem::take(fields) {
                    self.scrub(&mut field);
                    fields.insert(self.redact(&name, |secret| &secret.in_replies), field);
                }
            }
            _ => {}
        }
    }

    /// Outside text as it may stand in an error: redacted, then cut short, on one safe line.
    pub fn quote(&self, said: &str) -> String {
        let said = self.redact(said, |secret| &secret.in_errors);
        let words: Vec<&str> = said.split_whitespace().take(300).collect();
        text::one_line(&text::shorten(&words.join(" "), 600))
    }

    fn redact(&self, text: &str, pattern: fn(&Secret) -> &Regex) -> String {
        let mut text = text.to_owned();
        for secret in &self.0 {
            if let Cow::Owned(redacted) = pattern(secret).replace_all(&text, REDACTED) {
                text = redacted;
            }
        }
        let unmask = |found: &Captures<'_>| {
            let (whole, [head, tail]) = found.extract();
            let fits = |key: &Secret| key.value.starts_with(head) && key.value.ends_with(tail);
            let ours = head.len() + tail.len() >= 4 && self.0.iter().any(fits);
            if ours { REDACTED } else { whole }.to_owned()
        };
        MASKED.replace_all(&text, unmask).into_owned()
    }
}

impl Secret {
    fn new(value: String) -> Option<Self> {
        // Each character as itself, or escaped for JSON (perhaps inside JSON) or for a URL.
        let spellings = |c: char| {
            let (plain, code) = (regex::escape(&c.to_string()), u32::from(c));
            if c.is_ascii_alphanumeric() {
                format!(r"(?:{plain}|\\+(?i-u:u{code:04x}))")
            } else {
                format!(r"(?:\\*{plain}|(?i-u:\\+u{code:04x}|%{code:02x}))")
            }
        };
        // Every spelling of a certificate or the like would make too large a pattern.
        let is_huge = value.len() > 512;
        let key =
            if is_huge { regex::escape(&value) } else { value.chars().map(spellings).collect() };
        // Local servers are given keys such as "x" or "password", which answers hold by chance.
        let is_word = value.len() < 16 && value.bytes().all(|b| b.is_ascii_alphabetic());
        let (in_replies, in_errors) = if value.len() < 8 || is_word {
            (
                format!(r"Bearer {key}(?-u:\b)"),
                format!(r"(?-u:\b{{start-half}}){key}(?-u:\b{{end-half}})"),
            )
        } else {
            (key.clone(), key)
        };
        let (in_replies, in_errors) = (Regex::new(&in_replies).ok()?, Regex::new(&in_errors).ok()?);
        Some(Self { value, in_replies, in_errors })
    }
}

/// Whether a variable's or a header's name says that its value is secret.
pub(super) fn names_a_secret(name: &str) -> bool {
    let last_word = name.rsplit(['_', '-']).next().unwrap_or_default().to_lowercase();
    ["key", "apikey", "token", "secret", "password", "authorization"].contains(&last_word.as_str())
}
