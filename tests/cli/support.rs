//! A project folder, and the binary run inside it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use crate::server::Server;

pub const KEY: &str = "sk-test-0123456789abcdefghij";

pub struct Project(TempDir);

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path inside the outside data that an environment variable names.
pub fn outside(variable: &str, path: &str) -> String {
    let folder = std::env::var(variable).unwrap_or_else(|_| panic!("set {variable}"));
    std::path::absolute(folder).unwrap().join(path).to_str().unwrap().to_owned()
}

/// Waits for another process to get somewhere. The limit only keeps a broken test from hanging.
pub fn wait_until(mut reached: impl FnMut() -> bool) {
    let start = Instant::now();
    while !reached() {
        assert!(start.elapsed() < Duration::from_secs(120), "never got there");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// TP, TN, FP and FN.
pub fn matrix(scores: &Value) -> [u64; 4] {
    ["tp", "tn", "fp", "fn"].map(|cell| scores[cell].as_u64().unwrap())
}

/// Scores without the one figure that a file with no costs cannot give.
pub fn without_cost(scores: &Value) -> Value {
    let mut scores = scores.clone();
    scores.as_object_mut().map(|scores| scores.remove("cost_per_true_finding"));
    scores
}

#[track_caller]
pub fn assert_near(found: &Value, expected: f64, within: f64) {
    assert!((found.as_f64().unwrap() - expected).abs() <= within, "{found} is not {expected}");
}

impl Project {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Cases `c0000`…, the even ones vulnerable, in two categories.
    pub fn with_cases(cases: usize) -> Self {
        let row = |n: usize| {
            let (call, cwe) = (["flaw", "fine"][n % 2], [89, 79][n / 2 % 2]);
            format!("c{n:04},{call}({n}),{},{cwe},python\n", n.is_multiple_of(2))
        };
        let project = Self::empty();
        let rows: String = (0..cases).map(row).collect();
        project.write("cases.csv", format!("id,code,vulnerable,cwe,language\n{rows}"));
        project
    }

    /// [`Self::with_cases`], and one model `m` at the server.
    pub fn asking(server: &Server, cases: usize) -> Self {
        let project = Self::with_cases(cases);
        project.configure(server, "", "");
        project
    }

    /// Projects of one file and one flaw each, and an agent `m` whose every turn costs $0.02.
    pub fn exploring(server: &Server, projects: usize, top: &str) -> Self {
        let project = Self::empty();
        let (mut all, mut cases) =
            ("id,path\n".to_owned(), "project,file,lines,vulnerable,cwe\n".to_owned());
        for n in 0..projects {
            project.write(&format!("data/p{n}/f{n}.py"), format!("flaw({n})\n"));
            all += &format!("p{n},p{n}\n");
            cases += &format!("p{n},f{n}.py,1,true,89\n");
        }
        project.write("data/projects.csv", all);
        project.write("data/cases.csv", cases);
        project.configure(server, "max_tokens: 20, price: {input: 0, output: 1000}", top);
        project.edit("eval.yaml", "cases.csv", "data");
        project
    }

    /// `model` holds further keys of the model, and `top` further lines of the config.
    pub fn configure(&self, server: &Server, model: &str, top: &str) {
        let model =
            format!("{{id: openai/gpt-6.1-terra, name: m, base_url: '{}', {model}}}", server.url());
        self.write("eval.yaml", format!("dataset: cases.csv\nmodels:\n  - {model}\n{top}\n"));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn edit(&self, name: &str, from: &str, to: &str) {
        let text = self.read(name);
        assert!(text.contains(from), "{name} lacks {from:?}");
        self.write(name, text.replace(from, to));
    }

    /// Copies a folder's files into this project.
    pub fn copy(&self, from: &Path, to: &str) {
        tree(from).iter().for_each(|(name, text)| self.write(&format!("{to}/{name}"), text));
    }

    pub fn files(&self, folder: &str) -> BTreeMap<String, String> {
        tree(&self.path(folder))
    }

    /// Each segment's path in the project.
    pub fn segments(&self) -> Vec<String> {
        let is_segment = |name: &String| name.ends_with(".jsonl") && !name.starts_with(".pruned");
        let names = self.files("cassettes").into_keys().filter(is_segment);
        names.map(|name| format!("cassettes/{name}")).collect()
    }

    pub fn recordings(&self) -> usize {
        self.segments().iter().map(|name| self.read(name).matches('\n').count()).sum()
    }

    pub fn summary(&self) -> Value {
        serde_json::from_str(&self.read("results/summary.json")).unwrap()
    }

    pub fn scanner(&self) -> Value {
        self.summary()["scanners"][0].take()
    }

    pub fn rows(&self) -> Vec<Value> {
        let rows = self.read("results/results.jsonl");
        rows.lines().map(|row| serde_json::from_str(row).unwrap()).collect()
    }

    /// A program run in the project, with no key, base URL or proxy from outside.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_clear();
        command.envs(
            std::env::vars().filter(|(name, _)| ["PATH", "HOME", "SYSTEMROOT"].contains(&&**name)),
        );
        command.env("VULNEVAL_CACHE_DIR", self.path("cache"));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs git in a folder of the project, with fixed dates and none of the user's settings.
    pub fn git(&self, folder: &str, arguments: &str) -> String {
        let mut git = self.program("git");
        git.args(["-C", folder, "-c", "user.name=t", "-c", "user.email=t@localhost"]);
        git.env("GIT_CONFIG_GLOBAL", self.path("none")).args(arguments.split(' '));
        git.env("GIT_AUTHOR_DATE", "2026-06-01T23:30:00-0500");
        git.env("GIT_COMMITTER_DATE", "2026-07-01T12:00:00Z");
        Run::of(&mut git).exits(0).stdout.trim_end().to_owned()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_vulneval"));
        command.args(shell_words::split(arguments).unwrap());
        command
    }

    pub fn start(&self, arguments: &str) -> Child {
        self.command(arguments).spawn().unwrap()
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Run {
        self.run(arguments).exits(0)
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        Self::ended(command.spawn().unwrap())
    }

    pub fn ended(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "expected {text:?} in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "expected {text:?} in:\n{}", self.stdout);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

fn tree(folder: &Path) -> BTreeMap<String, String> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    let file = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix(folder).unwrap().to_str().unwrap().replace('\\', "/");
        Some((name, fs::read_to_string(entry.path()).ok()?))
    };
    entries.filter_map(file).collect()
}
