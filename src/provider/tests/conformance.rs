//! One suite that every protocol passes, against a mock server.

use std::io::{Read, Write};

use proptest::prelude::{Just, ProptestConfig, Strategy, prop, prop_oneof, proptest};

use super::*;
use crate::provider::chat::Protocol;

#[tokio::test]
async fn sends_each_output_mode_in_the_vendors_shape() {
    let mut sent = String::new();
    for name in PROVIDERS {
        let rig = Rig::new(name).await;
        for output in [Output::JsonSchema, Output::Tool, Output::Json, Output::Text] {
            let mut request = Request { output: Some(output), ..request() };
            if output == Output::Text {
                request.temperature = Some(0.5);
                request.reasoning_effort = Some("low".into());
                request.max_tokens = Some(99);
            }
            built_in(name).complete(&mut request, false);
            rig.send(&request, answer(name)).await.unwrap();
            let got = rig.received().await;
            let holds_key = |(_, value): &(_, &reqwest::header::HeaderValue)| {
                value.to_str().unwrap().contains(KEY)
            };
            let headers: Vec<_> = got.headers.iter().filter(holds_key).map(|h| h.0).collect();
            let body = String::from_utf8_lossy(&got.body);
            sent += &format!("{name} {output:?} {} {headers:?}\n{body}\n\n", got.url.path());
        }
    }
    insta::assert_snapshot!(sent);
}

#[test]
fn sends_worked_examples_in_order_with_the_vendors_roles() {
    let mut request = request();
    let example = [(Role::User, "example()"), (Role::Assistant, ANSWER)];
    let example = example.map(|(role, text)| Message { role, content: text.into() });
    request.messages.splice(1..1, example);
    for (name, field, text, roles) in [
        ("openai", "messages", "/content", &["system", "user", "assistant", "user"][..]),
        ("openai-responses", "input", "/content", &["user", "assistant", "user"]),
        ("anthropic", "messages", "/content", &["user", "assistant", "user"]),
        ("gemini", "contents", "/parts/0/text", &["user", "model", "user"]),
    ] {
        let body = protocol::encode(&built_in(name), &request);
        let sent = body[field].as_array().unwrap();
        assert_eq!(sent.iter().map(|m| m["role"].as_str().unwrap()).collect::<Vec<_>>(), roles);
        assert_eq!(sent[sent.len() - 2].pointer(text).unwrap(), ANSWER, "{name}");
    }
}

#[tokio::test]
async fn reads_text_finish_and_usage_and_leaves_reasoning_out() {
    let usage = Usage {
        input_tokens: 100,
        cached_input_tokens: 30,
        output_tokens: 50,
        reasoning_tokens: 20,
        ..Usage::default()
    };
    for name in PROVIDERS {
        let rig = Rig::new(name).await;
        for finish in [Finish::Complete, Finish::Truncated, Finish::Refused] {
            let got = rig.ask(respond(200, &reply(name, ANSWER, finish))).await.unwrap();
            let (text, model) = (ANSWER.into(), Some("m-1".into()));
            let expected =
                Content { text, finish, usage: Some(usage), model, ..Content::default() };
            assert_eq!(decode(&got), expected, "{name}");
        }
    }
}

#[tokio::test]
async fn reads_function_calls() {
    let (function, args) = (json!({"arguments": ANSWER}), json!({"findings": []}));
    let parts = json!([{"functionCall": {"args": args}}]);
    for (name, body) in [
        ("openai", json!({"choices": [{"message": {"tool_calls": [{"function": function}]}}]})),
        ("azure", json!({"choices": [{"message": {"function_call": function}}]})),
        ("openai-responses", json!({"output": [{"type": "function_call", "arguments": ANSWER}]})),
        ("anthropic", json!({"content": [{"type": "tool_use", "input": args}]})),
        ("gemini", json!({"candidates": [{"content": {"parts": parts}}]})),
    ] {
        let content = decode(&Rig::new(name).await.ask(respond(200, &body)).await.unwrap());
        let calls: Vec<&str> = content.calls.iter().map(|call| &*call.arguments).collect();
        assert_eq!((calls, content.usage), (vec![ANSWER], None), "{name}");
    }
}

