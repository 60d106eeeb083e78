//! Turning an [`Import`] into a `Scan` of a run. Answers about other code are left out.

use std::collections::{BTreeMap, BTreeSet};

use super::Import;
use super::entry::{Entry, Index};
use crate::case::{Answer, Attempt, Run, Scan, Settings, Spend, Target, Task};
use crate::error::{Error, Result};
use crate::note::NoteCode;
use crate::progress::Progress;
use crate::text::{count, sentence};

impl Import {
    /// The digest of each target's code. There are none if the run had another view than
    /// `settings`, since the same code then has another digest.
    pub fn digests(&self, settings: &Settings) -> impl Iterator<Item = (&str, &String)> {
        let is_comparable = self.is_viewed_like(settings);
        let entries = self.entries.iter().filter(move |_| is_comparable);
        entries.filter_map(|entry| Some((&*entry.target.id, entry.target.digest.as_ref()?)))
    }

    fn is_viewed_like(&self, other: &Settings) -> bool {
        self.settings.iter().all(|own| (&own.view, own.context) == (&other.view, other.context))
    }

    /// The scan over the run's targets, not yet judged.
    pub fn into_scan(mut self, run: &Run, progress: &Progress) -> Result<Scan> {
        self.check_task(run.settings.task)?;
        let (index, listed) = (Index::new(&run.targets), self.entries.len());
        self.keep_selected(&run.targets, &index);
        let warnings = [self.other_view(&run.settings), self.drop_changed(run)?];
        self.compare_labels(&run.targets);
        let has_left_out = self.entries.len() < listed;
        if has_left_out {
            self.scan.realvuln = None;
        }
        if has_left_out || self.scan.usage.is_nothing() {
            self.scan.usage = Spend::total(self.entries.iter().map(|entry| &entry.attempt.usage));
        }
        self.add_unfetched(&index);

        let mut attempts: Vec<Attempt> = self.entries.into_iter().map(|it| it.attempt).collect();
        // They reuse the memory of the entries, which are larger, and a run may hold very many.
        attempts.shrink_to_fit();
        attempts.sort_by_key(|attempt| (attempt.target, attempt.label, attempt.sample));

        let Self { name, mut scan, .. } = self;
        let warnings = warnings.iter().flatten();
        scan.notes.extend(warnings.clone().map(|text| NoteCode::DataDiffers.note(sentence(text))));
        progress.warn_all(warnings.map(|warning| format!("{name}: {warning}")).collect());
        Ok(Scan { is_vote: name.ends_with("@vote"), name, attempts, ..scan })
    }

    fn check_task(&self, task: Task) -> Result<()> {
        let Some(own) = self.settings.iter().find(|own| own.task != task) else { return Ok(()) };
        let (own, other) = (own.task.name(), task.name());
        let problem = format!(
            "its task is {own}, so it cannot be ranked in a run to {other}; score it apart"
        );
        Err(Error::in_file(&self.path, problem))
    }

    /// A warning if its run had another view than the one that it joins.
    fn other_view(&self, run: &Settings) -> Option<String> {
        let view = |settings: &Settings| {
            let context = if settings.context { " with context" } else { "" };
            Some(format!("{}{context}", settings.view.as_ref()?))
        };
        let other = view(run)?;
        let own = self.settings.iter().filter_map(view).find(|own| *own != other)?;
        Some(format!(
            "it was shown other code than the rest: its view is {own}, and theirs {other}"
        ))
    }

    /// Keeps the entries that the run scores, and points each attempt at its target there.
    fn keep_selected(&mut self, targets: &[Target], index: &Index<'_>) {
        let language = &self.language;
        self.entries.retain_mut(|entry| {
            let Some((target, label)) = index.find(entry) else { return false };
            (entry.attempt.target, entry.attempt.label) = (target, label);
            let target = &targets[target];
            label.is_none_or(|label| !target.labels[label].is_unselected)
                && is_in_language(target, label, language)
        });
    }

    /// Drops the answers about code that has changed since. Gives a warning if there were any.
    fn drop_changed(&mut self, run: &Run) -> Result<Option<String>> {
        if !self.is_viewed_like(&run.settings) {
            return Ok(None);
        }
        let mut changed = BTreeMap::new();
        self.entries.retain(|entry| {
            let target = &run.targets[entry.attempt.target];
            let digests = entry.target.digest.as_ref().zip(target.digest.as_ref());
            let has_changed = digests.is_some_and(|(then, now)| then != now);
            if has_changed {
                changed.insert(&target.id, target.noun());
            }
            !has_changed
        });
        let Some((first, noun)) = changed.first_key_value() else { return Ok(None) };
        let what = format!("{} (such as {first})", count(changed.len(), noun));
        if self.entries.is_empty() {
            let problem =
                format!("all its answers are about other code: the code of {what} differs");
            return Err(Error::in_file(&self.path, problem));
        }
        Ok(Some(format!("it saw other code in {what}, so those answers are left out")))
    }

    /// What an earlier run worked out holds only for the labels that it had.
    fn compare_labels(&mut self, targets: &[Target]) {
        if self.settings.is_empty() {
            return;
        }
        for entry in self.entries.iter().filter(|entry| entry.attempt.label.is_none()) {
            let [then, now]: [BTreeSet<_>; 2] = [&*entry.target, &targets[entry.attempt.target]]
                .map(|target| {
                    let labels = target.cases().map(|case| case.label);
                    labels.map(|label| (&label.id, &label.places, &label.cwes)).collect()
                });
            if then != now {
                self.scan.realvuln = None;
            }
            self.scan.fixes_assessed &= then.is_superset(&now);
        }
    }

    /// A project that its run could not fetch is missing, unless another shard answers it.
    fn add_unfetched(&mut self, index: &Index<'_>) {
        let unfetched = self.settings.iter().flat_map(|settings| &settings.unfetched);
        let mut lacking: BTreeSet<_> =
            unfetched.filter_map(|id| index.targets.get(&**id)).collect();
        for entry in &self.entries {
            lacking.remove(&entry.attempt.target);
        }
        let missing = lacking.into_iter().map(|target| Attempt::new(*target, 1, Answer::default()));
        self.entries.extend(missing.map(|attempt| Entry { attempt, ..Entry::default() }));
    }
}

/// Whether a scanner that reads only this language reads one label of a target, or else any.
pub(super) fn is_in_language(target: &Target, label: Option<usize>, only: &Option<String>) -> bool {
    only.is_none()
        || match label {
            Some(label) => target.labels[label].language == *only,
            None => target.cases().any(|case| case.language == *only),
        }
}
