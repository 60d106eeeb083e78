//! From cassettes to scores.

use std::collections::{BTreeMap, BTreeSet};

use super::against::Baseline;
use super::driver::{Conversation, Coverage, Position};
use super::fixes::assess;
use super::model::Model;
use super::outcome::{Recap, Replay};
use super::receipt::{Receipt, assign_costs, spend};
use super::{Outcome, Plan, load};
use crate::case::{Answer, Attempt, Scan, Status};
use crate::error::Result;
use crate::note::{Note, NoteCode};
use crate::provider::chat::Output;
use crate::provider::workspace::NOT_ISOLATED;
use crate::text::count;

/// What a scan needs of a conversation, besides its attempt.
struct Trace {
    receipts: Vec<Receipt>,
    /// What went wrong that the answer's status does not say.
    remark: Option<&'static str>,
    output: Option<Output>,
}

impl Plan<'_> {
    pub fn replay(mut self, recap: Recap) -> Result<Outcome> {
        let config = &self.eval.config;
        let scans = self.models.iter().map(|model| self.scan(model, &recap));
        let (mut scans, replays): (Vec<Scan>, Vec<Replay>) = scans.collect::<Result<_>>()?;
        let mut run = std::mem::take(&mut self.run);
        scans.append(&mut run.scans);
        run.scans = scans;
        let bench = self.bench.as_ref().filter(|_| recap.stop.is_none());
        let mut summary = self.scoring.score(&mut run, self.progress, |run| {
            assess::all(&self.verifiers, run, bench, self.progress)?;
            self.add_pool(run, &recap)
        })?;
        load::attach_cached(config, &mut self.dataset, self.progress);
        let baseline = Baseline::of(self.eval)?;
        baseline.iter().try_for_each(|baseline| baseline.compare(&self, &run, &mut summary))?;
        self.scoring.check_gates(config, &mut summary, self.progress);
        let own_keys = self.eval.keys_to_redact(&run.targets)?;
        Ok(Outcome {
            summary,
            run,
            alert_logs: self.alert_logs,
            models: self.models.into_iter().zip(replays).collect(),
            warnings: self.progress.warnings(),
            stop: recap.stop,
            baseline: baseline.and_then(|baseline| baseline.file()),
            own_keys,
        })
    }

    pub(super) fn scan(&self, model: &Model, recap: &Recap) -> Result<(Scan, Replay)> {
        let (coverage, (mut attempts, traces)): (_, (Vec<Attempt>, Vec<Trace>)) =
            self.drive(model, recap.cassette(model), |conversation| end(conversation, recap))?;
        if !recap.was_live {
            self.explain(model, &coverage)?;
        }
        let firsts = attempts.iter().zip(&traces).filter(|(attempt, _)| attempt.sample == 1);
        let outputs = firsts.map(|(_, trace)| trace.output).collect();

        let receipts = || traces.iter().flat_map(|trace| &trace.receipts);
        let versions: BTreeSet<&String> = receipts().flat_map(|receipt| &receipt.version).collect();
        let setup = model.setup(versions.into_iter().cloned().collect());

        let mut notes = Vec::new();
        if setup.prompt_names_weakness {
            let words = "Its prompt names each case's weakness, so it is told what to look for.";
            notes.push(NoteCode::PromptNamesWeakness.note(words));
        }
        if setup.versions.len() > 1 {
            let versions = setup.versions.join(", ");
            let words = format!("The model changed during the recording: {versions}.");
            notes.push(NoteCode::ModelChanged.note(words));
        }
        let mut caveats = self.hindrances(model, &attempts, &traces);
        let failures = model.prompt.note_of_failures(attempts.iter().map(|it| &*it.answer));
        caveats.extend(failures.map(|words| NoteCode::ExpressionFailed.note(words)));
        if coverage.visited.iter().any(|key| coverage.cassette.server(key) == Some(NOT_ISOLATED)) {
            let words = "It was not isolated (`isolate: false`), so it could have read the labels.";
            caveats.push(NoteCode::NotIsolated.note(words));
        }
        caveats.extend(model.notes_on_sealing(&coverage.cassette, &coverage.visited)?);
        for note in caveats {
            if note.code.needs_attention() {
                self.progress.warn(format!("{}: {}", model.name, note.text));
            }
            notes.push(note);
        }
        let usage = spend(model, receipts());
        assign_costs(
            model,
            attempts.iter_mut().zip(traces.iter().map(|trace| &trace.receipts[..])),
        );
        let is_yes_or_no =
            model.prompt.is_yes_or_no(attempts.iter().map(|attempt| &*attempt.answer));
        let scan = Scan {
            name: model.name.clone(),
            attempts,
            is_yes_or_no,
            setup: Some(setup),
            usage,
            notes,
            ..Scan::default()
        };
        Ok((scan, Replay { cassette: coverage.cassette, outputs }))
    }

    /// A note for each thing that kept a model from doing its best.
    fn hindrances(&self, model: &Model, attempts: &[Attempt], traces: &[Trace]) -> Vec<Note> {
        let mut targets: BTreeMap<&str, BTreeSet<usize>> = BTreeMap::new();
        for (attempt, trace) in attempts.iter().zip(traces) {
            if let Some(remark) = trace.remark {
                targets.entry(remark).or_default().insert(attempt.target);
            }
        }
        let notes = targets.iter().filter_map(|(remark, targets)| {
            let first = &self.run.targets[*targets.first()?];
            let some = count(targets.len(), first.noun());
            Some(format!("For {some} (such as {}), {remark}.", first.id))
        });
        notes.chain(effort_note(model)).map(|words| NoteCode::ModelHindered.note(words)).collect()
    }

    /// Says why recordings are missing, by the first of them that has a near one.
    pub(super) fn explain(&self, model: &Model, coverage: &Coverage) -> Result<()> {
        let pruned = self.missed_by_pruning(model, coverage)?;
        if let Some(why) = pruned.or_else(|| self.missed_by_default(model, coverage)) {
            self.progress.warn(why);
            return Ok(());
        }
        let Coverage { cassette, misses: lacking, .. } = coverage;
        let near = cassette.cases();
        let example = lacking.iter().find(|miss| near.contains(self.id(miss.target)));
        let Some(miss) = example.or(lacking.first()) else { return Ok(()) };
        let (target, question) =
            (&self.run.targets[miss.target], self.question(model, cassette, *miss)?);
        let why = cassette.explain_miss(&target.id, target.input(), &question)?;
        let (name, lacking) = (&model.name, count(lacking.len(), "recording"));
        self.progress.warn(format!(
            "{name} lacks {lacking}. For {} {}, {why}.",
            target.noun(),
            target.id
        ));
        Ok(())
    }
}

