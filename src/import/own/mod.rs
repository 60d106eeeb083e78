//! Our own results: the [`stored`] run of an output folder, or else the rows of a `results.csv` or
//! `results.jsonl`. Answers, labels and costs are read; every judgement is made again.

pub(crate) mod columns;
mod project;
pub(crate) mod stored;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use strum::VariantArray;

use super::{Entry, Import, predictions};
use crate::case::{self, Answer, Assessment, Attempt, Finding, Label, Project, Settings, Status};
use crate::case::{Focus, Subject, Target, Task, parse_lines};
use crate::error::{Error, Result, json_cause, unknown};
use crate::formats::spreadsheet;
use crate::formats::table::{Table, TableRow};
use crate::text;
use columns::{FORMAT, SCORER_PREFIX, free_name, place_from};
pub(crate) use project::{StoredAnswer, StoredRealVuln};

pub(super) const COLUMNS: [&str; 6] = [
    "scanner",
    "case",
    "status",
    "metadata_vulnerability_exists",
    "expected_vuln_type",
    "vulnerability_found",
];

/// An output folder stands for its `results.jsonl`.
pub(crate) fn results_at(path: PathBuf) -> PathBuf {
    if path.is_dir() { path.join(stored::ROWS) } else { path }
}

/// Whether a run with no targets wrote this file, as a shard may. Any other empty file is an error.
/// A project that could not be fetched counts as a target, since the joined run must still lack it.
pub(crate) fn is_of_empty_run(path: &Path) -> bool {
    let has_lines = |lines: usize| {
        File::open(path).is_ok_and(|file| BufReader::new(file).lines().take(2).count() == lines)
    };
    let has_targets = || {
        let run = stored::beside(path).ok().flatten();
        run.is_some_and(|run| !(run.targets.is_empty() && run.settings.unfetched.is_empty()))
    };
    (path.ends_with(stored::ROWS) && has_lines(0) && !has_targets())
        || (path.ends_with("results.csv") && has_lines(1))
}

pub(super) fn read(table: &Table) -> Result<Vec<Import>> {
    // Each scanner, with its whole answers about projects if its rows should have any.
    let mut scanners: IndexMap<String, (Import, Option<Vec<StoredAnswer>>)> = IndexMap::new();
    let mut targets: HashMap<String, Arc<Target>> = HashMap::new();
    let mut settings = Vec::new();
    table.read(&COLUMNS, |row| {
        let cells = Cells { row, is_verbatim: row.has("findings") };
        let status = cells.status()?;
        let (scanner, wholes) = scanners.entry(cells.required("scanner")?).or_default();
        match cells.json("run_settings")? {
            Some(stored) => settings.push(stored),
            None if settings.is_empty() => settings.push(cells.settings()?),
            None => {}
        }
        // A case has a row for each scanner and sample, and is held once.
        let target = Arc::new(cells.target()?);
        let known = targets.entry(target.labels[0].id.clone()).or_insert_with(|| target.clone());
        let is_known = (&known.labels, &known.digest) == (&target.labels, &target.digest);
        // Predictions about a project's cases have rows alone, even in JSON Lines.
        if !cells.is_verbatim || row.has("project_answers") {
            let own: Vec<StoredAnswer> = cells.json("project_answers")?.unwrap_or_default();
            wholes.get_or_insert_default().extend(own);
        }
        cells.add_to(scanner, status, if is_known { known.clone() } else { target })
    })?;
    let finish = |(name, (scanner, wholes))| {
        let mut scanner = Import { name, is_named: true, settings: settings.clone(), ..scanner };
        if let Some(wholes) = wholes {
            use_whole_answers(table, &mut scanner, wholes)?;
        }
        Ok(scanner)
    };
    scanners.into_iter().map(finish).collect()
}

