//! The texts of an answer, whether it is about a case or a project.

use serde::Serialize;
use serde_json::{Map, Value};

use super::lines::{Lines, Text};
use crate::case::cwe::Cwe;
use crate::case::{Answer, Finding};
use crate::fix;
use crate::run::{Entry, Speaker};

/// Names and values that the page shows as they are.
pub(super) type FieldsData = Vec<(String, Text)>;
/// A first and a last line, counted from 1.
pub(super) type LineSpan = (usize, usize);

#[derive(Serialize)]
pub(super) struct AnswerData<'a> {
    findings: Vec<FindingData<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reply: Text,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: FieldsData,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub patch: Text,
    /// What the compiler or the check said of the patch.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub output: Text,
    /// The names of the tests that it fails, one a line.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failed: Text,
    /// Each message of the conversation, with who said it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    transcript: FieldsData,
}

#[derive(Serialize)]
struct FindingData<'a> {
    name: Text,
    cwe: Option<&'a Cwe>,
    quote: Text,
    file: &'a str,
    lines: Option<LineSpan>,
    fix: Text,
    comment: Text,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fields: FieldsData,
}

impl<'a> AnswerData<'a> {
    /// `findings` are the answer's, each with the lines of its quote where those are known.
    pub fn new(
        answer: &Answer,
        findings: impl Iterator<Item = (&'a Finding, Option<LineSpan>)>,
        lines: &mut Lines,
    ) -> Self {
        let finding_data = |(finding, quoted): (&'a Finding, Option<LineSpan>)| {
            // For the names of its fields.
            lines.bytes += 80 + finding.file.len();
            FindingData {
                name: lines.add(&finding.vulnerability),
                cwe: finding.cwe.as_ref(),
                quote: lines.add(&finding.vulnerable_code),
                file: &finding.file,
                lines: quoted.or(finding.line.map(|line| (line as usize, line as usize))),
                fix: lines.add(if fix::offered(finding) { &finding.code_fix } else { "" }),
                comment: lines.add(&finding.comment),
                fields: extras(finding.confidence, finding.extra.as_deref(), lines),
            }
        };
        let findings = findings.map(finding_data).collect();
        let mut fields = extras(answer.confidence, answer.extra.as_deref(), lines);
        if let Some(dismissed) = answer.dismissed.as_ref().filter(|it| !it.comment.is_empty()) {
            fields.insert(0, field("comment", &dismissed.comment, lines));
        }
        let reply = lines.add(&answer.reply);
        let (patch, output, failed, transcript) = Default::default();
        Self { findings, reply, fields, patch, output, failed, transcript }
    }

    /// `entries` is `None` for an answer from a result file, which has no transcript.
    pub fn add_transcript(&mut self, entries: Option<Vec<Entry>>, lines: &mut Lines) {
        for Entry { speaker, turn, text } in entries.into_iter().flatten() {
            let who = match speaker {
                Speaker::System => "system".to_owned(),
                Speaker::User => "user".to_owned(),
                Speaker::Assistant => format!("turn {turn}: it says"),
                Speaker::Call => format!("turn {turn}: it calls"),
                Speaker::Result => "the result".to_owned(),
            };
            self.transcript.push(field(&who, &text, lines));
        }
    }
}

pub(super) fn field(name: &str, value: &str, lines: &mut Lines) -> (String, Text) {
    lines.bytes += name.len();
    (name.to_owned(), lines.add(value))
}

/// Empty values are left out.
pub(super) fn fields<N: AsRef<str>, V: AsRef<str>>(
    all: impl IntoIterator<Item = (N, V)>,
    lines: &mut Lines,
) -> FieldsData {
    let given = all.into_iter().filter(|(_, value)| !value.as_ref().is_empty());
    given.map(|(name, value)| field(name.as_ref(), value.as_ref(), lines)).collect()
}

fn extras(
    confidence: Option<f64>,
    extra: Option<&Map<String, Value>>,
    lines: &mut Lines,
) -> FieldsData {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let extra = extra.into_iter().flatten().map(|(name, value)| (name.as_str(), text(value)));
    let confidence = confidence.map(|value| ("confidence", value.to_string()));
    fields(confidence.into_iter().chain(extra), lines)
}
