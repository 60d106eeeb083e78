//! Placing labels near their points, clear of each other and of every point.

pub(super) const HEIGHT: f64 = 16.0;
/// The room that a point's marker takes, on each side of it.
const CLEARANCE: f64 = 10.0;
const STEP: usize = 4;

#[derive(Debug, Clone, Copy)]
pub(super) struct Area {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Area {
    pub fn around((x, y): (f64, f64)) -> Self {
        let side = 2.0 * CLEARANCE;
        Self { x: x - CLEARANCE, y: y - CLEARANCE, width: side, height: side }
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.x < other.x + other.width
            && other.x < self.x + self.width
            && self.y < other.y + other.height
            && other.y < self.y + self.height
    }

    /// The area's nearest point to another.
    pub fn nearest(&self, (x, y): (f64, f64)) -> (f64, f64) {
        (x.clamp(self.x, self.x + self.width), y.clamp(self.y, self.y + self.height))
    }
}

/// The free place inside `bounds` that is nearest to the point, by preference level with it.
pub(super) fn place(point: (f64, f64), width: f64, bounds: Area, taken: &[Area]) -> Option<Area> {
    let steps = |from: f64, room: f64| {
        (0..=room.max(0.0) as usize).step_by(STEP).map(move |step| from + step as f64)
    };
    let cost = |area: &Area| {
        let (x, y) = area.nearest(point);
        (x - point.0).hypot(y - point.1) + 0.5 * (area.y + HEIGHT / 2.0 - point.1).abs()
    };
    steps(bounds.y, bounds.height - HEIGHT)
        .flat_map(|y| {
            steps(bounds.x, bounds.width - width).map(move |x| Area { x, y, width, height: HEIGHT })
        })
        .filter(|area| !taken.iter().any(|other| other.overlaps(area)))
        .map(|area| (cost(&area), area))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, area)| area)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn twelve_long_labels_of_one_corner_point_all_find_room() {
        let bounds = Area { x: 0.0, y: 0.0, width: 380.0, height: 320.0 };
        let mut taken = vec![Area::around((380.0, 0.0))];
        for _ in 0..12 {
            let area = place((380.0, 0.0), 340.0, bounds, &taken).unwrap();
            assert!(area.x >= 0.0 && area.x + area.width <= 380.0 && area.y + HEIGHT <= 320.0);
            assert!(taken.iter().all(|other| !other.overlaps(&area)));
            taken.push(area);
        }
    }
}
