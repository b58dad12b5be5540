//! Turns the pieces of a line into text.

use super::names::Name;
use super::pen::{Ink, Pen, Sink};
use super::{Holder, Outline, Place, Subject, View, rtl};
use crate::diff::Hidden;
use crate::model::Dialect;
use crate::rtl::chain::Item;
use crate::source::lossy;
use crate::syntax::Node;

/// How much of a line is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::diff) enum Verbosity {
    /// An RTL insn in the style of C, which leaves out flags, attributes and notes.
    Brief,
    /// All that is compared, in the dump's syntax.
    Full,
    /// With the derived facts too, and the dump's own names.
    Everything,
}

/// Prints the lines of one outline.
#[derive(Clone, Copy)]
pub(in crate::diff) struct Printer<'p, 'f> {
    pub outline: &'p Outline<'f>,
    /// Writes the name with this number.
    pub rename: &'p dyn Fn(u32, &mut Vec<u8>),
}

impl<'f> Printer<'_, 'f> {
    pub(in crate::diff) fn line(&self, line: u32, verbosity: Verbosity) -> String {
        let Outline { function, speller, .. } = self.outline;
        let derived =
            if verbosity == Verbosity::Everything { Hidden::DERIVED } else { Hidden::empty() };
        let view = View {
            shown: self.outline.view.shown | derived,
            tallied: Hidden::empty(),
            ..self.outline.view
        };
        let keeps_names = verbosity == Verbosity::Everything
            || view.shown.intersects(Hidden::NUMBERING | Hidden::NAMES);
        let mut text =
            Text { printer: self, keeps_names, out: Vec::with_capacity(64), is_spaced: false };
        match self.outline.line(line).subject {
            Subject::Insn(insn)
                if function.dialect == Dialect::Rtl && verbosity == Verbosity::Brief =>
            {
                let rename = |leaf: Node<'f>, out: &mut Vec<u8>| {
                    let id =
                        speller.rtl_name(leaf, view).and_then(|name| self.outline.names.find(name));
                    id.inspect(|&id| {
                        out.extend(rtl::prefix(self.outline.names.get(id).family));
                        (self.rename)(id, out);
                    })
                    .is_some()
                };
                crate::rtl::brief(Item(function.syntax(insn)), &rename, &mut text.out);
            }
            subject => {
                let mut pen = Pen::new(speller, view, text);
                match subject {
                    Subject::Datum(id) => pen.datum(id, self.outline.names.get(id)),
                    _ => _ = pen.spell(subject),
                }
                text = pen.sink;
            }
        }
        string(text.out)
    }

    /// The name of a register or a slot, as lines spell it.
    pub(in crate::diff) fn place(&self, line: u32, place: Place) -> String {
        let function = self.outline.function;
        let prefix = match (place.holder, function.dialect) {
            (Holder::Register(_), Dialect::Rtl) => "r",
            (Holder::Register(_), Dialect::Mir) => "%",
            (Holder::Slot { .. }, Dialect::Rtl) => "",
            (Holder::Slot { .. }, Dialect::Mir) => "%stack.",
        };
        match (place.name, self.outline.operand(line, place)) {
            (Some(name), _) => self.name(prefix, name),
            (None, Some(operand)) => function.register_name(operand.register),
            (None, None) => "scratch".to_owned(),
        }
    }

    pub(in crate::diff) fn name(&self, prefix: &str, name: u32) -> String {
        let mut out = prefix.as_bytes().to_vec();
        (self.rename)(name, &mut out);
        string(out)
    }
}

fn string(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| lossy(error.as_bytes()).into_owned())
}

struct Text<'t, 'p, 'f> {
    printer: &'t Printer<'p, 'f>,
    keeps_names: bool,
    out: Vec<u8>,
    /// Whether blanks have come since the last piece. Each run of them becomes one space.
    is_spaced: bool,
}

impl Text<'_, '_, '_> {
    fn space_before(&mut self, next: u8) {
        let is_wanted =
            !matches!(self.out.last(), None | Some(b'(')) && !matches!(next, b')' | b',');
        if std::mem::take(&mut self.is_spaced) && is_wanted {
            self.out.push(b' ');
        }
    }
}

impl<'f> Sink<'f> for Text<'_, '_, 'f> {
    const IS_TEXT: bool = true;

    fn word(&mut self, text: &[u8], _: Ink) {
        if let Some(&first) = text.first() {
            self.space_before(first);
            self.out.extend_from_slice(text);
        }
    }

    fn name(&mut self, name: Name<'f>, _: Ink) {
        self.space_before(b'0');
        match self.printer.outline.names.find(name).filter(|_| !self.keeps_names) {
            Some(id) => (self.printer.rename)(id, &mut self.out),
            None => name.write(&mut self.out),
        }
    }

    fn gap(&mut self, text: &[u8]) {
        for &byte in text {
            if byte <= b' ' {
                self.is_spaced = true;
            } else {
                self.space_before(byte);
                self.out.push(byte);
            }
        }
    }
}
