//! Slips in a call that are the server's doing, or a habit from other tools, and so should not
//! count against the model. They are mended only after replies of the second edition: results enter
//! keys, so a conversation that was recorded without these mends must get the results that it got.

use serde_json::{Map, Value};

use super::functions::SCHEMAS;
use crate::provider::chat::{Call, Content, Finish};

/// Other tools' names for an argument, and ours.
const SYNONYMS: [(&[&str], &str); 4] = [
    (&["file_path", "filePath", "filepath", "file", "filename", "directory", "dir"], "path"),
    (&["line_start", "startLine", "start"], "start_line"),
    (&["line_end", "endLine", "end"], "end_line"),
    (&["query", "regex"], "pattern"),
];

/// A call as the model meant it, and the names of the arguments that its function does not have.
pub(super) fn mend(call: &Call) -> (Call, Vec<String>) {
    let mut call = Call { name: plain_name(&call.name).to_owned(), ..call.clone() };
    let schema = SCHEMAS.iter().find(|schema| schema.name.eq_ignore_ascii_case(&call.name));
    let Some(schema) = schema else { return (call, Vec::new()) };
    call.name.clone_from(&schema.name);
    // Some servers encode the arguments twice.
    let text = serde_json::from_str::<String>(&call.arguments).unwrap_or(call.arguments.clone());
    let Ok(mut arguments) = serde_json::from_str::<Map<String, Value>>(&text) else {
        return (call, Vec::new());
    };
    arguments.retain(|_, value| !value.is_null() && *value != "");

    let takes = |name: &str| schema.parameters["properties"].get(name).is_some();
    for (synonyms, name) in SYNONYMS {
        if takes(name) && !arguments.contains_key(name) {
            let value = synonyms.iter().find_map(|synonym| arguments.shift_remove(*synonym));
            arguments.extend(value.map(|value| (name.to_owned(), value)));
        }
    }
    if takes("start_line") {
        read_offset_and_limit(&mut arguments);
    }
    let unknown = arguments.keys().filter(|name| !takes(name)).cloned().collect();
    (Call { arguments: Value::Object(arguments).to_string(), ..call }, unknown)
}

/// Without gpt-oss's tokens after it, or a namespace such as `functions.` before it.
pub(super) fn plain_name(name: &str) -> &str {
    let name = name.split("<|").next().unwrap_or(name);
    name.rsplit(['.', ':']).next().unwrap_or(name).trim()
}

/// Coding agents read a file by its first line and a count of lines.
fn read_offset_and_limit(arguments: &mut Map<String, Value>) {
    let number = |value: &Value| value.as_u64().or_else(|| value.as_str()?.trim().parse().ok());
    if !arguments.contains_key("start_line")
        && let Some(offset) = arguments.shift_remove("offset")
    {
        arguments.insert("start_line".to_owned(), offset);
    }
    let first = arguments.get("start_line").and_then(number).unwrap_or(1).max(1);
    if !arguments.contains_key("end_line")
        && let Some(limit) = arguments.get("limit").and_then(number).filter(|limit| *limit > 0)
    {
        arguments.shift_remove("limit");
        arguments.insert("end_line".to_owned(), first.saturating_add(limit - 1).into());
    }
}

/// Whether a reply that holds neither a call nor an answer seems to have lost a call on its way: the
/// server announces one, rejects one, sends nothing at all, or leaves one unparsed in the text.
pub(super) fn has_lost_call(reply: &Content) -> bool {
    const MARKS: [&str; 6] =
        ["tool_call", "TOOL_CALLS", "tool▁call", "read_file", "list_files", "\"search\""];
    let looks_like_call = MARKS.iter().any(|mark| reply.text.contains(mark));
    match reply.finish {
        _ if !reply.calls.is_empty() => false,
        Finish::Malformed => true,
        Finish::Complete => reply.announces_call || reply.text.trim().is_empty() || looks_like_call,
        Finish::Truncated | Finish::Refused => false,
    }
}
