//! `list_files`, `read_file` and `search`. They look only at a [`Tree`], never at the disk, so a
//! call cannot leave the project and gives the same result on every machine.

use std::sync::LazyLock;

use rayon::prelude::*;
use regex::bytes::{Regex, RegexBuilder};
use serde_json::{Value, json};

use super::arguments::Arguments;
use crate::case::{Place, Tree, plain_path};
use crate::provider::chat::{Call, Schema};

/// The limits on one result.
const MOST_BYTES: usize = 40_000;
const MOST_ENTRIES: usize = 500;
const MOST_LINES: usize = 1000;
const MOST_MATCHES: usize = 100;
/// The most bytes that are shown of one line, when it is read and when it is a match.
const READ_WIDTH: usize = 2000;
const MATCH_WIDTH: usize = 300;

pub(super) static SCHEMAS: LazyLock<[Schema; 3]> = LazyLock::new(|| {
    let string = |about: &str| json!({"type": "string", "description": about});
    let integer = |about: &str| json!({"type": "integer", "description": about});
    let offset = integer("How many entries to skip, to go on after a result that was cut");
    let function = |name: &str, description: &str, properties: Value, required: &[&str]| Schema {
        name: name.to_owned(),
        description: description.to_owned(),
        parameters: json!({"type": "object", "properties": properties, "required": required}),
    };
    [
        function(
            "list_files",
            "List the project's files with their sizes, at any depth.",
            json!({"path": string("A folder; by default the whole project"), "offset": offset}),
            &[],
        ),
        function(
            "read_file",
            "Read a file, or some of its lines. Each line starts with its number.",
            json!({
                "path": string("The file's path in the project"),
                "start_line": integer("The first line to read, counted from 1"),
                "end_line": integer("The last line to read"),
            }),
            &["path"],
        ),
        function(
            "search",
            "Find the lines that match a regular expression. Each is given as path:line: text.",
            json!({
                "pattern": string(
                    "A regular expression without look-around or back-references; \
                     start it with (?i) to ignore case"
                ),
                "path": string("A file or folder; by default the whole project"),
                "offset": offset,
            }),
            &["pattern"],
        ),
    ]
});

/// What a function found, and the lines of code that this shows.
pub(super) struct Excerpt {
    pub text: String,
    pub places: Vec<Place>,
}

/// The error is for the model to read.
pub(super) fn run(tree: &Tree, call: &Call) -> Result<Excerpt, String> {
    let function = match call.name.as_str() {
        "list_files" => list_files,
        "read_file" => read_file,
        "search" => search,
        _ => return Err("no such function. There are list_files, read_file and search.".to_owned()),
    };
    function(tree, &Arguments::parse(&call.arguments)?)
}

fn list_files(tree: &Tree, arguments: &Arguments) -> Result<Excerpt, String> {
    let folder = resolve(tree, arguments.text("path")?.unwrap_or_default());
    let offset = arguments.number("offset")?.unwrap_or(0);
    let files = files_under(tree, &folder)?;
    // A page of a large project's paths would show only its first corner, so folders are summed.
    let inside = folder.len() + usize::from(!folder.is_empty());
    let subfolder = |path: &str| {
        let slash = path.get(inside..)?.find('/').filter(|_| files.len() > MOST_ENTRIES)?;
        Some(inside + slash + 1)
    };
    let together = |(a, _): &(&str, &str), (b, _): &(&str, &str)| {
        subfolder(a).is_some_and(|end| b.starts_with(&a[..end]))
    };
    let groups: Vec<_> = files.chunk_by(together).collect();
    let entries = groups.iter().skip(offset).map(|group| match (group[0], subfolder(group[0].0)) {
        ((path, _), Some(end)) => format!("{} (folder, files: {})", &path[..end], group.len()),
        ((path, text), None) => format!("{path} ({} bytes)", text.len()),
    });
    let mut page = fill_page(entries, MOST_ENTRIES);
    let (next, total) = (offset + page.len(), groups.len());
    if page.is_empty() {
        page.push("No files.".to_owned());
    } else if next < total {
        page.push(format!("[Cut after entry {next} of {total}. For more, set offset to {next}.]"));
    }
    if groups.iter().any(|group| subfolder(group[0].0).is_some()) {
        page.push(
            "[Cut: too many files to list. To see into a folder, set path to it.]".to_owned(),
        );
    }
    Ok(Excerpt { text: page.join("\n"), places: Vec::new() })
}

fn read_file(tree: &Tree, arguments: &Arguments) -> Result<Excerpt, String> {
    let path = resolve(tree, arguments.required_text("path")?);
    let Some(text) = tree.text(&path) else {
        files_under(tree, &path)?;
        return Err("that is a folder. Use list_files to see into it.".to_owned());
    };
    let total = text.lines().count();
    let first = arguments.number("start_line")?.unwrap_or(1);
    let wanted = arguments.number("end_line")?.map_or(total, |last| last.min(total));
    if total == 0 {
        return Ok(Excerpt { text: "The file is empty.".to_owned(), places: Vec::new() });
    } else if first > total {
        return Err(format!("`start_line` is past the file's last line, which is {total}."));
    } else if first > wanted {
        return Err("`end_line` is before `start_line`.".to_owned());
    }
    let lines = text.lines().zip(1..).take(wanted).skip(first - 1);
    let lines = lines.map(|(line, number): (_, usize)| match part(line, 0, READ_WIDTH) {
        start if start.len() == line.len() => format!("{number}: {line}"),
        start => format!("{number}: {start} [Line cut. Use search to see other parts of it.]"),
    });
    let mut page = fill_page(lines, MOST_LINES);
    let last = first + page.len() - 1;
    if last < wanted {
        let next = last + 1;
        page.push(format!(
            "[Cut after line {last} of {total}. For more, set start_line to {next}.]"
        ));
    }
    Ok(Excerpt { text: page.join("\n"), places: vec![place(&path, first, last)] })
}

