//! The gateway between an agent's program and its model's provider.
//!
//! The agent has no key, and reaches nothing else. [`Gateway::run`] opens a [`server`] for one run
//! of the agent, which a sandbox reaches through a bridge. Each request is a [`turn`]: it is
//! screened (see [`wire`]), given its place among the run's [`threads`], and then answered from the
//! cassette or through the [`Recorder`]. The run's reply carries a [`Log`] of what happened.

mod log;
mod run;
mod server;
mod threads;
mod turn;
mod upstream;
mod wire;

use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};

pub(crate) use self::log::Log;
use self::run::Run;
pub(crate) use self::run::{Gateway, Subject};
use self::server::Server;
pub(crate) use self::upstream::{DEFAULT_MAX_TURNS, Upstream};
pub(crate) use self::wire::Settings;
pub(crate) use self::wire::history::Speaker;
use crate::error::Error;
use crate::provider::Provider;
use crate::provider::chat::{Door, Reply, Request};
use crate::record::Failure;

/// How many requests of one run are worked on at once. Any more wait.
const AT_ONCE: usize = 32;

impl Gateway<'_> {
    /// Serves one run of an agent, and gives the reply to record for it.
    pub async fn run(
        self,
        subject: Subject<'_>,
        agent: &dyn Provider,
        mut request: Request,
    ) -> Result<Reply, Failure> {
        let Self { upstream, recorder, .. } = self;
        let server = Server::open(upstream.is_sealed).await;
        let Server { address, scratch, mut requests, serving } =
            server.map_err(|cause| Error::stopped(format!("cannot open the gateway: {cause}")))?;
        let run = Run::new(self, subject)?;
        request.door = Some(Box::new(Door {
            address,
            socket: scratch.as_ref().map(|scratch| scratch.path().join(Server::SOCKET)),
            key: run.dummy_key.clone(),
            provider: upstream.descriptor.name.clone(),
            model: upstream.model.clone(),
        }));

        let working = async {
            // To drop the program's future is to kill it.
            tokio::select! {
                reply = recorder.account.halt.unless_stopped(agent.ask(&request)) => reply,
                () = run.until_ended() => None,
                _ = serving => None,
            }
        };
        let (mut working, mut turns) = (working.boxed(), FuturesUnordered::new());
        let reply = loop {
            tokio::select! {
                reply = &mut working => break reply,
                Some((arrival, responder)) = requests.recv(), if turns.len() < AT_ONCE => {
                    turns.push(turn::take(&run, arrival, responder).boxed());
                }
                Some(()) = turns.next() => {}
            }
        };
        // Requests in flight are paid for, so they are recorded even after the agent has gone.
        while turns.next().await.is_some() {}
        drop((working, turns));
        run.conclude(reply)
    }
}
