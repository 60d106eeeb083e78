//! Passing on a request that an agent's program wrote, with the real key.

use reqwest::header::{CONTENT_TYPE, HeaderMap};
use serde_json::Value;

use super::Http;
use crate::provider::chat::{Protocol, Reply};
use crate::provider::classify::{self, Class};
use crate::provider::stream::ask_for_stream;
use crate::provider::{Descriptor, Fault, ProviderError, json};

/// Prefixes of the headers that tell a vendor what its own agent understands. No other header is
/// passed on, so that an agent cannot choose an account or an address.
const PASSED_ON: [&str; 8] = [
    "anthropic-beta",
    "anthropic-version",
    "openai-beta",
    "originator",
    "session-id",
    "user-agent",
    "x-codex-",
    "x-openai-internal-codex-",
];

/// One server, once for each protocol that it speaks.
#[derive(Default)]
pub(crate) struct Relay(pub(in crate::provider) Vec<Http>);

pub(crate) struct Forward<'a> {
    pub protocol: Protocol,
    pub model: &'a str,
    /// Whether that is the model which the config names, and not one that the agent chose.
    pub is_own: bool,
    pub is_streamed: bool,
    pub headers: &'a HeaderMap,
    pub body: &'a str,
}

impl Descriptor {
    /// Adds this provider's own fields to an agent's request, and asks for a stream that states its
    /// usage, or for none.
    pub fn complete_relayed(&self, protocol: Protocol, body: &mut Value, wants_stream: bool) {
        json::merge(body, &self.extra);
        self.drop_what_the_url_says(body);
        if wants_stream && self.streams() {
            ask_for_stream(protocol, body);
        } else {
            json::leave_out(body, |name| name == "stream" || name == "stream_options");
        }
    }
}

impl Relay {
    pub fn speaks(&self, protocol: Protocol) -> bool {
        self.0.iter().any(|http| http.descriptor.wire() == protocol)
    }

    /// Makes one attempt. `watch` gets a stream's bytes as they come, and whether the stream has
    /// begun and goes on after them.
    pub async fn send(
        &self,
        Forward { protocol, model, is_own, is_streamed, headers, body }: Forward<'_>,
        watch: &(dyn Fn(&[u8], bool) + Sync),
    ) -> Result<Reply, ProviderError> {
        let http = self.0.iter().find(|http| http.descriptor.wire() == protocol);
        let http = http.expect("only a protocol that it speaks is passed on");
        let mut request =
            http.client.post(http.url_for(model, is_streamed && http.descriptor.streams()));
        for (name, value) in headers {
            if PASSED_ON.iter().any(|start| name.as_str().starts_with(start)) {
                request = request.header(name, value);
            }
        }
        let request = request.header(CONTENT_TYPE, "application/json").body(body.to_owned());
        let (head, body) = http.exchange(request, watch).await?;
        // Agents try out settings and smaller models, and do without those that are refused.
        let may_adapt = match classify::failure(protocol, &head, &body, 0) {
            Some((_, Class::Parameter)) => true,
            Some((_, Class::Model)) => !is_own,
            _ => false,
        };
        http.judge(&head, body, None).map_err(|error| match may_adapt {
            true => ProviderError { fault: Fault::FailCase, ..error },
            false => error,
        })
    }
}
