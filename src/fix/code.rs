//! Source text with its comments and strings marked. Quotes and fixes are fragments, which a
//! parser cannot read, so this rests on the lexer alone.

use std::ops::Range;

use memchr::{memchr, memrchr};

use crate::code::lexer::{Dialect, Lexeme, Lexer, OpenEnd};
use crate::code::syntax::Grammar;
use crate::disk::files::line_at;

/// What the mask holds for each byte inside a string, line ends included.
pub(super) const LITERAL: u8 = 1;

pub(super) struct Code<'a> {
    pub text: &'a str,
    pub grammar: Option<Grammar>,
    /// The text byte for byte, with comments blanked and the insides of strings as [`LITERAL`].
    pub mask: Vec<u8>,
}

impl<'a> Code<'a> {
    pub fn new(text: &'a str, grammar: Option<Grammar>) -> Self {
        let mut mask = text.as_bytes().to_vec();
        let dialect = grammar.map_or(Dialect::Unknown, Grammar::dialect);
        for lexeme in Lexer::new(text, dialect, OpenEnd::RunsOn) {
            match lexeme {
                Lexeme::Literal(inside) => mask[inside].fill(LITERAL),
                Lexeme::Comment(bytes) => {
                    mask[bytes].iter_mut().filter(|byte| **byte != b'\n').for_each(|b| *b = b' ');
                }
            }
        }
        Self { text, grammar, mask }
    }

    pub fn is_python(&self) -> bool {
        self.grammar == Some(Grammar::Python)
    }

    pub fn all(&self) -> Range<usize> {
        0..self.text.len()
    }

    /// Whether the range holds only whitespace and comments.
    pub fn is_blank(&self, range: &Range<usize>) -> bool {
        self.mask[range.clone()].iter().all(u8::is_ascii_whitespace)
    }

    /// The range without the whitespace and comments at its ends.
    pub fn trim(&self, range: Range<usize>) -> Range<usize> {
        let mask = self.mask[range.clone()].trim_ascii_start();
        let start = range.end - mask.len();
        start..start + mask.trim_ascii_end().len()
    }

    /// The range's bytes, without comments or the whitespace outside strings.
    pub fn bare(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = u8> {
        range.filter(|&at| !self.mask[at].is_ascii_whitespace()).map(|at| self.text.as_bytes()[at])
    }

    /// How many more brackets the range opens than it closes.
    pub fn balance(&self, range: Range<usize>) -> isize {
        self.mask[range].iter().map(|&byte| nesting(byte)).sum()
    }

    pub fn line_start(&self, at: usize) -> usize {
        memrchr(b'\n', &self.text.as_bytes()[..at]).map_or(0, |end| end + 1)
    }

    pub fn line_end(&self, at: usize) -> usize {
        memchr(b'\n', &self.text.as_bytes()[at..]).map_or(self.text.len(), |length| at + length)
    }

    /// The indentation of the line that holds an offset.
    pub fn indent_at(&self, at: usize) -> &'a str {
        indentation(&self.text[self.line_start(at)..])
    }

    pub fn line_numbers(&self, range: &Range<usize>) -> (usize, usize) {
        let bytes = self.text.as_bytes();
        (line_at(bytes, range.start), line_at(bytes, range.end - 1))
    }

    /// The lines, without their line ends. A line break inside a string does not end a line.
    pub fn lines(&self) -> impl Iterator<Item = Range<usize>> {
        let mut next = 0;
        memchr::memchr_iter(b'\n', &self.mask).chain([self.mask.len()]).map(move |end| {
            let start = std::mem::replace(&mut next, end + 1);
            start..end
        })
    }

    /// The code of each line that has some, trimmed.
    pub fn code_lines(&self) -> impl Iterator<Item = Range<usize>> {
        self.lines().map(|line| self.trim(line)).filter(|line| !line.is_empty())
    }

    /// Python's logical lines: brackets and backslashes join lines.
    pub fn statements(&self) -> Vec<Range<usize>> {
        let mut statements: Vec<Range<usize>> = Vec::new();
        let mut depth = 0;
        for line in self.code_lines() {
            match statements.last_mut() {
                Some(last) if depth > 0 || self.mask[last.end - 1] == b'\\' => last.end = line.end,
                _ => statements.push(line.clone()),
            }
            depth = (depth + self.balance(line)).max(0);
        }
        statements
    }

    /// How many blocks deep each Python statement is. `None` marks a fault, which tree-sitter would
    /// let through: an empty block, an unexpected indent, a dedent to no level, mixed tabs and spaces.
    pub fn depths(&self) -> Vec<Option<usize>> {
        let mut levels = vec![""];
        let mut opens = false;
        let mut depths = Vec::new();
        for statement in self.statements() {
            let indent = self.indent_at(statement.start);
            let open = levels.len();
            while !levels.last().is_some_and(|level| indent.starts_with(level)) {
                levels.pop();
            }
            let deeper = levels.last() != Some(&indent);
            let sound = deeper == opens && !(deeper && levels.len() < open);
            if deeper {
                levels.push(indent);
            }
            depths.push(sound.then_some(levels.len()));
            opens = self.mask[statement.end - 1] == b':';
        }
        depths.extend(opens.then_some(None));
        depths
    }

    /// Whether the two differ in more than layout. Comments are ignored unless `comments_count`.
    pub fn differs(&self, other: &Code<'_>, comments_count: bool) -> bool {
        if comments_count {
            return self.text.split_whitespace().ne(other.text.split_whitespace());
        }
        let from = common_prefix(self.text.as_bytes(), other.text.as_bytes());
        let from = self.line_start(from);
        self.bare(from..self.text.len()).ne(other.bare(from..other.text.len()))
            || (self.is_python() && self.depths() != other.depths())
    }
}

/// 1 for an opening bracket, -1 for a closing one, else 0.
pub(super) fn nesting(byte: u8) -> isize {
    isize::from(matches!(byte, b'(' | b'[' | b'{'))
        - isize::from(matches!(byte, b')' | b']' | b'}'))
}

pub(super) fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

pub(super) fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// For speed, texts are compared this many bytes at a time, until they differ.
const STRIDE: usize = 64;

fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let strides = a.chunks_exact(STRIDE).zip(b.chunks_exact(STRIDE));
    let same = STRIDE * strides.take_while(|(a, b)| a == b).count();
    same + a[same..].iter().zip(&b[same..]).take_while(|(a, b)| a == b).count()
}

/// How many bytes two texts share at the start and, after that, at the end.
pub(super) fn common_ends(a: &[u8], b: &[u8]) -> (usize, usize) {
    let head = common_prefix(a, b);
    let (a, b) = (&a[head..], &b[head..]);
    let strides = a.rchunks_exact(STRIDE).zip(b.rchunks_exact(STRIDE));
    let same = STRIDE * strides.take_while(|(a, b)| a == b).count();
    let backwards = a.iter().rev().skip(same).zip(b.iter().rev().skip(same));
    (head, same + backwards.take_while(|(a, b)| a == b).count())
}

pub(super) fn is_import(line: &str) -> bool {
    let mut words = line.split_whitespace();
    match words.next() {
        Some("from") => words.nth(1) == Some("import"),
        first => first.is_some_and(|word| word == "import" || word.starts_with("#include")),
    }
}
