//! One function's part of a dump.

use std::ops::Range;

use memchr::memchr_iter;

use super::Dump;
use crate::model::{Dialect, Function, Point, Section};
use crate::source::{Error, Fault, Result};
use crate::syntax::parser::next_line;
use crate::{mir, rtl};

/// One function at one point, not yet parsed.
#[derive(Clone, Copy, Debug)]
pub struct Listing<'d> {
    dump: &'d Dump,
    index: usize,
}

impl<'d> Listing<'d> {
    pub(super) fn new(dump: &'d Dump, index: usize) -> Self {
        Self { dump, index }
    }

    pub(super) fn section(self) -> &'d Section {
        &self.dump.sections[self.index]
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.section().range.clone()
    }

    /// The file that it is in.
    pub fn dump(self) -> &'d Dump {
        self.dump
    }

    /// The function's symbol.
    pub fn name(self) -> &'d str {
        &self.section().name
    }

    /// The name in the source program, if the symbol is a mangled one of C++ or Rust.
    pub fn demangled(self) -> Option<String> {
        demangle(self.name())
    }

    /// In a log, where in the pipeline the listing was printed, and then the places at which
    /// `-print-changed` says that it still held.
    pub fn points(self) -> &'d [Point] {
        &self.section().points
    }

    /// The pass at which it was printed, if that is known.
    pub fn pass(self) -> Option<&'d str> {
        self.points().first().map(|point| &*point.pass).or_else(|| self.dump.pass())
    }

    /// The text, with any log that the pass wrote for the function.
    pub fn text(self) -> &'d [u8] {
        &self.dump.source.text()[self.range()]
    }

    /// The line of the file that the listing starts on.
    pub fn line(self) -> usize {
        let Dump { source, sections, lines, .. } = self.dump;
        let count = |(line, counted): &mut (usize, usize), section: &Section| {
            *line += memchr_iter(b'\n', &source.text()[*counted..section.range.start]).count();
            *counted = section.range.start;
            Some(*line)
        };
        lines.get_or_init(|| sections.iter().scan((1, 0), count).collect())[self.index]
    }

    /// Parses the listing.
    pub fn function(self) -> Result<Function> {
        let Dump { source, capture, target, .. } = self.dump;
        let text = source.text().slice(self.range());
        let function = match self.dump.dialect {
            Dialect::Mir if self.dump.is_log => mir::read_logged(text, self.name(), *target),
            Dialect::Mir => mir::read(text, self.name(), *target),
            Dialect::Rtl => {
                let is_before_stack =
                    source.name().rsplit('.').next().is_some_and(rtl::split::is_before_stack);
                let may_be_cut = capture.is_none() && self.range().end == source.text().len();
                rtl::read(
                    text,
                    self.name(),
                    rtl::Context { target: *target, is_before_stack, may_be_cut, facts: None },
                )
            }
        };
        function.map_err(|fault| self.error(fault))
    }

    /// The text less the log that a pass of GCC writes above its result.
    pub(crate) fn code(self) -> &'d [u8] {
        let text = self.text();
        match self.dump.dialect {
            Dialect::Rtl if self.dump.capture.is_none() => &text[rtl::start(text).unwrap_or(0)..],
            Dialect::Mir if !self.points().is_empty() => next_line(text),
            _ => text,
        }
    }

    /// Gives back the memory that reading the listing took.
    pub(crate) fn release(self) {
        self.dump.source.release(self.range().len());
    }

    /// Gives a fault in this listing's text its file and line.
    pub fn error(self, fault: Fault) -> Error {
        Error::new(fault.message)
            .at(self.dump.source.place(self.range().start + fault.offset as usize))
    }
}

/// The name in the source program of a mangled symbol of C++ or Rust.
pub fn demangle(name: &str) -> Option<String> {
    // Rust's older scheme is also valid for C++, where the hash at its end would show.
    match rustc_demangle::try_demangle(name)
        .ok()
        .filter(|_| name.starts_with("_R") || name.contains("17h"))
    {
        Some(rust) => Some(format!("{rust:#}")),
        None if name.starts_with("_Z") => cpp_demangle::Symbol::new(name).ok()?.demangle().ok(),
        None => None,
    }
}
