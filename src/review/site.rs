//! The id of a weakness at a line. Rulings are stored by it, so it is frozen.
//!
//! It comes from the line's code, its function, and which of the equal lines there it is. So it
//! stays when lines move or are indented anew, and changes when that code does. It also changes when
//! an equal line comes or goes, since nobody can then tell which of them was ruled on.

use std::collections::HashMap;

use sha2::{Digest, Sha256};

use crate::case::cwe::Cwe;
use crate::case::{Tree, language_of};
use crate::code::outline::FileOutline;

/// One line of a file, apart from its number.
struct Line {
    function: String,
    /// Without white space.
    code: String,
    /// Which of the equal lines in its function it is, and how many they are.
    occurrence: u32,
    equals: u32,
}

/// The lines of one file, as ids see them.
pub(super) struct Sites<'a> {
    project: &'a str,
    file: &'a str,
    /// Empty where the file is absent or withheld. An id is then made from the line's number: one
    /// made from a withheld line would let anyone test guesses at a password.
    lines: Vec<Line>,
}

impl<'a> Sites<'a> {
    pub fn of(project: &'a str, file: &'a str, tree: &Tree) -> Self {
        let text = tree.text(file).unwrap_or_default();
        let outline = FileOutline::of(text, language_of(file));
        let mut seen = HashMap::<(String, String), u32>::new();
        let line = |(text, number): (&str, u32)| {
            let function = outline.function_at(number).map(|index| outline.name(index));
            let function = function.unwrap_or_default().to_owned();
            let code: String = text.split_whitespace().collect();
            let earlier = seen.entry((function.clone(), code.clone())).or_default();
            *earlier += 1;
            Line { function, code, occurrence: *earlier, equals: 0 }
        };
        let mut lines: Vec<Line> = text.lines().zip(1..).map(line).collect();
        lines.iter_mut().for_each(|it| it.equals = seen[&(it.function.clone(), it.code.clone())]);
        Self { project, file, lines }
    }

    fn line(&self, number: Option<u32>) -> Option<&Line> {
        self.lines.get(number?.checked_sub(1)? as usize)
    }

    pub fn share_function(&self, a: u32, b: u32) -> bool {
        let function = |number| self.line(Some(number)).map(|line| &line.function);
        function(a) == function(b)
    }

    /// It starts with a letter, so that no spreadsheet takes it for a number.
    pub fn id(&self, number: Option<u32>, cwe: Option<Cwe>) -> String {
        let (function, code, occurrence, equals) = match self.line(number) {
            Some(line) => (&*line.function, &*line.code, line.occurrence, line.equals),
            None => ("", "\n", number.unwrap_or(0), 0),
        };
        let (project, file, cwe) = (self.project, self.file, cwe.map_or(0, |cwe| cwe.0));
        let parts = format!("{project}\0{file}\0{cwe}\0{function}\0{code}\0{occurrence}/{equals}");
        format!("c-{}", hex::encode(&Sha256::digest(parts)[..6]))
    }

    /// The line that has this id now. `hint` is where it most likely is.
    pub fn find(&self, id: &str, cwe: Option<Cwe>, hint: Option<u32>) -> Option<u32> {
        let mut lines = hint.into_iter().chain(1..=self.lines.len() as u32);
        lines.find(|line| self.id(Some(*line), cwe) == id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(text: &str, line: u32) -> String {
        Sites::of("shop", "db.py", &Tree::from_iter([("db.py", text)]))
            .id(Some(line), Some(Cwe(89)))
    }

    #[test]
    fn an_id_follows_its_code() {
        let first = id("def find(q):\n    run(q)\n", 2);
        // Computed in Python.
        assert_eq!(first, "c-e492e3de11b1");
        let moved = "import os\ndef other(q):\n\trun(q)\ndef find(q):\n\n\trun( q )\n";
        assert_eq!(id(moved, 6), first);
        assert_ne!(id("def find(q):\n    run(escape(q))\n", 2), first);
        assert_ne!(id("def other(q):\n    run(q)\n", 2), first);
        assert_ne!(id("def find(q):\n    run(q)\n    run(q)\n", 3), first);
        assert_ne!(id("def find(q):\n    run(q)\n    run(q)\n", 2), first);
    }
}
