//! The figures that come from a person's rulings.

use itertools::Itertools;
use serde::Serialize;

use super::{
    Comparison, Interval, Metric, Ranked, Ranking, Rule, ScannerSummary, Summary, Unknown,
};
use crate::case::{Basis, Candidate, Pool, Ruling, Run, Spend};
use crate::note::{Note, NoteCode};
use crate::review::{Estimate, Estimates, Flaw, LEAST_SAMPLE, Measure};
use crate::score::{ByRule, Figure};
use crate::text::count;

/// The candidates of all scanners, and how far their review has come.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct ReviewSummary {
    /// The projects that every scanner covers. The review is about these.
    pub projects: usize,
    /// The possible flaws that anyone reported.
    pub candidates: usize,
    /// How many of them a person has ruled on.
    pub ruled: usize,
    /// How many of those were ruled in turn, and so are the random sample.
    pub drawn: usize,
    /// How many the dataset's labels rule on.
    pub labelled: usize,
    /// How many are ruled unsure, the disputed ones included.
    pub unsure: usize,
    /// How many are unsure because people differ.
    pub disputed: usize,
    /// The real candidates that anyone found.
    pub flaws: Option<f64>,
    /// Its interval.
    pub flaws_ci: Option<Interval>,
    /// About how many more rulings would tell the highest F1 from all others.
    pub more_rulings: Option<usize>,
    /// The judge, if there is one.
    pub judge: Option<JudgeSummary>,
    /// How many candidates each two scanners share.
    pub overlap: Vec<Overlap>,
    /// The flaws that are ruled real.
    pub confirmed: Vec<ConfirmedFlaw>,
}

/// The model that gives its opinion of every candidate.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct JudgeSummary {
    /// `provider/model`.
    pub model: String,
    /// The candidates that have both its opinion and a person's real or false.
    pub compared: usize,
    /// The share of those on which the two agree.
    pub agreement: Option<f64>,
    /// The candidates for which its request failed, or is not recorded.
    pub missing: usize,
    /// Tokens and cost.
    pub usage: Spend,
}

/// Two scanners' common candidates.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Overlap {
    /// One scanner's name.
    pub a: String,
    /// The other's.
    pub b: String,
    /// How many candidates both report.
    pub candidates: usize,
}

/// A candidate that a person ruled real.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ConfirmedFlaw {
    /// Its id in the file of rulings.
    pub candidate: String,
    /// The project's id.
    pub project: String,
    /// Its file, and its line if it has one.
    pub place: String,
    /// Its weakness.
    pub weakness: String,
    /// Who reported it.
    pub scanners: Vec<String>,
}

/// One scanner's part in the review. A figure is `None` until there is a sample of rulings.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct ReviewScores {
    /// The candidates that it reports.
    pub candidates: usize,
    /// Those that no other scanner reports.
    pub unique: usize,
    /// Those that are ruled real.
    pub confirmed: usize,
    /// The share of its candidates that are real.
    pub precision: Option<f64>,
    /// Its interval.
    pub precision_ci: Option<Interval>,
    /// Its share of the real candidates that anyone found. It is not recall.
    pub share: Option<f64>,
    /// Its interval.
    pub share_ci: Option<Interval>,
    /// The harmonic mean of `precision` and `share`.
    pub f1: Option<f64>,
    /// Its interval.
    pub f1_ci: Option<Interval>,
    /// The real candidates that only it found.
    pub unique_flaws: Option<f64>,
    /// Its interval.
    pub unique_flaws_ci: Option<Interval>,
    /// What one scan of the reviewed projects costs, in US dollars.
    pub cost_usd: Option<f64>,
    /// That cost for each of its real candidates.
    pub cost_per_flaw: Option<f64>,
    /// Its interval.
    pub cost_per_flaw_ci: Option<Interval>,
}

