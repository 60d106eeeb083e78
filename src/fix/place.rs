//! Putting a fix in its place: choosing what it replaces, and moving its imports to the top.
//!
//! A fix replaces its quote, and is never repaired: if the quote ends in a semicolon and the fix
//! does not, the semicolon is gone. A fix that is a whole file, function or class replaces its
//! namesake instead, whatever the quote says. Code that the fix repeats from beside the quote is
//! not doubled.

use std::collections::HashSet;
use std::ops::Range;

use super::code::{Code, is_import};
use super::definitions::{self, Restatement};
use super::locate::Found;
use super::{elision, indent};
use crate::code::lexer::is_word;

/// How many lines on either side of the quote a fix may repeat.
const CONTEXT: usize = 40;

/// The patched source, or `None` where the fix has no place.
pub(super) fn apply(
    source: &Code<'_>,
    found: Option<&Found>,
    quote: &str,
    fix: &str,
) -> Option<String> {
    let filled = found
        .map_or_else(|| fix.to_owned(), |f| elision::fill(source, &f.range, &f.gaps, quote, fix));
    let fix = Code::new(trim_lines(&filled), source.grammar);
    let quoted = found.map(|found| &found.range);
    let (range, dropped) = match definitions::restated(source, quoted, &fix) {
        Some(Restatement::File) => {
            let end = if source.text.ends_with('\n') { "\n" } else { "" };
            return Some(format!("{}{end}", fix.text));
        }
        Some(Restatement::Parts { replaced, dropped }) => (Some(replaced), dropped),
        None => (None, Vec::new()),
    };
    let start = range.as_ref().or(quoted)?.start;
    let among_imports = is_import(&source.text[source.line_start(start)..source.line_end(start)]);
    let (imports, body) = if among_imports { (Vec::new(), fix.text) } else { split_imports(&fix) };
    let body = Code::new(body, source.grammar);
    let range = range.or_else(|| Some(widen(source, quoted?.clone(), &body)))?;
    let body = Code::new(&body.text[fit_comments(source, &range, &body)], source.grammar);

    let mut edits: Vec<_> = dropped.into_iter().map(|range| (range, String::new())).collect();
    edits.extend(add_imports(source, &imports, range.start));
    // In Python, a wrong guess at the indentation shows as a fault, and the next guess is tried.
    let mut readings = indent::readings(source, &range, quote, &body)
        .map(|text| edit(source.text, edits.iter().cloned().chain([(range.clone(), text)])));
    let likeliest = readings.next()?;
    let faults = |text: &str| indent::faults(&Code::new(text, source.grammar));
    if !source.is_python() || faults(&likeliest) == 0 {
        return Some(likeliest);
    }
    Some(readings.find(|other| faults(other) < faults(&likeliest)).unwrap_or(likeliest))
}

/// The text with each range replaced.
pub(super) fn edit(text: &str, edits: impl Iterator<Item = (Range<usize>, String)>) -> String {
    let mut edits: Vec<_> = edits.collect();
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let mut edited = String::with_capacity(text.len());
    let mut done = 0;
    for (range, replacement) in edits {
        edited += &text[done..range.start.max(done)];
        edited += &replacement;
        done = range.end.max(done);
    }
    edited + &text[done..]
}

/// Without blank lines at either end. The first line keeps its indentation.
fn trim_lines(text: &str) -> &str {
    let blank = &text[..text.len() - text.trim_start().len()];
    text[blank.rfind('\n').map_or(0, |end| end + 1)..].trim_end()
}

/// The imports that open a fix, and the rest of it.
fn split_imports<'a>(fix: &Code<'a>) -> (Vec<&'a str>, &'a str) {
    let statements = fix.statements();
    let texts = statements.iter().map(|statement| &fix.text[statement.clone()]);
    // Code may follow an import on its line.
    let only_import = |text: &&str| is_import(text) && !text.trim_end_matches(';').contains(';');
    let imports: Vec<&str> = texts.take_while(only_import).collect();
    if imports.is_empty() || imports.len() == statements.len() {
        return (Vec::new(), fix.text);
    }
    let end = fix.line_end(statements[imports.len() - 1].end);
    (imports, trim_lines(&fix.text[end..]))
}

/// Inserts the imports that the source lacks above its first import or other code.
fn add_imports(
    source: &Code<'_>,
    imports: &[&str],
    limit: usize,
) -> Option<(Range<usize>, String)> {
    const PREAMBLE: [&str; 7] =
        ["package ", "from __future__", "\"", "'", "r\"", "#!", "#define _"];
    if imports.is_empty() {
        return None;
    }
    let statements = source.statements();
    let mut known: HashSet<&str> =
        statements.iter().map(|s| &source.text[source.line_start(s.start)..s.end]).collect();
    let new = imports.iter().filter(|import| known.insert(import));
    let text = new.flat_map(|import| [import, "\n"]).collect();
    let is_preamble = |at: usize| PREAMBLE.iter().any(|word| source.text[at..].starts_with(word));
    let first = statements.iter().map(|statement| statement.start).find(|&at| !is_preamble(at));
    let at = source.line_start(first.unwrap_or(limit).min(limit));
    Some((at..at, text))
}

