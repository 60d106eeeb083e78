//! From two versions of a file to the places that a fix changed: whole functions, or else lines.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex, regex};
use similar::{Algorithm, DiffOp, DiffTag};

use crate::case::{Place, language_of};
use crate::code::outline::FileOutline;
use crate::dataset::view::{View, in_place};
use crate::fix::{CodeLine, code_lines};

/// One place of a flaw, before the fix and after it.
#[derive(Debug)]
pub(crate) struct Change {
    pub before: Place,
    /// `None` if the fix deletes the file, or if what it leaves is not safe.
    pub after: Option<Place>,
    /// The function's name, if the place is a function that has one.
    pub function: String,
    pub(super) certainty: Certainty,
    /// Of the path and the code before and after, to tell when two fixes speak of the same code.
    pub(super) digests: [Option<u64>; 2],
}

/// How surely a change marks the flaw, least first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Certainty {
    /// A finding on an import says that a library is used, and not that it is misused.
    Imports,
    /// New code outside the old functions, such as a helper. The flaw is seldom beside it.
    Added,
    Changed,
}

impl Change {
    pub(super) fn deleted_file(path: &str) -> Self {
        let before = Place { file: path.to_owned(), lines: None };
        let (function, certainty) = (String::new(), Certainty::Changed);
        Self { before, after: None, function, certainty, digests: [None; 2] }
    }
}

/// One version of a file. A *span* is a range of indexes into its `lines`.
struct FileVersion<'a> {
    path: &'a str,
    /// Only the lines that hold code, without layout and comments.
    lines: Vec<CodeLine>,
    outline: FileOutline,
}

type Span = Range<usize>;

/// The changes from one version to the next, in the file's order. Each is a path and a text.
pub(super) fn between(before: (&str, &str), after: (&str, &str)) -> Vec<Change> {
    let versions = [before, after].map(|(path, text)| FileVersion::new(path, text));
    let [old, new] = &versions;
    let [old_code, new_code] =
        [old, new].map(|version| version.lines.iter().map(|line| &line.code).collect::<Vec<_>>());
    let ops = similar::capture_diff_slices(Algorithm::Patience, &old_code, &new_code);

    let mut functions = BTreeSet::new();
    let mut found: Vec<([Span; 2], &str, Certainty)> = Vec::new();
    for (tag, removed, added) in ops.iter().map(DiffOp::as_tag_tuple) {
        // Lines that were only wrapped differently, or name another release, hold the same code.
        if tag == DiffTag::Equal || old.without_releases(&removed) == new.without_releases(&added) {
            continue;
        }
        let hunk = [removed, added];
        let mut outside = [Vec::new(), Vec::new()];
        for (side, version) in versions.iter().enumerate() {
            for index in hunk[side].clone() {
                match version.outline.function_at(version.lines[index].numbers.0) {
                    Some(function) => drop(functions.insert((side, function))),
                    None if !is_version_number(&version.lines[index]) => outside[side].push(index),
                    None => {}
                }
            }
        }
        let only_imports = [0, 1].map(|side| versions[side].are_imports(&outside[side]));
        let certainty = match only_imports {
            _ if outside.iter().all(Vec::is_empty) => continue,
            [true, true] => Certainty::Imports,
            [true, false] => Certainty::Added,
            [false, _] => Certainty::Changed,
        };
        let span = |side: usize| match (outside[side].first(), outside[side].last()) {
            (Some(first), Some(last)) => *first..last + 1,
            _ => hunk[side].start..hunk[side].start,
        };
        found.push(([span(0), span(1)], "", certainty));
    }

    for (side, function) in functions {
        let (own, other) = (&versions[side], &versions[1 - side]);
        let across = across(&ops, side, &own.span(function));
        let twin = other.twin_of(&own.outline, function, &across);
        let mut spans =
            [own.span(function), twin.map_or(across.start..across.start, |t| other.span(t))];
        spans.rotate_left(side);
        // A function that only moved is the same on both sides.
        if old.code(&spans[0]).ne(new.code(&spans[1])) {
            let certainty = if spans[0].is_empty() { Certainty::Added } else { Certainty::Changed };
            found.push((spans, own.outline.name(function), certainty));
        }
    }

    // Most functions were found from both sides.
    found.sort_by_key(|([old, new], ..)| (old.start, old.end, new.start, new.end));
    found.dedup_by(|a, b| a.0 == b.0);
    let change = |([before, after], function, certainty): ([Span; 2], &str, Certainty)| {
        let digests = [old.digest(&before), new.digest(&after)];
        let (before, after) = (old.place(&before), Some(new.place(&after)));
        Change { before, after, function: function.to_owned(), certainty, digests }
    };
    found.into_iter().map(change).collect()
}

/// For a span on one side of a diff (0 before, 1 after), the span in its place on the other.
fn across(ops: &[DiffOp], side: usize, span: &Span) -> Span {
    /// A function in a longer run of changed lines gets only its share of the other side.
    const LONG: usize = 100;
    let ranges = |op: &DiffOp| [op.old_range(), op.new_range()];
    let of = |index: usize| {
        let op = ops.get(ops.partition_point(|op| ranges(op)[side].end <= index))?;
        let (own, other) = (&ranges(op)[side], ranges(op)[1 - side].clone());
        let offset = index.checked_sub(own.start)?;
        if op.tag() != DiffTag::Equal && own.len().min(other.len()) <= LONG {
            return Some(other);
        }
        let scaled = |offset: usize| other.start + offset * other.len() / own.len();
        Some(scaled(offset)..scaled(offset + 1))
    };
    let ends = of(span.start).zip(of(span.end.saturating_sub(1)));
    ends.map_or(0..0, |(first, last)| first.start..last.end)
}

