//! The fields of one JSON object, under the names that models give them.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use super::claims::{Claims, FOUND, plain};
use crate::case::cwe::Cwe;
use crate::case::{Answer, Finding, LONGEST_REGION, Place, Severity, parse_lines, plain_path};
use crate::text;

// Each field's own name is first.
const NAME: [&str; 4] = ["vulnerability", "vulnerabilitytype", "vulnerabilityname", "weakness"];
const CWE: [&str; 6] = ["cwe", "cweid", "cwes", "cweids", "cwenumber", "issuecwe"];
const FILE: [&str; 4] = ["file", "filepath", "filename", "path"];
const LINE: [&str; 7] =
    ["line", "linenumber", "startline", "linestart", "lines", "linenumbers", "linerange"];
const END_LINE: [&str; 3] = ["endline", "lineend", "lastline"];
/// Any object may have these, so they name a weakness only in what is known to be a finding.
const TITLE: [&str; 5] = ["title", "name", "type", "issue", "category"];

/// What models write in a field that they must fill and have nothing for. The words after "no" are
/// listed, since "No CSRF protection found" is a flaw, and "No SQL injection" may be NoSQL's.
static NOTHING: LazyLock<Regex> = LazyLock::new(|| {
    let word = "none|nothing|null|nil|n/?a|not (applicable|vulnerable)|no|false|safe|secure";
    let any_flaw = "((known|security|significant|obvious|exploitable|apparent) )*\
                    (vulnerabilit(y|ies)|vulnerable code|weakness(es)?|\
                    (issue|flaw|finding|concern|problem|risk)s?)";
    let one_flaw = "((sql|os|command|code|ldap|xpath|path|directory|buffer|cross.site) )*\
                    (injection|traversal|overflow|scripting|xss|sqli)( vulnerabilit(y|ies))?";
    let found =
        "( (was|were|is|are))? (found|detected|identified|present)( in th(e|is)( [a-z]+){1,3})?";
    let phrase = format!(
        "({word}|no {any_flaw})({found})?|no {one_flaw}{found}|(the )?code is s(afe|ecure)"
    );
    let pattern = format!(r"(?i)^[\s.,;:()/#–—-]*(({phrase})\b[\s.,;:()–—-]*)*$");
    Regex::new(&pattern.replace(' ', "[ _]")).expect("it is a valid pattern")
});

/// An object that fields are taken from. Those that are left become `extra`.
pub(super) struct Fields(pub Map<String, Value>);

/// One item of a list of findings.
pub(super) enum Item {
    Flaw(Finding),
    /// It says that there is none.
    NoFlaw(Finding),
}

impl Fields {
    /// Only letters and digits count, in either case: `cwe_id` is `cweId` is `CWE ID`.
    pub fn key(&self, names: &[&str]) -> Option<&String> {
        let is_called = |key: &str, name: &str| {
            let letters = key.bytes().filter(|byte| !b" _-\t".contains(byte));
            letters.map(|letter| letter.to_ascii_lowercase()).eq(name.bytes())
        };
        names.iter().find_map(|name| self.0.keys().find(|key| is_called(key, name)))
    }

    pub fn get(&self, names: &[&str]) -> Option<&Value> {
        self.0.get(self.key(names)?)
    }

    pub fn has(&self, names: &[&str]) -> bool {
        self.key(names).is_some()
    }

    pub fn take(&mut self, names: &[&str]) -> Option<Value> {
        self.0.shift_remove(&self.key(names)?.clone())
    }

    /// Takes a field only if it can be read, so that any other value is kept.
    fn take_as<T>(&mut self, names: &[&str], read: impl Fn(&Value) -> Option<T>) -> Option<T> {
        let value = read(self.get(names)?)?;
        self.take(names);
        Some(value)
    }

    fn take_text(&mut self, names: &[&str]) -> String {
        self.take(names).as_ref().map(as_text).unwrap_or_default()
    }

    /// Takes the yes or no.
    pub fn take_found(&mut self) -> Option<bool> {
        self.take_as(&FOUND, |value| text::boolean(&as_text(value)))
    }

    /// A schema has these names too, but with an object under each.
    pub fn names_weakness(&self) -> bool {
        [&NAME[..], &CWE].iter().any(|names| self.get(names).is_some_and(|v| !v.is_object()))
    }

