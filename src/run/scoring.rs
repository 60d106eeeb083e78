//! Scoring a run, with what the config adds: own scorers, the vote, the figure to rank by, gates.

use std::collections::BTreeSet;

use super::Eval;
use crate::case::{self, Run, Scan, Target, vote_name};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::note::NoteCode;
use crate::progress::Progress;
use crate::score::{self, Judge, Labels, OwnScorer, RankBy, Rule};
use crate::summary::{self, Summary};
use crate::text::{count, sentence};

#[derive(Default)]
pub(super) struct Scoring {
    scorers: Vec<(String, OwnScorer)>,
    vote: bool,
    pub rank_by: RankBy,
}

impl Scoring {
    /// Checks the config's keys against the dataset's cases.
    pub fn new(eval: &Eval, targets: &[Target]) -> Result<Self> {
        let (config, cases) = (&eval.config, &case::cases(targets));
        let mut scoring = Self { vote: config.vote, ..Self::default() };
        for (name, scorer) in &eval.scorers {
            scoring.add(name, OwnScorer::Rust(scorer.clone())).map_err(Error::input)?;
        }
        for (index, scorer) in config.scorers.iter().enumerate() {
            let at = |key: &str, problem| config.error(&format!("scorers.{index}.{key}"), problem);
            let compiled = OwnScorer::compile(&scorer.value, cases)
                .map_err(|cause| at("value", format!("the scorer cannot be used: {cause}")))?;
            scoring.add(&scorer.name, compiled).map_err(|problem| at("name", problem))?;
        }
        if let Some(path) = &config.rank_by {
            let names = scoring.scorer_names();
            let rank_by =
                RankBy::parse(path.trim(), &names, config.prevalence, config.task(), cases);
            scoring.rank_by = rank_by.map_err(|problem| config.error("rank_by", problem))?;
        }
        Ok(scoring)
    }

    /// For a run from result files, which bring the values of their scorers along. `rule` and
    /// `figure` are the command line's.
    pub fn of_stored(run: &Run, rule: Option<Rule>, figure: Option<String>) -> Result<Self> {
        let attempts = run.scans.iter().flat_map(|scan| &scan.attempts);
        let kept = attempts.flat_map(|attempt| &attempt.assessments);
        let scorers: BTreeSet<&str> = kept.flat_map(|k| k.scores.keys()).map(|n| &**n).collect();
        let (scorers, cases) = (Vec::from_iter(scorers), run.cases());
        let parse = |path: &str| {
            RankBy::parse(path.trim(), &scorers, run.settings.prevalence, run.settings.task, &cases)
        };
        let rank_by = match &figure {
            Some(path) => parse(&format!("{}.{path}", rule.unwrap_or(Rule::Any).name()))
                .map(RankBy::without_rule)
                .or_else(|_| parse(path))
                .map_err(|problem| Error::input(format!("--rank-by: {problem}")))?,
            // Files of other runs may have joined, which the stored figure does not suit.
            None => {
                run.settings.rank_by.as_deref().and_then(|it| parse(it).ok()).unwrap_or_default()
            }
        };
        let rank_by = match rule {
            Some(rule) => {
                rank_by.under(rule, &cases).map_err(|why| Error::input(format!("--rule: {why}")))?
            }
            None => rank_by,
        };
        Ok(Self { rank_by, ..Self::default() })
    }

    /// Finds the mistakes in the config's gates that show before anything is scored.
    pub fn validate_gates(&self, config: &Config, scanners: &[&str]) -> Result<()> {
        let votes: Vec<String> =
            scanners.iter().filter(|_| self.vote).map(|name| vote_name(name)).collect();
        let names = [scanners, &Vec::from_iter(votes.iter().map(String::as_str))].concat();
        config.expect.iter().enumerate().try_for_each(|(index, gate)| {
            let checked = gate.validate(&names, &self.scorer_names());
            checked.map_err(|problem| config.error(&format!("expect.{index}"), problem))
        })
    }

