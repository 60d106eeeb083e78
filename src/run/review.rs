//! Review in a run: the scanners' findings become candidates, and the judge is asked about those.
//!
//! The judge's round is a [`Plan`] of its own, whose targets are the candidates as alerts to
//! triage. So it is recorded, budgeted, forecast and pruned like any model.

use std::collections::HashSet;

use super::outcome::Recap;
use super::{Eval, Options, Plan, model};
use crate::case::cwe::Weaknesses;
use crate::case::{self, Attempt, Candidate, Focus, Label, Match, Opinions, Pool, Reporter, Run};
use crate::case::{Scan, ShownAlert, Status, Target, Task};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::provider::secrets::OwnKeys;
use crate::review::merge::{Merger, Report, stale_label};
use crate::review::{Review, Rulings, RulingsFile};
use crate::score::{Judge, Labels};
use crate::strategy::prompt::{Access, Mode};
use crate::text::count;

impl Eval {
    pub(super) fn rulings(&self) -> RulingsFile {
        RulingsFile(self.config.rulings())
    }

    /// Code with no labels is always reviewed, and labelled projects once there are rulings.
    pub(super) fn is_reviewed(&self, targets: &[Target]) -> bool {
        let is_wanted = self.config.review.is_some()
            || self.config.rank_by.as_ref().is_some_and(|path| path.trim().starts_with("review."))
            || self.config.rulings().exists()
            || targets.iter().all(|target| target.labels.is_empty());
        is_wanted
            && self.config.task() == Task::Find
            && targets.iter().any(Target::is_whole_project)
    }

    /// The evaluation whose only model is the judge, if there is one.
    pub(super) fn of_judge(&self) -> Option<Self> {
        let options = Options { models: Vec::new(), ..self.options.clone() };
        Some(self.with(self.config.of_judge()?, options))
    }

    /// What `vulneval review` works on, and the keys to keep out of it. It sends no request.
    pub(crate) fn review(mut self, progress: &Progress) -> Result<(Review, OwnKeys)> {
        self.config.review.get_or_insert_default();
        let plan = Plan::new(&self, progress)?;
        if !plan.is_reviewed {
            let problem = "review rules on what scanners find in whole projects; name the folders \
                           under `dataset.projects`, and leave out `alerts` and `task: fix`";
            return Err(self.config.error("dataset", problem));
        }
        let mut run = plan.judged_run(&Recap::default())?;
        plan.add_pool(&mut run, &Recap::default())?;
        let pool = run.pool.unwrap_or_default();
        if pool.projects.is_empty() {
            let problem = "no project has an answer from every scanner; see `vulneval run`";
            return Err(Error::input(problem));
        }
        let projects = case::projects(&run.targets).into_iter().map(|p| (p.id.clone(), p));
        let review = Review { pool, projects: projects.collect(), file: self.rulings() };
        Ok((review, self.keys_to_redact(&run.targets)?))
    }
}

impl Plan<'_> {
    /// Gives a run whose scans are judged its candidates, with their rulings and the judge's opinions.
    pub(super) fn add_pool(&self, run: &mut Run, recap: &Recap) -> Result<()> {
        if !self.is_reviewed {
            return Ok(());
        }
        let mut pool = pool(run, &self.eval.rulings().read()?)?;
        if let Some(round) = self.round_on(run, &pool)? {
            let (scan, _) = round.scan(&round.models[0], recap)?;
            for Attempt { target, answer, .. } in &scan.attempts {
                let index = pool.index_of(round.id(*target)).expect("each target is a candidate");
                let has_opinion = answer.status == Status::Answered;
                pool.candidates[index].judged_real =
                    has_opinion.then(|| !answer.findings.is_empty());
            }
            let missing = scan.answers().filter(|answer| !answer.status.is_scored()).count();
            let model = round.models[0].config.id.clone();
            pool.judge = Some(Opinions { model, missing, usage: scan.usage });
        }
        run.pool = Some(pool);
        Ok(())
    }

    /// The judge's round, on what the scanners have answered so far.
    pub(super) fn judges_round(&self) -> Result<Option<Plan<'_>>> {
        let Some((run, pool)) = self.pool_for_judge()? else { return Ok(None) };
        self.round_on(&run, &pool)
    }

    /// The part of that round which is worth paying for. An answer that a model still owes may
    /// change what the judge is told of any candidate in its project.
    pub(super) fn settled_judges_round(&self) -> Result<Option<Plan<'_>>> {
        let Some((run, mut pool)) = self.pool_for_judge()? else { return Ok(None) };
        let of_models = run.scans[self.run.scans.len()..].iter().flat_map(|scan| &scan.attempts);
        let owed = of_models.filter(|attempt| !attempt.answer.status.is_scored());
        let open: HashSet<&str> = owed.map(|attempt| self.id(attempt.target)).collect();
        let waiting = pool.candidates.extract_if(.., |it| open.contains(&*it.project)).count();
        if waiting > 0 {
            self.progress.warn(format!(
                "the judge is asked about {} only once every model has answered about the project",
                count(waiting, "candidate")
            ));
        }
        self.round_on(&run, &pool)
    }

    /// `None` if there is no judge.
    fn pool_for_judge(&self) -> Result<Option<(Run, Pool)>> {
        if self.judge.is_none() {
            return Ok(None);
        }
        // Missing recordings are explained elsewhere, or are about to be made.
        let run = self.judged_run(&Recap { was_live: true, ..Recap::default() })?;
        let pool = pool(&run, &self.eval.rulings().read()?)?;
        Ok(Some((run, pool)))
    }

    /// A copy of the run with every scanner's findings located and matched.
    fn judged_run(&self, recap: &Recap) -> Result<Run> {
        let mut run = self.run.clone();
        for model in &self.models {
            run.scans.push(self.scan(model, recap)?.0);
        }
        let labels = Labels::new(&self.run.targets);
        run.scans.iter_mut().for_each(|scan| Judge::of(&self.run).scan(scan, &labels));
        Ok(run)
    }

    pub(super) fn round_on(&self, run: &Run, pool: &Pool) -> Result<Option<Plan<'_>>> {
        let Some(eval) = &self.judge else { return Ok(None) };
        let as_alert = |candidate: &Candidate| {
            let project = &run.targets.iter().find(|it| it.id == candidate.project)?.subject;
            project.text(&candidate.file).filter(|_| !candidate.is_labelled())?;
            let focus = Focus::Alert(alert(candidate, &run.weaknesses).into());
            let language = case::language_of(&candidate.file).map(str::to_owned);
            let label = Label { id: candidate.id.clone(), language, ..Label::default() };
            Some(Target::of_label(label, project.clone(), focus))
        };
        let targets = pool.candidates.iter().filter_map(as_alert).collect();
        let mode = Mode { task: Task::Triage, access: Access::Agent };
        let models = model::all(eval, mode).map_err(|e| e.about("`review.judge`"))?;
        let run = Run { weaknesses: run.weaknesses.clone(), targets, ..Run::default() };
        self.on_targets(eval, run).with_models(models).map(Some)
    }
}

