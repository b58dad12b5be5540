//! Writes a dump back, with some of its listings replaced.

use std::io::Write;

use super::{Dump, Listing};
use crate::source::Result;

/// Copies a dump to an output. What is not replaced comes out byte for byte, and new text gets the
/// file's encoding and line ends.
pub struct Writer<'d, W> {
    dump: &'d Dump,
    out: W,
    /// How much of the dump's text has been dealt with.
    done: usize,
    is_started: bool,
}

impl<'d, W: Write> Writer<'d, W> {
    /// Starts at the top of `dump`.
    pub fn new(dump: &'d Dump, out: W) -> Self {
        Self { dump, out, done: 0, is_started: false }
    }

    /// Writes `text` in the place of a listing. Listings must come in the order of the dump.
    pub fn replace(&mut self, listing: Listing<'d>, text: &[u8]) -> Result<()> {
        let range = &listing.section().range;
        self.write(&self.dump.source.text()[self.done..range.start])?;
        self.done = range.end;
        self.write(text)
    }

    /// Copies the rest, and returns the output.
    pub fn finish(mut self) -> Result<W> {
        self.write(&self.dump.source.text()[self.done..])?;
        Ok(self.out)
    }

    fn write(&mut self, lines: &[u8]) -> Result<()> {
        let is_first = !std::mem::replace(&mut self.is_started, true);
        Ok(self.out.write_all(&self.dump.source.as_saved(lines, is_first))?)
    }
}
