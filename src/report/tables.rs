//! What the terminal, `summary.md` and the page all show, as tables with no layout yet.
//!
//! Titles, captions and the labels of rows hold outside text, unescaped. Cells never do.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::figures::{interval, meaning, optional, percent, ranked, score};
use crate::case::UNCATEGORISED;
use crate::score::summary::{Comparison, Ranking, Rule, ScannerSummary, Scores, Summary};
use crate::support::text::{count, dollars, shorten};

/// The most parts that a scanner gets in a breakdown or the heat map.
const MOST_VALUES: usize = 30;
/// With more scanners, each is compared only with the next in its ranking.
const MOST_COMPARED_IN_FULL: usize = 3;
const NAMES_LISTED: usize = 3;

#[derive(Default, Serialize)]
pub(super) struct Grid {
    pub title: String,
    /// What the labels of the rows are.
    pub corner: &'static str,
    /// Each column's group, which may be empty, and its name.
    pub columns: Vec<(&'static str, &'static str)>,
    pub rows: Vec<Line>,
    pub caption: String,
}

#[derive(Serialize)]
pub(super) struct Line {
    pub kind: Kind,
    pub label: String,
    pub cells: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    Plain,
    Baseline,
    /// The sum of the parts below it.
    Total,
    Part,
}

/// A column's name and its cell for one item. `None` is nothing worth a column of its own.
type Column<'a, T> = (&'static str, &'a dyn Fn(&T) -> Option<String>);

