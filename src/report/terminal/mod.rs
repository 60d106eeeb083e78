//! What the terminal shows: one screen, or every table with `--verbose`.

mod screen;

use std::path::Path;

use console::Style;
use itertools::{Itertools, chain};
use unicode_width::UnicodeWidthStr;

use super::figures::own_rule;
use super::grid::{Grid, RowKind};
use super::tables::{self, accounts, breakdowns, measures};
use super::{PAGE, changes, figures};
use crate::summary::{GateResult, NoteCode, Summary, telling_ranking};
use crate::text::{count, one_line, shorten};
use screen::{Screen, WIDTH};

const MOST_LINES: usize = 35;
/// The tables end by this line, which leaves room for what needs attention.
const TABLES_END: usize = 24;
/// The changes since an earlier run end by this line. They matter more than any table.
const CHANGES_END: usize = 26;
const LONGEST_VERDICT: usize = 600;
/// How many changed cases `--verbose` lists.
const MOST_CHANGES: usize = 500;
const LONGEST_NOTE: usize = 300;

/// The verdict, its leaderboard, any other tables that fit and what needs attention, in at most
/// [`MOST_LINES`] lines. `folder` is where the reports were written.
pub(crate) fn brief(summary: &Summary, folder: &Path, colour: bool) -> String {
    let mut screen = Screen { text: String::new(), colour };
    screen.paragraph("", &shorten(&summary.verdict, LONGEST_VERDICT), &verdict_style(summary));
    screen.text.push('\n');
    screen.paragraph("", &shorten(&figures::dataset(summary), LONGEST_NOTE), &Style::new());
    // The changes list as many cases as fit.
    let mut most_first = (0..=CHANGES_END).rev();
    most_first.any(|room| screen.draw_within(CHANGES_END, |it| draw_changes(it, summary, room)));
    let mut leaderboards = tables::leaderboards(summary);
    let told = telling_ranking(&summary.rankings);
    if let Some(index) = told.and_then(|told| summary.rankings.element_offset(told)) {
        best_rows(&mut screen, leaderboards.remove(index));
    }
    let mut draw =
        |table: &Grid| screen.draw_within(TABLES_END, |screen| screen.first_columns(table));
    let leaderboards_left = leaderboards.iter().filter(|table| !draw(table)).count();
    let is_shown = |table: &Grid| figures::is_fix(summary) && !table.is_empty();
    let fixes = accounts::fixes(summary).into_iter().filter(is_shown);
    for table in fixes.chain(measures::all(summary, own_rule(summary))) {
        draw(&table);
    }

    let path = report_path(folder);
    // A blank line and the hint come before the path.
    let end = MOST_LINES - 2 - path.lines().count();
    let concerns = concerns(summary);
    if !concerns.is_empty() {
        screen.heading("Needs attention");
    }
    let draw = |(mark, text, style): &&Concern| {
        screen
            .draw_within(end, |screen| screen.paragraph(mark, &shorten(text, LONGEST_NOTE), style))
    };
    let shown = concerns.iter().take_while(draw).count();
    let asides = figures::notes(summary, own_rule(summary), |code| !code.needs_attention());
    let notes_left = concerns.len() - shown + asides.len();
    let more = [(leaderboards_left, "more leaderboard"), (notes_left, "more note")];
    let more: Vec<String> =
        more.iter().filter(|(n, _)| *n > 0).map(|(n, noun)| count(*n, noun)).collect();
    let more = if more.is_empty() { "every table".to_owned() } else { more.join(" and ") };
    screen.text.push('\n');
    if !summary.gates.is_empty() && summary.gates.iter().all(|gate| gate.passed) {
        screen.text += "Every gate passed. ";
    }
    screen.line(&format!("--verbose shows {more}."), &Style::new().dim());
    screen.text + &path
}

