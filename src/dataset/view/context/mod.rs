//! Gathers the helper code and settings that a case uses, and what those use in turn.
//!
//! References are followed by name, without types, so a member that only shares its name with one
//! that is used may be shown too.

mod files;
mod outline;
mod settings;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

pub(super) use self::files::HelperFiles;
use self::files::Reference;
use self::outline::{Member, Outline};
use super::pattern;
use crate::code::syntax::Grammar;
use crate::error::Result;

/// The most source files that are followed from one case.
pub(super) const MAX_HELPERS: usize = 12;

/// A Java or Python import.
static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^[ \t]*(?:from [^ \n]+ +import +\([^)]*\)|(?:from [^ \n]+ +)?import [^;\n]*)")
});

/// A helper file, and how much of it is used so far.
struct Helper<'a> {
    reference: Reference<'a>,
    outline: &'a Outline,
    shown: Vec<bool>,
    /// The words in the members that are shown.
    words: HashSet<&'a str>,
}

struct Search<'a> {
    files: &'a HelperFiles,
    grammar: Grammar,
    case_file: &'a str,
    helpers: Vec<Helper<'a>>,
    /// Names that are reached from another file: after a dot, or through an import.
    reached: HashSet<&'a str>,
    /// Names used on the result of a call, as in `f().name`. They reach no static member.
    chained: HashSet<&'a str>,
    /// The case and the members that are shown.
    code: String,
    cut: bool,
}

/// The context for the `code` of a `file`, and whether [`MAX_HELPERS`] cut it short.
pub(super) fn gather(
    files: &HelperFiles,
    file: &str,
    code: &str,
    grammar: Grammar,
) -> Result<(String, bool)> {
    if !matches!(grammar, Grammar::Java | Grammar::Python) {
        return Ok(Default::default());
    }
    let mut search = Search {
        files,
        grammar,
        case_file: file,
        helpers: Vec::new(),
        reached: HashSet::new(),
        chained: HashSet::new(),
        code: String::new(),
        cut: false,
    };
    search.follow(file, code, &imports(code))?;
    let settings = loop {
        while let Some((helper, member)) = search.next_used() {
            search.show(helper, member)?;
        }
        let settings = search.settings()?;
        if search.next_used().is_none() {
            break settings;
        }
    };

    let used = search.helpers.iter().filter(|helper| helper.shown.contains(&true));
    let code = used.map(|Helper { reference, outline, shown, .. }| {
        format!("--- {} (the parts used) ---\n{}", reference.name, outline.render(shown))
    });
    Ok((code.chain(settings).join("\n"), search.cut))
}

impl<'a> Search<'a> {
    /// Notes the names and helper files that a piece of `file` refers to.
    fn follow(&mut self, file: &str, code: &'a str, imports: &[&'a str]) -> Result<()> {
        let body: Vec<&str> = IMPORT.split(code).collect();
        let used: HashSet<&str> = body.iter().flat_map(|part| words(part)).collect();
        for part in &body {
            for (dot, _) in part.match_indices('.') {
                let is_chained = part[..dot].trim_end().ends_with(')');
                let names = if is_chained { &mut self.chained } else { &mut self.reached };
                names.extend(part[dot + 1..].split(is_not_word).next());
            }
        }
        for import in imports {
            if import.ends_with('*') && (import.starts_with("from") || import.contains(" static "))
            {
                self.reached.extend(&used);
            }
            let renames = import.contains(" as ");
            self.reached.extend(words(import).filter(|name| renames || used.contains(name)));
        }

        let references = match self.grammar {
            Grammar::Java => self.files.classes(file, code, imports),
            _ => self.files.modules(file, imports),
        };
        for reference in references {
            let is_known =
                self.helpers.iter().any(|helper| helper.reference.path == reference.path);
            if is_known || reference.path == self.case_file {
                continue;
            }
            if self.helpers.len() == MAX_HELPERS {
                self.cut = true;
                break;
            }
            let outline = self.files.outline(reference.path, self.grammar)?;
            let shown = vec![false; outline.members.len()];
            self.helpers.push(Helper { reference, outline, shown, words: HashSet::new() });
        }
        self.code.extend([code, "\n"]);
        Ok(())
    }

    /// A section for each settings file that the code so far uses.
    fn settings(&mut self) -> Result<Vec<String>> {
        let mut sections = Vec::new();
        for name in settings::files_named(&self.code) {
            let Some(text) = self.files.settings(self.case_file, name)? else { continue };
            let (lines, values) = settings::used(name, text, &self.code);
            // A setting may name the class to load.
            self.reached.extend(values.into_iter().flat_map(words));
            if !lines.is_empty() {
                sections.push(format!("--- {name} ---\n{lines}"));
            }
        }
        Ok(sections)
    }

    /// The first member that is used and not yet shown.
    fn next_used(&self) -> Option<(usize, usize)> {
        self.helpers.iter().enumerate().find_map(|(at, helper)| {
            let members = &helper.outline.members;
            let is_used = |member: &Member| {
                let is_reached = |name: &str| {
                    self.reached.contains(name)
                        || (!member.is_static && self.chained.contains(name))
                };
                let is_named = member.names.iter().any(|name| {
                    helper.words.contains(name.as_str()) || (!member.private && is_reached(name))
                });
                member.class.is_none_or(|class| helper.shown[class])
                    && (member.always || (is_named && !self.is_other_overload(member, members)))
            };
            Some((at, (0..members.len()).find(|&i| !helper.shown[i] && is_used(&members[i]))?))
        })
    }

    /// Whether a method is an overload that the case cannot be calling: it takes one of the
    /// dataset's classes that the code so far never names, and another overload does not.
    fn is_other_overload(&self, member: &Member, members: &[Member]) -> bool {
        let is_out_of_reach = |member: &Member| {
            let mut types = words(&member.parameters);
            types.any(|word| self.files.has_class(word) && !self.code.contains(word))
        };
        is_out_of_reach(member)
            && members.iter().any(|other| other.names == member.names && !is_out_of_reach(other))
    }

    fn show(&mut self, helper: usize, member: usize) -> Result<()> {
        let helper = &mut self.helpers[helper];
        let (path, outline) = (helper.reference.path, helper.outline);
        helper.shown[member] = true;
        let member = &outline.members[member];
        helper.words.extend(member.uses.iter().map(String::as_str));
        // A Python import is a member itself, and is followed only once it is used.
        let java_imports = outline.imports.iter().map(String::as_str);
        let imports: Vec<&str> = java_imports.chain(imports(&member.text)).collect();
        if self.grammar == Grammar::Python {
            self.reached.extend(imports.iter().flat_map(|import| words(import)));
        }
        self.follow(path, &member.text, &imports)
    }
}

fn imports(code: &str) -> Vec<&str> {
    IMPORT.find_iter(code).map(|import| import.as_str().trim()).collect()
}

fn is_not_word(c: char) -> bool {
    c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_'
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_not_word).filter(|word| !word.is_empty())
}
