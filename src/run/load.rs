//! Finding the dataset that a config names, and describing it for the summary.

use std::path::PathBuf;

use sha2::{Digest, Sha256};

use super::Eval;
use super::config::DatasetConfig;
use crate::case::Case;
use crate::case::cwe::Weaknesses;
use crate::dataset::{self, Checkout, Dataset, LoadOptions};
use crate::score::summary::DatasetSummary;
use crate::support::error::Result;
use crate::support::files;
use crate::support::progress::Progress;

pub(super) fn dataset(
    eval: &Eval,
    weaknesses: &Weaknesses,
    progress: &Progress,
) -> Result<Dataset> {
    let (config, dataset) = (&eval.config, &eval.config.dataset);
    let from_git = dataset.git.as_ref().zip(dataset.rev.as_ref()).map(|(url, rev)| {
        // git runs in the cache folder, so a local repository needs its full path.
        let local = config.resolve(url).canonicalize().ok();
        let url = local.map_or(url.clone(), |path| path.to_string_lossy().into_owned());
        Checkout { url, rev: rev.to_lowercase(), only: &[] }
    });
    let inside = dataset.path.clone().unwrap_or_default();
    let path = match from_git.or(dataset.name.map(|edition| edition.checkout())) {
        Some(checkout) => {
            checkout.folder(|| progress.say("Fetching the dataset, once…"))?.join(inside)
        }
        None => config.resolve(inside),
    };
    if !path.exists() {
        return Err(config.error("dataset.path", files::not_found(&path)));
    }
    let (columns, language) = (&dataset.columns, dataset.language.as_deref());
    let by = &eval.options.by;
    dataset::load(&path, LoadOptions { columns, pairs: dataset.pairs, language, by, weaknesses })
}

pub(super) fn describe(dataset: &DatasetConfig, cases: &[Case]) -> DatasetSummary {
    let mut digest = Sha256::new();
    for case in cases {
        let cwes: Vec<String> = case.cwes.iter().map(ToString::to_string).collect();
        let label = format!("{} {} {}", case.vulnerable, case.category, cwes.join(" "));
        for part in [&case.id, &label, &case.source, &case.context] {
            digest.update(format!("{}:", part.len()));
            digest.update(part);
        }
    }
    let path = dataset.git.as_ref().map(PathBuf::from).or_else(|| dataset.path.clone());
    let name = dataset.name.map(|edition| format!("owasp-{}", edition.language()));
    DatasetSummary {
        name: name.or(path.map(|path| files::name_of(&path))).filter(|name| !name.is_empty()),
        digest: Some(hex::encode(digest.finalize())),
        view: Some(dataset.view.name().to_owned()),
        context: dataset.context,
        ..DatasetSummary::default()
    }
}
