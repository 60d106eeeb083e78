//! The one sandbox, for workspace commands, checks and tests. It is built on bubblewrap.
//!
//! A new [`Sandbox`] holds the system's programs and libraries, read-only, an empty home and an
//! empty `/tmp`. It has none of the user's files or variables, and no network. Its owner adds what
//! the user declared, and [`Sandbox::command`] gives a command for `process::run`.

mod advice;
#[cfg(unix)]
pub(crate) mod bridge;
mod installation;
mod mounts;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, io};

pub(crate) use self::installation::{Host, is_python_environment, on_path, real_but_last};
use self::mounts::Mount;
pub(crate) use self::mounts::{Access, is_sandboxes_own};
use super::process::{self, End, Output};
use super::scratch::Scratch;
use crate::disk::files;

/// The home folder, as the command sees it.
const HOME: &str = "/home/vulneval";
const SYSTEM_PATH: [&str; 5] = ["/usr/bin", "/bin", "/usr/local/bin", "/usr/sbin", "/sbin"];
/// Some agents refuse to run as root, so the command is user 1000 whoever starts it.
const ISOLATION: &str = "--unshare-all --unshare-user --uid 1000 --gid 1000 --cap-drop ALL \
    --die-with-parent --new-session --hostname sandbox";

#[derive(Debug, Clone, Default)]
pub(crate) struct Sandbox {
    pub variables: BTreeMap<String, String>,
    /// Whether the command shares the machine's network. Otherwise it has a loopback of its own.
    pub network: bool,
    pub limits: Limits,
    /// By the path inside the sandbox. A folder sorts before what is in it, which lies on top.
    mounts: BTreeMap<PathBuf, Mount>,
    private: Vec<PathBuf>,
    /// The folders that come before the system's on `PATH`.
    search_path: Vec<PathBuf>,
    /// Needed paths in the user's home. Each is linked from the same place in the empty home.
    home_links: BTreeMap<PathBuf, PathBuf>,
}

/// What each process may use. The time on the clock is up to whoever runs the command.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Limits {
    pub memory_bytes: Option<u64>,
    pub cpu_seconds: Option<u64>,
    /// For small programs that nobody has read: 64 processes, 256 open files, and nowhere to write
    /// but 64 MiB in `/tmp`. Under root the sandbox goes to the user `nobody`, because the kernel
    /// exempts root from the limit on processes. So it needs a [`Scratch::in_tmp`].
    pub is_tight: bool,
}

impl Limits {
    const TIGHT_DISK: u64 = 64 << 20;

    /// The words that go before a command to limit it.
    fn prefix(&self) -> Vec<String> {
        let mut options: Vec<String> = Vec::new();
        options.extend(self.memory_bytes.map(|bytes| format!("--data={bytes}")));
        options.extend(self.cpu_seconds.map(|cpu| format!("--cpu={cpu}:{}", cpu + 1)));
        if self.is_tight {
            options.push(format!("--fsize={}", Self::TIGHT_DISK));
            options.extend(["--nproc=64", "--nofile=256"].map(String::from));
        }
        if !options.is_empty() {
            options.insert(0, "/usr/bin/prlimit".to_owned());
            options.extend(["--core=0", "--"].map(String::from));
        }
        options
    }
}

