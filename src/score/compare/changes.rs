//! One scanner in two runs: the flaws that it lost and gained, and its new and cleared false alarms.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::Serialize;

use crate::case::{Case, CheckResult, Finding, Match, Row, Run, Scan, Spend, Status, Target, Task};
use crate::score::figures::funnel::verdict_of;
use crate::score::{Judge, Rule};

/// What changed for a scanner since an earlier run. With samples, most of them decide.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Changes {
    /// The flaws that it found then, and misses now.
    pub lost: usize,
    /// The flaws that it missed then, and finds now.
    pub gained: usize,
    /// The safe cases that it cleared then, and does not now. In a `complete` project, also its
    /// new findings that fit no label.
    pub new_false_alarms: usize,
    /// The false alarms that it no longer raises.
    pub cleared: usize,
    /// The ids of the lost flaws.
    pub lost_cases: Vec<String>,
    /// The ids of the gained flaws.
    pub gained_cases: Vec<String>,
    /// The ids of the new false alarms. One that fits no label is `PROJECT:FILE:LINE:CWE`.
    pub new_false_alarm_cases: Vec<String>,
    /// The ids of the cleared false alarms.
    pub cleared_cases: Vec<String>,
    /// The cases whose code or label changed. They are not compared.
    pub changed_cases: Vec<String>,
    /// Where each of the listed cases is, by its id, as far as it has a file.
    pub places: BTreeMap<String, String>,
    /// How many cases are compared.
    pub compared: usize,
    /// The cases that are not, because either run's answer is failed or missing, or its fix was not
    /// checked.
    pub unanswered: usize,
    /// Its settings that differ, each in words.
    pub settings: Vec<String>,
    /// What its answers cost then, in US dollars, on the cases or projects that both runs have.
    pub earlier_cost_usd: Option<f64>,
    /// What they cost now.
    pub cost_usd: Option<f64>,
}

/// A scanner in one of the two runs.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub run: &'a Run,
    pub cases: &'a [Case<'a>],
    pub scan: &'a Scan,
}