    /// Adds each gate's result to the summary.
    pub fn check_gates(&self, config: &Config, summary: &mut Summary, progress: &Progress) {
        for gate in &config.expect {
            // A gate on a vote that lacks only its samples is not skipped, but fails.
            let name = &gate.scanner;
            let is_meant = |own: &String| own == name || vote_name(own) == *name;
            if summary.scanners.iter().any(|scanner| is_meant(&scanner.name)) {
                summary.gates.push(gate.check(summary, &self.rank_by));
            } else {
                progress.warn(format!("--model leaves out {name}, so a gate is skipped"));
            }
        }
    }

    fn add(&mut self, name: &str, scorer: OwnScorer) -> Result<(), String> {
        let is_plain = |c: char| c.is_alphanumeric() || "_-".contains(c);
        if !name.starts_with(char::is_alphanumeric) || !name.chars().all(is_plain) {
            return Err(format!(
                "{name:?} cannot name a scorer; start with a letter or digit, and use those, _ and -"
            ));
        }
        if self.scorer_names().contains(&name) {
            return Err(format!("two scorers are called {name:?}"));
        }
        self.scorers.push((name.to_owned(), scorer));
        Ok(())
    }

    fn scorer_names(&self) -> Vec<&str> {
        self.scorers.iter().map(|(name, _)| name.as_str()).collect()
    }

    /// The one way from a run to its figures. `assess` may add to the judged rows what takes the
    /// code to find out, such as how far each fix gets.
    pub fn score(
        &self,
        run: &mut Run,
        progress: &Progress,
        assess: impl FnOnce(&mut Run) -> Result<()>,
    ) -> Result<Summary> {
        let (mut scans, labels) = (std::mem::take(&mut run.scans), Labels::new(&run.targets));
        if run.settings.is_realvuln {
            score::add_realvuln(&mut scans, &labels);
        }
        run.scans = self.judge(scans, run, &labels, progress);
        assess(run)?;
        score::figures::funnel::judge_by_verdicts(run);
        let summary = summary::summarize(run, &self.rank_by);
        // The exit code does not show that a scanner gave no verdict at all, so a warning does.
        for words in summary::without_verdicts(&summary.scanners) {
            progress.warn(format!("every answer of {words}; see `reply` in results.jsonl"));
        }
        Ok(summary)
    }

    /// Judges the scans and gives their rows the scorers' values. Each vote follows its scanner.
    fn judge(
        &self,
        scans: Vec<Scan>,
        run: &Run,
        labels: &Labels<'_>,
        progress: &Progress,
    ) -> Vec<Scan> {
        let judge = &Judge::of(run);
        let score = |scan: &mut Scan| {
            let warnings = score::apply_scorers(&self.scorers, scan, &labels.cases);
            let note = |words: &String| NoteCode::ExpressionFailed.note(sentence(words));
            scan.notes.extend(warnings.iter().map(note));
            progress.warn_all(warnings);
        };
        // A stored vote is counted again: its findings do not say under which rules they won.
        let votes: Vec<String> = scans.iter().map(|scan| vote_name(&scan.name)).collect();
        let (stored, scans): (Vec<Scan>, Vec<Scan>) =
            scans.into_iter().partition(|scan| scan.is_vote && votes.contains(&scan.name));
        let mut judged = Vec::new();
        for mut scan in scans {
            judge.scan(&mut scan, labels);
            if scan.rejudged > 0 {
                let text = format!(
                    "`typed_match` comes out otherwise in {} of {}; if its run had a `weaknesses` \
                     file, score the output folder, or name that file with --weaknesses",
                    count(scan.rejudged, "row"),
                    scan.name
                );
                scan.notes.push(NoteCode::ResultsDoubtful.note(sentence(&text)));
                progress.warn(text);
            }
            judge.keep_weaknesses(&mut scan, &run.settings.selected_cwes);
            score(&mut scan);
            let stored = stored.iter().find(|vote| vote.name == vote_name(&scan.name));
            let is_due = self.vote || stored.is_some();
            let mut vote = is_due.then(|| score::vote(&scan, stored, judge, labels)).flatten();
            vote.iter_mut().for_each(score);
            judged.extend([Some(scan), vote].into_iter().flatten());
        }
        if self.vote && !judged.iter().any(|scan| scan.is_vote) {
            progress.warn("`vote` has nothing to count: set `samples` to 3 or more".to_owned());
        }
        judged
    }
}
