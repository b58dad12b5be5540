//! The grammar of RTL expressions.

use nom::Parser as _;
use nom::bytes::complete::{tag, take_till1, take_while1};
use nom::character::complete::{char, digit1};
use nom::combinator::opt;
use nom::sequence::delimited;

use super::{Code, free_text};
use crate::syntax::parser::{
    Builder, Expected, Input, Step, Token, blanks, consumed, deeper, expected,
};
use crate::syntax::{Kind, Noise, Role, Space};

const SIGNIFICANT: Role = Role::Significant;

/// The rules of RTL's grammar. Each takes the input from the first byte of what it reads.
pub(super) struct Parser {
    pub tree: Builder,
}

/// Skips blanks and line ends.
#[inline]
pub(super) fn space(input: Input<'_>) -> Input<'_> {
    let mut rest = input;
    while let [b' ' | b'\n' | b'\t' | b'\r', after @ ..] = rest {
        // Indentation is a fifth of a dump.
        rest = after.strip_prefix(b"        ").unwrap_or(after);
    }
    rest
}

#[inline]
pub(super) fn closing(input: Input<'_>) -> Step<'_> {
    match input {
        [b')', rest @ ..] => Ok(rest),
        _ => char(')').require(space(input), "`)`"),
    }
}

#[inline]
pub(super) fn integer<'a>() -> impl Token<'a> {
    (opt(char('-')), digit1)
}

#[inline]
pub(super) fn word<'a>() -> impl Token<'a> {
    take_till1(|byte| byte <= b' ' || matches!(byte, b'(' | b')' | b'[' | b']'))
}

/// Brackets around anything but brackets, such as `[0x10]`.
#[inline]
pub(super) fn bracketed<'a>() -> impl Token<'a> {
    delimited(char('['), take_till1(|byte| matches!(byte, b']' | b'(' | b'\n')), char(']'))
}

/// Reads `(name/flags:mode`, and returns the code and the input after it.
#[inline]
pub(super) fn head(input: Input<'_>) -> Result<(Code, Input<'_>), Expected> {
    let start = char('(').require(input, "an expression in parentheses")?;
    let letters = take_while1(|byte: u8| matches!(byte, b'a'..=b'z' | b'_' | b'0'..=b'9'));
    let mut rest = letters.require(start, "an RTL code")?;
    let code = Code::named(consumed(start, rest));
    while let [b'/', b'a'..=b'z', after @ ..] = rest {
        rest = after;
    }
    if let [b':', mode @ ..] = rest {
        rest = take_while1(|byte: u8| byte.is_ascii_alphanumeric() || byte == b'_')
            .require(mode, "a mode")?;
    }
    Ok((code, rest))
}

impl Parser {
    pub(super) fn expr<'a>(&mut self, input: Input<'a>, depth: usize) -> Step<'a> {
        let depth = deeper(depth, input)?;
        let (code, rest) = head(input)?;
        if code.is_item() {
            return self.item(input, depth);
        }
        let node = self.tree.open(Kind::Expr, SIGNIFICANT, code as u8, input);
        let kind = if code == Code::Unknown { Kind::Opaque } else { Kind::Head };
        let rest = space(self.tree.leaf(kind, SIGNIFICANT, &input[1..], rest));
        let rest = match code {
            Code::Reg => self.register(rest)?,
            Code::ConstInt => self.const_int(rest)?,
            Code::Mem => self.memory(rest, depth)?,
            Code::SymbolRef => self.symbol(rest)?,
            Code::LabelRef => self.label_ref(rest, depth)?,
            Code::Subreg => self.subreg(rest, depth)?,
            Code::Mixed if rest.starts_with(b"(\"") => {
                self.string(free_text::constant_string, rest)?
            }
            Code::AsmOperands | Code::AsmInput => self.asm(code, rest, depth)?,
            Code::VarLocation => self.var_location(rest, depth)?,
            Code::Number | Code::DebugName => self.rest_of_expr(Kind::Word, SIGNIFICANT, rest)?,
            _ => match code.arity() {
                Some(arity) => {
                    (0..arity).try_fold(rest, |rest, _| self.expr(space(rest), depth))?
                }
                None => self.operands(rest, b')', depth)?,
            },
        };
        Ok(self.tree.close(node, closing(rest)?))
    }

    /// Reads operands of any kind, up to `end`.
    fn operands<'a>(&mut self, mut input: Input<'a>, end: u8, depth: usize) -> Step<'a> {
        loop {
            input = space(input);
            input = match input {
                [first, ..] if *first == end => return Ok(input),
                [b'(', b'"', ..] => self.string(free_text::name, input)?,
                [b'(', ..] if !input.starts_with(b"(interleave ") => self.expr(input, depth)?,
                [b'(', inside @ ..] => {
                    closing(self.rest_of_expr(Kind::Word, SIGNIFICANT, inside)?)?
                }
                [b'[', ..] => self.vector(input, depth)?,
                _ => self.tree.leaf(
                    Kind::Word,
                    SIGNIFICANT,
                    input,
                    word().require(input, "an operand")?,
                ),
            };
        }
    }

    fn vector<'a>(&mut self, input: Input<'a>, depth: usize) -> Step<'a> {
        let node = self.tree.open(Kind::Vector, SIGNIFICANT, 0, input);
        let inside = char('[').require(input, "`[`")?;
        let bracket = self.operands(inside, b']', deeper(depth, input)?)?;
        Ok(self.tree.close(node, &bracket[1..]))
    }

    pub(super) fn string<'a>(
        &mut self,
        end: fn(Input<'a>) -> Option<Input<'a>>,
        input: Input<'a>,
    ) -> Step<'a> {
        let rest = end(input).ok_or(expected(input, "a string that ends"))?;
        Ok(self.tree.leaf(Kind::String, SIGNIFICANT, input, rest))
    }

    fn rest_of_expr<'a>(&mut self, kind: Kind, role: Role, input: Input<'a>) -> Step<'a> {
        let rest = free_text::balanced(input).ok_or(expected(input, "`)` on this line"))?;
        Ok(if rest.len() < input.len() { self.tree.leaf(kind, role, input, rest) } else { rest })
    }

    #[inline]
    fn register<'a>(&mut self, input: Input<'a>) -> Step<'a> {
        let after_number = digit1.require(input, "a register number")?;
        let mut rest = blanks(after_number);
        if let [b')' | b'[', ..] = rest {
            self.tree.leaf(Kind::Register, Role::Numbered(Space::Register), input, after_number);
        } else {
            self.tree.leaf(Kind::Register, SIGNIFICANT, input, after_number);
            let name = (word(), opt((char('('), digit1, char(')'))));
            rest = blanks(self.tree.leaf(
                Kind::HardRegister,
                SIGNIFICANT,
                rest,
                name.require(rest, "`)`")?,
            ));
        }
        if let [b'[', ..] = rest {
            let end = free_text::register_annotation(rest)
                .ok_or(expected(rest, "an annotation that ends in ` ])`"))?;
            rest = self.tree.leaf(Kind::Word, Role::Noise(Noise::SourceName), rest, end);
        }
        Ok(rest)
    }

    #[inline]
    fn const_int<'a>(&mut self, input: Input<'a>) -> Step<'a> {
        let rest = blanks(self.tree.leaf(
            Kind::Integer,
            SIGNIFICANT,
            input,
            integer().require(input, "an integer")?,
        ));
        if rest.starts_with(b"x") {
            return Err(expected(input, "an integer in decimal"));
        }
        Ok(self.tree.token(Kind::Word, Role::Derived, bracketed(), rest).unwrap_or(rest))
    }

    fn subreg<'a>(&mut self, input: Input<'a>, depth: usize) -> Step<'a> {
        let rest = space(self.expr(input, depth)?);
        let end = digit1.skip(rest).or_else(|| bracketed().skip(rest));
        Ok(self.tree.leaf(
            Kind::Integer,
            SIGNIFICANT,
            rest,
            end.ok_or(expected(rest, "a byte offset"))?,
        ))
    }

    fn memory<'a>(&mut self, input: Input<'a>, depth: usize) -> Step<'a> {
        let start = space(self.expr(input, depth)?);
        let [b'[', inside @ ..] = start else { return Ok(start) };
        let bracket = free_text::memory_annotation(inside)
            .ok_or(expected(start, "an annotation that ends in `])`"))?;
        let node = self.tree.open(Kind::Memory, SIGNIFICANT, 0, start);
        let role =
            if inside.starts_with(b"0") { SIGNIFICANT } else { Role::Numbered(Space::AliasSet) };
        let rest = self.tree.token(Kind::Integer, role, digit1, inside).unwrap_or(inside);
        let layout = &rest[free_text::without_layout(consumed(rest, bracket)).len()..];
        let object = blanks(rest);
        if object.len() > layout.len() {
            let role = if object.starts_with(b"%sfp") {
                SIGNIFICANT
            } else {
                Role::Noise(Noise::SourceName)
            };
            self.tree.leaf(Kind::String, role, object, layout);
        }
        if layout.len() > bracket.len() {
            self.tree.leaf(Kind::Word, SIGNIFICANT, &layout[1..], bracket);
        }
        Ok(self.tree.close(node, &bracket[1..]))
    }

    fn symbol<'a>(&mut self, input: Input<'a>) -> Step<'a> {
        let rest = blanks(self.string(free_text::name, input)?);
        let rest =
            blanks(self.tree.token(Kind::Flag, SIGNIFICANT, bracketed(), rest).unwrap_or(rest));
        if !rest.starts_with(b"<") {
            return Ok(rest);
        }
        let end = free_text::declaration(rest)
            .ok_or(expected(rest, "a declaration that ends in `>)`"))?;
        Ok(self.tree.leaf(Kind::Word, Role::Noise(Noise::HostPointer), rest, end))
    }

    fn label_ref<'a>(&mut self, input: Input<'a>, depth: usize) -> Step<'a> {
        match input {
            [b'(', ..] => self.expr(input, depth),
            [b'[', inside @ ..] => tag(" deleted]").require(self.label(inside)?, "`deleted]`"),
            _ => self.label(input),
        }
    }

    pub(super) fn label<'a>(&mut self, input: Input<'a>) -> Step<'a> {
        let rest = digit1.or(tag("#")).require(input, "a label's UID")?;
        Ok(self.tree.leaf(Kind::Label, Role::Numbered(Space::Label), input, rest))
    }

    fn asm<'a>(&mut self, code: Code, input: Input<'a>, depth: usize) -> Step<'a> {
        let mut rest;
        if code == Code::AsmInput {
            rest = self.string(free_text::basic_asm, input)?;
        } else {
            rest = space(self.string(free_text::template, input)?);
            rest = space(self.string(free_text::name, rest)?);
            rest = self.tree.leaf(
                Kind::Integer,
                SIGNIFICANT,
                rest,
                digit1.require(rest, "an output's number")?,
            );
            rest = (0..3).try_fold(rest, |rest, _| self.vector(space(rest), depth))?;
        }
        self.rest_of_expr(Kind::Location, Role::Noise(Noise::Location), blanks(rest))
    }

    fn var_location<'a>(&mut self, input: Input<'a>, depth: usize) -> Step<'a> {
        let opens = |at: &[u8]| matches!(at, [b' ' | b'\n', b'(', b'a'..=b'z']);
        let length =
            input.windows(3).position(opens).ok_or(expected(input, "a variable and its value"))?;
        let rest = self.tree.leaf(Kind::Word, SIGNIFICANT, input, &input[length..]);
        let rest = blanks(self.expr(space(rest), depth)?);
        Ok(self.tree.token(Kind::Flag, SIGNIFICANT, bracketed(), rest).unwrap_or(rest))
    }
}
