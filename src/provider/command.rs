//! A program as a provider: one request on its stdin, one reply on its stdout.

use std::io;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use async_trait::async_trait;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Child;

use super::connection::ApiKey;
use super::protocol::{self, plain};
use super::secrets::{Secrets, names_a_secret};
use super::{Connection, Descriptor, Env, Fault, Provider, ProviderError, REPLY_LIMIT};
use crate::provider::chat::{Reply, Request};
use crate::support::error::Result;

/// `EX_TEMPFAIL` and `EX_CONFIG` of sysexits.h.
const EXIT_RETRY: i32 = 75;
const EXIT_STOP: i32 = 78;
const STDERR_KEPT: usize = 1 << 16;

pub(super) struct CommandProvider {
    descriptor: Descriptor,
    env: Env,
    timeout: Duration,
    secrets: Secrets,
}

impl CommandProvider {
    pub fn new(
        descriptor: &Descriptor,
        c: &Connection<'_>,
        key: Option<ApiKey<'_>>,
    ) -> Result<Self> {
        // The program sees every variable, and its stack trace may show any of them.
        let secret = c.env.iter().filter(|(name, _)| names_a_secret(name));
        let secrets = secret.map(|(_, value)| value.trim()).chain(key.map(|key| key.value));
        let secrets = Secrets::new(secrets)?;
        Ok(Self { descriptor: descriptor.clone(), env: c.env.clone(), timeout: c.timeout, secrets })
    }

    fn spawn(&self) -> io::Result<Child> {
        let Descriptor { command, folder, .. } = &self.descriptor;
        let (program, arguments) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        // Systems differ on which folder a relative program is looked for in.
        let program = match Path::new(program) {
            path if path.components().count() > 1 => std::path::absolute(folder.join(path))?,
            name => name.to_owned(),
        };
        let mut command = tokio::process::Command::new(program);
        command.args(arguments).current_dir(folder).envs(self.env.iter()).kill_on_drop(true);
        // Out of reach of the terminal's Ctrl-C, so that replies in flight can finish.
        #[cfg(unix)]
        command.process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
    }
}

#[async_trait]
impl Provider for CommandProvider {
    async fn ask(&self, request: &Request) -> Result<Reply, ProviderError> {
        let shown = self.secrets.quote(&self.descriptor.command.join(" "));
        let error = |fault, what: &str| ProviderError::new(fault, format!("`{shown}` {what}"));
        let child = self.spawn().map_err(|cause| {
            let name = &self.descriptor.name;
            let advice = format!("check command in providers/{name}.yaml");
            error(Fault::StopRun, &format!("cannot be started: {cause}; {advice}"))
        })?;
        let input = format!("{}\n", protocol::encode(&self.descriptor, request));
        let (status, stdout, stderr) = tokio::time::timeout(self.timeout, converse(child, input))
            .await
            .map_err(|_| error(Fault::Cut, "timed out and was killed; raise timeout"))?
            .map_err(|cause| error(Fault::FailCase, &format!("failed: {cause}")))?;
        if !status.success() {
            let fault = match status.code() {
                Some(EXIT_RETRY) => Fault::Transient(None),
                Some(EXIT_STOP) => Fault::StopRun,
                _ => Fault::FailCase,
            };
            let stderr = String::from_utf8_lossy(&stderr);
            let lines: Vec<&str> = stderr.trim_end().lines().collect();
            let said = self.secrets.quote(&lines[lines.len().saturating_sub(3)..].join("\n"));
            return Err(error(fault, format!("failed ({status}) {said}").trim_end()));
        }
        let stdout = String::from_utf8_lossy(&stdout);
        let mut reply = plain::from_output(&stdout).map_err(|cause| {
            let (cause, said) = (self.secrets.quote(&cause), self.secrets.quote(&stdout));
            error(Fault::FailCase, &format!("printed no reply ({cause}): \"{said}\""))
        })?;
        self.secrets.scrub(&mut reply.body);
        Ok(reply)
    }
}

/// Feeds the program and drains it at the same time, since either pipe can fill.
async fn converse(mut child: Child, input: String) -> io::Result<(ExitStatus, Vec<u8>, Vec<u8>)> {
    let group = Group(child.id());
    let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (Some(mut stdin), Some(stdout), Some(stderr)) = pipes else {
        return Err(io::ErrorKind::BrokenPipe.into());
    };
    let feed = async move {
        // A program may answer without reading it all.
        stdin.write_all(input.as_bytes()).await.ok();
        Ok(())
    };
    let read = async {
        let mut bytes = Vec::new();
        if stdout.take(REPLY_LIMIT as u64 + 1).read_to_end(&mut bytes).await? > REPLY_LIMIT {
            let limit = REPLY_LIMIT >> 20;
            return Err(io::Error::other(format!("it printed more than the limit of {limit} MiB")));
        }
        Ok(bytes)
    };
    let wait = async {
        let status = child.wait().await;
        // What it left running would hold the pipes open.
        drop(group);
        status
    };
    let ((), stdout, stderr, status) = tokio::try_join!(feed, read, tail(stderr), wait)?;
    Ok((status, stdout, stderr))
}

async fn tail(mut pipe: impl AsyncRead + Unpin) -> io::Result<Vec<u8>> {
    let mut kept = Vec::new();
    while pipe.read_buf(&mut kept).await? > 0 {
        kept.drain(..kept.len().saturating_sub(STDERR_KEPT));
    }
    Ok(kept)
}

/// Kills a process group when dropped, and with it whatever the program started.
struct Group(Option<u32>);

impl Drop for Group {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(leader) = self.0.and_then(|id| rustix::process::Pid::from_raw(id as i32)) {
            rustix::process::kill_process_group(leader, rustix::process::Signal::KILL).ok();
        }
    }
}
