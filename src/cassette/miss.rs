//! Why a request has no recording.

use std::collections::HashSet;

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::Value;

use super::{Cassette, Entry, Key, Question, Recording};
use crate::case::Input;
use crate::error::Result;
use crate::provider::chat::{Message, Request};

impl Cassette {
    /// A recording whose key was damaged would look like a miss and be paid for again, so the
    /// unused recordings of the cases that lack one are held against their keys.
    pub fn rule_out_damage(&self, lacking: &HashSet<&str>, used: &HashSet<Key>) -> Result<()> {
        let mut suspects: Vec<&Entry> = (self.index.iter())
            .filter(|(key, entry)| !used.contains(key) && lacking.contains(entry.case.as_str()))
            .map(|(_, entry)| entry)
            .collect();
        suspects.sort_by_key(|entry| entry.seniority());
        suspects.par_iter().find_map_first(|entry| entry.recording().err()).map_or(Ok(()), Err)
    }

    /// How a question about a case differs from the closest recording of that case.
    pub fn explain_miss(&self, case: &str, input: Input<'_>, wanted: &Question) -> Result<String> {
        if let Some(changed) = self.outdated.get(&wanted.key()) {
            return Ok(format!("{changed} has changed since it was recorded"));
        }
        if !wanted.request.turns.is_empty() {
            return self.explain_later_miss(case, wanted);
        }
        let recorded = self.recordings_of(case).filter_map_ok(|recording| recording.question());
        let found = recorded.map_ok(|recorded| differences(&recorded, wanted, input));
        let closest = found.process_results(|found| found.min_by_key(Vec::len))?;
        Ok(match closest {
            Some(found) if found.is_empty() && !wanted.request.extra.is_empty() => {
                "the closest recording was made with another secret in `extra`".to_owned()
            }
            Some(found) => format!("the closest recording differs in {}", found.join(" and ")),
            None if self.index.is_empty() => {
                format!("{} holds no recordings", self.folder.display())
            }
            None if self.recordings_of(case).next().is_some() => {
                "its run was not finished; --record goes on from the turns that it has".to_owned()
            }
            None => "that case has never been recorded with this model".to_owned(),
        })
    }

    /// Why a conversation that has begun goes no further.
    fn explain_later_miss(&self, case: &str, wanted: &Question) -> Result<String> {
        let mut before = wanted.clone();
        let last = before.request.turns.pop().expect("a later question has a turn");
        let (parent, reply) = (before.key(), Key::of_reply(&last.reply));
        let mut why = "";
        for recording in self.recordings_of(case) {
            let recording = recording?;
            let link = recording.later_turn().map(|later| &later.link);
            let Some(link) = link.filter(|link| link.parent == parent) else { continue };
            if link.parent_reply != reply {
                why = "; the later turns in the cassette follow another reply, as after a merge";
            } else if link.follow_up.closing != last.follow_up.closing {
                why = "; the next turn was recorded under another `max_turns`";
                break;
            }
        }
        Ok(format!("the conversation is recorded up to turn {}{why}", wanted.request.turns.len()))
    }

    /// Oldest first.
    fn recordings_of(&self, case: &str) -> impl Iterator<Item = Result<Recording>> {
        let entries = self.index.values().filter(|entry| *entry.case == case);
        entries.sorted_by_key(|entry| entry.seniority()).map(Entry::recording)
    }
}

/// What has changed since a question was recorded, in words for the user.
fn differences(recorded: &Question, wanted: &Question, input: Input<'_>) -> Vec<String> {
    let mut found = changed_settings(recorded, wanted);
    let (then, now) = (&recorded.request, &wanted.request);
    match input {
        Input::File(file) => found.extend(changes_for_file(then, now, file.source)),
        Input::Alert(_) if then.messages != now.messages => {
            found.push("the prompt, the alert or its code".to_owned());
        }
        _ => found.extend(change_for_project(then, now)),
    }
    found
}

fn changed_settings(recorded: &Question, wanted: &Question) -> Vec<String> {
    let settings = |question: &Question| {
        let mut settings = question.parameters();
        settings.insert("model".to_owned(), question.request.model.clone().into());
        settings.insert("sample".to_owned(), question.request.sample.into());
        settings
    };
    let (then, now) = (settings(recorded), settings(wanted));
    let shown = |value: Option<&Value>| value.map_or("unset".to_owned(), Value::to_string);
    (then.keys().chain(now.keys().filter(|k| !then.contains_key(*k))))
        .map(|name| (name, then.get(name), now.get(name)))
        .filter(|(_, then, now)| then != now)
        .map(|(name, then, now)| format!("{name} (recorded: {}, now: {})", shown(then), shown(now)))
        .collect()
}

fn change_for_project(then: &Request, now: &Request) -> Option<String> {
    const FILES: &str =
        "the project's files (one was edited, added or removed, or `hide` or `view` changed)";
    let (text_differs, schema_differs) = (then.messages != now.messages, then.schema != now.schema);
    // A prompt may show the files, so its text says something only if they are the same.
    match (&then.tree, &now.tree) {
        (Some(then), Some(now)) if then != now => Some(FILES.to_owned()),
        (Some(_), None) | (None, Some(_)) => Some("the strategy".to_owned()),
        (None, None) if text_differs && !schema_differs => Some(format!("the prompt or {FILES}")),
        _ => (text_differs || schema_differs).then(|| "the prompt".to_owned()),
    }
}

fn changes_for_file(then: &Request, now: &Request, source: &str) -> Vec<String> {
    let (text_differs, schema_differs) = (then.messages != now.messages, then.schema != now.schema);
    let joined = |messages: &[Message]| messages.iter().map(|m| &*m.content).collect::<String>();
    let (then, now) = (joined(&then.messages), joined(&now.messages));
    let same_source = then.contains(source.trim_end());
    let same_frame = now.split_once(source.trim_end()).is_some_and(|(before, after)| {
        then.starts_with(before) && then.ends_with(after.trim_start())
    });
    let mut found = Vec::new();
    // `same_frame` means that the text around the source is unchanged. That is always so for a
    // prompt that is only the source, so the schema is compared too.
    if text_differs && (!same_source || (same_frame && !schema_differs)) {
        found.push("the source (the file, `view` or `context`)".to_owned());
    }
    if (text_differs && !same_frame) || schema_differs {
        found.push("the prompt".to_owned());
    }
    found
}
