//! The parts of a SARIF 2.1.0 log that scoring needs, and how they refer to one another.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use crate::case::Finding;
use crate::case::cwe::Cwe;

#[derive(Deserialize)]
pub(super) struct Log {
    pub version: String,
    pub runs: Vec<Run>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Run {
    pub tool: Tool,
    pub results: Option<Vec<Hit>>,
    pub invocations: Vec<Invocation>,
    artifacts: Vec<Artifact>,
    original_uri_base_ids: HashMap<String, ArtifactLocation>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Tool {
    pub driver: Component,
    extensions: Vec<Component>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Component {
    pub name: String,
    rules: Vec<LogRule>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Invocation {
    pub execution_successful: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct LogRule {
    id: String,
    name: Option<String>,
    short_description: LogText,
    properties: Value,
    relationships: Vec<Relationship>,
}

#[derive(Deserialize)]
struct Relationship {
    target: Reference,
}

/// Points at a rule, a taxon or a tool component. SARIF writes "no index" as -1.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Reference {
    id: Option<String>,
    name: Option<String>,
    index: Option<i64>,
    tool_component: Option<Box<Reference>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct LogText {
    text: Option<String>,
}

/// SARIF's `result`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Hit {
    rule_id: Option<String>,
    rule_index: Option<i64>,
    rule: Reference,
    kind: Option<String>,
    baseline_state: Option<String>,
    suppressions: Option<Vec<Suppression>>,
    message: LogText,
    locations: Vec<Location>,
    taxa: Vec<Reference>,
    properties: Value,
}

#[derive(Deserialize)]
struct Suppression {
    status: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Location {
    physical_location: PhysicalLocation,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PhysicalLocation {
    artifact_location: ArtifactLocation,
    region: Region,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Region {
    snippet: LogText,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Artifact {
    location: ArtifactLocation,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ArtifactLocation {
    uri: Option<String>,
    uri_base_id: Option<String>,
    index: Option<i64>,
}

fn at<T>(items: &[T], index: Option<i64>) -> Option<&T> {
    items.get(usize::try_from(index?).ok()?)
}

impl Hit {
    /// Whether it reports a problem that is there now, and not a check that passed.
    pub fn is_problem(&self) -> bool {
        !matches!(self.kind.as_deref(), Some("pass" | "notApplicable" | "informational"))
            && self.baseline_state.as_deref() != Some("absent")
    }

    pub fn is_suppressed(&self) -> bool {
        let holds =
            |one: &Suppression| one.status.as_deref().is_none_or(|status| status == "accepted");
        self.suppressions.iter().flatten().any(holds)
    }
}

impl Run {
    /// The file that a result is about, with forward slashes.
    pub fn file(&self, hit: &Hit) -> Option<String> {
        let mut location = &hit.locations.first()?.physical_location.artifact_location;
        if location.uri.is_none() {
            location = &at(&self.artifacts, location.index)?.location;
        }
        let base = location.uri_base_id.as_ref().and_then(|id| self.original_uri_base_ids.get(id));
        let base = base.and_then(|base| base.uri.as_deref()).unwrap_or_default();
        let uri = format!("{base}/{}", location.uri.as_ref()?);
        Some(percent_encoding::percent_decode_str(&uri).decode_utf8_lossy().replace('\\', "/"))
    }

    pub fn finding(&self, hit: &Hit) -> Finding {
        let rule = self.rule(hit);
        let mut cwes = tagged(&hit.properties);
        cwes.extend(hit.taxa.iter().filter_map(Reference::cwe));
        if let Some(rule) = rule {
            cwes.extend(tagged(&rule.properties));
            cwes.extend(rule.relationships.iter().filter_map(|related| related.target.cwe()));
        }
        let mut seen = std::collections::HashSet::new();
        let mut cwes = cwes.into_iter().filter(|cwe| seen.insert(*cwe));
        let name =
            rule.and_then(|rule| rule.short_description.text.as_ref().or(rule.name.as_ref()));
        let region = hit.locations.first().map(|location| &location.physical_location.region);
        Finding {
            vulnerability: name
                .or(hit.rule_id.as_ref())
                .or(hit.rule.id.as_ref())
                .cloned()
                .unwrap_or_default(),
            cwe: cwes.next(),
            other_cwes: cwes.collect(),
            vulnerable_code: region
                .and_then(|region| region.snippet.text.clone())
                .unwrap_or_default(),
            code_fix: String::new(),
            comment: hit.message.text.clone().unwrap_or_default(),
            ..Finding::default()
        }
    }

    /// By id where there is one, since merged logs often have stale indexes.
    fn rule(&self, hit: &Hit) -> Option<&LogRule> {
        let Tool { driver, extensions } = &self.tool;
        let named = hit.rule.tool_component.as_ref().and_then(|component| {
            let by_name = || extensions.iter().find(|e| Some(&e.name) == component.name.as_ref());
            at(extensions, component.index).or_else(by_name)
        });
        let component = named.unwrap_or(driver);
        let id = hit.rule_id.as_ref().or(hit.rule.id.as_ref());
        let is_named = |rule: &&LogRule| Some(&rule.id) == id;
        let indexed = at(&component.rules, hit.rule.index.or(hit.rule_index));
        let mut all = [component, driver].into_iter().chain(extensions).flat_map(|c| &c.rules);
        indexed.filter(is_named).or_else(|| all.find(is_named)).or(indexed)
    }
}

impl Reference {
    fn cwe(&self) -> Option<Cwe> {
        let taxonomy = self.tool_component.as_ref()?.name.as_ref()?;
        Cwe::parse(self.id.as_ref().filter(|_| taxonomy.eq_ignore_ascii_case("cwe"))?)
    }
}

/// The CWEs in tags such as `CWE-79: Improper…` and `external/cwe/cwe-079`.
fn tagged(properties: &Value) -> Vec<Cwe> {
    let tags = ["tags", "cwe"].into_iter().filter_map(|key| properties[key].as_array()).flatten();
    let cwe = |tag: &Value| {
        let tag = tag.as_str()?.to_ascii_lowercase();
        let number = tag.strip_prefix("external/cwe/").unwrap_or(&tag).strip_prefix("cwe-")?;
        Cwe::parse(number.split(|c: char| !c.is_ascii_digit()).next()?)
    };
    tags.filter_map(cwe).collect()
}
