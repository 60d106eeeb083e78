//! From the findings of all scanners on one project to its candidates.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use rayon::prelude::*;

use super::rulings::{Row, Rulings};
use super::site::Sites;
use crate::case::cwe::{Cwe, Weaknesses};
use crate::case::{Basis, Candidate, Detail, Finding, Label, Ruling, Tree};
use crate::dataset::projects::withheld::is_withheld;

/// The most lines that the findings of one candidate lie apart.
const REACH: u32 = 5;

/// A finding, and who gave it.
pub(crate) struct Report<'a> {
    pub scanner: usize,
    pub sample: u32,
    /// How many samples the scanner has of this project.
    pub samples: u32,
    pub finding: &'a Finding,
    /// The weaknesses that it counts for.
    pub cwes: Vec<Cwe>,
    /// The id of the label that it fits, and whether that is a flaw.
    pub label: Option<(&'a str, bool)>,
}

/// A project whose findings are to be merged.
pub(crate) struct Merger<'a> {
    pub project: &'a str,
    pub tree: &'a Tree,
    /// Whether every flaw in it is labelled, so that any other finding is false.
    pub complete: bool,
    pub weaknesses: &'a Weaknesses,
    pub rulings: &'a Rulings,
}

/// Reports in the order of their lines. None is empty.
type Group<'a> = Vec<Report<'a>>;

impl<'a> Merger<'a> {
    /// Sorted by file and line.
    pub fn candidates(&self, reports: Vec<Report<'a>>) -> Vec<Candidate> {
        let mut by_file = BTreeMap::<&str, Vec<Report<'a>>>::new();
        for report in reports {
            by_file.entry(&report.finding.file).or_default().push(report);
        }
        let in_file = |(file, reports)| {
            let sites = Sites::of(self.project, file, self.tree);
            let groups = self.across_lines(self.by_line(reports), &sites);
            let mut candidates: Vec<_> = groups.iter().map(|g| self.candidate(g, &sites)).collect();
            self.adopt_rulings(file, &mut candidates, &sites);
            candidates
        };
        by_file.into_par_iter().flat_map_iter(in_file).collect()
    }

