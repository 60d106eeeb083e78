//! What changed since an earlier run, worded once for the terminal, `summary.md` and the page.

use itertools::{Itertools, chain};
use serde::Serialize;

use super::grid::{Cell, Grid, GridBuilder, GridRow, RowKind};
use super::link::Link;
use crate::summary::{Against, Changes, Summary};
use crate::text::{count, dollars, shorten};

/// A kind of change: its name in the page's address, in a list and above a column, and its cases.
type Kind = (&'static str, &'static str, &'static str, fn(&Changes) -> &Vec<String>);

/// The worst first.
pub(super) const KINDS: [Kind; 5] = [
    ("lost", "lost", "Flaws lost", |it| &it.lost_cases),
    ("alarm", "false alarm", "New false alarms", |it| &it.new_false_alarm_cases),
    ("gained", "gained", "Flaws gained", |it| &it.gained_cases),
    ("cleared", "cleared", "Alarms cleared", |it| &it.cleared_cases),
    ("changed", "case changed", "Cases changed", |it| &it.changed_cases),
];

#[derive(Serialize)]
pub(super) struct ChangeList {
    pub title: String,
    /// A sentence on the run as a whole, if there is something to say.
    pub remark: Option<String>,
    pub scanners: Vec<ScannerChanges>,
}

#[derive(Serialize)]
pub(super) struct ScannerChanges {
    pub sentence: String,
    /// The kind of each change, and its case's id and place.
    pub items: Vec<(&'static str, String)>,
    /// How many more there are.
    pub left_out: usize,
}

/// Lists at most `most` cases in all. The room goes to the worst kinds first, and evenly to scanners.
pub(super) fn list(summary: &Summary, most: usize) -> Option<ChangeList> {
    let mut room = most;
    let against = summary.against.as_ref()?;
    let compared: Vec<_> = compared(summary).collect();
    let mut scanners: Vec<_> = compared
        .iter()
        .map(|(name, changes)| {
            let left_out = KINDS.iter().map(|(.., cases)| cases(changes).len()).sum();
            ScannerChanges { sentence: sentence(name, changes), items: Vec::new(), left_out }
        })
        .collect();
    for (_, kind, _, cases) in KINDS {
        for turn in 0..most {
            for (list, (_, changes)) in scanners.iter_mut().zip(&compared) {
                if let Some(id) = cases(changes).get(turn).filter(|_| room > 0) {
                    let place = changes.places.get(id).map(|place| format!(" in {place}"));
                    list.items.push((kind, id.clone() + &place.unwrap_or_default()));
                    (list.left_out, room) = (list.left_out - 1, room - 1);
                }
            }
        }
    }
    let commit = against.commit.as_ref().filter(|commit| !commit.starts_with(&against.name));
    let commit = commit.map(|commit| format!(" ({})", &commit[..7])).unwrap_or_default();
    let title = format!("Changes since {}{commit}", shorten(&against.name, 60));
    Some(ChangeList { title, remark: remark(against), scanners })
}

/// The scanners that both runs have, those that lost most first.
fn compared(summary: &Summary) -> impl Iterator<Item = (&str, &Changes)> {
    let all = summary.scanners.iter().filter_map(|it| Some((&*it.name, it.against.as_ref()?)));
    all.sorted_by_key(|(_, it)| std::cmp::Reverse((it.lost, it.new_false_alarms)))
}

fn sentence(name: &str, changes: &Changes) -> String {
    let Changes { lost, gained, new_false_alarms, cleared, compared, unanswered, .. } = *changes;
    let mut words = match (compared, lost + gained + new_false_alarms + cleared) {
        (0, 0) => format!("{name}: no case could be compared."),
        (_, 0) => format!("{name}: no change on {}.", count(compared, "case")),
        _ => format!(
            "{name}: {} lost, {gained} gained; {} added, {cleared} cleared.",
            count(lost, "flaw"),
            count(new_false_alarms, "false alarm")
        ),
    };
    if unanswered > 0 {
        words += &format!(" Not compared, for lack of an answer: {}.", count(unanswered, "case"));
    }
    if !changes.settings.is_empty() {
        words += &format!(" Changed: {}.", changes.settings.join("; "));
    }
    match [changes.earlier_cost_usd, changes.cost_usd].map(|usd| usd.map(dollars)) {
        [Some(then), Some(now)] if then != now => {
            words + &format!(" Cost went from {then} to {now}.")
        }
        _ => words,
    }
}

fn remark(against: &Against) -> Option<String> {
    if let Some(why) = &against.problem {
        return Some(format!("Nothing is compared: {why}."));
    }
    let cases = [(against.added_cases, "added"), (against.removed_cases, "removed")];
    let cases =
        cases.iter().filter(|(n, _)| *n > 0).map(|(n, how)| format!("{} {how}", count(*n, "case")));
    let added = against.added_scanners.iter().map(|name| format!("{name} is new"));
    let removed = against.removed_scanners.iter().map(|name| format!("{name} is not in this run"));
    let all = chain!(against.settings.iter().cloned(), cases, added, removed).join("; ");
    (!all.is_empty()).then(|| format!("Changed: {all}."))
}

/// The counts, each of which leads to its cases.
pub(super) fn table(summary: &Summary) -> Grid {
    let rows = compared(summary).map(|it| (GridRow::new(RowKind::Plain, it.0), it));
    let mut table = GridBuilder::new(String::new(), "Scanner", rows);
    for (filter, _, column, cases) in KINDS {
        table = table.column(column, |(name, changes)| {
            Some(Cell::linked(cases(changes).len(), Link::to_scanner(name).with("change", filter)))
        });
    }
    table.finish("")
}
