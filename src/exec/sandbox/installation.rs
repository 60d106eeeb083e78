//! Finding a program, and showing a sandbox the rest of its installation.
//!
//! What is on `PATH` is seldom the whole program. It may be a version manager's shim, a link into
//! a package, or a script whose interpreter is installed somewhere else again.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, iter};

use super::Sandbox;
use super::mounts::{is_system, links_on_the_way};
use crate::disk::files::{self, folder_of, name_of};

/// Version managers that have a folder `shims`, and answer `which NAME` with the real program.
const MANAGERS: [&str; 7] = ["asdf", "goenv", "jenv", "mise", "nodenv", "pyenv", "rbenv"];
/// The parts of an environment that shares its folder with the user's own files.
const PARTS: [&str; 4] = ["bin", "lib", "lib64", "pyvenv.cfg"];
/// A script's interpreter may be a script too, but not for ever.
const MOST_INTERPRETERS: usize = 4;

/// Where the names in a config are looked up.
#[derive(Debug, Clone)]
pub(crate) struct Host {
    /// The config's folder, as an absolute path.
    pub folder: PathBuf,
    search_path: Vec<PathBuf>,
}

impl Host {
    /// `search_path` is the user's `PATH`.
    pub fn new(folder: PathBuf, search_path: &str) -> Self {
        let search_path = env::split_paths(search_path).filter(|path| path.is_absolute()).collect();
        Self { folder, search_path }
    }

    /// A path from the config's folder, from the home folder (`~/…`), or an absolute one.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.folder.join(path),
        }
    }

    pub(super) fn on_path(&self, name: &str) -> Option<PathBuf> {
        programs_in(&self.search_path, name).find_map(|program| self.behind_shim(program))
    }

    /// The program that a version manager would run here, or the program itself if it is no shim.
    /// Asking now keeps the manager out of the sandbox, where a project's `.python-version` would
    /// pick another version.
    fn behind_shim(&self, program: PathBuf) -> Option<PathBuf> {
        let (folder, name) = (folder_of(&program), name_of(&program));
        let root = folder_of(folder);
        let is_same = |other: &str| is_same_file(&program, &folder.join(other));
        let manager = match name_of(root).trim_start_matches('.') {
            manager if folder.ends_with("shims") && MANAGERS.contains(&manager) => {
                manager.to_owned()
            }
            _ if name != "rustup" && is_same("rustup") => "rustup".to_owned(),
            _ if is_same("volta-shim") => "volta".to_owned(),
            _ => return Some(program),
        };
        let folders: Vec<_> =
            iter::once(root.join("bin")).chain(self.search_path.clone()).collect();
        let mut which = Command::new(programs_in(&folders, &manager).next()?);
        which.args(["which", &name]).current_dir(&self.folder);
        let answer = which.env(format!("{}_ROOT", manager.to_uppercase()), root).output().ok()?;
        let real = PathBuf::from(files::decode(&answer.stdout).trim());
        (answer.status.success() && real.is_file()).then_some(real)
    }
}

impl Sandbox {
    /// Finds a program by its name or path, and shows it with its installation. A name is looked
    /// for among the needs that were added before, and then on the user's `PATH`.
    pub fn add_program(&mut self, name: &str, host: &Host) -> Option<PathBuf> {
        let program = self.find(name, host)?;
        self.install(&program, host, 0);
        Some(program)
    }

    /// Shows an entry of `needs`: a path, or else the name of a program. The programs of a needed
    /// environment go on `PATH`. An error says what is wrong with the entry.
    pub fn add_need(&mut self, need: &Path, host: &Host) -> Result<PathBuf, String> {
        let path = host.resolve(need);
        if !path.exists() {
            let program = self.add_program(&need.to_string_lossy(), host);
            return program.ok_or_else(|| files::not_found(&path));
        }
        self.show(&path);
        if let (Ok(name), Ok(real)) = (need.strip_prefix("~"), path.canonicalize()) {
            self.home_links.insert(name.to_owned(), real);
        }
        let path = real_but_last(&path).unwrap_or(path);
        for programs in ["bin", ".bin"].map(|name| path.join(name)) {
            if programs.is_dir() {
                self.put_on_path(&programs);
            }
        }
        if path.join("pyvenv.cfg").exists() {
            self.install(&path.join("bin/python"), host, 0);
        } else if path.ends_with("node_modules") {
            self.add_program("node", host);
        } else if is_executable(&path) {
            self.install(&path, host, 0);
        }
        Ok(path)
    }

    fn find(&self, name: &str, host: &Host) -> Option<PathBuf> {
        if Path::new(name).components().count() == 1 {
            let folders: Vec<_> =
                self.search_path.iter().filter(|at| !is_system(at)).cloned().collect();
            return programs_in(&folders, name).next().or_else(|| host.on_path(name));
        }
        let program = real_but_last(&host.resolve(Path::new(name)))?;
        program.is_file().then(|| host.behind_shim(program))?
    }

