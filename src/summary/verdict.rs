//! The result of a run in plain words.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Ranked, Ranking, ScannerSummary, Summary};
use crate::case::Task;
use crate::note::NoteCode;
use crate::review::Measure;
use crate::score::compare::pairs::between;
use crate::score::{Comparison, Figure, Interval, Metric, Rule, Unknown};
use crate::text::{count, shorten, two_places};

/// Of more scanners that tie, the verdict names the first and counts the rest.
const MOST_TIED: usize = 6;

/// What went wrong with whole scanners, who is best, whether that beats guessing, whether the lead
/// is real, and what is missing.
pub(super) fn verdict(summary: &Summary, rule: Rule) -> String {
    let silent = without_verdicts(&summary.scanners).into_iter();
    let mut sentences: Vec<String> =
        silent.map(|words| format!("Every answer of {words}")).collect();
    let has_answers = summary.scanners.iter().any(|scanner| scanner.status.answered > 0);
    match telling_ranking(&summary.rankings) {
        Some(ranking) if has_answers => sentences.extend(of_ranking(summary, ranking, rule)),
        Some(_) => {}
        None => sentences.push("No answer was scored".to_owned()),
    }
    let said = sentences.join(". ");
    let why = match summary.scanners.iter().map(|scanner| scanner.status.without_reply()).sum() {
        0 if summary.complete => return format!("{said}."),
        0 if summary.lacks_verdicts() => "as not every fix has been tested",
        0 if summary.lacks_opinions() => "as the judge has not answered for every candidate",
        0 => "as not every project could be fetched",
        lacking => &format!("with {} failed or missing", count(lacking, "answer")),
    };
    format!("{said}; the run is incomplete, {why}.")
}

/// The sentences that say who leads, without their full stops.
fn of_ranking(summary: &Summary, ranking: &Ranking, rule: Rule) -> Vec<String> {
    if let (Metric::Review(_), Some(review)) = (&ranking.metric, &summary.review) {
        return match review.flaws {
            Some(_) => vec![result(summary, ranking, rule), review.limit()],
            None => vec![review.invitation()],
        };
    }
    let mut sentences = Vec::from_iter(of_triage(summary, ranking, ranking.order(rule)[0]));
    sentences.push(result(summary, ranking, rule));
    // A lone scanner that names weaknesses meets those that cannot only under `any`.
    if rule == ranking.rule && !ranking.is_contest() {
        let other = summary.rankings.iter().find(|it| it.rule != rule && it.is_contest());
        sentences.extend(other.map(|other| result(summary, other, other.rule)));
    }
    sentences
}

/// What follows "every answer of" for the scanners none of whose replies holds a verdict. Their
/// scores look like those of a scanner that finds nothing, but most likely the setup is at fault.
pub(crate) fn without_verdicts(scanners: &[ScannerSummary]) -> Vec<String> {
    let mut groups = IndexMap::<(String, &str), Vec<&str>>::new();
    for ScannerSummary { name, status, .. } in scanners {
        let mut kinds = vec![
            (status.refused, "refused", "the model declines the prompt, or it is too large"),
            (status.truncated, "truncated", "`max_tokens` or the context window is too small"),
            (status.unreadable, "unreadable", "the prompt, `output` or `verdict` does not suit it"),
        ];
        kinds.retain(|(answers, ..)| *answers > 0 && status.answered == 0);
        let Some((_, _, cause)) = kinds.iter().max_by_key(|(answers, ..)| *answers) else {
            continue;
        };
        let words = kinds.iter().map(|(_, word, _)| word).join(" or ");
        groups.entry((words, cause)).or_default().push(name);
    }
    let sentence = |((kinds, cause), names): ((String, &str), Vec<&str>)| {
        format!("{} is {kinds}, most likely because {cause}", list(&names, 3))
    };
    groups.into_iter().map(sentence).collect()
}