    /// By the id of each ruled candidate, the line that its code is at now. `None` if it is gone.
    pub fn ruled_lines(&self) -> HashMap<&'a str, Option<u32>> {
        let rows: Vec<&'a Row> = self.rulings.of_project(self.project).collect();
        let mut lines = HashMap::new();
        for rows in rows.chunk_by(|a, b| a.file == b.file) {
            let sites = Sites::of(self.project, &rows[0].file, self.tree);
            let line = |row: &Row| sites.find(&row.candidate, row.cwe, row.line);
            lines.extend(rows.iter().map(|row| (&*row.candidate, line(row))));
        }
        lines
    }

    /// Joins the reports of one weakness on one line.
    fn by_line(&self, mut reports: Vec<Report<'a>>) -> Vec<Group<'a>> {
        reports.sort_by(|a, b| (a.finding.line, &a.cwes).cmp(&(b.finding.line, &b.cwes)));
        let mut groups: Vec<Group<'a>> = Vec::new();
        for report in reports {
            let on_line = |group: &&mut Group<'a>| group[0].finding.line == report.finding.line;
            let mut open = groups.iter_mut().rev().take_while(on_line);
            // Equal first CWEs give equal ids, so they must be one candidate.
            let fits = |group: &&mut Group<'a>| {
                self.weaknesses.are_alike(&group[0].cwes, &report.cwes)
                    || group[group.len() - 1].cwes.first() == report.cwes.first()
            };
            match open.find(fits) {
                Some(group) => group.push(report),
                None => groups.push(vec![report]),
            }
        }
        groups
    }

    /// Joins groups on nearby lines of one function, the nearest first. Where one scanner reports
    /// both, it says that they are two flaws, and they stay apart.
    fn across_lines(&self, mut groups: Vec<Group<'a>>, sites: &Sites<'_>) -> Vec<Group<'a>> {
        let lines: Vec<Option<u32>> = groups.iter().map(|group| group[0].finding.line).collect();
        let mut pairs = Vec::new();
        for (a, line) in lines.iter().enumerate().filter_map(|(a, line)| Some((a, (*line)?))) {
            let later = lines.iter().enumerate().skip(a + 1).filter_map(|(b, l)| Some((b, (*l)?)));
            for (b, other) in later.take_while(|(_, other)| other - line <= REACH) {
                if sites.share_function(line, other)
                    && self.weaknesses.are_alike(&groups[a][0].cwes, &groups[b][0].cwes)
                {
                    pairs.push((other - line, a, b));
                }
            }
        }
        pairs.sort_unstable();
        let mut homes: Vec<usize> = (0..groups.len()).collect();
        for (_, a, b) in pairs {
            let home = |mut group: usize| {
                while homes[group] != group {
                    group = homes[group];
                }
                group
            };
            let (a, b) = (home(a).min(home(b)), home(a).max(home(b)));
            if a != b && can_join(&groups[a], &groups[b]) {
                let moved = std::mem::take(&mut groups[b]);
                groups[a].extend(moved);
                homes[b] = a;
            }
        }
        groups.retain(|group| !group.is_empty());
        groups
    }

    fn candidate(&self, group: &[Report<'_>], sites: &Sites<'_>) -> Candidate {
        let (first, findings) = (&group[0], || group.iter().map(|report| report.finding));
        let (file, cwe) = (&first.finding.file, first.cwes.first().copied());
        let mut reports = BTreeMap::<(usize, u32), u32>::new();
        let givers: BTreeSet<_> = group.iter().map(|r| (r.scanner, r.samples, r.sample)).collect();
        for (scanner, samples, _) in givers {
            *reports.entry((scanner, samples)).or_default() += 1;
        }
        let share =
            |((scanner, samples), reports)| (scanner, Candidate::ALWAYS * reports / samples);
        let places: BTreeSet<_> = group.iter().map(|r| (r.finding.line, r.cwes.first())).collect();
        let message = |f: &Finding| {
            let texts = [&f.comment, &f.withheld_comment, &f.vulnerability];
            texts.into_iter().find(|text| !text.is_empty()).cloned()
        };
        let messages: BTreeSet<String> = findings().filter_map(message).collect();
        let longest_flow = findings().map(|f| &f.flow).max_by_key(|flow| flow.len());
        let label = group.iter().filter_map(|r| r.label).max_by_key(|(_, is_flaw)| *is_flaw);
        let is_real = label.map(|(_, is_flaw)| is_flaw).or(self.complete.then_some(false));
        let name = |cwe: Cwe| self.weaknesses.title_of(cwe).map_or(cwe.to_string(), str::to_owned);
        Candidate {
            id: sites.id(first.finding.line, cwe),
            project: self.project.to_owned(),
            file: file.clone(),
            lines: first.finding.line.zip(findings().filter_map(|f| f.line).max()),
            cwe,
            weakness: cwe.map_or("Unnamed weakness".to_owned(), name),
            reports: reports.into_iter().map(share).collect(),
            is_withheld: is_withheld(Some(self.tree), file),
            ruling: is_real.map(|is_real| (Ruling::of(is_real), Basis::Label)),
            detail: Detail {
                ids: places.into_iter().map(|(line, cwe)| sites.id(line, cwe.copied())).collect(),
                first_cwe: cwe,
                label: label.map(|(id, _)| id.to_owned()),
                messages: messages.into_iter().collect(),
                flow: longest_flow.cloned().unwrap_or_default(),
            },
            ..Candidate::default()
        }
    }

    /// A ruling's code may still be there while no finding names that very line, as when a model
    /// is asked again. The ruling then goes to the nearest candidate that would have merged with it.
    fn adopt_rulings(&self, file: &str, candidates: &mut [Candidate], sites: &Sites<'_>) {
        let rows: Vec<&Row> = self.rulings.in_file(self.project, file).collect();
        if rows.is_empty() {
            return;
        }
        let mut known: HashSet<String> =
            candidates.iter().flat_map(|c| c.detail.ids.clone()).collect();
        let ruled: HashSet<&String> = rows.iter().map(|row| &row.candidate).collect();
        for row in rows.iter().filter(|row| known.insert(row.candidate.clone())) {
            let Some(line) = sites.find(&row.candidate, row.cwe, row.line) else { continue };
            let distance = |candidate: &Candidate| {
                let own = candidate.line().filter(|own| sites.share_function(*own, line))?;
                let fits = self.weaknesses.are_alike(candidate.cwe.as_slice(), row.cwe.as_slice())
                    && !candidate.detail.ids.iter().any(|id| ruled.contains(id));
                Some(own.abs_diff(line)).filter(|apart| fits && *apart <= REACH)
            };
            let near = candidates.iter_mut().filter_map(|it| Some((distance(it)?, it)));
            if let Some((_, nearest)) = near.min_by_key(|(apart, _)| *apart) {
                nearest.detail.ids.push(row.candidate.clone());
            }
        }
    }
}

/// An exported label whose code is no longer at its lines. A label holds only line numbers.
pub(crate) fn stale_label<'a>(
    labels: &'a [Label],
    ruled_lines: &HashMap<&str, Option<u32>>,
) -> Option<&'a Label> {
    labels.iter().find(|label| {
        let both = ruled_lines.get(&*label.id).zip(label.places.first().and_then(|it| it.lines));
        both.is_some_and(|(now, (then, _))| *now != Some(then))
    })
}

fn can_join(a: &[Report<'_>], b: &[Report<'_>]) -> bool {
    let first = a[0].finding.line.unwrap_or(0);
    let are_apart = |one: &Report<'_>, other: &Report<'_>| {
        (one.scanner, one.sample) == (other.scanner, other.sample)
            || one.label.zip(other.label).is_some_and(|(one, other)| one != other)
    };
    b.iter().all(|report| {
        report.finding.line.is_some_and(|line| line.abs_diff(first) <= REACH)
            && !a.iter().any(|other| are_apart(report, other))
    })
}
