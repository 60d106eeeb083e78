//! Scoring result files on their own, with no config, key or cassette.

use std::path::PathBuf;

use super::{Outcome, assess};
use crate::cwe::Weaknesses;
use crate::dataset::{self, Columns, Reading};
use crate::error::{Error, Result};
use crate::import::{self, Known};
use crate::scan::Scan;
use crate::score::{self, About};
use crate::summary::DatasetSummary;
use crate::{case, files};

pub(crate) struct FileOptions {
    pub labels: Option<PathBuf>,
    pub weaknesses: Option<PathBuf>,
    pub language: Option<String>,
    pub by: Vec<String>,
}

pub(crate) fn score_files(paths: &[PathBuf], options: FileOptions) -> Result<Outcome> {
    if let Some(path) = paths.iter().chain(&options.labels).find(|path| !path.exists()) {
        return Err(Error::input(files::not_found(path)));
    }
    let (weaknesses, by) = (&Weaknesses::load(options.weaknesses.as_deref())?, &options.by);
    let reading =
        Reading { columns: &Columns::default(), pairs: None, language: None, by, weaknesses };
    let mut cases =
        options.labels.map_or(Ok(Vec::new()), |path| dataset::labels(&path, reading))?;

    let language = options.language.as_deref().map(case::language_named);
    let mut scanners = Vec::new();
    for path in paths {
        let known = Known { cases: &cases, weaknesses, by, language: language.as_deref() };
        scanners.extend(import::read(path, known)?);
    }
    import::tell_apart(&mut scanners)?;
    if cases.is_empty() {
        cases = import::cases_of(&scanners)?;
        dataset::fill_columns(&mut cases, by)?;
    }
    if let Some(language) = language {
        cases.retain(|case| case.language.as_ref() == Some(&language));
        if cases.is_empty() {
            return Err(Error::input(format!("--language: no case is in {language}")));
        }
    }

    let mut scans: Vec<Scan> =
        scanners.into_iter().map(|scanner| scanner.into_scan(&cases)).collect();
    scans.iter_mut().for_each(|scan| assess::judge(scan, &cases, weaknesses));
    let about = About { dataset: DatasetSummary::default(), by: options.by, notes: Vec::new() };
    let summary = score::summarize(&cases, &scans, weaknesses, about);
    Ok(Outcome { summary, cases, scans, stop: None, subjects: Vec::new(), warnings: Vec::new() })
}
