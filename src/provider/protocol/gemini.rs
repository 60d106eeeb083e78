//! Google's generateContent.

use serde_json::{Value, json};

use super::{call, dialogue, instructions, items, results, schema, set, string, tokens};
use crate::provider::Descriptor;
use crate::provider::chat::{Content, Finish, Message, Output, Request, Role, Schema, Turn, Usage};

/// The field of a continued reply that lists the `usageMetadata` of each request after the first.
pub(in crate::provider) const LATER_USAGE: &str = "continuationUsageMetadata";

pub(super) fn encode(descriptor: &Descriptor, request: &Request) -> Value {
    let messages: Vec<&Message> = dialogue(request).collect();
    let opening = messages.chunk_by(|a, b| a.role == b.role).map(|run| {
        let role = if run[0].role == Role::Assistant { "model" } else { "user" };
        let parts: Value = run.iter().map(|message| json!({"text": message.content})).collect();
        json!({"role": role, "parts": parts})
    });
    let contents: Value = opening.chain(request.turns.iter().flat_map(contents_of)).collect();
    let mut body = json!({"contents": contents});
    let system = instructions(request).map(|text| json!([{"text": text}]));
    set(&mut body, &["systemInstruction", "parts"], system);
    let mut config = json!({});
    match request.output.unwrap_or(Output::JsonSchema) {
        Output::JsonSchema => {
            config["responseMimeType"] = "application/json".into();
            config["responseJsonSchema"] = schema::strict(descriptor, request);
        }
        Output::Tool => {
            let declaration = declare(&request.schema, &schema::strict(descriptor, request));
            body["tools"] = json!([{"functionDeclarations": [declaration]}]);
            body["toolConfig"]["functionCallingConfig"] =
                json!({"mode": "ANY", "allowedFunctionNames": [request.schema.name]});
        }
        Output::Json => config["responseMimeType"] = "application/json".into(),
        Output::Text => {}
    }
    if !request.functions.is_empty() {
        let declarations: Value =
            request.functions.iter().map(|f| declare(f, &f.parameters)).collect();
        body["tools"] = json!([{"functionDeclarations": declarations}]);
        let mode = request.forbids_calls().then_some("NONE");
        set(&mut body, &["toolConfig", "functionCallingConfig", "mode"], mode);
    }
    let thinking = request.reasoning_effort.as_deref().map(|effort| match effort {
        "none" => json!({"thinkingBudget": 0}),
        level => json!({"thinkingLevel": level.to_uppercase()}),
    });
    set(&mut config, &["thinkingConfig"], thinking);
    set(&mut config, &["temperature"], request.temperature);
    set(&mut config, &["maxOutputTokens"], request.max_tokens);
    body["generationConfig"] = config;
    body
}

fn declare(Schema { name, description, .. }: &Schema, parameters: &Value) -> Value {
    json!({"name": name, "description": description, "parametersJsonSchema": parameters})
}

/// The model's parts, then one message that holds all the results.
fn contents_of(turn: &Turn) -> impl Iterator<Item = Value> {
    let said = &turn.reply.body["candidates"][0]["content"]["parts"];
    let results = results(turn).map(|(call, result)| {
        let field = if result.is_error { "error" } else { "output" };
        let mut response = json!({"name": call.name, "response": {field: result.text}});
        set(&mut response, &["id"], Some(call.id).filter(|id| !id.is_empty()));
        json!({"functionResponse": response})
    });
    // Gemini 3 refuses a text after the results, and takes one before them.
    let text = turn.follow_up.words().map(|text| json!({"text": text}));
    let parts: Value = text.into_iter().chain(results).collect();
    // A reply whose call was lost may be empty, and an empty message is refused.
    let has_said = items(said).iter().any(|part| part["text"] != "");
    let said = has_said.then(|| json!({"role": "model", "parts": said}));
    said.into_iter().chain([json!({"role": "user", "parts": parts})])
}

pub(super) fn read(body: &Value) -> Option<Content> {
    let candidate = &body["candidates"][0];
    let parts = items(&candidate["content"]["parts"]);
    let blocked = body["promptFeedback"]["blockReason"].as_str();
    let reason = blocked.unwrap_or(string(&candidate["finishReason"]));
    let finish = match reason {
        _ if blocked.is_some() => Finish::Refused,
        "" if parts.is_empty() => return None,
        "MAX_TOKENS" | "CONTINUATION" => Finish::Truncated,
        "SAFETY" | "RECITATION" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII" | "LANGUAGE"
        | "ESCALATION" | "MODEL_ARMOR" => Finish::Refused,
        "MALFORMED_FUNCTION_CALL"
        | "MALFORMED_RESPONSE"
        | "UNEXPECTED_TOOL_CALL"
        | "TOO_MANY_TOOL_CALLS"
        | "MISSING_THOUGHT_SIGNATURE" => Finish::Malformed,
        _ => Finish::Complete,
    };
    let visible = || parts.iter().filter(|part| part["thought"] != true);
    let mut text: String = visible().map(|part| string(&part["text"])).collect();
    if text.is_empty() && matches!(finish, Finish::Refused | Finish::Malformed) {
        text = reason.to_owned();
    }
    let remark = (reason == "CONTINUATION").then_some(
        "Gemini paused a long reply (CONTINUATION), and it was not resumed to its end; raise \
         `max_tokens`, or lower `reasoning_effort`",
    );
    let calls = visible().map(|part| &part["functionCall"]);
    Some(Content {
        text,
        calls: calls.filter_map(|c| call(&c["id"], &c["name"], &c["args"])).collect(),
        finish,
        remark,
        model: body["modelVersion"].as_str().map(str::to_owned),
        ..Content::default()
    })
}

/// The tokens of the request, and of any that continued its reply.
pub(super) fn usage(body: &Value) -> Option<Usage> {
    let all = [&body["usageMetadata"]].into_iter().chain(items(&body[LATER_USAGE]));
    let sum =
        |name: &str| all.clone().map(|usage| tokens(&usage[name])).fold(0, u64::saturating_add);
    let reasoning_tokens = sum("thoughtsTokenCount");
    all.clone().all(|usage| usage["promptTokenCount"].is_u64()).then(|| Usage {
        input_tokens: sum("promptTokenCount"),
        cached_input_tokens: sum("cachedContentTokenCount"),
        output_tokens: sum("candidatesTokenCount").saturating_add(reasoning_tokens),
        reasoning_tokens,
        ..Usage::default()
    })
}
