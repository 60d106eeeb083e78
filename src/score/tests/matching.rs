use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::case::{Match, Place, Tree};
use crate::score::{Labels, vote};
use crate::summary::{Located, Rule};

/// A label of the project `p`.
fn label(id: &str, place: &str, cwe: u32, vulnerable: bool) -> Example {
    let places = place.split(';').map(|place| Place::parse(place).unwrap()).collect();
    let (id, cwes) = (id.into(), vec![Cwe(cwe)]);
    Example { id, vulnerable, cwes, places, project: Some(project("p")), ..Example::default() }
}

fn at(place: &str, cwe: u32) -> Finding {
    let Place { file, lines } = Place::parse(place).unwrap();
    Finding { file, line: lines.map(|(first, _)| first), cwe: Some(Cwe(cwe)), ..Finding::default() }
}

/// A sample's answer about the first target.
fn whole(sample: u32, findings: Vec<Finding>) -> Attempt {
    Attempt::new(0, sample, Answer::answered(findings))
}

fn judged(name: &str, targets: &[Target], attempts: Vec<Attempt>) -> Scan {
    let mut scan = Scan { name: name.into(), attempts, ..Scan::default() };
    referee().scan(&mut scan, &Labels::new(targets));
    scan
}

fn matched(cases: &[Example], findings: Vec<Finding>) -> Scan {
    judged("a", &Example::targets(cases), vec![whole(1, findings)])
}

fn outcomes(scan: &Scan, rule: Rule) -> Vec<Match> {
    scan.attempts[0].matches.iter().map(|matches| matches.under(rule)).collect()
}

fn located(cases: &[Example], scan: Scan) -> Located {
    sum_up(cases, &[scan]).scanners[0].headline().located.clone().unwrap()
}

#[test]
fn a_finding_is_a_hit_a_repeat_a_false_alarm_or_unlabelled() {
    use Match::{Flags, Repeats, Unlabelled};
    let cases = [
        label("flaw", "a.py:20-22;b.py:3", 89, true),
        label("guard", "a.py:60", 89, false),
        label("in-all", "c.py", 79, true),
        label("missed", "d.py:1", 22, true),
    ];
    let places = ["a.py", "a.py:14", "a.py:15", "a.py:21", "a.py:27", "a.py:28", "a.py:60"];
    let mut findings: Vec<Finding> = places.iter().map(|place| at(place, 89)).collect();
    findings.extend([at("a.py:61", 89), at("b.py:3", 79), at("c.py", 79)]);
    let scan = matched(&cases, findings);
    let flaw = [Unlabelled, Unlabelled, Repeats(0), Flags(0), Repeats(0), Unlabelled];
    let typed = [&flaw[..], &[Flags(1), Repeats(1), Unlabelled, Flags(2)]].concat();
    assert_eq!(outcomes(&scan, Rule::Typed), typed);
    assert_eq!(outcomes(&scan, Rule::Any)[8], Repeats(0));
    assert_eq!(scan.rows[0].shown().unwrap().line, Some(21));

    let located = located(&cases, scan);
    assert_eq!((located.findings, located.repeats, located.unlabelled), (10, 3, 4));
    assert_eq!((located.precision, located.f1), (Some(2.0 / 7.0), Some(0.4)));
    assert!(located.lower_bound);
}

#[test]
fn the_nearest_flaw_gives_way_so_that_both_are_found() {
    let cases = [label("x", "a.py:10", 89, true), label("y", "a.py:15", 89, true)];
    let scan = matched(&cases, vec![at("a.py:5", 89), at("a.py:10", 89)]);
    assert_eq!(outcomes(&scan, Rule::Exact), [Match::Flags(0), Match::Flags(1)]);
}

