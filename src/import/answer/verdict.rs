//! `verdict`: the user's own expression for what a reply means.

use minijinja::context;
use minijinja::value::Serde;
use serde_json::{Map, Value};

use super::fields::{Fields, Item};
use super::prose::Prose;
use super::{add, doubts, is_usable, parts, shapes, unanswered};
use crate::case::cwe::Cwe;
use crate::case::{Answer, Status};
use crate::formats::jinja::Expression;
use crate::provider::chat::{Content, Finish};
use crate::text::{one_line, shorten};

/// What starts the first line of `reply` where the expression failed on it.
const FAILED: &str = "[verdict failed: ";

#[derive(Debug)]
pub(crate) struct Verdict(Expression);

impl Verdict {
    /// An error is only the cause: the caller knows the place in the config.
    pub fn compile(source: &str) -> Result<Self, String> {
        let expression = Expression::over(source, &["text", "reply"])?;
        if expression.variables.is_empty() {
            return Err("it reads neither `text` nor `reply`".to_owned());
        }
        Ok(Self(expression))
    }

    pub fn read(&self, content: &Content) -> Answer {
        if !is_usable(content) {
            return unanswered(content);
        }
        let answers = parts(content).map(|part| self.read_part(part, content.finish));
        match answers.collect::<Result<Vec<_>, _>>() {
            Ok(answers) => {
                let answer = answers.into_iter().reduce(add).expect("there is a part");
                let is_draft = answer.findings.is_empty() && doubts::was_cut(content);
                if is_draft { unanswered(content) } else { answer }
            }
            Err(cause) => {
                let mut answer = unanswered(content);
                if answer.status == Status::Unreadable {
                    answer.reply = format!("{FAILED}{}]\n{}", one_line(&cause), answer.reply);
                }
                answer
            }
        }
    }

    /// Why the expression failed on this answer's reply, if it did.
    pub fn failure(answer: &Answer) -> Option<&str> {
        answer.reply.strip_prefix(FAILED)?.lines().next()?.strip_suffix(']')
    }

    fn read_part(&self, part: &str, finish: Finish) -> Result<Answer, String> {
        let Prose { text, pieces } = Prose::of(part).ok_or("the reasoning never ends")?;
        if text.trim().is_empty() {
            return Err("the reply is empty".to_owned());
        }
        let last = pieces.as_ref().and_then(|pieces| pieces.last());
        let reply: Option<Value> = last.and_then(|piece| serde_json::from_str(piece.text).ok());
        // Half a sentence has no verdict. One word has: such prompts often allow a single token.
        let is_cut = finish == Finish::Truncated && text.split_whitespace().count() > 1;
        let reads_text = self.0.variables.contains("text");
        if reply.is_none() && (is_cut || !reads_text) {
            return Err("the reply holds no valid JSON".to_owned());
        }
        let value =
            self.0.eval(context! { text, reply => minijinja::Value::from(Serde(&reply)) })?;
        let value = serde_json::to_value(&value).map_err(|error| error.to_string())?;
        let mut beside = Fields(match reply {
            Some(Value::Object(object)) => object,
            _ => Map::new(),
        });
        match value {
            Value::Bool(found) => Ok(beside.into_single(found)),
            Value::Array(items) => {
                beside.0.retain(|_, field| field.as_array() != Some(&items));
                let items: Vec<Item> = items.into_iter().map(item).collect::<Result<_, _>>()?;
                Ok(beside.beside(shapes::from_items(items)))
            }
            other => {
                Err(format!("it gives {}, not true, false or a list of findings", shown(&other)))
            }
        }
    }
}

/// A finding is an object, a CWE or a weakness's name.
fn item(value: Value) -> Result<Item, String> {
    let one = |name: &str, value| Fields(Map::from_iter([(name.to_owned(), value)]));
    let item = match value {
        Value::Object(object) => match Fields(object) {
            fields if fields.is_finding() => fields.into_item(),
            // The user says that it is a finding, whatever its fields are called.
            fields => Some(Item::Flaw(fields.into_finding())),
        },
        Value::String(ref name) if Cwe::listed_in(name).is_empty() => {
            one("vulnerability", value).into_item()
        }
        Value::String(_) | Value::Number(_) => one("cwe", value).into_item(),
        other => return Err(format!("its list holds {}, which is no finding", shown(&other))),
    };
    item.ok_or_else(|| "its list holds a finding that contradicts itself".to_owned())
}

fn shown(value: &Value) -> String {
    shorten(&value.to_string(), 60).into_owned()
}
