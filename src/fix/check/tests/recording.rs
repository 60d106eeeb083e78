//! Keys, the store, proofs, and checks that cannot be used.

use super::*;

/// A fix's key in formats 1 and 2.
fn key(files: &[(&str, &str)], source: &str) -> [String; 2] {
    let case = case("c/check.py", FLAWED);
    let (check, fix) = (check_of(&case, folder(files).path()), patched(&case, source));
    [check.format_1_key(&fix), check.key(&fix)]
}

fn replay(case: &Case, sources: &[&str], root: &Path) -> Result<Vec<Option<CheckResult>>> {
    let fixes: Vec<_> = sources.iter().map(|source| patched(case, source)).collect();
    let checks = Checks::load(std::slice::from_ref(case), root)?;
    let recorded = checks.recorded(&Vec::from_iter(&fixes), &root.join("verdicts"))?;
    Ok(recorded.into_iter().map(|checked| Some(checked?.verdict)).collect())
}

fn record(case: &Case, sources: &[&str], root: &Path) -> Result<Vec<Option<CheckResult>>> {
    let fixes: Vec<_> = sources.iter().map(|source| patched(case, source)).collect();
    let checks = Checks::load(std::slice::from_ref(case), root)?;
    checks.record(&Vec::from_iter(&fixes), &root.join("verdicts"), &Progress::new(false))?;
    replay(case, sources, root)
}

#[test]
fn a_key_covers_what_the_check_sees_and_nothing_else() {
    let (check, helper) = (("c/check.py", "a\n"), ("c/lib/deep/x.py", "b\n"));
    let usual = key(&[check, helper], "c\n");
    // From Python's hashlib, over the same length-prefixed parts.
    assert_eq!(usual[1], "d80d2242deea29e89d841f00320262d2b7310b66a2614d3879c111d00340eddd");
    assert_eq!(usual[0], "1fb34bc0e0a62b4a1f0bfa54804049c7fbc9270ac107f6912c4bf77e3e7e669d");

    let windows = [("c/check.py", "\u{feff}a\r\n"), ("c/lib/deep/x.py", "b\r\n")];
    assert_eq!(key(&windows, "c\r\n"), usual);
    for stray in ["c/lib/__pycache__/x.pyc", "c/lib/.DS_Store", "c/lib/x.py~", "c/other.py"] {
        assert_eq!(key(&[check, helper, (stray, "")], "c\n"), usual, "{stray}");
    }
    for other in [
        key(&[check, helper], "d\n"),
        key(&[("c/check.py", "d\n"), helper], "c\n"),
        key(&[check, ("c/lib/deep/x.py", "d\n")], "c\n"),
        key(&[check, ("c/lib/x.py", "b\n")], "c\n"),
    ] {
        assert!(other[0] != usual[0] && other[1] != usual[1]);
    }
}

#[test]
fn a_replay_reads_merged_segments_of_both_formats_and_runs_nothing() {
    let line = |source, verdict| {
        let format = if source == "a" { 1 } else { 2 };
        let key = &key(&[("c/check.py", CHECK)], source)[format - 1];
        format!(
            "{{\"format\":{format},\"key\":\"{key}\",\"case\":\"x\",\"verdict\":\"{verdict}\"}}\n"
        )
    };
    let root = folder(&[
        ("c/check.py", CHECK),
        ("verdicts/1.jsonl", &(line("a", "verified") + "{\"format\":1,\"ke")),
        ("verdicts/2.jsonl", &(line("a", "timed_out") + &line("b", "does_not_build"))),
    ]);
    let case = case("c/check.py", FLAWED);
    let all = ["a", "b", "c"];
    let expected = [Some(CheckResult::Verified), Some(CheckResult::DoesNotBuild), None];
    assert_eq!(replay(&case, &all, root.path()).unwrap(), expected);
    assert_eq!(fs::read_dir(root.path().join("verdicts")).unwrap().count(), 2);

    fs::write(root.path().join("verdicts/3.jsonl"), line("c", "fine")).unwrap();
    let error = replay(&case, &all, root.path()).unwrap_err().to_string();
    assert!(error.contains("3.jsonl:1: the line is damaged"), "{error}");
}

