//! Figures and fixed sentences, worded once for every output.

use itertools::Itertools;

use crate::case::Task;
use crate::summary::{Interval, NoteCode, Rule, ScannerSummary, StatusCounts, Summary};
use crate::text::{count, dollars, shorten, two_places};

/// Stands for a figure that is undefined or was not measured.
pub(super) const NONE: &str = "-";

pub(super) fn score(value: impl Into<Option<f64>>) -> String {
    value.into().map_or(NONE.to_owned(), two_places)
}

pub(super) fn interval(ends: impl Into<Option<Interval>>) -> String {
    ends.into().map_or(NONE.to_owned(), |ends| ends.map(two_places).join(" to "))
}

/// Only none is 0.0%, and only all is 100.0%.
pub(super) fn percent(rate: impl Into<Option<f64>>) -> String {
    match rate.into() {
        None => NONE.to_owned(),
        Some(1e-12..0.0005) => "<0.1%".to_owned(),
        Some(0.9995..0.999_999_999) => ">99.9%".to_owned(),
        Some(rate) => format!("{:.1}%", rate * 100.0),
    }
}

/// The price of one thing, which on a cheap model would round to nothing.
pub(super) fn unit_price(usd: f64) -> String {
    if usd > 0.0 && usd < 0.000_05 { "<$0.0001".to_owned() } else { dollars(usd) }
}

/// The rule that the run's verdict goes by.
pub(super) fn own_rule(summary: &Summary) -> Rule {
    summary.verdicts.first().map_or(summary.headline, |verdict| verdict.rule)
}

pub(super) fn is_triage(summary: &Summary) -> bool {
    summary.task == Task::Triage
}

pub(super) fn is_fix(summary: &Summary) -> bool {
    summary.task == Task::Fix
}

/// Whether an answer is about a whole project, and not one alert or flaw in it.
pub(super) fn asks_about_projects(summary: &Summary) -> bool {
    summary.dataset.projects > 0 && !is_triage(summary) && !is_fix(summary)
}

pub(super) fn has_samples(summary: &Summary) -> bool {
    summary.scanners.iter().any(|scanner| scanner.samples > 1)
}

/// What answers with no verdict do.
pub(super) fn without_a_verdict(summary: &Summary) -> &'static str {
    if is_triage(summary) { "keep the alert but count as wrong" } else { "count as wrong" }
}

/// How many replies a scanner gave, with a verdict or without.
pub(super) fn replies(scanner: &ScannerSummary) -> usize {
    scanner.status.answered + scanner.status.without_answer()
}

/// In US dollars, where the cost is known.
pub(super) fn cost_of_an_answer(scanner: &ScannerSummary) -> Option<f64> {
    Some(scanner.usage.cost_usd? / replies(scanner) as f64).filter(|usd| usd.is_finite())
}

/// The unit of a table's counts, for its title. With one sample, answers and cases are the same.
pub(super) fn in_answers(summary: &Summary) -> &'static str {
    if has_samples(summary) { ", in answers" } else { "" }
}

/// What was scored, in pieces: its name, its cases, its flaws, and the rest.
pub(super) fn dataset_pieces(summary: &Summary) -> [String; 4] {
    let dataset = &summary.dataset;
    let name = dataset.name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
    if dataset.cases == 0 && summary.review.is_some() {
        return [name, count(dataset.projects, "project"), "no labels".to_owned(), String::new()];
    }
    let (unit, flawed) =
        if is_triage(summary) { ("alert", "real") } else { ("case", "vulnerable") };
    let mut cases = count(dataset.cases, unit);
    if dataset.projects > 0 {
        cases += &format!(" in {}", count(dataset.projects, "project"));
    }
    let samples = || summary.scanners.iter().map(|scanner| scanner.samples);
    let mut rest = match (samples().min(), samples().max()) {
        (Some(least), Some(most @ 2..)) if least == most => format!(", {most} samples of each"),
        (_, Some(most @ 2..)) => format!(", up to {most} samples of each"),
        _ => String::new(),
    };
    rest.extend(dataset.view.as_ref().map(|view| format!(", {view} view")));
    rest += if dataset.context { ", with context" } else { "" };
    [name, cases, format!("{} {flawed}", dataset.vulnerable), rest]
}

