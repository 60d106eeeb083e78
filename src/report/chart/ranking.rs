//! The leaderboard as a chart: each entry's score with its interval. Every task has one.

use super::labels::distinct;
use super::plot::{SIZE, score_ticks};
use super::{Chart, Svg, colour, marker, width_of};
use crate::report::figures::{interval, score};
use crate::report::standings::Standings;
use crate::summary::Figure;
use crate::text::capitalised;

const ROW: f64 = 24.0;
const PLOT_WIDTH: f64 = 240.0;
const GAP: f64 = 16.0;

/// `None` where no scanner has a score.
pub(super) fn ranking(standings: &Standings) -> Option<Chart> {
    let rows: Vec<_> = standings.entries.iter().filter_map(|it| Some((it, it.figure?))).collect();
    rows.iter().find(|(entry, _)| entry.index.is_some())?;
    let names = distinct(&rows.iter().map(|(it, _)| &*it.ranked.name).collect::<Vec<_>>());
    let ends = rows.iter().flat_map(|(_, it)| it.interval.into_iter().flatten().chain([it.value]));
    let ticks = score_ticks(ends);
    let (low, high) = (ticks[0], ticks[ticks.len() - 1]);
    let left = names.iter().map(|name| width_of(name)).fold(0.0, f64::max) + GAP;
    let along = |value: f64| left + PLOT_WIDTH * (value - low) / (high - low);

    let (mut svg, bottom) = (Svg::default(), ROW * rows.len() as f64);
    let metric = &standings.ranking.metric;
    for tick in ticks {
        let class = if tick == 0.0 && metric.is_zero_for_guessing() { "guess" } else { "grid" };
        svg.line(class, (along(tick), 0.0), (along(tick), bottom));
        svg.text("soft middle", (along(tick), bottom + 12.0), &score(tick));
    }
    let title = capitalised(&metric.name());
    svg.text("middle", (left + PLOT_WIDTH / 2.0, bottom + 32.0), &title);
    let (right, mut width) = (left + PLOT_WIDTH + GAP, SIZE.0);
    for (row, ((entry, figure), name)) in rows.iter().zip(names).enumerate() {
        let (x, y) = (along(figure.value), ROW * (row as f64 + 0.5));
        let colour = entry.index.map_or("baseline".to_owned(), colour);
        if let Some([low, high]) = figure.interval {
            svg.line(&format!("interval {colour}"), (along(low), y), (along(high), y));
        }
        let dot = || format!(r#"<circle class="marker baseline" cx="{x:.1}" cy="{y:.1}" r="3"/>"#);
        svg.add(entry.index.map_or_else(dot, |scanner| marker(scanner, x, y)));
        let (tone, words) = (if entry.index.is_some() { "" } else { "soft" }, in_words(*figure));
        svg.text(&format!("end {tone}"), (left - GAP, y), &name);
        svg.text(tone, (right, y), &words);
        width = width.max(right + width_of(&words));
    }
    let guessing = if metric.is_zero_for_guessing() { " Guessing scores 0." } else { "" };
    let lower = if metric.sign() < 0.0 { " Lower is better." } else { "" };
    let caption = format!("Lines are 95% intervals.{guessing}{lower}");
    Some(Chart { size: (width, bottom + 44.0), ..Chart::new("ranking", title, svg, caption) })
}

/// "0.71 (0.62 to 0.78)".
pub(super) fn in_words(figure: Figure) -> String {
    let ends = figure.interval.map(|ends| format!(" ({})", interval(ends)));
    score(figure.value) + &ends.unwrap_or_default()
}