impl ReviewScores {
    pub(crate) fn figure(&self, measure: Measure) -> Option<Figure> {
        let (value, interval) = match measure {
            Measure::Precision => (self.precision, self.precision_ci),
            Measure::Share => (self.share, self.share_ci),
            Measure::F1 => (self.f1, self.f1_ci),
            Measure::UniqueFlaws => (self.unique_flaws, self.unique_flaws_ci),
            Measure::CostPerFlaw => (self.cost_per_flaw, self.cost_per_flaw_ci),
        };
        Some(Figure { value: value?, interval })
    }
}

/// Adds the review's figures. With a `measure`, the scanners are ranked and compared by it.
pub(super) fn add(summary: &mut Summary, run: &Run, measure: Option<Measure>, rules: &[Rule]) {
    let Some(pool) = &run.pool else { return };
    let costs: Vec<_> = pool.scanners.iter().map(|it| cost(run, pool, &it.name)).collect();
    let estimates = pool.evidence(|_| true).map(|it| it.estimates().at(&costs));
    let flaws = pool.flaws();
    for (index, reporter) in pool.scanners.iter().enumerate() {
        let own = || flaws.iter().filter(|flaw| flaw.is_reported_by(index));
        let of = |measure| parts(estimates.as_ref().and_then(|all| all.of(index, measure)));
        let mut scores = ReviewScores {
            candidates: own().count(),
            unique: own().filter(|flaw| flaw.reports.len() == 1).count(),
            confirmed: own().filter(|flaw| flaw.candidate.is_confirmed_flaw()).count(),
            cost_usd: costs[index],
            ..ReviewScores::default()
        };
        (scores.precision, scores.precision_ci) = of(Measure::Precision);
        (scores.share, scores.share_ci) = of(Measure::Share);
        (scores.f1, scores.f1_ci) = of(Measure::F1);
        (scores.unique_flaws, scores.unique_flaws_ci) = of(Measure::UniqueFlaws);
        (scores.cost_per_flaw, scores.cost_per_flaw_ci) = of(Measure::CostPerFlaw);
        if let Some(scanner) = summary.scanners.iter_mut().find(|it| it.name == reporter.name) {
            scanner.review = Some(scores);
        }
    }
    let review = of_pool(pool, &flaws, estimates.as_ref());
    summary.add_notes(notes(&review, pool, run));
    if let Some(measure) = measure {
        summary.rank_by = Metric::Review(measure).path(rules[0]);
        summary.rankings = vec![ranking(&summary.scanners, &review, measure, rules[0])];
        summary.comparisons = comparisons(pool, estimates.as_ref(), &costs, measure, rules);
        // A project that is left out for a missing answer might have changed the order.
        if summary.scanners.iter().any(|it| it.review.is_some() && it.status.without_reply() > 0) {
            for comparison in summary.comparisons.iter_mut().filter(|it| it.winner.is_some()) {
                (comparison.winner, comparison.depends_on) = (None, Some(Unknown::Unanswered));
            }
        }
    }
    summary.review = Some(review);
    summary.complete &= !summary.lacks_opinions();
}

fn parts(estimate: Option<Estimate>) -> (Option<f64>, Option<Interval>) {
    estimate.map_or((None, None), |estimate| (estimate.value, estimate.interval))
}

/// What a scanner's mean answer costs, for each reviewed project.
fn cost(run: &Run, pool: &Pool, name: &str) -> Option<f64> {
    let scan = run.scans.iter().find(|scan| scan.name == name)?;
    let answers = scan.answers().filter(|answer| answer.status.is_scored()).count();
    Some(scan.usage.cost_usd? * pool.projects.len() as f64 / answers as f64)
}

