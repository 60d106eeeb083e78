//! Scanners head to head.

use crate::report::figures::{interval, score};
use crate::report::grid::{Cell, Grid, GridBuilder, GridRow, RowKind};
use crate::report::link::Link;
use crate::summary::{Comparison, Figure, Metric, Rule, Summary};
use crate::text::shorten;

/// A comparison, told from the side of the scanner that is ahead.
struct Duel<'a> {
    comparison: &'a Comparison,
    /// Whether the one ahead is the comparison's `b`.
    is_swapped: bool,
}

impl<'a> Duel<'a> {
    fn new(comparison: &'a Comparison) -> Self {
        let Comparison { a, only_a, only_b, .. } = comparison;
        let is_swapped = comparison.lead_of(a).map_or(only_a < only_b, |lead| lead.value < 0.0);
        Self { comparison, is_swapped }
    }

    fn ordered<T>(&self, a: T, b: T) -> [T; 2] {
        if self.is_swapped { [b, a] } else { [a, b] }
    }

    fn lead(&self) -> Option<Figure> {
        self.comparison.lead_of(self.names()[0])
    }

    fn names(&self) -> [&'a str; 2] {
        self.ordered(&*self.comparison.a, &*self.comparison.b)
    }

    fn link(&self, [scanner, versus]: [&str; 2]) -> Link {
        Link::to_scanner(scanner).with("versus", versus).with("rule", self.comparison.rule.name())
    }

    fn differing(&self) -> Link {
        self.link(self.names()).with("disagree", "1")
    }

    /// The cases that one side wins: 0 is the side ahead.
    fn wins(&self, side: usize) -> Cell {
        let (names, c) = (self.names(), self.comparison);
        let link = self.link([names[side], names[1 - side]]).with("outcome", "wins");
        Cell::linked(self.ordered(c.only_a, c.only_b)[side], link)
    }

    fn row(&self) -> GridRow {
        let verb = if self.comparison.winner.is_some() { "beats" } else { "vs" };
        let [ahead, behind] = self.names().map(|name| shorten(name, 200));
        let row = GridRow::new(RowKind::Plain, &format!("{ahead} {verb} {behind}"));
        GridRow { link: Some(self.differing()), ..row }
    }
}

/// With more than `most_in_full` scanners, each is compared only with the next in its ranking.
pub(in crate::report) fn table(summary: &Summary, rule: Rule, most_in_full: usize) -> Grid {
    let orders: Vec<_> = summary.rankings.iter().map(|ranking| ranking.order(rule)).collect();
    let are_neighbours = |c: &Comparison| {
        let mut pairs = orders.iter().flat_map(|order| order.windows(2));
        pairs.any(|pair| pair.iter().all(|entry| entry.name == c.a || entry.name == c.b))
    };
    let in_full = summary.scanners.len() <= most_in_full;
    let shown = summary.comparisons.iter().filter(|c| c.rule == rule);
    let mut shown: Vec<Duel> =
        shown.filter(|c| in_full || are_neighbours(c)).map(Duel::new).collect();
    let place = |name: &str| orders.iter().flatten().position(|entry| entry.name == name);
    shown.sort_by_cached_key(|duel| duel.names().map(place));

    if shown.iter().any(|duel| matches!(duel.comparison.metric, Metric::Review(_))) {
        return of_review(shown);
    }
    let mut caption = "\"beats\" marks a lead whose interval leaves out 0, also with unanswered \
                       cases and unlabelled findings set aside. A win is a case that the first \
                       gets right more often than the second."
        .to_owned();
    if summary.scanners.len() > 2 {
        caption += " Intervals are widened for the number of scanners.";
    }
    if summary.dataset.projects > 0 {
        caption += " Projects counts those where each makes fewer mistakes.";
    }
    if !in_full {
        caption += " Each scanner meets only the next; summary.json has every pair.";
    }
    let title = "Head to head, on the cases that both have".to_owned();
    let table =
        GridBuilder::new(title, "Scanners", shown.into_iter().map(|duel| (duel.row(), duel)))
            .column("Cases", |d| Some(Cell::linked(d.comparison.cases, d.link(d.names()))));
    with_leads(table)
        .column("Differ", |d| {
            Some(Cell::linked(d.comparison.only_a + d.comparison.only_b, d.differing()))
        })
        .column("Wins", |d| Some(d.wins(0)))
        .column("Losses", |d| Some(d.wins(1)))
        .column("Projects", |d| {
            let [won, lost] = d.ordered(d.comparison.projects_a?, d.comparison.projects_b?);
            Some(format!("{won} to {lost}"))
        })
        .finish(caption)
}

fn with_leads(table: GridBuilder<Duel<'_>>) -> GridBuilder<Duel<'_>> {
    table
        .column("Lead", |d| Some(score(d.lead().map(|lead| lead.value))))
        .column("95% interval", |d| d.lead()?.interval.map(interval))
}

/// A review has no cases to win or lose, and before any ruling no leads.
fn of_review(duels: Vec<Duel>) -> Grid {
    let duels = duels.into_iter().filter(|duel| duel.lead().is_some());
    let rows = duels.map(|duel| (GridRow { link: None, ..duel.row() }, duel));
    with_leads(GridBuilder::new("Head to head".to_owned(), "Scanners", rows)).finish(
        "\"beats\" marks a lead whose interval leaves out 0. It is widened, since people look after \
         every ruling.",
    )
}
