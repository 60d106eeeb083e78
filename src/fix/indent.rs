//! Moving a fix's lines to the indentation of their place, and Python's rules for indentation.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::code::{Code, indentation};

const TAB: usize = 4;

fn width(indent: &str) -> usize {
    indent.bytes().map(|byte| if byte == b'\t' { TAB } else { 1 }).sum()
}

/// The fix, indented to replace `range`, under each guess at how the model indented it; the
/// likeliest comes first. Some models indent every line relative to the first. Others strip only
/// the first line, and leave the rest as deep as in the source. Lines inside a string never move.
pub(super) fn readings(
    source: &Code<'_>,
    range: &Range<usize>,
    quote: &str,
    fix: &Code<'_>,
) -> impl Iterator<Item = String> {
    let base = source.indent_at(range.start);
    let lines: Vec<&str> = fix.lines().map(|line| &fix.text[line]).collect();
    let depths: Vec<usize> =
        fix.code_lines().map(|line| width(fix.indent_at(line.start))).collect();
    let first = depths.first().copied().unwrap_or(0);
    let stripped = lines[0].starts_with(|c: char| !c.is_whitespace()) && first == 0;
    let origins = match stripped {
        true if depths.iter().skip(1).all(|&depth| depth >= width(base)) => vec![width(base), 0],
        true => vec![0, width(base)],
        false => vec![first],
    };
    let tabs = base.contains('\t') || (base.is_empty() && source.text.contains("\n\t"));
    let tabs = tabs && depths.iter().all(|depth| depth % TAB == 0);
    let flattened = flattened(source, range, quote);
    origins.into_iter().map(move |origin| {
        let mut text = lines[0].trim_start().to_owned();
        let mut opening = fix.is_blank(&(0..lines[0].len()));
        for line in &lines[1..] {
            text.push('\n');
            let own = indentation(line);
            let code = &line[own.len()..];
            // The first statement goes at the base depth, even if comments come before it.
            let depth = if opening {
                width(base)
            } else {
                (width(base) + width(own)).saturating_sub(origin)
            };
            opening &= code.is_empty() || code.starts_with(['#', '/', '*']);
            match flattened.get(line) {
                _ if code.is_empty() => {}
                Some(Some(indent)) => text += indent,
                _ => text += &spell(depth, base, tabs),
            }
            text += code;
        }
        text
    })
}

/// An indentation of this width. It starts with the tabs and spaces of `base`, as Python demands.
fn spell(depth: usize, base: &str, tabs: bool) -> String {
    let mut indent = base.to_owned();
    while width(&indent) > depth {
        indent.truncate(indent.len().saturating_sub((width(&indent) - depth).div_ceil(TAB)));
    }
    let more = depth - width(&indent);
    let tab_count = if tabs { more / TAB } else { 0 };
    indent + &"\t".repeat(tab_count) + &" ".repeat(more - tab_count * TAB)
}

/// Some models strip the indentation of every line. For each line that the quote has without any,
/// this is its indentation in the source, or `None` if the line occurs there more than once.
fn flattened<'a>(
    source: &Code<'a>,
    range: &Range<usize>,
    quote: &str,
) -> HashMap<&'a str, Option<&'a str>> {
    let flat: HashSet<&str> = quote.lines().skip(1).collect();
    let mut indents = HashMap::new();
    for line in source.text[source.line_start(range.start)..range.end].lines() {
        if flat.contains(line.trim()) {
            let indent = Some(indentation(line));
            indents.entry(line.trim()).and_modify(|known| *known = None).or_insert(indent);
        }
    }
    indents
}

/// The source that a `...` stands for, indented to go where the `...` is, at `indent`.
pub(super) fn moved(source: &Code<'_>, gap: Range<usize>, indent: &str) -> String {
    let gap = source.trim(gap);
    let from = source.indent_at(gap.start);
    let code = Code::new(&source.text[gap], source.grammar);
    let lines = code.lines().map(|line| match code.text[line.clone()].strip_prefix(from) {
        Some(rest) if line.start > 0 && !rest.is_empty() => format!("{indent}{rest}"),
        _ => code.text[line].to_owned(),
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// The number of faults that [`Code::depths`] finds; none in other languages.
pub(super) fn faults(code: &Code<'_>) -> usize {
    if code.is_python() { code.depths().iter().filter(|depth| depth.is_none()).count() } else { 0 }
}
