//! Which of a project's files a finding means, where it does not spell the path as the tree does.

use std::cell::OnceCell;

use itertools::Itertools;
use percent_encoding::percent_decode_str;

use crate::case::{Finding, Tree, plain_path};
use crate::fix::Quotes;

pub(super) struct Paths<'a> {
    tree: Option<&'a Tree>,
    /// Each path [`backwards`], sorted, so that those with one ending stand together.
    by_ending: OnceCell<Vec<(Vec<u8>, &'a str)>>,
}

impl<'a> Paths<'a> {
    pub fn new(tree: Option<&'a Tree>) -> Self {
        Self { tree, by_ending: OnceCell::new() }
    }

    /// The path of the one file that the finding can mean, or else its own path.
    pub fn meant_by(&self, finding: &Finding) -> String {
        let written = plain_path(&finding.file);
        let Some(tree) = self.tree.filter(|tree| !written.is_empty() && !tree.exists(&written))
        else {
            return written;
        };
        let named = |name: &str| {
            let alike = self.ending_with(tree, name).take_while(|path| path.len() == name.len());
            alike.clone().find(|path| *path == name).or_else(|| alike.exactly_one().ok())
        };
        // A log's paths were read together, which tells more than one path can.
        if finding.is_line_settled {
            return named(&written).map_or(written, str::to_owned);
        }
        let decoded = percent_decode_str(&written).decode_utf8_lossy();
        let shorter = || {
            let end = format!("/{decoded}");
            self.ending_with(tree, &end).filter(|path| path.ends_with(&end)).exactly_one().ok()
        };
        // `tests/app.py` may be made up, so it takes a quote to show that it means `app.py`.
        let longer = || {
            let is_absolute = finding.file.starts_with('/') || decoded.contains(":/");
            let mut ends = decoded.match_indices('/').map(|(slash, _)| &decoded[slash + 1..]);
            let quote = &finding.vulnerable_code;
            let holds = |text| !quote.is_empty() && Quotes::new(text).lines(quote, None).is_some();
            ends.find_map(named).filter(|path| is_absolute || tree.text(path).is_some_and(holds))
        };
        named(&decoded).or_else(shorter).or_else(longer).unwrap_or(&written).to_owned()
    }

    /// The paths that end so in any letter case, starting with those that are no longer.
    fn ending_with(
        &self,
        tree: &'a Tree,
        end: &str,
    ) -> impl Iterator<Item = &'a str> + Clone + use<'a, '_> {
        let all = self.by_ending.get_or_init(|| {
            let mut all: Vec<_> = tree.files().map(|(path, _)| (backwards(path), path)).collect();
            all.sort_unstable();
            all
        });
        let end = backwards(end);
        let from = &all[all.partition_point(|(path, _)| *path < end)..];
        from.iter().take_while(move |(path, _)| path.starts_with(&end)).map(|(_, path)| *path)
    }
}

/// In lower case, from the last byte to the first.
fn backwards(path: &str) -> Vec<u8> {
    path.bytes().rev().map(|byte| byte.to_ascii_lowercase()).collect()
}
