//! Joining the fixes of several findings in one file, much as git merges branches.
//!
//! Each fix was written for the original source, so each is placed there alone, and the changes
//! are then put together.

use std::ops::Range;

use similar::{Algorithm, DiffOp, DiffTag};

use super::code::{common_ends, overlap};
use super::place;

/// The source as one finding would have it.
pub(super) struct Rewrite {
    /// What the finding quoted, if that was found.
    pub quoted: Option<Range<usize>>,
    pub text: String,
}

/// A run of changed lines. Its ranges are bytes of the original.
struct Hunk<'a> {
    lines: Range<usize>,
    /// The part of `lines` that really differs, and what takes its place.
    edit: (Range<usize>, &'a str),
    quoted: &'a Option<Range<usize>>,
}

/// The source with every rewrite that does not clash with an earlier one. `None` if there is none.
pub(super) fn all(source: &str, mut rewrites: Vec<Rewrite>) -> Option<String> {
    if rewrites.len() < 2 {
        return rewrites.pop().map(|only| only.text);
    }
    let mut kept: Vec<Hunk<'_>> = Vec::new();
    for rewrite in &rewrites {
        let mut new = hunks(source, rewrite);
        // Two fixes may add the same import, or each repeat the other.
        new.retain(|hunk| kept.iter().all(|other| other.edit != hunk.edit));
        if !new.iter().any(|hunk| kept.iter().any(|other| hunk.clashes_with(other))) {
            kept.append(&mut new);
        }
    }
    let edits = kept.into_iter().map(|Hunk { edit: (range, text), .. }| (range, text.to_owned()));
    Some(place::edit(source, edits))
}

impl Hunk<'_> {
    /// Findings that quote different code may change one line, each in its own part. Otherwise
    /// two changes to a line are alternatives, and mixing them gives code that nobody wrote.
    fn clashes_with(&self, other: &Self) -> bool {
        match (self.quoted, other.quoted) {
            (Some(a), Some(b)) if !overlap(a, b) => overlap(&self.edit.0, &other.edit.0),
            _ => overlap(&self.lines, &other.lines),
        }
    }
}

fn hunks<'a>(source: &str, rewrite: &'a Rewrite) -> Vec<Hunk<'a>> {
    let [(old, old_starts), (new, new_starts)] = [source, &rewrite.text].map(lines);
    let ops = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
    let changes = ops.iter().map(DiffOp::as_tag_tuple).filter(|(tag, ..)| *tag != DiffTag::Equal);
    let hunk = |(_, from, to): (DiffTag, Range<usize>, Range<usize>)| {
        let lines = old_starts[from.start]..old_starts[from.end];
        let (old, new) =
            (&source[lines.clone()], &rewrite.text[new_starts[to.start]..new_starts[to.end]]);
        let (head, tail) = common_ends(old.as_bytes(), new.as_bytes());
        let head = old.floor_char_boundary(head);
        let tail = old.len() - old.ceil_char_boundary(old.len() - tail);
        let edit = (lines.start + head..lines.end - tail, &new[head..new.len() - tail]);
        Hunk { lines, edit, quoted: &rewrite.quoted }
    };
    changes.map(hunk).collect()
}

/// A text's lines, and the offset of each and of the text's end.
fn lines(text: &str) -> (Vec<&str>, Vec<usize>) {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let ends = lines.iter().scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    });
    let starts = [0].into_iter().chain(ends).collect();
    (lines, starts)
}
