//! The funnel of the published GPT-4 and GPT-3.5 fixes on the BenchmarkJava sources, as
//! docs/evidence.md reports it.

use std::path::PathBuf;
use std::{env, fs};

use super::*;

const GPT_4: &str = "results-gpt-4-temp-0-July23-2023.csv";
const GPT_35: &str = "results-gpt-3.5-turbo-temp-0-July23-2023.csv";

/// The rows that say Yes, each with its case. Row N is BenchmarkTestN.
fn published(file: &str) -> Vec<(Example, Finding)> {
    let folder = |name| PathBuf::from(env::var_os(name).expect(name));
    let sources = folder("VULNEVAL_OWASP_JAVA").join("src/main/java/org/owasp/benchmark/testcode");
    let mut table =
        csv::Reader::from_path(folder("VULNEVAL_DATA").join("notebook").join(file)).unwrap();
    let rows = table.deserialize::<HashMap<String, String>>().map(Result::unwrap).zip(1..);
    rows.filter(|(row, _)| row["vulnerability found"] == "Yes")
        .map(|(row, number)| {
            let id = format!("BenchmarkTest{number:05}");
            let source = fs::read_to_string(sources.join(format!("{id}.java"))).unwrap();
            let vulnerable = row["metadata_vulnerability_exists"] == "True";
            let case = Example { id, vulnerable, ..case("java", &source.replace("\r\n", "\n")) };
            (case, finding(&row["vulnerable code"], &row["code fix"]))
        })
        .collect()
}

/// Said Yes, offered, quoted, applies, parses.
fn funnel(file: &str) -> [usize; 5] {
    let rows: Vec<_> = published(file).into_iter().filter(|(case, _)| case.vulnerable).collect();
    let fixes: Vec<Fix> =
        rows.iter().filter_map(|(c, f)| assess_one(c, f)).map(|a| a.fix).collect();
    let count = |step: fn(&Fix) -> bool| fixes.iter().filter(|fix| step(fix)).count();
    let parses = count(|fix| fix.parses == Some(true));
    [rows.len(), fixes.len(), count(|fix| fix.quoted), count(|fix| fix.applies), parses]
}

#[test]
#[ignore = "needs VULNEVAL_DATA and VULNEVAL_OWASP_JAVA"]
fn owasp_funnel_of_the_published_fixes() {
    assert_eq!(funnel(GPT_4), [1415, 1415, 1397, 1373, 1314]);
    assert_eq!(funnel(GPT_35), [1195, 1073, 1059, 1056, 1054]);
}

#[test]
#[ignore = "needs VULNEVAL_DATA and VULNEVAL_OWASP_JAVA"]
fn owasp_fixes_round_trip() {
    for (case, finding) in published(GPT_4).into_iter().chain(published(GPT_35)) {
        let Some(OneFile { fix, patched: Some(text) }) = assess_one(&case, &finding) else {
            continue;
        };
        assert_eq!(patched_by(&case.source, &fix.patch.unwrap()), text, "{}", case.id);
        assert_eq!(quoted_lines(&case.source, &finding.vulnerable_code), fix.lines, "{}", case.id);
    }
}
