//! The one way out of a sandbox that has no network.
//!
//! Agents want an address, but only a file can be handed into the sandbox. So vulneval starts itself
//! there, forwards a loopback port to a Unix socket, and runs the command.

use std::ffi::OsString;
use std::io;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::OnceLock;
use std::{env, thread};

use super::{Access, Host, Sandbox};

/// The first argument that makes vulneval a bridge. The socket and the agent's command follow.
const FLAG: &str = "--bridge";
/// Each sandbox has a loopback of its own, so the port is always free.
pub(crate) const ADDRESS: &str = "127.0.0.1:8123";

/// Set if this process is vulneval, and not another program that uses the library.
static OWN_PROGRAM: OnceLock<PathBuf> = OnceLock::new();

impl Sandbox {
    /// Lets the command reach `socket` at [`ADDRESS`]. Returns the words to put before its own.
    pub fn add_bridge(&mut self, socket: &Path, host: &Host) -> io::Result<[String; 3]> {
        const WORDS: [&str; 3] = ["/run/vulneval/bridge", FLAG, "/run/vulneval/socket"];
        let program = OWN_PROGRAM.get().cloned().or_else(|| host.on_path("vulneval"));
        let program = program.ok_or_else(|| io::Error::other("there is no `vulneval` on PATH"))?;
        self.mount(&program, WORDS[0], Access::Read);
        self.mount(socket, WORDS[2], Access::Read);
        Ok(WORDS.map(String::from))
    }
}

/// The binary calls this first. If it was started as a bridge, that is all that it does.
pub(crate) fn run_if_asked() -> Option<ExitCode> {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    if arguments.first().is_none_or(|first| first != FLAG) {
        OWN_PROGRAM.set(env::current_exe().ok()?).ok();
        return None;
    }
    Some(ExitCode::from(run(&arguments[1..]).unwrap_or_else(|cause| {
        eprintln!("cannot start the command behind the bridge: {cause}");
        1
    })))
}

/// Returns the command's exit status.
fn run(arguments: &[OsString]) -> io::Result<u8> {
    let [socket, program, arguments @ ..] = arguments else {
        return Err(io::Error::other("expected a socket and a command"));
    };
    let (listener, socket) = (TcpListener::bind(ADDRESS)?, PathBuf::from(socket));
    thread::spawn(move || {
        for agent in listener.incoming().flatten() {
            let socket = socket.clone();
            thread::spawn(move || forward(&agent, &socket));
        }
    });
    let status = Command::new(program).args(arguments).status()?;
    Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}

fn forward(agent: &TcpStream, socket: &Path) -> io::Result<()> {
    agent.set_nodelay(true)?;
    let gateway = &UnixStream::connect(socket)?;
    thread::scope(|scope| {
        scope.spawn(|| {
            io::copy(&mut &*agent, &mut &*gateway).ok();
            gateway.shutdown(Shutdown::Write)
        });
        io::copy(&mut &*gateway, &mut &*agent).ok();
        agent.shutdown(Shutdown::Both)
    })
}
