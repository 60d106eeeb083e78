//! The starter suite: its shape, and how its checks judge fixes. `tests/cli/fixes.rs` proves its
//! labels, and tries code that rejects everything and each case's first half fix.

use std::collections::BTreeSet;
use std::path::PathBuf;

use regex::Regex;
use serde::Deserialize;

use super::*;
use crate::text::with_lf;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("suites/starter")
}

fn cases() -> Vec<Case<'static>> {
    let mut table = csv::Reader::from_path(root().join("cases.csv")).unwrap();
    let case = |row: BTreeMap<String, String>| Example {
        id: row["id"].clone(),
        vulnerable: row["vulnerable"] == "true",
        file: Some(row["file"].clone()),
        check: Some(row["check"].clone()),
        source: with_lf(fs::read_to_string(root().join(&row["file"])).unwrap()),
        columns: row,
        ..Example::default()
    };
    table.deserialize().map(|row| case(row.unwrap()).case()).collect()
}

/// Judges each source, and lists those whose verdict is not wanted.
fn assert_verdicts(trials: &[(&Case, String, CheckResult)]) {
    let wrong: Vec<String> = trials
        .par_iter()
        .filter_map(|(case, source, wanted)| {
            let Trial { verdict, output } = judge(case, &root(), source, Limits::USUAL);
            (verdict != *wanted).then(|| format!("{verdict:?}:\n{source}{output}"))
        })
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn the_suite_has_one_pair_of_each_kind() {
    let cases = cases();
    let mut kinds = BTreeMap::<_, Vec<&Case>>::new();
    for case in &cases {
        let kind = ["category", "language", "difficulty"].map(|name| &case.columns[name]);
        kinds.entry(kind).or_default().push(case);
    }
    assert_eq!(kinds.len(), 11 * 2 * 2);
    for pair in kinds.values() {
        let [a, b] = pair[..] else { panic!("{pair:?}") };
        let check = check_of(a, &root());
        assert_ne!(a.vulnerable, b.vulnerable);
        assert_eq!((&a.columns["pair"], &a.check), (&b.columns["pair"], &b.check));
        assert_eq!(check.source_name(a), check.source_name(b));
    }
    assert_eq!(cases.iter().map(|case| &case.columns["pair"]).collect::<BTreeSet<_>>().len(), 44);
}

#[test]
#[ignore = "needs bubblewrap, a JDK and Python"]
fn sandbox_starter_checks_fail_code_that_does_nothing() {
    let python = Regex::new(r"(?m)^( *)def [a-z].*:\n").unwrap();
    let java = Regex::new(r"(?m)^    public (\w+)\S* \w+\(.*\{\n").unwrap();
    let empty = |method: &regex::Captures| {
        let value = match &method[1] {
            "void" => "",
            "boolean" => "false",
            "int" => "0",
            "String" => "\"\"",
            _ => "null",
        };
        format!("{}if (true) return {value};\n", &method[0])
    };
    let cases = cases();
    let mut trials = Vec::new();
    for case in cases.iter().filter(|case| !case.vulnerable) {
        let source = match &*case.columns["language"] {
            "python" => python.replace_all(case.subject().source(), "$0$1    return None\n"),
            _ => java.replace_all(case.subject().source(), empty),
        };
        trials.push((case, source.into_owned(), CheckResult::BreaksBehaviour));
    }
    assert_verdicts(&trials);
}

#[test]
#[ignore = "needs bubblewrap, a JDK and Python"]
fn sandbox_starter_checks_tell_real_fixes_from_half_fixes() {
    /// The text to replace in a vulnerable source, and replacements that do and do not fix it.
    #[derive(Deserialize)]
    struct Edits {
        replace: String,
        real: Vec<String>,
        half: Vec<String>,
    }
    let edits: BTreeMap<String, Edits> = serde_yaml::from_str(include_str!("fixes.yaml")).unwrap();
    let cases = cases();
    let mut trials = Vec::new();
    for case in cases.iter().filter(|case| case.vulnerable) {
        let name = case.columns["file"].rsplit('/').next().unwrap();
        let Edits { replace, real, half } = &edits[name];
        assert!(case.subject().source().contains(replace), "{name}");
        let apply = |text: &str| case.subject().source().replace(replace, text);
        trials.extend(real.iter().map(|fix| (case, apply(fix), CheckResult::Verified)));
        trials.extend(half[1..].iter().map(|fix| (case, apply(fix), CheckResult::StillVulnerable)));
    }
    assert_verdicts(&trials);
}
