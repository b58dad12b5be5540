//! The YAML around a function's body.
//!
//! LLVM writes a small subset, and one thing that is not YAML: a block sequence inside a flow
//! mapping, for `callSites`. A general parser would refuse that, and knows nothing of the numbered
//! names inside scalars.

use bytes::Bytes;
use memchr::memchr2;
use nom::bytes::complete::take_while1;
use nom::character::complete::{char, digit1};

use super::body::is_plain_name;
use crate::source::Fault;
use crate::syntax::parser::{
    Builder, Input, Step, Token, blanks, consumed, deeper, expected, line, line_end, next_line,
};
use crate::syntax::{Kind, Node, Noise, Role, Space, Tree};

const SIGNIFICANT: Role = Role::Significant;
/// The tag of a mapping or sequence that is laid out by indentation.
pub(super) const BLOCK_STYLE: u8 = 1;

/// The rules of MIR's grammar. Each takes the input from the first byte of what it reads.
pub(super) struct Parser {
    pub tree: Builder,
    /// What an `id` under the current top-level key numbers.
    ids: Option<Space>,
    /// The names of stack objects that LLVM prints without the quotes that they need.
    pub odd_names: Vec<Vec<u8>>,
    /// Whether the text is from a log.
    pub is_log: bool,
}

/// Parses one function's document.
pub(super) fn parse(text: Bytes) -> Result<Tree, Fault> {
    parse_with(text, Parser::document)
}

pub(super) fn parse_with(
    text: Bytes,
    rule: for<'a> fn(&mut Parser, Input<'a>) -> Step<'a>,
) -> Result<Tree, Fault> {
    let tree = Builder::new(&text, &text);
    let mut parser = Parser { tree, ids: None, odd_names: Vec::new(), is_log: false };
    rule(&mut parser, &text).map_err(|error| error.into_fault(&text))?;
    Ok(parser.tree.finish(text))
}

/// The next line that is not blank or a comment: its indentation, and the input from its content.
pub(super) fn content(mut start: Input<'_>) -> (usize, Input<'_>) {
    loop {
        match blanks(start) {
            [b'\n' | b'#', ..] => start = next_line(start),
            rest => return (start.len() - rest.len(), rest),
        }
    }
}

fn is_dash(input: Input<'_>) -> bool {
    matches!(input, [b'-', ..=b' ', ..])
}

