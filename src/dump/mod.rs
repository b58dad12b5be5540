//! A file of either dialect, as a series of listings that are parsed only when they are needed.

mod detect;
mod dialects;
mod listing;
mod writer;

use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use rayon::prelude::*;

use crate::model::{Capture, Dialect, Section};
use crate::source::{Error, Result, Source};
use crate::target::Target;
pub(crate) use detect::{capture_footer, capture_header};
pub use listing::{Listing, demangle};
pub use writer::Writer;

/// How many bytes of listings are worked on before their results are handed over and freed.
const BATCH: usize = 16 << 20;
/// Below this many bytes, starting threads costs more than it saves.
pub(crate) const WORTH_THREADS: usize = 128 << 10;

/// A GCC RTL dump, an LLVM MIR file, or a log of LLVM's passes.
#[derive(Debug)]
pub struct Dump {
    source: Source,
    dialect: Dialect,
    is_log: bool,
    /// Whether some listings have been forgotten.
    is_filtered: bool,
    capture: Option<Capture>,
    target: Option<&'static Target>,
    /// MIR's IR module.
    module: Option<Range<usize>>,
    sections: Vec<Section>,
    /// The line that each section starts on.
    lines: OnceLock<Vec<usize>>,
}

impl Dump {
    fn of(source: Source, dialect: Dialect, sections: Vec<Section>) -> Self {
        let (is_log, is_filtered, capture, target, module, lines) = Default::default();
        Self { source, dialect, is_log, is_filtered, capture, target, module, sections, lines }
    }

    /// Opens a file, and finds its dialect and its functions.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(Source::read(path.as_ref())?)
    }

    /// Finds the dialect and the functions of a text.
    pub fn new(source: Source) -> Result<Self> {
        detect::dump(source)
    }

    /// Whether a text is meant to be a dump, though it may be a damaged one.
    pub fn recognizes(source: &Source) -> bool {
        detect::recognizes(source.text())
    }

    /// The text.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// The compiler whose syntax it is in.
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// Whether it is a log of LLVM's passes, which may list a function many times.
    pub fn is_log(&self) -> bool {
        self.is_log
    }

    /// Fails if the file is one that can only be read.
    pub fn check_is_editable(&self) -> Result<()> {
        let Some(first) = self.sections.first().filter(|_| self.is_log) else { return Ok(()) };
        Err(Error::new("a log of LLVM's passes cannot be edited or compiled")
            .at(self.source.place(first.range.start))
            .help(detect::CAPTURE_MIR))
    }

    /// What `regraft dump` recorded, if it made the file.
    pub fn capture(&self) -> Option<&Capture> {
        self.capture.as_ref()
    }

    /// The machine, if the text shows one that there is a description of.
    pub fn target(&self) -> Option<&'static Target> {
        self.target
    }

    /// Says which machine the dump is for.
    pub fn set_target(&mut self, target: &'static Target) {
        self.target = Some(target);
    }

    /// The pass at which the dump was made, by a file name such as GCC gives, or else by its record.
    pub fn pass(&self) -> Option<&str> {
        let named = GccName::parse(self.source.name()).map(|name| name.pass);
        named.or(self.capture.as_ref().map(|capture| &*capture.point.pass))
    }

    /// The document that holds MIR's IR module.
    pub fn module(&self) -> Option<&[u8]> {
        self.module.clone().map(|range| &self.source.text()[range])
    }

    /// The functions, in the order of the text.
    pub fn listings(&self) -> impl ExactSizeIterator<Item = Listing<'_>> {
        (0..self.sections.len()).map(|index| Listing::new(self, index))
    }

    /// Forgets the listings that `keep` rejects. A [`Writer`] copies their text as it is.
    pub fn retain(&mut self, mut keep: impl FnMut(Listing<'_>) -> bool) {
        let kept = self.listings().filter(|&listing| keep(listing));
        let kept: Vec<_> = kept.map(|listing| listing.section().clone()).collect();
        self.is_filtered |= kept.len() < self.sections.len();
        self.sections = kept;
        self.lines = OnceLock::new();
    }

    pub(crate) fn is_filtered(&self) -> bool {
        self.is_filtered
    }

    /// Gives back the memory that reading the file has taken so far.
    pub(crate) fn release(&self) {
        // Counting lines reads the whole file, so it is done while that costs nothing.
        self.listings().next().map(Listing::line);
        self.source.release(self.source.text().len());
    }

    /// Runs `work` on the listings in parallel, and gives its results to `consume` in order.
    pub fn for_each<'d, T: Send>(
        &'d self,
        work: impl Fn(Listing<'d>) -> Result<T> + Sync,
        mut consume: impl FnMut(Listing<'d>, T) -> Result<()>,
    ) -> Result<()> {
        let listings: Vec<_> = self.listings().collect();
        if self.source.text().len() < WORTH_THREADS {
            return listings.into_iter().try_for_each(|listing| consume(listing, work(listing)?));
        }
        let batch_of = |listing: &Listing<'_>| listing.section().range.start / BATCH;
        for batch in listings.chunk_by(|a, b| batch_of(a) == batch_of(b)) {
            let results: Vec<_> =
                batch.par_iter().with_max_len(8).map(|&listing| work(listing)).collect();
            batch
                .iter()
                .zip(results)
                .try_for_each(|(&listing, result)| consume(listing, result?))?;
        }
        Ok(())
    }
}

/// The parts of a file name such as `lvm.c.296r.asmcons`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GccName<'a> {
    /// The compilation unit, with its folder.
    pub unit: &'a str,
    /// The pass's position in the pipeline.
    pub number: u32,
    /// The pass.
    pub pass: &'a str,
}

impl<'a> GccName<'a> {
    /// Reads a path, if GCC named it.
    pub fn parse(path: &'a str) -> Option<Self> {
        let (rest, pass) = path.rsplit_once('.')?;
        let (unit, number) = rest.rsplit_once('.')?;
        Some(Self { unit, number: number.strip_suffix('r')?.parse().ok()?, pass })
    }
}
