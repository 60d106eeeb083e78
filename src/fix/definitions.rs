//! Recognising a fix that rewrites more than it quotes: the whole file, or whole functions and
//! classes. Such a fix replaces those, and not only the quote.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use tree_sitter::Node;

use super::code::{Code, is_import, overlap};
use crate::code::syntax::Grammar;

pub(super) enum Restatement {
    File,
    /// The fix takes the place of `replaced`. It also rewrites `dropped`, so those are deleted.
    Parts {
        replaced: Range<usize>,
        dropped: Vec<Range<usize>>,
    },
}

pub(super) fn restated(
    source: &Code<'_>,
    quoted: Option<&Range<usize>>,
    fix: &Code<'_>,
) -> Option<Restatement> {
    by_name(source, quoted, fix)
        .or_else(|| repeats_file(source, quoted, fix).then_some(Restatement::File))
}

/// Whether the fix looks like the whole file, for scripts and languages with no grammar. Of the
/// lines outside the quote, it must repeat the first, the last, and two thirds of all.
fn repeats_file(source: &Code<'_>, quoted: Option<&Range<usize>>, fix: &Code<'_>) -> bool {
    let own: HashSet<&str> = fix.code_lines().map(|line| &fix.text[line]).collect();
    let mut outside = source
        .code_lines()
        .filter(|line| !quoted.is_some_and(|quoted| overlap(quoted, line)))
        .map(|line| &source.text[line])
        .filter(|line| line.contains(char::is_alphanumeric))
        .map(|line| own.contains(line));
    if outside.next() != Some(true) {
        return false;
    }
    let rest: Vec<bool> = outside.collect();
    let repeated = 1 + rest.iter().filter(|&&repeated| repeated).count();
    rest.last() == Some(&true) && 3 * repeated >= 2 * (1 + rest.len())
}

/// A member of a file or class.
struct Definition {
    range: Range<usize>,
    /// Its name or, for a statement, how it starts.
    key: String,
    /// It is a function or a class.
    defines: bool,
}

/// Matches the functions and classes that the fix defines to their namesakes in the source.
fn by_name(
    source: &Code<'_>,
    quoted: Option<&Range<usize>>,
    fix: &Code<'_>,
) -> Option<Restatement> {
    let grammar = source.grammar.filter(|&grammar| may_define(grammar, fix))?;
    let own = members(grammar.parse(fix.text)?.root_node(), fix);
    let defined: HashSet<&str> = own.iter().filter(|m| m.defines).map(|m| &*m.key).collect();
    if defined.is_empty() {
        return None;
    }
    let tree = grammar.parse(source.text)?;
    let mut scope = tree.root_node();
    let siblings = loop {
        let siblings = members(scope, source);
        if siblings.iter().any(|member| member.defines && defined.contains(&*member.key)) {
            break siblings;
        }
        let start = quoted?.start;
        let inner = scope.descendant_for_byte_range(start, start + 1).filter(|it| *it != scope)?;
        scope = scope.child_with_descendant(inner)?;
    };

    // Several members may share a key, as overloads do. If the fix has fewer of them than the
    // source, only the one that the quote touches is replaced.
    let mut lacking: HashMap<&str, isize> = HashMap::new();
    for (members, step) in [(&siblings, 1), (&own, -1)] {
        members.iter().for_each(|member| *lacking.entry(&member.key).or_default() += step);
    }
    let keys: HashSet<&str> = own.iter().map(|member| &*member.key).collect();
    let (restated, left): (Vec<&Definition>, Vec<&Definition>) =
        siblings.iter().partition(|member| {
            let Range { start, end } = member.range;
            let touched = quoted.is_some_and(|quoted| overlap(quoted, &member.range));
            let covered = quoted.is_some_and(|quoted| quoted.start <= start && end <= quoted.end);
            covered || (keys.contains(&*member.key) && (touched || lacking[&*member.key] <= 0))
        });
    let first = restated.iter().find(|member| member.defines)?.range.clone();
    let is_import = |member: &Definition| is_import(&source.text[member.range.clone()]);
    let has_package =
        own.iter().any(|member| fix.text[member.range.clone()].starts_with("package "));
    let words: HashSet<&str> = words(fix.text).collect();
    // A whole file may drop the imports that it no longer uses. A C header or a wildcard does not
    // list its names, so it always counts as used.
    let unused = |member: &&Definition| {
        let text = &source.text[member.range.clone()];
        let needed = grammar == Grammar::C || text.contains('*');
        let names =
            text.rsplit_once('.').filter(|_| grammar == Grammar::Java).map_or(text, |s| s.1);
        is_import(member) && !needed && !self::words(names).any(|word| words.contains(word))
    };
    // In Python, a function's first lines also parse as a whole function. If only those are
    // quoted, and the fix does not end as the function does, it is meant for those lines alone.
    let last_line =
        |code: &Code<'_>, end: usize| code.bare(code.line_start(end)..end).collect::<Vec<_>>();
    let opening = quoted.is_some_and(|quoted| {
        quoted.end < first.end && source.text[quoted.clone()].contains(header(source, &first))
    });
    if opening
        && restated.len() == 1
        && source.is_python()
        && own.len() == 1
        && last_line(source, first.end) != last_line(fix, own[0].range.end)
    {
        return None;
    }
    if scope == tree.root_node() && (has_package || left.iter().all(unused)) {
        return Some(Restatement::File);
    }
    let others = restated.iter().filter(|member| member.range != first && !is_import(member));
    let dropped = others.map(|member| with_space_before(source, &member.range)).collect();
    Some(Restatement::Parts { replaced: keep_decorators(source, first, fix, &own), dropped })
}

