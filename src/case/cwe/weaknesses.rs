//! The table of weaknesses: the built-in file, extended by the user's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use itertools::Itertools;
use serde::Deserialize;

use super::Cwe;
use super::catalogue::{self, CATALOGUE, NICKNAMES, TITLES};
use super::names::{self, Names, Pattern};
use crate::error::Result;
use crate::formats::yaml;

const BUILT_IN: &str = include_str!("weaknesses.yaml");

/// One weakness in a file. It adds to any earlier entry with the same CWE.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a weakness, such as `{cwe: 89, names: [sqli]}`")]
struct Weakness {
    cwe: CweText,
    name: Option<String>,
    category: Option<String>,
    #[serde(default)]
    related: Vec<CweText>,
    #[serde(default)]
    names: Vec<Pattern>,
}

/// A CWE as a person writes it.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct CweText(Cwe);

impl TryFrom<String> for CweText {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let shown = crate::text::shorten(&text, 100);
        Cwe::parse(&text).map(Self).ok_or(format!("{shown:?} is not a CWE, such as 89 or CWE-89"))
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Weaknesses {
    titles: BTreeMap<Cwe, String>,
    categories: BTreeMap<Cwe, String>,
    /// Keyed in lower case.
    by_category: BTreeMap<String, Cwe>,
    /// Each two relatives, the lower number first.
    relatives: BTreeSet<(Cwe, Cwe)>,
    names: Names,
    /// The text of the user's file, which a stored run keeps.
    pub extension: Option<String>,
}

impl Weaknesses {
    /// The built-in weaknesses and those in `extension`, which wins where the two differ.
    pub fn load(extension: Option<&Path>) -> Result<Self> {
        let text = extension.map(yaml::read_text).transpose()?;
        Self::with(extension.unwrap_or(Path::new("")), text)
    }

    /// The same, from the extension's text. `path` is where that was read.
    pub fn with(path: &Path, extension: Option<String>) -> Result<Self> {
        let mut entries: Vec<Weakness> = yaml::parse(Path::new("weaknesses.yaml"), BUILT_IN)?;
        if let Some(text) = &extension {
            entries.extend(yaml::parse::<Vec<Weakness>>(path, text)?);
        }
        let mut weaknesses = Self { extension, ..Self::default() };
        entries.into_iter().for_each(|entry| weaknesses.add(entry));
        weaknesses.add_catalogue();
        Ok(weaknesses)
    }

    /// Makes each weakness close to the specific ones above it, and to any class above those that
    /// lists one of them as related.
    fn add_catalogue(&mut self) {
        let is_specific = |cwe: &Cwe| CATALOGUE.get(cwe).is_some_and(|entry| entry.is_specific);
        let mut pairs = Vec::new();
        for cwe in CATALOGUE.keys().copied() {
            let (specific, classes): (Vec<Cwe>, Vec<Cwe>) =
                catalogue::ancestors(cwe).into_iter().partition(is_specific);
            let chosen = |class: &&Cwe| specific.iter().any(|one| self.are_close(**class, *one));
            let close = specific.iter().chain(classes.iter().filter(chosen));
            pairs.extend(close.map(|other| (cwe.min(*other), cwe.max(*other))));
        }
        self.relatives.extend(pairs);
    }

    fn add(&mut self, entry: Weakness) {
        let CweText(cwe) = entry.cwe;
        if let Some(name) = entry.name {
            self.names.add(&name, cwe);
            self.titles.insert(cwe, name);
        }
        if let Some(category) = entry.category {
            self.by_category.insert(category.to_lowercase(), cwe);
            self.categories.insert(cwe, category);
        }
        for CweText(other) in entry.related {
            self.relatives.insert((cwe.min(other), cwe.max(other)));
        }
        for pattern in entry.names {
            self.names.add_pattern(pattern, cwe);
        }
    }

    /// The short code of a weakness, such as `sqli`. Its relatives do not share it.
    pub fn category_of(&self, cwe: Cwe) -> Option<&str> {
        self.categories.get(&cwe).map(String::as_str)
    }

    pub fn cwe_of_category(&self, category: &str) -> Option<Cwe> {
        self.by_category.get(&category.trim().to_lowercase()).copied()
    }

    pub fn name_of(&self, cwe: Cwe) -> Option<&str> {
        self.titles.get(&cwe).map(String::as_str)
    }

    /// Our name for it, or else its number. It reaches keys.
    pub fn name_in_prompts(&self, cwe: Cwe) -> String {
        self.name_of(cwe).map_or(cwe.to_string(), str::to_owned)
    }

    /// Our name for it, or else MITRE's title. It is for people, and may not reach a key.
    pub fn title_of(&self, cwe: Cwe) -> Option<&str> {
        self.name_of(cwe).or_else(|| Some(CATALOGUE.get(&cwe)?.title))
    }

    /// Whether two weaknesses are the same or close relatives.
    pub fn are_close(&self, a: Cwe, b: Cwe) -> bool {
        a == b || self.relatives.contains(&(a.min(b), a.max(b)))
    }

    /// Whether some weakness in one list is close to one in the other, or both lists are empty.
    pub fn are_alike(&self, a: &[Cwe], b: &[Cwe]) -> bool {
        let has_relative = |one: &Cwe| b.iter().any(|other| self.are_close(*one, *other));
        a.iter().any(has_relative) || (a.is_empty() && b.is_empty())
    }

    /// The weaknesses that the name of a finding means, in order of number.
    pub fn meant_by(&self, name: &str) -> Vec<Cwe> {
        self.mentioned_in(name).into_iter().sorted().collect()
    }

    /// The same, in the order in which the name mentions them.
    pub fn mentioned_in(&self, name: &str) -> Vec<Cwe> {
        let mut found = self.read(name);
        if found.is_empty() {
            // "hash" or "89" says which weakness only when it is the whole name.
            found.extend(self.cwe_of_category(name).or_else(|| Cwe::parse(name)));
        }
        if found.is_empty() {
            found = names::in_camel_case(name).flat_map(|words| self.read(&words)).collect();
        }
        Cwe::distinct(found)
    }

    fn read(&self, name: &str) -> Vec<Cwe> {
        let name = names::readable(name);
        let numbers = Cwe::named_in(&name);
        if !numbers.is_empty() {
            return numbers;
        }
        // Our phrases go first: people mean 78 by "command injection", and MITRE means 77.
        let mut found = self.names.within(&name);
        found.extend(TITLES.exactly(&name));
        for catalogue in [&TITLES, &NICKNAMES] {
            if found.is_empty() {
                found = catalogue.within(&name);
            }
        }
        found
    }
}
