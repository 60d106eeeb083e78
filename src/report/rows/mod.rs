//! `results.csv` and `results.jsonl`: one row for each scanner, case and sample.
//!
//! Both have the same [`columns`]. `results.jsonl` adds what no cell can hold, so that it can be
//! scored again even without the stored run beside it. Rows are written one at a time.

mod columns;

use std::io::{self, Write};

use itertools::Itertools;
use serde::ser::{SerializeMap, Serializer};

use crate::case::{Attempt, Case, Run, Scan};
use crate::formats::spreadsheet::guard;
use crate::import::own::{StoredAnswer, StoredRealVuln};
use crate::run::Outcome;
use columns::{Cell, ResultLine};

fn scans(outcome: &Outcome) -> impl Iterator<Item = &Scan> {
    outcome.run.scans.iter().sorted_by_key(|scan| &scan.name)
}

fn lines<'a>(
    run: &'a Run,
    cases: &'a [Case<'a>],
    scan: &'a Scan,
    has_all_findings: bool,
) -> impl Iterator<Item = ResultLine<'a>> {
    let has_cwes = cases.iter().any(|case| !case.cwes.is_empty());
    let mut is_written = vec![false; scan.attempts.len()];
    scan.rows.iter().enumerate().map(move |(index, row)| {
        let (case, tolerance) = (cases[row.case], run.settings.tolerance);
        let is_first = !std::mem::replace(&mut is_written[row.attempt], true);
        let attempt = is_first.then(|| &scan.attempts[row.attempt]);
        ResultLine { scan, case, row, attempt, index, has_cwes, tolerance, has_all_findings }
    })
}

pub(super) fn csv(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let (run, cases) = (&outcome.run, &outcome.run.cases());
    let (columns, mut writer) = (columns::of(run, cases), csv::Writer::from_writer(out));
    writer.write_record(columns.iter().map(|(name, _)| guard(name).into_owned()))?;
    for line in scans(outcome).flat_map(|scan| lines(run, cases, scan, false)) {
        for (_, column) in &columns {
            match line.cell(column) {
                Cell::Text(text) => writer.write_field(&*guard(text)),
                Cell::Flag(Some(flag)) => writer.write_field(if flag { "True" } else { "False" }),
                Cell::Count(Some(count)) => writer.write_field(count.to_string()),
                Cell::Number(Some(number)) => writer.write_field(number.to_string()),
                Cell::Fields(Some(fields)) => writer.write_field(serde_json::to_string(fields)?),
                Cell::Alert(Some(alert)) => writer.write_field(serde_json::to_string(alert)?),
                Cell::List(items) => writer.write_field(&*guard(&items.join(";"))),
                Cell::Cwes(cwes) => writer.write_field(cwes.iter().map(|cwe| cwe.0).join(" ")),
                Cell::Flag(None)
                | Cell::Count(None)
                | Cell::Number(None)
                | Cell::Fields(None)
                | Cell::Alert(None) => writer.write_field(""),
            }?;
        }
        writer.write_record(None::<&[u8]>)?;
    }
    writer.flush()
}

pub(super) fn jsonl(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let (run, cases) = (&outcome.run, &outcome.run.cases());
    let (columns, mut bytes) = (columns::of(run, cases), Vec::new());
    let mut settings = Some(&run.settings);
    for scan in scans(outcome) {
        let has_whole_answers = scan.attempts.iter().any(|attempt| attempt.is_shared(&run.targets));
        // An answer about a project with no label has no row, and goes with the scanner's first.
        let has_no_row = |attempt: &&Attempt| run.targets[attempt.target].cases().next().is_none();
        let mut rowless = scan.attempts.iter().filter(has_no_row);
        let mut realvuln = scan.realvuln.clone().map(|scores| StoredRealVuln {
            answers: scan.attempts.len(),
            cases: cases.len(),
            scores,
        });
        let mut store = |attempt: &Attempt| {
            let mut stored = StoredAnswer::new(attempt, &run.targets[attempt.target], cases);
            stored.realvuln = realvuln.take();
            stored
        };
        for line in lines(run, cases, scan, true) {
            bytes.clear();
            let mut serializer = serde_json::Serializer::new(&mut bytes);
            let mut map = serializer.serialize_map(None)?;
            for (name, column) in &columns {
                map.serialize_entry(name, &line.cell(column))?;
            }
            map.serialize_entry("findings", &line.row.answer.findings)?;
            if scan.fixes_assessed {
                map.serialize_entry("fix", &line.row.fix)?;
            }
            if line.case.is_provable {
                map.serialize_entry("fix_provable", &true)?;
            }
            let paid = line.attempt.filter(|a| !a.is_shared(&run.targets) && !a.usage.is_nothing());
            if let Some(attempt) = paid {
                map.serialize_entry("usage", &attempt.usage)?;
            }
            if has_whole_answers {
                let answers = line.attempt.into_iter().chain(&mut rowless);
                let stored: Vec<StoredAnswer> = answers.map(&mut store).collect();
                map.serialize_entry("project_answers", &stored)?;
            }
            if let Some(digest) = &line.case.target.digest {
                map.serialize_entry("code_digest", digest)?;
            }
            if let Some(settings) = settings.take() {
                map.serialize_entry("run_settings", settings)?;
            }
            map.end()?;
            bytes.push(b'\n');
            out.write_all(&bytes)?;
        }
    }
    Ok(())
}
