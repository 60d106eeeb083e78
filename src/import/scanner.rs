//! One scanner's results as its files give them, and the checks on those files.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use super::ImportOptions;
use super::entry::{Entry, Index, outline};
use crate::case::{Answer, Label, Pool, RealVulnScores, Scan, Settings, Spend};
use crate::error::{Error, Result, unknown};
use crate::note::NoteCode;
use crate::progress::Progress;
use crate::text::{count, sentence, shorten};

/// A `Scan` in the making. Its answers wait in `entries` until the run has chosen its targets.
#[derive(Default)]
pub(crate) struct Import {
    pub name: String,
    pub path: PathBuf,
    /// Whether its file says who it is. Otherwise its name is made from the path.
    pub(super) is_named: bool,
    /// The notes, costs and so on. Its name and attempts are filled in last.
    pub(super) scan: Scan,
    pub(super) entries: Vec<Entry>,
    /// Whether it is another tool's table with a verdict for each case. A case that it lacks is
    /// missing.
    pub(super) is_table: bool,
    /// Whether the file has no ids, so that its cases are known only by their row numbers.
    pub(super) lacks_ids: bool,
    /// The only language that it is scored on.
    pub(super) language: Option<String>,
    /// The settings of each run or shard that it comes from. Empty for another tool's file.
    pub(super) settings: Vec<Settings>,
    /// The commits that its logs of projects say were scanned.
    pub revisions: Vec<StatedRevision>,
    /// The review of the stored run that it comes from. Only that run's first scanner holds it.
    pub pool: Option<Pool>,
}

/// The commit that a log says it scanned. The log's line numbers are right only for that commit.
#[derive(Debug, Clone)]
pub(crate) struct StatedRevision {
    pub project: String,
    pub log: PathBuf,
    pub commit: String,
}

impl Import {
    /// Whether it is read from logs or patches, and not from a table or from our own results.
    pub(super) fn is_log(&self) -> bool {
        self.settings.is_empty() && !self.is_table
    }

    /// Refuses a label of the file's own that contradicts the same label in `other`.
    pub(super) fn agree(
        &self,
        entry: &Entry,
        own: &Label,
        theirs: &Label,
        other: impl std::fmt::Display,
    ) -> Result<()> {
        // Rows of results do not keep the category of an unselected label.
        let is_unsaid = own.is_unselected || theirs.is_unselected;
        let is_alike = is_unsaid || own.category.eq_ignore_ascii_case(&theirs.category);
        if own.vulnerable == theirs.vulnerable && is_alike {
            return Ok(());
        }
        let words = |label: &Label| {
            format!("{} {}", if label.vulnerable { "vulnerable" } else { "safe" }, label.category)
        };
        let (here, there) = (words(own), words(theirs));
        let problem = format!("case {:?} is {here} here, but {there} in {other}", own.id);
        Err(Error::at(&self.path, entry.line, format!("{problem}; they are not the same dataset")))
    }

    /// Refuses repeated rows and labels that contradict the dataset's, and drops what is outside
    /// the dataset.
    pub(super) fn check_against(&mut self, options: ImportOptions<'_>) -> Result<()> {
        let mut seen = HashSet::new();
        if let Some(entry) = self.entries.iter().find(|e| !seen.insert((e.id(), e.attempt.sample)))
        {
            let noun = if entry.attempt.label.is_some() { "case" } else { entry.target.noun() };
            let problem = format!("{noun} {:?} is listed twice for {}", entry.id(), self.name);
            return Err(Error::at(&self.path, entry.line, problem));
        }
        let ImportOptions { targets, cases, .. } = options;
        if targets.is_empty() || self.entries.is_empty() {
            return Ok(());
        }
        let (index, listed) = (Index::new(targets), self.entries.len());
        let example = self.entries[0].id().to_owned();
        self.entries.retain(|entry| index.find(entry).is_some());
        if self.entries.is_empty() {
            let problem = format!(
                "it matches no case of the dataset: its ids are such as {:?}, and the dataset's such \
                 as {:?}",
                shorten(&example, 60),
                shorten(cases.first().map_or(&targets[0].id, |case| &case.id), 60)
            );
            return Err(Error::in_file(&self.path, problem));
        }
        for entry in &self.entries {
            let all = &entry.target.labels[..];
            for own in entry.attempt.label.map_or(all, |only| &all[only..=only]) {
                if let Some(&(target, label)) = index.labels.get(&*own.id) {
                    self.agree(entry, own, &targets[target].labels[label], "the dataset")?;
                }
            }
        }
        if listed > self.entries.len() {
            let strays = count(listed - self.entries.len(), "row");
            let note = format!("Left out: {strays} that belong to no case.");
            self.scan.notes.push(NoteCode::ResultsLeftOut.note(note));
            self.scan.realvuln = None;
        }
        if self.is_table {
            let answered: HashSet<&str> = self.entries.iter().map(Entry::id).collect();
            let lacking = cases.iter().filter(|case| !answered.contains(&*case.id));
            let missing = lacking.map(|c| Entry::new(outline(c), 0, Answer::default()));
            self.entries.extend(missing.collect::<Vec<_>>());
        }
        Ok(())
    }

