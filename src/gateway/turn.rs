//! Answering one request of an agent.

use std::sync::Mutex;

use axum::http::{HeaderMap, Method, header};

use super::log::{LogEntry, tally};
use super::run::{Ending, Gateway, Run, Setback};
use super::server::{Arrival, Responder};
use super::threads::Place;
use super::wire::screen::screen;
use super::wire::{AgentRequest, error_body, events, history};
use crate::cassette::Recording;
use crate::provider::chat::{Finish, Reply, Usage};
use crate::provider::json::{items, leave_out};
use crate::provider::{self, Bill, Fault, Forward, ProviderError, cut};
use crate::record::{Call, Failure};
use crate::sync::locked;
use crate::text::dollars;

/// After this many cut streams in a row the run fails. Each is billed, and agents try ten times.
const MOST_CUTS: u32 = 3;

struct Turn<'a> {
    run: &'a Run<'a>,
    request: AgentRequest,
    /// The request's body, as the provider gets it.
    sent: String,
    headers: HeaderMap,
    bound: f64,
    output: Mutex<Output>,
}

struct Output {
    responder: Responder,
    /// The part of a stream that the agent has not got. Its end waits here until it is recorded.
    held: Vec<u8>,
}

/// Answers a request from the cassette if it can, and else from the provider.
pub(super) async fn take(run: &Run<'_>, arrival: Arrival, mut responder: Responder) {
    if run.has_ended() {
        return;
    }
    let Gateway { upstream, recorder, .. } = run.gateway;
    let (mut request, mut place) = match admit(run, &arrival) {
        Ok(admitted) => admitted,
        Err(cause) => return refuse(run, &cause, &mut responder),
    };
    let turns = {
        let mut state = locked(&run.state);
        state.turns += 1;
        state.turns
    };
    if turns > upstream.max_turns {
        let words = format!("It was stopped after `max_turns`, {} turns.", upstream.max_turns);
        return run.end(Ending::Limit(words));
    }
    let recorded = match recorder.read(|cassette| cassette.recording(&place.key)) {
        Ok(recorded) => recorded,
        Err(error) => return run.end(Ending::Failure(error.into())),
    };
    if let Some(recording) = recorded {
        let sent = recording.gateway_turn().and_then(|turn| place.recorded_request(turn));
        let cost = log_turn(run, &request.model, &recording).and_then(|usage| usage.cost_usd);
        run.allowance.owe(0.0).settle(cost);
        let mut state = locked(&run.state);
        state.log.seconds += recording.latency_ms.unwrap_or(0) as f64 / 1000.0;
        state.threads.fill(place, sent.unwrap_or_default(), true);
        return respond(&request, &recording.reply, &mut responder);
    }

    place.restore_history(&mut request);
    let is_limited = run.allowance.is_limited() || recorder.account.budget.is_limited();
    let (sent, bound) = upstream.prepare(&mut request);
    let Some(bound) = bound.or((!is_limited).then_some(0.0)) else {
        take_back(run, place);
        return refuse(run, &format!("no price for {}", request.model), &mut responder);
    };
    let output = Mutex::new(Output { responder, held: Vec::new() });
    Turn { run, request, sent, headers: arrival.headers, bound, output }.ask(place).await;
}

/// Reads and screens a request, and finds its place. The error is why it is not passed on.
fn admit(run: &Run<'_>, arrival: &Arrival) -> Result<(AgentRequest, Place), String> {
    let Run { gateway: Gateway { upstream, relay, own_keys, .. }, state, .. } = run;
    // On the machine's own loopback, any program could call.
    if !upstream.is_sealed && !arrival.shows(&run.dummy_key) {
        return Err("a request without this run's {key}".to_owned());
    }
    let (method, path) = (&arrival.method, arrival.uri.path());
    let request = AgentRequest::parse(path, &own_keys.scrub_bytes(&arrival.body));
    let request = request.filter(|it| method == Method::POST && relay.speaks(it.protocol));
    let mut request = request.ok_or_else(|| format!("{method} {path}"))?;
    let (screening, is_own) = (screen(&mut request), request.model == upstream.model);
    // Some models search the web by themselves.
    let searches = ["search", ":online", "sonar"].iter().any(|mark| request.model.contains(mark));
    if let Some(cause) = screening.refused.or((searches && !is_own).then(|| request.model.clone()))
    {
        return Err(cause);
    }
    let mut state = locked(state);
    screening.removed.iter().for_each(|kind| tally(&mut state.log.removed, kind));
    let client = arrival.headers.get(header::USER_AGENT).and_then(|value| value.to_str().ok());
    state.log.client = state.log.client.take().or_else(|| name_and_version(client?));
    let place = state.threads.take(run.subject.key, &request, &screening.functions, is_own);
    Ok((request, place))
}

