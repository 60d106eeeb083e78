//! Google's generateContent.

use serde_json::{Value, json};

use super::{arguments, instructions, items, questions, schema, set, string, tokens};
use crate::provider::Descriptor;
use crate::provider::chat::{Content, Finish, Output, Request, Schema, Usage};

pub(super) fn encode(descriptor: &Descriptor, request: &Request) -> Value {
    let Schema { name, description, .. } = &*request.schema;
    let parts: Value = questions(request).map(|text| json!({"text": text})).collect();
    let mut body = json!({"contents": [{"role": "user", "parts": parts}]});
    let system = instructions(request).map(|text| json!([{"text": text}]));
    set(&mut body, &["systemInstruction", "parts"], system);
    let mut config = json!({});
    match request.output.unwrap_or(Output::JsonSchema) {
        Output::JsonSchema => {
            config["responseMimeType"] = "application/json".into();
            config["responseJsonSchema"] = schema::strict(descriptor, request);
        }
        Output::Tool => {
            body["tools"] = json!([{"functionDeclarations": [{
                "name": name,
                "description": description,
                "parametersJsonSchema": schema::strict(descriptor, request),
            }]}]);
            body["toolConfig"]["functionCallingConfig"] =
                json!({"mode": "ANY", "allowedFunctionNames": [name]});
        }
        Output::Json => config["responseMimeType"] = "application/json".into(),
        Output::Text => {}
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
        | "ESCALATION" => Finish::Refused,
        "MALFORMED_FUNCTION_CALL" | "MALFORMED_RESPONSE" | "UNEXPECTED_TOOL_CALL" => {
            Finish::Malformed
        }
        _ => Finish::Complete,
    };
    let visible = || parts.iter().filter(|part| part["thought"] != true);
    let mut text: String = visible().map(|part| string(&part["text"])).collect();
    if text.is_empty() && matches!(finish, Finish::Refused | Finish::Malformed) {
        text = reason.to_owned();
    }
    let usage = &body["usageMetadata"];
    let reasoning_tokens = tokens(&usage["thoughtsTokenCount"]);
    Some(Content {
        text,
        calls: visible().filter_map(|part| arguments(&part["functionCall"]["args"])).collect(),
        finish,
        usage: usage["promptTokenCount"].as_u64().map(|input_tokens| Usage {
            input_tokens,
            cached_input_tokens: tokens(&usage["cachedContentTokenCount"]),
            output_tokens: tokens(&usage["candidatesTokenCount"]).saturating_add(reasoning_tokens),
            reasoning_tokens,
            ..Usage::default()
        }),
        model: body["modelVersion"].as_str().map(str::to_owned),
    })
}
