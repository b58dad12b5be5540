//! The grammar of a function's body: block headers, their lists, and instructions.

use nom::bytes::complete::{tag, take_while1};
use nom::character::complete::{alphanumeric1, char, digit1};

use super::log::after_slot_index;
use super::operand::{DEFINES, Style, starts_register};
use super::yaml::Parser;
use crate::syntax::parser::{
    Expected, Input, Step, Token, blanks, consumed, expected, line, line_end, next_line,
};
use crate::syntax::{Kind, Noise, Role, Space};

const SIGNIFICANT: Role = Role::Significant;

/// Whether a flag only promises something about the inputs. LLVM drops these at will.
pub(super) fn is_promise(flag: &[u8]) -> bool {
    matches!(
        flag,
        b"nsw"
            | b"nuw"
            | b"nusw"
            | b"exact"
            | b"disjoint"
            | b"nneg"
            | b"samesign"
            | b"inbounds"
            | b"nofpexcept"
    )
}

/// The flags that come before an opcode.
fn is_flag(word: &[u8]) -> bool {
    is_promise(word)
        || matches!(
            word,
            b"nnan"
                | b"ninf"
                | b"nsz"
                | b"arcp"
                | b"contract"
                | b"afn"
                | b"reassoc"
                | b"frame-setup"
                | b"frame-destroy"
                | b"nomerge"
                | b"unpredictable"
                | b"noconvergent"
        )
}

#[inline]
pub(super) fn identifier<'a>() -> impl Token<'a> {
    take_while1(is_in_identifier)
}

#[inline]
fn is_in_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'$')
}

/// Whether LLVM can read a name that is not in quotes.
pub(crate) fn is_plain_name(name: &[u8]) -> bool {
    name.iter().copied().all(is_in_identifier)
}

#[inline]
pub(super) fn ends_line(input: Input<'_>) -> bool {
    matches!(input, [] | [b'\n' | b';', ..])
}

