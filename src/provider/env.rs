//! Variables from the process and from `.env` files. The process's own are never changed.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use regex::{Captures, regex};
use secrecy::{ExposeSecret, SecretString};

use crate::disk::files::{self, MIB};
use crate::error::{Error, Result};

/// The variables that keys and base URLs come from. An empty one counts as not set.
#[derive(Debug, Clone, Default)]
pub(crate) struct Env(BTreeMap<String, SecretString>);

impl Env {
    /// The process's variables win over `.env` beside the config, and that over `./.env`.
    pub fn load(config_dir: &Path) -> Result<Self> {
        let process = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        let here = read(Path::new(".env"))?;
        Ok(here.into_iter().chain(read(&config_dir.join(".env"))?).chain(process).collect())
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| value.expose_secret().trim())
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.expose_secret()))
    }

    /// A command line, to run in the config's `folder` with these variables.
    pub(super) fn command(&self, words: &[String], folder: &Path) -> Command {
        let program = Path::new(words.first().map_or("", String::as_str));
        // Systems differ on which folder a relative program is looked for in.
        let beside_config = std::path::absolute(folder.join(program)).ok();
        let path = beside_config.filter(|_| program.components().count() > 1);
        let mut command = Command::new(path.as_deref().unwrap_or(program));
        command.args(words.iter().skip(1)).current_dir(folder).envs(self.iter());
        command
    }
}

/// Of two values for one name, the later wins.
impl<S: Into<String>> FromIterator<(S, S)> for Env {
    fn from_iter<I: IntoIterator<Item = (S, S)>>(pairs: I) -> Self {
        let pairs = pairs.into_iter().map(|(name, value)| (name.into(), value.into()));
        let set = pairs.filter(|(_, value): &(String, String)| !value.trim().is_empty());
        Self(set.map(|(name, value)| (name, value.into())).collect())
    }
}

fn read(path: &Path) -> Result<Vec<(String, String)>> {
    // A folder called `.env` is a Python virtual environment.
    if !path.is_file() {
        return Ok(Vec::new());
    }
    let text = files::read_text(path, MIB)? + "\n";
    // The parser would drop a `$` that names no variable, and so cut a password that holds one.
    let is_set =
        |name: &str| std::env::var_os(name).is_some() || text.contains(&format!("{name}="));
    let text = regex!(r"\\.|'[^'\n]*'|\$\{|\$(\w*)").replace_all(&text, |part: &Captures| {
        let is_plain = part.get(1).is_some_and(|name| name.is_empty() || !is_set(name.as_str()));
        format!("{}{}", if is_plain { "\\" } else { "" }, &part[0])
    });
    let pairs: Result<_, _> = dotenvy::from_read_iter(text.as_bytes()).collect();
    pairs.map_err(|error| {
        // The parser gives no line number, and its own message would show the secret.
        const ADVICE: &str =
            "expected NAME=value, with single quotes around a value that holds a space or `\\`";
        let dotenvy::Error::LineParse(part, _) = error else { return Error::in_file(path, ADVICE) };
        let part = part.lines().next().unwrap_or_default().trim();
        let whole = text.lines().position(|line| line.trim() == part);
        let holds = |line: &str| !line.trim_start().starts_with('#') && line.contains(part);
        match whole.or_else(|| text.lines().position(holds)) {
            Some(index) => Error::at(path, index + 1, ADVICE),
            None => Error::in_file(path, ADVICE),
        }
    })
}
