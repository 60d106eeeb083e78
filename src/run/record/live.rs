//! Carrying many conversations at once to their ends, and appending each reply as it arrives.

use std::convert::Infallible;
use std::sync::{Mutex, Once};
use std::time::Duration;

use futures_util::{FutureExt, StreamExt, stream};

use super::session::Session;
use crate::cassette::lock::Lock;
use crate::cassette::pending::PendingBatch;
use crate::cassette::{Cassette, Question, Recording};
use crate::error::{Error, Result};
use crate::exec::time::within;
use crate::gateway::{Gateway, Subject, Upstream};
use crate::progress::Bar;
use crate::provider::chat::{Reply, Request, Usage};
use crate::provider::cut::unless_cut;
use crate::provider::{self, Bill, Fault, ProviderError};
use crate::record::{Call, Failure, Limits, Recorder, Stop, Ticket};
use crate::run::driver::{Conversation, Coverage, Miss};
use crate::run::model::run_key;
use crate::strategy::agent::DEFAULT_MAX_TURNS;
use crate::sync::locked;
use crate::text::{count, one_line, shorten};

struct Live<'a> {
    session: &'a Session<'a>,
    recorder: Recorder,
    concurrency: usize,
    /// What the dearest turn cost, among the conversations that have ended.
    dearest_turn: Mutex<Option<f64>>,
    refusal_notice: Once,
    bar: Bar<'a>,
}

pub(super) async fn record(
    session: &Session<'_>,
    coverage: Coverage,
    concurrency: usize,
) -> Result<()> {
    let Session { plan, model, shared, account, .. } = session;
    let Coverage { cassette, visited, misses, .. } = coverage;
    let server = model.upstream.as_ref().map(|upstream| &upstream.descriptor);
    let after_timeout =
        server.or(model.descriptor.as_ref()).and_then(|d| d.retries_after_timeout());
    let (retries, retries_after_timeout) = (plan.eval.config.retries, after_timeout.unwrap_or(2));
    let limits = Limits { concurrency, retries, retries_after_timeout };
    let recorder = Recorder::open(account.clone(), cassette, limits, !visited.is_empty());
    let Some(recorder) = recorder.await? else { return Ok(()) };
    let pending = PendingBatch::keys(&model.folder)?;
    let (waiting, mut misses): (Vec<Miss>, Vec<Miss>) =
        misses.iter().partition(|miss| pending.contains(&miss.key));
    if !waiting.is_empty() {
        let (name, waiting) = (&model.name, count(waiting.len(), "request"));
        plan.progress
            .warn(format!("{name} has {waiting} in a batch; --record --batch collects them"));
    }

    let live = Live {
        session,
        recorder,
        concurrency,
        dearest_turn: Mutex::default(),
        refusal_notice: Once::new(),
        bar: plan.progress.bar(&model.name, misses.len()),
    };
    misses.sort_by_key(|miss| !live.is_resumed(miss));
    let mut failed = live.pass(misses).await;
    let unlucky = failed.extract_if(.., |(_, error)| live.recorder.was_unlucky(error));
    let unlucky = unlucky.map(|(miss, _)| miss).collect();
    failed.extend(live.pass(unlucky).await);
    for (miss, error) in failed {
        session.fail(miss.key, plan.id(miss.target), &error.message);
    }
    shared.hand_over(model, live.recorder.close()?);
    Ok(())
}

