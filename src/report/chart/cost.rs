//! Score against cost.

use super::Standings;
use super::plot::{Axis, Plot, Point, SIZE};
use crate::report::figures::{interval, score};
use crate::score::summary::ScannerSummary;
use crate::support::text::dollars;

/// `None` where no scanner has both a score and a known cost.
pub(in crate::report) fn cost(standings: &Standings) -> Option<String> {
    let points: Vec<Point> = (standings.charted())
        .filter_map(|(scanner, entry)| {
            let usd = per_thousand(&standings.summary.scanners[scanner])?;
            let (value, stem) = entry.scores.owasp_score.zip(entry.scores.owasp_score_ci)?;
            let (figure, ends) = (score(Some(value)), interval(Some(stem)));
            let detail = format!("{figure} ({ends}) at {} per 1,000 answers", dollars(usd));
            Some(Point { scanner, name: entry.name, at: (usd, value), stem, detail })
        })
        .collect();
    let dearest = points.iter().map(|point| point.at.0).reduce(f64::max)?;
    let ends = || points.iter().flat_map(|point| point.stem);
    let (low, high) = (ends().fold(0.0, f64::min), ends().fold(0.1, f64::max));

    let costs = ticks(0.0, if dearest > 0.0 { dearest } else { 1.0 });
    let guessing = [(0.0, 0.0), (costs[costs.len() - 1], 0.0)];
    let places = (-costs[1].log10()).ceil().max(0.0) as usize;
    let places = if places == 1 { 2 } else { places };
    let costs = costs.into_iter().map(|usd| (usd, format!("${usd:.places$}"))).collect();
    let scores = ticks(low, high).into_iter().map(|value| (value, score(Some(value)))).collect();
    let x = Axis { title: "Cost of 1,000 answers", ticks: costs };
    let plot = Plot::new(x, Axis { title: "OWASP score", ticks: scores });
    Some(plot.finish(guessing, &points).finish("Score against cost", SIZE))
}

fn per_thousand(scanner: &ScannerSummary) -> Option<f64> {
    let answers = scanner.status.answered + scanner.status.without_answer();
    Some(scanner.usage.cost_usd? * 1000.0 / answers as f64).filter(|usd| usd.is_finite())
}

/// Round values, evenly spaced, that reach at least from `low` to `high`.
fn ticks(low: f64, high: f64) -> Vec<f64> {
    let rough = (high - low) / 5.0;
    let unit = 10f64.powf(rough.log10().floor());
    let step = [1.0, 2.0, 5.0].into_iter().find(|step| step * unit >= rough).unwrap_or(10.0) * unit;
    ((low / step).floor() as i64..=(high / step).ceil() as i64).map(|n| n as f64 * step).collect()
}

#[cfg(test)]
mod tests {
    use super::ticks;

    #[test]
    fn ticks_are_round_and_cover_the_range() {
        assert_eq!(ticks(0.0, 37.0), [0.0, 10.0, 20.0, 30.0, 40.0]);
        assert_eq!(ticks(-0.3, 1.0), [-0.5, 0.0, 0.5, 1.0]);
    }
}
