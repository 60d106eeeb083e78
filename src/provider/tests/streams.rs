//! The conformance suite for streams: each protocol, with reasoning, text and two calls.

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::*;
use crate::provider::chat::{CallResult, FollowUp, Protocol, Turn};
use crate::provider::stream::{Ending, Fold};

const STREAMING: [&str; 4] = ["openai", "openai-responses", "anthropic", "gemini"];

fn sse(events: &[Value]) -> String {
    let event = |data: &Value| match data["type"].as_str() {
        Some(name) => format!("event: {name}\r\ndata: {data}\r\n\r\n"),
        None => {
            format!(": still working\n\ndata: {}\n\n", data.as_str().unwrap_or(&data.to_string()))
        }
    };
    events.iter().map(event).collect()
}

fn chunk(delta: Value, reason: Option<&str>) -> Value {
    let choice = json!({"index": 0, "delta": delta, "finish_reason": reason});
    json!({"object": "chat.completion.chunk", "model": "m-1", "choices": [choice], "obfuscation": "x"})
}

/// One reply as a plain body, and as the events of a stream.
fn sample(provider: &str) -> (Value, Vec<Value>) {
    let (path, pattern) = (r#"{"path":"é.py"}"#, r#"{"pattern":"😀"}"#);
    let parsed = |text| serde_json::from_str::<Value>(text).unwrap();
    let mut whole = reply(provider, "", Finish::Complete);
    let events = match provider {
        "openai" => {
            let call = |id, name, arguments| json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}});
            let detail = |text| json!({"type": "reasoning.text", "index": 0, "text": text});
            let mut signed = detail("Let me → look");
            signed["signature"] = "sig".into();
            whole["choices"][0] = json!({"finish_reason": "tool_calls", "message": {
                "role": "assistant", "content": "Café “x”", "reasoning": "Let me → look",
                "reasoning_details": [signed],
                "tool_calls": [call("a", "read_file", path), call("b", "search", pattern)],
            }});
            let calls = |index: u32, mut piece: Value| {
                piece["index"] = index.into();
                chunk(json!({"tool_calls": [piece]}), None)
            };
            let more = |text| json!({"function": {"arguments": text}});
            let thought = |text| json!({"reasoning": text, "reasoning_details": [detail(text)]});
            let seal = json!({"type": "reasoning.text", "index": 0, "signature": "sig"});
            vec![
                json!({"model": "", "choices": []}),
                chunk(json!({"role": "assistant", "content": null}), None),
                chunk(thought("Let me "), None),
                chunk(thought("→ look"), None),
                chunk(json!({"reasoning_details": [seal], "content": "Café"}), None),
                chunk(json!({"content": " “x”", "reasoning": null}), None),
                calls(0, call("a", "read_file", "")),
                calls(1, call("b", "search", &pattern[..4])),
                calls(0, more(path)),
                calls(1, more(&pattern[4..])),
                chunk(json!({}), Some("tool_calls")),
                json!({"choices": [], "usage": whole["usage"]}),
                json!("[DONE]"),
            ]
        }
        "openai-responses" => {
            let call = |id, name, arguments| json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments});
            whole["output"] = json!([
                {"type": "reasoning", "id": "r", "summary": [], "encrypted_content": "whole"},
                {"type": "message", "content": [{"type": "output_text", "text": "Café “x”"}]},
                call("a", "read_file", path),
                call("b", "search", pattern),
            ]);
            let done = |at: usize| json!({"type": "response.output_item.done", "output_index": at, "item": whole["output"][at]});
            let mut bare = whole.clone();
            bare["output"] = json!([]);
            let added = json!({"type": "reasoning", "encrypted_content": "wh"});
            vec![
                json!({"type": "response.created", "response": {"status": "in_progress"}}),
                json!({"type": "response.output_item.added", "output_index": 0, "item": added}),
                done(0),
                json!({"type": "response.output_text.delta", "delta": "Café “x”"}),
                done(1),
                done(3),
                done(2),
                json!({"type": "response.completed", "response": bare}),
            ]
        }
        "anthropic" => {
            let call = |id, name, input| json!({"type": "tool_use", "id": id, "name": name, "input": input});
            whole["stop_reason"] = "tool_use".into();
            whole["content"] = json!([
                {"type": "thinking", "thinking": "Let me → look", "signature": "sig"},
                {"type": "text", "text": "Café “x”"},
                call("a", "read_file", parsed(path)),
                call("b", "list_files", json!({})),
            ]);
            let start = |at: u32, block| json!({"type": "content_block_start", "index": at, "content_block": block});
            let delta = |at: u32, kind: &str, field: &str, text: &str| json!({"type": "content_block_delta", "index": at, "delta": {"type": kind, field: text}});
            let usage =
                json!({"input_tokens": 70, "cache_read_input_tokens": 30, "output_tokens": 1});
            let message =
                json!({"model": "m-1", "content": [], "stop_reason": null, "usage": usage});
            let usage = json!({"input_tokens": null, "output_tokens": 50, "output_tokens_details": {"thinking_tokens": 20}});
            vec![
                json!({"type": "message_start", "message": message}),
                start(0, json!({"type": "thinking", "thinking": "", "signature": ""})),
                delta(0, "thinking_delta", "thinking", "Let me "),
                delta(0, "thinking_delta", "thinking", "→ look"),
                delta(0, "signature_delta", "signature", "sig"),
                json!({"type": "content_block_stop", "index": 0}),
                json!({"type": "ping"}),
                start(1, json!({"type": "text", "text": ""})),
                delta(1, "text_delta", "text", "Café “x”"),
                start(2, call("a", "read_file", json!({}))),
                delta(2, "input_json_delta", "partial_json", &path[..4]),
                delta(2, "input_json_delta", "partial_json", &path[4..]),
                start(3, call("b", "list_files", json!({}))),
                delta(3, "input_json_delta", "partial_json", ""),
                json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": usage}),
                json!({"type": "message_stop"}),
            ]
        }
        _ => {
            let first = json!({"functionCall": {"name": "read_file", "args": parsed(path)}, "thoughtSignature": "sig"});
            let second = json!({"functionCall": {"name": "search", "args": parsed(pattern)}});
            let sealed = json!({"text": "", "thoughtSignature": "end"});
            let thought = |text| json!({"text": text, "thought": true});
            whole["candidates"][0]["content"]["parts"] =
                json!([thought("Let me → look"), {"text": "Café “x”"}, first, second, sealed]);
            let event = |parts| json!({"candidates": [{"content": {"parts": parts}}], "usageMetadata": {"promptTokenCount": 100}});
            let mut last = whole.clone();
            last["candidates"][0]["content"]["parts"] = json!([sealed]);
            vec![
                event(json!([thought("Let me ")])),
                event(json!([thought("→ look"), {"text": "Café"}])),
                event(json!([{"text": " “x”"}, first, second])),
                last,
            ]
        }
    };
    (whole, events)
}