/// What the judge is told of a candidate. It reaches keys, so it is frozen. It holds one message
/// and names no scanner, so that another scanner's log seldom changes it.
fn alert(candidate: &Candidate, weaknesses: &Weaknesses) -> ShownAlert {
    let name = |cwe| weaknesses.name_in_prompts(cwe);
    ShownAlert {
        rule: candidate.detail.first_cwe.map_or("Possible flaw".to_owned(), name),
        message: candidate.detail.messages.first().cloned().unwrap_or_default(),
        file: candidate.file.clone(),
        line: candidate.line(),
        cwes: candidate.detail.first_cwe.into_iter().collect(),
        flow: candidate.detail.flow.clone(),
    }
}

fn attempts_on(scan: &Scan, target: usize) -> impl Iterator<Item = &Attempt> {
    let from = scan.attempts.partition_point(|attempt| attempt.target < target);
    let on_target =
        scan.attempts[from..].iter().take_while(move |attempt| attempt.target == target);
    on_target.filter(|attempt| attempt.answer.status.is_scored() && attempt.label.is_none())
}

/// The candidates of the projects that every scanner covers. A scanner that covers none takes no
/// part, and nor does a vote, which only repeats its scanner's findings.
fn pool(run: &Run, rulings: &Rulings) -> Result<Pool> {
    let covers = |scan: &Scan, target: usize| attempts_on(scan, target).next().is_some();
    let takes_part =
        |scan: &&Scan| !scan.is_vote && (0..run.targets.len()).any(|t| covers(scan, t));
    let mut scans: Vec<&Scan> = run.scans.iter().filter(takes_part).collect();
    scans.sort_by_key(|scan| &scan.name);
    let (judge, cases) = (Judge::of(run), run.cases());
    let scanners = scans.iter().map(|scan| Reporter::called(&scan.name)).collect();
    let mut pool = Pool { scanners, ..Pool::default() };
    for (index, target) in run.targets.iter().enumerate() {
        let Some(tree) = target.subject.tree() else { continue };
        let (project, weaknesses) = (&*target.id, &*run.weaknesses);
        let complete = target.subject.is_complete();
        let merger = Merger { project, tree, complete, weaknesses, rulings };
        let ruled = merger.ruled_lines();
        if let Some(Label { id, .. }) = stale_label(&target.labels, &ruled) {
            return Err(Error::input(format!(
                "the code of {project} has changed since its label {id} was exported; check out \
                 the reviewed revision, or run `vulneval review --export` again"
            )));
        }
        let is_covered = !scans.is_empty() && scans.iter().all(|scan| covers(scan, index));
        if !is_covered {
            pool.left_out.extend((!ruled.is_empty()).then(|| target.id.clone()));
            continue;
        }
        let mut reports = Vec::new();
        for (scanner, scan) in scans.iter().enumerate() {
            let samples = attempts_on(scan, index).count() as u32;
            for &Attempt { sample, ref answer, ref matches, .. } in attempts_on(scan, index) {
                if answer.status != Status::Answered {
                    pool.scanners[scanner].unanswered.insert(target.id.clone());
                }
                for (finding, matches) in answer.findings.iter().zip(matches) {
                    let label = match matches.typed {
                        Match::Flags(case) | Match::Repeats(case) => {
                            Some((&*cases[case].label.id, cases[case].vulnerable))
                        }
                        Match::Unlabelled => None,
                        _ => continue,
                    };
                    // An exported label only repeats a ruling, which must stay in its sample.
                    let label = label.filter(|(id, _)| !ruled.contains_key(id));
                    let cwes = judge.counted_cwes(finding);
                    reports.push(Report { scanner, sample, samples, finding, cwes, label });
                }
            }
        }
        pool.candidates.extend(merger.candidates(reports));
        pool.ruled_lines.extend(ruled.into_iter().map(|(id, line)| (id.to_owned(), line)));
        pool.projects.insert(target.id.clone());
    }
    pool.finish(rulings);
    Ok(pool)
}
