//! Which single-file cases an alert is about.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::log::{Alert, KnownPaths, Location};
use crate::case::{self, Case};

pub(crate) struct CaseFiles<'a> {
    /// For [`Log::relocate`](super::log::Log::relocate), which must come first.
    pub known: KnownPaths<'a>,
    /// Several cases may be about one file, each for its own weakness or lines.
    by_file: HashMap<&'a str, Vec<&'a Case<'a>>>,
    /// The cases that name no file.
    by_id: HashMap<&'a str, &'a Case<'a>>,
}

impl<'a> CaseFiles<'a> {
    pub fn new(cases: &'a [Case<'a>]) -> Self {
        let by_file =
            cases.iter().filter_map(|it| Some((it.file.as_deref()?, it))).into_group_map();
        let unnamed = cases.iter().filter(|case| case.file.is_none());
        let by_id = unnamed.map(|case| (case.id.as_str(), case)).collect();
        Self { known: KnownPaths::new(by_file.keys().copied()), by_file, by_id }
    }

    /// Each case that the alert flags, and where: once or, if its lines matter, once for each line.
    pub fn flagged_by<'b>(
        &self,
        alert: &'b Alert,
    ) -> Result<Vec<(&'a Case<'a>, &'b Location)>, String> {
        // A flow may end in a helper, which is no case.
        let step = alert.flow.iter().rfind(|step| !self.cases_in(&step.file).is_empty());
        let step = step.filter(|_| alert.locations.is_empty());
        let (mut flagged, mut seen) = (Vec::new(), HashSet::new());
        for place in step.map_or(alert.places(), std::slice::from_ref) {
            if let (true, [a, b, ..]) = (place.is_ambiguous, self.known.ending_with(&place.file)) {
                let (a, b) = (&self.by_file[a][0].id, &self.by_file[b][0].id);
                return Err(format!(
                    "{:?} could be case {a:?} or {b:?}; run the scanner from the dataset's folder",
                    place.file
                ));
            }
            for case in self.cases_in(&place.file) {
                if seen.insert((&case.id, place.line.filter(|_| !case.places.is_empty()))) {
                    flagged.push((*case, place));
                }
            }
        }
        Ok(flagged)
    }

    pub fn cases_in(&self, file: &str) -> &[&'a Case<'a>] {
        if let Some(cases) = self.by_file.get(file) {
            return cases;
        }
        let name = file.rsplit('/').next().unwrap_or(file);
        // The OWASP editions share their ids, so the language must fit as well.
        let by_stem = || {
            let (case, language) =
                (self.by_id.get(name.rsplit_once('.')?.0)?, case::language_of(name)?);
            case.language.as_deref().is_none_or(|own| own == language).then_some(case)
        };
        let case = self.by_id.get(file).or_else(|| self.by_id.get(name)).or_else(by_stem);
        case.map_or(&[], std::slice::from_ref)
    }
}
