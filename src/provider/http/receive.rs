//! Sending a request and reading what comes back, streamed or not, within limits of time and size.

use std::error::Error;
use std::time::Duration;

use reqwest::header::AUTHORIZATION;
use reqwest::{RequestBuilder, Response};
use serde_json::Value;

use super::{Http, Result, is_loopback};
use crate::disk::files;
use crate::exec::time::within;
use crate::provider::classify::{Class, Head};
use crate::provider::protocol::stream::{Ending, Fold};
use crate::provider::{Bill, Fault, ProviderError, REPLY_LIMIT, json};
use crate::sync::locked;

/// How many time-outs long a stream may be. A server that only says "still working" for ever must
/// not hold a run for ever.
const LONGEST_STREAM: u32 = 10;
/// How long to wait for a connection's last bytes after a stream has ended, so as to use it again.
const LINGER: Duration = Duration::from_millis(100);
const OLLAMA_STREAM: &str = "application/x-ndjson";

impl Http {
    /// Sends a request and waits for the head of its response, with no time limit. A command's
    /// token is added, and renewed once if it is refused.
    async fn open(&self, request: RequestBuilder) -> Result<(Head, Response)> {
        let Some(token) = &self.token else { return self.open_as_it_is(request).await };
        let (again, header) = (request.try_clone(), token.header(None).await?);
        let opened = self.open_as_it_is(request.header(AUTHORIZATION, &header)).await?;
        if opened.0.status != 401 {
            return Ok(opened);
        }
        let renewed = token.header(Some(&header)).await?;
        match again {
            _ if renewed == header => Ok(opened),
            Some(again) => self.open_as_it_is(again.header(AUTHORIZATION, renewed)).await,
            // An upload cannot be copied, so its caller must make it again.
            None => Err(ProviderError::retry("the token had expired", None).billed(Bill::Nothing)),
        }
    }

    async fn open_as_it_is(&self, request: RequestBuilder) -> Result<(Head, Response)> {
        let mut response = request.send().await.map_err(|error| self.broken(error))?;
        let status = response.status().as_u16();
        Ok((Head { status, headers: std::mem::take(response.headers_mut()) }, response))
    }

    /// Sends a request and reads at most `limit` bytes of its reply, whatever the status.
    pub async fn send(&self, request: RequestBuilder, limit: usize) -> Result<(Head, Vec<u8>)> {
        let mut request = request.build().map_err(|error| self.broken(error))?;
        let timeout = request.timeout_mut().take().unwrap_or(self.timeout);
        let exchange = async {
            let request = RequestBuilder::from_parts(self.client.clone(), request);
            let (head, mut response) = self.open(request).await?;
            Ok((head, self.read_all(&mut response, limit).await?))
        };
        within(timeout, exchange).await.unwrap_or_else(|| Err(self.timed_out()))
    }

    /// Sends a request to a model and gives its body, whether that came whole or as a stream. The
    /// time-out covers all of a whole body, and each silence in a stream. `watch` gets a stream's
    /// bytes as they come, and whether the stream has begun and goes on after them.
    pub(super) async fn exchange(
        &self,
        request: RequestBuilder,
        watch: &(dyn Fn(&[u8], bool) + Sync),
    ) -> Result<(Head, Value)> {
        let start = async {
            let (head, mut response) = self.open(request).await?;
            let whole = match head.announces_stream() || head.announces(OLLAMA_STREAM) {
                true => None,
                false => Some(self.read_all(&mut response, REPLY_LIMIT).await?),
            };
            Ok((head, response, whole))
        };
        let start = within(self.timeout, start).await;
        let (head, mut response, whole) = start.unwrap_or_else(|| Err(self.timed_out()))?;

        // Servers mislabel their replies both ways, so the bytes have the last word.
        let mut fold = match head.announces(OLLAMA_STREAM) {
            true => Fold::of_ollama_lines(),
            false => Fold::new(self.descriptor.wire()),
        };
        let (bytes, trouble) = match whole {
            Some(bytes) => {
                if head.is_success() {
                    fold.push(&bytes);
                }
                (bytes, None)
            }
            None => {
                let mut bytes = Vec::new();
                let reading = self.read_stream(&mut response, &mut fold, &mut bytes, watch);
                let read = within(self.timeout.saturating_mul(LONGEST_STREAM), reading).await;
                (bytes, read.unwrap_or_else(|| Err(self.timed_out())).err())
            }
        };
        let body = match (fold.finish(), trouble) {
            // It is whole and paid for, whatever became of the connection afterwards.
            (Ending::Body(body), _) => {
                locked(&self.habits).has_streamed = true;
                body
            }
            (Ending::TooLarge, _) => return Err(self.too_large(REPLY_LIMIT)),
            (_, Some(error)) => return Err(error),
            (Ending::NoEvents, None) if !bytes.starts_with(b":") => self.parse(&head, &bytes)?,
            (ending, None) => {
                // A server that has never ended a stream properly probably never will.
                let mut habits = locked(&self.habits);
                habits.cannot_stream |= ending == Ending::HalfEnded && !habits.has_streamed;
                let message = format!("the stream from {} was cut before its end", self.server);
                return Err(ProviderError::new(Fault::Cut, message));
            }
        };
        Ok((head, body))
    }

