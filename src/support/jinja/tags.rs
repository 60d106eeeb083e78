//! Finding a template's tags and comments, without compiling it.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// The most operators in one tag or expression. Each `elif` before a tag counts as one.
pub(crate) const MAX_OPERATORS: usize = 2000;

static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    let raw = r"\{%[-+]?\s*raw\s*[-+]?%\}(?s:.*?)\{%[-+]?\s*endraw\s*[-+]?%\}";
    Regex::new(&format!(r"{raw}|\{{#(?s:.*?)#\}}|\{{[{{%]")).expect("it is a valid pattern")
});
/// A string, a word, or any other character.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?s)"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[0-9]+|[A-Za-z_][0-9A-Za-z_]*|\S"#;
    Regex::new(pattern).expect("it is a valid pattern")
});

/// `{{ … }}`, `{% … %}` or `{# … #}`.
pub(crate) struct Tag<'a> {
    /// Its bytes in the template.
    pub span: Range<usize>,
    pub is_comment: bool,
    /// Without the marks that control white space. A string keeps its quotes.
    pub tokens: Vec<&'a str>,
}

/// The tags outside `raw` blocks, in order.
pub(crate) fn of(template: &str) -> Vec<Tag<'_>> {
    let (mut tags, mut end) = (Vec::new(), 0);
    while let Some(opening) = OPENING.find_at(template, end) {
        let is_comment = opening.as_str().starts_with("{#");
        let mut tokens = Vec::new();
        end = opening.end();
        match opening.as_str() {
            "{{" => end += read_until("}}", &template[end..], &mut tokens),
            "{%" => end += read_until("%}", &template[end..], &mut tokens),
            _ if is_comment => {}
            _ => continue,
        }
        tags.push(Tag { span: opening.start()..end, is_comment, tokens });
    }
    tags
}

/// Collects the tokens before `closing`, and returns the length up to its end.
fn read_until<'a>(closing: &str, text: &'a str, tokens: &mut Vec<&'a str>) -> usize {
    let mut depth = 0_isize;
    for token in TOKEN.find_iter(text) {
        if depth == 0 && text[token.start()..].starts_with(closing) {
            return token.start() + closing.len();
        }
        match token.as_str() {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            "-" | "+" if token.start() == 0 => continue,
            _ => {}
        }
        tokens.push(token.as_str());
    }
    text.len()
}

/// Refuses a template that is too deep to compile, with the offset of the tag and the cause.
pub(crate) fn check_template(tags: &[Tag<'_>]) -> Result<(), (usize, String)> {
    let mut branches = 0;
    tags.iter().try_for_each(|tag| {
        branches += usize::from(tag.tokens.first() == Some(&"elif"));
        check(branches + operators(tag.tokens.iter().copied()))
            .map_err(|cause| (tag.span.start, cause))
    })
}

pub(super) fn check_expression(source: &str) -> Result<(), String> {
    check(operators(TOKEN.find_iter(source).map(|token| token.as_str())))
}

fn operators<'a>(tokens: impl Iterator<Item = &'a str>) -> usize {
    const WORDS: [&str; 6] = ["and", "or", "not", "if", "in", "is"];
    let is_sign = |token: &str| token.len() == 1 && "+-*/%~|.<>=([".contains(token);
    tokens.filter(|token| is_sign(token) || WORDS.contains(token)).count()
}

fn check(operators: usize) -> Result<(), String> {
    if operators > MAX_OPERATORS {
        return Err(format!("it chains more than the limit of {MAX_OPERATORS} operators"));
    }
    Ok(())
}