impl Live<'_> {
    /// Returns the misses that failed.
    async fn pass(&self, misses: Vec<Miss>) -> Vec<(Miss, ProviderError)> {
        let failures =
            stream::iter(misses).map(|miss| self.attend(miss)).buffer_unordered(self.concurrency);
        let failures = failures.filter_map(std::future::ready).collect::<Vec<_>>();
        let mut failures = tokio::select! {
            failures = failures => failures,
            never = self.show_spending() => match never {},
        };
        failures.sort_by_key(|(miss, _)| (miss.target, miss.sample));
        failures
    }

    /// Updates the spend each second, because an agent's conversation may take long to end.
    async fn show_spending(&self) -> Infallible {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            self.bar.show(self.session.account.so_far());
        }
    }

    /// Finishes one conversation. Returns where it stands if the provider failed it.
    async fn attend(&self, mut miss: Miss) -> Option<(Miss, ProviderError)> {
        let account = &self.session.account;
        match self.finish(&mut miss).await {
            Ok(()) => self.bar.advance(account.so_far()),
            Err(Failure::Stopped) => {}
            Err(Failure::Provider(error)) => {
                self.recorder.give_up(&error);
                return Some((miss, error));
            }
            Err(Failure::Own(error)) => account.abort(error),
        }
        None
    }

    /// Takes a conversation from its start to its end, asking only for what is not recorded. On an
    /// error, `miss` is where it stands.
    async fn finish(&self, miss: &mut Miss) -> Result<(), Failure> {
        let Session { plan, model, shared, account, .. } = self.session;
        let (Miss { target, sample, .. }, is_resumed) = (*miss, self.is_resumed(miss));
        if shared.budget.reached().is_some() && !self.session.is_free() && !is_resumed {
            return Err(Failure::Stopped);
        }
        let first_key = model.first_keys[target][sample as usize - 1];
        let claim = account.acquire(|folder| Lock::claim(folder, &first_key)).await?;
        let claim = claim.ok_or(Failure::Stopped)?;
        let mut conversation = Conversation::open(model, &plan.run.targets, target, sample)?;
        let (mut ticket, mut dearest) = (None, None);

        while let Some(next) = conversation.miss() {
            *miss = next;
            let recorded = |cassette: &Cassette| cassette.reply(&next.key);
            let expected = |cassette: &Cassette| recorded(cassette)?.ok_or_else(|| self.vanished());
            let reply = match self.recorder.read(recorded)? {
                Some(reply) => reply,
                // To begin again would be to pay again.
                None if is_resumed && next.key == first_key => self.recorder.read(expected)?,
                None if let Some(upstream) = &model.upstream => {
                    self.run_behind_gateway(upstream, next, conversation.question()?).await?;
                    self.recorder.read(expected)?
                }
                None => {
                    let ticket =
                        ticket.get_or_insert_with(|| shared.budget.ticket(next.key != first_key));
                    let usd = self.ask(next, conversation.question()?, ticket).await?;
                    dearest = Some(usd.max(dearest.unwrap_or(0.0)));
                    // It is read back, so that the next step is the one that a replay takes.
                    self.recorder.read(expected)?
                }
            };
            conversation.receive(next.key, reply).await?;
        }
        claim.settle();
        let mut known = locked(&self.dearest_turn);
        *known = known.iter().copied().chain(dearest).reduce(f64::max);
        Ok(())
    }

    /// Records the reply to a question, and returns what it cost.
    async fn ask(
        &self,
        miss: Miss,
        question: Question,
        ticket: &mut Ticket,
    ) -> Result<f64, Failure> {
        let Session { plan, shared, endpoint, .. } = self.session;
        let call = Turn { live: self, request: self.session.request(miss.target, &question) };
        let success = self.recorder.ask(&call, ticket).await?;
        let reply = Reply { output: call.request.output, ..success.reply };
        self.tell_first_refusal(miss, &reply);
        let mut recording = Recording::new(plan.id(miss.target), question, &endpoint.server, reply);
        recording.latency_ms = Some(success.latency_ms);
        self.recorder.store(recording.without(&shared.own_keys))?;
        Ok(success.usd)
    }

    /// Records what an agent's program prints. The gateway pays for its turns and records those.
    async fn run_behind_gateway(
        &self,
        upstream: &Upstream,
        miss: Miss,
        question: Question,
    ) -> Result<(), Failure> {
        let Session { plan, shared, endpoint, .. } = self.session;
        let (case, server, own_keys) = (plan.id(miss.target), &endpoint.server, &shared.own_keys);
        let mut request = self.session.request(miss.target, &question);
        // These are for the provider, and may hold a secret.
        request.extra.clear();
        let output = request.output;
        let gateway =
            Gateway { upstream, relay: &endpoint.relay, recorder: &self.recorder, own_keys };
        let subject = Subject { key: run_key(&question), case, question: &question, server };
        let reply = gateway.run(subject, &*endpoint.provider, request).boxed().await;
        if let Err(Failure::Provider(error)) = &reply
            && error.fault == Fault::StopRun
        {
            self.session.account.abort(error);
        }
        let recording = Recording::new(case, question, server, Reply { output, ..reply? });
        Ok(self.recorder.store(recording.without(own_keys))?)
    }

    fn is_resumed(&self, miss: &Miss) -> bool {
        self.session.model.first_keys[miss.target][miss.sample as usize - 1] != miss.key
    }

    fn vanished(&self) -> Error {
        let folder = self.session.model.folder.display();
        Error::stopped(format!(
            "recordings have vanished from {folder}; restore them and run again"
        ))
    }

    /// A case that the provider turns down counts against the model, so the user should know why.
    fn tell_first_refusal(&self, miss: Miss, reply: &Reply) {
        let Session { plan, model, .. } = self.session;
        if reply.status != 200 {
            self.refusal_notice.call_once(|| {
                let words = one_line(&shorten(&provider::decode(reply).text, 300));
                let (name, case) = (&model.name, plan.id(miss.target));
                plan.progress
                    .say(&format!("{name}: the provider turned down case {case}: \"{words}\""));
            });
        }
    }
}

