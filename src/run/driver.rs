//! Stepping a model's strategy through its cassette.
//!
//! A [`Conversation`] goes as far as the recordings reach. A replay scores the answers that it
//! arrives at, recording fills its [`Miss`]es, `--dry-run` counts them, and `prune` keeps the keys
//! that were visited.

use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::Plan;
use super::model::Model;
use crate::case::{Answer, Input, Place, SourceTree, Status, Target, Tree};
use crate::cassette::{Cassette, Key, Question};
use crate::error::{Error, Result};
use crate::gateway::Log;
use crate::provider::chat::{Content, FollowUp, Message, Reply, Turn};
use crate::provider::{self, cut};
use crate::strategy::Step;

/// How many conversations are stepped on all cores at a time. A limit saves memory, because each
/// group's results are held twice while they are gathered.
const AT_ONCE: usize = 4096;

/// One model's requests and replies about one sample of one input.
pub(super) struct Conversation<'a> {
    pub model: &'a Model,
    targets: &'a [Target],
    /// Index into `targets`.
    pub target: usize,
    pub sample: u32,
    /// One of each for every recorded request so far.
    pub keys: Vec<Key>,
    pub turns: Vec<Turn>,
    pub contents: Vec<Content>,
    /// The places in the code that each follow-up shows.
    pub shown: Vec<Vec<Place>>,
    pub position: Position,
    /// What the gateway saw, if this is a recorded run behind it.
    pub log: Option<Log>,
    /// The first question's messages, once they have been needed.
    opening: Option<Vec<Message>>,
    /// A copy of the input's files that another thread can take along.
    files: Option<Arc<Tree>>,
}

pub(super) enum Position {
    /// The reply to the request with this key comes next.
    Awaits(Key),
    Ended(Answer),
}

/// A request that has no recording.
#[derive(Debug, Clone, Copy)]
pub(super) struct Miss {
    pub target: usize,
    pub sample: u32,
    pub key: Key,
}

/// How far a model's cassette takes its conversations.
pub(super) struct Coverage {
    pub cassette: Cassette,
    /// The key of each recording that was used, once for each use.
    pub visited: Vec<Key>,
    /// Each key is here once.
    pub misses: Vec<Miss>,
}

impl<'a> Conversation<'a> {
    /// Starts from the first question, and goes as far as the cassette takes it.
    pub fn resume(
        model: &'a Model,
        cassette: &Cassette,
        targets: &'a [Target],
        target: usize,
        sample: u32,
    ) -> Result<Self> {
        let mut conversation = Self::open(model, targets, target, sample)?;
        while let Position::Awaits(key) = conversation.position
            && let Some(reply) = cassette.reply(&key)?
        {
            let log = model.upstream.as_ref().and_then(|_| Log::of(&reply));
            conversation.log = log.map(|log| log.with_terms(cassette)).transpose()?;
            conversation.contents.push(provider::decode(&reply));
            conversation.step(key, reply, None)?;
        }
        Ok(conversation)
    }

    /// Stands before the first question.
    pub fn open(
        model: &'a Model,
        targets: &'a [Target],
        target: usize,
        sample: u32,
    ) -> Result<Self> {
        let position = match model.first_keys[target].get(sample as usize - 1) {
            Some(key) => Position::Awaits(*key),
            None => match model.step(&targets[target], &[])? {
                Step::Done(answer) => Position::Ended(answer),
                _ => unreachable!("every first question has a key"),
            },
        };
        let (keys, turns, contents, shown, log, opening, files) = Default::default();
        Ok(Self {
            model,
            targets,
            target,
            sample,
            keys,
            turns,
            contents,
            shown,
            position,
            log,
            opening,
            files,
        })
    }

    /// The places in the code that the model has been shown, in requests that it read.
    pub fn seen(&self) -> impl Iterator<Item = &Place> {
        let with_next_turn = self.shown.iter().zip(self.turns.iter().skip(1));
        with_next_turn.filter(|(_, next)| next.reply.status == 200).flat_map(|(places, _)| places)
    }

    /// Steps on from the reply to `key`, while recording. An agent's functions run on another
    /// thread, since a costly search would keep every other reply from being stored.
    pub async fn receive(&mut self, key: Key, reply: Reply) -> Result<()> {
        let content = provider::decode(&reply);
        let is_calling = self.model.is_agent() && !content.calls.is_empty();
        let tree = self.targets[self.target].input().tree().filter(|_| is_calling);
        self.contents.push(content);
        let Some(tree) = tree else { return self.step(key, reply, None) };
        let tree = self.files.get_or_insert_with(|| Arc::new(tree.clone())).clone();
        let (strategy, contents) = (self.model.strategy.clone(), self.contents.clone());
        let step = tokio::task::spawn_blocking(move || {
            let files = SourceTree { tree: &tree, columns: &Default::default() };
            strategy.next(Input::Project(files), &contents)
        });
        // The functions need only the files. Any other step needs the whole input.
        let step = step.await.map_err(Error::stopped)?.ok();
        self.step(key, reply, step.filter(|step| matches!(step, Step::Continue(..))))
    }

