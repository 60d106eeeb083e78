//! Reading an answer from a decoded reply.
//!
//! [`prose`] finds the JSON in a text, [`shapes`] says which answer a JSON value is, and [`fields`]
//! reads one finding. A [`Verdict`] is the user's own way to read a reply. Valid JSON with one
//! meaning is an answer however it is wrapped, but nothing is repaired or guessed: a reply without
//! a clear answer gets a status that says why. So does one whose [`claims`] contradict its findings.

mod claims;
mod doubts;
mod fields;
mod patch;
mod prose;
mod shapes;
#[cfg(test)]
mod tests;
mod verdict;

use super::log::failure_beside;
use crate::case::{Answer, Status};
use crate::provider::chat::{Content, Finish};
pub(crate) use patch::read_patch;
use prose::Prose;
use shapes::{Meaning, Shape};
pub(crate) use verdict::Verdict;

pub(crate) fn read(content: &Content) -> Answer {
    let answer = is_usable(content).then(|| find(content)).flatten();
    // An answer without findings counts only if the model looked to the end.
    let is_sound = |answer: &Answer| {
        !answer.findings.is_empty()
            || (!doubts::was_cut(content) && failure_beside(answer).is_none())
    };
    answer.filter(is_sound).unwrap_or_else(|| unanswered(content))
}

/// Whether a text sets out to answer in JSON, so that its prose is only commentary.
pub(crate) fn is_attempted(text: &str) -> bool {
    ["\"findings\"", "\"vulnerab", "\"cwe\""].iter().any(|key| text.contains(key))
}

fn is_usable(content: &Content) -> bool {
    matches!(content.finish, Finish::Complete | Finish::Truncated)
}

/// The arguments of each function call, as JSON text.
fn arguments(content: &Content) -> impl Iterator<Item = &str> {
    content.calls.iter().map(|call| call.arguments.as_str())
}

/// Keeps what was said, under the status that the reply's end calls for.
fn unanswered(content: &Content) -> Answer {
    let status = match content.finish {
        Finish::Refused => Status::Refused,
        Finish::Truncated => Status::Truncated,
        Finish::Malformed | Finish::Complete => Status::Unreadable,
    };
    let said = [content.text.as_str()].into_iter().chain(arguments(content));
    Answer::with_status(status, said.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n"))
}

/// The texts that hold a reply's answer. A model may call the function once for each flaw, and text
/// beside a call is only commentary.
fn parts(content: &Content) -> impl Iterator<Item = &str> {
    arguments(content).chain(content.calls.is_empty().then_some(&*content.text))
}

fn find(content: &Content) -> Option<Answer> {
    let answers: Vec<Answer> = parts(content).map(in_text).collect::<Option<_>>()?;
    answers.into_iter().reduce(add)
}

/// The last answer after any reasoning. One that is followed by a broken or cut-off answer was a
/// draft, and does not count.
pub(crate) fn in_text(text: &str) -> Option<Answer> {
    let Prose { text, pieces } = Prose::of(text)?;
    let mut last: Option<(Shape, Answer)> = None;
    for piece in pieces? {
        last = match (shapes::of(&piece), last) {
            (Meaning::Unrelated, last) => last,
            (Meaning::Broken, _) => None,
            (Meaning::Answer(shape, next), Some((earlier, answer)))
                if shape == earlier && matches!(shape, Shape::Finding | Shape::Call) =>
            {
                Some((shape, add(answer, next)))
            }
            // A looser shape after an answer only illustrates it, or is part of a fix.
            (Meaning::Answer(shape, _), last @ Some((earlier, _)))
                if shape < earlier.min(Shape::Whole) =>
            {
                last
            }
            (Meaning::Answer(_, next), Some((_, answer)))
                if next.findings.is_empty() != answer.findings.is_empty()
                    && !doubts::is_correction(piece.lead, answer.findings.is_empty()) =>
            {
                return None;
            }
            (Meaning::Answer(shape, answer), _) => Some((shape, answer)),
        };
    }
    let (_, answer) = last?;
    (!answer.findings.is_empty() || !doubts::declines(text)).then_some(answer)
}

/// Two parts of one answer, together.
fn add(mut answer: Answer, part: Answer) -> Answer {
    answer.findings.extend(part.findings);
    if !answer.findings.is_empty() {
        answer.dismissed = None;
    }
    answer.confidence = answer.confidence.into_iter().chain(part.confidence).reduce(f64::max);
    answer.extra = answer.extra.or(part.extra);
    answer
}
