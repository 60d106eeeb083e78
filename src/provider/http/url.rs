//! The URL of each protocol's request, under a server's base URL.

use reqwest::Url;

use super::Http;
use crate::provider::descriptor::WireFormat;

impl Http {
    /// The base URL with these path segments after it, each escaped.
    pub fn url(&self, segments: &[&str]) -> Url {
        let mut url = self.base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        url
    }

    pub fn url_for(&self, model: &str, is_streamed: bool) -> Url {
        match self.descriptor.protocol.unwrap_or(WireFormat::OpenaiChat) {
            WireFormat::OpenaiChat | WireFormat::Ollama => self.url(&["chat", "completions"]),
            WireFormat::OpenaiResponses => self.url(&["responses"]),
            WireFormat::Anthropic => self.url(&["v1", "messages"]),
            WireFormat::Gemini => self.gemini_url(&["v1beta"], model, is_streamed),
            WireFormat::Azure => self.azure_chat_url(model),
            WireFormat::AzureResponses => self.azure_url(&["v1", "responses"]),
            WireFormat::VertexGemini => {
                self.gemini_url(&["publishers", "google"], model, is_streamed)
            }
            WireFormat::VertexAnthropic => {
                let method = if is_streamed { "streamRawPredict" } else { "rawPredict" };
                self.url(&["publishers", "anthropic", "models", &format!("{model}:{method}")])
            }
        }
    }

    /// Ollama's own API is beside `/v1`, not under it.
    pub(super) fn ollama_url(&self) -> Url {
        let mut url = self.base.clone();
        let root = self.base.path().trim_end_matches('/').trim_end_matches("/v1");
        url.set_path(&format!("{root}/api/chat"));
        url
    }

    fn gemini_url(&self, start: &[&str], model: &str, is_streamed: bool) -> Url {
        let model = model.strip_prefix("models/").unwrap_or(model);
        let method = if is_streamed { "streamGenerateContent" } else { "generateContent" };
        let mut url = self.url(&[start, &["models", &format!("{model}:{method}")]].concat());
        if is_streamed {
            url.query_pairs_mut().append_pair("alt", "sse");
        }
        url
    }

    /// A path under `/openai`. Users give the bare endpoint, or that with `/openai` or `/openai/v1`.
    fn azure_url(&self, segments: &[&str]) -> Url {
        let path = self.base.path().trim_end_matches('/');
        let given = if path.ends_with("/v1") { 2 } else { usize::from(path.ends_with("/openai")) };
        self.url(&[&["openai"], segments].concat()[given..])
    }

    /// An API version picks the dated URL, which names the deployment.
    fn azure_chat_url(&self, deployment: &str) -> Url {
        let is_undated = self.base.path().trim_end_matches('/').ends_with("/v1");
        let in_base = self.base.query_pairs().any(|(name, _)| name == "api-version");
        if is_undated || (!in_base && self.api_version.is_none()) {
            return self.azure_url(&["v1", "chat", "completions"]);
        }
        let mut url = self.azure_url(&["deployments", deployment, "chat", "completions"]);
        if let Some(version) = self.api_version.as_ref().filter(|_| !in_base) {
            url.query_pairs_mut().append_pair("api-version", version);
        }
        url
    }
}

/// Vertex serves each location from a host of its own, so a base URL need name it only once.
pub(in crate::provider) fn move_to_vertex_location(base: &mut Url) {
    let mut segments = base.path().split('/').skip_while(|segment| *segment != "locations");
    let host = match segments.nth(1) {
        _ if base.host_str() != Some("aiplatform.googleapis.com") => return,
        None | Some("global") => return,
        Some(area @ ("us" | "eu")) => format!("aiplatform.{area}.rep.googleapis.com"),
        Some(region) => format!("{region}-aiplatform.googleapis.com"),
    };
    // A location that is no part of a host's name is left for the server to refuse.
    base.set_host(Some(&host)).ok();
}
