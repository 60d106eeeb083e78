//! A command with `workspace: true`: any agent or scanner, run in a fresh copy of the code.
//!
//! [`launch`] works out the command line and its sandbox from the descriptor. For each request,
//! [`WorkspaceCommand`] makes a [`copy`] and runs the command there. The reply is what the command
//! printed, with a `diff` of what it changed.

mod copy;
mod launch;

use std::io;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;

use super::command::Program;
use super::protocol::{self, plain};
use super::{Connection, Descriptor, Endpoint, Fault, Provider, ProviderError};
use crate::disk::files;
use crate::error::{Error, Result};
use crate::exec::process::{End, Output};
use crate::exec::sandbox::{Access, Sandbox, is_variable_name};
use crate::exec::scratch::Scratch;
use crate::provider::chat::{Reply, Request};
use launch::{Launch, Placeholders};

/// Where a command sees its copy. Recordings have this path, wherever the copy really was.
pub(crate) const FOLDER: &str = "/tmp/code-under-review";
/// The name of the answer's schema under `task: fix`. It reaches keys, so it is frozen.
pub(crate) const FIX_SCHEMA: &str = "report_fix";
/// What a recording gives as its server if the command could see the labels.
pub(crate) const NOT_ISOLATED: &str = "command, not isolated";

/// What a run tells a workspace command's provider.
pub(crate) struct Surroundings {
    /// The files and folders that the command must not see.
    pub private: Vec<PathBuf>,
    /// Why this output is a failure, to be asked for again, and not a reply to record.
    pub failure_in: fn(&str) -> Option<String>,
}

struct WorkspaceCommand {
    program: Program,
    launch: Launch,
    failure_in: fn(&str) -> Option<String>,
}

impl Descriptor {
    /// What is wrong with the keys that concern workspaces, given which ones the file states.
    pub(super) fn workspace_problem(&self, is_stated: impl Fn(&str) -> bool) -> Option<String> {
        let is_in_home = |path: &str| {
            let mut parts = Path::new(path).components();
            let is_plain = parts.all(|it| matches!(it, Component::Normal(_) | Component::CurDir));
            is_plain && !path.is_empty() && !path.starts_with('~')
        };
        if !self.workspace {
            let keys = "ok_exit isolate needs env files network reads_prompt max_cost via install";
            let key = keys.split(' ').find(|key| is_stated(key))?;
            Some(format!("`{key}` is only for a command with `workspace: true`"))
        } else if self.command.is_empty() {
            Some("`workspace: true` needs a `command`".to_owned())
        } else if let Some(name) = self.env.keys().find(|name| !is_variable_name(name)) {
            Some(format!("`env`: {name:?} is not a variable's name"))
        } else if let Some(path) = self.files.keys().find(|path| !is_in_home(path)) {
            Some(format!(
                "`files`: {path:?} is not a path inside the home folder, such as .agent/settings.json"
            ))
        } else if self.max_cost.is_some_and(|usd| !usd.is_finite() || usd < 0.0) {
            Some("`max_cost` is in US dollars, and must be 0 or more".to_owned())
        } else {
            let is_empty = self.ok_exit.as_ref().is_some_and(Vec::is_empty);
            is_empty.then(|| "`ok_exit` is empty, so no run could count".to_owned())
        }
    }

    /// This command, with `provider` behind its gateway. It gets no key of its own.
    pub fn behind_gateway_to(&self, provider: &Self) -> Self {
        Self { via: Some(provider.name.clone()), api_key_env: Vec::new(), ..self.clone() }
    }

