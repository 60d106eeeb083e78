//! Comparing text with a number in an expression.
//!
//! A table's cells are text, and models often put numbers in quotes. To minijinja any text is
//! greater than any number, so `"3" > 5` would be true. What is compared with a number therefore
//! goes through a filter that reads it as one.

use std::sync::LazyLock;

use minijinja::{Error, ErrorKind, Value};
use regex::Regex;

use super::tags;
use crate::support::text::shorten;

pub(super) const FILTER: &str = "compared_with_number";

static COMPARISON: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(?:[<>]=?|[=!]=)\s*-?[0-9]").expect("it is a valid pattern"));

/// From `a > 5` to `a |FILTER(true)> 5`. The argument says whether the comparison is of order.
pub(super) fn with_filters(source: &str) -> String {
    let (mut changed, mut from) = (String::new(), 0);
    for token in tags::tokens(source).filter(|token| COMPARISON.is_match(&source[token.start()..]))
    {
        let is_order = ["<", ">"].contains(&token.as_str());
        changed += &format!("{}|{FILTER}({is_order})", &source[from..token.start()]);
        from = token.start();
    }
    changed + &source[from..]
}

/// Empty text is less than any number. Other text is unequal to all, and has no order among them.
pub(super) fn read(value: Value, is_order: bool) -> Result<Value, Error> {
    let Some(text) = value.as_str().map(str::trim) else { return Ok(value) };
    if let Ok(whole) = text.parse::<i64>() {
        Ok(whole.into())
    } else if let Some(number) = text.parse().ok().filter(|number: &f64| number.is_finite()) {
        Ok(number.into())
    } else if text.is_empty() || !is_order {
        Ok(Value::from(()))
    } else {
        let problem = format!("{:?} is compared with a number", shorten(text, 60));
        Err(Error::new(ErrorKind::InvalidOperation, problem))
    }
}
