//! Each model gets a request that it accepts, and a server's quirk is not held against it.

use super::*;
use crate::provider::chat::{CallResult, FollowUp, Protocol, Turn};
use crate::provider::stream::{Ending, Fold};

/// The bodies that a server got in one attempt, and the attempt's result.
async fn attempt(
    descriptor: Descriptor,
    mut request: Request,
    respond: impl Fn(&Value) -> ResponseTemplate + Send + Sync + 'static,
) -> (Vec<Value>, Result<Reply, ProviderError>) {
    let (server, env) = (MockServer::start().await, Env::default());
    let respond = move |request: &wiremock::Request| respond(&request.body_json().unwrap());
    Mock::given(any()).respond_with(respond).mount(&server).await;
    descriptor.complete(&mut request, false);
    let endpoint = descriptor.connect(&connection(Some(&server.uri()), &env)).unwrap();
    let result = endpoint.provider.ask(&request).await;
    let received = server.received_requests().await.unwrap();
    (received.iter().map(|request| request.body_json().unwrap()).collect(), result)
}

fn agent(model: &str) -> Request {
    let functions = vec![(*request().schema).clone()];
    Request { model: model.into(), functions, output: Some(Output::Text), ..request() }
}

/// The closing request of an agent that has made one call in Chat Completions.
fn closing_request() -> Request {
    let call =
        json!({"id": "a", "function": {"name": "search<|channel|>commentary", "arguments": "{}"}});
    let message = json!({"reasoning": "Hm", "reasoning_content": "Hm", "tool_calls": [call]});
    let reply = Reply::new(Protocol::OpenaiChat, 200, json!({"choices": [{"message": message}]}));
    let results = vec![CallResult { text: "None.".into(), is_error: false }];
    let follow_up = FollowUp { closing: Some("Now.".into()), reminder: None, results };
    Request { turns: vec![Turn { reply, follow_up }], ..agent("m") }
}

#[test]
fn functions_go_through_responses_where_chat_would_refuse_them() {
    for (name, reasoning_effort, is_agent, protocol, effort) in [
        ("gpt-6.1-terra", None, true, Protocol::OpenaiChat, Some("none")),
        ("gpt-6.1-terra", Some("high"), true, Protocol::OpenaiResponses, Some("high")),
        ("gpt-6.1-terra", Some("high"), false, Protocol::OpenaiChat, Some("high")),
        ("gpt-6.1-sol", None, true, Protocol::OpenaiResponses, None),
        ("gpt-6.3-astra", None, true, Protocol::OpenaiResponses, None),
        ("gpt-6.3-astra", None, false, Protocol::OpenaiChat, None),
        ("gpt-5.5", Some("high"), true, Protocol::OpenaiChat, Some("high")),
    ] {
        let settings = ModelSettings { name, reasoning_effort, is_agent, ..Default::default() };
        let descriptor = built_in("openai").fitted_to(settings);
        let mut request =
            Request { reasoning_effort: reasoning_effort.map(Into::into), ..agent(name) };
        request.functions.retain(|_| is_agent);
        descriptor.complete(&mut request, false);
        assert_eq!(descriptor.wire(), protocol, "{name}");
        assert_eq!(request.reasoning_effort.as_deref(), effort, "{name}");
    }
}

#[test]
fn under_a_budget_every_priced_model_has_a_bound_with_room_to_reason() {
    let catalog = built_ins();
    let providers = catalog.names().map(|name| catalog.get(name).unwrap());
    for provider in providers.filter(|provider| !provider.workspace) {
        for name in provider.prices.keys() {
            let descriptor =
                provider.fitted_to(ModelSettings { name, has_budget: true, ..Default::default() });
            let mut request = Request { model: name.clone(), ..request() };
            descriptor.complete(&mut request, false);
            let least =
                if name.starts_with("gpt-4") || name.starts_with("gpt-3") { 4096 } else { 25_000 };
            assert!(descriptor.output_bound(&request) >= Some(least), "{name}");
        }
    }
    let mut request = Request { reasoning_effort: Some("max".into()), ..request() };
    built_in("anthropic").complete(&mut request, false);
    assert_eq!(request.max_tokens, Some(64_000));
}

#[tokio::test]
async fn only_a_limit_that_vulneval_chose_is_lowered_to_fit() {
    let server = |sent: &Value| match sent["max_completion_tokens"].as_u64().unwrap() {
        16_385.. => refusal("max_tokens is too large. This model supports at most 16384"),
        8193.. => refusal("maximum context length is 9000 tokens, and max_tokens leaves no room"),
        _ => answer("azure"),
    };
    for (max_tokens, limits, expected) in [
        (None, &[32_000, 16_000, 8000][..], Ok(Finish::Complete)),
        (Some(32_000), &[32_000], Err(Fault::StopRun)),
    ] {
        let has_max_tokens = max_tokens.is_some();
        let settings = ModelSettings { has_budget: true, has_max_tokens, ..Default::default() };
        let descriptor = built_in("azure").fitted_to(settings);
        let (sent, result) = attempt(descriptor, Request { max_tokens, ..request() }, server).await;
        let sent: Vec<u64> =
            sent.iter().filter_map(|body| body["max_completion_tokens"].as_u64()).collect();
        assert_eq!((&sent[..], outcome(&result)), (limits, expected));
    }
}