/// Replaces a scanner's rows about projects with the whole answers that they were made from.
/// Without those, unlabelled findings would be lost, and precision inflated.
fn use_whole_answers(table: &Table, scanner: &mut Import, wholes: Vec<StoredAnswer>) -> Result<()> {
    let (mut projects, mut attempts) = (BTreeMap::<String, Target>::new(), BTreeMap::new());
    let answers = wholes.len();
    for mut stored in wholes {
        let realvuln = stored.realvuln.take().filter(|old| old.answers == answers);
        scanner.scan.realvuln = realvuln.map(|old| old.scores).or(scanner.scan.realvuln.take());
        let (attempt, project) = stored.restore();
        if attempts.insert((project.id.clone(), attempt.sample), attempt).is_some() {
            let problem = format!("project {:?} is listed twice for {}", project.id, scanner.name);
            return Err(Error::in_file(table.path(), problem));
        }
        projects.entry(project.id.clone()).or_insert(project);
    }
    let mut seen = BTreeSet::new();
    for mut row in scanner.entries.extract_if(.., |entry| entry.target.is_whole_project()) {
        let id = &row.target.id;
        let whole = attempts.get_mut(&(id.clone(), row.attempt.sample));
        let Some((whole, project)) = whole.zip(projects.get_mut(id)) else {
            let problem = format!(
                "no row has the whole answer about project {id:?}; a run on projects is scored \
                 again from results.jsonl, with all the rows of each project"
            );
            return Err(Error::at(table.path(), row.line, problem));
        };
        whole.assessments.append(&mut row.attempt.assessments);
        project.digest.clone_from(&row.target.digest);
        if seen.insert(row.label().id.clone()) {
            project.labels.push(row.label().clone());
        }
    }
    let projects = case::gather(projects.into_values());
    let projects: HashMap<_, _> =
        projects.into_iter().map(|p| (p.id.clone(), Arc::new(p))).collect();
    let entry = |((id, _), attempt)| Entry { target: Arc::clone(&projects[&id]), line: 1, attempt };
    scanner.entries.extend(attempts.into_iter().map(entry));
    Ok(())
}

/// The flaw that a real alert in a single file fits. No column holds it, but the alert's id is
/// `FLAW:LINE:RULE`, or `FLAW:RULE` if it has no line.
fn flaw_of(id: &str, rule: &str) -> Option<String> {
    let (start, _) = id.rsplit_once(&format!(":{rule}"))?;
    let with_line = start.rsplit_once(':').filter(|(_, line)| line.parse::<u32>().is_ok());
    Some(with_line.map_or(start, |(flaw, _)| flaw).to_owned())
}

/// One row of our results.
struct Cells<'a> {
    row: &'a TableRow<'a>,
    /// JSON Lines holds text as it was; in CSV it is guarded against spreadsheets.
    is_verbatim: bool,
}

