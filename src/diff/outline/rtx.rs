//! The pieces of an RTL insn or note.

use super::names::Name;
use super::pen::{Ink, Pen, Sink, numbered};
use super::rtl::prefix;
use super::{Family, Holder, Nature};
use crate::diff::Hidden;
use crate::model::{Effects, InsnId};
use crate::rtl::chain::{Item, is_external};
use crate::rtl::{Code, Head};
use crate::syntax::{Kind, Node, Role};

impl<'f, S: Sink<'f>> Pen<'_, 'f, S> {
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
            // GCC gives a jump's label the pointer mode or none, as it happens.
            (Kind::Expr, Code::LabelRef)
                if self.insn.is_some_and(|insn| self.function[insn].is(Effects::TERMINATOR)) =>
            {
                self.children(node, |pen, child| match child.text() {
                    b"label_ref:DI" | b"label_ref:SI" => pen.without_mode(child),
                    _ => pen.node(child),
                });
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
                Kind::Head if !pen.view.may_bundle => pen.without_mode(child),
                Kind::String if is_region_note(item) => {
                    pen.name(Name::text(Family::Region, child.text()))
                }
                Kind::Uid => pen.named(child, child.role().matters()),
                _ => pen.node(child),
            }
        });
        self.is_fixed = outer;
    }

    fn without_mode(&mut self, head: Node<'f>) {
        let (name, mode) = split_mode(head.text());
        self.word(name);
        if !mode.is_empty() {
            self.aside(Hidden::DERIVED, |pen| pen.word(mode));
        }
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
