//! The question that a model is asked, and how its reply is read.
//!
//! A [`PromptConfig`] is what the config says, and a [`Mode`] is what the dataset and the model
//! call for. Together they make a [`Prompt`]: a [`Template`] over an input's [`variables`], a
//! schema that is a built-in [`Shape`] or the user's own, and perhaps a [`Verdict`].

mod alert;
mod config;
mod flaw;
mod listing;
mod mode;
mod own_schema;
mod shape;
mod template;
mod variables;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::case::cwe::Weaknesses;
use crate::case::{Answer, Case, Input, Status, Task, UNCATEGORISED};
use crate::disk::files;
use crate::error::{Error, Result};
use crate::import::answer::{self, Verdict};
use crate::provider::chat::{Content, Message, Output, Request, Role, Schema};
use crate::text;
pub(crate) use config::PromptConfig;
pub(crate) use mode::{Access, Mode};
use own_schema::OwnSchema;
use shape::Shape;
use template::Template;

#[derive(Debug)]
pub(crate) struct Prompt {
    /// A built-in's name, or the template's file name without its ending.
    pub name: String,
    pub schema: Arc<Schema>,
    /// Whether it tells the model which weakness to look for.
    pub names_weakness: bool,
    template: Template,
    format: Format,
    verdict: Option<Verdict>,
    mode: Mode,
    warnings: Vec<String>,
}

/// What a prompt asks its answer to look like.
#[derive(Debug)]
enum Format {
    BuiltIn {
        shape: Shape,
        is_in_template: bool,
    },
    Own(OwnSchema),
    /// `schema: none`. Nothing is added to the template.
    Free,
}

