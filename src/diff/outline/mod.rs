//! A function as the lines that a diff is made of.
//!
//! A line is a few hashes and the names that it mentions, which is all that aligning needs. Its text
//! is made only if it is shown. One walk of the syntax, by a [`Pen`], gives both, so that what is
//! compared and what is printed cannot drift apart.

mod frame;
mod keys;
mod mir;
mod module;
mod names;
mod pen;
mod print;
mod rtl;
mod rtx;
mod view;
mod words;

use std::ops::Range;

use crate::model::{BlockId, Function, InsnId, Operand};
use crate::source::Span;
use crate::syntax::NodeId;
use keys::Keys;
pub(super) use keys::Tally;
pub(super) use module::{Module, Part};
pub(super) use names::{Family, Names, stem};
use pen::{Pen, Speller};
pub(super) use print::{Printer, Verbosity};
pub(super) use view::View;

/// What a line is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Subject {
    /// The start of a block.
    Header(BlockId),
    /// An instruction.
    Insn(InsnId),
    /// Where an RTL block leads that its insns do not show.
    Ending(BlockId),
    /// Other syntax in the body, such as a note, a jump table or a list of successors.
    Node(NodeId),
    /// A line of a log or a comment.
    Text(Span),
    /// A key of a MIR function with its value.
    Setting(NodeId),
    /// A stack object, constant or jump table of a MIR function, and its position in its table.
    Row(NodeId, Family, u32),
    /// The frame size that was recorded with an RTL function.
    FrameSize,
    /// What the IR says of how a MIR function is linked.
    Linking,
    /// The contents of the symbol with this name.
    Datum(u32),
}

impl Subject {
    /// Only lines of one class can stand for each other.
    pub(super) fn class(self) -> u8 {
        match self {
            Self::Header(_) => 0,
            Self::Insn(_) => 1,
            Self::Ending(_) => 2,
            Self::Node(_) => 3,
            Self::Text(_) => 4,
            Self::Setting(_) => 5,
            Self::FrameSize | Self::Linking => 6,
            Self::Datum(_) => 7,
            Self::Row(_, family, _) => 8 + family.code(),
        }
    }
}

/// What an instruction does with values, where that is simple.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Nature {
    Copy,
    Spill,
    Reload,
    /// It reads no memory that can change, and has no effect but its results.
    Pure,
    #[default]
    Other,
}

impl Nature {
    pub(super) fn is_move(self) -> bool {
        matches!(self, Self::Copy | Self::Spill | Self::Reload)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Line {
    pub subject: Subject,
    pub nature: Nature,
    /// Covers all that matters of it but its names.
    pub shape: u64,
    /// As `shape`, without what a register allocator decides.
    pub loose: u64,
    /// A bit for each of its words, by which lines that differ can still be found alike.
    pub words: u64,
    /// Covers what is compared only because the user asked to see it.
    pub shown: u64,
    /// Covers the constants that its notes give for what it loads, if they give any.
    pub constants: Option<u64>,
    mentions: Range<u32>,
    places: Range<u32>,
}

/// A name where it stands in a line.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mention {
    pub name: u32,
    pub weight: Weight,
}

/// Which of a line's hashes a piece of it belongs with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Weight {
    Code,
    Assignment,
    Shown,
}

/// A register or a spill slot that an instruction reads or writes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub holder: Holder,
    /// The name of a virtual register or a slot.
    pub name: Option<u32>,
    /// Covers which part of a virtual register is meant and its flags, or an RTL slot's address.
    pub part: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Holder {
    /// The syntax of an operand. A `scratch` is a register that is yet to be chosen.
    Register(NodeId),
    Slot {
        reads: bool,
        writes: bool,
    },
}

pub(super) struct Outline<'f> {
    pub function: &'f Function,
    pub view: View,
    /// The body in its order, and then the declarations, whose order means nothing.
    pub lines: Vec<Line>,
    /// How many of the lines are the body.
    pub body: usize,
    /// The line of each block's header.
    pub headers: Vec<u32>,
    pub names: Names<'f>,
    pub tally: Tally,
    mentions: Vec<Mention>,
    places: Vec<Place>,
    speller: Speller<'f>,
}

impl<'f> Outline<'f> {
    pub(super) fn new(function: &'f Function, module: &'f Module<'f>, view: View) -> Self {
        let speller = Speller::new(function, module);
        let mut pen = Pen::new(&speller, view, Keys::new(function, view));
        pen.body();
        let body = pen.sink.lines.len();
        pen.declarations();
        for name in pen.sink.names.of(Family::Datum).collect::<Vec<_>>() {
            pen.datum(name, pen.sink.names.get(name));
        }
        let Keys { lines, names, mentions, places, tally, .. } = pen.sink;
        let is_header = |&line: &u32| matches!(lines[line as usize].subject, Subject::Header(_));
        let headers = (0..body as u32).filter(is_header).collect();
        Self { function, view, lines, body, headers, names, tally, mentions, places, speller }
    }

    pub(super) fn line(&self, line: u32) -> &Line {
        &self.lines[line as usize]
    }

    pub(super) fn mentions(&self, line: u32) -> &[Mention] {
        let Range { start, end } = self.line(line).mentions;
        &self.mentions[start as usize..end as usize]
    }

    /// The names in a line that have one of these weights.
    pub(super) fn names_in(
        &self,
        line: u32,
        weights: &[Weight],
    ) -> impl Iterator<Item = u32> + Clone {
        let mentions = self.mentions(line).iter();
        mentions.filter(|mention| weights.contains(&mention.weight)).map(|mention| mention.name)
    }

    pub(super) fn places(&self, line: u32) -> &[Place] {
        let Range { start, end } = self.line(line).places;
        &self.places[start as usize..end as usize]
    }

    pub(super) fn insn(&self, line: u32) -> Option<InsnId> {
        match self.line(line).subject {
            Subject::Insn(insn) => Some(insn),
            _ => None,
        }
    }

    /// The operand that a place is, unless it is a slot or a `scratch`.
    pub(super) fn operand(&self, line: u32, place: Place) -> Option<&'f Operand> {
        let Holder::Register(node) = place.holder else { return None };
        self.function.operands_of(self.insn(line)?).find(|operand| operand.node == node)
    }

    /// The lines of a block, from its header to the next one.
    pub(super) fn lines_of(&self, block: u32) -> Range<u32> {
        let end = self.headers.get(block as usize + 1).copied().unwrap_or(self.body as u32);
        self.headers[block as usize]..end
    }

    /// The block whose lines include this one.
    pub(super) fn block_of(&self, line: u32) -> Option<u32> {
        let started = self.headers.partition_point(|&header| header <= line) as u32;
        started.checked_sub(1).filter(|_| (line as usize) < self.body)
    }

    /// Where a line's subject starts in the function's text.
    pub(super) fn offset(&self, line: u32) -> u32 {
        let function = self.function;
        let node = match self.line(line).subject {
            Subject::Header(block) => function[block].first,
            Subject::Ending(block) => function[block].last,
            Subject::Insn(insn) => function[insn].node,
            Subject::Node(node) | Subject::Setting(node) | Subject::Row(node, ..) => node,
            Subject::Text(span) => return span.start,
            Subject::FrameSize | Subject::Linking | Subject::Datum(_) => return 0,
        };
        function.tree.node(node).span().start
    }
}
