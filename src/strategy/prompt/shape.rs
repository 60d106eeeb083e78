//! The three shapes of answer that a prompt can ask for. Their schemas are part of cassette
//! keys, so they never change.

use serde_json::{Value, json};

use crate::provider::chat::Schema;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    /// `{"findings": [...]}`.
    Findings,
    /// One finding's fields, beside `vulnerability_found`.
    OneFinding,
    /// The notebook's five strings.
    Notebook,
}

impl Shape {
    /// The shape that a template spells out, if it names the field that marks one.
    pub fn named_in(template: &str) -> Option<Self> {
        let quoted = |field: &str| {
            ['"', '\'', '`'].iter().any(|mark| template.contains(&format!("{mark}{field}{mark}")))
        };
        if template.contains("vulnerability_found") {
            Some(Self::OneFinding)
        } else if quoted("findings") {
            Some(Self::Findings)
        } else {
            quoted("vulnerability found").then_some(Self::Notebook)
        }
    }

    pub fn schema(self) -> Schema {
        let (name, description, parameters) = match self {
            Self::Findings => {
                let findings = json!({"type": "array", "items": closed(finding(json!({})))});
                let description = "Report the security flaws in the code; none if it is safe.";
                ("report_findings", description, closed(json!({"findings": findings})))
            }
            Self::OneFinding => {
                let verdict = json!({"vulnerability_found": {"type": "boolean"}});
                let description = "Report whether the code has a security flaw.";
                ("report_finding", description, closed(finding(verdict)))
            }
            Self::Notebook => (
                "find_security_issues_and_generate_fix",
                "Look for security vulnerabilities in the code, and write a fix",
                object(json!({
                    "vulnerability found": string("'Yes' when the code is vulnerable, 'No' when it is not"),
                    "vulnerability": string("Which kind of vulnerability it is, or 'None'"),
                    "vulnerable code": string("The part of the code that is vulnerable, or 'None'"),
                    "code fix": string("Code that fixes that part, or 'None'"),
                    "comment": string("An explanation of the problem and its fix, or 'No issues found'"),
                })),
            ),
        };
        Schema { name: name.to_owned(), description: description.to_owned(), parameters }
    }
}

/// A finding's properties, after the ones given.
fn finding(mut properties: Value) -> Value {
    properties["vulnerability"] = string("The name of the weakness");
    properties["cwe"] = json!({"type": ["integer", "null"], "description": "Its CWE number"});
    properties["vulnerable_code"] = string("The flawed lines, copied exactly");
    properties["code_fix"] = string("The code that replaces vulnerable_code");
    properties["comment"] = string("Why it is a flaw");
    properties
}

fn string(description: &str) -> Value {
    json!({"type": "string", "description": description})
}

fn object(properties: Value) -> Value {
    let required: Vec<&String> =
        properties.as_object().into_iter().flat_map(|p| p.keys()).collect();
    json!({"type": "object", "properties": properties, "required": required})
}

/// An object as providers' strict modes want it.
fn closed(properties: Value) -> Value {
    let mut schema = object(properties);
    schema["additionalProperties"] = false.into();
    schema
}
