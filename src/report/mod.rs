//! Turning an outcome into bytes. Nothing here knows the time or where files are.
//!
//! [`standings`] puts a ranking under one rule. [`tables`] makes each table once, as a
//! [`grid::Grid`] whose counts carry a [`link::Link`] to their cases. [`terminal`], [`markdown`]
//! and [`page`] lay those out, [`chart`] draws the plots, and [`rows`] writes the result files.
//! [`paper`] writes the leaderboards as CSV and LaTeX.

mod changes;
mod chart;
mod figures;
mod grid;
mod link;
mod markdown;
mod page;
mod paper;
mod rows;
mod standings;
mod tables;
pub(crate) mod terminal;
mod triaged;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::disk::files;
use crate::error::{Error, Result};
use crate::import::own::stored;
use crate::run::Outcome;

type Writer = fn(&Outcome, &mut dyn Write) -> io::Result<()>;

const PAGE: &str = "report.html";
const FILES: [(&str, Writer); 7] = [
    (PAGE, page::write),
    (stored::ROWS, rows::jsonl),
    ("results.csv", rows::csv),
    ("summary.json", summary_json),
    ("summary.md", markdown::write),
    ("leaderboard.csv", paper::csv),
    ("leaderboard.tex", paper::latex),
];

impl Outcome {
    /// Writes the result files and reports into a folder. Each file is replaced whole.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<()> {
        let folder = folder.as_ref();
        if let Some(input) = self.input_in(folder) {
            let problem = "it is an input, which the output would replace; choose another folder";
            return Err(Error::in_file(input, problem));
        }
        let save =
            |(name, fill): &(&str, Writer)| self.save(&folder.join(name), |out| fill(self, out));
        FILES.par_iter().try_for_each(save)?;
        self.save(&folder.join(stored::RUN), |out| stored::write(&self.run, folder, out))?;
        let charts = chart::all_files(&self.summary);
        for (name, svg) in &charts {
            self.save(&folder.join(name), |out| out.write_all(svg.as_bytes()))?;
        }
        chart::remove_others(folder, &charts)?;
        triaged::write(self, folder)
    }

    /// Replaces one file, and keeps the user's own keys out of it.
    fn save(&self, path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        files::replace(path, |out| self.own_keys.filter(out, fill))
    }

    /// A result file that was scored, and that writing into this folder would replace.
    pub(crate) fn input_in(&self, folder: &Path) -> Option<&Path> {
        let names = FILES.iter().map(|(name, _)| *name).chain([stored::RUN]);
        let outputs: Vec<_> =
            names.filter_map(|name| folder.join(name).canonicalize().ok()).collect();
        let files = self.run.scans.iter().flat_map(|scan| &scan.files).chain(&self.baseline);
        let mut inputs = files.map(PathBuf::as_path);
        inputs.find(|input| input.canonicalize().is_ok_and(|it| outputs.contains(&it)))
    }
}

pub(crate) fn summary_json(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    /// Some datasets have a category for each flaw. The baselines and the rankings would repeat
    /// every one under every rule, and the indents would double that.
    const MANY_CATEGORIES: usize = 100;
    if outcome.summary.baselines.iter().all(|all| all.any.categories.len() <= MANY_CATEGORIES) {
        serde_json::to_writer_pretty(&mut *out, &outcome.summary)?;
        return writeln!(out);
    }
    let mut lean = outcome.summary.clone();
    let baselines = lean.baselines.iter_mut().map(|it| (&mut it.any, &mut it.typed, &mut it.exact));
    let entries = lean.rankings.iter_mut().flat_map(|ranking| &mut ranking.entries);
    let entries = entries.map(|it| (&mut it.any, &mut it.typed, &mut it.exact));
    for (any, typed, exact) in baselines.chain(entries) {
        [any].into_iter().chain(typed).chain(exact).for_each(|scores| scores.categories.clear());
    }
    serde_json::to_writer(&mut *out, &lean)?;
    writeln!(out)
}
