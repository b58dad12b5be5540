//! The grammar of the chain's items: insns, labels, notes, barriers and jump tables.
//!
//! People write these in editors, so whatever GCC can work out may be left off: the UID, the links,
//! the block, the location, the insn code and the notes.

use memchr::{memchr, memmem};
use nom::Parser as _;
use nom::bytes::complete::{tag, take_till1};
use nom::character::complete::{char, digit1};
use nom::combinator::opt;
use nom::multi::many0_count;

use super::expr::{Parser, bracketed, closing, head, integer, space, word};
use super::{Code, Head, free_text};
use crate::syntax::parser::{
    Expected, Input, Step, Token, blanks, consumed, contains, expected, line,
};
use crate::syntax::{Kind, Noise, Role, Space};

const SERIAL: Role = Role::Noise(Noise::Serial);
const DEBUG: Role = Role::Noise(Noise::Debug);

/// The input after a number or `#` that stands alone.
#[inline]
fn field(input: Input<'_>) -> Option<Input<'_>> {
    let rest = digit1.or(tag("#")).skip(input)?;
    matches!(rest, [..=b' ' | b')' | b'(', ..]).then_some(rest)
}

impl Parser {
    pub(super) fn item<'a>(&mut self, input: Input<'a>, depth: usize) -> Step<'a> {
        let (mut code, rest) = head(input)?;
        if !code.is_item() {
            return Err(expected(&input[1..], "an insn, a note, a label or a barrier"));
        }
        let mut role = if code == Code::DebugInsn { DEBUG } else { Role::Significant };
        let node = self.tree.open(Kind::Insn, role, code as u8, input);
        let start = blanks(self.tree.leaf(Kind::Head, Role::Significant, &input[1..], rest));
        let uid = self.tree.next();
        let mut rest = self.field(Kind::Uid, SERIAL, start);
        let has_uid = rest.len() < start.len();
        rest = self.field(Kind::Link, SERIAL, rest);
        rest = space(self.field(Kind::Link, SERIAL, rest));
        rest = match code {
            Code::Barrier => rest,
            Code::Label => self.code_label(rest)?,
            Code::Note => {
                (code, role, rest) = self.note(rest, depth)?;
                self.tree.set_tag(node, code as u8);
                self.tree.set_role(node, role);
                rest
            }
            _ => self.insn(code, rest, depth)?,
        };
        if has_uid && matches!(code, Code::Label | Code::DeletedLabel) {
            self.tree.set_role(uid, Role::Numbered(Space::Label));
        }
        Ok(self.tree.close(node, closing(rest)?))
    }

    #[inline]
    fn field<'a>(&mut self, kind: Kind, role: Role, input: Input<'a>) -> Input<'a> {
        field(input).map_or(input, |rest| blanks(self.tree.leaf(kind, role, input, rest)))
    }

    /// Reads the block's number, if there is one before the last number.
    fn block_before_number<'a>(&mut self, input: Input<'a>) -> Input<'a> {
        match field(input).and_then(|rest| field(blanks(rest))) {
            Some(_) => self.field(Kind::Block, Role::Derived, input),
            None => input,
        }
    }

    fn code_label<'a>(&mut self, input: Input<'a>) -> Step<'a> {
        let rest = self.block_before_number(input);
        let rest = space(self.field(Kind::Integer, SERIAL, rest));
        let end = tag("(nil)").skip(rest).or_else(|| free_text::name(rest));
        let mut rest = end.map_or(rest, |end| {
            self.tree.leaf(Kind::String, Role::Noise(Noise::SourceName), rest, end)
        });
        let uses = (char('['), integer(), tag(" uses]"));
        rest = blanks(rest);
        rest = blanks(self.tree.token(Kind::UseCount, Role::Derived, uses, rest).unwrap_or(rest));
        Ok(self.tree.token(Kind::Flag, Role::Significant, bracketed(), rest).unwrap_or(rest))
    }

    /// Reads a note. Its kind comes last, and says how to read what comes before.
    fn note<'a>(
        &mut self,
        input: Input<'a>,
        depth: usize,
    ) -> Result<(Code, Role, Input<'a>), Expected> {
        let name = note_name(input)
            .ok_or(expected(input, "a note's kind, such as `NOTE_INSN_DELETED`"))?;
        let end = word().require(name, "a note's kind")?;
        let kind = &consumed(name, end)[b"NOTE_INSN_".len()..];
        let mut rest = match kind.starts_with(b"EH_REGION_") {
            true => self.block_before_number(input),
            false => self.field(Kind::Block, Role::Derived, input),
        };
        let (code, role) = match kind {
            b"BASIC_BLOCK" => (Code::BlockNote, Role::Significant),
            b"DELETED_LABEL" => (Code::DeletedLabel, Role::Significant),
            b"DELETED" => (Code::Note, Role::Noise(Noise::Comment)),
            b"VAR_LOCATION"
            | b"CALL_ARG_LOCATION"
            | b"BEGIN_STMT"
            | b"INLINE_ENTRY"
            | b"BLOCK_BEG"
            | b"BLOCK_END"
            | b"DELETED_DEBUG_LABEL" => (Code::Note, DEBUG),
            _ => (Code::Note, Role::Significant),
        };
        rest = space(rest);
        if let Some(number) = rest.strip_prefix(b"[bb ") {
            let end = digit1.require(number, "a block number")?;
            char(']').require(
                self.tree.leaf(Kind::Integer, Role::Numbered(Space::Block), number, end),
                "`]`",
            )?;
        } else if rest.starts_with(b"(var_location") {
            self.expr(rest, depth)?;
        } else if rest.len() > name.len() {
            let role = if code == Code::DeletedLabel {
                Role::Noise(Noise::SourceName)
            } else {
                Role::Significant
            };
            self.tree.leaf(
                Kind::String,
                role,
                rest,
                &rest[consumed(rest, name).trim_ascii_end().len()..],
            );
        }
        let rest = blanks(self.tree.leaf(Kind::Word, Role::Significant, name, end));
        Ok((code, role, self.field(Kind::Integer, SERIAL, rest)))
    }

    #[inline]
    fn insn<'a>(&mut self, code: Code, input: Input<'a>, depth: usize) -> Step<'a> {
        let rest = space(self.field(Kind::Block, Role::Derived, input));
        let mut rest = blanks(self.expr(rest, depth)?);
        if let Some(end) = location(rest) {
            rest = blanks(self.tree.leaf(Kind::Location, Role::Noise(Noise::Location), rest, end));
        }
        if let Some(mut end) = integer().skip(rest).or_else(|| char('#').skip(rest)) {
            let name = (tag(" {"), take_till1(|byte| matches!(byte, b'}' | b'\n')), char('}'));
            end = name.skip(end).unwrap_or(end);
            rest = self.tree.leaf(Kind::Word, Role::Derived, rest, end);
        }
        for _ in 0..if code == Code::CallInsn { 2 } else { 1 } {
            rest = space(rest);
            if rest.starts_with(b"(") {
                rest = self.list(rest, depth)?;
            }
        }
        rest = space(rest);
        if let Some(target) = rest.strip_prefix(b"-> ") {
            let node = self.tree.open(Kind::Edge, Role::Derived, 0, rest);
            let end = self.tree.leaf(
                Kind::Label,
                Role::Derived,
                target,
                word().require(target, "a label")?,
            );
            rest = self.tree.close(node, end);
        }
        Ok(rest)
    }

    /// Reads notes or a call's usage. The text nests each entry in the one before, and a call may
    /// have hundreds, so they are made siblings here.
    fn list<'a>(&mut self, input: Input<'a>, depth: usize) -> Step<'a> {
        let list = self.tree.open(Kind::List, Role::Significant, 0, input);
        let (mut rest, mut entries, mut derived) = (input, 0, 0);
        while !rest.starts_with(b"(nil)") {
            let (Code::List, after_head) = head(rest)? else {
                return Err(expected(&rest[1..], "`expr_list`, `insn_list`, `int_list` or `nil`"));
            };
            let datum = space(after_head);
            let role = entry_role(Head(consumed(rest, after_head)).mode(), datum);
            let entry = self.tree.open(Kind::Entry, role, 0, rest);
            self.tree.leaf(Kind::Head, Role::Significant, &rest[1..], after_head);
            let end = match (&rest[1..4], datum) {
                (_, [b'(', ..]) => self.expr(datum, depth)?,
                (b"ins", _) => self.label(datum)?,
                _ => self.tree.leaf(
                    Kind::Integer,
                    Role::Significant,
                    datum,
                    integer().require(datum, "a value")?,
                ),
            };
            rest = space(self.tree.close(entry, end));
            entries += 1;
            derived += usize::from(!role.matters());
        }
        rest = self.tree.leaf(Kind::Word, Role::Significant, rest, &rest[b"(nil)".len()..]);
        for entry in 0..entries {
            let start = space(rest);
            rest = closing(start)?;
            if entry < derived {
                self.tree.leaf(Kind::Bracket, Role::Derived, start, rest);
            }
        }
        Ok(self.tree.close(list, rest))
    }
}

