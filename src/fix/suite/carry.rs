//! Carrying a fix back from the text that its author saw to the real files.
//!
//! The real files have comments that a view took out, and may have other line ends or another
//! encoding. A project's tests may depend on any of these, as doctests do.

use std::collections::{BTreeMap, HashMap, HashSet};

use regex::{Captures, regex};
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices};

use super::Suite;
use crate::disk::files;
use crate::error::Result;
use crate::fix::Submission;
use crate::fix::code::Code;

/// The new bytes of each real file that a fix changes, or `None` if it deletes the file.
pub(super) type RealPatch = BTreeMap<String, Option<Vec<u8>>>;

pub(super) fn back(fix: &Submission<'_>, suite: &Suite) -> Result<RealPatch> {
    let carry = |(path, new): (&String, &Option<String>)| {
        let (Some(seen), Some(new)) = (fix.sources().text(path), new) else {
            return Ok((path.clone(), new.clone().map(String::into_bytes)));
        };
        if let Some(real) = &suite.source {
            let [real, seen] = [real, &*seen].map(|text| fix.sources().code(path, text));
            return Ok((suite.file.clone(), Some(with_real_names(&real, &seen, new).into_bytes())));
        }
        let real = suite.flawed.read(path)?.unwrap_or_default();
        Ok((path.clone(), Some(by_lines(&real, &seen, new))))
    };
    fix.files.iter().map(carry).collect()
}

/// For a project's file, whose every line keeps its number in any view. A line that the fix leaves
/// alone is the real one.
pub(super) fn by_lines(real: &[u8], seen: &str, new: &str) -> Vec<u8> {
    let real: Vec<&[u8]> = real.split_inclusive(|byte| *byte == b'\n').collect();
    let [seen, new_lines] = [seen, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    // A comment on a last line that has no line feed leaves nothing behind.
    if !(seen.len()..=seen.len() + 1).contains(&real.len()) {
        return new.into();
    }
    let ops = capture_diff_slices(Algorithm::Myers, &seen, &new_lines);
    let ops: Vec<_> = ops.iter().map(DiffOp::as_tag_tuple).collect();

    // Half a comment would not compile. So where the fix reaches into a run of lines that the view
    // altered or that are blank, all of that run is taken as it was seen.
    let is_altered = |at: usize| {
        seen.get(at).is_some_and(|line| {
            line.trim().is_empty() || files::decode(real[at]).trim_end() != line.trim_end()
        })
    };
    let mut as_seen = vec![false; seen.len()];
    for (_, old, _) in ops.iter().filter(|(tag, ..)| *tag != DiffTag::Equal) {
        let is_inside = old.start > 0 && is_altered(old.start - 1);
        let reached =
            if old.is_empty() && is_inside { old.start..old.start + 1 } else { old.clone() };
        for at in reached {
            if is_altered(at) && !as_seen[at] {
                let before = (0..at).rev().take_while(|at| is_altered(*at));
                let after = (at..).take_while(|at| is_altered(*at));
                before.chain(after).for_each(|at| as_seen[at] = true);
            }
        }
    }

    let line_end =
        if real.first().is_some_and(|line| line.ends_with(b"\r\n")) { "\r\n" } else { "\n" };
    let mut bytes = Vec::new();
    for (tag, old, added) in ops {
        for (offset, line) in new_lines[added].iter().enumerate() {
            match tag == DiffTag::Equal && !as_seen[old.start + offset] {
                true => bytes.extend(real[old.start + offset]),
                false => bytes.extend(line.replace('\n', line_end).bytes()),
            }
        }
    }
    bytes
}

/// For a single file, which is only built. Its comments do not matter, but a view may have renamed
/// its class or package, and the files around it know the real names.
pub(super) fn with_real_names(real: &Code<'_>, seen: &Code<'_>, new: &str) -> String {
    let masks = [real, seen].map(|code| files::decode(&code.mask));
    let word = regex!(r"\w+");
    let [real, seen] =
        masks.each_ref().map(|mask| Vec::from_iter(word.find_iter(mask).map(|it| it.as_str())));
    let is_real: HashSet<&str> = real.iter().copied().collect();
    let mut names = HashMap::new();
    for change in capture_diff_slices(Algorithm::Myers, &real, &seen) {
        let (tag, old, new) = change.as_tag_tuple();
        if tag == DiffTag::Replace && old.len() == new.len() {
            let pairs = seen[new].iter().zip(&real[old]);
            for (made_up, name) in pairs.filter(|(word, _)| !is_real.contains(*word)) {
                names.entry(*made_up).or_insert(*name);
            }
        }
    }
    let real_name = |it: &Captures<'_>| names.get(&it[0]).copied().unwrap_or(&it[0]).to_owned();
    word.replace_all(new, real_name).into_owned()
}
