//! Asking a model once: descriptors, wire formats, and what to do about each kind of failure.
//!
//! A [`Descriptor`] from the [`Catalog`] connects to an [`Endpoint`], whose [`Provider`] turns a
//! [`Request`] into a [`Reply`] or a [`ProviderError`]. Either has a [`Bill`], which a [`Price`]
//! turns into dollars. Retries, pacing, budgets and recording wrap the provider from outside,
//! so that every provider gets them.

mod batch;
mod catalog;
pub(crate) mod chat;
mod classify;
mod command;
mod connect;
pub(crate) mod cut;
mod descriptor;
mod env;
mod error_body;
mod fit;
mod http;
pub(crate) mod json;
mod price;
mod protocol;
pub(crate) mod secrets;
#[cfg(test)]
mod tests;
mod window;
pub(crate) mod workspace;

use std::fmt::{self, Display};
use std::time::Duration;

use async_trait::async_trait;

pub(crate) use self::batch::{BatchApi, BatchEnd, BatchState};
pub(crate) use self::catalog::Catalog;
pub(crate) use self::connect::{Connection, Endpoint};
pub(crate) use self::descriptor::Descriptor;
pub(crate) use self::env::Env;
pub(crate) use self::fit::ModelSettings;
pub(crate) use self::http::{Forward, Relay};
pub(crate) use self::price::{Occasion, Price, Terms};
pub(crate) use self::protocol::{Bill, decode, stream};
use crate::disk::files::MIB;
use crate::provider::chat::{Reply, Request};

/// The most bytes that one reply may have.
const REPLY_LIMIT: usize = 16 * MIB as usize;

/// Anything that can answer a [`Request`]: a model's API, an agent or a scanner.
#[async_trait]
pub trait Provider: Send + Sync {
    /// Makes one attempt. A reply is recorded and never asked for again, so a refusal that will
    /// stand is a reply ([`Reply::refused`]) and not an error.
    async fn ask(&self, request: &Request) -> Result<Reply, ProviderError>;
}

/// Why an attempt brought no reply, and what the run should do about it.
#[derive(Debug, Clone)]
pub struct ProviderError {
    pub(crate) fault: Fault,
    pub(crate) message: String,
    pub(crate) bill: Box<Bill>,
}

/// What to do after a failed attempt. A duration is the wait that the provider asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fault {
    RateLimited(Option<Duration>),
    Transient(Option<Duration>),
    /// Could not connect: nothing was sent.
    Unreachable,
    /// The connection broke after sending: it may have been billed.
    Cut,
    /// No reply in time. It may have been billed, and another try may well take as long.
    TimedOut,
    FailCase,
    StopRun,
}

impl ProviderError {
    pub(crate) fn new(fault: Fault, message: impl Display) -> Self {
        let bill = match fault {
            Fault::RateLimited(_) | Fault::Unreachable | Fault::StopRun => Bill::Nothing,
            Fault::Transient(_) | Fault::Cut | Fault::TimedOut | Fault::FailCase => Bill::Unknown,
        };
        Self { fault, message: message.to_string(), bill: Box::new(bill) }
    }

    /// The same error, where more is known of its cost than its fault tells.
    pub(crate) fn billed(self, bill: Bill) -> Self {
        Self { bill: Box::new(bill), ..self }
    }

    /// A passing fault: try again, no sooner than `after` if that is given.
    pub fn retry(message: impl Display, after: Option<Duration>) -> Self {
        Self::new(Fault::Transient(after), message)
    }

    /// Too many requests: slow the whole model down and try again.
    pub fn rate_limited(message: impl Display, after: Option<Duration>) -> Self {
        Self::new(Fault::RateLimited(after), message)
    }

    /// Give up on this case for now. Nothing is recorded, so the next run asks again.
    pub fn fail_case(message: impl Display) -> Self {
        Self::new(Fault::FailCase, message)
    }

    /// No other case would fare better, as when the key is refused.
    pub fn stop_run(message: impl Display) -> Self {
        Self::new(Fault::StopRun, message)
    }
}

impl Display for ProviderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ProviderError {}
