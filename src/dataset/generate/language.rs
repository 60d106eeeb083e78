//! What differs between Python and Java outside the templates: names, imports and a file's layout.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(super) enum Language {
    Python,
    Java,
}

impl Language {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// A word in `snake_case`, as it fills a placeholder: `$CONSTANT`, `$Class` or `$other`.
    pub fn spell(self, word: &str, placeholder: &str) -> String {
        let is_class = placeholder.starts_with(char::is_uppercase);
        match (self, word.split_once('_')) {
            _ if !placeholder.contains(char::is_lowercase) => word.to_uppercase(),
            _ if is_class => capitalised(word),
            (Self::Java, Some((first, rest))) => format!("{first}{}", capitalised(rest)),
            _ => word.to_owned(),
        }
    }
}

/// `order_store` as `OrderStore`.
fn capitalised(word: &str) -> String {
    word.split('_').map(|part| part[..1].to_uppercase() + &part[1..]).collect()
}

/// A source file that is being put together: a Python module, or a Java class.
pub(super) struct Module {
    language: Language,
    pub name: String,
    /// Its opening comment, if it has one.
    pub about: Option<String>,
    /// Filled templates. Above a line `---`, a piece holds imports and constants.
    pub pieces: Vec<String>,
    /// Python's imports from the program's other files.
    own_imports: BTreeSet<String>,
}

impl Module {
    pub fn new(language: Language, word: &str) -> Self {
        let name = if language == Language::Java { capitalised(word) } else { word.to_owned() };
        Self { language, name, about: None, pieces: Vec::new(), own_imports: BTreeSet::new() }
    }

    pub fn file_name(&self) -> String {
        format!("{}.{}", self.name, if self.language == Language::Java { "java" } else { "py" })
    }

    /// Makes another module's function available, and says how to call it.
    pub fn import(&mut self, module: &str, function: &str) -> String {
        if self.language == Language::Java {
            return format!("{module}.{function}");
        }
        self.own_imports.insert(format!("from {module} import {function}"));
        function.to_owned()
    }

    pub fn text(&self) -> String {
        let (mut imports, mut constants, mut bodies) = (Vec::new(), Vec::new(), Vec::new());
        for piece in &self.pieces {
            let (head, body) = piece.split_once("---\n").unwrap_or(("", piece));
            for line in head.lines() {
                let is_import = line.starts_with("import ") || line.starts_with("from ");
                if is_import { &mut imports } else { &mut constants }.push(line);
            }
            bodies.push(body.trim_end());
        }
        imports.sort_by_key(|line| (line.starts_with("from "), *line));
        imports.dedup();
        let (imports, constants) = (imports.join("\n"), constants.join("\n"));
        let about = self.about.as_deref();
        match self.language {
            Language::Python => {
                let about = about.map(|about| format!("\"\"\"{about}\"\"\"")).unwrap_or_default();
                let own = self.own_imports.iter().join("\n");
                let head = paragraphs(&[&about, &imports, &own, &constants], "\n\n");
                paragraphs(&[&head, &bodies.join("\n\n\n")], "\n\n\n") + "\n"
            }
            Language::Java => {
                let about = about.map(|about| format!("/** {about} */\n")).unwrap_or_default();
                let members = paragraphs(&[&constants, &bodies.join("\n\n")], "\n\n");
                let members = textwrap::indent(&members, "    ");
                let class = format!("{about}public final class {} {{\n{members}\n}}\n", self.name);
                paragraphs(&[&imports, &class], "\n\n")
            }
        }
    }
}

/// Joins the parts that are not empty.
fn paragraphs(parts: &[&str], gap: &str) -> String {
    parts.iter().filter(|part| !part.is_empty()).join(gap)
}
