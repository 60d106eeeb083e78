//! `NAME@vote`: what most of a scanner's samples say. A tie is no finding, but in triage it keeps
//! the alert, because someone still has to look.

use std::collections::BTreeMap;

use super::fit::Judge;
use super::labels::Labels;
use super::rows::{keeps_alert, make_rows};
use super::scan::order;
use super::unlabelled::alike;
use crate::case::{Attempt, Match, Matches, Scan, Status, vote_name};
use crate::score::Rule;

/// The vote of a judged scan. `None` unless it has several samples. `stored` is the same vote as an
/// earlier run counted it, which may know what became of its fixes.
pub(crate) fn vote(
    scan: &Scan,
    stored: Option<&Scan>,
    judge: &Judge<'_>,
    labels: &Labels<'_>,
) -> Option<Scan> {
    let about = |attempt: &Attempt| (attempt.target, attempt.label);
    let by_target = || scan.attempts.chunk_by(|a, b| about(a) == about(b));
    if by_target().all(|samples| samples.len() == 1) {
        return None;
    }
    let mut attempts: Vec<Attempt> =
        by_target().filter_map(|all| majority(all, judge, labels)).collect();
    for old in stored.iter().flat_map(|stored| &stored.attempts) {
        if let Ok(index) = attempts.binary_search_by_key(&about(old), about) {
            attempts[index].assessments.clone_from(&old.assessments);
        }
    }
    let mut vote = Scan {
        name: vote_name(&scan.name),
        attempts,
        is_vote: true,
        is_yes_or_no: scan.is_yes_or_no,
        setup: scan.setup.clone(),
        // A vote takes every sample, so it costs what they all do.
        usage: scan.usage,
        fixes_assessed: stored.is_some_and(|stored| stored.fixes_assessed),
        ..Scan::default()
    };
    make_rows(&mut vote, labels);
    Some(vote)
}

/// Under each rule, the cases that most samples flag and the unlabelled findings that most share.
/// All else, such as the status and the confidence, is the middle sample's.
fn majority(samples: &[Attempt], judge: &Judge<'_>, labels: &Labels<'_>) -> Option<Attempt> {
    let mut scored: Vec<&Attempt> =
        samples.iter().filter(|a| a.answer.status.is_scored()).collect();
    // From the sample that flags least to the one that flags most.
    scored.sort_by_key(|&attempt| {
        let Attempt { answer, matches, .. } = attempt;
        let flags =
            |rule| matches.iter().filter(|m| matches!(m.under(rule), Match::Flags(_))).count();
        let flags = [Rule::Any, Rule::Typed, Rule::Exact]
            .map(|rule| flags(rule).max(keeps_alert(attempt, labels).into()));
        // Confidences are never negative, so their bits sort as they do.
        let confidence = answer.confidence.map(|value| value.abs().to_bits());
        (flags, answer.status == Status::Answered, confidence)
    });
    let is_alert = labels.targets[scored.first()?.target].alert().is_some();
    // A tie keeps an alert, since it takes a majority to dismiss one.
    let enough = if is_alert { scored.len().div_ceil(2) } else { scored.len() / 2 + 1 };
    let middle = scored.len() - enough;
    // The middle sample goes first, so that its findings stand for those that it shares.
    scored[..=middle].rotate_right(1);

    // The findings that a majority agrees with, keyed by the sample's index and the finding's.
    let mut elected = BTreeMap::<(usize, usize), Matches>::new();
    for rule in Rule::ALL {
        for (sample, index) in winners(&scored, enough, rule, judge) {
            let own = scored[sample].matches[index];
            let matches = elected.entry((sample, index)).or_insert(Matches::NONE);
            matches.made_up = own.made_up;
            matches.set(rule, own.under(rule));
        }
    }
    let finding = |(sample, index): (usize, usize)| scored[sample].answer.findings[index].clone();
    let mut elected: Vec<_> = elected.into_iter().map(|(id, m)| (finding(id), m)).collect();
    elected.sort_by(|a, b| order(&a.0, &b.0));
    let (findings, matches) = elected.into_iter().unzip();
    let &Attempt { target, label, ref answer, .. } = scored[0];
    Some(Attempt { label, matches, ..Attempt::new(target, 1, answer.with_findings(findings)) })
}

/// One finding for each thing that enough samples report, by its sample's index and its own. The
/// repeats in its sample go with it, since each may fix a part of the flaw.
fn winners(
    samples: &[&Attempt],
    enough: usize,
    rule: Rule,
    judge: &Judge<'_>,
) -> Vec<(usize, usize)> {
    let mut flagging = BTreeMap::<usize, Vec<(usize, usize)>>::new();
    let mut repeats = BTreeMap::<(usize, usize), Vec<(usize, usize)>>::new();
    let mut unlabelled = Vec::new();
    for (sample, attempt) in samples.iter().enumerate() {
        for (index, matches) in attempt.matches.iter().enumerate() {
            let id = (sample, index);
            match matches.under(rule) {
                Match::Flags(case) => flagging.entry(case).or_default().push(id),
                Match::Repeats(case) => repeats.entry((case, sample)).or_default().push(id),
                Match::Unlabelled => unlabelled.push((id, &attempt.answer.findings[index])),
                Match::Unselected => {}
            }
        }
    }
    let mut winners = Vec::new();
    for (case, voters) in flagging.into_iter().filter(|(_, all)| all.len() >= enough) {
        winners.push(voters[0]);
        winners.extend(repeats.remove(&(case, voters[0].0)).unwrap_or_default());
    }
    for group in alike(judge, unlabelled) {
        let mut voters: Vec<_> = group.into_iter().map(|(id, _)| id).collect();
        voters.sort_unstable();
        voters.dedup_by_key(|(sample, _)| *sample);
        winners.extend((voters.len() >= enough).then(|| voters[0]));
    }
    winners
}