/// A quick test for whether the fix could define anything, which saves parsing most fixes.
fn may_define(grammar: Grammar, fix: &Code<'_>) -> bool {
    const STATEMENTS: [&str; 8] = ["if", "else", "for", "while", "try", "catch", "finally", "new"];
    if grammar == Grammar::Python {
        return fix.text.contains("def ") || fix.text.contains("class ");
    }
    let mut heads = fix.code_lines().filter(|line| fix.mask[line.clone()].contains(&b'{'));
    heads.any(|line| !words(&fix.text[line]).next().is_some_and(|w| STATEMENTS.contains(&w)))
}

fn members(scope: Node<'_>, code: &Code<'_>) -> Vec<Definition> {
    let member = |node: Node<'_>| {
        let text = &code.text[node.byte_range()];
        let (name, defines) = name(node);
        let key = match name {
            Some(name) => &code.text[name.byte_range()],
            None if is_import(text) => text,
            None => text.split(['=', ',', '\n']).next().unwrap_or(text),
        };
        let key = key.split_whitespace().collect();
        Definition { range: code.trim(node.byte_range()), key, defines: defines && name.is_some() }
    };
    let mut cursor = scope.walk();
    let children = scope.named_children(&mut cursor).map(member);
    children.filter(|member| !member.range.is_empty()).collect()
}

/// The name that a node declares, and whether it is that of a function or class.
fn name(mut node: Node<'_>) -> (Option<Node<'_>>, bool) {
    let mut defines = false;
    loop {
        defines |= node.child_by_field_name("body").is_some();
        if node.kind().ends_with("identifier") {
            return (Some(node), defines);
        }
        let inner = ["definition", "declaration", "declarator", "name"]
            .into_iter()
            .find_map(|field| node.child_by_field_name(field))
            .or_else(|| node.named_child(0).filter(|child| child.kind() == "variable_declarator"));
        let is_statement = node.kind().ends_with("_statement") && node.kind() != "export_statement";
        match inner.filter(|_| !is_statement) {
            Some(inner) => node = inner,
            None => return (None, false),
        }
        defines |= node.child_by_field_name("value").is_some_and(|v| v.kind().contains("function"));
    }
}

/// A definition's first line that is no decorator or annotation.
fn header<'a>(code: &Code<'a>, range: &Range<usize>) -> &'a str {
    let mut lines = code.text[range.clone()].lines().map(str::trim);
    lines.find(|line| !line.starts_with('@')).unwrap_or_default()
}

/// The range to replace. If the fix has no decorators, the source's are left out of it, and stay.
fn keep_decorators(
    source: &Code<'_>,
    range: Range<usize>,
    fix: &Code<'_>,
    own: &[Definition],
) -> Range<usize> {
    let mut code = own.iter().map(|m| &fix.text[m.range.clone()]).filter(|text| !is_import(text));
    let plain = code.next().is_some_and(|text| !text.starts_with('@')) && code.next().is_none();
    let text = &source.text[range.clone()];
    let skip = text.find(header(source, &range)).filter(|_| plain);
    range.start + skip.unwrap_or(0)..range.end
}

fn with_space_before(source: &Code<'_>, range: &Range<usize>) -> Range<usize> {
    source.text[..range.start].trim_end().len()..range.end
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| !["", "import", "from", "as"].contains(word))
}