impl Parser {
    /// Reads the lines that are indented by more than `indent`, or those up to a log's next remark,
    /// and returns the input from the next.
    pub(super) fn body<'a>(&mut self, mut input: Input<'a>, indent: usize) -> Step<'a> {
        loop {
            let start = blanks(if self.is_log { after_slot_index(input) } else { input });
            let end = match start {
                [] => return Ok(start),
                [b'\n', ..] => start,
                [b'#', ..] if self.is_log => return Ok(input),
                _ if input.len() - start.len() <= indent && !self.is_log => return Ok(input),
                [b';', ..] => line_end(start),
                [b'}', rest @ ..] => self.tree.leaf(Kind::Bracket, SIGNIFICANT, start, rest),
                [b'b', b'b', b'.', ..] => self.block_header(start)?,
                _ if start.starts_with(b"successors:") => self.successors(start)?,
                _ if start.starts_with(b"liveins:") => self.live_ins(start)?,
                _ => self.instruction(start)?,
            };
            input = match blanks(end) {
                [b'\n', rest @ ..] => rest,
                rest if ends_line(rest) => next_line(rest),
                rest => return Err(expected(rest, "`,` or the end of the line")),
            };
        }
    }

    /// Reads `bb.3.name (attributes):`. LLVM does not quote the name, whatever is in it.
    fn block_header<'a>(&mut self, input: Input<'a>) -> Step<'a> {
        let node = self.tree.open(Kind::BlockHeader, SIGNIFICANT, 0, input);
        let number = &input[b"bb.".len()..];
        let rest = self.tree.leaf(
            Kind::Block,
            Role::Numbered(Space::Block),
            number,
            digit1.require(number, "a block number")?,
        );
        let text = line(rest);
        let colon =
            (0..text.len()).find(|&at| text[at] == b':' && ends_line(blanks(&text[at + 1..])));
        let text = text[..colon.ok_or(expected(line_end(rest), "`:`"))?].trim_ascii_end();
        let attributes =
            text.iter().position(|&byte| byte == b'(').filter(|_| text.ends_with(b")"));
        let name = text[..attributes.unwrap_or(text.len())].trim_ascii_end();
        if !name.is_empty() {
            self.tree.leaf(Kind::String, Role::Noise(Noise::SourceName), rest, &rest[name.len()..]);
        }
        if let Some(open) = attributes {
            self.tree.leaf(Kind::Flag, SIGNIFICANT, &rest[open..], &rest[text.len()..]);
        }
        Ok(self.tree.close(node, &blanks(&rest[text.len()..])[1..]))
    }

    fn successors<'a>(&mut self, input: Input<'a>) -> Step<'a> {
        self.list(Kind::Successors, input, |parser, start| {
            let edge = parser.tree.open(Kind::Edge, SIGNIFICANT, 0, start);
            tag("%bb.").require(start, "a block, such as `%bb.1`")?;
            let mut rest = parser.reference(start).ok_or(expected(start, "a block number"))?;
            if let Some(weight) = char('(').skip(blanks(rest)) {
                let end = alphanumeric1.require(weight, "a probability")?;
                rest = char(')')
                    .require(parser.tree.leaf(Kind::Integer, SIGNIFICANT, weight, end), "`)`")?;
            }
            Ok(parser.tree.close(edge, rest))
        })
    }

    fn live_ins<'a>(&mut self, input: Input<'a>) -> Step<'a> {
        self.list(Kind::LiveIns, input, |parser, start| {
            char('$').require(start, "a hard register")?;
            parser.register(start, 0)
        })
    }

    fn list<'a>(
        &mut self,
        kind: Kind,
        input: Input<'a>,
        element: fn(&mut Self, Input<'a>) -> Step<'a>,
    ) -> Step<'a> {
        let node = self.tree.open(kind, SIGNIFICANT, 0, input);
        let mut end = self.tree.leaf(
            Kind::Head,
            SIGNIFICANT,
            input,
            (identifier(), char(':')).require(input, "`:`")?,
        );
        let mut next = Some(blanks(end)).filter(|first| !ends_line(first));
        while let Some(start) = next {
            end = element(self, start)?;
            next = char(',').skip(blanks(end)).map(blanks);
        }
        Ok(self.tree.close(node, end))
    }

    /// Reads a text that is one instruction.
    pub(super) fn lone_instruction<'a>(&mut self, input: Input<'a>) -> Step<'a> {
        match blanks(self.instruction(input)?) {
            [] => Ok(&[]),
            rest => Err(expected(rest, "one instruction, and nothing after it")),
        }
    }

    fn instruction<'a>(&mut self, input: Input<'a>) -> Step<'a> {
        let node = self.tree.open(Kind::Insn, SIGNIFICANT, 0, input);
        let mut rest = input;
        if starts_register(rest) {
            rest = blanks(self.register(rest, DEFINES)?);
            while let [b',', next @ ..] = rest {
                rest = blanks(self.register(blanks(next), DEFINES)?);
            }
            rest = blanks(char('=').require(rest, "`=`")?);
        }
        let (opcode, mut end) = self.flags_and_opcode(rest)?;
        if opcode.starts_with(b"DBG_") {
            self.tree.set_role(node, Role::Noise(Noise::Debug));
        }
        let style = if matches!(opcode, b"CFI_INSTRUCTION" | b"INLINEASM" | b"INLINEASM_BR") {
            Style::Words
        } else {
            Style::Strict
        };
        let mut next = Some(blanks(end));
        while let Some(start) =
            next.filter(|start| !ends_line(start) && !matches!(start, [b':' | b'{', ..]))
        {
            end = self.operand(end, start, style)?;
            next = char(',').skip(blanks(end)).map(blanks);
        }
        // A comma may follow the last operand.
        end = char(',').skip(blanks(end)).unwrap_or(end);
        if blanks(end).starts_with(b"::") {
            end = self.memory(blanks(end))?;
        }
        if let brace @ [b'{', rest @ ..] = blanks(end) {
            end = self.tree.leaf(Kind::Bracket, SIGNIFICANT, brace, rest);
        }
        Ok(self.tree.close(node, end))
    }

    fn flags_and_opcode<'a>(
        &mut self,
        mut input: Input<'a>,
    ) -> Result<(&'a [u8], Input<'a>), Expected> {
        loop {
            let end = identifier()
                .skip(input)
                .filter(|_| input[0].is_ascii_alphabetic() || input[0] == b'_');
            let end = end.ok_or(expected(input, "an opcode"))?;
            let word = consumed(input, end);
            let is_lower = || word.iter().all(|byte| matches!(byte, b'a'..=b'z' | b'-'));
            let kind = match blanks(end) {
                _ if word[0].is_ascii_uppercase() => Kind::Head,
                _ if is_flag(word) => Kind::Flag,
                // A flag from a newer LLVM.
                [b'A'..=b'Z', ..] if is_lower() => Kind::Opaque,
                _ => Kind::Head,
            };
            self.tree.leaf(kind, SIGNIFICANT, input, end);
            if kind == Kind::Head {
                return Ok((word, end));
            }
            input = blanks(end);
        }
    }
}
