//! Reading and patching loose JSON, whose shape no vendor promises.

use regex::{Captures, regex};
use serde_json::{Map, Value};

/// Deep-merges as JSON Merge Patch does (RFC 7396): a null takes the field out.
pub(crate) fn merge(target: &mut Value, patch: &Map<String, Value>) {
    json_patch::merge(target, &patch.clone().into());
}

/// The items of an array; none for anything else.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The items of the array in an object's field; none for anything else.
pub(crate) fn items_in<'a>(object: &'a mut Value, field: &str) -> &'a mut [Value] {
    object.get_mut(field).and_then(Value::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
}

/// Takes fields out of an object, and leaves anything else as it is.
pub(crate) fn leave_out(object: &mut Value, is_unwanted: impl Fn(&str) -> bool) {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|name, _| !is_unwanted(name));
    }
}

/// The text of a string; empty for anything else.
pub(crate) fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Parses what a server sent. Python and JavaScript write half a surrogate pair where a text is
/// cut inside an emoji. That is valid JSON and was paid for, so it is read as U+FFFD.
pub(super) fn parse(text: &str) -> Option<Value> {
    let escape = regex!(r"(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.");
    let mend = |found: &Captures<'_>| found.get(1).map_or(&found[0], |_| r"\ufffd").to_owned();
    serde_json::from_str(text)
        .or_else(|_| serde_json::from_str(&escape.replace_all(text, mend)))
        .ok()
}

#[test]
fn half_a_surrogate_pair_is_a_replacement_character() {
    let parsed = parse(r#""\ud83d \ud83d\ude00 \\ud83d \uDE00""#);
    assert_eq!(parsed.unwrap(), "\u{fffd} \u{1f600} \\ud83d \u{fffd}");
}
