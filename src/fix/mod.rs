//! Holding an offered fix against the source: is its quote real, does it change something, and
//! does the result parse? Nothing is run, and the model's own code is never repaired.

mod code;
mod definitions;
mod diff;
mod elision;
mod indent;
mod locate;
mod parse;
mod place;
mod skeleton;
#[cfg(test)]
mod study;
#[cfg(test)]
mod tests;

use crate::case::Case;
use crate::scan::{Finding, Fix};
use crate::syntax::Grammar;
use code::Code;

/// A fix may be twice as long as the source, and this many bytes more. That bounds the work.
const ALLOWANCE: usize = 32 << 10;

/// A fix, as far as it gets without being run.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Assessed {
    pub fix: Fix,
    /// The source with the fix in place, where it applies.
    pub patched: Option<String>,
}

/// Whether the finding holds a fix, and not just a way to say that it has none.
pub(crate) fn offered(finding: &Finding) -> bool {
    !is_placeholder(&unfence(&finding.code_fix, ""))
}

/// Takes the finding's fix through the funnel. `None` where no fix is offered.
pub(crate) fn assess(case: &Case, finding: &Finding) -> Option<Assessed> {
    if !offered(finding) {
        return None;
    }
    let grammar = Grammar::of(case.language.as_deref());
    let source = Code::new(&case.source, grammar);
    let quote = unfence(&finding.vulnerable_code, source.text);
    let found = locate::find(&source, &quote);
    let lines = found.as_ref().map(|found| source.line_numbers(&found.range));
    let mut fix = Fix { quoted: found.is_some(), lines, ..Fix::default() };

    let text = unfence(&finding.code_fix, source.text);
    // Elsewhere backticks may be code, such as a template string.
    let markup = !matches!(grammar, None | Some(Grammar::JavaScript))
        || found.as_ref().is_some_and(|found| found.ticked);
    let text = untick(&text).filter(|_| markup).unwrap_or(&text);
    let patched = (text.len() <= 2 * source.text.len() + ALLOWANCE)
        .then(|| place::apply(&source, found.as_ref(), &quote, text))
        .flatten()
        .filter(|patched| {
            let patched = Code::new(patched, grammar);
            let in_comment = found.as_ref().is_some_and(|found| source.is_blank(&found.range));
            fix.applies = source.differs(&patched, in_comment);
            if fix.applies {
                let path = case.file.as_deref().unwrap_or(&case.id);
                fix.patch = Some(diff::unified(path, source.text, patched.text));
                fix.parses = case.vulnerable.then(|| parse::parses(&source, &patched)).flatten();
            }
            fix.applies
        });
    Some(Assessed { fix, patched })
}

/// The first and last line of a quote in the source, counted from 1.
pub(crate) fn quoted_lines(source: &str, quote: &str) -> Option<(usize, usize)> {
    let quote = Some(unfence(quote, source)).filter(|quote| !quote.is_empty())?;
    let code = Code::new(source, None);
    locate::find(&code, &quote).map(|found| code.line_numbers(&found.range))
}

fn is_placeholder(text: &str) -> bool {
    const WORDS: [&str; 7] = ["", "none", "n/a", "na", "null", "nil", "not applicable"];
    const OPENINGS: [&str; 8] = [
        "no fix",
        "no code",
        "no change",
        "no vulnerab",
        "none needed",
        "none required",
        "not needed",
        "not required",
    ];
    let bare = text.trim_matches(|c: char| c.is_whitespace() || ".…-–—`".contains(c));
    let bare = bare.to_lowercase();
    WORDS.contains(&bare.as_str())
        || (!bare.contains('\n') && OPENINGS.iter().any(|opening| bare.starts_with(opening)))
}

/// The code in a field: what stands inside its Markdown fences, if it has any, with LF line ends.
fn unfence(text: &str, source: &str) -> String {
    let text = text.replace("\r\n", "\n");
    let is_fence = |line: &str| {
        line.trim_start().strip_prefix("```").is_some_and(|r| !r.trim_matches('`').contains('`'))
    };
    // A fence further down may be the source's own, in a string or comment.
    let fenced = text.lines().any(is_fence)
        && (text.trim_start().starts_with("```") || !source.contains("```"));
    if !fenced {
        return text;
    }
    let lines: Vec<&str> = text.lines().collect();
    let blocks = lines.split(|line| is_fence(line)).skip(1).step_by(2);
    let code = blocks.flatten().copied().collect::<Vec<_>>().join("\n");
    code.trim_end().trim_end_matches("```").to_owned()
}

/// What stands inside Markdown's inline backticks.
fn untick(text: &str) -> Option<&str> {
    let inner = text.trim().strip_prefix('`')?.strip_suffix('`')?.trim_matches('`');
    (!inner.contains('`')).then_some(inner)
}
