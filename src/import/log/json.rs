//! A tool's JSON: telling its format, and reading it as SARIF or as [`formats`](super::formats)
//! describes it. One text may hold several pages of a log, one after another.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::RawValue;

use super::formats::{Format, SEMGREP, formats};
use super::query::Scope;
use super::{Alert, Ending, Location, Log, LogError, ToolRun, cwes_in, line, sarif, text};
use crate::case::cwe::Cwe;
use crate::case::{Severity, parse_lines};
use crate::error::json_cause;

/// The fields at the top of one page. They stay text until their turn, so that a large log is
/// never held as values all at once. A page that is a list has it under the empty key.
struct Page<'a>(BTreeMap<String, &'a RawValue>);

/// A tool may print a banner or its progress before its log, and a summary after it.
pub(super) fn read(text: &str) -> Result<Log, LogError> {
    let after_banner = |opening: &str| {
        let (banner, rest) = text.split_at(text.find(opening)?);
        // An empty list in a review's quoted code is no scan.
        read_pages(rest).ok().filter(|log| log.alerts().next().is_some() || !banner.contains("```"))
    };
    read_pages(text)
        .or_else(|cause| ["\n{", "\n[{", "\n[\n"].into_iter().find_map(after_banner).ok_or(cause))
}

fn read_pages(text: &str) -> Result<Log, LogError> {
    if !text.trim_start_matches(|c: char| c == '[' || c.is_whitespace()).starts_with('{') {
        return Err(LogError::NotALog);
    }
    let mut pages = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let (mut log, mut listed, mut total) = (Log::default(), 0, 0);
    while log.runs.is_empty() || text[pages.byte_offset()..].contains('{') {
        let Some(page) = pages.next() else { break };
        let page = Page::of(page.map_err(|cause| broken(text, &cause))?);
        if let Some(runs) = page.0.get("runs").filter(|runs| runs.get().starts_with(['[', 'n'])) {
            let version = page.0.get("version").map(|raw| parsed(raw)).unwrap_or_default();
            if !log.runs.is_empty() {
                return Err(LogError::invalid("it holds two logs; save each in a file of its own"));
            }
            log = Log { runs: sarif::runs(&version, runs)?, is_standard: true, ..log };
        } else if let Some(format) = formats().into_iter().find(|format| page.is_of(format)) {
            let top = page.without_alerts(&format);
            let alerts = page.alerts(&format);
            listed += alerts.len();
            total = Scope::of(&top).text(format.total).parse().unwrap_or(0).max(total);
            log.is_standard = format.name == SEMGREP;
            format.add_page(Scope::of(&top), &alerts, &mut log)?;
        } else if log.runs.is_empty() {
            return Err(LogError::NotALog);
        } else {
            return Err(LogError::invalid("other JSON follows the log; keep only the log"));
        }
    }
    if listed < total {
        return Err(LogError::invalid(format!(
            "it holds {listed} of the scan's {total} results; save every page in this one file, \
             one after another"
        )));
    }
    Ok(log)
}

/// Invalid JSON is a broken log only if it has a format's keys. It may be an answer among prose.
fn broken(text: &str, cause: &serde_json::Error) -> LogError {
    let has_keys = |test: &str| test.split(", ").all(|key| text.contains(&format!("\"{key}\"")));
    let own = || formats().into_iter().find(|format| has_keys(format.is_alert[0]));
    let kind = has_keys("runs").then(|| "SARIF".to_owned());
    let kind = kind.or_else(|| Some(format!("{} JSON", own()?.name)));
    kind.map_or(LogError::NotALog, |kind| LogError::Invalid {
        line: Some(cause.line()),
        problem: format!("invalid {kind}: {}", json_cause(cause)),
    })
}

fn parsed(json: &RawValue) -> Value {
    serde_json::from_str(json.get()).unwrap_or_default()
}

/// A list's items, with those of the lists inside it, as `gh api --paginate --slurp` writes pages.
fn flattened(list: &RawValue) -> Vec<&RawValue> {
    let items = |list| serde_json::from_str::<Vec<&RawValue>>(RawValue::get(list));
    let outer = items(list).unwrap_or_default().into_iter();
    outer.flat_map(|item| items(item).unwrap_or_else(|_| vec![item])).collect()
}

impl<'a> Page<'a> {
    fn of(json: &'a RawValue) -> Self {
        Self(serde_json::from_str(json.get()).unwrap_or_else(|_| [(String::new(), json)].into()))
    }

    /// Each alert, with the key of its list.
    fn alerts(&self, format: &Format) -> Vec<(&'static str, &'a RawValue)> {
        let lists = format.lists.iter().filter_map(|key| Some((*key, *self.0.get(*key)?)));
        let alerts = |(key, list)| flattened(list).into_iter().map(move |one| (key, one));
        lists.flat_map(alerts).collect()
    }

    fn without_alerts(&self, format: &Format) -> Value {
        let field = |(key, json): (&String, &&RawValue)| {
            let holds_alerts = format.lists.contains(&&**key) && json.get().starts_with('[');
            (key.clone(), if holds_alerts { Value::Array(Vec::new()) } else { parsed(json) })
        };
        self.0.iter().map(field).collect()
    }

    fn is_of(&self, format: &Format) -> bool {
        if let Some((_, first)) = self.alerts(format).first() {
            return Scope::of(&parsed(first)).passes(format.is_alert);
        }
        let mut lists = format.lists.iter().filter_map(|key| self.0.get(*key)).peekable();
        // An answer may have an empty `results` beside its `findings`.
        let is_answer = self.0.contains_key("findings") && !format.lists.contains(&"findings");
        !is_answer
            && lists.peek().is_some()
            && lists.all(|list| list.get().starts_with(['[', 'n']))
            && Scope::of(&self.without_alerts(format)).passes(format.is_log)
    }
}

