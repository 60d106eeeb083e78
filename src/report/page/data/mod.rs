//! What the page's script reads. `assets/data.js` describes the same shapes.
//!
//! Every answer gets a [`marks`] number, which is all that the filters need, so a count leads to
//! its cases even in a huge run. Texts are kept only within limits, each distinct line once
//! ([`lines`]). Cases and projects are written as they are made, so the data is never held whole.

mod answers;
mod cases;
mod details;
mod lines;
mod marks;
mod projects;

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;
use serde_json::{Value, json};

use crate::report::changes::KINDS;
use crate::report::figures::{is_fix, is_triage};
use crate::run::Outcome;
use crate::summary::{Ranking, ScannerSummary, Summary};
use crate::text::count;
use lines::{LONGEST_TEXT, Lines};

pub(super) fn write(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    // Numbers are written a few bytes at a time, which is slow through a trait object.
    let out = &mut io::BufWriter::with_capacity(1 << 16, out);
    let (summary, mut lines) = (&outcome.summary, Lines::default());
    let mut left_out = Vec::new();

    out.write_all(b"{\"projects\":")?;
    left_out.extend(projects::write(outcome, &mut lines, &mut in_script(out))?);
    out.write_all(b",\"cases\":")?;
    left_out.extend(cases::write(outcome, &mut lines, &mut in_script(out))?);
    if lines.texts_cut > 0 {
        let texts = count(lines.texts_cut, "text");
        left_out.push(format!("cuts {texts} after {LONGEST_TEXT} characters"));
    }
    if lines.texts_dropped > 0 {
        left_out.push(format!("has no room for {}", count(lines.texts_dropped, "text")));
    }
    out.write_all(b",\"lines\":")?;
    in_script(out).collect_seq(lines.all())?;

    let scanners: Vec<&str> = outcome.run.scans.iter().map(|scan| &*scan.name).collect();
    for (name, value) in [
        ("scanners", json!(scanners)),
        ("tags", json!(marks::TAGS.map(|(name, _)| name).as_slice())),
        ("scopes", summary.rankings.iter().map(|ranking| scope(summary, ranking)).collect()),
        ("changes", summary.scanners.iter().map(changes).collect()),
        ("triage", json!(is_triage(summary))),
        ("fixing", json!(is_fix(summary))),
        ("leftOut", json!(left_out)),
    ] {
        write!(out, ",\"{name}\":")?;
        value.serialize(&mut in_script(out))?;
    }
    out.write_all(b"}")?;
    out.flush()
}

/// The ids of a scanner's cases that changed since the earlier run, by the kind of change.
fn changes(scanner: &ScannerSummary) -> Value {
    let lists = |changes| KINDS.map(|(name, _, _, cases)| (name, json!(cases(changes))));
    scanner.against.iter().flat_map(lists).collect()
}

/// A ranking's cases are those that all of its scanners have a scored answer to.
fn scope(summary: &Summary, ranking: &Ranking) -> Value {
    let members = ranking.entries.iter().filter(|entry| !entry.baseline);
    let members = members.filter_map(|e| summary.scanners.iter().position(|s| s.name == e.name));
    json!({"name": ranking.scope, "scanners": members.collect::<Vec<_>>()})
}

fn in_script<W: Write>(out: &mut W) -> serde_json::Serializer<&mut W, WithoutTags> {
    serde_json::Serializer::with_formatter(out, WithoutTags)
}

/// Escapes each `<`, so that the data can neither end its element nor open a comment.
struct WithoutTags;

impl Formatter for WithoutTags {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        for (index, piece) in text.split('<').enumerate() {
            out.write_all(if index > 0 { b"\\u003c" } else { b"" })?;
            out.write_all(piece.as_bytes())?;
        }
        Ok(())
    }
}
