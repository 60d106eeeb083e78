//! Tests of the module as a whole. Those named `sandbox_*` run real checks.

mod containment;
mod recording;
mod starter;

use std::fs;

use tempfile::TempDir;

use super::*;

const CHECK: &str = "\
import source
def works(): return source.clean('a') == 'a'
def vulnerable(): return '<' in source.clean('<')
";
const FLAWED: &str = "def clean(text): return text\n";
const FIXED: &str = "def clean(text): return text.replace('<', '')\n";

/// A dataset's folder with these files.
fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

/// A vulnerable case with inline code.
fn case(check: &str, source: &str) -> Case {
    let (check, source) = (Some(check.to_owned()), source.to_owned());
    Case { id: "one".into(), vulnerable: true, check, source, ..Case::default() }
}

fn judge(case: &Case, root: &Path, source: &str, limits: Limits) -> protocol::Trial {
    protocol::run(&Check::load(case, root).unwrap(), case, source, limits).unwrap()
}
