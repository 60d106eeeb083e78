//! Asking a command that runs in a copy of the code: which files it gets, and what its output
//! means. `provider::workspace` runs it.

use std::path::Path;
use std::sync::Arc;

use super::{OnePrompt, Step, Strategy};
use crate::case::{Answer, Input, Patch, Status, Tree};
use crate::error::Result;
use crate::formats::table::Table;
use crate::import::log::{Ending, KnownPaths, Log, LogError};
use crate::provider::chat::{Content, Finish};
use crate::provider::workspace::FOLDER;

/// The field of an answer's `extra` for an error that its log reports.
pub(crate) const SCANNER_ERROR: &str = "scanner_error";

/// One prompt, whose reply may also be a scanner's log.
pub(crate) struct Workspace(pub OnePrompt);

impl Strategy for Workspace {
    fn next(&self, input: Input<'_>, replies: &[Content]) -> Result<Step> {
        // A scanner's log says nothing of the one alert that was asked about.
        let reply = replies.first().filter(|_| !matches!(input, Input::Alert(_)));
        let Some(reply) = reply else { return self.0.next(input, replies) };
        let changes = Answer::with_patch(Patch::Diff(reply.diff.clone()));
        if let Input::Flaw(_) = input {
            // Its edits are its fix. A command that edits nothing may have printed one instead.
            let printed = changes.patch.is_none().then(|| self.0.prompt.read(reply));
            let printed = printed.filter(|answer| answer.status != Status::Unreadable);
            let answer = printed.unwrap_or(Answer { reply: reply.text.clone(), ..changes });
            return Ok(Step::Done(answer));
        }
        let is_whole = reply.finish == Finish::Complete && reply.calls.is_empty();
        let mut answer = match log_in(&reply.text).filter(|_| is_whole) {
            Some(log) if log.is_standard || !self.0.prompt.has_verdict() => answer_in(log, input),
            _ => self.0.prompt.read(reply),
        };
        let top = format!("{}/", &FOLDER[1..]);
        for finding in &mut answer.findings {
            let inside = finding.file.trim_start_matches('/').strip_prefix(&top);
            finding.file = match input {
                // Its name was made up for the copy.
                Input::File(_) => String::new(),
                _ => inside.unwrap_or(&finding.file).to_owned(),
            };
        }
        Ok(Step::Done(Answer { patch: changes.patch, ..answer }))
    }

    fn copies(&self, input: Input<'_>) -> Option<Arc<Tree>> {
        input.file().map(|file| file.as_tree()).or_else(|| input.tree().cloned()).map(Arc::new)
    }
}

fn log_in(stdout: &str) -> Option<Log> {
    Log::of(&Table::of_text(Path::new("output"), stdout.to_owned())).ok()
}

fn answer_in(mut log: Log, input: Input<'_>) -> Answer {
    if let Input::File(file) = input {
        log.count_lines(|_| Some(file.source.to_owned()));
    } else if let Some(tree) = input.tree().filter(|_| log.beside.is_none()) {
        // Not for a model's paths: they need not agree with each other, so each is looked up later.
        log.relocate(&KnownPaths::new(tree.files().map(|(path, _)| path)));
        log.count_lines(|file| tree.text(file).map(str::to_owned));
    }
    let mut answer = log.answer();
    match (log.ending(), log.unscanned().next()) {
        // An earlier release recorded it, and a recorded reply is never asked for again.
        (Ending::Failed(_), _) => answer.status = Status::Unreadable,
        (_, Some(file)) if matches!(input, Input::File(_)) && answer.findings.is_empty() => {
            answer = Answer::with_status(Status::Refused, &file.message);
        }
        (Ending::WithError(error), _) => {
            answer.extra.get_or_insert_default().insert(SCANNER_ERROR.to_owned(), error.into());
        }
        (Ending::Clean | Ending::Idle, _) => {}
    }
    answer
}

/// Why this output is not worth recording: it is a log that is broken, or of a scan that failed.
pub(crate) fn failure_in(stdout: &str) -> Option<String> {
    let log = match Log::parse(stdout) {
        Ok(log) => log,
        Err(LogError::NotALog) => log_in(stdout)?,
        Err(LogError::Invalid { problem, .. }) => {
            return Some(format!("printed a broken log: {problem}"));
        }
    };
    let Ending::Failed(why) = log.ending() else { return None };
    Some(format!("says that its scan failed: {why}"))
}
