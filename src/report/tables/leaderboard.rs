//! A ranking's table. Its columns depend on what was scored: files, projects or alerts.

use std::collections::BTreeSet;

use super::review;
use crate::case::Task;
use crate::report::figures::{self, interval, percent, score};
use crate::report::grid::{Cell, Grid, GridBuilder, GridRow, RowKind};
use crate::report::standings::{Standing, Standings};
use crate::summary::Metric;
use crate::text::{capitalised, dollars};

type Board<'a> = GridBuilder<&'a Standing<'a>>;

/// A row for each entry, and no column yet.
fn board<'a>(standings: &'a Standings<'a>, title: String) -> Board<'a> {
    let row = |entry: &'a Standing<'a>| {
        let kind = if entry.ranked.baseline { RowKind::Baseline } else { RowKind::Plain };
        (GridRow::new(kind, &entry.ranked.name), entry)
    };
    GridBuilder::new(title, "Scanner", standings.entries.iter().map(row))
}

/// Only the ranked figure and its interval.
pub(in crate::report) fn scores<'a>(standings: &'a Standings<'a>) -> Board<'a> {
    let metric = capitalised(&standings.ranking.metric.name());
    board(standings, format!("{metric} on {}", standings.scope()))
        .column("Score", |e| Some(score(e.figure.map(|figure| figure.value))))
        .column("95% interval", |e| e.figure?.interval.map(interval))
}

/// The columns that matter most come first, since a terminal may have no room for the rest.
pub(in crate::report) fn columns<'a>(standings: &'a Standings<'a>) -> Board<'a> {
    let Standings { summary, entries, .. } = standings;
    if standings.is_review() {
        let board = board(standings, review::title(summary));
        return review::columns(board, |entry| entry.scanner?.review.as_ref());
    }
    let board = scores(standings);
    let mut board = match summary.task {
        Task::Triage => of_alerts(board),
        Task::Fix => of_fixes(board),
        Task::Find => of_findings(board, standings),
    };
    board = board
        .column("Pairs", |e| e.scores.pair_accuracy.map(percent))
        .column("AUC", |e| e.scores.auc.map(score));
    let scorers: BTreeSet<&String> = entries.iter().flat_map(|e| e.ranked.scores.keys()).collect();
    for name in scorers {
        board = board.column(name, |e| e.ranked.scores.get(name)?.mean.map(score));
    }
    board
}

fn of_findings<'a>(board: Board<'a>, Standings { summary, entries, .. }: &Standings) -> Board<'a> {
    let has_costs = entries.iter().filter_map(Standing::cost).sum::<f64>() > 0.0;
    let board = board
        .column("Cost", |e| e.cost().filter(|_| has_costs).map(dollars))
        .column("TPR", |e| Some(counting(e, percent(e.scores.tpr?), "outcome", "tp")))
        .column("FPR", |e| Some(counting(e, percent(e.scores.fpr?), "outcome", "fp")));
    if summary.dataset.projects == 0 {
        let board = board.column("F1", |e| e.scores.f1.map(score));
        return board.column("MCC", |e| e.scores.mcc.map(score));
    }
    // Beside rates, a sum over three samples would pass for one run's count.
    let is_one_run = !figures::has_samples(summary);
    let unlabelled = |e: &&Standing| {
        let located = e.scores.located.as_ref().filter(|_| is_one_run)?;
        Some(counting(e, located.unlabelled, "findings", "unlabelled"))
    };
    let precision = |e: &&Standing| e.scores.located.as_ref()?.precision.map(percent);
    board.column("Precision", precision).column("Unlabelled", unlabelled)
}

fn of_fixes(board: Board<'_>) -> Board<'_> {
    let paid = |usd: Option<f64>| usd.filter(|usd| *usd > 0.0);
    board
        .column("Verified", |e| {
            let text = format!("{} of {}", e.scores.tp, e.scores.tp + e.scores.fn_);
            e.figure.map(|_| counting(e, text, "outcome", "tp"))
        })
        .column("Cost", |e| paid(e.cost()).map(dollars))
        .column("Per fix", |e| paid(e.scanner?.fixes.cost_per_verified).map(figures::unit_price))
}

fn of_alerts(board: Board<'_>) -> Board<'_> {
    let dismissed = |entry: &Standing, metric, outcome| {
        let share = entry.read(&metric)?;
        let ends = share.interval.map(|ends| ends.map(|end| 100.0 * end));
        let ends = ends.map(|[low, high]| format!(" ({low:.0}-{high:.0})"));
        Some(counting(entry, percent(share.value) + &ends.unwrap_or_default(), "outcome", outcome))
    };
    board
        .column("Flaws lost", |e| dismissed(e, Metric::FlawsLost, "fn"))
        .column("Alarms removed", |e| dismissed(e, Metric::AlarmsRemoved, "tn"))
        .column("Per alert", |e| figures::cost_of_an_answer(e.scanner?).map(figures::unit_price))
}

/// A figure that leads to those of the entry's answers which pass a filter.
fn counting(entry: &Standing, text: impl ToString, filter: &str, value: &str) -> Cell {
    Cell::linked(text, entry.link.as_ref().map(|link| link.with(filter, value)))
}

/// The table, with a warning where a scanner's cost is of more answers than its row's.
pub(in crate::report) fn table(standings: &Standings) -> Grid {
    if standings.is_review() {
        return columns(standings).finish(review::caption(standings.summary));
    }
    let paid_for_more = |entry: &Standing| {
        entry.scanner.is_some_and(|own| {
            own.usage.cost_usd > Some(0.0) && own.any.answers() > entry.scores.answers()
        })
    };
    let warns =
        !figures::is_triage(standings.summary) && standings.entries.iter().any(paid_for_more);
    columns(standings).finish(if warns { "Cost includes answers to other cases. " } else { "" })
}

/// How to read the table.
pub(in crate::report) fn caption(standings: &Standings) -> String {
    let Standings { summary, ranking, rule, entries } = standings;
    if standings.is_review() {
        return String::new();
    }
    let is_bound = summary.dataset.projects > 0
        && entries.iter().any(|e| e.scores.located.as_ref().is_some_and(|l| l.lower_bound));
    let scale = match &ranking.metric {
        metric if metric.is_zero_for_guessing() => "Score: 0 is guessing, 1 is perfect. ",
        metric if metric.sign() < 0.0 => "Score: lower is better. ",
        Metric::LocatedF1 => "Score: 1 is every flaw found, and nothing else reported. ",
        _ => "",
    };
    if figures::is_fix(summary) {
        return "The fix rate is the share of flaws whose fix passes its tests or check. A flaw \
                with no fix counts against it, and one that nothing can judge is left out."
            .to_owned();
    }
    if figures::is_triage(summary) {
        return format!(
            "{scale}Flaws lost is the share of real flaws with every alert dismissed, and alarms \
             removed the share of false alarms, each with its 95% interval."
        );
    }
    let bound =
        " Unlabelled findings count as false, so precision and located F1 are lower bounds.";
    let bound = if is_bound { bound } else { "" };
    let mean = match ranking.metric {
        Metric::OwaspScore => "It is a mean over categories, while TPR and FPR pool all cases. ",
        _ => "",
    };
    format!("{scale}{mean}Under {}, {}.{bound}", rule.name(), figures::meaning(*rule))
}
