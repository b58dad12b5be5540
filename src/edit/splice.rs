//! Replacements of disjoint pieces of a text, made in one pass.

use crate::source::{Fault, Span};

#[derive(Default)]
pub(crate) struct Splices(Vec<Splice>);

struct Splice {
    span: Span,
    text: Vec<u8>,
    /// Whether it changes what registers are read or written.
    is_code: bool,
}

/// Where the pieces of a text went.
pub(crate) struct Moves(Vec<Move>);

#[derive(Clone, Copy)]
pub(crate) struct Move {
    pub old: Span,
    pub new: Span,
    pub is_code: bool,
}

impl Splices {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn replace(&mut self, span: Span, text: impl Into<Vec<u8>>) {
        self.0.push(Splice { span, text: text.into(), is_code: false });
    }

    /// Several insertions at one offset keep their order.
    pub(crate) fn insert(&mut self, offset: u32, text: impl Into<Vec<u8>>) {
        self.replace(Span::at(offset), text);
    }

    /// Replaces text in a way that may change what is live.
    pub(crate) fn replace_code(&mut self, span: Span, text: Vec<u8>) {
        self.0.push(Splice { span, text, is_code: true });
    }

    /// The part of `text` that is `within`, with the replacements made.
    pub(crate) fn apply_within(
        mut self,
        text: &[u8],
        within: Span,
    ) -> Result<(Vec<u8>, Moves), Fault> {
        self.0.sort_by_key(|splice| splice.span);
        let added: usize = self.0.iter().map(|splice| splice.text.len()).sum();
        let mut result = Vec::with_capacity(within.range().len() + added);
        let mut moves = Vec::with_capacity(self.0.len());
        let mut copied = within.start;
        for Splice { span, text: replacement, is_code } in self.0 {
            // What is changed only to keep up with other edits need not be if it is deleted.
            let is_deleted = |last: &Move| last.is_code && last.new.start == last.new.end;
            if !is_code
                && span.start < copied
                && span.end <= copied
                && moves.last().is_some_and(is_deleted)
            {
                continue;
            }
            if span.start < copied || span.end > within.end {
                return Err(Fault::new(span.start, "two edits change the same text"));
            }
            result.extend_from_slice(&text[Span::new(copied, span.start).range()]);
            let start = result.len() as u32;
            result.extend_from_slice(&replacement);
            moves.push(Move { old: span, new: Span::new(start, result.len() as u32), is_code });
            copied = span.end;
        }
        result.extend_from_slice(&text[Span::new(copied, within.end).range()]);
        Ok((result, Moves(moves)))
    }

    pub(crate) fn apply(self, text: &[u8]) -> Result<(Vec<u8>, Moves), Fault> {
        self.apply_within(text, Span::new(0, text.len() as u32))
    }
}

impl Moves {
    pub(crate) fn iter(&self) -> impl Iterator<Item = Move> {
        self.0.iter().copied()
    }

    /// Where a byte is now, unless it was replaced.
    pub(crate) fn offset(&self, old: u32) -> Option<u32> {
        match self.0[..self.0.partition_point(|moved| moved.old.start <= old)].last() {
            Some(moved) => Some(old.checked_sub(moved.old.end)? + moved.new.end),
            None => Some(old),
        }
    }
}
