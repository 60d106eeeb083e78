//! Charts with a line for each scanner.

use itertools::Itertools;

use super::Chart;
use super::plot::{Axis, DIAGONAL, Plot, Point, ticks, upright};
use super::ranking::in_words;
use crate::report::figures::{interval, score};
use crate::report::standings::Standings;
use crate::summary::Figure;
use crate::text::capitalised;

/// A column with more values than this has too few cases at each to plot.
const MOST_VALUES: usize = 60;

/// `None` unless some scanner gives confidences.
pub(super) fn roc(standings: &Standings) -> Option<Chart> {
    let points: Vec<Point> = (standings.charted())
        .filter_map(|(scanner, entry)| {
            let curve: Vec<(f64, f64)> = entry.scores.roc.iter().map(|&[x, y]| (x, y)).collect();
            let at = *curve.iter().max_by(|a, b| (a.1 - a.0).total_cmp(&(b.1 - b.0)))?;
            let (auc, ends) = (score(entry.scores.auc), interval(entry.scores.auc_ci));
            let (name, detail) = (&entry.ranked.name, format!("AUC {auc} ({ends})"));
            Some(Point { scanner, name, at, curve, detail, intervals: Vec::new() })
        })
        .collect();
    let caption = "Each line follows a threshold on the confidence. The marker is at the best one. \
                   The area under it (AUC) has its 95% interval in brackets.";
    (!points.is_empty()).then(|| {
        let [x, y] = ["False positive rate", "True positive rate"].map(Axis::percent);
        let drawing = Plot::new(x, y).finish(Some(DIAGONAL), &points);
        Chart::new("roc", "ROC curves".to_owned(), drawing, caption).with_legend(&points)
    })
}

/// Score against a `--by` column. `None` unless its values are numbers.
pub(super) fn trend(standings: &Standings, column: &str) -> Option<Chart> {
    let names = standings.entries.first()?.scores.by.get(column)?.keys();
    let number = |name: &str| name.parse().ok().filter(|x: &f64| x.abs() < 1e12);
    let numbered = names.filter(|name| !name.is_empty()).map(|name| Some((number(name)?, name)));
    let mut values: Vec<(f64, &String)> = numbered.collect::<Option<_>>()?;
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (low, high) = (values.first()?.0, values.last()?.0);
    if high - low < 1e-6 || values.len() > MOST_VALUES {
        return None;
    }

    let points: Vec<Point> = (standings.charted().enumerate())
        .filter_map(|(rank, (scanner, entry))| {
            let figure = |(x, name): &(f64, &String)| {
                Some((*x, standings.part_figure(entry, Some(column), name)?))
            };
            let figures: Vec<(f64, Figure)> = values.iter().filter_map(figure).collect();
            let curve: Vec<(f64, f64)> = figures.iter().map(|(x, m)| (*x, m.value)).collect();
            // Each scanner's intervals stand a little to the side, so that all can be seen.
            let aside = rank as f64 * (high - low) / 160.0;
            let intervals =
                figures.iter().filter_map(|(x, m)| Some(upright(x + aside, m.interval?))).collect();
            let detail =
                figures.iter().map(|(x, it)| format!("{} at {x}", in_words(*it))).join(", ");
            let (name, at) = (&entry.ranked.name, *curve.last()?);
            Some(Point { scanner, name, at, intervals, curve, detail })
        })
        .collect();
    let are_whole = values.iter().all(|(x, _)| x.fract() == 0.0);
    let ticks = if are_whole && high - low <= 12.0 {
        (low as i64..=high as i64).map(|x| x as f64).collect()
    } else {
        ticks(low, high)
    };
    let ticks = ticks.into_iter().map(|x| (x, ((x * 1e9).round() / 1e9).to_string())).collect();
    let (x, metric) =
        (Axis { title: capitalised(column), ticks }, standings.part_metric(Some(column)));
    let guessing = metric.is_zero_for_guessing().then(|| x.floor());
    let drawing = Plot::new(x, Axis::of_scores(&standings.part_name(Some(column)), &points))
        .finish(guessing, &points);
    let title = format!("Score against {column}");
    let chart =
        Chart::new(&format!("by-{column}"), title, drawing, "Upright lines are 95% intervals.");
    (!points.is_empty()).then(|| chart.with_legend(&points))
}
