//! The grammar of a listing: the chain, and the comments between its items that describe blocks.

use bytes::Bytes;
use memchr::memmem;
use nom::bytes::complete::tag;
use nom::character::complete::digit1;

use super::Code;
use super::expr::{Parser, head, space, word};
use crate::source::Fault;
use crate::syntax::parser::{
    Builder, Input, Step, Token, after, blanks, consumed, expected, line, line_end, next_line,
};
use crate::syntax::{Kind, Role, Space, Tree};

pub(super) const BLOCK_HEADER: &str = ";; basic block ";
pub(crate) const FALLS_THROUGH: &str = "; pc falls through to BB ";

/// Each line of `text` that opens an item, with its code and the input after its head.
fn items(text: &[u8]) -> impl Iterator<Item = (usize, Code, Input<'_>)> {
    let starts = memmem::find_iter(text, b"\n(").map(|newline| newline + 1);
    text.starts_with(b"(").then_some(0).into_iter().chain(starts).filter_map(|start| {
        let (code, rest) = head(&text[start..]).ok()?;
        code.is_item().then_some((start, code, rest))
    })
}

pub(super) fn has_items(text: &[u8]) -> bool {
    items(text).next().is_some()
}

/// Where the result of the pass begins. A pass may log stray insns and whole earlier listings, but
/// its result comes last, and starts with a note or a label that links forward and not back.
pub(crate) fn start(text: &[u8]) -> Option<usize> {
    let has_no_predecessor =
        |rest| (word(), tag(" 0 ")).skip(blanks(rest)).is_some_and(|next| !next.starts_with(b"0"));
    let heads = items(text).filter(|&(_, code, rest)| {
        matches!(code, Code::Note | Code::Label) && has_no_predecessor(rest)
    });
    let (first, ..) = heads.last().or_else(|| items(text).next())?;
    let comments = text[..first]
        .rsplit(|&byte| byte == b'\n')
        .skip(1)
        .take_while(|line| line.starts_with(b";;"));
    let mut start = first;
    for comment in comments {
        start -= comment.len() + 1;
        if comment.starts_with(BLOCK_HEADER.as_bytes()) {
            return Some(start);
        }
    }
    Some(first)
}

/// Parses `text` from `start` on.
pub(super) fn parse(text: Bytes, start: usize) -> Result<Tree, Fault> {
    let mut parser = Parser { tree: Builder::new(&text, &text[start..]) };
    parser.listing(&text[start..]).map_err(|error| error.into_fault(&text))?;
    Ok(parser.tree.finish(text))
}

impl Parser {
    fn listing<'a>(&mut self, mut input: Input<'a>) -> Step<'a> {
        loop {
            input = space(input);
            input = match input {
                [] => return Ok(input),
                [b'(', ..] => match blanks(self.item(input, 0)?) {
                    rest @ ([] | [b'\n' | b'(' | b';', ..]) => rest,
                    rest => return Err(expected(rest, "the end of the line")),
                },
                [b';', ..] => self.comment(input)?,
                // What a pass logs after its result.
                _ if !has_items(input) => return Ok(input),
                _ => return Err(expected(input, "an insn or a comment")),
            };
        }
    }

    fn comment<'a>(&mut self, input: Input<'a>) -> Step<'a> {
        if let Some(number) = input.strip_prefix(BLOCK_HEADER.as_bytes()) {
            self.block_header(input, number)
        } else if input.starts_with(b";;  succ:") {
            let node = self.tree.open(Kind::Successors, Role::Derived, 0, input);
            let rest = self.edges(input);
            Ok(self.tree.close(node, further_comments(rest)))
        } else if let Some(number) = input.strip_prefix(FALLS_THROUGH.as_bytes()) {
            let node = self.tree.open(Kind::Successors, Role::Significant, 0, input);
            let rest = digit1.require(number, "a block number")?;
            self.tree.leaf(Kind::Block, Role::Numbered(Space::Block), number, rest);
            Ok(self.tree.close(node, rest))
        } else {
            Ok(line_end(input))
        }
    }

    fn block_header<'a>(&mut self, input: Input<'a>, number: Input<'a>) -> Step<'a> {
        let node = self.tree.open(Kind::BlockHeader, Role::Derived, 0, input);
        let mut rest = line_end(self.tree.leaf(
            Kind::Block,
            Role::Derived,
            number,
            digit1.require(number, "a block number")?,
        ));
        while next_line(rest).starts_with(b";;") {
            let start = next_line(rest);
            if start.starts_with(b";;  pred:") {
                rest = self.edges(start);
                continue;
            }
            if let Some(previous) = start.strip_prefix(b";;  prev block ") {
                let rest = self
                    .tree
                    .token(Kind::Link, Role::Derived, digit1, previous)
                    .unwrap_or(previous);
                if let Some(next) = after(line(rest), b"next block ") {
                    self.tree.token(
                        Kind::Link,
                        Role::Derived,
                        digit1,
                        &rest[line(rest).len() - next.len()..],
                    );
                }
            }
            rest = line_end(start);
        }
        Ok(self.tree.close(node, rest))
    }

    /// Reads the lines of a `pred:` or `succ:` list, and returns the input from the last one's end.
    fn edges<'a>(&mut self, input: Input<'a>) -> Input<'a> {
        let mut start = blanks(&input[b";;  succ:".len()..]);
        loop {
            let end = line_end(start);
            if !consumed(start, end).is_empty() {
                let edge = self.tree.open(Kind::Edge, Role::Derived, 0, start);
                self.tree.token(Kind::Block, Role::Derived, word(), start);
                self.tree.close(edge, end);
            }
            match next_line(end).strip_prefix(b";;              ") {
                Some(next) => start = blanks(next),
                None => return end,
            }
        }
    }
}

/// Skips the dataflow sets that follow a list of successors.
fn further_comments(mut end: Input<'_>) -> Input<'_> {
    while next_line(end).starts_with(b";;") && !next_line(end).starts_with(BLOCK_HEADER.as_bytes())
    {
        end = line_end(next_line(end));
    }
    end
}
