//! What to generate, and what that asks of each pair.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::VERSION;
use super::dice::Dice;
use super::language::Language;
use super::pair::{self, PairSpec, Twins};
use super::templates::TEMPLATES;
use crate::case::language_named;
use crate::error::{Error, Result, unknown};

const MAX_PAIRS: usize = 50_000;
const MAX_DEPTH: usize = 30;
const MAX_FILES: usize = 100;

/// The least and the greatest number of steps.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Depths(usize, usize);

impl FromStr for Depths {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (least, most) = text.split_once(['-', '–']).unwrap_or((text, text));
        match (least.trim().parse(), most.trim().parse()) {
            (Ok(least @ 1..), Ok(most @ ..=MAX_DEPTH)) if least <= most => Ok(Self(least, most)),
            _ => Err(format!("give a depth from 1 to {MAX_DEPTH}, or a range such as 2-8")),
        }
    }
}

/// All that decides a generated dataset's bytes. The dataset keeps it, as `generator.json`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recipe {
    version: u32,
    seed: String,
    pub pairs: usize,
    depth: Depths,
    languages: Vec<Language>,
    categories: Vec<String>,
    pub files: usize,
}

impl Recipe {
    /// No languages or no categories means all of them. Their order does not count.
    pub fn new(
        seed: &str,
        pairs: usize,
        depth: Depths,
        languages: &[String],
        categories: &[String],
        files: usize,
    ) -> Result<Self> {
        if seed.trim().is_empty() {
            return Err(Error::input("--seed is empty; give a text that nobody else would choose"));
        }
        for (flag, value, most) in [("--pairs", pairs, MAX_PAIRS), ("--files", files, MAX_FILES)] {
            if !(1..=most).contains(&value) {
                return Err(Error::input(format!("{flag} must be from 1 to {most}, not {value}")));
            }
        }
        let languages = languages.iter().map(|name| language_named(name));
        let languages = chosen("language", languages, Language::VARIANTS.into(), |it| it.name())?;
        let categories = categories.iter().map(|name| name.trim().to_lowercase());
        let all = TEMPLATES.sinks.keys().cloned().collect();
        let categories = chosen("category", categories, all, String::as_str)?;
        let seed = seed.to_owned();
        Ok(Self { version: VERSION, seed, pairs, depth, languages, categories, files })
    }

    /// One pair for each language, category and depth from 2 to 12, from a seed that nobody can guess.
    pub fn private() -> Self {
        let (seed, depth) = (uuid::Uuid::new_v4().simple().to_string(), Depths(2, 12));
        let pairs = Language::VARIANTS.len() * TEMPLATES.sinks.len() * (depth.1 - depth.0 + 1);
        Self::new(&seed, pairs, depth, &[], &[], 1).expect("these options are valid")
    }

    /// Whether this makes all that `earlier` made, and perhaps more pairs.
    pub(super) fn extends(&self, earlier: &Self) -> bool {
        earlier.pairs <= self.pairs && *earlier == Self { pairs: earlier.pairs, ..self.clone() }
    }

    /// The pair with this number, counted from 1.
    ///
    /// Pairs take turns over languages, categories and depths, so that any number of them is spread
    /// evenly. A round holds each combination once. The dice depend on the combination and the
    /// round, not on the number, so other options give the same programs for what they share.
    pub(super) fn pair(&self, number: usize) -> (PairSpec, Twins) {
        let Depths(least, most) = self.depth;
        let split = |turn: usize, count: usize| (turn % count, turn / count);
        let (language, turn) = split(number - 1, self.languages.len());
        let (categories, depths) = (self.categories.len(), most - least + 1);
        let (turn, round) = split(turn, categories * depths);
        // Category and depth advance together. Whenever both are back at their start, the depth
        // skips one, which opens combinations that have not come yet.
        let lap = (1..=depths).map(|laps| laps * categories).find(|turns| turns % depths == 0);
        let skipped = turn / lap.expect("the last is a multiple of the depths");
        let (category, depth) = (turn % categories, least + (turn + skipped) % depths);

        let (language, category) = (self.languages[language], &self.categories[category]);
        let sink = TEMPLATES.sinks.get_key_value(category);
        let (category, sink) = sink.expect("a recipe's categories are sinks");
        let spec = PairSpec { language, category, sink, depth, files: self.files };
        let seed = format!("{} {category} {depth} {round} {}", language.name(), self.seed);
        (spec, pair::draw(spec, Dice::new(&seed), number))
    }
}

/// Those of `all` that are wanted, or all of them if none is.
fn chosen<T>(
    what: &str,
    wanted: impl Iterator<Item = String>,
    mut all: Vec<T>,
    name: impl Fn(&T) -> &str,
) -> Result<Vec<T>> {
    let wanted: Vec<String> = wanted.collect();
    if let Some(wrong) = wanted.iter().find(|wanted| all.iter().all(|one| name(one) != *wanted)) {
        let problem = unknown(what, wrong, all.iter().map(&name));
        return Err(Error::input(format!("--{what}: {problem}")));
    }
    all.retain(|one| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name(one)));
    Ok(all)
}
