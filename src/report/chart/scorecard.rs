//! The scorecard: flaws found against false alarms.

use super::Chart;
use super::plot::{Axis, DIAGONAL, Plot, Point, upright};
use super::ranking::in_words;
use crate::report::figures::{is_fix, is_triage, percent};
use crate::report::standings::{Standing, Standings};
use crate::review::Measure;
use crate::summary::Metric::Review;
use crate::summary::{Figure, Metric, Scores};

/// What a scorecard plots.
struct Scorecard {
    title: &'static str,
    axes: [&'static str; 2],
    at: fn(&Standing) -> Option<[Figure; 2]>,
    /// Whether guessing lies on the diagonal.
    has_diagonal: bool,
    caption: &'static str,
}

const POOLED: Scorecard = Scorecard {
    title: "Scorecard",
    axes: ["False positive rate", "True positive rate"],
    at: |it| Some([it.read(&Metric::Fpr)?, it.read(&Metric::Tpr)?]),
    has_diagonal: true,
    caption: "Rates are over all cases, and lines are their 95% intervals. The top left corner is \
              perfect.",
};

const OWASP: Scorecard = Scorecard {
    title: "OWASP scorecard",
    at: |it| mean_rates(it.scores),
    caption: "Rates are means over categories, so the height above the diagonal is the score. \
              Upright lines are the score's 95% intervals.",
    ..POOLED
};

const TRIAGE: Scorecard = Scorecard { axes: ["False alarms kept", "Real flaws kept"], ..POOLED };

const LOCATED: Scorecard = Scorecard {
    title: "Flaws found against precision",
    axes: ["Precision", "Flaws found"],
    at: |it| Some([it.read(&Metric::LocatedPrecision)?, it.read(&Metric::Tpr)?]),
    has_diagonal: false,
    caption: "Precision counts unlabelled findings as false. Lines are 95% intervals. The top \
              right corner is perfect.",
};

const REVIEW: Scorecard = Scorecard {
    title: "Share of the known flaws against precision",
    axes: ["Precision", "Share of the known flaws"],
    at: |it| Some([it.read(&Review(Measure::Precision))?, it.read(&Review(Measure::Share))?]),
    has_diagonal: false,
    caption: "The known flaws are the real ones that any scanner found. Lines are 95% intervals. \
              The top right corner is perfect.",
};

/// `None` where no scanner has both rates, as in fixing or on a dataset with one label.
pub(super) fn scorecard(standings: &Standings) -> Option<Chart> {
    let card = match standings.ranking.metric {
        _ if is_fix(standings.summary) => return None,
        _ if is_triage(standings.summary) => TRIAGE,
        Review(_) => REVIEW,
        Metric::OwaspScore => OWASP,
        Metric::LocatedF1 => LOCATED,
        _ => POOLED,
    };
    let points = standings.charted().filter_map(|(scanner, entry)| {
        let (name, [x, y]) = (&entry.ranked.name, (card.at)(entry)?);
        let level = x.interval.map(|ends| ends.map(|end| (end, y.value)));
        let intervals = level.into_iter().chain(y.interval.map(|ends| upright(x.value, ends)));
        let [across, up] = card.axes.map(str::to_lowercase);
        let mut detail = format!("{up} {}, {across} {}", percent(y.value), percent(x.value));
        detail.extend(entry.figure.map(|figure| format!(", score {}", in_words(figure))));
        let (at, intervals) = ((x.value, y.value), intervals.collect());
        Some(Point { scanner, name, at, intervals, curve: Vec::new(), detail })
    });
    let points: Vec<Point> = points.collect();
    let [x, y] = card.axes.map(Axis::percent);
    let drawing = Plot::new(x, y).finish(card.has_diagonal.then_some(DIAGONAL), &points);
    let chart = Chart::new("scorecard", card.title.to_owned(), drawing, card.caption);
    (!points.is_empty()).then(|| chart.with_legend(&points))
}

/// FPR and TPR as means over categories, with the score's interval as heights above the diagonal.
fn mean_rates(scores: &Scores) -> Option<[Figure; 2]> {
    let score = Metric::OwaspScore.read(scores)?;
    let rates = scores.categories.values().filter_map(|scores| scores.fpr.zip(scores.tpr));
    let fprs: Vec<f64> = rates.map(|(fpr, _)| fpr).collect();
    let fpr = Some(fprs.iter().sum::<f64>() / fprs.len() as f64).filter(|it| it.is_finite())?;
    let height = |score: f64| (fpr + score).clamp(0.0, 1.0);
    let tpr =
        Figure { value: height(score.value), interval: score.interval.map(|it| it.map(height)) };
    Some([Figure { value: fpr, interval: None }, tpr])
}
