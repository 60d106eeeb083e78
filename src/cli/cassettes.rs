//! `vulneval cassettes`.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use super::args::CassettesCommand;
use super::{Exit, print, table};
use crate::case::Status;
use crate::cassette::upkeep::Restoration;
use crate::cassette::{Key, LaterTurn, Recording, StoredRequest, upkeep};
use crate::config::Config;
use crate::error::{Error, Result, unknown};
use crate::import::answer;
use crate::progress::Progress;
use crate::provider;
use crate::provider::chat::Finish;
use crate::run::Eval;
use crate::run::reuse::{CredentialSearch, InUse};
use crate::text::{count, printable};

pub(super) fn run(command: CassettesCommand, progress: &Progress) -> Result<Exit> {
    let root = |config: &Path| Ok(Config::load(config)?.cassettes());
    let text = match command {
        CassettesCommand::List(arg) => list(&root(&arg.config)?, progress),
        CassettesCommand::Show { wanted, config } => {
            show(&root(&config.config)?, &wanted, progress)
        }
        CassettesCommand::Verify(arg) => verify(&root(&arg.config)?, progress),
        CassettesCommand::Prune { config, unanswered, yes } => {
            prune(&config.config, unanswered, yes, progress)
        }
        CassettesCommand::Restore(arg) => restore(&root(&arg.config)?),
    }?;
    print(printable(&text)).map(|()| Exit::Complete)
}

/// How a conversation ends with this recording, as far as the line alone tells. `None` for an
/// agent's turn that calls functions.
fn status(recording: &Recording) -> Option<Status> {
    let content = provider::decode(&recording.reply);
    let may_call = match &recording.request {
        StoredRequest::First(request) => !request.functions.is_empty(),
        StoredRequest::Later(_) if content.is_too_long => return Some(Status::Truncated),
        StoredRequest::Later(later) => later.link.follow_up.closing.is_none(),
        // What the program then printed is a recording of its own.
        StoredRequest::Gateway(_) => return None,
    };
    let goes_on = may_call && content.finish == Finish::Complete && !content.calls.is_empty();
    (!goes_on).then(|| answer::read(&content).status)
}

fn is_unanswered(status: Option<Status>) -> bool {
    status.is_some_and(|status| status != Status::Answered)
}

fn name(status: Option<Status>) -> &'static str {
    status.map_or("calls", Status::name)
}

fn list(root: &Path, progress: &Progress) -> Result<String> {
    let mut rows = Vec::new();
    for cassette in upkeep::cassettes(root)? {
        let (mut model, mut keys, mut totals) = (None, HashSet::new(), [0_u64; 4]);
        progress.warn_all(upkeep::visit(&cassette, |recording, _, _| {
            model.get_or_insert_with(|| recording.model_id());
            if keys.insert(recording.identity()) {
                let usage = recording.usage.unwrap_or_default();
                let unanswered = u64::from(is_unanswered(status(&recording)));
                let counts = [1, unanswered, usage.input_tokens, usage.output_tokens];
                totals = std::array::from_fn(|index| totals[index].saturating_add(counts[index]));
            }
            Ok(())
        })?);
        let [recordings, unanswered, input, output] = totals.map(|total| total.to_string());
        rows.extend(model.map(|model| [model, recordings, unanswered, input, output]));
    }
    if rows.is_empty() {
        return Ok(format!("{} holds no recordings.\n", root.display()));
    }
    Ok(table(["Model", "Recordings", "Unanswered", "Tokens in", "Tokens out"], rows, 1))
}

fn show(root: &Path, wanted: &str, progress: &Progress) -> Result<String> {
    const SHORTEST_KEY: usize = 6;
    let (mut text, mut cases) = (String::new(), BTreeSet::new());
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
        return Err(Error::input(unknown("case or key", wanted, cases)));
    }
    Ok(text)
}

fn describe(recording: &Recording) -> String {
    let Recording { key, case, time, server, request, reply, .. } = recording;
    let server = crate::provider::secrets::redact_server(server);
    let section = |title: &str, text: &str| format!("-- {title}\n{}\n", text.replace('\t', "    "));
    let (which, sent): (String, String) = match request {
        StoredRequest::First(request) => {
            let messages = request.messages.iter();
            let sent = messages.map(|m| section(&format!("{:?} message", m.role), &m.content));
            (format!("sample {}", request.sample), sent.collect())
        }
        StoredRequest::Later(LaterTurn { sample, turn, link, .. }) => {
            let results = link.follow_up.results.iter().map(|r| section("Result", &r.text));
            let closing = link.follow_up.words().map(|text| section("User message", text));
            let which = format!("sample {sample}, turn {turn}, after {:.12}", link.parent);
            (which, results.chain(closing).collect())
        }
        StoredRequest::Gateway(turn) => {
            let after = turn.base.map(|base| format!(", after {base:.12}")).unwrap_or_default();
            let changes = section("New in the request", &format!("{:#}", turn.changes));
            (format!("sample {}, through the gateway{after}", turn.sample), changes)
        }
    };
    let parameters = recording.question().map(|q| serde_json::Value::from(q.parameters()));
    let parameters = parameters.map(|parameters| format!(" {parameters}")).unwrap_or_default();
    let (model, status) = (recording.model_id(), name(status(recording)));
    format!(
        "key       {key}\ncase      {case}, {which}\nmodel     {model}{parameters}\n\
         recorded  {time} from {server}\nstatus    {status}\n{sent}-- Reply\n{:#}\n",
        reply.body
    )
}

