//! Which files a sandbox has, as bubblewrap's options.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use super::Sandbox;
use crate::disk::files;

const PROGRAMS: &str = "/usr /bin /sbin /lib /lib32 /lib64 /nix/store";
/// What programs need from /etc. The rest of it may hold passwords, such as a package mirror's.
const SETTINGS: &str = "alternatives ca-certificates crypto-policies fonts ld.so.cache \
    maven/logging maven/m2.conf mime.types os-release pki/ca-trust pki/java pki/tls/certs \
    pki/tls/cert.pem pki/tls/openssl.cnf protocols services ssl/cert.pem ssl/certs ssl/openssl.cnf";
/// Distributions keep these languages' settings in folders such as /etc/java-17-openjdk.
const LANGUAGES: [&str; 4] = ["java", "perl", "php", "python"];
const NETWORK_SETTINGS: &str = "gai.conf host.conf hosts nsswitch.conf resolv.conf";
/// The kernel gives up on a path after this many links, too.
const MOST_LINKS: usize = 40;

/// The sandbox that every other starts from.
static SYSTEM: LazyLock<Sandbox> = LazyLock::new(|| {
    let (mut system, etc) = (Sandbox::default(), Path::new("/etc"));
    let mut paths = files::list(etc).unwrap_or_default();
    paths.retain(|path| LANGUAGES.iter().any(|name| files::name_of(path).starts_with(name)));
    paths.extend(SETTINGS.split_whitespace().map(|name| etc.join(name)));
    paths.extend(PROGRAMS.split_whitespace().map(PathBuf::from));
    paths.iter().for_each(|path| system.show(path));
    system
});

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    Write,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Mount {
    /// The machine's own file or folder of this path, read-only.
    Same,
    /// A file or folder from elsewhere.
    From(PathBuf, Access),
    Link(PathBuf),
    /// An empty file or folder over a private one.
    Cover,
}

impl Sandbox {
    /// `private` lists what must stay out of sight even inside a folder that is shown.
    pub fn new(private: &[PathBuf]) -> Self {
        let private = private.iter().cloned().chain(git_folders(private)).collect();
        Self { private, ..SYSTEM.clone() }
    }

    /// Shows a file or folder of the machine at its own path, read-only. Each link on the way there
    /// is shown too, so that the path means the same inside.
    pub fn show(&mut self, path: &Path) {
        let Ok(real) = path.canonicalize() else { return };
        self.mounts.insert(real, Mount::Same);
        for link in links_on_the_way(path) {
            if let Ok(target) = fs::read_link(&link) {
                self.mounts.insert(link, Mount::Link(target));
            }
        }
    }

    pub(super) fn show_network_settings(&mut self) {
        NETWORK_SETTINGS
            .split_whitespace()
            .for_each(|name| self.show(&Path::new("/etc").join(name)));
    }

    /// Shows a file, folder or socket of the machine at another path.
    pub fn mount(&mut self, outside: &Path, inside: impl Into<PathBuf>, access: Access) {
        self.mounts.insert(inside.into(), Mount::From(outside.to_owned(), access));
    }

    /// The first private path that `folder` is or holds.
    pub fn private_within(&self, folder: &Path) -> Option<PathBuf> {
        let folder = folder.canonicalize().ok()?;
        real(&self.private).find(|path| path.starts_with(&folder))
    }

    /// Whether a path is private, or lies in a private folder.
    pub fn is_private(&self, path: &Path) -> bool {
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        real(&self.private).any(|private| path.starts_with(private))
    }

    /// Whether it is pointless to advise this path for `needs`: it is there already, would be
    /// refused as private, or is the sandbox's own.
    pub(super) fn is_settled(&self, path: &Path) -> bool {
        is_sandboxes_own(path)
            || self.private_within(path).is_some()
            || self.mounts.keys().any(|shown| path.starts_with(shown) || shown.starts_with(path))
    }

    /// Private paths are looked up anew each time, since a folder of recordings may have appeared.
    pub(super) fn mount_options(&self) -> Vec<OsString> {
        let mut mounts = self.mounts.clone();
        // In a container, the user's own folders are often under /usr.
        let own: Vec<PathBuf> =
            env::home_dir().into_iter().chain([".env".into(), env::temp_dir()]).collect();
        for path in real(&self.private).chain(real(&own)) {
            mounts.entry(path).or_insert(Mount::Cover);
        }

        let mut options: Vec<OsString> = Vec::new();
        let mut around: Vec<(&Path, &Mount)> = Vec::new();
        for (path, mount) in &mounts {
            around.retain(|(outer, _)| path.starts_with(outer));
            let is_there = around.last().is_some_and(|(_, outer)| **outer == Mount::Same);
            let (option, source) = match mount {
                Mount::Same | Mount::Link(_) if is_there => continue,
                Mount::Cover if !is_there => continue,
                Mount::Same => ("--ro-bind-try", Some(path.as_path())),
                Mount::Link(target) => ("--symlink", Some(target.as_path())),
                Mount::From(outside, Access::Read) => ("--ro-bind", Some(outside.as_path())),
                Mount::From(outside, Access::Write) => ("--bind", Some(outside.as_path())),
                Mount::Cover if path.is_dir() => ("--tmpfs", None),
                Mount::Cover => ("--ro-bind", Some(Path::new("/dev/null"))),
            };
            options.push(option.into());
            options.extend(source.into_iter().chain([path.as_path()]).map(OsString::from));
            around.push((path, mount));
        }
        options
    }
}

/// Whether every sandbox has this path of its own, in place of the machine's.
pub(crate) fn is_sandboxes_own(path: &Path) -> bool {
    path == Path::new("/tmp") || path.starts_with("/dev") || path.starts_with("/proc")
}

/// Whether a path is among the system's programs and libraries, which every sandbox has.
pub(super) fn is_system(path: &Path) -> bool {
    PROGRAMS.split_whitespace().any(|folder| path.starts_with(folder))
}

/// Each link that the system follows to open an absolute path, in order.
pub(super) fn links_on_the_way(path: &Path) -> Vec<PathBuf> {
    let (mut links, mut walked, mut rest) = (Vec::new(), PathBuf::new(), path.to_owned());
    while links.len() < MOST_LINKS {
        let mut parts = rest.components();
        match parts.next() {
            None => break,
            Some(Component::ParentDir) => _ = walked.pop(),
            Some(part) => walked.push(part),
        }
        rest = parts.as_path().to_owned();
        if let Ok(target) = fs::read_link(&walked) {
            links.push(walked.clone());
            walked.pop();
            rest = target.join(rest);
        }
    }
    links
}

/// Those of the paths that exist, with their links followed.
fn real(paths: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    paths.iter().filter_map(|path| path.canonicalize().ok())
}

/// The git folders of the repositories that these paths are in: their history has the same files.
fn git_folders(paths: &[PathBuf]) -> Vec<PathBuf> {
    let (paths, mut found): (Vec<PathBuf>, _) = (real(paths).collect(), Vec::new());
    for git in paths.iter().flat_map(|path| path.ancestors()).map(|at| at.join(".git")) {
        // In a worktree or a submodule, `.git` is a file that says where the history is.
        let pointer = fs::read_to_string(&git).unwrap_or_default();
        if let Some(own) = pointer.strip_prefix("gitdir:") {
            let own = git.with_file_name(own.trim());
            found.extend(fs::read_to_string(own.join("commondir")).map(|at| own.join(at.trim())));
            found.push(own);
        }
        found.extend(git.exists().then_some(git));
    }
    found
}