#[test]
fn an_unusable_check_is_bad_input() {
    let outer = folder(&[("data/check.rb", ""), ("data/big.py", ""), ("outside.py", "")]);
    let root = outer.path().join("data");
    fs::File::create(root.join("big.py")).unwrap().set_len(17 << 20).unwrap();
    for (check, cause) in [
        ("check.rb", "check.rb: a check must be a .py, .java or .sh file"),
        ("absent.py", "absent.py: cannot read it"),
        ("big.py", "limited to 16 MiB"),
        ("../outside.py", "outside the dataset's folder"),
    ] {
        let error = Checks::load(&[case(check, FLAWED)], &root).unwrap_err();
        assert!(error.exit_code() == 2 && error.to_string().contains(cause), "{error}");
    }
}

#[test]
#[ignore = "needs bubblewrap, a JDK and Python"]
fn sandbox_runs_each_new_fix_once_and_records_it() {
    let root = folder(&[("check.py", CHECK)]);
    let case = case("check.py", FLAWED);
    let all = [FIXED, FLAWED, "def clean(:", "def clean(text): pass", FIXED];
    let run = || record(&case, &all, root.path()).unwrap();
    use CheckResult::*;
    let expected = [Verified, StillVulnerable, DoesNotBuild, BreaksBehaviour, Verified].map(Some);
    assert_eq!(run(), expected);
    assert_eq!(run(), expected);
    assert_eq!(replay(&case, &all, root.path()).unwrap(), expected);
    let [segment] = &crate::disk::files::list(&root.path().join("verdicts")).unwrap()[..] else {
        panic!("the second run must record nothing")
    };
    let lines = fs::read_to_string(segment).unwrap();
    assert_eq!(lines.lines().count(), 4);
    assert!(
        lines.contains(r#""output":"  File \"source.py\", line 1\n    def clean(:"#),
        "{lines}"
    );
}

#[test]
#[ignore = "needs bubblewrap, a JDK and Python"]
fn sandbox_records_nothing_from_a_check_that_cannot_be_trusted() {
    let blind = CHECK.replace("'<' in", "'>' in");
    let typo = CHECK.replace("import source", "import sauce");
    let no_tool = "command -v no-such-compiler && echo 'check: ready'";
    let root = folder(&[("blind.py", &blind), ("typo.py", &typo), ("tool.sh", no_tool)]);
    for (check, code, cause) in [
        ("blind.py", 2, "case \"one\", unchanged, is labelled vulnerable, but the check finds no"),
        ("typo.py", 2, "No module named 'sauce'"),
        ("tool.sh", 1, "tool.sh: the check did not start"),
    ] {
        let (case, store) = (case(check, FLAWED), root.path().join("verdicts"));
        let error = record(&case, &[FIXED], root.path()).unwrap_err();
        assert!(error.exit_code() == code && error.to_string().contains(cause), "{error}");
        assert!(!store.exists());
    }
    let mislabelled = Example { vulnerable: false, ..example("check.py", FLAWED) }.case();
    let error = prove_all(&[mislabelled], folder(&[("check.py", CHECK)]).path()).unwrap_err();
    assert!(error.to_string().contains("is labelled safe, but the check finds a flaw"), "{error}");
}

#[test]
#[ignore = "needs bubblewrap, a JDK and Python"]
fn sandbox_runs_the_example_checks() {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/checks");
    let text = |name: &str| fs::read_to_string(examples.join(name)).unwrap().replace("\r\n", "\n");
    for (file, check, flaw, fix) in [
        ("greet.py", "greet_check.py", "{name}", "{__import__('html').escape(name)}"),
        ("Greet.java", "GreetCheck.java", "+ name", "+ name.replace(\"<\", \"\")"),
        ("greet.sh", "greet_check.sh", "eval \"echo ", "echo \""),
    ] {
        let root = folder(&[(check, &text(check))]);
        let case = Example { file: Some(file.into()), ..example(check, &text(file)) }.case();
        let found = record(&case, &[&case.subject().source().replace(flaw, fix)], root.path());
        assert_eq!(found.unwrap(), [Some(CheckResult::Verified)], "{file}");
    }
}
