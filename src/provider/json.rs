//! Reading and patching loose JSON, whose shape no vendor promises.

use serde_json::{Map, Value};

/// Deep-merges as JSON Merge Patch does (RFC 7396): a null takes the field out.
pub(super) fn merge(target: &mut Value, patch: &Map<String, Value>) {
    let mut fields = match target.take() {
        Value::Object(fields) => fields,
        _ => Map::new(),
    };
    for (name, value) in patch {
        match value {
            Value::Null => drop(fields.shift_remove(name)),
            Value::Object(patch) => merge(fields.entry(name).or_insert(Value::Null), patch),
            _ => drop(fields.insert(name.clone(), value.clone())),
        }
    }
    *target = fields.into();
}

/// The items of an array; none for anything else.
pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The text of a string; empty for anything else.
pub(super) fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
