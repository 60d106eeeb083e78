//! Fits an answer's schema to what a provider accepts, keeping the order of its properties.

use serde_json::{Map, Value};

use crate::provider::Descriptor;
use crate::provider::chat::Request;

/// The schema as strict modes want it: closed objects, every property required, no spaces in
/// names, and none of the keywords that this provider refuses.
pub(super) fn strict(descriptor: &Descriptor, request: &Request) -> Value {
    let mut schema = request.schema.parameters.clone();
    tighten(&mut schema, &descriptor.drop_schema_keywords);
    schema
}

/// The parameters of an OpenAI-style function, and whether they are strict. A schema that allows
/// more properties, as the `notebook` prompt's does, is sent unchanged to the providers that are
/// known to take it, so that the notebook's method is reproduced.
pub(super) fn for_function(descriptor: &Descriptor, request: &Request) -> (Value, bool) {
    let given = &request.schema.parameters;
    if descriptor.spaces_in_tool_fields && given["additionalProperties"] != false {
        (given.clone(), false)
    } else {
        (strict(descriptor, request), true)
    }
}

fn tighten(schema: &mut Value, refused: &[String]) {
    let Value::Object(keywords) = schema else { return };
    keywords.retain(|keyword, _| !refused.contains(keyword));
    for (keyword, inner) in keywords.iter_mut() {
        match (keyword.as_str(), inner) {
            ("items", items) => tighten(items, refused),
            ("anyOf" | "allOf", Value::Array(all)) => {
                all.iter_mut().for_each(|one| tighten(one, refused));
            }
            ("$defs" | "definitions", Value::Object(all)) => {
                all.values_mut().for_each(|one| tighten(one, refused));
            }
            _ => {}
        }
    }
    if let Some(Value::Object(properties)) = keywords.get_mut("properties") {
        let mut renamed = Map::new();
        for (name, mut property) in std::mem::take(properties) {
            tighten(&mut property, refused);
            renamed.insert(name.replace(' ', "_"), property);
        }
        let required = renamed.keys().cloned().collect();
        *properties = renamed;
        keywords.insert("required".to_owned(), required);
        keywords.insert("additionalProperties".to_owned(), false.into());
    }
}
