//! `vulneval review`.

use std::path::{Path, PathBuf};
use std::process::Command;

use clap::{ArgGroup, Args};

use super::{Exit, print, print_with};
use crate::config::Config;
use crate::disk::files;
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::provider::secrets::OwnKeys;
use crate::review::{Review, export, page};
use crate::run::Eval;
use crate::text::count;

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("way").args(["port", "draw", "add", "export"]))]
pub(super) struct ReviewArgs {
    /// The config
    #[arg(default_value = "eval.yaml")]
    config: PathBuf,
    /// The port of the page, on loopback [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Print the next N candidates as CSV, to rule on elsewhere
    #[arg(long, value_name = "N")]
    draw: Option<usize>,
    /// Take such a table back, with its `ruling` column filled in
    #[arg(long, value_name = "FILE")]
    add: Option<PathBuf>,
    /// Write the confirmed flaws as SARIF, and the rulings as labels with a config for them
    #[arg(long)]
    export: bool,
    /// Who rules [default: your git user name]
    #[arg(long = "as", value_name = "NAME")]
    by: Option<String>,
}

pub(super) fn review(args: ReviewArgs, progress: &Progress) -> Result<Exit> {
    let eval = Eval::load(&args.config)?;
    let config = eval.config.clone();
    let (mut review, keys) = eval.review(progress)?;
    let by = || args.by.clone().unwrap_or_else(|| person(config.folder()));
    if let Some(count) = args.draw {
        let table = review.draw(count);
        print_with(|out| keys.filter(out, |out| out.write_all(&table)))?;
    } else if let Some(table) = &args.add {
        let added = review.add(table, &by())?;
        let (rulings, file) = (count(added.rulings, "ruling"), review.file.0.display());
        progress.say(&format!("Added {rulings} to {file}. Next: vulneval run"));
        if added.picked > 0 {
            progress.say(&format!(
                "{} of them count only for their own candidates, until those that `--draw` gives \
                 before them are ruled too. Where you cannot tell, write unsure.",
                added.picked
            ));
        }
    } else if args.export {
        write_exports(&review, &config, &keys, progress)?;
    } else {
        let left = count(review.pool.unruled().count(), "candidate");
        progress.say(&format!(
            "{left} to rule on. Open this address, and stop with Ctrl-C at any time:"
        ));
        let announce = |address: &str| drop(print(format!("{address}\n")));
        let runtime = tokio::runtime::Runtime::new().map_err(Error::stopped)?;
        runtime.block_on(page::serve(review, by(), args.port.unwrap_or(0), announce))?;
    }
    Ok(Exit::Complete)
}

fn person(folder: &Path) -> String {
    let asked = Command::new("git").args(["config", "user.name"]).current_dir(folder).output();
    let name = asked.map(|output| files::decode(&output.stdout).trim().to_owned());
    name.ok().filter(|name| !name.is_empty()).or(std::env::var("USER").ok()).unwrap_or_default()
}

fn write_exports(
    review: &Review,
    config: &Config,
    keys: &OwnKeys,
    progress: &Progress,
) -> Result<()> {
    const LABELS: &str = "reviewed/cases.csv";
    if let Some(project) = review.pool.left_out.first() {
        return Err(Error::input(format!(
            "a scanner has no answer about {project}, so its rulings would be left out; see \
             `vulneval run`, and record or scan it first"
        )));
    }
    if review.pool.ruled() == 0 {
        return Err(Error::input("nothing is ruled yet; run `vulneval review`"));
    }
    let write = |path: PathBuf, bytes: &[u8], what: &str| {
        files::replace(&path, |file| keys.filter(file, |out| out.write_all(bytes)))?;
        progress.say(&format!("Wrote {}: {what}.", path.display()));
        Ok(())
    };
    let flaws = review.pool.candidates.iter().filter(|c| c.is_confirmed_flaw()).count();
    let sarif = format!("{:#}\n", export::sarif(&review.pool));
    write(config.resolve("reviewed/confirmed.sarif"), sarif.as_bytes(), &count(flaws, "flaw"))?;
    let (table, labels) = export::labels(review);
    // Even with none, since an earlier export's labels may have been taken back.
    write(config.resolve(LABELS), &table, &count(labels, "label"))?;
    if labels == 0 {
        progress.say("No ruling makes a label: each is unsure, or in a file that no scanner sees.");
        return Ok(());
    }
    let Some(labelled) = config.with_labels(LABELS)? else {
        progress.say("Add those labels to your dataset's own.");
        return Ok(());
    };
    let path = config.path.with_extension("reviewed.yaml");
    match std::fs::read(&path) {
        Ok(there) if there != labelled.as_bytes() => {
            let path = path.display();
            progress.say(&format!("{path} is kept as it is; delete it to have it written anew."));
            Ok(())
        }
        _ => write(path, labelled.as_bytes(), "your config, with those labels"),
    }
}
