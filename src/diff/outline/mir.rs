//! The lines of a MIR function, from a file or a log.

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::Name;
use super::pen::{Pen, Sink, numbered};
use super::words::{Word, words};
use super::{Family, Holder, Nature, Subject};
use crate::diff::Hidden;
use crate::mir::document::{Keys, attributes, id, spill_slots};
use crate::mir::operand::{DEFINES, IMPLICIT, REGISTER, UNDEFINED};
use crate::mir::yaml::field;
use crate::model::{Access, BlockId, Effects, Function, InsnId};
use crate::syntax::parser::contains;
use crate::syntax::{Kind, Node, Role, Space};

#[derive(Default)]
pub(super) struct Tables<'f> {
    /// What the `registers:` table gives each virtual register.
    classes: FxHashMap<&'f [u8], &'f [u8]>,
    spill_slots: FxHashSet<&'f [u8]>,
    /// Whether the arguments on the stack never change.
    has_constant_arguments: bool,
}

impl<'f> Tables<'f> {
    pub(super) fn new(function: &'f Function) -> Self {
        let keys = Keys::of(&function.tree);
        let class = |row| Some((id(row)?.text(), field(row, "class")?.text()));
        let changes_argument = [&b"into %fixed-stack."[..], b"on %fixed-stack."]
            .map(|words| contains(function.text(), words));
        Self {
            classes: keys.rows("registers").filter_map(class).collect(),
            spill_slots: spill_slots(&function.tree, &keys),
            has_constant_arguments: changes_argument == [false; 2],
        }
    }
}

pub(super) fn is_location(operand: Node<'_>) -> bool {
    operand.kind() == Kind::Operand
        && operand.child(Kind::Word).is_some_and(|key| key.text() == b"debug-location")
}

impl<'f, S: Sink<'f>> Pen<'_, 'f, S> {
    pub(super) fn mir_body(&mut self) {
        let function = self.function;
        let mut insns = function.insns().peekable();
        for block in function.blocks() {
            self.line(Subject::Header(block));
            for root in function.roots_of(block).skip(1) {
                let insn = insns.next_if(|&insn| function[insn].node == root.id());
                let kind = if root.kind() == Kind::LiveIns {
                    Some(Hidden::DERIVED)
                } else {
                    self.kind_of(root)
                };
                match (kind, insn) {
                    (None, Some(insn)) => self.line(Subject::Insn(insn)),
                    _ => self.line_of(kind, Subject::Node(root.id())),
                }
            }
        }
    }

    pub(super) fn mir_header(&mut self, block: BlockId) {
        let header = self.function.tree.node(self.function[block].first);
        self.gap(b"bb.");
        self.name(Name::block(self.function, block));
        header.child(Kind::String).into_iter().for_each(|name| self.node(name));
        for attribute in attributes(header).filter(|attribute| !attribute.is_empty()) {
            let write = |pen: &mut Self| {
                pen.gap(b" (");
                pen.text(attribute);
                pen.gap(b")");
            };
            if attribute.starts_with(b"%ir-block.") {
                self.aside(Hidden::NAMES, write)
            } else {
                write(self)
            }
        }
        self.gap(b":");
    }

    pub(super) fn mir_insn(&mut self, insn: InsnId) -> Nature {
        let (syntax, effects) = (self.function.syntax(insn), self.function[insn].effects);
        let nature = self.nature(insn);
        let value = self.moved_operand(insn).map(Node::id);
        // The slot comes first, as the register that it stands for would if it were the result.
        let mut accessed = syntax.child(Kind::Memory).into_iter().flat_map(Node::children);
        if let Some(slot) = accessed.find(|&leaf| self.is_spill_slot(leaf)) {
            let (reads, writes) =
                (effects.contains(Effects::RELOAD), effects.contains(Effects::SPILL));
            self.place(Holder::Slot { reads, writes }, numbered(slot), Default::default());
        }
        // A tail call may find its callee in any register.
        self.is_fixed = effects.contains(Effects::RETURN) && !effects.contains(Effects::CALL);
        self.children(syntax, |pen, child| match child.kind() {
            // Once the frame is laid out, a slot's address is in a register that holds no value.
            Kind::Operand
                if matches!(nature, Nature::Spill | Nature::Reload)
                    && Some(child.id()) != value =>
            {
                pen.insn = None;
                pen.node(child);
                pen.insn = Some(insn);
            }
            // The rewriter leaves this of a copy that has become one from a register to itself.
            Kind::Head if matches!(child.text(), b"KILL" | b"COPY") => {
                pen.assignment(true, |pen| pen.node(child))
            }
            _ => pen.node(child),
        });
        nature
    }

