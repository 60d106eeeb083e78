//! The config's `expect` gates: checking that they make sense, and then that they hold.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::compare::between;
use crate::score::summary::{GateResult, Rule, ScannerSummary, Scores, Summary};
use crate::support::error::unknown;

/// Something that must hold of a scanner's scores, or the run exits with 4.
/// Give either `metric` with `min` or `max`, or `not_worse_than`.
#[derive(Debug, Clone, Default, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Gate {
    /// The name of a model or result file.
    pub scanner: String,
    /// A dotted path into the scanner's entry in summary.json, such as `typed.owasp_score`,
    /// `typed.owasp_score_ci.low`, `typed.categories.sqli.tpr` or `usage.cost_usd`.
    pub metric: Option<String>,
    /// The lowest value that passes. Rates are fractions.
    pub min: Option<f64>,
    /// The highest value that passes.
    pub max: Option<f64>,
    /// Another scanner's name. The gate fails on a significant loss to it on the cases they share.
    pub not_worse_than: Option<String>,
}

impl Gate {
    /// Finds the mistakes that can be found before anything is scored.
    pub fn validate(&self, scanner_names: &[&str]) -> Result<(), String> {
        for name in std::iter::once(&self.scanner).chain(&self.not_worse_than) {
            if !scanner_names.contains(&name.as_str()) {
                return Err(unknown("scanner", name, scanner_names));
            }
        }
        let bounds: Vec<f64> = self.min.into_iter().chain(self.max).collect();
        let mistake = match (&self.not_worse_than, &self.metric, &bounds[..]) {
            (Some(other), None, []) if *other == self.scanner => {
                "`not_worse_than` must name another scanner"
            }
            (Some(_), None, []) => return Ok(()),
            (Some(_), ..) => "`not_worse_than` takes no `metric`, `min` or `max`; write two gates",
            (None, None, _) => "a gate needs `metric` with `min` or `max`, or `not_worse_than`",
            (None, Some(_), []) => "`metric` needs `min` or `max`",
            _ if bounds.iter().any(|bound| !bound.is_finite()) => "`min` and `max` must be numbers",
            (None, Some(_), [min, max]) if min > max => "`min` is above `max`, so nothing can pass",
            (None, Some(metric), _) => return validate_metric(metric),
        };
        Err(mistake.to_owned())
    }

    pub fn check(&self, summary: &Summary) -> GateResult {
        let found = match &self.not_worse_than {
            Some(other) => self.check_against(other, summary),
            None => self.check_bounds(summary),
        };
        let (passed, detail) = found.unwrap_or_else(|reason| (false, reason));
        GateResult { scanner: self.scanner.clone(), passed, detail }
    }

    fn check_bounds(&self, summary: &Summary) -> Result<(bool, String), String> {
        let metric = self.metric.as_deref().unwrap_or_default();
        let scanner = summary.scanners.iter().find(|scanner| scanner.name == self.scanner);
        let metrics = metrics(scanner.ok_or(format!("{} is not in this run", self.scanner))?);
        let bounds = [("at least", self.min), ("at most", self.max)];
        let bounds = bounds.map(|(words, bound)| bound.map(|bound| format!("{words} {bound}")));
        let expected = bounds.into_iter().flatten().collect::<Vec<_>>().join(" and ");
        let value = match metrics.get(metric) {
            Some(Some(value)) => *value,
            None if metric.starts_with("any.") || summary.headline != Rule::Any => {
                return Err(format!("in this run, {}", unknown("metric", metric, metrics.keys())));
            }
            _ => return Err(format!("{metric} is undefined; expected {expected}")),
        };
        // A mean that is 0.15 on paper can come out a hair below it.
        let holds = |value: f64| {
            self.min.is_none_or(|min| value >= min - 1e-12)
                && self.max.is_none_or(|max| value <= max + 1e-12)
        };
        let rounded = (value * 1e4).round() / 1e4 + 0.0;
        let shown = if holds(rounded) == holds(value) { rounded } else { value };
        Ok((holds(value), format!("{metric} is {shown}; expected {expected}")))
    }

    fn check_against(&self, other: &str, summary: &Summary) -> Result<(bool, String), String> {
        let name = self.scanner.as_str();
        let comparison = between(&summary.comparisons, summary.headline, [name, other])
            .ok_or(format!("{name} and {other} share no scored case in this run"))?;
        let lost = comparison.winner() == Some(other);
        let (sign, wins, losses) = match comparison.a == name {
            true => (1.0, comparison.only_a, comparison.only_b),
            false => (-1.0, comparison.only_b, comparison.only_a),
        };
        let mut detail = format!(
            "{} worse than {other} under {}: better on {wins} and worse on {losses} of {} \
             (McNemar p {})",
            if lost { "significantly" } else { "not significantly" },
            summary.headline.name(),
            crate::support::text::count(comparison.cases, "shared case"),
            if comparison.p < 0.001 { "< 0.001".into() } else { format!("= {:.3}", comparison.p) },
        );
        let difference = comparison.owasp_score_difference;
        if let Some((difference, [a, b])) = difference.zip(comparison.owasp_score_difference_ci) {
            let [difference, a, b] = [difference, a, b].map(|value| sign * value + 0.0);
            let (low, high) = (a.min(b), a.max(b));
            detail += &format!(", OWASP score {difference:+.3} ({low:+.3} to {high:+.3})");
        }
        Ok((!lost, detail))
    }
}

fn validate_metric(metric: &str) -> Result<(), String> {
    // The dataset decides which categories and columns there are, so the path's own are assumed.
    let mut scores = Scores::default();
    let parts: Vec<&str> = metric.split('.').collect();
    let figure_parts = if metric.contains("_ci.") { 2 } else { 1 };
    match &parts[..parts.len() - figure_parts] {
        [_, "categories", name @ ..] if !name.is_empty() => {
            scores.categories.insert(name.join("."), Scores::default());
        }
        [_, "by", column, value @ ..] if !value.is_empty() => {
            scores.by.insert((*column).to_owned(), [(value.join("."), Scores::default())].into());
        }
        _ => {}
    }
    let (typed, exact) = (Some(scores.clone()), Some(scores.clone()));
    let known = metrics(&ScannerSummary { any: scores, typed, exact, ..Default::default() });
    if known.contains_key(metric) {
        return Ok(());
    }
    let under_a_rule = format!("typed.{metric}");
    Err(match known.contains_key(&under_a_rule) {
        true => format!("the metric {metric:?} needs a rule; did you mean {under_a_rule:?}?"),
        false => unknown("metric", metric, known.keys()),
    })
}

/// Every figure of a scanner by its dotted path; `None` where it is undefined.
fn metrics(scanner: &ScannerSummary) -> BTreeMap<String, Option<f64>> {
    fn collect(path: String, value: &Value, found: &mut BTreeMap<String, Option<f64>>) {
        match value {
            Value::Object(fields) => {
                fields
                    .iter()
                    .for_each(|(key, value)| collect(format!("{path}.{key}"), value, found));
            }
            _ if path.ends_with("_ci") => {
                found.insert(format!("{path}.low"), value[0].as_f64());
                found.insert(format!("{path}.high"), value[1].as_f64());
            }
            Value::Number(_) | Value::Null => drop(found.insert(path, value.as_f64())),
            _ => {}
        }
    }
    let mut found = BTreeMap::new();
    if let Ok(Value::Object(fields)) = serde_json::to_value(scanner) {
        for (key, value) in fields.into_iter().filter(|(key, _)| key != "setup") {
            collect(key, &value, &mut found);
        }
    }
    found
}
