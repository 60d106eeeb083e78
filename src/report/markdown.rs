//! `summary.md`: the verdict and the tables, short enough for a pull request comment.

use std::io::{self, Write};

use itertools::Itertools;
use regex::{Captures, regex};

use super::grid::{Grid, RowKind};
use super::tables::{self, accounts, breakdowns, measures, review};
use super::{PAGE, changes, figures};
use crate::run::Outcome;
use crate::summary::Summary;
use crate::text::{one_line, shorten};

/// GitHub takes 65,536 characters in a comment. The rest is room for the last lines.
const MOST_BYTES: usize = 60_000;
/// How many changed cases it lists.
const MOST_CHANGES: usize = 40;
const LONGEST_TEXT: usize = 1_000;

pub(super) fn write(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let summary = &outcome.summary;
    let mut page = Page::default();
    page.add("## vulneval\n".to_owned());
    add_changes(&mut page, summary);
    page.add(format!("{}\n", prose(&summary.verdict)));
    if let Some(warning) = figures::incomplete(summary) {
        page.add(format!("> **{warning}**\n"));
    }
    let dataset = text(&figures::dataset(summary));
    page.add(format!("Scored by vulneval {} on {dataset}.\n", summary.version));
    let gates = summary.gates.iter().map(|gate| {
        let mark = if gate.passed { "Passed" } else { "**Failed**" };
        format!("{mark}: {}: {}", text(&gate.scanner), prose(&gate.detail))
    });
    page.add(list("Gates", gates));
    tables::results(summary).iter().for_each(|each| page.add(table(each)));
    let notes = figures::notes(summary, figures::own_rule(summary), |_| true);
    page.add(list("Notes", notes.iter().map(|note| prose(note))));
    page.fold("Confirmed flaws", [table(&review::confirmed(summary))]);
    page.fold("Unlabelled findings", [table(&measures::unlabelled(summary))]);
    let names = list("Unmatched names", figures::unmatched_names(summary).map(|it| text(&it)));
    page.fold("Answers, fixes and cost", accounts::all(summary).iter().map(table).chain([names]));
    page.fold("TP, TN, FP and FN", breakdowns::all(summary).iter().map(table));
    if page.is_cut {
        page.text += &format!("Some tables are left out, to fit a comment. See `{PAGE}`.\n");
    }
    writeln!(out, "{}", page.text.trim_end())
}

fn add_changes(page: &mut Page, summary: &Summary) {
    let Some(list) = changes::list(summary, MOST_CHANGES) else { return };
    page.add(format!("### {}\n", text(&list.title)));
    list.remark.iter().for_each(|remark| page.add(prose(remark) + "\n"));
    for scanner in &list.scanners {
        page.add(text(&scanner.sentence) + "\n");
        let items = scanner.items.iter().map(|(kind, case)| format!("- {kind}: {}\n", text(case)));
        let more = (scanner.left_out > 0).then(|| format!("- and {} more\n", scanner.left_out));
        page.add(items.chain(more).collect());
    }
    page.add("### Scores\n".to_owned());
}

#[derive(Default)]
struct Page {
    text: String,
    is_cut: bool,
}

impl Page {
    fn add(&mut self, block: String) {
        if self.text.len() + block.len() > MOST_BYTES {
            self.is_cut = true;
        } else if !block.is_empty() {
            self.text += &(block + "\n");
        }
    }

    fn fold(&mut self, title: &str, blocks: impl IntoIterator<Item = String>) {
        let start = self.text.len();
        blocks.into_iter().for_each(|block| self.add(block));
        if self.text.len() > start {
            self.text.insert_str(start, &format!("<details><summary>{title}</summary>\n\n"));
            self.text += "</details>\n\n";
        }
    }
}

fn list(title: &str, items: impl Iterator<Item = String>) -> String {
    let items: String = items.map(|item| format!("- {item}\n")).collect();
    if items.is_empty() { items } else { format!("### {title}\n\n{items}") }
}

fn table(table: &Grid) -> String {
    if table.is_empty() {
        return String::new();
    }
    // In a table, a bar ends the cell even inside a code span.
    let cell = |words: &str| text(words).replace('|', "\\|");
    let names = table.columns.iter().map(|(group, name)| cell(&format!("{group} {name}")));
    let names: String = names.map(|name| format!(" {} |", name.trim())).collect();
    let rule = "--:|".repeat(table.columns.len());
    let mut block =
        format!("### {}\n\n| {} |{names}\n|---|{rule}\n", text(&table.title), table.corner);
    for row in &table.rows {
        let label = cell(&row.label);
        let label = match row.kind {
            RowKind::Plain => label,
            RowKind::Baseline => format!("*{label}*"),
            RowKind::Total => format!("**{label}**"),
            RowKind::Part => format!("&emsp;{label}"),
        };
        let cells = row.cells.iter().map(|cell| &cell.text).join(" | ");
        block += &format!("| {label} | {cells} |\n");
    }
    if !table.caption.is_empty() {
        block += &format!("\n{}\n", prose(&table.caption));
    }
    block
}

/// Outside text, as typed. Each word that could be markup goes into a code span: a backslash
/// would not stop GitHub from making a link, a mention or an emoji of it.
fn text(text: &str) -> String {
    let line = one_line(&shorten(text, LONGEST_TEXT));
    line.split_whitespace().enumerate().map(word).join(" ")
}

/// One of our own sentences, which may quote outside text. Its code spans stay as they are: a
/// whole span is inert, whoever wrote it.
fn prose(sentences: &str) -> String {
    let pieces = regex!(r"(\(?`[^`]+`[).,;:]*)(?:\s|$)|\S+");
    let line = one_line(&shorten(sentences, LONGEST_TEXT));
    let piece = |(index, found): (usize, Captures)| match found.get(1) {
        Some(span) => span.as_str().to_owned(),
        None => word((index, &found[0])),
    };
    pieces.captures_iter(&line).enumerate().map(piece).join(" ")
}

/// A word, with its place in its line.
fn word((index, word): (usize, &str)) -> String {
    if is_plain(word) && !(index == 0 && opens_block(word)) {
        return word.to_owned();
    }
    let ticks = word.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, pad) = ("`".repeat(ticks + 1), if ticks > 0 { " " } else { "" });
    format!("{fence}{pad}{word}{pad}{fence}")
}

fn is_plain(word: &str) -> bool {
    let is_harmless = |c: char| !c.is_ascii_punctuation() || "-+=.,;%/()'\"?".contains(c);
    let inner = word.strip_suffix(':').unwrap_or(word);
    word == "<" || (inner.chars().all(is_harmless) && !inner.to_lowercase().contains("www."))
}

/// Whether the word would start a list or a rule at the head of a line.
fn opens_block(word: &str) -> bool {
    let is_number = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_digit());
    word.starts_with(['-', '+', '=']) || word.strip_suffix(['.', ')']).is_some_and(is_number)
}
