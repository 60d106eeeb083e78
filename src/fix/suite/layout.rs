//! Which files a run has: a checkout, a patch, and the tests that no patch may touch.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::carry::RealPatch;
use super::{Checkout, Suite};
use crate::case::FileRole;

/// Each file by its path. No path has `..` in it, or is absolute.
pub(super) type Layout<'a> = BTreeMap<&'a str, Content>;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Content {
    /// The file or link of the same path in this folder.
    Copy(Arc<Path>),
    /// New bytes, for a file whose mode is that of the same path in this folder.
    Bytes(Arc<[u8]>, Arc<Path>),
    /// A link to one of `needs`.
    Link(PathBuf),
}

/// What test runners load or obey, besides manifests and dot files.
static RUNNER_FILES: LazyLock<Regex> = LazyLock::new(|| {
    let python = r"pytest\.(?:ini|toml)|noxfile\.py|(?:site|user)customize(?:\.py|/.*)|[^/]*\.pth|[^/]*\.(?:dist|egg)-info/.*|_pytest/.*|__pycache__/.*";
    let node = r"(?:jest|vitest|vite|babel|ava|karma|playwright)\.(?:config|conf|setup|workspace)\.\w+|setupTests\.\w+|node_modules(?:/.*)?";
    let others = r"phpunit\.xml(?:\.dist)?|Rakefile|GNUmakefile|makefile|go\.work|gradlew|mvnw|junit-platform\.properties|testng\.xml";
    Regex::new(&format!("(?:^|/)(?:{python}|{node}|{others})$")).expect("a valid pattern")
});

impl Checkout {
    pub(super) fn layout(&self) -> Layout<'_> {
        self.paths.iter().map(|path| (path.as_str(), Content::Copy(self.folder.clone()))).collect()
    }
}

impl Suite {
    /// The flawed side with a patch, which may be empty.
    pub(super) fn flawed_layout<'a>(&'a self, patch: &'a RealPatch) -> Layout<'a> {
        let mut layout = self.flawed.layout();
        let content = |bytes: &[u8]| Content::Bytes(bytes.into(), self.flawed.folder.clone());
        layout.extend(self.source.as_ref().map(|source| (&*self.file, content(source.as_bytes()))));
        for (path, bytes) in patch {
            match bytes {
                Some(bytes) => layout.insert(path, content(bytes)),
                None => layout.remove(&**path),
            };
        }
        layout
    }

    /// Replaces the tests and the runner's settings with the fixed side's, so that a patch cannot
    /// pass by editing, deleting or adding any.
    pub(super) fn put_back_tests<'a>(&'a self, layout: &mut Layout<'a>) {
        let Ok(fixed) = &self.fixed else { return };
        layout.retain(|path, _| !self.belongs_to_tests(path) && !self.shadows_runner(path));
        // A new test may read a new sample, which can lie anywhere.
        let is_new_data = |path: &str| {
            !self.flawed.paths.contains(path)
                && matches!(FileRole::of(path), FileRole::Docs | FileRole::Other)
        };
        let own = fixed.layout().into_iter();
        layout.extend(own.filter(|(path, _)| self.belongs_to_tests(path) || is_new_data(path)));
    }

    fn belongs_to_tests(&self, path: &str) -> bool {
        let is_named = |word: &String| word.trim_start_matches("./") == path;
        let mut scripts = self.commands.test.iter().chain(self.commands.build.first());
        let is_setting = RUNNER_FILES.is_match(path) || scripts.any(is_named);
        !self.places.contains(path)
            && (is_setting || matches!(FileRole::of(path), FileRole::Test | FileRole::Manifest))
    }

    /// Whether it is a new file such as `pytest.py`, which `python -m pytest` would run instead.
    fn shadows_runner(&self, path: &str) -> bool {
        let modules =
            self.commands.test.windows(2).filter(|words| words[0] == "-m").map(|words| &words[1]);
        let mut names = modules.map(String::as_str).chain(["pytest", "pluggy", "unittest"]);
        let is_called =
            |name: &str| path.split('/').take(2).any(|part| part.trim_end_matches(".py") == name);
        !self.flawed.paths.contains(path) && names.any(is_called)
    }
}