fn of_pool(pool: &Pool, flaws: &[Flaw<'_>], estimates: Option<&Estimates>) -> ReviewSummary {
    let number = |keep: fn(&Candidate) -> bool| pool.candidates.iter().filter(|c| keep(c)).count();
    let name = |scanner: usize| pool.scanners[scanner].name.clone();
    let overlap = |[a, b]: [usize; 2]| {
        let common = flaws.iter().filter(|flaw| flaw.is_reported_by(a) && flaw.is_reported_by(b));
        Overlap { a: name(a), b: name(b), candidates: common.count() }
    };
    let is_confirmed =
        |flaw: &&Flaw| flaw.candidate.is_confirmed_flaw() && !flaw.candidate.is_labelled();
    let confirmed = |Flaw { candidate, reports }: &Flaw| ConfirmedFlaw {
        candidate: candidate.id.clone(),
        project: candidate.project.clone(),
        place: candidate.place(),
        weakness: candidate.weakness.clone(),
        scanners: pool.names_in(reports),
    };
    let agreements =
        pool.candidates.iter().filter_map(|c| Some(c.judged_real? == c.ruling?.0.is_real()?));
    let (compared, agreed) =
        (agreements.clone().count(), agreements.filter(|agrees| *agrees).count());
    let (real, real_ci) = parts(estimates.map(Estimates::flaws));
    ReviewSummary {
        projects: pool.projects.len(),
        candidates: pool.candidates.len(),
        ruled: pool.ruled(),
        drawn: number(|c| matches!(c.ruling, Some((_, Basis::Drawn)))),
        labelled: number(Candidate::is_labelled),
        unsure: number(|c| matches!(c.ruling, Some((Ruling::Unsure, _)))),
        disputed: number(|c| c.is_disputed),
        flaws: real,
        flaws_ci: real_ci,
        more_rulings: estimates.map(Estimates::more_rulings),
        judge: pool.judge.as_ref().map(|judge| JudgeSummary {
            model: judge.model.clone(),
            compared,
            agreement: (compared > 0).then(|| agreed as f64 / compared as f64),
            missing: judge.missing,
            usage: judge.usage,
        }),
        overlap: (0..pool.scanners.len()).array_combinations().map(overlap).collect(),
        confirmed: flaws.iter().filter(is_confirmed).map(confirmed).collect(),
    }
}

/// A review's candidates stand for the ranking's cases.
fn ranking(
    scanners: &[ScannerSummary],
    review: &ReviewSummary,
    measure: Measure,
    rule: Rule,
) -> Ranking {
    let entry = |scanner: &ScannerSummary| {
        let figure = scanner.review.as_ref()?.figure(measure);
        let ScannerSummary { name, any, typed, exact, .. } = scanner.clone();
        Some(Ranked { name, any, typed, exact, figures: ByRule([figure; 3]), ..Ranked::default() })
    };
    let metric = Metric::Review(measure);
    Ranking {
        scope: review.scope(),
        cases: review.candidates,
        projects: review.projects,
        rank_by: metric.path(rule),
        rule,
        rests_on: review.candidates,
        entries: scanners.iter().filter_map(entry).collect(),
        metric,
    }
    .sorted()
}

/// No rule changes a ruling, so each has the same comparisons.
fn comparisons(
    pool: &Pool,
    estimates: Option<&Estimates>,
    costs: &[Option<f64>],
    measure: Measure,
    rules: &[Rule],
) -> Vec<Comparison> {
    let mut comparisons = Vec::new();
    for [a, b] in (0..pool.scanners.len()).array_combinations() {
        let lead = |estimates: Option<&Estimates>| {
            let Estimate { value, interval } = estimates?.lead(a, b, measure)?;
            Some(Figure { value: value?, interval })
        };
        let both = [&pool.scanners[a], &pool.scanners[b]];
        let mut without = Vec::new();
        if both.iter().any(|scanner| !scanner.unanswered.is_empty()) {
            let is_answered = |project: &str| both.iter().all(|s| !s.unanswered.contains(project));
            let answered = pool.evidence(is_answered).map(|it| it.estimates().at(costs));
            without.push((Unknown::Unanswered, lead(answered.as_ref())));
        }
        let (names, measured) = (both.map(|scanner| &*scanner.name), lead(estimates));
        let under = |rule: &Rule| {
            Comparison::new(names, Metric::Review(measure), *rule, measured, without.clone())
        };
        comparisons.extend(rules.iter().map(under));
    }
    comparisons
}

fn notes(review: &ReviewSummary, pool: &Pool, run: &Run) -> Vec<Note> {
    let mut notes = Vec::new();
    let ReviewSummary { disputed, drawn, ruled, .. } = *review;
    if disputed > 0 {
        let text = format!("People differ on {}, counted as unsure.", count(disputed, "candidate"));
        notes.push(NoteCode::RulingsDiffer.note(text));
    }
    if pool.lapsed > 0 {
        notes.push(NoteCode::RulingsLapsed.note(format!(
            "Left out as lapsed, since the code changed or nobody reports it now: {}.",
            count(pool.lapsed, "ruling")
        )));
    }
    if run.targets.len() > review.projects {
        let left_out = count(run.targets.len() - review.projects, "project");
        let text = format!("The review leaves out {left_out} that not every scanner covers.");
        notes.push(NoteCode::ProjectsUnreviewed.note(text));
    }
    if !review.is_all_ruled() && ruled > drawn {
        notes.push(NoteCode::RulingsPicked.note(format!(
            "{} came out of turn, and each counts only for its own candidate.",
            count(ruled - drawn, "ruling")
        )));
    }
    if !review.is_all_ruled() && (1..LEAST_SAMPLE).contains(&drawn) {
        let sample = count(drawn, "ruling");
        let text =
            format!("The sample has {sample}, and the intervals need {LEAST_SAMPLE} to hold.");
        notes.push(NoteCode::FewRulings.note(text));
    }
    notes
}

impl Summary {
    pub(crate) fn is_ranked_by_review(&self) -> bool {
        self.rank_by.starts_with("review.")
    }

    /// Why no gate can rest on the review's estimates, if none can.
    pub(super) fn gap_in_review(&self) -> Option<String> {
        let review = self.review.as_ref()?;
        let is_settled = review.is_all_ruled() && review.unsure == 0;
        if self.scanners.iter().any(|scanner| scanner.status.without_reply() > 0) {
            Some("the review leaves out projects to which some scanner has no answer".to_owned())
        } else if review.drawn.saturating_sub(review.unsure) < LEAST_SAMPLE && !is_settled {
            Some(format!("fewer than {LEAST_SAMPLE} candidates were ruled real or false in turn"))
        } else {
            None
        }
    }

    /// Whether the judge has yet to answer for some candidates.
    pub(crate) fn lacks_opinions(&self) -> bool {
        self.review.iter().flat_map(|review| &review.judge).any(|judge| judge.missing > 0)
    }
}

impl ReviewSummary {
    fn is_all_ruled(&self) -> bool {
        self.ruled + self.labelled == self.candidates
    }

    fn scope(&self) -> String {
        format!("{} in {}", count(self.candidates, "candidate"), count(self.projects, "project"))
    }

    /// The verdict while there is nothing to rank by.
    pub(super) fn invitation(&self) -> String {
        let found = self.scope();
        let are = if self.candidates == 1 { "is" } else { "are" };
        match (self.candidates, self.ruled) {
            (0, _) => format!("There is nothing to rule on: {found}"),
            (_, 0) => format!(
                "There {are} {found}, and no rulings yet. Run `vulneval review` to learn which scanner is best"
            ),
            _ => format!(
                "There {are} {found}, but no sample of rulings. Run `vulneval review`, and take them as they come"
            ),
        }
    }

    /// What would settle a lead that is not significant, in brackets.
    pub(super) fn remedy(&self) -> String {
        match self.more_rulings {
            Some(more @ 1..) => format!(" (about {} would settle it)", count(more, "more ruling")),
            _ if self.unsure > 0 => " (settling the unsure rulings might change that)".to_owned(),
            _ => String::new(),
        }
    }

    /// What the figures rest on, and what they cannot show.
    pub(super) fn limit(&self) -> String {
        let basis = match self.is_all_ruled() {
            true => "Every candidate is ruled".to_owned(),
            false => format!("That rests on {}", count(self.ruled, "ruling")),
        };
        format!("{basis}, but flaws that nobody found are not counted")
    }
}