/// The input after `key:`, and the key.
#[inline]
fn key(input: Input<'_>) -> Option<(Input<'_>, &[u8])> {
    let name =
        take_while1(|byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.'));
    let end = name.skip(input)?;
    let rest = char(':').skip(blanks(end))?;
    matches!(rest, [] | [..=b' ' | b'\'' | b'[' | b'{', ..]).then_some((rest, consumed(input, end)))
}

impl Parser {
    fn document<'a>(&mut self, input: Input<'a>) -> Step<'a> {
        let (indent, mut rest) =
            content(if input.starts_with(b"---") { next_line(input) } else { input });
        while !rest.is_empty() && !rest.starts_with(b"...") {
            let (value, name) =
                key(rest).ok_or(expected(rest, "a key, such as `name:` or `body:`"))?;
            self.ids = match name {
                b"registers" => Some(Space::Register),
                b"stack" => Some(Space::Slot),
                b"fixedStack" => Some(Space::FixedSlot),
                b"constants" => Some(Space::Constant),
                b"jumpTable" => Some(Space::JumpTable),
                _ => None,
            };
            let is_debug =
                matches!(name, b"callSites" | b"debugValueSubstitutions" | b"entry_values");
            let entry = self.tree.open(
                Kind::Entry,
                if is_debug { Role::Noise(Noise::Debug) } else { SIGNIFICANT },
                0,
                rest,
            );
            self.tree.leaf(Kind::Head, SIGNIFICANT, rest, &rest[name.len()..]);
            let next = if name == b"body" && blanks(value).starts_with(b"|") {
                self.tree.close(entry, line_end(value));
                self.body(next_line(value), indent)?
            } else {
                let end = self.value(value, indent, name == b"id", 0)?;
                next_line(end_of_value(self.tree.close(entry, end))?)
            };
            rest = content(next).1;
        }
        Ok(rest)
    }

    /// Reads what follows a key or a dash that is indented by `indent`.
    fn value<'a>(
        &mut self,
        input: Input<'a>,
        indent: usize,
        is_id: bool,
        depth: usize,
    ) -> Step<'a> {
        let depth = deeper(depth, input)?;
        match blanks(input) {
            [] | [b'\n' | b'#', ..] => match content(next_line(input)) {
                (inner, rest) if inner >= indent && is_dash(rest) => {
                    self.block_sequence(rest, inner, depth)
                }
                (inner, rest) if inner > indent && key(rest).is_some() => {
                    self.block_mapping(rest, inner, depth)
                }
                (inner, rest @ [_, ..]) if inner > indent => self.value(rest, indent, is_id, depth),
                _ => Ok(input),
            },
            start @ [b'|' | b'>', ..] => {
                let mut end = line_end(start);
                while let (inner, rest @ [_, ..]) = content(next_line(end))
                    && inner > indent
                {
                    end = line_end(rest);
                }
                Ok(self.tree.leaf(Kind::String, SIGNIFICANT, start, end))
            }
            start @ [b'{' | b'[' | b'\'' | b'"', ..] => self.flow(start, is_id, depth),
            start => {
                let text = line(start);
                let length = text.windows(2).position(|pair| pair == b" #").unwrap_or(text.len());
                Ok(self.scalar(start, &start[text[..length].trim_ascii_end().len()..], is_id))
            }
        }
    }

    fn block_mapping<'a>(&mut self, mut input: Input<'a>, indent: usize, depth: usize) -> Step<'a> {
        let mapping = self.tree.open(Kind::List, SIGNIFICANT, BLOCK_STYLE, input);
        loop {
            let (value, name) = key(input).ok_or(expected(input, "a key"))?;
            let entry = self.tree.open(Kind::Entry, SIGNIFICANT, 0, input);
            self.tree.leaf(Kind::Head, SIGNIFICANT, input, &input[name.len()..]);
            let end = self.value(value, indent, name == b"id", depth)?;
            match content(next_line(end_of_value(self.tree.close(entry, end))?)) {
                (next, rest @ [_, ..]) if next == indent => input = rest,
                _ => return Ok(self.tree.close(mapping, end)),
            }
        }
    }

    fn block_sequence<'a>(
        &mut self,
        mut input: Input<'a>,
        indent: usize,
        depth: usize,
    ) -> Step<'a> {
        let sequence = self.tree.open(Kind::Vector, SIGNIFICANT, BLOCK_STYLE, input);
        loop {
            let start = blanks(&input[1..]);
            let end = match key(start) {
                Some(_) => self.block_mapping(
                    start,
                    indent + input.len() - start.len(),
                    deeper(depth, start)?,
                )?,
                None => self.value(start, indent + 1, false, depth)?,
            };
            match content(next_line(end_of_value(end)?)) {
                (next, rest) if next == indent && is_dash(rest) => input = rest,
                _ => return Ok(self.tree.close(sequence, end)),
            }
        }
    }

    fn flow<'a>(&mut self, input: Input<'a>, is_id: bool, depth: usize) -> Step<'a> {
        let end = match input {
            [b'{', ..] => return self.collection(Kind::List, b'}', input, deeper(depth, input)?),
            [b'[', ..] => return self.collection(Kind::Vector, b']', input, deeper(depth, input)?),
            _ if is_dash(input) => return self.dashes(input, deeper(depth, input)?),
            [quote @ (b'\'' | b'"'), inside @ ..] => {
                quoted(*quote, inside).ok_or(expected(input, "a string that ends"))?
            }
            _ => after_plain(input),
        };
        Ok(self.scalar(input, end, is_id))
    }

    fn collection<'a>(&mut self, kind: Kind, end: u8, input: Input<'a>, depth: usize) -> Step<'a> {
        let node = self.tree.open(kind, SIGNIFICANT, 0, input);
        let mut rest = self.gap(&input[1..]);
        while rest.first() != Some(&end) {
            if kind == Kind::List {
                let (value, name) = key(rest).ok_or(expected(rest, "a key or `}`"))?;
                let entry = self.tree.open(Kind::Entry, SIGNIFICANT, 0, rest);
                self.tree.leaf(Kind::Head, SIGNIFICANT, rest, &rest[name.len()..]);
                let value = self.gap(value);
                rest = match name {
                    b"name" if !matches!(value, [b'\'' | b'"', ..]) => {
                        self.scalar(value, after_plain_name(value), false)
                    }
                    _ => self.flow(value, name == b"id", depth)?,
                };
                self.tree.close(entry, rest);
                if name == b"name" && !is_plain_name(unquoted(consumed(value, rest))) {
                    self.odd_names.push([b".", unquoted(consumed(value, rest))].concat());
                }
            } else {
                rest = self.flow(rest, false, depth)?;
            }
            rest = match self.gap(rest) {
                [b',', after @ ..] => self.gap(after),
                rest if rest.first() == Some(&end) => rest,
                rest => return Err(expected(rest, "`,` or a closing bracket")),
            };
        }
        Ok(self.tree.close(node, &rest[1..]))
    }

    fn dashes<'a>(&mut self, mut input: Input<'a>, depth: usize) -> Step<'a> {
        let sequence = self.tree.open(Kind::Vector, SIGNIFICANT, BLOCK_STYLE, input);
        loop {
            let end = self.flow(blanks(&input[1..]), false, depth)?;
            input = end.trim_ascii_start();
            if !is_dash(input) {
                return Ok(self.tree.close(sequence, end));
            }
        }
    }

    /// Skips blanks, line ends and comments inside brackets.
    #[inline]
    fn gap<'a>(&mut self, input: Input<'a>) -> Input<'a> {
        let mut rest = input.trim_ascii_start();
        while let [b'#', ..] = rest {
            rest = self
                .tree
                .leaf(Kind::Word, Role::Noise(Noise::Comment), rest, line_end(rest))
                .trim_ascii_start();
        }
        rest
    }

    #[inline]
    fn scalar<'a>(&mut self, input: Input<'a>, end: Input<'a>, is_id: bool) -> Input<'a> {
        let node = self.tree.open(Kind::Operand, SIGNIFICANT, 0, input);
        match (self.ids.filter(|_| is_id), input) {
            (Some(space), _) => {
                _ = self.tree.token(Kind::Integer, Role::Numbered(space), digit1, input)
            }
            (_, [b'\'' | b'"', name @ ..]) if name.starts_with(b"%") => self.name_in_scalar(name),
            _ => {}
        }
        self.tree.close(node, end)
    }
}