/// A conversation's answer, or the reason why it has none.
fn end(conversation: Conversation<'_>, recap: &Recap) -> (Attempt, Trace) {
    let receipts = conversation.receipts();
    let seen = conversation.model.is_agent().then(|| conversation.seen().cloned().collect());
    let (remark, output) = (conversation.remark(), conversation.output());
    let Conversation { target, sample, position, .. } = conversation;
    let answer = match position {
        Position::Ended(answer) => answer,
        Position::Awaits(key) => match recap.failed.get(&key) {
            Some(reason) => Answer::with_status(Status::Failed, reason),
            None => Answer::with_status(Status::Missing, ""),
        },
    };
    (Attempt { seen, ..Attempt::new(target, sample, answer) }, Trace { receipts, remark, output })
}

/// Says so if an agent's reasoning had to be turned down for it to be given functions.
fn effort_note(model: &Model) -> Option<String> {
    let is_unset = model.is_agent() && model.config.reasoning_effort.is_none();
    let descriptor = model.descriptor.as_ref().filter(|_| is_unset)?;
    let effort = descriptor.effort_for_functions(model.config.parts()?.1)?;
    Some(format!(
        "This API gives it functions only with `reasoning_effort: {effort}`, so that is how it is \
         asked. Through openai-responses it can reason as well."
    ))
}
