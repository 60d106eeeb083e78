//! What a reader of the scores should know, in sentences.

use std::collections::BTreeSet;

use super::verdict::{AgainstGuessing, is_cut_short, list};
use super::{ScannerSummary, Summary};
use crate::case::{Scan, Settings, Status};
use crate::note::{Note, NoteCode};
use crate::score::compare::rank_by::suited;
use crate::score::figures::funnel::FunnelGaps;
use crate::score::figures::tally::{Tally, gives_confidence, rates_on_another_scale};
use crate::score::grouping::{CaseResult, FEW_PROJECTS, Grouping, by_category, has_both_labels};
use crate::score::{Metric, RankBy, Rule};
use crate::text::{count, two_places};

const NAMES_LISTED: usize = 12;

/// What was noted while the run was made, and what it lacks.
pub(super) fn of_settings(Settings { notes, unfetched, .. }: &Settings) -> Vec<Note> {
    let (lacking, ids) = (count(unfetched.len(), "project"), unfetched.join(", "));
    let gap = format!("This run lacks {lacking} that could not be fetched: {ids}.");
    let gap = (!unfetched.is_empty()).then(|| NoteCode::ProjectsUnfetched.note(gap));
    notes.iter().cloned().chain(gap).collect()
}

/// What the cases themselves mean for every score.
pub(super) fn of_dataset(grouping: &Grouping, rank_by: &RankBy) -> Vec<Note> {
    let (cases, mut notes) = (grouping.cases, Vec::new());
    let untyped = cases.iter().filter(|case| case.cwes.is_empty()).count();
    if untyped > 0 && untyped < cases.len() && grouping.rules.len() > 1 {
        notes.push(NoteCode::CasesWithoutCwe.note(format!(
            "For {} with no CWE, any finding counts under the typed and exact rules too.",
            count(untyped, "case")
        )));
    }
    let left_out = one_sided(grouping, &grouping.blanks);
    match rank_by.metric(grouping, &grouping.blanks) {
        Metric::OwaspScore if !left_out.is_empty() => {
            notes.push(NoteCode::OneSidedCategories.note(format!(
                "Left out of the OWASP score, for lack of vulnerable or of safe cases: {}.",
                list(&left_out, NAMES_LISTED)
            )))
        }
        Metric::Informedness if !rank_by.is_set() => {
            let counted = by_category(&grouping.blanks).filter(|results| has_both_labels(results));
            notes.push(NoteCode::RankedFigure.note(format!(
                "Scanners are ranked by informedness (pooled TPR − FPR). The OWASP score needs \
                 both labels in a category, and so rests on {} of the {} cases.",
                counted.map(<[_]>::len).sum::<usize>(),
                cases.len()
            )));
        }
        Metric::Tpr => notes.push(NoteCode::RankedFigure.note(
            "Scanners are ranked by TPR, which cannot show false alarms: flagging every case \
             gets 1.",
        )),
        Metric::Fpr => notes.push(NoteCode::RankedFigure.note(
            "No case is vulnerable, so scanners are ranked by the lowest FPR, which cannot show \
             whether they find anything: flagging no case gets 0.",
        )),
        _ => {}
    }
    let units: BTreeSet<usize> =
        grouping.blanks.iter().filter_map(|result| result.project).collect();
    if (1..FEW_PROJECTS).contains(&units.len()) {
        let labelled = grouping.projects.values().filter(|own| own[0] < cases.len()).count();
        let twins = if units.len() < labelled { " (twins count as one)" } else { "" };
        let noun = if labelled < grouping.projects.len() { "labelled project" } else { "project" };
        notes.push(NoteCode::FewProjects.note(format!(
            "Intervals and tests take the project as their unit, so on {}{twins} they say little.",
            count(units.len(), noun)
        )));
    }
    if units.is_empty() && !cases.is_empty() && !grouping.projects.is_empty() {
        notes.push(NoteCode::FewProjects.note(
            "The alerts lie in too few projects to speak for others, so intervals and tests take \
             the alert as their unit: they speak for more alerts like these in the same code.",
        ));
    }
    if !grouping.false_pairs.is_empty() {
        notes.push(NoteCode::FalsePairs.note(format!(
            "Not scored as pairs, since a pair is one vulnerable and one safe case: {}.",
            list(&grouping.false_pairs, NAMES_LISTED)
        )));
    }
    notes
}

