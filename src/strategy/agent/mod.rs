//! The built-in agent: a model that lists, reads and searches a project before it answers.
//!
//! An [`Agent`] adds the loop to a strategy that asks once. [`functions`] holds what the model may
//! call, [`arguments`] reads what it passes, and [`slips`] mends what a server garbled.
//!
//! Every word that this folder sends to a model enters cassette keys, so it is frozen. For the
//! same reason no message quotes a library's error, whose wording an upgrade could change.

mod arguments;
mod functions;
mod slips;
#[cfg(test)]
mod tests;

use super::{OnePrompt, Step, Strategy};
use crate::case::{Answer, Input, Place, Status, Tree};
use crate::error::{Error, Result};
use crate::provider::chat::{Call, CallResult, Content, Edition, Finish, FollowUp, Schema};

pub(crate) const DEFAULT_MAX_TURNS: u32 = 30;
/// How many calls of one reply are run. With the limit on a result, it bounds a turn.
const MOST_CALLS: usize = 32;

const ANSWER_NOW: &str = "You have no calls left. Give your final answer now, from what you have \
                          seen, in the form that was asked for.";
const CALL_AGAIN: &str = "Neither a function call nor an answer arrived. Make the call again, or \
                          give your final answer in the form that was asked for.";
/// How often in a row a model is asked again for a call that was lost.
const MOST_REMINDERS: usize = 2;
/// This one is for the user, in place of a reply.
const OUT_OF_TURNS: &str = "It still called functions in its last turn, and gave no answer.";

pub(crate) struct Agent {
    /// Gives the first prompt, and reads the last reply as if it were the only one.
    pub once: OnePrompt,
    pub max_turns: usize,
}

impl Strategy for Agent {
    fn next(&self, input: Input<'_>, replies: &[Content]) -> Result<Step> {
        let tree = input.tree().ok_or_else(|| Error::input("an agent needs a project's files"))?;
        let Some(reply) = replies.last() else { return self.once.next(input, &[]) };
        // A first prompt that is too long was refused, as it would be under any strategy.
        if reply.is_too_long && replies.len() > 1 {
            return Ok(Step::Done(Answer::with_status(Status::Truncated, &reply.text)));
        }
        // Some models call the answer's schema as if it were a function.
        let answer_name = &self.once.prompt.schema.name;
        let is_answer = |call: &Call| {
            call.name == *answer_name
                || (reply.edition == Edition::Second
                    && slips::plain_name(&call.name) == answer_name)
        };
        let wants_more = reply.finish == Finish::Complete && !reply.calls.iter().all(is_answer);
        let has_turn_left = replies.len() < self.max_turns;
        let closing = (replies.len() + 1 == self.max_turns).then(|| ANSWER_NOW.to_owned());
        if wants_more && has_turn_left {
            let (results, shown) = run_calls(tree, &reply.calls, reply.edition);
            return Ok(Step::Continue(FollowUp { closing, reminder: None, results }, shown));
        }

        // A server may ignore the ban on calls. Such a call must not hide an answer beside it.
        let mut last = reply.clone();
        last.calls.retain(is_answer);
        if wants_more && last.calls.is_empty() && last.text.trim().is_empty() {
            return Ok(Step::Done(Answer::with_status(Status::Unreadable, OUT_OF_TURNS)));
        }
        let answer = self.once.prompt.read(&last);
        let lost = replies.iter().rev().take_while(|reply| slips::has_lost_call(reply)).count();
        let may_remind = reply.edition == Edition::Second && has_turn_left;
        if answer.status == Status::Unreadable && may_remind && (1..=MOST_REMINDERS).contains(&lost)
        {
            let reminder = closing.is_none().then(|| CALL_AGAIN.to_owned());
            let follow_up = FollowUp { closing, reminder, results: Vec::new() };
            return Ok(Step::Continue(follow_up, Vec::new()));
        }
        Ok(Step::Done(answer))
    }

    fn functions(&self) -> &[Schema] {
        &*functions::SCHEMAS
    }
}

/// A result for every call, since vendors refuse a history that leaves one out, and the places
/// that the results show.
fn run_calls(tree: &Tree, calls: &[Call], edition: Edition) -> (Vec<CallResult>, Vec<Place>) {
    let mut shown = Vec::new();
    let results = calls.iter().enumerate().map(|(index, call)| {
        let (call, unknown) = match edition {
            Edition::First => (call.clone(), Vec::new()),
            Edition::Second => slips::mend(call),
        };
        let outcome = if index >= MOST_CALLS {
            Err(format!("only {MOST_CALLS} calls are run at a time. Make this one again."))
        } else {
            functions::run(tree, &call)
        };
        let mut result = match outcome {
            Ok(excerpt) => {
                shown.extend(excerpt.places);
                CallResult { text: excerpt.text, is_error: false }
            }
            Err(problem) => CallResult { text: format!("Error: {problem}"), is_error: true },
        };
        if !unknown.is_empty() {
            let names = unknown.join(", ");
            result.text +=
                &format!("\n[Ignored, since {} has no such argument: {names:.200}]", call.name);
        }
        result
    });
    (results.collect(), shown)
}
