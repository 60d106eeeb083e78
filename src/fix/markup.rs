//! Getting at the code in a field that a model wrote, past Markdown and words such as "none".

pub(super) fn is_placeholder(text: &str) -> bool {
    const WORDS: [&str; 7] = ["", "none", "n/a", "na", "null", "nil", "not applicable"];
    const OPENINGS: [&str; 8] = [
        "no fix",
        "no code",
        "no change",
        "no vulnerab",
        "none needed",
        "none required",
        "not needed",
        "not required",
    ];
    let bare = text.trim_matches(|c: char| c.is_whitespace() || ".…-–—`".contains(c));
    let bare = bare.to_lowercase();
    WORDS.contains(&bare.as_str())
        || (!bare.contains('\n') && OPENINGS.iter().any(|opening| bare.starts_with(opening)))
}

/// The code in a field: what stands inside its Markdown fences, if it has any, with LF line ends.
pub(super) fn unfence(text: &str, source: &str) -> String {
    let text = text.replace("\r\n", "\n");
    let is_fence = |line: &str| {
        line.trim_start().strip_prefix("```").is_some_and(|r| !r.trim_matches('`').contains('`'))
    };
    // If the source itself holds a fence, in a string or comment, then one that does not open the
    // text may be that one, and no Markdown.
    let fenced = text.lines().any(is_fence)
        && (text.trim_start().starts_with("```") || !source.contains("```"));
    if !fenced {
        return text;
    }
    let lines: Vec<&str> = text.lines().collect();
    let blocks = lines.split(|line| is_fence(line)).skip(1).step_by(2);
    let code = blocks.flatten().copied().collect::<Vec<_>>().join("\n");
    code.trim_end().trim_end_matches("```").to_owned()
}

/// What stands inside Markdown's inline backticks.
pub(super) fn untick(text: &str) -> Option<&str> {
    let inner = text.trim().strip_prefix('`')?.strip_suffix('`')?.trim_matches('`');
    (!inner.contains('`')).then_some(inner)
}
