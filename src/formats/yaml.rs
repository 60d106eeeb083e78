//! Reading YAML into a type, with errors that give the line and the nearest valid name.

use std::fmt;
use std::path::Path;

use regex::regex;
use serde::de::{
    self, DeserializeOwned, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor,
};

use crate::disk::files::{self, MIB};
use crate::error::{Error, Result, unknown};

pub(crate) fn has_ending(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml")
}

pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    parse(path, &read_text(path)?)
}

/// The text of a YAML file of at most 1 MiB.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    // The parser limits the depth, but its time is quadratic in it before it looks.
    const MAX_BRACKETS: usize = 20_000;
    let text = files::read_text(path, MIB)?;
    if text.matches(['[', '{']).count() > MAX_BRACKETS {
        let problem = format!("it is past the limit of {MAX_BRACKETS} brackets");
        return Err(Error::in_file(path, problem));
    }
    Ok(text)
}

/// Parses YAML text; `path` is only for messages.
pub(crate) fn parse<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T> {
    serde_yaml::from_str(text).map_err(|error| {
        // Text that is copied from a web page has these, and the parser stumbles only further on.
        if let Some(at) = regex!(r"(?m)^[ -]*(?:\w+:)?\u{a0}").find(text)
            && let with_spaces = serde_yaml::from_str::<T>(&text.replace('\u{a0}', " "))
            && with_spaces.err().is_none_or(|other| other.to_string() != error.to_string())
        {
            let line = files::line_at(text.as_bytes(), at.start());
            return Error::at(path, line, "YAML needs a plain space here, not a no-break space");
        }
        let message = error.to_string();
        let Some(at) = error.location() else {
            return Error::in_file(path, reword(&message));
        };
        let position = format!(" at line {} column {}", at.line(), at.column());
        located(path, at, reword(&message.replacen(&position, "", 1)))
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
    // Text that stands where a mapping is due may be a secret, as under `extra`, so it is not quoted.
    if let Some((key, rest)) = message.split_once("invalid type: ")
        && let Some((_, expected)) = rest.rsplit_once(", expected ")
    {
        if expected == "a map" || expected.starts_with("struct ") {
            return format!("{key}expected a mapping, such as {{key: value}}");
        } else if expected == "a sequence" {
            return format!("{key}expected a list, such as [a, b]");
        }
    }
    let plainer = [
        ("missing field", "missing key"),
        ("duplicate field", "duplicate key"),
        ("expected f64", "expected a number, without quotes"),
        ("expected u32", "expected a whole number, without quotes"),
        ("expected u64", "expected a whole number, without quotes"),
        (
            "found character that cannot start any token, while scanning for the next token",
            "YAML allows no tab, `@` or backtick here; indent with spaces, and quote such text",
        ),
    ];
    plainer.iter().fold(message.to_owned(), |message, (from, to)| message.replace(from, to))
}

/// An error about the value at a dotted path such as `models.1.id`, or about the nearest value
/// on the way to it.
pub(crate) fn error_at(path: &Path, text: &str, dotted: &str, message: impl fmt::Display) -> Error {
    let steps: Vec<&str> = dotted.split('.').filter(|step| !step.is_empty()).collect();
    let stop = Seek(&steps).deserialize(serde_yaml::Deserializer::from_str(text));
    match stop.err().and_then(|error| error.location()) {
        Some(at) => located(path, at, message),
        None => Error::in_file(path, message),
    }
}

fn located(path: &Path, at: serde_yaml::Location, message: impl fmt::Display) -> Error {
    Error::input(format!("{}:{}:{}: {message}", path.display(), at.line(), at.column()))
}

/// Walks to a value and fails there: the parser gives positions only with errors.
struct Seek<'a>(&'a [&'a str]);

impl<'de> DeserializeSeed<'de> for Seek<'_> {
    type Value = ();
    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seek<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("nothing")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match self.0 {
                [step, rest @ ..] if *step == key => map.next_value_seed(Seek(rest))?,
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Err(de::Error::custom("here"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        if let [step, rest @ ..] = self.0 {
            for _ in 0..step.parse().unwrap_or(0) {
                items.next_element::<IgnoredAny>()?;
            }
            items.next_element_seed(Seek(rest))?;
        }
        Err(de::Error::custom("here"))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn brackets_in_comments_and_strings_are_no_nesting() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format!("# {0}\na: '{0}'", "[".repeat(200))).unwrap();
        assert_eq!(read::<BTreeMap<String, String>>(file.path()).unwrap()["a"].len(), 200);
    }

    #[test]
    fn a_no_break_space_is_named() {
        let error = parse::<BTreeMap<String, u32>>(Path::new("a"), "a: 1\nb:\u{a0}2\nc: 3");
        assert!(error.unwrap_err().to_string().starts_with("a:2: YAML needs a plain space"));
        // In a text it does no harm, and another fault keeps its own message.
        let error = parse::<BTreeMap<String, String>>(Path::new("a"), "a: |\n  \u{a0}x\nb: [");
        assert!(error.unwrap_err().to_string().starts_with("a:3:"));
    }

    #[test]
    fn text_in_place_of_a_mapping_is_not_quoted() {
        type Settings = BTreeMap<String, BTreeMap<String, String>>;
        let error = parse::<Settings>(Path::new("a.yaml"), "extra: sk-secret").unwrap_err();
        let expected = "a.yaml:1:8: extra: expected a mapping, such as {key: value}";
        assert_eq!(error.to_string(), expected);
    }
}