    /// Finds the program, and makes sure that it can be isolated. It does not start it.
    pub fn connect_workspace(&self, c: &Connection<'_>, around: Surroundings) -> Result<Endpoint> {
        let mut launch = Launch::of(self, c.env, &around.private)?;
        if launch.is_isolated {
            launch.sandbox.try_out().map_err(|problem| {
                Error::input(format!(
                    "{problem}. With `isolate: false` in its descriptor, the command runs where it \
                     could read the labels and your files, and the reports say so"
                ))
            })?;
        }
        // A variable that `api_key_env` names is passed on, as if `env` listed it.
        let keys = c.api_key_env.into_iter().chain(self.api_key_env.iter().map(String::as_str));
        let keys = keys.filter(|name| is_variable_name(name));
        let keys = keys.filter_map(|name| Some((name.into(), c.env.get(name)?.into())));
        launch.sandbox.variables.extend(keys);
        let server = if launch.is_isolated { "command" } else { NOT_ISOLATED };
        let (program, failure_in) = (self.program(c)?, around.failure_in);
        let provider = Arc::new(WorkspaceCommand { program, launch, failure_in });
        Ok(Endpoint::local(provider, server))
    }
}

#[async_trait]
impl Provider for WorkspaceCommand {
    async fn ask(&self, request: &Request) -> Result<Reply, ProviderError> {
        let program = &self.program;
        let broken = |cause: io::Error| {
            program.error(Fault::FailCase, &format!("cannot be set up: {cause}"))
        };
        let (tree, scratch) =
            (request.files.clone().unwrap_or_default(), Scratch::new().map_err(broken)?);
        let folder = copy::write(&tree, &scratch).await.map_err(broken)?;
        let (sandbox, command) = self.command(request, &folder, &scratch).map_err(broken)?;
        let prompt: Vec<&str> = request.messages.iter().map(|m| m.content.as_str()).collect();
        let output = program.run(command, &prompt.join("\n\n")).await?;

        // A command that answers by editing files need not print anything.
        let is_silent = output.stdout.trim_ascii().is_empty()
            && matches!(output.end, End::Exited(status) if status.success());
        let ok_exit = program.descriptor.ok_exit.as_deref().unwrap_or(&[0]);
        let reply = if is_silent && request.schema.name == FIX_SCHEMA {
            Ok(Reply::text(""))
        } else {
            let stdout = program.stdout(&output, ok_exit);
            stdout.and_then(|it| self.reply_in(&it.replace(&*folder.to_string_lossy(), FOLDER)))
        };
        let mut reply = reply.map_err(|mut error| {
            error.message += &self.advice(&sandbox, &output, &folder);
            error
        })?;

        let diff = tokio::task::spawn_blocking(move || copy::changes(&tree, &folder)).await;
        let diff = diff.map_err(|cause| broken(io::Error::other(cause)))?;
        if let Some(body) = reply.body.as_object_mut() {
            // Only real changes count, and not a `diff` that the command printed.
            body.shift_remove("diff");
            body.extend((!diff.is_empty()).then(|| ("diff".to_owned(), diff.into())));
        }
        program.secrets.scrub_reply(&mut reply.body, request);
        Ok(reply)
    }
}

impl WorkspaceCommand {
    /// The command for one request, in the copy at `folder`, and the sandbox that it was made from.
    fn command(
        &self,
        request: &Request,
        folder: &Path,
        scratch: &Scratch,
    ) -> io::Result<(Sandbox, Command)> {
        let Self { program: Program { descriptor, env, .. }, launch, .. } = self;
        let placeholders = Placeholders { request, env };
        for (path, text) in &descriptor.files {
            scratch.write(Path::new("home").join(path), placeholders.fill(text))?;
        }
        let mut sandbox = launch.sandbox.clone();
        let own = [
            ("VULNEVAL_MODEL", request.model.clone()),
            ("VULNEVAL_SAMPLE", request.sample.to_string()),
            ("VULNEVAL_SETTINGS", self.settings(request).to_string()),
            ("VULNEVAL_NEEDS", launch.host.folder.to_string_lossy().into_owned()),
        ];
        let max_cost = descriptor.max_cost.map(|usd| ("VULNEVAL_MAX_COST", usd.to_string()));
        let own = own.into_iter().chain(max_cost);
        sandbox.variables.extend(own.map(|(name, value)| (name.to_owned(), value)));
        sandbox.variables.extend(placeholders.fill_variables(&descriptor.env));

        let mut words = Vec::new();
        #[cfg(unix)]
        if let Some(socket) = request.door.as_ref().and_then(|door| door.socket.as_ref()) {
            words.extend(sandbox.add_bridge(socket, &launch.host)?);
        }
        words.extend(launch.words.iter().map(|word| placeholders.fill_word(word)));
        let command = if launch.is_isolated {
            sandbox.mount(folder, FOLDER, Access::Write);
            sandbox.command(&words, Path::new(FOLDER), scratch)?
        } else {
            sandbox.command_without_isolation(&words, folder, scratch)?
        };
        Ok((sandbox, command))
    }

