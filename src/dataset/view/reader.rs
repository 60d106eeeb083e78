//! Which code finds the comments of which language, under each view.

use super::View;
use super::comments::{self, Cut};
use super::languages::Syntax;
use crate::case::language_of;
use crate::code::lexer::Dialect;
use crate::code::syntax::Grammar;

#[derive(Clone, Copy)]
pub(super) enum Reader {
    Parser(Grammar),
    /// C++ too. A header may be either, and C++'s rules read both.
    C,
    TypeScript,
    Rules(&'static Syntax),
}

impl Reader {
    pub fn of_language(view: View, language: &str) -> Option<Self> {
        match (view, language) {
            (View::Raw, _) => None,
            (_, "c" | "c++") => Some(Self::C),
            (_, "typescript") => Some(Self::TypeScript),
            (View::Blind, _) => Grammar::of(Some(language)).map(Self::Parser),
            (View::Stripped, "golang") => Some(Self::Parser(Grammar::Go)),
            (View::Stripped, "node" | "nodejs") => Some(Self::Parser(Grammar::JavaScript)),
            (View::Stripped, "pyi" | "pyw" | "wsgi") => Some(Self::Parser(Grammar::Python)),
            (View::Stripped, _) => (Grammar::of(Some(language)).map(Self::Parser))
                .or_else(|| Syntax::named(language).map(Self::Rules)),
        }
    }

    pub fn of_file(view: View, path: &str, text: &str) -> Option<Self> {
        let name = path.rsplit('/').next().unwrap_or(path);
        let ending = name.rsplit('.').next().unwrap_or(name);
        // These endings give a single file no language, and giving it one would change its prompt.
        let rarer = match ending {
            "mts" | "cts" => Some("typescript"),
            "hh" | "hxx" => Some("c++"),
            _ => None,
        };
        if let Some(language) = language_of(path).or(rarer.filter(|_| ending != name)) {
            return Self::of_language(view, language);
        }
        let named = |name: &str| Self::of_language(view, &name.to_ascii_lowercase());
        // A name with no ending, such as `Dockerfile`, may be its language's. `bin/go` is not.
        let by_name = || named(ending).filter(|_| ending != name || name.ends_with("file"));
        let by_shebang = || {
            let mut words = text.strip_prefix("#!")?.lines().next()?.split(['/', ' ']);
            words.find_map(|word| named(word.trim_end_matches(|c: char| !c.is_alphabetic())))
        };
        (view == View::Stripped).then(|| by_name().or_else(by_shebang)).flatten()
    }

    /// The comments and docstrings to remove, in order.
    pub fn comments(self, source: &str) -> Vec<Cut> {
        let mut cuts = match self {
            Self::Parser(grammar) => comments::find(source, grammar),
            Self::C => comments::lexed(source, Dialect::Cpp),
            Self::TypeScript => comments::lexed(source, Dialect::JavaScript),
            Self::Rules(syntax) => syntax.comments(source),
        };
        cuts.retain(|cut| !self.is_directive(source, cut));
        cuts
    }

    /// Whether a compiler reads the comment, so that the code would change without it.
    fn is_directive(self, source: &str, cut: &Cut) -> bool {
        let text = &source[cut.bytes.clone()];
        match self {
            Self::Parser(Grammar::Go) => {
                ["//go:", "// +build", "//export "].iter().any(|opening| text.starts_with(opening))
                    || source[cut.bytes.end..].starts_with("\nimport \"C\"")
            }
            Self::TypeScript => text.starts_with("/// <reference"),
            _ => false,
        }
    }
}
