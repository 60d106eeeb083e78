//! SARIF 2.1.0: its runs, results and locations. Section numbers are those of the standard.

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::offsets::Span;
use super::rules::{Rules, at};
use super::{Alert, Ending, Location, LogError, ToolRun, cwes_in, items, line, paths, text};
use crate::case::Severity;
use crate::case::cwe::Cwe;
use crate::error::json_cause;

/// How many bases may stand on one another. It ends a chain that runs in a circle.
const LONGEST_CHAIN: usize = 16;

/// Results stay text until their turn, so that a large log is never held as values all at once.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a run")]
struct SarifRun<'a> {
    #[serde(borrow)]
    results: Option<Vec<&'a RawValue>>,
    tool: Value,
    taxonomies: Value,
    invocations: Value,
    artifacts: Value,
    original_uri_base_ids: Value,
    thread_flow_locations: Value,
    version_control_provenance: Value,
    external_property_file_references: Value,
    properties: Value,
}

pub(super) fn runs(version: &Value, runs: &RawValue) -> Result<Vec<ToolRun>, LogError> {
    let version = text(version);
    if !version.is_empty() && !version.starts_with("2.1") {
        return Err(LogError::invalid(format!("it is SARIF {version}; only 2.1.0 is read")));
    }
    let runs: Option<Vec<SarifRun>> = serde_json::from_str(runs.get()).map_err(invalid)?;
    // Without a run, the tool could not start or had nothing to scan (3.13.4).
    let runs = runs.filter(|runs| !runs.is_empty()).unwrap_or_else(|| vec![SarifRun::default()]);
    runs.iter().enumerate().map(|(index, run)| run.read(index)).collect()
}

pub(crate) fn is_suppressed(result: &Value) -> bool {
    items(&result["suppressions"]).iter().any(is_accepted)
}

/// Otherwise a person has rejected the suppression, or has it under review (3.35.3).
fn is_accepted(suppression: &Value) -> bool {
    suppression["status"].as_str().is_none_or(|status| status == "accepted")
}

/// A rating for security goes before the level, which is "warning" unless stated (3.27.10).
fn severity(result: &Value, rule: &Value) -> Severity {
    let stated = [
        &result["properties"]["security-severity"],
        &rule["properties"]["security-severity"],
        &result["properties"]["issue_severity"],
        &result["level"],
        &rule["defaultConfiguration"]["level"],
    ];
    stated.into_iter().find_map(|word| Severity::parse(&text(word))).unwrap_or(Severity::Medium)
}

fn invalid(cause: serde_json::Error) -> LogError {
    LogError::invalid(format!("invalid SARIF: {}", json_cause(&cause)))
}

