//! What the gateway saw of a finished run. It is stored in the run's reply, beside the answer.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::wire::history::{self, Speaker};
use crate::cassette::{Cassette, Key};
use crate::error::Result;
use crate::provider::Bill;
use crate::provider::chat::{Reply, Usage};
use crate::text::{one_line, shorten};

/// The field of a reply's body that holds its log.
const FIELD: &str = "gateway";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Log {
    /// Whether the gateway was the only thing that the agent could reach.
    pub is_sealed: bool,
    /// The program's name and version, as its requests gave them.
    pub client: Option<String>,
    /// How long the run took, plus the recorded time of each turn that was replayed.
    pub seconds: f64,
    /// By kind, the hosted tools that were taken out of requests.
    pub removed: BTreeMap<String, u64>,
    /// By cause, the requests that were not passed on.
    pub refused: BTreeMap<String, u64>,
    /// In the order in which they ended.
    pub turns: Vec<LogEntry>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct LogEntry {
    pub key: Key,
    /// `None` for the scanner's own model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// With its cost, where the model has a price. `None` if the provider did not state it.
    pub usage: Option<Usage>,
}

impl Log {
    pub fn of(reply: &Reply) -> Option<Self> {
        let mut log = Self::deserialize(reply.body.get(FIELD)?).ok()?;
        // A config's price may depend on the day and the region.
        let usages = log.turns.iter_mut().filter_map(|turn| turn.usage.as_mut());
        usages.for_each(|usage| usage.terms.occasion = reply.occasion);
        Some(log)
    }

    /// Gives each turn the terms on which it was served, such as its tier. A log stores only the
    /// tokens, so they come from the turn's own recording.
    pub fn with_terms(mut self, cassette: &Cassette) -> Result<Self> {
        for LogEntry { key, usage, .. } in &mut self.turns {
            if let Some(usage) = usage
                && let Some(Bill::Stated(served)) = cassette.reply(key)?.as_ref().map(Bill::of)
            {
                usage.terms = served.terms;
            }
        }
        Ok(self)
    }

    /// Puts the log into a run's reply, in place of the usage and version that the agent printed.
    pub(super) fn attach(&self, reply: &mut Reply) {
        let Some(body) = reply.body.as_object_mut() else { return };
        body.shift_remove("usage");
        body.insert("model".to_owned(), self.client.clone().into());
        body.insert(FIELD.to_owned(), serde_json::json!(self));
    }

    /// Each turn's new messages and its reply, with the turn's number. It ends early where a turn
    /// has been deleted.
    pub fn transcript(&self, cassette: &Cassette) -> Result<Vec<(usize, Speaker, String)>> {
        let (mut entries, mut requests) = (Vec::new(), HashMap::<Key, Value>::new());
        for (entry, number) in self.turns.iter().zip(1..) {
            let Some(recording) = cassette.recording(&entry.key)? else { break };
            let Some(turn) = recording.gateway_turn() else { break };
            let mut request = turn.base.and_then(|base| requests.remove(&base)).unwrap_or_default();
            let known = history::of_request(&request).len();
            if json_patch::patch(&mut request, &turn.changes).is_err() {
                break;
            }
            // The model's own words are taken from its replies.
            let new = history::of_request(&request).into_iter().skip(known);
            let new = new.filter(|(speaker, _)| !speaker.is_model());
            for (speaker, text) in new.chain(history::of_reply(&recording.reply)) {
                // A result belongs with its call.
                let number = if speaker == Speaker::Result { number - 1 } else { number };
                entries.push((number.max(1), speaker, text.into_owned()));
            }
            requests.insert(entry.key, request);
        }
        Ok(entries)
    }
}

/// Counts one more of a kind. The agent chooses these names, so their length and number are limited.
pub(super) fn tally(counts: &mut BTreeMap<String, u64>, kind: &str) {
    let kind = one_line(&shorten(kind, 80));
    let has_room = counts.len() < 16 || counts.contains_key(&kind);
    *counts.entry(if has_room { kind } else { "others".to_owned() }).or_default() += 1;
}
