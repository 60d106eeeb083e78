//! The report's charts, as SVG. Shapes, labels and figures carry the meaning; colour repeats it.

mod cost;
mod curves;
mod files;
mod labels;
mod plot;
mod ranking;
mod scorecard;

use unicode_width::UnicodeWidthChar;

use super::standings::Standings;
use crate::text::one_line;
pub(super) use files::{all_files, remove_others};

pub(super) const STYLE: &str = include_str!("chart.css");
pub(super) const THEME: &str = include_str!("theme.css");

/// Marker outlines around the origin. There are as many colours, and later rounds are hollow.
const SHAPES: [&str; 6] = [
    "M-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0Z",
    "M-5.5-5.5h11v11h-11Z",
    "M0-7 7 5.5H-7Z",
    "M0-7.5 7.5 0 0 7.5-7.5 0Z",
    "M0 7 7-5.5H-7Z",
    "M-2.5-7h5v4.5H7v5H2.5V7h-5V2.5H-7v-5h4.5Z",
];

pub(super) struct Chart {
    /// For the name of its file.
    name: String,
    pub title: String,
    pub caption: String,
    drawing: Svg,
    size: (f64, f64),
    /// Each scanner's index, and its whole name with its figures. The page has tooltips instead.
    legend: Vec<(usize, String)>,
}

impl Chart {
    fn new(name: &str, title: String, drawing: Svg, caption: impl Into<String>) -> Self {
        let plain = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' };
        let name = name.chars().take(60).map(plain).collect();
        Self { name, title, caption: caption.into(), drawing, size: plot::SIZE, legend: Vec::new() }
    }

    fn with_legend(self, points: &[plot::Point]) -> Self {
        Self { legend: points.iter().map(|point| (point.scanner, point.words())).collect(), ..self }
    }

    /// The drawing alone, for the page.
    pub fn svg(&self) -> String {
        self.drawing.finish(&self.title, self.size)
    }
}

/// Every chart that has something to show of these standings.
pub(super) fn all(standings: &Standings) -> Vec<Chart> {
    let trends = standings.columns().filter_map(|column| curves::trend(standings, column));
    let others = [scorecard::scorecard(standings), curves::roc(standings), cost::cost(standings)];
    trends.chain(others.into_iter().flatten()).collect()
}

/// The class that gives a scanner its colour.
pub(super) fn colour(scanner: usize) -> String {
    format!("s{}", scanner % SHAPES.len())
}

pub(super) fn marker(scanner: usize, x: f64, y: f64) -> String {
    let (shape, colour) = (SHAPES[scanner % SHAPES.len()], colour(scanner));
    let hollow = if scanner / SHAPES.len() % 2 == 1 { " hollow" } else { "" };
    format!(
        r#"<path class="marker {colour}{hollow}" transform="translate({x:.1} {y:.1})" d="{shape}"/>"#
    )
}

/// A drawing. All text passes through [`Svg::text`] or [`escaped`].
#[derive(Default)]
struct Svg(String);

impl Svg {
    fn add(&mut self, markup: impl AsRef<str>) {
        self.0 += markup.as_ref();
    }

    fn line(&mut self, class: &str, (x1, y1): (f64, f64), (x2, y2): (f64, f64)) {
        self.add(format!(r#"<path class="{class}" d="M{x1:.1} {y1:.1} {x2:.1} {y2:.1}"/>"#));
    }

    /// `y` is the middle of the line.
    fn text(&mut self, class: &str, (x, y): (f64, f64), text: &str) {
        let (y, text) = (y + 4.0, escaped(text));
        self.add(format!(r#"<text class="{class}" x="{x:.1}" y="{y:.1}">{text}</text>"#));
    }

    fn finish(&self, title: &str, (width, height): (f64, f64)) -> String {
        let (title, body) = (escaped(title), &self.0);
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" class="chart" width="{width:.0}" height="{height:.0}" viewBox="0 0 {width:.0} {height:.0}" role="group" aria-label="{title}">{body}</svg>"#
        )
    }
}

fn escaped(text: &str) -> String {
    quick_xml::escape::escape(one_line(text)).into_owned()
}

/// At least the width of a text at 12px, in the widest of the usual system fonts.
fn width_of(text: &str) -> f64 {
    let width = |c: char| match c {
        'i' | 'j' | 'l' | 'f' | 't' | 'r' | 'I' | '.' | ',' | ':' | '-' | '/' | ' ' => 5.0,
        'm' | 'w' | 'M' | 'W' | '@' | '%' | '…' => 12.2,
        'a'..='z' | '0'..='9' => 7.7,
        _ if c.width() == Some(2) => 15.0,
        _ => 10.1,
    };
    text.chars().map(width).sum()
}
