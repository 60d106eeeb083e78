//! Reading YAML into a type, with errors that give the line and the nearest valid name.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::error::{Error, Result, unknown};
use crate::files::{self, MIB};

/// Reads a YAML file of at most 1 MiB.
pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    parse(path, &files::read_text(path, MIB)?)
}

/// Parses YAML text; `path` is only for messages.
pub(crate) fn parse<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T> {
    serde_yaml::from_str(text).map_err(|error| {
        let message = error.to_string();
        let Some(at) = error.location() else {
            return Error::in_file(path, reword(&message));
        };
        let (line, column) = (at.line(), at.column());
        let message = reword(&message.replacen(&format!(" at line {line} column {column}"), "", 1));
        Error::input(format!("{}:{line}:{column}: {message}", path.display()))
    })
}

/// serde lists the valid names between backticks, after the unknown one.
fn reword(message: &str) -> String {
    for (phrase, what) in [("unknown field `", "key"), ("unknown variant `", "value")] {
        if let Some((_, names)) = message.split_once(phrase) {
            let mut names = names.split('`').step_by(2);
            return unknown(what, names.next().unwrap_or_default(), names);
        }
    }
    message.replace("missing field", "missing key")
}