#[tokio::test]
async fn reads_each_vendors_own_endings() {
    let chat =
        |reason| json!({"choices": [{"finish_reason": reason, "message": {"content": "x"}}]});
    let gemini = |reason| json!({"candidates": [{"finishReason": reason}]});
    let claude = |reason| json!({"content": [], "stop_reason": reason});
    let failed =
        |code| json!({"status": "failed", "output": [], "error": {"code": code, "message": "no"}});
    let at_limit = |text| {
        let mut body = reply("openai-responses", text, Finish::Complete);
        body["max_output_tokens"] = 50.into();
        body
    };
    let again = Err(Fault::Transient(None));
    for (name, body, expected) in [
        ("mistral", chat("model_length"), Ok(Finish::Truncated)),
        ("together", chat("eos"), Ok(Finish::Complete)),
        ("openai", chat("refusal"), Ok(Finish::Refused)),
        ("openrouter", chat("error"), again),
        ("deepseek", chat("insufficient_system_resource"), again),
        ("openai-responses", at_limit("{\"findings"), Ok(Finish::Truncated)),
        ("openai-responses", at_limit(ANSWER), Ok(Finish::Complete)),
        ("openai-responses", failed("server_error"), again),
        ("openai-responses", failed("rate_limit_exceeded"), Err(Fault::RateLimited(None))),
        ("openai-responses", failed("invalid_prompt"), Ok(Finish::Refused)),
        ("openai-responses", json!({"status": "queued", "output": []}), again),
        ("anthropic", claude("refusal"), Ok(Finish::Refused)),
        ("anthropic", claude("model_context_window_exceeded"), Ok(Finish::Truncated)),
        ("anthropic", claude("schema_enforcement_failed"), Ok(Finish::Malformed)),
        ("gemini", json!({"promptFeedback": {"blockReason": "OTHER"}}), Ok(Finish::Refused)),
        ("gemini", gemini("MALFORMED_FUNCTION_CALL"), Ok(Finish::Malformed)),
        ("gemini", gemini("MODEL_ARMOR"), Ok(Finish::Refused)),
        ("gemini", gemini("PUP_LIMITED_DISABLED"), Err(Fault::StopRun)),
    ] {
        let result = Rig::new(name).await.ask(respond(200, &body)).await;
        assert_eq!(outcome(&result), expected, "{name}: {body}");
    }
}

#[test]
fn reasoning_is_the_answer_only_if_it_is_all_there_is_and_commentary_never() {
    let thought = |text: &str| {
        let message = json!({"content": null, "reasoning": text});
        (Protocol::OpenaiChat, json!({"choices": [{"finish_reason": "stop", "message": message}]}))
    };
    let said = |messages: &[(&str, &str)]| {
        let message = |(phase, text): &(&str, &str)| {
            let content = json!([{"type": "output_text", "text": text}]);
            json!({"type": "message", "phase": phase, "content": content})
        };
        let output: Value = messages.iter().map(message).collect();
        (Protocol::OpenaiResponses, json!({"status": "completed", "output": output}))
    };
    let (draft, fenced) = (format!("Perhaps {ANSWER}?"), format!("```json\n{ANSWER}\n```"));
    let paused = json!({"candidates": [{"finishReason": "CONTINUATION"}]});
    let mut unsaid = said(&[]);
    unsaid.1["output"] = json!([{"type": "reasoning", "content": [{"text": ANSWER}]}]);
    for ((protocol, body), text, finish) in [
        (unsaid, ANSWER, Finish::Malformed),
        (said(&[("commentary", ANSWER), ("final_answer", "\n")]), ANSWER, Finish::Malformed),
        (thought(ANSWER), ANSWER, Finish::Complete),
        (thought(&fenced), &fenced, Finish::Complete),
        (thought(&draft), &draft, Finish::Malformed),
        (said(&[("commentary", ANSWER)]), ANSWER, Finish::Malformed),
        (said(&[("commentary", ANSWER), ("final_answer", "Hm.")]), "Hm.", Finish::Complete),
        ((Protocol::Gemini, paused), "", Finish::Truncated),
    ] {
        let content = decode(&Reply { protocol, body, ..Reply::text("") });
        assert_eq!((&*content.text, content.finish), (text, finish));
        assert_eq!(content.remark.is_some(), finish != Finish::Complete);
    }
}

