//! The patterns of `hide` and `reveal`.

use std::collections::BTreeSet;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// Patterns as in `.gitignore`. Hiding too little gives the answer away, so letter case does not
/// matter.
pub(crate) struct Patterns(Gitignore);

impl Patterns {
    pub fn new(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, String> {
        let mut set = GitignoreBuilder::new(".");
        set.allow_unclosed_class(false).case_insensitive(true).map_err(|e| e.to_string())?;
        for written in patterns {
            let written = written.as_ref();
            // People write these as they write paths, and a list has no comments.
            let pattern = written.trim().replace('\\', "/").replace('#', "\\#");
            let pattern = pattern.strip_prefix("./").map_or(pattern.clone(), |p| format!("/{p}"));
            set.add_line(None, pattern.trim_end_matches('/')).map_err(|error| match error {
                ignore::Error::Glob { err, .. } => format!("{written:?} is not a pattern: {err}"),
                error => error.to_string(),
            })?;
        }
        set.build().map(Self).map_err(|error| error.to_string())
    }

    pub fn matches(&self, path: &str) -> bool {
        self.matching(path).is_some()
    }

    /// The pattern that matches a file, or a folder that holds it.
    pub fn matching(&self, path: &str) -> Option<&str> {
        let found = self.0.matched_path_or_any_parents(path, false);
        found.inner().filter(|_| found.is_ignore()).map(|glob| glob.original())
    }
}

/// A warning for each pattern that looks like several, and hides none of these paths.
pub(super) fn mistaken_lists<'a>(
    patterns: impl Iterator<Item = &'a String>,
    paths: impl Iterator<Item = &'a String> + Clone,
) -> Vec<String> {
    let lists: BTreeSet<_> =
        patterns.filter(|p| p.contains([',', ';', ' ']) && !p.contains('{')).collect();
    let is_idle = |pattern: &&String| {
        Patterns::new([*pattern]).is_ok_and(|hide| !paths.clone().any(|path| hide.matches(path)))
    };
    let advice = "several patterns are a list in the config, and separated by `;` in projects.csv";
    let warning = |pattern| format!("`hide`: {pattern:?} hides nothing; {advice}");
    lists.into_iter().filter(is_idle).map(warning).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_in_gitignore() {
        for (pattern, path, expected) in [
            ("*.md", "docs/deep/README.MD", true),
            ("tests", "src/tests/a.py", true),
            ("tests/", "src/tests/a.py", true),
            ("tests", "src/tests.py", false),
            ("tests/**", "tests/unit/a.py", true),
            ("tests/**", "src/tests/a.py", false),
            ("/NEWS", "NEWS", true),
            ("./NEWS", "docs/NEWS", false),
            ("src/*.py", "src/deep/a.py", false),
            (r"docs\old", "docs/old/a.txt", true),
            ("#old#", "#old#", true),
            ("*", ".a/b/c", true),
            ("app/[[]id].ts", "app/[id].ts", true),
        ] {
            let hide = Patterns::new([pattern]).unwrap();
            assert_eq!(hide.matches(path), expected, "{pattern} on {path}");
        }
        assert!(Patterns::new(["a["]).is_err());
    }
}