    /// Takes another file's answers as further samples or, if no case is in both, as a shard.
    pub(super) fn add_samples(&mut self, mut later: Self) -> Result<()> {
        if self.is_log() != later.is_log() {
            let problem = "it is a sample beside a file of another kind; narrow the pattern";
            return Err(Error::in_file(&later.path, problem));
        }
        let ids: HashSet<&str> = self.entries.iter().map(Entry::id).collect();
        let overlaps = later.entries.iter().any(|entry| ids.contains(entry.id()));
        let samples = self.entries.iter().map(|entry| entry.attempt.sample);
        let earlier = samples.max().filter(|_| overlaps).unwrap_or(0);
        later.entries.iter_mut().for_each(|entry| entry.attempt.sample += earlier);
        // Answers with no finding do not show whether a scanner can name a weakness.
        let has_findings =
            |part: &Self| part.entries.iter().any(|it| !it.attempt.answer.findings.is_empty());
        if has_findings(&later) {
            self.scan.is_yes_or_no =
                later.scan.is_yes_or_no && (self.scan.is_yes_or_no || !has_findings(self));
        }
        let realvuln = if overlaps { None } else { self.realvuln_with(&later) };
        self.entries.append(&mut later.entries);
        self.settings.append(&mut later.settings);
        self.revisions.append(&mut later.revisions);
        self.scan.files.append(&mut later.scan.files);
        later.scan.notes.retain(|note| !self.scan.notes.contains(note));
        self.scan.notes.append(&mut later.scan.notes);
        (self.scan.realvuln, self.scan.usage) = (realvuln, Spend::default());
        Ok(())
    }

    /// RealVuln's counts for two shards. They depend on the order of findings, which a stored run
    /// has lost, so they are added and not made again.
    fn realvuln_with(&self, shard: &Self) -> Option<RealVulnScores> {
        let counts = |part: &Self| {
            let is_blank = part.entries.iter().all(|it| !it.attempt.answer.status.is_scored());
            part.scan.realvuln.clone().or(is_blank.then(RealVulnScores::default))
        };
        self.scan.realvuln.as_ref().or(shard.scan.realvuln.as_ref())?;
        let (a, b) = (counts(self)?, counts(shard)?);
        let (tp, fp, fn_, tn) = (a.tp + b.tp, a.fp + b.fp, a.fn_ + b.fn_, a.tn + b.tn);
        Some(RealVulnScores { tp, fp, fn_, tn, f3: None, strict_f3: None })
    }

    pub(super) fn limit_to_language(&mut self, options: ImportOptions<'_>) -> Result<()> {
        let Some(language) = options.language.filter(|_| !options.cases.is_empty()) else {
            return Ok(());
        };
        let languages: BTreeSet<_> = options.cases.iter().flat_map(|case| &case.language).collect();
        if !languages.iter().any(|known| *known == language) {
            return Err(Error::in_file(&self.path, unknown("language", language, languages)));
        }
        self.language = Some(language.to_owned());
        Ok(())
    }

    /// Says so if no finding tells its weakness, since `typed` would then give a silent zero.
    pub fn warn_if_untyped(&mut self, options: ImportOptions<'_>, progress: &Progress) {
        let ImportOptions { cases, weaknesses, .. } = options;
        let whole = self.entries.iter().filter(|entry| entry.attempt.label.is_none());
        let findings = whole.flat_map(|entry| &entry.attempt.answer.findings);
        if self.scan.is_yes_or_no
            || !self.settings.is_empty()
            || cases.iter().all(|case| case.cwes.is_empty())
            || findings.clone().any(|finding| finding.cwe.is_some())
        {
            return;
        }
        let names: BTreeSet<&str> = findings.map(|finding| &*finding.vulnerability).collect();
        let Some(example) = names.first() else { return };
        if names.iter().all(|name| weaknesses.meant_by(name).is_empty()) {
            let warning = format!(
                "none of its results, such as {:?}, gives a CWE or names a weakness, so `typed` \
                 and `exact` cannot judge it; list its rule ids under `names` in a `weaknesses` file",
                shorten(example, 60)
            );
            progress.warn(format!("{}: {warning}", self.name));
            self.scan.notes.push(NoteCode::UnknownWeaknesses.note(sentence(&warning)));
        }
    }
}
