//! How far one scanner's fixes got.

use super::{Svg, label, marker};
use crate::score::summary::ScannerSummary;

const WIDTH: f64 = 360.0;
const LEFT: f64 = 104.0;
const BAR: f64 = 190.0;
const ROW: f64 = 24.0;

/// `None` for a scanner that offered no fix.
pub(in crate::report) fn funnel(index: usize, scanner: &ScannerSummary) -> Option<String> {
    let fixes = Some(&scanner.fixes).filter(|fixes| fixes.offered > 0)?;
    let steps = [
        ("Vulnerable", Some(fixes.vulnerable)),
        ("Fix offered", Some(fixes.offered)),
        ("Quote is real", fixes.quoted),
        ("Applies", fixes.applies),
        ("Parses", fixes.parses),
        ("Verified", fixes.verified),
    ];
    let mut svg = Svg(marker(index, 8.0, 10.0));
    svg.text("", (22.0, 10.0), &label(&scanner.name));
    let mut y = 2.0;
    for (step, reached) in steps {
        y += ROW;
        svg.text("soft", (0.0, y + 8.0), step);
        let Some(reached) = reached else {
            svg.text("soft", (LEFT, y + 8.0), "not measured");
            continue;
        };
        svg.rect("cell h0", (LEFT, y), (BAR, 16.0));
        svg.rect("cell h3", (LEFT, y), (BAR * reached as f64 / fixes.vulnerable as f64, 16.0));
        svg.text("", (LEFT + BAR + 8.0, y + 8.0), &reached.to_string());
    }
    Some(svg.finish(&format!("Fixes of {}", scanner.name), (WIDTH, y + ROW)))
}