/// The widest contest, unless it has so few cases that one scanner's own score says more. A ranking
/// that is under `any` only for the sake of a yes-or-no scanner is passed over.
pub(crate) fn telling_ranking(rankings: &[Ranking]) -> Option<&Ranking> {
    let all_are_any = rankings.iter().all(|ranking| ranking.rule == Rule::Any);
    let mut usual = rankings.iter().filter(|ranking| all_are_any || ranking.rule != Rule::Any);
    let widest = usual.clone().next()?;
    let contest = usual.find(|ranking| ranking.is_contest());
    Some(contest.filter(|contest| contest.cases * 4 >= widest.cases).unwrap_or(widest))
}

/// The best scanner that the leader is not shown to beat, with their comparison.
fn challenger<'a>(
    summary: &'a Summary,
    ranking: &'a Ranking,
    rule: Rule,
) -> Option<(&'a str, Option<&'a Comparison>)> {
    let order = ranking.order(rule);
    let (first, others) = order.split_first()?;
    // One that lacks the figure, such as an AUC, is not in the race.
    let others = others.iter().filter(|it| it.figures[rule].is_some()).map(|it| it.name.as_str());
    let mut met = others.map(|it| (it, between(&summary.comparisons, rule, [&first.name, it])));
    met.find(|(_, comparison)| comparison.and_then(Comparison::winner) != Some(&first.name))
}

/// Whether the verdict names no winner because of answers that were cut off.
pub(super) fn is_cut_short(summary: &Summary, rule: Rule) -> bool {
    let ranking = telling_ranking(&summary.rankings);
    let comparison = ranking.and_then(|ranking| challenger(summary, ranking, rule)?.1);
    comparison.is_some_and(|comparison| depends_on_cut_answers(summary, comparison))
}

fn depends_on_cut_answers(summary: &Summary, comparison: &Comparison) -> bool {
    let both =
        summary.scanners.iter().filter(|it| [&comparison.a, &comparison.b].contains(&&it.name));
    let cut: usize = both.clone().map(|it| it.status.truncated).sum();
    let all: usize = both.map(|it| it.status.without_answer()).sum();
    comparison.depends_on == Some(Unknown::Unanswered) && 2 * cut >= all
}

fn result(summary: &Summary, ranking: &Ranking, rule: Rule) -> String {
    let (order, metric) = (ranking.order(rule), &ranking.metric);
    let (first, name) = (&order[0].name, metric.name());
    let figures: Vec<Figure> = order.iter().map_while(|entry| entry.figures[rule]).collect();
    let Some(figure) = figures.first() else {
        return format!("On {} there is no {name} to rank by", ranking.scope);
    };
    let on = opening(summary, ranking, rule);
    // F and M are spoken with a vowel.
    let article = if name.starts_with(['a', 'i', 'A', 'F', 'M', 'O']) { "an" } else { "a" };
    let (shown, caveat) = (with_interval(figure), caveat(metric, figure));
    let has = format!("{article} {name} of {shown}{caveat}");
    if figures.len() == 1 {
        return format!("{on}, {first} has {has}");
    }
    let (second, challenger) = (&order[1].name, challenger(summary, ranking, rule));
    let is_open = challenger.and_then(|(_, it)| it?.depends_on).is_some();
    let tied = figures.iter().take_while(|it| (figure.value - it.value).abs() < 1e-12).count();
    if tied > 1 && !is_open {
        let names: Vec<&str> = order[..tied].iter().map(|entry| entry.name.as_str()).collect();
        let names = match tied {
            ..=MOST_TIED => format!("{} and {}", names[..tied - 1].join(", "), names[tied - 1]),
            _ => list(&names, MOST_TIED - 1),
        };
        return format!("{on}, {names} tie with {has}");
    }
    let all_are = |standing| figures.iter().all(|figure| AgainstGuessing::of(figure) == standing);
    let is_good = match metric.is_zero_for_guessing() {
        true => AgainstGuessing::of(figure) == AgainstGuessing::Better,
        // A scanner can lead in one rate by being useless, and a user's scorer may mean anything.
        false => caveat.is_empty() && !matches!(metric, Metric::Scorer(_)),
    };
    let extreme = if metric.sign() > 0.0 { "highest" } else { "lowest" };
    let top = format!("{first} has the {extreme} {name}, {shown}");
    let claim = if is_good && challenger.is_none() {
        format!("{first} is best with {has}")
    } else if metric.is_zero_for_guessing() && all_are(AgainstGuessing::Unclear) {
        format!("no scanner can be told from guessing: {top}")
    } else {
        top + &caveat
    };
    match challenger {
        None => format!("{on}, {claim}; its lead over {second} is significant"),
        Some((rival, comparison)) => {
            format!("{on}, {claim}; {}", unsettled(summary, [first, rival], comparison))
        }
    }
}

