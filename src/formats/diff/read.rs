//! Finding the diffs in a text: a patch file, a mail from `git format-patch`, or a model's reply.
//!
//! Models miscount, so the numbers in a hunk's header are only trusted where they add up.

use regex::bytes::Captures;
use regex::regex;

use super::{FileDiff, Hunk, Kind};

/// Every file's diff, in order. Text around and between them is passed over.
pub(crate) fn read(text: &str) -> Vec<FileDiff> {
    let lines: Vec<&str> = text.lines().collect();
    let (mut rest, mut files) = (&lines[..], Vec::<FileDiff>::new());
    // Whether the lines since the last `diff --git` have all been headers of that file.
    let mut is_in_header = false;
    while let [line, after @ ..] = rest {
        let mut used = 1;
        if let Some(names) = line.strip_prefix("diff --git ") {
            let (old, new) = git_names(names);
            files.push(FileDiff { old, new, ..FileDiff::default() });
            is_in_header = true;
        } else if let Some((old, new)) = names_at(rest) {
            let is_same =
                |file: &&mut FileDiff| is_in_header && (file.old == old || file.new == new);
            match files.last_mut().filter(is_same) {
                Some(file) => (file.old, file.new) = (old, new),
                None => files.push(FileDiff { old, new, ..FileDiff::default() }),
            }
            (used, is_in_header) = (2, false);
        } else if let Some(file) = files.last_mut().filter(|_| line.starts_with("@@")) {
            let (hunk, length) = hunk(line, after);
            file.hunks.push(hunk);
            (used, is_in_header) = (1 + length, false);
        } else if let Some(file) = files.last_mut().filter(|_| is_in_header) {
            take_header(file, line);
        }
        rest = &rest[used..];
    }
    files
}

/// One of git's extended header lines.
fn take_header(file: &mut FileDiff, line: &str) {
    let name = |name: &str| Some(unquoted(name));
    match line.splitn(3, ' ').collect::<Vec<_>>()[..] {
        ["new", "file", _] => file.old = None,
        ["deleted", "file", _] => file.new = None,
        ["rename", "from", old] => (file.old, file.kind) = (name(old), Kind::Rename),
        ["copy", "from", old] => (file.old, file.kind) = (name(old), Kind::Copy),
        ["rename" | "copy", "to", new] => file.new = name(new),
        ["Binary", "files", _] | ["GIT", "binary", _] => file.kind = Kind::Binary,
        _ => {}
    }
    if line.ends_with(" 120000") || line.ends_with(" 160000") {
        file.kind = Kind::Link;
    }
}

/// The paths of `--- old` and `+++ new`, if the lines start with those.
fn names_at(lines: &[&str]) -> Option<(Option<String>, Option<String>)> {
    let [old, new, ..] = lines else { return None };
    let name = |text: &str| {
        // `diff -N` marks an absent file by the date of the Unix epoch.
        let (name, date) = text.split_once('\t').unwrap_or((text, ""));
        let is_absent = name.trim() == "/dev/null" || date.starts_with("1970-01-01 00:00:00");
        (!is_absent).then(|| unquoted(name.trim()))
    };
    Some(without_sides(name(old.strip_prefix("--- ")?), name(new.strip_prefix("+++ ")?)))
}

/// The two names after `diff --git`. They may hold spaces, but are alike unless the file is renamed,
/// and then other lines give them.
fn git_names(names: &str) -> (Option<String>, Option<String>) {
    let halves = names.split_at_checked(names.len() / 2).filter(|(_, new)| new.starts_with(' '));
    let (old, new) = halves.or_else(|| names.split_once(' ')).unwrap_or((names, names));
    without_sides(Some(unquoted(old)), Some(unquoted(new.trim_start())))
}

/// Takes off `a/` and `b/`, but not where they may be real folders, as in `--- a/x` with `+++ a/x`.
fn without_sides(old: Option<String>, new: Option<String>) -> (Option<String>, Option<String>) {
    let has = |name: &Option<String>, side| name.as_ref().is_none_or(|name| name.starts_with(side));
    let skip = if has(&old, "a/") && has(&new, "b/") { 2 } else { 0 };
    (old.map(|name| name[skip..].to_owned()), new.map(|name| name[skip..].to_owned()))
}

/// A name that git may have put in C's quotes, with octal escapes for its bytes.
fn unquoted(name: &str) -> String {
    let escape = regex::bytes::regex!(r"\\([0-3][0-7]{2}|.)");
    let Some(inside) = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) else {
        return name.to_owned();
    };
    let unescape = |escape: &Captures<'_>| match &escape[1] {
        [a, b, c] if a.is_ascii_digit() => vec![(a - b'0') * 64 + (b - b'0') * 8 + (c - b'0')],
        b"n" => vec![b'\n'],
        b"t" => vec![b'\t'],
        other => other.to_vec(),
    };
    crate::disk::files::decode(&escape.replace_all(inside.as_bytes(), unescape))
}

/// The hunk under a header, and how many of the lines belong to it.
fn hunk(header: &str, lines: &[&str]) -> (Hunk, usize) {
    let found = regex!(r"^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@").captures(header);
    let numbers = found.and_then(|found| {
        let number = |at| found.get(at).map_or(Some(1_usize), |it| it.as_str().parse().ok());
        Some((number(1)?, number(2)?, number(3)?))
    });
    // Editors and models drop the space that marks an empty line of context.
    let is_marked = |line: &&&str| line.is_empty() || line.starts_with([' ', '-', '+', '\\']);
    let marked = lines.iter().take_while(is_marked).count();
    let length =
        numbers.and_then(|(_, old, new)| counted(lines, marked, old, new)).unwrap_or_else(|| {
            let end = (0..marked).find(|at| names_at(&lines[*at..]).is_some()).unwrap_or(marked);
            lines[..end].iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1)
        });

    // An empty range is named by the line before it.
    let start = numbers.map(|(line, old, _)| line.saturating_sub(usize::from(old > 0)));
    let mut hunk = Hunk { start, lines: Vec::new() };
    for line in &lines[..length] {
        let (mark, text) = (line.bytes().next().unwrap_or(b' '), line.get(1..).unwrap_or_default());
        match mark {
            b'\\' => _ = hunk.lines.last_mut().map(|(_, last)| last.pop()),
            _ => hunk.lines.push((mark, format!("{text}\n"))),
        }
    }
    (hunk, length)
}

/// The length of a hunk by its header's counts, if they fit and leave no change of it out. The first
/// `marked` lines look like a hunk's.
fn counted(lines: &[&str], marked: usize, mut old: usize, mut new: usize) -> Option<usize> {
    let mut length = 0;
    while old > 0 || new > 0 || lines.get(length).is_some_and(|line| line.starts_with('\\')) {
        let line = lines[..marked].get(length)?;
        old = old.checked_sub(usize::from(!line.starts_with(['+', '\\'])))?;
        new = new.checked_sub(usize::from(!line.starts_with(['-', '\\'])))?;
        length += 1;
    }
    let next_change = (length..marked).find(|at| lines[*at].starts_with(['-', '+']));
    // A mail's signature follows a line of two dashes.
    let is_other = |at: usize| lines[at].trim_end() == "--" || names_at(&lines[at..]).is_some();
    next_change.is_none_or(is_other).then_some(length)
}