/// `codex_exec 0.177.4` of `codex_exec/0.177.4 (Debian; x86_64)`.
fn name_and_version(client: &str) -> Option<String> {
    let mut parts = client.split_whitespace().next()?.split('/');
    let (name, version) = (parts.next()?, parts.next()?);
    let is_version = version.starts_with(|c: char| c.is_ascii_digit()) && version.len() < 40;
    (is_version && name.len() < 40).then(|| format!("{name} {version}"))
}

fn refuse(run: &Run<'_>, cause: &str, responder: &mut Responder) {
    tally(&mut locked(&run.state).log.refused, cause);
    responder.refuse(&format!("vulneval's gateway does not pass this on: {cause}"));
}

/// Undoes a turn that got no reply, so that the agent's next try takes its place.
fn take_back(run: &Run<'_>, place: Place) {
    let mut state = locked(&run.state);
    state.threads.free(place);
    state.turns -= 1;
}

/// Enters an answered turn in the log, and returns its usage.
fn log_turn(run: &Run<'_>, model: &str, recording: &Recording) -> Option<Usage> {
    let usage = match Bill::of(&recording.reply) {
        Bill::Nothing => Some(Usage { cost_usd: Some(0.0), ..Usage::default() }),
        Bill::Stated(usage) => {
            Some(Usage { cost_usd: run.gateway.upstream.cost(model, &usage), ..usage })
        }
        Bill::Unknown => None,
    };
    let (mut state, is_own) = (locked(&run.state), model == run.gateway.upstream.model);
    let model = (!is_own).then(|| model.to_owned());
    state.log.turns.push(LogEntry { key: recording.key, model, usage });
    state.cuts = 0;
    if is_own {
        let content = provider::decode(&recording.reply);
        state.setback =
            (content.finish == Finish::Refused).then_some(Setback::Refusal(content.text));
    }
    usage
}

/// Sends a whole reply, in the form that the agent asked for.
fn respond(request: &AgentRequest, reply: &Reply, responder: &mut Responder) {
    match reply.status {
        200 if request.is_streamed => responder.stream(events::of(reply)),
        status if reply.body.is_object() => responder.json(status, &reply.body),
        status => responder.json(status, &error_body(&provider::decode(reply).text)),
    }
}

