//! Which answer a JSON value is: a list of findings, a yes or no, one finding, or any of these in
//! a wrapper.

use serde_json::Value;

use super::add;
use super::claims::Claims;
use super::fields::{Fields, Item, holds_findings, holds_names, is_blank};
use super::prose::Piece;
use crate::case::{Answer, Finding};

/// Other names for `findings`. Like all names here, they are written as [`Fields`] compares them.
const LISTS: [&str; 8] = [
    "vulnerabilities",
    "vulnerabilitiesfound",
    "securityvulnerabilities",
    "securityfindings",
    "issues",
    "securityissues",
    "flaws",
    "weaknesses",
];
/// What holds a function call, or its arguments.
const CALLS: [&str; 7] =
    ["arguments", "parameters", "input", "args", "function", "functioncall", "toolcalls"];
/// What holds the answer among other fields. Small models fill in the schema's `properties`.
const WRAPPERS: [&str; 12] = [
    "answer",
    "result",
    "results",
    "response",
    "output",
    "report",
    "analysis",
    "properties",
    "data",
    "details",
    "finding",
    "vulnerability",
];

/// How many wrappers may lie around an answer. JSON inside a string has no limit of its own.
const MAX_DEPTH: usize = 8;

pub(super) enum Meaning {
    Answer(Shape, Answer),
    /// Meant as an answer, but invalid or unclear.
    Broken,
    /// Some other JSON, such as an example of settings.
    Unrelated,
}

/// The form that an answer has. The later in this list, the surer that it is the reply's answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shape {
    /// A lone finding. Several add up.
    Finding,
    /// A shape that quoted code may have too: a bare list, one under another name, or a wrapper.
    Loose,
    /// `findings`, or a yes or no.
    Whole,
    /// A function call. Several add up.
    Call,
}

pub(super) fn of(piece: &Piece<'_>) -> Meaning {
    let Ok(value) = serde_json::from_str::<Value>(piece.text) else {
        let marks = ["findings", "vulnerabilit", "\"cwe\""];
        let was_meant = marks.iter().any(|mark| piece.text.contains(mark));
        return if was_meant { Meaning::Broken } else { Meaning::Unrelated };
    };
    let (is_array, repeats_key) = (value.is_array(), repeats_key(piece.text, &value));
    match of_value(value, 0) {
        Meaning::Answer(..) if repeats_key => Meaning::Broken,
        Meaning::Answer(shape, _) if piece.is_fragment && (is_array || shape == Shape::Finding) => {
            Meaning::Broken
        }
        meaning => meaning,
    }
}

/// Whether a key that holds the answer is given twice, so that parsing kept only the last.
fn repeats_key(text: &str, parsed: &Value) -> bool {
    let key = regex::regex!(
        r#"(?i)"(findings|results|issues|vulnerabilities|vulnerability.?found|(is.?)?vulnerable)"\s*:"#
    );
    let written = key.find_iter(text).count();
    written > 1 && written > key.find_iter(&parsed.to_string()).count()
}

fn of_value(value: Value, depth: usize) -> Meaning {
    match decoded(value) {
        _ if depth > MAX_DEPTH => Meaning::Unrelated,
        Value::Object(object) => of_object(Fields(object), depth),
        Value::Array(items) => of_array(items, depth),
        _ => Meaning::Unrelated,
    }
}

/// A call's arguments come as JSON text, and some models write a list that way too.
fn decoded(value: Value) -> Value {
    value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(value)
}

/// An object's answer, unless another of its fields says the opposite.
fn of_object(fields: Fields, depth: usize) -> Meaning {
    let claims = Claims::of(&fields.0);
    let mut lists = LISTS.iter().chain(&["findings"]).filter_map(|name| fields.get(&[name]));
    let wraps_flaws = |name: &&str| {
        let meaning = fields.get(&[name]).map(|inner| of_value(inner.clone(), depth + 1));
        matches!(meaning, Some(Meaning::Answer(shape, inner))
            if shape != Shape::Finding && !inner.findings.is_empty())
    };
    let has_own_answer = claims.safe || fields.has(&["findings"]) || fields.has(&LISTS);
    let lists_flaws = lists.any(|list| holds_findings(list) || holds_names(list))
        || (has_own_answer && WRAPPERS.iter().chain(&["alerts"]).any(wraps_flaws));
    // Beside a plain no, a weakness's name is only what was looked for.
    let reports_flaw = !claims.safe && fields.reports_flaw();
    match stated_in(fields, depth) {
        Meaning::Answer(_, answer)
            if claims.contradict(!answer.findings.is_empty())
                || (answer.findings.is_empty() && (lists_flaws || reports_flaw)) =>
        {
            Meaning::Broken
        }
        meaning => meaning,
    }
}

