//! A file mapped into memory, which need not stay there.

use std::fs::File;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::{Mmap, UncheckedAdvice};

/// How much may be done with before it is given back. Doing that interrupts every thread.
const SLACK: usize = 4 << 20;
/// The system maps about this much more than is read.
const AROUND: usize = 32 << 10;

#[derive(Clone, Debug)]
pub(super) struct Map(Arc<(Mmap, AtomicUsize)>);

impl Map {
    pub(super) fn new(file: &File) -> io::Result<Self> {
        // SAFETY: the map is read-only, and every access is bounds-checked against its length.
        // Our own outputs replace a file by renaming, which leaves the mapped one as it was.
        let map = unsafe { Mmap::map(file) }?;
        Ok(Self(Arc::new((map, AtomicUsize::new(0)))))
    }

    pub(super) fn release(&self, bytes: usize) {
        let (map, unneeded) = &*self.0;
        let bytes = bytes + AROUND;
        if map.len() > SLACK && unneeded.fetch_add(bytes, Ordering::Relaxed) + bytes > SLACK {
            unneeded.store(0, Ordering::Relaxed);
            // SAFETY: the pages are read-only and shared, so they come back from the file as they
            // were. If the call fails, they only stay.
            _ = unsafe { map.unchecked_advise(UncheckedAdvice::DontNeed) };
        }
    }
}

impl AsRef<[u8]> for Map {
    fn as_ref(&self) -> &[u8] {
        &self.0.0
    }
}