fn error_event(provider: &str) -> Value {
    match provider {
        "openai-responses" => json!({"type": "error", "code": "rate_limit", "message": "Busy"}),
        "anthropic" => {
            json!({"type": "error", "error": {"type": "rate_limit_error", "message": "Busy"}})
        }
        _ => json!({"error": {"code": 429, "message": "Busy"}}),
    }
}

fn fold<'a>(protocol: Protocol, pieces: impl IntoIterator<Item = &'a [u8]>) -> Ending {
    let mut fold = Fold::new(protocol);
    pieces.into_iter().for_each(|piece| fold.push(piece));
    fold.finish()
}

fn streamed(events: &[Value]) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_raw(sse(events), "text/event-stream; charset=utf-8")
}

fn asks_for_stream(request: &wiremock::Request) -> bool {
    let by_url = request.url.as_str().ends_with(":streamGenerateContent?alt=sse");
    by_url || request.body_json::<Value>().unwrap()["stream"] == true
}

#[tokio::test]
async fn a_streamed_and_a_plain_reply_give_the_same_answer_usage_and_next_request() {
    for name in STREAMING {
        let (rig, (whole, events)) = (Rig::new(name).await, sample(name));
        let told = async |response| {
            let reply = rig.ask(response).await.unwrap();
            assert!(asks_for_stream(&rig.received().await), "{name}");
            let results = vec![CallResult { text: "x".into(), is_error: false }; 2];
            let follow_up = FollowUp { results, ..FollowUp::default() };
            let turns = vec![Turn { reply: reply.clone(), follow_up }];
            let next = protocol::encode(&built_in(name), &Request { turns, ..request() });
            (decode(&reply), Bill::of(&reply), next)
        };
        let plain = told(respond(200, &whole)).await;
        assert_eq!((&*plain.0.text, plain.0.calls.len()), ("Café “x”", 2), "{name}");
        let Bill::Stated(usage) = plain.1 else { panic!("{name} states its usage") };
        assert_eq!((usage.input_tokens, usage.output_tokens), (100, 50));
        assert_eq!(told(streamed(&events)).await, plain, "{name}");
        // Whatever the server calls it.
        assert_eq!(told(raw(200, sse(&events))).await, plain, "{name}");
        let mislabelled = raw(200, "").set_body_raw(whole.to_string(), "text/event-stream");
        assert_eq!(told(mislabelled).await, plain, "{name}");
    }
}

