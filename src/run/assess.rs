//! Holding a scan's answers against the cases: judgements, fixes and checks' verdicts.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::Plan;
use crate::case::cwe::Weaknesses;
use crate::case::{Case, Row, Scan};
use crate::fix::check;
use crate::support::error::Result;
use crate::{fix, score};

/// A row's index, and the source with that row's fix in place.
type PatchedRow = (usize, String);

pub(super) fn judge(scan: &mut Scan, cases: &[Case], weaknesses: &Weaknesses) {
    score::Judge { weaknesses, tolerance: 5 }.scan(scan, &score::Labels::new(cases, &[]));
}

/// Takes each row's fix through the funnel. Returns the patched sources that have a check.
pub(super) fn fixes(scan: &mut Scan, cases: &[Case]) -> Vec<PatchedRow> {
    scan.fixes_assessed = true;
    let patched: Vec<Option<String>> = (scan.rows.par_chunk_by_mut(|a, b| a.case == b.case))
        .flat_map_iter(|samples| fixes_of_case(&cases[samples[0].case], samples))
        .collect();
    patched.into_iter().enumerate().filter_map(|(row, source)| Some((row, source?))).collect()
}

/// Samples often repeat a fix, and parsing is the dearest step of a replay.
fn fixes_of_case(case: &Case, samples: &mut [Row]) -> Vec<Option<String>> {
    let mut known: Vec<((&str, &str), Option<fix::Assessed>)> = Vec::new();
    let mut patched = Vec::new();
    for Row { answer, judgement, fix, .. } in samples {
        let assessed = judgement.shown.and_then(|shown| {
            let finding = answer.findings.get(shown)?;
            let edit = (finding.vulnerable_code.as_str(), finding.code_fix.as_str());
            let index = known.iter().position(|(other, _)| *other == edit).unwrap_or_else(|| {
                known.push((edit, fix::assess(case, finding)));
                known.len() - 1
            });
            known[index].1.as_ref()
        });
        *fix = assessed.map(|assessed| Box::new(assessed.fix.clone()));
        patched.push(assessed.filter(|_| case.check.is_some()).and_then(|a| a.patched.clone()));
    }
    patched
}

/// Gives each patched source its recorded verdict. With `execute`, those that lack one are run.
pub(super) fn verdicts(
    plan: &Plan<'_>,
    scans: &mut [Scan],
    patched: Vec<Vec<PatchedRow>>,
    execute: bool,
) -> Result<()> {
    if execute && plan.cases.iter().all(|case| case.check.is_none()) {
        plan.progress.warn("--verify-fixes has nothing to run: no case has a `check`".to_owned());
    }
    let (mut fixes, mut jobs) = (Vec::new(), Vec::new());
    for (scan, patched) in patched.into_iter().enumerate() {
        for (row, patched) in patched {
            fixes.push((scan, row));
            jobs.push(check::Patched {
                case: &plan.cases[scans[scan].rows[row].case],
                source: patched,
            });
        }
    }
    let bar = OnceLock::new();
    let show = |done, total| {
        bar.get_or_init(|| plan.progress.bar("Checking fixes", total)).set(done, String::new());
    };
    let store = plan.eval.config.cassettes().join("verdicts");
    let verdicts = check::verdicts(&jobs, &plan.root, &store, execute, &show)?;
    for ((scan, row), verdict) in fixes.into_iter().zip(verdicts) {
        if let Some(fix) = &mut scans[scan].rows[row].fix {
            fix.checked = verdict;
        }
    }
    Ok(())
}
