//! Figures that only some runs have, each scanner on its own cases.

use std::collections::BTreeSet;

use super::accounts::link_to_fixes;
use super::of_scanners;
use crate::report::figures::{
    cost_of_an_answer, has_samples, interval, is_fix, percent, replies, score, unit_price,
};
use crate::report::grid::{Cell, Grid, GridBuilder, GridRow, RowKind};
use crate::report::link::Link;
use crate::summary::{Located, Rule, ScannerSummary, Summary, Unlabelled};

const UNLABELLED_SHOWN: usize = 10;
const LONGEST_NAME: usize = 30;

/// Those that the config asks for come first.
pub(in crate::report) fn all(summary: &Summary, rule: Rule) -> Vec<Grid> {
    let mut tables = vec![
        checked_fixes(summary),
        super::review::beside_labels(summary),
        super::review::overlap(summary),
        super::review::intervals(summary),
        at_prevalence(summary, rule),
        realvuln(summary),
        agents(summary),
        confidence(summary, rule),
        findings(summary, rule),
    ];
    let scorers: BTreeSet<&String> =
        summary.scanners.iter().flat_map(|s| s.scores.keys()).collect();
    tables.extend(scorers.into_iter().map(|name| scorer(summary, name)));
    tables.retain(|table| !table.is_empty());
    tables
}

/// Under `task: fix`, the leaderboard has these.
fn checked_fixes(summary: &Summary) -> Grid {
    let is_shown = |s: &ScannerSummary| {
        s.fixes.offered > 0 && s.fixes.rate.is_some() | s.fixes.builds.is_some() && !is_fix(summary)
    };
    let some_of = |s: &ScannerSummary, count: usize, all: usize, step| {
        Cell::linked(format!("{count} of {all}"), link_to_fixes(s, step))
    };
    of_scanners(summary, "Fixes for the right weakness", is_shown)
        .column("Fix rate", |s| s.fixes.rate.map(score))
        .column("95% interval", |s| s.fixes.rate_ci.map(interval))
        .column("Verified", |s| {
            Some(some_of(s, s.fixes.rate.and(s.fixes.verified)?, s.fixes.provable, "verified"))
        })
        .column("Build", |s| Some(some_of(s, s.fixes.builds?, s.fixes.vulnerable, "builds")))
        .column("Per fix", |s| s.fixes.cost_per_verified.filter(|usd| *usd > 0.0).map(unit_price))
        .finish("")
}

fn at_prevalence(summary: &Summary, rule: Rule) -> Grid {
    let share = summary.prevalence.unwrap_or_default() * 100.0;
    let title = format!("On code of which {}% is flawed", (share * 1e6).round() / 1e6);
    of_scanners(summary, title, |_| summary.prevalence.is_some())
        .column("Precision", |s| s.scores(rule)?.precision_at_prevalence.map(percent))
        .column("95% interval", |s| {
            Some(s.scores(rule)?.precision_at_prevalence_ci?.map(percent).join(" to "))
        })
        .column("False alarms per find", |s| {
            Some(format!("{:.1}", s.scores(rule)?.false_alarms_per_true_finding?))
        })
        .finish("")
}

fn realvuln(summary: &Summary) -> Grid {
    let tenths = |value: f64| format!("{value:.1}");
    of_scanners(summary, "By RealVuln's own rule, for a mean run", |s| s.realvuln.is_some())
        .column("Strict F3", |s| s.realvuln.as_ref()?.strict_f3.map(tenths))
        .column("F3", |s| s.realvuln.as_ref()?.f3.map(tenths))
        .column("TP", |s| Some(s.realvuln.as_ref()?.tp.to_string()))
        .column("FP", |s| Some(s.realvuln.as_ref()?.fp.to_string()))
        .column("FN", |s| Some(s.realvuln.as_ref()?.fn_.to_string()))
        .column("Projects", |s| Some(s.projects.to_string()))
        .finish("Strict F3 counts every flaw of a project with no result as missed.")
}

fn agents(summary: &Summary) -> Grid {
    let has_unfinished =
        |s: &ScannerSummary| s.flaws_seen.is_some() && s.status.without_reply() > 0;
    let unfinished = match summary.scanners.iter().any(has_unfinished) {
        true => " What unfinished conversations used is spread over the finished ones.",
        false => "",
    };
    of_scanners(summary, "How the agents read", |s| s.flaws_seen.is_some())
        .column("Flaws read", |s| {
            let text = format!("{} of {}", s.flaws_seen?, s.any.tp + s.any.fn_);
            let link = Link::to_scanner(&s.name).with("truth", "vulnerable").with("status", "saw");
            Some(Cell::linked(text, link))
        })
        .column("Turns", |s| Some(format!("{:.1}", s.usage.turns as f64 / replies(s) as f64)))
        .column("Tokens", |s| {
            let tokens = s.usage.input_tokens as f64 + s.usage.output_tokens as f64;
            Some(format!("{:.0}", tokens / replies(s) as f64))
        })
        .column("Cost", |s| cost_of_an_answer(s).map(unit_price))
        .finish(format!(
            "Turns, tokens and cost are means for one sample of a project.{unfinished}"
        ))
}

