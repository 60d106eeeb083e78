//! Recordings that miss only because a default has changed since they were made.
//!
//! Earlier releases showed the code `raw`, and withheld no file. To learn whether that is why a
//! recording misses, the run is planned again with those settings.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::cassette::Key;
use crate::cassette::pending::PendingBatch;
use crate::config::DatasetConfig;
use crate::progress::Progress;
use crate::run::Plan;
use crate::run::driver::{Coverage, Miss};
use crate::run::model::Model;
use crate::text::count;

/// A key of `dataset` whose default has changed.
struct Change {
    /// What the new default does.
    cause: &'static str,
    /// The setting that gives the earlier requests, and the one that chooses the new ones.
    earlier: &'static str,
    current: &'static str,
    /// Takes the key back out of the earlier settings, by copying it from the config's own.
    leave_out: fn(&mut DatasetConfig, &DatasetConfig),
}

const CHANGES: [Change; 2] = [
    Change {
        cause: "the default view is now `stripped`",
        earlier: "`view: raw`",
        current: "`view: stripped`",
        leave_out: |earlier, own| earlier.view = own.view,
    },
    Change {
        cause: "credentials and ignored files are now withheld",
        earlier: "`reveal: \"*\"` (which shows those files to every model)",
        current: "`reveal: []`",
        leave_out: |earlier, own| earlier.reveal.clone_from(&own.reveal),
    },
];

impl Plan<'_> {
    /// Says which settings bring back recordings that a new default makes miss, if there are any.
    pub(in crate::run) fn missed_by_default(
        &self,
        model: &Model,
        Coverage { cassette, visited, misses, .. }: &Coverage,
    ) -> Option<String> {
        if misses.is_empty() {
            return None;
        }
        // A batch that is under way is paid for too. Recording reports one that cannot be read.
        let pending = PendingBatch::keys(&model.folder).unwrap_or_default();
        let used: HashSet<_> = visited.iter().collect();
        if pending.is_empty() && cassette.origins().count() == used.len() {
            return None;
        }
        let found_with = |dataset: &DatasetConfig| {
            let (mut eval, quiet) = (self.eval.with_dataset(dataset.clone()), Progress::new(false));
            eval.options.models = vec![model.name.clone()];
            // What cannot be planned under these settings was not recorded under them.
            let Ok(plan) = Plan::new(&eval, &quiet) else { return 0 };
            let Some(then) = plan.models.iter().find(|m| m.name == model.name) else { return 0 };
            let keys: HashMap<_, _> =
                then.first_keys.iter().enumerate().map(|(at, keys)| (plan.id(at), keys)).collect();
            let is_found = |miss: &&Miss| {
                let sample = miss.sample as usize - 1;
                let then = keys.get(self.id(miss.target)).and_then(|keys| keys.get(sample));
                let is_paid_for = |key: &&Key| cassette.has(key) || pending.contains(key);
                let now = &model.first_keys[miss.target][sample];
                !is_paid_for(&now) && then.as_ref().is_some_and(is_paid_for)
            };
            misses.iter().filter(is_found).count()
        };
        let own = &self.eval.config.dataset;
        let mut earlier = own.as_released()?;
        let found = Some(found_with(&earlier)).filter(|found| *found > 0)?;
        // Only a setting that brings something back is named.
        let is_needed = |change: &&Change| {
            let mut without = earlier.clone();
            (change.leave_out)(&mut without, own);
            let is_needed = found_with(&without) < found;
            if !is_needed {
                earlier = without;
            }
            is_needed
        };
        let needed: Vec<&Change> = CHANGES.iter().filter(is_needed).collect();
        let all =
            |part: fn(&Change) -> &'static str| needed.iter().copied().map(part).join(" and ");
        Some(format!(
            "{} has {} that this config misses only because {}. To use what is recorded, set {} \
             under `dataset`. To pay for new answers, set {}.",
            model.name,
            count(found, "recording"),
            all(|change| change.cause),
            all(|change| change.earlier),
            all(|change| change.current),
        ))
    }
}
