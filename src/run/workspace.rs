//! What a run tells the provider of a workspace command.

use std::path::PathBuf;

use super::Plan;
use crate::provider::workspace::Surroundings;
use crate::strategy::workspace::failure_in;

impl Plan<'_> {
    pub(super) fn surroundings(&self) -> Surroundings {
        Surroundings { private: self.private_paths(), failure_in }
    }

    /// All that holds labels, twins or earlier answers.
    fn private_paths(&self) -> Vec<PathBuf> {
        let config = &self.eval.config;
        let mut paths = self.private.clone();
        paths.extend([config.folder().to_owned(), config.cassettes()]);
        paths.extend(self.eval.options.out.clone());
        // The tables are in those folders. They are named so that `needs` cannot bring one back.
        paths.extend(config.dataset.paths().iter().map(|path| config.resolve(path)));
        paths.extend(["cases.csv", "cases.jsonl"].map(|table| self.dataset.root.join(table)));
        for results in &config.results {
            // Of a pattern, the folder that holds all of its files.
            let parts = results.path.iter();
            let fixed = parts.take_while(|part| !part.to_string_lossy().contains(['{', '*', '?']));
            paths.push(config.resolve(fixed.collect::<PathBuf>()));
        }
        paths
    }
}
