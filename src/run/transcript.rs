//! A conversation, as people read it.

use itertools::izip;

use super::driver::Conversation;
use crate::cassette::Cassette;
pub(crate) use crate::gateway::Speaker;
use crate::provider::chat::{Message, Role};

/// One thing that was said.
pub(crate) struct Entry {
    pub speaker: Speaker,
    /// The request that it belongs to, counted from 1. A result belongs with its call.
    pub turn: usize,
    pub text: String,
}

/// The prompt, then each recorded turn.
pub(super) fn of(
    prompt: Vec<Message>,
    conversation: Conversation<'_>,
    cassette: &Cassette,
) -> Vec<Entry> {
    let seen = conversation.log.as_ref().and_then(|log| log.transcript(cassette).ok());
    if let Some(seen) = seen.filter(|seen| !seen.is_empty()) {
        let entry = |(turn, speaker, text)| Entry { speaker, turn, text };
        return seen.into_iter().map(entry).collect();
    }
    let mut entries = Vec::new();
    let mut say = |speaker, turn, text| entries.push(Entry { speaker, turn, text });
    for message in prompt {
        let speaker = match message.role {
            Role::System => Speaker::System,
            Role::User => Speaker::User,
            Role::Assistant => Speaker::Assistant,
        };
        say(speaker, 1, message.content);
    }
    for (number, turn, content) in izip!(1.., conversation.turns, conversation.contents) {
        if !content.text.trim().is_empty() {
            say(Speaker::Assistant, number, content.text);
        }
        let mut results = turn.follow_up.results.into_iter();
        for call in content.calls {
            say(Speaker::Call, number, format!("{} {}", call.name, call.arguments));
            if let Some(result) = results.next() {
                say(Speaker::Result, number, result.text);
            }
        }
        if let Some(words) = turn.follow_up.closing.or(turn.follow_up.reminder) {
            say(Speaker::User, number + 1, words);
        }
    }
    entries
}