fn verify(root: &Path, progress: &Progress) -> Result<String> {
    let (mut lines, mut keys) = (0, HashSet::new());
    // Each key with the hash of a reply to it, and the pair that each later turn follows.
    let (mut replies, mut followed) = (HashSet::new(), Vec::new());
    let (mut search, mut leaks) = (CredentialSearch::default(), Vec::new());
    for cassette in upkeep::cassettes(root)? {
        progress.warn_all(upkeep::visit(&cassette, |recording, path, span| {
            lines += 1;
            keys.insert(recording.identity());
            replies.insert((recording.key, Key::of_reply(&recording.reply)));
            if let Some(LaterTurn { link, .. }) = recording.later_turn() {
                followed.push(((link.parent, link.parent_reply), path.to_owned(), span.line));
            }
            let files = Vec::from_iter(search.found_in(&recording));
            if !files.is_empty() {
                let (path, case, files) = (path.display(), &recording.case, files.join(", "));
                leaks.push(format!("{path}:{}: {files} (of {case})\n", span.line));
            }
            recording.check_key().map_err(|problem| Error::at(path, span.line, problem))
        })?);
    }
    if let Some((_, path, line)) = followed.iter().find(|(reply, ..)| !replies.contains(reply)) {
        let problem = "the turn before this one is missing, or its reply was changed; restore it, \
                       or remove the turns after it with `vulneval cassettes prune`";
        return Err(Error::at(path, *line, problem));
    }
    let mut text = format!("Verified {}.\n", count(lines, "recording"));
    if lines > keys.len() {
        text += &format!("{} repeat a key; the earlier recording is used.\n", lines - keys.len());
    }
    if !leaks.is_empty() {
        text += &format!(
            "\nCredential files are in {}:\n{}\n\
             If the secrets are real, change them: the model's provider and every clone have them.\n\
             To take them out, set `reveal: []` under `dataset`, record again, and prune.\n",
            count(leaks.len(), "recording"),
            leaks.concat()
        );
    }
    Ok(text)
}

fn prune(config: &Path, unanswered: bool, yes: bool, progress: &Progress) -> Result<String> {
    let eval = Eval::load(config)?;
    let (root, in_use) = (eval.config.cassettes(), InUse::by(eval)?);
    let is_chosen = |recording: &Recording| match unanswered {
        // After a merge, a later recording of the same request may hold the answer.
        true => {
            is_unanswered(in_use.ending(recording))
                && (in_use.ends_with(recording) || is_unanswered(status(recording)))
        }
        false => in_use.names_model_of(recording) && !in_use.has(recording),
    };
    // Every cassette is read before any is touched, so damage anywhere moves nothing.
    let (mut rows, mut affected, mut unnamed) = (Vec::new(), Vec::new(), BTreeSet::new());
    for cassette in upkeep::cassettes(&root)? {
        let before = rows.len();
        progress.warn_all(upkeep::visit(&cassette, |recording, path, span| {
            if is_chosen(&recording) {
                recording.check_key().map_err(|problem| Error::at(path, span.line, problem))?;
                let status = name(in_use.ending(&recording).or_else(|| status(&recording)));
                let key = format!("{:.12}", recording.key);
                rows.push([recording.model_id(), recording.case, key, status.to_owned()]);
            } else if !in_use.names_model_of(&recording) {
                unnamed.insert(recording.model_id());
            }
            Ok(())
        })?);
        affected.extend((rows.len() > before).then_some(cassette));
    }

    let mut text = String::new();
    for sharer in &in_use.sharers {
        text +=
            &format!("{} shares these cassettes, so its recordings count too.\n", sharer.display());
    }
    for model in unnamed {
        text += &format!("No config names {model}, so it is left alone.\n");
    }
    let kind = if unanswered { "unanswered recording" } else { "unused recording" };
    if rows.is_empty() {
        return Ok(format!("{text}There is no {kind}.\n"));
    }
    let chosen = count(rows.len(), kind);
    text += &table(["Model", "Case", "Key", "Status"], rows, 4);
    if !yes {
        return Ok(format!("{text}\n{chosen}. Nothing was moved: add --yes to set them aside.\n"));
    }
    affected.iter().try_for_each(|cassette| upkeep::set_aside(&root, cassette, is_chosen))?;
    let pruned = upkeep::pruned(&root);
    Ok(format!(
        "{text}\nMoved {chosen} to {}.\n`vulneval cassettes restore` undoes that.\n",
        pruned.display()
    ))
}

fn restore(root: &Path) -> Result<String> {
    let Restoration { restored, superseded } = upkeep::restore(root)?;
    let mut text = format!("Restored {}.\n", count(restored, "recording"));
    if superseded > 0 {
        let (superseded, pruned) = (count(superseded, "recording"), upkeep::pruned(root));
        text += &format!("Left in {}, as recorded again since: {superseded}.\n", pruned.display());
    }
    Ok(text)
}