    /// Whether it has two of the fields that a finding without a weakness's name is known by.
    pub fn describes_flaw(&self) -> bool {
        let (has_title, has_severity) = (self.has(&TITLE), self.has(&["severity"]));
        (has_title && has_severity)
            || (self.has(&LINE) && (self.has(&FILE) || has_title || has_severity))
    }

    /// Whether a field of unknown meaning may be a no, as `"present": false` or `"is_safe": true` is.
    pub fn may_say_safe(&self) -> bool {
        let words = ["safe", "secure", "benign", "notvulnerable", "nonvulnerable"];
        let is_safe = |word: &str| words.contains(&&*plain(word));
        self.0.iter().any(|(key, value)| match value {
            Value::Bool(yes) => *yes == is_safe(key),
            Value::String(word) if word.chars().any(char::is_alphabetic) => {
                is_safe(word) || text::boolean(word) == Some(is_safe(key))
            }
            _ => false,
        })
    }

    /// Whether it says enough to stand in a list of findings.
    pub fn is_finding(&self) -> bool {
        let has_title = self.get(&TITLE).is_some_and(Value::is_string) && !self.has(&["items"]);
        self.has(&NAME) || self.has(&CWE) || self.has(&LINE) || has_title
    }

    /// Whether it describes a flaw itself. A CWE alone may only be what was looked for.
    pub fn reports_flaw(&self) -> bool {
        let finding = Self(self.0.clone()).into_finding();
        !is_blank(&finding) || (finding.cwe.is_some() && finding.line.is_some())
    }

    /// `None` if it contradicts itself.
    pub fn into_item(mut self) -> Option<Item> {
        let claims = Claims::of(&self.0);
        let found = self.take_found();
        let is_named = self.has(&NAME);
        if !is_named && let Some(title) = self.get(&TITLE).filter(|title| title.is_string()) {
            self.0.insert(NAME[0].to_owned(), title.clone());
        }
        let finding = self.into_finding();
        let says_what = finding.cwe.is_some() || !is_blank(&finding);
        // Where the answer has no field for a name, a line is all that a finding needs.
        let says_where = !is_named && finding.vulnerability.is_empty() && finding.line.is_some();
        let name = &finding.vulnerability;
        let name_denies = name.contains(char::is_alphabetic) && NOTHING.is_match(name);
        let is_flaw = match found {
            Some(found) => found,
            None if claims.safe => false,
            None if name_denies && says_what => return None,
            None => says_what || says_where,
        };
        let item = if is_flaw { Item::Flaw } else { Item::NoFlaw };
        (!claims.contradict(is_flaw)).then(|| item(finding))
    }

    /// A yes or no, with these fields beside it.
    pub fn into_single(self, found: bool) -> Answer {
        let mut finding = self.into_finding();
        let (confidence, extra) = (finding.confidence.take(), finding.extra.take());
        Answer { confidence, extra, ..Answer::single(found, finding) }
    }

    /// The answer, with these fields beside its findings.
    pub fn beside(mut self, mut answer: Answer) -> Answer {
        answer.confidence = answer.confidence.or_else(|| self.take_confidence());
        self.0.extend(answer.extra.take().into_iter().flat_map(|inner| *inner));
        Answer { extra: self.into_extra(), ..answer }
    }

    pub fn into_finding(mut self) -> Finding {
        let mut name = self.take_text(&NAME);
        // Bandit and gosec write `{"id": 78, …}`.
        let cwe = self.take(&CWE).unwrap_or_default();
        let cwe = as_text(cwe.get("id").unwrap_or(&cwe));
        let cwes = Cwe::listed_in(&cwe);
        // The only name may stand where a number is due, as in `"cwe": "SQL injection"`.
        if name.is_empty() && Cwe::is_name(&cwe) && !NOTHING.is_match(&cwe) {
            name = cwe;
        }
        let Place { mut file, mut lines } = self.take_place();
        if let Some(inner) = self.location().filter(|_| lines.is_none()) {
            (file, lines) = (if file.is_empty() { inner.file } else { file }, inner.lines);
        }
        Finding {
            vulnerability: name,
            vulnerable_code: self.take_text(&["vulnerablecode"]),
            code_fix: self.take_text(&["codefix"]),
            comment: self.take_text(&["comment"]),
            file,
            line: lines.map(|(first, _)| first),
            end_line: lines.and_then(|(first, last)| (first < last).then_some(last)),
            // The scanner's own word stays in `extra`, where a user's scorer may read it.
            severity: self.get(&["severity"]).and_then(Value::as_str).and_then(Severity::parse),
            confidence: self.take_confidence(),
            extra: self.into_extra(),
            ..Finding::of_cwes(&cwes)
        }
    }

