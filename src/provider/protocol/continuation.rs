//! Gemini pauses a long reply with `CONTINUATION`. The same request with a token resumes it, and
//! the parts are stored as one reply.

use serde_json::{Value, json};

pub(in crate::provider) use super::gemini::LATER_USAGE;
use super::{gemini, items};
use crate::provider::chat::{Protocol, Reply};

/// Each request bills the prompt again, so a reply that never ends is left cut off.
const MOST_CONTINUATIONS: usize = 8;

/// The request that resumes a paused reply, unless the reply has used up its limit on output.
pub(in crate::provider) fn next_request(first: &Value, reply: &Reply) -> Option<Value> {
    let (body, candidate) = (&reply.body, &reply.body["candidates"][0]);
    let is_paused =
        reply.protocol == Protocol::Gemini && candidate["finishReason"] == "CONTINUATION";
    let may_resume = is_paused && items(&body[LATER_USAGE]).len() < MOST_CONTINUATIONS;
    let token = candidate["continuationToken"].as_str().filter(|_| may_resume)?;
    let mut next = first.clone();
    next["continuationToken"] = token.into();
    if let Some(limit) = first["generationConfig"]["maxOutputTokens"].as_u64() {
        let left =
            limit.checked_sub(gemini::usage(body)?.output_tokens).filter(|left| *left > 0)?;
        next["generationConfig"]["maxOutputTokens"] = left.into();
    }
    Some(next)
}

/// Adds the next part to a paused reply, and says whether there was one.
pub(in crate::provider) fn join(reply: &mut Reply, mut more: Reply) -> bool {
    let mut later = items(&reply.body[LATER_USAGE]).to_vec();
    later.push(more.body.get("usageMetadata").cloned().unwrap_or_else(|| json!({})));
    reply.body[LATER_USAGE] = later.into();
    let Some(next) = more.body.pointer_mut("/candidates/0").filter(|next| next.is_object()) else {
        return false;
    };
    let candidate = &mut reply.body["candidates"][0];
    let parts = [items(&candidate["content"]["parts"]), items(&next["content"]["parts"])].concat();
    next["content"] = json!({"role": "model", "parts": parts});
    *candidate = next.take();
    true
}
