//! What a scanner is asked about, and the truth about it.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::cwe::Cwe;
use super::{Input, Place, Project, ShownAlert, SourceAlert, SourceFile, SourceFlaw, SourceTree};
use super::{Subject, language_of};

/// What a scanner is asked about, once for each sample.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Target {
    /// A whole project's id, or else its label's.
    pub id: String,
    pub subject: Subject,
    pub focus: Focus,
    /// Sorted by id. A whole project has any number, or none. Any other target has one.
    pub labels: Vec<Label>,
    /// A hash of the code as it was shown, if it was read. Runs are compared by it.
    pub digest: Option<String>,
    /// How many lines a project has in the languages of its labels, where its files were read.
    pub lines: Option<usize>,
}

/// What a scanner is to look at in a target's code.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum Focus {
    #[default]
    Whole,
    /// Another scanner's alert, to triage.
    Alert(Arc<ShownAlert>),
    /// The flaw of its one label, to fix.
    Flaw,
}

/// What is known to be true of a target: it has a certain flaw, or it is free of that flaw.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Label {
    pub id: String,
    pub vulnerable: bool,
    pub category: String,
    /// The weaknesses that it is about. A safe label has them too: the code is free of these.
    pub cwes: Vec<Cwe>,
    /// Lower case: `java`, `python`, `c`, `javascript` or any other.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    /// Shared by a vulnerable label and its safe twin.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pair: Option<String>,
    /// Of a real alert, the id of the flaw that it fits. Several alerts may fit one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flaw: Option<String>,
    /// Where a finding must be to count. Empty if anywhere in a single file will do, and for an
    /// alert. A project's label has at least one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub places: Vec<Place>,
    /// The source's path inside the dataset's folder, or inside the project, with forward slashes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The check's path inside the dataset's folder, with forward slashes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    /// Of a flaw, the id of the project that has the maintainer's fix.
    #[serde(skip)]
    pub fixed_in: Option<String>,
    /// That fix without its tests, as a diff, where both projects were read.
    #[serde(skip)]
    pub maintainers_patch: Option<String>,
    /// The names and messages that the flaw's tests demand of a fix.
    #[serde(skip)]
    pub interface: Vec<String>,
    /// Whether it is a flaw with a check or a proof test that can judge a fix.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_provable: bool,
    /// The columns that scores are broken down by.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub columns: BTreeMap<String, String>,
    /// The columns of its row that vulneval gives no meaning.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub free: BTreeMap<String, String>,
    /// In a project, a hash of the files that it lies in, as they were shown. It tells whether its
    /// own code has changed, since the target's digest changes with any file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// Whether the run's selection leaves it out. A finding that fits it counts for nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unselected: bool,
}

/// A label with its target. Figures count cases, and the result files have a row for each.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Case<'a> {
    pub target: &'a Target,
    pub label: &'a Label,
}

impl Target {
    /// The target that a label belongs to, with only that label.
    pub fn of_label(label: Label, subject: Subject, focus: Focus) -> Self {
        let id = subject.project_id().filter(|_| focus == Focus::Whole).unwrap_or(&label.id);
        Self { id: id.to_owned(), subject, focus, labels: vec![label], ..Self::default() }
    }

    pub fn of_project(project: Arc<Project>) -> Self {
        Self { id: project.id.clone(), subject: Subject::of_project(project), ..Self::default() }
    }

    /// Gives a target that has one label, and that label, another id.
    pub fn rename(&mut self, id: String) {
        self.labels[0].id.clone_from(&id);
        self.id = id;
    }

    /// Fills in the digests and the count of lines, which a stored run keeps in place of the code.
    pub fn measure(&mut self) {
        self.digest = self.subject.digest();
        let (Some(tree), alert) = (self.subject.tree(), self.alert().cloned()) else { return };
        for label in &mut self.labels {
            let files = label.places.iter().map(|place| &place.file);
            let files = files.chain(alert.as_ref().map(|alert| &alert.file));
            let texts = files.map(|file| tree.text(file).unwrap_or_default());
            let digest = texts.fold(Sha256::new(), Digest::chain_update).finalize();
            label.digest = Some(hex::encode(&digest[..8]));
        }
        let places = self.labels.iter().flat_map(|label| &label.places);
        let labelled: BTreeSet<_> = places.filter_map(|at| language_of(&at.file)).collect();
        let counts = |language| labelled.is_empty() || labelled.contains(language);
        let sources = tree.files().filter(|(path, _)| language_of(path).is_some_and(counts));
        self.lines =
            self.is_whole_project().then(|| sources.map(|(_, it)| it.lines().count()).sum());
    }

    /// Whether it is a whole project, so that one answer serves all of its labels.
    pub fn is_whole_project(&self) -> bool {
        self.focus == Focus::Whole && self.subject.is_project()
    }

    /// Whether it matters where a finding is.
    pub fn has_places(&self) -> bool {
        self.is_whole_project() || self.labels.iter().any(|label| !label.places.is_empty())
    }

    pub fn alert(&self) -> Option<&Arc<ShownAlert>> {
        if let Focus::Alert(alert) = &self.focus { Some(alert) } else { None }
    }

