//! The baselines that answer from the labels alone, and whether a model beats that of triage.

use std::collections::HashMap;

use super::pairs::compare_all;
use super::rank_by::RankBy;
use crate::case::{Case, Task};
use crate::score::figures::flaws::informedness;
use crate::score::figures::tally::Tally;
use crate::score::grouping::Grouping;
use crate::score::{Level, Metric, Rule};

pub(crate) fn baselines(grouping: &Grouping) -> Vec<Tally<'static>> {
    let always = |name, flags: bool| Tally::of_baseline(grouping, name, |_| flags);
    match grouping.task {
        _ if grouping.cases.is_empty() => Vec::new(),
        Task::Find => vec![always("always vulnerable", true), always("never vulnerable", false)],
        Task::Triage => {
            vec![always("keep all", true), always("dismiss all", false), rule_alone(grouping)]
        }
        Task::Fix => Vec::new(),
    }
}

/// Dismisses an alert if most other alerts of its rule are false. It never sees the alert's own
/// label, or a rule with one alert would always be right.
fn rule_alone(grouping: &Grouping) -> Tally<'static> {
    let vote = |case: &Case| if case.vulnerable { 1 } else { -1 };
    let mut votes = HashMap::<&str, i64>::new();
    grouping.cases.iter().for_each(|case| *votes.entry(&case.category).or_default() += vote(case));
    Tally::of_baseline(grouping, "the rule alone", |case| votes[&*case.category] >= vote(case))
}

/// Whether a model is significantly better than guessing, and than the rule alone.
pub(crate) fn beats_rule_alone(grouping: &Grouping, tally: &Tally, level: Level) -> bool {
    // Within one rule the baseline only guesses, so the two are compared over all alerts pooled.
    let pooled = RankBy::of(Metric::TriageInformedness);
    let against = compare_all(grouping, &[tally, &rule_alone(grouping)], &pooled, level);
    // Where a rule's alerts are half real, leaving one out makes the baseline always wrong.
    let own = informedness(&tally.results(grouping, Rule::Any, &tally.scored));
    against.first().is_some_and(|comparison| comparison.winner() == Some(tally.name))
        && own.is_some_and(|own| own.interval(level)[0] > 0.0)
}
