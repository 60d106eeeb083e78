//! A plot: two axes, and for each scanner a labelled point, perhaps on a curve.

use itertools::Itertools;

use super::labels::{self, Area, Obstacles};
use super::{Svg, colour, escaped, marker, width_of};
use crate::report::figures::score;
use crate::text::capitalised;

pub(super) const SIZE: (f64, f64) = (460.0, 400.0);
const INSIDE: Area = Area { x: 58.0, y: 14.0, width: 380.0, height: 336.0 };

pub(super) struct Axis {
    pub title: String,
    /// Each tick's value and text, from the low end to the high one.
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    pub fn percent(title: &str) -> Self {
        let ticks = (0..=5).map(|n| (f64::from(n) / 5.0, format!("{}%", n * 20))).collect();
        Self { title: title.to_owned(), ticks }
    }

    /// An axis that holds zero, and every point and interval.
    pub fn of_scores(name: &str, points: &[Point]) -> Self {
        let ends = points.iter().flat_map(|point| &point.intervals).flatten();
        let curves = points.iter().flat_map(|point| point.curve.iter().chain([&point.at]));
        let ticks = score_ticks(ends.chain(curves).map(|(_, y)| *y));
        let ticks = ticks.into_iter().map(|value| (value, score(value))).collect();
        Self { title: capitalised(name), ticks }
    }

    /// The line of zero along this axis.
    pub fn floor(&self) -> Line {
        [(self.ticks[0].0, 0.0), (self.ticks[self.ticks.len() - 1].0, 0.0)]
    }

    fn share(&self, value: f64) -> f64 {
        let (low, high) = (self.ticks[0].0, self.ticks[self.ticks.len() - 1].0);
        (value - low) / (high - low)
    }
}

/// Round values, evenly spaced, that reach at least from `low` to `high`.
pub(super) fn ticks(low: f64, high: f64) -> Vec<f64> {
    let rough = (high - low) / 5.0;
    let unit = 10f64.powf(rough.log10().floor());
    let step = [1.0, 2.0, 5.0].into_iter().find(|step| step * unit >= rough).unwrap_or(10.0) * unit;
    ((low / step).floor() as i64..=(high / step).ceil() as i64).map(|n| n as f64 * step).collect()
}

/// Ticks that hold zero and all of the scores.
pub(super) fn score_ticks(scores: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    ticks(scores.clone().fold(0.0, f64::min), scores.fold(0.1, f64::max))
}

/// Where guessing lies when both axes are rates.
pub(super) const DIAGONAL: Line = [(0.0, 0.0), (1.0, 1.0)];

/// From one spot to another.
pub(super) type Line = [(f64, f64); 2];

pub(super) fn upright(x: f64, ends: [f64; 2]) -> Line {
    ends.map(|y| (x, y))
}

fn between(from: (f64, f64), to: (f64, f64), share: f64) -> (f64, f64) {
    (from.0 + share * (to.0 - from.0), from.1 + share * (to.1 - from.1))
}

pub(super) struct Point<'a> {
    pub scanner: usize,
    pub name: &'a str,
    pub at: (f64, f64),
    /// Upright or level lines.
    pub intervals: Vec<Line>,
    pub curve: Vec<(f64, f64)>,
    /// Its figures, for a tooltip and for screen readers.
    pub detail: String,
}

impl Point<'_> {
    pub fn words(&self) -> String {
        format!("{}: {}", self.name, self.detail)
    }
}

pub(super) struct Plot {
    svg: Svg,
    x: Axis,
    y: Axis,
    taken: Obstacles,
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
        svg.text("middle", ((left + right) / 2.0, bottom + 38.0), &x.title);
        svg.add(r#"<g transform="rotate(-90)">"#);
        svg.text("middle", (-(top + bottom) / 2.0, 7.0), &y.title);
        svg.add("</g>");
        Self { svg, x, y, taken: Obstacles::default() }
    }

    fn spot(&self, (x, y): (f64, f64)) -> (f64, f64) {
        let (x, y) = (self.x.share(x), 1.0 - self.y.share(y));
        (INSIDE.x + x * INSIDE.width, INSIDE.y + y * INSIDE.height)
    }

    /// Draws any line that guessing would lie on, the points, and a label for each.
    pub fn finish(mut self, guessing: Option<Line>, points: &[Point]) -> Svg {
        let guessing = guessing.map(|ends| ends.map(|end| self.spot(end)));
        if let Some([from, to]) = guessing {
            self.svg.line("guess", from, to);
            // In pieces, since the line may be slanted.
            let at = |n: u8| between(from, to, f64::from(n) / 50.0);
            self.taken.lines.extend((0..50).map(|n| Area::along(at(n), at(n + 1))));
        }
        points.iter().for_each(|point| self.lines_of(point));
        let names: Vec<&str> = points.iter().map(|point| point.name).collect();
        for (point, label) in points.iter().zip(labels::distinct(&names)) {
            self.name("name", &colour(point.scanner), self.spot(point.at), &label);
        }
        if let Some([from, to]) = guessing {
            let along = between(from, to, 0.4);
            self.taken.solid.push(Area::around(along));
            self.name("soft", "baseline", along, "guessing");
        }
        // The best is drawn last, so that nothing hides it.
        for point in points.iter().rev() {
            let ((x, y), tip) = (self.spot(point.at), point.words());
            let marker = marker(point.scanner, x, y);
            self.svg.add(format!("<g><title>{}</title>{marker}</g>", escaped(&tip)));
        }
        self.svg
    }

    fn lines_of(&mut self, point: &Point) {
        let colour = colour(point.scanner);
        for ends in &point.intervals {
            let [from, to] = ends.map(|end| self.spot(end));
            self.svg.line(&format!("interval {colour}"), from, to);
            self.taken.lines.push(Area::along(from, to));
        }
        let corners = point.curve.iter().map(|at| self.spot(*at));
        let corners = corners.map(|(x, y)| format!("{x:.0},{y:.0}")).dedup().join(" ");
        if !corners.is_empty() {
            self.svg.add(format!(r#"<polyline class="curve {colour}" points="{corners}"/>"#));
        }
        self.taken.solid.push(Area::around(self.spot(point.at)));
        self.taken.points.push(self.spot(point.at));
    }

    fn name(&mut self, class: &str, colour: &str, spot: (f64, f64), text: &str) {
        let Some(area) = labels::place(spot, width_of(text), INSIDE, &self.taken) else { return };
        if !self.taken.is_plainly_of(&area, spot) {
            // Beneath everything else, so that no line crosses a label.
            let mut leader = Svg::default();
            leader.line(&format!("leader {colour}"), spot, area.nearest(spot));
            self.svg.0.insert_str(0, &leader.0);
        }
        // The width is an upper bound, so the text leans to the side where its point is.
        let (side, x) = match spot.0 > area.x + area.width / 2.0 {
            true => ("end", area.x + area.width),
            false => ("start", area.x),
        };
        let class = format!("label {class} {colour} {side}");
        self.svg.text(&class, (x, area.y + labels::HEIGHT / 2.0), text);
        self.taken.solid.push(area);
    }
}

#[cfg(test)]
mod tests {
    use super::ticks;

    #[test]
    fn ticks_are_round_and_cover_the_range() {
        assert_eq!(ticks(0.0, 37.0), [0.0, 10.0, 20.0, 30.0, 40.0]);
        assert_eq!(ticks(-0.3, 1.0), [-0.5, 0.0, 0.5, 1.0]);
    }
}
