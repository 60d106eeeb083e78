//! The lines of a settings file or shell script that a piece of code uses.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::dataset::view::pattern;

/// The names of such files that end a string in the code.
pub(super) fn files_named(code: &str) -> BTreeSet<&str> {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?:\w|[.-])+\.(?:properties|ini|sh)["']"#));
    NAME.find_iter(code).map(|name| name.as_str().trim_end_matches(['"', '\''])).collect()
}

/// The lines whose key is a string in the code, and their values. A script is used whole.
pub(super) fn used<'a>(name: &str, text: &'a str, code: &str) -> (String, Vec<&'a str>) {
    let is_remark = |line: &str| line.trim().is_empty() || line.trim().starts_with(['#', '!', ';']);
    let mut lines = text.lines().filter(|line| !is_remark(line));
    if name.ends_with(".sh") {
        return (lines.flat_map(|line| [line, "\n"]).collect(), Vec::new());
    }
    let is_quoted =
        |key: &str| ['"', '\''].iter().any(|quote| code.contains(&format!("{quote}{key}{quote}")));
    let (mut shown, mut values) = (String::new(), Vec::new());
    let (mut heading, mut in_used_section) = (None, true);
    while let Some(line) = lines.next().map(str::trim) {
        if let Some(name) = line.strip_prefix('[') {
            let name = name.trim_end_matches(']');
            (heading, in_used_section) = (Some(line), name == "DEFAULT" || is_quoted(name));
            continue;
        }
        let mut setting = format!("{line}\n");
        while setting.ends_with("\\\n") {
            setting.extend([lines.next().unwrap_or_default(), "\n"]);
        }
        let (key, value) = line.split_once(['=', ':', ' ', '\t']).unwrap_or((line, ""));
        if in_used_section && is_quoted(key) {
            shown.extend(heading.take().into_iter().flat_map(|heading| [heading, "\n"]));
            shown.push_str(&setting);
            values.push(value);
        }
    }
    (shown, values)
}
