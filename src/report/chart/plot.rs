//! A scatter plot: two axes and labelled points.

use super::labels::{self, Area};
use super::{Svg, escaped, label, marker, width_of};

pub(super) const SIZE: (f64, f64) = (460.0, 400.0);
const INSIDE: Area = Area { x: 58.0, y: 14.0, width: 380.0, height: 336.0 };
/// A label further from its point than this gets a line to it.
const NEAR: f64 = 15.0;

pub(super) struct Axis {
    pub title: &'static str,
    /// Each tick's value and text, from the low end to the high one.
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    fn share(&self, value: f64) -> f64 {
        let (low, high) = (self.ticks[0].0, self.ticks[self.ticks.len() - 1].0);
        (value - low) / (high - low)
    }
}

pub(super) struct Point<'a> {
    pub scanner: usize,
    pub name: &'a str,
    pub at: (f64, f64),
    /// The ends of a vertical line through it.
    pub stem: [f64; 2],
    /// Its figures, for a tooltip and for screen readers.
    pub detail: String,
}

pub(super) struct Plot {
    svg: Svg,
    x: Axis,
    y: Axis,
    taken: Vec<Area>,
}

impl Plot {
    pub fn new(x: Axis, y: Axis) -> Self {
        let mut svg = Svg::default();
        let (left, right) = (INSIDE.x, INSIDE.x + INSIDE.width);
        let (top, bottom) = (INSIDE.y, INSIDE.y + INSIDE.height);
        for (value, text) in &x.ticks {
            let at = left + x.share(*value) * INSIDE.width;
            svg.line("grid", (at, top), (at, bottom));
            svg.text("soft middle", (at, bottom + 16.0), text);
        }
        for (value, text) in &y.ticks {
            let at = bottom - y.share(*value) * INSIDE.height;
            svg.line("grid", (left, at), (right, at));
            svg.text("soft end", (left - 10.0, at), text);
        }
        svg.text("middle", ((left + right) / 2.0, bottom + 38.0), x.title);
        svg.add(r#"<g transform="rotate(-90)">"#);
        svg.text("middle", (-(top + bottom) / 2.0, 7.0), y.title);
        svg.add("</g>");
        Self { svg, x, y, taken: Vec::new() }
    }

    fn spot(&self, (x, y): (f64, f64)) -> (f64, f64) {
        let (x, y) = (self.x.share(x), 1.0 - self.y.share(y));
        (INSIDE.x + x * INSIDE.width, INSIDE.y + y * INSIDE.height)
    }

    /// Draws the line that guessing would lie on, the points, and a label for each.
    pub fn finish(mut self, guessing: [(f64, f64); 2], points: &[Point]) -> Svg {
        let [from, to] = guessing.map(|end| self.spot(end));
        self.svg.line("guess", from, to);
        for point in points {
            let [low, high] = point.stem.map(|y| self.spot((point.at.0, y)));
            self.svg.line("stem", low, high);
            self.taken.push(Area::around(self.spot(point.at)));
        }
        points.iter().for_each(|point| self.name("label", self.spot(point.at), &label(point.name)));
        let along = (from.0 + 0.4 * (to.0 - from.0), from.1 + 0.4 * (to.1 - from.1));
        self.taken.push(Area::around(along));
        self.name("label soft", along, "guessing");
        // The best is drawn last, so that nothing hides it.
        for point in points.iter().rev() {
            let ((x, y), tip) = (self.spot(point.at), format!("{}: {}", point.name, point.detail));
            let marker = marker(point.scanner, x, y);
            self.svg.add(format!("<g><title>{}</title>{marker}</g>", escaped(&tip)));
        }
        self.svg
    }

    fn name(&mut self, class: &str, spot: (f64, f64), text: &str) {
        let Some(area) = labels::place(spot, width_of(text), INSIDE, &self.taken) else { return };
        let near = area.nearest(spot);
        if (near.0 - spot.0).hypot(near.1 - spot.1) > NEAR {
            // Beneath everything else, so that no line crosses a label.
            let mut leader = Svg::default();
            leader.line("leader", spot, near);
            self.svg.0.insert_str(0, &leader.0);
        }
        // The width is an upper bound, so the text leans to the side where its point is.
        let (side, x) = match spot.0 > area.x + area.width / 2.0 {
            true => ("end", area.x + area.width),
            false => ("start", area.x),
        };
        self.svg.text(&format!("{class} {side}"), (x, area.y + labels::HEIGHT / 2.0), text);
        self.taken.push(area);
    }
}