fn search(tree: &Tree, arguments: &Arguments) -> Result<Excerpt, String> {
    /// How many files are searched at once, before it is asked whether there are matches enough.
    const BATCH: usize = 4096;
    let pattern = arguments.required_text("pattern")?;
    // These match in a line by itself, but not at that line in a whole text.
    let is_anchored = pattern.contains(r"\A") || pattern.contains(r"\z");
    // With Unicode, `\w` and `\b` are many times slower, and match more as Unicode grows.
    let build = |unicode| RegexBuilder::new(pattern).unicode(unicode).multi_line(true).build();
    // A class such as `\p{L}` needs it all the same.
    let pattern = build(!pattern.is_ascii()).or_else(|_| build(true));
    let pattern = pattern.map_err(|_| {
        "`pattern` is not a valid regular expression, or is too large. Put a backslash before a \
         literal ( [ { or *. Look-around and back-references are not supported."
    })?;
    let offset = arguments.number("offset")?.unwrap_or(0);
    let files = files_under(tree, &resolve(tree, arguments.text("path")?.unwrap_or_default()))?;

    // One more than a page, to know whether it is cut.
    let enough = offset.saturating_add(MOST_MATCHES + 1);
    let (mut matches, mut to_skip) = (Vec::new(), offset);
    'files: for batch in files.chunks(BATCH) {
        // Matches before the offset are only counted, since there may be millions of them.
        let counts = batch.par_iter().with_min_len(128).map(|(_, text)| {
            // Most files have no match, and one pass over a whole text is the quickest way to know.
            let may_match = is_anchored || pattern.is_match(text.as_bytes());
            if may_match { matching_lines(text, &pattern).take(enough).count() } else { 0 }
        });
        for (&(path, text), count) in batch.iter().zip(counts.collect::<Vec<_>>()) {
            if count > to_skip {
                let room = MOST_MATCHES + 1 - matches.len();
                let lines = matching_lines(text, &pattern).skip(to_skip).take(room);
                matches.extend(lines.map(|(line, number)| (path, number, line)));
            }
            to_skip = to_skip.saturating_sub(count);
            if matches.len() > MOST_MATCHES {
                break 'files;
            }
        }
    }
    let entries = (matches.iter())
        .map(|(path, number, line)| format!("{path}:{number}: {}", around_match(line, &pattern)));
    let mut page = fill_page(entries, MOST_MATCHES);
    let places = matches[..page.len()].iter().map(|&(path, line, _)| place(path, line, line));
    if page.is_empty() {
        page.push("No matches.".to_owned());
    } else if page.len() < matches.len() {
        let next = offset + page.len();
        page.push(format!(
            "[Cut after match {next}. For more, set offset to {next}, or narrow the search.]"
        ));
    }
    Ok(Excerpt { text: page.join("\n"), places: places.collect() })
}

/// The lines of a text that match, each with its number.
fn matching_lines<'a>(text: &'a str, pattern: &Regex) -> impl Iterator<Item = (&'a str, usize)> {
    text.lines().zip(1..).filter(|(line, _)| pattern.is_match(line.as_bytes()))
}

/// The path that a model means. One that follows an import may write `routes/../db.js`.
fn resolve(tree: &Tree, written: &str) -> String {
    // Tidying would spoil a real name with a backslash, or a space at its end.
    if tree.text(written).is_some() {
        return written.to_owned();
    }
    let plain = plain_path(written);
    let mut parts = Vec::new();
    for part in plain.split('/') {
        match parts.last() {
            Some(&last) if part == ".." && last != ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// The file with this path, or all those in the folder with it.
fn files_under<'a>(tree: &'a Tree, path: &str) -> Result<Vec<(&'a str, &'a str)>, String> {
    let is_under = |file: &str| {
        file.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let files: Vec<_> =
        tree.files().filter(|(file, _)| path.is_empty() || is_under(file)).collect();
    if files.is_empty() && !path.is_empty() {
        return Err("no such file or folder. Give a path as list_files shows it.".to_owned());
    }
    Ok(files)
}

/// The first entries that fit one result.
fn fill_page(entries: impl Iterator<Item = String>, most: usize) -> Vec<String> {
    let mut bytes = 0;
    let fits = |entry: &String| {
        bytes += entry.len() + 1;
        bytes <= MOST_BYTES
    };
    entries.take(most).take_while(fits).collect()
}

/// A matching line, or of a long one the part around its first match.
fn around_match(line: &str, pattern: &Regex) -> String {
    if line.len() <= MATCH_WIDTH {
        return line.to_owned();
    }
    let found = pattern.find(line.as_bytes());
    let start = found.map_or(0, |found| found.start().saturating_sub(MATCH_WIDTH / 3));
    format!("{} [Line cut around its first match.]", part(line, start, MATCH_WIDTH))
}

/// About `width` bytes of a line from `start` on, in whole characters.
fn part(line: &str, start: usize, width: usize) -> &str {
    &line[line.floor_char_boundary(start)..line.floor_char_boundary(start + width)]
}

fn place(path: &str, first: usize, last: usize) -> Place {
    Place { file: path.to_owned(), lines: Some((first as u32, last as u32)) }
}
