//! The grammar of an instruction's operands.

use memchr::{memchr2, memmem};
use nom::bytes::complete::{take_till, take_while1};
use nom::character::complete::{char, digit1};

use super::body::{ends_line, identifier};
use super::yaml::Parser;
use crate::syntax::parser::{Input, Step, Token, blanks, consumed, expected, line};
use crate::syntax::{Kind, Noise, Role, Space};

const SIGNIFICANT: Role = Role::Significant;

// The bits of a register operand's tag.
pub(crate) const REGISTER: u8 = 1;
pub(crate) const DEFINES: u8 = 1 << 1;
pub(crate) const IMPLICIT: u8 = 1 << 2;
pub(crate) const UNDEFINED: u8 = 1 << 3;
pub(super) const EARLY: u8 = 1 << 4;
pub(super) const INTERNAL: u8 = 1 << 5;
pub(super) const DEBUG: u8 = 1 << 6;
pub(super) const PART: u8 = 1 << 7;

/// Whether an operand may be any run of words, as those of a CFI directive are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Strict,
    Words,
}

/// What a `%` introduces, other than a virtual register.
const PREFIXES: [(&[u8], Option<Space>); 8] = [
    (b"%bb.", Some(Space::Block)),
    (b"%stack.", Some(Space::Slot)),
    (b"%fixed-stack.", Some(Space::FixedSlot)),
    (b"%const.", Some(Space::Constant)),
    (b"%jump-table.", Some(Space::JumpTable)),
    (b"%subreg.", None),
    (b"%ir.", None),
    (b"%ir-block.", None),
];

#[inline]
fn prefix(input: Input<'_>) -> Option<(Input<'_>, Option<Space>)> {
    PREFIXES.iter().find_map(|&(prefix, space)| Some((input.strip_prefix(prefix)?, space)))
}

/// The input after a register's flag, with what the flag means.
#[inline]
fn flag(input: Input<'_>) -> Option<(Input<'_>, u8, Role)> {
    let rest = take_while1(|byte| matches!(byte, b'a'..=b'z' | b'-'))
        .skip(input)
        .filter(|rest| rest.starts_with(b" "))?;
    let bits = match consumed(input, rest) {
        b"killed" | b"dead" => return Some((rest, 0, Role::Derived)),
        b"renamable" => 0,
        b"implicit" => IMPLICIT,
        b"implicit-def" => IMPLICIT | DEFINES,
        b"def" => DEFINES,
        b"undef" => UNDEFINED,
        b"early-clobber" => EARLY,
        b"internal" => INTERNAL,
        b"debug-use" => DEBUG,
        _ => return None,
    };
    Some((rest, bits, SIGNIFICANT))
}

#[inline]
pub(super) fn starts_register(input: Input<'_>) -> bool {
    match input {
        // A log spells the flags of an asm operand as `$0:[regdef:GR32]`.
        [b'$', b'0'..=b'9', ..] => false,
        [b'$', ..] | [b'%', b'0'..=b'9', ..] => true,
        [b'%', ..] => prefix(input).is_none(),
        [b'_', next, ..] => matches!(next, 0..=b' ' | b',' | b':' | b'('),
        [b'a'..=b'z', ..] => flag(input).is_some(),
        _ => false,
    }
}

#[inline]
fn name<'a>() -> impl Token<'a> {
    take_while1(|byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'$'))
}

/// Whether a word is followed by its value, as a constant's type is.
fn takes_value(word: &[u8]) -> bool {
    match word {
        b"half" | b"bfloat" | b"float" | b"double" | b"fp128" | b"x86_fp80" | b"ppc_fp128" => true,
        b"pre-instr-symbol"
        | b"post-instr-symbol"
        | b"heap-alloc-marker"
        | b"pcsections"
        | b"mmra"
        | b"cfi-type"
        | b"deactivation-symbol"
        | b"debug-location"
        | b"debug-instr-number"
        | b"distinct" => true,
        [b'i' | b's' | b'p', digits @ ..] => {
            !digits.is_empty() && digits.iter().all(u8::is_ascii_digit)
        }
        _ => false,
    }
}

fn takes_arguments(word: &[u8]) -> bool {
    matches!(
        word,
        b"blockaddress"
            | b"intrinsic"
            | b"intpred"
            | b"floatpred"
            | b"shufflemask"
            | b"target-index"
            | b"liveout"
            | b"CustomRegMask"
            | b"dbg-instr-ref"
            | b"lanemask"
    )
}

