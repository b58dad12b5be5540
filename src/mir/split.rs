//! Divides a file into its YAML documents, and finds out what they have in common.

use std::ops::Range;

use memchr::memmem;

use super::yaml::{content, unquoted};
use crate::model::Section;
use crate::source::lossy;
use crate::syntax::parser::{after, blanks, line, next_line};
use crate::target::Target;

/// The documents, each from its `---` to the next one.
fn documents(text: &[u8]) -> Vec<Range<usize>> {
    let later = memmem::find_iter(text, b"\n---").map(|newline| newline + 1);
    let mut starts: Vec<_> =
        later.filter(|&at| matches!(text[at + 3..], [] | [..=b' ', ..])).collect();
    // The first document needs no marker.
    let head = &text[..starts.first().copied().unwrap_or(text.len())];
    let unmarked = || memmem::find(head, b"\nname:").map(|newline| newline + 1);
    let first =
        (text.starts_with(b"---") || text.starts_with(b"name:")).then_some(0).or_else(unmarked);
    starts.splice(..0, first);
    let ends = starts.iter().skip(1).copied().chain([text.len()]);
    starts.iter().zip(ends).map(|(&start, end)| start..end).collect()
}

fn is_module(document: &[u8]) -> bool {
    document.starts_with(b"---") && blanks(&document[3..]).starts_with(b"|")
}

/// The IR module's document, and the functions'.
pub(crate) fn sections(text: &[u8]) -> (Option<Range<usize>>, Vec<Section>) {
    let documents = documents(text);
    let module = documents.iter().find(|&range| is_module(&text[range.clone()])).cloned();
    let functions = documents
        .into_iter()
        .filter(|range| !is_module(&text[range.clone()]))
        .filter_map(|range| {
            let document = &text[range.clone()];
            let (_, first) = keys(document);
            let is_empty = first.is_empty() || first.starts_with(b"...");
            (!is_empty).then(|| Section::new(name_of(document).unwrap_or_default(), range))
        });
    (module, functions.collect())
}

/// The indentation of a document's keys, and the text from the first.
fn keys(document: &[u8]) -> (usize, &[u8]) {
    content(if document.starts_with(b"---") { next_line(document) } else { document })
}

/// The function that a document is of.
pub(crate) fn name_of(document: &[u8]) -> Option<String> {
    let (indent, mut rest) = keys(document);
    let mut depth = indent;
    while !(depth == indent && rest.starts_with(b"name:")) {
        (depth, rest) = Some(content(next_line(rest))).filter(|(_, rest)| !rest.is_empty())?;
    }
    let value = line(&rest[b"name:".len()..]).trim_ascii();
    let name = lossy(unquoted(value));
    Some(if value.starts_with(b"'") { name.replace("''", "'") } else { name.into_owned() })
}

/// The target in the module's triple, or in a test's `RUN:` line.
pub(crate) fn target(head: &[u8]) -> Option<&'static Target> {
    let markers = [&b"target triple = \""[..], b"-mtriple=", b"-mtriple ", b"-march="];
    let triple = markers.iter().find_map(|marker| after(head, marker))?;
    let triple =
        triple.split(|&byte| byte <= b' ' || byte == b'"').find(|word| !word.is_empty())?;
    Target::from_triple(&lossy(triple))
}

/// Whether LLVM wrote the file and nobody made a test of it, so that every document ends in `...`.
pub(crate) fn is_from_llvm(text: &[u8], module: &Range<usize>) -> bool {
    blanks(next_line(&text[module.clone()])).starts_with(b"; ModuleID = ")
        && after(&text[..module.start], b"RUN:").is_none()
}
