//! Under `task: fix`, each flaw is a target of its own, and safe cases are not asked about.

use std::collections::HashMap;

use super::{Dataset, cells};
use crate::case::{self, Case, Focus, Target};
use crate::error::{Error, Result};
use crate::formats::table::items;

impl Dataset {
    /// Gives each flaw what its row and its twin say of its fix. It must come before any selection,
    /// which may leave the twin out.
    pub fn link_flaws(&mut self) {
        let mut fixed_in = HashMap::<String, Vec<String>>::new();
        for Target { labels, subject, .. } in &self.targets {
            let safe = labels.iter().filter(|label| !label.vulnerable);
            for pair in safe.filter_map(|label| label.pair.clone()) {
                fixed_in.entry(pair).or_default().extend(subject.project_id().map(str::to_owned));
            }
        }
        for Target { labels, subject, .. } in &mut self.targets {
            let own = subject.project_id();
            for label in labels.iter_mut().filter(|label| label.vulnerable) {
                label.interface =
                    cells::cell(&label.free, "interface").map(items).unwrap_or_default();
                let twins = label.pair.as_ref().and_then(|pair| fixed_in.get(pair));
                if let Some([fixed]) = twins.map(Vec::as_slice) {
                    label.fixed_in = Some(fixed.clone()).filter(|fixed| Some(&**fixed) != own);
                }
            }
        }
    }

    pub fn keep_flaws(&mut self) -> Result<()> {
        let flaws = self.cases().into_iter().filter(|case| case.vulnerable);
        let target =
            |it: Case| Target::of_label(it.label.clone(), it.subject().clone(), Focus::Flaw);
        self.targets = case::gather(flaws.map(target));
        if self.targets.is_empty() {
            let problem = "`task: fix` needs a case that is labelled vulnerable, and there is none";
            return Err(Error::input(problem));
        }
        Ok(())
    }
}
