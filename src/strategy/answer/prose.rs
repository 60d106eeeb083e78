//! Finding the answer among reasoning, fences and other text, in one pass.

use super::object::{self, Parsed};
use crate::case::Answer;

const REASONING: [(&str, &str); 3] =
    [("<think>", "</think>"), ("<thinking>", "</thinking>"), ("[THINK]", "[/THINK]")];

/// The last top-level answer after any reasoning. One that is followed by a broken or cut-off
/// answer was a draft, and does not count.
pub(super) fn last_answer(text: &str) -> Option<Answer> {
    let mut last = None;
    let mut rest = text;
    while let Some(start) = rest.find(['{', '[', '<']) {
        rest = &rest[start..];
        if let Some((_, close)) = REASONING.iter().find(|(open, _)| rest.starts_with(open)) {
            (last, rest) = (None, rest.split_once(close)?.1);
        } else if let Some(after) = REASONING.iter().find_map(|(_, close)| rest.strip_prefix(close))
        {
            // Some chat templates put the opening tag in the prompt.
            (last, rest) = (None, after);
        } else if opens_json(rest) {
            let (json, after) = rest.split_at(extent(rest)?);
            match object::read(json) {
                Parsed::Answer(answer) => last = Some(answer),
                Parsed::Broken => last = None,
                Parsed::Unrelated => {}
            }
            rest = after;
        } else {
            rest = &rest[1..];
        }
    }
    last
}

/// Whether the text starts like `{"key":` or `[{"key":`, which braces in quoted code rarely do.
fn opens_json(text: &str) -> bool {
    let key = || {
        let object = text.strip_prefix('[').map_or(text, str::trim_start);
        object.strip_prefix('{')?.trim_start().strip_prefix('"')
    };
    key().is_some_and(|key| {
        key.split_once('"').is_none_or(|(_, after)| after.trim_start().starts_with(':'))
    })
}

/// The length up to the bracket that closes the first one; `None` if the text ends before it.
/// It needs no valid JSON, so the inner objects of a broken one are passed over with it.
fn extent(text: &str) -> Option<usize> {
    let (mut depth, mut in_string) = (0_usize, false);
    let mut bytes = text.bytes().enumerate();
    while let Some((index, byte)) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => drop(bytes.next()),
            (b'{' | b'[', false) => depth += 1,
            (b'}' | b']', false) if depth == 1 => return Some(index + 1),
            (b'}' | b']', false) => depth -= 1,
            _ => {}
        }
    }
    None
}