/// What the scanners' figures leave out, where that is the same for all.
pub(super) fn of_run(scanners: &[ScannerSummary], is_on_projects: bool) -> Vec<Note> {
    let scores = || scanners.iter().map(ScannerSummary::headline);
    let mut notes = Vec::new();
    if scores().any(|scores| scores.located.as_ref().is_some_and(|located| located.lower_bound)) {
        notes.push(NoteCode::LowerBound.note(
            "Located precision and F1 are lower bounds: they count unlabelled findings as false, \
             and some may be flaws that lack a label.",
        ));
    }
    if is_on_projects
        && scores().any(|s| s.located.is_some() && s.precision_at_prevalence.is_some())
    {
        notes.push(NoteCode::PrevalenceOfLabels.note(
            "The figures at the given prevalence rest on labelled places alone, and leave out \
             unlabelled findings.",
        ));
    }
    notes
}

/// What to know about one scanner, whatever the rule.
pub(super) fn of_scanner(grouping: &Grouping, scan: &Scan, tally: &Tally) -> Vec<Note> {
    let (name, results) = (tally.name, tally.results(grouping, Rule::Any, &tally.scored));
    if grouping.cases.is_empty() && scan.answers().any(|answer| answer.status.is_scored()) {
        return Vec::new();
    } else if results.is_empty() {
        let text = format!("{name} has no scored answer, so it is not ranked.");
        return vec![NoteCode::NotRanked.note(text)];
    }
    let mut notes = Vec::new();
    let missing = scan.answers().filter(|answer| answer.status == Status::Missing).count();
    if missing > 0 && scan.setup.is_none() {
        notes.push(NoteCode::LogsMissing.note(format!(
            "{name}'s files lack {}. If that is meant, set `partial: true` on its entry under \
             `results`, or pass --partial to `score`.",
            count(missing, "answer")
        )));
    }
    let for_all = one_sided(grouping, &grouping.blanks);
    let mut left_out = one_sided(grouping, &results);
    left_out.retain(|category| for_all.binary_search(category).is_err());
    if !left_out.is_empty() && suited(grouping, &grouping.blanks) == Metric::OwaspScore {
        notes.push(NoteCode::OneSidedCategories.note(format!(
            "{name} lacks answers to vulnerable or to safe cases in {}, which its OWASP score \
             therefore leaves out.",
            list(&left_out, NAMES_LISTED)
        )));
    }
    let lineless = scan.findings().filter(|f| f.line.is_none()).count();
    let has_lines = grouping.cases.iter().flat_map(|c| &c.places).any(|p| p.lines.is_some());
    if lineless > 0 && has_lines {
        notes.push(NoteCode::FindingsWithoutLine.note(format!(
            "{name} gave {} with no line and no quote that shows one, which only a label of a \
             whole file can match.",
            count(lineless, "finding")
        )));
    }
    if tally.under(Rule::Any).confidences.is_some() {
        // Where confidences stand in findings, an answer with no finding has no place for one.
        let is_beside = scan.rows.iter().any(|row| row.answer.confidence.is_some());
        let answered = scan.rows.iter().filter(|row| row.answer.status == Status::Answered);
        let due = answered.filter(|row| is_beside || !row.answer.findings.is_empty());
        if let lacking @ 1.. = due.filter(|row| !gives_confidence(row)).count() {
            notes.push(NoteCode::ConfidenceDoubtful.note(format!(
                "{name} gave no confidence from 0 to 1 in {}, where its verdict counts as 1 or 0 \
                 in the AUC.",
                count(lacking, "answer")
            )));
        }
        let cleared = scan.rows.iter().filter(|row| row.answer.findings.is_empty());
        let cleared = cleared.filter_map(|row| row.answer.confidence);
        if 2 * cleared.clone().filter(|confidence| *confidence > 0.5).count() > cleared.count() {
            notes.push(NoteCode::ConfidenceDoubtful.note(format!(
                "{name} gave most answers with no finding a confidence above 0.5, so its AUC is \
                 probably wrong: `confidence` must say how likely the code is flawed, not how sure \
                 the verdict is."
            )));
        }
    } else if scan.rows.iter().any(rates_on_another_scale) {
        let text = format!("{name} has no AUC, since its `confidence` is not from 0 to 1.");
        notes.push(NoteCode::ConfidenceDoubtful.note(text));
    }
    notes
}

