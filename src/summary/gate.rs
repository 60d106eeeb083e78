//! The config's `expect` gates: checking that they make sense, and then that they hold.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use super::{
    Against, Changes, GateResult, Located, Mean, Metric, RealVulnScores, Rule, ScannerSummary,
    Scores, Summary, TriageScores,
};
use crate::case::vote_name;
use crate::error::unknown;
use crate::note::NoteCode;
use crate::score::compare::pairs::between;
use crate::score::{Figure, RankBy, Unknown};
use crate::text::count;

const DEFAULT_MARGIN: f64 = 0.05;

/// The figures under a rule, or of triage, that are at most 1.
const FRACTIONS: &[&str] = &[
    "accuracy",
    "alarms_removed",
    "auc",
    "f1",
    "flaws_lost",
    "flip_rate",
    "fpr",
    "informedness",
    "mcc",
    "owasp_score",
    "pair_accuracy",
    "precision",
    "precision_at_prevalence",
    "rate",
    "share",
    "tpr",
    "vd_s",
];

/// Something that must hold of a scanner's scores, or the run exits with 4.
/// Give either `metric` with `min` or `max`, or `not_worse_than`.
#[derive(Debug, Clone, Default, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Gate {
    /// The name of a model or result file.
    pub scanner: String,
    /// A dotted path into the scanner's entry in summary.json, such as `typed.owasp_score`,
    /// `typed.owasp_score_ci.low`, `against.lost` or `usage.cost_usd`.
    pub metric: Option<String>,
    /// The lowest value that passes. Rates are fractions.
    pub min: Option<f64>,
    /// The highest value that passes.
    pub max: Option<f64>,
    /// Another scanner's name. On the cases that the two share, the gate fails on a significant loss
    /// in the ranked figure, or on a measured loss of more than `margin`.
    pub not_worse_than: Option<String>,
    /// With `not_worse_than`, the largest measured loss that passes. The default is 0.05.
    pub margin: Option<f64>,
}

