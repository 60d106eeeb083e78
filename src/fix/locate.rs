//! Finding a model's quote in the source: as it stands, else without comments, else in pieces
//! around its `...`. Whitespace never counts.

use std::ops::Range;

use memchr::memmem;

use super::code::{Code, LITERAL, byte_set, is_word, nesting};
use super::elision;
use super::markup::{is_placeholder, untick};

/// How many occurrences of a quote, or of its first piece, are weighed.
const OCCURRENCES: usize = 16;

#[derive(Default)]
pub(super) struct Found {
    pub range: Range<usize>,
    /// The source that each `...` inside the quote stands for.
    pub gaps: Vec<Range<usize>>,
    /// The quote stood in backticks that are not the source's.
    pub ticked: bool,
}

pub(super) fn find(source: &Code<'_>, quote: &str) -> Option<Found> {
    if is_placeholder(quote) || !quote.contains(char::is_alphanumeric) {
        return None;
    }
    search(source, quote)
        .or_else(|| Some(Found { ticked: true, ..search(source, untick(quote)?)? }))
}

fn search(source: &Code<'_>, quote: &str) -> Option<Found> {
    let verbatim: Vec<u8> = quote.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
    if let Some(found) = Squeezed::new(source, source.text.as_bytes()).best(&[verbatim]) {
        return Some(found);
    }
    let haystack = Squeezed::new(source, &source.mask);
    let quote = Code::new(quote, source.grammar);
    let piece = |range| quote.bare(range).filter(|byte| !byte.is_ascii_whitespace()).collect();
    haystack.best(&[piece(quote.all())]).or_else(|| {
        let pieces = elision::around(&quote, &elision::markers(&quote)).into_iter().map(piece);
        haystack.best(&pieces.filter(|piece| !piece.is_empty()).collect::<Vec<Vec<u8>>>())
    })
}

/// The source without whitespace, and where each byte came from.
struct Squeezed<'a> {
    source: &'a Code<'a>,
    bytes: Vec<u8>,
    offsets: Vec<usize>,
}

impl<'a> Squeezed<'a> {
    /// Leaves out whatever is whitespace in `view`, too.
    fn new(source: &'a Code<'a>, view: &[u8]) -> Self {
        let (mut bytes, mut offsets) = (vec![0; view.len()], vec![0; view.len()]);
        static SPACE: [bool; 256] = byte_set(b" \t\n\r\x0c");
        let mut kept = 0;
        for (at, (&byte, seen)) in source.text.as_bytes().iter().zip(view).enumerate() {
            (bytes[kept], offsets[kept]) = (byte, at);
            kept += usize::from(!(SPACE[usize::from(byte)] | SPACE[usize::from(*seen)]));
        }
        bytes.truncate(kept);
        Self { source, bytes, offsets }
    }

    fn in_source(&self, range: &Range<usize>) -> Range<usize> {
        self.offsets[range.start]..self.offsets[range.end - 1] + 1
    }

    /// Where a piece occurs without cutting a word: `eval(x)` is not in `literal_eval(x)`.
    fn occurrences(&self, piece: &[u8], from: usize) -> impl Iterator<Item = Range<usize>> {
        let text = self.source.text.as_bytes();
        let cuts =
            |at: usize| at > 0 && at < text.len() && is_word(text[at - 1]) && is_word(text[at]);
        memmem::find_iter(&self.bytes[from..], piece)
            .map(move |at| from + at..from + at + piece.len())
            .filter(move |range| {
                let range = self.in_source(range);
                !cuts(range.start) && !cuts(range.end)
            })
    }

    /// Code goes before strings and comments, a tight fit before a loose one, whole lines before
    /// a part of one, and then the first.
    fn best(&self, pieces: &[Vec<u8>]) -> Option<Found> {
        if !pieces.iter().flatten().any(|&byte| is_word(byte) || !byte.is_ascii()) {
            return None;
        }
        let source = self.source;
        let chains = self.occurrences(&pieces[0], 0).take(OCCURRENCES);
        let chain =
            chains.filter_map(|first| self.chain(first, &pieces[1..])).min_by_key(|chain| {
                let span = chain[0].start..chain[chain.len() - 1].end;
                let Range { start, end } = self.in_source(&span);
                let inert = matches!(source.mask[start], b' ' | LITERAL);
                let partial = !source.is_blank(&(source.line_start(start)..start))
                    || !source.is_blank(&(end..source.line_end(end)));
                (inert, span.len(), partial)
            })?;
        let chain: Vec<_> = chain.iter().map(|piece| self.in_source(piece)).collect();
        let gaps = chain.windows(2).map(|pair| pair[0].end..pair[1].start).collect();
        Some(Found { range: chain[0].start..chain[chain.len() - 1].end, gaps, ticked: false })
    }

    /// The pieces in order. A gap closes its brackets if it can, so `f(...)` is the whole call.
    fn chain(&self, first: Range<usize>, rest: &[Vec<u8>]) -> Option<Vec<Range<usize>>> {
        let mut from = first.end;
        let mut chain = vec![first];
        for piece in rest {
            let (mut depth, mut counted) = (0, from);
            let balanced = self.occurrences(piece, from).find(|next| {
                let gap = &self.offsets[std::mem::replace(&mut counted, next.start)..next.start];
                depth += gap.iter().map(|&at| nesting(self.source.mask[at])).sum::<isize>();
                depth <= 0
            });
            let next = balanced.or_else(|| self.occurrences(piece, from).next())?;
            from = next.end;
            chain.push(next);
        }
        Some(chain)
    }
}
