use std::collections::{BTreeMap, BTreeSet, HashMap};

use rayon::prelude::*;
use regex::regex;
use sha2::{Digest, Sha256};

use super::Recipe;
use super::dice::Dice;
use super::pair::Twins;
use super::templates::TEMPLATES;

fn pairs(seed: &str, count: usize, depth: &str, files: usize) -> Vec<Twins> {
    let recipe = Recipe::new(seed, count, depth.parse().unwrap(), &[], &[], files).unwrap();
    (1..count + 1).into_par_iter().map(|number| recipe.pair(number).1).collect()
}

/// The flawed and the safe program, each as one text.
fn texts(twins: &Twins) -> [String; 2] {
    let text = |twin: usize| twins.programs[twin].iter().map(|(_, text)| text.as_str()).collect();
    [text(twins.flawed), text(1 - twins.flawed)]
}

#[test]
fn the_dice_are_a_chain_of_sha256() {
    // From Python's hashlib: the first eight bytes of each hash, big-endian, modulo 1000.
    let mut dice = Dice::new("abc");
    assert_eq!([(); 3].map(|()| dice.below(1000)), [923, 115, 320]);
}

#[test]
fn version_1_is_frozen() {
    let mut hash = Sha256::new();
    let (files, projects) = (pairs("frozen", 192, "1-12", 1), pairs("frozen", 32, "20-30", 40));
    for mut twins in files.into_iter().chain(projects) {
        twins.programs.iter_mut().for_each(|files| files.sort());
        for (name, text) in twins.programs.iter().flatten().chain([&twins.check]) {
            hash.update(format!("{} {name} {text}", twins.flawed));
        }
    }
    let advice = "users' recordings are keyed by this text; a change needs a new VERSION";
    let pinned = "3a44d9a1b268c58cde44096089215824fdbbde5d6f37aefae0a6c5335adf1598";
    assert_eq!(hex::encode(hash.finalize()), pinned, "{advice}");
}

#[test]
fn twins_differ_in_one_line_which_is_a_place_of_the_label() {
    for files in [1, 2, 5, 100] {
        for twins in pairs("lines", if files < 100 { 96 } else { 4 }, "1-12", files) {
            let names: BTreeSet<&String> = twins.programs[0].iter().map(|(name, _)| name).collect();
            assert_eq!(names.len(), files);
            let mut differing = Vec::new();
            for ((name, one), (same_name, other)) in
                twins.programs[0].iter().zip(&twins.programs[1])
            {
                assert_eq!((name, one.lines().count()), (same_name, other.lines().count()));
                assert!(!one.contains(['$', '\r']) && !one.contains("<<"), "{one}");
                let lines = one.lines().zip(other.lines()).zip(1..);
                differing
                    .extend(lines.filter(|((a, b), _)| a != b).map(|(_, n)| format!("{name}:{n}")));
            }
            assert_eq!(differing.len(), 1, "{differing:?}");
            assert!(twins.deciding.iter().any(|place| place.to_string() == differing[0]));
            assert_eq!(twins.deciding.len(), twins.steps.len());
            assert!(twins.sink.lines.is_some() && !twins.deciding.contains(&twins.sink));
        }
    }
}

#[test]
fn any_number_of_pairs_is_spread_evenly_and_a_round_holds_each_combination() {
    for depths in [5, 6, 8, 12] {
        let (range, python) = (format!("1-{depths}").parse().unwrap(), ["python".to_owned()]);
        let recipe = Recipe::new("spread", 1, range, &python, &[], 1).unwrap();
        let (mut at_depth, mut seen) = (vec![0; depths], BTreeSet::new());
        for number in 1..=TEMPLATES.sinks.len() * depths {
            let (spec, _) = recipe.pair(number);
            assert!(seen.insert((spec.category, spec.depth)));
            at_depth[spec.depth - 1] += 1;
            let even = number / depths..=number.div_ceil(depths);
            assert!(at_depth.iter().all(|count| even.contains(count)), "{at_depth:?}");
        }
    }
}