    /// Takes the step after the last of `contents`, unless it is `known` already.
    fn step(&mut self, key: Key, reply: Reply, known: Option<Step>) -> Result<()> {
        let step = match (self.cut(&reply)?, known) {
            (Some(how), _) => Step::Done(Answer::with_status(Status::Failed, &how)),
            (None, Some(step)) => step,
            (None, None) => self.model.step(&self.targets[self.target], &self.contents)?,
        };
        let mut turn = Turn { reply, follow_up: FollowUp::default() };
        self.position = match step {
            Step::Done(answer) => Position::Ended(answer),
            Step::Continue(follow_up, places) => {
                turn.follow_up = follow_up;
                self.shown.push(places);
                Position::Awaits(key.after(&turn))
            }
            Step::Ask(_) => unreachable!("a conversation is opened once"),
        };
        self.keys.push(key);
        self.turns.push(turn);
        Ok(())
    }

    /// Whether the server cut the prompt of this reply. Earlier releases recorded such replies.
    fn cut(&mut self, reply: &Reply) -> Result<Option<String>> {
        // Rendering every prompt again would slow a replay, so the code alone is tried first.
        let is_whole = match self.targets[self.target].input() {
            Input::File(file) => {
                cut::of_texts([file.source, file.context].into_iter(), &[], reply).is_none()
            }
            _ => cut::counted_tokens(reply).is_none(),
        };
        if is_whole {
            return Ok(None);
        }
        if self.opening.is_none() {
            self.opening = Some(self.question()?.request.messages);
        }
        let opening = self.opening.iter().flatten().map(|message| &*message.content);
        Ok(cut::of_texts(opening, &self.turns, reply).map(|error| error.message))
    }

    pub fn miss(&self) -> Option<Miss> {
        let Position::Awaits(key) = self.position else { return None };
        Some(Miss { target: self.target, sample: self.sample, key })
    }

    /// The question that the conversation awaits the reply to.
    pub fn question(&self) -> Result<Question> {
        let first = self.model.first_question(&self.targets[self.target], self.sample)?;
        let mut question = first.expect("a conversation that awaits a reply began with a question");
        question.request.turns = self.turns.clone();
        Ok(question)
    }
}

impl Plan<'_> {
    /// The question that a miss stands for.
    pub(super) fn question(
        &self,
        model: &Model,
        cassette: &Cassette,
        miss: Miss,
    ) -> Result<Question> {
        let Miss { target, sample, .. } = miss;
        Conversation::resume(model, cassette, &self.run.targets, target, sample)?.question()
    }

    /// Takes all of a model's conversations through its cassette, which may be indexed in part
    /// already. `keep` takes what the caller needs from each, in the order of targets and samples.
    pub(super) fn drive<T: Send, Kept: Default + Extend<T>>(
        &self,
        model: &Model,
        mut cassette: Cassette,
        keep: impl Fn(Conversation<'_>) -> T + Sync,
    ) -> Result<(Coverage, Kept)> {
        loop {
            self.progress.warn_all(cassette.refresh()?);
            let walked = self.walk(model, &cassette, &keep);
            // Another process may have pruned the cassette meanwhile, which moves its lines.
            if !cassette.is_stale() {
                let (visited, misses, kept) = walked?;
                return Ok((Coverage { cassette, visited, misses }, kept));
            }
        }
    }

    fn walk<T: Send, Kept: Default + Extend<T>>(
        &self,
        model: &Model,
        cassette: &Cassette,
        keep: impl Fn(Conversation<'_>) -> T + Sync,
    ) -> Result<(Vec<Key>, Vec<Miss>, Kept)> {
        let samples = self.eval.config.samples as usize;
        let step = |index: usize| {
            let (target, sample) = (index / samples, (index % samples) as u32 + 1);
            let conversation =
                Conversation::resume(model, cassette, &self.run.targets, target, sample)?;
            Ok((conversation.keys.clone(), conversation.miss(), keep(conversation)))
        };
        let (mut visited, mut misses, mut kept): (Vec<Key>, Vec<Miss>, Kept) = Default::default();
        let all = model.first_keys.len() * samples;
        for start in (0..all).step_by(AT_ONCE) {
            let some = (start..all.min(start + AT_ONCE)).into_par_iter();
            for (keys, miss, own) in some.map(step).collect::<Result<Vec<_>>>()? {
                visited.extend(keys);
                misses.extend(miss);
                kept.extend([own]);
            }
        }
        if !misses.is_empty() {
            let lacking = misses.iter().map(|miss| self.id(miss.target)).collect();
            let first_keys = self.models.iter().flat_map(|model| model.first_keys.iter().flatten());
            cassette.rule_out_damage(&lacking, &first_keys.chain(&visited).copied().collect())?;
        }
        let mut seen = HashSet::new();
        misses.retain(|miss| seen.insert(miss.key));
        Ok((visited, misses, kept))
    }
}
