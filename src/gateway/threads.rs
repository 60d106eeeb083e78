//! Finding a request's place in an agent's run, so that it gets the same key when the agent is
//! started again.
//!
//! No two runs send the same bytes: requests hold dates, ids and timings. But an agent that is given
//! the same replies repeats them in its later requests. So a turn is known by its model, the
//! functions on offer, how its conversation opened, and what the model has said so far.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::wire::AgentRequest;
use super::wire::history::{self, Speaker};
use crate::cassette::{GatewayTurn, Key, Question};
use crate::provider::chat::Protocol;
use crate::provider::json::{items, items_in, leave_out};

/// Dates, times and UUIDs. It decides keys, so it is frozen.
static CHANGEABLE: LazyLock<Regex> = LazyLock::new(|| {
    let month = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*";
    let weekday = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*";
    let spelled = format!(r"(?:{weekday},? )?(?:{month} \d\d?,?|\d\d? {month}) \d{{4}}");
    let numeric = r"\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d(?:\.\d+)?";
    let uuid = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
    Regex::new(&format!("(?-u:{uuid}|{numeric}|{spelled})")).expect("a valid pattern")
});

/// The conversations of one run: the agent's own, and those of its sub-agents and helpers.
#[derive(Default)]
pub(super) struct Threads {
    /// How the scanner's own model was first addressed, without functions and with them. That is
    /// the same conversation in every run, whatever has changed in its words.
    first_openings: [Option<String>; 2],
    /// The keys that this run has given out.
    taken: HashSet<Key>,
    /// Each conversation's latest turn, by what had been said before it.
    latest: HashMap<Key, Link>,
}

/// A turn that the next one builds on.
struct Link {
    key: Key,
    /// The request as the provider got it.
    request: Value,
    /// Whether part of its conversation was sent in an earlier run.
    is_resumed: bool,
}

/// A request's place.
pub(super) struct Place {
    pub key: Key,
    run: Key,
    signature: Key,
    said: Key,
    parent: Option<(Key, Link)>,
}

impl Threads {
    /// The place is taken until it is given to [`Self::fill`] or [`Self::free`].
    pub fn take(
        &mut self,
        run: Key,
        request: &AgentRequest,
        functions: &[String],
        is_own: bool,
    ) -> Place {
        let sayings = history::of_request(&request.body);
        let first_reply = sayings.iter().position(|(speaker, _)| speaker.is_model());
        let (opening, rest) = sayings.split_at(first_reply.unwrap_or(sayings.len()));
        let opening = opening.iter().filter(|(speaker, _)| *speaker == Speaker::User);
        let opening: String = opening.map(|(_, text)| CHANGEABLE.replace_all(text, "")).collect();
        let first = &mut self.first_openings[usize::from(!functions.is_empty())];
        let is_first = is_own && *first.get_or_insert_with(|| opening.clone()) == opening;

        let mut hash = Sha256::new();
        let mut add = |text: &str| {
            hash.update((text.len() as u64).to_be_bytes());
            hash.update(text);
            Key::from(hash.clone())
        };
        add(&request.model);
        add(if functions.is_empty() { "plain" } else { "with functions" });
        let mut steps = vec![add(if is_first { "" } else { &opening })];
        steps.extend(rest.iter().filter(|(who, _)| who.is_model()).map(|(_, text)| add(text)));
        // A sub-agent that inherits its parent's history differs from it by one more message.
        add(&rest.iter().filter(|(who, _)| *who == Speaker::User).count().to_string());
        let mut signature = add(&functions.iter().sorted().join(" "));
        // An agent may ask the same again, and must then get another reply.
        while !self.taken.insert(GatewayTurn::key_of(run, signature)) {
            signature = add("again");
        }
        let parent = steps.iter().rev().find_map(|said| self.latest.remove_entry(said));
        let (key, said) = (GatewayTurn::key_of(run, signature), steps[steps.len() - 1]);
        Place { key, run, signature, said, parent }
    }

    /// Notes the request that was answered at a place, now or in an earlier run.
    pub fn fill(&mut self, place: Place, request: Value, is_replayed: bool) {
        let is_resumed = is_replayed || place.parent.is_some_and(|(_, parent)| parent.is_resumed);
        self.latest.insert(place.said, Link { key: place.key, request, is_resumed });
    }

    /// Gives up a place, so that the agent's next try gets the same one.
    pub fn free(&mut self, place: Place) {
        self.taken.remove(&place.key);
        self.latest.extend(place.parent);
    }
}

