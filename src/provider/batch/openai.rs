//! OpenAI's Batch API: upload a file of requests, create a batch, download files of results.

use std::sync::Arc;

use async_trait::async_trait;
use itertools::{Itertools, chain};
use jiff::Timestamp;
use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};

use super::{
    BatchApi, BatchEnd, BatchLimits, BatchState, Results, TRANSFER_TIMEOUT, count, not_run,
};
use crate::provider::chat::{Protocol, Reply, Request};
use crate::provider::classify::Head;
use crate::provider::http::{Http, Result};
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

    /// The results in a file. A batch names none where it would be empty.
    async fn download(&self, file: &str) -> Result<Results> {
        if file.is_empty() {
            return Ok(Vec::new());
        }
        self.0.results(self.0.url(&["files", file, "content"]), |line| self.read(line)).await
    }

    fn read(&self, mut line: Value) -> Result<Reply> {
        let Some(status) = line["response"]["status_code"].as_u64() else {
            let said = self.0.quote(&error_body::words(&line));
            return Err(not_run(&format!("\"{said}\"")));
        };
        let head = Head { status: status.try_into().unwrap_or(500), ..Head::default() };
        self.0.judge(&head, line["response"]["body"].take(), None)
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

    async fn submit(&self, intent: &str, lines: &[String]) -> Result<String> {
        let http = &self.0;
        let file = Part::text(lines.join("\n") + "\n").file_name("vulneval.jsonl");
        let form = Form::new().text("purpose", "batch").part("file", file);
        let upload = http.client.post(http.url(&["files"])).multipart(form);
        let file = http.object(upload.timeout(TRANSFER_TIMEOUT), "id").await.map_err(|error| {
            // An uploaded file costs nothing, so a cut upload can simply be sent again.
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

    async fn find(&self, intent: &str, _count: usize, since: Timestamp) -> Result<Vec<String>> {
        let list = (self.0.url(&["batches"]), "after");
        // The metadata identifies the batch. The time only limits how far back we look.
        let since = Timestamp::from_second(since.as_second() - 24 * 3600).unwrap_or(since);
        self.0.search(list, since, |batch| batch["metadata"][INTENT] == intent).await
    }

    async fn poll(&self, id: &str) -> Result<BatchState> {
        let http = &self.0;
        let batch = http.object(http.client.get(http.url(&["batches", id])), "status").await?;
        let (status, counts) = (string(&batch["status"]), &batch["request_counts"]);
        let (completed, failed) = (count(&counts["completed"]), count(&counts["failed"]));
        let done = completed + failed;
        if !["completed", "failed", "expired", "cancelled"].contains(&status) {
            return Ok(BatchState::Running { done });
        }
        let mut results = self.download(string(&batch["output_file_id"])).await?;
        // Only completed requests are billed, so only their results are worth waiting for.
        let awaited = completed.saturating_sub(results.len());
        results.extend(self.download(string(&batch["error_file_id"])).await?);
        let lacking = (done > 0).then(|| awaited.min(done.saturating_sub(results.len())));
        let errors = items(&batch["errors"]["data"]);
        let is_too_large = errors.iter().any(|error| error["code"] == "token_limit_exceeded");
        let mut causes = chain!([status.to_owned()], errors.iter().map(error_body::words));
        let problem = (status != "completed").then(|| http.quote(&causes.join(": ")));
        Ok(BatchState::Ended(BatchEnd { results, lacking, problem, is_too_large }))
    }
}
