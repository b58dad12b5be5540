//! The grammar of what a logged listing has before its body. It gives the nodes that the same
//! things get in a MIR file: an entry for each table, and a list for each row.

use bytes::Bytes;
use memchr::{memchr, memrchr};
use nom::bytes::complete::tag;
use nom::character::complete::{char, digit1};
use nom::combinator::opt;

use super::{END, START};
use crate::mir::yaml::{Parser, parse_with};
use crate::source::Fault;
use crate::syntax::parser::{Input, Step, Token, blanks, expected, line, line_end, next_line};
use crate::syntax::{Kind, Noise, Role, Space, Tree};

const SIGNIFICANT: Role = Role::Significant;

pub(in crate::mir) fn parse(text: Bytes) -> Result<Tree, Fault> {
    parse_with(text, Parser::logged)
}

/// The input after the `16B` and the tab that start a line once instructions have positions.
#[inline]
pub(in crate::mir) fn after_slot_index(input: Input<'_>) -> Input<'_> {
    (digit1, char('B')).skip(input).unwrap_or(input)
}

fn starts_body(input: Input<'_>) -> bool {
    blanks(after_slot_index(input)).starts_with(b"bb.") || input.starts_with(END.as_bytes())
}

/// The input after the `fi#`, `cp#` or `%jump-table.` that opens a row, and what the row numbers.
fn row_start(input: Input<'_>) -> Option<(Input<'_>, Space)> {
    let starts =
        [("fi#", Space::Slot), ("cp#", Space::Constant), ("%jump-table.", Space::JumpTable)];
    starts.iter().find_map(|&(start, space)| Some((input.strip_prefix(start.as_bytes())?, space)))
}

impl Parser {
    fn logged<'a>(&mut self, input: Input<'a>) -> Step<'a> {
        self.is_log = true;
        let first = tag(START).skip(input).or_else(|| tag(START).skip(next_line(input)));
        let first = first.ok_or(expected(input, "`# Machine code for function`"))?;
        self.properties(&first[memrchr(b':', line(first)).unwrap_or(line(first).len())..]);
        let mut rest = next_line(first);
        while !rest.is_empty() && !starts_body(rest) {
            let start = blanks(rest);
            rest = next_line(if line(start).is_empty() { start } else { self.table(start)? });
        }
        let rest = self.body(rest, 0)?;
        tag(END).require(rest, "an instruction, or the end of the function")
    }

    fn properties(&mut self, input: Input<'_>) {
        let entry = self.tree.open(Kind::Entry, Role::Derived, 0, input);
        self.tree.leaf(Kind::Head, SIGNIFICANT, input, input);
        self.rest_of_line(blanks(input.strip_prefix(b":").unwrap_or(input)));
        self.tree.close(entry, line_end(input));
    }

    fn rest_of_line<'a>(&mut self, input: Input<'a>) -> Input<'a> {
        let end = &input[line(input).trim_ascii_end().len()..];
        if end.len() < input.len() {
            self.tree.leaf(Kind::Word, SIGNIFICANT, input, end)
        } else {
            end
        }
    }

    /// Reads `Title: value`, and any rows below it.
    fn table<'a>(&mut self, input: Input<'a>) -> Step<'a> {
        let title =
            input[..memchr(b':', line(input)).unwrap_or(line(input).len())].trim_ascii_end();
        let entry = self.tree.open(Kind::Entry, SIGNIFICANT, 0, input);
        let mut end = self.tree.leaf(Kind::Head, SIGNIFICANT, input, &input[title.len()..]);
        end = char(':').skip(end).unwrap_or(end);
        if row_start(blanks(next_line(end))).is_some() && line(blanks(end)).is_empty() {
            let rows = self.tree.open(Kind::Vector, SIGNIFICANT, 0, blanks(next_line(end)));
            while let Some((number, space)) = row_start(blanks(next_line(end))) {
                end = self.row(blanks(next_line(end)), number, space)?;
            }
            self.tree.close(rows, end);
        } else if !line(blanks(end)).is_empty() {
            end = self.names_in_line(blanks(end));
        }
        Ok(self.tree.close(entry, end))
    }

    fn row<'a>(&mut self, input: Input<'a>, number: Input<'a>, space: Space) -> Step<'a> {
        let row = self.tree.open(Kind::List, SIGNIFICANT, 0, input);
        self.tree.leaf(Kind::Head, SIGNIFICANT, input, number);
        let end = (opt(char('-')), digit1).require(number, "a number")?;
        // Fixed objects count up to -1 here, but from 0 in the body.
        let is_fixed = number.starts_with(b"-");
        let role = if is_fixed { Role::Noise(Noise::Serial) } else { Role::Numbered(space) };
        self.tree.leaf(Kind::Integer, role, number, end);
        let value = blanks(char(':').require(end, "`:`")?);
        let end = match space {
            Space::JumpTable => self.names_in_line(value),
            _ => self.rest_of_line(value),
        };
        Ok(self.tree.close(row, end))
    }

    /// Reads words to the end of the line, among which may be blocks and virtual registers.
    fn names_in_line<'a>(&mut self, mut input: Input<'a>) -> Input<'a> {
        while let Some(at) = memchr(b'%', line(input)) {
            let (words, name) = (input[..at].trim_ascii(), &input[at..]);
            if !words.is_empty() {
                self.tree.leaf(
                    Kind::Word,
                    SIGNIFICANT,
                    blanks(input),
                    &blanks(input)[words.len()..],
                );
            }
            let register = Role::Numbered(Space::Register);
            input = self
                .reference(name)
                .or_else(|| self.tree.token(Kind::Register, register, digit1, &name[1..]))
                .unwrap_or(&name[1..]);
        }
        self.rest_of_line(input)
    }
}
