//! Cutting patched Java down to the changed statements and what surrounds them, since parsing
//! is most of the cost of a replay.
//!
//! Where the old and the new statements each close their own brackets, all else keeps its place
//! in the tree, and so any fault that it had. Then a sound skeleton proves that the patch adds
//! none. An unsound one proves nothing, and the whole is parsed.

use std::ops::Range;

use super::code::{Code, common_ends, nesting};
use crate::syntax::Grammar;

pub(super) fn of(source: &Code<'_>, patched: &Code<'_>) -> Option<String> {
    if source.grammar != Some(Grammar::Java) {
        return None;
    }
    let (head, tail) = common_ends(source.text.as_bytes(), patched.text.as_bytes());
    let pieces = pieces(&patched.mask);
    let first = pieces.partition_point(|piece| piece.end <= head);
    let last = pieces.partition_point(|piece| piece.end < patched.text.len() - tail).max(first);
    let new = pieces.get(first)?.start..pieces.get(last)?.end;
    let old = new.start..source.text.len().checked_sub(patched.text.len() - new.end)?;
    let contained = closes(source.mask.get(old.clone())?)
        && closes(&patched.mask[new.clone()])
        && source.mask[old.end..] == patched.mask[new.end..];
    if !contained {
        return None;
    }

    // The neighbours stay, since an `else` or a `catch` ties a statement to the one before.
    let kept = first.saturating_sub(1)..=last + 1;
    let mut skeleton = String::new();
    let mut blocks = Vec::new();
    for (index, piece) in pieces.iter().enumerate() {
        let code = &patched.text[patched.trim(piece.clone())];
        let follows_statement = piece.start > 0 && patched.mask[piece.start - 1] == b';';
        let spare = follows_statement && code.ends_with(';') && !kept.contains(&index);
        if !spare || code.starts_with("else") {
            skeleton += code;
        }
        if code.ends_with('{') {
            blocks.push((index, skeleton.len()));
        } else if code.ends_with('}') {
            let (opened, length) = blocks.pop()?;
            if index < first || opened > last {
                skeleton.truncate(length);
                skeleton.push('}');
            }
        }
    }
    Some(skeleton)
}

/// The text, cut after each `;`, `{` and `}` outside parentheses.
fn pieces(mask: &[u8]) -> Vec<Range<usize>> {
    let mut pieces = Vec::new();
    let (mut start, mut depth) = (0, 0);
    for (at, &byte) in mask.iter().enumerate() {
        match byte {
            b'(' | b')' => depth += nesting(byte),
            b';' | b'{' | b'}' if depth == 0 => {
                pieces.push(start..at + 1);
                start = at + 1;
            }
            _ => {}
        }
    }
    pieces.push(start..mask.len());
    pieces
}

/// Whether the code closes every bracket that it opens, and no other.
fn closes(mask: &[u8]) -> bool {
    let step = |depth: isize, &byte: &u8| Some(depth + nesting(byte)).filter(|&depth| depth >= 0);
    mask.iter().try_fold(0, step) == Some(0)
}
