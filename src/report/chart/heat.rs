//! Each scanner's score in each category. A cell links to the cases that the scanner got wrong.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Standings, Svg, escaped, label, marker, width_of};
use crate::report::figures::{percent, score};
use crate::report::tables::largest;
use crate::support::text::count;

const ROW: f64 = 36.0;
const HEADER: f64 = 26.0;
const NARROWEST: f64 = 64.0;
const GAP: f64 = 3.0;

pub(in crate::report) fn heat_map(standings: &Standings) -> String {
    let all = standings.entries.first().map(|entry| &entry.scores.categories);
    let (categories, left_out) = largest(all);
    let names = standings.charted().map(|(_, entry)| width_of(&label(entry.name)));
    let (mut svg, mut x) = (Svg::default(), names.fold(0.0, f64::max) + 32.0);
    let rows = || standings.charted().zip(0..).map(|(row, n)| (row, HEADER + f64::from(n) * ROW));
    for ((scanner, entry), y) in rows() {
        svg.add(marker(scanner, 8.0, y + (ROW - GAP) / 2.0));
        svg.text("", (22.0, y + (ROW - GAP) / 2.0), &label(entry.name));
    }
    for (category, _) in categories {
        let name = label(category);
        let width = (width_of(&name) + 6.0).max(NARROWEST);
        svg.text("soft middle", (x + width / 2.0, 12.0), &name);
        for ((_, entry), y) in rows() {
            let Some(scores) = entry.scores.categories.get(category) else { continue };
            let [scanner, wanted] =
                [entry.name, category].map(|text| utf8_percent_encode(text, NON_ALPHANUMERIC));
            let (rule, tpr, fpr) =
                (standings.rule.name(), percent(scores.tpr), percent(scores.fpr));
            let tip = escaped(&format!("{} on {category}: TPR {tpr}, FPR {fpr}", entry.name));
            svg.add(format!(
                r##"<a href="#rule={rule}&amp;scanner={scanner}&amp;category={wanted}&amp;outcome=wrong"><title>{tip}</title>"##
            ));
            let shade = shade(scores.owasp_score);
            svg.rect(&format!("cell {shade}"), (x, y), (width, ROW - GAP));
            let middle = (x + width / 2.0, y + (ROW - GAP) / 2.0);
            svg.text(&format!("middle on-{shade}"), middle, &score(scores.owasp_score));
            svg.add("</a>");
        }
        x += width + GAP;
    }
    let mut height = HEADER + rows().count() as f64 * ROW;
    if left_out > 0 {
        let more = format!("summary.json has {} more.", count(left_out, "smaller category"));
        svg.text("soft", (0.0, height + 12.0), &more);
        height += 24.0;
    }
    svg.finish("Score by scanner and category", (x, height))
}

fn shade(score: Option<f64>) -> &'static str {
    match score {
        Some(0.75..) => "h4",
        Some(0.5..) => "h3",
        Some(0.25..) => "h2",
        Some(0.05..) => "h1",
        Some(..-0.05) => "worse",
        _ => "h0",
    }
}