    /// Keeps the bytes in `start` for as long as they might not be a stream.
    async fn read_stream(
        &self,
        response: &mut Response,
        fold: &mut Fold,
        start: &mut Vec<u8>,
        watch: &(dyn Fn(&[u8], bool) + Sync),
    ) -> Result<()> {
        while !fold.has_ended() {
            let chunk = within(self.timeout, response.chunk()).await;
            let chunk = chunk.ok_or_else(|| self.timed_out())?;
            let Some(chunk) = chunk.map_err(|error| self.broken(error))? else { return Ok(()) };
            fold.push(&chunk);
            watch(&chunk, fold.has_begun() && !fold.has_ended());
            if !fold.has_begun() {
                self.keep(start, &chunk, REPLY_LIMIT)?;
            }
        }
        within(LINGER, response.chunk()).await;
        Ok(())
    }

    async fn read_all(&self, response: &mut Response, limit: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| self.broken(error))? {
            self.keep(&mut bytes, &chunk, limit)?;
        }
        Ok(bytes)
    }

    fn keep(&self, bytes: &mut Vec<u8>, chunk: &[u8], limit: usize) -> Result<()> {
        if bytes.len() + chunk.len() > limit {
            return Err(self.too_large(limit));
        }
        bytes.extend_from_slice(chunk);
        Ok(())
    }

    /// The body as JSON. An error's body may be any text.
    pub fn parse(&self, head: &Head, bytes: &[u8]) -> Result<Value> {
        let text = files::decode(bytes);
        let text = text.trim();
        match json::parse(text) {
            Some(body) => Ok(body),
            None if !head.is_success() => Ok(text.into()),
            None if text.is_empty() || text.starts_with('{') || head.announces_stream() => {
                let message = format!("{} sent a reply that is cut off or damaged", self.server);
                Err(ProviderError::new(Fault::Cut, message))
            }
            None => Err(self.error(Class::NoReply, head, &text.into())),
        }
    }

    fn timed_out(&self) -> ProviderError {
        let message = format!("{} timed out; raise timeout or lower concurrency", self.server);
        ProviderError::new(Fault::TimedOut, message)
    }

    fn too_large(&self, limit: usize) -> ProviderError {
        let (server, limit) = (&self.server, limit >> 20);
        ProviderError::fail_case(format!("{server} sent more than the limit of {limit} MiB"))
    }

    /// Tells a request that was never sent from one that may have been billed.
    fn broken(&self, error: reqwest::Error) -> ProviderError {
        let (server, error) = (&self.server, error.without_url());
        let causes = std::iter::successors(Some::<&dyn Error>(&error), |&cause| cause.source());
        let cause = self.quote(&causes.last().unwrap_or(&error).to_string());
        let (fault, message) = if error.is_connect() && cause.contains("certificate") {
            let advice = "if a private authority signed it, name its PEM file in SSL_CERT_FILE";
            (Fault::StopRun, format!("cannot trust {server}: {cause}; {advice}"))
        } else if error.is_connect() {
            let advice = match self.proxy_variable {
                Some(variable) => format!("check the proxy in {variable}, and base_url"),
                None if is_loopback(&self.base) => {
                    "check that the server is running, and base_url".into()
                }
                None => "check base_url, or set HTTPS_PROXY if you need a proxy".into(),
            };
            (Fault::Unreachable, format!("cannot connect to {server}: {cause}; {advice}"))
        } else {
            (Fault::Cut, format!("the connection to {server} broke: {cause}"))
        };
        ProviderError::new(fault, message)
    }
}
