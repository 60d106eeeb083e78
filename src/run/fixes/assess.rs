//! Holding a scan's fixes against the code, and giving them their verdicts.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use rayon::prelude::*;

use super::{Verifiers, is_fair, labels};
use crate::case::cwe::Weaknesses;
use crate::case::{self, Case, CheckResult, Finding, Match, Patch, Row, Run, Scan, Task};
use crate::error::Result;
use crate::fix::suite::Bench;
use crate::fix::{self, Assessment, PatchedFiles, Sources, Submission, indented};
use crate::note::NoteCode;
use crate::progress::Progress;
use crate::score::{self, Rule};
use crate::text::count;

/// What an answer offers for one case.
enum Offer<'a> {
    Findings(Vec<&'a Finding>),
    Whole(&'a Patch),
}

/// Assesses the fixes of every judged scan. With a `bench`, whatever has no verdict yet is run.
pub(in crate::run) fn all(
    verifiers: &Verifiers,
    run: &mut Run,
    bench: Option<&Bench>,
    progress: &Progress,
) -> Result<()> {
    let Run { settings, weaknesses, targets, scans, .. } = run;
    let (cases, task) = (&case::cases(targets), settings.task);
    let is_unread = |attempt: &case::Attempt| targets[attempt.target].subject.is_unread();
    let (mut rows, mut fixes) = (Vec::new(), Vec::new());
    for (index, scan) in scans.iter_mut().enumerate() {
        if scan.fixes_assessed || task == Task::Triage || scan.attempts.iter().any(is_unread) {
            continue;
        }
        let is_real = scan.setup.is_none();
        for (row, files) in through_funnel(verifiers, scan, cases, weaknesses, task) {
            rows.push((index, row));
            fixes.push(Submission { case: &cases[scan.rows[row].case], files, is_real });
        }
    }
    let is_on_target =
        |&(scan, row): &(usize, usize)| task == Task::Fix || scans[scan].rows[row].judgement.typed;
    let on_target: Vec<bool> = rows.iter().map(is_on_target).collect();
    let for_suites: Vec<_> = on_target.iter().positions(|it| *it).map(|at| &fixes[at]).collect();
    let for_checks: Vec<_> = fixes.iter().filter(|fix| fix.case.check.is_some()).collect();
    if let Some(bench) = bench {
        if verifiers.suites.all().len() == 0 && cases.iter().all(|case| case.check.is_none()) {
            let why = "no case has a `check`, and `dataset` has no `test` or `build`";
            progress.warn(format!("--verify-fixes has nothing to run: {why}"));
        }
        let proofs = verifiers.suites.record(&for_suites, bench, progress)?;
        let mut failed = proofs.iter().filter(|(_, proof)| !proof.details.is_empty());
        if let Some((id, proof)) = failed.next() {
            let cases = count(1 + failed.count(), "case");
            progress.warn(format!(
                "the unchanged code of {cases} did not run as it should. For {id}:{}",
                indented(&proof.details)
            ));
        }
        verifiers.checks.record(&for_checks, &verifiers.folder, progress)?;
    }

    let mut trials = verifiers.checks.recorded(&for_checks, &verifiers.folder)?.into_iter();
    let outcome = |(fix, is_due): (&Submission<'_>, &bool)| {
        if *is_due { verifiers.suites.recorded(fix) } else { Ok(None) }
    };
    let outcomes: Vec<_> = fixes.par_iter().zip(&on_target).map(outcome).collect::<Result<_>>()?;
    for (((scan, row), submission), outcome) in rows.into_iter().zip(&fixes).zip(outcomes) {
        let trial = submission.case.check.as_ref().and_then(|_| trials.next().flatten());
        let Some(fix) = &mut scans[scan].rows[row].fix else { continue };
        if let Some(outcome) = outcome {
            (fix.checked, fix.builds) = (outcome.verdict, outcome.builds);
            (fix.failed_tests, fix.output) = (outcome.failed_tests, outcome.output);
        }
        if let Some(trial) = trial.filter(|_| fix.checked.is_none()) {
            fix.builds = Some(trial.verdict != CheckResult::DoesNotBuild);
            (fix.checked, fix.output) = (Some(trial.verdict), trial.output);
        }
    }
    mark_provable(verifiers, run)
}

/// Takes each row's fix through the funnel. Returns each fix that applies and that a check or a suite
/// could judge, with its row's index.
fn through_funnel(
    verifiers: &Verifiers,
    scan: &mut Scan,
    cases: &[Case],
    weaknesses: &Weaknesses,
    task: Task,
) -> Vec<(usize, PatchedFiles)> {
    scan.fixes_assessed = true;
    // In a single file, a second sink counts wherever it is.
    let judge = score::Judge { weaknesses, tolerance: u32::MAX };
    let (attempts, are_real) = (&scan.attempts, scan.setup.is_none());
    let repeats = repeats(attempts, cases);
    let of_case = |samples: &mut [Row]| {
        let case = &cases[samples[0].case];
        let sources = Sources { case: *case, are_real };
        let has_verifier = case.check.is_some() || verifiers.suites.get(&case.id).is_some();
        // Samples often repeat a fix, and parsing is the dearest step of a replay.
        let mut known: Vec<(Offer<'_>, Option<Assessment>)> = Vec::new();
        let mut patched = Vec::new();
        for Row { case: index, sample, attempt, answer, judgement, fix, .. } in samples {
            let mut findings = Vec::new();
            if let Some(shown) = judgement.shown {
                let others = answer.findings[..shown].iter().chain(&answer.findings[shown + 1..]);
                findings.push(&answer.findings[shown]);
                findings.extend(others.filter(|other| judge.fits(case, other, Rule::Typed)));
                findings.extend(repeats.get(&(*index, *sample)).into_iter().flatten());
            }
            // What a command changed is its fix for each flaw that it found, unless a finding has one.
            let is_wanted =
                task == Task::Fix || (judgement.any && !findings.iter().any(|f| fix::offered(f)));
            let whole = attempts[*attempt].answer.patch.as_deref().filter(|_| is_wanted);
            let offer = whole.map_or(Offer::Findings(findings), Offer::Whole);
            let seen = known.iter().position(|(other, _)| other.is_like(&offer));
            let seen = seen.unwrap_or_else(|| {
                let assessment = match &offer {
                    Offer::Findings(findings) => fix::assess(sources, findings),
                    Offer::Whole(patch) => Some(fix::assess_patch(sources, patch)),
                };
                known.push((offer, assessment));
                known.len() - 1
            });
            let assessment = known[seen].1.as_ref();
            *fix = assessment.map(|assessment| Box::new(assessment.fix.clone()));
            patched.push(
                assessment.filter(|it| has_verifier && it.fix.applies).map(|it| it.files.clone()),
            );
        }
        patched
    };
    let by_case = scan.rows.par_chunk_by_mut(|a, b| a.case == b.case);
    let patched: Vec<Option<PatchedFiles>> = by_case.flat_map_iter(of_case).collect();
    patched.into_iter().enumerate().filter_map(|(row, files)| Some((row, files?))).collect()
}

/// By case and sample, the findings that repeat a project's flaw. Each may mend a part of it.
fn repeats<'a>(
    attempts: &'a [case::Attempt],
    cases: &[Case],
) -> HashMap<(usize, u32), Vec<&'a Finding>> {
    let mut repeats = HashMap::<_, Vec<&Finding>>::new();
    for attempt in attempts {
        for (finding, matches) in attempt.answer.findings.iter().zip(&attempt.matches) {
            if let Match::Repeats(case) = matches.typed
                && cases[case].target.is_whole_project()
            {
                repeats.entry((case, attempt.sample)).or_default().push(finding);
            }
        }
    }
    repeats
}

