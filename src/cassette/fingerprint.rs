//! What a command was when it answered.
//!
//! A key holds the question and the model's id, but nothing of the command behind that id. So a
//! [`Fingerprint`] is stored beside the key, and a recording is used only while it fits the
//! [`Command`] as it is now. It is not in the key because released recordings have none.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::modules::{self, files_of, is_environment, is_script};
use crate::disk::files::{self, MIB};
use crate::error::{Error, Result};
use crate::exec::sandbox::on_path;
use crate::provider::Descriptor;

/// The keys of a descriptor that cannot change what its command answers.
const BOOKKEEPING: [&str; 8] = [
    "api_key_env",
    "api_key_optional",
    "extends",
    "install",
    "max_cost",
    "ok_exit",
    "prices",
    "retries_after_timeout",
];

/// A larger file, such as a model's weights, is known by its size, so that a replay stays quick.
const LARGEST_READ: u64 = 64 * MIB;

/// Digests by the name that the descriptor gives each file or folder.
type Digests = BTreeMap<String, String>;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    descriptor: String,
    /// The scripts and rules beside the config.
    #[serde(default, skip_serializing_if = "Digests::is_empty")]
    files: Digests,
    /// What is installed on the machine. Only `--record` compares it.
    #[serde(default, skip_serializing_if = "Digests::is_empty")]
    program: Digests,
}

/// A descriptor's command as it is now.
#[derive(Debug)]
pub(crate) struct Command {
    descriptor: String,
    files: Vec<Part>,
    /// The names and paths of what is installed. A replay never reads them.
    installed: Vec<(String, PathBuf)>,
    program: OnceLock<Vec<Part>>,
    /// The name of the program, of the first script among its arguments, and of its modules.
    code: Vec<String>,
}

/// A file or folder that a descriptor names.
#[derive(Debug)]
struct Part {
    name: String,
    path: PathBuf,
    /// Whether it stands only for the scripts in its folder.
    is_scripts: bool,
    digest: String,
    modified: Option<SystemTime>,
}

impl Command {
    /// `None` for a descriptor of a server. `folder` is the config's.
    pub fn of(descriptor: &Descriptor, folder: &Path) -> Result<Option<Self>> {
        let Some((program, arguments)) = descriptor.command.split_first() else { return Ok(None) };
        let mut keys = descriptor.stated.clone();
        keys.retain(|key, _| !BOOKKEEPING.contains(&key.as_str()));
        let keys = serde_json_canonicalizer::to_vec(&keys).expect("it holds only JSON values");

        // A word may be `--rules=my.yaml`, or a shell's whole command line.
        let pieces = arguments.iter().flat_map(|word| {
            let pieces = word.split(|c: char| c.is_whitespace() || "=;&|<'\"".contains(c));
            pieces.chain([word.as_str()])
        });
        let pieces: Vec<&str> = pieces.filter(|piece| !piece.is_empty()).collect();
        // The first file need not be code: in `./scan --log scan.log`, it is the command's output.
        let is_code = |piece: &&str| {
            let path = folder.join(piece);
            path.is_file() && (is_script(piece) || files::start_of(&path).starts_with(b"#!"))
        };
        let script = pieces.iter().copied().find(is_code);
        let mut code: Vec<String> =
            [program.as_str()].into_iter().chain(script).map(str::to_owned).collect();

        // A workspace command's other relative paths lead into its copy of the code.
        let is_outside_copy = |name: &&str| !descriptor.workspace || Path::new(name).is_absolute();
        let mut names: Vec<&str> = pieces.into_iter().filter(is_outside_copy).collect();
        names.extend(descriptor.needs.iter().filter_map(|need| need.to_str()));
        let is_on_path = !program.contains(['/', '\\']);
        if !is_on_path {
            names.push(program);
        }

        let mut modules = modules::behind(names.iter().copied(), folder);
        // One that the descriptor gives by its path keeps that name.
        modules.retain(|it| names.iter().all(|name| folder.join(name) != folder.join(&it.name)));
        let inputs = modules.iter().filter(|it| !it.may_be_output).map(|it| &it.name);
        code.extend(inputs.filter(|name| folder.join(name).is_file()).cloned());
        names.extend(modules.iter().map(|it| it.name.as_str()));

        let mut named: BTreeMap<&str, PathBuf> =
            names.into_iter().map(|name| (name, folder.join(name))).collect();
        if is_on_path && let Some(path) = on_path(program) {
            named.insert(program, path);
        }

        let (mut files, mut installed) = (Vec::new(), Vec::new());
        let real_folder = folder.canonicalize().map_err(|cause| Error::reading(folder, cause))?;
        for (name, path) in named {
            // A folder such as `.` holds the cassettes too, which change with every recording.
            if !path.canonicalize().is_ok_and(|real| !real_folder.starts_with(real)) {
                continue;
            }
            let is_built = name == program && (is_on_path || files::start_of(&path).contains(&0));
            if !is_built && Path::new(name).is_relative() && !is_installation(name, folder) {
                files.push(Part::read(name, path.clone(), false)?);
                // A folder that the command writes to does not count, but its code still must.
                if path.is_dir() && files_of(&path, true).next().is_some() {
                    files.push(Part::read(&format!("{name}/*"), path, true)?);
                }
            } else if path.is_file() {
                installed.push((name.to_owned(), path));
            }
        }
        let descriptor = short(Sha256::new_with_prefix(keys));
        Ok(Some(Self { descriptor, files, installed, program: OnceLock::new(), code }))
    }

