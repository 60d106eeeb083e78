//! The `...` with which a model leaves code out, and putting that code back into a fix.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::code::{Code, LITERAL};
use super::indent;
use crate::code::lexer::is_word;

/// The most markers that one text may have. Any further `...` is taken for code.
const MOST: usize = 32;

/// The markers of left-out code: each `...`, and each comment that starts or ends with one. The
/// dots of a spread or of varargs are code, and no marker.
pub(super) fn markers(code: &Code<'_>) -> Vec<Range<usize>> {
    static DOTS: LazyLock<Regex> = LazyLock::new(|| {
        let dots = r"(?:\.\.\.+|…)";
        let line = format!(r"(?m)(?://|#) *(?:{dots}.*|[a-zA-Z ]*{dots} *$)");
        Regex::new(&format!(r"{line}|/\* *{dots}[^*\n]*\*/|{dots}")).expect("a valid pattern")
    });
    if !code.text.contains("...") && !code.text.contains('…') {
        return Vec::new();
    }
    let bytes = code.text.as_bytes();
    let elides = |dots: &Range<usize>| {
        if matches!(bytes[dots.start], b'/' | b'#') {
            return code.is_blank(dots);
        }
        let after = &bytes[dots.end..];
        let spread = after.first().is_some_and(|&next| is_word(next) || b"[{".contains(&next));
        let varargs = bytes[..dots.start].last().is_some_and(|&last| is_word(last))
            && matches!(after, [b' ', next, ..] if is_word(*next));
        code.mask[dots.start] == LITERAL || !(spread || varargs || code.is_blank(dots))
    };
    DOTS.find_iter(code.text).map(|dots| dots.range()).filter(elides).take(MOST).collect()
}

/// What stands before, between and after the markers.
pub(super) fn around(code: &Code<'_>, markers: &[Range<usize>]) -> Vec<Range<usize>> {
    let starts = [0].into_iter().chain(markers.iter().map(|marker| marker.end));
    let ends = markers.iter().map(|marker| marker.start).chain([code.text.len()]);
    starts.zip(ends).map(|(start, end)| start..end).collect()
}

/// The fix with the source's code for each `...` whose meaning is clear. Others stay as written.
pub(super) fn fill(
    source: &Code<'_>,
    found: &Range<usize>,
    found_gaps: &[Range<usize>],
    quote: &str,
    fix: &str,
) -> String {
    let fix = Code::new(fix, source.grammar);
    let markers = markers(&fix);
    let pieces = around(&fix, &markers);
    let at_edge = |marker: &Range<usize>| {
        fix.is_blank(&(0..marker.start)) || fix.is_blank(&(marker.end..fix.text.len()))
    };
    let paired = markers.iter().filter(|marker| !at_edge(marker)).count() == found_gaps.len();
    let mut gaps = found_gaps.iter().filter(|_| paired).cloned();
    let mut filled = fix.text[pieces[0].clone()].to_owned();
    for (marker, beside) in markers.iter().zip(pieces.windows(2)) {
        let line = fix.line_start(marker.start)..fix.line_end(marker.end);
        let alone = fix.text[line].trim() == fix.text[marker.clone()].trim();
        let gap = if at_edge(marker) { None } else { gaps.next() };
        let gap = gap.or_else(|| between(source, found, &fix, beside).filter(|_| alone));
        let mut after = &fix.text[beside[1].clone()];
        // In Python, `...` after a colon is a body.
        let is_body = fix.is_python() && fix.bare(0..marker.start).next_back() == Some(b':');
        let quoted = quote.trim_start().starts_with("...") || quote.trim_end().ends_with("...");
        match gap {
            Some(gap) if alone => {
                filled += &indent::moved(source, gap, fix.indent_at(marker.start))
            }
            Some(gap) => {
                filled.truncate(filled.trim_end_matches(' ').len());
                filled += &source.text[gap];
                after = after.trim_start_matches(' ');
            }
            // At the fix's start or end, it stands for the code around the quote, which is kept anyway.
            None if at_edge(marker) && (quoted || (alone && !is_body)) => {}
            None => filled += &fix.text[marker.clone()],
        }
        filled += after;
    }
    filled
}

/// The quoted code between the lines that the fix shows on either side of a marker.
fn between(
    source: &Code<'_>,
    found: &Range<usize>,
    fix: &Code<'_>,
    beside: &[Range<usize>],
) -> Option<Range<usize>> {
    let quoted = &source.text[found.clone()];
    let (before, after) = (fix.trim(beside[0].clone()), fix.trim(beside[1].clone()));
    let start = match fix.text[before].lines().next_back() {
        Some(line) => quoted.find(line.trim())? + line.trim().len(),
        None => 0,
    };
    let end = match fix.text[after].lines().next() {
        Some(line) => start + quoted[start..].rfind(line.trim())?,
        None => quoted.len(),
    };
    Some(found.start + start..found.start + end)
}
