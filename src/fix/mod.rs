//! Judging the fixes that scanners offer.
//!
//! [`assess`] holds a finding's fix against the [`Sources`] and runs nothing: is its quote real, does
//! it change something, and does the result parse? The model's own code is never repaired.
//! [`Quotes`] finds a quote, `place` puts the fix there, and `merge` joins the fixes of several
//! findings. [`assess_patch`] does the same for a diff or a list of edits.
//!
//! The result is an [`Assessment`]. Its patched files are a [`Submission`] to the case's [`check`],
//! or to the project's own [`suite`] of tests. Both run in the sandbox, and record in a `ledger`.

pub(crate) mod check;
mod code;
mod definitions;
mod elision;
mod indent;
mod ledger;
mod lines;
mod locate;
mod markup;
mod merge;
mod output;
mod parse;
mod patch;
mod place;
mod sources;
pub(crate) mod suite;
#[cfg(test)]
mod tests;

use std::ops::Range;

use indexmap::IndexMap;

use crate::case::{Finding, Fix, Patch};
use crate::code::syntax::Grammar;
use crate::formats::diff;
use code::Code;
pub(crate) use lines::{CodeLine, code_lines};
pub(crate) use locate::Quotes;
use locate::{Found, Hints};
use markup::{is_placeholder, unfence, untick};
use merge::Rewrite;
pub(crate) use output::indented;
pub(crate) use sources::{PatchedFiles, Sources, Submission};

/// A fix may be twice as long as the source, and this many bytes more. That bounds the work.
const ALLOWANCE: usize = 32 << 10;
/// How many findings' fixes are applied to one case. That bounds the work too.
const MOST_FINDINGS: usize = 16;

/// A fix, as far as it gets without being run.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Assessment {
    pub fix: Fix,
    /// Empty unless the fix applies.
    pub files: PatchedFiles,
}

/// Whether the finding holds a fix, and not just a way to say that it has none.
pub(crate) fn offered(finding: &Finding) -> bool {
    !is_placeholder(&unfence(&finding.code_fix, ""))
}

/// Takes the fixes of a case's findings through the funnel, as one patch. The first finding that
/// offers a fix gives `quoted` and `lines`. `None` where none offers one.
pub(crate) fn assess(sources: Sources<'_>, findings: &[&Finding]) -> Option<Assessment> {
    let case = sources.case;
    let mut by_file: IndexMap<String, Vec<&Finding>> = IndexMap::new();
    for finding in findings.iter().filter(|finding| offered(finding)).take(MOST_FINDINGS) {
        by_file.entry(case.subject().path_of(&finding.file)).or_default().push(finding);
    }
    if by_file.is_empty() {
        return None;
    }
    let Assessment { mut fix, mut files } = Assessment::default();
    let mut parsed = Vec::new();
    for (index, (path, findings)) in by_file.iter().enumerate() {
        // The patch would quote a file that must stay out of the reports.
        let Some(text) = sources.text(path).filter(|_| sources.is_shown(path)) else { continue };
        let (name, quotes) = (&sources.name_of(path), Quotes::of(sources.code(path, &text)));
        let source = &quotes.source;
        let (first_quote, patched) = with_fixes(&quotes, findings);
        if index == 0 {
            fix.quoted = first_quote.is_some();
            fix.lines = first_quote.map(|quote| source.line_numbers(&quote));
        }
        let Some(patched) = patched else { continue };
        fix.patch.get_or_insert_default().push_str(&diff::unified(name, source.text, &patched));
        if case.vulnerable {
            parsed.extend(parse::parses(source, &Code::new(&patched, source.grammar)));
        }
        files.insert(path.clone(), Some(patched));
    }
    fix.applies = !files.is_empty();
    fix.parses = parsed.into_iter().reduce(|all, this| all && this);
    Some(Assessment { fix, files })
}

/// Takes a fix that comes whole through the funnel. It counts as quoted if all of it has a place.
pub(crate) fn assess_patch(sources: Sources<'_>, whole: &Patch) -> Assessment {
    let files = match whole {
        Patch::Diff(text) => patch::from_diff(sources, text),
        Patch::Edits(edits) => patch::from_edits(sources, edits),
    };
    let mut files = match files {
        Ok(files) => files,
        Err(output) => {
            return Assessment { fix: Fix { output, ..Fix::default() }, ..Assessment::default() };
        }
    };
    files.retain(|path, new| sources.text(path).as_deref() != new.as_deref());
    let mut fix = Fix { quoted: true, ..Fix::default() };
    let (mut text, mut parsed) = (String::new(), Vec::new());
    for (path, new) in &files {
        let (old, new) = (sources.text(path), new.as_deref());
        let [before, after] =
            [old.as_deref(), new].map(|text| sources.code(path, text.unwrap_or_default()));
        // Without a grammar, what looks like a comment or layout may be the whole fix.
        fix.applies |= old.is_none()
            || new.is_none()
            || before.grammar.is_none()
            || before.differs(&after, false);
        if new.is_some() && sources.case.vulnerable {
            parsed.extend(parse::parses(&before, &after));
        }
        text += &match path.is_empty() {
            true => diff::unified(&sources.name_of(path), before.text, after.text),
            false => diff::as_git(path, old.as_deref(), new),
        };
    }
    if !fix.applies {
        fix.output = "it changes no code".to_owned();
        return Assessment { fix, files: PatchedFiles::new() };
    }
    fix.parses = parsed.into_iter().reduce(|all, this| all && this);
    fix.patch = Some(match whole {
        // Written anew, it could quote more of a withheld file than its author did.
        Patch::Diff(own) if sources.are_real => own.clone(),
        _ => text,
    });
    Assessment { fix, files }
}

/// Where the first finding's quote is, and the file with the findings' fixes, if any applies.
fn with_fixes(
    quotes: &Quotes<'_>,
    findings: &[&Finding],
) -> (Option<Range<usize>>, Option<String>) {
    let source = &quotes.source;
    let (mut first_quote, mut taken, mut rewrites) = (None, Vec::new(), Vec::new());
    for finding in findings {
        let quote = unfence(&finding.vulnerable_code, source.text);
        let found = quotes.find(&quote, Hints { near: finding.line, taken: &taken });
        let quoted = found.as_ref().map(|found| found.range.clone());
        first_quote.get_or_insert(quoted.clone());
        if let Some(text) = rewrite(source, found.as_ref(), &quote, &finding.code_fix) {
            taken.extend(quoted.clone());
            rewrites.push(Rewrite { quoted, text });
        }
    }
    (first_quote.flatten(), merge::all(source.text, rewrites))
}

/// The source with one fix in place. `None` where it has no place, or changes no code.
fn rewrite(source: &Code<'_>, found: Option<&Found>, quote: &str, fix: &str) -> Option<String> {
    let text = unfence(fix, source.text);
    // Where backticks can be code, they are Markdown only if the quote had them too.
    let is_markdown = !matches!(source.grammar, None | Some(Grammar::JavaScript | Grammar::Go))
        || found.is_some_and(|found| found.ticked);
    let text = untick(&text).filter(|_| is_markdown).unwrap_or(&text);
    if text.len() > 2 * source.text.len() + ALLOWANCE {
        return None;
    }
    let patched = place::apply(source, found, quote, text)?;
    // A flaw may be a comment, such as one that holds a password.
    let comments_count = found.is_some_and(|found| source.is_blank(&found.range));
    source.differs(&Code::new(&patched, source.grammar), comments_count).then_some(patched)
}
