//! A log's alerts as a scanner's answers: about single files, or about whole projects.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::log::{Ending, KnownPaths, Log};
use super::remarks::{Remarks, said};
use super::scanner::StatedRevision;
use super::{CaseFiles, Entry, Import, ImportOptions, PathPattern};
use crate::case::{self, Answer, Finding, Project, Status};
use crate::disk::walk::{self, Links};
use crate::error::{Error, Result};
use crate::formats::table::Table;
use crate::note::NoteCode;
use crate::sync::in_order;

/// Splits a log by tool. If the config names the scanner, all its runs stay together.
fn by_tool(log: Log, options: ImportOptions<'_>) -> BTreeMap<String, (Log, Remarks)> {
    let mut tools: BTreeMap<String, (Log, Remarks)> = BTreeMap::new();
    let first = log.runs.iter().map(|run| run.tool.clone()).find(|tool| !tool.is_empty());
    for run in log.runs {
        let tool = Some(&run.tool).filter(|tool| !tool.is_empty()).or(first.as_ref());
        let name = options.name.or(tool.map(String::as_str)).unwrap_or_default();
        let (log, remarks) = tools.entry(name.to_owned()).or_default();
        remarks.tools.extend(tool.cloned());
        log.runs.push(run);
    }
    tools
}

/// The scanners in a log about single files.
pub(super) fn of_files(
    mut log: Log,
    path: &Path,
    options: ImportOptions<'_>,
) -> Result<Vec<Import>> {
    let files = CaseFiles::new(options.cases);
    log.relocate(&files.known);
    let example = log.alerts().find_map(|alert| Some(alert.places().first()?.file.clone()));
    let (ending, has_alerts) = (log.ending(), log.alerts().next().is_some());
    let mut has_matched = false;
    let mut scanners = Vec::new();
    for (name, (log, mut remarks)) in by_tool(log, options) {
        let unanswered = log.unanswered();
        let unscanned = log.unscanned().flat_map(|file| {
            files.cases_in(&file.file).iter().map(|case| (&*case.id, &*file.message))
        });
        let unscanned: HashMap<&str, &str> = unscanned.collect();
        let (mut found, mut languages) = (HashMap::<&str, Vec<_>>::new(), BTreeSet::new());
        for alert in log.alerts() {
            let flagged = files.flagged_by(alert).map_err(|why| Error::in_file(path, why))?;
            languages.extend(flagged.iter().map(|(case, _)| case.language.as_deref()));
            if flagged.is_empty() {
                remarks.strays += 1;
            } else if alert.is_suppressed {
                remarks.suppressed += 1;
            } else {
                if flagged.iter().any(|(case, at)| !case.places.is_empty() && at.line.is_none()) {
                    remarks.check_place(alert, |_| true);
                }
                for (case, place) in flagged {
                    let finding = Finding { file: String::new(), ..alert.finding(place) };
                    found.entry(&case.id).or_default().push(finding);
                }
            }
        }
        has_matched |= !languages.is_empty();
        remarks.add_ending(&log, None);
        let is_named = !name.is_empty();
        let name = if is_named { name } else { super::stem(path) };
        // The tool has looked at every case, and most have no finding.
        let entry = |target: &case::Target| {
            let answer = match (&unanswered, found.remove(&*target.id), unscanned.get(&*target.id))
            {
                (Some(answer), ..) => answer.clone(),
                (None, None, Some(why)) => Answer::with_status(Status::Refused, *why),
                (None, found, _) => Answer::answered(found.unwrap_or_default()),
            };
            Entry::of_log(&target.id, 1, answer)
        };
        let entries = options.targets.iter().map(entry).collect();
        let mut scanner = Import { name, is_named, entries, ..Import::default() };
        scanner.scan.notes = remarks.notes();
        if let (None, 1, Some(Some(only))) = (options.language, languages.len(), languages.first())
            && options.cases.iter().any(|case| case.language.as_deref() != Some(only))
        {
            scanner.scan.notes.push(NoteCode::ResultsDoubtful.note(format!(
                "It has results only for {only} cases, yet is scored on all. If it reads nothing \
                 else, limit it to that `language`."
            )));
        }
        scanners.push(scanner);
    }
    if has_matched {
        return Ok(scanners);
    }
    let case = &options.cases[0];
    let language = case.language.as_deref().map(|name| format!(" ({name})")).unwrap_or_default();
    let cause = match (example, ending) {
        (Some(file), _) => format!(
            "it names files such as {file:?}, and the cases are such as {:?}{language}",
            case.file.as_ref().unwrap_or(&case.id)
        ),
        (None, _) if has_alerts => "none of its results names a file".to_owned(),
        (None, Ending::Clean) => "it holds no results".to_owned(),
        (None, Ending::Idle) => "the tool scanned no file".to_owned(),
        (None, Ending::Failed(why) | Ending::WithError(why)) => {
            format!("it holds no results, and the tool reports that its run failed{}", said(&why))
        }
    };
    Err(Error::in_file(path, format!("it matches no case: {cause}")))
}

