//! A ranking under one rule: what a leaderboard lists and its charts draw.

use std::collections::BTreeMap;

use super::figures::{is_fix, is_triage};
use super::link::Link;
use crate::summary::{Figure, Metric, Ranked, Ranking, Rule, ScannerSummary, Scores, Summary};

/// A chart shows this many scanners, the best first. More could not be told apart.
pub(super) const MOST_CHARTED: usize = 12;

pub(super) struct Standings<'a> {
    pub summary: &'a Summary,
    pub ranking: &'a Ranking,
    pub rule: Rule,
    /// Best first, and the baselines last.
    pub entries: Vec<Standing<'a>>,
}

pub(super) struct Standing<'a> {
    pub ranked: &'a Ranked,
    /// Its index among the summary's scanners, which picks its marker. `None` for a baseline.
    pub index: Option<usize>,
    /// Its figures on all of its own cases.
    pub scanner: Option<&'a ScannerSummary>,
    /// Its figures on the ranking's cases.
    pub scores: &'a Scores,
    pub figure: Option<Figure>,
    /// To its answers on the ranking's cases.
    pub link: Option<Link>,
}

impl Standing<'_> {
    /// What all of the scanner's answers cost, in US dollars.
    pub fn cost(&self) -> Option<f64> {
        self.scanner?.usage.cost_usd
    }

    /// One of its figures beside the score.
    pub fn read(&self, metric: &Metric) -> Option<Figure> {
        let triage = self.ranked.triage.as_ref();
        let (value, interval) = match metric {
            Metric::Review(measure) => return self.scanner?.review.as_ref()?.figure(*measure),
            Metric::FlawsLost => (triage?.flaws_lost, triage?.flaws_lost_ci),
            Metric::AlarmsRemoved => (triage?.alarms_removed, triage?.alarms_removed_ci),
            _ => return metric.read(self.scores),
        };
        Some(Figure { value: value?, interval })
    }
}

impl<'a> Standings<'a> {
    /// Each ranking under the rule that it goes by.
    pub fn all(summary: &'a Summary) -> impl Iterator<Item = Self> {
        let rankings = summary.rankings.iter().enumerate();
        rankings.map(|(index, ranking)| Self::new(summary, index, ranking.rule))
    }

    pub fn new(summary: &'a Summary, ranking: usize, rule: Rule) -> Self {
        let (number, ranking) = (ranking + 1, &summary.rankings[ranking]);
        let mut link = Link::default().with("rule", rule.name());
        if ranking.cases < summary.dataset.cases || ranking.projects < summary.dataset.projects {
            link = link.with("scope", &number.to_string());
        }
        let standing = |ranked: &'a Ranked| {
            let index = summary.scanners.iter().position(|scanner| scanner.name == ranked.name);
            let index = index.filter(|_| !ranked.baseline);
            Some(Standing {
                ranked,
                index,
                scanner: index.map(|index| &summary.scanners[index]),
                scores: ranked.scores(rule)?,
                figure: ranked.figures[rule],
                link: index.map(|_| link.with("scanner", &ranked.name)),
            })
        };
        // A baseline has no findings, so a metric that needs them gives it no value.
        let baselines = (ranking.entries.iter())
            .filter(|entry| entry.baseline && entry.figures[rule].is_some());
        let entries = ranking.order(rule).into_iter().chain(baselines).filter_map(standing);
        Self { summary, ranking, rule, entries: entries.collect() }
    }

    /// Whether a person's rulings rank the scanners, and not labels.
    pub fn is_review(&self) -> bool {
        matches!(self.ranking.metric, Metric::Review(_))
    }

    /// Its cases, and its rule where it has one. In triage that word means an alert's.
    pub fn scope(&self) -> String {
        match is_triage(self.summary) || is_fix(self.summary) || self.is_review() {
            true => self.ranking.scope.clone(),
            false => format!("{}, {} rule", self.ranking.scope, self.rule.name()),
        }
    }

    /// What a reader who sees only a chart or a table must know of its figures.
    pub fn caveat(&self) -> Option<String> {
        if let Some(review) = self.summary.review.as_ref().filter(|_| self.is_review()) {
            let (ruled, all) = (review.ruled + review.labelled, review.candidates);
            return Some(format!(
                "The figures rest on {ruled} of {all} candidates being ruled, and leave out flaws that nobody found."
            ));
        }
        let scanners = self.entries.iter().filter(|entry| entry.index.is_some()).count();
        (scanners > 1)
            .then(|| format!("Intervals are widened to hold for all {scanners} scanners at once."))
    }

    /// The scanners that charts show, each with its index.
    pub fn charted(&self) -> impl Iterator<Item = (usize, &Standing<'a>)> {
        self.entries.iter().filter_map(|entry| Some((entry.index?, entry))).take(MOST_CHARTED)
    }

    /// The `--by` columns.
    pub fn columns(&self) -> impl Iterator<Item = &'a str> {
        self.entries.iter().take(1).flat_map(|entry| entry.scores.by.keys()).map(String::as_str)
    }

    /// What a category or a `--by` column's value is scored by. The share of flaws found stands in
    /// for the located F1, since an unlabelled finding belongs to no part. It also does for
    /// informedness, which ranks where most categories lack one of the labels.
    pub fn part_metric(&self, column: Option<&str>) -> &Metric {
        match &self.ranking.metric {
            Metric::Scorer(_) => &self.ranking.metric,
            metric if metric.counts_unlabelled() || !metric.depends_on_rule() => &Metric::Tpr,
            Metric::Informedness if column.is_none() => &Metric::Tpr,
            metric => metric,
        }
    }

    /// That figure's name. In fixing, a flaw counts as found once its fix is verified.
    pub fn part_name(&self, column: Option<&str>) -> String {
        match self.part_metric(column) {
            Metric::Tpr if is_fix(self.summary) => "share verified".to_owned(),
            metric => metric.name(),
        }
    }

    /// An entry's figure on one category or, given a `--by` column, on one of its values.
    pub fn part_figure(
        &self,
        entry: &Standing,
        column: Option<&str>,
        value: &str,
    ) -> Option<Figure> {
        let Metric::Scorer(name) = self.part_metric(column) else {
            let scores = parts(entry.scores, column)?.get(value)?;
            return self.part_metric(column).read(scores);
        };
        let whole = entry.ranked.scores.get(name)?;
        let part = column.map_or(Some(&whole.categories), |c| whole.by.get(c))?.get(value)?;
        Some(Figure { value: part.mean?, interval: part.mean_ci })
    }
}

/// The scores of each category or, given a `--by` column, of each of its values.
pub(super) fn parts<'a>(
    scores: &'a Scores,
    column: Option<&str>,
) -> Option<&'a BTreeMap<String, Scores>> {
    column.map_or(Some(&scores.categories), |column| scores.by.get(column))
}
