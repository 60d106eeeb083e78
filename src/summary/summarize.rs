//! Putting every figure of a run into one [`Summary`].

use std::cmp::Reverse;

use itertools::Itertools;
use rayon::prelude::*;

use super::review;
use super::verdict::{telling_ranking, verdict};
use super::{
    DatasetSummary, NameCount, Ranking, RuleVerdict, ScannerSummary, StatusCounts, Summary, notes,
};
use crate::case::cwe::Weaknesses;
use crate::case::{Run, Scan, Settings, Status};
use crate::note::NoteCode;
use crate::score::compare::baselines::{baselines, beats_rule_alone};
use crate::score::compare::pairs::compare_all;
use crate::score::compare::rank::{Contest, contests};
use crate::score::figures::funnel::funnel;
use crate::score::figures::scoresheet::{Evidence, figures};
use crate::score::figures::tally::Tally;
use crate::score::grouping::Grouping;
use crate::score::judge::fit::{Judge, given_cwes};
use crate::score::judge::sprayer::sprayer;
use crate::score::judge::unlabelled;
use crate::score::{Level, Metric, RankBy, Ranked, Rule};
use crate::text::{count, shorten};

const FORMAT: u32 = 1;
const UNMATCHED_NAMES_SHOWN: usize = 10;
/// A name that means this many weaknesses is a list, and has several chances of being right.
const LIST_LENGTH: usize = 3;

/// Sums up a run whose scans are judged. Gates are left for the caller to check.
pub(crate) fn summarize(run: &Run, rank_by: &RankBy) -> Summary {
    let (cases, scans, judge) = (&run.cases(), &run.scans, &Judge::of(run));
    let Settings { task, prevalence, ref unfetched, .. } = run.settings;
    let grouping = &Grouping::new(run, cases);
    let tallies: Vec<Tally> =
        scans.par_iter().map(|scan| Tally::of_scan(grouping, scan, judge)).collect();
    let sprayer = sprayer(run, grouping);
    let sprayer = sprayer.as_ref().map(|scan| Tally::of_scan(grouping, scan, judge));
    let mut baselines = baselines(grouping);
    baselines.extend(sprayer.map(Tally::into_baseline));
    let own = |tally: &Tally| figures(grouping, tally, &tally.scored, prevalence, Level::SINGLE);
    let contenders = tallies.iter().filter(|tally| tally.scored.contains(&true)).count();
    let scanners: Vec<ScannerSummary> = (scans.par_iter().zip(&tallies))
        .map(|(scan, tally)| {
            let mut own = own(tally);
            add_costs(&mut own, scan.usage.cost_usd);
            if let Some(scores) = &mut own.triage {
                let level = Level::for_each_of(contenders);
                scores.beats_rule_alone = beats_rule_alone(grouping, tally, level);
            }
            scanner(grouping, scan, tally, own, judge.weaknesses)
        })
        .collect();
    let ranking = |contest: Contest| {
        let entry = |tally| contest.entry(grouping, tally, prevalence);
        let members = contest.members.par_iter().map(|&index| {
            let mut entry = entry(&tallies[index]);
            if tallies[index].scored == contest.shared {
                add_costs(&mut entry, scans[index].usage.cost_usd);
            }
            entry
        });
        let entries = members.chain(baselines.par_iter().map(entry)).collect();
        Ranking::new(grouping, contest, entries)
    };
    let rankings: Vec<Ranking> =
        contests(grouping, &tallies, rank_by).into_iter().map(ranking).collect();
    let tallies: Vec<&Tally> = tallies.iter().collect();
    let (rule, path) = match telling_ranking(&rankings) {
        Some(ranking) => (ranking.rule, ranking.rank_by.clone()),
        None => {
            let rule = rank_by.rule(grouping.headline(), false);
            (rule, rank_by.metric(grouping, &grouping.blanks).path(rule))
        }
    };
    let notes = [
        notes::of_settings(&run.settings),
        notes::of_dataset(grouping, rank_by),
        notes::of_run(&scanners, !grouping.projects.is_empty()),
    ];
    let (notes, note_codes) = notes::split(notes.concat());
    let mut summary = Summary {
        format: FORMAT,
        version: env!("CARGO_PKG_VERSION").to_owned(),
        against: None,
        task,
        complete: unfetched.is_empty() && scanners.iter().all(|s| s.status.without_reply() == 0),
        headline: grouping.headline(),
        rank_by: path,
        verdict: String::new(),
        verdicts: Vec::new(),
        prevalence,
        dataset: dataset(grouping, &run.settings),
        review: None,
        scanners,
        baselines: baselines.par_iter().map(|it| baseline(grouping, own(it))).collect(),
        rankings,
        comparisons: compare_all(grouping, &tallies, rank_by, Level::for_pairs_of(contenders)),
        unlabelled: unlabelled::shared_first(grouping, scans, judge),
        gates: Vec::new(),
        notes,
        note_codes,
    };
    summary.complete &= !summary.lacks_verdicts();
    review::add(&mut summary, run, rank_by.of_review(!cases.is_empty()), grouping.rules);
    add_verdicts(&mut summary, grouping, &tallies, rule);
    summary
}

