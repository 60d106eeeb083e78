//! Each scanner's answers, fixes and cost, on whatever cases it has.

use super::of_scanners;
use crate::report::figures::{
    asks_about_projects, in_answers, is_fix, is_triage, own_rule, percent, replies, unit_price,
    without_a_verdict,
};
use crate::report::grid::{Cell, Grid};
use crate::report::link::Link;
use crate::summary::{Rule, ScannerSummary, Summary};
use crate::text::dollars;

pub(in crate::report) fn all(summary: &Summary) -> Vec<Grid> {
    let [funnel, failures] = fixes(summary);
    vec![answers(summary), unanswered(summary), funnel, failures, cost(summary, own_rule(summary))]
}

fn with_status(scanner: &ScannerSummary, count: usize, status: &str) -> Cell {
    Cell::linked(count, Link::to_scanner(&scanner.name).with("status", status))
}

pub(in crate::report) fn answers(summary: &Summary) -> Grid {
    let are_files = summary.dataset.projects == 0 && !is_triage(summary) && !is_fix(summary);
    of_scanners(summary, "Answers", |s| s.cases > 0)
        .column("Cases", |s| Some(Cell::linked(s.cases, Link::to_scanner(&s.name))))
        .column("Projects", |s| (s.projects > 0).then(|| s.projects.to_string()))
        .column("Samples", |s| (s.samples > 1).then(|| s.samples.to_string()))
        .column("Fuzzy matches", |s| {
            are_files.then(|| with_status(s, s.fuzzy_type_matches, "fuzzy"))
        })
        .column("Findings/answer", |s| {
            s.findings_per_case.filter(|_| are_files).map(|mean| format!("{mean:.2}"))
        })
        .column("Flip rate", |s| s.headline().flip_rate.map(percent))
        .finish("")
}

pub(in crate::report) fn unanswered(summary: &Summary) -> Grid {
    let some =
        |s: &ScannerSummary, count, status| (count > 0).then(|| with_status(s, count, status));
    let consequence = without_a_verdict(summary);
    let title = match asks_about_projects(summary) {
        false => format!("Unanswered{}", in_answers(summary)),
        true => "Unanswered, counting each sample of a project once".to_owned(),
    };
    of_scanners(summary, title, |s| s.status.without_answer() + s.status.without_reply() > 0)
        .column("Refused", |s| some(s, s.status.refused, "refused"))
        .column("Truncated", |s| some(s, s.status.truncated, "truncated"))
        .column("Unreadable", |s| some(s, s.status.unreadable, "unreadable"))
        .column("Failed", |s| some(s, s.status.failed, "failed"))
        .column("Missing", |s| some(s, s.status.missing, "missing"))
        .finish(format!("Failed and missing answers are not scored; the others {consequence}."))
}

/// To a scanner's fixes for vulnerable cases that reached a step.
pub(in crate::report) fn link_to_fixes(scanner: &ScannerSummary, step: &str) -> Link {
    let link = Link::to_scanner(&scanner.name).with("truth", "vulnerable").with("fix", step);
    match step {
        "offered" | "quoted" | "applies" | "on_target" => link,
        _ => link.with("status", "on_target"),
    }
}

/// The funnel, and why checks failed.
pub(in crate::report) fn fixes(summary: &Summary) -> [Grid; 2] {
    let reached = |s: &ScannerSummary, count: usize, step| Cell {
        share: Some(count as f64 / s.fixes.vulnerable as f64),
        ..Cell::linked(count, link_to_fixes(s, step))
    };
    let title = format!("Fixes for vulnerable cases{}", in_answers(summary));
    let funnel = of_scanners(summary, title, |s| s.fixes.offered > 0)
        .column("Answers", |s| {
            let link = Link::to_scanner(&s.name).with("truth", "vulnerable");
            let all = Cell::linked(s.fixes.vulnerable, link.with("status", "scored"));
            Some(Cell { share: Some(1.0), ..all })
        })
        .column("Offered", |s| Some(reached(s, s.fixes.offered, "offered")))
        .column("Quoted", |s| {
            Some(reached(s, s.fixes.quoted.filter(|_| !is_fix(summary))?, "quoted"))
        })
        .column("Applies", |s| Some(reached(s, s.fixes.applies?, "applies")))
        .column("On target", |s| {
            let is_measured = s.fixes.applies.is_some() && !is_fix(summary);
            is_measured.then(|| reached(s, s.fixes.on_target, "on_target"))
        })
        .column("Parses", |s| Some(reached(s, s.fixes.parses?, "parses")))
        .column("Builds", |s| Some(reached(s, s.fixes.builds?, "builds")))
        .column("Verified", |s| Some(reached(s, s.fixes.verified?, "verified")))
        .finish(match is_fix(summary) {
            true => "",
            false => "On target: for the right weakness. The later steps count only those fixes.",
        });

    let failed = |s: &ScannerSummary, count: usize, result| {
        (count > 0).then(|| Cell::linked(count, link_to_fixes(s, result)))
    };
    let title = format!("Fixes that failed their check{}", in_answers(summary));
    let has_failures = |ScannerSummary { fixes: f, .. }: &ScannerSummary| {
        let counts =
            [f.does_not_build, f.breaks_behaviour, f.still_vulnerable, f.timed_out, f.safe_broken];
        counts.iter().any(|count| *count > Some(0))
    };
    let failures = of_scanners(summary, title, has_failures)
        .column("No build", |s| failed(s, s.fixes.does_not_build?, "does_not_build"))
        .column("Broken", |s| failed(s, s.fixes.breaks_behaviour?, "breaks_behaviour"))
        .column("Still flawed", |s| failed(s, s.fixes.still_vulnerable?, "still_vulnerable"))
        .column("Timed out", |s| failed(s, s.fixes.timed_out?, "timed_out"))
        .column("Broke safe code", |s| {
            let link = Link::to_scanner(&s.name).with("truth", "safe").with("fix", "fails");
            Some(Cell::linked(s.fixes.safe_broken.filter(|count| *count > 0)?, link))
        })
        .finish("");
    [funnel, failures]
}

pub(in crate::report) fn cost(summary: &Summary, rule: Rule) -> Grid {
    let if_any = |n: u64| (n > 0).then(|| n.to_string());
    let has_spent = |s: &ScannerSummary| s.usage.input_tokens > 0 || s.usage.cost_usd > Some(0.0);
    let has_turns = summary.scanners.iter().any(|s| s.usage.turns > replies(s) as u64);
    of_scanners(summary, "Cost when recorded", has_spent)
        .column("Turns", |s| has_turns.then_some(s.usage.turns).and_then(if_any))
        .column("Tokens in", |s| if_any(s.usage.input_tokens))
        .column("Tokens out", |s| if_any(s.usage.output_tokens))
        .column("Cost", |s| Some(s.usage.cost_usd.map_or("unknown".to_owned(), dollars)))
        .column("Per true finding", |s| {
            let usd = s.scores(rule)?.cost_per_true_finding?;
            (usd > 0.0 && !is_fix(summary)).then(|| unit_price(usd))
        })
        .finish("")
}
