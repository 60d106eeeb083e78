//! The leaderboards for a paper: `leaderboard.csv` and `leaderboard.tex`, with the same figures.

mod latex;

use std::io::{self, Write};

use super::standings::Standings;
use crate::case::Task;
use crate::formats::spreadsheet::guard;
use crate::review::Measure;
use crate::run::Outcome;
use crate::summary::{Metric, Summary};
pub(super) use latex::write as latex;

/// A figure beside the score: its name in the CSV, its title and what it measures.
type Column = (&'static str, &'static str, Metric);

/// A run whose task is to fix has no false alarms, and so no precision.
fn columns(summary: &Summary) -> Vec<Column> {
    let (tpr, fpr) = (("tpr", "TPR", Metric::Tpr), ("fpr", "FPR", Metric::Fpr));
    let precision = |metric| ("precision", "Precision", metric);
    let f1 = |metric| ("f1", "F1", metric);
    match summary.task {
        Task::Fix => Vec::new(),
        Task::Triage => vec![
            ("flaws_lost", "Flaws lost", Metric::FlawsLost),
            ("alarms_removed", "Alarms removed", Metric::AlarmsRemoved),
            precision(Metric::Precision),
            f1(Metric::F1),
        ],
        Task::Find if Standings::all(summary).any(|it| it.is_review()) => vec![
            precision(Metric::Review(Measure::Precision)),
            ("share", "Share", Metric::Review(Measure::Share)),
            f1(Metric::Review(Measure::F1)),
        ],
        Task::Find if summary.dataset.projects > 0 => {
            vec![tpr, fpr, precision(Metric::LocatedPrecision), f1(Metric::LocatedF1)]
        }
        Task::Find => vec![tpr, fpr, precision(Metric::Precision), f1(Metric::F1)],
    }
}

/// One row for each entry of each ranking. Figures are unrounded, and rates are fractions.
pub(super) fn csv(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let (summary, mut writer) = (&outcome.summary, csv::Writer::from_writer(out));
    let columns = columns(summary);
    let keys = ["score"].into_iter().chain(columns.iter().map(|(key, ..)| *key));
    let keys = keys.flat_map(|key| ["", "_low", "_high"].map(|end| format!("{key}{end}")));
    let first = ["scanner", "baseline", "ranking", "scope", "cases", "rank_by"].map(str::to_owned);
    let last = ["cost_usd", "complete"].map(str::to_owned);
    writer.write_record(first.into_iter().chain(keys).chain(last))?;

    let number = |value: Option<f64>| value.map(|it| it.to_string()).unwrap_or_default();
    let flag = |is_so: bool| if is_so { "True" } else { "False" }.to_owned();
    for (index, Standings { ranking, entries, .. }) in Standings::all(summary).enumerate() {
        for entry in &entries {
            let first = [
                guard(&entry.ranked.name).into_owned(),
                flag(entry.ranked.baseline),
                (index + 1).to_string(),
                guard(&ranking.scope).into_owned(),
                ranking.cases.to_string(),
                guard(&ranking.rank_by).into_owned(),
            ];
            let others = columns.iter().map(|(.., metric)| entry.read(metric));
            let figures = [entry.figure].into_iter().chain(others).flat_map(|figure| {
                let end = |end: usize| Some(figure?.interval?[end]);
                [figure.map(|it| it.value), end(0), end(1)].map(number)
            });
            let last = [number(entry.cost()), flag(summary.complete)];
            writer.write_record(first.into_iter().chain(figures).chain(last))?;
        }
    }
    writer.flush()
}
