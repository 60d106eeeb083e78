//! Descriptor files, the defaults that they supply, and prices.

use super::*;

#[test]
fn picks_the_best_output_that_a_model_has() {
    use Output::*;
    let thinking = |kind| json!({"thinking": {"type": kind}});
    for (name, model, effort, extra, best, for_notebook) in [
        ("openai", "gpt-4.1", None, json!({}), JsonSchema, Tool),
        ("openai", "gpt-4-0613", None, json!({}), Tool, Tool),
        ("openai", "gpt-3.5-turbo-0613", None, json!({}), Tool, Tool),
        ("openai", "gpt-6.1-terra", None, json!({}), JsonSchema, JsonSchema),
        ("openai", "gpt-6.1-terra", Some("none"), json!({}), JsonSchema, Tool),
        ("openai", "gpt-5.6", None, json!({"reasoning_effort": "none"}), JsonSchema, Tool),
        ("openai-responses", "gpt-6.1-terra", None, json!({}), JsonSchema, Tool),
        ("anthropic", "claude-opus-5-5", None, json!({}), JsonSchema, JsonSchema),
        ("anthropic", "claude-haiku-5-5", None, json!({}), JsonSchema, Tool),
        ("anthropic", "claude-haiku-4-5", None, thinking("enabled"), JsonSchema, JsonSchema),
        ("deepseek", "deepseek-v4-pro", None, json!({}), Json, Json),
        ("deepseek", "deepseek-v4-pro", None, thinking("disabled"), Json, Tool),
        ("ollama", "smol", None, json!({}), JsonSchema, JsonSchema),
    ] {
        for (prefer_tool, expected) in [(false, best), (true, for_notebook)] {
            let (reasoning_effort, extra) = (effort.map(String::from), object(extra.clone()));
            let mut request = Request { model: model.into(), reasoning_effort, extra, ..request() };
            built_in(name).complete(&mut request, prefer_tool);
            assert_eq!(request.output, Some(expected), "{name}/{model}");
            assert_eq!(request.max_tokens, (name == "anthropic").then_some(32_000));
        }
    }
}

