//! The walk that says what each piece of a line is, as far as the roles of nodes tell.

use super::names::Name;
use super::{Family, Holder, Module, Nature, Subject, View, mir, rtl};
use crate::diff::Hidden;
use crate::model::{Dialect, Function, InsnId};
use crate::source::Span;
use crate::syntax::{Kind, Node, Noise, Role};

/// What a piece of a line counts as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ink {
    Code,
    /// What a register allocator decides.
    Assignment,
    /// Of a hidden kind, but asked for.
    Shown,
    Hidden(Hidden),
}

/// What becomes of the pieces: hashes, or text.
pub(super) trait Sink<'f> {
    /// Whether blanks and punctuation are wanted.
    const IS_TEXT: bool;

    fn word(&mut self, text: &[u8], ink: Ink);
    fn name(&mut self, name: Name<'f>, ink: Ink);
    fn gap(&mut self, _text: &[u8]) {}
    /// Ends a node, since punctuation does not.
    fn close(&mut self, _ink: Ink) {}
    /// Stands for text that is too long to go through here.
    fn digest(&mut self, _digest: u64) {}
    /// A constant that a note gives.
    fn constant(&mut self, _text: &[u8]) {}
    fn place(&mut self, _holder: Holder, _name: Option<Name<'f>>, _part: [&[u8]; 3]) {}
    fn end_line(&mut self, _subject: Subject, _nature: Nature) {}
}

/// What the walk needs to know of a function besides its tree.
pub(super) struct Speller<'f> {
    pub function: &'f Function,
    pub module: &'f Module<'f>,
    pub rtl: rtl::Tables,
    pub mir: mir::Tables<'f>,
}

impl<'f> Speller<'f> {
    pub(super) fn new(function: &'f Function, module: &'f Module<'f>) -> Self {
        let (rtl, mir) = match function.dialect {
            Dialect::Rtl => (rtl::Tables::new(function), mir::Tables::default()),
            Dialect::Mir => (rtl::Tables::default(), mir::Tables::new(function)),
        };
        Self { function, module, rtl, mir }
    }
}

pub(super) struct Pen<'p, 'f, S> {
    pub speller: &'p Speller<'f>,
    pub function: &'f Function,
    pub view: View,
    pub sink: S,
    pub ink: Ink,
    /// Whether the instruction or the calling convention fixes the hard registers here.
    pub is_fixed: bool,
    /// The instruction that is being written, unless it is for the debugger.
    pub insn: Option<InsnId>,
}

