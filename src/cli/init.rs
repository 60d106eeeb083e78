//! `vulneval init`: the repository's own default set-up, from inside the binary.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use include_dir::{Dir, DirEntry, include_dir};

use super::Exit;
use crate::run::config::Config;
use crate::support::error::{Error, Result};
use crate::support::files;
use crate::support::progress::Progress;

static SUITE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/suites/starter");
static RECORDINGS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/cassettes/ollama");
static VERDICTS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/cassettes/verdicts");

pub(super) fn init(folder: &Path, progress: &Progress) -> Result<Exit> {
    let schema = format!("{:#}\n", Config::schema());
    let mut wanted: Vec<(PathBuf, &[u8])> =
        vec![(folder.join("eval.schema.json"), schema.as_bytes())];
    collect(&SUITE, &folder.join("suites/starter"), &mut wanted);
    collect(&RECORDINGS, &folder.join("cassettes/ollama"), &mut wanted);
    collect(&VERDICTS, &folder.join("cassettes/verdicts"), &mut wanted);
    wanted.push((folder.join("eval.yaml"), include_bytes!("../../eval.yaml")));

    let differs =
        |(path, bytes): &&(PathBuf, &[u8])| fs::read(path).is_ok_and(|there| there != *bytes);
    if let Some((path, _)) = wanted.iter().rev().find(differs) {
        return Err(Error::in_file(
            path,
            "it already exists, so nothing was written; name a new folder",
        ));
    }
    let ignore = folder.join(".gitignore");
    wanted.extend((!ignore.exists()).then_some((ignore, &b".env\n/results\n"[..])));
    for (path, bytes) in wanted {
        files::replace(&path, |file| file.write_all(bytes))?;
    }
    let folder = shell_words::quote(&folder.to_string_lossy()).into_owned();
    let enter = if folder == "." { String::new() } else { format!("cd {folder} && ") };
    progress.say(&format!(
        "Wrote eval.yaml, the starter suite and its cassettes.\nNext: {enter}vulneval run"
    ));
    Ok(Exit::Complete)
}

/// Leaves out what tools drop into a checkout, such as locks and caches.
fn collect(embedded: &Dir<'static>, into: &Path, found: &mut Vec<(PathBuf, &[u8])>) {
    for entry in embedded.entries() {
        let name = files::name_of(entry.path());
        match entry {
            _ if name.starts_with('.') || name == "__pycache__" => {}
            DirEntry::Dir(inner) => collect(inner, into, found),
            DirEntry::File(file) => found.push((into.join(file.path()), file.contents())),
        }
    }
}
