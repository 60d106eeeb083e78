//! Parsing source code with tree-sitter.

use std::cell::RefCell;

use tree_sitter::{Language, Parser, Tree};

/// A language that can be parsed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Grammar {
    Java,
    Python,
    C,
    JavaScript,
}

impl Grammar {
    /// The grammar for a case's `language`, if there is one.
    pub fn of(language: Option<&str>) -> Option<Self> {
        match language? {
            "java" => Some(Self::Java),
            "python" => Some(Self::Python),
            "c" => Some(Self::C),
            "javascript" => Some(Self::JavaScript),
            _ => None,
        }
    }

    pub fn parse(self, source: &str) -> Option<Tree> {
        thread_local! {
            static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
        }
        let language: Language = match self {
            Self::Java => tree_sitter_java::LANGUAGE,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::C => tree_sitter_c::LANGUAGE,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
        }
        .into();
        PARSER.with_borrow_mut(|parser| {
            parser.set_language(&language).ok()?;
            parser.parse(source, None)
        })
    }
}
