//! Commands as providers.

use super::*;

/// Asks a shell script that lies in its own config folder.
async fn run(script: &str, request: &Request, seconds: f64) -> Result<Reply, ProviderError> {
    let folder = folder_with(&[("mine.yaml", "command: [sh, ./scan.sh]")]);
    std::fs::write(folder.path().join("scan.sh"), script).unwrap();
    ask(folder.path(), "mine", request, seconds).await
}

async fn ask(
    folder: &Path,
    name: &str,
    request: &Request,
    seconds: f64,
) -> Result<Reply, ProviderError> {
    let env = env(&[("SOME_API_KEY", KEY)]);
    let c = Connection { timeout: Duration::from_secs_f64(seconds), ..connection(None, &env) };
    let endpoint = Catalog::load(folder).unwrap().get(name).unwrap().connect(&c).unwrap();
    assert_eq!(endpoint.server, "command");
    endpoint.provider.ask(request).await
}

#[tokio::test]
async fn a_command_gets_the_request_and_may_print_the_answer_or_an_envelope() {
    let mut long = request();
    long.messages[1].content = "more than a pipe holds ".repeat(20_000);
    let echoed = decode(&run("cat", &long, 60.0).await.unwrap()).text;
    assert_eq!(serde_json::from_str::<Request>(&echoed).unwrap(), long);
    let with_usage =
        r#"{"text":"a","finish":"truncated","usage":{"input_tokens":3,"output_tokens":4}}"#;
    for (printed, expected) in [
        (ANSWER, Reply::text(ANSWER)),
        (r#"{"text":"no","finish":"refused"}"#, Reply::refused("no")),
        (with_usage, Reply::truncated("a").with_usage(3, 4)),
    ] {
        assert_eq!(run(&format!("echo '{printed}'"), &long, 60.0).await.unwrap(), expected);
    }
    let content = decode(&Reply::truncated("a").with_usage(3, 4));
    assert_eq!((content.finish, content.usage.unwrap().output_tokens), (Finish::Truncated, 4));
}

#[tokio::test]
async fn a_failed_command_is_classed_and_quoted_without_secrets() {
    let talkative = "echo '{}'; seq 99999 >&2; echo bad $SOME_API_KEY >&2; exit 1";
    for (script, fault, words) in [
        (talkative, Fault::FailCase, "bad [redacted]"),
        ("exit 75", Fault::Transient(None), "75"),
        ("echo no licence >&2; exit 78", Fault::StopRun, "no licence"),
        ("true", Fault::FailCase, "printed no reply"),
        ("echo starting; echo '{}'", Fault::FailCase, "starting"),
        (r#"echo '{"error":"oops"}'"#, Fault::FailCase, "oops"),
        (r#"echo '{"text":"a","usgae":{}}'"#, Fault::FailCase, "usgae"),
        ("yes", Fault::FailCase, "limit of 16 MiB"),
    ] {
        let error = run(script, &request(), 60.0).await.unwrap_err();
        assert!(error.fault == fault && error.message.contains(words), "{error:?}");
    }
    let reply = run(r#"echo "{\"text\":\"$SOME_API_KEY\"}""#, &request(), 60.0).await;
    assert_eq!(reply.unwrap(), Reply::text("[redacted]"));
}

#[tokio::test]
async fn a_relative_program_is_found_beside_the_config() {
    let folder = folder_with(&[("mine.yaml", "command: [./scan, '{\"a\": \"$HOME; *\"}']")]);
    let error = ask(folder.path(), "mine", &request(), 60.0).await.unwrap_err();
    assert!(error.fault == Fault::StopRun && error.message.contains("providers/mine.yaml"));
    std::os::unix::fs::symlink("/bin/echo", folder.path().join("scan")).unwrap();
    let reply = ask(folder.path(), "mine", &request(), 60.0).await.unwrap();
    assert_eq!(reply, Reply::text(r#"{"a": "$HOME; *"}"#));
}

#[tokio::test]
async fn nothing_that_a_command_started_outlives_it() {
    // A pipe's reader gets to its end only when the grandchild that holds it open is dead.
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let answer = Ok(Reply::text("{}"));
    let mut scripts = vec![
        ("sleep 100 & echo '{}'", 60.0, answer.clone()),
        ("sleep 100 & wait", 2.0, Err(Fault::TimedOut)),
    ];
    if cfg!(target_os = "linux") {
        scripts.push(("setsid sleep 100 & sleep 0.3; echo '{}'", 60.0, answer));
        scripts.push(("timeout 100 sleep 100; true", 2.0, Err(Fault::TimedOut)));
    }
    for (script, seconds, expected) in scripts {
        let script = format!("exec 3> '{}'; {script}", pipe.display());
        let ((sender, closed), pipe) = (std::sync::mpsc::channel(), pipe.clone());
        std::thread::spawn(move || sender.send(std::fs::read(pipe).is_ok()));
        assert_eq!(run(&script, &request(), seconds).await.map_err(|e| e.fault), expected);
        assert_eq!(closed.recv_timeout(Duration::from_secs(60)), Ok(true), "{script}");
    }
}

#[tokio::test]
async fn a_command_may_count_tokens_under_openais_names() {
    let script = r#"echo '{"text":"a","usage":{"prompt_tokens":3,"completion_tokens":4}}'"#;
    let usage = decode(&run(script, &request(), 60.0).await.unwrap()).usage.unwrap();
    assert_eq!((usage.input_tokens, usage.output_tokens), (3, 4));
}

#[tokio::test]
async fn the_example_scanner_answers() {
    if std::process::Command::new("python3").arg("-V").output().is_err() {
        return eprintln!("skipped: the example needs python3");
    }
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/command");
    let mut request = request();
    request.messages[1].content = "# é\nhashlib.md5(data)".into();
    let text = decode(&ask(&folder, "patterns", &request, 60.0).await.unwrap()).text;
    assert_eq!(serde_json::from_str::<Value>(&text).unwrap()["findings"][0]["cwe"], 328);
}