/// The ranking's cases, and the rule where it is not the usual one.
fn opening(summary: &Summary, ranking: &Ranking, rule: Rule) -> String {
    let mut words = format!("On {}", ranking.scope);
    if ranking.rests_on < ranking.cases {
        words += &format!(" (the figure rests on {} of them)", ranking.rests_on);
    }
    if rule != summary.headline && ranking.metric.depends_on_rule() {
        words += &format!(", under the {} rule", rule.name());
        let is_ranked = |s: &&ScannerSummary| ranking.entries.iter().any(|e| e.name == s.name);
        let cause = summary.scanners.iter().filter(is_ranked).find(|scanner| scanner.yes_or_no);
        if let Some(scanner) = cause.filter(|_| rule == Rule::Any) {
            words += &format!(" since {} cannot name weaknesses", scanner.name);
        }
    }
    words
}

/// Why the leader is not shown to beat a rival, and what would settle it.
fn unsettled(summary: &Summary, [first, rival]: [&str; 2], met: Option<&Comparison>) -> String {
    let plain = format!("its lead over {rival} is not significant");
    let Some(comparison) = met else { return plain };
    let open = format!("whether it beats {rival} depends on");
    // The two may share more cases than their ranking has, and change places on those.
    let is_ahead = comparison.lead_of(first).is_some_and(|lead| lead.value > 0.0);
    match (comparison.depends_on, comparison.more_cases) {
        _ if depends_on_cut_answers(summary, comparison) => {
            format!("{open} answers that were cut off (a higher `max_tokens` would settle it)")
        }
        (Some(Unknown::Unanswered), _) => {
            format!("{open} answers with no verdict (a prompt that both answer would settle it)")
        }
        (Some(Unknown::Unlabelled), _) => {
            format!("{open} findings that fit no label (`vulneval review` would settle it)")
        }
        (None, Some(cases)) if is_ahead => {
            let projects = if comparison.projects_a.is_some() { " in other projects" } else { "" };
            format!("{plain} (that would take roughly {}{projects})", count(cases, "more case"))
        }
        (None, _) => match (&comparison.metric, &summary.review) {
            (Metric::Review(Measure::F1), Some(review)) => plain + &review.remedy(),
            _ => plain,
        },
    }
}

/// What the figure cannot show, or how it stands against guessing.
fn caveat(metric: &Metric, figure: &Figure) -> String {
    match metric {
        Metric::Tpr => ", though flagging everything would get 1".to_owned(),
        Metric::Fpr => ", though flagging nothing would get 0".to_owned(),
        Metric::FlawsLost => ", though keeping every alert would get 0".to_owned(),
        Metric::AlarmsRemoved => ", though dismissing every alert would get 1".to_owned(),
        _ if metric.is_zero_for_guessing() => {
            format!(", which {}", AgainstGuessing::of(figure).words())
        }
        _ => String::new(),
    }
}

fn with_interval(figure: &Figure) -> String {
    let interval = figure.interval.map(|ends| ends.map(two_places));
    let interval = interval.map(|[low, high]| format!(" (95% interval {low} to {high})"));
    two_places(figure.value) + &interval.unwrap_or_default()
}

