//! Which files a sandbox has, as bubblewrap's options.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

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

static SYSTEM: LazyLock<Mounts> = LazyLock::new(|| {
    let (mut system, etc) = (Mounts::default(), Path::new("/etc"));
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

#[derive(Debug, Clone, Default)]
pub(super) struct Mounts {
    /// By the path inside the sandbox. A folder sorts before what is in it, which lies on top.
    entries: BTreeMap<PathBuf, Entry>,
    private: Vec<PathBuf>,
}

#[derive(Debug, Clone, PartialEq)]
enum Entry {
    /// The machine's own file or folder of this path, read-only.
    Same,
    /// A file or folder from elsewhere.
    From(PathBuf, Access),
    Link(PathBuf),
    /// An empty file or folder over a private one.
    Cover,
}

impl Mounts {
    pub fn new(private: &[PathBuf]) -> Self {
        let private = private.iter().cloned().chain(git_folders(private)).collect();
        Self { private, ..SYSTEM.clone() }
    }

    /// Shows what a path leads to, and each link on the way there, so that it means the same inside.
    pub fn show(&mut self, path: &Path) {
        let Ok(real) = path.canonicalize() else { return };
        self.entries.insert(real, Entry::Same);
        for link in links_on_the_way(path) {
            if let Ok(target) = fs::read_link(&link) {
                self.entries.insert(link, Entry::Link(target));
            }
        }
    }

    pub fn show_network_settings(&mut self) {
        NETWORK_SETTINGS
            .split_whitespace()
            .for_each(|name| self.show(&Path::new("/etc").join(name)));
    }

    pub fn mount(&mut self, outside: &Path, inside: PathBuf, access: Access) {
        self.entries.insert(inside, Entry::From(outside.to_owned(), access));
    }

    pub fn private_within(&self, folder: &Path) -> Option<PathBuf> {
        let folder = folder.canonicalize().ok()?;
        real(&self.private).find(|path| path.starts_with(&folder))
    }

    pub fn is_private(&self, path: &Path) -> bool {
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        real(&self.private).any(|private| path.starts_with(private))
    }

    /// Whether there is no point in asking for this path: it is there, or is the sandbox's own.
    pub fn is_settled(&self, path: &Path) -> bool {
        is_sandboxes_own(path)
            || self.private_within(path).is_some()
            || self.entries.keys().any(|shown| path.starts_with(shown) || shown.starts_with(path))
    }

    /// Private paths are looked up anew each time, since a folder of recordings may have appeared.
    pub fn options(&self) -> Vec<OsString> {
        let mut entries = self.entries.clone();
        // In a container, the user's own folders are often under /usr.
        let own: Vec<PathBuf> =
            env::home_dir().into_iter().chain([".env".into(), env::temp_dir()]).collect();
        for path in real(&self.private).chain(real(&own)) {
            entries.entry(path).or_insert(Entry::Cover);
        }

        let mut options: Vec<OsString> = Vec::new();
        let mut around: Vec<(&Path, &Entry)> = Vec::new();
        for (path, entry) in &entries {
            around.retain(|(outer, _)| path.starts_with(outer));
            let is_there = around.last().is_some_and(|(_, outer)| **outer == Entry::Same);
            let (option, source) = match entry {
                Entry::Same | Entry::Link(_) if is_there => continue,
                Entry::Cover if !is_there => continue,
                Entry::Same => ("--ro-bind-try", Some(path.as_path())),
                Entry::Link(target) => ("--symlink", Some(target.as_path())),
                Entry::From(outside, Access::Read) => ("--ro-bind", Some(outside.as_path())),
                Entry::From(outside, Access::Write) => ("--bind", Some(outside.as_path())),
                Entry::Cover if path.is_dir() => ("--tmpfs", None),
                Entry::Cover => ("--ro-bind", Some(Path::new("/dev/null"))),
            };
            options.push(option.into());
            options.extend(source.into_iter().chain([path.as_path()]).map(OsString::from));
            around.push((path, entry));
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