    fn nature(&self, insn: InsnId) -> Nature {
        let (syntax, effects) = (self.function.syntax(insn), self.function[insn].effects);
        let is_invariant = |memory: Node<'_>| {
            let marks = ["invariant load", "from constant-pool", "from got", "from jump-table"];
            marks.iter().any(|mark| contains(memory.text(), mark.as_bytes()))
                || self.speller.mir.has_constant_arguments
                    && contains(memory.text(), b"from %fixed-stack.")
        };
        let moves = || self.moved_operand(insn).is_some();
        match effects - Effects::BUNDLED {
            Effects::COPY => Nature::Copy,
            _ if syntax.child(Kind::Head).is_some_and(|opcode| opcode.text() == b"KILL") => {
                Nature::Copy
            }
            _ if effects.contains(Effects::SPILL) && moves() => Nature::Spill,
            _ if effects.contains(Effects::RELOAD) && moves() => Nature::Reload,
            Effects::LOAD if syntax.child(Kind::Memory).is_some_and(is_invariant) => Nature::Pure,
            effects if effects.is_empty() => Nature::Pure,
            _ => Nature::Other,
        }
    }

    /// The register that an instruction stores to a spill slot or loads from one, if that is all.
    fn moved_operand(&self, insn: InsnId) -> Option<Node<'f>> {
        let (syntax, effects) = (self.function.syntax(insn), self.function[insn].effects);
        let stores = effects.contains(Effects::SPILL);
        let plain = self
            .function
            .target
            .filter(|_| stores != effects.contains(Effects::RELOAD))?
            .llvm
            .plain_moves;
        let opcode = syntax.child(Kind::Head)?.text();
        let mut explicit = syntax
            .children_of(Kind::Operand)
            .filter(|operand| operand.role().matters() && operand.tag() & IMPLICIT == 0);
        let slots = syntax.child(Kind::Memory)?.children().filter(|&leaf| self.is_spill_slot(leaf));
        let is_plain =
            plain.is_empty() || plain.iter().any(|start| opcode.starts_with(start.as_bytes()));
        let operand = if stores && !plain.is_empty() { explicit.last() } else { explicit.next() };
        operand.filter(|operand| is_plain && slots.count() == 1 && operand.tag() & REGISTER != 0)
    }

    fn is_spill_slot(&self, leaf: Node<'f>) -> bool {
        leaf.role() == Role::Numbered(Space::Slot)
            && self.speller.mir.spill_slots.contains(leaf.text())
    }

    pub(super) fn mir_node(&mut self, node: Node<'f>) {
        match (node.kind(), numbered(node)) {
            (_, Some(name)) => self.assignment(self.is_spill_slot(node), |pen| pen.name(name)),
            (Kind::Operand, _) if node.tag() & REGISTER != 0 => self.register_operand(node),
            _ if !node.is_leaf() => self.children(node, Self::node),
            (Kind::Word | Kind::Operand, _) => self.text(node.text()),
            _ => self.word(node.text()),
        }
    }

    /// Writes text in which there may be symbols, IR values and metadata.
    pub(super) fn text(&mut self, text: &'f [u8]) {
        for word in words(text) {
            match word {
                Word::Plain(text) => self.word(text),
                Word::Named(Family::Symbol, symbol) if self.speller.module.is_local(symbol) => {
                    self.name(Name::text(Family::Datum, symbol));
                }
                Word::Named(Family::Symbol, symbol) if self.speller.module.is_public(symbol) => {
                    self.word(symbol)
                }
                Word::Named(family, name) => self.name(Name::text(family, name)),
            }
        }
    }

    fn register_operand(&mut self, operand: Node<'f>) {
        let has = |bit| operand.tag() & bit != 0;
        let register = operand.child(Kind::Register);
        let is_remark = has(IMPLICIT) && self.only_widens(operand);
        if !is_remark {
            let part = operand.child(Kind::SubRegister).map_or(&[][..], Node::text);
            self.place(
                Holder::Register(operand.id()),
                register.and_then(numbered),
                [part, &[], &[]],
            );
        }
        let is_free = register.is_some() || !(has(IMPLICIT) || self.is_fixed);
        // A log gives the class at every operand, and a file where there is no definition.
        let states_class = has(DEFINES) || has(UNDEFINED);
        let listed = register
            .filter(|_| states_class)
            .and_then(|leaf| self.speller.mir.classes.get(leaf.text()));
        self.assignment(is_remark, |pen| {
            pen.children(operand, |pen, leaf| match (leaf.kind(), leaf.text()) {
                (Kind::Flag, b"renamable") => pen.aside(Hidden::DERIVED, |pen| pen.content(leaf)),
                (Kind::Flag, b"undef") => pen.assignment(has(DEFINES), |pen| pen.node(leaf)),
                (Kind::Flag, _) => pen.node(leaf),
                (Kind::Class, _) if !states_class => {}
                (Kind::Class, [_, class @ ..]) => pen.class(class),
                (Kind::Word, [b'(', b't', b'i', b'e', b'd', ..]) if pen.function.is_logged => {
                    pen.aside(Hidden::DERIVED, |pen| pen.content(leaf));
                }
                (Kind::Word, _) => pen.node(leaf),
                _ => pen.assignment(is_free, |pen| pen.node(leaf)),
            });
        });
        let stated = operand.child(Kind::Class).map(|class| &class.text()[1..]);
        listed
            .filter(|&&class| Some(class) != stated)
            .into_iter()
            .for_each(|class| self.class(class));
    }

    fn class(&mut self, class: &[u8]) {
        self.gap(b":");
        self.assignment(true, |pen| pen.word(class));
    }

    /// Whether an implicit operand only names a larger register around an explicit one, as the
    /// rewriter makes it do where a virtual register had parts.
    fn only_widens(&self, implicit: Node<'f>) -> bool {
        let function = self.function;
        let operands = || self.insn.into_iter().flat_map(|insn| function.operands_of(insn));
        let Some(wide) = operands().find(|operand| operand.node == implicit.id()) else {
            return false;
        };
        self.insn.is_some_and(|insn| !function[insn].is(Effects::CALL | Effects::ASM))
            && operands().any(|part| {
                !part.access.contains(Access::IMPLICIT)
                    && part.register != wide.register
                    && function
                        .units(part.register)
                        .iter()
                        .all(|unit| function.units(wide.register).contains(unit))
            })
    }
}