impl Gate {
    /// Finds the mistakes that can be found before anything is scored.
    pub fn validate(&self, scanner_names: &[&str], scorers: &[&str]) -> Result<(), String> {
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
            _ if self.margin.is_some_and(|margin| !(margin >= 0.0 && margin.is_finite())) => {
                "`margin` must be 0 or more"
            }
            (Some(_), None, []) => return Ok(()),
            (None, ..) if self.margin.is_some() => "`margin` goes with `not_worse_than`",
            (Some(_), ..) => "`not_worse_than` takes no `metric`, `min` or `max`; write two gates",
            (None, None, _) => "a gate needs `metric` with `min` or `max`, or `not_worse_than`",
            (None, Some(_), []) => "`metric` needs `min` or `max`",
            _ if bounds.iter().any(|bound| !bound.is_finite()) => "`min` and `max` must be numbers",
            (None, Some(_), [min, max]) if min > max => "`min` is above `max`, so nothing can pass",
            (None, Some(metric), _) => return validate_metric(metric, scorers),
        };
        Err(mistake.to_owned())
    }

    /// Reports show rates as percentages, so `max: 10` is an easy slip, and such a gate could never fail.
    fn percentage_slip(&self) -> Option<String> {
        let metric = self.metric.as_deref()?;
        let path = metric.rsplit_once("_ci.").map_or(metric, |(path, _)| path);
        let figure = path.rsplit('.').next()?;
        let bound = self.min.into_iter().chain(self.max).find(|bound| *bound > 1.0)?;
        (is_judged(path) && FRACTIONS.contains(&figure)).then(|| {
            let fraction = bound / 100.0;
            format!(
                "the gate bounds {metric} by {bound}, but it is never above 1; for {bound}%, write \
                 {fraction}"
            )
        })
    }

    /// A gate that cannot be evaluated has failed.
    pub fn check(&self, summary: &Summary, rank_by: &RankBy) -> GateResult {
        let found = match &self.not_worse_than {
            Some(other) => self.check_against(other, summary, rank_by),
            None => self.check_bounds(summary),
        };
        let (passed, detail) = match (found, self.gap(summary)) {
            (Ok((true, detail)), Some(gap)) => (false, format!("{detail}; but {gap}")),
            (Ok(found), _) => found,
            (Err(reason), _) => (false, reason),
        };
        GateResult { scanner: self.scanner.clone(), passed, detail }
    }

    /// What the figures leave out, and might have failed on.
    fn gap(&self, summary: &Summary) -> Option<String> {
        let names = || std::iter::once(&self.scanner).chain(&self.not_worse_than);
        let is_named = |own: &String| names().any(|name| rests_on(name, own));
        let mut named = summary.scanners.iter().filter(|scanner| is_named(&scanner.name));
        if let Some(scanner) = named.find(|it| it.status.without_reply() > 0) {
            let lacking = count(scanner.status.without_reply(), "failed or missing answer");
            return Some(format!("that leaves out {lacking} of {}", scanner.name));
        }
        let figure = self.metric.as_ref().unwrap_or(&summary.rank_by);
        let is_count =
            ["review.candidates", "review.unique", "review.cost_usd"].contains(&&**figure);
        let is_estimate = figure.starts_with("review.") && !is_count;
        if let Some(gap) = summary.gap_in_review().filter(|_| is_estimate) {
            return Some(gap);
        }
        if summary.lacks_verdicts() {
            return Some("not every fix has been tested; run with --verify-fixes".to_owned());
        }
        let is_unfetched = summary.note_codes.contains(&NoteCode::ProjectsUnfetched);
        is_unfetched.then(|| "that leaves out the projects that could not be fetched".to_owned())
    }

    fn check_bounds(&self, summary: &Summary) -> Result<(bool, String), String> {
        if let Some(slip) = self.percentage_slip() {
            return Err(slip);
        }
        let metric = self.metric.as_deref().unwrap_or_default();
        let mut scanner = in_run(summary, &self.scanner)?.clone();
        let is_change = metric.starts_with("against.");
        let mut sources = summary.scanners.iter().filter(|it| rests_on(&self.scanner, &it.name));
        if let Some(why) = sources.find_map(|it| uncompared(summary, it)).filter(|_| is_change) {
            return Err(format!("{metric} is unknown, because {why}"));
        }
        if let Some(triage) = &mut scanner.triage {
            (triage.flaws_lost, triage.flaws_lost_ci) = triage.flaws_lost_at_worst.unzip();
        }
        let metrics = metrics(&scanner);
        let bounds = [("at least", self.min), ("at most", self.max)];
        let bounds = bounds.map(|(words, bound)| bound.map(|bound| format!("{words} {bound}")));
        let expected = bounds.into_iter().flatten().join(" and ");
        let value = match metrics.get(metric) {
            Some(Some(value)) => *value,
            None if !metrics.keys().any(|path| metric.starts_with(&format!("{path}."))) => {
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
        let mut basis = basis(&scanner, metric).unwrap_or_default();
        if is_judged(metric) && scanner.status.without_answer() > 0 {
            let silent = count(scanner.status.without_answer(), "answer");
            basis += &format!(", with {silent} that gave no verdict counted as wrong");
        }
        Ok((holds(value), format!("{metric} is {shown}{basis}; expected {expected}")))
    }

    fn check_against(
        &self,
        other: &str,
        summary: &Summary,
        rank_by: &RankBy,
    ) -> Result<(bool, String), String> {
        let name = self.scanner.as_str();
        let holds_yes_or_no = in_run(summary, name)?.yes_or_no | in_run(summary, other)?.yes_or_no;
        let rule = rank_by.rule(summary.headline, holds_yes_or_no);
        let comparison = between(&summary.comparisons, rule, [name, other])
            .ok_or(format!("{name} and {other} share no scored case in this run"))?;
        let undefined = format!("{} is undefined on the cases that", comparison.rank_by);
        let measured =
            comparison.lead_of(name).ok_or(format!("{undefined} {name} and {other} share"))?;

        let margin = self.margin.unwrap_or(DEFAULT_MARGIN);
        let loss = |lead: &Figure| match lead.value {
            ..0.0 if lead.leaves_out_zero() => Some("significantly worse".to_owned()),
            value if -value > margin + 1e-12 => Some(format!("more than {margin} worse")),
            _ => None,
        };
        // The first loss is the one to tell, and it must not hide behind what is unknown.
        let (mut lead, mut scope) = (measured, "");
        for (unknown, difference) in &comparison.without {
            if loss(&lead).is_some() {
                break;
            }
            let difference = difference.ok_or(format!("{undefined} both answered"))?;
            let lead_without = comparison.as_lead_of(name, difference);
            if loss(&lead_without).is_some() {
                lead = lead_without;
                scope = match unknown {
                    Unknown::Unanswered => " on the cases that both answered",
                    Unknown::Unlabelled => " with unlabelled findings left out",
                };
            }
        }
        let loss = loss(&lead);
        let standing = loss.as_deref().unwrap_or("not worse");
        let figure = comparison.metric.name();
        let ends = lead.interval.map(|[low, high]| format!(" ({low:+.3} to {high:+.3})"));
        let mut detail = format!(
            "{standing} than {other} under {}{scope}: its lead in {figure} is {:+.3}{}",
            rule.name(),
            lead.value,
            ends.unwrap_or_default()
        );
        if comparison.cases > 0 {
            let (a, b) = (comparison.only_a, comparison.only_b);
            let (wins, losses) = if comparison.a == name { (a, b) } else { (b, a) };
            let cases = count(comparison.cases, "shared case");
            detail += &format!(", and it is better on {wins} and worse on {losses} of {cases}");
        }
        Ok((loss.is_none(), detail))
    }
}

/// Whether `name` is this scanner or its vote, which shows none of the scanner's gaps.
fn rests_on(name: &str, scanner: &str) -> bool {
    name == scanner || name == vote_name(scanner)
}

/// What keeps a scanner's changes from being known in full.
fn uncompared(summary: &Summary, scanner: &ScannerSummary) -> Option<String> {
    Some(match (&summary.against, &scanner.against) {
        (None, _) => "there is no earlier run; pass --against, or set `against`".to_owned(),
        (Some(Against { problem: Some(why), .. }), _) => why.clone(),
        (_, None) => format!("{} is not in the earlier run", scanner.name),
        (_, Some(Changes { unanswered: cases @ 1.., .. })) => {
            format!("one of the runs has no answer to {}", count(*cases, "case"))
        }
        (_, Some(Changes { compared: 0, .. })) => "no case is the same in both runs".to_owned(),
        _ => return None,
    })
}

fn in_run<'a>(summary: &'a Summary, name: &str) -> Result<&'a ScannerSummary, String> {
    let scanner = summary.scanners.iter().find(|scanner| scanner.name == name);
    scanner.ok_or(format!("{name} is not in this run"))
}

