//! Warnings about labels that a model can guess, or that no model can get right.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashMapExt};
use itertools::Itertools;

use crate::case::Case;
use crate::text::{count, one_line, shorten};

/// Names the cases that show a model the same code under opposite labels.
pub(crate) fn contradictions(cases: &[Case]) -> Option<String> {
    const NAMED: usize = 10;
    fn code<'a>(case: &Case<'a>) -> (&'a str, &'a str) {
        (case.subject().source(), case.subject().context())
    }
    let files =
        || cases.iter().filter(|case| case.target.alert().is_none() && !code(case).0.is_empty());
    let mut flawed = HashMap::new();
    for case in files().filter(|case| case.vulnerable) {
        flawed.entry(code(case)).or_insert(case);
    }
    // Two labels at different lines of one file do not contradict each other.
    let is_apart = |a: &Case, b: &Case| {
        let has_lines = |case: &Case| case.places.iter().any(|place| place.lines.is_some());
        has_lines(a) && has_lines(b) && a.places != b.places
    };
    let name = |case: &Case| shorten(&one_line(&case.id), 60).into_owned();
    let clashes: Vec<String> = (files().filter(|case| !case.vulnerable))
        .filter_map(|safe| Some((*flawed.get(&code(safe))?, safe)))
        .filter(|(flawed, safe)| !is_apart(flawed, safe))
        .map(|(flawed, safe)| format!("{} and {}", name(flawed), name(safe)))
        .collect();
    let more = if clashes.len() > NAMED { ", …" } else { "" };
    let (times, named) = (count(clashes.len(), "time"), clashes.iter().take(NAMED).join(", "));
    let problem = "the same code is labelled both vulnerable and safe";
    (!clashes.is_empty()).then(|| format!("{problem}, {times}: {named}{more}"))
}

/// Warns of each column under `show` from which the label can be told without reading the code.
pub(crate) fn telling_columns(cases: &[Case], show: &[String]) -> Vec<String> {
    let flawed = cases.iter().filter(|case| case.vulnerable).count();
    let totals = [cases.len() - flawed, flawed].map(|rows| rows as f64);
    if totals.iter().any(|rows| *rows < 2.0) {
        return Vec::new();
    }
    let warn = |column: &String| {
        let cells = cases.iter().map(|case| case.subject().shown().get(column));
        let cells = cells.map(|cell| cell.map_or("", String::as_str));
        let rows: Vec<_> = cells.zip(cases.iter().map(|case| case.vulnerable)).collect();
        let how = telling_part(&rows, totals).or_else(|| telling_values(&rows, totals))?;
        Some(format!("the shown column {column:?} predicts the label: {how}"))
    };
    show.iter().filter_map(warn).collect()
}

/// The number of safe and of vulnerable rows.
type ByLabel = [f64; 2];

fn by_label<K: Ord>(keys: impl Iterator<Item = (K, bool)>) -> BTreeMap<K, ByLabel> {
    let mut counts = BTreeMap::<K, ByLabel>::new();
    keys.for_each(|(key, label)| counts.entry(key).or_default()[usize::from(label)] += 1.0);
    counts
}

/// The gap between two rates that is worth a warning, when the best of `tries` is taken. Chance
/// stays below it in 19 datasets of 20 (Hoeffding's bound). A perfect split always reaches it.
fn notable_gap([safe, flawed]: ByLabel, tries: usize) -> f64 {
    let chance = ((40.0 * tries as f64).ln() * (1.0 / safe + 1.0 / flawed) / 2.0).sqrt();
    chance.clamp(0.2, 1.0)
}

/// A word, or the lack of any, that comes far more often with one label.
fn telling_part(rows: &[(&str, bool)], totals: ByLabel) -> Option<String> {
    let words = |cell: &str| -> BTreeSet<String> {
        let words = cell.split(|c: char| !c.is_alphanumeric());
        words.filter(|word| !word.is_empty() || cell.is_empty()).map(str::to_lowercase).collect()
    };
    let labelled =
        |(cell, label): &(&str, bool)| words(cell).into_iter().zip(std::iter::repeat(*label));
    let counts = by_label(rows.iter().flat_map(labelled));
    let rates = |counts: &ByLabel| [counts[0] / totals[0], counts[1] / totals[1]];
    let gap = |counts: &ByLabel| (rates(counts)[0] - rates(counts)[1]).abs();
    let (word, best) = counts.iter().max_by(|a, b| gap(a.1).total_cmp(&gap(b.1)))?;
    let part = if word.is_empty() { "is empty".to_owned() } else { format!("holds {word:?}") };
    let is_notable = gap(best) >= notable_gap(totals, counts.len());
    is_notable.then(|| format!("it {part} in {}", shares(rates(best).map(|rate| rate * 100.0))))
}

/// Whether the other rows with a row's value tell its label, as with many small groups.
fn telling_values(rows: &[(&str, bool)], totals: ByLabel) -> Option<String> {
    let counts = by_label(rows.iter().copied());
    let flagged = by_label(rows.iter().map(|(cell, label)| {
        let mut others = counts[cell];
        others[usize::from(*label)] -= 1.0;
        (others[1] / totals[1] > others[0] / totals[0], *label)
    }));
    let [safe, flawed] = *flagged.get(&true)?;
    let (safe, flawed) = (100.0 * safe / totals[0], 100.0 * flawed / totals[1]);
    let is_notable = flawed - safe >= 100.0 * notable_gap(totals, 1);
    is_notable.then(|| format!("its value alone flags {}", shares([safe, flawed])))
}

/// Two percentages, in words.
fn shares([safe, flawed]: [f64; 2]) -> String {
    format!("{flawed:.0}% of vulnerable cases and {safe:.0}% of safe ones")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::{self, File, Focus, Label, Subject, Target};

    fn warnings(cell: impl Fn(usize, bool) -> String) -> Vec<String> {
        let case = |n: usize| {
            let vulnerable = n.is_multiple_of(2);
            let file =
                File { shown: [("x".into(), cell(n, vulnerable))].into(), ..File::default() };
            let label = Label { vulnerable, ..Label::default() };
            Target::of_label(label, Subject::of_file(file), Focus::Whole)
        };
        telling_columns(&case::cases(&(0..200).map(case).collect::<Vec<_>>()), &["x".to_owned()])
    }

    #[test]
    fn a_column_that_tells_the_label_is_found() {
        let word = warnings(|n, flawed| format!("{} item {n}", if flawed { "Fix" } else { "" }));
        assert!(word[0].ends_with("\"fix\" in 100% of vulnerable cases and 0% of safe ones"));
        let empty = warnings(|n, flawed| if flawed { n.to_string() } else { String::new() });
        assert!(empty[0].contains("is empty in 0% of vulnerable cases and 100%"));
        assert!(warnings(|n, _| (n % 50).to_string())[0].contains("its value alone flags 100%"));
    }

    #[test]
    fn a_column_that_twins_share_or_that_is_unique_is_not() {
        assert_eq!(warnings(|n, _| format!("commit {}", n / 2)), [""; 0]);
        assert_eq!(warnings(|n, _| format!("row {n}")), [""; 0]);
    }
}
