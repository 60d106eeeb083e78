//! `vulneval cassettes`.

use std::collections::HashSet;
use std::path::Path;

use super::args::CassettesCommand;
use super::{Exit, print, table};
use crate::case::Status;
use crate::cassette::{Recording, upkeep};
use crate::provider;
use crate::run::config::Config;
use crate::run::{Eval, Plan};
use crate::strategy::answer;
use crate::support::error::{Error, Result, unknown};
use crate::support::progress::Progress;
use crate::support::text::{count, printable};

pub(super) fn run(command: CassettesCommand, progress: &Progress) -> Result<Exit> {
    let root = |config: &Path| Ok(Config::load(config)?.cassettes());
    let text = match command {
        CassettesCommand::List(arg) => list(&root(&arg.config)?, progress),
        CassettesCommand::Show { wanted, config } => {
            show(&root(&config.config)?, &wanted, progress)
        }
        CassettesCommand::Verify(arg) => verify(&root(&arg.config)?, progress),
        CassettesCommand::Prune { config, unanswered, yes } => {
            prune(&Eval::load(config.config)?, unanswered, yes, progress)
        }
    }?;
    print(printable(&text)).map(|()| Exit::Complete)
}

fn status(recording: &Recording) -> Status {
    answer::read(&provider::decode(&recording.reply)).status
}

fn list(root: &Path, progress: &Progress) -> Result<String> {
    let mut rows = Vec::new();
    for cassette in upkeep::cassettes(root)? {
        let (mut name, mut keys, mut totals) = (None, HashSet::new(), [0_u64; 4]);
        progress.warn_all(upkeep::visit(&cassette, |recording, _, _| {
            name.get_or_insert_with(|| recording.model_id());
            if keys.insert(recording.key) {
                let usage = recording.usage.unwrap_or_default();
                let unanswered = u64::from(status(&recording) != Status::Answered);
                let counts = [1, unanswered, usage.input_tokens, usage.output_tokens];
                totals = std::array::from_fn(|index| totals[index].saturating_add(counts[index]));
            }
            Ok(())
        })?);
        let [recordings, unanswered, input, output] = totals.map(|total| total.to_string());
        rows.extend(name.map(|name| [name, recordings, unanswered, input, output]));
    }
    if rows.is_empty() {
        return Ok(format!("{} holds no recordings.\n", root.display()));
    }
    Ok(table(["Model", "Recordings", "Unanswered", "Tokens in", "Tokens out"], rows, 1))
}

fn show(root: &Path, wanted: &str, progress: &Progress) -> Result<String> {
    const SHORTEST_KEY: usize = 6;
    let (mut text, mut cases) = (String::new(), std::collections::BTreeSet::new());
    for cassette in upkeep::cassettes(root)? {
        progress.warn_all(upkeep::visit(&cassette, |recording, path, span| {
            let is_key =
                wanted.len() >= SHORTEST_KEY && recording.key.to_string().starts_with(wanted);
            if is_key || recording.case == wanted {
                text += &format!("== {}:{}\n{}\n", path.display(), span.line, describe(&recording));
            }
            cases.insert(recording.case);
            Ok(())
        })?);
    }
    if text.is_empty() {
        Err(Error::input(unknown("case or key", wanted, cases)))
    } else {
        Ok(text)
    }
}

fn describe(recording: &Recording) -> String {
    let Recording { key, case, time, server, request, reply, .. } = recording;
    let parameters = serde_json::Value::from(recording.question().parameters());
    let (model, status) = (recording.model_id(), status(recording).name());
    let mut text = format!(
        "key       {key}\ncase      {case}, sample {}\nmodel     {model} {parameters}\n\
         recorded  {time} from {server}\nstatus    {status}\n",
        request.sample
    );
    for message in &request.messages {
        text +=
            &format!("-- {:?} message\n{}\n", message.role, message.content.replace('\t', "    "));
    }
    text + &format!("-- Reply\n{:#}\n", reply.body)
}

fn verify(root: &Path, progress: &Progress) -> Result<String> {
    let (mut lines, mut keys) = (0, HashSet::new());
    for cassette in upkeep::cassettes(root)? {
        progress.warn_all(upkeep::visit(&cassette, |recording, path, span| {
            lines += 1;
            keys.insert(recording.key);
            recording.check_key().map_err(|problem| Error::at(path, span.line, problem))
        })?);
    }
    let mut text = format!("Verified {}.\n", count(lines, "recording"));
    if lines > keys.len() {
        text += &format!("{} repeat a key; the earlier recording is used.\n", lines - keys.len());
    }
    Ok(text)
}

fn prune(eval: &Eval, unanswered: bool, yes: bool, progress: &Progress) -> Result<String> {
    let used = Plan::new(eval, &Progress::new(false))?.keys()?;
    let is_chosen = |recording: &Recording| match used.contains(&recording.key) {
        true => unanswered && status(recording) != Status::Answered,
        false => !unanswered,
    };
    // Every cassette is read before any is touched, so damage anywhere deletes nothing.
    let (mut rows, mut affected) = (Vec::new(), Vec::new());
    for cassette in upkeep::cassettes(&eval.config.cassettes())? {
        let before = rows.len();
        progress.warn_all(upkeep::visit(&cassette, |recording, path, span| {
            if is_chosen(&recording) {
                recording.check_key().map_err(|problem| Error::at(path, span.line, problem))?;
                let (key, status) = (format!("{:.12}", recording.key), status(&recording).name());
                rows.push([recording.model_id(), recording.case, key, status.to_owned()]);
            }
            Ok(())
        })?);
        affected.extend((rows.len() > before).then_some(cassette));
    }
    let kind = if unanswered { "unanswered recording" } else { "unused recording" };
    if rows.is_empty() {
        return Ok(format!("There is no {kind}.\n"));
    }
    let chosen = count(rows.len(), kind);
    let listing = table(["Model", "Case", "Key", "Status"], rows, 4);
    if !yes {
        return Ok(format!(
            "{listing}\n{chosen}. Nothing was deleted: add --yes to delete them.\n"
        ));
    }
    affected.iter().try_for_each(|cassette| upkeep::delete(cassette, is_chosen))?;
    Ok(format!("{listing}\nDeleted {chosen}.\n"))
}
