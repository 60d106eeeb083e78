//! MITRE's catalogue: which weakness lies below which, and their titles.
//!
//! It serves matching only. What a template renders enters keys, and comes from `weaknesses.yaml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::Cwe;
use super::names::Names;

pub(super) struct CatalogueEntry {
    /// A Base, Variant or Compound weakness: all that lies below it is a form of the same flaw.
    /// Below a Class or Pillar lie different flaws, as hard-coded passwords do below weak randomness.
    pub is_specific: bool,
    parents: Vec<Cwe>,
    pub title: &'static str,
}

pub(super) static CATALOGUE: LazyLock<BTreeMap<Cwe, CatalogueEntry>> = LazyLock::new(|| {
    let entry = |line: &'static str| {
        let mut fields = line.split('\t');
        let cwe = Cwe(fields.next()?.parse().ok()?);
        let is_specific = !matches!(fields.next()?, "Class" | "Pillar");
        let parents = fields.next()?.split(' ').filter_map(|id| id.parse().ok()).map(Cwe).collect();
        Some((cwe, CatalogueEntry { is_specific, parents, title: fields.next()? }))
    };
    include_str!("catalogue.tsv").lines().filter_map(entry).collect()
});

/// MITRE's titles, each with and without the nickname that may follow it in brackets.
pub(super) static TITLES: LazyLock<Names> = LazyLock::new(|| {
    let mut names = Names::default();
    for (cwe, title) in titles() {
        names.add(title, cwe);
        names.add(split_nickname(title).0, cwe);
    }
    names
});

/// The nicknames of two words or more, such as "Prototype Pollution".
pub(super) static NICKNAMES: LazyLock<Names> = LazyLock::new(|| {
    let mut names = Names::default();
    for (cwe, title) in titles() {
        let (_, nickname) = split_nickname(title);
        if nickname.contains(' ') {
            names.add(nickname, cwe);
        }
    }
    names
});

/// Some titles differ only in punctuation, as in `Path Traversal: '../filedir'`, and are left out.
fn titles() -> impl Iterator<Item = (Cwe, &'static str)> {
    let all = CATALOGUE.iter().map(|(cwe, entry)| (*cwe, entry.title));
    all.filter(|(_, title)| !title.contains(": '"))
}

/// A title without its nickname, and the nickname, which may be empty.
fn split_nickname(title: &str) -> (&str, &str) {
    title.rsplit_once(" (").filter(|_| title.ends_with(')')).unwrap_or((title, ""))
}

/// Every weakness above this one. One that is reached in two ways is listed twice.
pub(super) fn ancestors(cwe: Cwe) -> Vec<Cwe> {
    let parents = CATALOGUE.get(&cwe).into_iter().flat_map(|entry| &entry.parents);
    parents.flat_map(|parent| std::iter::once(*parent).chain(ancestors(*parent))).collect()
}