/// Every table. Detail comes first and the verdict last, where the scrolling stops.
pub(crate) fn verbose(summary: &Summary, folder: &Path, colour: bool) -> String {
    let mut screen = Screen { text: String::new(), colour };
    screen.paragraph("", &figures::dataset(summary), &Style::new());
    if let Some(warning) = figures::incomplete(summary) {
        screen.paragraph("", &warning, &verdict_style(summary));
    }
    let unlabelled = vec![measures::unlabelled(summary)];
    let all =
        [breakdowns::all(summary), accounts::all(summary), unlabelled, tables::results(summary)];
    all.iter().flatten().filter(|table| !table.is_empty()).for_each(|table| screen.table(table));
    let mut notes = figures::notes(summary, own_rule(summary), |_| true);
    notes.extend(figures::unmatched_names(summary));
    if !notes.is_empty() {
        screen.heading("Notes");
        notes.iter().for_each(|note| screen.paragraph("- ", note, &Style::new()));
    }
    draw_changes(&mut screen, summary, MOST_CHANGES);
    if !summary.gates.is_empty() {
        screen.heading("Gates");
    }
    for (mark, text, style) in summary.gates.iter().map(gate) {
        screen.paragraph(mark, &text, &style);
    }
    screen.text.push('\n');
    screen.line(&"─".repeat(WIDTH), &Style::new().dim());
    screen.paragraph("", &summary.verdict, &verdict_style(summary));
    format!("{}\n{}", screen.text, report_path(folder))
}

/// With at most `room` cases.
fn draw_changes(screen: &mut Screen, summary: &Summary, room: usize) {
    let Some(list) = changes::list(summary, room) else { return };
    screen.heading(&list.title);
    if let Some(remark) = &list.remark {
        screen.paragraph("", &shorten(remark, LONGEST_NOTE), &Style::new());
    }
    for scanner in list.scanners.iter().take(room.max(1)) {
        screen.paragraph("", &shorten(&scanner.sentence, LONGEST_NOTE), &Style::new());
        for (kind, case) in &scanner.items {
            screen.paragraph(&format!("  {kind:14}"), &shorten(case, LONGEST_NOTE), &Style::new());
        }
        if scanner.left_out > 0 {
            screen.line(&format!("  and {} more", scanner.left_out), &Style::new().dim());
        }
    }
}

fn verdict_style(summary: &Summary) -> Style {
    if summary.complete { Style::new().bold() } else { Style::new().bold().yellow() }
}

/// Drops a leaderboard's worst scanners until it fits.
fn best_rows(screen: &mut Screen, mut table: Grid) {
    let (mut dropped, caption) = (0, table.caption.clone());
    while !screen.draw_within(TABLES_END, |screen| screen.first_columns(&table)) {
        // The best scanner stays, or only the baselines would be left.
        let scanners = table.rows.iter().positions(|row| row.kind == RowKind::Plain);
        let Some(worst) = scanners.skip(1).last() else { return };
        table.rows.remove(worst);
        dropped += 1;
        table.caption = format!("And {}. {caption}", count(dropped, "more scanner"));
    }
}

/// The mark that starts a paragraph, its text and its style.
type Concern = (&'static str, String, Style);

/// What a reader may have to act on, the most urgent first.
fn concerns(summary: &Summary) -> Vec<Concern> {
    let incomplete = figures::incomplete(summary).map(|text| ("- ", text, Style::new().yellow()));
    let failed = summary.gates.iter().filter(|gate| !gate.passed).map(gate);
    let notes = figures::notes(summary, own_rule(summary), NoteCode::needs_attention);
    let notes = figures::unanswered(summary).into_iter().chain(notes);
    chain!(incomplete, failed, notes.map(|note| ("- ", note, Style::new()))).collect()
}

fn gate(gate: &GateResult) -> Concern {
    let text = format!("{}: {}", gate.scanner, gate.detail);
    match gate.passed {
        true => ("pass  ", text, Style::new().green()),
        false => ("FAIL  ", text, Style::new().red()),
    }
}

/// The path is never wrapped, so that it can be clicked and copied.
fn report_path(folder: &Path) -> String {
    let path = one_line(&folder.join(PAGE).to_string_lossy());
    let gap = if "Report: ".len() + path.width() > WIDTH { '\n' } else { ' ' };
    format!("Report:{gap}{path}\n")
}