impl Prompt {
    /// The config must have passed [`PromptConfig::problem`].
    pub fn load(config: &PromptConfig, folder: &Path, mode: Mode) -> Result<Self> {
        let built_in = mode.built_in(config.template.as_deref())?;
        let (path, source) = match built_in {
            Some(built_in) => (PathBuf::from(built_in.name), built_in.source.to_owned()),
            None => {
                let path = folder.join(config.template.as_deref().unwrap_or_default());
                let source = files::read_text(&path, files::MIB)?;
                (path, source)
            }
        };
        // Editors differ on line ends and on a final one; neither should cost a new recording.
        let source = text::with_lf(source);
        let source = if config.is_verbatim() { &source } else { source.trim_end() };
        let template = Template::compile(&path, source)?;
        check_variables(&template, mode).map_err(|problem| Error::at(&path, 1, problem))?;
        if mode.task == Task::Fix && config.verdict.is_some() {
            let problem = "a fix is edits or a diff, so it takes no `verdict`";
            return Err(Error::in_file(&path, problem));
        }

        let mut warnings = Vec::new();
        let format = match &config.schema {
            Some(_) if config.is_verbatim() => Format::Free,
            Some(given) => Format::Own(OwnSchema::load(given, folder).map_err(Error::input)?),
            None => {
                warnings.extend(shape::warning_of_comments(&path, source));
                let text = format!("{source}{}", template.included_text());
                let named = Shape::named_in(&text);
                let shape = built_in.map_or(mode.shape(named), |built_in| built_in.shape);
                // A command answers by changing its files, and needs no shape described.
                let is_in_template = mode == Mode { task: Task::Fix, access: Access::Workspace }
                    || shape.is_described_in(&text);
                Format::BuiltIn { shape, is_in_template }
            }
        };
        let schema = match &format {
            Format::BuiltIn { shape, .. } => shape.schema(),
            Format::Own(own) => own.schema(),
            Format::Free => {
                Schema { name: String::new(), description: String::new(), parameters: json!({}) }
            }
        };
        let verdict = config.verdict.as_deref().map(Verdict::compile).transpose();
        let stem = || path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self {
            name: config.name.clone().unwrap_or_else(stem),
            schema: Arc::new(schema),
            // In triage the weakness is the alert's, which tells nothing of the label.
            names_weakness: mode.task == Task::Find
                && ["cwe", "weakness", "category"].iter().any(|v| template.reads(v)),
            verdict: verdict.map_err(Error::input)?,
            template,
            format,
            mode,
            warnings,
        })
    }

    /// The notebook's method is a function call, wherever the model can make one.
    pub fn prefers_tool(&self) -> bool {
        matches!(self.format, Format::BuiltIn { shape: Shape::Notebook, .. })
    }

    /// How the answer is asked for, given the model's own setting.
    pub fn output(&self, setting: Option<Output>) -> Option<Output> {
        if matches!(self.format, Format::Free) { Some(Output::Text) } else { setting }
    }

    /// Refuses a dataset on which naming the weakness would be impossible or give labels away.
    /// Returns warnings.
    pub fn check(&self, cases: &[Case]) -> Result<Vec<String>> {
        let needs_cwe = self.template.reads("cwe") || self.template.reads("weakness");
        let is_unnamed =
            |case: &&Case| case.cwes.is_empty() && (needs_cwe || case.category == UNCATEGORISED);
        let refuse = |problem: &str| {
            let problem = format!("the template names the weakness, but {problem}");
            Err(Error::in_file(self.template.path(), problem))
        };
        if self.names_weakness {
            if cases.iter().any(|case| case.subject().is_project()) {
                return refuse("a project has no single one; use `code`, `files` or `columns`");
            }
            if let Some(case) = cases.iter().find(is_unnamed) {
                return refuse(&format!(
                    "case {:?} has no CWE; give every case one, safe cases too, or its absence \
                     gives the label away",
                    case.id
                ));
            }
        }
        Ok(self.warnings.clone())
    }

    /// Refuses the user's schema where this provider would, and warns where it is sent changed.
    pub fn check_schema(&self, provider: &str, output: Output) -> Result<Option<String>> {
        match &self.format {
            Format::Own(own) => own.check_strict(provider, output),
            _ => Ok(None),
        }
    }

    /// The answer for an input that is too large to show, so that nothing is asked.
    pub fn refusal(&self, input: Input<'_>) -> Option<Answer> {
        let (Input::Project(project), Access::Whole) = (input, self.mode.access) else {
            return None;
        };
        listing::too_large(project.tree).map(|why| Answer::with_status(Status::Refused, why))
    }

    pub fn render(&self, input: Input<'_>, weaknesses: &Weaknesses) -> Result<Vec<Message>> {
        let values = variables::of(input, weaknesses, |name| self.template.reads(name));
        self.template.render(values, matches!(self.format, Format::Free))
    }

    pub fn has_verdict(&self) -> bool {
        self.verdict.is_some()
    }

    pub fn read(&self, reply: &Content) -> Answer {
        if self.mode.task == Task::Fix {
            return answer::read_patch(reply);
        }
        self.verdict.as_ref().map_or_else(|| answer::read(reply), |verdict| verdict.read(reply))
    }

    /// Whether these answers to a question of the user's own flag code but never name a weakness.
    pub fn is_yes_or_no<'a>(&self, answers: impl Iterator<Item = &'a Answer>) -> bool {
        let is_own = self.verdict.is_some() || !matches!(self.format, Format::BuiltIn { .. });
        let mut findings = answers.flat_map(|answer| &answer.findings).peekable();
        // As in `{"vulnerability": "Yes"}`, the name may be only the verdict.
        let is_no_name = |name: &str| name.is_empty() || text::boolean(name).is_some();
        is_own
            && findings.peek().is_some()
            && findings.all(|finding| finding.cwe.is_none() && is_no_name(&finding.vulnerability))
    }

    /// Says how many of these answers the verdict could not read, and why.
    pub fn note_of_failures<'a>(&self, all: impl Iterator<Item = &'a Answer>) -> Option<String> {
        self.verdict.as_ref()?;
        let causes: Vec<&str> = all.filter_map(Verdict::failure).collect();
        let (first, replies) = (causes.first()?, text::count(causes.len(), "reply"));
        Some(format!("Its `verdict` failed on {replies}. On the first, the cause was: {first}."))
    }

    /// It changes with the wording of the template, or of the answer's schema.
    pub fn digest(&self) -> String {
        let all = json!([Vec::from_iter(self.template.sources()), self.schema.parameters]);
        hex::encode(&Sha256::digest(all.to_string())[..8])
    }

    /// Where no schema travels with the request and the prompt gives none, a message does.
    pub fn describe_answer(&self, request: &mut Request) {
        let is_told =
            matches!(self.format, Format::Free | Format::BuiltIn { is_in_template: true, .. });
        if is_told || !matches!(request.output, Some(Output::Json | Output::Text)) {
            return;
        }
        let Schema { description, parameters, .. } = &*self.schema;
        let kind = if parameters["type"] == "object" { "object" } else { "value" };
        let content = format!(
            "{description}\nAnswer with one JSON {kind} that fits this schema:\n{parameters}"
        );
        match request.messages.first_mut().filter(|message| message.role == Role::System) {
            Some(system) => system.content = format!("{}\n\n{content}", system.content),
            None => request.messages.insert(0, Message { role: Role::System, content }),
        }
    }
}

/// A template must show what its task is about, and can read nothing of another task.
fn check_variables(template: &Template, Mode { task, access }: Mode) -> Result<(), &'static str> {
    let can_read_files = matches!(access, Access::Agent | Access::Workspace);
    Err(match (task, template.reads("alert"), template.reads("flaw")) {
        _ if !can_read_files && !template.reads("code") => {
            "the template never shows the code; add {{ code }}"
        }
        (Task::Triage, false, _) => {
            "the template never says which alert to judge; add {{ alert.message }}"
        }
        (Task::Find | Task::Fix, true, _) => {
            "the template reads `alert`, which needs `dataset.alerts`"
        }
        (Task::Fix, _, false) => "the template never says which flaw to fix; add {{ flaw.places }}",
        (Task::Find | Task::Triage, _, true) => {
            "the template reads `flaw`, which needs `task: fix`"
        }
        _ => return Ok(()),
    })
}
