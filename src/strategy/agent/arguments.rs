//! The arguments of a call, read as models really write them. An error is for the model to read.

use serde_json::{Map, Value};

pub(super) struct Arguments(Map<String, Value>);

impl Arguments {
    pub fn parse(json: &str) -> Result<Self, String> {
        if json.trim().is_empty() {
            return Ok(Self(Map::new()));
        }
        let fields: Option<Map<String, Value>> = serde_json::from_str(json)
            .map_err(|_| "the arguments are not a JSON object.".to_owned())?;
        Ok(Self(fields.unwrap_or_default()))
    }

    /// Models fill the arguments that they do not need with null or an empty string.
    fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name).filter(|value| !value.is_null() && *value != "")
    }

    pub fn text(&self, name: &str) -> Result<Option<&str>, String> {
        let wrong = || format!("`{name}` must be a string.");
        self.get(name).map(|value| value.as_str().ok_or_else(wrong)).transpose()
    }

    pub fn required_text(&self, name: &str) -> Result<&str, String> {
        self.text(name)?.ok_or_else(|| format!("`{name}` is required."))
    }

    /// Reads `7`, `7.0` and `"7"`. Zero and -1 are how models say "no limit", so they are `None`.
    pub fn number(&self, name: &str) -> Result<Option<usize>, String> {
        let Some(value) = self.get(name) else { return Ok(None) };
        match value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()) {
            Some(number) if number >= -1.0 && number.fract() == 0.0 => {
                Ok((number >= 1.0).then_some(number as u32 as usize))
            }
            _ => Err(format!("`{name}` must be a positive whole number.")),
        }
    }
}
