//! Recordings that miss only because `prune` has set them aside.

use crate::case::Status;
use crate::error::Result;
use crate::run::Plan;
use crate::run::driver::{Conversation, Coverage, Position};
use crate::run::model::Model;
use crate::text::count;

impl Plan<'_> {
    /// Says how to bring back the pruned recordings that the run lacks, if there are any.
    pub(in crate::run) fn missed_by_pruning(
        &self,
        model: &Model,
        Coverage { cassette, misses, .. }: &Coverage,
    ) -> Result<Option<String>> {
        if misses.is_empty() {
            return Ok(None);
        }
        let root = self.eval.config.cassettes();
        let Some(restored) = cassette.as_restored(&root)? else { return Ok(None) };
        let mut found = 0;
        for miss in misses.iter().filter(|miss| restored.has(&miss.key)) {
            let resumed =
                Conversation::resume(model, &restored, &self.run.targets, miss.target, miss.sample);
            // `prune --unanswered` sets a reply aside so that it is asked for again.
            found += usize::from(match resumed?.position {
                Position::Ended(answer) => answer.status == Status::Answered,
                Position::Awaits(_) => true,
            });
        }
        Ok((found > 0).then(|| {
            format!(
                "{} lacks {} that prune set aside. Run `vulneval cassettes restore`, or set a new \
                 `revision` to pay for new answers.",
                model.name,
                count(found, "recording"),
            )
        }))
    }
}