#[test]
fn a_finding_stands_for_one_weakness() {
    let cases = [label("x", "a.py:1", 89, true)];
    let is_found = |finding| matched(&cases, vec![finding]).rows[0].judgement.typed;
    let listing = |first, other| Finding { other_cwes: vec![Cwe(other)], ..at("a.py:1", first) };
    assert_eq!(
        [(89, 79), (20, 89), (79, 89)].map(|(a, b)| is_found(listing(a, b))),
        [true, true, false]
    );
    for (name, expected) in [
        ("XSS by SQL injection", true),
        ("SQL injection, XSS or path traversal", true),
        ("XSS, SQL injection or path traversal", false),
        ("CWE-79, CWE-89", false),
    ] {
        let finding = Finding { cwe: None, vulnerability: name.into(), ..at("a.py:1", 1) };
        assert_eq!(is_found(finding), expected, "{name}");
    }
}

#[test]
fn a_region_counts_unless_it_starts_the_file_or_is_very_long() {
    let cases = [label("x", "a.py:40", 89, true), label("y", "a.py:42", 89, true)];
    let hits = |(first, last): (u32, u32)| {
        let finding = Finding { end_line: Some(last), ..at(&format!("a.py:{first}"), 89) };
        matched(&cases, vec![finding]).rows.iter().filter(|row| row.judgement.typed).count()
    };
    assert_eq!([(12, 45), (12, 40), (2, 51), (36, 900)].map(hits), [1; 4]);
    assert_eq!([(12, 39), (1, 45), (2, 52), (48, 60)].map(hits), [0; 4]);
}

#[test]
fn the_sprayer_reports_the_commonest_weakness_in_all_of_the_code() {
    let labels = [("x", "a.py:10", 89), ("y", "a.py:50", 89), ("z", "a.py:30", 79)];
    let cases = labels.map(|(id, place, cwe)| label(id, place, cwe, true));
    let sprayed = |lines| {
        let targets = vec![Target { lines, ..Example::targets(&cases).remove(0) }];
        let sprayer = sum_up_targets(targets, &[], Settings::default()).baselines.remove(2);
        (sprayer.headline().tp, sprayer.headline().located.as_ref().unwrap().unlabelled)
    };
    assert_eq!([sprayed(None), sprayed(Some(2_000))], [(2, 1), (2, 98)]);
}

#[test]
fn a_quote_gives_the_line_and_a_file_that_is_not_there_is_made_up() {
    let source = format!("run(q)\n{}run(q)\n", "pass\n".repeat(40));
    let shop = project("p");
    shop.tree.set(Tree::from_iter([("a.py", &*source)])).unwrap();
    let cases = [Example { project: Some(shop), ..label("x", "a.py:42", 89, true) }];
    let quoting = Finding { vulnerable_code: "run( q )".into(), ..at("a.py:30", 89) };
    let findings = vec![Finding { file: "./a.py".into(), ..quoting }, at("b.py:1", 89)];
    let scan = matched(&cases, findings);
    assert_eq!(scan.rows[0].shown().unwrap().line, Some(42));
    let located = located(&cases, scan);
    assert_eq!((located.unlabelled, located.made_up, located.lower_bound), (1, 1, false));
}

#[test]
fn a_finding_at_a_label_that_is_not_selected_counts_for_nothing() {
    let other = Example { is_unselected: true, ..label("y", "a.py:12", 89, true) };
    let cases = [label("x", "a.py:10", 89, true), other];
    let scan = matched(&cases, vec![at("a.py:12", 89)]);
    assert_eq!(outcomes(&scan, Rule::Typed), [Match::Unselected]);
    assert_eq!(located(&cases, scan).findings, 0);
}

