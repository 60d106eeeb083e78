//! The values that every later folder speaks of.
//!
//! A [`Target`] is what a scanner is asked about. Its [`Subject`] is the code, its [`Label`]s
//! are the truth, and its [`Input`] is what the scanner sees, which holds no label. An [`Attempt`]
//! is one scanner's [`Answer`] to it, a list of [`Finding`]s. A [`Scan`] is all the attempts of one
//! scanner, and a [`Run`] is the targets and scans together: all that scoring needs. [`cwe`] says
//! which weaknesses are alike.

mod alert;
mod answer;
mod attempt;
mod candidate;
pub(crate) mod cwe;
#[cfg(test)]
mod example;
mod input;
mod patch;
mod place;
mod role;
mod run;
mod scan;
mod severity;
mod subject;
mod target;
mod tree;

pub(crate) use alert::{FlowStep, ShownAlert};
pub(crate) use answer::{Answer, Extra, Finding, Status};
pub(crate) use attempt::{Assessment, Attempt, Match, Matches};
pub(crate) use candidate::{Basis, Candidate, Detail, Opinions, Pool, Reporter, Ruling};
#[cfg(test)]
pub(crate) use example::Example;
pub(crate) use input::{Input, SourceAlert, SourceFile, SourceFlaw, SourceTree};
pub(crate) use patch::{Edit, Patch};
pub(crate) use place::{Place, parse_lines, plain_path};
pub(crate) use role::FileRole;
pub use run::Task;
pub(crate) use run::{Run, Settings};
pub(crate) use scan::{CheckResult, Fix, Judgement, Row, Scan, vote_name};
pub use scan::{RealVulnScores, Setup, Spend};
pub(crate) use severity::Severity;
pub(crate) use subject::{File, Project, Subject};
pub(crate) use target::{
    Case, Focus, Label, Target, cases, gather, order_of_cases, projects, projects_around,
};
pub(crate) use tree::Tree;

/// The lines by which a finding may miss its case, unless the config or the layout says otherwise.
pub(crate) const USUAL_TOLERANCE: u32 = 5;

/// A longer region counts only by its first line. Nearly all that real scanners report are shorter.
pub(crate) const LONGEST_REGION: u32 = 50;

/// The category of a case that has neither a category nor a CWE.
pub(crate) const UNCATEGORISED: &str = "uncategorised";

/// The language that a source file's ending stands for.
pub(crate) fn language_of(file: &str) -> Option<&'static str> {
    Some(match file.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
        "java" => "java",
        "py" => "python",
        "c" | "h" => "c",
        "cc" | "cpp" | "cxx" | "hpp" => "c++",
        "js" | "mjs" | "cjs" | "jsx" => "javascript",
        "ts" | "tsx" => "typescript",
        "cs" => "c#",
        "go" => "go",
        "kt" => "kotlin",
        "php" => "php",
        "rb" => "ruby",
        "rs" => "rust",
        _ => return None,
    })
}

/// A language as a user names it (`Python`, `py`), in the form that cases hold.
pub(crate) fn language_named(name: &str) -> String {
    let name = name.trim().to_lowercase();
    language_of(&format!(".{name}")).map_or(name, str::to_owned)
}
