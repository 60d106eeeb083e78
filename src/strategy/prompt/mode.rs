//! The ways in which a model meets the code, and the built-in prompt for each.

use super::Shape;
use crate::case::{Target, Task};
use crate::error::{Error, Result};

/// What a model is asked to do, and how it gets to see the code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Mode {
    pub task: Task,
    pub access: Access,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    /// It is shown a single file.
    File,
    /// It is shown a single file, and must say at which lines the flaws are.
    Lines,
    /// It is shown a project in one prompt: all of it, or the files of the alert or flaw.
    Whole,
    /// It reads a project through functions.
    Agent,
    /// It is a command, run in a copy of the code.
    Workspace,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct BuiltIn {
    pub name: &'static str,
    pub source: &'static str,
    pub shape: Shape,
    task: Task,
    /// Of the prompts that serve a mode, the first is its default.
    accesses: &'static [Access],
}

macro_rules! built_in {
    ($name:literal, $shape:ident, $task:ident, $($access:ident)|+) => {
        BuiltIn {
            name: $name,
            source: include_str!(concat!("../../../prompts/", $name, ".jinja")),
            shape: Shape::$shape,
            task: Task::$task,
            accesses: &[$(Access::$access),+],
        }
    };
}

/// Built-in prompts are frozen: a change would orphan every recording made with them.
pub(super) const BUILT_IN: [BuiltIn; 12] = [
    built_in!("default", Findings, Find, File),
    built_in!("lines", Lines, Find, Lines | File),
    built_in!("notebook", Notebook, Find, File | Lines),
    built_in!("whole", Located, Find, Whole),
    built_in!("agent", Located, Find, Agent),
    built_in!("workspace", Located, Find, Workspace),
    built_in!("triage-agent", Triage, Triage, Agent),
    built_in!("triage-workspace", Triage, Triage, Workspace),
    built_in!("triage", Triage, Triage, File | Whole | Agent | Workspace),
    built_in!("fix", Edits, Fix, File | Whole),
    built_in!("fix-agent", Edits, Fix, Agent),
    built_in!("fix-workspace", Edits, Fix, Workspace),
];

impl Mode {
    /// The mode that suits a task on these targets, before a model's `strategy` has its say.
    pub fn of(task: Task, targets: &[Target]) -> Self {
        let has_projects = targets.iter().any(|target| target.subject.is_project());
        let access = match task {
            _ if has_projects => Access::Agent,
            Task::Find if targets.iter().any(Target::has_places) => Access::Lines,
            _ => Access::File,
        };
        Self { task, access }
    }

    /// The built-in prompt that `choice` names, or `None` for a path. No choice, like `default`,
    /// is this mode's own prompt.
    pub(super) fn built_in(self, choice: Option<&str>) -> Result<Option<BuiltIn>> {
        let serves = |it: &BuiltIn| it.task == self.task && it.accesses.contains(&self.access);
        let Some(name) = choice.filter(|name| *name != "default") else {
            return Ok(BUILT_IN.into_iter().find(serves));
        };
        match BUILT_IN.into_iter().find(|built_in| built_in.name == name) {
            Some(built_in) if !serves(&built_in) => Err(Error::input(format!(
                "the prompt {name:?} is for {}, not for {}; use `default`, which suits each",
                Self { task: built_in.task, access: built_in.accesses[0] }.description(),
                self.description()
            ))),
            built_in => Ok(built_in),
        }
    }

    /// The shape that a user's template gets, given the one that it spells out.
    pub(super) fn shape(self, named: Option<Shape>) -> Shape {
        match (self.task, self.access, named) {
            (Task::Triage, ..) => Shape::Triage,
            (Task::Fix, ..) => Shape::Edits,
            (_, Access::File, named) => named.unwrap_or(Shape::Findings),
            (_, Access::Lines | Access::Workspace, Some(named)) if named != Shape::Findings => {
                named
            }
            (_, Access::Lines, _) => Shape::Lines,
            _ => Shape::Located,
        }
    }

    fn description(self) -> &'static str {
        match (self.task, self.access) {
            (Task::Find, Access::File | Access::Lines) => "single files",
            (Task::Find, Access::Whole) => "projects under `strategy: whole`",
            (Task::Find, Access::Agent) => "projects under `strategy: agent`",
            (Task::Find, Access::Workspace) => "a command with `workspace: true`",
            (Task::Fix, Access::Agent) => "`task: fix` under `strategy: agent`",
            (Task::Fix, Access::Workspace) => "`task: fix` by a command with `workspace: true`",
            (Task::Fix, _) => "`task: fix` in one request",
            (Task::Triage, Access::Agent) => "alerts in projects under `strategy: agent`",
            (Task::Triage, Access::Workspace) => {
                "alerts in projects, for a command with `workspace: true`"
            }
            (Task::Triage, _) => "alerts",
        }
    }
}
