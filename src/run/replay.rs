//! From cassettes to scores.

use std::collections::{BTreeSet, HashSet};

use super::driver::{Conversation, Coverage, Position};
use super::model::Model;
use super::record::Recorded;
use super::{Outcome, Plan, assess, gates, load};
use crate::case::{Answer, Case, ProjectAnswer, Row, Scan, Spend, Status};
use crate::cassette::Key;
use crate::dataset::view::View;
use crate::provider::chat::Usage;
use crate::score::{self, SummaryOptions};
use crate::support::error::Result;
use crate::support::text::count;

/// What a recording tells besides its answer.
struct Receipt {
    key: Key,
    usage: Option<Usage>,
    batch: bool,
    /// Whether the model ran at all: a request that was turned down is not billed.
    billed: bool,
    version: Option<String>,
}

impl Plan<'_> {
    pub fn replay(mut self, recorded: Recorded) -> Result<Outcome> {
        let config = &self.eval.config;
        let scans = self.models.iter().map(|model| self.scan(model, &recorded));
        let mut scans: Vec<Scan> = scans.collect::<Result<_>>()?;
        scans.append(&mut self.imported);

        let mut patched = Vec::new();
        for scan in &mut scans {
            assess::judge(scan, &self.cases, &self.weaknesses);
            // A result file quotes the sources as they are on disk, not a view of them.
            let saw_these = scan.setup.is_some() || config.dataset.view == View::Raw;
            let is_due = saw_these && !scan.fixes_assessed;
            patched.push(if is_due {
                assess::fixes(scan, &self.cases, &self.weaknesses)
            } else {
                Vec::new()
            });
        }
        let execute = self.eval.options.verify_fixes && recorded.stop.is_none();
        assess::verdicts(&self, &mut scans, patched, execute)?;

        let (dataset, by) =
            (load::describe(&config.dataset, &self.cases), self.eval.options.by.clone());
        let about = SummaryOptions { dataset, by, notes: self.notes };
        let mut summary = score::summarize(&self.cases, &scans, &self.weaknesses, about);
        gates::check(config, &mut summary, self.progress);
        Ok(Outcome {
            summary,
            cases: self.cases,
            projects: self.projects,
            scans,
            models: self.models,
            warnings: self.progress.warnings(),
            stop: recorded.stop,
        })
    }

    fn scan(&self, model: &Model, recorded: &Recorded) -> Result<Scan> {
        let (coverage, ended) = self.drive(model, |conversation| end(conversation, recorded))?;
        if !recorded.was_live {
            self.explain(model, &coverage)?;
        }
        let (mut rows, paid): (Vec<Row>, Vec<Vec<Receipt>>) = ended.into_iter().unzip();

        let receipts =
            || rows.iter().zip(&paid).flat_map(|(row, all)| all.iter().map(move |r| (row, r)));
        let versions: BTreeSet<&String> =
            receipts().filter_map(|(_, r)| r.version.as_ref()).collect();
        let setup = model.setup(versions.into_iter().cloned().collect());
        let cut: BTreeSet<usize> = receipts()
            .filter(|_| self.projects.is_empty())
            .filter(|(row, receipt)| row.sample == 1 && was_cut(&self.cases[row.case], receipt))
            .map(|(row, _)| row.case)
            .collect();

        let mut notes = Vec::new();
        if setup.prompt_names_weakness {
            notes.push(
                "Its prompt names each case's weakness, so it is told what to look for.".to_owned(),
            );
        }
        if setup.versions.len() > 1 {
            notes.push(format!(
                "The model changed during the recording: {}.",
                setup.versions.join(", ")
            ));
        }
        if let Some(first) = cut.first() {
            notes.push(format!(
                "The token counts show that the server cut the prompt of {} (such as {}); raise \
                 its context window and record again under a new `revision`.",
                count(cut.len(), "case"),
                self.cases[*first].id
            ));
            self.progress.warn(format!("{}: {}", model.name, notes[notes.len() - 1]));
        }
        let usage = spend(model, receipts().map(|(_, receipt)| receipt));
        let is_yes_or_no = model.prompt.is_yes_or_no(rows.iter().map(|row| &row.answer));
        // On a dataset of projects, a row so far stands for a whole project.
        let whole = if self.projects.is_empty() { Vec::new() } else { std::mem::take(&mut rows) };
        let projects = whole.into_iter().zip(&paid).map(|(row, receipts)| ProjectAnswer {
            project: self.projects[row.case].clone(),
            sample: row.sample,
            answer: row.answer,
            matches: Vec::new(),
            usage: spend(model, receipts.iter()),
            seen: None,
        });
        Ok(Scan {
            name: model.name.clone(),
            rows,
            projects: projects.collect(),
            is_yes_or_no,
            setup: Some(setup),
            usage,
            notes,
            ..Scan::default()
        })
    }

    /// Says why recordings are missing, by the first of them that has a near one.
    pub(super) fn explain(&self, model: &Model, coverage: &Coverage) -> Result<()> {
        let Coverage { cassette, misses: lacking, .. } = coverage;
        let near = cassette.cases();
        let example = lacking.iter().find(|miss| near.contains(self.id(miss.target)));
        let Some(miss) = example.or(lacking.first()) else { return Ok(()) };
        let (id, question) = (self.id(miss.target), self.question(model, cassette, *miss)?);
        let why = cassette.explain_miss(id, self.input(miss.target), &question)?;
        let (name, lacking) = (&model.name, count(lacking.len(), "recording"));
        self.progress.warn(format!("{name} lacks {lacking}. For case {id}, {why}."));
        Ok(())
    }
}