    /// What to store beside a reply that the command has just given.
    pub fn fingerprint(&self) -> Fingerprint {
        // An argument that changes while the command runs is its log or its cache. If that
        // counted, every run would pay again.
        let is_input = |part: &&Part| {
            self.code.contains(&part.name)
                || part.modified == last_modified(&part.path, part.is_scripts)
        };
        let digests = |parts: &[Part]| {
            parts.iter().filter(is_input).map(|p| (p.name.clone(), p.digest.clone())).collect()
        };
        Fingerprint {
            descriptor: self.descriptor.clone(),
            files: digests(&self.files),
            program: digests(self.program()),
        }
    }

    /// What has changed since a recording was made, which then misses.
    pub fn change_since<'a>(&'a self, then: &Fingerprint) -> Option<&'a str> {
        if then.descriptor != self.descriptor {
            return Some("the command's descriptor");
        }
        changed(&self.files, &then.files)
    }

    /// The name of an installed program or file that is not the one that made a recording.
    pub fn other_program<'a>(&'a self, then: &Fingerprint) -> Option<&'a str> {
        changed(self.program(), &then.program)
    }

    /// Reads what is installed now, and not when it is first needed.
    pub fn read_program(&self) {
        self.program();
    }

    /// A program that cannot be read is left out: starting it gives the better error.
    fn program(&self) -> &[Part] {
        let read = |(name, path): &(String, PathBuf)| {
            let part = Part::read(name, path.clone(), false).ok()?;
            Some(Part { digest: package_of(path).unwrap_or(part.digest), ..part })
        };
        self.program.get_or_init(|| self.installed.iter().filter_map(read).collect())
    }
}

/// The first file whose digest differs. A file that is absent now, or was absent then, is passed
/// over, so that a replay works on a machine that lacks it.
fn changed<'a>(now: &'a [Part], then: &Digests) -> Option<&'a str> {
    let differs = |part: &&Part| then.get(&part.name).is_some_and(|then| *then != part.digest);
    now.iter().find(differs).map(|part| part.name.as_str())
}

impl Part {
    fn read(name: &str, path: PathBuf, is_scripts: bool) -> Result<Self> {
        let (mut digest, modified) = (Sha256::new(), last_modified(&path, is_scripts));
        for file in files_of(&path, is_scripts) {
            let unreadable = |cause| Error::reading(&file, cause);
            let inside = file.strip_prefix(&path).unwrap_or(&file).to_string_lossy();
            let size = fs::metadata(&file).map_err(unreadable)?.len();
            let content = match size > LARGEST_READ {
                true => size.to_string().into_bytes(),
                false => fs::read(&file).map_err(unreadable)?,
            };
            // Git may check a script out with either kind of line end.
            let content = match str::from_utf8(&content) {
                Ok(text) => Sha256::digest(text.replace("\r\n", "\n")),
                Err(_) => Sha256::digest(&content),
            };
            digest.update(inside.replace('\\', "/") + "\0");
            digest.update(content);
        }
        Ok(Self { name: name.to_owned(), path, is_scripts, digest: short(digest), modified })
    }
}

fn last_modified(path: &Path, only_scripts: bool) -> Option<SystemTime> {
    files_of(path, only_scripts).filter_map(|file| fs::metadata(file).ok()?.modified().ok()).max()
}

fn is_installation(name: &str, folder: &Path) -> bool {
    let mut parts = Path::new(name).ancestors().filter(|part| part.file_name().is_some());
    parts.any(|part| is_environment(&folder.join(part)))
}

/// The npm or Python package that installed a program, with its version. Such a program is a
/// launcher of a few lines, which stay the same when the package is upgraded.
fn package_of(program: &Path) -> Option<String> {
    let program = program.canonicalize().ok()?;
    if program.iter().any(|part| part == "node_modules") {
        return program.ancestors().find_map(|folder| {
            let manifest = fs::read(folder.join("package.json")).ok()?;
            let manifest: serde_json::Value = serde_json::from_slice(&manifest).ok()?;
            Some(format!("{}-{}", manifest["name"].as_str()?, manifest["version"].as_str()?))
        });
    }
    // Each package's RECORD lists the launchers that it installed, by their relative paths.
    let environment = glob::Pattern::escape(program.parent()?.parent()?.to_str()?);
    let records = glob::glob(&format!("{environment}/lib/python*/*-packages/*.dist-info/RECORD"));
    let launcher = format!("../bin/{},", files::name_of(&program));
    let lists_it =
        |record: &PathBuf| fs::read_to_string(record).is_ok_and(|r| r.contains(&launcher));
    let record = records.ok()?.flatten().find(lists_it)?;
    Some(files::name_of(record.parent()?).trim_end_matches(".dist-info").to_owned())
}

/// Every recording repeats its digests, and 64 bits are enough to tell an edit.
fn short(digest: Sha256) -> String {
    hex::encode(&digest.finalize()[..8])
}
