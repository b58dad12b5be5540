//! The lines of an RTL function.
//!
//! Labels and barriers get none. A jump names the block that it leads to, and a block that does not
//! simply go on to the next says so at its end.

use rustc_hash::FxHashMap;

use super::names::{Name, is_numbered};
use super::pen::{Ink, Pen, Sink, Speller, numbered};
use super::view::is_cfi;
use super::{Family, Holder, Nature, Subject, View};
use crate::diff::Hidden;
use crate::model::{BlockId, Edge, EdgeKind, Effects, Function, InsnId};
use crate::rtl::chain::{Item, is_external, items, unquoted};
use crate::rtl::{Code, FALLS_THROUGH, Head};
use crate::source::{Span, lossy};
use crate::syntax::{Kind, Node, Role, Space};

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

    pub(super) fn rtl_insn(&mut self, insn: InsnId) -> Nature {
        let item = Item(self.function.syntax(insn));
        self.rtl_node(*item);
        self.noted_constants(item);
        let effects = self.function[insn].effects;
        let is_plain = |mem: Node<'_>| Code::of(mem) != Code::Mem || Head::of(mem).has_flag(b'u');
        let moves = || {
            let set = item.pattern().filter(|&pattern| Code::of(pattern) == Code::Set);
            set.is_some_and(|set| {
                set.children().skip(1).all(|side| is_register(side) || spill_slot(side).is_some())
            })
        };
        match effects {
            Effects::COPY => Nature::Copy,
            _ if effects == Effects::STORE | Effects::SPILL && moves() => Nature::Spill,
            _ if effects == Effects::LOAD | Effects::RELOAD && moves() => Nature::Reload,
            Effects::LOAD if item.pattern().into_iter().flat_map(Node::subtree).all(is_plain) => {
                Nature::Pure
            }
            _ if effects.is_empty() => Nature::Pure,
            _ => Nature::Other,
        }
    }

    /// A plain dump shows what is in the constant pool only in the notes of the insns that use it.
    fn noted_constants(&mut self, item: Item<'f>) {
        let equivalences =
            item.list(0).filter(|&note| Head::of(note).mode().starts_with(b"REG_EQU"));
        for value in equivalences.filter_map(|note| note.child(Kind::Expr)) {
            let is_loaded = self.insn.is_some_and(|insn| self.function[insn].is(Effects::LOAD))
                && (Code::of(value) == Code::ConstInt || Head::of(value).name() == b"const_vector");
            let is_wanted = |node: &Node<'_>| match Code::of(*node) {
                Code::Number => true,
                code => code == Code::ConstInt && is_loaded,
            };
            let digits =
                value.subtree().filter(is_wanted).filter_map(|constant| constant.children().nth(1));
            digits.for_each(|digits| self.sink.constant(digits.text()));
        }
    }

    pub(super) fn rtl_node(&mut self, node: Node<'f>) {
        match (node.kind(), Code::of(node)) {
            (Kind::Expr, Code::Reg | Code::Subreg | Code::Nullary | Code::Mem) => {
                self.operand(node, false)
            }
            (Kind::Expr, Code::Set | Code::Clobber) => {
                let first = node.child(Kind::Expr).map(Node::id);
                self.children(node, |pen, child| match Some(child.id()) == first {
                    true => pen.operand(child, true),
                    false => pen.node(child),
                });
            }
            (Kind::Expr, Code::Use) => self.fixing(true, node),
            (Kind::Expr, Code::Call) => self.fixing(false, node),
            (Kind::Expr, Code::SymbolRef) if !is_external(node) => {
                self.children(node, |pen, child| pen.named(child, child.kind() == Kind::String));
            }
            (Kind::Insn, code) => self.item(node, code),
            (Kind::Memory, _) => self.children(node, Self::attribute),
            (Kind::Label, _) => self.named(node, true),
            _ if !node.is_leaf() => self.children(node, Self::node),
            _ => match numbered(node) {
                Some(name) => self.name(name),
                None => self.word(node.text()),
            },
        }
    }

    fn named(&mut self, leaf: Node<'f>, may_be_name: bool) {
        match may_be_name.then(|| self.speller.rtl_name(leaf, self.view)).flatten() {
            Some(name) => {
                self.gap(prefix(name.family));
                self.name(name);
            }
            None if leaf.kind() == Kind::Label => self.word(leaf.text()),
            None => self.node(leaf),
        }
    }

    fn item(&mut self, item: Node<'f>, code: Code) {
        let outer = self.is_fixed;
        self.children(item, |pen, child| {
            pen.is_fixed = code == Code::CallInsn || child.kind() == Kind::List;
            match child.kind() {
                // The scheduler gives a mode to the insn that starts a cycle. Only machines that
                // issue in bundles make code of that.
                Kind::Head if !pen.view.may_bundle => {
                    let (name, mode) = split_mode(child.text());
                    pen.word(name);
                    pen.aside(Hidden::DERIVED, |pen| pen.word(mode));
                }
                Kind::String if is_region_note(item) => {
                    pen.name(Name::text(Family::Region, child.text()))
                }
                Kind::Uid => pen.named(child, child.role().matters()),
                _ => pen.node(child),
            }
        });
        self.is_fixed = outer;
    }

    fn fixing(&mut self, is_fixed: bool, node: Node<'f>) {
        let outer = std::mem::replace(&mut self.is_fixed, is_fixed);
        self.children(node, Self::node);
        self.is_fixed = outer;
    }

    /// Writes an expression, which may be a register or a slot.
    #[inline]
    fn operand(&mut self, expr: Node<'f>, is_written: bool) {
        match (Code::of(expr), expr.child(Kind::Expr)) {
            (Code::Reg, _) => self.register(expr, expr, is_written),
            (Code::Subreg, Some(reg)) if is_register(reg) => self.register(expr, reg, is_written),
            (Code::Nullary, _) if Head::of(expr).name() == b"scratch" => {
                self.register(expr, expr, true)
            }
            (Code::Mem, _) if let Some(slot) = spill_slot(expr) => {
                let holder = Holder::Slot { reads: !is_written, writes: is_written };
                let leaves = expr.child(Kind::Expr).into_iter().flat_map(Node::subtree);
                let leaf = |kind| {
                    leaves.clone().find(|leaf| leaf.kind() == kind).map_or(&[][..], Node::text)
                };
                let address = [leaf(Kind::Register), leaf(Kind::Integer), &[]];
                self.place(holder, Some(Name::text(Family::Spill, slot)), address);
                let ink = self.ink;
                self.assignment(true, |pen| pen.holder(expr, true, ink));
            }
            _ => self.children(expr, Self::node),
        }
    }

    /// Writes a register or a part of one. Allocation may change all of it but its mode.
    #[inline]
    fn register(&mut self, whole: Node<'f>, reg: Node<'f>, is_written: bool) {
        let pseudo = reg.children().nth(1).and_then(numbered);
        let is_part = whole.id() != reg.id();
        // A pseudo has the same flags wherever it stands, so a change shows where it is set. A hard
        // register's only tell of the pseudo that it stands for.
        let has_flags = is_part || is_written && pseudo.is_some();
        let mut part = [if has_flags { Head::of(whole).flags() } else { &[] }, &[], &[]];
        if is_part {
            part =
                [part[0], Head::of(reg).mode(), whole.child(Kind::Integer).map_or(&[], Node::text)];
        }
        self.place(Holder::Register(reg.id()), pseudo, part);
        let ink = self.ink;
        self.assignment(pseudo.is_some() || !self.is_fixed, |pen| {
            pen.holder(whole, has_flags, ink)
        });
    }

    /// Writes a register or a slot, with its mode in another ink.
    #[inline]
    fn holder(&mut self, expr: Node<'f>, has_flags: bool, mode_ink: Ink) {
        self.children(expr, |pen, child| match (child.kind(), Code::of(child)) {
            (Kind::Head, _) => {
                let (named, mode) = split_mode(child.text());
                let (name, flags) = named.split_at(Head(named).name().len());
                pen.word(name);
                match (flags, has_flags) {
                    ([], _) => {}
                    (_, true) => pen.word(flags),
                    (_, false) => pen.aside(Hidden::DERIVED, |pen| pen.word(flags)),
                }
                pen.sink.word(mode, mode_ink);
            }
            (_, Code::Reg) => pen.holder(child, false, pen.ink),
            _ => pen.node(child),
        });
    }

    /// Writes the alias set, the object with its offset, or the size and alignment of a `mem`.
    fn attribute(&mut self, leaf: Node<'f>) {
        let text = leaf.text();
        // The object may be a string constant, which the dump shows nowhere else.
        if !matches!(leaf.role(), Role::Noise(_)) || text.contains(&b'"') {
            return self.content(leaf);
        }
        let is_offset =
            |&plus: &usize| text[plus + 1..].iter().all(|byte| b"-0123456789[], ".contains(byte));
        let (object, offset) =
            text.split_at(memchr::memrchr(b'+', text).filter(is_offset).unwrap_or(text.len()));
        self.name(Name::text(Family::Object, object));
        self.word(offset);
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

/// `reg/v:SI` as `reg/v` and `:SI`.
#[inline]
fn split_mode(head: &[u8]) -> (&[u8], &[u8]) {
    head.split_at(head.iter().position(|&byte| byte == b':').unwrap_or(head.len()))
}

fn is_region_note(item: Node<'_>) -> bool {
    item.child(Kind::Word).is_some_and(|kind| kind.text().starts_with(b"NOTE_INSN_EH_REGION_"))
}

fn is_register(expr: Node<'_>) -> bool {
    let inner = if Code::of(expr) == Code::Subreg { expr.child(Kind::Expr) } else { Some(expr) };
    inner.is_some_and(|inner| Code::of(inner) == Code::Reg)
}

/// The `%sfp+-8` of a `mem` that the register allocator made.
#[inline]
fn spill_slot(mem: Node<'_>) -> Option<&[u8]> {
    let object = mem.child(Kind::Memory)?.child(Kind::String)?.text();
    object.starts_with(b"%sfp").then_some(object)
}
