//! A JSON Schema of the user's own: reading it, and saying what a provider would refuse in it.

use std::path::Path;

use serde_json::{Map, Value};

use crate::disk::files;
use crate::error::{Error, Result, json_cause, unknown};
use crate::formats::yaml;
use crate::provider::chat::{Output, Schema};

const TYPES: [&str; 7] = ["object", "array", "string", "integer", "number", "boolean", "null"];
/// The keywords that hold schemas by name, and those that hold one schema or a list of them.
const BY_NAME: [&str; 3] = ["properties", "$defs", "definitions"];
const IN_PLACE: [&str; 4] = ["items", "anyOf", "oneOf", "allOf"];

/// The keywords that a built-in provider's strict mode refuses, by its vendor's documentation.
/// `None` for providers such as Ollama, which publish no such list.
fn refused_by(provider: &str) -> Option<&'static [&'static str]> {
    match provider {
        "openai" | "openai-responses" | "azure" => {
            Some(&["oneOf", "allOf", "not", "if", "dependentRequired", "dependentSchemas"])
        }
        "anthropic" => Some(&["oneOf", "not"]),
        _ => None,
    }
}

#[derive(Debug)]
pub(super) struct OwnSchema {
    /// Where it comes from, for messages.
    origin: String,
    root: Value,
}

impl OwnSchema {
    /// `given` is a schema, or the path of one.
    pub fn load(given: &Value, folder: &Path) -> Result<Self, String> {
        let own = match given {
            Value::String(name) => {
                let path = folder.join(name);
                let root = read(&path).map_err(|error| error.to_string())?;
                Self { origin: path.display().to_string(), root }
            }
            root => Self { origin: "the prompt's `schema`".to_owned(), root: root.clone() },
        };
        let says_what = ["type", "anyOf", "oneOf", "allOf", "enum", "$ref"];
        if !says_what.iter().any(|keyword| own.root.get(keyword).is_some()) {
            let example = r#"{"type": "object", "properties": {…}}"#;
            return Err(format!("{}: it has no `type`; a JSON Schema is {example}", own.origin));
        }
        own.first(|schema| own.mistake(schema)).map_or(Ok(own), Err)
    }

    /// The name is fixed, so that renaming the file costs no new recordings.
    pub fn schema(&self) -> Schema {
        let description = self.root["description"].as_str().unwrap_or("Give your answer.").into();
        Schema { name: "answer".to_owned(), description, parameters: self.root.clone() }
    }

    /// An error if the provider would refuse the schema, or a warning if it is sent changed.
    pub fn check_strict(&self, provider: &str, output: Output) -> Result<Option<String>> {
        let is_object = self.root["type"] == "object";
        let refused = refused_by(provider);
        let problem = match (output, refused) {
            (Output::Text, _) => return Ok(None),
            (Output::Tool, _) | (Output::Json | Output::JsonSchema, Some(_))
                if !is_object && (provider != "anthropic" || output == Output::Tool) =>
            {
                let wrapped = r#"{"type": "object", "properties": {"findings": …}}"#;
                Some(format!("{}: its top level is not an object, such as {wrapped}", self.origin))
            }
            (Output::Json, _) => return Ok(None),
            (_, Some(refused)) => self.first(|schema| too_loose(schema, refused)),
            (_, None) => None,
        };
        if let Some(problem) = problem {
            return Err(Error::input(format!(
                "{problem}, which {provider} refuses in strict mode; change the schema, or set \
                 `output: text` to describe it in a system message instead"
            )));
        }
        Ok(self.first(changed))
    }

    /// The first thing that `look` has to say of this schema or one inside it, after its place.
    fn first(&self, look: impl Fn(&Value) -> Option<String>) -> Option<String> {
        let mut waiting = vec![("#".to_owned(), &self.root)];
        while let Some((at, schema)) = waiting.pop() {
            if let Some(said) = look(schema) {
                return Some(format!("{}: at {at}, {said}", self.origin));
            }
            let start = waiting.len();
            for (keyword, value) in schema.as_object().into_iter().flatten() {
                let mut add = |step: String, inner| waiting.push((format!("{at}/{step}"), inner));
                match value {
                    Value::Object(named) if BY_NAME.contains(&keyword.as_str()) => {
                        named.iter().for_each(|(name, s)| add(format!("{keyword}/{name}"), s));
                    }
                    _ if !IN_PLACE.contains(&keyword.as_str()) => {}
                    Value::Array(list) => {
                        list.iter().enumerate().for_each(|(n, s)| add(format!("{keyword}/{n}"), s));
                    }
                    one => add(keyword.clone(), one),
                }
            }
            waiting[start..].reverse();
        }
        None
    }

    /// What makes one schema invalid.
    fn mistake(&self, schema: &Value) -> Option<String> {
        if !schema.is_object() && !schema.is_boolean() {
            return Some(r#"a schema is expected, such as {"type": "string"}"#.to_owned());
        }
        let types = schema.get("type").into_iter().flat_map(|one| match one {
            Value::Array(several) => several.as_slice(),
            one => std::slice::from_ref(one),
        });
        let mut types = types.map(|name| name.as_str().unwrap_or("null, without quotes"));
        if let Some(name) = types.find(|name| !TYPES.contains(name)) {
            return Some(unknown("type", name, TYPES));
        }
        if schema.get("properties").is_some_and(|properties| !properties.is_object()) {
            return Some("`properties` must map each field's name to its schema".to_owned());
        }
        if schema.get("required").is_some_and(|required| !required.is_array()) {
            return Some("`required` must be a list of the fields' names".to_owned());
        }
        if let Some(fields) = properties(schema)
            && let Some(name) = required(schema).find(|name| !fields.contains_key(*name))
        {
            return Some(unknown("required field", name, fields.keys()));
        }
        let target = schema["$ref"].as_str()?;
        let found = target.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer));
        found.is_none().then(|| format!("`$ref` points to {target:?}, which is not in this schema"))
    }
}

fn read(path: &Path) -> Result<Value> {
    if !path.exists() {
        return Err(Error::input(files::not_found(path)));
    }
    if yaml::has_ending(path) {
        return yaml::read(path);
    }
    serde_json::from_str(&files::read_text(path, files::MIB)?)
        .map_err(|error| Error::at(path, error.line(), json_cause(&error)))
}

fn properties(schema: &Value) -> Option<&Map<String, Value>> {
    schema["properties"].as_object()
}

fn required(schema: &Value) -> impl Iterator<Item = &str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// What a strict mode cannot enforce in one schema.
fn too_loose(schema: &Value, refused: &[&str]) -> Option<String> {
    if let Some(keyword) = refused.iter().find(|keyword| schema.get(keyword).is_some()) {
        Some(format!("it uses `{keyword}`"))
    } else if schema["type"] == "object" && properties(schema).is_none() {
        Some("an object does not list its `properties`".to_owned())
    } else if schema["type"] == "array" && schema.get("items").is_none() {
        Some("an array has no `items`".to_owned())
    } else {
        None
    }
}

/// How one schema is changed on its way to a strict mode, where that can change the answer.
fn changed(schema: &Value) -> Option<String> {
    properties(schema)?.keys().find_map(|name| {
        if name.contains(' ') {
            let sent = name.replace(' ', "_");
            Some(format!("{name:?} is sent as {sent:?}, since strict modes allow no space there"))
        } else if !required(schema).any(|required| required == name) {
            Some(format!(
                "{name:?} is optional, but strict modes require every field, so it is sent as \
                 required; list it under `required`, and let its type allow \"null\""
            ))
        } else {
            None
        }
    })
}
