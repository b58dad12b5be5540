//! The values that an instruction's operands stand for.

use super::super::body::is_promise;
use super::super::operand::REGISTER;
use super::Interpreter;
use crate::model::meaning::{Name, Slice, Terms};
use crate::model::{Access, Effects, InsnId, OperandId};
use crate::source::lossy;
use crate::syntax::{Kind, Node, Role};

#[derive(Default)]
pub(super) struct Operands {
    pub explicit: Vec<Slice>,
    pub implicit: Vec<Slice>,
    pub results: Vec<OperandId>,
    /// What else tells the instruction from others with its opcode.
    pub details: u64,
    /// Among the explicit ones, the position of an x86 address.
    pub address: Option<usize>,
    /// Whether one undefined register is read twice.
    pub repeats: bool,
}

impl Operands {
    fn note(&mut self, text: &[u8]) {
        self.details = Name::of(text).and(self.details).into();
    }
}

impl<'f> Interpreter<'f> {
    /// Fills `self.operands`. A slot that is a cell counts as the address 0.
    pub(super) fn read_operands(&mut self, insn: InsnId, terms: &mut Terms) {
        let (function, mut all) = (self.function, std::mem::take(&mut self.operands));
        all.explicit.clear();
        all.implicit.clear();
        all.results.clear();
        (all.details, all.address, all.repeats) = (0, None, false);
        let mut registers = function[insn].operands().peekable();
        let mut flags = None;
        let mut address_starts = self.x86_address(insn);
        for node in function.syntax(insn).children().filter(|node| node.role().matters()) {
            if address_starts.take_if(|first| first.id() == node.id()).is_some() {
                all.address = Some(all.explicit.len());
            }
            match (node.kind(), registers.next_if(|&next| function[next].node == node.id())) {
                (_, Some(operand)) => self.register(insn, operand, &mut all, terms),
                (Kind::Operand, _) => {
                    all.explicit.extend(self.constant(insn, node, flags.take(), terms))
                }
                (Kind::Flag, _) if node.text().starts_with(b"target-flags") => flags = Some(node),
                (Kind::Flag | Kind::Opaque, _) if !is_promise(node.text()) => all.note(node.text()),
                _ => {}
            }
        }
        all.address = all.address.filter(|&at| collapse(&mut all.explicit, at, terms).is_some());
        let word = self.function.target.map_or(64, |target| 8 * target.word);
        if all.address.is_some_and(|at| all.explicit[at].bits < word) {
            all.note(b"short address");
        }
        self.operands = all;
    }

    fn register(&self, insn: InsnId, id: OperandId, all: &mut Operands, terms: &mut Terms) {
        let (function, operand) = (self.function, self.function[id]);
        let is_implicit = operand.access.contains(Access::IMPLICIT);
        if is_implicit && self.only_widens(insn, id) {
            return;
        }
        let node = function.tree.node(operand.node);
        let is_fixed = || {
            let returns = function[insn].is(Effects::RETURN) && !function[insn].is(Effects::CALL);
            (returns || function[insn].is(Effects::ASM | Effects::UNKNOWN | Effects::OPAQUE))
                && node.children().all(|flag| flag.text() != b"renamable")
        };
        for leaf in node.children() {
            let is_type = || leaf.kind() == Kind::Word && !leaf.text().starts_with(b"(tied-def");
            if leaf.kind() == Kind::HardRegister && (is_implicit || is_fixed()) || is_type() {
                all.note(leaf.text());
            }
        }
        // A template spells an operand by its size.
        if function[insn].is(Effects::ASM) {
            all.note(&self.registers.bits(id).min(64).to_le_bytes());
        }
        if operand.access.contains(Access::EARLY) && !is_implicit {
            all.note(b"early");
        }
        if operand.writes() {
            return all.results.push(id);
        }
        let mut earlier = function[insn].operands().take_while(|&other| other != id);
        // Any value will do, but `xor` needs the same one twice.
        if operand.access.contains(Access::UNDEFINED)
            && earlier.any(|it| {
                function[it].access.contains(Access::USE | Access::UNDEFINED)
                    && self.registers.share_a_cell(it, id)
            })
        {
            all.note(b"again");
            all.repeats = true;
        }
        let value = match self.is_spoilt(insn, id) {
            true => Slice::low(Terms::UNDEFINED, self.registers.bits(id)),
            false => self.registers.read(id, terms),
        };
        if is_implicit { all.implicit.push(value) } else { all.explicit.push(value) }
    }