#[test]
fn findings_in_a_project_with_no_label_count_as_false() {
    let targets = vec![label("x", "a.py:1", 89, true).target(), Target::of_project(project("q"))];
    let scans = [("noisy", 2), ("quiet", 0)].map(|(name, alarms)| {
        let clean = Attempt { target: 1, ..whole(1, vec![at("b.py:1", 89); alarms]) };
        let answers = vec![whole(1, vec![at("a.py:1", 89)]), clean];
        judged(name, &targets, answers)
    });
    let summary = sum_up_targets(targets, &scans, Settings::default());
    assert_eq!((summary.dataset.projects, &*summary.rank_by), (2, "typed.located.f1"));
    let comparison = &summary.comparisons[0];
    assert_eq!((comparison.difference, comparison.projects_b), (Some(-0.5), Some(1)));
    let start = "On the 1 case in 2 projects, quiet has the highest located F1, 1.00";
    assert!(summary.verdict.starts_with(start), "{}", summary.verdict);
}

#[test]
fn a_single_file_with_a_place_is_scored_by_line() {
    let places = vec![Place { file: String::new(), lines: Some((20, 20)) }];
    let source = format!("{}run(q)\n", "pass\n".repeat(19));
    let cases = [Example { places, source, ..case(0, "sqli", true) }];
    let quoting = Finding { vulnerable_code: "run(q)".into(), ..named("sqli") };
    for (findings, expected) in [
        (vec![at("x:1", 89), named("sqli")], (false, 0, 2)),
        (vec![at("x:1", 89), at("x:25", 89), quoting], (true, 1, 1)),
    ] {
        let scan = matched(&cases, findings);
        let is_found = scan.rows[0].judgement.typed;
        let Located { repeats, unlabelled, .. } = located(&cases, scan);
        assert_eq!((is_found, repeats, unlabelled), expected);
    }
}

#[test]
fn the_labels_of_one_file_are_matched_as_in_a_project() {
    let mut dice = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let mut draw =
            || (format!("a.py:{}", dice.u32(1..25)), [89, 79][dice.usize(..2)], dice.bool());
        let in_project: Vec<_> = (0..4)
            .map(|n| (n, draw()))
            .map(|(n, l)| label(&n.to_string(), &l.0, l.1, l.2))
            .collect();
        let findings: Vec<_> = (0..3).map(|_| draw()).map(|found| at(&found.0, found.1)).collect();
        let as_file = |case: &Example| {
            let places = vec![Place { file: String::new(), lines: case.places[0].lines }];
            Example { project: None, file: Some("a.py".into()), places, ..case.clone() }
        };
        let in_file: Vec<_> = in_project.iter().map(as_file).collect();
        let attempts = (0..4).map(|target| Attempt { target, ..whole(1, findings.clone()) });
        let of_file = judged("a", &Example::targets(&in_file), attempts.collect());
        let counts = |cases: &[Example], scan: Scan| {
            let flags: Vec<_> = scan
                .rows
                .iter()
                .map(|row| {
                    [Rule::Any, Rule::Typed, Rule::Exact].map(|rule| row.judgement.flags(rule))
                })
                .collect();
            let Located { findings, repeats, unlabelled, f1, .. } = located(cases, scan);
            (flags, findings, repeats, unlabelled, f1)
        };
        assert_eq!(counts(&in_file, of_file), counts(&in_project, matched(&in_project, findings)));
    }
}

#[test]
fn unlabelled_findings_that_most_scanners_share_come_first() {
    let cases = [label("x", "a.py:1", 89, true)];
    let scans = [
        ("a", vec![at("a.py:30", 22), at("b.py:9", 79), at("b.py:10", 79)]),
        ("b", vec![at("a.py:30", 78), at("b.py:12", 79), at("a.py:1", 89)]),
    ];
    let scans =
        scans.map(|(name, findings)| Scan { name: name.into(), ..matched(&cases, findings) });
    let listed = sum_up(&cases, &scans).unlabelled.into_iter();
    let listed = listed.map(|u| format!("{}:{} {}", u.file, u.line.unwrap(), u.scanners.concat()));
    assert_eq!(listed.collect::<Vec<_>>(), ["b.py:9 ab", "a.py:30 a", "a.py:30 b"]);
}

