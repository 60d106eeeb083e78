//! Reading the result files that a config names.

use super::Eval;
use super::model::Model;
use crate::case::cwe::Weaknesses;
use crate::case::{self, Case};
use crate::import::{self, ImportOptions, Imported};
use crate::support::error::{Error, Result};
use crate::support::files;

pub(super) fn import(
    eval: &Eval,
    models: &[Model],
    cases: &[Case],
    weaknesses: &Weaknesses,
) -> Result<Vec<Imported>> {
    let config = &eval.config;
    let mut names: Vec<String> = models.iter().map(|model| model.name.clone()).collect();
    let mut imported = Vec::new();
    for (index, results) in config.results.iter().enumerate() {
        let refuse =
            |problem: String| -> Error { config.error(&format!("results.{index}"), problem) };
        let path = config.resolve(&results.path);
        if !path.exists() {
            return Err(refuse(files::not_found(&path)));
        }
        let language = results.language.as_deref().map(case::language_named);
        let options = ImportOptions { cases, weaknesses, by: &[], language: language.as_deref() };
        let scanners = import::read(&path, options)?;
        let is_alone = scanners.len() == 1;
        for mut scanner in scanners {
            if let Some(name) = &results.name {
                scanner.name =
                    if is_alone { name.clone() } else { format!("{name}/{}", scanner.name) };
            }
            if names.contains(&scanner.name) {
                let name = scanner.name;
                return Err(refuse(format!(
                    "two scanners are called {name:?}; give each its own `name`"
                )));
            }
            names.push(scanner.name.clone());
            imported.push(scanner);
        }
    }
    Ok(imported)
}
