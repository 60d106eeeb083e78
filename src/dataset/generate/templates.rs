//! The templates, read from inside the binary. suites/README.md describes their format.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::language::Language;

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/dataset/generate/templates");

pub(super) static TEMPLATES: LazyLock<Templates> = LazyLock::new(|| Templates {
    common: read("common.yaml"),
    openings: Vec::from_iter(read_all("openings")),
    steps: Vec::from_iter(read_all("steps")),
    closings: Vec::from_iter(read_all("closings")),
    sinks: read_all("sinks"),
    unrelated: read("unrelated.yaml"),
});

/// For each placeholder, the words that may fill it.
pub(super) type WordLists = BTreeMap<String, Vec<String>>;

/// A step's name, which is its file's without the ending, and its template.
pub(super) type Step = (String, PieceTemplate);

pub(super) struct Templates {
    pub common: CommonTemplate,
    /// First steps. Each makes a raw and a defended value from the input.
    pub openings: Vec<Step>,
    /// Each passes both values on.
    pub steps: Vec<Step>,
    /// Each passes one value to the sink, and finds a harmless use for the other.
    pub closings: Vec<Step>,
    /// By category.
    pub sinks: BTreeMap<String, SinkTemplate>,
    pub unrelated: Vec<PieceTemplate>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CommonTemplate {
    pub domains: Vec<Domain>,
    pub words: WordLists,
    pub check: PieceTemplate,
}

/// What a program is about.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Domain {
    pub things: String,
    pub about: String,
    pub nouns: Vec<String>,
}

/// The same piece of a program in each language.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PieceTemplate {
    #[serde(default)]
    pub words: WordLists,
    python: String,
    java: String,
}

impl PieceTemplate {
    pub fn text(&self, language: Language) -> &str {
        match language {
            Language::Python => &self.python,
            Language::Java => &self.java,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SinkTemplate {
    pub cwe: u32,
    /// The sinks whose defence leaves this one open.
    pub not_helped_by: Vec<String>,
    /// The openings that would leave both values harmless.
    #[serde(default)]
    pub not_opened_by: Vec<String>,
    pub words: WordLists,
    pub defence: PieceTemplate,
    pub sink: PieceTemplate,
    pub check: PieceTemplate,
}

fn read<T: DeserializeOwned>(path: &str) -> T {
    let file = FILES.get_file(path).expect("the template is built in");
    serde_yaml::from_slice(file.contents()).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// A folder's templates, by name.
fn read_all<T: DeserializeOwned>(folder: &str) -> BTreeMap<String, T> {
    let files = FILES.get_dir(folder).expect("the folder is built in").files();
    let names = files.filter_map(|file| file.path().file_name()?.to_str()?.strip_suffix(".yaml"));
    names.map(|name| (name.to_owned(), read(&format!("{folder}/{name}.yaml")))).collect()
}