/// What was scored, in one line.
pub(super) fn dataset(summary: &Summary) -> String {
    let [name, cases, flawed, rest] = dataset_pieces(summary);
    format!("{name}{cases}, {flawed}{rest}")
}

/// The warning that every output of an incomplete run carries.
pub(super) fn incomplete(summary: &Summary) -> Option<String> {
    let lacking = match summary.scanners.iter().map(|s| s.status.without_reply()).sum() {
        0 if summary.lacks_verdicts() => "the fixes that were not tested".to_owned(),
        0 if summary.lacks_opinions() => "some of the judge's opinions".to_owned(),
        0 => "the projects that could not be fetched".to_owned(),
        answers => count(answers, "failed or missing answer"),
    };
    (!summary.complete).then(|| format!("Incomplete run: the scores leave out {lacking}."))
}

/// One sentence on the replies that hold no verdict, if there are any.
pub(super) fn unanswered(summary: &Summary) -> Option<String> {
    let of_scanner = |scanner: &ScannerSummary| {
        let StatusCounts { refused, truncated, unreadable, .. } = scanner.status;
        let kinds = [(refused, "refused"), (truncated, "truncated"), (unreadable, "unreadable")];
        let kinds = kinds.iter().filter(|(n, _)| *n > 0);
        let kinds = kinds.map(|(n, kind)| format!("{n} {kind}")).join(", ");
        (!kinds.is_empty()).then(|| format!("{} has {kinds}", scanner.name))
    };
    let all = summary.scanners.iter().filter_map(of_scanner).join("; ");
    (!all.is_empty()).then(|| format!("Answers that {}: {all}.", without_a_verdict(summary)))
}

/// The run's notes, then the scanners', and last a rule's, which a leaderboard shows too. A note
/// that several scanners have is given once, with their names.
pub(super) fn notes(summary: &Summary, rule: Rule, is_wanted: fn(NoteCode) -> bool) -> Vec<String> {
    let wanted = |notes: &[String], codes: &[NoteCode]| -> Vec<String> {
        let notes = notes.iter().zip(codes).filter(|(_, code)| is_wanted(**code));
        notes.map(|(note, _)| note.clone()).collect()
    };
    let under = |rule: Rule| {
        let verdict = summary.verdicts.iter().find(|verdict| verdict.rule == rule);
        verdict.map(|it| wanted(&it.notes, &it.note_codes)).unwrap_or_default()
    };
    let general = wanted(&summary.notes, &summary.note_codes);
    let mut notes: Vec<(Vec<&str>, String)> = general.into_iter().map(|it| (vec![], it)).collect();
    let of_own_rule = under(own_rule(summary));
    for scanner in &summary.scanners {
        let own = wanted(&scanner.notes, &scanner.note_codes);
        for note in own.into_iter().filter(|note| !of_own_rule.contains(note)) {
            let names_it = note.starts_with(&format!("{} ", scanner.name));
            match notes.iter_mut().find(|(names, known)| *known == note && !names.is_empty()) {
                Some((names, _)) => names.push(&scanner.name),
                None if names_it => notes.push((vec![], note)),
                None => notes.push((vec![&scanner.name], note)),
            }
        }
    }
    let sentence = |(names, note): (Vec<&str>, String)| match names.is_empty() {
        true => note,
        false => format!("{}: {note}", names.join(", ")),
    };
    notes.into_iter().map(sentence).chain(under(rule)).collect()
}

pub(super) fn meaning(rule: Rule) -> &'static str {
    match rule {
        Rule::Typed => "a finding counts if it is of the case's weakness or a close relative",
        Rule::Any => "a finding of any kind counts, as in the notebook",
        Rule::Exact => "a finding counts if it has the case's own CWE",
    }
}

/// A sentence for each scanner that gave names which mean no known weakness.
pub(super) fn unmatched_names(summary: &Summary) -> impl Iterator<Item = String> {
    const LISTED: usize = 3;
    let affected = |s: &&ScannerSummary| s.typed.is_some() && !s.unmatched_names.is_empty();
    summary.scanners.iter().filter(affected).map(|scanner| {
        let names = scanner.unmatched_names.iter().take(LISTED);
        let names = names.map(|n| format!("\"{}\" ({})", shorten(&n.name, 40), n.count)).join(", ");
        format!("{} gave names that match no known weakness: {names}.", scanner.name)
    })
}