/// One request of a conversation.
struct Turn<'a> {
    live: &'a Live<'a>,
    request: Request,
}

impl Call for Turn<'_> {
    fn bound(&self) -> f64 {
        self.live.session.worst_case(&self.request, 0)
    }

    /// A guess at what the conversation's later turns will cost. It only decides how many are open
    /// at once under `--max-cost`; the limit itself rests on each request's own bound.
    fn later(&self) -> f64 {
        /// By how much a turn is taken to lengthen the next request, until one has been seen.
        const GROWTH_TOKENS: u64 = 8000;
        let (session, dearest) = (self.live.session, *locked(&self.live.dearest_turn));
        // The others wait until the first run has shown what one costs.
        if session.is_unbounded() && dearest.is_none() {
            return f64::INFINITY;
        }
        if !session.model.is_agent() || !session.shared.budget.is_limited() {
            return 0.0;
        }
        let most = u64::from(session.model.config.max_turns.unwrap_or(DEFAULT_MAX_TURNS));
        let left = most.saturating_sub(self.request.turns.len() as u64 + 1);
        let each = session.worst_case(&self.request, GROWTH_TOKENS * left / 2);
        let in_full = each * left as f64;
        // Whatever turns really cost, each must find room for its bound.
        dearest.map_or(in_full, |usd| in_full.min(2.0 * usd * left as f64 + each))
    }

    fn price(&self, usage: &Usage) -> Option<f64> {
        self.live.session.model.cost(Some(usage), false)
    }

    async fn attempt(&self) -> Result<Reply, ProviderError> {
        let session @ Session { model, endpoint, shared, timeout, .. } = self.live.session;
        let reply = endpoint.provider.ask(&self.request);
        // The built-in providers keep to the time-out themselves, and have more to say about it.
        let result = match model.descriptor {
            Some(_) => reply.await,
            None => (within(*timeout, reply).await)
                .unwrap_or_else(|| Err(ProviderError::new(Fault::TimedOut, "timed out"))),
        };
        let bill = Bill::of_attempt(&result);
        if bill == Bill::Unknown && session.is_unbounded() && shared.budget.is_limited() {
            shared.halt.stop(Stop::Budget(format!(
                "a run of {} did not say what it cost, so --max-cost cannot be kept; set \
                 `max_cost` in providers/{}.yaml",
                model.name, model.provider
            )));
        }
        unless_cut(&self.request, result?)
    }
}
