//! Finding functions by their braces, in languages that vulneval has no parser for. C is among
//! them here, because its parser loses functions that macros decorate or that `#if` cuts through.

use std::ops::Range;

use regex::bytes::regex;

use crate::code::lexer::{Dialect, Lexeme, Lexer, OpenEnd};

/// A C function starts within this many braces, and any name within this many bytes of its `(`.
/// Looking further would take quadratic time on generated code.
const MAX_DEPTH: usize = 64;
const MAX_LOOK_BACK: usize = 500;

/// Each function's name, which may be empty, and its bytes from that name to its last brace.
pub(super) fn functions(text: &str, dialect: Dialect) -> Vec<(&str, Range<usize>)> {
    let mut code = text.as_bytes().to_vec();
    for Lexeme::Comment(bytes) | Lexeme::Literal(bytes) in
        Lexer::new(text, dialect, OpenEnd::IsCode)
    {
        code[bytes].fill(b' ');
    }
    let is_c = dialect == Dialect::Cpp;
    let mut found = Vec::new();
    // The open parentheses, the last pair that closed, and each open brace's function, if any.
    let (mut parentheses, mut closed) = (Vec::new(), None);
    let mut braces: Vec<Option<Range<usize>>> = Vec::new();
    for (at, &byte) in code.iter().enumerate() {
        match byte {
            b'(' => parentheses.push(at),
            b')' => closed = parentheses.pop().map(|start| start..at + 1),
            b'{' => {
                // C has no functions inside functions, but has macros that look like them.
                let may_be = !is_c || braces.iter().take(MAX_DEPTH).all(Option::is_none);
                let parameters = closed.take().filter(|_| may_be);
                braces.push(parameters.and_then(|parameters| name(&code, parameters, at, is_c)));
            }
            b'}' => {
                // Branches of `#if` may open more braces than they close, but a brace in the
                // first column ends a C function for certain.
                let ends_function = is_c && code[..at].ends_with(b"\n");
                let function = braces.iter().take(MAX_DEPTH).position(Option::is_some);
                if let Some(depth) = function.filter(|_| ends_function) {
                    braces.truncate(depth + 1);
                }
                if let Some(Some(name)) = braces.pop() {
                    found.push((&text[name.clone()], name.start..at + 1));
                }
                closed = None;
            }
            _ => {}
        }
    }
    found.sort_by_key(|(_, bytes)| bytes.start);
    found
}

/// Where the function's name is, if these parentheses and this brace are a function's.
fn name(code: &[u8], parameters: Range<usize>, brace: usize, is_c: bool) -> Option<Range<usize>> {
    let declared = regex!(r"(?-u)([\w:~$]+)\s*(?:<[^<>]*>|=\s*(?:async|function)?)?\s*$");
    // These open a block which is no function, though a `(…)` may come before its brace.
    let keyword = regex!(
        r"(?x-u)\b(?: if | else | elseif | for | foreach | while | do | switch | match | when | try
            | catch | finally | using | lock | loop | class | namespace | enum )\b"
    );
    let near = parameters.start.saturating_sub(MAX_LOOK_BACK);
    let line =
        near + memchr::memrchr(b'\n', &code[near..parameters.start]).map_or(0, |end| end + 1);
    let (before, after) = (&code[line..parameters.start], &code[parameters.end..brace]);
    // A return type may stand after the parameters, and in old C their types do, each with a `;`.
    let after = after.trim_ascii_end();
    let is_old_c = is_c && after.ends_with(b";");
    let after = after.strip_suffix(b"=>").unwrap_or(after);
    if keyword.is_match(before)
        || keyword.is_match(after)
        || after.iter().any(|&byte| byte == b'=' || byte == b'(' || (byte == b';' && !is_old_c))
    {
        return None;
    }
    let name = declared.captures(before).and_then(|found| found.get(1));
    // `struct __attribute__((packed)) point {` declares a type.
    if name.is_some_and(|name| name.as_bytes() == b"__attribute__") {
        return None;
    }
    let name = name.filter(|name| !matches!(name.as_bytes(), b"async" | b"function"));
    Some(name.map_or(parameters.start..parameters.start, |n| line + n.start()..line + n.end()))
}
