//! Turning an input into messages. A template is handed only what [`VARIABLES`] lists, so it
//! cannot see a label, nor an id or path that might hold one.

mod shape;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, context};

use crate::case::cwe::Weaknesses;
use crate::case::{Case, Input};
use crate::provider::chat::{Message, Output, Request, Role, Schema};
use crate::support::error::{Error, Result, unknown};
use crate::support::{files, text};
use shape::Shape;

/// Built-in prompts are frozen: a change would orphan every recording made with them.
const BUILT_IN: [(&str, &str); 2] = [
    ("default", include_str!("../../../prompts/default.jinja")),
    ("notebook", include_str!("../../../prompts/notebook.jinja")),
];
const VARIABLES: [&str; 5] = ["code", "language", "cwe", "weakness", "category"];
const TEMPLATE: &str = "prompt";

#[derive(Debug)]
pub(crate) struct Prompt {
    /// A built-in's name, or the template's file name without its ending.
    pub name: String,
    pub schema: Arc<Schema>,
    /// Whether it tells the model which weakness to look for.
    pub names_weakness: bool,
    shape: Shape,
    describes_answer: bool,
    needs_cwe: bool,
    path: PathBuf,
    templates: Environment<'static>,
}

impl Prompt {
    /// Whether `choice` is a built-in's name or a file in `folder`; if not, what to tell the user.
    pub fn exists(choice: &str, folder: &Path) -> Result<(), String> {
        let built_in = BUILT_IN.map(|(name, _)| name);
        if built_in.contains(&choice) || folder.join(choice).is_file() {
            return Ok(());
        }
        Err(format!("{} (no file has that path either)", unknown("prompt", choice, built_in)))
    }

    pub fn load(choice: &str, folder: &Path) -> Result<Self> {
        if let Some((name, source)) = BUILT_IN.iter().find(|(name, _)| *name == choice) {
            let shape = (*name == "notebook").then_some(Shape::Notebook);
            return Self::compile(name.into(), (*source).to_owned(), shape);
        }
        let path = folder.join(choice);
        let source = files::read_text(&path, files::MIB)?;
        Self::compile(path, source, None)
    }

    fn compile(path: PathBuf, source: String, shape: Option<Shape>) -> Result<Self> {
        // Editors differ on line ends and on a final one; neither should cost a new recording.
        let source = text::with_lf(source).trim_end().to_owned();
        let described = Shape::named_in(&source);
        let shape = shape.or(described).unwrap_or(Shape::Findings);
        let failed = |error| template_error(&path, &error);

        let mut templates = Environment::new();
        templates.set_syntax(SyntaxConfig::default());
        templates.set_undefined_behavior(UndefinedBehavior::Strict);
        templates.set_auto_escape_callback(|_| AutoEscape::None);
        templates.set_fuel(Some(1_000_000));
        templates.add_template_owned(TEMPLATE, source.clone()).map_err(failed)?;

        let used = templates.get_template(TEMPLATE).map_err(failed)?.undeclared_variables(false);
        let is_known =
            |name: &str| VARIABLES.contains(&name) || templates.globals().any(|(g, _)| g == name);
        if let Some(name) = used.iter().filter(|name| !is_known(name)).min() {
            let in_tag =
                |line: &str| line.split_once('{').is_some_and(|(_, tag)| tag.contains(name));
            let line = source.lines().position(in_tag).unwrap_or(0) + 1;
            return Err(Error::at(&path, line, unknown("variable", name, VARIABLES)));
        }
        if !used.contains("code") {
            return Err(Error::at(&path, 1, "the template never shows the code; add {{ code }}"));
        }
        let needs_cwe = used.contains("cwe") || used.contains("weakness");
        Ok(Self {
            name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            schema: Arc::new(shape.schema()),
            names_weakness: needs_cwe || used.contains("category"),
            shape,
            describes_answer: described.is_some(),
            needs_cwe,
            path,
            templates,
        })
    }

    /// The notebook's method is a function call, wherever the model can make one.
    pub fn prefers_tool(&self) -> bool {
        self.shape == Shape::Notebook
    }

    /// Refuses a dataset on which naming the weakness would be impossible or give labels away.
    pub fn check(&self, cases: &[Case]) -> Result<()> {
        let unnamed = |case: &&Case| {
            case.cwes.is_empty() && (self.needs_cwe || case.category == crate::case::UNCATEGORISED)
        };
        match cases.iter().find(unnamed).filter(|_| self.names_weakness) {
            None => Ok(()),
            Some(case) => Err(Error::in_file(
                &self.path,
                format!(
                    "the template names the weakness, but case {:?} has no CWE; give every case \
                     one, safe cases too, or its absence gives the label away",
                    case.id
                ),
            )),
        }
    }

    pub fn render(&self, input: Input<'_>, weaknesses: &Weaknesses) -> Result<Vec<Message>> {
        let failed = |error| template_error(&self.path, &error);
        let Input::File(file) = input else {
            return Err(Error::in_file(&self.path, "it asks about one file, not a project"));
        };
        let cwe = file.cwe;
        let values = context! {
            code => &*file.code(),
            language => file.language.unwrap_or_default(),
            cwe => cwe.map(|cwe| cwe.0),
            weakness => cwe.map(|cwe| weaknesses.name_of(cwe).map_or(cwe.to_string(), str::to_owned)),
            category => file.category,
        };
        let template = self.templates.get_template(TEMPLATE).map_err(failed)?;
        let rendered = template.render_captured(values).map_err(failed)?;
        let mut messages = Vec::new();
        let system = rendered.state().lookup("system").map(|text| text.to_string());
        let mut content = rendered.into_output();
        if let Some(system) = system {
            messages.push(Message { role: Role::System, content: system.trim().to_owned() });
            content = content.trim_start().to_owned();
        }
        messages.push(Message { role: Role::User, content });
        Ok(messages)
    }

    /// Where no schema travels with the request and the prompt gives none, a message does.
    pub fn describe_answer(&self, request: &mut Request) {
        if self.describes_answer || !matches!(request.output, Some(Output::Json | Output::Text)) {
            return;
        }
        let Schema { description, parameters, .. } = &*self.schema;
        let content = format!(
            "{description}\nAnswer with one JSON object that fits this schema:\n{parameters}"
        );
        match request.messages.first_mut().filter(|message| message.role == Role::System) {
            Some(system) => system.content = format!("{}\n\n{content}", system.content),
            None => request.messages.insert(0, Message { role: Role::System, content }),
        }
    }
}

fn template_error(path: &Path, error: &minijinja::Error) -> Error {
    let detail = error.detail().map(|detail| format!(": {detail}")).unwrap_or_default();
    Error::at(path, error.line().unwrap_or(1), format!("{}{detail}", error.kind()))
}
