//! Writing generated pairs as an ordinary dataset.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use rayon::prelude::*;

use super::pair::PairSpec;
use super::recipe::Recipe;
use crate::disk::files::{self, MIB};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::text::with_lf;

const RECORD: &str = "generator.json";

/// Writes the dataset into an empty folder, or adds pairs to one that the same options made.
pub(crate) fn write(recipe: &Recipe, folder: &Path, progress: &Progress) -> Result<()> {
    refuse_other_contents(recipe, folder)?;
    // The record goes first, so that a run that is cut short can be run again.
    files::replace(&folder.join(RECORD), |file| {
        serde_json::to_writer_pretty(&mut *file, recipe)?;
        writeln!(file)
    })?;

    let (bar, done) = (progress.bar("Generating", recipe.pairs), AtomicUsize::new(0));
    let rows = (1..recipe.pairs + 1).into_par_iter().map(|number| {
        bar.set(done.fetch_add(1, Ordering::Relaxed), String::new());
        write_pair(recipe, number, folder)
    });
    let rows: String = rows.collect::<Result<_>>()?;

    let mut header =
        "id,file,lines,vulnerable,cwe,category,language,pair,check,depth,steps,spot".to_owned();
    if recipe.files > 1 {
        header += ",project,also";
        let ids = (1..=recipe.pairs).flat_map(ids);
        let projects: String = ids.map(|id| format!("{id},projects/{id},true\n")).collect();
        write_file(&folder.join("projects.csv"), &format!("id,path,complete\n{projects}"))?;
    }
    write_file(&folder.join("cases.csv"), &format!("{header}\n{rows}"))
}

fn refuse_other_contents(recipe: &Recipe, folder: &Path) -> Result<()> {
    let record = folder.join(RECORD);
    if record.exists() {
        let earlier = serde_json::from_str(&files::read_text(&record, MIB)?);
        if !earlier.is_ok_and(|earlier| recipe.extends(&earlier)) {
            let problem = "this dataset has another seed, other options or more pairs, so nothing \
                           was written; give the options that this file holds, such as --depth, \
                           or name a new folder";
            return Err(Error::in_file(&record, problem));
        }
    } else if !files::list(folder)?.is_empty() {
        let problem = "it is not empty, so nothing was written; name a new folder";
        return Err(Error::in_file(folder, problem));
    }
    Ok(())
}

fn ids(number: usize) -> [String; 2] {
    ['a', 'b'].map(|twin| format!("{number:05}{twin}"))
}

/// Writes a pair's files, and returns its two rows. No cell holds a comma or a quote.
fn write_pair(recipe: &Recipe, number: usize, folder: &Path) -> Result<String> {
    let (spec, twins) = recipe.pair(number);
    let check = format!("checks/{}", twins.check.0);
    write_file(&folder.join(&check), &twins.check.1)?;

    let PairSpec { category, depth, .. } = spec;
    let (cwe, language) = (spec.sink.cwe, spec.language.name());
    let (lines, steps, spot) = (twins.sink.lines_text(), twins.steps.join(" "), twins.spot);
    let mut rows = String::new();
    for (twin, id) in ids(number).iter().enumerate() {
        let (home, file, placed) = if recipe.files > 1 {
            let also = twins.deciding.iter().join(";");
            (format!("projects/{id}"), twins.sink.file.clone(), format!(",{id},{also}"))
        } else {
            (format!("cases/{id}"), format!("cases/{id}/{}", twins.sink.file), String::new())
        };
        for (name, text) in &twins.programs[twin] {
            write_file(&folder.join(&home).join(name), text)?;
        }
        let vulnerable = twin == twins.flawed;
        rows += &format!(
            "{id},{file},{lines},{vulnerable},{cwe},{category},{language},pair-{number:05},\
             {check},{depth},{steps},{spot}{placed}\n"
        );
    }
    Ok(rows)
}

/// Creates a file, or completes one that holds the start of `text`. An edited file is left alone.
fn write_file(path: &Path, text: &str) -> Result<()> {
    let created = fs::create_dir_all(files::folder_of(path)).and_then(|()| File::create_new(path));
    if !created.as_ref().is_err_and(|cause| cause.kind() == io::ErrorKind::AlreadyExists) {
        let written = created.and_then(|mut file| file.write_all(text.as_bytes()));
        return written.map_err(|cause| Error::writing(path, cause));
    }
    let edited = "it was edited after it was generated; move it away, or name a new folder";
    match text.strip_prefix(&with_lf(files::read_text(path, 256 * MIB)?)) {
        Some("") => Ok(()),
        Some(_) => files::replace(path, |file| file.write_all(text.as_bytes())),
        None => Err(Error::in_file(path, edited)),
    }
}