fn dataset(grouping: &Grouping, settings: &Settings) -> DatasetSummary {
    let Settings { dataset: name, digest, view, context, alerts, .. } = settings.clone();
    let (cases, projects) = (grouping.cases.len(), grouping.projects.len());
    let vulnerable = grouping.cases.iter().filter(|case| case.vulnerable).count();
    DatasetSummary { cases, vulnerable, projects, alerts, name, digest, view, context }
}

/// The verdict and the notes under each rule. Those under the `leading` rule are the run's own.
fn add_verdicts(summary: &mut Summary, grouping: &Grouping, tallies: &[&Tally], leading: Rule) {
    for rule in grouping.rules.iter().copied().sorted_by_key(|rule| *rule != leading) {
        let mut notes = Vec::new();
        for (scanner, tally) in summary.scanners.iter_mut().zip(tallies) {
            let Some(note) = notes::under_rule(grouping, tally, scanner, rule) else { continue };
            if rule == leading {
                scanner.notes.insert(0, note.text.clone());
                scanner.note_codes.insert(0, note.code);
            }
            notes.push(note);
        }
        let (verdict, (notes, note_codes)) = (verdict(summary, rule), notes::split(notes));
        summary.verdicts.push(RuleVerdict { rule, verdict, notes, note_codes });
    }
    summary.verdict = summary.verdicts[0].verdict.clone();
    summary.add_notes(notes::of_cut_answers(summary, leading));
}

fn add_costs(own: &mut Ranked, cost_usd: Option<f64>) {
    if let Some(triage) = &mut own.triage {
        let answers = own.any.answers() as f64;
        triage.cost_per_alert = cost_usd.filter(|_| answers > 0.0).map(|usd| usd / answers);
    }
    for scores in std::iter::once(&mut own.any).chain(&mut own.typed).chain(&mut own.exact) {
        let found = scores.tp as f64;
        scores.cost_per_true_finding = cost_usd.filter(|_| found > 0.0).map(|usd| usd / found);
    }
}

/// A summary that has only these scores.
fn with_scores(own: Ranked) -> ScannerSummary {
    let Ranked { name, any, typed, exact, scores, triage, .. } = own;
    ScannerSummary { name, any, typed, exact, scores, triage, ..ScannerSummary::default() }
}

fn baseline(grouping: &Grouping, own: Ranked) -> ScannerSummary {
    let (mut summary, cases) = (with_scores(own), grouping.cases.len());
    (summary.cases, summary.projects, summary.samples) = (cases, grouping.projects.len(), 1);
    summary.status.answered = cases;
    summary.findings_per_case =
        (cases > 0).then(|| (summary.any.tp + summary.any.fp) as f64 / cases as f64);
    summary.fixes.vulnerable = summary.any.tp + summary.any.fn_;
    summary
}