impl Format {
    /// Adds each alert to the run of its tool.
    fn add_page(
        &self,
        top: Scope<'_>,
        alerts: &[(&str, &RawValue)],
        log: &mut Log,
    ) -> Result<(), LogError> {
        for ((list, json), number) in alerts.iter().zip(1..) {
            let item = parsed(json);
            let scope = top.at(&item);
            if !scope.passes(self.is_alert) {
                let keys = self.is_alert[0].replace(", ", "` or `");
                return Err(LogError::invalid(format!("result {number} has no `{keys}`")));
            }
            let run = self.run_of(scope, log);
            if !scope.passes(self.is_gone) {
                run.revisions.extend(Some(scope.text(self.revision)).filter(|r| !r.is_empty()));
                run.alerts.push(Alert { index: run.alerts.len(), ..self.alert(scope, list) });
            }
        }
        if alerts.is_empty() && log.runs.is_empty() {
            self.run_of(top, log);
        }
        log.runs.iter_mut().for_each(|run| self.note_problems(top, run));
        Ok(())
    }

    fn run_of<'l>(&self, scope: Scope<'_>, log: &'l mut Log) -> &'l mut ToolRun {
        let is_named_after_format = self.tool.is_empty() && self.name != SEMGREP;
        let tool = if is_named_after_format { self.name.into() } else { scope.text(self.tool) };
        let index = log.runs.iter().position(|run| run.tool == tool).unwrap_or(log.runs.len());
        if index == log.runs.len() {
            log.runs.push(ToolRun { index, tool, ..ToolRun::default() });
        }
        &mut log.runs[index]
    }

    fn alert(&self, scope: Scope<'_>, list: &str) -> Alert {
        let rule = scope.text(self.rule);
        let scope = Scope { rule: &rule, ..scope };
        let cwes_at = |paths, read: fn(&str) -> Vec<Cwe>| {
            scope.all(paths).into_iter().flat_map(move |value| read(&text(value)))
        };
        let cwes = scope.all(self.properties).into_iter().flat_map(cwes_in);
        let cwes = cwes.chain(cwes_at(self.cwes, Cwe::listed_in));
        let mut flow = Vec::new();
        for steps in scope.all(self.flow) {
            self.add_steps(scope.at(steps), &mut flow);
        }
        Alert {
            title: scope.text(self.title),
            message: scope.text(self.message),
            cwes: Cwe::distinct(cwes.chain(cwes_at(self.tags, Cwe::named_in))),
            cwes_in_help: Cwe::distinct(cwes_at(self.help, Cwe::named_in)),
            severity: [&*scope.text(self.severity), list].into_iter().find_map(|w| self.grade(w)),
            locations: self.location(scope).into_iter().collect(),
            flow,
            is_suppressed: self.suppressed_list == Some(list) || scope.passes(self.is_suppressed),
            is_upheld: scope.passes(self.is_upheld),
            rule: rule.clone(),
            ..Alert::default()
        }
    }

    fn grade(&self, word: &str) -> Option<Severity> {
        let own = self.scale.iter().find(|(own, _)| own.eq_ignore_ascii_case(word));
        own.map(|(_, severity)| *severity).or_else(|| Severity::parse(word))
    }

    fn location(&self, scope: Scope<'_>) -> Option<Location> {
        let written = scope.text(self.file);
        let file = written.rsplit_once(':').filter(|_| self.has_project_key);
        let file =
            Some(file.map_or(&*written, |(_, file)| file)).filter(|file| !file.is_empty())?;
        let (first, last) = parse_lines(&scope.text(self.line)).unzip();
        // Semgrep puts these words in place of the code for users who are not signed in.
        let code = Some(scope.text(self.code)).filter(|code| code != "requires login");
        let end_line = scope.all(self.end_line).into_iter().filter_map(line).max().or(last);
        let code = code.unwrap_or_default();
        Some(Location { line: first, end_line, code, ..Location::in_file(file) })
    }

    fn add_steps(&self, scope: Scope<'_>, flow: &mut Vec<Location>) {
        if let Value::Array(parts) = scope.item {
            return parts.iter().for_each(|part| self.add_steps(scope.at(part), flow));
        }
        let file = scope.text(self.step_file);
        if !file.is_empty() {
            let line = parse_lines(&scope.text(self.step_line)).map(|(first, _)| first);
            flow.push(Location { line, ..Location::in_file(&file) });
        }
    }

    fn note_problems(&self, top: Scope<'_>, run: &mut ToolRun) {
        let errors = top.all(self.errors).into_iter().map(|error| top.at(error));
        let errors: Vec<Scope<'_>> = errors.filter(|e| !e.passes(self.is_no_error)).collect();
        let whole_files = errors.iter().filter(|error| !error.passes(self.is_partial));
        run.unscanned.extend(whole_files.filter_map(|error| {
            let file = Some(error.text(self.error_file)).filter(|file| !file.is_empty())?;
            Some(Location { message: error.text(self.error_text), ..Location::in_file(&file) })
        }));
        let fatal = errors.iter().find(|error| error.passes(self.is_fatal));
        // A script around the tool may add an `error` of its own.
        let outer = super::failure_in(top.log);
        let has_failed = fatal.is_some() || top.passes(self.is_fatal) || outer.is_some();
        let error = fatal.or(errors.first()).map(|error| error.text(self.error_text)).or(outer);
        let ending = Ending::new(has_failed, error, &run.alerts);
        let scanned_nothing = top.passes(self.scanned_nothing)
            || super::failure::gave_up_on_all(top.log, &run.unscanned);
        let ending = ending.unless_idle(scanned_nothing, &run.alerts);
        if ending != Ending::Clean {
            run.ending = ending;
        }
    }
}
