//! Parsing source code with tree-sitter.

use std::cell::RefCell;

use strum::EnumString;
use tree_sitter::{Parser, Tree};

use super::lexer::Dialect;

/// A language that can be parsed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Grammar {
    Java,
    Python,
    C,
    JavaScript,
    Go,
}

impl Grammar {
    /// The grammar for a case's `language`, if there is one.
    pub fn of(language: Option<&str>) -> Option<Self> {
        language?.parse().ok()
    }

    pub fn dialect(self) -> Dialect {
        match self {
            Self::Java => Dialect::Java,
            Self::Python => Dialect::Python,
            Self::C => Dialect::C,
            Self::JavaScript => Dialect::JavaScript,
            Self::Go => Dialect::Go,
        }
    }

    pub fn parse(self, source: &str) -> Option<Tree> {
        thread_local! {
            static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
        }
        let language = match self {
            Self::Java => tree_sitter_java::LANGUAGE,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::C => tree_sitter_c::LANGUAGE,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
        };
        PARSER.with_borrow_mut(|parser| {
            parser.set_language(&language.into()).ok()?;
            parser.parse(source, None)
        })
    }
}
