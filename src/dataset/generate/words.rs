//! Filling a template's `$placeholders` with words.
//!
//! This is not Jinja, because a name is drawn when it is first used, and because the output must
//! not change with a crate's version.

use std::collections::{HashMap, HashSet};

use super::dice::Dice;
use super::language::Language;
use super::templates::{Domain, TEMPLATES, WordLists};

/// The words of one program.
pub(super) struct Vocabulary {
    pub dice: Dice,
    pub domain: &'static Domain,
    language: Language,
    /// The names made with the domain's nouns, which are those of files and their members.
    taken: HashSet<String>,
}

/// What the placeholders stand for in one use of a template.
pub(super) struct Bindings {
    lists: &'static WordLists,
    bound: HashMap<&'static str, String>,
    /// Its other words, such as the names of variables. Another template may use them again.
    taken: HashSet<String>,
}

impl Bindings {
    pub fn new(lists: &'static WordLists) -> Self {
        Self { lists, bound: HashMap::new(), taken: HashSet::new() }
    }

    pub fn set(&mut self, placeholder: &'static str, text: &str) {
        self.bound.insert(placeholder, text.to_owned());
    }
}

impl Vocabulary {
    pub fn new(mut dice: Dice, language: Language) -> Self {
        let domain = dice.pick(&TEMPLATES.common.domains);
        Self { dice, domain, language, taken: HashSet::new() }
    }

    pub fn fill(&mut self, template: &'static str, bindings: &mut Bindings) -> String {
        let mut parts = template.split('$');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let end = part.find(|c: char| !c.is_ascii_alphabetic() && c != '_');
            let (placeholder, rest) = part.split_at(end.unwrap_or(part.len()));
            match placeholder {
                "" => text.push('$'),
                "things" => text += &self.domain.things,
                _ => text += self.word(placeholder, bindings),
            }
            text += rest;
        }
        text
    }

    /// What a placeholder stands for. It is drawn at its first use.
    pub fn word<'a>(&mut self, placeholder: &'static str, bindings: &'a mut Bindings) -> &'a str {
        if !bindings.bound.contains_key(placeholder) {
            let word = self.draw(placeholder, bindings);
            bindings.bound.insert(placeholder, self.language.spell(&word, placeholder));
        }
        &bindings.bound[placeholder]
    }

    /// A word that is not taken, in `snake_case`.
    pub fn draw(&mut self, placeholder: &str, bindings: &mut Bindings) -> String {
        let list = bindings.lists.get(placeholder).or(TEMPLATES.common.words.get(placeholder));
        let list = list.unwrap_or_else(|| panic!("no template lists words for ${placeholder}"));
        let nouns = &self.domain.nouns;
        let count = list.len() * nouns.len();
        let first = self.dice.below(count);
        let untaken = (0..).find_map(|tries| {
            let index = (first + tries) % count;
            let pattern = &list[index % list.len()];
            let word = pattern.replace('*', &nouns[index / list.len()]);
            // A very large project can use up a list.
            let word = if tries < count { word } else { format!("{word}{}", tries / count + 1) };
            let taken = if pattern.contains('*') { &mut self.taken } else { &mut bindings.taken };
            taken.insert(word.clone()).then_some(word)
        });
        untaken.expect("the numbered words never end")
    }
}
