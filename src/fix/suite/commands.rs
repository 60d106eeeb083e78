//! How a project is built and tested, as the config and `projects.csv` say.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::exec::sandbox::is_variable_name;
use crate::formats::table::items;

pub(super) const FILE: &str = "{file}";
pub(super) const REPORT: &str = "{report}";

/// Its JSON enters the keys of proofs, so its fields are frozen.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub(crate) struct Commands {
    pub test: Vec<String>,
    pub build: Vec<String>,
    pub needs: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub limits: Limits,
}

/// What one run of `test` or `build` may use.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Limits {
    /// The time on the clock. A fix that takes longer is `timed_out`.
    pub seconds: u32,
    /// The memory of each process.
    pub memory_mib: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self { seconds: 600, memory_mib: 4096 }
    }
}

impl Commands {
    pub fn is_empty(&self) -> bool {
        self.test.is_empty() && self.build.is_empty()
    }

    /// These commands, with what a project's row says in their place. `cell` gives a column's text.
    /// An error starts with the column's name.
    pub fn with_columns<'a>(&self, cell: impl Fn(&str) -> Option<&'a str>) -> Result<Self, String> {
        let cell = |column: &str| cell(column).map(str::trim).filter(|text| !text.is_empty());
        let mut own = self.clone();
        for (column, words) in [("test", &mut own.test), ("build", &mut own.build)] {
            if let Some(text) = cell(column) {
                let split = serde_json::from_str(text).or_else(|_| shell_words::split(text));
                *words =
                    split.map_err(|cause| format!("`{column}` is no command line: {cause}"))?;
            }
        }
        // Without a command, `needs` and `env` are columns like any other.
        if own.is_empty() {
            return Ok(own);
        }
        own.needs.extend(cell("needs").map(items).unwrap_or_default());
        let env = cell("env").unwrap_or_default();
        if let Ok(object) = serde_json::from_str::<BTreeMap<_, _>>(env) {
            own.env.extend(object);
        } else {
            for item in items(env) {
                let (name, value) =
                    item.split_once('=').ok_or("`env` is written NAME=value;OTHER=value")?;
                own.env.insert(name.trim().to_owned(), value.trim().to_owned());
            }
        }
        own.problem().map_or(Ok(own), |(_, problem)| Err(problem))
    }

    /// The first key that is wrong, and what to tell the user.
    pub fn problem(&self) -> Option<(&'static str, String)> {
        if !self.test.is_empty() && !self.mention(REPORT) {
            let example = "[python, -m, pytest, \"--junitxml={report}\"]";
            Some(("test", format!("`test` must write JUnit XML to {REPORT}, as in {example}")))
        } else if let Some(name) = self.env.keys().find(|name| !is_variable_name(name)) {
            Some(("env", format!("`env`: {name:?} is not a variable's name")))
        } else if let Some(value) = self.env.values().find(|value| value.contains("${")) {
            let why = "tests get none of your variables, since their output is recorded";
            Some(("env", format!("`env`: {why}; write out {value:?}")))
        } else {
            let is_zero = self.limits.seconds == 0 || self.limits.memory_mib == 0;
            is_zero.then(|| ("limits", "`limits` must be above 0".to_owned()))
        }
    }

    pub(super) fn mention(&self, placeholder: &str) -> bool {
        let mut texts = self.test.iter().chain(&self.build).chain(self.env.values());
        texts.any(|text| text.contains(placeholder))
    }
}
