//! Reading a verdict from a decoded reply. Nothing is repaired or guessed: a reply without a
//! clear verdict gets a status that says why.

mod prose;
#[cfg(test)]
mod tests;
mod verdict;

use crate::chat::{Content, Finish};
use crate::scan::{Answer, Status};

pub(crate) fn read(content: &Content) -> Answer {
    let (verdict, otherwise) = match content.finish {
        Finish::Refused => (None, Status::Refused),
        Finish::Malformed => (None, Status::Unreadable),
        Finish::Truncated => (find(content), Status::Truncated),
        Finish::Complete => (find(content), Status::Unreadable),
    };
    verdict.unwrap_or_else(|| {
        let said =
            [&content.text].into_iter().chain(&content.calls).filter(|part| !part.is_empty());
        Answer::without_verdict(otherwise, said.cloned().collect::<Vec<_>>().join("\n"))
    })
}

/// A model may call the function once for each flaw. Text beside a call is only commentary.
fn find(content: &Content) -> Option<Answer> {
    let Some((first, more)) = content.calls.split_first() else {
        return prose::last_verdict(&content.text);
    };
    let mut answer = prose::last_verdict(first)?;
    for call in more {
        answer.findings.extend(prose::last_verdict(call)?.findings);
    }
    if !answer.findings.is_empty() {
        answer.dismissed = None;
    }
    Some(answer)
}