impl Cells<'_> {
    fn unguarded<'b>(&self, cell: &'b str) -> &'b str {
        if self.is_verbatim { cell } else { spreadsheet::unguard(cell) }
    }

    fn text(&self, column: &str) -> String {
        self.unguarded(self.row.raw(column)).to_owned()
    }

    fn optional(&self, column: &str) -> Option<String> {
        self.row.get(column).map(|_| self.text(column).trim().to_owned())
    }

    fn required(&self, column: &str) -> Result<String> {
        self.row.required(column).map(|_| self.text(column).trim().to_owned())
    }

    fn json<T: DeserializeOwned>(&self, column: &str) -> Result<Option<T>> {
        let parsed = self.row.get(column).map(serde_json::from_str).transpose();
        parsed.map_err(|cause| self.row.error(format!("{column:?}: {}", json_cause(&cause))))
    }

    fn number(&self, column: &str) -> Result<Option<u32>> {
        let number = self.row.get(column).map(|n| n.trim_end_matches(".0").parse()).transpose();
        number.map_err(|_| self.row.invalid(column, "a whole number"))
    }

    fn flag(&self, column: &str) -> Result<Option<bool>> {
        self.row.get(column).map(|_| self.row.boolean(column)).transpose()
    }

    /// It is read first, since it tells a row of results from a spreadsheet's totals.
    fn status(&self) -> Result<Status> {
        let name = self.row.get("status").unwrap_or_default();
        let all = Status::VARIANTS.iter().copied();
        let status = all.clone().find(|status| status.name().eq_ignore_ascii_case(name));
        // Summing a column of text gives nothing, a zero or, in pandas, all its cells in a row.
        let is_sum =
            name.is_empty() || name.parse::<f64>().is_ok() || name.matches("answered").count() > 1;
        let is_total = |column| self.row.raw(column).to_lowercase().contains("total");
        if status.is_none() && (is_sum || is_total("scanner") || is_total("case")) {
            return Err(self.row.error("this row has no status; if it holds totals, delete it"));
        }
        if self.number("format").is_ok_and(|format| format > Some(FORMAT)) {
            return Err(self.row.error("the row is in a newer format; use a newer vulneval"));
        }
        let problem = || unknown("status", &name.to_lowercase(), all.map(Status::name));
        status.ok_or_else(|| self.row.error(problem()))
    }

    /// What the first row tells, in a file that does not state its run's settings.
    fn settings(&self) -> Result<Settings> {
        let task = if self.row.get("alert").is_some() { Task::Triage } else { Task::Find };
        let tolerance = self.number("tolerance")?.unwrap_or(case::USUAL_TOLERANCE);
        Ok(Settings { task, tolerance, ..Settings::default() })
    }

    /// The row's target, with the row's label alone.
    fn target(&self) -> Result<Target> {
        let row = self.row;
        let owns_project = row.has("expected_places") || row.has("alert");
        let project = self.optional("project").filter(|_| owns_project);
        let places: Vec<String> = match self.is_verbatim {
            true => self.json("expected_places")?.unwrap_or_default(),
            false => self.text("expected_places").split_terminator(';').map(Into::into).collect(),
        };
        let place = |text: &String| {
            let place = place_from(text, project.is_some());
            place.ok_or_else(|| row.invalid("expected_places", "lines, such as 41-43"))
        };
        let free = row.all().filter_map(|(column, cell)| {
            Some((free_name(column, owns_project)?.to_owned(), self.unguarded(cell).to_owned()))
        });
        let places = places.iter().map(place).collect::<Result<Vec<_>>>()?;
        let (id, vulnerable) =
            (self.required("case")?, row.boolean("metadata_vulnerability_exists")?);
        let focus = self.json("alert")?.map_or(Focus::Whole, Focus::Alert);
        let flaw = match &focus {
            Focus::Alert(alert) if vulnerable && project.is_none() => flaw_of(&id, &alert.rule),
            _ => None,
        };
        let label = Label {
            id,
            vulnerable,
            flaw,
            category: self.required("expected_vuln_type")?,
            cwes: row.cwes("expected_cwe")?,
            language: self.optional("language"),
            pair: self.optional("pair"),
            file: places.first().map(|place| place.file.clone()).filter(|file| !file.is_empty()),
            places,
            free: free.collect(),
            is_provable: self.flag("fix_provable")? == Some(true),
            ..Label::default()
        };
        let project = project.map(|id| Project { id, ..Project::default() }.into());
        let subject = project.map(Subject::of_project).unwrap_or_default();
        let digest = self.optional("code_digest");
        Ok(Target { digest, ..Target::of_label(label, subject, focus) })
    }

    fn add_to(&self, scanner: &mut Import, status: Status, target: Arc<Target>) -> Result<()> {
        scanner.scan.fixes_assessed |= self.row.has("fix");
        scanner.scan.is_yes_or_no |= self.flag("yes_or_no")? == Some(true);
        let scores = self.row.all().filter_map(|(column, cell)| {
            let scorer = column.strip_prefix(SCORER_PREFIX)?;
            Some((scorer.to_owned(), self.unguarded(cell).parse().ok()?))
        });
        let assessment = Assessment {
            case: target.labels[0].id.clone(),
            fix: self.json("fix")?,
            scores: scores.collect(),
            lines_seen: self.flag("lines_seen")?,
            typed: self.flag("typed_match")?.filter(|_| !self.is_verbatim),
        };
        let attempt = Attempt {
            label: Some(0),
            usage: self.json("usage")?.unwrap_or_default(),
            assessments: vec![assessment],
            ..Attempt::new(0, self.number("sample")?.unwrap_or(1), self.answer(status)?)
        };
        scanner.entries.push(Entry { target, line: self.row.line, attempt });
        Ok(())
    }

    fn answer(&self, status: Status) -> Result<Answer> {
        let findings: Vec<Finding> = self.json("findings")?.unwrap_or_default();
        let answer = if status != Status::Answered {
            // In triage, an answer that decides nothing keeps its alert.
            let keeps = self.row.get("vulnerability_found").and_then(text::boolean) == Some(true);
            let findings = keeps.then(Finding::default).into_iter().collect();
            Answer { findings, ..Answer::with_status(status, self.text("reply")) }
        } else if !findings.is_empty() {
            Answer::answered(findings)
        } else {
            let fields = Finding {
                file: self.text("file"),
                line: self.row.get("line").and_then(parse_lines).map(|(first, _)| first),
                vulnerability: self.text("vulnerability"),
                vulnerable_code: self.text("vulnerable_code"),
                code_fix: self.text("code_fix"),
                comment: self.text("comment"),
                ..Finding::of_cwes(&self.row.cwes("cwe")?)
            };
            Answer::single(self.row.boolean("vulnerability_found")?, fields)
        };
        let confidence = predictions::confidence(self.row)?;
        Ok(Answer { confidence, extra: self.json("extra")?, ..answer })
    }
}
