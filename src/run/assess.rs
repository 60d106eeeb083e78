//! Holding a scan's answers against the cases: judgements, fixes and checks' verdicts.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::Plan;
use crate::case::Case;
use crate::cwe::Weaknesses;
use crate::error::Result;
use crate::scan::{Row, Scan};
use crate::{fix, score};

/// A row's index, and the source with that row's fix in place.
type Patched = (usize, String);

pub(super) fn judge(scan: &mut Scan, cases: &[Case], weaknesses: &Weaknesses) {
    let judge =
        |row: &mut Row| row.judgement = score::judge(&cases[row.case], &row.answer, weaknesses);
    scan.rows.par_iter_mut().for_each(judge);
}

/// Takes each row's fix through the funnel. Returns the patched sources that have a check.
pub(super) fn fixes(scan: &mut Scan, cases: &[Case]) -> Vec<Patched> {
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