#[test]
fn a_cache_is_written_only_where_a_later_turn_reads_it() {
    let once = |model: &str| Request { model: model.into(), ..request() };
    let asks_for_it = object(json!({"prompt_cache_options": {"ttl": "30m"}}));
    let mut closing = closing_request();
    closing.model = "claude-sonnet-5-5".into();
    for (name, request, writes) in [
        ("openai", once("gpt-6.1-terra"), false),
        ("openai-responses", once("gpt-6.2-sol"), false),
        ("openai", Request { extra: asks_for_it, ..once("gpt-6.1-terra") }, true),
        ("openai", agent("gpt-6.1-terra"), true),
        ("openrouter", once("anthropic/claude-sonnet-5.5"), false),
        ("openrouter", agent("anthropic/claude-sonnet-5.5"), true),
        ("anthropic", agent("claude-sonnet-5-5"), true),
        ("anthropic", closing, false),
    ] {
        assert_eq!(built_in(name).writes_cache(&request), writes, "{name}/{}", request.model);
    }
    let sent = protocol::encode(&built_in("openai"), &once("gpt-5.6-luna"));
    assert_eq!(sent["prompt_cache_options"], json!({"mode": "explicit"}));
}

#[tokio::test]
async fn a_history_is_sent_in_the_form_that_a_server_takes() {
    let server = |sent: &Value| match sent["messages"].as_array().unwrap() {
        all if all[2].get("reasoning").is_some() => refusal("property 'reasoning' is unsupported"),
        all if all.len() > 4 => refusal("Unexpected role 'user' after role 'tool'"),
        _ => answer("openai"),
    };
    let (sent, result) = attempt(built_in("mistral"), closing_request(), server).await;
    assert_eq!((sent.len(), outcome(&result)), (3, Ok(Finish::Complete)));
    let messages = &sent[2]["messages"];
    assert_eq!(messages[2]["reasoning_content"], "Hm");
    assert_eq!(messages[3]["content"], "None.\n\nNow.");
    assert_eq!(messages[2]["tool_calls"][0]["function"]["name"], "search");

    // A refusal that no form mends fails this conversation, and not the run.
    let (sent, result) =
        attempt(built_in("groq"), closing_request(), |_| refusal("That is not supported")).await;
    assert_eq!((sent.len(), outcome(&result)), (1, Err(Fault::FailCase)));
}

#[tokio::test]
async fn a_paused_gemini_reply_is_resumed_within_its_limit_and_billed_whole() {
    let server = |sent: &Value| {
        let is_first = sent["continuationToken"] != "next";
        let mut body =
            reply("gemini", if is_first { &ANSWER[..5] } else { &ANSWER[5..] }, Finish::Complete);
        if is_first {
            body["candidates"][0]["finishReason"] = "CONTINUATION".into();
            body["candidates"][0]["continuationToken"] = "next".into();
        }
        respond(200, &body)
    };
    let limited = |limit| Request { max_tokens: Some(limit), ..request() };
    let (sent, result) = attempt(built_in("gemini"), limited(80), server).await;
    let content = decode(&result.unwrap());
    let usage = content.usage.unwrap();
    assert_eq!((&*content.text, content.finish), (ANSWER, Finish::Complete));
    assert_eq!((usage.input_tokens, usage.output_tokens), (200, 100));
    assert_eq!(sent[1]["generationConfig"]["maxOutputTokens"], 30);
    let (sent, result) = attempt(built_in("gemini"), limited(50), server).await;
    assert_eq!((sent.len(), outcome(&result)), (1, Ok(Finish::Truncated)));
}

fn ollama_lines(reason: &str, prompt_tokens: u64) -> String {
    let call = json!({"function": {"index": 0, "name": "search", "arguments": {"pattern": "é"}}});
    let lines = [
        json!({"message": {"content": "", "thinking": "Hm"}, "done": false}),
        json!({"message": {"content": "Café", "tool_calls": [call, call]}, "done": false}),
        json!({"message": {"content": ""}, "done": true, "done_reason": reason, "prompt_eval_count": prompt_tokens, "eval_count": 96}),
    ];
    lines.map(|line| format!("{line}\n")).concat()
}

