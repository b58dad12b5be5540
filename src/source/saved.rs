//! What an editor or a shell did to a dump when it saved it, undone in a way that can be redone.

use std::borrow::Cow;

use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use memchr::{memchr_iter, memmem};

use super::lossy;

#[derive(Clone, Copy, Debug)]
pub(super) struct SavedAs {
    /// The encoding that a byte order mark named.
    marked: Option<&'static Encoding>,
    /// What ends every line, if not a line feed alone.
    line_end: Option<&'static [u8]>,
}

impl SavedAs {
    pub(super) fn undo(bytes: Bytes) -> (Bytes, Self) {
        let mark = Encoding::for_bom(&bytes);
        let mut text = match mark {
            None => bytes,
            Some((encoding, length)) if encoding == UTF_8 => bytes.slice(length..),
            Some((encoding, _)) => encoding.decode(&bytes).0.into_owned().into(),
        };
        let line_end = line_end(&text);
        if let Some(line_end) = line_end {
            text = replace(&text, line_end, b"\n").into();
        }
        (text, Self { marked: mark.map(|(encoding, _)| encoding), line_end })
    }

    pub(super) fn redo(self, lines: &[u8], first: bool) -> Cow<'_, [u8]> {
        let lines = match self.line_end {
            Some(line_end) => Cow::Owned(replace(lines, b"\n", line_end)),
            None => Cow::Borrowed(lines),
        };
        let mark = if first { "\u{feff}" } else { "" };
        match self.marked {
            None => lines,
            Some(encoding) if encoding == UTF_8 => [mark.as_bytes(), &lines].concat().into(),
            Some(encoding) => {
                let order = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
                mark.encode_utf16().chain(lossy(&lines).encode_utf16()).flat_map(order).collect()
            }
        }
    }
}

/// Only a file whose lines all end alike can be converted and restored exactly. In any other, the
/// parsers take a carriage return for a blank.
fn line_end(text: &[u8]) -> Option<&'static [u8]> {
    let mut newlines = memchr_iter(b'\n', text).peekable();
    match newlines.peek() {
        Some(_) => newlines.all(|at| text[..at].ends_with(b"\r")).then_some(b"\r\n"),
        None => text.contains(&b'\r').then_some(b"\r"),
    }
}

fn replace(text: &[u8], from: &[u8], to: &[u8]) -> Vec<u8> {
    let mut result = Vec::with_capacity(text.len());
    let mut copied = 0;
    for at in memmem::find_iter(text, from) {
        result.extend_from_slice(&text[copied..at]);
        result.extend_from_slice(to);
        copied = at + from.len();
    }
    result.extend_from_slice(&text[copied..]);
    result
}