    /// Whether an implicit operand only names a larger register around an explicit one, as the
    /// rewriter makes it do where a virtual register had parts.
    fn only_widens(&self, insn: InsnId, implicit: OperandId) -> bool {
        let (function, registers) = (self.function, &self.registers);
        let writes = function[implicit].writes();
        !function[insn].is(Effects::CALL | Effects::ASM | Effects::RETURN)
            // `div al` does read all of `ax`.
            && registers.bits(implicit) > 16
            && function[insn].operands().any(|part| {
                !function[part].access.contains(Access::IMPLICIT)
                    && (function[part].writes() || !writes)
                    && registers.share_a_cell(part, implicit)
                    && registers.bits(part) < registers.bits(implicit)
            })
    }

    /// Whether the machine does not read what a hard register holds: a tied input is really the
    /// result's register, and an early result is written first.
    fn is_spoilt(&self, insn: InsnId, input: OperandId) -> bool {
        let function = self.function;
        let is_written = |access| {
            function[insn].operands().any(|result| {
                function[result].access.contains(Access::DEF | access)
                    && self.registers.share_a_cell(result, input)
            })
        };
        match function[input].access {
            _ if function[function[input].register].is_virtual => false,
            access if access.contains(Access::TIED) => !is_written(Access::TIED),
            access => !access.contains(Access::IMPLICIT) && is_written(Access::EARLY),
        }
    }

    /// The value of an operand that is no register, unless it only names a block to go to.
    /// Its `flags` choose a relocation, which is not linear in the offset.
    fn constant(
        &self,
        insn: InsnId,
        operand: Node<'f>,
        flags: Option<Node<'f>>,
        terms: &mut Terms,
    ) -> Option<Slice> {
        let number = |leaf: Node<'_>| {
            let text = lossy(leaf.text());
            let signed = text.parse::<i64>().or_else(|_| text.replace(' ', "").parse());
            signed.ok().filter(|_| leaf.kind() == Kind::Integer && leaf.role() == Role::Significant)
        };
        let may_branch =
            self.function[insn].is(Effects::TERMINATOR | Effects::ASM | Effects::UNKNOWN);
        let (mut name, mut offset) = (flags.map(|flags| Name::of(flags.text())), 0);
        for leaf in operand.children().filter(|leaf| leaf.role().matters()) {
            match (leaf.kind(), leaf.text(), number(leaf)) {
                (Kind::Block, ..) if may_branch => return None,
                // The number of a metadata node, such as an asm's place in the source.
                (_, [b'!', ..], _) => return None,
                (_, b"$noreg" | b"_", _) if operand.tag() & REGISTER == 0 => {}
                (.., Some(number)) if flags.is_none() => offset = number as u64,
                _ => name = Some(self.frame.extend(name.unwrap_or(Name::of(b"@")), leaf)),
            }
        }
        Some(match name.filter(|_| !self.frame.names_cell(operand)) {
            None if offset == 0 => Slice::low(Terms::ZERO, 64),
            None => terms.constant(64, offset),
            Some(name) => {
                let symbol = Slice::low(terms.operation(name, &[]), 64);
                if offset == 0 { symbol } else { terms.sum(64, offset, &[(symbol, 1)]) }
            }
        })
    }

    /// The first of the five operands that are a base, a scale, an index, a displacement and a segment.
    fn x86_address(&self, insn: InsnId) -> Option<Node<'f>> {
        let syntax = self.function.syntax(insn);
        let is_lea = || syntax.child(Kind::Head).is_some_and(|it| it.text().starts_with(b"LEA"));
        let effects = self.function[insn].effects;
        let accesses = effects.intersects(Effects::LOAD | Effects::STORE) || is_lea();
        if !self.llvm.anatomy.has_x86_addresses || !accesses || effects.contains(Effects::ASM) {
            return None;
        }
        let operands = || syntax.children_of(Kind::Operand);
        let ends = operands().zip(operands().skip(1)).zip(operands().skip(4));
        ends.into_iter().find_map(|((base, scale), segment)| {
            let is_address = matches!(scale.text(), b"1" | b"2" | b"4" | b"8")
                && matches!(segment.text(), b"$noreg" | b"$fs" | b"$gs" | b"_");
            is_address.then_some(base)
        })
    }
}

/// Puts an x86 address in the place of its five parts. An index that is a vector stays as it is.
fn collapse(values: &mut Vec<Slice>, at: usize, terms: &mut Terms) -> Option<()> {
    let &[base, scale, index, displacement, segment] = values[at..].first_chunk()?;
    let scale = terms.as_constant(scale).filter(|_| index.bits <= 64)?;
    let addends = [(base, 1), (index, scale), (displacement, 1), (segment, 1)];
    values.splice(at..at + 5, [terms.sum(base.bits.min(index.bits), 0, &addends)]);
    Some(())
}