#[test]
fn counts_each_vendors_tokens_once() {
    let usage = |protocol, name, usage: Value| {
        let mut body = reply(name, "", Finish::Complete);
        body["usage"] = usage;
        decode(&Reply::new(protocol, 200, body)).usage.unwrap()
    };
    let chat = |counts| usage(Protocol::OpenaiChat, "openai", counts);
    let xai = chat(json!({
        "prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 22,
        "completion_tokens_details": {"reasoning_tokens": 7},
    }));
    assert_eq!((xai.output_tokens, xai.reasoning_tokens), (12, 7));
    let deepseek = chat(json!({"prompt_tokens": 10, "prompt_cache_hit_tokens": 4}));
    assert_eq!(deepseek.cached_input_tokens, 4);
    for (is_byok, cost) in [(false, 0.25), (true, 2.25)] {
        let upstream = json!({"upstream_inference_cost": 2});
        let counts =
            json!({"prompt_tokens": 1, "cost": 0.25, "is_byok": is_byok, "cost_details": upstream});
        assert_eq!(chat(counts).cost_usd, Some(cost));
    }
    let counts =
        json!({"input_tokens": 1, "cache_read_input_tokens": 2, "cache_creation_input_tokens": 4});
    let claude = usage(Protocol::Anthropic, "anthropic", counts);
    assert_eq!((claude.input_tokens, claude.cache_write_tokens), (7, 4));
}