    /// The end of the message for a failed run: which key of the descriptor may be missing.
    fn advice(&self, sandbox: &Sandbox, output: &Output, folder: &Path) -> String {
        let Self { program, launch, .. } = self;
        let stdout = &output.stdout[output.stdout.len().saturating_sub(1 << 16)..];
        let printed = [&output.stderr, stdout].map(files::decode).join("\n");
        let file = launch.left_behind(folder);
        let file = file.map(|file| format!("if it is to read {file}, add that to `needs`"));
        let names = program.env.iter().map(|(name, _)| name);
        let advice = file.or_else(|| sandbox.what_it_lacked(&printed, names, &launch.host));
        // To open the network, or to pass on a key, would unseal an agent.
        let advice = match program.descriptor.via {
            Some(_) => (advice.as_deref().filter(|advice| advice.contains("`needs`"))).unwrap_or(
                "it reaches only {gateway}, and gets only what is declared by `env` and `needs`",
            ),
            None => (advice.as_deref())
                .unwrap_or("it gets only what is declared by `env`, `needs` and `network: true`"),
        };
        format!("; {} in providers/{}.yaml", program.secrets.quote(advice), program.descriptor.name)
    }

    /// What the model's entry in the config sets. Only the command can act on it.
    fn settings(&self, request: &Request) -> Value {
        let mut body = protocol::encode(&self.program.descriptor, request);
        let names = ["temperature", "reasoning_effort", "max_tokens", "extra"];
        names.into_iter().filter_map(|name| Some((name, body.get_mut(name)?.take()))).collect()
    }

    /// Any text is a reply. A JSON object may also be an envelope, with the cost, or an error. A
    /// run costs too much to lose to a mistake in its envelope, so only `text` must be right.
    fn reply_in(&self, printed: &str) -> Result<Reply, ProviderError> {
        let fail = |cause: &str| self.program.failure(&self.program.secrets.quote(cause), printed);
        let stdout = printed.trim();
        let json: Value = serde_json::from_str(stdout).unwrap_or_default();
        let error = &json["error"];
        let mut reply = if !(error.is_null() || *error == false || *error == "") {
            return Err(fail(&format!("printed an error: {stdout}")));
        } else if json["text"].is_string() && json.get("findings").is_none() {
            plain::plain(json.clone())
        } else {
            // An agent's own output may come before its envelope.
            let last = stdout.rfind("\n{").and_then(|at| plain::from_output(&stdout[at..]).ok());
            let envelope = last.filter(|reply| reply.body.get("usage").is_some());
            envelope.unwrap_or_else(|| Reply::text(stdout))
        };
        if let Some(failure) = reply.body["text"].as_str().and_then(self.failure_in) {
            return Err(fail(&failure));
        }
        // Nothing checks the version in a scanner's id, so the one in its log is recorded too.
        let version = match json.get("runs") {
            Some(runs) => &runs[0]["tool"]["driver"]["version"],
            None => json.get("results").map_or(&Value::Null, |_| &json["version"]),
        };
        if version.is_string() {
            reply.body["model"] = version.clone();
        }
        Ok(reply)
    }
}
