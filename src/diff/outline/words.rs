//! Finds the names in LLVM's text that the syntax tree leaves inside words.

use super::Family;
use crate::mir::is_plain_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Word<'t> {
    Plain(&'t [u8]),
    /// A name, without the `@`, `%ir.` or `!` that comes before it.
    Named(Family, &'t [u8]),
}

/// Cuts text into names and what lies between them.
pub(super) fn words(mut text: &[u8]) -> impl Iterator<Item = Word<'_>> {
    let mut pending = None;
    std::iter::from_fn(move || {
        if pending.is_some() || text.is_empty() {
            return pending.take();
        }
        let (start, named) = first_name(text).unzip();
        let (plain, rest) = text.split_at(start.unwrap_or(text.len()));
        text = &rest[named.map_or(0, |(_, length)| length)..];
        pending = named.map(|(family, length)| Word::Named(family, &rest[..length]));
        Some(Word::Plain(plain))
    })
}

/// Where the first name starts, with its family and length.
fn first_name(text: &[u8]) -> Option<(usize, (Family, usize))> {
    let mut at = 0;
    loop {
        at += text.get(at..)?.iter().position(|byte| b"@%!<\"".contains(byte))?;
        let rest = &text[at..];
        let (sigil, family): (&[u8], _) = match rest {
            [b'"', ..] => {
                at += length(rest);
                continue;
            }
            // The numbers in an intrinsic's name are its types.
            [b'@', ..] if !rest.starts_with(b"@llvm.") => (b"@", Family::Symbol),
            [b'!', b'0'..=b'9', ..] => (b"!", Family::Metadata),
            [b'<', b'0', b'x', ..] => (b"<", Family::Metadata),
            _ if rest.starts_with(b"%ir.") => (b"%ir.", Family::Object),
            _ if rest.starts_with(b"%ir-block.") => (b"%", Family::Object),
            _ if rest.starts_with(b"<mcsymbol ") => (b"<mcsymbol ", Family::Symbol),
            _ => (rest, Family::Symbol),
        };
        match length(&rest[sigil.len()..]) {
            0 => at += 1,
            length => return Some((at + sigil.len(), (family, length))),
        }
    }
}

/// The length of the name or the quoted string that `text` starts with.
fn length(text: &[u8]) -> usize {
    match text {
        [b'"', inside @ ..] => memchr::memchr(b'"', inside).map_or(text.len(), |end| end + 2),
        _ => text.iter().take_while(|&&byte| is_plain_name(&[byte])).count(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_found_outside_strings() {
        let text = br#"(load from %ir.p, !tbaa !5) @.str.1 &"@no !1" @llvm.x.256 @"a b" <mcsymbol .Ltmp3>"#;
        let (mut whole, mut names) = (Vec::<u8>::new(), Vec::new());
        for word in words(text) {
            let (Word::Plain(piece) | Word::Named(_, piece)) = word;
            whole.extend(piece);
            names.extend(matches!(word, Word::Named(..)).then(|| String::from_utf8_lossy(piece)));
        }
        assert_eq!(whole, text);
        assert_eq!(names, ["p", "5", ".str.1", "\"a b\"", ".Ltmp3"]);
    }
}
