//! A scanner written in Rust, recorded and scored like a model: `cargo run --example provider`.

use serde_json::json;
use vulneval::{Eval, Provider, ProviderError, Reply, Request, async_trait};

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

#[tokio::main]
async fn main() -> vulneval::Result<()> {
    let eval = Eval::load("examples/provider/eval.yaml")?.provider("hashes", WeakHashes);
    let outcome = eval.record().await?;
    outcome.write("results")?;
    println!("{}", outcome.summary().verdict);
    Ok(())
}
