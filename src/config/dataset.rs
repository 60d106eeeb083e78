//! The keys under `dataset`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;
use strum::IntoStaticStr;

use super::shorthand::{OneOrMany, Short};
use super::{Config, TaskName};
use crate::case::Task;
use crate::dataset::projects::patterns::Patterns;
use crate::dataset::projects::realvuln;
use crate::dataset::view::View;
use crate::dataset::{Checkout, Columns, Pairs, is_commit};
use crate::disk::files;
use crate::error::Result;
use crate::fix::suite::{Commands, Limits};
use crate::import::owasp::Edition;

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct DatasetConfig {
    /// A table of cases, or a list or glob of them. Or a folder that holds cases.csv (with
    /// projects.csv, for projects), XML labels, or a checkout of the OWASP Benchmark or RealVuln.
    /// With `git`, a path inside the repository.
    path: Option<OneOrMany>,
    /// Your own folders or checkouts, as a list or glob. A project's id is its folder's name.
    projects: Option<OneOrMany>,
    /// A table of cases that labels `projects`. Without one, they have no labels.
    pub labels: Option<PathBuf>,
    /// A built-in dataset.
    pub name: Option<BuiltInDataset>,
    /// A git repository's URL.
    pub git: Option<String>,
    /// The full hash of the commit to use from `git`.
    pub rev: Option<String>,
    /// What a model sees of the code. Defaults to `stripped`, which gives no label away. It is
    /// `raw` where there are no labels, under `task: fix`, and when only result files are scored.
    pub view: Option<View>,
    /// Also show the helper code and settings that a case uses.
    #[serde(default)]
    pub context: bool,
    /// The table's own names for the columns.
    #[serde(default)]
    pub columns: Columns,
    /// The language of cases for which neither a column nor a file name gives one.
    pub language: Option<String>,
    /// How cases are paired where no column says so.
    pub pairs: Option<Pairs>,
    /// The lines by which a finding may miss its case. Defaults to 5, or 10 on RealVuln's layout.
    pub tolerance: Option<u32>,
    /// Paths in a project that no model, agent or command sees, written as in .gitignore.
    hide: Option<OneOrMany>,
    /// Paths in a project to show although they are withheld: what git ignores, credential files,
    /// vulneval's own files and, under `view: stripped`, prose. Written as in .gitignore.
    pub reveal: Option<OneOrMany>,
    /// A Jinja expression over a row's columns. Only the cases for which it is true are scored.
    #[serde(rename = "where")]
    pub(super) condition: Option<String>,
    /// The columns that a template may read, as `columns.NAME`.
    show: Option<OneOrMany>,
    /// A scanner's log, whose alerts the models triage. On projects, the path holds `{project}`.
    pub alerts: Option<PathBuf>,
    /// The command that runs a project's tests, and writes JUnit XML to `{report}`. The tests that
    /// came with a flaw's fix then judge other fixes.
    #[serde(default)]
    test: Vec<String>,
    /// The command that a fix must pass to count as building. `{file}` is the case's file.
    #[serde(default)]
    build: Vec<String>,
    /// What `test` and `build` may read, such as a virtual environment: paths from the config,
    /// `~/…` or absolute ones, or the names of programs.
    needs: Option<OneOrMany>,
    /// The variables of `test` and `build`.
    #[serde(default)]
    env: BTreeMap<String, String>,
    /// What one run of `test` or `build` may use.
    #[serde(default)]
    limits: Limits,
}

fn texts(given: &Option<OneOrMany>) -> &[String] {
    given.as_ref().map_or(&[], |texts| &texts.0.0)
}

/// A dataset that is fetched with git, once, at a fixed commit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum BuiltInDataset {
    /// OWASP BenchmarkJava 1.2: 2,740 cases, GPL-2.
    OwaspJava,
    /// OWASP BenchmarkPython 0.1: 1,243 cases, GPL-3.
    OwaspPython,
    /// RealVuln 1.0: 796 labels in 26 Python projects, MIT.
    Realvuln,
}

impl BuiltInDataset {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn checkout(self) -> Checkout {
        match self {
            Self::OwaspJava => Edition::Java.checkout(),
            Self::OwaspPython => Edition::Python.checkout(),
            Self::Realvuln => realvuln::checkout(),
        }
    }
}

impl From<String> for DatasetConfig {
    fn from(path: String) -> Self {
        Self { path: Some(Short(path.into())), ..Self::default() }
    }
}

impl DatasetConfig {
    pub fn paths(&self) -> &[String] {
        texts(&self.path)
    }

    pub fn projects(&self) -> &[String] {
        texts(&self.projects)
    }

    pub fn has_labels(&self) -> bool {
        self.projects().is_empty() || self.labels.is_some()
    }

    pub fn hide(&self) -> &[String] {
        texts(&self.hide)
    }