impl SarifRun<'_> {
    fn read(&self, index: usize) -> Result<ToolRun, LogError> {
        let parts = ["results", "driver", "extensions"];
        let is_apart =
            |part: &&str| !items(&self.external_property_file_references[part]).is_empty();
        if let Some(part) = parts.into_iter().find(is_apart) {
            return Err(LogError::invalid(format!(
                "it keeps its `{part}` in an external property file; have the tool write one file"
            )));
        }
        let rules = Rules::new(&self.tool, &self.taxonomies);
        let alert = |(index, result): (usize, &&RawValue)| {
            let result = serde_json::from_str(result.get()).map_err(invalid);
            result.map(|result| self.alert(index, &result, &rules)).transpose()
        };
        let results = self.results.as_deref().unwrap_or_default();
        let alerts: Vec<Alert> =
            results.par_iter().enumerate().filter_map(alert).collect::<Result<_, _>>()?;

        let invocations = items(&self.invocations);
        let has_failed = self.results.is_none()
            || invocations.iter().any(|invocation| invocation["executionSuccessful"] == false);
        let kinds = ["toolExecutionNotifications", "toolConfigurationNotifications"];
        let notices =
            invocations.iter().flat_map(|it| kinds.iter().flat_map(|kind| items(&it[kind])));
        let errors = notices.clone().filter(|notice| notice["level"] == "error");
        let said = |notice: &Value| rules.message(&notice["message"], None);
        // Semgrep only warns of a file that it could not parse, or gave up on.
        let warning = || {
            let mut notices = invocations.iter().flat_map(|it| items(&it[kinds[0]]));
            notices.find(|notice| notice["level"] == "warning")
        };
        let error = errors.clone().next().or_else(warning).map(said);
        let unscanned = errors.filter_map(|error| {
            let place = self.location(&error["locations"][0], &rules)?;
            Some(Location { message: said(error), ..place })
        });
        let unscanned: Vec<Location> = unscanned.collect();
        // Bandit counts the lines that it read.
        let scanned_nothing = self.properties["metrics"]["_totals"]["loc"] == 0
            || super::failure::gave_up_on_all(&self.properties, &unscanned);
        let ending = Ending::new(has_failed, error, &alerts).unless_idle(scanned_nothing, &alerts);
        let revisions = items(&self.version_control_provenance).iter();
        let revisions = revisions.filter_map(|one| Some(one["revisionId"].as_str()?.to_owned()));
        let tool = text(&self.tool["driver"]["name"]);
        Ok(ToolRun { index, tool, alerts, ending, unscanned, revisions: revisions.collect() })
    }

    fn alert(&self, index: usize, result: &Value, rules: &Rules<'_>) -> Option<Alert> {
        let kind = result["kind"].as_str().unwrap_or("fail");
        if !result.is_object()
            || ["pass", "notApplicable", "informational"].contains(&kind)
            || result["baselineState"] == "absent"
        {
            return None;
        }
        let id =
            text(result.get("ruleId").filter(|id| !id.is_null()).unwrap_or(&result["rule"]["id"]));
        let rule = rules.of(result, &id);
        let taxa = items(&result["taxa"]).iter().filter_map(|taxon| rules.cwe_of_taxon(taxon));
        let of_rule = rule.iter().flat_map(|rule| rule.cwes.iter().copied());
        let cwes = cwes_in(&result["properties"]).into_iter().chain(taxa).chain(of_rule);

        let location = |location| self.location(location, rules);
        let mut locations: Vec<_> =
            items(&result["locations"]).iter().filter_map(location).collect();
        let steps = items(&result["codeFlows"][0]["threadFlows"][0]["locations"]).iter();
        let steps = steps.filter_map(|step| {
            let shared = || at(&self.thread_flow_locations, &step["index"])?.get("location");
            step.get("location").or_else(shared)
        });
        let mut flow: Vec<_> = steps.filter_map(location).collect();
        // Cppcheck lists the steps that lead to a flaw as locations, and the flaw last.
        if locations.len() > 1 && text(&self.tool["driver"]["name"]).starts_with("Cppcheck") {
            flow.clone_from(&locations);
            locations.drain(..flow.len() - 1);
        }
        if locations.is_empty() && flow.is_empty() {
            let file = self.file(&result["analysisTarget"]);
            locations.extend(file.map(|file| Location { file, ..Location::default() }));
        }
        Some(Alert {
            index,
            title: rule.map(|rule| rule.title.clone()).unwrap_or_default(),
            rule: rule.filter(|_| id.is_empty()).map_or(id, |rule| rule.id.clone()),
            message: rules.message(&result["message"], rule),
            cwes: Cwe::distinct(cwes),
            cwes_in_help: rule.map(|rule| rule.cwes_in_help.clone()).unwrap_or_default(),
            severity: Some(severity(result, rule.map_or(&Value::Null, |rule| rule.definition))),
            original: None,
            locations,
            flow,
            is_suppressed: is_suppressed(result),
            is_upheld: !items(&result["suppressions"]).iter().all(is_accepted),
        })
    }

    fn location(&self, location: &Value, rules: &Rules<'_>) -> Option<Location> {
        let physical = &location["physicalLocation"];
        let first = line(&physical["region"]["startLine"]);
        Some(Location {
            file: self.file(&physical["artifactLocation"])?,
            line: first,
            span: Span::of(&physical["region"]).filter(|_| first.is_none()),
            end_line: line(&physical["region"]["endLine"]),
            code: text(&physical["region"]["snippet"]["text"]),
            message: rules.message(&location["message"], None),
            is_ambiguous: false,
        })
    }

    /// The path of an `artifactLocation`, under the bases that the log defines (3.14.14).
    fn file(&self, artifact: &Value) -> Option<String> {
        let mut artifact = match artifact["uri"] {
            Value::String(_) => artifact,
            _ => &at(&self.artifacts, &artifact["index"])?["location"],
        };
        let mut uri = artifact["uri"].as_str()?.to_owned();
        for _ in 0..LONGEST_CHAIN {
            let base = artifact["uriBaseId"].as_str().filter(|_| !paths::is_absolute(&uri));
            let Some(base) = base else { break };
            artifact = &self.original_uri_base_ids[base];
            if let Some(folder) = artifact["uri"].as_str().filter(|folder| !folder.is_empty()) {
                uri = format!("{}/{uri}", folder.trim());
            }
        }
        Some(paths::plain(&percent_encoding::percent_decode_str(&uri).decode_utf8_lossy()))
    }
}
