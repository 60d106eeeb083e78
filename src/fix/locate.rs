//! Finding a model's quote in the source. It is looked for as it stands, then without comments,
//! then in pieces around its `...`. Whitespace is ignored throughout.
//!
//! A quote cannot start or end inside a word. [`QuoteSearch::best`] chooses among several
//! occurrences.

use std::ops::Range;
use std::sync::OnceLock;

use memchr::memmem;

use super::code::{Code, LITERAL, nesting};
use super::elision;
use super::markup::{is_placeholder, unfence, untick};
use crate::code::lexer::{byte_set, is_word};

/// How many occurrences of a quote, or of its first piece, are compared to find the best.
const OCCURRENCES: usize = 16;

pub(super) struct Found {
    pub range: Range<usize>,
    /// The source that each `...` inside the quote stands for.
    pub gaps: Vec<Range<usize>>,
    /// The quote stood in backticks that are not the source's.
    pub ticked: bool,
}

/// What helps to choose among several occurrences of a quote.
#[derive(Clone, Copy)]
pub(super) struct Hints<'a> {
    /// The line that the finding names.
    pub near: Option<u32>,
    /// What other findings have quoted. Two equal quotes may mean two equal sinks.
    pub taken: &'a [Range<usize>],
}

/// A source, ready for any number of quotes to be found in it.
pub(crate) struct Quotes<'a> {
    pub(super) source: Code<'a>,
    with_comments: OnceLock<CompactText>,
    without_comments: OnceLock<CompactText>,
    line_ends: OnceLock<Vec<usize>>,
}

impl<'a> Quotes<'a> {
    pub fn new(source: &'a str) -> Self {
        Self::of(Code::new(source, None))
    }

    pub(super) fn of(source: Code<'a>) -> Self {
        let (with_comments, without_comments, line_ends) = Default::default();
        Self { source, with_comments, without_comments, line_ends }
    }

    /// The first and last line of a quote, counted from 1. Of several occurrences, the one
    /// nearest to the line `near` is taken.
    pub fn lines(&self, quote: &str, near: Option<u32>) -> Option<(usize, usize)> {
        let found = self.find(&unfence(quote, self.source.text), Hints { near, taken: &[] })?;
        Some(self.source.line_numbers(&found.range))
    }

    pub(super) fn find(&self, quote: &str, hints: Hints<'_>) -> Option<Found> {
        if is_placeholder(quote) || !quote.contains(char::is_alphanumeric) {
            return None;
        }
        self.search(quote, hints)
            .or_else(|| Some(Found { ticked: true, ..self.search(untick(quote)?, hints)? }))
    }

    fn search(&self, quote: &str, hints: Hints<'_>) -> Option<Found> {
        let Code { text, mask, grammar } = &self.source;
        let compact = self.with_comments.get_or_init(|| CompactText::new(text, text.as_bytes()));
        let verbatim: Vec<u8> = quote.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
        if let Some(found) = (QuoteSearch { quotes: self, compact, hints }).best(&[verbatim]) {
            return Some(found);
        }
        let compact = self.without_comments.get_or_init(|| CompactText::new(text, mask));
        let search = QuoteSearch { quotes: self, compact, hints };
        let quote = Code::new(quote, *grammar);
        let piece = |range| quote.bare(range).filter(|byte| !byte.is_ascii_whitespace()).collect();
        search.best(&[piece(quote.all())]).or_else(|| {
            let pieces = elision::around(&quote, &elision::markers(&quote)).into_iter().map(piece);
            search.best(&pieces.filter(|piece| !piece.is_empty()).collect::<Vec<Vec<u8>>>())
        })
    }

    /// The line, counted from 1, that holds an offset.
    fn line_of(&self, at: usize) -> usize {
        let all = || memchr::memchr_iter(b'\n', self.source.text.as_bytes()).collect();
        self.line_ends.get_or_init(all).partition_point(|&end| end < at) + 1
    }
}

/// The source without whitespace, and the offset that each byte had in it.
struct CompactText {
    bytes: Vec<u8>,
    offsets: Vec<usize>,
}

