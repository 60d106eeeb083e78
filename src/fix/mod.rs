//! Holding an offered fix against the source: is its quote real, does it change something, and
//! does the result parse? Nothing is run, and the model's own code is never repaired.

pub(crate) mod check;
mod code;
mod definitions;
mod diff;
mod elision;
mod indent;
mod locate;
mod markup;
mod parse;
mod place;
mod skeleton;
#[cfg(test)]
mod study;
#[cfg(test)]
mod tests;

use crate::case::{Case, Finding, Fix};
use crate::support::syntax::Grammar;
use code::Code;
use markup::{is_placeholder, unfence, untick};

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
