//! Scores by category, and by each `--by` column.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::case::UNCATEGORISED;
use crate::report::figures::{in_answers, is_triage, score};
use crate::report::grid::{Cell, Grid, GridBuilder, GridRow, RowKind};
use crate::report::link::Link;
use crate::report::standings::{Standings, parts};
use crate::summary::{Metric, Rule, Scores, Summary};
use crate::text::{capitalised, count};

/// The most parts that a scanner gets in a breakdown or a heat map.
const MOST_PARTS: usize = 30;

/// The confusion matrices.
pub(in crate::report) fn all(summary: &Summary) -> Vec<Grid> {
    let by = summary.baselines.iter().take(1).flat_map(|baseline| baseline.any.by.keys());
    let columns = [None].into_iter().chain(by.map(|column| Some(column.as_str())));
    columns.map(|column| matrices(summary, column)).filter(|table| !table.is_empty()).collect()
}

/// The names of the largest parts, sorted with numbers by value, and how many others there are.
fn largest(parts: Option<&BTreeMap<String, Scores>>) -> (Vec<&str>, usize) {
    let mut parts: Vec<_> = parts.into_iter().flatten().collect();
    let others = parts.len().saturating_sub(MOST_PARTS);
    parts.sort_by_key(|(_, scores)| Reverse(scores.answers()));
    let mut names: Vec<&str> = parts.iter().take(MOST_PARTS).map(|(name, _)| &***name).collect();
    let number = |name: &str| name.parse().unwrap_or(f64::INFINITY);
    names.sort_by(|a, b| number(a).total_cmp(&number(b)).then(a.cmp(b)));
    (names, others)
}

fn part_word<'a>(summary: &Summary, column: Option<&'a str>) -> &'a str {
    column.unwrap_or(if is_triage(summary) { "rule" } else { "category" })
}

fn left_out(others: usize) -> String {
    match others {
        0 => String::new(),
        n => format!("These are the largest; summary.json has up to {}.", count(n, "more row")),
    }
}

fn matrices(summary: &Summary, column: Option<&str>) -> Grid {
    let mut rules = vec![summary.headline, Rule::Any];
    rules.dedup();
    let cells = |s: &Scores, link: Link| {
        let counts = [(s.tp, "tp"), (s.tn, "tn"), (s.fp, "fp"), (s.fn_, "fn")];
        let counts = counts.map(|(n, outcome)| Cell::linked(n, link.with("outcome", outcome)));
        counts.into_iter().chain([score(s.owasp_score).into()])
    };
    let (mut rows, mut most_others) = (Vec::new(), 0);
    for scanner in summary.scanners.iter().filter(|scanner| scanner.any.answers() > 0) {
        let totals = || {
            let link = |rule: &Rule| Link::to_scanner(&scanner.name).with("rule", rule.name());
            rules.iter().filter_map(move |rule| Some((scanner.scores(*rule)?, link(rule))))
        };
        rows.push(GridRow {
            cells: totals().flat_map(|(scores, link)| cells(scores, link)).collect(),
            ..GridRow::new(RowKind::Total, &scanner.name)
        });
        let (values, others) = largest(parts(&scanner.any, column));
        most_others = most_others.max(others);
        // A lone part with no name would only repeat the total.
        if values == [UNCATEGORISED] {
            continue;
        }
        for value in values {
            let of_value = totals().filter_map(|(scores, link)| {
                Some(cells(parts(scores, column)?.get(value)?, link.with_part(column, value)))
            });
            let cells = of_value.flatten().collect();
            rows.push(GridRow { cells, ..GridRow::new(RowKind::Part, value) });
        }
    }
    // "Score" is the leaderboard's figure everywhere else.
    let is_ranked_by = summary.rankings.iter().all(|it| it.metric == Metric::OwaspScore);
    let names = ["TP", "TN", "FP", "FN", if is_ranked_by { "Score" } else { "OWASP" }];
    let (column, unit) = (part_word(summary, column), in_answers(summary));
    Grid {
        title: format!("By {column}{unit}, each scanner on its own cases"),
        corner: "Scanner".to_owned(),
        columns: rules.iter().flat_map(|r| names.map(|name| (r.name(), name.to_owned()))).collect(),
        rows,
        caption: left_out(most_others),
    }
}

/// Each scanner's figure on each part. A cell leads to the cases that it got wrong there.
pub(in crate::report) fn heat_map(standings: &Standings, column: Option<&str>) -> Grid {
    let (values, others) = largest(standings.entries.first().and_then(|e| parts(e.scores, column)));
    let (metric, corner) = (standings.part_metric(column), part_word(standings.summary, column));
    let title = format!("{} by {corner}", capitalised(&standings.part_name(column)));
    let rows = values.into_iter().map(|value| (GridRow::new(RowKind::Plain, value), value));
    let mut map = GridBuilder::new(title, &capitalised(corner), rows);
    for (_, entry) in standings.charted() {
        map = map.column(&entry.ranked.name, |value| {
            let figure = standings.part_figure(entry, column, value).map(|figure| figure.value);
            let link = entry.link.as_ref()?.with_part(column, value).with("outcome", "wrong");
            let goodness = figure.map(|v| if *metric == Metric::Fpr { 1.0 - v } else { v });
            Some(Cell { shade: shade(goodness), ..Cell::linked(score(figure), link) })
        });
    }
    map.finish(format!("Choose a cell to see the cases that went wrong. {}", left_out(others)))
}

fn shade(goodness: Option<f64>) -> &'static str {
    match goodness {
        Some(0.75..) => "h4",
        Some(0.5..) => "h3",
        Some(0.25..) => "h2",
        Some(0.05..) => "h1",
        Some(..-0.05) => "worse",
        _ => "h0",
    }
}
