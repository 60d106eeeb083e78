//! Understanding one JSON object as any of the three shapes of answer.

use serde_json::{Map, Value};

use crate::case::cwe::Cwe;
use crate::case::{Answer, Finding};
use crate::support::text;

pub(super) enum Parsed {
    Answer(Answer),
    /// Meant as an answer, but invalid or unclear.
    Broken,
    /// Some other JSON, such as an example of settings.
    Unrelated,
}

pub(super) fn read(json: &str) -> Parsed {
    let object = serde_json::from_str::<Map<String, Value>>(json).map(Fields::new);
    match object {
        Ok(fields) if fields.has("findings") || fields.has("vulnerability_found") => {
            fields.answer().map_or(Parsed::Broken, Parsed::Answer)
        }
        Err(_) if ["\"findings\"", "vulnerability"].iter().any(|mark| json.contains(mark)) => {
            Parsed::Broken
        }
        _ => Parsed::Unrelated,
    }
}

/// An object whose keys are in lower case, with underscores for spaces.
struct Fields(Map<String, Value>);

impl Fields {
    fn new(object: Map<String, Value>) -> Self {
        let plain = |key: String| key.trim().to_ascii_lowercase().replace(' ', "_");
        Self(object.into_iter().map(|(key, value)| (plain(key), value)).collect())
    }

    fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    fn answer(mut self) -> Option<Answer> {
        let found = match self.has("vulnerability_found") {
            true => Some(text::boolean(&self.text("vulnerability_found"))?),
            false => None,
        };
        match (self.0.remove("findings"), found) {
            (Some(Value::Array(items)), _) if found != Some(items.is_empty()) => {
                items.into_iter().map(listed).collect::<Option<_>>().map(Answer::answered)
            }
            (None, Some(found)) => Some(Answer::single(found, self.finding())),
            _ => None,
        }
    }

    fn finding(mut self) -> Finding {
        let cwes = self.text("cwe");
        let cwes = cwes.split([',', '\n']).filter_map(|cwe| {
            Cwe::parse(cwe).or_else(|| Cwe::parse(cwe.trim().split([':', ' ']).next()?))
        });
        Finding::from_fields(cwes, |key| self.text(key))
    }

    fn text(&mut self, key: &str) -> String {
        self.0.remove(key).map(as_text).unwrap_or_default()
    }
}

/// An item of `findings` must at least say which weakness it is.
fn listed(item: Value) -> Option<Finding> {
    let Value::Object(object) = item else { return None };
    let fields = Fields::new(object);
    (fields.has("vulnerability") || fields.has("cwe")).then(|| fields.finding())
}

fn as_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        Value::Null => String::new(),
        Value::Array(lines) => lines.into_iter().map(as_text).collect::<Vec<_>>().join("\n"),
        other => other.to_string(),
    }
}
