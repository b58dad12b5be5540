//! Finds where GCC's free text ends.
//!
//! GCC prints pieces of the source program inside expressions without escaping them, so brackets
//! need not balance. Each kind of text is known by how it ends instead.

use memchr::{memchr2, memchr3, memmem};

use crate::syntax::parser::{Input, consumed};

/// The input from the first `end` on this line that is outside string constants and that `accept`
/// takes, given the text before it and the input after it.
#[inline]
fn unquoted<'a>(
    input: Input<'a>,
    end: u8,
    accept: impl Fn(&[u8], Input<'a>) -> bool,
) -> Option<Input<'a>> {
    let mut rest = input;
    loop {
        rest = &rest[memchr3(end, b'"', b'\n', rest)?..];
        rest = match rest {
            [b'\n', ..] => return None,
            [b'"', inside @ ..] => after_string(inside).unwrap_or(inside),
            _ if accept(consumed(input, rest), &rest[1..]) => return Some(rest),
            _ => &rest[1..],
        };
    }
}

fn after_string(mut inside: Input<'_>) -> Option<Input<'_>> {
    loop {
        inside = match &inside[memchr3(b'"', b'\\', b'\n', inside)?..] {
            [b'"', rest @ ..] => return Some(rest),
            [b'\\', _, rest @ ..] => rest,
            _ => return None,
        };
    }
}

/// The input after `[orig:84 x ] [84]`, or either half of it.
#[inline]
pub(super) fn register_annotation(input: Input<'_>) -> Option<Input<'_>> {
    let is_last = |before: &[u8], after: Input<'_>| {
        let digits = before.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        let before = &before[..before.len() - digits];
        after.starts_with(b")")
            && (before.ends_with(b" ") || before == b"[" || before.ends_with(b" ] ["))
    };
    unquoted(input, b']', is_last).map(|bracket| &bracket[1..])
}

/// The input from the bracket that closes `[1 a[i]+0 S4 A32]`.
#[inline]
pub(super) fn memory_annotation(input: Input<'_>) -> Option<Input<'_>> {
    let closes = |after: Input<'_>| after.starts_with(b")");
    unquoted(input, b']', |before, after| {
        closes(after) && without_layout(before).len() < before.len()
    })
    .or_else(|| unquoted(input, b']', |_, after| closes(after)))
}

/// A memory annotation less the size, alignment and address space at its end.
#[inline]
pub(super) fn without_layout(mut text: &[u8]) -> &[u8] {
    for mark in [&b" AS"[..], b" A", b" S"] {
        let length = match text {
            // The size of a scalable vector, as in `S[16, 16]`.
            [.., b']'] => text.iter().rev().position(|&byte| byte == b'[').map_or(0, |at| at + 1),
            _ => text.iter().rev().take_while(|byte| byte.is_ascii_digit()).count(),
        };
        if let Some(shorter) = text[..text.len() - length].strip_suffix(mark).filter(|_| length > 0)
        {
            text = shorter;
        }
    }
    text
}

/// The input after `<function_decl 0x7f00 operator>>`.
#[inline]
pub(super) fn declaration(input: Input<'_>) -> Option<Input<'_>> {
    unquoted(input, b'>', |_, after| after.starts_with(b")")).map(|bracket| &bracket[1..])
}

/// The input from the parenthesis that closes the current expression, on this line.
pub(super) fn balanced(input: Input<'_>) -> Option<Input<'_>> {
    let (mut rest, mut depth) = (input, 0_usize);
    loop {
        rest = &rest[memchr3(b'(', b')', b'\n', rest)?..];
        depth = match rest[0] {
            b'(' => depth + 1,
            b')' if depth > 0 => depth - 1,
            b')' => return Some(rest),
            _ => return None,
        };
        rest = &rest[1..];
    }
}

/// The input after `("name")`, which is on one line.
#[inline]
pub(super) fn name(input: Input<'_>) -> Option<Input<'_>> {
    let mut rest = input.strip_prefix(b"(\"")?;
    loop {
        rest = match &rest[memchr2(b'"', b'\n', rest)?..] {
            [b'"', b')', after @ ..] => return Some(after),
            [b'"', after @ ..] => after,
            _ => return None,
        };
    }
}

/// The input after the text of a `const_string`, which may have several lines.
pub(super) fn constant_string(input: Input<'_>) -> Option<Input<'_>> {
    string_before(input, |after| {
        let closed = after.iter().take_while(|&&byte| byte == b')').count();
        closed > 0 && after.get(closed).is_none_or(u8::is_ascii_whitespace)
    })
}

/// The input after the template of an `asm_operands`, which `("=r") 0 [` follows.
pub(super) fn template(input: Input<'_>) -> Option<Input<'_>> {
    string_before(input, |after| {
        let number = name(after.trim_ascii_start()).map_or(&[][..], <[u8]>::trim_ascii_start);
        let digits = number.iter().take_while(|byte| byte.is_ascii_digit()).count();
        digits > 0 && number[digits..].trim_ascii_start().starts_with(b"[")
    })
}

/// The input after the text of an `asm_input`, which only `file.c:5)` or `)` follows.
pub(super) fn basic_asm(input: Input<'_>) -> Option<Input<'_>> {
    string_before(input, |after| match balanced(after).map(|end| consumed(after, end)) {
        Some([]) => true,
        Some(location @ [b' ', .., b'0'..=b'9']) => {
            location.contains(&b':') && !location.contains(&b'"')
        }
        _ => false,
    })
}

fn string_before(input: Input<'_>, follows: impl Fn(Input<'_>) -> bool) -> Option<Input<'_>> {
    let inside = input.strip_prefix(b"(\"")?;
    memmem::find_iter(inside, b"\")").map(|end| &inside[end + 2..]).find(|after| follows(after))
}