    /// What it is, in messages.
    pub fn noun(&self) -> &'static str {
        if self.is_whole_project() { "project" } else { "case" }
    }

    /// The labels that the run scores.
    pub fn cases(&self) -> impl Iterator<Item = Case<'_>> + Clone {
        let selected = self.labels.iter().filter(|label| !label.is_unselected);
        selected.map(|label| Case { target: self, label })
    }

    /// The text whose hash decides its shard and its place in a sample. The two projects of a pair
    /// have the same, and so do files that share a recording.
    pub fn lot(&self) -> Cow<'_, str> {
        let pair = self.cases().filter_map(|case| case.label.pair.as_ref()).min();
        match (&self.focus, self.subject.file()) {
            (Focus::Alert(alert), _) => format!("{}:{:?}", alert.file, alert.line).into(),
            (_, Some(file)) => Cow::from(&file.source),
            (Focus::Whole, None) => pair.unwrap_or(&self.id).into(),
            (Focus::Flaw, None) => Cow::from(&self.id),
        }
    }

    /// What a scanner sees of it.
    pub fn input(&self) -> Input<'_> {
        assert!(!self.subject.is_unread(), "a project is read before it is asked about");
        let (tree, columns) = (self.subject.tree(), self.subject.shown());
        let label = self.labels.first();
        let path = self.alert().map(|it| &it.file).or(label.and_then(|it| it.file.as_ref()));
        let file = SourceFile {
            source: self.subject.text(path.map_or("", String::as_str)).unwrap_or_default(),
            context: self.subject.context(),
            language: label.and_then(|label| label.language.as_deref()),
            cwe: label.and_then(|label| label.cwes.first().copied()),
            category: label.map_or("", |label| &label.category),
            columns,
        };
        match (&self.focus, label, tree) {
            (Focus::Alert(alert), ..) => {
                let file = SourceFile { cwe: alert.cwes.first().copied(), ..file };
                Input::Alert(SourceAlert { alert, file, tree })
            }
            (Focus::Flaw, Some(Label { places, cwes, interface, .. }), _) => {
                Input::Flaw(SourceFlaw { places, cwes, interface, file, tree })
            }
            (.., Some(tree)) => Input::Project(SourceTree { tree, columns }),
            (.., None) => Input::File(file),
        }
    }
}

impl<'a> Case<'a> {
    pub fn subject(self) -> &'a Subject {
        &self.target.subject
    }

    /// A hash of its own code. An edit elsewhere in its project does not change it.
    pub fn digest(self) -> Option<&'a String> {
        if self.subject().is_project() { &self.label.digest } else { &self.target.digest }.as_ref()
    }

    /// Where it is, for people, as far as it has a file.
    pub fn whereabouts(self) -> Option<String> {
        match (self.target.alert(), self.subject().project_id(), self.places.first()) {
            (Some(alert), ..) => {
                let lines = alert.line.map(|line| (line, line));
                Some(Place { file: alert.file.clone(), lines }.to_string())
            }
            (_, Some(project), Some(place)) => Some(format!("{project} {place}")),
            (.., Some(place)) => Some(format!("{}:{place}", self.file.as_ref()?)),
            (.., None) => self.file.clone(),
        }
    }
}

impl Deref for Case<'_> {
    type Target = Label;

    fn deref(&self) -> &Label {
        self.label
    }
}

/// Ids that are plain numbers, as row numbers are, go first and by value.
fn sort_key(id: &str) -> (u128, &str) {
    (id.parse().unwrap_or(u128::MAX), id)
}

/// Makes one target of those with one id, as the rows of a project are, and sorts them all.
pub(crate) fn gather(parts: impl IntoIterator<Item = Target>) -> Vec<Target> {
    let mut by_id = BTreeMap::<String, Target>::new();
    for mut part in parts {
        let labels = std::mem::take(&mut part.labels);
        by_id.entry(part.id.clone()).or_insert(part).labels.extend(labels);
    }
    let mut targets: Vec<Target> = by_id.into_values().collect();
    targets.sort_by(|a, b| sort_key(&a.id).cmp(&sort_key(&b.id)));
    targets.iter_mut().for_each(|target| target.labels.sort_by(|a, b| a.id.cmp(&b.id)));
    targets
}

/// For each case in the order of their ids, the index of its target and of its label there.
pub(crate) fn order_of_cases(targets: &[Target]) -> Vec<(usize, usize)> {
    let mut order = Vec::new();
    for (index, target) in targets.iter().enumerate() {
        let selected = target.labels.iter().positions(|label| !label.is_unselected);
        order.extend(selected.map(|label| (index, label)));
    }
    order.sort_by_key(|&(target, label)| sort_key(&targets[target].labels[label].id));
    order
}

/// The cases of these targets, sorted by id. Rows and figures refer to a case by its index here.
pub(crate) fn cases(targets: &[Target]) -> Vec<Case<'_>> {
    let case = |(target, label): (usize, usize)| Case {
        target: &targets[target],
        label: &targets[target].labels[label],
    };
    order_of_cases(targets).into_iter().map(case).collect()
}

/// The projects that the targets are or lie in, each once.
pub(crate) fn projects_around(targets: &[Target]) -> Vec<Arc<Project>> {
    let all = targets.iter().filter_map(|target| target.subject.project());
    all.unique_by(|&project| &project.id).cloned().collect()
}

/// Those of them that are targets as a whole.
pub(crate) fn projects(targets: &[Target]) -> Vec<Arc<Project>> {
    let whole = targets.iter().filter(|target| target.is_whole_project());
    whole.filter_map(|target| target.subject.project().cloned()).collect()
}
