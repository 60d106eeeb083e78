//! A bearer token that a command prints, such as `gcloud auth print-access-token`. Such tokens last
//! about an hour, so the command is run again when the server refuses one.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use reqwest::header::HeaderValue;
use serde_json::Value;

use super::Result;
use crate::disk::files;
use crate::exec::process::{self, End};
use crate::provider::secrets::Secrets;
use crate::provider::{Descriptor, Env, ProviderError};
use crate::sync::locked;

const TIMEOUT: Duration = Duration::from_secs(120);
const MOST_BYTES: usize = 64 * 1024;

pub(in crate::provider) struct TokenCommand {
    words: Vec<String>,
    folder: PathBuf,
    env: Env,
    /// The newest token's header. It is locked while the command runs, so that of all the requests
    /// that find a token expired, one renews it.
    header: tokio::sync::Mutex<Option<Result<HeaderValue>>>,
    /// Every token so far, since a server may echo any of them.
    secrets: Mutex<Vec<Secrets>>,
}

impl TokenCommand {
    pub fn new(descriptor: &Descriptor, env: &Env) -> Self {
        let (words, folder) = (descriptor.token_command.clone(), descriptor.folder.clone());
        Self { words, folder, env: env.clone(), header: None.into(), secrets: Mutex::default() }
    }

    /// The value of `authorization`. The command runs if there is none yet, or only the `refused`.
    pub(super) async fn header(&self, refused: Option<&HeaderValue>) -> Result<HeaderValue> {
        let mut header = self.header.lock().await;
        match &*header {
            Some(Ok(known)) if Some(known) == refused => {}
            Some(known) => return known.clone(),
            None => {}
        }
        header.insert(self.run().await).clone()
    }

    pub(super) fn scrub(&self, value: &mut Value) {
        locked(&self.secrets).iter().for_each(|secrets| secrets.scrub(value));
    }

    async fn run(&self) -> Result<HeaderValue> {
        let program = &self.words[0];
        let stop = |problem: &str| {
            ProviderError::stop_run(format!("the token_command `{program}` {problem}"))
        };
        let command = self.env.command(&self.words, &self.folder);
        let output = process::run(command, b"", TIMEOUT, MOST_BYTES).await;
        let output = output.map_err(|cause| stop(&format!("cannot be run: {cause}")))?;
        let status = match output.end {
            End::Exited(status) => status,
            End::TimedOut => return Err(stop("did not end; log in first, since it cannot ask")),
            End::Flooded => return Err(stop("must print the token and nothing else")),
        };
        let printed = files::decode(&output.stdout);
        let token = printed.trim().trim_start_matches("Bearer ");
        let secrets = Secrets::new([token]).map_err(|error| stop(&error.to_string()))?;
        if !status.success() {
            let said = secrets.quote(&files::decode(&output.stderr));
            return Err(stop(&format!("failed ({status}): {said}")));
        }
        let is_token = !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
        let header = HeaderValue::from_str(&format!("Bearer {token}")).ok().filter(|_| is_token);
        let mut header = header.ok_or_else(|| stop("must print the token and nothing else"))?;
        header.set_sensitive(true);
        locked(&self.secrets).push(secrets);
        Ok(header)
    }
}
