//! Bodies that real servers sent, from `$VULNEVAL_DATA/replies`.

use std::collections::BTreeSet;

use super::*;

/// File, HTTP status, and the outcome. For a reply: how it ended, whether the answer is in text or
/// in a call, and its input and output tokens. For an error: its fault and a word of its advice.
const EXPECTED: &str = "
anthropic/batch-results.jsonl 200 Complete text 20 5
anthropic/error-400-credit.json 400 StopRun spent;
anthropic/error-400-property-name.json 400 StopRun setting
anthropic/reasoning.json 200 Complete text 51 13
anthropic/structured.json 200 Complete text 181 12
anthropic/tool-call.json 200 Complete call 713 33
anthropic/truncated.json 200 Truncated text 29 64
azure/error-400-content-filter.json 400 Refused text 0 0
azure/error-429-rate-limit.json 429 RateLimited(None)
gemini/error-400-bad-key.json 400 StopRun MY_KEY
gemini/error-429-rate-limit.json 429 RateLimited(Some(48s))
gemini/filter.json 200 Refused text 14 0
gemini/structured-reasoning.json 200 Complete text 13 268
gemini/tool-call.json 200 Complete call 83 65
gemini/truncated-all-reasoning.json 200 Truncated empty 15 2
llama-cpp/chat-bad-key.json 401 StopRun MY_KEY
llama-cpp/chat-bad-request.json 400 FailCase
llama-cpp/chat-context-overflow.json 400 Refused text 0 0
llama-cpp/chat-json-object-ignored.json 200 Truncated text
llama-cpp/chat-json-schema.json 200 Complete text 147 101
llama-cpp/chat-model-loading.json 503 Transient(None)
llama-cpp/chat-tool-call.json 200 Complete call 366 128
llama-cpp/chat-tool-ignored.json 200 Truncated text
llama-cpp/chat-truncated.json 200 Truncated text 135 20
llama-cpp/messages-bad-key.json 401 StopRun MY_KEY
llama-cpp/messages-context-overflow.json 400 Refused text 0 0
llama-cpp/messages-output-config-ignored.json 200 Truncated text
llama-cpp/messages-success.json 200 Complete text 147 72
llama-cpp/messages-tool-use.json 200 Complete call 366 127
llama-cpp/messages-truncated.json 200 Truncated text 135 20
llama-cpp/responses-bad-key.json 401 StopRun MY_KEY
llama-cpp/responses-context-overflow.json 400 Refused text 0 0
llama-cpp/responses-function-call.json 200 Complete call 366 127
llama-cpp/responses-success.json 200 Complete text 147 101
llama-cpp/responses-text-format-ignored.json 200 Complete text
llama-cpp/responses-truncated.json 200 Complete text 135 20
openai-chat/deepseek-reasoning.json 200 Complete text 12 789
openai-chat/error-400-unsupported-parameter.json 400 StopRun setting
openai-chat/error-401-bad-key.json 401 StopRun [redacted]
openai-chat/error-404-model.json 404 StopRun model's
openai-chat/error-429-quota.json 429 StopRun spent;
openai-chat/groq-error-400-tool-use-failed.json 400 Malformed text 0 0
openai-chat/llamacpp-error-400-context.json 400 Refused text 0 0
openai-chat/mistral-reasoning.json 200 Complete text 664 747
openai-chat/openrouter-filter.json 200 Refused text 43 13
openai-chat/refusal.json 200 Refused text 64 13
openai-chat/structured.json 200 Complete text 92 15
openai-chat/tool-call.json 200 Complete call 150 23
openai-chat/truncated-all-reasoning.json 200 Truncated empty 13 50
openai-responses/batch-results.jsonl 200 Complete text 18 109
openai-responses/error-400-context.json 400 Refused text 0 0
openai-responses/refusal.json 200 Refused text 43 11
openai-responses/structured-reasoning.json 200 Complete text 45 752
openai-responses/tool-call.json 200 Complete call 68 95
openai-responses/truncated-all-reasoning.json 200 Truncated empty 16 0
openai-responses/xai-error-400-bad-key.json 400 StopRun MY_KEY
";

#[tokio::test]
#[ignore = "needs VULNEVAL_DATA"]
async fn shared_data_replies_each_get_their_status_or_fault() {
    let root = Path::new(&std::env::var_os("VULNEVAL_DATA").unwrap()).join("replies");
    let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let mut unlisted: BTreeSet<_> =
        files.filter(|f| f.is_file() && !f.ends_with("SOURCES.md")).collect();
    for row in EXPECTED.trim().lines() {
        let [file, status, expected @ ..] = &row.split(' ').collect::<Vec<_>>()[..] else {
            panic!()
        };
        assert!(unlisted.remove(&root.join(file)), "{file} is missing");
        let body = std::fs::read_to_string(root.join(file)).unwrap();
        let name = match file.split_once('/').unwrap() {
            ("llama-cpp", rest) if rest.starts_with("messages") => "anthropic",
            ("llama-cpp", rest) if rest.starts_with("responses") => "openai-responses",
            ("openai-chat", _) => "openai",
            (name, _) => name,
        };
        let rig = Rig::with_key(name, "invalid-key-12345").await;
        let result = if file.ends_with(".jsonl") {
            first_of_batch(&rig, body).await
        } else {
            rig.ask(raw(status.parse().unwrap(), body)).await
        };
        match result.map(|reply| decode(&reply)) {
            Ok(Content { text, calls, finish, usage, .. }) => {
                let place = match (text.is_empty(), calls.len()) {
                    (true, 0) => "empty",
                    (true, 1) => "call",
                    (false, 0) => "text",
                    _ => "both",
                };
                let Usage { input_tokens, output_tokens, .. } = usage.unwrap();
                let got = format!("{finish:?} {place} {input_tokens} {output_tokens}");
                let got: Vec<&str> = got.split(' ').take(expected.len()).collect();
                assert_eq!(got, *expected, "{file}");
            }
            Err(error) => {
                assert_eq!(format!("{:?}", error.fault), expected[0], "{file}");
                assert!(expected[1..].iter().all(|word| error.message.contains(word)), "{error}");
            }
        }
    }
    assert_eq!(unlisted, BTreeSet::new());
}

async fn first_of_batch(rig: &Rig, file: String) -> Result<Reply, ProviderError> {
    let lines = file.lines().count();
    let ended = json!({"status": "completed", "output_file_id": "f", "processing_status": "ended"});
    let state = Mock::given(wiremock::matchers::path_regex("/batches/b$"));
    state.respond_with(respond(200, &ended)).mount(&rig.server).await;
    Mock::given(any()).respond_with(raw(200, file)).mount(&rig.server).await;
    let state = rig.endpoint.batch.as_ref().unwrap().poll("b").await?;
    let BatchState::Ended(BatchEnd { mut results, problem: None, .. }) = state else {
        panic!("{state:?}")
    };
    assert_eq!(results.iter().filter(|(_, result)| result.is_ok()).count(), lines);
    results.remove(0).1
}
