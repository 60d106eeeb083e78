//! How a model is asked, and how its replies are understood.
//!
//! A [`Strategy`] looks at an input and the replies so far, and gives the next [`Step`]. It does
//! no I/O, so recording, replaying, estimating and pruning all take the same steps.
//! [`OnePrompt`] renders a [`prompt::Prompt`] and reads the one reply as an `Answer`.
//! An [`agent::Agent`] lets the model call functions between that prompt and its answer.
//! A [`workspace::Workspace`] gives that prompt to a command, with a copy of the code.

pub(crate) mod agent;
pub(crate) mod prompt;
pub(crate) mod workspace;

use std::sync::Arc;

use crate::case::cwe::Weaknesses;
use crate::case::{Answer, Input, Place, Tree};
use crate::error::Result;
use crate::provider::chat::{Content, FollowUp, Message, Schema};
use prompt::Prompt;

pub(crate) trait Strategy: Send + Sync {
    /// The same input and replies must always give the same step, or a replay would miss.
    fn next(&self, input: Input<'_>, replies: &[Content]) -> Result<Step>;

    /// The functions that the model may call. If there are any, the input's tree enters the key.
    fn functions(&self) -> &[Schema] {
        &[]
    }

    /// The files that the provider is handed a copy of. They enter the key.
    fn copies(&self, _input: Input<'_>) -> Option<Arc<Tree>> {
        None
    }
}

pub(crate) enum Step {
    /// Open the conversation with these messages.
    Ask(Vec<Message>),
    /// Go on after the last reply. The follow-up shows the model these places in the code.
    Continue(FollowUp, Vec<Place>),
    Done(Answer),
}

/// One question, and its reply is the answer.
pub(crate) struct OnePrompt {
    pub prompt: Arc<Prompt>,
    pub weaknesses: Arc<Weaknesses>,
}

impl Strategy for OnePrompt {
    fn next(&self, input: Input<'_>, replies: &[Content]) -> Result<Step> {
        if let Some(reply) = replies.first() {
            return Ok(Step::Done(self.prompt.read(reply)));
        }
        match self.prompt.refusal(input) {
            Some(refusal) => Ok(Step::Done(refusal)),
            None => self.prompt.render(input, &self.weaknesses).map(Step::Ask),
        }
    }
}
