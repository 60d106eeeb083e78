//! One run from the result files of several: its settings, and its targets where the files' own
//! labels are all there is.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::{Import, notebook};
use crate::case::{self, Label, Settings, Target};
use crate::error::{Error, Result};

/// The settings of the first file that has any. Its digest and notes describe its own data, so
/// they are dropped if another file has other data.
pub(crate) fn settings_of(scanners: &[Import]) -> Option<Settings> {
    let all = || scanners.iter().flat_map(|scanner| &scanner.settings);
    let mut settings = all().next()?.clone();
    if all().any(|other| other.digest != settings.digest) {
        (settings.digest, settings.notes) = (None, Vec::new());
    }
    let unfetched = all().flat_map(|other| &other.unfetched);
    settings.unfetched = unfetched.sorted().dedup().cloned().collect();
    // The joined run has the cases of every file, so it counts the weaknesses of every file.
    settings.selected_cwes = match all().any(|other| other.selected_cwes.is_empty()) {
        true => Vec::new(),
        false => all().flat_map(|other| &other.selected_cwes).sorted().dedup().copied().collect(),
    };
    Some(settings)
}

/// Refuses files whose labels contradict each other.
pub(crate) fn targets_of(scanners: &[Import]) -> Result<Vec<Target>> {
    let mut targets: BTreeMap<&str, Target> = BTreeMap::new();
    let mut labels: BTreeMap<&str, (Label, &str, &Import)> = BTreeMap::new();
    for scanner in scanners {
        check_row_numbers(scanner, &scanners[0])?;
        for entry in scanner.entries.iter().unique_by(|entry| Arc::as_ptr(&entry.target)) {
            let Target { id, subject, focus, .. } = &*entry.target;
            let (subject, focus) = (subject.clone(), focus.clone());
            let blank = || Target { id: id.into(), subject, focus, ..Target::default() };
            let target = targets.entry(id).or_insert_with(blank);
            target.lines = target.lines.or(entry.target.lines);
            // Only a whole answer knows whether its project is complete.
            if entry.target.subject.is_complete() {
                target.subject = entry.target.subject.clone();
            }
            for own in &entry.target.labels {
                let (label, _, origin) =
                    labels.entry(&own.id).or_insert((own.clone(), id, scanner));
                scanner.agree(entry, own, label, origin.path.display())?;
                let are_ours = !scanner.settings.is_empty() && !origin.settings.is_empty();
                if are_ours && (&own.places, &own.cwes) != (&label.places, &label.cwes) {
                    let (id, other) = (&own.id, origin.path.display());
                    let problem = format!(
                        "the label of case {id:?} has other lines or CWEs here than in {other}; \
                         name the right labels with --labels"
                    );
                    return Err(Error::at(&scanner.path, entry.line, problem));
                }
                add_to(label, own);
            }
        }
    }
    for (label, target, _) in labels.into_values() {
        targets.entry(target).and_modify(|target| target.labels.push(label));
    }
    Ok(case::gather(targets.into_values()))
}

/// One file may know more of a label than another.
fn add_to(label: &mut Label, other: &Label) {
    if label.is_unselected {
        label.clone_from(other);
    }
    label.language = label.language.take().or_else(|| other.language.clone());
    label.pair = label.pair.take().or_else(|| other.pair.clone());
    label.is_provable |= other.is_provable;
    label.columns.extend(other.columns.clone());
    for (name, cell) in &other.free {
        label.free.entry(name.clone()).or_insert_with(|| cell.clone());
    }
}

/// Files with no ids can be matched only if they have the same labels in the same order.
fn check_row_numbers(scanner: &Import, first: &Import) -> Result<()> {
    let labels = |scanner: &Import| -> Vec<(bool, String)> {
        let labels = scanner.entries.iter().map(|entry| entry.label());
        labels.map(|label| (label.vulnerable, label.category.clone())).collect()
    };
    if scanner.lacks_ids != first.lacks_ids
        || (scanner.lacks_ids && labels(scanner) != labels(first))
    {
        let unnamed = if scanner.lacks_ids { scanner } else { first };
        return Err(Error::in_file(&unnamed.path, notebook::CANNOT_MATCH));
    }
    Ok(())
}