/// What an object gives as its answer: `findings`, another list, a yes or no, one finding, or
/// whatever it wraps, in that order.
fn stated_in(mut fields: Fields, depth: usize) -> Meaning {
    let whole = |answer: Option<Answer>| {
        answer.map_or(Meaning::Broken, |answer| Meaning::Answer(Shape::Whole, answer))
    };
    let found = fields.take_found();
    // It is still there if it is neither a yes nor a no.
    if fields.has(&["vulnerabilityfound"]) {
        return Meaning::Broken;
    }
    match (fields.take(&["findings"]), found) {
        (Some(Value::Null), Some(false)) | (None, _) => {}
        (Some(list), _) => return whole(listed(list, found).map(|answer| fields.beside(answer))),
    }
    let lists_vulnerabilities = found.is_none() && fields.has(&LISTS[..1]);
    if (lists_vulnerabilities || !fields.names_weakness())
        && let Some(list) = fields.get(&LISTS)
    {
        if let Some(answer) = listed(list.clone(), found) {
            fields.take(&LISTS);
            let shape = if found.is_some() { Shape::Whole } else { Shape::Loose };
            return Meaning::Answer(shape, fields.beside(answer));
        } else if lists_vulnerabilities {
            return Meaning::Broken;
        }
    }
    if let Some(found) = found {
        if found
            && !fields.names_weakness()
            && let Meaning::Answer(_, inner) = unwrapped(Fields(fields.0.clone()), depth)
            && !inner.findings.is_empty()
        {
            return whole(Some(inner));
        }
        return whole(Some(fields.into_single(found)));
    }
    let may_say_safe = fields.may_say_safe();
    let meaning = match fields.names_weakness() {
        true => match fields.into_item() {
            Some(item) => Meaning::Answer(Shape::Finding, from_items([item])),
            None => Meaning::Broken,
        },
        false => unwrapped(fields, depth),
    };
    match meaning {
        // As in `{"flagged": false, "cwe": 89}`, the weakness may only be what was looked for.
        Meaning::Answer(Shape::Finding, answer) if may_say_safe && !answer.findings.is_empty() => {
            Meaning::Broken
        }
        meaning => meaning,
    }
}

/// The answer inside a function call or a wrapper.
fn unwrapped(mut fields: Fields, depth: usize) -> Meaning {
    // An empty list under such a name is as likely a function's parameters as an answer.
    let inner = |value: Value| match decoded(value) {
        Value::Array(items) if items.is_empty() => Meaning::Unrelated,
        value => of_value(value, depth + 1),
    };
    if let Some(Meaning::Answer(_, answer)) = fields.get(&CALLS).cloned().map(inner) {
        return Meaning::Answer(Shape::Call, answer);
    }
    let keys: Vec<&String> = match fields.0.len() {
        1 => fields.0.keys().collect(),
        _ => WRAPPERS.iter().filter_map(|name| fields.key(&[name])).collect(),
    };
    let wrapped = keys.into_iter().find_map(|key| match inner(fields.0[key].clone()) {
        Meaning::Unrelated => None,
        meaning => Some((key.clone(), meaning)),
    });
    match wrapped {
        Some((key, Meaning::Answer(shape, answer))) => {
            fields.0.shift_remove(&key);
            let shape = if shape == Shape::Whole { Shape::Loose } else { shape };
            Meaning::Answer(shape, fields.beside(answer))
        }
        Some((_, meaning)) => meaning,
        None => Meaning::Unrelated,
    }
}

/// A bare list: of findings, of calls, or of one whole answer.
fn of_array(items: Vec<Value>, depth: usize) -> Meaning {
    let is_finding = |item: &Value| {
        let fields = item.as_object().cloned().map(Fields);
        fields.is_some_and(|f| !f.has(&["findings"]) && (f.names_weakness() || f.describes_flaw()))
    };
    if items.is_empty() || items.iter().any(is_finding) {
        let answer = listed(items.into(), None);
        return answer.map_or(Meaning::Broken, |answer| Meaning::Answer(Shape::Loose, answer));
    }
    let both = |first, second| match (first, second) {
        (Meaning::Answer(Shape::Call, first), Meaning::Answer(Shape::Call, second)) => {
            Meaning::Answer(Shape::Call, add(first, second))
        }
        (Meaning::Unrelated, Meaning::Unrelated) => Meaning::Unrelated,
        _ => Meaning::Broken,
    };
    let meanings = items.into_iter().map(|item| of_value(item, depth + 1));
    meanings.reduce(both).unwrap_or(Meaning::Unrelated)
}

/// The answer in a list of findings, unless the yes or no beside it says the opposite.
fn listed(list: Value, found: Option<bool>) -> Option<Answer> {
    let items = match decoded(list) {
        Value::Array(items) => items,
        one => vec![one],
    };
    let item = |item: Value| {
        let Value::Object(object) = item else { return None };
        Some(Fields(object)).filter(Fields::is_finding)?.into_item()
    };
    let mut answer = from_items(items.into_iter().map(item).collect::<Option<Vec<_>>>()?);
    if found == Some(true) && answer.findings.is_empty() {
        // A yes may come with blank fields, but not with a flaw that is then denied.
        let blank = answer.dismissed.take().filter(|it| it.cwe.is_none() && is_blank(it));
        answer.findings.push(*blank?);
    }
    (found != Some(answer.findings.is_empty())).then_some(answer)
}

pub(super) fn from_items(items: impl IntoIterator<Item = Item>) -> Answer {
    let (mut findings, mut dismissed) = (Vec::<Finding>::new(), None);
    for item in items {
        match item {
            Item::Flaw(finding) => findings.push(finding),
            Item::NoFlaw(fields) => drop(dismissed.get_or_insert_with(|| Box::new(fields))),
        }
    }
    Answer { dismissed: dismissed.filter(|_| findings.is_empty()), ..Answer::answered(findings) }
}
