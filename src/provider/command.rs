//! A program as a provider: one request on its stdin, one reply on its stdout.

use std::process::Command;
use std::time::Duration;

use async_trait::async_trait;

use super::protocol::{self, plain};
use super::secrets::Secrets;
use super::{Bill, Descriptor, Env, Fault, Provider, ProviderError, REPLY_LIMIT};
use crate::disk::files;
use crate::exec::process::{self, End, Output};
use crate::provider::chat::{Protocol, Reply, Request};

/// `EX_TEMPFAIL` and `EX_CONFIG` of sysexits.h.
const EXIT_RETRY: i32 = 75;
const EXIT_STOP: i32 = 78;

/// A descriptor's command, with the variables and the time that it is given.
pub(super) struct Program {
    pub descriptor: Descriptor,
    pub secrets: Secrets,
    pub env: Env,
    pub timeout: Duration,
}

impl Program {
    pub async fn run(&self, command: Command, stdin: &str) -> Result<Output, ProviderError> {
        let ran = process::run(command, stdin.as_bytes(), self.timeout, REPLY_LIMIT).await;
        ran.map_err(|cause| {
            let name = &self.descriptor.name;
            let what =
                format!("cannot be started: {cause}; check command in providers/{name}.yaml");
            self.error(Fault::StopRun, &what)
        })
    }

    /// The stdout of a run that ended with a status among `ok_exit`. It may still hold secrets.
    pub fn stdout(&self, output: &Output, ok_exit: &[i32]) -> Result<String, ProviderError> {
        let Output { end, stdout, stderr } = output;
        let status = match end {
            End::Exited(status) => status,
            End::TimedOut => {
                return Err(self.error(Fault::TimedOut, "timed out and was killed; raise timeout"));
            }
            End::Flooded => {
                let what = format!("printed more than the limit of {} MiB", REPLY_LIMIT >> 20);
                return Err(self.error(Fault::FailCase, &what));
            }
        };
        let ran = status.code().is_some_and(|code| ok_exit.contains(&code));
        // A scanner's status for "has findings" is often that of a crash too.
        if ran && !stdout.trim_ascii().is_empty() {
            return Ok(files::decode(stdout));
        }
        let what = if ran { "printed no reply" } else { "failed" };
        let fault = match status.code() {
            Some(EXIT_RETRY) => Fault::Transient(None),
            Some(EXIT_STOP) => Fault::StopRun,
            _ => Fault::FailCase,
        };
        let stderr = files::decode(stderr);
        let lines: Vec<&str> = stderr.trim_end().lines().collect();
        let said = self.secrets.quote(&lines[lines.len().saturating_sub(3)..].join("\n"));
        let error = self.error(fault, format!("{what} ({status}) {said}").trim_end());
        let bill = stated_bill(&files::decode(stdout)).unwrap_or(*error.bill);
        Err(error.billed(bill))
    }

    /// An error that starts with the command line.
    pub fn error(&self, fault: Fault, what: &str) -> ProviderError {
        let shown = self.secrets.quote(&self.descriptor.command.join(" "));
        ProviderError::new(fault, format!("`{shown}` {what}"))
    }

    /// The error for output that is no reply. It counts with the usage that it states.
    pub fn failure(&self, what: &str, stdout: &str) -> ProviderError {
        self.error(Fault::FailCase, what).billed(stated_bill(stdout).unwrap_or(Bill::Unknown))
    }
}

/// What the envelope at the end of a command's output says that it spent.
fn stated_bill(stdout: &str) -> Option<Bill> {
    let last = &stdout[stdout.rfind("\n{").unwrap_or(0)..];
    let body = serde_json::from_str(stdout).or_else(|_| serde_json::from_str(last)).ok()?;
    Some(Bill::in_body(Protocol::Plain, &body, true)).filter(|bill| *bill != Bill::Unknown)
}

#[async_trait]
impl Provider for Program {
    async fn ask(&self, request: &Request) -> Result<Reply, ProviderError> {
        let input = format!("{}\n", protocol::encode(&self.descriptor, request));
        let command = self.env.command(&self.descriptor.command, &self.descriptor.folder);
        let stdout = self.stdout(&self.run(command, &input).await?, &[0])?;
        let mut reply = plain::from_output(&stdout).map_err(|cause| {
            let (cause, said) = (self.secrets.quote(&cause), self.secrets.quote(&stdout));
            self.failure(&format!("printed no reply ({cause}): \"{said}\""), &stdout)
        })?;
        self.secrets.scrub_reply(&mut reply.body, request);
        Ok(reply)
    }
}
