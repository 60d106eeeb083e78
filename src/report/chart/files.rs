//! Each chart as an SVG file that stands alone, with its title, legend and caption.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use itertools::Itertools;

use super::plot::SIZE;
use super::{Chart, STYLE, Svg, all, marker, ranking, width_of};
use crate::disk::files;
use crate::error::{Error, Result};
use crate::report::figures;
use crate::report::standings::{MOST_CHARTED, Standings};
use crate::summary::Summary;
use crate::text::{one_line, shorten, with_lf};

/// Every run has this file. The names of the others start with `chart-`.
const SCORECARD: &str = "scorecard.svg";
const MARGIN: f64 = 16.0;
const LINE: f64 = 18.0;

/// Each file's name and text. A ranking after the first has its number in the name.
pub(in crate::report) fn all_files(summary: &Summary) -> BTreeMap<String, String> {
    let mut made = BTreeMap::new();
    let mut add = |mut name: String, chart: &Chart, standings: Option<&Standings>| {
        // Two `--by` columns can differ only in characters that a file's name lacks.
        while made.contains_key(&name) {
            name = name.replace(".svg", "_.svg");
        }
        made.insert(name.clone(), standalone(&name, chart, summary, standings));
    };
    for (index, standings) in Standings::all(summary).enumerate() {
        let number = if index == 0 { String::new() } else { format!("-{}", index + 1) };
        let charts: Vec<Chart> =
            ranking::ranking(&standings).into_iter().chain(all(&standings)).collect();
        for chart in charts.iter().filter(|chart| index > 0 || chart.name != "scorecard") {
            add(format!("chart-{}{number}.svg", chart.name), chart, Some(&standings));
        }
        // Where there are no two rates to plot, as in fixing, the ranking stands in.
        let card = charts.iter().find(|chart| chart.name == "scorecard").or(charts.first());
        if let Some(card) = card.filter(|_| index == 0) {
            add(SCORECARD.to_owned(), card, Some(&standings));
        }
    }
    made.entry(SCORECARD.to_owned()).or_insert_with(|| {
        let empty = Chart::new("", "No scores".to_owned(), Svg::default(), &summary.verdict);
        standalone(SCORECARD, &Chart { size: (SIZE.0, 0.0), ..empty }, summary, None)
    });
    made
}

/// Removes the charts of an earlier run. A file is known for one by the name that it states, so the
/// user's own pictures stay, and so does a chart that they saved under another name.
pub(in crate::report) fn remove_others(
    folder: &Path,
    kept: &BTreeMap<String, String>,
) -> Result<()> {
    for path in files::list(folder)? {
        let name = files::name_of(&path);
        let is_ours = || {
            let mut start = vec![0; signature(&name).len()];
            let read = File::open(&path).and_then(|mut file| file.read_exact(&mut start));
            read.is_ok() && start == signature(&name).as_bytes()
        };
        if name.ends_with(".svg") && !kept.contains_key(&name) && path.is_file() && is_ours() {
            fs::remove_file(&path).map_err(|cause| Error::writing(&path, cause))?;
        }
    }
    Ok(())
}

fn signature(name: &str) -> String {
    format!(r#"<svg data-vulneval="{name}""#)
}

fn standalone(
    name: &str,
    chart: &Chart,
    summary: &Summary,
    standings: Option<&Standings>,
) -> String {
    let scope = standings.map(|it| format!(" on {}", it.scope())).unwrap_or_default();
    let title = format!("{}{scope}", chart.title);
    let mut sheet = Sheet { svg: Svg::default(), width: chart.size.0, y: MARGIN };
    sheet.paragraph("title", 0.0, &title);
    let (top, drawing) = (sheet.y + 6.0, &chart.drawing.0);
    sheet.svg.add(format!(r#"<g transform="translate({MARGIN} {top:.0})">{drawing}</g>"#));
    sheet.y = top + chart.size.1;
    for (scanner, words) in &chart.legend {
        sheet.svg.add(marker(*scanner, MARGIN + 7.0, sheet.y + LINE / 2.0));
        sheet.paragraph("", 20.0, words);
    }
    sheet.y += 6.0;

    let scanners = standings.iter().flat_map(|it| &it.entries).filter_map(|it| it.index).count();
    let is_cut = scanners > MOST_CHARTED && !chart.legend.is_empty();
    let sentences = [
        figures::incomplete(summary),
        Some(chart.caption.clone()),
        standings.and_then(Standings::caveat),
        is_cut.then(|| format!("It shows the best {MOST_CHARTED} of {scanners} scanners.")),
        Some(format!("The data is {}.", figures::dataset(summary))),
    ];
    sheet.paragraph("soft", 0.0, &sentences.into_iter().flatten().join(" "));

    let size = (sheet.width + 2.0 * MARGIN, sheet.y + MARGIN);
    let mut svg = Svg(format!("<style>{}</style>", with_lf(STYLE.to_owned())));
    svg.add(format!(r#"<rect class="paper" width="{:.1}" height="{:.1}"/>"#, size.0, size.1));
    svg.add(sheet.svg.0);
    svg.finish(&title, size).replacen("<svg", &signature(name), 1) + "\n"
}

/// A drawing that is filled from the top down.
struct Sheet {
    svg: Svg,
    width: f64,
    y: f64,
}

impl Sheet {
    /// SVG does not wrap text, so each line is an element.
    fn paragraph(&mut self, class: &str, indent: f64, text: &str) {
        let mut lines: Vec<String> = Vec::new();
        for word in one_line(text).split(' ').map(|word| shorten(word, 60)) {
            let fits = |line: &str| width_of(line) + width_of(&word) < self.width - indent;
            match lines.last_mut().filter(|line| fits(line)) {
                Some(line) => *line += &format!(" {word}"),
                None => lines.push(word.into_owned()),
            }
        }
        for line in lines {
            self.svg.text(class, (MARGIN + indent, self.y + LINE / 2.0), &line);
            self.y += LINE;
        }
    }
}
