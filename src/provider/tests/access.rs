//! A company's ways to a model: clouds, token commands, a proxy and a private authority.

use std::io::{Read, Write};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};

use super::*;

/// Signed by itself for 127.0.0.1, with the Ed25519 key whose 32 bytes are all 7.
const CERTIFICATE: &str = "\
-----BEGIN CERTIFICATE-----
MIHsMIGfoAMCAQICAQEwBQYDK2VwMA8xDTALBgNVBAMMBHRlc3QwIBcNMjAwMTAx
MDAwMDAwWhgPMjEyMDAxMDEwMDAwMDBaMA8xDTALBgNVBAMMBHRlc3QwKjAFBgMr
ZXADIQDqSmxj4pxSCr71UHsTLsX5lUd2rr6+e5JCHuppFEbSLKMeMBwwDwYDVR0R
BAgwBocEfwAAATAJBgNVHRMEAjAAMAUGAytlcANBADePzD0BOKtRtXjn7eLVU85q
7pt++UbQnlaGvNCqzKqLYi1W1ShdaK9Q84epA6WAfuDDkh2EVMxSYN+rV0Y+bQk=
-----END CERTIFICATE-----
";

#[tokio::test]
async fn each_cloud_gets_its_own_path_header_and_body() {
    let (azure, responses, bearer) = ("azure-responses", "openai-responses", "authorization");
    let (project, google_token) = ("/v1/projects/p/locations/global", "CLOUDSDK_AUTH_ACCESS_TOKEN");
    let gemini_path = "/publishers/google/models/m:streamGenerateContent";
    let claude_path = "/publishers/anthropic/models/m:streamRawPredict";
    for (name, protocol, base, variable, header, path) in [
        ("anthropic", "anthropic", "", "ANTHROPIC_AUTH_TOKEN", bearer, "/v1/messages"),
        ("bedrock", "anthropic", "/anthropic", "AWS_BEARER_TOKEN_BEDROCK", bearer, "/v1/messages"),
        (azure, responses, "", "AZURE_OPENAI_API_KEY", "api-key", "/openai/v1/responses"),
        (azure, responses, "/openai/v1", "AZURE_OPENAI_AD_TOKEN", bearer, "/responses"),
        ("vertex", "gemini", project, google_token, bearer, gemini_path),
        ("vertex-anthropic", "anthropic", project, google_token, bearer, claude_path),
    ] {
        let (server, env) = (MockServer::start().await, env(&[(variable, KEY)]));
        let url = server.uri() + base;
        let endpoint = built_in(name).connect(&connection(Some(&url), &env)).unwrap();
        let (rig, mut request) = (Rig { server, endpoint }, request());
        built_in(name).complete(&mut request, false);
        assert_eq!(decode(&rig.send(&request, answer(protocol)).await.unwrap()).text, ANSWER);
        let got = rig.received().await;
        let body: Value = got.body_json().unwrap();
        assert_eq!(got.url.path(), format!("{base}{path}"));
        let with_key =
            got.headers.iter().filter(|(_, value)| value.to_str().unwrap().ends_with(KEY));
        assert_eq!(with_key.map(|(name, _)| name.as_str()).collect::<Vec<_>>(), [header]);
        assert_eq!(got.headers[header].as_bytes().starts_with(b"Bearer "), header != "api-key");
        assert_eq!(body.get("model").is_none(), name.starts_with("vertex"), "{name}");
        assert_eq!(body["anthropic_version"] == "vertex-2023-10-16", name == "vertex-anthropic");
        assert_eq!(body.get("store").is_some(), name == "azure-responses", "{name}");
        assert!(name != "bedrock" || body.get("output_config").is_none());
    }
}

/// Connecting sends nothing.
#[test]
fn a_clouds_address_comes_from_its_variables() {
    let server = |name: &str, place: &str| {
        let names = ["AWS_REGION", "GOOGLE_CLOUD_LOCATION"].map(|name| (name, place));
        let account = [("GOOGLE_CLOUD_PROJECT", "p"), ("AWS_BEARER_TOKEN_BEDROCK", KEY)];
        let env = env(&[names, account].concat());
        built_in(name).connect(&connection(None, &env)).map_or_else(|e| e.to_string(), |e| e.server)
    };
    let bedrock = server("bedrock", "us-east-1");
    assert_eq!(bedrock, "https://bedrock-mantle.us-east-1.api.aws/anthropic");
    for (location, host) in [
        ("global", "aiplatform.googleapis.com"),
        ("eu", "aiplatform.eu.rep.googleapis.com"),
        ("us-east5", "us-east5-aiplatform.googleapis.com"),
    ] {
        let expected = format!("https://{host}/v1/projects/p/locations/{location}");
        assert_eq!(server("vertex", location), expected);
        assert_eq!(price::is_regional(&expected), location != "global");
    }
    assert!(server("vertex", "").contains("set GOOGLE_CLOUD_LOCATION"));
}