/// All but the settings.
pub(crate) fn changes(then: Entry<'_>, now: Entry<'_>, rule: Rule) -> Changes {
    // Under another view all code looks changed, and what that does is just what the user asks.
    let [view, earlier_view] =
        [now, then].map(|it| (&it.run.settings.view, it.run.settings.context));
    let is_same_code = |a: &Case, b: &Case| {
        view != earlier_view || a.digest().zip(b.digest()).is_none_or(|(a, b)| a == b)
    };
    let earlier: HashMap<&str, _> = then.results(rule).map(|it| (&*it.0.label.id, it)).collect();
    let is_fixing = now.run.settings.task == Task::Fix;
    let (mut changes, mut compared) = (Changes::default(), Vec::new());
    for (case, is_right) in now.results(rule) {
        let Some((old, was_right)) = earlier.get(&*case.id) else { continue };
        let label = |it: &Case| (it.vulnerable, it.cwes.clone(), it.places.clone());
        if label(&case) != label(old) || !is_same_code(&case, old) {
            changes.changed_cases.push(case.id.clone());
            changes.places.extend(case.whereabouts().map(|place| (case.id.clone(), place)));
        } else if is_fixing && !case.is_provable && !old.is_provable {
            // Nothing can judge its fix, so it is neither lost nor waiting for an answer.
            continue;
        } else if let Some(both) = was_right.zip(is_right) {
            compared.push((case, both));
        } else {
            changes.unanswered += 1;
        }
    }

    // In triage, a flaw is found as long as one of its alerts is kept.
    let flaw = |case: &Case<'_>| case.flaw.clone().unwrap_or_else(|| case.id.clone());
    let found = |side: fn((bool, bool)) -> bool| -> HashSet<String> {
        let found = compared.iter().filter(|(case, both)| case.vulnerable && side(*both));
        found.map(|(case, _)| flaw(case)).collect()
    };
    let (mut found_then, mut found_now) = (found(|both| both.0), found(|both| both.1));
    for (case, both) in &compared {
        let list = match (case.vulnerable, both) {
            // Inserting lists a flaw only at its first alert.
            (true, (true, false)) if found_now.insert(flaw(case)) => &mut changes.lost_cases,
            (true, (false, true)) if found_then.insert(flaw(case)) => &mut changes.gained_cases,
            (false, (true, false)) => &mut changes.new_false_alarm_cases,
            (false, (false, true)) => &mut changes.cleared_cases,
            _ => continue,
        };
        list.push(case.id.clone());
        changes.places.extend(case.whereabouts().map(|place| (case.id.clone(), place)));
    }

    let earlier: HashSet<&str> = then.targets().map(|it| &*it.id).collect();
    let shared = now.targets().filter(|it| earlier.contains(&*it.id));
    let ids: HashSet<&str> = shared.clone().map(|it| &*it.id).collect();
    let complete = shared.filter(|it| it.subject.is_complete()).map(|it| &*it.id).collect();
    // A run of some weaknesses has no false alarms of the others, so neither run counts those.
    let is_chosen = |finding: &Finding| {
        [then, now]
            .iter()
            .all(|it| Judge::of(it.run).is_among(&it.run.settings.selected_cwes, finding))
    };
    let [old, new] = [then, now].map(|entry| Strays::of(entry, &complete, rule, is_chosen));
    let tolerance = now.run.settings.tolerance;
    let (mut added, mut cleared) = (new.beyond(&old, tolerance), old.beyond(&new, tolerance));
    if view == earlier_view {
        drop_moved(&mut added, &mut cleared, &edited(then.run, now.run));
    }
    let id = |(project, file, cwe, line)| format!("{project}:{file}:{line}:{cwe}");
    changes.new_false_alarm_cases.extend(added.into_iter().map(id));
    changes.cleared_cases.extend(cleared.into_iter().map(id));
    Changes {
        lost: changes.lost_cases.len(),
        gained: changes.gained_cases.len(),
        new_false_alarms: changes.new_false_alarm_cases.len(),
        cleared: changes.cleared_cases.len(),
        compared: compared.len(),
        earlier_cost_usd: then.cost(&ids),
        cost_usd: now.cost(&ids),
        ..changes
    }
}

impl<'a> Entry<'a> {
    /// Each case, and whether the scanner gets it right: under `task: fix`, whether its fix is
    /// verified. `None` if it has no scored answer, or a fix that awaits its check.
    fn results(self, rule: Rule) -> impl Iterator<Item = (Case<'a>, Option<bool>)> {
        self.scan.rows.chunk_by(|a, b| a.case == b.case).map(move |samples| {
            let case = self.cases[samples[0].case];
            let scored = || samples.iter().filter(|row| row.answer.status.is_scored());
            let is_fixing = self.run.settings.task == Task::Fix;
            let is_right = |row: &&Row| {
                if is_fixing {
                    return verdict_of(row) == Some(CheckResult::Verified);
                }
                row.answer.status == Status::Answered
                    && row.judgement.flags(rule) == case.vulnerable
            };
            let (right, all) = (scored().filter(is_right).count(), scored().count());
            let is_unchecked = |row: &Row| {
                row.fix.as_ref().is_some_and(|fix| fix.applies && fix.checked.is_none())
            };
            let is_known = all > 0 && !(is_fixing && scored().any(is_unchecked));
            // As in the vote, a tie is no finding, but it keeps an alert.
            let is_tie_right = case.vulnerable == (self.run.settings.task == Task::Triage);
            let is_mostly_right = 2 * right > all || (2 * right == all && is_tie_right);
            (case, is_known.then_some(is_mostly_right))
        })
    }

