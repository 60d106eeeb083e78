//! Our own format, which commands print and providers written in Rust build.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::provider::Descriptor;
use crate::provider::chat::{Content, Finish, Protocol, Reply, Request, Usage};

/// The fields that a command may print. Parsing into it reports a misspelt or mistyped one.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "it only checks the shape")]
struct Envelope {
    text: String,
    #[serde(default)]
    finish: Finish,
    usage: Option<Usage>,
    model: Option<String>,
}

impl Reply {
    /// A finished reply. The verdict is read from the text, such as `{"findings": []}`.
    pub fn text(text: impl Into<String>) -> Self {
        plain(json!({"text": text.into()}))
    }

    /// The model or scanner declined this case for good, in these words.
    pub fn refused(words: impl Into<String>) -> Self {
        plain(json!({"text": words.into(), "finish": Finish::Refused}))
    }

    /// The reply ran out of tokens after this text.
    pub fn truncated(text: impl Into<String>) -> Self {
        plain(json!({"text": text.into(), "finish": Finish::Truncated}))
    }

    /// States the tokens that a reply made by one of the functions above used, so that it can be
    /// priced. A vendor's own reply keeps the counts that it came with.
    #[must_use]
    pub fn with_usage(mut self, input_tokens: u64, output_tokens: u64) -> Self {
        if self.protocol == Protocol::Plain && self.body.is_object() {
            self.body["usage"] =
                json!({"input_tokens": input_tokens, "output_tokens": output_tokens});
        }
        self
    }
}

pub(in crate::provider) fn plain(body: Value) -> Reply {
    Reply::new(Protocol::Plain, 200, body)
}

/// The request as it is. `extra` stays in a field of its own, for the command's settings.
pub(super) fn encode(descriptor: &Descriptor, request: &Request) -> Value {
    let mut body = json!(request);
    body["extra"] = json!({});
    descriptor.add_extra(&mut body["extra"], &request.extra);
    body
}

/// The reply in what a command printed: an envelope, or the answer itself.
pub(in crate::provider) fn from_output(printed: &str) -> Result<Reply, String> {
    let printed = printed.trim();
    let body: Value = serde_json::from_str(printed).map_err(|e| format!("not JSON: {e}"))?;
    if !body.is_object() {
        Err("not a JSON object".to_owned())
    } else if !body["error"].is_null() {
        Err("it holds an error".to_owned())
    } else if body.get("text").is_some() || body.get("finish").is_some() {
        Envelope::deserialize(&body).map_err(|e| e.to_string())?;
        Ok(plain(body))
    } else {
        Ok(Reply::text(printed))
    }
}

pub(super) fn read(body: &Value) -> Option<Content> {
    Some(Content {
        text: body["text"].as_str()?.to_owned(),
        diff: body["diff"].as_str().unwrap_or_default().to_owned(),
        finish: Finish::deserialize(&body["finish"]).unwrap_or_default(),
        model: body["model"].as_str().map(str::to_owned),
        ..Content::default()
    })
}

/// `None` where the counts go by names that we do not know: they are then unknown, and not zero.
pub(super) fn usage(stated: &Value) -> Option<Usage> {
    let mut counts = stated.as_object()?.clone();
    counts.retain(|_, count| !count.is_null());
    let usage = Usage::deserialize(Value::Object(counts)).ok()?;
    let cost_usd = usage.cost_usd.filter(|usd| *usd >= 0.0);
    let is_understood = usage.has_tokens() || cost_usd.is_some() || stated["input_tokens"] == 0;
    is_understood.then_some(Usage { cost_usd, ..usage })
}
