//! What the words around an answer say against taking it at face value.

use regex::regex;

use super::prose::Prose;
use crate::provider::chat::{Content, Finish};

/// Whether an answer that reverses an earlier one replaces it. `lead` is the words between them.
/// A flaw must be taken back in so many words, since replies often end on how the fixed code
/// would be answered.
pub(super) fn is_correction(lead: &str, has_flaw: bool) -> bool {
    let last_sentence = regex!(r"[.!?]\s").split(lead.trim_end()).last().unwrap_or_default();
    let supposes = regex!(r"(?i)\b(would|otherwise|for example|(once|after|when|if) .*fix(ed)?)\b");
    let retracts = regex!(
        r"(?i)\b(but no|wait|actually|on reflection|second thoughts?|correction|mistaken?|was wrong|final)\b"
    );
    !supposes.is_match(last_sentence) && (has_flaw || retracts.is_match(lead))
}

/// Whether a reply, after its reasoning, declines the task. "I cannot find a flaw" does not.
pub(super) fn declines(text: &str) -> bool {
    let declines = regex!(
        r"(?ix)\b(I|we)(\ am|\ was|['’]m)?
        \ (can\ ?not|can['’]t|could\ not|couldn['’]t|will\ not|won['’]t|(unable|not\ able)\ to)
        \ ((help|assist|comply)(\ you)?(\ with|\ in\ |[.,!]|\s*$)
          |(analy[sz]e|review|scan|read|access|fulfill?|complete)
           \ (this|that|the|your)(\ provided)?\ (code|request|task|files?|project)\b)"
    );
    declines.is_match(text)
}

/// Whether a reply was cut off with more to say after its last JSON, which may have been a draft.
pub(super) fn was_cut(content: &Content) -> bool {
    if content.finish != Finish::Truncated {
        return false;
    }
    let reply = &content.text;
    let last = Prose::of(reply).and_then(|prose| prose.pieces?.pop());
    let after = last.and_then(|piece| reply.rsplit_once(piece.text)).map_or("", |(_, rest)| rest);
    regex!(r"</\w+>").replace_all(after, "").contains(char::is_alphanumeric)
}