#[tokio::test]
async fn classes_errors_by_status_and_body() {
    let coded = |code: &str| json!({"error": {"message": "no", "code": code}});
    let quota = |id: &str, value: &str| {
        let details = json!([{"violations": [{"quotaId": id, "quotaValue": value}]}]);
        json!({"error": {"message": "You exceeded your current quota", "details": details}})
    };
    let detailed = |code: &str| json!({"error": {"details": {"error_code": code}}});
    let odd_seed = json!({"detail": [{"loc": ["seed"], "msg": "odd", "input": "api_key"}]});
    let no_room = "maximum context length is 9 tokens. However, you requested 10 tokens (8 in the \
                   messages, 2 in the completion)";
    let (stop, fail) = (Err(Fault::StopRun), Err(Fault::FailCase));
    let (again, slow) = (Err(Fault::Transient(None)), Err(Fault::RateLimited(None)));
    let recorded = Ok(Finish::Refused);
    let cases = [
        (401, said("who?"), stop, "Check the key in MY_KEY"),
        (403, said("not for you"), stop, "not for you"),
        (404, said("no such thing"), stop, "model's id"),
        (400, said("x/y is not a valid model ID"), stop, "model's id"),
        (400, said("`temperature` is deprecated for this model"), stop, "remove the setting"),
        (400, said("max_tokens is too large: 100000"), stop, "remove the setting"),
        (400, said("smol does not support tools"), stop, "output"),
        (422, odd_seed, stop, "extra"),
        (500, said("tools param requires --jinja flag"), stop, "--jinja"),
        (402, said("pay"), stop, "credit"),
        (400, said("You have reached your specified API usage limits."), stop, "credit"),
        (429, json!({"error": {"type": "billing_not_active"}}), stop, "credit"),
        (429, detailed("enforced_spend_limit_reached"), stop, "credit"),
        (429, quota("RequestsPerDayPerProject", "20"), stop, "credit"),
        (400, coded("cyber_policy"), stop, "security prompts"),
        (429, coded("cyber_policy"), stop, "security prompts"),
        (403, detailed("organization_on_hold"), stop, "restricted"),
        (200, coded("misalignment_policy_violation"), recorded, ""),
        (403, coded("misalignment_policy_violation"), recorded, ""),
        (400, said(no_room), fail, "Lower max_tokens"),
        (429, said("Rate limit reached. Add a payment method under billing."), slow, ""),
        (429, quota("InputTokensPerModelPerMinute", "1000"), slow, ""),
        (429, quota("InputTokensPerModelPerMinute", "1"), fail, "larger than"),
        (429, said("Request too large for m on tokens per min"), fail, "larger than"),
        (413, coded("rate_limit_exceeded"), fail, "larger than"),
        (400, said("input length and `max_tokens` exceed context limit"), fail, "Lower max_tokens"),
        (400, said("something odd"), fail, "something odd"),
        (400, said("error parsing tool call"), fail, "parsing"),
        (400, json!({"input": "prompt is too long"}), fail, "input"),
        (403, said("Your account was flagged"), stop, "flagged"),
        (200, said("the output broke the schema"), again, "schema"),
        (408, said("slow"), again, ""),
        (409, said("busy"), again, ""),
        (500, said("prompt is too long, maybe"), again, ""),
        (502, json!("<html>Bad gateway</html>"), again, "Bad gateway"),
        (529, said("Overloaded"), again, ""),
        (400, said("prompt is too long: 9 tokens > 8 maximum"), recorded, "too long"),
        (400, said("This model's maximum context length is 8192 tokens."), recorded, "8192"),
        (400, said("The input token count (9) exceeds the maximum"), recorded, "count"),
        (400, said("Output blocked by content filtering policy"), recorded, "blocked"),
        (413, json!("<html>Too large</html>"), recorded, "Too large"),
        (403, json!({"error": {"message": "no", "metadata": {"reasons": ["x"]}}}), recorded, "no"),
        (200, said("upstream fell over"), again, "fell over"),
        (200, json!({"error": {"code": 429, "message": "busy"}}), slow, "busy"),
        (200, json!({"error": {"code": 402, "message": "pay"}}), stop, "credit"),
        (200, coded("insufficient_quota"), stop, "credit"),
    ];
    for name in PROVIDERS {
        let rig = Rig::new(name).await;
        for (status, body, expected, words) in &cases {
            let result = rig.ask(respond(*status, body)).await;
            assert_eq!(outcome(&result), *expected, "{name}: {status} {body}");
            let shown = result.map_or_else(|error| error.message, |reply| decode(&reply).text);
            assert!(shown.contains(words), "{name}: {shown}");
        }
    }
}

#[tokio::test]
async fn heeds_what_the_headers_say_about_retrying() {
    let wait = |ms| Some(Duration::from_millis(ms));
    let limited = |ms| Fault::RateLimited(wait(ms));
    for name in PROVIDERS {
        let rig = Rig::new(name).await;
        for (status, headers, expected) in [
            (429, &[("retry-after", "2")][..], limited(2000)),
            (429, &[("retry-after", "0.25")], limited(250)),
            (429, &[("retry-after", "2"), ("retry-after-ms", "125")], limited(125)),
            (429, &[("retry-after", "1"), ("retry-after-ms", "0")], limited(1000)),
            (429, &[("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT")], limited(0)),
            (429, &[("retry-after", "-1")], Fault::RateLimited(None)),
            (429, &[("retry-after", "1e999")], Fault::RateLimited(None)),
            (402, &[("retry-after", "3")], limited(3000)),
            (503, &[("retry-after", "3")], Fault::Transient(wait(3000))),
            (503, &[("x-should-retry", "false")], Fault::FailCase),
            (400, &[("x-should-retry", "true")], Fault::Transient(None)),
        ] {
            let response =
                headers.iter().fold(raw(status, ""), |r, (k, v)| r.insert_header(*k, *v));
            assert_eq!(outcome(&rig.ask(response).await), Err(expected), "{name}: {headers:?}");
        }
    }
    let mut head = classify::Head::default();
    head.headers.insert("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT".parse().unwrap());
    assert_eq!(head.retry_after("1994-11-06T08:49:00Z".parse().unwrap()), wait(37_000));
}

