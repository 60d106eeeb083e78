//! Small helpers for text that people read.

use std::borrow::Cow;

/// Spells out control and direction characters, so that outside text cannot drive a terminal.
/// Line feeds are kept.
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let breaks_xml = matches!(c, '\u{fffe}' | '\u{ffff}');
        if (c.is_control() && c != '\n') || reorders || breaks_xml {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// [`printable`], on one line.
pub(crate) fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n")
}

/// At most `limit` characters of the text, with an ellipsis where it was cut.
pub(crate) fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// "1 case", "2 cases".
pub(crate) fn count(n: usize, noun: &str) -> String {
    match (n, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) if !stem.ends_with('e') => format!("{n} {stem}ies"),
        _ if noun.ends_with('x') || noun.ends_with("ch") => format!("{n} {noun}es"),
        _ => format!("{n} {noun}s"),
    }
}

pub(crate) fn capitalised(words: &str) -> String {
    let mut rest = words.chars();
    rest.next().into_iter().flat_map(char::to_uppercase).chain(rest).collect()
}

/// A warning's words, with a capital and a full stop.
pub(crate) fn sentence(words: &str) -> String {
    capitalised(words) + "."
}

/// CRLF line ends become LF, so that a checkout's line ends change no request.
pub(crate) fn with_lf(text: String) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n") } else { text }
}

/// Yes or no, as people, spreadsheets and models write it.
pub(crate) fn boolean(text: &str) -> Option<bool> {
    match text.trim().trim_end_matches('.').to_ascii_lowercase().as_str() {
        "true" | "yes" | "y" | "1" | "1.0" => Some(true),
        "false" | "no" | "n" | "0" | "0.0" => Some(false),
        _ => None,
    }
}

/// A score, with no sign on a zero.
pub(crate) fn two_places(value: f64) -> String {
    format!("{value:.2}").replace("-0.00", "0.00")
}

/// "$12.34", with two more digits for small sums.
pub(crate) fn dollars(usd: f64) -> String {
    if usd > 0.0 && usd < 0.1 { format!("${usd:.4}") } else { format!("${usd:.2}") }
}
