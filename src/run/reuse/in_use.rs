//! The recordings that the configs of one folder of cassettes use. `prune` keeps these.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use itertools::iproduct;
use jiff::Timestamp;

use crate::case::Status;
use crate::cassette::{Cassette, Fingerprint, Key, Recording};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::run::driver::{Conversation, Position};
use crate::run::model::{Model, run_key};
use crate::run::{Eval, Plan};

#[derive(Default)]
pub(crate) struct InUse {
    /// The other configs that share the folder.
    pub sharers: Vec<PathBuf>,
    /// The id of each model that some config names.
    models: HashSet<String>,
    /// Each recording with the status of the conversation that it ends, or `None` if the
    /// conversation goes on after it.
    recordings: HashMap<(Key, Option<Fingerprint>), Option<Status>>,
    /// The key and time of each recording that ends a conversation.
    endings: HashSet<(Key, Timestamp)>,
}

impl InUse {
    /// Replays the config, and every other one that shares its folder.
    pub fn by(eval: Eval) -> Result<Self> {
        let mut in_use = Self { sharers: eval.config.sharers()?, ..Self::default() };
        in_use.add_config(eval)?;
        for path in in_use.sharers.clone() {
            Eval::load(&path).and_then(|eval| in_use.add_config(eval)).map_err(|error| {
                let path = path.display();
                error.about(format!("{path} shares the cassettes, so prune must know what it uses"))
            })?;
        }
        Ok(in_use)
    }

    /// Whether some config names the model that made a recording.
    pub fn names_model_of(&self, recording: &Recording) -> bool {
        self.models.contains(&recording.model_id())
    }

    pub fn has(&self, recording: &Recording) -> bool {
        self.recordings.contains_key(&recording.identity())
    }

    /// The status of the conversation that a recording ends, if it is used and ends one.
    pub fn ending(&self, recording: &Recording) -> Option<Status> {
        self.recordings.get(&recording.identity()).copied().flatten()
    }

    /// Whether a conversation ends with this very recording, and not with an earlier one of its key.
    pub fn ends_with(&self, recording: &Recording) -> bool {
        self.endings.contains(&(recording.key, recording.time))
    }

    fn add_config(&mut self, mut eval: Eval) -> Result<()> {
        // What `where` leaves out today is scored again when it is lifted.
        eval.config.filter = None;
        let quiet = Progress::new(false);
        self.add_plan(&Plan::new(&eval, &quiet)?)?;
        // Recordings made under earlier defaults stay until the config sets `view` and `reveal`.
        // If those defaults give no plan, nothing was recorded under them.
        let released = eval.config.dataset.as_released().map(|dataset| eval.with_dataset(dataset));
        let plan = released.as_ref().and_then(|eval| Plan::new(eval, &quiet).ok());
        plan.map_or(Ok(()), |plan| self.add_plan(&plan))
    }

    fn add_plan(&mut self, plan: &Plan<'_>) -> Result<()> {
        if let Some(id) = plan.run.settings.unfetched.first() {
            let problem = "cannot be fetched, so it is not known which recordings it uses";
            return Err(Error::stopped(format!("project {id:?} {problem}")));
        }
        if let Some(round) = plan.judges_round()? {
            self.add_plan(&round)?;
        }
        for model in &plan.models {
            self.models.insert(model.config.id.clone());
            let (coverage, conversations): (_, Vec<_>) =
                plan.drive(model, model.cassette(), steps)?;
            let mut steps: Vec<_> = conversations.into_iter().flatten().collect();
            if model.upstream.is_some() {
                let logged: HashSet<Key> = steps.iter().map(|(key, _)| *key).collect();
                let turns = gateway_turns(plan, model, &coverage.cassette)?.into_iter();
                steps.extend(turns.filter(|key| !logged.contains(key)).map(|key| (key, None)));
            }
            for (key, status) in steps {
                let fingerprint =
                    coverage.cassette.origin(&key).and_then(|o| o.fingerprint.clone());
                self.endings.extend(status.and(coverage.cassette.time(&key)).map(|at| (key, at)));
                // Scanners may share a recording and read it differently. One that needs it wins.
                let known = self.recordings.entry((key, fingerprint)).or_insert(status);
                if status.is_none_or(|status| status == Status::Answered) {
                    *known = status;
                }
            }
        }
        Ok(())
    }
}

/// A conversation's keys. The last has the status with which it ends.
fn steps(conversation: Conversation<'_>) -> Vec<(Key, Option<Status>)> {
    let mut steps: Vec<_> = conversation.keys.iter().map(|key| (*key, None)).collect();
    let turns = conversation.log.map(|log| log.turns).unwrap_or_default();
    if let (Position::Ended(answer), Some(last)) = (conversation.position, steps.last_mut()) {
        last.1 = Some(answer.status);
        // Behind the gateway, the same last turn would only lead to the same answer again.
        let last_turn = turns.iter().rfind(|turn| turn.model.is_none());
        steps.extend(last_turn.map(|turn| (turn.key, Some(answer.status))));
    }
    steps
}

/// The turns of all of a model's runs. Those of a run that was not finished are paid for too.
fn gateway_turns(plan: &Plan<'_>, model: &Model, cassette: &Cassette) -> Result<Vec<Key>> {
    let mut runs = HashSet::new();
    for (target, sample) in iproduct!(&plan.run.targets, 1..=plan.eval.config.samples) {
        runs.extend(model.first_question(target, sample)?.as_ref().map(run_key));
    }
    let mut turns = Vec::new();
    for key in cassette.keys() {
        let run = cassette.recording(key)?.and_then(|it| Some(it.gateway_turn()?.run));
        turns.extend(run.filter(|run| runs.contains(run)).map(|_| *key));
    }
    Ok(turns)
}