#[tokio::test]
async fn a_200_that_is_no_reply_is_never_one() {
    for name in PROVIDERS {
        let rig = Rig::new(name).await;
        let whole = reply(name, ANSWER, Finish::Complete).to_string();
        let beside = |field: &str| format!("{{{field},{}", &whole[1..]);
        let other = reply(if name == "gemini" { "openai" } else { "gemini" }, "", Finish::Complete);
        let hollow = r#"{"choices":[{}],"output":[],"content":[],"candidates":[]}"#;
        let deep = format!(r#""deep":{}{}"#, "[".repeat(126), "]".repeat(126));
        for (body, fault) in [
            (String::new(), Fault::Cut),
            (whole[..whole.len() / 2].into(), Fault::Cut),
            ("<html>Sign in</html>".into(), Fault::Transient(None)),
            ("null".into(), Fault::Transient(None)),
            (hollow.into(), Fault::Transient(None)),
            (other.to_string(), Fault::Transient(None)),
            (beside(r#""object":"error""#), Fault::Transient(None)),
            (beside(&deep), Fault::Transient(None)),
            (whole.clone() + &" ".repeat(REPLY_LIMIT), Fault::FailCase),
        ] {
            let shown = crate::text::shorten(&body, 80).into_owned();
            assert_eq!(outcome(&rig.ask(raw(200, body)).await), Err(fault), "{name}: {shown}");
        }
    }
}

#[tokio::test]
async fn tells_a_request_that_was_never_sent_from_one_that_was_cut() {
    // Bound but not listening, so the port is ours and refuses.
    let dead = tokio::net::TcpSocket::new_v4().unwrap();
    dead.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}", dead.local_addr().unwrap());
    let result = endpoint("openai", &url, KEY).provider.ask(&request()).await;
    assert_eq!(outcome(&result), Err(Fault::Unreachable));

    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut socket, _) = listener.accept().unwrap();
        socket.read_exact(&mut [0; 16]).unwrap();
        socket.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{}").unwrap();
    });
    let result = endpoint("openai", &url, KEY).provider.ask(&request()).await;
    assert_eq!(outcome(&result), Err(Fault::Cut));

    let (server, env) = (MockServer::start().await, Env::default());
    let (url, timeout) = (server.uri(), Duration::from_millis(100));
    let c = Connection { timeout, ..connection(Some(&url), &env) };
    let rig = Rig { endpoint: built_in("openai").connect(&c).unwrap(), server };
    let error = rig.ask(answer("openai").set_delay(Duration::from_secs(30))).await.unwrap_err();
    assert_eq!(error.fault, Fault::TimedOut);
    assert!(error.message.contains("raise timeout"), "{error}");
}

/// JSON made of the names and values that the readers look for, in any arrangement.
fn muddled_json() -> impl Strategy<Value = Value> {
    let names = "choices message content tool_calls function arguments finish_reason usage output \
        type text status candidates parts usageMetadata error details code prompt_tokens \
        completion_tokens input_tokens cache_read_input_tokens";
    let name = || prop::sample::select(names.split(' ').map(String::from).collect::<Vec<_>>());
    let leaf = prop_oneof![Just(json!(null)), Just(json!(u64::MAX)), name().prop_map(Value::from)];
    leaf.prop_recursive(5, 200, 12, move |inner| {
        let fields = prop::collection::vec((name(), inner.clone()), 0..12);
        let list = prop::collection::vec(inner, 0..3);
        prop_oneof![list.prop_map(Value::from), fields.prop_map(Value::from_iter)]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_body_decodes_and_only_a_readable_one_passes_for_a_reply(body in muddled_json()) {
        use Protocol::*;
        let head = classify::Head { status: 200, ..Default::default() };
        for protocol in [OpenaiChat, OpenaiResponses, Anthropic, Gemini, Plain] {
            let reply = |status| Reply::new(protocol, status, body.clone());
            assert_ne!(decode(&reply(400)).finish, Finish::Complete);
            let passes = classify::failure(protocol, &head, &body, 0).is_none();
            assert!(!(passes && decode(&reply(200)).finish == Finish::Malformed));
        }
    }
}
