//! `hide`: the paths that no scanner sees.

use std::collections::BTreeSet;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

/// Patterns as in `.gitignore`, without `!`: one with no slash in it matches at any depth, and one
/// that matches a folder hides all that the folder holds.
pub(crate) struct Hide(GlobSet);

impl Hide {
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a String>) -> Result<Self, String> {
        let mut set = GlobSetBuilder::new();
        for written in patterns {
            let invalid = |cause: &dyn ToString| {
                format!("`hide`: {written:?} is not a pattern: {}", cause.to_string())
            };
            if written.starts_with('!') {
                return Err(invalid(&"there are no exceptions with \"!\""));
            }
            let pattern = written.trim().replace('\\', "/");
            let pattern = pattern.trim_end_matches('/');
            let depth = if pattern.contains('/') { "" } else { "**/" };
            let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
            for glob in [format!("{depth}{pattern}"), format!("{depth}{pattern}/**")] {
                // Hiding too little gives the answer away, so letter case does not matter.
                let mut builder = GlobBuilder::new(&glob);
                builder.literal_separator(true).case_insensitive(true);
                set.add(builder.build().map_err(|error| invalid(error.kind()))?);
            }
        }
        set.build().map(Self).map_err(|error| format!("`hide`: {error}"))
    }

    pub fn matches(&self, path: &str) -> bool {
        self.0.is_match(path)
    }
}

/// A warning for each pattern that looks like several, and hides none of these paths.
pub(super) fn run_together<'a>(
    patterns: impl Iterator<Item = &'a String>,
    paths: impl Iterator<Item = &'a String> + Clone,
) -> Vec<String> {
    let lists: BTreeSet<_> =
        patterns.filter(|p| p.contains([',', ';', ' ']) && !p.contains('{')).collect();
    let is_idle = |pattern: &&String| {
        Hide::new([*pattern]).is_ok_and(|hide| !paths.clone().any(|path| hide.matches(path)))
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
            ("app/[[]id].ts", "app/[id].ts", true),
        ] {
            let hide = Hide::new(&[pattern.to_owned()]).unwrap();
            assert_eq!(hide.matches(path), expected, "{pattern} on {path}");
        }
        assert!(Hide::new(&["a[".to_owned()]).is_err());
    }
}