#[inline]
fn after_plain(input: Input<'_>) -> Input<'_> {
    let length = input.iter().position(|byte| matches!(byte, b',' | b'}' | b']' | b'\n'));
    &input[input[..length.unwrap_or(input.len())].trim_ascii_end().len()..]
}

/// LLVM leaves a stack object's name unquoted even if it has commas, so it runs to the next key.
fn after_plain_name(input: Input<'_>) -> Input<'_> {
    let mut rest = after_plain(input);
    while let [b',', more @ ..] = blanks(rest)
        && key(more.trim_ascii_start()).is_none()
        && !more.trim_ascii_start().starts_with(b"}")
    {
        rest = after_plain(more);
    }
    rest
}

fn end_of_value(input: Input<'_>) -> Step<'_> {
    match blanks(input) {
        [] | [b'\n' | b'#', ..] => Ok(input),
        rest => Err(expected(rest, "the end of the line")),
    }
}

#[inline]
fn quoted(quote: u8, mut inside: Input<'_>) -> Option<Input<'_>> {
    let escape = if quote == b'"' { b'\\' } else { quote };
    loop {
        inside = match &inside[memchr2(quote, escape, inside)?..] {
            [b'\\', _, rest @ ..] => rest,
            [b'\'', b'\'', rest @ ..] => rest,
            [first, rest @ ..] if *first == quote => return Some(rest),
            _ => return None,
        };
    }
}

/// The value of a key among these entries.
pub(super) fn value_in<'t>(
    mut entries: impl Iterator<Item = Node<'t>>,
    key: &str,
) -> Option<Node<'t>> {
    let has_key = |entry: &Node<'t>| {
        entry.kind() == Kind::Entry
            && entry.children().next().is_some_and(|head| head.text() == key.as_bytes())
    };
    entries.find(has_key)?.children().skip(1).find(|value| value.role().matters())
}

/// The value of a key of a mapping.
pub(crate) fn field<'t>(mapping: Node<'t>, key: &str) -> Option<Node<'t>> {
    value_in(mapping.children(), key)
}

/// The mappings in a sequence.
pub(super) fn rows<'t>(sequence: Option<Node<'t>>) -> impl Iterator<Item = Node<'t>> {
    sequence.into_iter().flat_map(|sequence| sequence.children_of(Kind::List))
}

/// A scalar without its quotes.
pub(crate) fn unquoted(scalar: &[u8]) -> &[u8] {
    match scalar {
        [b'\'', inside @ .., b'\''] | [b'"', inside @ .., b'"'] => inside,
        _ => scalar,
    }
}