#[test]
fn where_a_stream_is_split_makes_no_difference() {
    for name in STREAMING {
        let (protocol, (_, events)) = (built_in(name).wire(), sample(name));
        let failing = [&events[..2], &[error_event(name)], &events[2..]].concat();
        for events in [&events[..], &failing, &events[..2]] {
            let bytes = sse(events).into_bytes();
            let expected = fold(protocol, [&bytes[..]]);
            assert_eq!(fold(protocol, bytes.chunks(1)), expected, "{name}");
            for at in 0..bytes.len() {
                assert_eq!(fold(protocol, [&bytes[..at], &bytes[at..]]), expected, "{name} {at}");
            }
        }
    }
}

#[test]
fn a_stream_that_is_cut_at_any_byte_or_damaged_is_no_reply() {
    for name in STREAMING {
        let (protocol, (_, events)) = (built_in(name).wire(), sample(name));
        let text = sse(&events);
        for at in 0..text.trim_end().len() {
            let ending = fold(protocol, [&text.as_bytes()[..at]]);
            assert!(!matches!(ending, Ending::Body(_)), "{name} {at}");
        }
        assert!(matches!(fold(protocol, [text.trim_end().as_bytes()]), Ending::Body(_)));
        let damaged = text.replacen("Café", "Caf\"", 1);
        assert_eq!(fold(protocol, [damaged.as_bytes()]), Ending::Cut, "{name}");
    }
}

#[tokio::test]
async fn a_cut_or_an_error_midway_is_never_free() {
    for name in STREAMING {
        let (rig, (_, events)) = (Rig::new(name).await, sample(name));
        let cut = rig.ask(streamed(&events[..3])).await.unwrap_err();
        assert_eq!((cut.fault, *cut.bill), (Fault::Cut, Bill::Unknown), "{name}");
        let busy = rig.ask(streamed(&[&events[..3], &[error_event(name)]].concat())).await;
        let busy = busy.unwrap_err();
        assert_eq!((busy.fault, *busy.bill), (Fault::RateLimited(None), Bill::Unknown), "{name}");
        assert!(busy.message.contains("Busy"));
        let filter = json!({"error": {"code": "content_filter", "message": "No"}});
        let refusal = rig.ask(streamed(&[&events[..3], &[filter]].concat())).await.unwrap();
        assert_eq!((decode(&refusal).finish, Bill::of(&refusal)), (Finish::Refused, Bill::Unknown));
    }
}

#[tokio::test]
async fn a_server_that_refuses_to_stream_is_asked_without_from_then_on() {
    let half_ended = [chunk(json!({"content": "x"}), Some("stop"))];
    let (once, always) = ([true, false, false], [true; 3]);
    for (name, refusal, asked) in [
        ("openai", refusal("You must be verified to stream this model"), once),
        ("openai", respond(422, &json!({"detail": [{"loc": ["stream_options"]}]})), once),
        ("anthropic", respond(403, &said("Denied: InvokeModelWithResponseStream")), once),
        ("gemini", raw(404, "Not Found"), once),
        ("openai", streamed(&half_ended), once),
        ("openai", refusal("Bad upstream"), always),
    ] {
        let rig = Rig::new(name).await;
        let respond = move |request: &wiremock::Request| match asks_for_stream(request) {
            true => refusal.clone(),
            false => answer(name),
        };
        Mock::given(any()).respond_with(respond).mount(&rig.server).await;
        let mut last = None;
        for _ in 0..3 {
            last = rig.endpoint.provider.ask(&request()).await.ok();
        }
        let received = rig.server.received_requests().await.unwrap();
        assert_eq!(received.iter().map(asks_for_stream).take(3).collect::<Vec<_>>(), asked);
        assert_eq!(last.is_some(), !asked[2]);
    }
}

