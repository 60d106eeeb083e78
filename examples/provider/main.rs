//! A scanner and a scorer written in Rust: `cargo run --example provider`.

use serde_json::json;
use vulneval::{Eval, Provider, ProviderError, Reply, Request, async_trait};
use vulneval::{ScoredAnswer, ScoredCase, Scorer};

/// Reports a weak hash wherever the code names one.
struct WeakHashes;

#[async_trait]
impl Provider for WeakHashes {
    async fn ask(&self, request: &Request) -> Result<Reply, ProviderError> {
        let source = request.messages.last().ok_or_else(|| ProviderError::fail_case("no code"))?;
        let is_weak = |line: &&str| ["md5", "sha1"].iter().any(|h| line.to_lowercase().contains(h));
        let finding =
            |line| json!({"vulnerability": "Weak hash", "cwe": 328, "vulnerable_code": line});
        let findings: Vec<_> = source.content.lines().filter(is_weak).map(finding).collect();
        Ok(Reply::text(json!({"findings": findings}).to_string()))
    }
}

/// The share of an answer's findings whose quote is really in the code.
struct Faithful;

impl Scorer for Faithful {
    fn score(&self, case: &ScoredCase<'_>, answer: &ScoredAnswer<'_>) -> Option<f64> {
        let real = answer.findings.iter().filter(|f| case.code.contains(f.vulnerable_code));
        (!answer.findings.is_empty()).then(|| real.count() as f64 / answer.findings.len() as f64)
    }
}

#[tokio::main]
async fn main() -> vulneval::Result<()> {
    let eval = Eval::load("examples/provider/eval.yaml")?;
    let eval = eval.provider("hashes", WeakHashes).scorer("faithful", Faithful);
    let outcome = eval.record().await?;
    outcome.write("results")?;
    println!("{}", outcome.summary().verdict);
    println!("Faithful quotes: {:?}", outcome.summary().scanners[0].scores["faithful"].mean);
    Ok(())
}