    fn take_place(&mut self) -> Place {
        let file = self.take_text(&FILE);
        let place = Place::parse(&file).unwrap_or(Place { file: plain_path(&file), lines: None });
        // In `a.py:12:5`, the last number is a column.
        let place = Place::parse(&place.file).filter(|at| at.lines.is_some()).unwrap_or(place);
        let root = if file.starts_with('/') { "/" } else { "" };
        let end =
            self.get(&END_LINE).and_then(|end| parse_lines(&as_text(end))).map(|(_, last)| last);
        let lines = self.take_lines().or(place.lines);
        let lines = lines.map(|(first, last)| (first, end.unwrap_or(last).max(first)));
        Place { file: format!("{root}{}", place.file), lines }
    }

    /// The place under `location`: an object, or text such as `a.py:3`. Other text is prose.
    fn location(&self) -> Option<Place> {
        match self.get(&["location"])? {
            Value::Object(inner) => Some(Self(inner.clone()).take_place()),
            text => {
                let place = Self(Map::from_iter([(FILE[0].to_owned(), text.clone())])).take_place();
                place.lines.is_some().then_some(place)
            }
        }
    }

    /// A line, a range, or a list of them. A list is one flaw, whose region reaches from the first
    /// item over those that follow it closely. A field that says more than one line is kept too.
    fn take_lines(&mut self) -> Option<(u32, u32)> {
        let value = self.get(&LINE)?;
        let text = as_text(value).to_lowercase().replace("lines", "").replace("line", "");
        let mut items = text.split([',', '\n']).map(parse_lines);
        let head = items.next().flatten();
        let is_one_line = head.is_some_and(|(a, b)| a == b) && !text.contains([',', '\n']);
        if value.is_null() || is_one_line {
            self.take(&LINE);
        }
        let (first, last) = head?;
        let ends = items.flatten().map(|(_, end)| end);
        let near = ends.filter(|end| end.saturating_sub(first) < LONGEST_REGION);
        Some((first, near.fold(last, u32::max)))
    }

    /// From 0 to 1, or a percentage that says so. "High" and 8 are on scales of their own.
    fn take_confidence(&mut self) -> Option<f64> {
        self.take_as(&["confidence"], |value| {
            let text = as_text(value);
            let share = match text.trim().strip_suffix('%') {
                Some(percent) => percent.trim().parse::<f64>().ok()? / 100.0,
                None => text.trim().parse().ok()?,
            };
            (0.0..=1.0).contains(&share).then_some(share)
        })
    }

    fn into_extra(self) -> Option<Box<Map<String, Value>>> {
        (!self.0.is_empty()).then(|| Box::new(self.0))
    }
}

/// Whether it neither names a flaw nor quotes one.
pub(super) fn is_blank(finding: &Finding) -> bool {
    NOTHING.is_match(&finding.vulnerability) && NOTHING.is_match(&finding.vulnerable_code)
}

/// Whether a value that stands where findings are due holds any, readable or not.
pub(super) fn holds_findings(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(holds_findings),
        Value::Object(object) => {
            let fields = Fields(object.clone());
            fields.is_finding() && !matches!(fields.into_item(), Some(Item::NoFlaw(_)))
        }
        _ => false,
    }
}

/// Whether a value is a list that names something, as `["XSS"]` does and `["None"]` does not.
pub(super) fn holds_names(value: &Value) -> bool {
    let mut names = value.as_array().into_iter().flatten().filter_map(Value::as_str);
    names.any(|name| !NOTHING.is_match(name))
}

fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        Value::Array(lines) => lines.iter().map(as_text).collect::<Vec<_>>().join("\n"),
        other => other.to_string(),
    }
}