#[inline]
fn entry_role(kind: &[u8], datum: Input<'_>) -> Role {
    match kind {
        // In stack form, the death of an x87 register is a pop.
        b"REG_DEAD" | b"REG_UNUSED" if is_x87(datum) => Role::Significant,
        b"REG_DEAD" | b"REG_UNUSED" | b"REG_EQUAL" | b"REG_EQUIV" | b"REG_CALL_DECL"
        | b"REG_INC" | b"REG_LABEL_OPERAND" | b"REG_LABEL_TARGET" => Role::Derived,
        b"REG_CALL_ARG_LOCATION" => DEBUG,
        _ => Role::Significant,
    }
}

#[inline]
fn is_x87(register: Input<'_>) -> bool {
    let name = (char('('), word(), char(' '), digit1, tag(" st")).skip(register);
    matches!(name, Some([b'(' | b')' | b' ', ..]))
}

/// The input from the `NOTE_INSN_` of the note that is being read.
#[inline]
fn note_name(input: Input<'_>) -> Option<Input<'_>> {
    let mut rest = input;
    while !rest.starts_with(b"NOTE_INSN_") {
        rest = &rest[1 + memchr(b'N', rest.get(1..)?)?..];
    }
    let before = consumed(input, rest);
    (before.len() < 16 || !contains(before, b"\n(")).then_some(rest)
}

/// The input after `"f.c":24:9 discrim 1`, or the older `"f.c":24` or `f.c:24`.
#[inline]
fn location(input: Input<'_>) -> Option<Input<'_>> {
    let file_end = match input {
        [b'"', name @ ..] => match &name[memchr(b'"', name)?..] {
            [_, rest @ ..] if rest.starts_with(b":") => rest,
            _ => &name[memmem::find(line(name), b"\":")? + 1..],
        },
        [b'(' | b')' | b'\n' | b'-' | b'#', ..] => return None,
        _ if field(input).is_some() => return None,
        _ => {
            let is_line = |pair: &[u8]| matches!(pair, [b':', b'0'..=b'9']);
            &input[line(input).windows(2).position(is_line)?..]
        }
    };
    (many0_count((char(':'), digit1)), opt((tag(" discrim "), digit1))).skip(file_end)
}