impl Offer<'_> {
    /// Whether the two are alike in all that a fix depends on.
    fn is_like(&self, other: &Self) -> bool {
        fn edit<'a>(finding: &&'a Finding) -> (&'a str, Option<u32>, &'a str, &'a str) {
            (&finding.file, finding.line, &finding.vulnerable_code, &finding.code_fix)
        }
        match (self, other) {
            (Self::Findings(a), Self::Findings(b)) => a.iter().map(edit).eq(b.iter().map(edit)),
            (Self::Whole(a), Self::Whole(b)) => a == b,
            _ => false,
        }
    }
}

/// Marks the flaws that count in the rate, and notes the others that have tests, by cause.
fn mark_provable(verifiers: &Verifiers, run: &mut Run) -> Result<()> {
    const UNTOLD: &str =
        "its tests demand the names in its `interface`, which only `task: fix` tells";
    const UNBUILT: &str = "its unchanged code does not build";
    let task = run.settings.task;
    let (mut left_out, mut untested) = (BTreeMap::<&str, Vec<String>>::new(), Vec::new());
    for label in labels(&mut run.targets).filter(|label| label.vulnerable && !label.is_unselected) {
        let suite = verifiers.suites.get(&label.id);
        let proof = suite.map(|suite| verifiers.suites.proof(suite)).transpose()?.flatten();
        let has_verifier =
            label.check.is_some() || proof.as_ref().is_some_and(|proof| proof.is_proved());
        label.is_provable = has_verifier && is_fair(label, task) && task != Task::Triage;
        let cause = match proof {
            _ if has_verifier => (!is_fair(label, task)).then_some(UNTOLD),
            Some(proof) if proof.builds == Some(false) => Some(UNBUILT),
            Some(proof) => proof.cause.map(|cause| cause.words()),
            None => {
                untested.extend(suite.filter(|suite| suite.has_tests()).map(|_| label.id.clone()));
                None
            }
        };
        if let Some(cause) = cause {
            left_out.entry(cause).or_default().push(label.id.clone());
        }
    }
    let some = |ids: &[String]| format!("{} (such as {})", count(ids.len(), "flaw"), ids[0]);
    let notes = &mut run.settings.notes;
    for (cause, ids) in left_out {
        let words = format!("No fix can be judged for {}: {cause}.", some(&ids));
        notes.push(NoteCode::FixesUnprovable.note(words));
    }
    if !untested.is_empty() {
        let words =
            format!("The tests of {} have not been run; run with --verify-fixes.", some(&untested));
        notes.push(NoteCode::FixesUnchecked.note(words));
    }
    let is_any_provable = labels(&mut run.targets).any(|label| label.is_provable);
    if task == Task::Fix && untested.is_empty() && !is_any_provable {
        let words = "No flaw has a `check` or a proof test, so the fixes cannot be ranked; set `dataset.test`, and try it with `vulneval cases check --prove`.";
        notes.push(NoteCode::FixesUnprovable.note(words));
    }
    Ok(())
}
