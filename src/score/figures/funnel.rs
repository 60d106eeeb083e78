//! Counting how far a scanner's fixes got.

use serde::Serialize;

use crate::case::{Case, CheckResult, Fix, Row, Run, Scan, Task};
use crate::score::Interval;

/// The fix funnel, over answers to vulnerable cases. `None` means that a step was not measured.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Fixes {
    /// The scored answers to vulnerable cases: the top of the funnel.
    pub vulnerable: usize,
    /// A fix was offered.
    pub offered: usize,
    /// The code that it replaces really occurs in the source.
    pub quoted: Option<usize>,
    /// It applies and changes something.
    pub applies: Option<usize>,
    /// It applies, and is for the labelled weakness. The later steps count only these.
    pub on_target: usize,
    /// The result parses.
    pub parses: Option<usize>,
    /// The result passes `build`, or compiles with its check.
    pub builds: Option<usize>,
    /// The check shows that the code still works and the flaw is gone.
    pub verified: Option<usize>,
    /// The check could not build the result.
    pub does_not_build: Option<usize>,
    /// The code no longer does its job.
    pub breaks_behaviour: Option<usize>,
    /// The check still finds the flaw.
    pub still_vulnerable: Option<usize>,
    /// The check ran out of time.
    pub timed_out: Option<usize>,
    /// Answers to safe cases whose needless fix no longer passes the check.
    pub safe_broken: Option<usize>,
    /// The scored answers to flaws that have a check or a proof test.
    pub provable: usize,
    /// `verified` over `provable`, so a flaw with no fix counts against it. `None` while any of
    /// those fixes lacks its verdict.
    pub rate: Option<f64>,
    /// Its 95% interval.
    pub rate_ci: Option<Interval>,
    /// All that the scanner cost, in US dollars, over its verified fixes.
    pub cost_per_verified: Option<f64>,
}

/// The steps that were measured for only some fixes: how many lack the step, and of how many.
#[derive(Default)]
pub(crate) struct FunnelGaps {
    pub unparsed: Option<[usize; 2]>,
    pub unchecked: Option<[usize; 2]>,
}

/// Under `task: fix` an answer is right if its fix is verified, and every fix is for the weakness
/// that it was asked about.
pub(crate) fn judge_by_verdicts(run: &mut Run) {
    if run.settings.task != Task::Fix {
        return;
    }
    for row in run.scans.iter_mut().flat_map(|scan| &mut scan.rows) {
        row.judgement.typed = true;
        row.judgement.any = is_verified(row);
    }
}

/// How many of each case's fixes are verified. `None` unless every fix that a check or a test could
/// judge has its verdict.
pub(crate) fn verified_by_case(cases: &[Case], scan: &Scan) -> Option<Vec<u32>> {
    let mut counts = vec![0; cases.len()];
    let provable = scan.rows.iter().filter(|row| cases[row.case].is_provable);
    for row in provable.filter(|row| row.fix_on_target().is_some()) {
        counts[row.case] += u32::from(verdict_of(row)? == CheckResult::Verified);
    }
    (scan.fixes_assessed && cases.iter().any(|case| case.is_provable)).then_some(counts)
}

/// All but the rate, which needs the cases' grouping.
pub(crate) fn funnel(cases: &[Case], scan: &Scan) -> (Fixes, FunnelGaps) {
    let scored = scan.rows.iter().filter(|row| row.answer.status.is_scored());
    let (vulnerable, safe): (Vec<&Row>, Vec<&Row>) =
        scored.partition(|row| cases[row.case].vulnerable);
    let provable = vulnerable.iter().filter(|row| cases[row.case].is_provable).count();
    if !scan.fixes_assessed {
        let offered = vulnerable.iter().filter(|row| offers_fix(row)).count();
        let funnel = Fixes { vulnerable: vulnerable.len(), offered, provable, ..Fixes::default() };
        return (funnel, FunnelGaps::default());
    }
    let offered = |test: fn(&Fix) -> bool| {
        vulnerable.iter().filter_map(|row| row.fix.as_deref()).filter(|fix| test(fix)).count()
    };
    let aimed = |test: &dyn Fn(&Fix) -> bool| {
        vulnerable.iter().filter_map(|row| row.fix_on_target()).filter(|fix| test(fix)).count()
    };
    // The fixes that a check or the project's tests could be run for.
    let is_due = |row: &&Row| match cases[row.case].check {
        Some(_) => row.fix.as_ref().is_some_and(|fix| fix.applies),
        None => cases[row.case].is_provable && row.fix_on_target().is_some(),
    };
    let due = scan.rows.iter().filter(is_due);
    // Where no fix applies, it takes no sandbox to know that none is verified.
    let checked = scan.rows.iter().any(|row| {
        verdict_of(row).is_some_and(|it| provable > 0 || it != CheckResult::DoesNotBuild)
    }) || (provable > 0 && due.clone().count() == 0);
    let ended = |verdict: CheckResult| checked.then(|| aimed(&|fix| fix.checked == Some(verdict)));
    let is_counted =
        |row: &&&Row| is_verified(row) && (provable == 0 || cases[row.case].is_provable);
    let verified = checked.then(|| vulnerable.iter().filter(is_counted).count());
    let successes = verified.filter(|n| *n > 0);
    let broken =
        safe.iter().filter_map(|row| verdict_of(row)).filter(|v| *v != CheckResult::Verified);
    let (on_target, unparsed) = (aimed(&|_| true), aimed(&|fix| fix.parses.is_none()));
    let was_built =
        scan.rows.iter().any(|row| row.fix.as_ref().is_some_and(|fix| fix.builds.is_some()));
    let funnel = Fixes {
        vulnerable: vulnerable.len(),
        offered: offered(|_| true),
        quoted: Some(offered(|fix| fix.quoted)),
        applies: Some(offered(|fix| fix.applies)),
        on_target,
        parses: (on_target == 0 || unparsed < on_target)
            .then(|| aimed(&|f| f.parses == Some(true))),
        builds: was_built.then(|| aimed(&|fix| fix.builds == Some(true))),
        verified,
        does_not_build: (checked || was_built)
            .then(|| aimed(&|fix| fix.checked == Some(CheckResult::DoesNotBuild))),
        breaks_behaviour: ended(CheckResult::BreaksBehaviour),
        still_vulnerable: ended(CheckResult::StillVulnerable),
        timed_out: ended(CheckResult::TimedOut),
        safe_broken: checked.then(|| broken.count()),
        provable,
        cost_per_verified: scan.usage.cost_usd.zip(successes).map(|(usd, n)| usd / n as f64),
        ..Fixes::default()
    };

    let unchecked = due.clone().filter(|row| verdict_of(row).is_none()).count();
    // A check is optional, but whoever sets `test` wants the verdicts.
    let is_expected = checked
        || due.clone().any(|row| cases[row.case].check.is_none() || row.answer.findings.is_empty());
    let gaps = FunnelGaps {
        unparsed: (unparsed > 0 && unparsed < on_target).then_some([unparsed, on_target]),
        unchecked: (is_expected && unchecked > 0).then(|| [unchecked, due.count()]),
    };
    (funnel, gaps)
}

pub(crate) fn verdict_of(row: &Row) -> Option<CheckResult> {
    row.fix.as_ref()?.checked
}

fn is_verified(row: &Row) -> bool {
    row.judgement.typed && verdict_of(row) == Some(CheckResult::Verified)
}

pub(crate) fn offers_fix(row: &Row) -> bool {
    row.judgement.any && row.shown().is_some_and(crate::fix::offered)
}
