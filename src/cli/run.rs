//! `vulneval run` and `vulneval score`.

use std::fs;
use std::path::Path;

use super::args::{OutputArgs, RunArgs, ScoreArgs};
use super::{Exit, print, print_with, signals, table};
use crate::dataset::select::Selection;
use crate::error::{Error, Result};
use crate::note::NoteCode;
use crate::progress::Progress;
use crate::record::Stop;
use crate::report::{self, terminal};
use crate::run::estimate::Forecast;
use crate::run::{Eval, FileOptions, Options, Outcome, Plan, Recap, score_files};
use crate::text::dollars;

pub(super) fn run(args: RunArgs, progress: &Progress) -> Result<Exit> {
    let mut eval = Eval::load(&args.config)?;
    let limit = args.limit.map(usize::from);
    eval.options = Options {
        models: args.model,
        selection: Selection { categories: args.category, cases: args.case, limit },
        shard: args.shard,
        by: args.output.by.clone(),
        batch: args.batch,
        max_cost: args.max_cost,
        verify_fixes: args.verify_fixes,
        against: args.against,
        out: Some(args.output.out.clone()),
        ..Options::default()
    };
    let plan = Plan::new(&eval, progress)?;
    if args.dry_run {
        return print(show_estimates(&plan.estimate()?, args.output.json)).map(|()| Exit::Complete);
    }
    let recap = if args.record {
        check_writable(&args.output.out)?;
        let recap = signals::until_signal(async |halt| plan.record(halt).await)?;
        let Some(recap) = recap else { return Ok(Exit::Interrupted) };
        recap
    } else {
        Recap::default()
    };
    let outcome = plan.replay(recap)?;
    let exit = finish(&outcome, &args.output, progress)?;
    if matches!(exit, Exit::Incomplete | Exit::Interrupted) && outcome.lacks_recordings() {
        progress.say(&format!("To ask for what is missing, run: {}", record_command()));
    }
    Ok(exit)
}

pub(super) fn score(args: ScoreArgs, progress: &Progress) -> Result<Exit> {
    let ScoreArgs { files, labels, language, weaknesses, rule, rank_by, partial, output } = args;
    let by = output.by.clone();
    let options =
        FileOptions { labels, weaknesses, language, by, rule, rank_by, is_partial: partial };
    finish(&score_files(&files, options, progress)?, &output, progress)
}

/// Fails before anything is spent if the results could not be written afterwards.
fn check_writable(folder: &Path) -> Result<()> {
    let probe = fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
    probe.map(drop).map_err(|cause| Error::writing(folder, cause))
}

fn finish(outcome: &Outcome, output: &OutputArgs, progress: &Progress) -> Result<Exit> {
    let mut out = output.out.clone();
    // A baseline must outlive the run that is held against it.
    while let Some(input) = outcome.input_in(&out) {
        out.push("rescored");
        let (input, out) = (input.display(), out.display());
        progress.say(&format!("{input} is an input, so the output goes to {out}"));
    }
    let written = outcome.write(&out);
    if written.is_ok() && output.json {
        print_with(|out| report::summary_json(outcome, out))?;
    } else if written.is_ok() {
        let render = if output.verbose { terminal::verbose } else { terminal::brief };
        print(render(outcome.summary(), &out, console::colors_enabled()))?;
    }
    match &outcome.stop {
        Some(Stop::Fatal(reason)) => progress.say(&format!("error: {reason}")),
        Some(stop) => progress.say(&format!("Stopped: {}.", stop.reason())),
        None => {}
    }
    written?;
    let summary = outcome.summary();
    Ok(match outcome.stop {
        Some(Stop::Fatal(_)) => Exit::CouldNotGoOn,
        Some(Stop::Interrupted) => Exit::Interrupted,
        _ if !summary.complete || summary.note_codes.contains(&NoteCode::CutAnswersDecide) => {
            Exit::Incomplete
        }
        _ if summary.gates.iter().any(|gate| !gate.passed) => Exit::GateFailed,
        _ => Exit::Complete,
    })
}

/// This command as it was typed, but with `--record`.
fn record_command() -> String {
    let typed = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let mut words: Vec<String> =
        typed.filter(|word| word != "--replay" && word != "--record").collect();
    words.insert(1.min(words.len()), "--record".to_owned());
    format!("vulneval {}", shell_words::join(words))
}

fn show_estimates(estimates: &[Forecast], json: bool) -> String {
    let requests: usize = estimates.iter().map(|estimate| estimate.requests).sum();
    let cost: Option<f64> =
        estimates.iter().try_fold(0.0, |sum, estimate| Some(sum + estimate.cost_usd?));
    let is_lower_bound = estimates.iter().any(|estimate| estimate.lower_bound);
    if json {
        let all = serde_json::json!({"format": 1, "requests": requests, "cost_usd": cost, "lower_bound": is_lower_bound, "models": estimates});
        return format!("{all:#}\n");
    }
    let row = |estimate: &Forecast| {
        [
            estimate.name.clone(),
            estimate.recorded.to_string(),
            estimate.requests.to_string(),
            estimate.input_tokens.to_string(),
            estimate.output_tokens.to_string(),
            estimate.cost_usd.map_or("unknown".to_owned(), dollars),
        ]
    };
    let header = ["Model", "Recorded", "Requests", "Tokens in", "Tokens out", "Cost"];
    let mut text = table(header, estimates.iter().map(row).collect(), 1);
    let requests = crate::text::count(requests, "request");
    text += &match cost {
        Some(usd) if is_lower_bound => {
            format!("\n--record would make at least {requests}, for {} or more.\n", dollars(usd))
        }
        Some(usd) => format!("\n--record would make {requests}, for roughly {}.\n", dollars(usd)),
        None => format!("\n--record would make {requests}. Set `price` to see the cost.\n"),
    };
    if is_lower_bound {
        text += "This is a lower bound: it counts only an agent's next turn, and each later one\n\
                 sends the whole conversation again. Once a conversation is recorded to its end,\n\
                 this estimate uses its turns and tokens.\n";
    } else if estimates.iter().any(|estimate| estimate.requests > 0 && !estimate.calibrated) {
        text += "Tokens are a guess, and reasoning can multiply them: after --record --limit 20,\n\
                 this estimate uses the model's own counts.\n";
    }
    for Forecast { name, most_requests, most_cost_usd, .. } in estimates {
        if let Some(requests) = most_requests {
            let cost = most_cost_usd.map(|usd| format!(", for at most {}", dollars(usd)));
            let cost = cost.unwrap_or_default();
            text += &format!("By its limits, {name} can make at most {requests} requests{cost}.\n");
        }
    }
    text
}
