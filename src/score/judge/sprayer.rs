//! The sprayer: a baseline on projects that reads no code.
//!
//! Located F1 has no fixed score for guessing. The sprayer shows what guessing gets, by reporting
//! the dataset's commonest weakness in every stretch of 20 lines.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::fit::Judge;
use super::labels::Labels;
use crate::case::cwe::Cwe;
use crate::case::{Answer, Attempt, Finding, Matches, Run, Scan, Target, Task};
use crate::score::grouping::Grouping;

const STRETCH: u32 = 20;

/// Its judged scan. `None` unless the run is to find flaws in labelled projects.
pub(crate) fn sprayer(run: &Run, grouping: &Grouping) -> Option<Scan> {
    if run.settings.task != Task::Find || !run.targets.iter().all(Target::is_whole_project) {
        return None;
    }
    grouping.cases.first()?;
    let flaws = grouping.cases.iter().filter(|case| case.vulnerable);
    let counts = flaws.filter_map(|flaw| flaw.cwes.first()).counts();
    let cwe = counts.into_iter().max_by_key(|&(cwe, n)| (n, Reverse(cwe))).map(|(cwe, _)| *cwe);

    // A project with no label counts only where some scanner has answered it.
    let is_due = |(_, it): &(usize, &Target)| grouping.projects.contains_key(&*it.id);
    let attempt = |(n, target)| Attempt::new(n, 1, Answer::answered(near_labels(target, cwe)));
    let attempts = run.targets.iter().enumerate().filter(is_due).map(attempt).collect();
    // Where the files were not read it knows only those with labels, which flatters it.
    let are_read = run.targets.iter().all(|target| target.lines.is_some());
    let name = if are_read { "sprayer" } else { "sprayer of labelled files" };
    let mut scan = Scan { name: name.to_owned(), attempts, ..Scan::default() };
    Judge::of(run).scan(&mut scan, &Labels::new(&run.targets));
    for attempt in &mut scan.attempts {
        // The findings in the rest of the code can fit no label, so they need only be counted.
        let all = run.targets[attempt.target].lines.unwrap_or(0).div_ceil(STRETCH as usize);
        attempt.matches.resize(all.max(attempt.matches.len()), Matches::default());
    }
    Some(scan)
}

/// Its findings in each labelled file, as far as the last labelled line.
fn near_labels(project: &Target, cwe: Option<Cwe>) -> Vec<Finding> {
    /// A label of code that was never read may name any line.
    const LAST_LINE: u32 = 100_000;
    let mut ends = BTreeMap::<&str, u32>::new();
    for place in project.labels.iter().flat_map(|label| &label.places) {
        let end = ends.entry(&place.file).or_insert(2);
        *end = place.lines.map_or(0, |(_, last)| last.min(LAST_LINE)).max(*end);
    }
    let in_file = |(file, end): (&str, u32)| {
        let file = file.to_owned();
        // From line 2, since a region that starts a file does not count.
        (2..=end).step_by(STRETCH as usize).map(move |line| Finding {
            cwe,
            file: file.clone(),
            line: Some(line),
            end_line: Some(line + STRETCH - 1),
            ..Finding::default()
        })
    };
    ends.into_iter().flat_map(in_file).collect()
}
