//! What a report says of an agent's runs: whether they were sealed, and what the gateway did.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Model;
use crate::cassette::{Cassette, Key};
use crate::error::Result;
use crate::gateway::Log;
use crate::note::{Note, NoteCode};
use crate::text::count;

impl Model {
    /// `runs` are the keys of its recordings that were used.
    pub(in crate::run) fn notes_on_sealing(
        &self,
        cassette: &Cassette,
        runs: &[Key],
    ) -> Result<Vec<Note>> {
        if runs.is_empty() || !self.is_agent_command() {
            return Ok(Vec::new());
        }
        let mut notes = Vec::new();
        if self.descriptor.as_ref().is_some_and(|descriptor| descriptor.network) {
            let text = "It was not sealed: it had the network, so it could have looked answers up.";
            notes.push(NoteCode::NotSealed.note(text));
        } else if self.upstream.as_ref().is_some_and(|upstream| !upstream.is_sealed) {
            let text = "It was not sealed or isolated (`isolate: false`), so it could have read the labels.";
            notes.push(NoteCode::NotIsolated.note(text));
        }
        if self.upstream.is_some() {
            let replies = runs.iter().filter_map(|key| cassette.reply(key).transpose());
            let logs: Vec<Log> = replies.filter_map_ok(|reply| Log::of(&reply)).try_collect()?;
            notes.extend(of_logs(&logs));
        }
        Ok(notes)
    }
}

fn of_logs(logs: &[Log]) -> Vec<Note> {
    let mean =
        |part: fn(&Log) -> f64| logs.iter().map(part).sum::<f64>() / logs.len().max(1) as f64;
    let (turns, seconds) = (mean(|log| log.turns.len() as f64), mean(|log| log.seconds));
    let how = if logs.iter().all(|log| log.is_sealed) { "sealed" } else { "through the gateway" };
    let mut text = format!("It ran {how}, on average for {turns:.0} turns and {seconds:.0} s.");
    if let Some(client) = logs.iter().find_map(|log| log.client.as_ref()) {
        text += &format!(" Its program was {client}.");
    }
    let turns = logs.iter().flat_map(|log| &log.turns);
    for (words, list) in [
        ("It also asked", listed(turns.filter_map(|turn| Some((turn.model.as_ref()?, &1))))),
        ("The gateway took out", listed(logs.iter().flat_map(|log| &log.removed))),
        ("The gateway refused", listed(logs.iter().flat_map(|log| &log.refused))),
    ] {
        if !list.is_empty() {
            text += &format!(" {words} {list}.");
        }
    }
    let mut notes = vec![NoteCode::Gateway.note(text)];
    let silent = logs.iter().filter(|log| log.turns.is_empty()).count();
    if silent > 0 {
        notes.push(NoteCode::ModelHindered.note(format!(
            "In {} it got no reply from a model; check that its descriptor passes on {{gateway}}.",
            count(silent, "run")
        )));
    }
    notes
}

/// As in `a (2), b (1)`.
fn listed<'a>(counts: impl Iterator<Item = (&'a String, &'a u64)>) -> String {
    let mut sums: BTreeMap<&String, u64> = BTreeMap::new();
    counts.for_each(|(name, count)| *sums.entry(name).or_default() += count);
    sums.iter().map(|(name, sum)| format!("{name} ({sum})")).join(", ")
}