#[test]
fn ollamas_lines_fold_wherever_they_are_split_and_not_if_they_are_cut() {
    let bytes = ollama_lines("stop", 7).into_bytes();
    let fold = |pieces: &[&[u8]]| {
        let mut fold = Fold::of_ollama_lines();
        pieces.iter().for_each(|piece| fold.push(piece));
        fold.finish()
    };
    let Ending::Body(body) = fold(&[&bytes]) else { panic!("it is whole") };
    for at in 0..bytes.len() - 1 {
        assert_eq!(fold(&[&bytes[..at], &bytes[at..]]), Ending::Body(body.clone()));
        assert!(!matches!(fold(&[&bytes[..at]]), Ending::Body(_)), "{at}");
    }
    let content = decode(&Reply::new(Protocol::OpenaiChat, 200, body));
    assert_eq!((&*content.text, content.calls.len()), ("Café", 2));
    assert_eq!(content.calls[1].arguments, r#"{"pattern":"é"}"#);
    assert_eq!(content.usage.unwrap().input_tokens, 7);
}

#[tokio::test]
async fn ollama_is_told_not_to_cut_and_given_a_window_that_fits() {
    // The prompt has 4,000 tokens. The model's own maximum holds any window that is asked for.
    let server = |maximum: u64| {
        move |sent: &Value| match sent["options"]["num_ctx"].as_u64().unwrap_or(2048).min(maximum) {
            ..4000 => {
                respond(400, &json!({"error": "the input length exceeds the context length"}))
            }
            window => {
                let lines = ollama_lines(if window > 4096 { "stop" } else { "length" }, 4000);
                raw(200, "").set_body_raw(lines, "application/x-ndjson")
            }
        }
    };
    let windows = |sent: &[Value]| {
        sent.iter().map(|body| body["options"]["num_ctx"].clone()).collect::<Value>()
    };
    for (maximum, expected, finish) in [
        (32_768, json!([null, 4096, 8192]), Finish::Complete),
        (4096, json!([null, 4096, 8192]), Finish::Truncated),
        (2048, json!([null, 4096]), Finish::Refused),
    ] {
        let request = Request { max_tokens: Some(500), ..closing_request() };
        let (sent, result) = attempt(built_in("ollama"), request, server(maximum)).await;
        assert_eq!((windows(&sent), outcome(&result)), (expected, Ok(finish)));
        assert_eq!(sent[0]["truncate"], false);
        assert_eq!(sent[0]["options"]["num_predict"], 500);
        assert_eq!(sent[0]["messages"][2]["tool_calls"][0]["function"]["arguments"], json!({}));
        assert_eq!(sent[0]["messages"][3]["tool_name"], "search");
    }

    let gateway = |sent: &Value| {
        if sent["format"].is_object() { raw(404, "Not Found") } else { answer("openai") }
    };
    let (sent, result) = attempt(built_in("ollama"), request(), gateway).await;
    assert!(sent[1]["response_format"].is_object() && result.is_ok());
}

#[test]
fn a_reply_is_priced_as_of_its_day_and_place_and_by_what_the_vendor_bills() {
    let cost = |name: &str, model: &str, body: Value, day: &str, server: &str| {
        let occasion = Occasion::new(day.parse().unwrap(), server);
        let reply = Reply { occasion, ..Reply::new(built_in(name).wire(), 200, body) };
        let usd = built_in(name).price(model).unwrap().cost(&decode(&reply).usage.unwrap(), false);
        (usd.unwrap() * 1000.0).round() / 1000.0
    };
    let (december, january) = ("2026-12-31T23:59:59Z", "2027-01-01T00:00:00Z");
    let gemini = json!({"usageMetadata": {"promptTokenCount": 1_000_000}});
    let flash = |day| cost("gemini", "gemini-3.8-flash", gemini.clone(), day, "");
    assert_eq!([december, january].map(flash), [0.75, 1.5]);

    let chat = json!({"usage": {"prompt_tokens": 100_000}});
    let terra = |server| cost("openai", "gpt-6.1-terra", chat.clone(), january, server);
    assert_eq!(terra("https://api.openai.com/v1"), 0.1);
    assert_eq!(terra("https://eu.api.openai.com/v1"), 0.11);

    let refused = |category: &str, output_tokens: u64| {
        let usage = json!({"input_tokens": 100_000, "output_tokens": output_tokens});
        let details = json!({"type": "refusal", "category": category});
        let body = json!({"content": [], "stop_reason": "refusal", "stop_details": details, "usage": usage});
        let server = "https://bedrock-mantle.r.api.aws";
        cost("bedrock", "anthropic.claude-sonnet-5-6", body, january, server)
    };
    let costs = [refused("cyber", 0), refused("cyber", 1000), refused("bio", 0)];
    assert_eq!(costs, [0.0, 0.231, 0.22]);
    assert!(built_in("vertex-anthropic").price("claude-haiku-4-5@20251001").is_some());

    let filtered =
        Reply::new(Protocol::OpenaiChat, 400, json!({"error": {"code": "content_filter"}}));
    assert_eq!(Bill::of(&filtered), Bill::Unknown);
}