/// Whether the path leads to a figure that holds answers against labels.
fn is_judged(metric: &str) -> bool {
    let first = metric.split('.').next().unwrap_or_default();
    ["triage", "review"].contains(&first)
        || metric.starts_with("fixes.rate")
        || Rule::ALL.iter().any(|rule| rule.name() == first)
}

/// How much of the run an OWASP score rests on, where that is not all of it.
fn basis(scanner: &ScannerSummary, metric: &str) -> Option<String> {
    let is_read = |rule: &Rule| metric.starts_with(&Metric::OwaspScore.path(*rule));
    let scores = scanner.scores(Rule::ALL.into_iter().find(is_read)?)?;
    let counted = scores.categories.values().filter(|category| category.owasp_score.is_some());
    let (counted, all): (usize, _) = (counted.map(Scores::answers).sum(), scores.answers());
    (counted < all).then(|| format!(" (it rests on {counted} of the {all} answers)"))
}

fn validate_metric(metric: &str, scorers: &[&str]) -> Result<(), String> {
    // The dataset decides which categories and columns there are, so the path's own are assumed.
    let leaf = Scores { located: Some(Located::default()), ..Scores::default() };
    let (mut scores, mut mean) = (leaf.clone(), Mean::default());
    let parts: Vec<&str> = metric.split('.').collect();
    let figure_parts = 1 + metric.matches("_ci.").count() + metric.matches(".located.").count();
    let scanner_parts = if parts[0] == "scores" { 2 } else { 1 };
    match parts.get(scanner_parts..parts.len().saturating_sub(figure_parts)).unwrap_or_default() {
        ["categories", name @ ..] if !name.is_empty() => {
            scores.categories.insert(name.join("."), leaf);
            mean.categories.insert(name.join("."), Mean::default());
        }
        ["by", column, value @ ..] if !value.is_empty() => {
            scores.by.insert((*column).to_owned(), [(value.join("."), leaf)].into());
            mean.by.insert((*column).to_owned(), [(value.join("."), Mean::default())].into());
        }
        _ => {}
    }
    let known = metrics(&ScannerSummary {
        typed: Some(scores.clone()),
        exact: Some(scores.clone()),
        any: scores,
        realvuln: Some(RealVulnScores::default()),
        triage: Some(TriageScores::default()),
        review: Some(super::ReviewScores::default()),
        flaws_seen: Some(0),
        against: Some(Changes::default()),
        scores: scorers.iter().map(|name| ((*name).to_owned(), mean.clone())).collect(),
        ..ScannerSummary::default()
    });
    if known.contains_key(metric) {
        return Ok(());
    }
    let under_a_rule = format!("typed.{metric}");
    let as_tpr = metric.replace("recall", "tpr");
    Err(if known.contains_key(&under_a_rule) {
        format!("the metric {metric:?} needs a rule; did you mean {under_a_rule:?}?")
    } else if known.contains_key(&as_tpr) {
        format!("unknown metric {metric:?}; recall is called {as_tpr:?}")
    } else {
        unknown("metric", metric, known.keys())
    })
}

/// Every figure of a scanner by its dotted path; `None` where it is undefined.
fn metrics(scanner: &ScannerSummary) -> BTreeMap<String, Option<f64>> {
    fn collect(path: String, value: &Value, found: &mut BTreeMap<String, Option<f64>>) {
        match value {
            Value::Object(fields) => {
                for (key, value) in fields {
                    collect(format!("{path}.{key}"), value, found);
                }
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
