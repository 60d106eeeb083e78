//! What changed since an earlier run.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Summary;
use crate::case::{Case, Run, Scan};
use crate::score::RankBy;
use crate::score::compare::changes::{Changes, Entry, changes};
use crate::text::shorten;

/// The earlier run that this one is held against. Each scanner's entry has its own changes.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Against {
    /// The revision or folder, as it was named.
    pub name: String,
    /// A revision's full hash.
    pub commit: Option<String>,
    /// Why nothing is compared, if nothing is.
    pub problem: Option<String>,
    /// The run's settings that differ, each in words.
    pub settings: Vec<String>,
    /// How many cases only this run has.
    pub added_cases: usize,
    /// How many only the earlier run has.
    pub removed_cases: usize,
    /// The scanners that only this run has.
    pub added_scanners: Vec<String>,
    /// Those that only the earlier run has.
    pub removed_scanners: Vec<String>,
}

/// Both runs must be judged. In place of the earlier run, there may be the reason why there is none.
pub(crate) fn add_changes(
    summary: &mut Summary,
    run: &Run,
    rank_by: &RankBy,
    name: &str,
    commit: Option<String>,
    earlier: Result<Run, String>,
) {
    let against = Against { name: name.to_owned(), commit, ..Against::default() };
    let earlier = earlier.and_then(|earlier| match earlier.settings.task {
        task if task != run.settings.task => Err(format!("its task was {}", task.name())),
        _ if run.targets.iter().all(|it| it.labels.is_empty() && !it.subject.is_complete()) => {
            Err("there are no labels, which `vulneval review --export` makes from rulings".into())
        }
        _ => Ok(earlier),
    });
    let Ok(earlier) = &earlier else {
        summary.against = Some(Against { problem: earlier.err(), ..against });
        return;
    };
    let (cases, earlier_cases) = (&run.cases(), &earlier.cases());
    for (scanner, scan) in summary.scanners.iter_mut().zip(&run.scans) {
        let Some(old) = earlier.scans.iter().find(|old| old.name == scan.name) else { continue };
        let rule = rank_by.rule(summary.headline, scan.is_yes_or_no || old.is_yes_or_no);
        let then = Entry { run: earlier, cases: earlier_cases, scan: old };
        scanner.against = Some(Changes {
            settings: differences(&of_scanner(old), &of_scanner(scan)),
            ..changes(then, Entry { run, cases, scan }, rule)
        });
    }
    summary.against = Some(Against {
        settings: differences(&of_run(earlier), &of_run(run)),
        added_cases: cases_beyond(cases, earlier_cases),
        removed_cases: cases_beyond(earlier_cases, cases),
        added_scanners: scanners_beyond(run, earlier),
        removed_scanners: scanners_beyond(earlier, run),
        ..against
    });
}

fn cases_beyond(cases: &[Case], others: &[Case]) -> usize {
    let others: HashSet<&str> = others.iter().map(|case| case.id.as_str()).collect();
    cases.iter().filter(|case| !others.contains(case.id.as_str())).count()
}

fn scanners_beyond(run: &Run, other: &Run) -> Vec<String> {
    let is_new = |scan: &&Scan| other.scans.iter().all(|other| other.name != scan.name);
    run.scans.iter().filter(is_new).map(|scan| scan.name.clone()).collect()
}

/// Settings by their names. A run's rows alone do not say what its settings were.
type NamedSettings = Option<Map<String, Value>>;

/// Settings that are too long to show.
const TEXTS: [&str; 2] = ["the prompt's text", "the file of weaknesses"];

fn of_run(Run { settings, .. }: &Run) -> NamedSettings {
    let all = json!({
        "dataset": settings.dataset,
        "view": settings.view.as_ref()?,
        "context": settings.context,
        "tolerance": settings.tolerance,
        (TEXTS[1]): settings.weaknesses,
    });
    all.as_object().cloned()
}

fn of_scanner(scan: &Scan) -> NamedSettings {
    let setup = scan.setup.as_ref()?;
    let all = json!({
        "model": setup.id,
        "version": setup.versions.join(", "),
        "prompt": setup.prompt,
        (TEXTS[0]): setup.prompt_digest,
        "samples": scan.attempts.iter().map(|attempt| attempt.sample).max(),
    });
    Some(all.as_object()?.clone().into_iter().chain(setup.parameters.clone()).collect())
}

fn differences(then: &NamedSettings, now: &NamedSettings) -> Vec<String> {
    let (Some(then), Some(now)) = (then, now) else { return Vec::new() };
    let shown = |value: Option<&Value>| match value {
        None | Some(Value::Null) => "unset".to_owned(),
        Some(Value::String(text)) => shorten(text, 60).into_owned(),
        Some(other) => shorten(&other.to_string(), 60).into_owned(),
    };
    let names = now.keys().chain(then.keys().filter(|name| !now.contains_key(*name)));
    let words = |name: &String| match TEXTS.contains(&name.as_str()) {
        true => name.clone(),
        false => format!("{name} from {} to {}", shown(then.get(name)), shown(now.get(name))),
    };
    // A scanner with no reply names no version, which says nothing of a change.
    let is_unknown = |name: &str| name == "version" && (then[name] == "" || now[name] == "");
    let differs = |name: &&String| then.get(*name) != now.get(*name) && !is_unknown(name);
    names.filter(differs).map(words).collect()
}
