//! The tables that the terminal, `summary.md` and the page all show, each as a [`Grid`].

pub(super) mod accounts;
pub(super) mod breakdowns;
pub(super) mod comparisons;
pub(super) mod leaderboard;
pub(super) mod measures;
pub(super) mod review;

use super::figures::own_rule;
use super::grid::{Grid, GridBuilder, GridRow, RowKind};
use super::standings::Standings;
use crate::summary::{ScannerSummary, Summary};

/// With more scanners, each is compared only with the next in its ranking.
const MOST_COMPARED_IN_FULL: usize = 3;

pub(super) fn leaderboards(summary: &Summary) -> Vec<Grid> {
    Standings::all(summary).map(|standings| leaderboard::table(&standings)).collect()
}

/// The leaderboards, further measures and the comparisons: what the verdict rests on.
pub(super) fn results(summary: &Summary) -> Vec<Grid> {
    let mut tables = leaderboards(summary);
    if let Some((last, standings)) = tables.last_mut().zip(Standings::all(summary).last()) {
        last.caption += &leaderboard::caption(&standings);
    }
    tables.extend(measures::all(summary, own_rule(summary)));
    tables.push(comparisons::table(summary, own_rule(summary), MOST_COMPARED_IN_FULL));
    tables
}

/// A grid with a row for each scanner that `is_shown`, in the order of the leaderboards.
fn of_scanners(
    summary: &Summary,
    title: impl Into<String>,
    is_shown: impl Fn(&ScannerSummary) -> bool,
) -> GridBuilder<&ScannerSummary> {
    let mut shown: Vec<_> = summary.scanners.iter().filter(|scanner| is_shown(scanner)).collect();
    shown.sort_by_cached_key(|scanner| {
        let mut ranked = summary.rankings.iter().flat_map(|ranking| &ranking.entries);
        ranked.position(|entry| entry.name == scanner.name).unwrap_or(usize::MAX)
    });
    let rows =
        shown.into_iter().map(|scanner| (GridRow::new(RowKind::Plain, &scanner.name), scanner));
    GridBuilder::new(title.into(), "Scanner", rows)
}
