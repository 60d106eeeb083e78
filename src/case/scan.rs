//! What one scanner said about the cases: the values that scoring and reports work from.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Answer, Attempt, Finding, Matches};
use crate::note::Note;

/// Whether an answer flags its case, under each rule. Only `fuzzy` can be true without a finding.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Judgement {
    pub any: bool,
    pub typed: bool,
    pub exact: bool,
    /// The notebook's `vulnerability_type_matches`.
    pub fuzzy: bool,
    /// Index of the finding that matches the case's weakness, else of the first.
    pub shown: Option<usize>,
}

/// How far an offered fix got.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Fix {
    /// `vulnerable_code` really occurs in the source.
    pub quoted: bool,
    /// The first and last source line of the quote, counted from 1.
    pub lines: Option<(usize, usize)>,
    /// The fix could be put in place, and changes something.
    pub applies: bool,
    /// `None` where the fix does not apply, or there is no grammar to judge it by.
    pub parses: Option<bool>,
    /// A unified diff, where the fix applies.
    pub patch: Option<String>,
    /// Whether it passes `build`, or compiles with its check, where that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub builds: Option<bool>,
    /// What the case's check or tests made of the patched source, where that is known.
    #[serde(rename = "verdict")]
    pub checked: Option<CheckResult>,
    /// The first of the project's tests that it fails.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failed_tests: Vec<String>,
    /// What the compiler, the check or the tests said of a fix that failed, or why it does not apply.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub output: String,
}

/// What running a case's check on a patched source showed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CheckResult {
    DoesNotBuild,
    BreaksBehaviour,
    StillVulnerable,
    TimedOut,
    Verified,
}

/// What one attempt says about one case.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Row {
    /// Index into the list of cases, which is sorted by id.
    pub case: usize,
    /// Counted from 1.
    pub sample: u32,
    /// Index into the scan's attempts.
    pub attempt: usize,
    /// The part of the attempt's answer that is about this case.
    pub answer: Arc<Answer>,
    pub judgement: Judgement,
    /// `Some` where the shown finding offers a fix and the source is known.
    pub fix: Option<Box<Fix>>,
    /// Whether an agent was shown any of the case's lines. `None` for other scanners.
    pub lines_seen: Option<bool>,
}

impl Row {
    /// Its fix, if that applies and is for the labelled weakness.
    pub fn fix_on_target(&self) -> Option<&Fix> {
        self.fix.as_deref().filter(|fix| fix.applies && self.judgement.typed)
    }

    /// The finding whose fields stand in the row's columns.
    pub fn shown(&self) -> Option<&Finding> {
        let found = self.judgement.shown.and_then(|index| self.answer.findings.get(index));
        found.or(self.answer.dismissed.as_deref())
    }
}

/// Everything that one scanner said.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Scan {
    pub name: String,
    /// Sorted by target, label and sample. A target outside its reach (another language) has none.
    #[serde(skip)]
    pub attempts: Vec<Attempt>,
    /// Sorted by case and sample. Judging makes them from the attempts.
    #[serde(skip)]
    pub rows: Vec<Row>,
    /// Whether it says only yes or no, and so cannot name a weakness.
    pub is_yes_or_no: bool,
    /// Whether it is the majority of another scanner's samples.
    pub is_vote: bool,
    /// By the name of each of the user's scorers, what it gave each row.
    #[serde(skip)]
    pub scores: BTreeMap<String, Vec<Option<f64>>>,
    /// On RealVuln, its scores by that benchmark's own rule.
    pub realvuln: Option<RealVulnScores>,
    /// How a model was asked. `None` for a result file.
    pub setup: Option<Setup>,
    /// The result files that it was read from, which the output must not replace.
    #[serde(skip)]
    pub files: Vec<PathBuf>,
    pub usage: Spend,
    /// Whether its fixes were tried on the sources. If not, there are no counts of fixes to report.
    pub fixes_assessed: bool,
    /// How many rows of its `results.csv` now get another `typed_match` than the file states.
    #[serde(skip)]
    pub rejudged: usize,
    /// Sentences that a reader of this scanner's scores should see.
    pub notes: Vec<Note>,
}

