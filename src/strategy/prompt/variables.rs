//! What a template sees of an input. It is handed nothing else, so it cannot see a label, nor an
//! id or path that might hold one.

use minijinja::value::Serde;
use minijinja::{Value, context};

use super::listing;
use crate::case::Input;
use crate::case::cwe::Weaknesses;

pub(super) const NAMES: [&str; 7] =
    ["code", "language", "cwe", "weakness", "category", "files", "columns"];

/// `is_read` spares the making of large values that the template has no use for.
pub(super) fn of(
    input: Input<'_>,
    weaknesses: &Weaknesses,
    is_read: impl Fn(&str) -> bool,
) -> Value {
    match input {
        Input::File(file) => {
            let name = |cwe| weaknesses.name_of(cwe).map_or(cwe.to_string(), str::to_owned);
            context! {
                code => &*file.code(),
                language => file.language.unwrap_or_default(),
                cwe => file.cwe.map(|cwe| cwe.0),
                weakness => file.cwe.map(name),
                category => file.category,
                files => Value::from_iter(None::<&str>),
                columns => Value::from(Serde(file.columns)),
            }
        }
        Input::Project(project) => {
            let paths = || project.tree.files().map(|(path, _)| path).collect::<Value>();
            context! {
                code => is_read("code").then(|| listing::of(project.tree)),
                language => "",
                files => is_read("files").then(paths),
                columns => Value::from(Serde(project.columns)),
            }
        }
    }
}