/// The quote, widened over the code beside it that the fix repeats, which would otherwise appear
/// twice: a semicolon, the rest of the line, or whole lines. It takes the widest range that leaves
/// as many brackets open as the fix does.
fn widen(source: &Code<'_>, quoted: Range<usize>, fix: &Code<'_>) -> Range<usize> {
    if source.is_blank(&quoted) {
        return quoted;
    }
    let mut starts = vec![quoted.start];
    let mut ends = vec![quoted.end];
    let (mut start, mut end) = (source.line_start(quoted.start), source.line_end(quoted.end));
    for _ in 0..CONTEXT {
        let (before, after) = (source.trim(start..quoted.start), source.trim(quoted.end..end));
        if !before.is_empty() && repeats_start(source, &before, fix) {
            starts.push(before.start);
        }
        if !after.is_empty() && closes_with(source, &after, fix, quoted.start) {
            ends.push(after.end);
        }
        start = source.line_start(start.saturating_sub(1));
        end = source.line_end((end + 1).min(source.text.len()));
    }
    let semicolon = source.mask.get(quoted.end) == Some(&b';');
    if semicolon && fix.bare(fix.all()).next_back() == Some(b';') {
        ends.insert(1, quoted.end + 1);
    }
    starts.dedup();
    ends.dedup();
    let excess = fix.balance(fix.all()) - source.balance(quoted.clone());
    let closed: Vec<isize> = ends.iter().map(|&end| source.balance(quoted.end..end)).collect();
    let even = starts.iter().rev().find_map(|&start| {
        let opened = source.balance(start..quoted.start);
        closed.iter().rposition(|closed| opened + closed == excess).map(|end| start..ends[end])
    });
    even.unwrap_or(quoted)
}

/// Whether the fix starts by repeating `before`, the code ahead of the quote. If that is one
/// unfinished line, such as `int n =` or `try {`, the fix may also repeat it further down.
fn repeats_start(source: &Code<'_>, before: &Range<usize>, fix: &Code<'_>) -> bool {
    let code = &source.mask[before.clone()];
    let open = matches!(code, [.., b'=' | b'(' | b'{']) || code.ends_with(b"return");
    let open = open && !code.contains(&b'\n') && !code.starts_with(b"}");
    let mut lines = fix.code_lines().take(if open { CONTEXT } else { 1 });
    lines.any(|line| opens_with(source, before, fix, line.start))
}

/// Whether the fix, from the offset `from`, has the code of `before`, up to a word's end.
fn opens_with(source: &Code<'_>, before: &Range<usize>, fix: &Code<'_>, from: usize) -> bool {
    let mut own = (from..fix.text.len()).filter(|&at| !fix.mask[at].is_ascii_whitespace());
    let mut last = 0;
    let same = source.bare(before.clone()).all(|byte| {
        own.next().inspect(|&at| last = at).is_some_and(|at| fix.text.as_bytes()[at] == byte)
    });
    same && !matches!(fix.mask[last..], [a, b, ..] if is_word(a) && is_word(b))
}

/// Whether the fix ends by repeating `after`, the code that follows the quote.
fn closes_with(source: &Code<'_>, after: &Range<usize>, fix: &Code<'_>, quote: usize) -> bool {
    let mut own = fix.all().rev().filter(|&at| !fix.mask[at].is_ascii_whitespace());
    let mut first = 0;
    let same = source.bare(after.clone()).rev().all(|byte| {
        own.next().inspect(|&at| first = at).is_some_and(|at| fix.text.as_bytes()[at] == byte)
    });
    if !same || !source.is_blank(&(source.line_start(after.start)..after.start)) {
        return same;
    }
    // Code that starts a line in the source must start one in the fix too. In Python it must also
    // be in the same block.
    let (depth, own_depth) = (source.indent_at(after.start).len(), fix.indent_at(first).len());
    let level = own_depth + source.indent_at(quote).len() == depth + fix.indent_at(0).len();
    let opens_block = fix.bare(0..first).next_back() == Some(b':');
    fix.is_blank(&(fix.line_start(first)..first))
        && (!source.is_python() || level || (own_depth == depth && !opens_block))
}

/// The part of the fix to use. Where it lands in the middle of a line, the comments at its ends
/// are dropped, since one could comment out the rest of that line.
fn fit_comments(source: &Code<'_>, range: &Range<usize>, fix: &Code<'_>) -> Range<usize> {
    let code = fix.trim(fix.all());
    let starts_line = source.is_blank(&(source.line_start(range.start)..range.start));
    let ends_line = source.is_blank(&(range.end..source.line_end(range.end)));
    let start = if starts_line || code.is_empty() { 0 } else { fix.line_start(code.start) };
    start..if ends_line { fix.text.len() } else { code.end }
}