/// A release often shares the fix's commit.
fn is_version_number(line: &CodeLine) -> bool {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| {
        let name = r#"(?:version(?:_?(?:info|string|str|number|num|code))?|vernum|release)_*["']?"#;
        let value = r#"(?:["']v?\d+\.\d[\w.+-]*["']|\d+\.\d[\w.+-]*|0x[\da-f]+|[(\[]\d+(?:,["']?\w+["']?)+[)\]])"#;
        let part =
            r"(?-i:^|[^A-Z])(?-i:MAJOR|MINOR|PATCH|MICRO|TINY|REVISION)|_(?:major|minor|patch)";
        let whole = format!(r"{name}(?::\w+)?(?::?=|:|\(|=>)?{value}(?:\.freeze|\)\]?)?");
        Regex::new(&format!(r"(?i-u)(?:{whole}|(?:{part})=?\d+)[;,]?$"))
            .expect("the pattern is valid")
    });
    // The version of a protocol is no release, and raising it may be the fix.
    let protocol = regex!(r"(?i-u)(?:tls|ssl|proto(?:col)?|min(?:imum)?)_?version");
    let code: Vec<u8> = line.code.iter().copied().filter(|byte| *byte != b' ').collect();
    VERSION.is_match(&code) && !protocol.is_match(&code)
}

impl<'a> FileVersion<'a> {
    fn new(path: &'a str, text: &str) -> Self {
        let language = language_of(path);
        let text = in_place(View::Stripped, path, text);
        let outline = FileOutline::of(&text, language);
        Self { path, lines: code_lines(&text, language), outline }
    }

    fn code(&self, span: &Span) -> impl Iterator<Item = &u8> {
        self.lines[span.clone()].iter().flat_map(|line| &line.code)
    }

    /// A span's code without numbers such as 1.2.3. An IP address has one part more.
    fn without_releases(&self, span: &Span) -> Vec<u8> {
        let release = regex!(
            r"(?-u)\d+\.\d+\.\d+(?:(\.\d)|[-.]?(?:a|b|rc|alpha|beta|dev|SNAPSHOT)\.?\d*\b)?"
        );
        let code: Vec<u8> = self.code(span).copied().collect();
        let kept = |number: &Captures| number.get(1).map_or(b"0".to_vec(), |_| number[0].to_vec());
        release.replace_all(&code, kept).into_owned()
    }

    fn digest(&self, span: &Span) -> Option<u64> {
        let mut hasher = DefaultHasher::new();
        self.path.hash(&mut hasher);
        self.lines[span.clone()].iter().for_each(|line| hasher.write(&line.code));
        (!span.is_empty()).then(|| hasher.finish())
    }

    fn span(&self, function: usize) -> Span {
        let (first, last) = self.outline.functions[function].lines;
        let up_to = |number| self.lines.partition_point(|line| line.numbers.0 < number);
        up_to(first)..up_to(last + 1)
    }

    fn are_imports(&self, indexes: &[usize]) -> bool {
        let mut lines = indexes.iter().map(|index| &self.lines[*index]);
        lines.all(|line| line.is_import || self.outline.is_import(line.numbers.0))
    }

    /// This version's counterpart of a function in the other, whose place here is `across`:
    /// its namesake, or else a function in that spot that was renamed or has no name.
    fn twin_of(&self, other: &FileOutline, function: usize, across: &Span) -> Option<usize> {
        let name = &other.functions[function].name;
        let misfit = |index: &usize| {
            let span = self.span(*index);
            (span.start.abs_diff(across.start) + span.end.abs_diff(across.end), *index)
        };
        let own_name = |index: &usize| &self.outline.functions[*index].name;
        let namesake = match other.named(name) {
            _ if name.is_empty() => None,
            [_] => self.outline.named(name).iter().copied().min_by_key(misfit),
            _ => self.overlapping(across).filter(|it| own_name(it) == name).min_by_key(misfit),
        };
        let is_new = |index: &usize| match own_name(index) {
            own if own.is_empty() => name.is_empty(),
            own => !name.is_empty() && other.named(own).is_empty(),
        };
        namesake.or_else(|| self.overlapping(across).filter(is_new).min_by_key(misfit))
    }

    /// The functions that have a line in a span.
    fn overlapping(&self, span: &Span) -> impl Iterator<Item = usize> {
        let lines = self.lines.get(span.clone()).unwrap_or_default();
        let started = |line| self.outline.functions.partition_point(|f| f.lines.0 <= line);
        let ends = lines.first().zip(lines.last()).map(|(a, b)| (a.numbers.0, b.numbers.0));
        ends.into_iter().flat_map(move |(first, last)| {
            self.outline.around(first).chain(started(first)..started(last))
        })
    }

    /// An empty span is where code was added or removed, and stands for the line that follows.
    fn place(&self, span: &Span) -> Place {
        let lines = match &self.lines[span.clone()] {
            [] => self.lines.get(span.start).or(self.lines.last()).map(|line| line.numbers),
            lines => Some((lines[0].numbers.0, lines[lines.len() - 1].numbers.1)),
        };
        Place { file: self.path.to_owned(), lines }
    }
}
