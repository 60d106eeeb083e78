//! Mistakes in `eval.yaml`.

use crate::support::*;

#[test]
fn each_mistake_is_told_with_its_place() {
    let project = Project::with_cases(2);
    let model = |keys: &str| format!("dataset: cases.csv\nmodels:\n  - id: ollama/x\n    {keys}\n");
    let dataset = |keys: &str| format!("models: [ollama/x]\ndataset:\n  {keys}\n");
    let top = |keys: &str| format!("dataset: cases.csv\nmodels: [ollama/x]\n{keys}\n");
    let mut told = String::new();
    for config in [
        String::new(),
        "dataset: cases.csv\n".to_owned(),
        "dataset: cases.csv\nmodels:\n\t- ollama/x\n".to_owned(),
        "dataset: cases.csv\nmodels:\n  - ollama/x\n  - opnai/y\n".to_owned(),
        "dataset: cases.csv\nmodels:\n  - gpt-4\n".to_owned(),
        "dataset: cases.csv\nmodels: [ollama/x, ollama/x]\n".to_owned(),
        model("temprature: 0"),
        model("temperature: warm"),
        model("temperature: .nan"),
        model("output: JSON-schema"),
        model("api_key_env: sk-not-a-name"),
        model("extra: {seed: 9007199254740993}"),
        model("price: {input: -1, output: 1}"),
        model("name: a\n  - {id: ollama/x, base_url: 'http://127.0.0.1:9/v1'}"),
        dataset("path: case.csv"),
        dataset("name: owasp-jav"),
        dataset("path: cases.csv\n  name: owasp-java"),
        dataset("git: repo\n  rev: main"),
        dataset("path: cases.csv\n  view: Blind"),
        dataset("path: cases.csv\n  columns: {vulnerabel: x}"),
        top("prompt: [default, notebok]"),
        top("samples: 0"),
        top("timeout: -1"),
        top("samples: 1\nsamples: 2"),
        top("results: [none.sarif]"),
        top("expect:\n  - {scanner: olama/x, metric: any.tpr, min: 1}"),
        top("expect:\n  - {scanner: ollama/x, metric: typed.owasp_scor, min: 1}"),
        top(&format!("x: {}", "[".repeat(100_000))),
        top(&"#".repeat(2 << 20)),
    ] {
        project.write("eval.yaml", &config);
        told += &project.run("run").exits(2).stderr;
    }
    insta::assert_snapshot!(told);
    assert!(!project.path("results").exists());
}

#[test]
fn paths_are_relative_to_the_config() {
    let project = Project::empty();
    project.ok("init deep/er");
    project.ok("run deep/er/eval.yaml");
    project.run("run").exits(2).says("vulneval init");
}

#[test]
fn the_shipped_schema_is_current() {
    let shipped = std::fs::read_to_string(repo("eval.schema.json")).unwrap().replace("\r\n", "\n");
    assert!(
        Project::empty().ok("schema").stdout == shipped,
        "run: cargo run -- schema > eval.schema.json"
    );
}

#[test]
fn completions_know_the_flags() {
    Project::empty().ok("completions bash").prints("--verify-fixes");
}
