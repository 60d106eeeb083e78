//! Reading an answer from a decoded reply. Nothing is repaired or guessed: a reply without a
//! clear answer gets a status that says why.

mod object;
mod prose;
#[cfg(test)]
mod tests;

use crate::case::{Answer, Status};
use crate::provider::chat::{Content, Finish};

pub(crate) fn read(content: &Content) -> Answer {
    let (answer, otherwise) = match content.finish {
        Finish::Refused => (None, Status::Refused),
        Finish::Malformed => (None, Status::Unreadable),
        Finish::Truncated => (find(content), Status::Truncated),
        Finish::Complete => (find(content), Status::Unreadable),
    };
    answer.unwrap_or_else(|| {
        let calls = content.calls.iter().map(|call| &call.arguments);
        let said = [&content.text].into_iter().chain(calls).filter(|part| !part.is_empty());
        Answer::with_status(otherwise, said.cloned().collect::<Vec<_>>().join("\n"))
    })
}

/// A model may call the function once for each flaw. Text beside a call is only commentary.
fn find(content: &Content) -> Option<Answer> {
    let Some((first, more)) = content.calls.split_first() else {
        return prose::last_answer(&content.text);
    };
    let mut answer = prose::last_answer(&first.arguments)?;
    for call in more {
        answer.findings.extend(prose::last_answer(&call.arguments)?.findings);
    }
    if !answer.findings.is_empty() {
        answer.dismissed = None;
    }
    Some(answer)
}
