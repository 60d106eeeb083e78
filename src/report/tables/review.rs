//! The tables of a review: the estimates, the overlap, and the confirmed flaws.

use super::of_scanners;
use crate::report::figures::{interval, percent, score, unit_price};
use crate::report::grid::{Grid, GridBuilder, GridRow, RowKind};
use crate::report::link::Link;
use crate::summary::{ConfirmedFlaw, ReviewScores, ScannerSummary, Summary};
use crate::text::{count, dollars};

const MOST_LISTED: usize = 1000;

pub(super) fn title(summary: &Summary) -> String {
    let (ruled, all) =
        summary.review.as_ref().map_or((0, 0), |it| (it.ruled + it.labelled, it.candidates));
    format!("Review: {ruled} of {} ruled", count(all, "candidate"))
}

/// Before any ruling there are only the counts and the cost.
pub(super) fn columns<T>(
    board: GridBuilder<T>,
    own: impl Fn(&T) -> Option<&ReviewScores>,
) -> GridBuilder<T> {
    board
        .column("F1", |it| own(it)?.f1.map(score))
        .column("95% interval", |it| own(it)?.f1.and(own(it)?.f1_ci).map(interval))
        .column("Precision", |it| own(it)?.precision.map(percent))
        .column("Share", |it| own(it)?.share.map(percent))
        .column("Unique", |it| own(it)?.unique_flaws.map(|flaws| format!("{flaws:.0}")))
        .column("Per flaw", |it| own(it)?.cost_per_flaw.map(unit_price))
        .column("Candidates", |it| Some(own(it)?.candidates.to_string()))
        .column("Alone", |it| Some(own(it).filter(|own| own.f1.is_none())?.unique.to_string()))
        .column("Cost", |it| own(it)?.cost_usd.map(dollars))
}

pub(in crate::report) fn caption(summary: &Summary) -> String {
    let Some(review) = &summary.review else { return String::new() };
    let mut caption = match review.flaws {
        None => "Alone: the candidates that no other scanner reports.".to_owned(),
        Some(_) => "Share: of the real flaws that anyone found. Unique: those that it alone found."
            .to_owned(),
    };
    if let Some(judge) = review.judge.as_ref().filter(|judge| judge.compared > 0) {
        let (agreement, compared) = (percent(judge.agreement), count(judge.compared, "ruling"));
        caption += &format!(" The judge, {}, agrees with {agreement} of {compared}.", judge.model);
    }
    caption
}

/// The review's figures, where labels rank the scanners.
pub(in crate::report) fn beside_labels(summary: &Summary) -> Grid {
    let is_shown =
        |scanner: &ScannerSummary| scanner.review.is_some() && !summary.is_ranked_by_review();
    columns(of_scanners(summary, title(summary), is_shown), |scanner| scanner.review.as_ref())
        .finish(caption(summary))
}

pub(in crate::report) fn intervals(summary: &Summary) -> Grid {
    let rates = |[low, high]: [f64; 2]| format!("{:.0}% to {:.0}%", low * 100.0, high * 100.0);
    let counts = |[low, high]: [f64; 2]| format!("{low:.0} to {high:.0}");
    let prices = |ends: [f64; 2]| ends.map(unit_price).join(" to ");
    of_scanners(summary, "95% intervals of the review", |scanner| scanner.review.is_some())
        .column("Precision", |s| s.review.as_ref()?.precision_ci.map(rates))
        .column("Share", |s| s.review.as_ref()?.share_ci.map(rates))
        .column("Unique", |s| s.review.as_ref()?.unique_flaws_ci.map(counts))
        .column("Per flaw", |s| s.review.as_ref()?.cost_per_flaw_ci.map(prices))
        .finish("")
}

pub(in crate::report) fn overlap(summary: &Summary) -> Grid {
    let Some(review) = summary.review.as_ref().filter(|it| !it.overlap.is_empty()) else {
        return Grid::default();
    };
    let mut table =
        of_scanners(summary, "Candidates in common", |scanner| scanner.review.is_some());
    for other in summary.scanners.iter().filter(|scanner| scanner.review.is_some()) {
        table = table.column(&other.name, |own| {
            let is_theirs = |a: &String, b: &String| (a, b) == (&own.name, &other.name);
            let shared =
                review.overlap.iter().find(|it| is_theirs(&it.a, &it.b) || is_theirs(&it.b, &it.a));
            shared.map(|shared| shared.candidates.to_string())
        });
    }
    table.finish("")
}

/// Each flaw that a person ruled real, and who found it.
pub(in crate::report) fn confirmed(summary: &Summary) -> Grid {
    let Some(review) = &summary.review else { return Grid::default() };
    let rows = review.confirmed.iter().take(MOST_LISTED).map(|flaw| {
        let ConfirmedFlaw { project, place, weakness, .. } = flaw;
        let row = GridRow::new(RowKind::Plain, &format!("{project}: {place}: {weakness}"));
        let link = Link::default().with("open", project).with("at", place);
        (GridRow { link: Some(link), ..row }, flaw)
    });
    let mut table = GridBuilder::new(count(review.confirmed.len(), "confirmed flaw"), "Flaw", rows);
    for scanner in summary.scanners.iter().filter(|scanner| scanner.review.is_some()) {
        table = table.column(&scanner.name, |flaw| {
            Some(if flaw.scanners.contains(&scanner.name) { "found" } else { "" }.to_owned())
        });
    }
    table.finish("`vulneval review --export` writes them all as SARIF.")
}
