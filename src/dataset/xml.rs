//! The layout of sources that each have an XML file of labels beside them.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;

use super::{Entry, Layout, Listing, sources};
use crate::case::cwe::Cwe;
use crate::case::{self, Label};
use crate::disk::files;
use crate::error::{Error, Result};
use crate::text;

#[derive(Deserialize)]
struct Metadata {
    category: String,
    vulnerability: String,
    cwe: Option<String>,
}

pub(super) fn list(root: &Path) -> Result<Listing> {
    let all = sources::walk(root, "")?;
    let sources: HashMap<&str, &String> = (all.iter())
        .filter(|file| case::language_of(file).is_some())
        .filter_map(|file| Some((file.rsplit_once('.')?.0, file)))
        .collect();
    let mut entries = Vec::new();
    for file in &all {
        let split = file.rsplit_once('.').filter(|(_, ending)| ending.eq_ignore_ascii_case("xml"));
        let Some((stem, _)) = split else { continue };
        let path = root.join(file);
        let xml = files::read_text(&path, files::MIB);
        if let Some(source) = sources.get(stem) {
            let id = files::name_of(Path::new(stem));
            let label = Label { id, file: Some((*source).clone()), ..label(&path, &xml?)? };
            entries.push(Entry::new(label, &path, 1));
        } else if xml.is_ok_and(|xml| xml.contains("<test-metadata")) {
            return Err(Error::at(&path, 1, "the case's source is missing: none has this name"));
        }
    }
    if entries.is_empty() {
        let problem = "no cases here: expected cases.csv, cases.jsonl, expectedresults-*.csv, or \
                       sources with an XML file each";
        return Err(Error::in_file(root, problem));
    }
    Ok(Listing { layout: Layout::Xml, cases: entries, ..Listing::default() })
}

fn label(path: &Path, xml: &str) -> Result<Label> {
    let mut reader = quick_xml::de::Deserializer::from_str(xml);
    let metadata = Metadata::deserialize(&mut reader).map_err(|cause| {
        let offset = reader.get_ref().get_ref().buffer_position() as usize;
        Error::at(path, files::line_at(xml.as_bytes(), offset), cause)
    })?;
    let invalid = |tag: &str, value: &str, expected: &str| {
        let line = files::line_at(xml.as_bytes(), xml.find(&format!("<{tag}")).unwrap_or(0));
        Error::at(path, line, format!("<{tag}> is {value:?}; expected {expected}"))
    };
    let cwe =
        metadata.cwe.map(|cwe| Cwe::parse(&cwe).ok_or_else(|| invalid("cwe", &cwe, "a number")));
    Ok(Label {
        vulnerable: text::boolean(&metadata.vulnerability)
            .ok_or_else(|| invalid("vulnerability", &metadata.vulnerability, "true or false"))?,
        category: metadata.category.trim().to_lowercase(),
        cwes: cwe.transpose()?.into_iter().collect(),
        ..Label::default()
    })
}
