//! What a model is shown of a case: its source, with or without comments, and the helpers that it uses.
//!
//! [`apply`] gives single files their [`View`], and [`in_place()`] does so for a project's
//! files. [`giveaways()`] warns of what those still tell.
//!
//! The output is part of every cassette key, so it is frozen: a change of one byte makes users pay
//! again. A better view gets a new name.

mod benchmark;
mod comments;
mod context;
mod giveaways;
mod in_place;
mod languages;
#[cfg(test)]
mod owasp_tests;
mod reader;
mod strip;
#[cfg(test)]
mod tests;

use std::path::Path;

use rayon::prelude::*;
use regex::{Regex, regex};
use schemars::JsonSchema;
use serde::Deserialize;
use strum::IntoStaticStr;

use self::context::{HelperFiles, MAX_HELPERS};
pub(crate) use self::giveaways::{giveaways, is_document};
pub(crate) use self::in_place::in_place;
use self::languages::Syntax;
use self::reader::Reader;
use self::strip::strip;
use crate::case::cwe::Cwe;
use crate::case::{File, Label, Target};
use crate::code::syntax::Grammar;
use crate::error::Result;
use crate::sync::in_order;
use crate::text::{count, one_line, shorten};

/// How the source of a case is shown to a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum View {
    /// Without comments, docstrings or the OWASP Benchmark's telltale names, and without a
    /// project's READMEs, changelogs, other prose and solutions.
    Stripped,
    /// The source as it is.
    Raw,
    /// Like `stripped`, but it keeps a project's prose, and reads only Java, Python, C, C++, Go,
    /// JavaScript and TypeScript.
    Blind,
}

impl View {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// What there is to warn of in one case.
#[derive(Default)]
struct Concerns {
    names_category: bool,
    keeps_comments: bool,
    context_cut: bool,
}

/// Rewrites each case's source for the view, and fills its context from the files under `root`.
/// Projects are passed over. Returns warnings.
pub(crate) fn apply(
    targets: &mut [Target],
    view: View,
    context: bool,
    root: &Path,
) -> Result<Vec<String>> {
    let helpers = context.then(|| HelperFiles::index(root));
    let concerns = in_order(targets.par_iter_mut().map(|it| show(it, view, helpers.as_ref())))?;

    let mut warnings = Vec::new();
    let mut warn = |applies: fn(&Concerns) -> bool, problem: &str, advice: &str| {
        let mut found = targets.iter().zip(&concerns).filter(|(_, concerns)| applies(concerns));
        if let Some((first, _)) = found.next() {
            let (cases, id) = (count(found.count() + 1, "case"), one_line(&first.id));
            warnings.push(format!("{problem} in {cases}, such as {}; {advice}", shorten(&id, 100)));
        }
    };
    let advice = match view {
        View::Raw => "set `view: stripped` under `dataset`, so that a model must read the code",
        _ => "a view keeps your own names and strings, so change them yourself",
    };
    warn(|concerns| concerns.names_category, "the source names its own category", advice);
    let (problem, advice) = match view {
        View::Blind => {
            ("`view: blind` left the source as it is", "`view: stripped` reads more languages")
        }
        _ => ("comments may be left beside the code", "give its `language`, such as php or ruby"),
    };
    warn(|concerns| concerns.keeps_comments, problem, advice);
    let advice = format!("it follows only the nearest {MAX_HELPERS} files");
    warn(|concerns| concerns.context_cut, "`context: true` left out some helpers", &advice);
    let has_no_context = |target: &Target| target.subject.context().is_empty();
    if context && !targets.is_empty() && targets.iter().all(has_no_context) {
        warnings.push(
            "`context: true` found no helper code or settings for these cases; it follows Java \
             and Python references to files inside the dataset's folder"
                .to_owned(),
        );
    }
    Ok(warnings)
}

fn show(target: &mut Target, view: View, helpers: Option<&HelperFiles>) -> Result<Concerns> {
    let mut concerns = Concerns::default();
    let is_alert = target.alert().is_some();
    let (Some(shown), [label]) = (target.subject.file_mut(), &target.labels[..]) else {
        return Ok(concerns);
    };
    // `blind` leaves a single Go file as it is, and is frozen. `stripped` reads it further down.
    let grammar = Grammar::of(label.language.as_deref()).filter(|grammar| *grammar != Grammar::Go);
    let keeps_lines = !label.places.is_empty() || is_alert;
    let is_needed = |_: &Grammar| (view != View::Raw && !keeps_lines) || helpers.is_some();
    let code = grammar.filter(is_needed).map(|grammar| strip(&shown.source, grammar));
    if let (Some(helpers), Some(grammar), Some(code)) = (helpers, grammar, &code) {
        let file = label.file.as_deref().unwrap_or_default();
        (shown.context, concerns.context_cut) = context::gather(helpers, file, code, grammar)?;
    }
    match code {
        _ if view == View::Raw => {}
        Some(code) if !keeps_lines && benchmark::is_case(&code) => {
            shown.source = benchmark::disguise(&code);
            shown.context = benchmark::disguise(&shown.context);
        }
        Some(code) if !keeps_lines => shown.source = code,
        None if !keeps_lines && view == View::Blind => concerns.keeps_comments = true,
        _ => concerns.keeps_comments = !remove_comments(label, shown, view, keeps_lines),
    }
    concerns.names_category = names_own_category(label, shown);
    Ok(concerns)
}

/// Returns whether all comments are surely gone.
fn remove_comments(label: &Label, shown: &mut File, view: View, keeps_lines: bool) -> bool {
    let is_stripped = view == View::Stripped;
    let by_file =
        || Reader::of_file(view, label.file.as_deref().unwrap_or_default(), &shown.source);
    let known = (label.language.as_deref().and_then(|name| Reader::of_language(view, name)))
        .or_else(|| by_file().filter(|_| is_stripped));
    let guess = || is_stripped.then(|| Reader::Rules(Syntax::of_unknown_language()));
    let Some(reader) = known.or_else(guess) else { return false };
    shown.source = match keeps_lines {
        true => in_place::blank(&shown.source, reader).into_owned(),
        false => strip::without(&shown.source, reader.comments(&shown.source), true),
    };
    known.is_some() || ![" # ", " // ", "/*", " -- "].iter().any(|mark| shown.source.contains(mark))
}

/// Whether the source has a numbered route such as `/hash-01/`, or the case's own CWE. The bare
/// category does not count, since any code about hashes says `hash`.
fn names_own_category(label: &Label, shown: &File) -> bool {
    let (routes, cwes) = (regex!("/[a-z]+-[0-9][0-9]/"), regex!("(?:CWE|cwe)[-_ ]?[0-9]+"));
    let is_own_route = |route: &str| {
        let parts = route[1..].split_once('-');
        parts.is_some_and(|(name, _)| name.eq_ignore_ascii_case(&label.category))
    };
    let is_own_cwe = |name: &str| Cwe::parse(name).is_some_and(|cwe| label.cwes.contains(&cwe));
    routes.find_iter(&shown.source).any(|found| is_own_route(found.as_str()))
        || cwes.find_iter(&shown.source).any(|found| is_own_cwe(found.as_str()))
}

/// Compiles one of this module's own patterns. Its `\b`, `\s` and `\w` are ASCII, which is faster
/// and cannot change with the Unicode version.
fn pattern(text: &str) -> Regex {
    let ascii = [r"\b", r"\s", r"\w"]
        .iter()
        .fold(text.to_owned(), |text, class| text.replace(class, &format!("(?-u:{class})")));
    Regex::new(&ascii).expect("the pattern is valid")
}
