//! The lines of an RTL function.
//!
//! Labels and barriers get none. A jump names the block that it leads to, and a block that does not
//! simply go on to the next says so at its end.

use rustc_hash::FxHashMap;

use super::names::{Name, is_numbered};
use super::pen::{Pen, Sink, Speller, numbered};
use super::view::is_cfi;
use super::{Family, Subject, View};
use crate::diff::Hidden;
use crate::model::{BlockId, Edge, EdgeKind, Effects, Function};
use crate::rtl::chain::{Item, items, unquoted};
use crate::rtl::{Code, FALLS_THROUGH};
use crate::source::{Span, lossy};
use crate::syntax::{Kind, Node, Space};

#[derive(Default)]
pub(super) struct Tables {
    /// The block that each label starts, by the label's UID.
    labels: FxHashMap<u32, BlockId>,
}

impl Tables {
    pub(super) fn new(function: &Function) -> Self {
        let labels = function.blocks().flat_map(|block| {
            labels(function, block).filter_map(move |label| Some((label.uid()?, block)))
        });
        Self { labels: labels.collect() }
    }
}

fn labels(function: &Function, block: BlockId) -> impl Iterator<Item = Item<'_>> {
    let before_insns = items(function.roots_of(block)).take_while(|item| !item.code().is_insn());
    before_insns.filter(|item| item.code() == Code::Label)
}

impl<'f> Speller<'f> {
    /// The name that a pseudo's number, a label or a symbol's string gives.
    #[inline]
    pub(super) fn rtl_name(&self, leaf: Node<'f>, view: View) -> Option<Name<'f>> {
        match leaf.kind() {
            Kind::String => {
                let symbol = unquoted(leaf.text());
                if view.has_facts && self.function.facts.constants.contains_key(&*lossy(symbol)) {
                    return Some(Name::text(Family::Datum, symbol));
                }
                is_numbered(symbol).then(|| Name::text(Family::Symbol, symbol))
            }
            Kind::Label | Kind::Uid if !view.shown.contains(Hidden::NUMBERING) => {
                let uid = leaf.number()?;
                let block =
                    self.rtl.labels.get(&uid).map(|&block| Name::block(self.function, block));
                Some(block.unwrap_or(Name::number(Family::Numbered(Space::Label), uid)))
            }
            _ => numbered(leaf),
        }
    }
}

/// What stands before a name of this family.
pub(super) fn prefix(family: Family) -> &'static [u8] {
    match family {
        Family::BLOCK => b"bb.",
        Family::Numbered(Space::Label) => b"L",
        _ => b"",
    }
}

