//! Each leaderboard as a LaTeX table that needs no package.

use std::io::{self, Write};

use itertools::Itertools;

use super::columns;
use crate::report::figures::{self, percent, score};
use crate::report::grid::{Grid, RowKind};
use crate::report::standings::Standings;
use crate::report::tables::leaderboard;
use crate::run::Outcome;
use crate::text::{dollars, one_line};

pub(in crate::report) fn write(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "% Written by vulneval {}.", env!("CARGO_PKG_VERSION"))?;
    for standings in Standings::all(&outcome.summary) {
        let Grid { title, corner, columns, rows, caption } = table(&standings);
        writeln!(out, "\\begin{{table}}\n\\centering\\small")?;
        writeln!(out, "\\caption{{{}}}", escaped(&format!("{title}. {caption}")))?;
        writeln!(out, "\\begin{{tabular}}{{l{}}}\n\\hline", "r".repeat(columns.len()))?;
        let names: Vec<String> = columns.iter().map(|(_, name)| escaped(name)).collect();
        writeln!(out, "{corner} & {} \\\\\n\\hline", names.join(" & "))?;
        for row in rows {
            let font = if row.kind == RowKind::Baseline { "\\textit" } else { "" };
            let figure = |text: &str| match text {
                figures::NONE => "--".to_owned(),
                _ => escaped(text).replace('-', "$-$"),
            };
            let cells: Vec<String> = row.cells.iter().map(|cell| figure(&cell.text)).collect();
            // Without the braces, the `\\` above would take a leading `[` or `*` for its argument.
            writeln!(out, "{font}{{{}}} & {} \\\\", escaped(&row.label), cells.join(" & "))?;
        }
        writeln!(out, "\\hline\n\\end{{tabular}}\n\\end{{table}}")?;
    }
    Ok(())
}

fn table(standings: &Standings) -> Grid {
    let mut table = leaderboard::scores(standings);
    for (key, title, metric) in columns(standings.summary) {
        // All the others are rates, which a reader expects in per cent.
        let show: fn(f64) -> String = if key == "f1" { score } else { percent };
        table = table.column(title, |it| Some(show(it.read(&metric)?.value)));
    }
    let sentences = [
        figures::incomplete(standings.summary),
        Some(match standings.is_review() {
            true => "Share is of the real flaws that any scanner found.".to_owned(),
            false => leaderboard::caption(standings),
        }),
        standings.caveat(),
        (standings.entries.iter().any(|it| it.cost() > Some(0.0)))
            .then(|| "Cost is that of all of a scanner's answers.".to_owned()),
        Some(format!("The data is {}.", figures::dataset(standings.summary))),
    ];
    let table = table.column("Cost", |it| it.cost().filter(|usd| *usd > 0.0).map(dollars));
    table.finish(sentences.into_iter().flatten().join(" "))
}

/// Text that LaTeX prints as it is.
fn escaped(text: &str) -> String {
    let mut plain = String::new();
    for c in one_line(text).chars() {
        match c {
            '#' | '$' | '%' | '&' | '_' | '{' | '}' => plain.extend(['\\', c]),
            '\\' => plain += "\\textbackslash{}",
            '^' => plain += "\\textasciicircum{}",
            '~' => plain += "\\textasciitilde{}",
            '<' => plain += "\\textless{}",
            '>' => plain += "\\textgreater{}",
            '|' => plain += "\\textbar{}",
            '`' => plain += "\\textasciigrave{}",
            // Two hyphens would join into a dash.
            '-' if plain.ends_with('-') => plain += "{}-",
            _ => plain.push(c),
        }
    }
    plain
}