impl Turn<'_> {
    async fn ask(mut self, place: Place) {
        let Run { gateway: Gateway { upstream, recorder, .. }, subject, state, .. } = self.run;
        let has_begun = !locked(state).log.turns.is_empty();
        let mut ticket = recorder.account.budget.ticket(has_begun);
        let success = match recorder.ask(&self, &mut ticket).await {
            Ok(success) => success,
            Err(failure) => {
                take_back(self.run, place);
                return self.fail(failure);
            }
        };

        let mut reply = success.reply;
        // Responses repeats these from the request.
        leave_out(&mut reply.body, |name| name == "instructions" || name == "tools");
        // These name the machine and the session, or may hold a secret.
        let is_private = |name: &str| name.ends_with("metadata") || upstream.adds_field(name);
        leave_out(&mut self.request.body, is_private);
        let AgentRequest { model, body, .. } = &self.request;
        let turn = place.describe(subject.question, body);
        let mut recording =
            Recording::of_gateway_turn(subject.case, subject.question, subject.server, turn, reply);
        recording.latency_ms = Some(success.latency_ms);
        if let Err(error) = recorder.store(recording.clone()) {
            return self.run.end(Ending::Failure(error.into()));
        }
        log_turn(self.run, model, &recording);
        locked(state).threads.fill(place, self.request.body.take(), false);

        let Output { responder, held } = &mut *locked(&self.output);
        match responder.is_streaming() {
            true => responder.stream(std::mem::take(held)),
            false => respond(&self.request, &recording.reply, responder),
        }
    }

    /// An error that costs nothing goes to the agent, which may do without the request or change it.
    fn fail(&self, failure: Failure) {
        let Failure::Provider(error) = failure else {
            return self.run.end(Ending::Failure(failure));
        };
        let responder = &mut locked(&self.output).responder;
        let mut state = locked(&self.run.state);
        state.cuts += u32::from(responder.is_streaming());
        let may_go_on = match responder.is_streaming() {
            true => state.cuts < MOST_CUTS,
            false => *error.bill == Bill::Nothing,
        };
        if !may_go_on {
            drop(state);
            return self.run.end(Ending::Failure(Failure::Provider(error)));
        }
        responder.refuse(&error.message);
        if self.request.model == self.run.gateway.upstream.model {
            state.setback = Some(Setback::Error(error));
        }
    }

    /// Ends a run that has no room for this request under its `max_cost`.
    fn run_out(&self) -> ProviderError {
        let (limit, bound) = (self.run.gateway.upstream.max_cost.unwrap_or_default(), self.bound);
        let (limit, bound) = (dollars(limit), dollars(bound));
        if locked(&self.run.state).log.turns.is_empty() {
            return ProviderError::stop_run(format!(
                "its first request could cost {bound}, and `max_cost` is {limit}; raise that, or \
                 lower `max_tokens`"
            ));
        }
        let words = format!("It was stopped at `max_cost`, {limit}.");
        self.run.end(Ending::Limit(words.clone()));
        ProviderError::fail_case(words).billed(Bill::Nothing)
    }

    /// Ends the run if the server's count of tokens shows that it cut the request.
    fn end_if_cut(&self, reply: Reply) -> Result<Reply, ProviderError> {
        // An agent may ask Anthropic to drop old results.
        if !items(&reply.body["context_management"]["applied_edits"]).is_empty() {
            return Ok(reply);
        }
        let sayings = history::of_request(&self.request.body);
        let texts = sayings.iter().filter(|(who, _)| !who.is_model()).map(|(_, text)| &**text);
        let Some(error) = cut::of_texts(texts, &[], &reply) else { return Ok(reply) };
        self.run.end(Ending::Failure(Failure::Provider(error.clone())));
        Err(error)
    }
}

impl Call for Turn<'_> {
    fn bound(&self) -> f64 {
        self.bound
    }

    fn later(&self) -> f64 {
        0.0
    }

    fn price(&self, usage: &Usage) -> Option<f64> {
        self.run.gateway.upstream.cost(&self.request.model, usage)
    }

    async fn attempt(&self) -> Result<Reply, ProviderError> {
        let AgentRequest { protocol, ref model, is_streamed, .. } = self.request;
        let hold = self.run.allowance.ticket(true).hold(self.bound, 0.0).await;
        let hold = hold.ok_or_else(|| self.run_out())?;
        let is_own = *model == self.run.gateway.upstream.model;
        let (headers, body) = (&self.headers, &self.sent);
        let forward = Forward { protocol, model, is_own, is_streamed, headers, body };
        locked(&self.output).held.clear();
        let pass_on = |bytes: &[u8], is_midway: bool| {
            let Output { responder, held } = &mut *locked(&self.output);
            held.extend_from_slice(bytes);
            if is_midway && is_streamed {
                responder.stream(std::mem::take(held));
            }
        };
        let result = self.run.gateway.relay.send(forward, &pass_on).await;
        hold.settle(Bill::of_attempt(&result).cost(|usage| self.price(usage)));
        let is_streaming = locked(&self.output).responder.is_streaming();
        match result {
            Ok(reply) => self.end_if_cut(reply),
            // The agent has seen part of this reply, so only the agent can try again.
            Err(error) if is_streaming && error.fault != Fault::StopRun => {
                Err(ProviderError { fault: Fault::FailCase, ..error })
            }
            Err(error) => Err(error),
        }
    }
}