impl<'p, 'f, S: Sink<'f>> Pen<'p, 'f, S> {
    pub(super) fn rtl_body(&mut self) {
        let function = self.function;
        let (mut blocks, mut insns) = (function.blocks().peekable(), function.insns().peekable());
        let (mut open, mut done) = (None, 0);
        for root in function.tree.roots() {
            if let Some(block) = blocks.next_if(|&block| function[block].first == root.id()) {
                self.between(&mut done, root.span().start);
                self.line(Subject::Header(block));
                open = Some(block);
            }
            if root.kind() == Kind::Insn {
                self.between(&mut done, root.span().start);
                done = root.span().end;
                let insn = insns.next_if(|&insn| function[insn].node == root.id());
                match (self.kind_of_item(Item(root), open.is_some()), insn) {
                    (None, Some(insn)) => self.line(Subject::Insn(insn)),
                    (kind, _) => self.line_of(kind, Subject::Node(root.id())),
                }
            } else if root.text().starts_with(FALLS_THROUGH.as_bytes()) {
                done = root.span().end;
            }
            let ended = open.take_if(|block| function[*block].last == root.id());
            if let Some(block) = ended.filter(|&block| self.ending(block).next().is_some()) {
                self.line(Subject::Ending(block));
            }
        }
        self.text_lines(Hidden::LOGS, Span::new(done, function.text().len() as u32));
    }

    /// Takes the text up to `end` that is not an item: the log, or the comments on a block.
    #[inline]
    fn between(&mut self, done: &mut u32, end: u32) {
        let start = std::mem::replace(done, end);
        if start + 2 < end {
            let kind = if start == 0 { Hidden::LOGS } else { Hidden::DERIVED };
            self.text_lines(kind, Span::new(start, end));
        }
    }

    fn kind_of_item(&self, item: Item<'f>, is_in_block: bool) -> Option<Hidden> {
        let marks_for_debugger = || {
            let kind = item.child(Kind::Word).map_or(&[][..], Node::text);
            matches!(
                kind,
                b"NOTE_INSN_FUNCTION_BEG" | b"NOTE_INSN_PROLOGUE_END" | b"NOTE_INSN_EPILOGUE_BEG"
            )
        };
        match item.code() {
            Code::BlockNote => Some(Hidden::NUMBERING),
            Code::Label if is_in_block => Some(Hidden::NUMBERING),
            Code::Barrier => Some(Hidden::DERIVED),
            Code::Note if marks_for_debugger() || !self.view.has_cfi && is_cfi(*item) => {
                Some(Hidden::DEBUG)
            }
            _ => self.kind_of(*item),
        }
    }

    pub(super) fn rtl_header(&mut self, block: BlockId) {
        self.block(block);
        for label in labels(self.function, block) {
            let entry = label.child(Kind::Flag).map(Node::text);
            for word in
                label.head().has_flag(b's').then_some(&b"(preserved)"[..]).into_iter().chain(entry)
            {
                self.gap(b" ");
                self.word(word);
            }
        }
        self.gap(b":");
    }

    fn block(&mut self, block: BlockId) {
        self.gap(prefix(Family::BLOCK));
        self.name(Name::block(self.function, block));
    }

    /// The ways out of a block that no insn shows, apart from falling into the next block.
    fn ending(
        &self,
        block: BlockId,
    ) -> impl Iterator<Item = (&'static str, Option<BlockId>)> + use<'p, 'f, S> {
        let (function, has_edges) = (self.function, self.view.has_edges);
        let is_last = block.index() + 1 == function.blocks().len();
        let edges = move || function[block].successors().map(move |edge| function[edge]);
        let verb = move |edge: Edge| match edge.kind {
            // In cfglayout mode, only a list of edges says where the last block leads.
            EdgeKind::Fallthrough if has_edges || !is_last => {
                (edge.to.index() != block.index() + 1).then_some("falls to")
            }
            EdgeKind::Table if has_edges && function.is_cfglayout => Some("may jump to"),
            EdgeKind::Indirect | EdgeKind::Abnormal if has_edges => Some("may jump to"),
            EdgeKind::Exception if has_edges => Some("throws to"),
            _ => None,
        };
        let named = edges()
            .filter(|edge| !edge.is_guess)
            .filter_map(move |edge| Some((verb(edge)?, Some(edge.to))));
        let is_open =
            function.last_insn(block).is_none_or(|last| !function[last].is(Effects::TERMINATOR))
                && edges().all(|edge| edge.kind != EdgeKind::Fallthrough);
        let end = match function[block].exits {
            true => (!is_last).then_some("falls out of the function"),
            false => Some("never goes on"),
        };
        let jump = function
            .last_insn(block)
            .filter(|_| self.view.has_facts && !function.facts.tables.is_empty());
        let table =
            jump.and_then(|jump| function.facts.tables.get(&Item(function.syntax(jump)).uid()?));
        // A case that cannot happen may keep a label that has been deleted.
        let labels = &self.speller.rtl.labels;
        let entries = table
            .into_iter()
            .flatten()
            .map(move |uid| labels.get(uid).map_or(("no block", None), |&to| ("table:", Some(to))));
        entries.chain(named).chain(end.filter(|_| is_open).map(|words| (words, None)))
    }

    pub(super) fn rtl_ending(&mut self, block: BlockId) {
        let mut last = None;
        for (verb, to) in self.ending(block) {
            self.gap(if last.is_some() { b", " } else { b"" });
            if last.replace(verb) != Some(verb) || to.is_none() {
                self.word(verb.as_bytes());
                self.gap(b" ");
            }
            to.into_iter().for_each(|to| self.block(to));
        }
    }

    pub(super) fn rtl_frame_size(&mut self) {
        self.gap(b"frame size: ");
        self.word(self.function.facts.frame_size.unwrap_or(0).to_string().as_bytes());
    }

    pub(super) fn rtl_datum(&mut self, name: Name<'f>) {
        self.name(name);
        self.gap(b" = ");
        let bytes = self.function.facts.constants.get(&*lossy(name.symbol()));
        let bytes: Vec<_> =
            bytes.into_iter().flat_map(|bytes| bytes.chars()).map(|byte| byte as u8).collect();
        self.word(spell_bytes(&bytes).as_bytes());
    }
}

/// A string in quotes, or else the bytes in hexadecimal, in the order of memory.
fn spell_bytes(bytes: &[u8]) -> String {
    match bytes {
        [text @ .., 0] if !text.contains(&0) => format!("\"{}\"", text.escape_ascii()),
        _ => {
            let word =
                |word: &[u8]| word.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
            format!("bytes {}", bytes.chunks(4).map(word).collect::<Vec<_>>().join(" "))
        }
    }
}