    pub fn reveal(&self) -> &[String] {
        texts(&self.reveal)
    }

    /// The same dataset as releases showed it before `stripped` and `reveal`, or `None` if the
    /// config states both keys.
    pub fn as_released(&self) -> Option<Self> {
        (self.view.is_none() || self.reveal.is_none()).then(|| Self {
            view: self.view.or(Some(View::Raw)),
            reveal: self.reveal.clone().or(Some(Short("*".to_owned().into()))),
            ..self.clone()
        })
    }

    pub fn commands(&self) -> Commands {
        let (test, build, needs) =
            (self.test.clone(), self.build.clone(), texts(&self.needs).to_vec());
        Commands { test, build, needs, env: self.env.clone(), limits: self.limits }
    }

    pub fn show(&self) -> &[String] {
        texts(&self.show)
    }
}

impl Config {
    /// The view that the config states, or else the one that suits it.
    pub fn view(&self) -> View {
        // Scanners that have already run saw the code as it is.
        let is_already_scanned = self.models.is_empty() && !self.results.is_empty();
        let is_raw = is_already_scanned || !self.dataset.has_labels() || self.task() == Task::Fix;
        self.dataset.view.unwrap_or(if is_raw { View::Raw } else { View::Stripped })
    }

    /// For a config from an earlier revision: the dataset and the cassettes that git does not
    /// hold are taken from `today`, the folder of the config as it is now.
    pub fn borrow_untracked(&mut self, today: &Path) {
        let (then, today) = (self.resolve(""), std::path::absolute(today).unwrap_or_default());
        let DatasetConfig { path, projects, git, labels, .. } = &mut self.dataset.0;
        for path in labels.iter_mut().chain([&mut self.cassettes]) {
            if !then.join(&path).exists() {
                *path = today.join(&path);
            }
        }
        // Of a repository inside the repository, git holds only an empty folder.
        let is_held =
            |path: PathBuf| path.is_file() || files::list(&path).is_ok_and(|it| !it.is_empty());
        let local = path.iter_mut().filter(|_| git.is_none()).chain(projects);
        for written in local.flat_map(|paths| &mut paths.0.0).filter(|it| !it.starts_with("~/")) {
            let matches = files::glob(&then, written).into_iter().flatten().flatten();
            if !matches.chain([then.join(&written)]).any(is_held) {
                let folder = today.to_string_lossy();
                let is_plain = today.join(&written).exists();
                let folder = if is_plain { folder.into() } else { glob::Pattern::escape(&folder) };
                *written = Path::new(&folder).join(&written).to_string_lossy().into_owned();
            }
        }
    }

    pub(super) fn check_dataset(&self) -> Result<()> {
        let dataset = &self.dataset;
        let is_local = !dataset.paths().is_empty() && dataset.git.is_none();
        let are_folders = !dataset.projects().is_empty();
        let sources = [is_local, are_folders, dataset.name.is_some(), dataset.git.is_some()];
        let (at, problem) = if sources.iter().filter(|given| **given).count() != 1 {
            ("dataset", "a dataset needs exactly one of `path`, `projects`, `name` and `git`")
        } else if dataset.labels.is_some() && !are_folders {
            ("dataset.labels", "`labels` goes with `projects`")
        } else if dataset.condition.is_some() && !dataset.has_labels() {
            ("dataset.where", "`where` needs a table of cases; name one under `labels`")
        } else if dataset.show.is_some() && are_folders {
            ("dataset.show", "`show` names columns of a projects.csv, and there is none")
        } else if dataset.git.is_some() != dataset.rev.is_some() {
            ("dataset", "`git` and `rev` go together")
        } else if !dataset.rev.as_deref().is_none_or(is_commit) {
            ("dataset.rev", "`rev` must be a full commit hash, so that the cases cannot change")
        } else if let Some(label) = dataset.show().iter().find(|c| dataset.columns.is_label(c)) {
            let problem = format!("{label:?} is the label, which no model may see");
            return Err(self.error("dataset.show", problem));
        } else if let Err(problem) = Patterns::new(dataset.hide()) {
            return Err(self.error("dataset.hide", format!("`hide`: {problem}")));
        } else if let Some((key, problem)) = dataset.commands().problem() {
            return Err(self.error(&format!("dataset.{key}"), problem));
        } else if self.task == Some(TaskName::Fix) && dataset.alerts.is_some() {
            ("task", "`dataset.alerts` makes the task triage; remove one of the two")
        } else if self.task() == Task::Fix && self.vote {
            ("vote", "patches cannot be voted on, so `vote` does not go with `task: fix`")
        } else if let Err(problem) = Patterns::new(dataset.reveal()) {
            return Err(self.error("dataset.reveal", format!("`reveal`: {problem}")));
        } else {
            return Ok(());
        };
        Err(self.error(at, problem))
    }
}
