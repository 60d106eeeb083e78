//! Noticing a prompt that the server cut to fit its context window. Ollama and others do so
//! without a word, so only their count of tokens shows it.

use super::chat::{Protocol, Reply, Request, Turn};
use super::protocol::{continuation, usage};
use super::{Bill, ProviderError};

/// No server's window is smaller, so a lower count of tokens is made up, not cut.
const SMALLEST_WINDOW: u64 = 200;

/// The reply, unless the server cut its request.
pub(crate) fn unless_cut(request: &Request, reply: Reply) -> Result<Reply, ProviderError> {
    let prompt = request.messages.iter().map(|message| &*message.content);
    of_texts(prompt, &request.turns, &reply).map_or(Ok(reply), Err)
}

/// The failure, if the reply's count of tokens shows that the server did not read all of a request
/// that opened with these texts and went on with these turns. The reply is paid for all the same.
pub(crate) fn of_texts<'a>(
    opening: impl Iterator<Item = &'a str> + Clone,
    turns: &'a [Turn],
    reply: &Reply,
) -> Option<ProviderError> {
    let counted = counted_tokens(reply)?;
    // Each request repeats the one before it. But vendors may drop earlier reasoning once the
    // user speaks again, as in a closing request.
    let before = turns.last().filter(|turn| turn.follow_up.words().is_none());
    let mut fewest = before.and_then(|turn| counted_tokens(&turn.reply)).unwrap_or(0);
    let results = turns.iter().flat_map(|turn| &turn.follow_up.results);
    let texts = opening.chain(results.map(|result| &*result.text));
    // Counting words is slow, and needless where there is a token for every four bytes.
    if counted <= texts.clone().map(str::len).sum::<usize>() as u64 / 4 {
        fewest = fewest.max(texts.map(fewest_tokens).sum());
    }
    (counted < fewest).then(|| {
        let how = format!(
            "the server cut the prompt: it read {counted} tokens of at least {fewest}; raise its \
             context window"
        );
        ProviderError::fail_case(how).billed(Bill::of(reply))
    })
}

/// The tokens that a server says it read. A command may send its model whatever it likes.
pub(crate) fn counted_tokens(reply: &Reply) -> Option<u64> {
    let is_read = reply.status == 200 && reply.protocol != Protocol::Plain;
    // A continued reply counts its prompt several times.
    let is_read = is_read && reply.body[continuation::LATER_USAGE].is_null();
    let usage = usage(reply.protocol, &reply.body).filter(|_| is_read)?;
    let (input, cached) = (usage.input_tokens, usage.cached_input_tokens);
    // Some gateways count the cached tokens apart.
    let all = if cached > input { input.saturating_add(cached) } else { input };
    (all >= SMALLEST_WINDOW).then_some(all)
}

/// Tokenizers split at least between words, and between a word and the punctuation after it. A
/// margin allows for odd ones.
fn fewest_tokens(text: &str) -> u64 {
    let pieces = |chunk: &str| {
        let words = chunk.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.count() + usize::from(!chunk.ends_with(char::is_alphanumeric))
    };
    text.split_whitespace().map(pieces).sum::<usize>() as u64 * 9 / 10
}
