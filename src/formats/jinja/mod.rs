//! Jinja that users write: templates, and an [`Expression`] in a config.
//!
//! minijinja's compiler recurses once for each operator in a chain, with no limit. So [`tags`]
//! counts the operators first, and the compiler runs [`on_deep_stack`].

mod compare;
mod namespace;
pub(crate) mod tags;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::thread;

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, ErrorKind, UndefinedBehavior, Value};

use crate::error::unknown;
use crate::text::shorten;

const MAX_EXPRESSION_BYTES: usize = 64 << 10;

static SHARED: LazyLock<Environment<'static>> = LazyLock::new(environment);

/// Nothing is escaped, an undefined value is an error, work is bounded, and strings have Python's
/// methods.
pub(crate) fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_syntax(SyntaxConfig::default());
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_fuel(Some(1_000_000));
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    compare::add_to(&mut environment);
    environment.add_function("_bounded", namespace::bounded);
    environment
}

/// The template as it is compiled: see [`compare`] and [`namespace`]. Every line keeps its number.
pub(crate) fn prepared(template: &str) -> String {
    let (tags, mut changed, mut from) = (tags::of(template), String::new(), 0);
    // Only columns hold numbers as text. Other templates are left alone, to keep their keys.
    let reads_columns = tags.iter().any(|tag| tag.tokens.contains(&"columns"));
    for tag in tags.iter().filter(|tag| !tag.is_comment) {
        let start =
            tag.span.end - template[tag.span.clone()][2..].trim_start_matches(['-', '+']).len();
        let inside = &template[start..tag.span.end];
        let Some(inside) = inside.strip_suffix("}}").or(inside.strip_suffix("%}")) else {
            continue;
        };
        let inside = inside.trim_end_matches(['-', '+']);
        let exact = if reads_columns { compare::as_calls(inside) } else { inside.to_owned() };
        let checked = namespace::with_bound(&tag.tokens, exact);
        changed.extend([&template[from..start], &checked]);
        from = start + inside.len();
    }
    changed + &template[from..]
}

/// Whether Jinja itself provides this name, as it does `range`.
pub(crate) fn is_global(name: &str) -> bool {
    SHARED.globals().any(|(global, _)| global == name)
}

/// Runs `compile` with room for [`tags::MAX_OPERATORS`], whatever stack the caller has.
pub(crate) fn on_deep_stack<T: Send>(compile: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(64 << 20).spawn_scoped(scope, compile);
        let compiled = thread.expect("the system can start a thread").join();
        compiled.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// What went wrong, without minijinja's own account of where.
pub(crate) fn cause(error: &minijinja::Error) -> String {
    let detail = error.detail().map(|detail| format!(": {}", shorten(detail, 300)));
    format!("{}{}", error.kind(), detail.unwrap_or_default())
}

/// Jinja looks a filter or a test up only when it gets there, which may be after a paid request.
fn check_filters_and_tests(source: &str) -> Result<(), String> {
    let words: Vec<&str> =
        tags::tokens(source).map(|token| token.as_str()).filter(|word| *word != "not").collect();
    let uses: BTreeSet<&[&str]> =
        words.windows(2).filter(|pair| ["|", "is"].contains(&pair[0])).collect();
    for pair in uses {
        let trial = SHARED.compile_expression_owned(format!("none {}", pair.join(" ")));
        if let Err(error) = trial.and_then(|trial| trial.eval(()))
            && matches!(error.kind(), ErrorKind::UnknownFilter | ErrorKind::UnknownTest)
        {
            return Err(cause(&error));
        }
    }
    Ok(())
}

/// A compiled expression. An error is only the cause: the caller knows the place in the config.
#[derive(Debug)]
pub(crate) struct Expression {
    compiled: minijinja::Expression<'static, 'static>,
    /// The variables that it reads.
    pub variables: BTreeSet<String>,
}

impl Expression {
    pub fn compile(source: &str) -> Result<Self, String> {
        if source.len() > MAX_EXPRESSION_BYTES {
            let limit = MAX_EXPRESSION_BYTES >> 10;
            return Err(format!("it is longer than the limit of {limit} KiB"));
        }
        if source.trim_start().starts_with("{{") {
            return Err("write the expression without {{ and }}".to_owned());
        }
        tags::check_expression(source)?;
        on_deep_stack(|| {
            // A syntax error is found in what the user wrote.
            SHARED.compile_expression(source).map_err(|error| cause(&error))?;
            let compiled = SHARED.compile_expression_owned(compare::as_calls(source));
            let compiled = compiled.map_err(|error| cause(&error))?;
            check_filters_and_tests(source)?;
            let names = compiled.undeclared_variables(false).into_iter();
            Ok(Self { variables: names.filter(|name| !is_global(name)).collect(), compiled })
        })
    }

    /// [`Self::compile`], for an expression that may read only the `known` variables.
    pub fn over(source: &str, known: &[&str]) -> Result<Self, String> {
        let expression = Self::compile(source)?;
        match expression.variables.iter().find(|name| !known.contains(&name.as_str())) {
            Some(name) => Err(unknown("variable", name, known)),
            None => Ok(expression),
        }
    }

    /// The variables that it reads with their fields, such as `case.id`.
    pub fn paths(&self) -> BTreeSet<String> {
        on_deep_stack(|| self.compiled.undeclared_variables(true).into_iter().collect())
    }

    /// Its value, which is never undefined. `variables` is a map, such as `context!` makes.
    pub fn eval(&self, variables: impl Into<Value>) -> Result<Value, String> {
        match self.compiled.eval(variables) {
            Ok(value) if value.is_undefined() => Err("its value is undefined".to_owned()),
            value => value.map_err(|error| cause(&error)),
        }
    }
}
