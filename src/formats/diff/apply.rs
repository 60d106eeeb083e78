//! Applying one file's diff to its text.

use super::{FileDiff, Hunk};

/// How many pairs of lines may be compared in search of one file's hunks. It bounds the work.
const MOST_COMPARISONS: usize = 50_000_000;

impl FileDiff {
    /// The new text. Each hunk goes where its old lines are, nearest to the line that it names.
    /// They must all be there, but for space at their ends. The error is the number of the hunk
    /// that has no place, counted from 1.
    pub fn apply(&self, text: &str) -> Result<String, usize> {
        let old: Vec<&str> = text.split_inclusive('\n').collect();
        let (mut placed, mut after_last, mut budget) = (Vec::new(), 0, MOST_COMPARISONS);
        for (hunk, number) in self.hunks.iter().zip(1_usize..) {
            let at =
                hunk.place(&old, hunk.start.unwrap_or(after_last), &mut budget).ok_or(number)?;
            after_last = at + hunk.old_lines().count();
            placed.push((at, number, hunk));
        }
        placed.sort_by_key(|(at, ..)| *at);

        let (mut new, mut done) = (String::new(), 0);
        let mut push = |line: &str| {
            // The file's last line may have no line feed, and needs one if more lines follow.
            new.extend((!new.is_empty() && !new.ends_with('\n')).then_some('\n'));
            new.push_str(line);
        };
        for (mut at, number, hunk) in placed {
            for (mark, line) in &hunk.lines {
                // Two hunks may share context, but no line that one of them changes.
                if *mark != b' ' {
                    old.get(done..at).ok_or(number)?.iter().for_each(|line| push(line));
                    done = at + usize::from(*mark == b'-');
                }
                match mark {
                    b'+' => push(line),
                    _ => at += 1,
                }
            }
        }
        old[done..].iter().for_each(|line| push(line));
        Ok(new)
    }

    /// Whether it changes any line, as opposed to only a name or a mode.
    pub fn has_hunks(&self) -> bool {
        !self.hunks.is_empty()
    }
}

impl Hunk {
    fn old_lines(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().filter(|(mark, _)| *mark != b'+').map(|(_, line)| line.as_str())
    }

    fn place(&self, file: &[&str], near: usize, budget: &mut usize) -> Option<usize> {
        let wanted: Vec<&str> = self.old_lines().map(str::trim_end).collect();
        let last = file.len().checked_sub(wanted.len())?;
        let near = near.min(last);
        let outwards = (0..=last).flat_map(|by| [near.checked_sub(by), Some(near + by + 1)]);
        for at in outwards.flatten().filter(|at| *at <= last) {
            let pairs = wanted.iter().zip(&file[at..]);
            let alike = pairs.take_while(|(wanted, line)| **wanted == line.trim_end()).count();
            *budget = budget.checked_sub(alike + 1)?;
            if alike == wanted.len() {
                return Some(at);
            }
        }
        None
    }
}
