//! What the two grammars share: nom parsers that append to one node array and return no trees.

use bytes::Bytes;
use nom::Parser as _;
use nom::error::{ErrorKind, ParseError};

use super::{Data, Kind, Role, Tree};
use crate::source::{Fault, Span};

/// How deeply brackets may nest. Real dumps stay under 40.
pub(crate) const MAX_DEPTH: usize = 200;

/// The text that remains to be parsed.
pub(crate) type Input<'a> = &'a [u8];

/// What remains after a rule of the grammar, or why the rule does not hold.
pub(crate) type Step<'a> = Result<Input<'a>, Expected>;

/// A parse error. It allocates nothing, since nom makes one for each alternative that it tries.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Expected {
    remaining: usize,
    what: &'static str,
}

pub(crate) fn expected(input: Input<'_>, what: &'static str) -> Expected {
    Expected { remaining: input.len(), what }
}

impl ParseError<Input<'_>> for Expected {
    fn from_error_kind(input: Input<'_>, _: ErrorKind) -> Self {
        expected(input, "something else")
    }

    fn append(_: Input<'_>, _: ErrorKind, other: Self) -> Self {
        other
    }
}

/// A nom parser over a listing's bytes.
pub(crate) trait Token<'a>: nom::Parser<Input<'a>, Error = Expected> + Sized {
    /// The input after this token, if it comes next.
    #[inline]
    fn skip(mut self, input: Input<'a>) -> Option<Input<'a>> {
        self.parse(input).ok().map(|(rest, _)| rest)
    }

    /// The input after this token, which must come next.
    #[inline]
    fn require(self, input: Input<'a>, what: &'static str) -> Step<'a> {
        self.skip(input).ok_or(expected(input, what))
    }
}

impl<'a, P: nom::Parser<Input<'a>, Error = Expected>> Token<'a> for P {}

/// A node whose end has not been reached.
#[must_use]
#[derive(Clone, Copy)]
pub(crate) struct Open(usize);

/// A tree under construction. Every [`Input`] given to it is a suffix of the listing.
pub(crate) struct Builder {
    length: usize,
    nodes: Vec<Data>,
}

impl Builder {
    /// Starts the tree of `text`, of which `input` is to be parsed.
    pub(crate) fn new(text: &[u8], input: Input<'_>) -> Self {
        Self { length: text.len(), nodes: Vec::with_capacity(input.len() / 7) }
    }

    #[inline]
    fn offset(&self, input: Input<'_>) -> u32 {
        (self.length - input.len()) as u32
    }

    /// Adds the text between `input` and `rest` as a leaf, and returns `rest`.
    #[inline]
    pub(crate) fn leaf<'a>(
        &mut self,
        kind: Kind,
        role: Role,
        input: Input<'a>,
        rest: Input<'a>,
    ) -> Input<'a> {
        let span = Span::new(self.offset(input), self.offset(rest));
        let after = self.nodes.len() as u32 + 1;
        self.nodes.push(Data { span, after, kind, role, tag: 0 });
        rest
    }

    /// Adds a leaf if `token` comes next.
    #[inline]
    pub(crate) fn token<'a>(
        &mut self,
        kind: Kind,
        role: Role,
        token: impl Token<'a>,
        input: Input<'a>,
    ) -> Option<Input<'a>> {
        Some(self.leaf(kind, role, input, token.skip(input)?))
    }

    #[inline]
    pub(crate) fn open(&mut self, kind: Kind, role: Role, tag: u8, input: Input<'_>) -> Open {
        let span = Span::at(self.offset(input));
        self.nodes.push(Data { span, after: 0, kind, role, tag });
        Open(self.nodes.len() - 1)
    }

    /// Ends a node before `rest`, and returns `rest`.
    #[inline]
    pub(crate) fn close<'a>(&mut self, node: Open, rest: Input<'a>) -> Input<'a> {
        let (end, after) = (self.offset(rest), self.nodes.len() as u32);
        let data = &mut self.nodes[node.0];
        (data.span.end, data.after) = (end, after);
        rest
    }

    /// Names the next node to be added, so that its role can be set when more has been read.
    pub(crate) fn next(&self) -> Open {
        Open(self.nodes.len())
    }

    pub(crate) fn set_role(&mut self, node: Open, role: Role) {
        self.nodes[node.0].role = role;
    }

    pub(crate) fn set_tag(&mut self, node: Open, tag: u8) {
        self.nodes[node.0].tag = tag;
    }

    pub(crate) fn finish(self, text: Bytes) -> Tree {
        Tree { text, nodes: self.nodes }
    }
}

impl Expected {
    /// Words the error, given the listing that was being parsed.
    pub(crate) fn into_fault(self, text: &[u8]) -> Fault {
        let (read, rest) = text.split_at(text.len() - self.remaining);
        if rest.trim_ascii().is_empty() {
            let message = format!("the text is cut short: expected {}", self.what);
            return Fault::new(read.trim_ascii_end().len() as u32, message);
        }
        Fault::new(read.len() as u32, format!("expected {}", self.what))
    }
}

/// Fails when brackets nest past [`MAX_DEPTH`], which keeps the parsers' recursion on the stack.
#[inline]
pub(crate) fn deeper(depth: usize, input: Input<'_>) -> Result<usize, Expected> {
    match depth < MAX_DEPTH {
        true => Ok(depth + 1),
        false => Err(expected(input, "brackets nested at most 200 deep")),
    }
}

/// The part of `input` that comes before `rest`.
#[inline]
pub(crate) fn consumed<'a>(input: Input<'a>, rest: Input<'a>) -> &'a [u8] {
    &input[..input.len() - rest.len()]
}

/// Skips spaces and tabs, and the carriage returns of a file with mixed line ends.
#[inline]
pub(crate) fn blanks(mut input: Input<'_>) -> Input<'_> {
    while let [b' ' | b'\t' | b'\r', rest @ ..] = input {
        input = rest;
    }
    input
}

/// The input from the end of the current line.
#[inline]
pub(crate) fn line_end(input: Input<'_>) -> Input<'_> {
    &input[memchr::memchr(b'\n', input).unwrap_or(input.len())..]
}

/// The input from the start of the next line.
#[inline]
pub(crate) fn next_line(input: Input<'_>) -> Input<'_> {
    line_end(input).get(1..).unwrap_or_default()
}

/// The current line, without its line end.
#[inline]
pub(crate) fn line(input: Input<'_>) -> &[u8] {
    consumed(input, line_end(input))
}

/// The value of `digits`, if they are all decimal and fit.
#[inline]
pub(crate) fn decimal(digits: &[u8]) -> Option<u32> {
    let mut whole = nom::combinator::all_consuming(nom::character::complete::u32::<_, Expected>);
    whole.parse(digits).ok().map(|(_, value)| value)
}

/// The number that `text` starts with.
pub(crate) fn leading_number(text: &[u8]) -> Option<u32> {
    nom::character::complete::u32::<_, Expected>(text).ok().map(|(_, value)| value)
}

/// What follows the first `marker` in `text`.
pub(crate) fn after<'a>(text: &'a [u8], marker: &[u8]) -> Option<&'a [u8]> {
    memchr::memmem::find(text, marker).map(|at| &text[at + marker.len()..])
}

/// Whether `text` holds `part`.
pub(crate) fn contains(text: &[u8], part: &[u8]) -> bool {
    after(text, part).is_some()
}