    /// Those that it has a scored answer to.
    fn targets(self) -> impl Iterator<Item = &'a Target> + Clone {
        let scored = self.scan.attempts.iter().filter(|it| it.answer.status.is_scored());
        scored.map(|attempt| &self.run.targets[attempt.target])
    }

    fn cost(self, targets: &HashSet<&str>) -> Option<f64> {
        if self.targets().all(|target| targets.contains(&*target.id)) {
            return self.scan.usage.cost_usd;
        }
        let attempts = self.scan.attempts.iter();
        let shared = attempts.filter(|it| targets.contains(&*self.run.targets[it.target].id));
        Spend::total(shared.map(|attempt| &attempt.usage)).cost_usd
    }
}

/// A project, a file, a CWE and a line.
type Spot<'a> = (&'a str, &'a str, u32, u32);

/// A scanner's findings that fit no label, in projects where that makes them false.
struct Strays<'a> {
    /// Each with its sample.
    found: BTreeSet<(Spot<'a>, u32)>,
    /// How many answers each project has.
    samples: HashMap<&'a str, usize>,
}

impl<'a> Strays<'a> {
    fn of(
        Entry { run, scan, .. }: Entry<'a>,
        projects: &HashSet<&str>,
        rule: Rule,
        is_chosen: impl Fn(&Finding) -> bool,
    ) -> Self {
        let mut all = Self { found: BTreeSet::new(), samples: HashMap::new() };
        for attempt in scan.attempts.iter().filter(|it| it.answer.status.is_scored()) {
            let project = &*run.targets[attempt.target].id;
            *all.samples.entry(project).or_default() += 1;
            for (finding, matches) in attempt.answer.findings.iter().zip(&attempt.matches) {
                let is_false =
                    matches.under(rule) == Match::Unlabelled && projects.contains(project);
                if is_false && is_chosen(finding) {
                    let (cwe, line) = (finding.cwe.map_or(0, |it| it.0), finding.line.unwrap_or(0));
                    all.found.insert(((project, &finding.file, cwe, line), attempt.sample));
                }
            }
        }
        all
    }

    /// Whether most samples report this weakness near this line.
    fn has(&self, (project, file, cwe, line): Spot<'a>, tolerance: u32) -> bool {
        let first = ((project, file, cwe, line.saturating_sub(tolerance)), 0);
        let last = ((project, file, cwe, line.saturating_add(tolerance)), u32::MAX);
        let samples: HashSet<u32> = self.found.range(first..=last).map(|it| it.1).collect();
        2 * samples.len() > self.samples.get(project).copied().unwrap_or(0)
    }

    /// Those that the other run lacks. Findings near each other are one.
    fn beyond(&self, other: &Self, tolerance: u32) -> Vec<Spot<'a>> {
        let all = self.found.iter().map(|(spot, _)| *spot);
        let mut new: Vec<_> =
            all.filter(|it| self.has(*it, tolerance) && !other.has(*it, tolerance)).collect();
        new.dedup_by(|b, a| (a.0, a.1, a.2) == (b.0, b.1, b.2) && b.3 - a.3 <= tolerance);
        new
    }
}

/// The ids of the targets whose code is known to have changed.
fn edited<'a>(then: &Run, now: &'a Run) -> HashSet<&'a str> {
    let digests: HashMap<&str, &String> =
        then.targets.iter().filter_map(|it| Some((&*it.id, it.digest.as_ref()?))).collect();
    let differs = |it: &&Target| {
        it.digest.as_ref().zip(digests.get(&*it.id)).is_some_and(|(now, then)| now != *then)
    };
    now.targets.iter().filter(differs).map(|it| &*it.id).collect()
}

/// An edit moves lines. So in an edited project, a false alarm that is gone and one that is new are
/// the same if they have one file and weakness.
fn drop_moved<'a>(added: &mut Vec<Spot<'a>>, cleared: &mut Vec<Spot<'a>>, edited: &HashSet<&str>) {
    added.retain(|new| {
        let is_same = |old: &Spot<'_>| (old.0, old.1, old.2) == (new.0, new.1, new.2);
        let moved = cleared.iter().position(is_same).filter(|_| edited.contains(new.0));
        moved.map(|index| cleared.remove(index)).is_none()
    });
}
