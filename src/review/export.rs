//! The rulings as files for other work: flaws to fix, and labels to gate on.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Flaw, Review};
use crate::case::{Candidate, Place, Pool, Ruling};
use crate::formats::spreadsheet::{csv, guard, guard_path};
use crate::formats::uri;

/// The flaws that are ruled real, as a SARIF log.
pub(crate) fn sarif(pool: &Pool) -> Value {
    let result = |Flaw { candidate: flaw, reports }: &Flaw| {
        let mut place = json!({"artifactLocation": {"uri": uri::of_path(&flaw.file)}});
        if let Some((first, last)) = flaw.lines {
            place["region"] = json!({"startLine": first, "endLine": last});
        }
        let text = flaw.public_messages().first().unwrap_or(&flaw.weakness);
        json!({
            "ruleId": rule(flaw),
            "level": "error",
            "message": {"text": text},
            "locations": [{"physicalLocation": place}],
            "partialFingerprints": {"candidate/v1": flaw.id},
            "properties": {"scanners": pool.names_in(reports)},
        })
    };
    let mut flaws = pool.flaws();
    flaws.retain(|flaw| flaw.candidate.is_confirmed_flaw());
    let run = |project: &String| {
        let own = || flaws.iter().filter(|flaw| flaw.candidate.project == *project);
        let described = |flaw: &Candidate| {
            let tags = Vec::from_iter(flaw.cwe.map(|cwe| format!("external/cwe/cwe-{}", cwe.0)));
            json!({"id": rule(flaw), "shortDescription": {"text": flaw.weakness}, "properties": {"tags": tags}})
        };
        let rules: BTreeMap<_, _> =
            own().map(|it| (it.candidate.cwe, described(it.candidate))).collect();
        json!({
            "tool": {"driver": {"name": "vulneval review", "rules": Vec::from_iter(rules.into_values())}},
            "automationDetails": {"id": format!("vulneval/{project}/")},
            "results": own().map(result).collect::<Vec<_>>(),
        })
    };
    json!({"version": "2.1.0", "runs": pool.projects.iter().map(run).collect::<Vec<_>>()})
}

fn rule(flaw: &Candidate) -> String {
    flaw.cwe.map_or("unnamed".to_owned(), |cwe| cwe.to_string())
}

/// Each flaw that a person ruled real or false, as a table of cases, and how many they are.
///
/// A candidate whose lines no scanner sees is left out: a label's file is never withheld, so it would
/// change what models are sent.
pub(crate) fn labels(review: &Review) -> (Vec<u8>, usize) {
    let header = ["id", "project", "file", "lines", "vulnerable", "cwe", "also"];
    let mut rows = vec![header.map(str::to_owned).to_vec()];
    let mut flaws = BTreeMap::<usize, Vec<&Candidate>>::new();
    for (index, candidate) in review.pool.candidates.iter().enumerate() {
        let is_decided = matches!(candidate.ruling, Some((Ruling::Real | Ruling::False, _)));
        if is_decided && !candidate.is_labelled() && review.shows(candidate) {
            flaws.entry(candidate.same_as.unwrap_or(index)).or_default().push(candidate);
        }
    }
    for same in flaws.values() {
        let mut places: Vec<Place> =
            same.iter().map(|c| Place { file: guard_path(&c.file), lines: c.lines }).collect();
        // A label starts at the line that its id stands for, so that a run can tell if that moved.
        if let Some(&Some(line)) = review.pool.ruled_lines.get(&same[0].id)
            && Some(line) != same[0].line()
        {
            places.insert(0, Place { lines: Some((line, line)), ..places[0].clone() });
        }
        let cwes = same.iter().filter_map(|c| Some(c.cwe?.0.to_string()));
        let cells = [
            &*same[0].id,
            &guard(&same[0].project),
            &places[0].file,
            &places[0].lines_text(),
            &matches!(same[0].ruling, Some((Ruling::Real, _))).to_string(),
            &cwes.sorted().dedup().join(";"),
            &places[1..].iter().join(";"),
        ];
        rows.push(cells.map(str::to_owned).to_vec());
    }
    (csv(&rows), flaws.len())
}
