//! Anthropic's Message Batches: one call creates a batch, and one file holds its results.

use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use reqwest::Url;
use serde_json::{Value, json};

use super::{BatchApi, BatchEnd, BatchLimits, BatchState, count, not_run};
use crate::provider::chat::{Reply, Request};
use crate::provider::classify::Head;
use crate::provider::http::{Http, Result};
use crate::provider::json::string;
use crate::provider::{classify, protocol};

const ENDINGS: [&str; 4] = ["succeeded", "errored", "canceled", "expired"];

pub(super) struct AnthropicBatches(pub Arc<Http>);

impl AnthropicBatches {
    fn url(&self, rest: &[&str]) -> Url {
        self.0.url(&[&["v1", "messages", "batches"], rest].concat())
    }

    fn read(&self, mut line: Value) -> Result<Reply> {
        let result = &line["result"];
        let (status, field) = match string(&result["type"]) {
            "succeeded" => (200, "message"),
            "errored" => (classify::implied_status(&result["error"]).unwrap_or(400), "error"),
            ending => return Err(not_run(&self.0.quote(ending))),
        };
        self.0.judge(&Head { status, ..Head::default() }, line["result"][field].take(), None)
    }
}

fn ended(batch: &Value) -> usize {
    ENDINGS.iter().map(|ending| count(&batch["request_counts"][ending])).sum()
}

#[async_trait]
impl BatchApi for AnthropicBatches {
    fn limits(&self) -> BatchLimits {
        BatchLimits { requests: 100_000, bytes: 255_000_000 }
    }

    fn line(&self, custom_id: &str, request: &Request) -> String {
        let params = protocol::encode(&self.0.descriptor, request);
        json!({"custom_id": custom_id, "params": params}).to_string()
    }

    async fn submit(&self, _intent: &str, lines: &[String]) -> Result<String> {
        let post = self.0.client.post(self.url(&[])).header("content-type", "application/json");
        let body = format!(r#"{{"requests":[{}]}}"#, lines.join(","));
        self.0.create(post.body(body)).await
    }

    /// There is no metadata, so only the ids in its results can prove that a batch is ours.
    async fn find(&self, _intent: &str, requests: usize, since: Timestamp) -> Result<Vec<String>> {
        let size = |batch: &Value| ended(batch) + count(&batch["request_counts"]["processing"]);
        self.0.search((self.url(&[]), "after_id"), since, |batch| size(batch) == requests).await
    }

    async fn poll(&self, id: &str) -> Result<BatchState> {
        let http = &self.0;
        let batch = http.object(http.client.get(self.url(&[id])), "processing_status").await?;
        if batch["processing_status"] != "ended" {
            return Ok(BatchState::Running { done: ended(&batch) });
        }
        // The key must not go to another origin. Behind a gateway, `results_url` names one, and
        // the usual path at the gateway leads to the same file.
        let stated = Url::parse(string(&batch["results_url"])).ok();
        let stated = stated.filter(|url| url.origin() == http.base.origin());
        let url = stated.unwrap_or_else(|| self.url(&[id, "results"]));
        let results = http.results(url, |line| self.read(line)).await?;
        let happened = |ending: &&str| count(&batch["request_counts"][ending]) > 0;
        let problem = ["expired", "canceled"].into_iter().find(happened).map(str::to_owned);
        let lacking = (ended(&batch) > 0).then(|| ended(&batch).saturating_sub(results.len()));
        Ok(BatchState::Ended(BatchEnd { results, lacking, problem, is_too_large: false }))
    }
}