#[test]
fn a_vote_on_a_project_keeps_what_most_samples_report() {
    let cases = [label("x", "a.py:10", 89, true), label("y", "a.py:50", 89, true)];
    let targets = Example::targets(&cases);
    let samples = vec![
        whole(1, vec![at("a.py:5", 89), at("b.py:1", 79), at("c.py:1", 79), at("c.py:2", 79)]),
        whole(2, vec![at("a.py:15", 89), at("a.py:50", 89), at("b.py:3", 79)]),
        whole(3, vec![]),
    ];
    let vote =
        vote(&judged("a", &targets, samples), None, &referee(), &Labels::new(&targets)).unwrap();
    assert_eq!(vote.rows.iter().map(|row| row.judgement.typed).collect::<Vec<_>>(), [true, false]);
    let located = located(&cases, vote);
    assert_eq!((located.findings, located.unlabelled), (2, 1));
}

/// The size of the largest matching, by trying them all.
fn most_hits(flaws: &[&Example], findings: &[&Finding], rule: Rule) -> usize {
    let Some((flaw, others)) = flaws.split_first() else { return 0 };
    let fitting = (0..findings.len())
        .filter(|index| referee().fits(&flaw.target().labels[0], findings[*index], rule));
    let taking = fitting.map(|index| {
        1 + most_hits(others, &[&findings[..index], &findings[index + 1..]].concat(), rule)
    });
    taking.fold(most_hits(others, findings, rule), usize::max)
}

fn places(most: usize) -> impl Strategy<Value = Vec<(String, u32, bool)>> {
    let place = "[ab]\\.py:[12]?[1-9]|a\\.py:1[0-9]|a\\.py";
    let one = (place, prop::sample::select(vec![327, 328, 89]), prop::bool::weighted(0.8));
    prop::collection::vec(one, 1..most)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_matching_is_the_largest_whatever_the_order(labels in places(7), found in places(8)) {
        let cases = labels.iter().enumerate();
        let cases: Vec<Example> = cases.map(|(i, l)| label(&i.to_string(), &l.0, l.1, l.2)).collect();
        let mut findings: Vec<Finding> = found.iter().map(|f| at(&f.0, f.1)).collect();
        findings.sort_by_key(|f| (f.file.clone(), f.line, f.cwe));
        findings.dedup();
        let scan = matched(&cases, findings.clone());
        let flaws: Vec<&Example> = cases.iter().filter(|case| case.vulnerable).collect();
        for rule in Rule::ALL {
            let hits = scan.rows.iter().filter(|r| cases[r.case].vulnerable && r.judgement.flags(rule));
            let most = most_hits(&flaws, &findings.iter().collect::<Vec<_>>(), rule);
            prop_assert_eq!(hits.count(), most);
            for (finding, outcome) in scan.attempts[0].answer.findings.iter().zip(outcomes(&scan, rule)) {
                let fits = |case: &Example| referee().fits(&case.target().labels[0], finding, rule);
                prop_assert!(match outcome {
                    Match::Flags(case) | Match::Repeats(case) => fits(&cases[case]),
                    _ => !cases.iter().any(fits),
                }, "{finding:?} is {outcome:?}");
            }
        }
        fastrand::Rng::with_seed(1).shuffle(&mut findings);
        prop_assert_eq!(&matched(&cases, findings.clone()).rows, &scan.rows);

        let more_cwes = vec![Cwe(89), Cwe(327), Cwe(328)];
        let padded = findings.iter().map(|f| Finding { other_cwes: more_cwes.clone(), ..f.clone() });
        let hits = |scan: &Scan, rule| {
            scan.rows.iter().filter(|r| cases[r.case].vulnerable && r.judgement.flags(rule)).count()
        };
        let padded = matched(&cases, padded.clone().chain(padded).collect());
        for rule in Rule::ALL {
            prop_assert_eq!(hits(&padded, rule), hits(&scan, rule));
        }
    }
}
