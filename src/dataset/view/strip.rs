//! The view of a single file: its comments go, and so do the gaps that they leave.

use super::comments::{self, Cut};
use crate::code::syntax::Grammar;

const SPACE: [char; 3] = [' ', '\t', '\n'];

pub(super) fn strip(source: &str, grammar: Grammar) -> String {
    without(source, comments::find(source, grammar), grammar == Grammar::JavaScript)
}

/// `keeps_breaks` is for languages in which a line break ends a statement, even inside a comment.
pub(super) fn without(source: &str, cuts: Vec<Cut>, keeps_breaks: bool) -> String {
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
        let breaks = keeps_breaks && source[cut.bytes.start..done].contains('\n');
        let gap = close(&code, &spaces, &source[done..], breaks);
        code.push_str(&gap);
    }
    code + &source[done..]
}

/// The space to put between two pieces of code, as a formatter would have left it. `spaces` are
/// the runs of space that stood before, between and after the removed comments.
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
    if after.is_empty() {
        return "\n".to_owned();
    }
    let lines = if before.ends_with('\\') {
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