impl Sandbox {
    /// The command that runs `words` in `folder`, a path inside the sandbox. Its home is the folder
    /// `home` of `scratch`, which may already hold files.
    pub fn command(
        &self,
        words: &[String],
        folder: &Path,
        scratch: &Scratch,
    ) -> io::Result<Command> {
        let mut whole = self.clone();
        let home_access = if self.limits.is_tight { Access::Read } else { Access::Write };
        whole.mount(&self.home(scratch)?, HOME, home_access);
        // Many programs look up their user's name, or the address of `localhost`.
        let mut files = vec![
            ("passwd", format!("vulneval:x:1000:1000::{HOME}:/bin/sh\n")),
            ("group", "vulneval:x:1000:\n".to_owned()),
        ];
        if self.network {
            whole.show_network_settings();
        } else {
            files.push(("hosts", "127.0.0.1 localhost sandbox\n::1 localhost\n".to_owned()));
        }
        for (name, text) in files {
            let name = Path::new("etc").join(name);
            whole.mount(&scratch.write(&name, text)?, Path::new("/").join(name), Access::Read);
        }

        let bwrap =
            on_path("bwrap").ok_or_else(|| io::Error::other("there is no `bwrap` on PATH"))?;
        let mut bwrap = Command::new(bwrap);
        bwrap.args(ISOLATION.split_whitespace()).args(self.network.then_some("--share-net"));
        if self.limits.is_tight {
            bwrap.args(["--disable-userns", "--size", &Limits::TIGHT_DISK.to_string()]);
        }
        bwrap.args(["--tmpfs", "/tmp", "--proc", "/proc", "--dev", "/dev"]);
        bwrap.args(whole.mount_options());
        if self.limits.is_tight {
            bwrap.args(["--remount-ro", "/dev"]);
            #[cfg(unix)]
            leave_root(&mut bwrap, scratch.path())?;
        }
        bwrap.args(["--remount-ro", "/", "--chdir"]).arg(folder);
        bwrap.args(["--", "/bin/sh", "-c", include_str!("supervisor.sh"), "sandbox"]);
        bwrap.args(self.limits.prefix()).args(words);

        // The variables travel as one, which the supervisor unpacks. As options they would be in
        // every user's `ps`, and as themselves they would act on bubblewrap, as `LD_PRELOAD` does.
        let variables = self.all_variables(Path::new(HOME), Path::new("/tmp"), &SYSTEM_PATH);
        let packed =
            shell_words::join(variables.iter().map(|(name, value)| format!("{name}={value}")));
        bwrap.env_clear().env("PATH", SYSTEM_PATH.join(":")).env("VULNEVAL_VARIABLES", packed);
        Ok(bwrap)
    }

    /// The same command for a machine without bubblewrap, in the real `folder`. It has the empty
    /// home and only its own variables, but nothing keeps it from other files or the network.
    pub fn command_without_isolation(
        &self,
        words: &[String],
        folder: &Path,
        scratch: &Scratch,
    ) -> io::Result<Command> {
        let users_path: Vec<_> =
            env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(folder).env_clear().env("PWD", folder);
        // Windows starts no program without it.
        command.envs(env::var_os("SYSTEMROOT").map(|root| ("SYSTEMROOT", root)));
        let (home, temporary) = (self.home(scratch)?, scratch.folder("tmp")?);
        command.envs(self.all_variables(&home, &temporary, &users_path));
        Ok(command)
    }

    /// Runs `words` in `folder` and waits. An error is a cause that says nothing about that command:
    /// the sandbox did not start, or a signal from outside ended it.
    pub fn run(
        &self,
        words: &[String],
        folder: &str,
        scratch: &Scratch,
        input: &str,
        seconds: u64,
    ) -> Result<Output, String> {
        /// How a shell reports a command that SIGXCPU ended.
        const OUT_OF_CPU: i32 = 128 + 24;
        let output = self.command(words, Path::new(folder), scratch).and_then(|command| {
            process::run_blocking(command, input.as_bytes(), Duration::from_secs(seconds), 1 << 20)
        });
        let output = output.map_err(|cause| Self::cannot_start(&cause.to_string()))?;
        let End::Exited(status) = output.end else { return Ok(output) };
        match status.code() {
            None => Err("the sandbox was interrupted".to_owned()),
            Some(OUT_OF_CPU) => Ok(Output { end: End::TimedOut, ..output }),
            Some(1) if output.stderr.starts_with(b"bwrap: ") => {
                Err(Self::cannot_start(files::decode(&output.stderr).trim()))
            }
            Some(_) => Ok(output),
        }
    }