/// The scanners in each project's log files. A project's files are its samples, in order.
pub(super) fn of_projects(
    pattern: PathPattern<'_>,
    options: ImportOptions<'_>,
) -> Result<Vec<Import>> {
    let labelled = KnownPaths::of_projects(options.cases);
    let read = |(project, paths): &(Arc<Project>, Vec<PathBuf>)| {
        let logs = paths.iter().map(|path| Ok((&**path, Log::of(&Table::open(path)?)?)));
        reports(project, logs, labelled.get(&*project.id), options)
    };
    let reports = in_order(pattern.files_of(options.projects)?.par_iter().map(read))?;
    let mut scanners = scanners(reports.into_iter().flatten().collect(), &pattern.name());
    scanners.iter_mut().for_each(|scanner| scanner.path = pattern.path());
    Ok(scanners)
}

/// The scanners in a log about the dataset's only project.
pub(super) fn of_project(
    project: &Project,
    log: Log,
    path: &Path,
    options: ImportOptions<'_>,
) -> Result<Vec<Import>> {
    let labelled = KnownPaths::of_projects(options.cases);
    let reports = reports(project, [Ok((path, log))], labelled.get(&*project.id), options)?;
    Ok(scanners(reports, &super::stem(path)))
}

/// What one tool says of one project in one file.
struct Report {
    project: String,
    tool: String,
    answer: Answer,
    remarks: Remarks,
    revisions: Vec<StatedRevision>,
}

/// `labelled` is the paths that the project's labels name.
fn reports<'a>(
    project: &Project,
    logs: impl IntoIterator<Item = Result<(&'a Path, Log)>>,
    labelled: Option<&KnownPaths<'_>>,
    options: ImportOptions<'_>,
) -> Result<Vec<Report>> {
    // A folder's own files tell `tests/app.py` from the labelled `app.py` under a prefix.
    // A commit's are not used, since scores must not depend on what is in the cache.
    let is_git = |name: &str| name == ".git";
    let listed = project.folder.iter().flat_map(|f| walk::files(f, Links::Skip, is_git));
    let files: Vec<String> = listed.flatten().collect();
    let own = KnownPaths::new(files.iter().map(String::as_str)).of_project(&project.id);
    let known = labelled.filter(|_| files.is_empty()).unwrap_or(&own);
    let mut reports = Vec::new();
    for log in logs {
        let (path, mut log) = log?;
        log.relocate(known);
        project.folder.iter().for_each(|folder| log.count_lines_in(folder));
        for (tool, (log, mut remarks)) in by_tool(log, options) {
            remarks.suppressed = log.alerts().filter(|alert| alert.is_suppressed).count();
            for alert in log.alerts().filter(|alert| !alert.is_suppressed) {
                remarks.check_place(alert, |file| files.is_empty() || own.has(file));
            }
            remarks.add_ending(&log, Some(&project.id));
            remarks.doubt = known.doubtful(&log).map(|path| format!("{path} in {}", project.id));
            let stated = |commit: &String| StatedRevision {
                project: project.id.clone(),
                log: path.to_owned(),
                commit: commit.clone(),
            };
            let revisions = log.runs.iter().flat_map(|run| &run.revisions).map(stated).collect();
            let (project, answer) = (project.id.clone(), log.answer());
            reports.push(Report { project, tool, answer, remarks, revisions });
        }
    }
    Ok(reports)
}

/// A scanner for each tool. The reports of one project must stand together.
fn scanners(reports: Vec<Report>, unnamed: &str) -> Vec<Import> {
    let tools: BTreeSet<String> = reports.iter().map(|report| report.tool.clone()).collect();
    let mut scanners: BTreeMap<String, (Import, Remarks)> = BTreeMap::new();
    for Report { project, tool, answer, remarks, revisions } in reports {
        // GitHub names its tools only in alerts, so an empty list speaks for all of them.
        let is_for_all = tool.is_empty() && answer.findings.is_empty() && tools.len() > 1;
        let is_meant = |name: &&String| if is_for_all { !name.is_empty() } else { **name == tool };
        for name in tools.iter().filter(is_meant) {
            let (scanner, total) = scanners.entry(name.clone()).or_default();
            let earlier = scanner.entries.last().filter(|last| last.target.id == project);
            let sample = earlier.map_or(1, |last| last.attempt.sample + 1);
            scanner.entries.push(Entry::of_log(&project, sample, answer.clone()));
            scanner.revisions.extend(revisions.iter().cloned());
            total.add(remarks.clone());
        }
    }
    let finish = |(tool, (mut scanner, remarks)): (String, (Import, Remarks))| {
        scanner.is_named = !tool.is_empty();
        scanner.name = if scanner.is_named { tool } else { unnamed.to_owned() };
        scanner.scan.notes = remarks.notes();
        scanner
    };
    scanners.into_iter().map(finish).collect()
}