/// How a figure for which guessing gets 0 stands against that.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum AgainstGuessing {
    Better,
    Unclear,
    Worse,
}

impl AgainstGuessing {
    pub fn of(figure: &Figure) -> Self {
        match figure.interval {
            Some([low, _]) if low > 0.0 => Self::Better,
            Some([_, high]) if high < 0.0 => Self::Worse,
            _ => Self::Unclear,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Better => "beats guessing",
            Self::Unclear => "cannot be told from guessing",
            Self::Worse => "is worse than guessing",
        }
    }
}

/// "a, b and 3 more".
pub(super) fn list(names: &[&str], most: usize) -> String {
    let shown: Vec<_> = names.iter().take(most).map(|name| shorten(name, 60)).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// What a scanner does to a ranking's alerts, as one sentence without its full stop.
fn of_triage(summary: &Summary, ranking: &Ranking, entry: &Ranked) -> Option<String> {
    let scanner = summary.scanners.iter().find(|scanner| scanner.name == entry.name)?;
    let triage = entry.triage.as_ref()?;
    let share = |verb: &str, rate: Option<f64>, ends: Option<Interval>, of: &str| {
        let ends = ends.map(|[low, high]| format!(" ({:.0} to {:.0})", low * 100.0, high * 100.0));
        // One flaw lost in 300 must not read as none.
        let percent = match rate? * 100.0 {
            1e-9..1.0 => "under 1".to_owned(),
            99.5..99.999_999 => "over 99".to_owned(),
            percent => format!("{percent:.0}"),
        };
        Some(format!("{verb} {percent}%{} of the {of}", ends.unwrap_or_default()))
    };
    let removes = share("removes", triage.alarms_removed, triage.alarms_removed_ci, "false alarms");
    let loses = share("loses", triage.flaws_lost, triage.flaws_lost_ci, "real flaws");
    let (name, does) = (&entry.name, removes.into_iter().chain(loses).join(" and "));
    let beats = scanner.triage.as_ref()?.beats_rule_alone;
    let standing = if beats { "beats" } else { "is not shown to beat" };
    Some(match scanner.any.answers() > entry.any.answers() {
        true => format!(
            "On {}, {name} {does}; on all that it answered, it {standing} the rule alone",
            ranking.scope
        ),
        false => format!("{name} {does}, which {standing} the rule alone"),
    })
}

impl Metric {
    /// Its name inside a sentence.
    pub(crate) fn name(&self) -> String {
        let name = match self {
            Self::OwaspScore => "OWASP score",
            Self::Informedness => "informedness",
            Self::LocatedF1 => "located F1",
            Self::LocatedPrecision => "located precision",
            Self::Tpr => "TPR",
            Self::Fpr => "FPR",
            Self::Precision | Self::Review(Measure::Precision) => "precision",
            Self::Accuracy => "accuracy",
            Self::F1 | Self::Review(Measure::F1) => "F1",
            Self::Mcc => "MCC",
            Self::Auc => "AUC",
            Self::PairAccuracy => "pair accuracy",
            Self::PrecisionAtPrevalence(_) => "precision at the given prevalence",
            Self::TriageInformedness => "informedness by flaw",
            Self::FlawsLost => "share of flaws lost",
            Self::AlarmsRemoved => "share of false alarms removed",
            Self::FixRate => "fix rate",
            Self::Review(Measure::Share) => "share of the known flaws",
            Self::Review(Measure::UniqueFlaws) => "number of unique flaws",
            Self::Review(Measure::CostPerFlaw) => "cost per flaw",
            Self::Scorer(name) => return format!("mean {name}"),
        };
        name.to_owned()
    }
}

impl Summary {
    /// Whether the task is to fix, and some tests or checks have not been run.
    pub(crate) fn lacks_verdicts(&self) -> bool {
        let mut codes = self.scanners.iter().flat_map(|it| &it.note_codes).chain(&self.note_codes);
        self.task == Task::Fix && codes.any(|code| *code == NoteCode::FixesUnchecked)
    }
}
