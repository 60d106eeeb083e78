//! The lines of a settings file or shell script that a piece of code uses.

use std::sync::LazyLock;

use regex::Regex;

use crate::view::pattern;

/// The names of such files that end a string in the code.
pub(super) fn files_named(code: &str) -> impl Iterator<Item = &str> {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?:\w|[.-])+\.(?:properties|ini|sh)["']"#));
    NAME.find_iter(code).map(|name| name.as_str().trim_end_matches(['"', '\'']))
}

/// Each setting whose key is a string in the code, with its value apart. A script is one setting.
pub(super) fn used<'a>(name: &str, text: &'a str, code: &str) -> Vec<(String, &'a str)> {
    let is_remark = |line: &str| line.trim().is_empty() || line.trim().starts_with(['#', '!', ';']);
    let mut lines = text.lines().filter(|line| !is_remark(line));
    if name.ends_with(".sh") {
        return vec![(lines.flat_map(|line| [line, "\n"]).collect(), "")];
    }
    let is_quoted =
        |key: &str| ['"', '\''].iter().any(|quote| code.contains(&format!("{quote}{key}{quote}")));
    let mut settings = Vec::new();
    let mut section = None;
    while let Some(line) = lines.next().map(str::trim) {
        if let Some(name) = line.strip_prefix('[') {
            section = Some(name.trim_end_matches(']'));
            continue;
        }
        let mut setting = format!("{line}\n");
        while setting.ends_with("\\\n") {
            setting.extend([lines.next().unwrap_or_default(), "\n"]);
        }
        let (key, value) = line.split_once(['=', ':', ' ', '\t']).unwrap_or((line, ""));
        match section {
            _ if !is_quoted(key) => {}
            None => settings.push((setting, value)),
            Some(name) if name == "DEFAULT" || is_quoted(name) => {
                settings.push((format!("[{name}]\n{setting}"), value));
            }
            Some(_) => {}
        }
    }
    settings
}
