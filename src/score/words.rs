//! What the scores mean, in sentences: the verdict and the notes.

use super::compare::between;
use super::owasp::has_both_labels;
use super::rank::Standing;
use super::tally::{Grouping, Mark, Tally, by_category};
use crate::score::summary::{Ranked, Ranking, Scores, Summary};
use crate::support::text::{count, shorten, two_places};

/// Who is best, whether that beats guessing, whether the lead is real, and what is missing.
pub(super) fn verdict(summary: &Summary) -> String {
    let result = match telling_ranking(&summary.rankings) {
        Some(ranking) => result(summary, ranking),
        None => "No answer was scored".to_owned(),
    };
    let lacking: usize = summary.scanners.iter().map(|s| s.status.without_reply()).sum();
    match lacking {
        0 => format!("{result}."),
        _ => format!(
            "{result}; the run is incomplete, with {} failed or missing.",
            count(lacking, "answer")
        ),
    }
}

fn scanners(ranking: &Ranking) -> Vec<&Ranked> {
    ranking.entries.iter().filter(|entry| !entry.baseline).collect()
}

/// The widest contest, unless it has so few cases that one scanner's own score says more.
fn telling_ranking(rankings: &[Ranking]) -> Option<&Ranking> {
    let widest = rankings.first()?;
    let contest = rankings.iter().find(|ranking| scanners(ranking).len() > 1);
    Some(contest.filter(|contest| contest.cases * 4 >= widest.cases).unwrap_or(widest))
}

fn result(summary: &Summary, ranking: &Ranking) -> String {
    let (scanners, scope) = (scanners(ranking), &ranking.scope);
    let best = &scanners[0].name;
    let Some(merit) = Standing::of(scanners[0].headline()) else {
        return format!(
            "On {scope} there is no OWASP score, which needs a category with both vulnerable and \
             safe cases"
        );
    };
    let figure = format!("an {} of {}", merit.metric, figure(&merit));
    let standing = against_guessing(&merit);
    let Some(second) = scanners.get(1) else {
        return format!("On {scope}, {best} has {figure}, which {standing}");
    };
    let name = &second.name;
    if Standing::of(second.headline()).is_some_and(|other| merit.value - other.value < 1e-12) {
        return format!("On {scope}, {best} and {name} tie with {figure}, which {standing}");
    }
    let comparison = between(&summary.comparisons, summary.headline, [best, name]);
    let lead = match comparison.and_then(|comparison| comparison.winner()) {
        Some(winner) if winner == best => "significant",
        _ => "not significant",
    };
    format!(
        "On {scope}, {best} is best with {figure}, which {standing}; its lead over {name} is {lead}"
    )
}

fn figure(merit: &Standing) -> String {
    let [low, high] = merit.interval.map(two_places);
    format!("{} (95% interval {low} to {high})", two_places(merit.value))
}

fn against_guessing(merit: &Standing) -> &'static str {
    match merit.interval {
        [low, _] if low > 0.0 => "beats guessing",
        [_, high] if high < 0.0 => "is worse than guessing",
        _ => "cannot be told from guessing",
    }
}

/// What the cases themselves mean for every score.
pub(super) fn dataset_notes(grouping: &Grouping) -> Vec<String> {
    let mut notes = Vec::new();
    let untyped = grouping.cases.iter().filter(|case| case.cwes.is_empty()).count();
    if untyped > 0 && untyped < grouping.cases.len() {
        notes.push(format!(
            "For {} with no CWE, any finding counts under the typed and exact rules too.",
            count(untyped, "case")
        ));
    }
    let left_out = one_sided(grouping, &grouping.blanks);
    if !left_out.is_empty() {
        notes.push(format!(
            "Left out of the OWASP score, for lack of vulnerable or of safe cases: {}.",
            list(&left_out)
        ));
    }
    if !grouping.false_pairs.is_empty() {
        notes.push(format!(
            "Not scored as pairs, since a pair is one vulnerable and one safe case: {}.",
            list(&grouping.false_pairs)
        ));
    }
    notes
}

/// What to know about one scanner's scores under the headline rule.
pub(super) fn scanner_notes(grouping: &Grouping, tally: &Tally, scores: &Scores) -> Vec<String> {
    let name = tally.name;
    if tally.headline().is_empty() {
        return vec![format!("{name} has no scored answer, so it is not ranked.")];
    }
    let mut notes = Vec::new();
    if let Some(merit) = Standing::of(scores).filter(|merit| merit.interval[0] <= 0.0) {
        let (standing, figure) = (against_guessing(&merit), figure(&merit));
        notes.push(format!("{name} {standing}: its {} is {figure}.", merit.metric));
    }
    let for_all = one_sided(grouping, &grouping.blanks);
    let mut left_out = one_sided(grouping, tally.headline());
    left_out.retain(|category| for_all.binary_search(category).is_err());
    if !left_out.is_empty() {
        notes.push(format!(
            "Left out of the OWASP score of {name}, for lack of answers to vulnerable or to safe \
             cases: {}.",
            list(&left_out)
        ));
    }
    notes
}

/// The categories that have only one label, sorted.
fn one_sided<'a>(grouping: &Grouping<'a>, marks: &[Mark]) -> Vec<&'a str> {
    let categories = by_category(marks).filter(|category| !has_both_labels(category));
    categories.map(|category| grouping.cases[category[0].case].category.as_str()).collect()
}

fn list(names: &[&str]) -> String {
    const LISTED: usize = 12;
    let shown: Vec<_> = names.iter().take(LISTED).map(|name| shorten(name, 60)).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
