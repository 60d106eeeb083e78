//! The wire calls of the vendors' batch APIs. When to make them is the run's business.

mod anthropic;
mod openai;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use reqwest::{RequestBuilder, Url};
use serde_json::Value;

use super::classify::{self, Class, Head};
use super::http::{Http, Result};
use super::json::string;
use super::{Bill, Fault, ProviderError, REPLY_LIMIT};
use crate::provider::chat::{Protocol, Reply, Request};

/// Whole batches take longer to send and fetch than the one reply that `timeout` is meant for.
const TRANSFER_TIMEOUT: Duration = Duration::from_secs(3600);
const RESULTS_LIMIT: usize = 2 << 30;
/// How far the vendor's clock may be behind ours.
const CLOCK_SKEW_SECONDS: i64 = 300;

/// A vendor's batch API. Each call is one attempt.
#[async_trait]
pub(crate) trait BatchApi: Send + Sync {
    fn limits(&self) -> BatchLimits;

    /// One encoded item. Its length counts towards [`BatchLimits::bytes`].
    fn line(&self, custom_id: &str, request: &Request) -> String;

    /// Creates a batch and returns its id. After [`Fault::Cut`] the batch may exist, so `find`
    /// must come before another try; after any other fault it does not. The error's bill is
    /// [`Bill::Nothing`] where the server itself ended the call, and so is creating nothing more.
    async fn submit(&self, intent: &str, lines: &[String]) -> Result<String>;

    /// The ids of the batches that may be the one whose creation reply was lost, newest first.
    async fn find(&self, intent: &str, count: usize, since: Timestamp) -> Result<Vec<String>>;

    async fn poll(&self, id: &str) -> Result<BatchState>;
}

/// The most that one batch may hold. `bytes` leaves room for what goes around the lines.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct BatchLimits {
    pub requests: usize,
    pub bytes: usize,
}

#[derive(Debug)]
pub(crate) enum BatchState {
    Running { done: usize },
    Ended(BatchEnd),
}

/// By `custom_id`, in any order. A request that was never run may be absent.
type Results = Vec<(String, Result<Reply>)>;

/// What a batch that has ended holds so far.
#[derive(Debug)]
pub(crate) struct BatchEnd {
    pub results: Results,
    /// How many results the vendor counts but has not handed over; `None` if it gives no counts.
    pub lacking: Option<usize>,
    /// Why the batch failed or expired.
    pub problem: Option<String>,
    /// Whether it failed because it holds more tokens than the account may queue.
    pub is_too_large: bool,
}

pub(super) fn over(http: Arc<Http>) -> Arc<dyn BatchApi> {
    match http.descriptor.wire() {
        Protocol::Anthropic => Arc::new(anthropic::AnthropicBatches(http)),
        _ => Arc::new(openai::OpenaiBatches(http)),
    }
}

impl Http {
    /// A call that manages batches, whose failure is never about one case.
    async fn call(&self, request: RequestBuilder, limit: usize) -> Result<(Head, Vec<u8>)> {
        let (head, bytes) = self.send(request, limit).await?;
        if head.is_success() {
            return Ok((head, bytes));
        }
        let body = self.parse(&head, &bytes)?;
        let class = classify::classify(head.status, &head, &body, 0);
        let mut error =
            self.error(if class == Class::Model { Class::Unknown } else { class }, &head, &body);
        if class == Class::Model {
            error.message += " The server has no batch API, or no such batch under this key.";
        }
        if error.fault == Fault::FailCase {
            error.fault = if head.status >= 500 { Fault::Transient(None) } else { Fault::StopRun };
        }
        Err(error)
    }

    /// The object that a call returns, which must have the field `wanted`.
    async fn object(&self, request: RequestBuilder, wanted: &str) -> Result<Value> {
        let (head, bytes) = self.call(request, REPLY_LIMIT).await?;
        match self.parse(&head, &bytes)? {
            body if body[wanted].is_null() => Err(self.error(Class::NoReply, &head, &body)),
            body => Ok(body),
        }
    }

    /// Creates a batch. A server may have done so even though it then failed to say so.
    async fn create(&self, request: RequestBuilder) -> Result<String> {
        let mut created = self.object(request.timeout(TRANSFER_TIMEOUT), "id").await;
        if let Err(ProviderError { fault, .. }) = &mut created
            && matches!(fault, Fault::Transient(_) | Fault::TimedOut | Fault::FailCase)
        {
            *fault = Fault::Cut;
        }
        Ok(string(&created?["id"]).to_owned())
    }

    /// The ids of the listed batches that `fit`. Lists come newest first, in pages.
    async fn search(
        &self,
        (url, cursor): (Url, &str),
        since: Timestamp,
        fits: impl Fn(&Value) -> bool,
    ) -> Result<Vec<String>> {
        let recent = |batch: &&Value| {
            let dated = string(&batch["created_at"]).parse().ok().map(Timestamp::as_second);
            let created = batch["created_at"].as_i64().or(dated);
            created.is_none_or(|created| created >= since.as_second() - CLOCK_SKEW_SECONDS)
        };
        let (mut found, mut cursors) = (Vec::new(), Vec::<String>::new());
        loop {
            let mut request = self.client.get(url.clone()).query(&[("limit", "100")]);
            if let Some(last) = cursors.last() {
                request = request.query(&[(cursor, last)]);
            }
            let page = self.object(request, "data").await?;
            let batches = super::json::items(&page["data"]);
            let fitting = batches.iter().filter(recent).filter(|batch| fits(batch));
            found.extend(fitting.map(|batch| string(&batch["id"]).to_owned()));
            let last = batches.last().filter(recent).filter(|_| page["has_more"] == true);
            match last.map(|batch| string(&batch["id"]).to_owned()) {
                Some(id) if cursors.contains(&id) => {
                    let message = format!("{} lists the same batches over and over", self.server);
                    return Err(ProviderError::retry(message, None));
                }
                Some(id) => cursors.push(id),
                None => return Ok(found),
            }
        }
    }

    /// Downloads a results file. Damage fails the download, which is free to repeat, since a
    /// result that was passed over would be paid for again.
    async fn results(&self, url: Url, read: impl Fn(Value) -> Result<Reply>) -> Result<Results> {
        let request = self.client.get(url).timeout(TRANSFER_TIMEOUT);
        let (_, bytes) = self.call(request, RESULTS_LIMIT).await?;
        let result = |line: &str| {
            let line = super::json::parse(line)?;
            let custom_id = line["custom_id"].as_str()?.to_owned();
            Some((custom_id, read(line).map(|reply| Reply { batch: true, ..reply })))
        };
        let text = crate::disk::files::decode(&bytes);
        let results = text.lines().filter(|line| !line.trim().is_empty()).map(result);
        results.collect::<Option<_>>().ok_or_else(|| {
            let message = format!("{} sent batch results that are cut off or damaged", self.server);
            ProviderError::retry(message, None)
        })
    }
}

/// The result of a request that the vendor never ran, and so does not bill.
fn not_run(cause: &str) -> ProviderError {
    ProviderError::retry(format!("the batch did not run it: {cause}"), None).billed(Bill::Nothing)
}

fn count(value: &Value) -> usize {
    value.as_u64().and_then(|count| u32::try_from(count).ok()).unwrap_or(0) as usize
}
