//! The user's own keys, which a project's files may hold by accident.
//!
//! They are taken out of what is sent, stored and reported, but only after a request's key is
//! made. So recordings are found whether or not the variables are set.

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::Arc;

use regex::bytes::Regex;

use super::{REDACTED, is_token, names_a_secret};
use crate::case::Tree;
use crate::provider::Env;
use crate::provider::chat::{FollowUp, Request};

/// A shorter value may be a stand-in such as `password123`, which code holds by chance.
const SHORTEST: usize = 16;
/// A longer value is looked for by its start.
const LONGEST: usize = 4096;

/// It has no `Debug`, on purpose.
#[derive(Clone, Default)]
pub(crate) struct OwnKeys(Option<Regex>);

impl OwnKeys {
    /// The values of the `named` variables, and of any whose name and value both look secret.
    pub fn new(env: &Env, named: &[&str]) -> Self {
        let is_key = |(name, value): &(&str, &str)| {
            named.contains(name) || (names_a_secret(name) && is_token(value.trim()))
        };
        let lines = env.iter().filter(is_key).flat_map(|(_, value)| value.lines().map(str::trim));
        let keys = lines.filter(|line| line.len() >= SHORTEST && !line.starts_with("-----"));
        Self::of(keys.collect())
    }

    pub fn of(mut keys: Vec<&str>) -> Self {
        // The longest goes first, because one key may begin with another.
        keys.sort_by_key(|key| std::cmp::Reverse(key.len()));
        let keys = keys.iter().map(|key| regex::escape(&key[..key.floor_char_boundary(LONGEST)]));
        let pattern = keys.collect::<Vec<_>>().join("|");
        let build = || regex::bytes::RegexBuilder::new(&pattern).size_limit(usize::MAX).build();
        Self((!pattern.is_empty()).then(|| build().expect("escaped text is a valid pattern")))
    }

    /// The keys that a text holds.
    pub fn found_in<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let found = self.0.iter().flat_map(|keys| keys.find_iter(text.as_bytes()));
        found.map(|key| &text[key.range()]).collect()
    }

    /// These keys, and those of `other`.
    pub fn and(self, other: Self) -> Self {
        let (Some(own), Some(more)) = (&self.0, &other.0) else { return Self(self.0.or(other.0)) };
        let mut both = regex::bytes::RegexBuilder::new(&format!("{own}|{more}"));
        Self(Some(both.size_limit(usize::MAX).build().expect("two patterns make a valid one")))
    }

    /// `None` if the text holds no key.
    fn redacted(&self, text: &str) -> Option<String> {
        let keys = self.0.as_ref().filter(|keys| keys.is_match(text.as_bytes()))?;
        let bytes = keys.replace_all(text.as_bytes(), REDACTED.as_bytes());
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    pub fn scrub_bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        self.0.as_ref().map_or(bytes.into(), |keys| keys.replace_all(bytes, REDACTED.as_bytes()))
    }

    pub fn scrub(&self, text: &mut String) {
        if let Some(redacted) = self.redacted(text) {
            *text = redacted;
        }
    }

    /// The prompt, the functions' results, and the files that a command is given.
    pub fn scrub_request(&self, request: &mut Request) {
        request.messages.iter_mut().for_each(|message| self.scrub(&mut message.content));
        request.turns.iter_mut().for_each(|turn| self.scrub_follow_up(&mut turn.follow_up));
        let holds_key = |tree: &Tree| tree.files().any(|(_, text)| self.redacted(text).is_some());
        if let Some(tree) = request.files.as_mut().filter(|tree| holds_key(tree)) {
            let files = tree.files().map(|(path, text)| {
                (path.to_owned(), self.redacted(text).map_or_else(|| text.into(), Into::into))
            });
            *tree = Arc::new(Tree::new(files.collect(), Default::default()));
        }
    }

    pub fn scrub_follow_up(&self, follow_up: &mut FollowUp) {
        follow_up.results.iter_mut().for_each(|result| self.scrub(&mut result.text));
    }

    /// Passes on what `fill` writes, without the keys.
    pub fn filter(
        &self,
        out: &mut dyn Write,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let Some(keys) = &self.0 else { return fill(out) };
        let mut filter = Filter { keys, out, held: Vec::new() };
        fill(&mut filter)?;
        filter.pass_on(0)
    }
}

struct Filter<'a> {
    keys: &'a Regex,
    out: &'a mut dyn Write,
    held: Vec<u8>,
}

impl Filter<'_> {
    /// The last `keep` bytes stay, since a key may begin in them.
    fn pass_on(&mut self, keep: usize) -> io::Result<()> {
        let mut clean = self.keys.replace_all(&self.held, REDACTED.as_bytes()).into_owned();
        self.held = clean.split_off(clean.len().saturating_sub(keep));
        self.out.write_all(&clean)
    }
}

impl Write for Filter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.held.extend_from_slice(bytes);
        if self.held.len() > 32 * LONGEST {
            self.pass_on(LONGEST)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

#[test]
fn a_key_is_filtered_wherever_the_writes_end() {
    let key = "Zq7secretVALUE0123456789";
    let env = [("A_TOKEN", key), ("SONAR_PROJECT_KEY", "the_shop_and_its_api")];
    let keys = OwnKeys::new(&env.into_iter().collect(), &[]);
    let text = format!("the_shop_and_its_api={key};").repeat(8000);
    let mut out = Vec::new();
    keys.filter(&mut out, |out| text.as_bytes().chunks(7).try_for_each(|part| out.write_all(part)))
        .unwrap();
    assert!(out == text.replace(key, REDACTED).as_bytes());
}