impl CompactText {
    /// Also leaves out what is whitespace in `view`, which may be the text with comments blanked.
    fn new(text: &str, view: &[u8]) -> Self {
        let (mut bytes, mut offsets) = (vec![0; view.len()], vec![0; view.len()]);
        static SPACE: [bool; 256] = byte_set(b" \t\n\r\x0c");
        let mut kept = 0;
        for (at, (&byte, seen)) in text.as_bytes().iter().zip(view).enumerate() {
            (bytes[kept], offsets[kept]) = (byte, at);
            kept += usize::from(!(SPACE[usize::from(byte)] | SPACE[usize::from(*seen)]));
        }
        bytes.truncate(kept);
        Self { bytes, offsets }
    }
}

/// One attempt to find a quote. Its ranges are in the compact text unless they say otherwise.
struct QuoteSearch<'a> {
    quotes: &'a Quotes<'a>,
    compact: &'a CompactText,
    hints: Hints<'a>,
}

impl QuoteSearch<'_> {
    fn in_source(&self, range: &Range<usize>) -> Range<usize> {
        self.compact.offsets[range.start]..self.compact.offsets[range.end - 1] + 1
    }

    /// Where a piece occurs without cutting a word: `eval(x)` is not in `literal_eval(x)`.
    fn occurrences(&self, piece: &[u8], from: usize) -> impl Iterator<Item = Range<usize>> {
        let text = self.quotes.source.text.as_bytes();
        let cuts =
            |at: usize| at > 0 && at < text.len() && is_word(text[at - 1]) && is_word(text[at]);
        memmem::find_iter(&self.compact.bytes[from..], piece)
            .map(move |at| from + at..from + at + piece.len())
            .filter(move |range| {
                let range = self.in_source(range);
                !cuts(range.start) && !cuts(range.end)
            })
    }

    /// How many lines lie between a range and the line that the finding names.
    fn distance(&self, range: &Range<usize>) -> usize {
        let Some(near) = self.hints.near.map(|line| line as usize) else { return 0 };
        let Range { start, end } = self.in_source(range);
        near.abs_diff(near.clamp(self.quotes.line_of(start), self.quotes.line_of(end - 1)))
    }

    /// The occurrence that the model most likely meant. In order of weight: code before strings
    /// and comments, the nearest to the finding's line, one that no other finding quotes, a tight
    /// fit before a loose one, whole lines before a part of one, and the first.
    fn best(&self, pieces: &[Vec<u8>]) -> Option<Found> {
        if !pieces.iter().flatten().any(|&byte| is_word(byte) || !byte.is_ascii()) {
            return None;
        }
        let source = &self.quotes.source;
        let wanted = if self.hints.near.is_some() { usize::MAX } else { OCCURRENCES };
        let mut starts: Vec<_> = self.occurrences(&pieces[0], 0).take(wanted).collect();
        starts.sort_by_cached_key(|start| self.distance(start));
        let starts = starts.into_iter().take(OCCURRENCES);
        let chain =
            starts.filter_map(|first| self.chain(first, &pieces[1..])).min_by_key(|chain| {
                let span = chain[0].start..chain[chain.len() - 1].end;
                let Range { start, end } = self.in_source(&span);
                let inert = matches!(source.mask[start], b' ' | LITERAL);
                let taken = self.hints.taken.iter().any(|other| other.contains(&start));
                let partial = !source.is_blank(&(source.line_start(start)..start))
                    || !source.is_blank(&(end..source.line_end(end)));
                (inert, self.distance(&span), taken, span.len(), partial)
            })?;
        let chain: Vec<_> = chain.iter().map(|piece| self.in_source(piece)).collect();
        let gaps = chain.windows(2).map(|pair| pair[0].end..pair[1].start).collect();
        Some(Found { range: chain[0].start..chain[chain.len() - 1].end, gaps, ticked: false })
    }

    /// Finds the other pieces after the first, in order. A gap between two of them closes the
    /// brackets that it opens if it can, so that `f(...)` is the whole call.
    fn chain(&self, first: Range<usize>, rest: &[Vec<u8>]) -> Option<Vec<Range<usize>>> {
        let (offsets, mask) = (&self.compact.offsets, &self.quotes.source.mask);
        let mut from = first.end;
        let mut chain = vec![first];
        for piece in rest {
            let (mut depth, mut counted) = (0, from);
            let balanced = self.occurrences(piece, from).find(|next| {
                let gap = &offsets[std::mem::replace(&mut counted, next.start)..next.start];
                depth += gap.iter().map(|&at| nesting(mask[at])).sum::<isize>();
                depth <= 0
            });
            let next = balanced.or_else(|| self.occurrences(piece, from).next())?;
            from = next.end;
            chain.push(next);
        }
        Some(chain)
    }
}
