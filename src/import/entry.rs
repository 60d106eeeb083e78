//! One answer from a result file, and finding the target that it is about.

use std::collections::HashMap;
use std::sync::Arc;

use crate::case::{Answer, Attempt, Focus, Label, Subject, Target};

/// An attempt, with its target as the file describes it.
#[derive(Default)]
pub(super) struct Entry {
    /// From a log, it has an id and no labels.
    pub target: Arc<Target>,
    pub line: usize,
    /// Its `target` is not set until the run has chosen its targets.
    pub attempt: Attempt,
}

impl Entry {
    /// A table's verdict on one case.
    pub fn new(label: Label, line: usize, answer: Answer) -> Self {
        let attempt = Attempt { label: Some(0), ..Attempt::new(0, 1, answer) };
        let target = Target::of_label(label, Subject::default(), Focus::Whole).into();
        Self { target, line, attempt }
    }

    /// What a log says of the target with this id.
    pub fn of_log(id: &str, sample: u32, answer: Answer) -> Self {
        let target = Target { id: id.to_owned(), ..Target::default() }.into();
        Self { target, line: 0, attempt: Attempt::new(0, sample, answer) }
    }

    /// The label of a table's row.
    pub fn label(&self) -> &Label {
        &self.target.labels[self.attempt.label.unwrap_or(0)]
    }

    pub fn target_mut(&mut self) -> &mut Target {
        Arc::make_mut(&mut self.target)
    }

    /// The case's id for a verdict on one case, and the target's id for a whole answer.
    pub fn id(&self) -> &str {
        if self.attempt.label.is_some() { &self.label().id } else { &self.target.id }
    }
}

/// A copy of a label with only the fields that a result file's rows are checked against.
pub(super) fn outline(label: &Label) -> Label {
    let (id, category) = (label.id.clone(), label.category.clone());
    Label { id, category, vulnerable: label.vulnerable, ..Label::default() }
}

/// Finds what an entry is about among a run's targets.
pub(super) struct Index<'a> {
    pub targets: HashMap<&'a str, usize>,
    /// For each label, the index of its target and its index among that target's labels.
    pub labels: HashMap<&'a str, (usize, usize)>,
}

impl<'a> Index<'a> {
    pub fn new(targets: &'a [Target]) -> Self {
        let mut index = Self { targets: HashMap::new(), labels: HashMap::new() };
        for (n, target) in targets.iter().enumerate() {
            index.targets.insert(&target.id, n);
            index.labels.extend(target.labels.iter().zip(0..).map(|(l, at)| (&*l.id, (n, at))));
        }
        index
    }

    /// The values for the attempt's `target` and `label`.
    pub fn find(&self, entry: &Entry) -> Option<(usize, Option<usize>)> {
        match entry.attempt.label {
            Some(_) => self.labels.get(entry.id()).map(|(target, label)| (*target, Some(*label))),
            None => self.targets.get(entry.id()).map(|target| (*target, None)),
        }
    }
}
