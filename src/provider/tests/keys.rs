//! Which server gets which key, and that no key comes back. Remote hosts are only ever parsed.

use super::*;

/// The variable whose key a server would get, or the error.
fn key_for(descriptor: &Descriptor, url: &str, from_env: bool) -> Result<Option<String>, String> {
    let names = ["OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "GEMINI_API_KEY", "OWN_KEY"];
    let env = env(&names.map(|name| (name, KEY)));
    let key = descriptor.key(&connection(None, &env), &url.parse().unwrap(), from_env);
    key.map(|key| key.map(|key| key.variable.to_owned())).map_err(|error| error.to_string())
}

#[test]
fn a_vendors_key_goes_to_that_vendor_or_this_machine_only() {
    let usual = Some("OPENAI_API_KEY");
    for (name, url, from_env, expected) in [
        ("openai", "https://api.openai.com/v1", false, usual),
        ("openai", "https://eu.api.openai.com/v1", false, usual),
        ("openai", "http://localhost:1/v1", false, usual),
        ("openai", "http://[::1]:1/v1", false, usual),
        ("openai", "https://gateway.example/v1", true, usual),
        ("openai", "https://gateway.example/v1", false, None),
        ("openai", "https://api.openai.com.example/v1", false, None),
        ("openai", "https://api.openai.com@gateway.example/v1", false, None),
        ("azure", "https://mine.openai.azure.com", false, Some("AZURE_OPENAI_API_KEY")),
        ("gemini", "https://generativelanguage.googleapis.com", false, Some("GEMINI_API_KEY")),
        ("ollama", "http://localhost:11434/v1", false, None),
        ("vllm", "http://gpu.example:8000/v1", false, None),
        ("anthropic", "http://127.0.0.1:1", false, None),
    ] {
        assert_eq!(key_for(&built_in(name), url, from_env).unwrap().as_deref(), expected, "{url}");
    }
    for (name, url, from_env, words) in [
        ("openai", "https://api.deepseek.com", true, "use the provider deepseek"),
        ("openai", "https://API.groq.com./openai/v1", false, "use the provider groq"),
        ("openai", "http://api.openai.com/v1", false, "over https"),
        ("anthropic", "https://api.anthropic.com", false, "set ANTHROPIC_API_KEY"),
    ] {
        let error = key_for(&built_in(name), url, from_env).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_descriptor_that_moves_the_server_must_name_the_key_again() {
    let url = "https://gateway.example/v1";
    let moved = format!("base_url: {url}\n");
    let own = format!("extends: openai\n{moved}api_key_env: OWN_KEY");
    let folder = folder_with(&[("openai.yaml", &moved), ("own.yaml", &own)]);
    let catalog = Catalog::load(folder.path()).unwrap();
    assert_eq!(key_for(catalog.get("openai").unwrap(), url, false), Ok(None));
    let own = catalog.get("own").unwrap();
    assert_eq!(key_for(own, url, false), Ok(Some("OWN_KEY".into())));
    let env = env(&[("OWN_KEY", KEY), ("OPENAI_BASE_URL", "http://127.0.0.1:1")]);
    assert_eq!(own.connect(&connection(None, &env)).unwrap().server, url);
}

#[test]
fn a_bad_connection_is_bad_input_and_shows_no_secret() {
    let env = env(&[("BROKEN", "sk-secret\nmore"), ("EMPTY", " ")]);
    let local = Some("http://127.0.0.1:1");
    for (name, base_url, api_key_env, words) in [
        ("openai", local, Some("EMPTY"), "set EMPTY"),
        ("openai", local, Some("BROKEN"), "BROKEN cannot be sent"),
        ("openai", local, Some("sk-secret"), "must name a variable"),
        ("openai", local, Some("gsk_secret0123456789abcdefgh"), "must name a variable"),
        ("openai", Some("me:secret@localhost:1"), None, "starts with http://"),
        ("azure", None, None, "AZURE_OPENAI_ENDPOINT"),
    ] {
        let c = Connection { api_key_env, ..connection(base_url, &env) };
        let error = built_in(name).connect(&c).err().unwrap();
        assert_eq!(error.exit_code(), 2);
        let error = error.to_string();
        assert!(error.contains(words) && !error.contains("secret"), "{error}");
    }
}

#[tokio::test]
async fn azure_takes_each_form_of_its_address_and_a_token() {
    let server = MockServer::start().await;
    Mock::given(any()).respond_with(answer("azure")).mount(&server).await;
    let dated = "/openai/deployments/m/chat/completions?api-version=V";
    for (suffix, version, expected) in [
        ("/", "", "/openai/v1/chat/completions"),
        ("/openai/v1/", "V", "/openai/v1/chat/completions"),
        ("", "V", dated),
        ("/openai", "V", dated),
        ("?api-version=V", "other", dated),
    ] {
        let url = server.uri() + suffix;
        let env = env(&[
            ("AZURE_OPENAI_ENDPOINT", &url),
            ("OPENAI_API_VERSION", version),
            ("AZURE_OPENAI_AD_TOKEN", "token"),
        ]);
        let endpoint = built_in("azure").connect(&connection(None, &env)).unwrap();
        endpoint.provider.ask(&request()).await.unwrap();
        let got = server.received_requests().await.unwrap().pop().unwrap();
        assert!(got.url.as_str().ends_with(expected), "{}", got.url);
        assert_eq!(got.headers["authorization"], "Bearer token");
    }
}

#[tokio::test]
async fn redirects_are_not_followed() {
    let elsewhere = MockServer::start().await;
    for name in PROVIDERS {
        let redirect = raw(307, "").insert_header("location", elsewhere.uri());
        assert_eq!(outcome(&Rig::new(name).await.ask(redirect).await), Err(Fault::StopRun));
    }
    assert!(elsewhere.received_requests().await.unwrap().is_empty());
}

#[tokio::test]
async fn an_echoed_key_reaches_no_reply_or_error() {
    let escaped = KEY.replace('/', "\\/").replace('+', "\\u002B");
    let in_url = KEY.replace('/', "%2F").replace('+', "%2b");
    let padding = "x".repeat(580);
    for name in PROVIDERS {
        let rig = Rig::new(name).await;
        for echo in [KEY, &escaped, &in_url, "sk-live-********wxyz", "****wxyz", "sk-l...wxyz"] {
            let said = format!("prompt is too long for {echo}.");
            let error = json!({"error": {"message": said, echo: 1}, "user_id": "user_wxyz"});
            for response in [
                respond(200, &reply(name, &said, Finish::Complete)),
                respond(400, &error),
                respond(401, &error),
                raw(200, format!("<p>{echo}</p>")),
                raw(500, format!("{padding} {echo}")),
            ] {
                let shown = format!("{:?}", rig.ask(response).await);
                assert!(shown.contains("[redacted]"), "{shown}");
                assert!(!shown.contains("wxyz") && !shown.contains("sk-l"), "{shown}");
            }
        }
    }
    assert!(!format!("{:?}", env(&[("A", KEY)])).contains("wxyz"));
}

#[tokio::test]
async fn secrets_in_the_base_url_are_not_shown() {
    let server = MockServer::start().await;
    let url = server.uri().replace("//", "//me:hunter2hunter2@") + "/v1/?code=0123456789abc";
    let rig = Rig { endpoint: endpoint("openai", &url, KEY), server };
    assert_eq!(rig.endpoint.server, rig.server.uri() + "/v1");
    let error = rig.ask(raw(401, "hunter2hunter2 0123456789abc\u{1b}[2J")).await.unwrap_err();
    assert!(error.message.contains(r#""[redacted] [redacted]\u{1b}[2J""#), "{error}");
    assert_eq!(rig.received().await.url.query(), Some("code=0123456789abc"));
}

#[tokio::test]
async fn a_dummy_key_leaves_answers_alone() {
    let text = r#"{"findings":[{"comment":"x = test(password, content)... latest ***"}]}"#;
    for key in ["x", "test", "password", "content"] {
        let rig = Rig::with_key("openai", key).await;
        let body = reply("openai", text, Finish::Complete);
        assert_eq!(rig.ask(respond(200, &body)).await.unwrap().body, body);
        let error = rig.ask(raw(401, format!("latest context: {key}"))).await.unwrap_err();
        assert!(error.message.contains("latest context: [redacted]"), "{error}");
    }
}

#[test]
fn a_very_long_secret_is_redacted_too() {
    let token = "eyJ0.a1-b2_c3".repeat(2000);
    assert_eq!(secrets::Secrets::new([&token]).unwrap().quote(&token), "[redacted]");
}

#[test]
fn dot_env_is_read_as_people_save_it_and_loses_to_the_process() {
    let folder = tempfile::tempdir().unwrap();
    let load = |text: &str| {
        std::fs::write(folder.path().join(".env"), text).unwrap();
        Env::load(folder.path())
    };
    let values = |env: &Env| ["VE_A", "VE_B", "VE_C"].map(|name| env.get(name).unwrap().to_owned());
    let env = load("\u{feff}VE_A=one\r\n\r\n# note\r\nexport VE_B=\"t wo\"\r\nPATH=x\r\nVE_C=3 ")
        .unwrap();
    assert_eq!(values(&env), ["one", "t wo", "3"]);
    assert_ne!(env.get("PATH"), Some("x"));
    assert!(std::env::var("VE_A").is_err());
    for (written, meant) in [
        ("'a$b' # $c", "a$b"),
        ("a\\$b", "a$b"),
        ("$2a$10$$x-y", "$2a$10$$x-y"),
        ("\"ab$cd\"", "ab$cd"),
        ("${VE_A}/c", "one/c"),
    ] {
        assert_eq!(load(&format!("VE_A=one\nVE_B={written}")).unwrap().get("VE_B"), Some(meant));
    }
    for bad in ["B=secret key", "secret", "B='secret\nC=1", "B: secret # note"] {
        let error = load(&format!("A=secret\n# {}\n{bad}", bad.lines().next().unwrap()));
        let error = error.unwrap_err().to_string();
        assert!(error.contains(".env:3: ") && !error.contains("secret"), "{error}");
    }
}
