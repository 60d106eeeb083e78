//! The names and messages that a fix's tests demand, and that another right fix could not guess.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use regex::{Regex, regex};

/// A shorter string, such as a separator, is in both by chance.
const SHORTEST: usize = 4;

/// Some files of a commit, all together: their text before it, and the lines that it adds.
#[derive(Default)]
pub(super) struct Additions {
    before: String,
    added: String,
}

impl Additions {
    pub fn add(&mut self, before: &str, after: &str) {
        let old: HashSet<&str> = before.lines().map(str::trim).collect();
        let is_comment =
            |line: &str| ["# ", "//", "/*", "* "].iter().any(|mark| line.starts_with(mark));
        let lines = after.lines().map(str::trim);
        for line in lines.filter(|line| !old.contains(line) && !is_comment(line)) {
            self.added.extend([line, "\n"]);
        }
        self.before += before;
    }

    fn strings(&self) -> impl Iterator<Item = String> {
        let string = regex!(
            r#""((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|`([^`\n]*)`|[(,] ?/((?:[^/\\\n]|\\.)+)/"#
        );
        // A test often gives a message as a pattern.
        let plain = |text: &str| text.trim_matches(['^', '$']).replace('\\', "");
        string.captures_iter(&self.added).map(move |found| plain(found.extract::<1>().1[0]))
    }
}

/// `is_known` says whether the project had a word anywhere before the commit.
pub(super) fn of(
    source: &Additions,
    tests: &Additions,
    is_known: impl Fn(&str) -> bool,
) -> BTreeSet<String> {
    static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
        let keyword = r"\b(?:def|class|function|func|fn|type|struct|enum|interface|define)\s+(?:\([^)]*\)\s*)?(\w+)";
        let member = r"\b(?:public|protected|static)\b[^=(\n]*\b(\w+)\s*\(";
        Regex::new(&format!(r"{keyword}|{member}|\b(\w+)\s*(?:=[^=]|:[^:])")).expect("it is valid")
    });
    let own_variable = regex!(r"(?m)^(?:\w+ )?(\w+) :?= |\b(?:as|for|def) (\w+)");
    let slot = regex!(r"\$?\{[^}]*\}|%[-#.\d]*[a-z]");
    let first = |found: regex::Captures<'_>| found.extract::<1>().1[0].to_owned();

    let used: HashSet<&str> =
        regex!(r"\w+").find_iter(&tests.added).map(|word| word.as_str()).collect();
    let own: HashSet<String> = own_variable.captures_iter(&tests.added).map(first).collect();
    let mut found: BTreeSet<String> = DEFINITION.captures_iter(&source.added).map(first).collect();
    found.retain(|name| {
        name.len() > 2 && used.contains(&**name) && !own.contains(name) && !is_known(name)
    });

    // A message is written around its slots, and a test may quote more of it or less.
    let parts: Vec<String> = source
        .strings()
        .flat_map(|text| slot.split(&text).map(|part| part.trim().to_owned()).collect::<Vec<_>>())
        .collect();
    let is_new = |text: &str| {
        text.len() >= SHORTEST
            && text.contains(char::is_alphabetic)
            && !source.before.contains(text)
            && !tests.before.contains(text)
    };
    for quote in tests.strings() {
        let quote = quote.trim();
        let is_quoted = |part: &&String| part.contains(' ') && quote.contains(&**part);
        // Older messages may share a phrase with a new one. A single word is shared by chance.
        let is_from = |part: &String| part.contains(quote) && is_new(part);
        let is_phrase = quote.contains(' ') && quote.len() > 2 * SHORTEST;
        if parts.iter().any(is_from) {
            found.extend((is_phrase || is_new(quote)).then(|| quote.to_owned()));
        } else {
            found.extend(parts.iter().filter(is_quoted).filter(|part| is_new(part)).cloned());
        }
    }
    found
}

#[test]
fn what_both_the_fix_and_its_tests_add_is_the_interface() {
    let (mut source, mut tests) = (Additions::default(), Additions::default());
    let before = "def f(key):\n    return 'old text', 'Spaces are not nice'\n";
    let added = "class BadKey(ValueError):\n    pass\ndef g(key, strict=False):\n    parts = _split(key)\n    \
        raise BadKey(f'Spaces are not allowed: {key!r}, so give up')\n    log('not tested', 'old text')\n";
    source.add(before, &format!("{before}{added}"));
    tests.add("", "parts = 'old text'\nwith raises(BadKey, match='^Spaces are not'):\n    g(key=' ', strict=True)\nassert e == \"'a', so give up\"\n");
    let found = of(&source, &tests, |word| word == "key");
    assert_eq!(Vec::from_iter(found), [", so give up", "BadKey", "Spaces are not", "strict"]);
}
