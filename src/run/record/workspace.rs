//! What a run tells the provider of a workspace command.

use std::path::PathBuf;
use std::sync::Arc;

use crate::case::Tree;
use crate::dataset::projects::patterns::Patterns;
use crate::dataset::projects::withheld::is_agent_setting;
use crate::provider::workspace::Surroundings;
use crate::run::Plan;
use crate::strategy::workspace::failure_in;

impl Plan<'_> {
    /// Takes a project's settings for agents out of a command's copy, since an agent would start the
    /// hooks and servers in them. Those that `reveal` or a label names stay.
    pub(super) fn leave_out_agent_settings(&self, target: usize, files: &mut Arc<Tree>) {
        let reveal = Patterns::new(self.eval.config.dataset.reveal()).ok();
        let places = self.run.targets[target].labels.iter().flat_map(|label| &label.places);
        let is_left_out = |path: &str| {
            is_agent_setting(path)
                && !reveal.as_ref().is_some_and(|reveal| reveal.matches(path))
                && !places.clone().any(|place| place.file == path)
        };
        if files.files().any(|(path, _)| is_left_out(path)) {
            *files = Arc::new(files.files().filter(|(path, _)| !is_left_out(path)).collect());
        }
    }

    /// A command is kept from all that holds labels, twins or earlier answers.
    pub(super) fn surroundings(&self) -> Surroundings {
        let config = &self.eval.config;
        let mut paths = self.private.clone();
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
        Surroundings { private: paths, failure_in }
    }
}
