//! Finding known phrases and CWE numbers in the name that a scanner gives a flaw.
//!
//! A phrase starts and ends with a whole word, but case, spaces and punctuation inside it do not
//! matter. So "PathTraversal" is "path traversal", and "XPath injection" is not "path injection".

use std::collections::BTreeMap;
use std::ops::Bound;

use serde::Deserialize;

use super::Cwe;
use crate::text::shorten;

/// How many characters of a name are read.
const LONGEST_NAME: usize = 1000;
const MOST_SPELLINGS: usize = 1000;

/// Every spelling of a pattern such as `weak|insecure hash|hashing`.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Pattern(Vec<String>);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        let mut spellings = vec![String::new()];
        for slot in pattern.split_whitespace() {
            let choices: Vec<String> = slot.split('|').map(squash).collect();
            if choices.len() > 1 && choices.contains(&String::new()) {
                return Err("a `|` needs a word on each side, with no space between".into());
            }
            if spellings.len() * choices.len() > MOST_SPELLINGS {
                return Err(format!("a name may have at most {MOST_SPELLINGS} spellings"));
            }
            spellings = spellings
                .iter()
                .flat_map(|start| choices.iter().map(move |choice| format!("{start}{choice}")))
                .collect();
        }
        if spellings[0].is_empty() {
            return Err("a name needs a letter or a digit".into());
        }
        Ok(Self(spellings))
    }
}

/// Phrases, as lower-case letters and digits alone, and the weakness that each means.
#[derive(Debug, Clone, Default)]
pub(super) struct Names(BTreeMap<String, Cwe>);

impl Names {
    pub fn add(&mut self, phrase: &str, cwe: Cwe) {
        self.0.insert(squash(phrase), cwe);
    }

    pub fn add_pattern(&mut self, pattern: Pattern, cwe: Cwe) {
        self.0.extend(pattern.0.into_iter().map(|spelling| (spelling, cwe)));
    }

    /// The weakness whose phrase is the whole name.
    pub fn exactly(&self, name: &str) -> Option<Cwe> {
        self.0.get(&words(name).collect::<String>()).copied()
    }

    /// The weaknesses whose phrases are in a name.
    pub fn within(&self, name: &str) -> Vec<Cwe> {
        let words: Vec<&str> = words(name).collect();
        let (mut found, mut rest) = (Vec::new(), &words[..]);
        while !rest.is_empty() {
            let phrase = self.longest_phrase(rest);
            found.extend(phrase.map(|(_, cwe)| cwe));
            rest = &rest[phrase.map_or(1, |(length, _)| length)..];
        }
        found
    }

    /// The longest phrase that `words` starts with, singular or plural: its length and meaning.
    fn longest_phrase(&self, words: &[&str]) -> Option<(usize, Cwe)> {
        let mut phrase = String::new();
        let mut longest = None;
        for (index, word) in words.iter().enumerate() {
            phrase.push_str(word);
            let known = self.0.get(&phrase).or_else(|| self.0.get(phrase.strip_suffix('s')?));
            longest = known.map(|cwe| (index + 1, *cwe)).or(longest);
            let after = (Bound::Excluded(phrase.as_str()), Bound::Unbounded);
            let next = self.0.range::<str, _>(after).next();
            if !next.is_some_and(|(longer, _)| longer.starts_with(&phrase)) {
                break;
            }
        }
        longest
    }
}

/// The part of a finding's name that is read, in lower case. [`Names`] takes names in this form.
pub(super) fn readable(name: &str) -> String {
    shorten(name, LONGEST_NAME).to_lowercase()
}

/// Each word such as `NodeInsecureRandom`, with spaces put in. They are read one by one, because
/// "JavaScript injection" must not become "script injection".
pub(super) fn in_camel_case(name: &str) -> impl Iterator<Item = String> {
    words(&name[..name.floor_char_boundary(LONGEST_NAME)]).filter_map(|word| {
        let mut spaced = String::new();
        for letter in word.chars() {
            if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
                spaced.push(' ');
            }
            spaced.push(letter);
        }
        (spaced.len() > word.len()).then_some(spaced)
    })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn squash(text: &str) -> String {
    words(&text.to_lowercase()).collect()
}
