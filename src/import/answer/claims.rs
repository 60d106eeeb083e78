//! What an object's fields claim about whether there is a flaw, apart from listing findings.
//!
//! Only fields of known meaning count. `"sanitised": false` may well stand in a real finding.

use serde_json::{Map, Value};

use crate::text;

/// The names of an answer's yes or no. All words here are in lower case, without separators.
pub(super) const FOUND: [&str; 10] = [
    "vulnerabilityfound",
    "vulnerabilitiesfound",
    "vulnerable",
    "isvulnerable",
    "hasvulnerability",
    "hasvulnerabilities",
    "vulnerabilitydetected",
    "vulnerabilityexists",
    "vulnerabilitypresent",
    "vulnerability",
];
/// Other fields that are true of a flaw.
const OF_A_FLAW: [&str; 12] = [
    "present",
    "found",
    "detected",
    "exists",
    "affected",
    "real",
    "truepositive",
    "unsafe",
    "insecure",
    "flawed",
    "exploitable",
    "verdict",
];
/// Fields that are true of safe code.
const OF_SAFE_CODE: [&str; 7] =
    ["safe", "secure", "benign", "notvulnerable", "nonvulnerable", "falsepositive", "dismissed"];
/// Fields whose value may be one of those words, or one of [`DENIALS`].
const VERDICTS: [&str; 9] = [
    "verdict",
    "status",
    "result",
    "assessment",
    "conclusion",
    "classification",
    "label",
    "decision",
    "outcome",
];
const DENIALS: [&str; 7] =
    ["no", "notpresent", "notfound", "notdetected", "absent", "notaffected", "novulnerability"];

/// Whether some field says that there is a flaw, and whether some field says that there is none.
#[derive(Clone, Copy, Default)]
pub(super) struct Claims {
    pub flawed: bool,
    pub safe: bool,
}

impl Claims {
    pub fn of(object: &Map<String, Value>) -> Self {
        let mut claims = Self::default();
        for (key, value) in object {
            match says_flawed(&plain(key), value) {
                Some(true) => claims.flawed = true,
                Some(false) => claims.safe = true,
                None => {}
            }
        }
        claims
    }

    pub fn contradict(self, has_flaw: bool) -> bool {
        if has_flaw { self.safe } else { self.flawed }
    }
}

fn says_flawed(key: &str, value: &Value) -> Option<bool> {
    let yes = match value {
        Value::Bool(yes) => Some(*yes),
        Value::String(word) => text::boolean(word),
        Value::Number(number) => text::boolean(&number.to_string()),
        _ => None,
    };
    let affirms = |word: &str| FOUND.contains(&word) || OF_A_FLAW.contains(&word);
    match yes {
        // A flaw that cannot be exploited today may still be reported as one.
        Some(false) if key == "exploitable" => None,
        Some(false) if ["valid", "applicable"].contains(&key) => Some(false),
        Some(yes) if affirms(key) => Some(yes),
        // That a finding is no false positive says nothing of code without findings.
        Some(false) if ["falsepositive", "dismissed"].contains(&key) => None,
        Some(yes) if OF_SAFE_CODE.contains(&key) => Some(!yes),
        _ if VERDICTS.contains(&key) => {
            let word = plain(value.as_str()?);
            let is_safe = OF_SAFE_CODE.contains(&&*word) || DENIALS.contains(&&*word);
            (is_safe || affirms(&word)).then_some(!is_safe)
        }
        _ => None,
    }
}

/// `is_false_positive`, `falsePositive` and `False positive.` are one word.
pub(super) fn plain(word: &str) -> String {
    let word = word.to_lowercase().replace([' ', '_', '-', '.'], "");
    word.strip_prefix("is").unwrap_or(&word).to_owned()
}
