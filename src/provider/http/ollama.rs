//! Asking Ollama through its own API. Its OpenAI-style path cuts a prompt that is longer than the
//! context window without a word, and cannot be told to use a larger one.

use serde_json::Value;

use super::{Http, Result};
use crate::provider::classify::Head;
use crate::provider::error_body;
use crate::provider::protocol::ollama;
use crate::sync::locked;

/// Room for the reply, when a window is chosen for a prompt.
const REPLY_TOKENS: u64 = 2048;
/// A reply that has no limit is not given a larger window once it is this long.
const LONGEST_REPLY: u64 = 32_000;

impl Http {
    /// Sends a body of Chat Completions, and gives one back. The server's own window is tried
    /// first, then larger ones. `None` if the server lacks this API.
    pub(super) async fn post_to_ollama(
        &self,
        chat: &Value,
        is_streamed: bool,
    ) -> Result<Option<(Head, Value)>> {
        if locked(&self.habits).lacks_native_api {
            return Ok(None);
        }
        let mut sent = ollama::request(chat, is_streamed);
        let is_users_window = !sent["options"]["num_ctx"].is_null();
        let mut window = locked(&self.habits).window;
        loop {
            if let Some(window) = window.filter(|_| !is_users_window) {
                sent["options"]["num_ctx"] = window.into();
            }
            let (head, body) =
                self.exchange(self.client.post(self.ollama_url()).json(&sent), &|_, _| ()).await?;
            // An unknown model is a 404 too, with its words as the `error`.
            if matches!(head.status, 404 | 405) && !body["error"].is_string() {
                locked(&self.habits).lacks_native_api = true;
                return Ok(None);
            }
            let body = if body["done"] == true { ollama::chunk(&body, "message") } else { body };
            let larger = larger_window(&sent, &body, window.unwrap_or(0));
            if is_users_window || larger.is_none() {
                // Each change of window reloads the model, so one that worked is kept.
                if head.is_success() {
                    let mut habits = locked(&self.habits);
                    habits.window = habits.window.max(window);
                }
                return Ok(Some((head, body)));
            }
            window = larger;
        }
    }
}

/// The next window to try, if this one was too small. Ollama holds a window to the model's own
/// maximum, so the same outcome in a larger window means that there is none.
fn larger_window(sent: &Value, body: &Value, window: u64) -> Option<u64> {
    let count = |name: &str| body["usage"][name].as_u64().unwrap_or(0);
    let (read, written) = (count("prompt_tokens"), count("completion_tokens"));
    let limit = sent["options"]["num_predict"].as_u64().unwrap_or(LONGEST_REPLY);
    let needs = if error_body::inner_error(body).is_some() && error_body::is_too_long(body) {
        // Most code has three bytes or more to a token, and no token is shorter than a byte.
        let bytes = sent.to_string().len() as u64;
        vec![bytes / 3 + REPLY_TOKENS, bytes + REPLY_TOKENS]
    } else if body["choices"][0]["finish_reason"] == "length" && written < limit {
        vec![read.saturating_add(written).saturating_mul(3) / 2]
    } else {
        Vec::new()
    };
    needs.into_iter().filter_map(u64::checked_next_power_of_two).find(|larger| *larger > window)
}
