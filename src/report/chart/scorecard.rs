//! The OWASP scorecard: true against false positive rate.

use std::io::{self, Write};

use super::plot::{Axis, Plot, Point, SIZE};
use super::{STYLE, Standings, Svg, width_of};
use crate::report::figures::{percent, score};
use crate::run::Outcome;
use crate::score::summary::Scores;
use crate::support::text::{shorten, with_lf};

pub(in crate::report) fn scorecard(standings: &Standings) -> String {
    draw(Some(standings)).finish(&title(standings), SIZE)
}

/// `scorecard.svg`: the widest ranking under the headline rule, with its own style and caption.
pub(in crate::report) fn scorecard_file(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let summary = &outcome.summary;
    let standings = summary.rankings.first().map(|r| Standings::new(summary, r, summary.headline));
    let title = standings.as_ref().map_or("No answer was scored".to_owned(), title);
    let caption = if summary.complete { title } else { format!("Incomplete run. {title}") };
    let caption = shorten(&caption, 120);
    let size = (SIZE.0.max(width_of(&caption)) + 24.0, SIZE.1 + 48.0);

    let mut svg = Svg(format!("<style>{}</style>", with_lf(STYLE.to_owned())));
    svg.rect("paper", (0.0, 0.0), size);
    svg.text("middle", (size.0 / 2.0, 20.0), &caption);
    let (left, plot) = ((size.0 - SIZE.0) / 2.0, draw(standings.as_ref()).0);
    svg.add(format!(r#"<g transform="translate({left:.0} 36)">{plot}</g>"#));
    writeln!(out, "{}", svg.finish(&caption, size))
}

fn title(standings: &Standings) -> String {
    format!("OWASP scorecard on {}, {} rule", standings.scope, standings.rule.name())
}

fn draw(standings: Option<&Standings>) -> Svg {
    let axis = |title| Axis {
        title,
        ticks: (0..=5).map(|n| (f64::from(n) / 5.0, format!("{}%", n * 20))).collect(),
    };
    let points: Vec<Point> = (standings.into_iter().flat_map(Standings::charted))
        .filter_map(|(scanner, entry)| {
            let (fpr, tpr) = mean_rates(entry.scores)?;
            let (found, alarms) = (percent(Some(tpr)), percent(Some(fpr)));
            let detail = format!("TPR {found}, FPR {alarms}, score {}", score(Some(tpr - fpr)));
            Some(Point { scanner, name: entry.name, at: (fpr, tpr), stem: [fpr, tpr], detail })
        })
        .collect();
    let plot = Plot::new(axis("False positive rate"), axis("True positive rate"));
    plot.finish([(0.0, 0.0), (1.0, 1.0)], &points)
}

/// FPR and TPR as means over categories, so that the height above the diagonal is the score.
/// Where there is no score, they are pooled.
fn mean_rates(scores: &Scores) -> Option<(f64, f64)> {
    let rates = |scores: &Scores| scores.fpr.zip(scores.tpr);
    let (fprs, tprs): (Vec<f64>, Vec<f64>) = scores.categories.values().filter_map(rates).unzip();
    let mean = |rates: &[f64]| rates.iter().sum::<f64>() / rates.len() as f64;
    if fprs.is_empty() { rates(scores) } else { Some((mean(&fprs), mean(&tprs))) }
}