/// What to know about one scanner's scores under a rule.
pub(super) fn under_rule(
    grouping: &Grouping,
    tally: &Tally,
    scanner: &ScannerSummary,
    rule: Rule,
) -> Option<Note> {
    let name = tally.name;
    if tally.is_yes_or_no && rule != Rule::Any {
        let text = format!("{name} cannot name weaknesses, so only the any rule can judge it.");
        return Some(NoteCode::YesOrNo.note(text));
    }
    let metric = suited(grouping, &tally.results(grouping, rule, &tally.scored));
    let figure = metric.read(scanner.scores(rule)?)?;
    let standing = AgainstGuessing::of(&figure);
    (metric.is_zero_for_guessing() && standing != AgainstGuessing::Better).then(|| {
        let (standing, figure) = (standing.words(), two_places(figure.value));
        NoteCode::NotAboveGuessing
            .note(format!("{name} {standing}: its {} is {figure}.", metric.name()))
    })
}

/// The note that makes the exit code 3 although every answer was recorded.
pub(super) fn of_cut_answers(summary: &Summary, rule: Rule) -> Option<Note> {
    let text = "Answers that were cut off keep a winner from being named. Raise `max_tokens`, and \
                record again.";
    is_cut_short(summary, rule).then(|| NoteCode::CutAnswersDecide.note(text))
}

/// The steps of the funnel that were measured for only some fixes.
pub(super) fn of_fixes(gaps: &FunnelGaps) -> impl Iterator<Item = Note> {
    let unparsed = gaps.unparsed.map(|[unparsed, all]| {
        NoteCode::FixesUnparsed.note(format!(
            "There is no grammar for {unparsed} of the {all} fixes that are on target, so \"parses\" \
             counts only the others."
        ))
    });
    let unchecked = gaps.unchecked.map(|[unchecked, all]| {
        NoteCode::FixesUnchecked.note(format!(
            "The check was not run for {unchecked} of the {all} fixes that it could be run for, so \
             its counts may be too low; run with --verify-fixes."
        ))
    });
    unparsed.into_iter().chain(unchecked)
}

/// The sentences and the codes of some notes, as a summary lists them.
pub(super) fn split(notes: Vec<Note>) -> (Vec<String>, Vec<NoteCode>) {
    notes.into_iter().map(|note| (note.text, note.code)).unzip()
}

impl Summary {
    pub(super) fn add_notes(&mut self, notes: impl IntoIterator<Item = Note>) {
        for note in notes {
            self.notes.push(note.text);
            self.note_codes.push(note.code);
        }
    }
}

/// The categories that have only one label, sorted.
fn one_sided<'a>(grouping: &Grouping<'a>, results: &[CaseResult]) -> Vec<&'a str> {
    let categories = by_category(results).filter(|category| !has_both_labels(category));
    categories.map(|category| grouping.cases[category[0].case].category.as_str()).collect()
}
