//! Which figure ranks the scanners: the one that the config names, or the one that suits the cases.

use indexmap::IndexMap;

use crate::case::{Case, Task};
use crate::error::unknown;
use crate::review::Measure;
use crate::score::grouping::{CaseResult, Grouping, by_category, has_both_labels, is_by_project};
use crate::score::{Metric, Rule};

/// The OWASP score ranks only if it leaves out at most one case in this many.
const LEAVES_OUT_ONE_IN: usize = 5;

/// What the config's `rank_by` settles. By default it settles nothing.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct RankBy {
    metric: Option<Metric>,
    rule: Option<Rule>,
}

impl RankBy {
    pub fn of(metric: Metric) -> Self {
        Self { metric: Some(metric), rule: None }
    }

    /// Reads a path such as `typed.informedness` or `scores.terse.mean`, which must make sense
    /// for these cases.
    pub fn parse(
        path: &str,
        scorers: &[&str],
        prevalence: Option<f64>,
        task: Task,
        cases: &[Case],
    ) -> Result<Self, String> {
        let mut known = IndexMap::new();
        for metric in Metric::all(prevalence.unwrap_or_default(), scorers) {
            for rule in Rule::ALL {
                let its_rule = metric.depends_on_rule().then_some(rule);
                known.insert(metric.path(rule), (metric.clone(), its_rule));
            }
        }
        let Some((metric, rule)) = known.get(path).cloned() else {
            let longer = [format!("typed.{path}"), format!("scores.{path}.mean")];
            return Err(match longer.iter().find(|longer| known.contains_key(*longer)) {
                Some(longer) => {
                    format!("{path:?} is only part of a path; did you mean {longer:?}?")
                }
                None => unknown("figure", path, known.keys()),
            });
        };
        let grouping = Grouping::of_cases(Task::Find, cases);
        let has = |vulnerable: bool| cases.iter().any(|case| case.vulnerable == vulnerable);
        let lack = match metric {
            _ if task == Task::Fix && rule.is_some() => {
                "the task is to fix, which `fixes.rate` measures"
            }
            Metric::Review(_) if cases.iter().all(|case| case.target.is_whole_project()) => {
                return Ok(Self::of(metric));
            }
            Metric::Review(_) => "only findings in whole projects are reviewed",
            _ if cases.is_empty() => "it has no labels; the default is `review.f1`",
            _ if rule.is_some_and(|rule| !grouping.rules.contains(&rule)) => {
                "no case has a CWE; use the rule `any`"
            }
            _ if metric.counts_unlabelled() && !grouping.is_placed => "no label has a place",
            _ if path.starts_with("triage.") && task != Task::Triage => "it has no `alerts`",
            Metric::OwaspScore if !by_category(&grouping.blanks).any(has_both_labels) => {
                "no category has both vulnerable and safe cases"
            }
            Metric::Informedness | Metric::Fpr | Metric::Mcc | Metric::Auc if !has(false) => {
                "no case is safe"
            }
            Metric::PairAccuracy if grouping.blanks.iter().all(|it| it.pair.is_none()) => {
                "no case has a twin"
            }
            Metric::PrecisionAtPrevalence(_) if prevalence.is_none() => "`prevalence` is not set",
            _ => return Ok(Self { metric: Some(metric), rule }),
        };
        Err(format!("this dataset has no {path}, because {lack}"))
    }

    /// The same figure, under whichever rule suits the scanners.
    pub fn without_rule(self) -> Self {
        Self { rule: None, ..self }
    }

    /// The same figure under this rule.
    pub fn under(self, rule: Rule, cases: &[Case]) -> Result<Self, &'static str> {
        match rule == Rule::Any || cases.iter().any(|case| !case.cwes.is_empty()) {
            true => Ok(Self { rule: Some(rule), ..self }),
            false => Err("no case has a CWE, so only `any` applies"),
        }
    }

    /// The figure of a review that ranks. Without labels there is no other kind.
    pub(crate) fn of_review(&self, has_labels: bool) -> Option<Measure> {
        match self.metric {
            Some(Metric::Review(measure)) => Some(measure),
            _ => (!has_labels).then_some(Measure::F1),
        }
    }

    pub(crate) fn is_set(&self) -> bool {
        self.metric.is_some()
    }

    /// The figure that ranks scanners on these cases.
    pub(crate) fn metric(&self, grouping: &Grouping, results: &[CaseResult]) -> Metric {
        self.metric.clone().unwrap_or_else(|| suited(grouping, results))
    }

    /// The rule for scanners of which one may be unable to name a weakness.
    pub(crate) fn rule(&self, headline: Rule, holds_yes_or_no: bool) -> Rule {
        let matters = self.metric.as_ref().is_none_or(Metric::depends_on_rule);
        self.rule.unwrap_or(if holds_yes_or_no && matters { Rule::Any } else { headline })
    }
}

/// The default figure. It is chosen for each set of cases anew, because the few that two scanners
/// share may be unlike the dataset.
pub(crate) fn suited(grouping: &Grouping, results: &[CaseResult]) -> Metric {
    let flaws = || results.iter().filter(|result| result.vulnerable);
    let left_out: usize =
        by_category(results).filter(|c| !has_both_labels(c)).map(<[_]>::len).sum();
    let has_lone_flaw = || flaws().any(|flaw| flaw.pair.is_none());
    if grouping.task == Task::Fix {
        Metric::FixRate
    } else if grouping.is_placed && is_by_project(results) && has_lone_flaw() {
        Metric::LocatedF1
    } else if flaws().any(|alert| alert.flaw != alert.case) && flaws().count() < results.len() {
        Metric::TriageInformedness
    } else if left_out * LEAVES_OUT_ONE_IN <= results.len() {
        Metric::OwaspScore
    } else {
        match flaws().count() {
            0 => Metric::Fpr,
            flaws if flaws == results.len() => Metric::Tpr,
            _ => Metric::Informedness,
        }
    }
}
