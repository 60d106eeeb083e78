//! The projects: each scanner's whole answers, and the files that have a label or a finding.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};

use super::answers::{AnswerData, FieldsData, fields};
use super::lines::{Lines, MOST_BYTES, Text};
use crate::case::{Attempt, Match, Matches, Spend, Status, Subject};
use crate::run::Outcome;
use crate::text::{count, dollars};

/// Later projects are listed with their labels, but without their answers.
const MOST_FINDINGS: usize = 100_000;
/// Transcripts stop before files do, and both leave room for the cases' texts.
const TRANSCRIPTS_STOP: usize = MOST_BYTES / 2;
const FILES_STOP: usize = MOST_BYTES / 4 * 3;

#[derive(Serialize)]
struct ProjectData<'a> {
    id: &'a str,
    fields: FieldsData,
    files: BTreeMap<&'a str, Text>,
    answers: Vec<ProjectAnswerData<'a>>,
}

#[derive(Serialize)]
struct ProjectAnswerData<'a> {
    scanner: usize,
    sample: u32,
    status: Status,
    spend: String,
    answer: AnswerData<'a>,
    matches: Vec<MatchesData>,
}

/// Under each rule, what became of a finding, and the index of any case that it fits.
#[derive(Serialize)]
struct MatchesData {
    any: (&'static str, Option<usize>),
    typed: (&'static str, Option<usize>),
    exact: (&'static str, Option<usize>),
}

/// Returns what the page has to say it left out.
pub(super) fn write<'a, S: Serializer>(
    outcome: &'a Outcome,
    lines: &mut Lines,
    out: S,
) -> Result<Vec<String>, S::Error> {
    let mut answers = BTreeMap::<usize, Vec<(usize, &Attempt)>>::new();
    for (scanner, scan) in outcome.run.scans.iter().enumerate() {
        for attempt in scan.attempts.iter().filter(|it| it.is_shared(&outcome.run.targets)) {
            answers.entry(attempt.target).or_default().push((scanner, attempt));
        }
    }

    let (mut list, mut findings, mut lacking) = (out.serialize_seq(None)?, 0, BTreeSet::new());
    let targets = outcome.run.targets.iter().enumerate();
    for (index, target) in targets.filter(|(_, target)| target.is_whole_project()) {
        let mut answers = answers.remove(&index).unwrap_or_default();
        if findings > MOST_FINDINGS || lines.bytes > MOST_BYTES {
            lacking.insert("findings");
            answers.clear();
        }
        let found = answers.iter().flat_map(|(_, attempt)| &attempt.answer.findings);
        findings += found.clone().count();
        let places = target.cases().flat_map(|case| &case.label.places);
        let mut paths: BTreeSet<&str> = places.map(|place| &*place.file).collect();
        paths.extend(found.map(|finding| &*finding.file));
        let files = files(&target.subject, paths, lines, &mut lacking);

        let answer_data = |(scanner, attempt): (usize, &'a Attempt)| {
            let mut data = answer_data(scanner, attempt, lines);
            let scan = &outcome.run.scans[scanner];
            if lines.bytes <= TRANSCRIPTS_STOP {
                let entries = outcome.transcript(&scan.name, attempt);
                data.answer.add_transcript(entries, lines);
            } else if scan.setup.is_some() {
                lacking.insert("transcripts");
            }
            data
        };
        let answers = answers.into_iter().map(answer_data).collect();
        let fields = fields(target.subject.free(), lines);
        list.serialize_element(&ProjectData { id: &target.id, fields, files, answers })?;
    }
    list.end()?;
    Ok(lacking.into_iter().map(|what| format!("leaves out the later projects' {what}")).collect())
}

fn files<'a>(
    project: &Subject,
    paths: BTreeSet<&'a str>,
    lines: &mut Lines,
    lacking: &mut BTreeSet<&str>,
) -> BTreeMap<&'a str, Text> {
    let file = |path: &'a str| {
        let text = project.text(path)?;
        if lines.bytes > FILES_STOP {
            lacking.insert("sources");
            return None;
        }
        Some((path, lines.add(text)))
    };
    paths.into_iter().filter_map(file).collect()
}

fn answer_data<'a>(
    scanner: usize,
    attempt: &'a Attempt,
    lines: &mut Lines,
) -> ProjectAnswerData<'a> {
    let findings = attempt.answer.findings.iter().map(|finding| (finding, None));
    ProjectAnswerData {
        scanner,
        sample: attempt.sample,
        status: attempt.answer.status,
        spend: spend(&attempt.usage),
        answer: AnswerData::new(&attempt.answer, findings, lines),
        matches: attempt.matches.iter().map(matches_data).collect(),
    }
}

fn matches_data(matches: &Matches) -> MatchesData {
    let [any, typed, exact] = [matches.any, matches.typed, matches.exact].map(|each| match each {
        Match::Flags(case) => ("flags", Some(case)),
        Match::Repeats(case) => ("repeats", Some(case)),
        Match::Unselected => ("unselected", None),
        Match::Unlabelled if matches.made_up => ("made_up", None),
        Match::Unlabelled => ("unlabelled", None),
    });
    MatchesData { any, typed, exact }
}

fn spend(usage: &Spend) -> String {
    let Spend { turns, input_tokens, output_tokens, cost_usd, .. } = *usage;
    let pieces = [
        (turns > 0).then(|| count(turns as usize, "turn")),
        (input_tokens > 0).then(|| format!("{input_tokens} tokens in, {output_tokens} out")),
        cost_usd.filter(|usd| *usd > 0.0).map(dollars),
    ];
    pieces.into_iter().flatten().join(" · ")
}
