//! For tests: a label and its code in one flat value, as a row of a table has them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::cwe::Cwe;
use super::{Case, File, Focus, Label, Place, Project, Subject, Target};

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Example {
    pub id: String,
    pub vulnerable: bool,
    pub category: String,
    pub cwes: Vec<Cwe>,
    pub language: Option<String>,
    pub pair: Option<String>,
    pub places: Vec<Place>,
    pub file: Option<String>,
    pub check: Option<String>,
    pub columns: BTreeMap<String, String>,
    pub is_unselected: bool,
    pub project: Option<Arc<Project>>,
    pub source: String,
    pub context: String,
}

impl Example {
    pub fn target(&self) -> Target {
        let own = self.clone();
        let label = Label {
            id: own.id,
            vulnerable: own.vulnerable,
            category: own.category,
            cwes: own.cwes,
            language: own.language,
            pair: own.pair,
            places: own.places,
            file: own.file,
            check: own.check,
            columns: own.columns,
            is_unselected: own.is_unselected,
            ..Label::default()
        };
        let file = File { source: own.source, context: own.context, ..File::default() };
        let subject = own.project.map_or(Subject::of_file(file), Subject::of_project);
        Target::of_label(label, subject, Focus::Whole)
    }

    /// Its target is never freed.
    pub fn case(&self) -> Case<'static> {
        let target: &Target = Box::leak(Box::new(self.target()));
        Case { target, label: &target.labels[0] }
    }

    /// The targets of these rows, sorted. Those of one project become one.
    pub fn targets(all: &[Self]) -> Vec<Target> {
        super::gather(all.iter().map(Self::target))
    }

    /// Lets `change` rewrite the code of single files.
    pub fn rewrite<T>(all: &mut [Self], change: impl FnOnce(&mut [Target]) -> T) -> T {
        let mut targets: Vec<Target> = all.iter().map(Self::target).collect();
        let result = change(&mut targets);
        for (example, target) in all.iter_mut().zip(targets) {
            example.source = target.subject.source().to_owned();
            example.context = target.subject.context().to_owned();
        }
        result
    }
}
