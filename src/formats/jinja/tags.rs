//! Finding a template's tags and comments, without compiling it.

use std::collections::BTreeSet;
use std::ops::Range;

use regex::regex;

/// The most operators in one tag or expression. Each `elif` before a tag counts as one.
pub(crate) const MAX_OPERATORS: usize = 2000;

/// `{{ … }}`, `{% … %}` or `{# … #}`.
pub(crate) struct Tag<'a> {
    /// Its bytes in the template.
    pub span: Range<usize>,
    pub is_comment: bool,
    is_statement: bool,
    /// Without the marks that control white space. A string keeps its quotes.
    pub tokens: Vec<&'a str>,
}

impl<'a> Tag<'a> {
    fn is_any(&self, statements: &[&str]) -> bool {
        self.is_statement && self.tokens.first().is_some_and(|first| statements.contains(first))
    }

    /// Whether it brings in another template.
    pub fn names_file(&self) -> bool {
        self.is_any(&["include", "import", "from", "extends"])
    }

    /// That template's name, if it is one plain string and not an expression.
    pub fn file(&self) -> Option<&'a str> {
        let endings = ["-", "+", "as", "import", "ignore", "with", "without"];
        let name: &'a str = self.tokens.get(1)?;
        let name = name.strip_prefix(['"', '\''])?.strip_suffix(['"', '\''])?;
        let is_plain = self.tokens.get(2).is_none_or(|next| endings.contains(next));
        (is_plain && !name.is_empty()).then_some(name)
    }
}

/// The names that a template may give a value to, and a few more: every word of each such tag.
pub(crate) fn declared(template: &str) -> BTreeSet<&str> {
    let declares = |tag: &Tag<'_>| tag.is_any(&["set", "for", "with", "macro", "import", "from"]);
    let tokens = of(template).into_iter().filter(declares).flat_map(|tag| tag.tokens);
    tokens.map(|token| if token == "for" { "loop" } else { token }).collect()
}

pub(crate) fn without_comments(template: &str) -> String {
    let (mut kept, mut from) = (String::new(), 0);
    for comment in of(template).iter().filter(|tag| tag.is_comment) {
        kept.push_str(&template[from..comment.span.start]);
        from = comment.span.end;
    }
    kept + &template[from..]
}

/// The tags outside `raw` blocks, in order.
pub(crate) fn of(template: &str) -> Vec<Tag<'_>> {
    // A whole `raw` block, a whole comment, or the start of any other tag.
    let openings =
        regex!(r"(?s)\{%[-+]?\s*raw\s*[-+]?%\}.*?\{%[-+]?\s*endraw\s*[-+]?%\}|\{#.*?#\}|\{[{%]");
    let (mut tags, mut end) = (Vec::new(), 0);
    while let Some(opening) = openings.find_at(template, end) {
        let is_comment = opening.as_str().starts_with("{#");
        let mut tokens = Vec::new();
        end = opening.end();
        match opening.as_str() {
            "{{" => end += read_until("}}", &template[end..], &mut tokens),
            "{%" => end += read_until("%}", &template[end..], &mut tokens),
            _ if is_comment => {}
            _ => continue,
        }
        let is_statement = opening.as_str() == "{%";
        tags.push(Tag { span: opening.start()..end, is_comment, is_statement, tokens });
    }
    tags
}

/// Collects the tokens before `closing`, and returns the length up to its end.
fn read_until<'a>(closing: &str, text: &'a str, tokens: &mut Vec<&'a str>) -> usize {
    let mut depth = 0_isize;
    for token in self::tokens(text) {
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
    for tag in tags {
        branches += usize::from(tag.tokens.first() == Some(&"elif"));
        check(tag.tokens.iter().copied(), branches).map_err(|cause| (tag.span.start, cause))?;
    }
    Ok(())
}

pub(super) fn check_expression(source: &str) -> Result<(), String> {
    check(tokens(source).map(|token| token.as_str()), 0)
}

/// Each string, word and comparison, and any other character.
pub(super) fn tokens(expression: &str) -> impl Iterator<Item = regex::Match<'_>> {
    regex!(r#"(?s)"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[0-9]+|[A-Za-z_][0-9A-Za-z_]*|[<>=!]=|\S"#)
        .find_iter(expression)
}

/// Holds the operators among `tokens`, and the `elif`s before them, to the limit.
fn check<'a>(tokens: impl Iterator<Item = &'a str>, branches: usize) -> Result<(), String> {
    const WORDS: [&str; 6] = ["and", "or", "not", "if", "in", "is"];
    let is_sign = |token: &str| token.starts_with(|sign| "+-*/%~|.<>=!([".contains(sign));
    let operators = tokens.filter(|token| is_sign(token) || WORDS.contains(token)).count();
    if branches + operators > MAX_OPERATORS {
        return Err(format!("it chains more than the limit of {MAX_OPERATORS} operators"));
    }
    Ok(())
}
