//! Telling apart scanners whose files give them the same name.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Import;
use crate::case::vote_name;
use crate::error::{Error, Result};

/// Puts before each name that repeats the part of its path that tells the files apart. A vote is
/// renamed with its scanner, since it is counted again from the scanner of that name.
pub(crate) fn tell_apart(scanners: &mut [Import]) -> Result<()> {
    let parts = |scanner: &Import| -> Vec<String> {
        let path = std::path::absolute(&scanner.path).unwrap_or_default();
        path.iter().rev().map(|part| part.to_string_lossy().into_owned()).collect()
    };
    let voter = |vote: &Import| {
        scanners.iter().position(|it| vote_name(&it.name) == vote.name && it.path == vote.path)
    };
    let voters: Vec<Option<usize>> = scanners.iter().map(voter).collect();
    let mut namesakes: BTreeMap<String, Vec<&mut Import>> = BTreeMap::new();
    for (scanner, _) in scanners.iter_mut().zip(&voters).filter(|(_, voter)| voter.is_none()) {
        namesakes.entry(scanner.name.clone()).or_default().push(scanner);
    }
    for group in namesakes.into_values().filter(|group| group.len() > 1) {
        let paths: Vec<Vec<String>> = group.iter().map(|scanner| parts(scanner)).collect();
        if !paths.iter().all_unique() {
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
    for (vote, voter) in voters.into_iter().enumerate() {
        if let Some(voter) = voter {
            scanners[vote].name = vote_name(&scanners[voter].name);
        }
    }
    Ok(())
}
