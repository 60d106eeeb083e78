//! Turning an [`Import`] into a `Scan` of a run. Answers about other code are left out.

use std::collections::{BTreeSet, HashSet};

use super::Import;
use super::entry::Index;
use crate::case::{Answer, Attempt, Case, Run, Scan, Settings, Spend};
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
        let mut remarks = self.unlike(&run.settings)?;
        let (index, listed) = (Index::new(&run.targets), self.entries.len());
        let is_comparable = self.is_viewed_like(&run.settings);
        let is_read = |case: Case<'_>| self.language.is_none() || case.language == self.language;
        let (mut attempts, mut changed, mut is_whole) = (Vec::new(), BTreeSet::new(), true);
        for entry in std::mem::take(&mut self.entries) {
            let Some((at, label)) = index.find(&entry) else { continue };
            let (target, own) = (&run.targets[at], &entry.target);
            let is_chosen = match label.map(|label| Case { target, label: &target.labels[label] }) {
                Some(case) => !case.is_unselected && is_read(case),
                None => self.language.is_none() || target.cases().any(is_read),
            };
            if !is_chosen {
                continue;
            }
            let digests = own.digest.as_ref().zip(target.digest.as_ref());
            if is_comparable && digests.is_some_and(|(then, now)| then != now) {
                changed.insert(&target.id);
                continue;
            }
            if label.is_none() && !self.settings.is_empty() {
                // What the earlier run worked out holds only for the labels that it had.
                let [then, now]: [BTreeSet<_>; 2] = [&**own, target].map(|target| {
                    let labels = target.cases().map(|case| case.label);
                    labels.map(|label| (&label.id, &label.places, &label.cwes)).collect()
                });
                is_whole &= then == now;
                self.scan.fixes_assessed &= then.is_superset(&now);
            }
            attempts.push(Attempt { target: at, label, ..entry.attempt });
        }
        if let Some(first) = changed.first() {
            let noun = run.targets[index.targets[first.as_str()]].noun();
            let what = format!("{} (such as {first})", count(changed.len(), noun));
            if attempts.is_empty() {
                let problem =
                    format!("all its answers are about other code: the code of {what} differs");
                return Err(Error::in_file(&self.path, problem));
            }
            remarks.push(format!("it saw other code in {what}, so those answers are left out"));
        }
        let mut scan = self.scan;
        if attempts.len() < listed || scan.usage.is_nothing() {
            scan.usage = Spend::total(attempts.iter().map(|attempt| &attempt.usage));
        }
        scan.realvuln = scan.realvuln.filter(|_| is_whole && attempts.len() == listed);
        let unfetched = self.settings.iter().flat_map(|settings| &settings.unfetched);
        let answered: HashSet<usize> = attempts.iter().map(|attempt| attempt.target).collect();
        let lacking: BTreeSet<_> = unfetched.filter_map(|id| index.targets.get(&**id)).collect();
        let lacking = lacking.into_iter().filter(|target| !answered.contains(target));
        attempts.extend(lacking.map(|target| Attempt::new(*target, 1, Answer::default())));
        attempts.sort_by_key(|attempt| (attempt.target, attempt.label, attempt.sample));

        scan.notes.extend(remarks.iter().map(|text| NoteCode::DataDiffers.note(sentence(text))));
        progress
            .warn_all(remarks.iter().map(|remark| format!("{}: {remark}", self.name)).collect());
        Ok(Scan { is_vote: self.name.ends_with("@vote"), name: self.name, attempts, ..scan })
    }

    /// A warning if its run had another view than the one that it joins, or an error if it had
    /// another task.
    fn unlike(&self, run: &Settings) -> Result<Vec<String>> {
        let task = self.settings.iter().map(|own| own.task).find(|task| *task != run.task);
        if let Some(task) = task {
            let (own, other) = (task.name(), run.task.name());
            let problem = format!(
                "its task is {own}, so it cannot be ranked in a run to {other}; score it apart"
            );
            return Err(Error::in_file(&self.path, problem));
        }
        let view = |settings: &Settings| {
            let context = if settings.context { " with context" } else { "" };
            Some(format!("{}{context}", settings.view.as_ref()?))
        };
        let mut views = self.settings.iter().filter_map(|own| view(own).zip(view(run)));
        let differ = views.find(|(own, other)| own != other);
        Ok(Vec::from_iter(differ.map(|(own, other)| {
            format!("it was shown other code than the rest: its view is {own}, and theirs {other}")
        })))
    }
}