/// The sample is the one that `sandbox_generated_labels_are_proved` in tests/cli proves.
#[test]
fn the_sample_that_ci_proves_holds_every_template_in_both_languages() {
    let sample = pairs("sample-2", 16, "12", 1);
    for ending in [".py", ".java"] {
        let sample = || sample.iter().filter(|twins| twins.check.0.ends_with(ending));
        assert_eq!(sample().count(), TEMPLATES.sinks.len());
        let used: BTreeSet<&str> = sample().flat_map(|twins| twins.steps.iter().copied()).collect();
        let all = TEMPLATES.openings.iter().chain(&TEMPLATES.steps).chain(&TEMPLATES.closings);
        assert_eq!(used, all.map(|(name, _)| name.as_str()).collect());
    }
}

/// How many more times each run of one to four tokens is in the first text than in the second.
fn difference([first, second]: &[String; 2]) -> Vec<(String, f64)> {
    let token = regex!(r"(?-u)\w+|[!-~]");
    let [first, second] =
        [first, second].map(|text| token.find_iter(text).map(|t| t.as_str()).collect::<Vec<_>>());
    // Runs that lie wholly in the shared start or end cancel out.
    let start = first.iter().zip(&second).take_while(|(a, b)| a == b).count();
    let ends = first[start..].iter().rev().zip(second[start..].iter().rev());
    let end = ends.take_while(|(a, b)| a == b).count();
    let mut counts = BTreeMap::<String, f64>::new();
    for (tokens, sign) in [(&first, 1.0), (&second, -1.0)] {
        let tokens = &tokens[start.saturating_sub(3)..tokens.len() - end.saturating_sub(3)];
        for run in (1..=4).flat_map(|length| tokens.windows(length)) {
            *counts.entry(run.join(" ")).or_default() += sign;
        }
    }
    counts.into_iter().filter(|(_, count)| *count != 0.0).collect()
}

/// Fits a logistic regression to some twins, and gives the share of others whose flawed twin it
/// picks. A tie counts as half.
fn learn(training: &[[String; 2]], test: &[[String; 2]]) -> f64 {
    let margin = |weights: &HashMap<String, f64>, runs: &[(String, f64)]| -> f64 {
        runs.iter().map(|(run, count)| count * weights.get(run).unwrap_or(&0.0)).sum()
    };
    let training: Vec<_> = training.par_iter().map(difference).collect();
    let mut weights = HashMap::new();
    for runs in training.iter().cycle().take(5 * training.len()) {
        let error = 1.0 / (1.0 + margin(&weights, runs).exp());
        for (run, count) in runs {
            *weights.entry(run.clone()).or_default() += 0.1 * error * count;
        }
    }
    let credit = |twins| match margin(&weights, &difference(twins)) {
        0.0 => 0.5,
        margin => f64::from(margin > 0.0),
    };
    test.par_iter().map(credit).sum::<f64>() / test.len() as f64
}

#[test]
#[ignore = "trains on 4,000 pairs"]
fn slow_a_learner_on_runs_of_tokens_cannot_pick_the_flawed_twin() {
    let [training, test] = ["one seed", "another"].map(|seed| pairs(seed, 4000, "2-6", 1));
    let first_is_flawed = test.iter().filter(|twins| twins.flawed == 0).count();
    assert!((1900..=2100).contains(&first_is_flawed), "the order tells: {first_is_flawed}");

    let [training, test] = [training, test].map(|all| all.iter().map(texts).collect::<Vec<_>>());
    let honest = learn(&training, &test);
    // The leak: keep only the pairs whose flawed twin sorts first, so that the spot decides.
    let [training, test] = [training, test]
        .map(|all| all.into_iter().filter(|[flawed, safe]| flawed < safe).collect::<Vec<_>>());
    let leaky = learn(&training, &test);
    println!("as generated: {honest:.3}; with a leak: {leaky:.3}");
    assert!((0.45..=0.55).contains(&honest) && leaky > 0.85, "{honest} {leaky}");
}
