//! A snapshot test of recorded answers, as a user of the library would write one.

#[test]
fn the_recorded_scores_stay_as_they_are() {
    let outcome = vulneval::Eval::load("eval.yaml").unwrap().replay().unwrap();
    let summary = outcome.summary();
    assert!(summary.complete, "{:?}", outcome.warnings());

    let line = |scanner: &vulneval::summary::ScannerSummary| {
        let (name, scores) = (&scanner.name, scanner.headline());
        format!("{name}: {} found, {} false alarms\n", scores.tp, scores.fp)
    };
    insta::assert_snapshot!(summary.scanners.iter().map(line).collect::<String>());
}