impl<'p, 'f, S: Sink<'f>> Pen<'p, 'f, S> {
    pub(super) fn new(speller: &'p Speller<'f>, view: View, sink: S) -> Self {
        let function = speller.function;
        Self { speller, function, view, sink, ink: Ink::Code, is_fixed: false, insn: None }
    }

    /// Makes the lines of the body.
    pub(super) fn body(&mut self) {
        match self.function.dialect {
            Dialect::Rtl => self.rtl_body(),
            Dialect::Mir => self.mir_body(),
        }
    }

    /// Makes the lines that come in no order.
    pub(super) fn declarations(&mut self) {
        match self.function.dialect {
            Dialect::Mir => self.mir_declarations(),
            Dialect::Rtl if self.view.has_facts => self.line(Subject::FrameSize),
            Dialect::Rtl => {}
        }
    }

    /// Makes the line of a symbol's contents.
    pub(super) fn datum(&mut self, id: u32, name: Name<'f>) {
        match self.function.dialect {
            Dialect::Rtl => self.rtl_datum(name),
            Dialect::Mir => self.mir_datum(name),
        }
        self.sink.end_line(Subject::Datum(id), Nature::Other);
    }

    pub(super) fn line(&mut self, subject: Subject) {
        let nature = self.spell(subject);
        self.sink.end_line(subject, nature);
    }

    /// Makes a line if its kind is shown.
    pub(super) fn line_of(&mut self, kind: Option<Hidden>, subject: Subject) {
        match kind.filter(|&kind| !self.view.shown.contains(kind)) {
            Some(kind) => self.aside(kind, |pen| _ = pen.spell(subject)),
            None => self.line(subject),
        }
    }

    /// Makes a line of each line of free text, if its kind is shown.
    pub(super) fn text_lines(&mut self, kind: Hidden, text: Span) {
        let lines = &self.function.text()[text.range()];
        if !self.view.shown.contains(kind) {
            return self.aside(kind, |pen| pen.word(lines.trim_ascii()));
        }
        let mut start = text.start;
        for line in lines.split_inclusive(|&byte| byte == b'\n') {
            if !line.trim_ascii().is_empty() {
                self.line(Subject::Text(Span::new(
                    start,
                    start + line.trim_ascii_end().len() as u32,
                )));
            }
            start += line.len() as u32;
        }
    }

    pub(super) fn spell(&mut self, subject: Subject) -> Nature {
        let tree = &self.function.tree;
        match (subject, self.function.dialect) {
            (Subject::Insn(insn), _) => return self.instruction(insn),
            (Subject::Header(block), Dialect::Rtl) => self.rtl_header(block),
            (Subject::Header(block), Dialect::Mir) => self.mir_header(block),
            (Subject::Ending(block), _) => self.rtl_ending(block),
            (Subject::Node(node) | Subject::Setting(node), _) => self.content(tree.node(node)),
            (Subject::Row(row, family, position), _) => {
                self.mir_row(tree.node(row), family, position)
            }
            (Subject::Text(span), _) => self.word(&tree.text()[span.range()]),
            (Subject::FrameSize, _) => self.rtl_frame_size(),
            (Subject::Linking, _) => self.mir_linking(),
            (Subject::Datum(_), _) => {}
        }
        Nature::Other
    }

    fn instruction(&mut self, insn: InsnId) -> Nature {
        self.insn = Some(insn);
        let nature = match self.function.dialect {
            Dialect::Rtl => self.rtl_insn(insn),
            Dialect::Mir => self.mir_insn(insn),
        };
        (self.insn, self.is_fixed) = (None, false);
        nature
    }

    #[inline]
    pub(super) fn word(&mut self, text: &[u8]) {
        self.sink.word(text, self.ink);
    }

    #[inline]
    pub(super) fn gap(&mut self, text: &[u8]) {
        if S::IS_TEXT && !matches!(self.ink, Ink::Hidden(_)) {
            self.sink.gap(text);
        }
    }

    #[inline]
    pub(super) fn name(&mut self, name: Name<'f>) {
        self.sink.name(name, self.ink);
    }

    /// Writes what is of a hidden kind, if it is wanted.
    #[inline]
    pub(super) fn aside(&mut self, kind: Hidden, write: impl FnOnce(&mut Self)) {
        match self.ink {
            Ink::Hidden(outer) if outer == kind => write(self),
            // To show either kind alone would not bring it back, so it counts for neither.
            Ink::Hidden(_) => {}
            _ if self.view.tallied.contains(kind) => self.with_ink(Ink::Hidden(kind), write),
            _ if self.view.shown.contains(kind) => self.with_ink(Ink::Shown, write),
            _ => {}
        }
    }

    /// Writes what a register allocator decides, if `is_decided`.
    #[inline]
    pub(super) fn assignment(&mut self, is_decided: bool, write: impl FnOnce(&mut Self)) {
        let is_masked = is_decided && self.ink == Ink::Code;
        self.with_ink(if is_masked { Ink::Assignment } else { self.ink }, write);
    }

    #[inline]
    fn with_ink(&mut self, ink: Ink, write: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.ink, ink);
        write(self);
        self.ink = outer;
    }

    /// Notes a register or a slot of the current instruction.
    #[inline]
    pub(super) fn place(&mut self, holder: Holder, name: Option<Name<'f>>, part: [&[u8]; 3]) {
        if self.insn.is_some() && self.ink == Ink::Code {
            self.sink.place(holder, name, part);
        }
    }

    /// The kind that hides a node, if one does.
    #[inline]
    pub(super) fn kind_of(&self, node: Node<'f>) -> Option<Hidden> {
        Some(match node.role() {
            Role::Significant | Role::Numbered(_) => return None,
            Role::Derived if node.kind() == Kind::Block => Hidden::NUMBERING,
            Role::Derived => Hidden::DERIVED,
            Role::Noise(Noise::Serial) => Hidden::NUMBERING,
            Role::Noise(Noise::HostPointer) => Hidden::POINTERS,
            Role::Noise(Noise::Location) => Hidden::LOCATIONS,
            Role::Noise(Noise::SourceName) => Hidden::NAMES,
            Role::Noise(Noise::Comment) => Hidden::LOGS,
            Role::Noise(Noise::Debug) if mir::is_location(node) => Hidden::LOCATIONS,
            Role::Noise(Noise::Debug) => Hidden::DEBUG,
        })
    }

    #[inline]
    pub(super) fn node(&mut self, node: Node<'f>) {
        match self.kind_of(node) {
            None => self.content(node),
            Some(kind) => self.aside(kind, |pen| pen.content(node)),
        }
    }

    /// Writes a node, whatever its own role.
    pub(super) fn content(&mut self, node: Node<'f>) {
        match self.function.dialect {
            Dialect::Rtl => self.rtl_node(node),
            Dialect::Mir => self.mir_node(node),
        }
    }

    /// Calls `write` with each child of a node, and writes the punctuation around them.
    #[inline]
    pub(super) fn children(&mut self, node: Node<'f>, mut write: impl FnMut(&mut Self, Node<'f>)) {
        let (text, mut done) = (self.function.text(), node.span().start as usize);
        for child in node.children() {
            if S::IS_TEXT {
                self.gap(&text[done..child.span().start as usize]);
                done = child.span().end as usize;
            }
            write(self, child);
        }
        if S::IS_TEXT {
            self.gap(&text[done..node.span().end as usize]);
        }
        self.sink.close(self.ink);
    }
}

/// The name that a numbered leaf gives.
#[inline]
pub(super) fn numbered(leaf: Node<'_>) -> Option<Name<'_>> {
    let Role::Numbered(space) = leaf.role() else { return None };
    let family = Family::Numbered(space);
    Some(
        leaf.number()
            .map_or(Name::text(family, leaf.text()), |number| Name::number(family, number)),
    )
}
