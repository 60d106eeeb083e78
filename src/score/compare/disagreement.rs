//! The cases on which two scanners differ, listed only when they are written out.
//!
//! Thirty scanners make 1,305 comparisons, whose lists of ids would outweigh all the answers.

use std::cmp::Ordering;
use std::sync::Arc;

use serde::ser::{Serialize, SerializeMap, Serializer};

#[derive(Debug, Clone, Default)]
pub(crate) struct Disagreement {
    /// Every case's id.
    pub ids: Arc<[String]>,
    /// For each of the two scanners and each case, the share of its answers that are right. NaN
    /// where it has none.
    pub right: [Arc<[f32]>; 2],
}

impl Disagreement {
    /// The cases where the first scanner is right more often (`Greater`), or less often.
    pub fn cases(&self, order: Ordering) -> impl Iterator<Item = &str> {
        let [a, b] = &self.right;
        let all = self.ids.iter().zip(a.iter().zip(b.iter()));
        all.filter(move |(_, (a, b))| a.partial_cmp(b) == Some(order)).map(|(id, _)| id.as_str())
    }
}

impl Serialize for Disagreement {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(2))?;
        map.serialize_entry("only_a_cases", &Vec::from_iter(self.cases(Ordering::Greater)))?;
        map.serialize_entry("only_b_cases", &Vec::from_iter(self.cases(Ordering::Less)))?;
        map.end()
    }
}
