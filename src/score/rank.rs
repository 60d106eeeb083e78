//! Leaderboards, each on cases that all of its scanners have.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::metrics::RuleScores;
use super::tally::{Grouping, Tally};
use crate::case::Case;
use crate::score::summary::{Interval, Metric, Ranked, Ranking, Scores};
use crate::support::text::count;

/// A leaderboard gives up at most one case in this many to take in more scanners. A few failed
/// requests then do not split it, and a scanner with few cases does not shrink it.
const GIVES_UP_ONE_IN: usize = 5;

/// Every scanner with a scored case is in a leaderboard that has most of its cases.
/// The leaderboard with the most cases comes first.
pub(super) fn rank(grouping: &Grouping, tallies: &[Tally], baselines: &[Tally]) -> Vec<Ranking> {
    let mut widest_first: Vec<&Tally> = tallies.iter().collect();
    widest_first.sort_by_key(|tally| Reverse(tally.headline().len()));
    let mut rankings: Vec<Ranking> = Vec::new();
    for anchor in &widest_first {
        let own = anchor.headline().len();
        let enough = own - own / GIVES_UP_ONE_IN;
        let serves = |ranking: &Ranking| {
            ranking.cases >= enough
                && ranking.entries.iter().any(|entry| !entry.baseline && entry.name == anchor.name)
        };
        if own == 0 || rankings.iter().any(serves) {
            continue;
        }
        let mut shared = anchor.scored.clone();
        let mut members = Vec::new();
        for tally in &widest_first {
            let both: Vec<bool> = shared.iter().zip(&tally.scored).map(|(a, b)| a & b).collect();
            if size(&both) >= enough {
                shared = both;
                members.push(*tally);
            }
        }
        rankings.push(ranking(grouping, &members, baselines, &shared));
    }
    rankings.sort_by_key(|ranking| Reverse(ranking.cases));
    rankings
}

fn ranking(
    grouping: &Grouping,
    members: &[&Tally],
    baselines: &[Tally],
    shared: &[bool],
) -> Ranking {
    let entry = |tally: &Tally, baseline: bool| {
        let RuleScores { any, typed, exact } = RuleScores::of(grouping, tally, shared);
        Ranked {
            name: tally.name.to_owned(),
            baseline,
            any,
            typed,
            exact,
            scores: Default::default(),
        }
    };
    let mut entries: Vec<Ranked> = members.par_iter().map(|tally| entry(tally, false)).collect();
    let merit =
        |entry: &Ranked| Standing::of(entry.headline()).map_or(f64::MIN, |merit| merit.value);
    entries.sort_by(|a, b| merit(b).total_cmp(&merit(a)).then_with(|| a.name.cmp(&b.name)));
    entries.par_extend(baselines.par_iter().map(|tally| entry(tally, true)));
    Ranking {
        scope: scope(grouping.cases, shared),
        cases: size(shared),
        entries,
        projects: 0,
        rank_by: Metric::OwaspScore.path(grouping.headline()),
        rule: grouping.headline(),
        rests_on: size(shared),
        metric: Metric::OwaspScore,
    }
}

fn size(set: &[bool]) -> usize {
    set.iter().filter(|member| **member).count()
}

/// "all 88 cases", "the 44 python cases", "43 of the 44 python cases" or "85 of the 88 cases".
fn scope(cases: &[Case], shared: &[bool]) -> String {
    let size = size(shared);
    match (size, cases.len()) {
        (1, 1) => return "the 1 case".to_owned(),
        (size, all) if size == all => return format!("all {size} cases"),
        _ => {}
    }
    let mut languages =
        cases.iter().zip(shared).filter(|(_, kept)| **kept).map(|(c, _)| &c.language);
    let first = languages.next().unwrap_or(&None);
    let peers = cases.iter().filter(|case| case.language == *first).count();
    match first {
        Some(language) if peers < cases.len() && languages.all(|other| other == first) => {
            let whole = format!("the {}", count(peers, &format!("{language} case")));
            if size == peers { whole } else { format!("{size} of {whole}") }
        }
        _ => format!("{size} of the {} cases", cases.len()),
    }
}

/// The figure that a scanner is ranked by. Guessing gets 0.
pub(super) struct Standing {
    pub metric: &'static str,
    pub value: f64,
    pub interval: Interval,
}

impl Standing {
    /// The OWASP score or, where no category has both labels, the Matthews correlation.
    pub fn of(scores: &Scores) -> Option<Self> {
        let (metric, value, interval) = match scores.owasp_score {
            Some(value) => ("OWASP score", value, scores.owasp_score_ci?),
            None => ("MCC", scores.mcc?, scores.mcc_ci?),
        };
        Some(Self { metric, value, interval })
    }
}
