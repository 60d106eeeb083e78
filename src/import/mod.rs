//! Other scanners' result files, and our own, as scans.

mod notebook;
pub(crate) mod owasp;
mod own;
mod sarif;
mod scorecard;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::case::cwe::Weaknesses;
use crate::case::{self, Answer, Case, Fix, Row, Scan};
use crate::support::error::{Error, Result, unknown};
use crate::support::table::Table;
use crate::support::text::count;
pub(crate) use own::FORMAT as RESULTS_FORMAT;

/// What is known before a file is read.
#[derive(Clone, Copy)]
pub(crate) struct ImportOptions<'a> {
    /// The dataset's cases, sorted by id; empty where the files' own labels are all there is.
    pub cases: &'a [Case],
    pub weaknesses: &'a Weaknesses,
    /// The columns to keep for breaking scores down.
    pub by: &'a [String],
    /// The only language that the scanner reads.
    pub language: Option<&'a str>,
}

/// One scanner's results, as a file gives them.
#[derive(Default)]
pub(crate) struct Imported {
    pub name: String,
    pub path: PathBuf,
    pub notes: Vec<String>,
    entries: Vec<ImportedRow>,
    /// Whether the file should answer every case, so that one it lacks is missing.
    covers_all: bool,
    /// Whether its ids are only row numbers.
    anonymous: bool,
    fixes_assessed: bool,
}

/// An answer, with the case as the file labels it.
#[derive(Default)]
struct ImportedRow {
    case: Case,
    line: usize,
    sample: u32,
    answer: Answer,
    fix: Option<Box<Fix>>,
}

impl ImportedRow {
    fn new(case: Case, line: usize, answer: Answer) -> Self {
        Self { case, line, sample: 1, answer, fix: None }
    }
}

/// Reads a result file, whose kind is recognised by its content. Ours may hold several scanners.
pub(crate) fn read(path: &Path, options: ImportOptions<'_>) -> Result<Vec<Imported>> {
    let table = Table::open(path)?;
    let mut scanners = if table.has(&own::COLUMNS) {
        own::read(&table, options)?
    } else if table.has(&notebook::COLUMNS) {
        vec![notebook::read(&table, options)?]
    } else if table.has(&scorecard::COLUMNS) {
        vec![scorecard::read(&table)?]
    } else if sarif::is_sarif(&table) {
        vec![sarif::read(&table, options)?]
    } else {
        let kinds: [&[&str]; 3] = [&own::COLUMNS, &notebook::COLUMNS, &scorecard::COLUMNS];
        let nearest =
            kinds.into_iter().max_by_key(|kind| kind.iter().filter(|c| table.has(&[c])).count());
        let lacking = nearest.unwrap_or_default();
        let cause =
            table.read(lacking, |row| lacking.iter().try_for_each(|column| row.expect(column)));
        return Err(Error::input(format!(
            "{}\nA result file is SARIF 2.1.0, an OWASP scorecard, the notebook's CSV, or \
             vulneval's results.csv or results.jsonl.",
            cause.err().unwrap_or_else(|| Error::in_file(path, "it is not a result file"))
        )));
    };
    for scanner in &mut scanners {
        scanner.path = path.to_owned();
        scanner.check_against(options)?;
    }
    Ok(scanners)
}

/// The cases that files label themselves, sorted by id.
pub(crate) fn cases_of(scanners: &[Imported]) -> Result<Vec<Case>> {
    let mut cases: BTreeMap<&str, (Case, &Imported)> = BTreeMap::new();
    for scanner in scanners {
        let first = &scanners[0];
        let labels = |s: &Imported| -> Vec<(bool, String)> {
            s.entries.iter().map(|e| (e.case.vulnerable, e.case.category.clone())).collect()
        };
        if scanner.anonymous != first.anonymous
            || (scanner.anonymous && labels(scanner) != labels(first))
        {
            let unnamed = if scanner.anonymous { scanner } else { first };
            return Err(Error::in_file(&unnamed.path, notebook::CANNOT_MATCH));
        }
        for entry in &scanner.entries {
            let (case, origin) =
                cases.entry(&entry.case.id).or_insert_with(|| (entry.case.clone(), scanner));
            scanner.agree(entry, case, &origin.path.display().to_string())?;
            // One file may know more of a case than another.
            case.language = case.language.take().or_else(|| entry.case.language.clone());
            case.pair = case.pair.take().or_else(|| entry.case.pair.clone());
            case.columns.extend(entry.case.columns.clone());
        }
    }
    let mut cases: Vec<Case> = cases.into_values().map(|(case, _)| case).collect();
    case::sort(&mut cases);
    Ok(cases)
}

