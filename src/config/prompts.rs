//! The `prompt` key: a name, a path, a mapping, or a list of any of them.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use super::Short;
use crate::strategy::prompt::PromptConfig;

#[derive(Debug, Clone)]
pub(crate) enum Prompts {
    One(PromptConfig),
    Several(Vec<Short<PromptConfig>>),
}

impl Prompts {
    pub fn list(&self) -> Vec<PromptConfig> {
        match self {
            Self::One(prompt) => vec![prompt.clone()],
            Self::Several(prompts) => prompts.iter().map(|prompt| prompt.0.clone()).collect(),
        }
    }
}

impl<'de> Deserialize<'de> for Prompts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyForm)
    }
}

struct AnyForm;

impl<'de> Visitor<'de> for AnyForm {
    type Value = Prompts;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a prompt's name or path, a mapping with `template`, or a list of these")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Prompts, E> {
        Ok(Prompts::One(text.to_owned().into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Prompts, A::Error> {
        PromptConfig::deserialize(MapAccessDeserializer::new(map)).map(Prompts::One)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Prompts, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(Prompts::Several)
    }
}

impl JsonSchema for Prompts {
    fn schema_name() -> Cow<'static, str> {
        "Prompts".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let one = generator.subschema_for::<Short<PromptConfig>>();
        json_schema!({"anyOf": [one, {"type": "array", "items": one}]})
    }
}
