//! Accesses that do not involve the state of memory: those of spill slots, which are cells, and loads
//! of what never changes. An allocator adds them, repeats them and folds them into other instructions.

use super::Interpreter;
use super::frame::accesses;
use super::operation::{Operation, evaluate, stored_value};
use crate::model::meaning::{Cell, Name, Nature, Slice, Terms, WHOLE, Way};
use crate::model::{Effects, InsnId};
use crate::syntax::parser::{after, leading_number};
use crate::syntax::{Kind, Node};
use crate::target::Sense;

#[derive(Clone, Copy)]
enum Source {
    Slot(Cell),
    Constant,
}

impl Source {
    /// What is there from an address on. In a slot, that must be a known offset.
    fn content(self, address: Slice, terms: &mut Terms) -> Option<Slice> {
        Some(match self {
            Self::Slot(cell) => {
                let bytes = terms.as_constant(address).filter(|&bytes| bytes < 256)?;
                Slice::whole(terms.read(cell, None)).part(8 * bytes as u32, WHOLE)
            }
            Self::Constant => Slice::whole(terms.operation(Name::of(b"constant"), &[address])),
        })
    }
}

impl Interpreter<'_> {
    /// Rewrites an operation so that it takes or gives the value itself. Returns whether it has.
    pub(super) fn bypass_memory(
        &mut self,
        insn: InsnId,
        opcode: &[u8],
        it: &mut Operation,
        terms: &mut Terms,
        ways: &mut [Way],
    ) -> bool {
        let Some(memory) = self.function.syntax(insn).child(Kind::Memory) else { return false };
        let source = match self.frame.cell(insn) {
            Some(cell) => Source::Slot(cell),
            None if self.frame.is_constant(memory) => Source::Constant,
            None => return false,
        };
        let slot = match source {
            Source::Slot(cell) if it.effects.contains(Effects::SPILL) => Some(cell),
            _ => None,
        };
        if self.plain_move(opcode, source, slot, it, terms).is_some() {
            return true;
        }
        // The annotation of an instruction that changes a slot may show only the store.
        let loads = it.effects.contains(Effects::LOAD);
        if accesses(memory) == 1 && !it.effects.contains(Effects::CALL) {
            it.effects -=
                if slot.is_some() { Effects::LOAD | Effects::STORE } else { Effects::LOAD };
        }
        if let Some(position) = self.operands.address
            && let Some(plain) = self.unfolded(opcode)
            && let Some(content) = source.content(self.operands.explicit[position], terms)
            && let Some(bits) = written_bits(opcode, memory).or(slot.is_none().then_some(0))
        {
            self.operands.explicit.splice(position..=position, loads.then_some(content));
            (it.name, it.slot) = (Name::of(&plain), slot.map(|cell| (cell, content.offset, bits)));
            self.refine(&plain, it, terms, ways);
        } else if let Source::Slot(cell) = source {
            self.operands.implicit.push(Slice::whole(terms.read(cell, None)));
            it.slot = slot.map(|cell| (cell, 0, WHOLE));
        }
        true
    }

    /// A load or a store that does nothing else.
    fn plain_move(
        &mut self,
        opcode: &[u8],
        source: Source,
        slot: Option<Cell>,
        it: &mut Operation,
        terms: &mut Terms,
    ) -> Option<()> {
        let values = &mut self.operands.explicit;
        let (value, offset, bits) = self.llvm.senses.of(opcode).iter().find_map(|sense| {
            let Sense::Access { bits, ref address, stores, .. } = *sense else { return None };
            (stores == slot.is_some()).then_some(())?;
            let content = source.content(evaluate(address, 64, values, terms)?, terms)?;
            let value = if stores { stored_value(address, values)? } else { content };
            Some((value.at_most(bits), content.offset, bits))
        })?;
        *values = vec![value];
        (it.result, it.slot) = (Some(value), slot.map(|cell| (cell, offset, bits)));
        (it.effects, it.nature) = (Effects::empty(), Nature::Doubt);
        Some(())
    }

    /// The x86 opcode that has a register where this one has memory.
    fn unfolded(&self, opcode: &[u8]) -> Option<Vec<u8>> {
        if let [Sense::FoldedFrom(plain)] = self.llvm.senses.of(opcode) {
            return Some(plain.as_bytes().to_vec());
        }
        let mut plain = opcode.to_vec();
        *plain.iter_mut().find(|letter| **letter == b'm')? = b'r';
        self.llvm.tables.opcode(&plain).map(|_| plain)
    }
}

/// How many bits an x86 instruction stores, if its opcode and its annotation agree on that.
fn written_bits(opcode: &[u8], memory: Node<'_>) -> Option<u32> {
    let annotated = leading_number(after(memory.text(), b"store (s")?)?;
    let own = match opcode.iter().position(u8::is_ascii_digit) {
        Some(digits) => leading_number(&opcode[digits..]),
        None => opcode.starts_with(b"SETCC").then_some(8),
    };
    own.filter(|&bits| bits <= annotated)
}