fn scanner(
    grouping: &Grouping,
    scan: &Scan,
    tally: &Tally,
    own: Ranked,
    weaknesses: &Weaknesses,
) -> ScannerSummary {
    let findings = scan.findings().count();
    let answers = own.any.answers();
    let (mut fixes, fix_gaps) = funnel(grouping.cases, scan);
    let rate = Metric::FixRate.estimate(&Evidence::new(grouping, tally, Rule::Any, &tally.scored));
    let rate = rate.map(|estimate| estimate.figure(Level::SINGLE));
    (fixes.rate, fixes.rate_ci) = (rate.map(|it| it.value), rate.and_then(|it| it.interval));
    let (unmatched_names, lists) = read_names(scan, weaknesses);

    let mut notes = scan.notes.clone();
    notes.extend(notes::of_scanner(grouping, scan, tally));
    if lists > 0 && own.typed.is_some() && !grouping.is_placed {
        notes.push(NoteCode::WeaknessLists.note(format!(
            "{} named {LIST_LENGTH} or more weaknesses at once in {}; each of them counts.",
            scan.name,
            count(lists, "finding")
        )));
    }
    notes.extend(notes::of_fixes(&fix_gaps));
    let (notes, note_codes) = notes::split(notes);
    let by_case = || scan.rows.chunk_by(|a, b| a.case == b.case);
    let mut reached = tally.scored.clone();
    scan.rows.iter().for_each(|row| reached[row.case] = true);
    ScannerSummary {
        cases: by_case().count(),
        projects: grouping.projects_in(&reached),
        samples: by_case().map(<[_]>::len).max().unwrap_or(0),
        yes_or_no: scan.is_yes_or_no,
        realvuln: scan.realvuln.clone(),
        status: statuses(scan),
        flaws_seen: flaws_seen(grouping, scan),
        fuzzy_type_matches: scan.rows.iter().filter(|row| row.judgement.fuzzy).count(),
        findings_per_case: (answers > 0).then(|| findings as f64 / answers as f64),
        unmatched_names: if scan.is_yes_or_no { Vec::new() } else { unmatched_names },
        fixes,
        usage: scan.usage,
        setup: scan.setup.clone(),
        notes,
        note_codes,
        ..with_scores(own)
    }
}

fn flaws_seen(grouping: &Grouping, scan: &Scan) -> Option<usize> {
    let scored = scan.rows.iter().filter(|row| row.answer.status.is_scored());
    let of_flaws = scored.filter(|row| grouping.cases[row.case].vulnerable);
    // Earlier results may have been made for only some of these flaws.
    of_flaws.map(|row| row.lines_seen.map(usize::from)).reduce(|a, b| Some(a? + b?))?
}

fn statuses(scan: &Scan) -> StatusCounts {
    let mut counts = StatusCounts::default();
    for answer in scan.answers() {
        *match answer.status {
            Status::Answered => &mut counts.answered,
            Status::Refused => &mut counts.refused,
            Status::Truncated => &mut counts.truncated,
            Status::Unreadable => &mut counts.unreadable,
            Status::Failed => &mut counts.failed,
            Status::Missing => &mut counts.missing,
        } += 1;
    }
    counts
}

/// Of the findings that give no CWE: the commonest names that mean nothing, and how many are lists.
fn read_names(scan: &Scan, weaknesses: &Weaknesses) -> (Vec<NameCount>, usize) {
    let named = scan.findings().filter(|finding| given_cwes(finding).next().is_none());
    let counts = named.map(|finding| finding.vulnerability.trim()).counts();
    let (mut unmatched, mut lists) = (Vec::new(), 0);
    for (name, count) in counts {
        match weaknesses.meant_by(name).len() {
            0 => unmatched.push((name, count)),
            LIST_LENGTH.. => lists += count,
            _ => {}
        }
    }
    unmatched.sort_by_key(|&(name, count)| (Reverse(count), name));
    unmatched.truncate(UNMATCHED_NAMES_SHOWN);
    let shown = |(name, count)| NameCount { name: shorten(name, 200).into_owned(), count };
    (unmatched.into_iter().map(shown).collect(), lists)
}