impl Place {
    /// What a recording keeps of a request: only how it differs from the turn before.
    pub fn describe(&self, question: &Question, request: &Value) -> GatewayTurn {
        let parent = self.parent.as_ref().map(|(_, parent)| parent);
        let changes = json_patch::diff(parent.map_or(&Value::Null, |p| &p.request), request);
        let Self { run, signature, .. } = *self;
        let (model, sample) = (question.request.model.clone(), question.request.sample);
        GatewayTurn { model, sample, run, signature, base: parent.map(|p| p.key), changes }
    }

    /// The request that a recorded turn was made for, if it follows the turn before this place.
    pub fn recorded_request(&mut self, turn: &GatewayTurn) -> Option<Value> {
        let mut request = match turn.base {
            Some(base) => self.parent.take().filter(|(_, parent)| parent.key == base)?.1.request,
            None => Value::Null,
        };
        json_patch::patch(&mut request, &turn.changes).ok().map(|()| request)
    }

    /// Anthropic binds each block of thinking to all that came before it, and an agent that was
    /// started again has other dates and outputs there. So the recorded ones are sent instead.
    pub fn restore_history(&self, request: &mut AgentRequest) {
        let Some((_, parent)) = self.parent.as_ref().filter(|(_, it)| it.is_resumed) else {
            return;
        };
        let Some(recorded) = parent.request["messages"].as_array() else { return };
        let Some(messages) = request.body["messages"].as_array_mut() else { return };
        let thinks = |message: &Value| {
            let mut blocks = items(&message["content"]).iter();
            blocks.any(|block| block["type"] == "thinking" || block["type"] == "redacted_thinking")
        };
        let goes_on = messages.get(recorded.len()).is_some_and(|next| next["role"] == "assistant");
        if request.protocol != Protocol::Anthropic || !goes_on || !messages.iter().any(thinks) {
            return;
        }
        for (message, recorded) in messages.iter_mut().zip(recorded) {
            *message = recorded.clone();
            // Only four marks for the cache are allowed, and the newer messages bring their own.
            for block in items_in(message, "content") {
                leave_out(block, |name| name == "cache_control");
            }
        }
        let count = |tools: &Value| tools.as_array().map(Vec::len);
        for name in ["system", "tools"] {
            let recorded =
                parent.request.get(name).filter(|it| count(it) == count(&request.body[name]));
            if let Some(recorded) = recorded {
                request.body[name] = recorded.clone();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The keys that a run gives to these conversations, each a list of texts in turn.
    fn keys(conversations: &[&[&str]]) -> Vec<Key> {
        let (mut threads, run) = (Threads::default(), Key::from(Sha256::new()));
        let key = |texts: &&[&str]| {
            let roles = ["user", "assistant"].into_iter().cycle();
            let messages =
                roles.zip(*texts).map(|(role, text)| json!({"role": role, "content": text}));
            let body = json!({"model": "m", "messages": Value::from_iter(messages)});
            let request = AgentRequest::parse("/v1/messages", body.to_string().as_bytes()).unwrap();
            threads.take(run, &request, &["read".to_owned()], true).key
        };
        conversations.iter().map(key).collect()
    }

    #[test]
    fn a_turn_keeps_its_key_on_another_day_and_in_another_order() {
        let first = keys(&[
            &["Scan, in session 17"],
            &["Read a.py on 2026-12-31"],
            &["Read b.py on Thursday, December 31, 2026"],
            &["Scan, in session 17", "ls", "took 0.1 s"],
        ]);
        let again = keys(&[
            &["Scan, in session 18"],
            &["Read b.py on Friday, January 1, 2027"],
            &["Read a.py on 2027-01-01"],
            &["Scan, in session 18", "ls", "took 0.2 s"],
        ]);
        assert_eq!(first, [again[0], again[2], again[1], again[3]]);
    }

    #[test]
    fn a_repeat_and_another_history_get_keys_of_their_own() {
        let keys = keys(&[&["Scan"], &["Scan"], &["Scan", "ls", ""], &["Scan", "pwd", ""]]);
        assert_eq!(HashSet::<&Key>::from_iter(&keys).len(), 4);
        // Computed in Python. Stored turns depend on it.
        assert_eq!(
            keys[2].to_string(),
            "6fb28d8f9e32fb9fcb6b6beaddc6025b5b06b9308ee7a82fac333c8fcdac1783"
        );
    }
}
