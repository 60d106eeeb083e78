//! The user's own scorers, in YAML or in Rust: checking them, and giving each row its values.

use std::collections::BTreeSet;
use std::sync::Arc;

use minijinja::value::{Serde, ValueKind};
use minijinja::{Value, context};
use rayon::prelude::*;
use regex::regex;
use serde::Deserialize;

use super::scorer::{ScoredAnswer, ScoredCase, Scorer};
use crate::case::{Answer, Case, Finding, Row, Scan, Status};
use crate::error::unknown;
use crate::formats::jinja::Expression;
use crate::text::{count, shorten};

/// The squares of larger values could overflow in an interval.
const LARGEST_VALUE: f64 = 1e100;

/// A figure of your own for each answer. Its mean is `scores.NAME.mean` in summary.json.
#[derive(Debug, Clone, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ScorerConfig {
    /// Letters, digits, `_` and `-`.
    pub name: String,
    /// A Jinja expression over `case` and `answer`, which gives a number or a boolean. `none`
    /// leaves the answer out of the mean.
    pub value: String,
}

pub(crate) enum OwnScorer {
    Rust(Arc<dyn Scorer>),
    Jinja(Expression),
}

impl OwnScorer {
    /// Finds what mistakes it can before there is an answer. An error is only the cause.
    pub fn compile(source: &str, cases: &[Case]) -> Result<Self, String> {
        let expression = Expression::over(source, &["case", "answer"])?;
        let trial =
            Row { answer: Answer::answered(vec![Finding::default()]).into(), ..Row::default() };
        let case = cases.first().copied().map(ScoredCase::of).unwrap_or_default();
        let answer = ScoredAnswer::of(&trial, &trial.answer);
        let fields = serde_json::json!({"case": case, "answer": answer});
        let columns: BTreeSet<&str> =
            cases.iter().flat_map(|case| ScoredCase::of(*case).columns.into_keys()).collect();
        for path in expression.paths() {
            match path.split('.').collect::<Vec<_>>()[..] {
                [.., "get" | "items" | "keys" | "values"] => {}
                ["case", "columns", column, ..] if !columns.contains(column) => {
                    return Err(unknown("column", column, &columns));
                }
                [variable, field, ..] => {
                    let known = fields[variable].as_object();
                    if let Some(known) = known.filter(|known| !known.contains_key(field)) {
                        let what = format!("field of `{variable}`");
                        return Err(unknown(&what, field, known.keys()));
                    }
                }
                _ => {}
            }
        }
        // Jinja looks a filter up only when it gets there. Other errors may not befall real answers.
        let is_sure = |cause: &str| regex!("^unknown (filter|test|function)").is_match(cause);
        match evaluate(&expression, &case, &answer) {
            Ok(value) => number(&value).map(|_| Self::Jinja(expression)),
            Err(cause) if is_sure(&cause) => Err(cause),
            Err(_) => Ok(Self::Jinja(expression)),
        }
    }

    fn value(&self, case: Case<'_>, row: &Row, whole: &Answer) -> Result<Option<f64>, String> {
        if !row.answer.status.is_scored() {
            return Ok(None);
        }
        let (case, answer) = (ScoredCase::of(case), ScoredAnswer::of(row, whole));
        let value = match self {
            Self::Rust(scorer) => scorer.score(&case, &answer),
            Self::Jinja(expression) => number(&evaluate(expression, &case, &answer)?)?,
        };
        match value {
            Some(value) if value.is_nan() || value.abs() > LARGEST_VALUE => {
                Err(format!("it gives {value:e}, of which no mean can be taken"))
            }
            _ => Ok(value),
        }
    }
}

fn evaluate(
    expression: &Expression,
    case: &ScoredCase<'_>,
    answer: &ScoredAnswer<'_>,
) -> Result<Value, String> {
    let (case, answer) = (Value::from(Serde(case)), Value::from(Serde(answer)));
    expression.eval(context! { case, answer })
}

fn number(value: &Value) -> Result<Option<f64>, String> {
    match value.kind() {
        ValueKind::None => Ok(None),
        ValueKind::Number => Ok(value.to_string().parse().ok().or(Some(f64::NAN))),
        ValueKind::Bool => Ok(Some(value.is_true().into())),
        // This is what `answer.findings and …` gives where there are none.
        ValueKind::Seq if !value.is_true() => Ok(Some(0.0)),
        kind => Err(format!("it gives a {kind}, not a number or a boolean")),
    }
}

/// Fills a judged scan's `scores`, and returns a warning for each scorer that failed.
///
/// An answer on which a scorer fails gets no value from it. Its other scores stay as they are.
pub(crate) fn apply_scorers(
    scorers: &[(String, OwnScorer)],
    scan: &mut Scan,
    cases: &[Case<'_>],
) -> Vec<String> {
    let mut warnings = Vec::new();
    for (name, scorer) in scorers {
        let value =
            |row: &Row| scorer.value(cases[row.case], row, &scan.attempts[row.attempt].answer);
        let values: Vec<_> = scan.rows.par_iter().map(value).collect();
        let answered =
            scan.rows.iter().zip(&values).filter(|(r, _)| r.answer.status == Status::Answered);
        let mut failures = answered.filter_map(|(row, value)| Some((row, value.as_ref().err()?)));
        if let Some((row, cause)) = failures.next() {
            warnings.push(format!(
                "the scorer {name} fails on {} of {}, which it leaves out (for case {}: {cause})",
                count(failures.count() + 1, "answer"),
                scan.name,
                shorten(&cases[row.case].id, 100),
            ));
        }
        scan.scores.insert(name.clone(), values.into_iter().map(|v| v.ok().flatten()).collect());
    }
    warnings
}
