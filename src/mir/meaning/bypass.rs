//! Accesses that do not involve the state of memory: those of spill slots, which are cells, and loads
//! of what never changes. An allocator adds them, repeats them and folds them into other instructions.

use super::Interpreter;
use super::frame::{Slot, accesses};
use super::operation::{Operation, evaluate, stored_value};
use crate::model::meaning::{Cell, Name, Nature, Slice, Terms, WHOLE, Way};
use crate::model::{Effects, InsnId};
use crate::syntax::parser::{after, contains, leading_number};
use crate::syntax::{Kind, Node};
use crate::target::Sense;

#[derive(Clone, Copy)]
enum Source {
    Slot(Slot),
    Constant,
}

impl Source {
    /// What is there from an address on. In a slot, that must be a known offset.
    fn content(self, address: Slice, terms: &mut Terms) -> Option<Slice> {
        Some(match self {
            Self::Slot(Slot { cell, .. }) => {
                let bytes = terms.as_constant(address).filter(|&bytes| bytes < 256)?;
                Slice::whole(terms.read(cell, None)).part(8 * bytes as u32, WHOLE)
            }
            Self::Constant => Slice::whole(terms.operation(Name::of(b"constant"), &[address])),
        })
    }

    /// Notes how an access of `content` can go wrong. One that does not fit its slot may do anything.
    fn note_hazard(self, content: Slice, bits: u32, opcode: &[u8], it: &mut Operation) {
        let Self::Slot(slot) = self else { return it.risk = Some(content.at_most(8)) };
        let must_align = bits >= 128 && !contains(opcode, b"MOVUP");
        if (content.offset + bits).div_ceil(8) > slot.bytes || must_align && slot.alignment < 16 {
            it.effects |= Effects::VOLATILE;
        }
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
        let source = match self.frame.slot(insn) {
            Some(slot) => Source::Slot(slot),
            None if self.frame.is_constant(memory) => Source::Constant,
            None => return false,
        };
        let slot = match source {
            Source::Slot(slot) if it.effects.contains(Effects::SPILL) => Some(slot.cell),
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
            source.note_hazard(content, bits.max(annotated_bits(memory)), opcode, it);
            self.refine(&plain, it, terms, ways);
        } else if let Source::Slot(Slot { cell, .. }) = source {
            let content = Slice::whole(terms.read(cell, None));
            self.operands.implicit.push(content);
            it.slot = slot.map(|cell| (cell, 0, WHOLE));
            source.note_hazard(content, annotated_bits(memory), opcode, it);
        } else {
            it.effects |= Effects::LOAD;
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
        let (value, content, bits) = self.llvm.senses.of(opcode).iter().find_map(|sense| {
            let Sense::Access { bits, ref address, stores, .. } = *sense else { return None };
            (stores == slot.is_some()).then_some(())?;
            let content = source.content(evaluate(address, 64, values, terms)?, terms)?;
            let value = if stores { stored_value(address, values)? } else { content };
            Some((value.at_most(bits), content, bits))
        })?;
        *values = vec![value];
        (it.result, it.slot) = (Some(value), slot.map(|cell| (cell, content.offset, bits)));
        (it.effects, it.nature) = (Effects::empty(), Nature::Doubt);
        source.note_hazard(content, bits, opcode, it);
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

/// The size in an access such as `(load (s32) from …)`, or 0 if it is not a plain number.
fn annotated_bits(memory: Node<'_>) -> u32 {
    after(memory.text(), b" (s").and_then(leading_number).unwrap_or(0)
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
