//! Finding the comments and docstrings of a whole file.

use std::borrow::Cow;
use std::ops::Range;

use regex::{Captures, regex};
use tree_sitter::Node;

use crate::code::lexer::{Dialect, Lexeme, Lexer, OpenEnd};
use crate::code::syntax::Grammar;

/// A comment or docstring to remove.
pub(super) struct Cut {
    pub bytes: Range<usize>,
    /// A docstring that is all of a Python body, so that `pass` must take its place.
    pub whole_body: bool,
}

impl Cut {
    pub fn comment(bytes: Range<usize>) -> Self {
        Self { bytes, whole_body: false }
    }
}

/// The cuts, in order. Python's docstrings and JavaScript's regular expressions take a parser to
/// find. C must not be parsed: its grammar takes a macro's body for plain text, so it misses a
/// `//` there and starts a comment inside `#define ALL "/tmp/*"`.
pub(super) fn find(source: &str, grammar: Grammar) -> Vec<Cut> {
    if !matches!(grammar, Grammar::Python | Grammar::JavaScript) {
        return lexed(source, grammar.dialect());
    }
    let mut cuts = parsed(source, grammar);
    cuts.retain(|cut| cut.bytes.start > 0 || !source.starts_with("#!"));
    cuts
}

pub(super) fn lexed(source: &str, dialect: Dialect) -> Vec<Cut> {
    let comment = |lexeme| match lexeme {
        Lexeme::Comment(bytes) => Some(Cut::comment(bytes)),
        Lexeme::Literal(_) => None,
    };
    Lexer::new(source, dialect, OpenEnd::IsCode).filter_map(comment).collect()
}

/// Python's parser reads to the end of a run of comment lines for each line in it, which is
/// quadratic. So it is given each long run as one line. No offset moves.
fn join_long_runs(source: &str) -> Cow<'_, str> {
    const LONG: usize = 32;
    let runs = regex!(r"(?m)^[ \t]*#[^\n]*(?:\n[ \t\n]*#[^\n]*)+");
    runs.replace_all(source, |run: &Captures| match run[0].lines().nth(LONG) {
        Some(_) => run[0].replace('\n', " "),
        None => run[0].to_owned(),
    })
}

/// A cut for each line of a Python comment, which has several if they were joined.
fn comment_lines(source: &str, bytes: Range<usize>) -> impl Iterator<Item = Cut> {
    let mut next = bytes.start;
    source[bytes].split('\n').filter_map(move |line| {
        let start = next;
        next += line.len() + 1;
        Some(Cut::comment(start + line.find('#')?..start + line.len()))
    })
}

/// Walks only into the nodes that hold something which could start a comment.
fn parsed(source: &str, grammar: Grammar) -> Vec<Cut> {
    let is_python = grammar == Grammar::Python;
    let openers = if is_python { regex!(r#"[#'"]"#) } else { regex!(r"//|/\*|<!--") };
    let mut cuts = Vec::new();
    let Some(mut opener) = openers.find(source) else { return cuts };
    let text = if is_python { join_long_runs(source) } else { source.into() };
    let Some(tree) = grammar.parse(&text) else { return cuts };
    let mut cursor = tree.walk();
    let mut parents: Vec<Node> = Vec::new();
    loop {
        let node = cursor.node();
        if opener.start() < node.start_byte() {
            let Some(next) = openers.find_at(source, node.start_byte()) else { return cuts };
            opener = next;
        }
        if opener.start() < node.end_byte() {
            if node.kind() == "comment" && is_python {
                cuts.extend(comment_lines(source, node.byte_range()));
            } else if node.kind().ends_with("comment") {
                cuts.push(Cut::comment(node.byte_range()));
            } else if let Some(&body) = parents.last()
                && is_python
                && matches!(body.kind(), "module" | "block")
                && is_bare_string(node)
            {
                cuts.push(docstring(source, node, body));
            } else if cursor.goto_first_child() {
                parents.push(node);
                continue;
            }
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return cuts;
            }
            parents.pop();
        }
    }
}

/// A Python statement that is only a string, with nothing in it to evaluate.
fn is_bare_string(node: Node) -> bool {
    let is_plain = |string: Node| {
        string.kind() == "string"
            && string.children(&mut string.walk()).all(|part| part.kind() != "interpolation")
    };
    node.kind() == "expression_statement"
        && node.named_children(&mut node.walk()).all(|value| match value.kind() {
            "concatenated_string" => value.named_children(&mut value.walk()).all(is_plain),
            _ => is_plain(value),
        })
}

fn docstring(source: &str, statement: Node, body: Node) -> Cut {
    let whole_body = body.kind() == "block"
        && body.named_children(&mut body.walk()).find(|n| !n.is_extra()) == Some(statement)
        && body.named_children(&mut body.walk()).all(|n| n.is_extra() || is_bare_string(n));
    let rest = source[statement.end_byte()..].trim_start_matches([' ', '\t']);
    let end = match rest.strip_prefix(';') {
        Some(rest) if !whole_body => source.len() - rest.len(),
        _ => statement.end_byte(),
    };
    Cut { bytes: statement.start_byte()..end, whole_body }
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use proptest::prelude::*;
    use regex::Regex;

    use super::*;
    use crate::dataset::view::pattern;

    fn places(cuts: Vec<Cut>) -> Vec<Range<usize>> {
        cuts.into_iter().map(|cut| cut.bytes).collect()
    }

    /// The tokens that define the blind view of C and Java, and so their cassette keys.
    static PINNED: LazyLock<[(Dialect, Regex); 2]> = LazyLock::new(|| {
        let quoted = r#""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#;
        let c = format!(r"(?s)/\*.*?\*/|//(?:\\\n|[^\n])*|{quoted}|\b[0-9](?:'?\w)*");
        let java = format!(r#"(?s)/\*.*?\*/|//[^\n]*|"""(?:\\.|[^\\])*?"""|{quoted}"#);
        [(Dialect::C, pattern(&c)), (Dialect::Java, pattern(&java))]
    });

    proptest! {
        #![proptest_config(crate::testing::seeded(5_000))]

        #[test]
        fn the_comments_of_c_and_java_are_pinned(
            source in r#"(/\*|\*/|//|"""|["'\\/*#`1aé \n]){0,24}"#
        ) {
            for (dialect, tokens) in &*PINNED {
                let comments = tokens.find_iter(&source).filter(|t| t.as_str().starts_with('/'));
                let expected: Vec<_> = comments.map(|comment| comment.range()).collect();
                prop_assert_eq!(places(lexed(&source, *dialect)), expected);
            }
        }
    }

    #[test]
    fn a_long_run_of_comments_is_cut_line_by_line() {
        let run = "# a\n\n  # b\n".repeat(40);
        let source = format!("#!python\n{run}x = '''\n{run}# '''; y = 1\n{run}z = 2\n");
        let cuts = places(find(&source, Grammar::Python));
        let texts: Vec<&str> = cuts.into_iter().map(|bytes| &source[bytes]).collect();
        assert_eq!(texts, ["# a", "# b"].repeat(80));
    }

    #[test]
    fn java_is_lexed_as_it_is_parsed() {
        let source = r#"/** a "b */ class A { // it's
            char c = '"', d = '\''; /* " */ String e = "// \" /*", f = "\\"; // g
            String h = """
                " // i \""" /* j */
                """; /**/ int k = 1 / 2 /*/ l */; } // m"#;
        let comments = places(lexed(source, Dialect::Java));
        assert_eq!(comments.len(), 7);
        assert_eq!(comments, places(parsed(source, Grammar::Java)));
    }
}