/// Asks a server that sends each event after a pause, and then keeps the connection open.
async fn ask_slowly(
    events: Vec<Value>,
    pause: Duration,
    timeout: Duration,
) -> Result<Reply, ProviderError> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, env) = (format!("http://{}", listener.local_addr().unwrap()), Env::default());
    tokio::spawn(async move {
        let (mut socket, _) = listener.accept().await.unwrap();
        socket.read_exact(&mut [0; 16]).await.unwrap();
        let _ =
            socket.write_all(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n").await;
        for event in events {
            tokio::time::sleep(pause).await;
            let _ = socket.write_all(sse(&[event]).as_bytes()).await;
        }
        std::future::pending::<()>().await;
    });
    let c = Connection { timeout, ..connection(Some(&url), &env) };
    built_in("openai").connect(&c).unwrap().provider.ask(&request()).await
}

#[tokio::test]
async fn the_timeout_is_on_silence() {
    let (events, millis) = (sample("openai").1, Duration::from_millis);
    let (slow, silent, endless) = tokio::join!(
        ask_slowly(events.clone(), millis(150), millis(1500)),
        ask_slowly(events[..3].to_vec(), millis(0), millis(200)),
        ask_slowly(vec![json!({}); 100_000], millis(5), millis(100)),
    );
    assert_eq!(outcome(&slow), Ok(Finish::Complete));
    for error in [silent, endless].map(Result::unwrap_err) {
        assert_eq!((error.fault, *error.bill), (Fault::TimedOut, Bill::Unknown));
    }
}

#[test]
fn calls_and_parts_are_told_apart_however_a_server_numbers_them() {
    let content_of = |deltas: Vec<Value>| {
        let mut events: Vec<Value> = deltas.into_iter().map(|delta| chunk(delta, None)).collect();
        let usage = json!({"x_groq": {"usage": {"prompt_tokens": 7}}});
        events.extend([chunk(json!({}), Some("stop")), usage, json!("[DONE]")]);
        let Ending::Body(body) = fold(Protocol::OpenaiChat, [sse(&events).as_bytes()]) else {
            panic!("it is whole")
        };
        decode(&Reply::new(Protocol::OpenaiChat, 200, body))
    };
    let piece = |index: Option<u64>, id: &str, name: &str, arguments: &str| {
        let function = json!({"name": name, "arguments": arguments});
        json!({"tool_calls": [{"index": index, "id": id, "function": function}]})
    };
    let (zero, one, huge) = (Some(0), Some(1), Some(u64::MAX));
    for deltas in [
        vec![piece(zero, "a", "f", "{}"), piece(zero, "b", "f", "["), piece(zero, "", "", "]")],
        vec![piece(None, "", "f", "{}"), piece(None, "", "f", "[]")],
        vec![piece(one, "a", "f", "{"), piece(one, "a", "f", "}"), piece(huge, "b", "f", "[]")],
        vec![piece(zero, "a", "", ""), piece(zero, "c", "f", "{}"), piece(None, "b", "f", "[]")],
    ] {
        let calls = content_of(deltas.clone()).calls;
        let calls: Vec<_> = calls.iter().map(|call| (&*call.name, &*call.arguments)).collect();
        assert_eq!(calls, [("f", "{}"), ("f", "[]")], "{deltas:?}");
    }
    let thinking = json!([{"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}]);
    let pieces = [json!(""), thinking.clone(), thinking, json!("Ye"), json!("s")];
    let content = content_of(pieces.map(|piece| json!({"content": piece})).to_vec());
    assert_eq!((&*content.text, content.usage.unwrap().input_tokens), ("Yes", 7));
}

#[test]
fn a_stream_is_held_to_the_size_of_a_reply() {
    let event = sse(&[chunk(json!({"content": "x".repeat(REPLY_LIMIT / 4)}), None)]);
    let mut fold = Fold::new(Protocol::OpenaiChat);
    (0..4).for_each(|_| fold.push(event.as_bytes()));
    assert!(fold.has_ended());
    assert_eq!(fold.finish(), Ending::TooLarge);
}