    /// Starts the sandbox with nothing to do, to find out before anything is spent whether it can
    /// start here. The error gives the cause and the remedy.
    pub fn try_out(&self) -> Result<(), String> {
        let scratch = Scratch::new().map_err(|cause| Self::cannot_start(&cause.to_string()))?;
        let output = self.run(&["/bin/sh", "-c", ":"].map(String::from), "/", &scratch, "", 60)?;
        let has_run = matches!(output.end, End::Exited(status) if status.success());
        if has_run { Ok(()) } else { Err(Self::cannot_start(files::decode(&output.stderr).trim())) }
    }

    /// The message for a sandbox that did not start, given what bubblewrap or the system said.
    pub fn cannot_start(cause: &str) -> String {
        let setting = std::fs::read("/proc/sys/kernel/apparmor_restrict_unprivileged_userns");
        let restricted = on_path("bwrap").filter(|_| setting.is_ok_and(|is_on| is_on == b"1\n"));
        advice::on_not_starting(cause, restricted.as_deref())
    }

    /// Which key to add, for a command that failed and printed this. `users_variables` are the
    /// names of those that the user has set.
    pub fn what_it_lacked<'a>(
        &self,
        printed: &str,
        users_variables: impl Iterator<Item = &'a str>,
        host: &Host,
    ) -> Option<String> {
        let withheld = users_variables.filter(|name| !self.variables.contains_key(*name));
        advice::on_variables(printed, withheld)
            .or_else(|| advice::on_network(printed).filter(|_| !self.network))
            .or_else(|| self.missing_need(printed, host))
    }

    /// Which program or path to add to `needs`, for a command that failed and printed this.
    pub fn missing_need(&self, printed: &str, host: &Host) -> Option<String> {
        advice::on_programs(printed, |name| host.on_path(name).is_some()).or_else(|| {
            advice::on_paths(printed, HOME, |path| path.exists() && !self.is_settled(path))
        })
    }

    fn home(&self, scratch: &Scratch) -> io::Result<PathBuf> {
        let home = scratch.folder("home")?;
        #[cfg(unix)]
        for (name, target) in &self.home_links {
            let link = home.join(name);
            // One that is there already is in a folder that is linked as a whole.
            if link.symlink_metadata().is_err() {
                scratch.folder(files::folder_of(&link))?;
                std::os::unix::fs::symlink(target, link)?;
            }
        }
        Ok(home)
    }

    fn all_variables(
        &self,
        home: &Path,
        temporary: &Path,
        last_folders: &[impl AsRef<Path>],
    ) -> BTreeMap<String, String> {
        let first_folders = self.search_path.iter().map(PathBuf::as_path);
        let path = env::join_paths(first_folders.chain(last_folders.iter().map(AsRef::as_ref)));
        let usual = [
            ("PATH", path.unwrap_or_default()),
            ("HOME", home.into()),
            ("TMPDIR", temporary.into()),
            ("LANG", "C.UTF-8".into()),
        ];
        let usual =
            usual.map(|(name, value)| (name.to_owned(), value.to_string_lossy().into_owned()));
        usual.into_iter().chain(self.variables.clone()).collect()
    }
}

/// Whether a shell can set a variable of this name.
pub(crate) fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Under root, hands the scratch folder and the sandbox to `nobody`.
#[cfg(unix)]
fn leave_root(bwrap: &mut Command, scratch: &Path) -> io::Result<()> {
    use std::os::unix::process::CommandExt;
    const NOBODY: u32 = 65534;

    if rustix::process::geteuid().is_root() {
        for entry in walkdir::WalkDir::new(scratch).contents_first(true) {
            std::os::unix::fs::lchown(entry?.path(), Some(NOBODY), Some(NOBODY))?;
        }
        bwrap.uid(NOBODY).gid(NOBODY);
    }
    Ok(())
}
