//! Leaderboards, each on cases that all of its scanners have.

use std::cmp::Reverse;

use super::rank_by::RankBy;
use crate::score::figures::scoresheet::{Evidence, figures};
use crate::score::figures::tally::Tally;
use crate::score::grouping::{CaseResult, Grouping, by_category, has_both_labels};
use crate::score::{ByRule, Level, Metric, Ranked, Rule};

/// A leaderboard gives up at most one case in this many to take in more scanners. A few failed
/// requests then do not split it, and a scanner with few cases does not shrink it.
const GIVES_UP_ONE_IN: usize = 5;

/// Who is ranked together, on which cases, and by what.
pub(crate) struct Contest {
    /// Indexes into the scanners' tallies.
    pub members: Vec<usize>,
    /// For each case, whether all the members have it.
    pub shared: Vec<bool>,
    /// How many of those cases enter the metric.
    pub rests_on: usize,
    pub metric: Metric,
    pub rule: Rule,
}

/// Every scanner with a scored case is in a contest that has most of its cases. The contest with
/// the most cases comes first. A scanner that says only yes or no gets a contest of its own, with
/// all the others under `any`, so that it never changes the rule by which they are ranked.
pub(crate) fn contests(grouping: &Grouping, tallies: &[Tally], rank_by: &RankBy) -> Vec<Contest> {
    let mut widest_first: Vec<usize> = (0..tallies.len()).collect();
    widest_first.sort_by_cached_key(|index| Reverse(grouping.cases_in(&tallies[*index].scored)));
    let rule_of = |index: usize| rank_by.rule(grouping.headline(), tallies[index].is_yes_or_no);
    // Each scanner in turn starts a contest, unless an earlier one has most of its cases.
    let mut anchors = widest_first.clone();
    anchors.sort_by_key(|index| rule_of(*index) == Rule::Any);
    let mut contests: Vec<Contest> = Vec::new();
    for anchor in anchors {
        let rule = rule_of(anchor);
        let own = grouping.cases_in(&tallies[anchor].scored);
        let enough = own - own / GIVES_UP_ONE_IN;
        let serves = |contest: &Contest| {
            contest.members.contains(&anchor) && grouping.cases_in(&contest.shared) >= enough
        };
        if own == 0 || contests.iter().any(serves) {
            continue;
        }
        let (mut shared, mut members) = (tallies[anchor].scored.clone(), Vec::new());
        for &index in widest_first.iter().filter(|it| rule == Rule::Any || rule_of(**it) == rule) {
            let both: Vec<bool> =
                shared.iter().zip(&tallies[index].scored).map(|(a, b)| a & b).collect();
            if grouping.cases_in(&both) >= enough {
                shared = both;
                members.push(index);
            }
        }
        let results = tallies[anchor].results(grouping, Rule::Any, &shared);
        let metric = rank_by.metric(grouping, &results);
        let own: Vec<&Tally> = members.iter().map(|index| &tallies[*index]).collect();
        let rests_on = rests_on(&metric, grouping, &results, &own);
        contests.push(Contest { members, shared, rests_on, metric, rule });
    }
    contests.sort_by_key(|contest| Reverse(grouping.cases_in(&contest.shared)));
    contests
}

fn rests_on(
    metric: &Metric,
    grouping: &Grouping,
    results: &[CaseResult],
    members: &[&Tally],
) -> usize {
    let enters = |result: &CaseResult, category: &[CaseResult]| match metric {
        Metric::OwaspScore => has_both_labels(category),
        Metric::Tpr | Metric::FlawsLost => result.vulnerable,
        Metric::Fpr | Metric::AlarmsRemoved => !result.vulnerable,
        Metric::FixRate => grouping.cases[result.case].is_provable,
        Metric::PairAccuracy => result.pair.is_some(),
        Metric::Scorer(name) => (members.iter().filter_map(|it| it.values.get(name.as_str())))
            .any(|values| !values.of(result.case).is_empty()),
        _ => true,
    };
    by_category(results).map(|all| all.iter().filter(|result| enters(result, all)).count()).sum()
}

impl Contest {
    /// A scanner's or a baseline's line in the ranking.
    pub fn entry(&self, grouping: &Grouping, tally: &Tally, prevalence: Option<f64>) -> Ranked {
        let level = Level::for_each_of(self.members.len());
        let mut entry = figures(grouping, tally, &self.shared, prevalence, level);
        entry.figures = ByRule::from_fn(|rule| {
            let scores = entry.scores(rule)?;
            if self.metric.depends_on_rule() {
                return self.metric.read(scores);
            }
            let evidence = Evidence::new(grouping, tally, rule, &self.shared);
            Some(self.metric.estimate(&evidence)?.figure(level))
        });
        entry
    }
}
