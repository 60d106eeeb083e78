use serde_json::{Value, json};

use super::history::{self, Speaker};
use super::screen::screen;
use super::{AgentRequest, Settings, events};
use crate::provider::chat::{Protocol, Reply};
use crate::provider::stream::{Ending, Fold};

const CHAT: &str = "/v1/chat/completions";
const RESPONSES: &str = "/v1/responses";
const ANTHROPIC: &str = "/v1/messages";
const GEMINI: &str = "/v1beta/models/m:streamGenerateContent";

fn request(path: &str, mut body: Value) -> AgentRequest {
    if path != GEMINI {
        body["model"] = "m".into();
    }
    AgentRequest::parse(path, body.to_string().as_bytes()).unwrap()
}

#[test]
fn only_the_requests_of_a_conversation_are_read() {
    let others =
        ["/v1/files", "/v1/messages/batches", "/v1/messages/count_tokens", "/v1/embeddings"];
    for path in others.into_iter().chain(["/v1beta/models/m:countTokens", "/v1/responses/compact"])
    {
        assert!(AgentRequest::parse(path, br#"{"model": "m"}"#).is_none(), "{path}");
    }
    assert!(AgentRequest::parse(CHAT, b"[]").is_none());
    let gemini = request(GEMINI, json!({}));
    assert_eq!((&*gemini.model, gemini.is_streamed), ("m", true));
}

#[test]
fn hosted_and_unknown_tools_are_taken_out_wherever_they_are_declared() {
    let grouped =
        json!({"type": "namespace", "tools": [{"type": "custom", "name": "f"}, {"type": "mcp"}]});
    let chat = json!({"type": "function", "function": {"name": "f"}});
    let responses = json!({"type": "function", "name": "f"});
    let beside = |function: &Value, kind: &str| json!({"tools": [function, {"type": kind}]});
    let gemini = json!({"functionDeclarations": [{"name": "f"}], "google_search": {}});
    for (path, body, removed) in [
        (CHAT, json!({"tools": [chat], "web_search_options": {}}), "web_search_options"),
        (CHAT, beside(&chat, "openrouter:files"), "openrouter:files"),
        (RESPONSES, beside(&responses, "next_years_tool"), "next_years_tool"),
        (RESPONSES, beside(&responses, "shell"), "shell"),
        (RESPONSES, json!({"input": [{"type": "additional_tools", "tools": [grouped]}]}), "mcp"),
        (ANTHROPIC, beside(&json!({"name": "f"}), "web_search_20250305"), "web_search_20250305"),
        (ANTHROPIC, json!({"tools": [{"name": "f"}], "mcp_servers": [{}]}), "mcp_servers"),
        (GEMINI, json!({"tools": [gemini]}), "google_search"),
    ] {
        let mut request = request(path, body);
        let screening = screen(&mut request);
        assert_eq!((screening.functions, screening.refused), (vec!["f".to_owned()], None));
        assert_eq!(screening.removed, [removed]);
        assert!(!request.body.to_string().contains(removed), "{}", request.body);
    }
}

#[test]
fn a_request_for_a_search_or_for_something_kept_elsewhere_is_refused() {
    let says = |block: Value| json!([{"role": "user", "content": [block]}]);
    let document = json!({"source": {"type": "url", "url": "x", "title": ""}});
    for (path, body, cause) in [
        (GEMINI, json!({"tools": [{"googleSearch": {}}]}), "googleSearch"),
        (GEMINI, json!({"tools": {"googleSearch": {}}}), "tools that are no list"),
        (GEMINI, json!({"contents": [{"parts": [{"fileData": {"fileUri": "x"}}]}]}), "fileData"),
        (GEMINI, json!({"cachedContent": "x"}), "cachedContent"),
        (ANTHROPIC, json!({"tools": [{"type": "web_search_20250305"}]}), "web_search_20250305"),
        (ANTHROPIC, json!({"messages": says(document)}), "a URL to fetch"),
        (RESPONSES, json!({"previous_response_id": "x"}), "previous_response_id"),
        (RESPONSES, json!({"input": [{"id": "x"}]}), "item_reference"),
        (RESPONSES, json!({"input": says(json!({"file_url": "x"}))}), "file_url"),
        (CHAT, json!({"messages": says(json!({"image_url": {"url": "x"}}))}), "a URL to fetch"),
    ] {
        assert_eq!(screen(&mut request(path, body)).refused.as_deref(), Some(cause));
    }
}

#[test]
fn a_calls_arguments_and_inline_files_pass_as_they_are() {
    let data = json!({"url": "x", "file_id": "x", "tools": [{"type": "mcp"}]});
    let blocks =
        json!([{"type": "tool_use", "input": data}, {"image_url": "data:image/png;base64,"}]);
    let mut request = request(ANTHROPIC, json!({"messages": [{"content": blocks}]}));
    let before = request.body.clone();
    assert_eq!((screen(&mut request), request.body), (Default::default(), before));
}

#[test]
fn the_vendor_is_told_to_keep_nothing() {
    let mut request = request(RESPONSES, json!({"background": false}));
    assert_eq!((screen(&mut request).refused, &request.body["store"]), (None, &json!(false)));
}

#[test]
fn the_lower_limit_on_output_is_sent_and_bounds_the_bill() {
    let thinking = json!({"thinking": {"budget_tokens": 9000}});
    let snake_case = json!({"generation_config": {"max_output_tokens": 9000}});
    for (path, body, place, sent, billed) in [
        (RESPONSES, json!({}), "/max_output_tokens", 2000, 2000),
        (CHAT, json!({"max_tokens": 50, "n": 3}), "/max_completion_tokens", 50, 150),
        (CHAT, json!({"max_tokens": 50, "n": 3.0}), "/max_completion_tokens", 50, 150),
        (CHAT, json!({"max_tokens": -1}), "/max_completion_tokens", 2000, 2000),
        (ANTHROPIC, json!({"max_tokens": 128_000}), "/max_tokens", 2000, 2000),
        (ANTHROPIC, thinking, "/thinking/budget_tokens", 1999, 2000),
        (GEMINI, snake_case, "/generationConfig/maxOutputTokens", 2000, 2000),
    ] {
        let mut request = request(path, body);
        assert_eq!(request.limit_output(2000, "max_completion_tokens"), billed);
        assert_eq!(request.body.pointer(place), Some(&json!(sent)), "{}", request.body);
        assert!(!request.body.to_string().contains("9000"));
    }
}

#[test]
fn the_configs_settings_replace_the_agents() {
    let settings = Settings {
        temperature: Some(0.5),
        reasoning_effort: Some("high".into()),
        ..Settings::default()
    };
    let mut codex =
        request(RESPONSES, json!({"reasoning": {"effort": "low", "context": "all_turns"}}));
    codex.apply(&settings);
    assert_eq!(codex.body["reasoning"], json!({"effort": "high", "context": "all_turns"}));
    let mut gemini =
        request(GEMINI, json!({"generationConfig": {"thinkingConfig": {"thinkingBudget": 9}}}));
    gemini.apply(&settings);
    let expected = json!({"thinkingConfig": {"thinkingLevel": "HIGH"}, "temperature": 0.5});
    assert_eq!(gemini.body["generationConfig"], expected);
}

#[test]
fn a_reply_streams_back_as_it_was_and_reads_the_same_in_every_protocol() {
    let usage = json!({"input_tokens": 9, "output_tokens": 2});
    let function = json!({"name": "f", "arguments": r#"{"a":1}"#});
    let blocks = json!([
        {"type": "thinking", "thinking": "Hm", "signature": "s"},
        {"type": "text", "text": "Look"},
        {"type": "tool_use", "id": "c", "name": "f", "input": {"a": 1}},
    ]);
    let output = json!([
        {"type": "reasoning", "id": "r", "encrypted_content": "s"},
        {"type": "message", "id": "m", "content": [{"type": "output_text", "text": "Look"}]},
        {"type": "function_call", "id": "i", "call_id": "c", "name": "f", "arguments": r#"{"a":1}"#},
    ]);
    let message = json!({"role": "assistant", "content": "Look", "tool_calls": [{"id": "c", "type": "function", "function": function}]});
    let parts = json!([{"text": "Hm", "thought": true}, {"text": "Look"}, {"functionCall": {"name": "f", "args": {"a": 1}}, "thoughtSignature": "s"}]);
    let claude = json!({"content": blocks, "stop_reason": "tool_use", "stop_sequence": null, "usage": usage});
    let responses = json!({"status": "completed", "output": output, "usage": usage});
    let choice = json!({"index": 0, "message": message, "finish_reason": "tool_calls"});
    let chat = json!({"object": "chat.completion", "choices": [choice], "usage": usage});
    let gemini = json!({"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}]});
    for (protocol, body) in [
        (Protocol::Anthropic, claude),
        (Protocol::OpenaiResponses, responses),
        (Protocol::OpenaiChat, chat),
        (Protocol::Gemini, gemini),
    ] {
        let reply = Reply::new(protocol, 200, body.clone());
        let mut fold = Fold::new(protocol);
        fold.push(events::of(&reply).as_bytes());
        assert_eq!(fold.finish(), Ending::Body(body));
        let said = [(Speaker::Assistant, "Look".into()), (Speaker::Call, r#"f {"a":1}"#.into())];
        assert_eq!(history::of_reply(&reply), said, "{protocol:?}");
    }
}