impl Parser {
    /// Reads the operand at `input`. `previous` is the input after whatever came before it.
    #[inline]
    pub(super) fn operand<'a>(
        &mut self,
        previous: Input<'a>,
        mut input: Input<'a>,
        style: Style,
    ) -> Step<'a> {
        if input.starts_with(b"/*") {
            input = blanks(self.comment(input)?);
        }
        if let Some(flags) = input.strip_prefix(b"target-flags") {
            let end = (char('('), take_till(|byte| matches!(byte, b')' | b'\n')), char(')'))
                .require(blanks(flags), "flags in parentheses")?;
            input = blanks(self.tree.leaf(Kind::Flag, SIGNIFICANT, input, end));
        }
        if starts_register(input) {
            return self.register(input, 0);
        }
        let word = match input {
            [b'a'..=b'z' | b'A'..=b'Z', ..] => {
                identifier().skip(input).map_or(input, |rest| consumed(input, rest))
            }
            _ => &[],
        };
        // What is for the debugger takes its comma with it when it is left out.
        let node = match word.starts_with(b"debug-") || word == b"heap-alloc-marker" {
            true => self.tree.open(Kind::Operand, Role::Noise(Noise::Debug), 0, previous),
            false => self.tree.open(Kind::Operand, SIGNIFICANT, 0, input),
        };
        let kind = match (word, &input[word.len()..]) {
            ([], [b'0'..=b'9' | b'-', ..]) => Kind::Integer,
            ([], [b'%' | b'@' | b'&' | b'!' | b'<' | b'"' | b'.' | b'$', ..]) => Kind::Word,
            ([], _) => return Err(expected(input, "an operand")),
            (_, [b'(', ..]) if !takes_arguments(word) => Kind::Opaque,
            _ => Kind::Word,
        };
        let mut end = self.chunk(kind, input)?;
        let mut wants_value = takes_value(word);
        loop {
            let next = blanks(end);
            end = match next {
                [b'/', b'*', ..] => self.comment(next)?,
                [b',' | b':' | b'{', ..] => break,
                _ if ends_line(next) => break,
                [b'+' | b'-', b' ', offset @ ..] => self.tree.leaf(
                    Kind::Integer,
                    SIGNIFICANT,
                    next,
                    digit1.require(blanks(offset), "an offset")?,
                ),
                _ if std::mem::take(&mut wants_value) || style == Style::Words => {
                    self.chunk(Kind::Word, next)?
                }
                _ => break,
            };
        }
        Ok(self.tree.close(node, end))
    }

    #[inline]
    pub(super) fn register<'a>(&mut self, input: Input<'a>, mut bits: u8) -> Step<'a> {
        let node = self.tree.open(Kind::Operand, SIGNIFICANT, 0, input);
        let mut rest = input;
        while let Some((end, bit, role)) = flag(rest) {
            rest = blanks(self.tree.leaf(Kind::Flag, role, rest, end));
            bits |= bit;
        }
        rest = match rest {
            [b'%', start @ ..] => {
                bits |= REGISTER;
                self.tree.leaf(
                    Kind::Register,
                    Role::Numbered(Space::Register),
                    start,
                    name().require(start, "a register")?,
                )
            }
            [b'$' | b'_', ..] => {
                let end = name().require(rest, "a register")?;
                let is_none = matches!(consumed(rest, end), b"$noreg" | b"_");
                bits |= if is_none { 0 } else { REGISTER };
                self.tree.leaf(
                    if is_none { Kind::Word } else { Kind::HardRegister },
                    SIGNIFICANT,
                    rest,
                    end,
                )
            }
            _ => return Err(expected(rest, "a register")),
        };
        if let [b'.', index @ ..] = rest {
            bits |= PART;
            rest = self.tree.leaf(
                Kind::SubRegister,
                SIGNIFICANT,
                rest,
                name().require(index, "a sub-register index")?,
            );
        }
        if let [b':', class @ ..] = blanks(rest)
            && !class.starts_with(b":")
        {
            rest = self.tree.leaf(
                Kind::Class,
                SIGNIFICANT,
                rest,
                name().require(blanks(class), "a register class")?,
            );
        }
        // A type, or the operand that this one is tied to.
        while let group @ [b'(', inside @ ..] = blanks(rest) {
            let end = (take_till(|byte| matches!(byte, b')' | b'\n')), char(')'))
                .require(inside, "`)`")?;
            rest = self.tree.leaf(Kind::Word, SIGNIFICANT, group, end);
        }
        self.tree.set_tag(node, bits);
        Ok(self.tree.close(node, rest))
    }

    fn comment<'a>(&mut self, input: Input<'a>) -> Step<'a> {
        let close =
            memmem::find(line(input), b"*/").ok_or(expected(input, "a comment that ends"))?;
        Ok(self.tree.leaf(Kind::Word, Role::Noise(Noise::Comment), input, &input[close + 2..]))
    }

    /// Reads `:: (load (s32) from %stack.0), (store …)`.
    pub(super) fn memory<'a>(&mut self, input: Input<'a>) -> Step<'a> {
        let node = self.tree.open(Kind::Memory, SIGNIFICANT, 0, input);
        let mut separator = &input[b"::".len()..];
        loop {
            char('(').require(blanks(separator), "a memory operand in parentheses")?;
            let end = self.chunk(Kind::Word, blanks(separator))?;
            match blanks(end) {
                [b',', rest @ ..] => separator = rest,
                _ => return Ok(self.tree.close(node, end)),
            }
        }
    }

    /// Reads up to a blank or a comma that is outside brackets and quotes. Numbered names become
    /// leaves of their own, and the text around them becomes leaves of `kind`.
    #[inline]
    fn chunk<'a>(&mut self, kind: Kind, input: Input<'a>) -> Step<'a> {
        let (mut start, mut rest, mut depth) = (input, input, 0_usize);
        loop {
            rest = match rest {
                [b'"' | b'`', inside @ ..] => {
                    match memchr2(rest[0], b'\n', inside).map(|at| &inside[at..]) {
                        Some([b'"' | b'`', after @ ..]) => after,
                        _ => return Err(expected(rest, "a string that ends")),
                    }
                }
                [b'%', ..] if matches!(prefix(rest), Some(([b'0'..=b'9', ..], Some(_)))) => {
                    self.text_between(kind, start, rest);
                    start = self.reference(rest).unwrap_or(&rest[1..]);
                    start
                }
                [b'{', ..] if depth == 0 && !consumed(input, rest).ends_with(b"!") => break,
                [b'(' | b'[' | b'{' | b'<', after @ ..] => {
                    depth += 1;
                    after
                }
                [b')' | b']' | b'}' | b'>', after @ ..] => {
                    depth =
                        depth.checked_sub(1).ok_or(expected(rest, "no closing bracket here"))?;
                    after
                }
                [] | [b'\n', ..] if depth > 0 => return Err(expected(rest, "a closing bracket")),
                [] | [..=b' ' | b',' | b';', ..] if depth == 0 => break,
                [b':', b':', ..] | [b'/', b'*', ..] if depth == 0 => break,
                _ => &rest[1..],
            };
        }
        self.text_between(kind, start, rest);
        if rest.len() < input.len() { Ok(rest) } else { Err(expected(input, "an operand")) }
    }

    #[inline]
    fn text_between(&mut self, kind: Kind, start: Input<'_>, end: Input<'_>) {
        if start.len() > end.len() {
            self.tree.leaf(kind, SIGNIFICANT, start, end);
        }
    }

    /// Reads a numbered name such as `%bb.3` or `%stack.0.buffer`.
    pub(super) fn reference<'a>(&mut self, input: Input<'a>) -> Option<Input<'a>> {
        let (number, Some(space)) = prefix(input)? else { return None };
        let end = digit1.skip(number)?;
        self.tree.leaf(Kind::Word, SIGNIFICANT, input, number);
        self.tree.leaf(
            if space == Space::Block { Kind::Block } else { Kind::Integer },
            Role::Numbered(space),
            number,
            end,
        );
        let odd = self
            .odd_names
            .iter()
            .filter_map(|name| end.strip_prefix(name.as_slice()))
            .min_by_key(|rest| rest.len());
        let after_name = odd.or_else(|| (char('.'), identifier()).skip(end));
        Some(after_name.map_or(end, |rest| {
            self.tree.leaf(Kind::String, Role::Noise(Noise::SourceName), end, rest)
        }))
    }

    /// Marks the name in a quoted YAML scalar, such as `'%5'` or `'%bb.1'`.
    pub(super) fn name_in_scalar(&mut self, input: Input<'_>) {
        if self.reference(input).is_none() && starts_register(input) {
            self.tree.token(Kind::Register, Role::Numbered(Space::Register), name(), &input[1..]);
        }
    }
}