impl Imported {
    fn agree(&self, entry: &ImportedRow, case: &Case, other: &str) -> Result<()> {
        let label = |case: &Case| {
            format!("{} {}", if case.vulnerable { "vulnerable" } else { "safe" }, case.category)
        };
        let (here, there) = (label(&entry.case), label(case));
        if here.eq_ignore_ascii_case(&there) {
            return Ok(());
        }
        let problem = format!("case {:?} is {here} here, but {there} in {other}", case.id);
        Err(Error::at(&self.path, entry.line, format!("{problem}; they are not the same dataset")))
    }

    /// Refuses repeated rows and labels that contradict the dataset's, and drops what is outside
    /// the dataset or the scanner's language.
    fn check_against(&mut self, options: ImportOptions<'_>) -> Result<()> {
        let mut seen = HashSet::new();
        if let Some(entry) = self.entries.iter().find(|e| !seen.insert((&e.case.id, e.sample))) {
            let problem = format!("case {:?} is listed twice for {}", entry.case.id, self.name);
            return Err(Error::at(&self.path, entry.line, problem));
        }
        if options.cases.is_empty() {
            return Ok(());
        }
        let cases: HashMap<&str, &Case> =
            options.cases.iter().map(|case| (&*case.id, case)).collect();
        let listed = self.entries.len();
        self.entries.retain(|entry| cases.contains_key(&*entry.case.id));
        if self.entries.is_empty() {
            return Err(Error::in_file(&self.path, "it matches no case of the dataset"));
        }
        for entry in &self.entries {
            self.agree(entry, cases[&*entry.case.id], "the dataset")?;
        }
        if listed > self.entries.len() {
            let strays = count(listed - self.entries.len(), "row");
            self.notes.push(format!("Left out: {strays} that belong to no case."));
        }
        let answered: HashSet<String> = self.entries.iter().map(|e| e.case.id.clone()).collect();
        for case in
            options.cases.iter().filter(|case| self.covers_all && !answered.contains(&case.id))
        {
            self.entries.push(ImportedRow::new(case.clone(), 0, Answer::default()));
        }
        if let Some(language) = options.language {
            self.entries
                .retain(|entry| cases[&*entry.case.id].language.as_deref() == Some(language));
            if self.entries.is_empty() {
                let languages: std::collections::BTreeSet<_> =
                    options.cases.iter().filter_map(|case| case.language.as_ref()).collect();
                return Err(Error::in_file(&self.path, unknown("language", language, languages)));
            }
        }
        Ok(())
    }

    /// The scan over these cases, not yet judged.
    pub fn into_scan(self, cases: &[Case]) -> Scan {
        let index: HashMap<&str, usize> = cases.iter().map(|case| &*case.id).zip(0..).collect();
        let row = |ImportedRow { case, sample, answer, fix, .. }| {
            Some(Row { case: *index.get(&*case.id)?, sample, answer, fix, ..Row::default() })
        };
        let mut rows: Vec<Row> = self.entries.into_iter().filter_map(row).collect();
        rows.sort_by_key(|row| (row.case, row.sample));
        let (name, notes, fixes_assessed) = (self.name, self.notes, self.fixes_assessed);
        Scan { name, rows, notes, fixes_assessed, ..Scan::default() }
    }
}

/// Puts before each name that repeats the part of its path that tells the files apart.
pub(crate) fn tell_apart(scanners: &mut [Imported]) -> Result<()> {
    let parts = |scanner: &Imported| -> Vec<String> {
        let path = std::path::absolute(&scanner.path).unwrap_or_default();
        path.iter().rev().map(|part| part.to_string_lossy().into_owned()).collect()
    };
    let mut namesakes: BTreeMap<String, Vec<&mut Imported>> = BTreeMap::new();
    for scanner in scanners {
        namesakes.entry(scanner.name.clone()).or_default().push(scanner);
    }
    for group in namesakes.into_values().filter(|group| group.len() > 1) {
        let paths: Vec<Vec<String>> = group.iter().map(|scanner| parts(scanner)).collect();
        if paths.iter().collect::<HashSet<_>>().len() < paths.len() {
            return Err(Error::in_file(&group[0].path, "it is given twice"));
        }
        for (scanner, path) in group.into_iter().zip(&paths) {
            let differs =
                |(depth, _): &(usize, _)| paths.iter().any(|p| p.get(*depth) != path.get(*depth));
            let mut telling: Vec<&str> = Vec::new();
            for (depth, part) in path.iter().enumerate().filter(differs) {
                telling.insert(0, part);
                if paths.iter().filter(|other| other.starts_with(&path[..=depth])).count() == 1 {
                    break;
                }
            }
            scanner.name = format!("{}/{}", telling.join("/"), scanner.name);
        }
    }
    Ok(())
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
