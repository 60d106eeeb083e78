//! OpenAI's Batch API: upload a file of requests, create a batch, download files of results.

use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};

use super::{BatchApi, BatchLimits, BatchState, TRANSFER_TIMEOUT, count};
use crate::provider::chat::{Protocol, Reply, Request};
use crate::provider::classify::Head;
use crate::provider::http::Http;
use crate::provider::json::{items, string};
use crate::provider::{Fault, ProviderError, error_body, protocol};

/// The metadata key under which a batch can be found again.
const INTENT: &str = "vulneval_intent";

pub(super) struct OpenaiBatches(pub Arc<Http>);

impl OpenaiBatches {
    fn endpoint(&self) -> &'static str {
        match self.0.descriptor.wire() {
            Protocol::OpenaiResponses => "/v1/responses",
            _ => "/v1/chat/completions",
        }
    }

    fn read(&self, mut line: Value) -> Result<Reply, ProviderError> {
        let Some(status) = line["response"]["status_code"].as_u64() else {
            let said = self.0.secrets.quote(&error_body::words(&line));
            return Err(ProviderError::retry(
                format!("the batch did not run it: \"{said}\""),
                None,
            ));
        };
        let head = Head { status: status.try_into().unwrap_or(500), ..Head::default() };
        self.0.judge(&head, line["response"]["body"].take(), 0)
    }
}

#[async_trait]
impl BatchApi for OpenaiBatches {
    fn limits(&self) -> BatchLimits {
        BatchLimits { requests: 50_000, bytes: 199_000_000 }
    }

    fn line(&self, custom_id: &str, request: &Request) -> String {
        let body = protocol::encode(&self.0.descriptor, request);
        json!({"custom_id": custom_id, "method": "POST", "url": self.endpoint(), "body": body})
            .to_string()
    }

    async fn submit(&self, intent: &str, lines: &[String]) -> Result<String, ProviderError> {
        let http = &self.0;
        let file = Part::text(lines.join("\n") + "\n").file_name("vulneval.jsonl");
        let form = Form::new().text("purpose", "batch").part("file", file);
        let upload = http.client.post(http.url(&["files"])).multipart(form);
        let file = http.object(upload.timeout(TRANSFER_TIMEOUT), "id").await.map_err(|error| {
            // A file alone costs nothing.
            if error.fault == Fault::Cut { ProviderError::retry(error, None) } else { error }
        })?;
        let batch = json!({
            "input_file_id": file["id"],
            "endpoint": self.endpoint(),
            "completion_window": "24h",
            "metadata": {INTENT: intent},
        });
        http.create(http.client.post(http.url(&["batches"])).json(&batch)).await
    }

    async fn find(
        &self,
        intent: &str,
        _count: usize,
        since: Timestamp,
    ) -> Result<Vec<String>, ProviderError> {
        let list = (self.0.url(&["batches"]), "after");
        // The metadata is proof, so the time only bounds the search and can be generous.
        let since = Timestamp::from_second(since.as_second() - 24 * 3600).unwrap_or(since);
        self.0.search(list, since, |batch| batch["metadata"][INTENT] == intent).await
    }

    async fn poll(&self, id: &str) -> Result<BatchState, ProviderError> {
        let http = &self.0;
        let batch = http.object(http.client.get(http.url(&["batches", id])), "status").await?;
        let (status, counts) = (string(&batch["status"]), &batch["request_counts"]);
        if !["completed", "failed", "expired", "cancelled"].contains(&status) {
            let done = count(&counts["completed"]) + count(&counts["failed"]);
            return Ok(BatchState::Running { done });
        }
        let mut results = Vec::new();
        for file in ["output_file_id", "error_file_id"].map(|field| string(&batch[field])) {
            if !file.is_empty() {
                let url = http.url(&["files", file, "content"]);
                results.extend(http.results(url, |line| self.read(line)).await?);
            }
        }
        let problem = (status != "completed").then(|| {
            let causes = items(&batch["errors"]["data"]).iter().map(error_body::words);
            let parts: Vec<String> = [status.to_owned()].into_iter().chain(causes).collect();
            http.secrets.quote(&parts.join(": "))
        });
        Ok(BatchState::Ended { results, problem })
    }
}
