//! `run.json`: a [`Run`] as an output folder keeps it.
//!
//! It holds the settings, the labels and every answer, but no code and no path of this machine.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::case::{Assessment, Attempt, Case, Label, Pool, Project, Run, Scan, Settings};
use crate::case::{Focus, ShownAlert, Subject, Target, Task};
use crate::error::{Error, Result, json_cause};
use crate::import::{Entry, Import};

pub(crate) const RUN: &str = "run.json";
pub(crate) const ROWS: &str = "results.jsonl";
/// The newest layout that this release reads and writes.
const FORMAT: u32 = 1;

/// What is read first, to see whether the rest can be.
#[derive(Deserialize)]
struct Header {
    format: u32,
    rows_digest: String,
}

#[derive(Serialize, Deserialize)]
struct StoredRun<'a> {
    format: u32,
    /// Of the `results.jsonl` that was written with it.
    rows_digest: String,
    settings: Cow<'a, Settings>,
    targets: Vec<StoredTarget<'a>>,
    scanners: Vec<StoredScan<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    review: Option<Cow<'a, Pool>>,
}

#[derive(Serialize, Deserialize)]
struct StoredTarget<'a> {
    id: Cow<'a, str>,
    digest: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lines: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    project: Option<StoredProject>,
    #[serde(skip_serializing_if = "Option::is_none")]
    alert: Option<Arc<ShownAlert>>,
    labels: Cow<'a, [Label]>,
}

#[derive(Serialize, Deserialize)]
struct StoredProject {
    id: String,
    complete: bool,
    free: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
struct StoredScan<'a> {
    scanner: Cow<'a, Scan>,
    attempts: Cow<'a, [Attempt]>,
}

/// Writes a scored run for a folder whose `results.jsonl` is written already.
pub(crate) fn write<'a>(run: &'a Run, folder: &Path, out: &mut dyn Write) -> io::Result<()> {
    let target = |target: &'a Target| {
        let Target { id, subject, labels, digest, lines, .. } = target;
        let project = subject.project_id().map(|id| StoredProject {
            id: id.to_owned(),
            complete: subject.is_complete(),
            free: subject.free().clone(),
        });
        let (digest, alert) = (digest.clone(), target.alert().cloned());
        StoredTarget { id: id.into(), digest, lines: *lines, project, alert, labels: labels.into() }
    };
    let cases = run.cases();
    let scan = |scan| StoredScan { scanner: Cow::Borrowed(scan), attempts: attempts(scan, &cases) };
    let stored = StoredRun {
        format: FORMAT,
        rows_digest: digest_of(&folder.join(ROWS))?,
        settings: Cow::Borrowed(&run.settings),
        targets: run.targets.iter().map(target).collect(),
        scanners: run.scans.iter().map(scan).collect(),
        review: run.pool.as_ref().map(Cow::Borrowed),
    };
    let mut out = io::BufWriter::new(out);
    serde_json::to_writer(&mut out, &stored)?;
    out.into_inner()?.write_all(b"\n")
}