#[test]
fn the_notebooks_names_keep_their_spaces_only_in_openais_function() {
    let string = json!({"type": "string"});
    let open = json!({
        "type": "object",
        "properties": {"vulnerability found": string, "code fix": string},
        "required": ["vulnerability found", "code fix"],
    });
    let closed = json!({
        "type": "object",
        "properties": {"vulnerability_found": string, "code_fix": string},
        "required": ["vulnerability_found", "code_fix"],
        "additionalProperties": false,
    });
    for name in PROVIDERS.into_iter().chain(["openrouter"]) {
        for output in [Output::Tool, Output::JsonSchema] {
            let mut request = Request { output: Some(output), ..request() };
            Arc::make_mut(&mut request.schema).parameters = open.clone();
            let body = protocol::encode(&built_in(name), &request).to_string();
            let kept = output == Output::Tool && PROVIDERS[..3].contains(&name);
            assert!(body.contains(&if kept { &open } else { &closed }.to_string()), "{body}");
            assert!(!(kept && body.contains(r#""strict":true"#)), "{body}");
        }
    }
}

#[test]
fn extra_is_merged_deeply_and_last() {
    let extra = object(json!({"generationConfig": {"seed": 1, "temperature": 2}, "store": null}));
    let request =
        Request { temperature: Some(0.0), output: Some(Output::Json), extra, ..request() };
    let body = protocol::encode(&built_in("gemini"), &request);
    let expected = json!({"responseMimeType": "application/json", "temperature": 2, "seed": 1});
    assert_eq!((&body["generationConfig"], body.get("store")), (&expected, None));
}

#[test]
fn the_output_bound_is_that_of_the_body_as_sent() {
    for (name, max_tokens, extra, expected) in [
        ("openai", None, json!({}), None),
        ("openai", Some(9), json!({"n": 3}), Some(27)),
        ("openai", Some(9), json!({"max_tokens": 50}), Some(50)),
        ("openai", Some(9), json!({"max_completion_tokens": null}), None),
        ("ollama", None, json!({"max_completion_tokens": 5}), None),
        ("llama-cpp", Some(9), json!({"max_tokens": -1}), None),
        ("openai-responses", Some(99), json!({"max_output_tokens": 500}), Some(500)),
        ("anthropic", Some(9), json!({}), Some(9)),
        ("gemini", Some(9), json!({"generationConfig": {"candidateCount": 2}}), Some(18)),
        ("xai", Some(9), json!({}), None),
    ] {
        let request = Request { max_tokens, extra: object(extra), ..request() };
        assert_eq!(built_in(name).output_bound(&request), expected, "{name} {:?}", request.extra);
    }
}

#[test]
fn prices_count_each_token_once() {
    let close = |got: Option<f64>, expected: f64| {
        assert!((got.unwrap() - expected).abs() < 1e-12, "{got:?}");
    };
    let terra = built_in("openai-responses").price("gpt-6.1-terra-2026-10-01").unwrap();
    let usage = Usage {
        input_tokens: 100_000,
        cached_input_tokens: 40_000,
        cache_write_tokens: 20_000,
        output_tokens: 10_000,
        reasoning_tokens: 9_000,
        ..Usage::default()
    };
    close(terra.cost(&usage, false), 0.04 + 0.002 + 0.025 + 0.05);
    close(terra.cost(&usage, true), 0.0585);
    close(terra.worst_case(272_000, 10_000, Terms::default(), false), 0.34 + 0.05);
    close(terra.worst_case(300_000, 10_000, Terms::default(), false), 0.75 + 0.075);
    let haiku = built_in("anthropic").price("claude-haiku-5-5-20261001").unwrap();
    close(haiku.cost(&Usage { input_tokens: 200_000, ..Usage::default() }, false), 0.1);
    close(built_in("ollama").price("any:7b").unwrap().cost(&usage, false), 0.0);
    for unknown in ["gpt-6.1-terra-pro", "gpt-6.1", "é-modèle-éé"] {
        assert_eq!(built_in("openai").price(unknown), None);
    }
}

#[test]
fn a_tier_or_a_long_lived_cache_has_its_own_price_or_none() {
    let cost = |name: &str, model: &str, body: Value| {
        let descriptor = built_in(name);
        let reply = Reply { protocol: descriptor.wire(), status: 200, body, ..Reply::text("") };
        let usd = descriptor.price(model).unwrap().cost(&decode(&reply).usage.unwrap(), false);
        usd.map(|usd| (usd * 1e6).round() as u64)
    };
    let tokens = json!({"prompt_tokens": 1000, "completion_tokens": 100});
    for (tier, micro_dollars) in
        [("default", Some(1500)), ("flex", Some(750)), ("priority", Some(3000)), ("scale", None)]
    {
        let body = json!({"service_tier": tier, "usage": tokens});
        assert_eq!(cost("openai", "gpt-6.1-terra", body), micro_dollars, "{tier}");
    }
    for (stated, micro_dollars) in [
        (json!({"service_tier": "standard", "inference_geo": "global"}), Some(5000)),
        (json!({"cache_creation": {"ephemeral_1h_input_tokens": 500}}), Some(6500)),
        (json!({"speed": "fast", "inference_geo": "us"}), Some(11_000)),
        (json!({"service_tier": "priority"}), None),
    ] {
        let mut usage = json!({"input_tokens": 0, "cache_creation_input_tokens": 1000});
        json::merge(&mut usage, &object(stated));
        assert_eq!(cost("anthropic", "claude-opus-5-5", json!({"usage": usage})), micro_dollars);
    }

    let extra = object(json!({"speed": "fast", "cache_control": {"ttl": "1h"}}));
    let terms = built_in("anthropic").terms(&extra);
    let opus = built_in("anthropic").price("claude-opus-5-5").unwrap();
    assert_eq!(opus.worst_case(1_000_000, 0, terms, false), Some(16.0));
}

#[test]
fn no_model_is_sent_a_forced_call_that_it_refuses() {
    for (name, model, effort, expected) in [
        ("anthropic", "claude-mythos-5-2", None, Output::JsonSchema),
        ("anthropic", "claude-opus-5-6", None, Output::JsonSchema),
        ("anthropic", "claude-haiku-5-5", None, Output::Tool),
        ("openai", "gpt-6.3-astra", Some("none"), Output::JsonSchema),
        ("openai", "gpt-6.1-terra", Some("none"), Output::Tool),
        ("openai-responses", "gpt-6.3-astra", None, Output::Tool),
        ("deepseek", "deepseek-flash", None, Output::Json),
    ] {
        let (model, reasoning_effort) = (model.to_owned(), effort.map(str::to_owned));
        let mut request = Request { model, reasoning_effort, output: None, ..request() };
        built_in(name).complete(&mut request, true);
        assert_eq!(request.output, Some(expected), "{}", request.model);
        assert!(built_in(name).price(&request.model).is_some(), "{}", request.model);
    }
}

#[test]
fn a_descriptor_that_nests_too_deeply_is_refused_before_it_is_parsed() {
    let folder = folder_with(&[("deep.yaml", &"[".repeat(100_000))]);
    let error = Catalog::load(folder.path()).unwrap_err().to_string();
    assert!(error.contains("deep.yaml: it is past the limit of 20000 brackets"), "{error}");
}

#[test]
fn an_override_states_only_what_differs() {
    let folder = folder_with(&[
        ("OpenAI.YML", "\u{feff}batch: false\r\nprices:\r\n  mine: {input: 1, output: 2}\r\n"),
        ("groq.yaml", "# nothing yet\n"),
        ("notes.txt", "not: [yaml"),
        ("mine.yaml", "protocol: anthropic\nbase_url: http://localhost:1\nbatch: true"),
    ]);
    let catalog = Catalog::load(folder.path()).unwrap();
    let openai = catalog.get("openai").unwrap();
    assert!(openai.price("mine").is_some() && openai.price("gpt-6-luna").is_some());
    assert_eq!(openai.base_url.as_deref(), Some("https://api.openai.com/v1"));
    let batching = catalog.names().filter(|name| catalog.get(name).unwrap().has_batch());
    assert_eq!(batching.collect::<Vec<_>>(), ["anthropic", "mine", "openai-responses"]);
    assert_eq!(catalog.names().count(), built_ins().names().count() + 1);
}

#[test]
fn a_bad_descriptor_is_named_with_its_line() {
    let misspelt = r#"a.yaml:2:1: unknown key "base_ulr"; did you mean "base_url"?"#;
    for (name, text, words) in [
        ("a.yaml", "batch: true\nbase_ulr: x", misspelt),
        ("a.yaml", "protocol: antropic", r#"did you mean "anthropic"?"#),
        ("a.yaml", "extends: opneai", r#"did you mean "openai"?"#),
        ("a.yaml", "base_url: http://localhost:1", "needs protocol, command or extends"),
        ("openai.yaml", "command: [x]", "not both"),
        ("openai.yaml", "prices:\n  m: {input: -1, output: 1}", "0 or more, not -1"),
        ("openai.yaml", "prices:\n  m: {input: .nan, output: 1}", "openai.yaml:2:"),
        ("groq.yml", "", "describes the same provider"),
    ] {
        let folder = folder_with(&[(name, text), ("groq.yaml", "")]);
        let error = Catalog::load(folder.path()).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn the_manual_lists_every_built_in_provider() {
    let manual = include_str!("../../../docs/models.md");
    let catalog = built_ins();
    for name in catalog.names().filter(|name| catalog.get(name).unwrap().protocol.is_some()) {
        let row = manual.lines().find(|line| line.starts_with(&format!("| `{name}` |"))).unwrap();
        let descriptor = catalog.get(name).unwrap();
        // A cloud's address is made of variables, and those are what a user needs.
        let fixed = descriptor.base_url.iter().filter(|url| !url.contains("${"));
        for fact in descriptor.api_key_env.iter().chain(fixed) {
            assert!(row.contains(fact.as_str()), "{row}");
        }
    }
}
