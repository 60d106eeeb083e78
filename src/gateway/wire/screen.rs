//! Keeping a request to the model and nothing more.
//!
//! Vendors also search the web, run code, fetch URLs and keep conversations, and the list grows. So
//! a tool passes only if its kind is known to run on the agent's side.

use serde_json::Value;

use super::AgentRequest;
use crate::provider::chat::Protocol;
use crate::provider::json::{items, string};

/// Fields that bring in a search, a server of tools or another model.
const HOSTED: [&str; 6] =
    ["web_search_options", "search_parameters", "plugins", "mcp_servers", "fallbacks", "models"];
/// Fields that make the reply depend on something that the vendor keeps.
const STATE: [&str; 11] = [
    "previous_response_id",
    "conversation",
    "prompt",
    "background",
    "container",
    "thread",
    "resumption",
    "cachedContent",
    "cached_content",
    "continuationToken",
    "continuation_token",
];
/// Fields in a message that point to something outside it.
const REFERENCES: [&str; 4] = ["file_id", "file_url", "fileData", "file_data"];
/// Fields that hold a function's arguments, result or schema, where any name may occur.
const DATA: [&str; 7] =
    ["input", "args", "arguments", "response", "parameters", "input_schema", "tools"];

/// What may be passed on.
#[derive(Debug, Default, PartialEq)]
pub(in crate::gateway) struct Screening {
    /// The names of the functions that the model is offered.
    pub functions: Vec<String>,
    /// The kinds of hosted tool that were taken out.
    pub removed: Vec<String>,
    /// What keeps the request from being sent at all.
    pub refused: Option<String>,
}

pub(in crate::gateway) fn screen(request: &mut AgentRequest) -> Screening {
    let (protocol, mut screening) = (request.protocol, Screening::default());
    let body = request.body.as_object_mut().expect("it is an object");
    let is_set = |value: &Value| !(value.is_null() || *value == false);
    for name in HOSTED {
        if body.shift_remove(name).is_some_and(|value| is_set(&value)) {
            screening.removed.push(name.to_owned());
        }
    }
    // Unless told not to, Responses keeps the user's code for a month.
    if protocol == Protocol::OpenaiResponses || body.contains_key("store") {
        body.insert("store".to_owned(), false.into());
    }
    let state = STATE.into_iter().find(|name| body.get(*name).is_some_and(is_set));
    screening.refused = state.map(str::to_owned);

    for (name, value) in body.iter_mut() {
        match name.as_str() {
            "tools" => screening.keep_local(protocol, value),
            "messages" | "input" | "contents" | "system" | "systemInstruction"
            | "system_instruction" => screening.visit(protocol, value),
            _ => {}
        }
    }
    // Without its search, the model's guess would be handed on as the search's result.
    if screening.functions.is_empty() && !screening.removed.is_empty() {
        screening.refused = screening.removed.drain(..).next();
    }
    screening
}

impl Screening {
    fn keep_local(&mut self, protocol: Protocol, tools: &mut Value) {
        match tools {
            Value::Array(tools) => tools.retain_mut(|tool| self.is_local(protocol, tool)),
            Value::Null => {}
            _ => self.refused = Some("tools that are no list".to_owned()),
        }
    }

    fn is_local(&mut self, protocol: Protocol, tool: &mut Value) -> bool {
        if protocol == Protocol::Gemini {
            let Some(kinds) = tool.as_object_mut() else { return false };
            kinds.retain(|kind, declared| {
                let is_local = ["functionDeclarations", "function_declarations"].contains(&&**kind);
                let names = items(declared).iter().map(|f| string(&f["name"]).to_owned());
                match is_local {
                    true => self.functions.extend(names),
                    false => self.removed.push(kind.clone()),
                }
                is_local
            });
            return !kinds.is_empty();
        }
        let kind = string(&tool["type"]).to_owned();
        let is_local = match (protocol, kind.as_str()) {
            (Protocol::OpenaiResponses, "namespace") => {
                self.keep_local(protocol, &mut tool["tools"]);
                return !items(&tool["tools"]).is_empty();
            }
            (Protocol::OpenaiResponses, "local_shell" | "apply_patch") => true,
            (Protocol::OpenaiResponses, "tool_search") => tool["execution"] == "client",
            (Protocol::OpenaiResponses, "shell") => tool["environment"]["type"] == "local",
            (Protocol::Anthropic, "" | "custom") => true,
            (Protocol::Anthropic, _) => {
                let local = ["bash_2", "text_editor_2", "memory_2", "computer_2"];
                local.iter().any(|start| kind.starts_with(start))
            }
            _ => kind == "function" || kind == "custom",
        };
        let name = [&tool["name"], &tool[&kind]["name"]].into_iter().find_map(Value::as_str);
        match is_local {
            true => self.functions.push(name.unwrap_or(&kind).to_owned()),
            false => self.removed.push(kind),
        }
        is_local
    }

    /// Looks through the messages, where tools may be declared too.
    fn visit(&mut self, protocol: Protocol, value: &mut Value) {
        if let Some(reference) = reference_in(value) {
            self.refused = Some(reference.to_owned());
        }
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.visit(protocol, item)),
            Value::Object(fields) => {
                for (name, value) in fields {
                    if name == "tools" {
                        self.keep_local(protocol, value);
                    } else if !DATA.contains(&name.as_str()) {
                        self.visit(protocol, value);
                    }
                }
            }
            _ => {}
        }
    }
}

/// What this part of a message asks the vendor to fetch or to run.
fn reference_in(part: &Value) -> Option<&str> {
    let fields = part.as_object()?;
    let kind = string(&part["type"]);
    let is_remote = |url: &Value| url.as_str().is_some_and(|url| !url.starts_with("data:"));
    // For OpenAI, `file_data` is the file itself.
    let points = |name: &&str| match &part[*name] {
        Value::String(_) => *name != "file_data",
        other => !other.is_null(),
    };
    let hosted = ["web_search_2", "web_fetch_2", "code_execution_2", "advisor_2", "mcp_toolset"];
    if kind == "item_reference" || (fields.len() == 1 && fields.contains_key("id")) {
        Some("item_reference")
    } else if is_remote(&part["url"]) || is_remote(&part["image_url"]) {
        // A citation only says where an earlier text came from.
        (!kind.contains("citation") && !kind.ends_with("_location")).then_some("a URL to fetch")
    } else if hosted.iter().any(|start| kind.starts_with(start)) {
        Some(kind)
    } else {
        REFERENCES.into_iter().find(points)
    }
}
