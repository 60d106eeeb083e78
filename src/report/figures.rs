//! Figures and fixed sentences, worded once for every output.

use crate::score::summary::{Interval, Ranking, Rule, ScannerSummary, StatusCounts, Summary};
use crate::support::text::{count, two_places};

/// Stands for a figure that is undefined or was not measured.
const NONE: &str = "-";

pub(super) fn optional<T>(value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    value.map_or(NONE.to_owned(), show)
}

pub(super) fn score(value: Option<f64>) -> String {
    optional(value, two_places)
}

pub(super) fn interval(ends: Option<Interval>) -> String {
    optional(ends, |[low, high]| format!("{} to {}", score(Some(low)), score(Some(high))))
}

pub(super) fn percent(rate: Option<f64>) -> String {
    optional(rate, |rate| format!("{:.1}%", rate * 100.0))
}

/// What was scored, in one line.
pub(super) fn dataset(summary: &Summary) -> String {
    let dataset = &summary.dataset;
    let name = dataset.name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
    let view = dataset.view.as_ref().map(|view| format!(", {view} view")).unwrap_or_default();
    let context = if dataset.context { ", with context" } else { "" };
    let cases = count(dataset.cases, "case");
    format!("{name}{cases}, {} vulnerable{view}{context}", dataset.vulnerable)
}

/// The warning that every output of an incomplete run carries.
pub(super) fn incomplete(summary: &Summary) -> Option<String> {
    let lacking = summary.scanners.iter().map(|s| s.status.without_reply()).sum();
    let lacking = count(lacking, "failed or missing answer");
    (!summary.complete).then(|| format!("Incomplete run: the scores leave out {lacking}."))
}

/// One sentence on the replies that hold no verdict, if there are any.
pub(super) fn unanswered(summary: &Summary) -> Option<String> {
    let of_scanner = |scanner: &ScannerSummary| {
        let StatusCounts { refused, truncated, unreadable, .. } = scanner.status;
        let kinds = [(refused, "refused"), (truncated, "truncated"), (unreadable, "unreadable")];
        let kinds: Vec<String> =
            kinds.iter().filter(|(n, _)| *n > 0).map(|(n, kind)| format!("{n} {kind}")).collect();
        (!kinds.is_empty()).then(|| format!("{} has {}", scanner.name, kinds.join(", ")))
    };
    let all: Vec<String> = summary.scanners.iter().filter_map(of_scanner).collect();
    (!all.is_empty()).then(|| format!("Answers that count as no finding: {}.", all.join("; ")))
}

/// The run's notes, then the scanners'. One that names no scanner is given once, with the names.
pub(super) fn notes(summary: &Summary) -> Vec<String> {
    let mut notes: Vec<(Vec<&str>, &String)> = summary.notes.iter().map(|n| (vec![], n)).collect();
    for scanner in &summary.scanners {
        for note in &scanner.notes {
            let names_it = note.starts_with(&format!("{} ", scanner.name));
            match notes.iter_mut().find(|(names, known)| *known == note && !names.is_empty()) {
                Some((names, _)) => names.push(&scanner.name),
                None if names_it => notes.push((vec![], note)),
                None => notes.push((vec![&scanner.name], note)),
            }
        }
    }
    let sentence = |(names, note): (Vec<&str>, &String)| match names.is_empty() {
        true => note.clone(),
        false => format!("{}: {note}", names.join(", ")),
    };
    notes.into_iter().map(sentence).collect()
}

pub(super) fn meaning(rule: Rule) -> &'static str {
    match rule {
        Rule::Typed => "a finding counts if it is of the case's weakness or a close relative",
        Rule::Any => "a finding of any kind counts, as in the notebook",
        Rule::Exact => "a finding counts if it has the case's own CWE",
    }
}

/// The names in a ranking, best first, without the baselines.
pub(super) fn ranked(ranking: &Ranking) -> impl Iterator<Item = &str> {
    ranking.entries.iter().filter(|entry| !entry.baseline).map(|entry| entry.name.as_str())
}