impl Grid {
    /// Leaves out each column that is `None` all the way down.
    fn of<T>(title: String, items: &[(Kind, &str, T)], columns: &[Column<'_, T>]) -> Self {
        let is_used = |column: &&Column<'_, T>| items.iter().any(|i| column.1(&i.2).is_some());
        let columns: Vec<_> = columns.iter().filter(is_used).collect();
        let line = |(kind, label, item): &(Kind, &str, T)| Line {
            kind: *kind,
            label: (*label).to_owned(),
            cells: columns.iter().map(|(_, cell)| optional(cell(item), |cell| cell)).collect(),
        };
        Self {
            title,
            corner: "Scanner",
            columns: columns.iter().map(|(name, _)| ("", *name)).collect(),
            rows: items.iter().map(line).collect(),
            caption: String::new(),
        }
    }

    fn captioned(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }

    fn is_empty(&self) -> bool {
        self.rows.is_empty() || self.columns.is_empty()
    }
}

pub(super) fn leaderboards(summary: &Summary) -> Vec<Grid> {
    summary.rankings.iter().map(|ranking| leaderboard(ranking, summary.headline)).collect()
}

/// The leaderboards and the comparisons: what the verdict rests on.
pub(super) fn results(summary: &Summary) -> Vec<Grid> {
    let mut tables = leaderboards(summary);
    if let Some(last) = tables.last_mut() {
        let rule = summary.headline;
        last.caption = format!(
            "Score: 0 is guessing, 1 is perfect. Under {}, {}.",
            rule.name(),
            meaning(rule)
        );
    }
    tables.push(comparisons(summary, summary.headline));
    tables.retain(|table| !table.is_empty());
    tables
}

/// Each scanner's answers, fixes and cost, on whatever cases it has.
pub(super) fn accounts(summary: &Summary) -> Vec<Grid> {
    let all: Vec<_> = summary.scanners.iter().map(|s| (Kind::Plain, &*s.name, s)).collect();
    let those = |test: fn(&ScannerSummary) -> bool| -> Vec<_> {
        all.iter().copied().filter(|(_, _, scanner)| test(scanner)).collect()
    };
    let number = |n: Option<usize>| n.map(|n| n.to_string());
    let some = |n: usize| (n > 0).then(|| n.to_string());
    let answers = Grid::of(
        "Answers".into(),
        &those(|s| s.cases > 0),
        &[
            ("Cases", &|s| number(Some(s.cases))),
            ("Fuzzy matches", &|s| number(Some(s.fuzzy_type_matches))),
            ("Findings/case", &|s| s.findings_per_case.map(|mean| format!("{mean:.2}"))),
            ("Flip rate", &|s| s.headline().flip_rate.map(|rate| percent(Some(rate)))),
        ],
    );
    let unanswered = Grid::of(
        "Unanswered".into(),
        &those(|s| s.status.without_answer() + s.status.without_reply() > 0),
        &[
            ("Refused", &|s| some(s.status.refused)),
            ("Truncated", &|s| some(s.status.truncated)),
            ("Unreadable", &|s| some(s.status.unreadable)),
            ("Failed", &|s| some(s.status.failed)),
            ("Missing", &|s| some(s.status.missing)),
        ],
    )
    .captioned("Failed and missing answers are not scored; the others count as no finding.");
    let fixes = Grid::of(
        "Fixes for vulnerable cases".into(),
        &those(|s| s.fixes.offered > 0),
        &[
            ("Answers", &|s| number(Some(s.fixes.vulnerable))),
            ("Offered", &|s| number(Some(s.fixes.offered))),
            ("Quoted", &|s| number(s.fixes.quoted)),
            ("Applies", &|s| number(s.fixes.applies)),
            ("Parses", &|s| number(s.fixes.parses)),
            ("Verified", &|s| number(s.fixes.verified)),
        ],
    );
    let checks = Grid::of(
        "Fixes that failed their check".into(),
        &those(|s| s.fixes.verified.is_some()),
        &[
            ("No build", &|s| some(s.fixes.does_not_build?)),
            ("Broken", &|s| some(s.fixes.breaks_behaviour?)),
            ("Still flawed", &|s| some(s.fixes.still_vulnerable?)),
            ("Timed out", &|s| some(s.fixes.timed_out?)),
            ("Broke safe code", &|s| some(s.fixes.safe_broken?)),
        ],
    );
    let tokens = |n: u64| (n > 0).then(|| n.to_string());
    let cost = Grid::of(
        "Cost when recorded".into(),
        &those(|s| s.usage.input_tokens > 0 || s.usage.cost_usd.is_some_and(|usd| usd > 0.0)),
        &[
            ("Tokens in", &|s| tokens(s.usage.input_tokens)),
            ("Tokens out", &|s| tokens(s.usage.output_tokens)),
            ("Cost", &|s| Some(s.usage.cost_usd.map_or("unknown".to_owned(), dollars))),
        ],
    );
    [answers, unanswered, fixes, checks, cost].into_iter().filter(|t| !t.is_empty()).collect()
}

/// The confusion matrices by category, and by each `--by` column.
pub(super) fn breakdowns(summary: &Summary) -> Vec<Grid> {
    let columns = summary.baselines.iter().take(1).flat_map(|baseline| baseline.any.by.keys());
    let mut tables = vec![breakdown(summary, "category", |scores| Some(&scores.categories))];
    tables.extend(columns.map(|column| breakdown(summary, column, |scores| scores.by.get(column))));
    tables.retain(|table| !table.is_empty());
    tables
}

/// A sentence for each scanner that gave names which mean no known weakness.
pub(super) fn unmatched_names(summary: &Summary) -> impl Iterator<Item = String> {
    let affected = |s: &&ScannerSummary| s.typed.is_some() && !s.unmatched_names.is_empty();
    summary.scanners.iter().filter(affected).map(|scanner| {
        let names = scanner.unmatched_names.iter().take(NAMES_LISTED);
        let names: Vec<String> =
            names.map(|n| format!("\"{}\" ({})", shorten(&n.name, 40), n.count)).collect();
        format!("{} gave names that match no known weakness: {}.", scanner.name, names.join(", "))
    })
}

fn leaderboard(ranking: &Ranking, rule: Rule) -> Grid {
    let kind = |baseline| if baseline { Kind::Baseline } else { Kind::Plain };
    let entries = ranking.entries.iter().map(|e| (kind(e.baseline), &*e.name, e.headline()));
    Grid::of(
        format!("OWASP score on {}, {} rule", ranking.scope, rule.name()),
        &entries.collect::<Vec<_>>(),
        &[
            ("Score", &|s| Some(score(s.owasp_score))),
            ("95% interval", &|s| Some(interval(Some(s.owasp_score_ci?)))),
            ("TPR", &|s| Some(percent(s.tpr))),
            ("FPR", &|s| Some(percent(s.fpr))),
            ("F1", &|s| Some(score(s.f1))),
            ("MCC", &|s| Some(score(s.mcc))),
            ("Pairs", &|s| Some(percent(Some(s.pair_accuracy?)))),
        ],
    )
}

pub(super) fn comparisons(summary: &Summary, rule: Rule) -> Grid {
    let are_neighbours = |c: &Comparison| {
        summary.rankings.iter().any(|ranking| {
            let mut pairs = ranked(ranking).zip(ranked(ranking).skip(1));
            pairs.any(|pair| pair == (&c.a, &c.b) || pair == (&c.b, &c.a))
        })
    };
    let in_full = summary.scanners.len() <= MOST_COMPARED_IN_FULL;
    let shown = summary.comparisons.iter().filter(|c| c.rule == rule);
    let mut shown: Vec<&Comparison> = shown.filter(|c| in_full || are_neighbours(c)).collect();
    let place = |name: &str| summary.rankings.iter().flat_map(ranked).position(|n| n == name);
    shown.sort_by_cached_key(|c| (place(&c.a).min(place(&c.b)), place(&c.a).max(place(&c.b))));
    let columns = ["Cases", "Lead", "95% interval", "Wins", "p"];
    Grid {
        title: "Head to head, on the cases that both have".into(),
        corner: "Scanners",
        columns: columns.map(|name| ("", name)).into(),
        rows: shown.into_iter().map(comparison).collect(),
        caption: "\"beats\" marks a significant lead. A win is a case that only one gets right."
            .into(),
    }
}

/// The scanner that is ahead comes first.
fn comparison(c: &Comparison) -> Line {
    let behind = c.owasp_score_difference.map_or(c.only_a < c.only_b, |lead| lead < 0.0);
    let swap = c.winner().map_or(behind, |winner| winner == c.b);
    let (mut names, mut only) = ([&c.a, &c.b], [c.only_a, c.only_b]);
    let (mut lead, mut ends) = (c.owasp_score_difference, c.owasp_score_difference_ci);
    if swap {
        names.reverse();
        only.reverse();
        (lead, ends) = (lead.map(|lead| -lead), ends.map(|[low, high]| [-high, -low]));
    }
    let verb = if c.winner().is_some() { "beats" } else { "vs" };
    let p = if c.p < 0.001 { "<0.001".to_owned() } else { format!("{:.3}", c.p) };
    let only = format!("{}:{}", only[0], only[1]);
    Line {
        kind: Kind::Plain,
        label: format!("{} {verb} {}", shorten(names[0], 80), shorten(names[1], 80)),
        cells: vec![c.cases.to_string(), score(lead), interval(ends), only, p],
    }
}

/// The largest parts of a breakdown, sorted by name, and how many others there are.
pub(super) fn largest(
    parts: Option<&BTreeMap<String, Scores>>,
) -> (Vec<(&String, &Scores)>, usize) {
    let mut parts: Vec<_> = parts.into_iter().flatten().collect();
    let others = parts.len().saturating_sub(MOST_VALUES);
    parts.sort_by_key(|(_, scores)| Reverse(scores.answers()));
    parts.truncate(MOST_VALUES);
    parts.sort_by_key(|(name, _)| *name);
    (parts, others)
}

fn breakdown(
    summary: &Summary,
    column: &str,
    parts: impl Fn(&Scores) -> Option<&BTreeMap<String, Scores>>,
) -> Grid {
    let mut rules = vec![summary.headline, Rule::Any];
    rules.dedup();
    let size = Scores::answers;
    let cells = |s: &Scores| {
        let counts = [s.tp, s.tn, s.fp, s.fn_].map(|n| n.to_string());
        counts.into_iter().chain([score(s.owasp_score)])
    };
    let (mut rows, mut left_out) = (Vec::new(), 0);
    for scanner in summary.scanners.iter().filter(|scanner| size(&scanner.any) > 0) {
        let totals = || rules.iter().filter_map(|rule| scanner.scores(*rule));
        let label = scanner.name.clone();
        rows.push(Line { kind: Kind::Total, label, cells: totals().flat_map(cells).collect() });
        let (mut values, others) = largest(parts(&scanner.any));
        left_out = left_out.max(others);
        // A lone part would repeat the total, and is worth a row only for its name.
        values.retain(|(value, part)| *value != UNCATEGORISED || size(part) < size(&scanner.any));
        rows.extend(values.into_iter().map(|(value, _)| Line {
            kind: Kind::Part,
            label: value.clone(),
            cells: totals().filter_map(|s| parts(s)?.get(value)).flat_map(cells).collect(),
        }));
    }
    let names = ["TP", "TN", "FP", "FN", "Score"];
    Grid {
        title: format!("By {column}, each scanner on its own cases"),
        corner: "Scanner",
        columns: rules.iter().flat_map(|rule| names.map(|name| (rule.name(), name))).collect(),
        rows,
        caption: match left_out {
            0 => String::new(),
            n => format!("These are the largest; summary.json has up to {}.", count(n, "more row")),
        },
    }
}