    fn install(&mut self, program: &Path, host: &Host, depth: usize) {
        let Ok(real) = program.canonicalize() else { return };
        self.show(program);
        if !["/usr/bin", "/bin"].iter().any(|usual| folder_of(program) == Path::new(usual)) {
            self.put_on_path(folder_of(program));
        }
        let links = links_on_the_way(program).into_iter().filter(|link| link.is_file());
        for file in links.chain([real.clone()]) {
            self.show_package_of(&file);
        }
        let is_npm = real.iter().any(|part| part == "node_modules");
        // pnpm starts its programs through shell scripts, whose first line does not name Node.
        let interpreters = interpreter_of(&real).into_iter().chain(is_npm.then(|| "node".into()));
        for name in interpreters.chain(base_python_of(program)) {
            if let Some(interpreter) = self.find(&name, host).filter(|_| depth < MOST_INTERPRETERS)
            {
                self.install(&interpreter, host, depth + 1);
            }
        }
    }

    /// Shows the environment or package that holds a file, but none of the user's own files.
    fn show_package_of(&mut self, file: &Path) {
        // The outermost, since npm and pnpm put what a package depends on beside it.
        if let Some(modules) = file.ancestors().filter(|at| at.ends_with("node_modules")).last() {
            return self.show(modules);
        }
        let in_opt = file.ancestors().find(|at| at.parent() == Some(Path::new("/opt")));
        let prefix = Some(folder_of(file)).filter(|at| at.ends_with("bin")).and_then(Path::parent);
        let Some(top) = prefix.or(in_opt).filter(|top| top.parent().is_some()) else { return };
        let is_environment = is_python_environment(top);
        let home = env::home_dir().and_then(|home| home.canonicalize().ok());
        let is_shared =
            self.private_within(top).is_some() || home.is_some_and(|at| at.starts_with(top));
        if top.ends_with(".local") {
            // `pip install --user`. Python would look for these packages in the empty home.
            self.show(&top.join("lib"));
            self.variables.entry("PYTHONUSERBASE".into()).or_insert(top.display().to_string());
        } else if is_environment && is_shared {
            PARTS.iter().for_each(|part| self.show(&top.join(part)));
        } else if is_environment {
            self.show(top);
        } else if !is_shared && !self.is_private(top) {
            // Without libraries it is a folder of single programs, such as ~/.cargo/bin, and what
            // lies beside that may be a login.
            let has_libraries =
                ["lib", "lib64", "libexec"].iter().any(|name| top.join(name).is_dir());
            if has_libraries || in_opt.is_some() {
                self.show(top);
            }
        }
    }

    fn put_on_path(&mut self, folder: &Path) {
        if !self.search_path.iter().any(|known| known == folder) {
            self.search_path.push(folder.to_owned());
        }
    }
}

/// Whether a folder is a virtual environment, or one of conda's.
pub(crate) fn is_python_environment(folder: &Path) -> bool {
    ["pyvenv.cfg", "conda-meta"].iter().any(|mark| folder.join(mark).exists())
}

/// The path with no `..` and no link, but for its last part: a program may go by its link's name.
pub(crate) fn real_but_last(path: &Path) -> Option<PathBuf> {
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}

/// A program on this process's own `PATH`.
pub(crate) fn on_path(name: &str) -> Option<PathBuf> {
    let folders =
        Vec::from_iter(env::split_paths(&env::var_os("PATH")?).filter(|at| at.is_absolute()));
    programs_in(&folders, name).next()
}

fn programs_in(folders: &[PathBuf], name: &str) -> impl Iterator<Item = PathBuf> {
    let names = [name.to_owned(), format!("{name}{}", env::consts::EXE_SUFFIX)];
    let places = folders.iter().flat_map(move |at| names.clone().map(|name| at.join(name)));
    places.filter(|path| is_executable(path))
}

/// The name or path of the program that a script's first line asks for.
fn interpreter_of(script: &Path) -> Option<String> {
    let start = files::decode(files::start_of(script).strip_prefix(b"#!")?);
    let is_env =
        |word: &&str| word.ends_with("/env") || word.starts_with('-') || word.contains('=');
    start.lines().next()?.split_whitespace().find(|word| !is_env(word)).map(str::to_owned)
}

/// The Python that a program's virtual environment was made from, whose library it uses.
fn base_python_of(program: &Path) -> Option<String> {
    let settings = fs::read_to_string(folder_of(program).with_file_name("pyvenv.cfg")).ok()?;
    let home = settings.lines().find_map(|line| line.strip_prefix("home = "))?;
    Some(format!("{}/python3", home.trim()))
}

#[cfg(unix)]
fn is_executable(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0)
}

#[cfg(unix)]
fn is_same_file(a: &Path, b: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let identity = |path: &Path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
    identity(a).is_some_and(|a| identity(b) == Some(a))
}

#[cfg(not(unix))]
fn is_executable(path: &Path) -> bool {
    path.is_file()
}

#[cfg(not(unix))]
fn is_same_file(_: &Path, _: &Path) -> bool {
    false
}