#[cfg(unix)]
#[tokio::test]
async fn a_token_command_runs_once_and_again_when_its_token_expires() {
    use std::sync::atomic::{AtomicUsize, Ordering};

    let script = "echo >> runs; echo token-0a1b2c-$(grep -c '' runs)";
    let descriptor = json!({"extends": "openai", "token_command": ["sh", "-c", script]});
    let failing = "extends: openai\ntoken_command: [sh, -c, 'echo Please log in >&2; exit 1']";
    let folder = folder_with(&[("own.yaml", &descriptor.to_string()), ("out.yaml", failing)]);
    let (catalog, server) = (Catalog::load(folder.path()).unwrap(), MockServer::start().await);
    let valid = Arc::new(AtomicUsize::new(1));
    let accepted = Arc::clone(&valid);
    let check = move |request: &wiremock::Request| {
        let sent = request.headers["authorization"].to_str().unwrap();
        match sent.ends_with(&format!("-{}", accepted.load(Ordering::SeqCst))) {
            true => respond(200, &reply("openai", sent, Finish::Complete)),
            false => raw(401, format!("{sent} has expired")),
        }
    };
    Mock::given(any()).respond_with(check).mount(&server).await;
    let (url, env) = (server.uri(), env(&[("OPENAI_API_KEY", KEY)]));
    let connect = |name| catalog.get(name).unwrap().connect(&connection(Some(&url), &env)).unwrap();
    let (provider, request) = (connect("own").provider, request());
    let runs = || std::fs::read_to_string(folder.path().join("runs")).unwrap().len();
    for expected_runs in [1, 2] {
        valid.store(expected_runs, Ordering::SeqCst);
        let replies = futures_util::future::join_all((0..4).map(|_| provider.ask(&request))).await;
        for reply in replies {
            assert_eq!(decode(&reply.unwrap()).text, "Bearer [redacted]");
        }
        assert_eq!(runs(), expected_runs);
    }
    valid.store(0, Ordering::SeqCst);
    let refused = provider.ask(&request).await.unwrap_err();
    assert_eq!((refused.fault, runs()), (Fault::StopRun, 3));
    assert!(refused.message.contains("token_command") && !refused.message.contains("0a1b2c"));
    let failed = connect("out").provider.ask(&request).await.unwrap_err();
    assert!(failed.fault == Fault::StopRun && failed.message.contains("Please log in"), "{failed}");

    // Another host gets no token. It is reached only through a proxy on this machine.
    server.reset().await;
    Mock::given(any()).respond_with(answer("openai")).mount(&server).await;
    let env = super::env(&[("HTTP_PROXY", &url)]);
    let other = catalog.get("own").unwrap().connect(&connection(Some("http://llm.invalid"), &env));
    other.unwrap().provider.ask(&request).await.unwrap();
    assert!(!server.received_requests().await.unwrap()[0].headers.contains_key("authorization"));
}

#[tokio::test]
async fn a_proxy_comes_from_the_variables_and_errors_name_it() {
    let server = MockServer::start().await;
    let env = env(&[("http_proxy", &server.uri().replace("//", "//me:pass-0a1b2c@"))]);
    let endpoint = built_in("openai").connect(&connection(Some("http://llm.invalid/v1"), &env));
    let rig = Rig { endpoint: endpoint.unwrap(), server };
    rig.ask(answer("openai")).await.unwrap();
    let got = rig.received().await;
    assert_eq!(got.headers["host"], "llm.invalid");
    assert!(got.headers.contains_key("proxy-authorization"));
    let error = rig.ask(raw(407, "pass-0a1b2c is wrong")).await.unwrap_err().message;
    assert!(error.contains("http_proxy") && !error.contains("0a1b2c"), "{error}");
}

#[tokio::test]
async fn a_private_authority_is_trusted_once_its_variable_names_it() {
    let key = hex::decode(format!("302e020100300506032b657004220420{}", "07".repeat(32))).unwrap();
    let chain = vec![CertificateDer::from_pem_slice(CERTIFICATE.as_bytes()).unwrap()];
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    let folder = folder_with(&[]);
    std::fs::write(folder.path().join("ca.pem"), CERTIFICATE).unwrap();
    std::fs::write(folder.path().join("empty.pem"), "").unwrap();
    let catalog = Catalog::load(folder.path()).unwrap();
    let connect = |file: &str| {
        let env = env(&[("SSL_CERT_FILE", file)]);
        catalog.get("openai").unwrap().connect(&connection(Some(&url), &env))
    };
    // Connecting also installs the cryptography that the server needs.
    let trusting = connect("ca.pem").unwrap();
    let provider = Arc::clone(rustls::crypto::CryptoProvider::get_default().unwrap());
    let config = rustls::ServerConfig::builder_with_provider(provider);
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config =
        Arc::new(config.with_single_cert(chain, PrivatePkcs8KeyDer::from(key).into()).unwrap());
    std::thread::spawn(move || {
        for socket in listener.incoming() {
            let session = rustls::ServerConnection::new(Arc::clone(&config)).unwrap();
            let mut stream = rustls::StreamOwned::new(session, socket.unwrap());
            let body = reply("openai", ANSWER, Finish::Complete).to_string();
            if stream.read(&mut [0; 16]).is_ok() {
                let head = "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length";
                write!(stream, "{head}: {}\r\n\r\n{body}", body.len()).unwrap();
                let _ = stream.read_to_end(&mut Vec::new());
            }
        }
    });
    assert_eq!(outcome(&trusting.provider.ask(&request()).await), Ok(Finish::Complete));
    for file in ["", "empty.pem", "missing.pem"] {
        let error = match connect(file) {
            Ok(endpoint) => endpoint.provider.ask(&request()).await.unwrap_err().message,
            Err(error) => error.to_string(),
        };
        assert!(error.contains("SSL_CERT_FILE"), "{error}");
    }
}