/// A conversation's answer, or the reason why it has none, and a receipt for each of its turns.
fn end(conversation: Conversation<'_>, recorded: &Recorded) -> (Row, Vec<Receipt>) {
    let Conversation { target, sample, keys, turns, contents, position, .. } = conversation;
    let answer = match position {
        Position::Ended(answer) => answer,
        Position::Awaits(key) => match recorded.failed.get(&key) {
            Some(reason) => Answer::with_status(Status::Failed, reason),
            None => Answer::with_status(Status::Missing, ""),
        },
    };
    let receipts = keys.into_iter().zip(&turns).zip(contents).map(|((key, turn), content)| {
        let (batch, billed) = (turn.reply.batch, turn.reply.status == 200);
        Receipt { key, usage: content.usage, batch, billed, version: content.model }
    });
    (Row { case: target, sample, answer, ..Row::default() }, receipts.collect())
}

fn spend<'a>(model: &Model, receipts: impl Iterator<Item = &'a Receipt>) -> Spend {
    let mut spend =
        Spend { cost_usd: model.cost(Some(&Usage::default()), false), ..Spend::default() };
    let mut seen = HashSet::new();
    let receipts: Vec<&Receipt> = receipts.filter(|receipt| seen.insert(receipt.key)).collect();
    spend.turns = receipts.len() as u64;
    let mut billed = receipts.into_iter().filter(|receipt| receipt.billed).peekable();
    if billed.peek().is_some() {
        spend.cost_usd = Some(0.0);
    }
    for receipt in billed {
        let usage = receipt.usage.unwrap_or_default();
        for (total, tokens) in [
            (&mut spend.input_tokens, usage.input_tokens),
            (&mut spend.cached_input_tokens, usage.cached_input_tokens),
            (&mut spend.output_tokens, usage.output_tokens),
            (&mut spend.reasoning_tokens, usage.reasoning_tokens),
        ] {
            *total = total.saturating_add(tokens);
        }
        let cost = model.cost(receipt.usage.as_ref(), receipt.batch);
        spend.cost_usd = spend.cost_usd.zip(cost).map(|(total, cost)| total + cost);
    }
    // Sums of doubles leave dust such as 0.30000000000000004.
    Spend { cost_usd: spend.cost_usd.map(|usd| (usd * 1e9).round() / 1e9), ..spend }
}

/// Whether the server counted fewer tokens than the code can have. Tokenizers split at least
/// between words, and between a word and the punctuation after it; a margin allows for odd ones.
fn was_cut(case: &Case, receipt: &Receipt) -> bool {
    /// No server's window is smaller, so a lower count is made up, not cut.
    const SMALLEST_WINDOW: u64 = 200;
    let tokens = receipt.usage.map_or(0, |usage| usage.input_tokens);
    let bytes = (case.source.len() + case.context.len()) as u64;
    if tokens < SMALLEST_WINDOW || tokens > bytes / 4 {
        return false;
    }
    let pieces = |chunk: &str| {
        let words = chunk.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.count() + usize::from(!chunk.ends_with(char::is_alphanumeric))
    };
    let chunks = case.source.split_whitespace().chain(case.context.split_whitespace());
    (tokens as f64) < 0.9 * chunks.map(pieces).sum::<usize>() as f64
}
