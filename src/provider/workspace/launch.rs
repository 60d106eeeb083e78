//! What a descriptor declares for its command: the command line, and the sandbox to run it in.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use regex::{Captures, Regex, regex};

use crate::error::{Error, Result};
use crate::exec::sandbox::{Host, Sandbox, is_sandboxes_own, real_but_last};
use crate::provider::chat::Request;
use crate::provider::{Descriptor, Env};

pub(super) struct Launch {
    /// The program and its arguments. Every path among them is absolute.
    pub words: Vec<String>,
    pub host: Host,
    /// It has the descriptor's program, `needs` and `network`. `env` differs from run to run.
    pub sandbox: Sandbox,
    pub is_isolated: bool,
}

/// The texts that stand for `{model}` and the like in `command`, `env` and `files`.
pub(super) struct Placeholders<'a> {
    pub request: &'a Request,
    /// The user's variables, for `${NAME}`.
    pub env: &'a Env,
}

impl Launch {
    pub fn of(descriptor: &Descriptor, env: &Env, private: &[PathBuf]) -> Result<Self> {
        let Descriptor { name, folder, command, .. } = descriptor;
        let wrong = |problem: String| Error::input(format!("providers/{name}.yaml: {problem}"));
        let folder = folder.canonicalize().map_err(|cause| Error::reading(folder, cause))?;
        let host = Host::new(folder, env.get("PATH").unwrap_or_default());
        let is_isolated = descriptor.isolate.unwrap_or(true);
        let mut sandbox = Sandbox::new(private);
        // Without isolation, nothing keeps it from the network.
        sandbox.network = descriptor.network || !is_isolated;
        let texts = || descriptor.env.values().chain(descriptor.files.values());
        if let Some(unset) = texts().find_map(|text| unset_in(text, env)) {
            return Err(wrong(format!(
                "it uses ${{{unset}}}; set {unset}, in the environment or in a .env file"
            )));
        }

        let names_gateway = command.iter().chain(texts()).any(|text| text.contains("{gateway}"));
        if names_gateway && descriptor.via.is_none() {
            return Err(wrong("{gateway} needs `via`, the provider behind it".to_owned()));
        }

        let mut needs = Vec::new();
        for need in &descriptor.needs {
            let path =
                sandbox.add_need(need, &host).map_err(|why| wrong(format!("`needs`: {why}")))?;
            if let Some(private) = sandbox.private_within(&path).filter(|_| is_isolated) {
                return Err(wrong(format!(
                    "`needs` would show {}, from which the command could learn the labels; name \
                     only the files that it uses",
                    private.display()
                )));
            }
            needs.push(host.resolve(need));
        }

        let (program, arguments) = command.split_first().expect("a workspace has a command");
        let found = sandbox.add_program(program, &host).ok_or_else(|| {
            let is_path = Path::new(program).components().count() > 1;
            let place = if is_path { "beside the config" } else { "on PATH" };
            let missing = format!("there is no program {program:?} {place}; install it");
            match &descriptor.install {
                Some(how) => Error::input(format!("{missing} with: {how}")),
                None => wrong(format!("{missing}, or mend `command`")),
            }
        })?;

        // The working folder is the copy, so what is beside the config needs its full path.
        let full = |word: &str| {
            let path = host.resolve(Path::new(word));
            let is_needed = needs.iter().any(|need| need.exists() && path.starts_with(need));
            (is_needed && !word.is_empty()).then(|| text_of(&real_but_last(&path).unwrap_or(path)))
        };
        let arguments = arguments.iter().map(|word| {
            let as_option = || {
                let (option, value) = word.split_once('=')?;
                Some(format!("{option}={}", full(value)?))
            };
            full(word).or_else(as_option).unwrap_or_else(|| word.clone())
        });
        let words: Vec<String> = [text_of(&found)].into_iter().chain(arguments).collect();

        // An absolute path on the command line is as good as declared.
        for path in words[1..].iter().map(Path::new).filter(|path| path.is_absolute()) {
            let is_private = sandbox.is_private(path) || sandbox.private_within(path).is_some();
            if !is_sandboxes_own(path) && !is_private {
                sandbox.show(path);
            }
        }
        Ok(Self { words, host, sandbox, is_isolated })
    }

    /// An argument that names a file beside the config, which the command cannot find in its copy.
    pub fn left_behind(&self, copy: &Path) -> Option<&String> {
        let is_beside_config = |word: &&String| self.host.folder.join(word).is_file();
        self.words.iter().filter(is_beside_config).find(|word| !copy.join(word).exists())
    }
}

/// `${NAME}`, `${NAME:-default}` or `{placeholder}`.
fn slots() -> &'static Regex {
    regex!(r"\$\{(?<variable>\w+)(?::-(?<default>[^}]*))?\}|\{(?<placeholder>\w+)\}")
}

impl Placeholders<'_> {
    /// A word of the command line. `${NAME}` stays as it is there, for a shell that may read it.
    pub fn fill_word(&self, word: &str) -> String {
        self.replace(word, |_| None)
    }

    /// The text of one of `files`, or a value of `env`.
    pub fn fill(&self, text: &str) -> String {
        self.replace(text, |slot| {
            let default = slot.name("default").map(|default| default.as_str());
            self.env.get(slot.name("variable")?.as_str()).or(default).map(str::to_owned)
        })
    }

    /// The variables of `env`. One that only passes on a variable that is not set stays unset.
    pub fn fill_variables(&self, env: &BTreeMap<String, String>) -> Vec<(String, String)> {
        let filled =
            env.iter().map(|(name, text)| (name.clone(), self.fill(text), text.is_empty()));
        let set = filled.filter(|(_, value, is_meant_empty)| *is_meant_empty || !value.is_empty());
        set.map(|(name, value, _)| (name, value)).collect()
    }

    /// In one pass, so that what is put in is never read as a slot itself.
    fn replace(&self, text: &str, variable: impl Fn(&Captures<'_>) -> Option<String>) -> String {
        let value_of = |slot: &Captures<'_>| {
            let known = slot.name("placeholder").and_then(|name| self.value_of(name.as_str()));
            known.cloned().or_else(|| variable(slot)).unwrap_or_else(|| slot[0].to_owned())
        };
        slots().replace_all(text, value_of).into_owned()
    }

    fn value_of(&self, placeholder: &str) -> Option<&String> {
        match (placeholder, &self.request.door) {
            ("model", None) => Some(&self.request.model),
            ("model", Some(door)) => Some(&door.model),
            ("gateway", Some(door)) => Some(&door.address),
            ("key", Some(door)) => Some(&door.key),
            ("provider", Some(door)) => Some(&door.provider),
            _ => None,
        }
    }
}

/// The first variable that a text needs and the user has not set.
fn unset_in<'a>(text: &'a str, env: &Env) -> Option<&'a str> {
    let required = slots().captures_iter(text).filter(|slot| slot.name("default").is_none());
    let mut names = required.filter_map(|slot| Some(slot.name("variable")?.as_str()));
    names.find(|name| env.get(name).is_none())
}

fn text_of(path: &Path) -> String {
    path.components().collect::<PathBuf>().to_string_lossy().into_owned()
}