impl Scan {
    pub fn answers(&self) -> impl Iterator<Item = &Answer> {
        self.attempts.iter().map(|attempt| &*attempt.answer)
    }

    /// The findings of a judged scan that count under some rule.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        let all = self.attempts.iter().flat_map(|a| a.answer.findings.iter().zip(&a.matches));
        all.filter(|(_, matches)| **matches != Matches::NONE).map(|(finding, _)| finding)
    }
}

/// The name of the majority of a scanner's samples.
pub(crate) fn vote_name(scanner: &str) -> String {
    format!("{scanner}@vote")
}

/// How a model was asked, and what answered.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Setup {
    /// `provider/model`.
    pub id: String,
    /// A built-in prompt's name, or a template's file name.
    pub prompt: String,
    /// It changes with the prompt's wording.
    pub prompt_digest: String,
    /// Whether the prompt tells the model which weakness to look for.
    pub prompt_names_weakness: bool,
    /// The parameters that the config sets.
    pub parameters: serde_json::Map<String, serde_json::Value>,
    /// The model versions that the replies name, sorted. Two or more mean that it changed.
    pub versions: Vec<String>,
}

/// What a scanner's answers cost when they were recorded. Each recording counts once. A vote
/// repeats its scanner's, so leave it out of a sum.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Spend {
    /// The requests that were recorded: one for each answer, or several for an agent's.
    pub turns: u64,
    /// All input tokens, cached ones included.
    pub input_tokens: u64,
    /// The part of `input_tokens` that was read from the provider's cache.
    pub cached_input_tokens: u64,
    /// All output tokens, reasoning included.
    pub output_tokens: u64,
    /// The part of `output_tokens` that went on reasoning.
    pub reasoning_tokens: u64,
    /// `None` where the price or the token counts are unknown.
    pub cost_usd: Option<f64>,
}

impl Spend {
    pub(crate) fn is_nothing(&self) -> bool {
        *self == Self::default()
    }

    /// The cost is unknown if any part's is, or if there is no part.
    pub(crate) fn total(parts: impl Iterator<Item = impl Borrow<Self>>) -> Self {
        let add = |a: Self, b: Self| Self {
            turns: a.turns.saturating_add(b.turns),
            input_tokens: a.input_tokens.saturating_add(b.input_tokens),
            cached_input_tokens: a.cached_input_tokens.saturating_add(b.cached_input_tokens),
            output_tokens: a.output_tokens.saturating_add(b.output_tokens),
            reasoning_tokens: a.reasoning_tokens.saturating_add(b.reasoning_tokens),
            cost_usd: a.cost_usd.zip(b.cost_usd).map(|(a, b)| a + b),
        };
        let total = parts.map(|part| *part.borrow()).filter(|part| !part.is_nothing()).reduce(add);
        let total = total.unwrap_or_default();
        // Sums of doubles leave dust such as 0.30000000000000004.
        Self { cost_usd: total.cost_usd.map(|usd| (usd * 1e9).round() / 1e9), ..total }
    }
}

/// Scores as the RealVuln benchmark publishes them. Each CWE of a result is a finding of its own,
/// and claims the first unclaimed label within 10 lines that accepts it, flaws before safe places.
/// Each project's counts are averaged over its runs and rounded. These are the only figures that
/// depend on the order of findings.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RealVulnScores {
    /// Flaws that a finding claims.
    pub tp: usize,
    /// Findings that claim no flaw, repeats too.
    pub fp: usize,
    /// Flaws that no finding claims.
    #[serde(rename = "fn")]
    pub fn_: usize,
    /// Safe places that no finding claims.
    pub tn: usize,
    /// 100 × 10 TP / (10 TP + 9 FN + FP).
    pub f3: Option<f64>,
    /// F3 when every flaw of a project with no result is a miss.
    pub strict_f3: Option<f64>,
}
