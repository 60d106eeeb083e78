//! The files that give a project's flaws away: withholding them, or warning of them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;

use super::reader::Reader;
use super::{View, pattern};
use crate::case::cwe::{Cwe, Weaknesses};
use crate::case::{Case, Tree, language_of};
use crate::text::{count, one_line};

/// How the names of a README, a changelog and their like begin.
const NOTICES: [&str; 8] =
    ["readme", "changelog", "changes", "history", "news", "release", "security", "solution"];

/// Whether the `stripped` view withholds a file: it is prose, or a worked solution. Any page of
/// the docs may describe a flaw, so prose is known by its form. This reaches keys, and is frozen.
pub(crate) fn is_document(path: &str) -> bool {
    static DOCUMENTS: LazyLock<Regex> = LazyLock::new(|| {
        let names = "readme|change[-_]?log|changes|history|news|release[-_]?notes|releases?|\
                     security|solutions?|answers|write-?ups?|walkthroughs?|vulnerabilit(?:y|ies)|\
                     vulns|advisor(?:y|ies)|cve|exploits?";
        let forms = [
            r"\.(?i:md|mdx|markdown|rst|adoc|asciidoc|rdoc|textile)$".to_owned(),
            format!(r"(?:^|/)(?i:(?:{names})(?:[-_. ][^/]*|/.*)?\.txt)$"),
            // With no ending, a name in lower case may be a script's, as `bin/release` is.
            format!(r"(?:^|/)(?:{}|(?i:readme|changelog))(?:[-_][^/.]*)?$", names.to_uppercase()),
            r"(?:^|/)(?i:(?:readme|changelog)\.html?$|changelog\.d/|newsfragments/)".to_owned(),
            r"^(?:docs?/)?(?i:solutions?|write-?ups?|walkthroughs?|exploits?)(?:/|\.\w+$)"
                .to_owned(),
        ];
        pattern(&forms.join("|"))
    });
    DOCUMENTS.is_match(path)
}

/// Whether a file is a README, a changelog or the like.
fn is_notice(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
    let is_prose = |ending| ["md", "markdown", "rst", "txt", "adoc"].contains(&ending);
    NOTICES.iter().any(|notice| name.starts_with(notice))
        && name.rsplit_once('.').is_none_or(|(_, ending)| is_prose(ending))
}

/// Warnings about the cases' projects, as far as their files have been read.
pub(crate) fn giveaways(cases: &[Case], view: View, weaknesses: &Weaknesses) -> Vec<String> {
    let mut projects: BTreeMap<&str, (&Tree, Vec<Cwe>)> = BTreeMap::new();
    for case in cases {
        if let Some((id, tree)) = case.subject().project_id().zip(case.subject().tree()) {
            let (_, flaws) = projects.entry(id).or_insert((tree, Vec::new()));
            flaws.extend(case.cwes.iter().filter(|_| case.vulnerable));
        }
    }
    let mut warnings = Vec::new();
    let mut warn = |found: Vec<(&str, String)>, problem: &str, advice: &str| {
        if let Some((id, place)) = found.first() {
            let (projects, first) = (count(found.len(), "project"), format!("{id} ({place})"));
            let first = one_line(&first);
            warnings.push(format!("{problem} in {projects}, such as {first}; {advice}"));
        }
    };
    let naming = projects
        .par_iter()
        .filter_map(|(id, (tree, flaws))| Some((*id, names_flaw(tree, flaws, weaknesses)?)));
    warn(
        naming.collect(),
        "a README or changelog names a labelled flaw",
        "list it under `dataset.hide`, so that a model must read the code",
    );
    if view == View::Blind {
        let is_unread = |path: &&str| {
            language_of(path).is_some_and(|it| Reader::of_language(view, it).is_none())
        };
        let unread = projects.iter().filter_map(|(id, (tree, _))| {
            Some((*id, tree.files().map(|(path, _)| path).find(is_unread)?.to_owned()))
        });
        let advice = "`view: stripped` reads them";
        warn(unread.collect(), "`view: blind` left some sources as they are", advice);
    }
    warnings
}

/// The first line of a notice that names one of the weaknesses, as `path:line`.
fn names_flaw(tree: &Tree, flaws: &[Cwe], weaknesses: &Weaknesses) -> Option<String> {
    // A line that is only a number or a category, such as "hash", is no mention.
    let names = |line: &str| {
        line.trim().contains([' ', '-'])
            && (weaknesses.meant_by(line).iter())
                .any(|named| flaws.iter().any(|flaw| weaknesses.are_close(*flaw, *named)))
    };
    let mut notices = tree.files().filter(|(path, _)| !flaws.is_empty() && is_notice(path));
    notices.find_map(|(path, text)| Some(format!("{path}:{}", text.lines().position(names)? + 1)))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::case::{Example, Project};

    fn warnings(files: &[(&str, &str)], view: View) -> Vec<String> {
        let tree = Tree::from_iter(files.iter().copied()).into();
        let project = Some(Arc::new(Project { id: "shop".into(), tree, ..Project::default() }));
        let case =
            Example { vulnerable: true, cwes: vec![Cwe(89)], project, ..Example::default() }.case();
        giveaways(&[case], view, &Weaknesses::load(None).unwrap())
    }

    #[test]
    fn only_a_notice_that_names_a_labelled_flaw_is_warned_of() {
        let quiet = [("README.md", "Uses SQL.\n89\nFixed an XSS."), ("news.py", "# SQL injection")];
        assert_eq!(warnings(&quiet, View::Blind), [""; 0]);
        for text in ["Shop\n- Has an SQL injection in search.", "\nCWE-89"] {
            let found = warnings(&[("docs/CHANGELOG", text)], View::Raw);
            assert!(found[0].contains("1 project, such as shop (docs/CHANGELOG:2);"), "{found:?}");
        }
    }

    #[test]
    fn prose_and_solutions_are_documents_and_code_is_not() {
        let documents =
            "docs/sqli.MD NEWS a/ChangeLog release-notes-2.txt solutions/1.py exploit.py";
        documents.split(' ').for_each(|path| assert!(is_document(path), "{path}"));
        let code = "requirements.txt bin/release security.py app/solutions/views.py news.html";
        code.split(' ').for_each(|path| assert!(!is_document(path), "{path}"));
    }

    #[test]
    fn blind_names_a_source_that_it_cannot_read() {
        let files = [("a.go", ""), ("b.rb", "")];
        assert_eq!(warnings(&files, View::Raw), [""; 0]);
        assert!(warnings(&files, View::Blind)[0].contains("shop (b.rb)"));
    }
}
