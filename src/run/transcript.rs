//! A conversation, as people read it.

use serde::Serialize;

use super::driver::Conversation;
use crate::provider::chat::{Message, Role};

/// One thing that was said.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Entry {
    pub speaker: Speaker,
    /// The request that it belongs to, counted from 1. A result belongs with its call.
    pub turn: usize,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Speaker {
    System,
    User,
    Assistant,
    /// The model calls a function: its name, a space, and its arguments.
    Call,
    /// What the call before it gave back.
    Result,
}

/// The prompt, then each recorded turn.
pub(super) fn of(prompt: Vec<Message>, conversation: Conversation<'_>) -> Vec<Entry> {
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
    for ((turn, content), number) in
        conversation.turns.into_iter().zip(conversation.contents).zip(1..)
    {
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
        if let Some(closing) = turn.follow_up.closing {
            say(Speaker::User, number + 1, closing);
        }
    }
    entries
}
