//! Putting every figure of a run into one [`Summary`].

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;

use super::compare::compare_all;
use super::funnel::funnel;
use super::judge::given_cwes;
use super::metrics::RuleScores;
use super::rank::rank;
use super::tally::{Grouping, Tally};
use super::words;
use crate::case::cwe::Weaknesses;
use crate::case::{Case, Scan, Status};
use crate::score::summary::{DatasetSummary, NameCount, ScannerSummary, StatusCounts, Summary};
use crate::support::text::{count, shorten};

const FORMAT: u32 = 1;
const UNMATCHED_NAMES_SHOWN: usize = 10;
/// A name that means this many weaknesses is a list, and has several chances of being right.
const LIST_LENGTH: usize = 3;

/// What a summary says that the cases and scans do not.
#[derive(Debug, Clone, Default)]
pub(crate) struct SummaryOptions {
    /// Its counts are filled in from the cases.
    pub dataset: DatasetSummary,
    /// Keys of [`Case::columns`] to break the scores down by.
    pub by: Vec<String>,
    pub notes: Vec<String>,
}

/// Sums up scans whose rows are judged. Gates are left for the caller to check.
pub(crate) fn summarize(
    cases: &[Case],
    scans: &[Scan],
    weaknesses: &Weaknesses,
    options: SummaryOptions,
) -> Summary {
    let grouping = Grouping::new(cases, &options.by);
    let (tallies, scanners): (Vec<Tally>, Vec<ScannerSummary>) = scans
        .par_iter()
        .map(|scan| {
            let tally = Tally::of_scan(&grouping, scan);
            let summary = scanner(&grouping, scan, &tally, weaknesses);
            (tally, summary)
        })
        .unzip();
    let baselines = [true, false].map(|flags| Tally::of_baseline(&grouping, flags));
    let vulnerable = cases.iter().filter(|case| case.vulnerable).count();
    let mut summary = Summary {
        format: FORMAT,
        complete: scanners.iter().all(|s| s.status.without_reply() == 0),
        headline: grouping.headline(),
        rank_by: super::summary::Metric::OwaspScore.path(grouping.headline()),
        verdict: String::new(),
        verdicts: Vec::new(),
        prevalence: None,
        unlabelled: Vec::new(),
        dataset: DatasetSummary { cases: cases.len(), vulnerable, ..options.dataset },
        scanners,
        baselines: baselines.par_iter().map(|tally| baseline(&grouping, tally)).collect(),
        rankings: rank(&grouping, &tallies, &baselines),
        comparisons: compare_all(&grouping, &tallies),
        gates: Vec::new(),
        notes: [options.notes, words::dataset_notes(&grouping)].concat(),
    };
    summary.verdict = words::verdict(&summary);
    let under = |&rule| super::summary::RuleVerdict {
        rule,
        verdict: summary.verdict.clone(),
        notes: Vec::new(),
    };
    summary.verdicts = grouping.rules.iter().map(under).collect();
    summary
}

fn scored(grouping: &Grouping, tally: &Tally) -> ScannerSummary {
    let RuleScores { any, typed, exact } = RuleScores::of(grouping, tally, &tally.scored);
    ScannerSummary { name: tally.name.to_owned(), any, typed, exact, ..ScannerSummary::default() }
}

fn baseline(grouping: &Grouping, tally: &Tally) -> ScannerSummary {
    let mut summary = scored(grouping, tally);
    summary.cases = grouping.cases.len();
    summary.status.answered = grouping.cases.len();
    summary.findings_per_case = tally.headline().first().map(|mark| mark.flagged.into());
    summary.fixes.vulnerable = summary.any.tp + summary.any.fn_;
    summary
}

fn scanner(
    grouping: &Grouping,
    scan: &Scan,
    tally: &Tally,
    weaknesses: &Weaknesses,
) -> ScannerSummary {
    let scores = scored(grouping, tally);
    let answers = scan.rows.iter().filter(|row| row.answer.status.is_scored());
    let findings: usize = answers.clone().map(|row| row.answer.findings.len()).sum();
    let answers = answers.count();
    let (fixes, fix_notes) = funnel(grouping.cases, scan);
    let (unmatched_names, lists) = read_names(scan, weaknesses);

    let mut notes = scan.notes.clone();
    notes.extend(words::scanner_notes(grouping, tally, scores.headline()));
    if lists > 0 && scores.typed.is_some() {
        notes.push(format!(
            "{} named {LIST_LENGTH} or more weaknesses at once in {}; each of them counts.",
            scan.name,
            count(lists, "finding")
        ));
    }
    notes.extend(fix_notes);
    ScannerSummary {
        cases: scan.rows.chunk_by(|a, b| a.case == b.case).count(),
        status: statuses(scan),
        fuzzy_type_matches: scan.rows.iter().filter(|row| row.judgement.fuzzy).count(),
        findings_per_case: (answers > 0).then(|| findings as f64 / answers as f64),
        unmatched_names,
        fixes,
        usage: scan.usage,
        setup: scan.setup.clone(),
        notes,
        ..scores
    }
}

fn statuses(scan: &Scan) -> StatusCounts {
    let mut counts = StatusCounts::default();
    for row in &scan.rows {
        *match row.answer.status {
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
    let mut counts = BTreeMap::<&str, usize>::new();
    for finding in scan.rows.iter().flat_map(|row| &row.answer.findings) {
        if given_cwes(finding).next().is_none() {
            *counts.entry(finding.vulnerability.trim()).or_default() += 1;
        }
    }
    let (mut unmatched, mut lists) = (Vec::new(), 0);
    for (name, count) in counts {
        match weaknesses.meant_by(name).len() {
            0 => unmatched.push((name, count)),
            LIST_LENGTH.. => lists += count,
            _ => {}
        }
    }
    unmatched.sort_by_key(|(_, count)| Reverse(*count));
    unmatched.truncate(UNMATCHED_NAMES_SHOWN);
    let shown = |(name, count)| NameCount { name: shorten(name, 200).into_owned(), count };
    (unmatched.into_iter().map(shown).collect(), lists)
}
