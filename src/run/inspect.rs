//! Loading a dataset as a run would, to report on it and ask no one.

use std::collections::BTreeMap;
use std::path::Path;

use super::fixes::{self, Verifiers};
use super::{Eval, load};
use crate::case::Task;
use crate::config::Config;
use crate::dataset::Dataset;
use crate::dataset::projects::trees::TreeScope;
use crate::disk::files;
use crate::error::{Error, Result};
use crate::fix::suite::{Bench, Proof};
use crate::formats::yaml;
use crate::progress::Progress;

pub(crate) struct Inspection {
    pub dataset: Dataset,
    /// If they were asked for, what the tests and the build showed, by case.
    pub proofs: BTreeMap<String, Proof>,
}

/// `path` is a config, or a dataset's table or folder. With `prove`, the projects' own tests are
/// run, and the proofs recorded.
pub(crate) fn inspect(path: &Path, prove: bool, progress: &Progress) -> Result<Inspection> {
    let config = match yaml::has_ending(path) {
        true => Config::load_dataset(path)?,
        false if path.exists() => Config::of_dataset(path)?,
        false => return Err(Error::input(files::not_found(path))),
    };
    let eval = Eval::of(config);
    let mut dataset = load::dataset(&eval, progress)?;
    let pairs = fixes::take_flaws(&mut dataset, Task::Find)?;
    load::prepare(&eval, &mut dataset, TreeScope::All, progress)?;
    let mut proofs = BTreeMap::new();
    if prove {
        let verifiers = Verifiers::load(&eval, &mut dataset, &pairs, progress)?;
        let private = load::private_folders(&eval, &dataset);
        let bench = Bench::new(eval.config.folder(), private, &verifiers.suites)?;
        proofs =
            verifiers.suites.prove(&Vec::from_iter(verifiers.suites.all()), &bench, progress)?;
    }
    Ok(Inspection { dataset, proofs })
}
