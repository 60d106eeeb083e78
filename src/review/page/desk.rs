//! What the page is shown, and what its keys do.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::case::{Candidate, Ruling};
use crate::disk::files::{self, MIB};
use crate::error::Result;
use crate::review::Review;
use crate::review::rulings::{Row, Rulings};

/// The most neighbours that are listed, since each has a digit for its key.
const NEIGHBOURS: usize = 9;

/// A ruling, or with none the taking back of one.
#[derive(Deserialize)]
pub(super) struct Submission {
    id: String,
    ruling: Option<Ruling>,
    #[serde(default)]
    note: String,
    #[serde(default)]
    same_as: String,
}

pub(super) struct Desk {
    pub review: Review,
    /// The person who rules here.
    by: String,
    rulings: Rulings,
    /// The candidates that were shown because their turn had come.
    offered: HashSet<usize>,
}

impl Desk {
    pub fn new(review: Review, by: String) -> Self {
        Self { review, by, rulings: Rulings::default(), offered: HashSet::new() }
    }

    /// Shows a candidate, or with no id the next. `None` if there is no such id.
    pub fn open(&mut self, id: &str) -> Result<Option<Value>> {
        self.rulings = self.review.file.read()?;
        self.review.pool.apply(&self.rulings);
        if id.is_empty() {
            return Ok(Some(self.next(0)));
        }
        Ok(self.review.pool.index_of(id).map(|index| self.screen(Some(index))))
    }

    /// Stores a ruling and shows the next candidate, or takes one back and shows its candidate.
    pub fn rule(&mut self, submission: &Submission) -> Result<Option<Value>> {
        let Review { pool, file, .. } = &mut self.review;
        let Some(index) = pool.index_of(&submission.id) else { return Ok(None) };
        let mut was_ruled_meanwhile = false;
        self.rulings = file.change(|rulings| {
            let candidate = &pool.candidates[index];
            let has_row = rulings.rows.iter().any(|row| row.is_about(candidate));
            was_ruled_meanwhile = candidate.ruling.is_none() && has_row;
            if let Some(ruling) = submission.ruling {
                let mut row = Row::new(pool, index, ruling, &self.by, &submission.note);
                row.is_drawn = self.offered.contains(&index);
                let same =
                    pool.index_of(&submission.same_as).map(|other| &pool.candidates[other].id);
                row.same_as = same.cloned().unwrap_or_default();
                rulings.put(candidate, row);
            } else {
                rulings.remove(candidate, &self.by);
            }
            pool.settle(rulings);
        })?;
        if submission.ruling.is_none() {
            return Ok(Some(self.screen(Some(index))));
        }
        // Somebody else is at work on the same file. Going one ahead keeps the two out of step.
        let mut screen = self.next(usize::from(was_ruled_meanwhile));
        screen["last"] = self.brief(&self.review.pool.candidates[index]);
        Ok(Some(screen))
    }

    fn next(&mut self, ahead: usize) -> Value {
        let next = self.review.pool.unruled().take(ahead + 1).last();
        self.offered.extend(next);
        self.screen(next)
    }

    fn screen(&self, index: Option<usize>) -> Value {
        let pool = &self.review.pool;
        json!({
            "ruled": pool.ruled(),
            "left": pool.unruled().count(),
            "scanners": pool.scanners.len(),
            "candidate": index.map(|index| self.whole(index)),
        })
    }

    /// Who reported a candidate, and what the judge thinks, would sway its ruling. They are sent
    /// only once it has one.
    fn brief(&self, candidate: &Candidate) -> Value {
        let Candidate { id, project, file, lines, cwe, weakness, .. } = candidate;
        let mut brief = json!({
            "id": id, "project": project, "file": file, "lines": lines, "weakness": weakness,
            "cwe": cwe.map(|cwe| cwe.0),
        });
        if let Some((ruling, _)) = candidate.ruling {
            brief["ruled"] = json!({
                "ruling": ruling,
                "isLabelled": candidate.is_labelled(),
                "isDisputed": candidate.is_disputed,
                "scanners": self.review.pool.names_in(&candidate.reports),
                "judgedReal": candidate.judged_real,
            });
        }
        brief
    }

    fn whole(&self, index: usize) -> Value {
        let all = &self.review.pool.candidates;
        let candidate = &all[index];
        let around = &all[index.saturating_sub(NEIGHBOURS)..all.len().min(index + NEIGHBOURS + 1)];
        let is_neighbour = |other: &&Candidate| {
            (&other.project, &other.file) == (&candidate.project, &candidate.file)
                && other.id != candidate.id
        };
        let mut neighbours: Vec<&Candidate> = around.iter().filter(is_neighbour).collect();
        neighbours
            .sort_by_key(|other| other.line().unwrap_or(0).abs_diff(candidate.line().unwrap_or(0)));
        let own = self.rulings.rows.iter().find(|row| row.by == self.by && row.is_about(candidate));

        let mut whole = self.brief(candidate);
        whole["neighbours"] =
            neighbours.iter().take(NEIGHBOURS).map(|other| self.brief(other)).collect();
        whole["messages"] = json!(candidate.detail.messages);
        whole["flow"] = json!(candidate.detail.flow);
        whole["own"] = json!(
            own.map(|row| json!({"ruling": row.ruling, "note": row.note, "same_as": row.same_as}))
        );
        whole["text"] = json!(self.review.text(&candidate.project, &candidate.file));
        whole["isWithheld"] = json!(candidate.is_withheld);
        whole["withheldLines"] = json!(self.withheld_lines(candidate));
        whole
    }

    /// Of a withheld file the page gets the candidate's own lines, and no other.
    fn withheld_lines(&self, candidate: &Candidate) -> Option<String> {
        candidate.lines.filter(|_| candidate.is_withheld)?;
        let folder =
            self.review.projects.get(&candidate.project)?.folder.as_ref()?.canonicalize().ok()?;
        let path = folder.join(&candidate.file);
        // A link could lead out of the project.
        path.canonicalize().ok().filter(|real| *real == path)?;
        Some(candidate.code_in(&files::read_text(&path, MIB).ok()?))
    }
}