/// A scan's attempts, with the fixes and scorers' values of its rows. Those cannot be worked out
/// again without the code and the config.
fn attempts<'a>(scan: &'a Scan, cases: &[Case<'_>]) -> Cow<'a, [Attempt]> {
    let mut attempts = Cow::from(&scan.attempts[..]);
    for (index, row) in scan.rows.iter().enumerate() {
        let scores = scan.scores.iter().filter_map(|(name, all)| Some((name.clone(), all[index]?)));
        let (fix, scores): (_, BTreeMap<_, _>) = (row.fix.clone(), scores.collect());
        let lines_seen = row.lines_seen.filter(|_| scan.attempts[row.attempt].seen.is_none());
        if fix.is_some() || !scores.is_empty() || lines_seen.is_some() {
            let case = cases[row.case].id.clone();
            let assessment = Assessment { case, fix, scores, lines_seen, typed: None };
            attempts.to_mut()[row.attempt].assessments.push(assessment);
        }
    }
    attempts
}

fn digest_of(path: &Path) -> io::Result<String> {
    let (mut file, mut digest) = (BufReader::new(File::open(path)?), Sha256::new());
    while let bytes @ [_, ..] = file.fill_buf()? {
        let length = bytes.len();
        digest.update(bytes);
        file.consume(length);
    }
    Ok(hex::encode(digest.finalize()))
}

/// The view of the run that wrote these rows, if its `run.json` is beside them.
pub(crate) fn view_beside(rows: &Path) -> Option<String> {
    #[derive(Deserialize)]
    struct Start {
        settings: Settings,
    }
    let file = rows.ends_with(ROWS).then(|| rows.with_file_name(RUN))?;
    serde_json::from_slice::<Start>(&fs::read(file).ok()?).ok()?.settings.view
}

/// The run that a path stands for: a `run.json`, or the one beside a `results.jsonl`. `None` if
/// there is none, or if those rows have been edited or replaced since. Its `weaknesses` are unset.
pub(super) fn beside(path: &Path) -> Result<Option<Run>> {
    let file = path.with_file_name(RUN);
    let may_have_one = (path.ends_with(ROWS) || path.ends_with(RUN)) && file.is_file();
    if !may_have_one {
        return Ok(None);
    }
    let bytes = fs::read(&file).map_err(|cause| Error::reading(&file, cause))?;
    let damaged = |why: String| {
        Error::in_file(&file, format!("{why}; delete it to score the rows of {ROWS} alone"))
    };
    let header = match serde_json::from_slice::<Header>(&bytes) {
        Ok(header) => header,
        // Other tools call their files run.json too.
        Err(cause) if cause.is_data() => return Ok(None),
        Err(cause) => return Err(damaged(json_cause(&cause))),
    };
    if header.format > FORMAT {
        return Err(Error::in_file(&file, "it is in a newer format; use a newer vulneval"));
    }
    if path.ends_with(ROWS) && digest_of(path).is_ok_and(|rows| rows != header.rows_digest) {
        return Ok(None);
    }
    let stored: StoredRun<'_> =
        serde_json::from_slice(&bytes).map_err(|cause| damaged(json_cause(&cause)))?;
    let task = stored.settings.task;
    let targets: Vec<Target> = stored.targets.into_iter().map(|it| it.restore(task)).collect();
    let mut scans = Vec::new();
    for StoredScan { scanner, attempts } in stored.scanners {
        let has_target = |attempt: &Attempt| {
            let labels = targets.get(attempt.target).map(|target| target.labels.len());
            labels.is_some_and(|labels| attempt.label.is_none_or(|label| label < labels))
        };
        if !attempts.iter().all(has_target) {
            return Err(damaged(format!("{} answers a case that is not listed", scanner.name)));
        }
        let attempts = attempts.into_owned();
        scans.push(Scan { attempts, files: vec![file.clone()], ..scanner.into_owned() });
    }
    let pool = stored.review.map(Cow::into_owned);
    if pool.as_ref().is_some_and(|pool| !pool.has_valid_indexes()) {
        let problem = "a candidate names a scanner or a candidate that is not listed";
        return Err(damaged(problem.into()));
    }
    Ok(Some(Run { settings: stored.settings.into_owned(), targets, scans, pool, ..Run::default() }))
}

/// The scanners of the run that a path stands for, if it stands for one.
pub(in crate::import) fn scanners(path: &Path) -> Result<Option<Vec<Import>>> {
    let Some(Run { settings, targets, scans, mut pool, .. }) = beside(path)? else {
        return Ok(None);
    };
    let targets: Vec<Arc<Target>> = targets.into_iter().map(Arc::new).collect();
    let scanner = |mut scan: Scan| {
        let entry =
            |attempt: Attempt| Entry { target: targets[attempt.target].clone(), line: 1, attempt };
        let entries = std::mem::take(&mut scan.attempts).into_iter().map(entry).collect();
        let (name, settings) = (scan.name.clone(), vec![settings.clone()]);
        let pool = pool.take();
        Import { name, is_named: true, scan, entries, settings, pool, ..Import::default() }
    };
    Ok(Some(scans.into_iter().map(scanner).collect()))
}

impl StoredTarget<'_> {
    fn restore(self, task: Task) -> Target {
        let subject = self.project.map(|StoredProject { id, complete, free }| {
            Subject::of_project(Project { id, complete, free, ..Project::default() }.into())
        });
        Target {
            id: self.id.into_owned(),
            subject: subject.unwrap_or_default(),
            focus: match task {
                Task::Fix => Focus::Flaw,
                _ => self.alert.map_or(Focus::Whole, Focus::Alert),
            },
            labels: self.labels.into_owned(),
            digest: self.digest,
            lines: self.lines,
        }
    }
}