fn confidence(summary: &Summary, rule: Rule) -> Grid {
    of_scanners(summary, "By confidence", |s| s.scores(rule).is_some_and(|s| s.auc.is_some()))
        .column("AUC", |s| Some(score(s.scores(rule)?.auc)))
        .column("95% interval", |s| Some(interval(s.scores(rule)?.auc_ci)))
        .column("VD-S", |s| Some(percent(s.scores(rule)?.vd_s)))
        .finish("An AUC of 0.5 is guessing. VD-S is the share of flaws missed at an FPR of 0.5%.")
}

fn findings(summary: &Summary, rule: Rule) -> Grid {
    let counted = |s: &ScannerSummary, kind: &str, count: fn(&Located) -> usize| {
        let link = Link::to_scanner(&s.name).with("findings", kind);
        // The page lists findings only for projects.
        let link = (summary.dataset.projects > 0).then_some(link);
        Some(Cell::linked(count(s.scores(rule)?.located.as_ref()?), link))
    };
    let flagged = |s: &ScannerSummary, count: usize, outcome: &str| {
        Some(Cell::linked(count, Link::to_scanner(&s.name).with("outcome", outcome)))
    };
    // On projects, the leaderboard has these.
    let rate = |s: &ScannerSummary, read: fn(&Located) -> Option<f64>| {
        s.scores(rule)?.located.as_ref().filter(|_| summary.dataset.projects == 0).and_then(read)
    };
    let made_up = |s: &ScannerSummary| {
        counted(s, "made_up", |located| located.made_up).filter(|cell| cell.text != "0")
    };
    let caption = match summary.scanners.iter().find_map(made_up) {
        Some(_) => "Those in no such file are among the unlabelled.",
        None => "",
    };
    let summed = if has_samples(summary) { ", summed over samples" } else { "" };
    let title = format!("What became of the findings{summed}");
    of_scanners(summary, title, |s| s.scores(rule).is_some_and(|s| s.located.is_some()))
        .column("Samples", |s| has_samples(summary).then(|| s.samples.to_string()))
        .column("Findings", |s| counted(s, "all", |located| located.findings))
        .column("On flaws", |s| flagged(s, s.scores(rule)?.tp, "tp"))
        .column("On safe", |s| {
            // The false positives also count answers with no verdict, which hold no finding.
            let (scores, all) = (s.scores(rule)?, s.scores(rule)?.located.as_ref()?);
            flagged(s, all.findings - all.repeats - all.unlabelled - scores.tp, "fp")
        })
        .column("Repeats", |s| counted(s, "repeats", |located| located.repeats))
        .column("Unlabelled", |s| counted(s, "unlabelled", |located| located.unlabelled))
        .column("No such file", |s| made_up(s))
        .column("Precision", |s| rate(s, |located| located.precision).map(percent))
        .column("Located F1", |s| rate(s, |located| located.f1).map(score))
        .finish(caption)
}

fn scorer(summary: &Summary, name: &str) -> Grid {
    of_scanners(summary, format!("The scorer {name}"), |s| s.scores.contains_key(name))
        .column("Mean", |s| Some(score(s.scores[name].mean)))
        .column("95% interval", |s| Some(interval(s.scores[name].mean_ci)))
        .column("Answers", |s| Some(s.scores[name].answers.to_string()))
        .finish("")
}

/// The unlabelled findings that most scanners share.
pub(in crate::report) fn unlabelled(summary: &Summary) -> Grid {
    let row = |found: &Unlabelled| {
        let Unlabelled { project, file, line, vulnerability, .. } = found;
        let place = format!("{project} {file}");
        let line_number = line.map(|line| format!(":{line}")).unwrap_or_default();
        let at = format!("{file}:{}", line.unwrap_or(0));
        let link = match summary.dataset.projects {
            0 => Link::default().with("case", project),
            _ => Link::default().with("open", project).with("at", &at),
        };
        // A long name is a rule's id or a sentence, and would bury the place.
        let name = if vulnerability.len() <= LONGEST_NAME { vulnerability.as_str() } else { "" };
        let label = format!("{}{line_number} {name}", place.trim_end());
        GridRow { link: Some(link), ..GridRow::new(RowKind::Plain, label.trim_end()) }
    };
    let rows = summary.unlabelled.iter().take(UNLABELLED_SHOWN).map(|found| (row(found), found));
    let title = format!("Findings that fit no label, {} rule", summary.headline.name());
    GridBuilder::new(title, "Place", rows)
        .column("CWE", |found| found.cwe.map(|cwe| cwe.to_string()))
        .column("Scanners", |found| Some(found.scanners.len().to_string()))
        .finish("Those that most scanners share are the likeliest missing labels.")
}
