//! Keeping secrets out of all that is stored or shown: out of what a server or command sends
//! back, out of a request's `extra` fields, and out of a server's address. [`OwnKeys`] keeps them
//! out of the code that is asked about.

mod own;

use std::borrow::Cow;

use regex::{Captures, Regex, regex};
use reqwest::Url;
use serde_json::{Map, Value};

pub(crate) use self::own::OwnKeys;
use super::chat::Request;
use crate::error::{Error, Result};
use crate::text;

const REDACTED: &str = "[redacted]";

/// The secrets that one provider is given. It has no `Debug`, on purpose.
pub(super) struct Secrets(Vec<Secret>);

#[derive(Clone)]
struct Secret {
    value: String,
    in_replies: Regex,
    in_errors: Regex,
}

impl Secrets {
    pub fn new<S: Into<String>>(values: impl IntoIterator<Item = S>) -> Result<Self> {
        let mut values: Vec<String> = values.into_iter().map(Into::into).collect();
        // A secret of several lines may be quoted in part, or with its line breaks escaped.
        let several = values.iter().filter(|value| value.contains('\n'));
        let lines = several.flat_map(|value| value.lines().map(str::trim));
        let lines = lines.filter(|line| line.len() >= 4 && !line.starts_with("-----"));
        values.extend(lines.map(str::to_owned).collect::<Vec<_>>());
        values.retain(|value| !value.is_empty());
        // The longest goes first, because one secret may hold another.
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        let secrets: Option<_> = values.into_iter().map(Secret::new).collect();
        secrets.map(Self).ok_or_else(|| Error::input("a key in the environment is too long"))
    }

    /// Redacts a command's reply. A value that the question itself holds is no secret, whatever its
    /// variable is called: `SONAR_PROJECT_KEY` may be the name of a folder in the project.
    pub fn scrub_reply(&self, body: &mut Value, request: &Request) {
        let files = request.files.iter().flat_map(|tree| tree.files());
        let prompt = request.messages.iter().map(|message| &*message.content);
        let texts = prompt.chain(files.flat_map(|(path, text)| [path, text]));
        let is_unasked = |secret: &&Secret| !texts.clone().any(|text| text.contains(&secret.value));
        Self(self.0.iter().filter(is_unasked).cloned().collect()).scrub(body);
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
        // A key with its middle left out, as vendors quote it: `sk-proj-****abcd`.
        let masked = regex!(r"([A-Za-z0-9_-]*)(?:\*{3,}|\.{3}|…)([A-Za-z0-9_-]{2,})");
        masked.replace_all(&text, unmask).into_owned()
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
        // A very long secret is matched only as it is: its spellings would not fit in a pattern.
        let is_huge = value.len() > 512;
        let key =
            if is_huge { regex::escape(&value) } else { value.chars().map(spellings).collect() };
        // Local servers are given keys such as "x" or "password", which answers hold by chance.
        let is_word = value.len() < 16 && value.bytes().all(|b| b.is_ascii_alphabetic());
        let (in_replies, in_errors) = if value.len() < 8 || is_word {
            let as_word = format!(r"(?-u:\b{{start-half}}){key}(?-u:\b{{end-half}})");
            (format!(r"Bearer {key}(?-u:\b)"), as_word)
        } else {
            (key.clone(), key)
        };
        let (in_replies, in_errors) = (Regex::new(&in_replies).ok()?, Regex::new(&in_errors).ok()?);
        Some(Self { value, in_replies, in_errors })
    }
}

/// Whether a variable's, header's or field's name says that its value is secret.
pub(super) fn names_a_secret(name: &str) -> bool {
    let last_word =
        regex!("(^|[_-])(?i:key|apikey|token|secret|password|passwd|authorization|credentials?)$");
    last_word.is_match(name) || regex!("[a-z](Key|Token|Secret|Password)$").is_match(name)
}

/// Replaces each secret among a request's `extra` fields, and returns those that it replaced.
pub(crate) fn redact_extra(extra: &mut Map<String, Value>) -> Vec<String> {
    fn visit(name: &str, value: &mut Value, found: &mut Vec<String>) {
        const SETTINGS: [&str; 5] =
            ["prompt_cache_key", "bos_token", "eos_token", "pad_token", "stop_token"];
        match value {
            Value::Object(fields) if name.ends_with("credentials") => {
                fields.values_mut().for_each(|field| visit(name, field, found));
            }
            Value::Object(fields) => fields.iter_mut().for_each(|(name, v)| visit(name, v, found)),
            Value::Array(items) => items.iter_mut().for_each(|item| visit(name, item, found)),
            Value::String(text)
                if (names_a_secret(name) && !SETTINGS.contains(&name))
                    || text.starts_with("sk-")
                    || text.starts_with("Bearer ")
                    || Url::parse(text).is_ok_and(|url| url.password().is_some()) =>
            {
                found.push(text.trim_start_matches("Bearer ").to_owned());
                *text = REDACTED.to_owned();
            }
            _ => {}
        }
    }
    let mut found = Vec::new();
    extra.iter_mut().for_each(|(name, value)| visit(name, value, &mut found));
    found
}

/// Whether a secret has been taken out of this.
pub(crate) fn is_redacted(stored: &impl serde::Serialize) -> bool {
    serde_json::to_string(stored).is_ok_and(|text| text.contains(REDACTED))
}

/// A server's address, without the parts of its path that are long enough to be a token.
pub(crate) fn redact_server(server: &str) -> String {
    let may_be_token = |part: &str| part.len() >= 16 || is_token(part);
    // The scheme, an empty part and the host come before the path.
    let parts = server.split('/').enumerate();
    let parts = parts.map(|(at, part)| if at > 2 && may_be_token(part) { REDACTED } else { part });
    parts.collect::<Vec<_>>().join("/")
}

/// Whether a part of a path looks random. A model's name, which replies repeat, does not.
pub(super) fn is_token(part: &str) -> bool {
    let is_random = |word: &str| {
        let has = |kind: fn(&u8) -> bool| word.as_bytes().iter().any(kind);
        let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
        word.len() >= 20 || (word.len() >= 10 && is_mixed)
    };
    part.starts_with("sk-") || part.split(['-', '_', '.']).any(is_random)
}

#[test]
fn a_gateways_credentials_and_a_url_with_a_password_are_secrets() {
    let mut extra = serde_json::json!({
        "vertex_credentials": {"value": "a"},
        "api_base": "https://me:b@llm.example/v1",
        "referer": "https://shop.example",
    });
    let found = redact_extra(extra.as_object_mut().unwrap());
    assert_eq!(found, ["a", "https://me:b@llm.example/v1"]);
}
