//! Bytes in and out: files as people save them, places in them, and errors that name a place.

mod error;
mod map;
mod output;
mod saved;

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use bytes::Bytes;

pub use error::{Error, Fault, Place, Result};
use map::Map;
pub use output::{AtomicFile, ClosedFile};
use saved::SavedAs;

/// A range of bytes within one function's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The offset of the first byte.
    pub start: u32,
    /// The offset just past the last byte.
    pub end: u32,
}

impl Span {
    pub(crate) fn new(start: u32, end: u32) -> Self {
        Self { start, end }
    }

    pub(crate) fn at(offset: u32) -> Self {
        Self::new(offset, offset)
    }

    /// The span as an index into the text.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Widens the span to the start of its first line and past the end of its last.
    pub(crate) fn whole_lines(self, text: &[u8]) -> Self {
        let before = memchr::memrchr(b'\n', &text[..self.start as usize]);
        let after = memchr::memchr(b'\n', &text[self.end as usize..]);
        Self::new(
            before.map_or(0, |newline| newline as u32 + 1),
            after.map_or(text.len() as u32, |newline| self.end + newline as u32 + 1),
        )
    }
}

/// The text of one input, as the compiler wrote it.
///
/// A byte order mark, UTF-16 and CRLF line ends are taken off here and put back by
/// [`Source::as_saved`], so that no parser sees them.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: Bytes,
    saved_as: SavedAs,
    /// The mapping that holds the text, if one does.
    map: Option<Map>,
}

impl Source {
    /// Wraps bytes that are already in memory. Errors call them `name`.
    pub fn new(name: impl Into<String>, bytes: impl Into<Bytes>) -> Self {
        let (text, saved_as) = SavedAs::undo(bytes.into());
        Self { name: name.into(), text, saved_as, map: None }
    }

    /// Maps a file into memory, or reads it whole if it is a pipe or a device.
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let cannot_read = |cause| Error::io(format!("cannot read `{name}`"), cause);
        let file = File::open(path).map_err(cannot_read)?;
        if !file.metadata().map_err(cannot_read)?.is_file() {
            return Self::from_reader(&name, file);
        }
        let map = Map::new(&file).map_err(cannot_read)?;
        let source = Self::new(name, Bytes::from_owner(map.clone()));
        let is_mapped = map.as_ref().as_ptr_range().contains(&source.text.as_ptr());
        Ok(Self { map: is_mapped.then_some(map), ..source })
    }

    /// Says that this many bytes of the text have been read and are done with, so that the memory
    /// which they took can be given back. They can still be read again.
    pub(crate) fn release(&self, bytes: usize) {
        self.map.iter().for_each(|map| map.release(bytes));
    }

    /// Reads a stream to its end.
    pub fn from_reader(name: &str, mut reader: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        match reader.read_to_end(&mut bytes) {
            Ok(_) => Ok(Self::new(name, bytes)),
            Err(cause) => Err(Error::io(format!("cannot read `{name}`"), cause)),
        }
    }

    /// The name that errors use.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The whole text.
    pub fn text(&self) -> &Bytes {
        &self.text
    }

    /// Encodes whole lines of text in the way that this file was saved. The file's first lines
    /// also get its byte order mark.
    pub fn as_saved<'a>(&self, lines: &'a [u8], first: bool) -> Cow<'a, [u8]> {
        self.saved_as.redo(lines, first)
    }

    /// The line and column of a byte. This counts lines, so it is for errors, not for loops.
    pub fn place(&self, offset: usize) -> Place {
        Place::find(&self.name, &self.text, offset)
    }
}

/// Text from a dump, for a message or a report.
pub(crate) fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}
