//! What a `results` entry says of its scanner beyond the files: `min_severity`, `cost` and `partial`.

use std::collections::HashSet;
use std::sync::Arc;

use super::entry::Index;
use super::scan::is_in_language;
use super::{Entry, Import, patches};
use crate::case::{self, Answer, Focus, Severity, Status, Target};
use crate::note::NoteCode;
use crate::text::count;

impl Import {
    /// A project with no log is missing, as is a case that a table lacks: a scanner that crashed
    /// on the hard ones must not be scored on the rest. A partial scanner has neither in its reach.
    pub fn settle_gaps(&mut self, targets: &[Target], is_partial: bool) {
        if is_partial {
            self.entries.retain(|entry| entry.attempt.answer.status != Status::Missing);
        } else if self.is_log() {
            if targets.iter().any(|it| it.focus == Focus::Flaw) {
                return patches::fill_gaps(self, &case::cases(targets));
            }
            let logged: HashSet<&str> = self.entries.iter().map(|it| &*it.target.id).collect();
            let lacking = targets.iter().filter(|it| !logged.contains(&*it.id));
            let missing = lacking.map(|target| Entry::of_log(&target.id, 1, Answer::default()));
            self.entries.extend(missing.collect::<Vec<_>>());
        }
    }

    /// Leaves out the findings that are less grave. One without a severity may be grave, and stays.
    pub fn drop_below(&mut self, least: Severity) -> Result<(), &'static str> {
        if !self.settings.is_empty() {
            return Err(
                "`min_severity` is for a scanner's log, and these are vulneval's own results",
            );
        }
        let (mut dropped, mut unrated) = (0, 0);
        for entry in &mut self.entries {
            let findings = &mut Arc::make_mut(&mut entry.attempt.answer).findings;
            dropped +=
                findings.extract_if(.., |it| it.severity.is_some_and(|own| own < least)).count();
            unrated += findings.iter().filter(|finding| finding.severity.is_none()).count();
        }
        let mut note = |code: NoteCode, findings: usize, words: &str| {
            let note = code.note(format!("{words}: {}.", count(findings, "finding")));
            self.scan.notes.extend((findings > 0).then_some(note));
        };
        note(NoteCode::ResultsLeftOut, dropped, "Left out as below `min_severity`");
        let kept = "Kept despite `min_severity`, as having no severity";
        note(NoteCode::ResultsDoubtful, unrated, kept);
        Ok(())
    }

    /// Shares the cost of one scan evenly among the targets that it is scored on, so that a
    /// selection of them costs its part, and each further sample as much again.
    pub fn charge(&mut self, usd: f64, targets: &[Target]) {
        let index = Index::new(targets);
        let is_read = |(target, label)| is_in_language(&targets[target], label, &self.language);
        let first_sample = self.entries.iter().filter(|entry| entry.attempt.sample == 1);
        let parts = first_sample.filter(|entry| index.find(entry).is_none_or(is_read)).count();
        for entry in &mut self.entries {
            entry.attempt.usage.cost_usd = Some(usd / parts.max(1) as f64);
        }
        self.scan.usage = Default::default();
    }
}
