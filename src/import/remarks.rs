//! What was left out of a scanner's logs, or could not be placed, as notes for its scores.

use std::collections::BTreeSet;

use super::log::{Alert, Ending, Log};
use crate::note::{Note, NoteCode};
use crate::text::{count, shorten};

/// What the reader of a scanner's scores should know about its logs.
#[derive(Clone, Default)]
pub(super) struct Remarks {
    pub tools: BTreeSet<String>,
    pub suppressed: usize,
    pub strays: usize,
    /// For each result that can match no label that has lines: why not.
    unplaced: Vec<String>,
    /// For each log that reports an error: where, and in what words.
    errors: Vec<String>,
    /// The first path that may have a prefix which could not be told, with its project.
    pub doubt: Option<String>,
}

impl Remarks {
    pub fn add_ending(&mut self, log: &Log, project: Option<&str>) {
        let project = project.map(|id| format!(" on {id}")).unwrap_or_default();
        self.errors.extend(match log.ending() {
            Ending::Clean => None,
            Ending::WithError(why) => Some(format!("an error{project}{}", said(&why))),
            Ending::Failed(why) => Some(format!("that its run failed{project}{}", said(&why))),
            Ending::Idle => Some(format!("that it scanned no file{project}")),
        });
    }

    /// Counts the alert if it has no place. `exists` says whether a file may be one of ours.
    pub fn check_place(&mut self, alert: &Alert, exists: impl Fn(&str) -> bool) {
        let place = alert.places().first().filter(|place| !place.file.is_empty());
        let file = place.map(|place| shorten(&place.file, 80)).unwrap_or_default();
        self.unplaced.extend(match place {
            None => Some("one names no file".to_owned()),
            Some(at) if at.is_ambiguous => Some(format!("{file:?} could be several files")),
            Some(at) if !exists(&at.file) => Some(format!("there is no file {file:?}")),
            Some(at) if at.line.is_none() && at.span.is_some() => {
                Some(format!("one in {file:?} has offsets but no line"))
            }
            Some(_) => None,
        });
    }

    pub fn add(&mut self, other: Self) {
        self.tools.extend(other.tools);
        self.suppressed += other.suppressed;
        self.unplaced.extend(other.unplaced);
        self.errors.extend(other.errors);
        self.doubt = self.doubt.take().or(other.doubt);
    }

    pub fn notes(self) -> Vec<Note> {
        let mut notes = Vec::new();
        let mut note = |code: NoteCode, words: String| notes.push(code.note(words));
        if self.tools.len() > 1 {
            let tools = Vec::from_iter(self.tools).join(" and ");
            let words =
                format!("The runs of {tools} count as one scanner; drop `name` to part them.");
            note(NoteCode::ResultsFormat, words);
        }
        let left_out = [(self.suppressed, "suppressed"), (self.strays, "belonging to no case")];
        for (results, cause) in left_out.into_iter().filter(|(results, _)| *results > 0) {
            let results = count(results, "result");
            note(NoteCode::ResultsLeftOut, format!("Left out as {cause}: {results}."));
        }
        if let Some(first) = self.unplaced.first() {
            let words = format!(
                "{} cannot be placed in the code, and may miss a label: for example, {first}.",
                count(self.unplaced.len(), "result")
            );
            note(NoteCode::ResultsDoubtful, words);
        }
        if let Some(path) = self.doubt {
            let words = format!(
                "{path} is not taken for the labelled file of that name. If its folder is the \
                 project's own, scan from inside it."
            );
            note(NoteCode::ResultsDoubtful, words);
        }
        if let [first, others @ ..] = &self.errors[..] {
            let others = match others.len() {
                0 => String::new(),
                n => format!(", and a problem in {}", count(n, "other log")),
            };
            let words = format!("The tool reports {first}{others}, so results may be lacking.");
            note(NoteCode::ToolFailed, words);
        }
        notes
    }
}

pub(super) fn said(words: &str) -> String {
    if words.is_empty() { String::new() } else { format!(" ({words:?})") }
}
