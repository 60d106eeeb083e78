//! The cells of a leaderboard.

use serde_json::{Value, json};

use crate::report::chart::{Standing, Standings, colour, marker};
use crate::report::figures::{interval, optional, percent, score};
use crate::score::summary::{Fixes, ScannerSummary};
use crate::support::text::dollars;

pub(super) fn of(standings: &Standings) -> Value {
    let ends =
        || standings.entries.iter().filter_map(|entry| entry.scores.owasp_score_ci).flatten();
    let (low, high) = (ends().fold(-0.02, f64::min), ends().fold(0.25, f64::max));
    let along = |value: f64| format!("{:.1}%", 4.0 + 92.0 * (value - low) / (high - low));
    let row = |entry: &Standing| {
        let scores = entry.scores;
        let scanner = entry.scanner.map(|index| &standings.summary.scanners[index]);
        let bar = scores.owasp_score.zip(scores.owasp_score_ci).map(|(value, [low, high])| {
            json!({"low": along(low), "value": along(value), "high": along(high)})
        });
        json!({
            "name": entry.name,
            "marker": entry.scanner.map(|index| marker(index, 0.0, 0.0)),
            "colour": entry.scanner.map(colour).unwrap_or_default(),
            "score": score(scores.owasp_score),
            "interval": interval(scores.owasp_score_ci),
            "bar": bar,
            "tpr": percent(scores.tpr),
            "fpr": percent(scores.fpr),
            "f1": score(scores.f1),
            "unanswered": optional(scanner, unanswered),
            "fixes": optional(scanner.and_then(|scanner| furthest(&scanner.fixes)), |text| text),
            "cost": optional(scanner.and_then(|scanner| scanner.usage.cost_usd), dollars),
        })
    };
    let rows: Vec<Value> = standings.entries.iter().map(row).collect();
    json!({"scope": standings.scope, "zero": along(0.0), "rows": rows})
}

fn unanswered(scanner: &ScannerSummary) -> String {
    (scanner.status.without_answer() + scanner.status.without_reply()).to_string()
}

/// The last step of the funnel that was measured.
fn furthest(fixes: &Fixes) -> Option<String> {
    let steps = [(fixes.verified, "verified"), (fixes.parses, "parse"), (fixes.applies, "apply")];
    let measured = steps.into_iter().find_map(|(reached, step)| Some((reached?, step)));
    let (reached, step) = measured.unwrap_or((fixes.offered, "offered"));
    (fixes.offered > 0).then(|| format!("{reached} of {} {step}", fixes.vulnerable))
}
