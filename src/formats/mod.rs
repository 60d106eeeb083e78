//! The formats of files: the tables, YAML and Jinja that users write, and diffs and test reports.

pub(crate) mod diff;
pub(crate) mod jinja;
pub(crate) mod junit;
pub(crate) mod spreadsheet;
pub(crate) mod table;
pub(crate) mod uri;
pub(crate) mod yaml;
