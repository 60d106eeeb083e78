//! Removes comments and docstrings, and closes the gaps that they leave.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::pattern;
use crate::support::syntax::Grammar;

const SPACE: [char; 3] = [' ', '\t', '\n'];

struct Cut {
    bytes: Range<usize>,
    /// A docstring that is all of a Python body, so that `pass` must take its place.
    whole_body: bool,
}

pub(super) fn strip(source: &str, grammar: Grammar) -> String {
    let cuts = match grammar {
        Grammar::C => lexed(source, &C_TOKEN),
        Grammar::Java => lexed(source, &JAVA_TOKEN),
        Grammar::Python | Grammar::JavaScript => parsed(source, grammar),
    };
    let mut code = String::with_capacity(source.len());
    let mut done = 0;
    let mut cuts = cuts.into_iter().peekable();
    while let Some(cut) = cuts.next() {
        let before = &source[done..cut.bytes.start];
        done = cut.bytes.end;
        if cut.whole_body {
            code.extend([before, "pass"]);
            continue;
        }
        let kept = before.trim_end_matches(SPACE);
        code.push_str(kept);
        // Comments with only space between them make one gap.
        let mut spaces = vec![&before[kept.len()..]];
        loop {
            let next = source.len() - source[done..].trim_start_matches(SPACE).len();
            spaces.push(&source[done..next]);
            done = next;
            match cuts.next_if(|cut| cut.bytes.start == next && !cut.whole_body) {
                Some(cut) => done = cut.bytes.end,
                None => break,
            }
        }
        // In JavaScript a line break ends a statement even from inside a comment.
        let breaks = grammar == Grammar::JavaScript && source[cut.bytes.start..done].contains('\n');
        let gap = close(&code, &spaces, &source[done..], breaks);
        code.push_str(&gap);
    }
    code + &source[done..]
}

/// The space that would stand between two pieces of code, had there never been comments among the
/// `spaces` between them.
fn close(before: &str, spaces: &[&str], after: &str, breaks: bool) -> String {
    let line_ends: Vec<usize> =
        spaces.iter().map(|space| space.matches('\n').count()).filter(|&n| n > 0).collect();
    let indent = spaces.iter().rev().find_map(|space| Some(space.rsplit_once('\n')?.1));
    if before.is_empty() {
        return indent.unwrap_or(spaces[0]).to_owned();
    }
    let Some(indent) = indent else {
        let snug = before.ends_with(['(', '[']) || after.starts_with([')', ']', ',', ';']);
        return match (breaks, snug || after.is_empty()) {
            (true, _) => "\n",
            (false, true) => "",
            (false, false) => " ",
        }
        .to_owned();
    };
    let lines = if after.is_empty() {
        return "\n".to_owned();
    } else if before.ends_with('\\') {
        // The line that a backslash continues onto must stay, or the next would join the macro.
        line_ends.iter().sum()
    } else if before.ends_with(['{', ':']) {
        line_ends[0]
    } else if after.starts_with('}') {
        line_ends[line_ends.len() - 1]
    } else {
        line_ends.into_iter().fold(1, usize::max)
    };
    "\n".repeat(lines) + indent
}

/// C is read as its preprocessor reads it. The tree-sitter grammar takes the body of a macro as
/// plain text: it misses a `//` there, and starts a comment inside `#define ALL "/tmp/*"`.
static C_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?s)/\*.*?\*/|//(?:\\\n|[^\n])*",
        r#"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\b[0-9](?:'?\w)*"#
    ))
});

/// Java's comments and literals need no context, so a parser would only make replays slower.
static JAVA_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?s)/\*.*?\*/|//[^\n]*|"""(?:\\.|[^\\])*?""""#,
        r#"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#
    ))
});

fn lexed(source: &str, tokens: &Regex) -> Vec<Cut> {
    let comments = tokens.find_iter(source).filter(|token| token.as_str().starts_with('/'));
    comments.map(|comment| Cut { bytes: comment.range(), whole_body: false }).collect()
}

/// Walks only into the nodes that hold something which could start a comment.
fn parsed(source: &str, grammar: Grammar) -> Vec<Cut> {
    static SLASHES: LazyLock<Regex> = LazyLock::new(|| pattern(r"//|/\*|<!--"));
    static PYTHON: LazyLock<Regex> = LazyLock::new(|| pattern(r#"[#'"]"#));
    let openers = if grammar == Grammar::Python { &PYTHON } else { &SLASHES };
    let mut cuts = Vec::new();
    let Some(mut opener) = openers.find(source) else { return cuts };
    let Some(tree) = grammar.parse(source) else { return cuts };
    let mut cursor = tree.walk();
    let mut parents: Vec<Node> = Vec::new();
    loop {
        let node = cursor.node();
        if opener.start() < node.start_byte() {
            let Some(next) = openers.find_at(source, node.start_byte()) else { return cuts };
            opener = next;
        }
        if opener.start() < node.end_byte() {
            if node.kind().ends_with("comment") {
                let is_shebang = node.start_byte() == 0 && source.starts_with("#!");
                if !is_shebang {
                    cuts.push(Cut { bytes: node.byte_range(), whole_body: false });
                }
            } else if let Some(&body) = parents.last()
                && grammar == Grammar::Python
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
    use super::*;

    #[test]
    fn java_is_lexed_as_it_is_parsed() {
        let source = r#"/** a "b */ class A { // it's
            char c = '"', d = '\''; /* " */ String e = "// \" /*", f = "\\"; // g
            String h = """
                " // i \""" /* j */
                """; /**/ int k = 1 / 2 /*/ l */; } // m"#;
        let places = |cuts: Vec<Cut>| cuts.into_iter().map(|cut| cut.bytes).collect::<Vec<_>>();
        let comments = places(lexed(source, &JAVA_TOKEN));
        assert_eq!(comments.len(), 7);
        assert_eq!(comments, places(parsed(source, Grammar::Java)));
    }
}
